"""The lists that people give to a build: anchors, link counts and slang."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from factmill.engine.summary import Rejected, Summary
from factmill.kb.building.material import Anchor, LinkCount
from factmill.kb.names import name_key
from factmill.kb.records import Sense
from factmill.model.errors import FactmillError, Reject
from factmill.model.iri import expand, mint
from factmill.sources.lists import read_list
from factmill.sources.separated import iter_rows
from factmill.sources.streams import plain_name
from factmill.store.files import Location
from factmill.store.text import read_text

T = TypeVar("T")

_COUNT = re.compile(r"(\d{1,15}|\d{1,3}(?:[,.' \u00a0\u202f\u2019]\d{3}){1,4})(?:[.,]00?)?")
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?[01]?\d")
_DATUM = re.compile(r"\W?(?:https?://|\d+\W?$)")
"""A row with an address or a number in a field of its own is no title."""
_COUNT_HEADER = re.compile(r"(?i)count|freq|pages|seen|times|links")
_IRI = re.compile(r"<?\w+:\S+")
_MOST_TITLE_ROWS = 10
_SLANG_COLUMNS = ("entry", "defid", "word", "author", "definition", "example", "thumbs_up", "thumbs_down")


class Lists:
    """Reads them, and accounts for every row."""

    def __init__(self) -> None:
        self.summary = Summary()
        self.rejects: list[Rejected] = []

    def anchors(self, path: Location) -> Iterator[Anchor]:
        return self._counts(path, _anchor, "link text, IRI and count")

    def link_counts(self, path: Location) -> Iterator[LinkCount]:
        return self._counts(path, _link_count, "name, pages that link it and pages that contain it")

    def _counts(self, path: Location, parse: Callable[[list[str]], T], columns: str) -> Iterator[T]:
        titles = rows = 0
        for number, cells in read_list(path, comments=False):
            try:
                yield parse(cells)
                rows += 1
            except ValueError as error:
                if rows or any(map(_DATUM.match, cells[1:])):
                    self._reject(path, f"line {number}", f"{error}: write {columns}, separated by tabs")
                else:
                    titles += 1
                if not rows and number > 1000:
                    break
        if not rows or titles > _MOST_TITLE_ROWS:
            raise FactmillError(f"{path}: its rows are not {columns}: write those, separated by tabs")
        self.summary.used += rows
        if titles:
            self.summary.skip("a title or header row", titles)

    def slang(self, path: Location, base: str) -> Iterator[Sense]:
        """In Matt Bierner's columns, found by their header. The authors' names are never taken."""
        columns: list[str] = []
        before = self.summary.used
        try:
            for number, row in enumerate(iter_rows(read_text(path)), 1):
                if _is_slang_header(row):
                    columns = _checked(path, _slang_names(row))
                    continue
                if not columns and _is_slang_row(row):
                    columns = list(_SLANG_COLUMNS)
                if columns and any(field.strip() for field in row):
                    try:
                        yield _sense(row, columns, base)
                        self.summary.used += 1
                    except ValueError as error:
                        self._reject(path, f"row {number}", str(error))
        except Reject as error:
            raise FactmillError(f"{path}, {error}") from None
        if self.summary.used == before:
            why = self.rejects[-1] if columns and self.rejects else f"it needs {', '.join(_SLANG_COLUMNS)}"
            raise FactmillError(f"{path} holds no slang: {why}")

    def _reject(self, path: Location, place: str, reason: str) -> None:
        self.rejects.append(Rejected(Path(path).name, reason, place))
        self.summary.add(Summary(rejected=1, problems=1, rejects=self.rejects[-1:]))


def kind_of_list(path: Location) -> Literal["slang", "anchors", "link counts", ""]:
    """What a CSV or TSV file among a build's inputs holds, going by its first rows. "" is a spreadsheet."""
    rows = [cells for _, cells in islice(read_list(path, comments=False), 2 * _MOST_TITLE_ROWS)]
    if any(map(_is_slang_header, rows)) or (rows and _is_slang_row(rows[0])):
        return "slang"
    wide = [row for row in rows if len(row) > 1]
    if not plain_name(str(path)).endswith(".tsv") or not wide or any(len(row) != 3 for row in wide[:2]):
        return ""
    # Lists of counts have no header, or one that says so.
    if not (_is_count(wide[0][2]) or _COUNT_HEADER.search(wide[0][2])):
        return ""
    _, second, third = wide[len(wide) > 1]
    if not _is_count(third):
        return ""
    return "link counts" if _is_count(second) else "anchors" if _IRI.fullmatch(second) else ""


def _slang_names(row: list[str]) -> list[str]:
    return [name_key(field[:30]).replace(" ", "_") for field in row]


def _is_slang_header(row: list[str]) -> bool:
    return {"defid", "definition"} <= set(_slang_names(row[:20]))


def _is_slang_row(row: list[str]) -> bool:
    return len(row) == len(_SLANG_COLUMNS) and all(map(_is_count, (row[1], *row[6:])))


def _is_count(text: str) -> bool:
    return _COUNT.fullmatch(text.strip()) is not None


def _count(text: str) -> int:
    """Also as a spreadsheet shows one: `1,200`, `1200.0`, `1.2E+03`."""
    if _EXPONENT.fullmatch(text):
        return min(round(float(text)), 10**15)
    if not (match := _COUNT.fullmatch(text.strip())):
        raise ValueError(f"{text[:40]!r} is not a count")
    return int(text) if text.isdecimal() else int(re.sub(r"\D", "", match[1]))


def _three(fields: list[str]) -> list[str]:
    filled = [text for field in fields if (text := " ".join(field.split()))]
    if len(filled) != 3:
        raise ValueError(f"{len(filled)} values, not 3")
    return filled


def _anchor(fields: list[str]) -> Anchor:
    text, iri, times = _three(fields)
    # An address is only looked up, never written, so the costly check is kept for prefixed names.
    iri = iri if iri.startswith(("http://", "https://")) else expand(iri)
    return Anchor(text, iri, _count(times))


def _link_count(fields: list[str]) -> LinkCount:
    text, linked, seen = _three(fields)
    return LinkCount(text, _count(linked), _count(seen))


def _checked(path: Location, columns: list[str]) -> list[str]:
    for name in ("word", "thumbs_up", "thumbs_down"):
        if name not in columns:
            raise FactmillError(f"{path}: the column {name} is missing: it needs {', '.join(_SLANG_COLUMNS)}")
    return columns


def _sense(row: list[str], columns: list[str], base: str) -> Sense:
    if any(field.strip() for field in row[len(columns) :]) or len(row) <= columns.index("thumbs_down"):
        raise ValueError(
            f"{len(row)} fields, not {len(columns)}: put quotes around text with a separator in it"
        )
    fields = {name: field.strip() for name, field in zip(columns, row, strict=False)}
    word, definition = " ".join(fields.get("word", "").split()), fields.get("definition", "")
    if not (name_key(word) and definition):
        raise ValueError("the word or its definition is empty")
    defid = str(_count(fields.get("defid", "")))
    # Urban Dictionary's own data has a few negative counts of votes.
    up, down = (
        0 if re.fullmatch(r"-\d+", n) else _count(n) for n in (fields.get(c, "") for c in _SLANG_COLUMNS[6:])
    )
    term = mint(base, "slang", "term", name_key(word).replace(" ", "_"))
    return Sense(
        mint(base, "slang", defid), defid, term, word, definition, fields.get("example", ""), up, down, ()
    )
