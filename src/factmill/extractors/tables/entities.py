"""The IRIs of a page and of the things that its cells name."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin

from factmill.extractors.tables.pieces import CellPiece
from factmill.kb.records import PropertyInfo
from factmill.linking.resolve import Resolved, resolver
from factmill.model.document import Document
from factmill.model.iri import dbpedia_iri, page_url
from factmill.pages.tables.table import Link
from factmill.pages.wiki_links import edition

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase

_ARTICLE = re.compile(r"/wiki/([^?#]+)|[?&]title=([^&#]+)")
_SITE_NAME = re.compile(r" [-–—] Wikip[eé]dia\b.*")
_WIKI_MARKUP = 'a[href^="/wiki/"], a[rel~="mw:WikiLink"], .mw-headline, .mw-heading, .mw-parser-output'


class Entities:
    """Names things for one document."""

    def __init__(self, document: Document, kb: "KnowledgeBase | None", base: str) -> None:
        self.document = document
        self.kb = kb
        self.base = base
        self._edition = edition(document.url, document.lang)
        self.on_wikipedia = bool(document.url and self._edition)

    def page(self) -> str:
        """What the page is about: a Wikipedia article's DBpedia resource, else the page itself."""
        document = self.document
        title = ""
        if self.on_wikipedia:
            match = _ARTICLE.search(document.url)
            title = unquote(match[1] or match[2]) if match else document.title
        elif not document.url and document.kind == "html" and document.tree.select_one(_WIKI_MARKUP):
            title = _SITE_NAME.sub("", document.title)
        if not title.strip():
            return document.url if document.url == document.identity else document.mint(self.base, "page")
        iri = dbpedia_iri(title, self._edition)
        return self._resolve([iri]).get(iri, iri)

    def url(self, link: Link) -> str:
        """Where a link leads, or "" if that is not an address on the web."""
        try:
            url = page_url(urljoin(self.document.url, link.href))
        except ValueError:
            return ""
        return url if url.startswith(("http://", "https://")) else ""

    def linked(self, pieces: Sequence[CellPiece]) -> dict[CellPiece, str]:
        """The entities of wiki links, through the redirects that the page or the knowledge base knows."""
        redirects = self.document.redirects
        iris = {
            piece: dbpedia_iri(redirects.get(link.title, link.title), link.lang)
            for piece in pieces
            if (link := piece.link) and link.title
        }
        known = self._resolve(iris.values())
        return {piece: known.get(iri, iri) for piece, iri in iris.items()}

    def named(self, texts: Collection[str], classes: Collection[str], property: str) -> dict[str, Resolved]:
        """The knowledge base's entity for each name that leaves little doubt."""
        names = [text for text in texts if any(map(str.isalpha, text))]
        if self.kb is None or not names:
            return {}
        found = resolver(self.kb).resolve(names, classes=classes, property=property)
        return {text: entity for text, entity in zip(names, found, strict=True) if entity}

    def property(self, iri: str) -> PropertyInfo | None:
        """How the knowledge base uses a property."""
        return self.kb.properties([iri]).get(iri) if self.kb else None

    def _resolve(self, iris: Collection[str]) -> dict[str, str]:
        return self.kb.resolve(iris) if self.kb else {}
