"""All of a page's markup, read once: typed, and sorted into what is about things and what is furniture."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import urlsplit

import turbohtml

from factmill.model.document import Document
from factmill.model.iri import local_name, page_url
from factmill.model.values import Term
from factmill.model.vocab import RDF
from factmill.pages.markup import furniture, literals
from factmill.pages.markup.attributes import microdata, opengraph, rdfa
from factmill.pages.markup.json_ld import json_ld
from factmill.pages.markup.triples import PAGE, Addresses, Triple, resolve
from factmill.pages.markup.vocabulary import CURRENCIES, NODE_CLASSES
from factmill.pages.once import once_a_document
from factmill.pages.styles import Styles
from factmill.pages.text import TextReader, page_text, tidy

SYNTAXES = ("json-ld", "microdata", "rdfa", "opengraph")

_NODE_PROPERTIES = frozenset(("offers", "aggregateRating", "review", "reviewRating", "address", "geo"))
_ONE_A_PAGE = frozenset(
    ("Product", "Book", "Article", "NewsArticle", "BlogPosting", "Event", "Recipe", "Offer")
)


class MarkupStatement(NamedTuple):
    syntax: str
    triple: Triple
    term: Term
    """The object, typed. An item with no IRI keeps the name that it has in `triple`."""
    is_furniture: bool


class Markup(NamedTuple):
    statements: list[MarkupStatement]
    nodes: frozenset[str]
    """Offers, ratings, addresses and the like. What they say holds only for the item that has them."""
    problems: list[tuple[str, str]]
    """The XPath of each block that could not be read, and why."""


@once_a_document
def read_markup(document: Document) -> Markup:
    tree, addresses = document.tree, _addresses(document)
    problems: list[tuple[str, str]] = []

    def shown(element: turbohtml.Element) -> str:
        return _text(page_text(document), element)

    syntaxes = (
        json_ld(tree, addresses, lambda place, reason: problems.append((place, reason))),
        microdata(tree, addresses, shown),
        rdfa(tree, addresses, shown),
        opengraph(tree, addresses),
    )
    statements: list[MarkupStatement] = []
    nodes: set[str] = set()
    for syntax, found in zip(SYNTAXES, syntaxes, strict=True):
        triples = _with_own_ids(list(found), addresses)
        nodes |= _nodes(triples)
        with_currency = {t.subject for t in triples if local_name(t.predicate) in CURRENCIES}
        sort_out = furniture.sort_out_opengraph if syntax == "opengraph" else furniture.sort_out
        for triple, is_furniture in sort_out(triples):
            if triple.datatype:
                term = literals.typed(triple, addresses.base, document.lang, document.url)
                # The item's own word for its currency outranks a guess from a `$`.
                term = term._replace(unit="") if triple.subject in with_currency else term
            else:
                term = Term(triple.object if triple.object.startswith("_:") else page_url(triple.object))
            statements += [MarkupStatement(syntax, triple, term, is_furniture)] if term.object else []
    return Markup(statements, frozenset(nodes), problems)


def property_names(tree: turbohtml.Document) -> dict[str, list[str]]:
    """Each embedded text, with the names of the properties that state it."""
    reader, nowhere = cache(lambda: TextReader(Styles(tree))), Addresses()

    def shown(element: turbohtml.Element) -> str:
        return _text(reader(), element)

    names: dict[str, list[str]] = {}
    for triple in chain(
        json_ld(tree, nowhere, lambda place, reason: None),
        microdata(tree, nowhere, shown),
        rdfa(tree, nowhere, shown),
        opengraph(tree, nowhere),
    ):
        if triple.datatype:
            names.setdefault(triple.object, []).append(local_name(triple.predicate))
    return names


def _text(reader: TextReader, element: turbohtml.Element) -> str:
    """A value that is itself hidden counts, since sites hide what is meant for machines."""
    return "" if reader.styles.is_aside(element) else tidy(reader.shown(element).value)


def _addresses(document: Document) -> Addresses:
    """Saved pages that name the home page as their address are told apart by their `identity`."""
    is_shared = document.identity.startswith(f"{document.url}#")
    stated = document.tree.select_one("base[href]")
    base = resolve(stated.attr("href") or "", document.url) if stated else None
    return Addresses("" if is_shared else document.url.partition("#")[0], base or document.url)


def _with_own_ids(triples: list[Triple], addresses: Addresses) -> list[Triple]:
    """A faulty template calls every page's product `https://shop.example/#product`."""
    renamed = {}
    for item, types in furniture.item_types(triples).items():
        home, _, fragment = item.partition("#")
        is_home = home.startswith("http") and urlsplit(home)[2:4] in (("", ""), ("/", ""))
        if is_home and types & _ONE_A_PAGE and home.rstrip("/") != addresses.page.rstrip("/"):
            renamed[item] = f"{PAGE}-{fragment or 'item'}"
    return list(_renamed(triples, renamed)) if renamed else triples


def _renamed(triples: Sequence[Triple], names: dict[str, str]) -> Iterator[Triple]:
    for triple in triples:
        target = triple.object if triple.datatype else names.get(triple.object, triple.object)
        yield triple._replace(subject=names.get(triple.subject, triple.subject), object=target)


def _nodes(triples: Sequence[Triple]) -> set[str]:
    types = furniture.item_types(triples)
    typed = {item for item, own in types.items() if own and own <= NODE_CLASSES}
    held = {t.object for t in triples if not t.datatype and local_name(t.predicate) in _NODE_PROPERTIES}
    # A list may hold its products directly, and they are things all the same.
    listed = {t.object for t in triples if local_name(t.predicate) == "itemListElement" and not t.datatype}
    held |= {item for item in listed if not types.get(item)}
    return typed | held | {t.subject for t in triples if t.predicate == RDF + "first"}
