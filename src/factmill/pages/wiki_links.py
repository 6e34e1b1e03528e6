"""Which wiki page a link leads to."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

from factmill.model.iri import host, wiki_title
from factmill.pages.tables.table import Link

if TYPE_CHECKING:
    from turbohtml import Element

_HOST = re.compile(r"([a-z\-]+)\.(?:m\.)?wikipedia\.org")
_ARTICLE = re.compile(
    rf"(?:(?:https?:)?//{_HOST.pattern}/wiki/|/wiki/|\./)"
    # Most titles are in their normal form already, but for the underscores.
    r"(?:([A-Z0-9][!$&-;A-Za-z]*+(?:_[!$&-;A-Za-z]++)*+)$|([^?#]+))"
)


def edition(url: str, lang: str) -> str:
    """The Wikipedia edition of a page, or "" if it is from another site. With no URL, its language's."""
    if not url:
        return lang.partition("-")[0] or "en"
    return wikipedia_edition(url)


def wikipedia_edition(url: str) -> str:
    """`de` for any address of the German Wikipedia, its mobile site included, and "" for other sites."""
    match = _HOST.fullmatch(host(url))
    return match[1] if match else ""


def read_link(anchor: "Element", text: str, own_edition: str) -> Link | None:
    """An `<a>` as a link, or None if it leads nowhere: a red link, or a place in the same page."""
    href = (anchor.attr("href") or "").strip()
    if "redlink=1" in href or anchor.has_class("new"):
        return None
    match = _ARTICLE.match(href)
    if match is None:
        return Link(text, href) if href and not href.startswith(("#", "javascript:")) else None
    lang, plain, encoded = match.groups()
    lang = lang or own_edition
    if not lang or (href[0] == "." and "mw:WikiLink" not in (anchor.attr("rel") or "")):
        return Link(text, href)
    return Link(text, href, plain.replace("_", " ") if plain else _title(encoded), lang)


@lru_cache(maxsize=4096)
def _title(encoded: str) -> str:
    return wiki_title(unquote_to_bytes(encoded).decode(errors="replace"))
