"""JSON-LD as sites write it, read without fetching a context."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from turbohtml import Document, Element

from factmill.model.iri import from_url, host, language_tag
from factmill.model.vocab import SCHEMA, XSD_STRING
from factmill.pages.markup.triples import Addresses, Triple, canonical, resolve

DEEPEST = 60

_SCHEMA_CONTEXT = {"@vocab": SCHEMA, "schema": SCHEMA, "id": "@id", "type": "@type"}
_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(
    rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)|<!--(?:[^{{\[>]*?-->)?|-->|<!\[CDATA\[|\]\]>", re.S
)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])", re.S)
_BETWEEN = re.compile(r"[\s;,]*")
_STRAY_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')
_RELATIVE = "relative:"
"""Keeps the parser from resolving an id, which `Addresses.item` does better."""
_ABSOLUTE = re.compile(r"[\w+.\-]+:")

Broken = Callable[[str, str], None]
"""Told the place of a block that cannot be read, and why."""


def json_ld(tree: Document, addresses: Addresses, broken: Broken) -> Iterator[Triple]:
    for number, script in enumerate(tree.select('script[type^="application/ld+json" i]')):
        try:
            yield from list(_block(script, number, addresses))
        except RecursionError:
            broken(script.xpath_path(), "JSON-LD is nested too deeply")
        except (ValueError, SyntaxError) as error:
            broken(script.xpath_path(), f"JSON-LD cannot be read: {error}")


def _block(script: Element, number: int, addresses: Addresses) -> Iterator[Triple]:
    from pyoxigraph import BlankNode, Literal, RdfFormat, parse  # Only pages with JSON-LD pay for the import.

    graph = _prepared(_decoded(script.text), 0)
    document = json.dumps({"@context": _SCHEMA_CONTEXT, "@graph": graph}, allow_nan=False)
    blanks: dict[str, str] = {}

    def name(term: Any) -> str | None:
        if isinstance(term, BlankNode):
            return blanks.setdefault(term.value, f"_:j{number}-{len(blanks)}")
        is_relative = term.value.startswith(_RELATIVE)
        return addresses.item(term.value.removeprefix(_RELATIVE)) if is_relative else resolve(term.value, "")

    for quad in parse(document, RdfFormat.JSON_LD, base_iri=addresses.base or None, lenient=True):
        subject, predicate, value = name(quad.subject), name(quad.predicate), quad.object
        if subject and predicate and isinstance(value, Literal):
            language = language_tag(value.language or "")
            datatype = XSD_STRING if value.language else from_url(value.datatype.value) or XSD_STRING
            yield Triple(subject, predicate, value.value, canonical(datatype), language, script)
        elif subject and predicate and (target := name(value)):
            yield Triple(subject, predicate, target, "", "", script)


def _decoded(text: str) -> Any:
    """Sites add comments, last commas and line breaks within strings, and put several values in one block."""
    decoder = json.JSONDecoder(strict=False)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        for mended in (_STRAY_ESCAPE, _COMMENT, _LAST_COMMA):
            text = mended.sub(r"\1", text)
    found, position = [], 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        value, position = decoder.raw_decode(text, gap.end())
        found += value if isinstance(value, list) else [value]
    return found


def _prepared(value: Any, depth: int) -> Any:
    """The same JSON with schema.org's context written out, since a run fetches nothing."""
    if depth > DEEPEST:
        raise RecursionError
    if isinstance(value, list):
        return [_prepared(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    prepared = {}
    for key, own in value.items():
        if key == "@context":
            prepared[key] = _context(own)
        elif key in ("@id", "id") and isinstance(own, str) and not _ABSOLUTE.match(own):
            prepared |= {key: _RELATIVE + own} if own.strip() else {}  # Templates leave ids empty.
        else:
            prepared[key] = _prepared(own, depth + 1)
    return prepared


def _context(context: Any) -> Any:
    if isinstance(context, list):
        return [_context(part) for part in context]
    if not isinstance(context, str):
        return context
    if "schema.org" in (host(context), context.strip("/")):
        return _SCHEMA_CONTEXT
    raise ValueError(f"its context {context[:80]} would have to be fetched")
