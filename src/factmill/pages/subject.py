"""The clues that a page gives to what it is about. Which entity that is, is for `matching` to say."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import Struct

from factmill.model.document import Document
from factmill.model.iri import host, wiki_title
from factmill.model.values.keys import name_key
from factmill.pages.markup import resolve
from factmill.pages.once import once_a_run
from factmill.pages.regions import page_regions
from factmill.pages.text import page_text, tidy
from factmill.pages.wiki_links import wikipedia_edition

PageKind = Literal["entity", "list", "search", "disambiguation", "home"]

_LONGEST_NAME = 250
_TITLE_PARTS = re.compile(r"\s+(?:[-–—|·•»«]|::?)\s+|\s*\|\s*")
_SITE_PREFIX = re.compile(r"([\w.\- ]{2,30}):\s+(.+)")
_SEARCH_KEYS = frozenset(("q", "query", "search", "s", "searchterm", "search_query"))
_SEARCH_PATH = re.compile(r"/search(?:[-_]?results?)?(?:\.\w+)?/?$", re.I)
_LIST_PATH = re.compile(r"/(?:category|categories|tags?|collections)/[^/]+/?$|/page/\d+/?$", re.I)
_HOME_PATH = re.compile(r"/?(?:(?:index|default|home)\.\w+)?", re.I)
_DISAMBIGUATION = (
    "#disambigbox, #disambig, #setindexbox, .dmbox, #Vorlage_Begriffsklaerung, #homonymie, "
    '.avviso-disambigua, meta[property="mw:PageProp/disambiguation"], body.mw-disambig, .disambiguation'
)
_WIKI_DISAMBIGUATION = re.compile(
    r"\((?:disambiguation|Begriffsklärung|homonymie|disambigua|desambiguaci[oó]n|desambiguação|значения)\)$"
)
_WIKI_LIST = re.compile(
    r"(?:Lists? of|Index of|Outline of|Comparison of|Timeline of|Liste (?:der|des?|von|d'|du)"
    r"|List[ae] d[eio]\w*|Lijst van|Lista över|Список)\b"
    r"|(?:Anexo|Category|Kategorie|Catégorie|Categor[ií]a|Portale?|Special):"
)
_MARKED_KINDS: dict[PageKind, re.Pattern[str]] = {
    "search": re.compile(r'(?:"@type"\s*:\s*"|schema\.org/)SearchResultsPage\b'),
    "list": re.compile(r'(?:"@type"\s*:\s*"|schema\.org/)(?:CollectionPage|OfferCatalog)\b'),
}


class Subject(Struct):
    addresses: tuple[str, ...] = ()
    """The page's own and its canonical ones, then those of the Wikidata item that it says it is about."""
    wiki: tuple[str, str] | None = None
    """The edition and the title of a Wikipedia article."""
    names: tuple[str, ...] = ()
    """The likeliest first, without the name of the site."""
    kind: PageKind = "entity"
    """`entity` unless the page shows that it has no one subject."""

    @property
    def is_index(self) -> bool:
        return self.kind != "entity"


@once_a_run
def page_subject(document: Document) -> Subject:
    if document.kind != "html":
        return Subject(names=(document.title,) if document.title else ())
    addresses = tuple(dict.fromkeys(_addresses(document)))
    wiki = next(filter(None, (_article(address, document.title) for address in addresses)), None)
    names = [wiki[1]] if wiki else []
    names = names or [name for name in _names(document) if 0 < len(name) <= _LONGEST_NAME]
    return Subject(addresses, wiki, tuple(dict.fromkeys(names)), _kind(document, wiki))


def _addresses(document: Document) -> Iterator[str]:
    # Where the identity is not the address, that is shared by many pages: a site's base, say.
    if document.url and not document.identity.startswith(f"{document.url}#"):
        yield document.url
    selector = 'link[rel~="canonical" i], meta[property="og:url"], #t-wikibase a'
    for element in document.tree.select(selector)[:5]:
        address = resolve(element.attr("href") or element.attr("content") or "", document.url)
        if address and host(address) and not _is_home(address):
            item = re.search(r"wikidata\.org/wiki/(?:Special:EntityPage/)?(Q\d+)$", address)
            yield f"http://www.wikidata.org/entity/{item[1]}" if item else address


