"""The data that a page embeds for machines, as triples: JSON-LD, Microdata and OpenGraph."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import urljoin

from turbohtml import Document, Element

from factmill.model.iri import from_url, host, language_tag, local_name
from factmill.model.vocab import DEFAULT_BASE, RDF_TYPE, SCHEMA, XSD_STRING

OGP = "http://ogp.me/ns"
DEEPEST = 60

_SCHEMA_SPELLINGS = re.compile(r"(?i)^https?://(?:www\.)?schema\.org/")
_SCHEMA_CONTEXT = {"@vocab": SCHEMA, "schema": SCHEMA, "id": "@id", "type": "@type"}
_WRAPPING = re.compile(r"^(?:\s|<!--|/\*|\*/|//|<!\[CDATA\[)+|(?<=[}\]])(?:\s|;|-->|/\*|\*/|//|\]\]>)+$")
_OPENGRAPH = re.compile(r"(og|article|book|music|place|product|profile|video):([\w:.\-]+)", re.A)
_LINKS = dict.fromkeys(("a", "area", "link"), "href") | {"object": "data"}
_LINKS |= dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
_VALUES = {"data": "value", "meter": "value", "time": "datetime"}

Broken = Callable[[str, str], None]
"""Told the place of a block that cannot be read, and why."""


class Triple(NamedTuple):
    """An item with no IRI is `_:` and a name that is unique in its page."""

    subject: str
    predicate: str
    object: str
    datatype: str
    """Empty if the object is an IRI or an item."""
    language: str
    element: Element


def property_names(tree: Document) -> dict[str, list[str]]:
    """Each embedded text, with the names of the properties that state it."""
    names: dict[str, list[str]] = {}
    found = json_ld(tree, DEFAULT_BASE, lambda place, reason: None)
    for triple in chain(found, microdata(tree, DEFAULT_BASE), opengraph(tree, DEFAULT_BASE)):
        if triple.datatype:
            names.setdefault(triple.object, []).append(local_name(triple.predicate))
    return names


def _canonical(iri: str) -> str:
    return _SCHEMA_SPELLINGS.sub(SCHEMA, iri)


def resolve(reference: str, base: str) -> str | None:
    """A link as a valid IRI, or None."""
    try:
        iri = from_url(urljoin(base, reference.strip())) if reference.strip() else None
    except ValueError:
        return None
    return _canonical(iri) if iri and not iri.startswith(("javascript:", "data:", "file:")) else None


def json_ld(tree: Document, base: str, broken: Broken) -> Iterator[Triple]:
    for number, script in enumerate(tree.select('script[type^="application/ld+json" i]')):
        try:
            yield from list(_json_ld_block(script, number, base))
        except RecursionError:
            broken(script.xpath_path(), "JSON-LD is nested too deeply")
        except (ValueError, SyntaxError) as error:
            broken(script.xpath_path(), f"JSON-LD cannot be read: {error}")


def _json_ld_block(script: Element, number: int, base: str) -> Iterator[Triple]:
    from pyoxigraph import BlankNode, Literal, RdfFormat, parse

    if not (text := _WRAPPING.sub("", script.text)):
        return
    # Line breaks inside strings are common, and harmless.
    block = _offline(json.loads(text, strict=False), 0)
    document = json.dumps({"@context": _SCHEMA_CONTEXT, "@graph": block}, allow_nan=False)
    blanks: dict[str, str] = {}

    def name(term: Any) -> str | None:
        if isinstance(term, BlankNode):
            return blanks.setdefault(term.value, f"_:j{number}-{len(blanks)}")
        return resolve(term.value, base)

    for quad in parse(document, RdfFormat.JSON_LD, base_iri=base, lenient=True):
        subject, predicate, value = name(quad.subject), name(quad.predicate), quad.object
        if subject and predicate and isinstance(value, Literal):
            language = language_tag(value.language or "")
            datatype = XSD_STRING if value.language else from_url(value.datatype.value) or XSD_STRING
            yield Triple(subject, predicate, value.value, _canonical(datatype), language, script)
        elif subject and predicate and (target := name(value)):
            yield Triple(subject, predicate, target, "", "", script)


def _offline(value: Any, depth: int) -> Any:
    """The same JSON with schema.org's context written out, since a run fetches nothing."""
    if depth > DEEPEST:
        raise RecursionError
    if isinstance(value, list):
        return [_offline(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {k: _offline(_context(v) if k == "@context" else v, depth + 1) for k, v in value.items()}
    return value


def _context(context: Any) -> Any:
    if isinstance(context, list):
        return [_context(part) for part in context]
    if not isinstance(context, str):
        return context
    if "schema.org" in (host(context), context.strip("/")):
        return _SCHEMA_CONTEXT
    raise ValueError(f"its context {context[:80]} would have to be fetched")


def microdata(tree: Document, base: str) -> Iterator[Triple]:
    """Unlike the standard, but like search engines, this reads `content` on any element."""
    items = {
        element: resolve(element.attr("itemid") or "", base) or f"_:m{number}"
        for number, element in enumerate(tree.select("[itemscope]"))
    }
    for element, subject in items.items():
        for iri in _types(element):
            yield Triple(subject, RDF_TYPE, iri, "", "", element)
        vocabulary = _vocabulary(element)
        for holder in _property_elements(element, tree):
            value, datatype = (items[holder], "") if holder in items else _microdata_value(holder, base)
            for name in dict.fromkeys((holder.attr("itemprop") or "").split()):
                if value and (predicate := from_url(name if "://" in name else vocabulary + name)):
                    yield Triple(subject, _canonical(predicate), value, datatype, "", holder)


def _types(item: Element) -> list[str]:
    return [_canonical(iri) for name in (item.attr("itemtype") or "").split() if (iri := from_url(name))]


def _vocabulary(item: Element) -> str:
    typed = item.closest("[itemscope][itemtype]")
    types = _types(typed) if typed else []
    return re.sub(r"[^/#]*$", "", types[0]) if types else SCHEMA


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


def _microdata_value(element: Element, base: str) -> tuple[str, str]:
    text = element.attr("content")
    if text is None and element.tag in _LINKS:
        return resolve(element.attr(_LINKS[element.tag]) or "", base) or "", ""
    if text is None and element.tag in _VALUES:
        text = element.attr(_VALUES[element.tag])
    return " ".join((element.text if text is None else text).split()), XSD_STRING


def opengraph(tree: Document, page: str) -> Iterator[Triple]:
    for meta in tree.select("meta[content]"):
        match = _OPENGRAPH.fullmatch((meta.attr("property") or meta.attr("name") or "").strip())
        if match and (text := " ".join((meta.attr("content") or "").split())):
            namespace = f"{OGP}#" if match[1] == "og" else f"{OGP}/{match[1]}#"
            yield Triple(page, namespace + match[2], text, XSD_STRING, "", meta)
