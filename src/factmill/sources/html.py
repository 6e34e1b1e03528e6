"""HTML pages, and what a page says of its own address, language and version."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import Reject
from factmill.model.iri import host, language_tag, mint, page_url, wiki_title
from factmill.pages.wiki_links import wikipedia_edition
from factmill.sources.format import Format, Origin, RawRecord

if TYPE_CHECKING:
    import turbohtml

MAX_TAGS = 2_000_000
"""Bounds the tree's memory. The longest Wikipedia articles have under 200,000."""

_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?"
    rb"<(?:!doctype html|html|head|body|base|table)\b",
    re.I | re.S,
)
_REVISION = re.compile(r"/revision/(\d{1,18})$|\"wgRevisionId\":([1-9]\d{0,17})\b")
_SAVED_FROM = re.compile(r"saved from url=\(\d+\)(https?://\S+)")
_FOLDER = re.compile(r"/(?:(?:index|default)\.\w+)?$", re.I)
_WIKI_SUFFIX = re.compile(r" [-–—] [^-–—]+$")


class HtmlFormat(Format):
    name = "HTML"
    kinds = ("html",)

    def matches(self, name: str, head: bytes) -> bool:
        return name.endswith((".html", ".htm", ".xhtml", ".shtml")) or bool(_LOOKS_LIKE_HTML.match(head))

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> list[Document]:
        return [html_document(origin.name, record.data)]


def html_document(
    id: str,
    markup: bytes | str,
    *,
    encoding: str | None = None,
    url: str = "",
    title: str = "",
    lang: str = "",
    revision: int | None = None,
    date: str = "",
) -> Document:
    """Parse a page. What the arguments leave open is taken from the page itself."""
    import turbohtml

    if len(markup) > MAX_TAGS and markup.count("<" if isinstance(markup, str) else b"<") > MAX_TAGS:  # type: ignore[arg-type]
        raise Reject(f"more than the limit of {MAX_TAGS:,} tags in one page")
    tree = turbohtml.parse(markup, encoding=encoding, detect_encoding=True, positions=False)
    document = Document("html", id, tree, digest(markup), url=page_url(url))
    if not document.url:
        _take_own_address(document)
    wikipedia = wikipedia_edition(document.url)
    own_title = " ".join(node.text.split()) if (node := tree.select_one("head title")) else ""
    if wikipedia and not _attribute(tree, "html", "about"):
        own_title = _WIKI_SUFFIX.sub("", own_title)
    document.title = title or own_title
    document.lang = language_tag(lang) or _language(tree) or language_tag(wikipedia)
    document.revision = _revision(tree) if revision is None else revision
    if wikipedia:
        _name_article(document, wikipedia)
    document.date = utc_date(date or _attribute(tree, 'head meta[property="dc:modified"]', "content"))
    return document


def utc_date(text: str) -> str:
    """An ISO date or time as `2014-06-08T00:00:15Z`, or "" if it is none."""
    try:
        moment = datetime.fromisoformat(text.strip())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return ""
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _attribute(tree: "turbohtml.Document", selector: str, name: str) -> str:
    node = tree.select_one(selector)
    return (node.attr(name) or "").strip() if node else ""


def _take_own_address(document: Document) -> None:
    tree = document.tree
    base = _web_address(_attribute(tree, "base[href]", "href"), "")
    named = _attribute(tree, 'link[rel="dc:isVersionOf"], link[rel~="canonical" i]', "href")
    saved = _SAVED_FROM.search(" ".join(getattr(node, "data", "") for node in tree.children))
    canonical = _web_address(named, base)
    # A careless site names its home page as every page's canonical address, or one folder as their base.
    for url, shared in (
        (canonical, urlsplit(canonical).path in ("", "/") and "?" not in canonical),
        (_web_address(saved[1], "") if saved else "", False),
        (base, bool(_FOLDER.search(base)) or not urlsplit(base).path),
    ):
        if url and not shared:
            document.url = url
            return
    document.url = base or canonical
    if document.url:
        document.identity = f"{document.url}#{document.id}"


def _name_article(document: Document, edition: str) -> None:
    """A permanent link, a mobile address and an `http` one all give revisions of the same article."""
    address = urlsplit(document.url)
    query = dict(parse_qsl(address.query))
    title = unquote(address.path[6:]) if address.path.startswith("/wiki/") else query.get("title", "")
    if not title or query.keys() - {"title", "oldid"}:
        return
    article = mint(f"https://{edition}.wikipedia.org/wiki/", *wiki_title(title).replace(" ", "_").split("/"))
    if re.fullmatch(r"[0-9]{1,18}", query.get("oldid", "")):
        document.url, document.revision = article, document.revision or int(query["oldid"])
    if document.revision is not None:
        document.identity = article


def _web_address(href: str, base: str) -> str:
    try:
        url = page_url(urljoin(base or "https:", href)) if href else ""
    except ValueError:
        return ""
    return url if host(url) else ""


def _language(tree: "turbohtml.Document") -> str:
    stated = _attribute(tree, "html", "lang") or _attribute(tree, "html", "xml:lang")
    stated = stated or _attribute(tree, "body", "lang")
    stated = stated or _attribute(tree, 'head meta[http-equiv="content-language" i]', "content")
    return language_tag(stated.partition(",")[0])


def _revision(tree: "turbohtml.Document") -> int | None:
    for text in (_attribute(tree, "html", "about"), *(script.text for script in tree.select("head script"))):
        if match := _REVISION.search(text):
            return int(match[1] or match[2])
    permalink = re.search(r"oldid=(\d{1,18})", _attribute(tree, "#t-permalink a", "href"))
    return int(permalink[1]) if permalink else None
