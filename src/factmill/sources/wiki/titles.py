"""Page titles as people give them: typed, in a saved list, or as the address of a page or resource."""

import os
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import parse_qs, unquote

from factmill.model.errors import FactmillError, Reject
from factmill.pages.wiki_links import wikipedia_edition
from factmill.sources.lists import ListRow, read_list
from factmill.sources.spreadsheets.read import is_spreadsheet

_DBPEDIA = re.compile(r"https?://(?:([a-z\-]+)\.)?dbpedia\.org/(?:resource|page)/([^#]+)")
_ARTICLE = re.compile(r"https?://[^/]+(?:/[^?#]*?)??/(?:wiki|index\.php)/([^?#]+)")
_ILLEGAL = re.compile(r"[\[\]{}|<>\x00-\x1f\x7f\ufffd\ud800-\udfff]")
_LONGEST = 255
_HEADERS = ("title", "page title", "page", "article", "resource", "url", "iri", "name")
_HEADER_ROWS = 5


def address_title(address: str) -> tuple[str, str]:
    """The edition and the title in a page's URL or a DBpedia IRI. Either is "" if it does not say."""
    if resource := _DBPEDIA.match(address):
        return resource[1] or "en", unquote(resource[2])
    edition = wikipedia_edition(address)
    if article := _ARTICLE.match(address):
        return edition, unquote(article[1])
    return edition, parse_qs(address.partition("?")[2].partition("#")[0]).get("title", [""])[0]


def clean_title(text: str, lang: str) -> str:
    """A title that is safe to send, or `Reject`. Its case is left to the wiki, since wikis differ."""
    title = text.strip()
    if address := re.fullmatch(r"<?(https?://[^<>]+)>?", title):
        edition, title = address_title(address[1])
        if edition not in ("", lang):
            raise Reject(f"it is a page of the {edition} edition: fetch it with --lang {edition}")
    else:
        # No title holds a percent escape, so decoding one loses nothing.
        title = unquote(title.partition("#")[0])
    title = unicodedata.normalize("NFC", " ".join(title.replace("_", " ").split()))
    if not title or _ILLEGAL.search(title) or len(title) > _LONGEST:
        raise Reject("not a valid title: give a page's title or its address")
    return title


def read_titles(path: str | os.PathLike[str]) -> list[str]:
    """One a line, since titles hold commas; or from a spreadsheet, the column of titles, else the first."""
    rows = _from_header(read_list(path)) if is_spreadsheet(path) else []
    if not rows or len(rows[0]) == 1 or (_named_column(rows[0]) is None and min(map(len, rows)) == 1):
        # With one column, a spreadsheet that separates by semicolons leaves commas unquoted.
        lines = read_list(path, separator="\t")
        rows = _from_header(lines) if is_spreadsheet(path) else [row.cells for row in lines]
    if rows and is_spreadsheet(path) and (column := _named_column(rows[0])) is not None:
        rows = rows[1:]
    else:
        column = min((next(i for i, cell in enumerate(row) if cell) for row in rows), default=0)
    if not (titles := [row[column] for row in rows if column < len(row) and row[column]]):
        raise FactmillError(f"{path} names no page: write one title a line")
    return titles


def _from_header(rows: Iterable[ListRow]) -> list[list[str]]:
    """The rows from the header on, if there is one."""
    filled = [row.cells for row in rows]
    headers = (n for n, row in enumerate(filled[:_HEADER_ROWS]) if _named_column(row) is not None)
    return filled[next(headers, 0) :]


def _named_column(row: list[str]) -> int | None:
    names = [cell.strip().lower() for cell in row]
    return next((names.index(header) for header in _HEADERS if header in names), None)