def _is_home(address: str) -> bool:
    parts = urlsplit(address)
    return not parts.query and _HOME_PATH.fullmatch(parts.path) is not None


def _article(address: str, page_title: str) -> tuple[str, str] | None:
    """A permanent link may give only a number, and then the page's own title names the article."""
    if not (edition := wikipedia_edition(address)):
        return None
    parts = urlsplit(address)
    query = dict(parse_qsl(parts.query))
    title = unquote(parts.path[6:]) if parts.path.startswith("/wiki/") else query.get("title")
    if not title and query and query.keys() <= {"oldid", "curid"}:
        title = page_title
    return (edition, wiki_title(title)) if title else None


def _names(document: Document) -> list[str]:
    """A heading that the title repeats is the surest name. One that it does not may be the site's logo."""
    shown = page_text(document).shown
    headings = [shown(h1).value for h1 in page_regions(document).select("h1")[:3]]
    headings = [name for text in headings for name in (text.replace("\n", " "), text.partition("\n")[0])]
    sites = {name_key(_meta(document, "og:site_name")).replace(" ", ""), *_host_names(document.url)} - {""}
    titles = [tidy(document.title), _meta(document, "og:title")]
    titled = [name for title in titles for name in _title_names(title, sites)]
    headings = [name for name in headings if name_key(name).replace(" ", "") not in sites]
    words = {word for title in titles for word in name_key(title).split()}
    repeated = [name for name in headings if _share(name_key(name).split(), words) >= 0.5]
    return [*repeated, *titled[:1], *headings, *titled[1:]]


def _share(own: list[str], others: set[str]) -> float:
    return sum(word in others for word in own) / max(len(own), 1)


def _meta(document: Document, name: str) -> str:
    element = document.tree.select_one(f'meta[property="{name}"], meta[name="{name}"]')
    return tidy(element.attr("content") or "") if element else ""


def _host_names(url: str) -> set[str]:
    """`shop.example.com` may call itself Example, Example.com or Shop.Example.com."""
    labels = host(url).split(".")
    ends = range(len(labels) + 1)
    return {"".join(labels[start:end]).replace("-", "") for end in ends for start in range(end)} - {
        labels[-1]
    }


def _title_names(title: str, sites: set[str]) -> list[str]:
    """The title without the site's name, and then its first part."""
    if (prefixed := _SITE_PREFIX.fullmatch(title)) and name_key(prefixed[1]).replace(" ", "") in sites:
        title = prefixed[2]
    parts = [
        part for part in _TITLE_PARTS.split(title) if name_key(part).replace(" ", "") not in {"", *sites}
    ]
    if not parts:
        return []
    return [title[title.find(parts[0]) : title.rfind(parts[-1]) + len(parts[-1])], parts[0]]


def _kind(document: Document, wiki: tuple[str, str] | None) -> PageKind:
    tree = document.tree
    if tree.select_one(_DISAMBIGUATION) or (wiki and _WIKI_DISAMBIGUATION.search(wiki[1])):
        return "disambiguation"
    if tree.select_one(".mw-search-results, body.search-results"):
        return "search"
    if wiki:
        return "list" if _WIKI_LIST.match(wiki[1]) else "entity"
    marks = [script.text for script in tree.select('script[type^="application/ld+json" i]')]
    marks += [
        item.attr("itemtype") or "" for item in tree.select("html[itemtype], body[itemtype], main[itemtype]")
    ]
    for kind, pattern in _MARKED_KINDS.items():
        if any(map(pattern.search, marks)):
            return kind
    return _kind_by_address(document)


def _kind_by_address(document: Document) -> PageKind:
    if not document.url or document.identity.startswith(f"{document.url}#"):
        return "entity"
    parts = urlsplit(document.url)
    asks = any(key.lower() in _SEARCH_KEYS for key, _ in parse_qsl(parts.query))
    # A page that was reached from a search often keeps the query in its address, behind its own path.
    if _SEARCH_PATH.search(parts.path) or (asks and parts.path.strip("/") in ("", "s")):
        return "search"
    if _LIST_PATH.search(parts.path):
        return "list"
    return "home" if _is_home(document.url) else "entity"
