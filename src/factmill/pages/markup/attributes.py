"""Markup in the attributes of elements: Microdata, RDFa Lite and OpenGraph."""

import re
from collections.abc import Callable, Iterator

from turbohtml import Document, Element

from factmill.model.iri import from_url
from factmill.model.vocab import RDF_TYPE, SCHEMA, XSD_STRING
from factmill.pages.markup.triples import PAGE, Addresses, Triple, canonical, resolve
from factmill.pages.text import tidy

OGP = "http://ogp.me/ns"

_OPENGRAPH = re.compile(r"(og|article|book|music|place|product|profile|video):([\w:.\-]+)", re.A)
_LINKS = dict.fromkeys(("a", "area", "link"), "href") | {"object": "data"}
_LINKS |= dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
_VALUES = {"data": "value", "meter": "value", "time": "datetime"}
_NAMES = frozenset(("name", "headline", "title", "label"))
"""On a link, these mean its text: authors seldom know that the standards take its address."""

_PREFIX = re.compile(r"([\w\-]+):\s+(\S+)")
_KNOWN_PREFIXES = {
    "schema": SCHEMA,
    "dc": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "gr": "http://purl.org/goodrelations/v1#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "v": "http://rdf.data-vocabulary.org/#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
}
"""Those of RDFa's initial context that describe things."""
# MediaWiki uses RDFa to record how it made a page.
_TYPED = '[typeof]:not([typeof*="mw:"])'

ShownText = Callable[[Element], str]


def microdata(tree: Document, addresses: Addresses, shown: ShownText) -> Iterator[Triple]:
    """Unlike the standard, but like search engines, this reads `content` on any element."""
    items = {
        element: _named(element.attr("itemid"), addresses) or f"_:m{number}"
        for number, element in enumerate(tree.select("[itemscope]"))
    }
    for element, subject in items.items():
        for iri in _item_types(element):
            yield Triple(subject, RDF_TYPE, iri, "", "", element)
        typed = element.closest("[itemscope][itemtype]")
        vocabulary = next((re.sub(r"[^/#]*$", "", iri) for iri in _item_types(typed or element)), SCHEMA)
        for holder in _property_elements(element, tree):
            for name in dict.fromkeys((holder.attr("itemprop") or "").split()):
                if predicate := from_url(name if "://" in name else vocabulary + name):
                    yield from _stated(subject, predicate, holder, items.get(holder), addresses, shown)


def _named(reference: str | None, addresses: Addresses) -> str | None:
    return addresses.item(reference) if reference and reference.strip() else None


def _item_types(item: Element) -> list[str]:
    return [canonical(iri) for name in (item.attr("itemtype") or "").split() if (iri := from_url(name))]


def _property_elements(item: Element, tree: Document) -> Iterator[Element]:
    referred = (tree.find(id=name) for name in (item.attr("itemref") or "").split())
    pending = [*item.children, *filter(None, referred)][::-1]
    seen = {item}
    while pending:
        element = pending.pop()
        if isinstance(element, Element) and element not in seen:
            seen.add(element)
            if "itemprop" in element.attrs:
                yield element
            if "itemscope" not in element.attrs:
                pending += list(element.children)[::-1]


def _stated(
    subject: str, predicate: str, holder: Element, item: str | None, addresses: Addresses, shown: ShownText
) -> Iterator[Triple]:
    """What an element gives as a property's value: the item that it starts, an attribute, or its text."""
    predicate, text = canonical(predicate), holder.attr("content")
    is_name = holder.tag == "a" and re.split("[/#]", predicate)[-1] in _NAMES
    if item is None and text is None and not is_name:
        text = holder.attr(_LINKS.get(holder.tag) or _VALUES.get(holder.tag) or "content")
        if holder.tag in _LINKS and text is not None:
            item = resolve(text, addresses.base)
            # With no base to start from, a relative link stays text.
            text = "" if addresses.base or ":" in text else text
    if item:
        yield Triple(subject, predicate, item, "", "", holder)
    elif value := shown(holder) if text is None else tidy(text):
        yield Triple(subject, predicate, value, XSD_STRING, "", holder, shown=text is None)


def rdfa(tree: Document, addresses: Addresses, shown: ShownText) -> Iterator[Triple]:
    """RDFa Lite: `vocab`, `prefix`, `typeof`, `resource` and `property`, and `about` on a typed element."""
    items = {
        element: _named(element.attr("resource") or element.attr("about"), addresses) or f"_:r{number}"
        for number, element in enumerate(tree.select(_TYPED))
    }
    for element, subject in items.items():
        for iri in _terms(element, "typeof"):
            yield Triple(subject, RDF_TYPE, iri, "", "", element)
    for holder in tree.select(f"{_TYPED} [property], [vocab] [resource] [property]"):
        parent = holder.parent
        owner = (
            parent.closest(f"{_TYPED}, [resource]:not([property])") if isinstance(parent, Element) else None
        )
        if owner and (subject := items.get(owner) or _named(owner.attr("resource"), addresses) or ""):
            item = items.get(holder) or _named(holder.attr("resource"), addresses)
            for predicate in _terms(holder, "property"):
                yield from _stated(subject, predicate, holder, item, addresses, shown)


def _terms(element: Element, attribute: str) -> Iterator[str]:
    for name in dict.fromkeys((element.attr(attribute) or "").split()):
        prefix, colon, local = name.partition(":")
        if not colon:
            declaring = element.closest("[vocab]")
            namespace = (declaring.attr("vocab") or "").strip() if declaring else ""
            # A vocabulary's last slash is often left out.
            name = namespace and namespace + ("" if namespace[-1] in "/#" else "/") + name
        elif not local.startswith("//"):
            namespace = "" if _OPENGRAPH.fullmatch(name) or prefix == "mw" else _namespace(element, prefix)
            name = namespace and namespace + local
        if name and (iri := from_url(name)):
            yield canonical(iri)


def _namespace(element: Element, prefix: str) -> str:
    declaring = element.closest("[prefix]")
    while declaring:
        if namespace := dict(_PREFIX.findall(declaring.attr("prefix") or "")).get(prefix):
            return str(namespace)
        declaring = declaring.parent.closest("[prefix]") if isinstance(declaring.parent, Element) else None
    return _KNOWN_PREFIXES.get(prefix, "")


def opengraph(tree: Document, addresses: Addresses) -> Iterator[Triple]:
    for meta in tree.select("meta[content]"):
        match = _OPENGRAPH.fullmatch((meta.attr("property") or meta.attr("name") or "").strip())
        if match and (text := tidy(meta.attr("content") or "")):
            namespace = f"{OGP}#" if match[1] == "og" else f"{OGP}/{match[1]}#"
            yield Triple(addresses.page or PAGE, namespace + match[2], text, XSD_STRING, "", meta)
