"""Statements as RDF text. Each syntax is written in pieces that can be made apart and then joined."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Protocol

import msgspec

from factmill.model.vocab import PREFIXES, RDF_TYPE, XSD_STRING
from factmill.store.output import Layout


class RdfStatement(Protocol):
    """A claim, a fact or a `Quad`."""

    @property
    def subject(self) -> str: ...
    @property
    def predicate(self) -> str: ...
    @property
    def object(self) -> str: ...
    @property
    def datatype(self) -> str: ...
    @property
    def language(self) -> str: ...
    @property
    def graph(self) -> str: ...


class Quad(NamedTuple):
    subject: str
    predicate: str
    object: str
    datatype: str = ""
    language: str = ""
    graph: str = ""


class Syntax(NamedTuple):
    serialise: Callable[[Sequence[RdfStatement]], bytes]
    """Writes each distinct statement once."""
    layout: Layout
    has_graphs: bool


# Besides what must be escaped, everything that some tool takes for a line end.
_SPECIAL = re.compile(r'["\\\x00-\x1f\x7f\x85\u2028\u2029\ufffe\uffff]')
_SHORT = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_SPLIT = re.compile(r"(.*[/#:])([A-Za-z_][A-Za-z0-9_\-]*)")
_PREFIX_OF = {namespace: prefix for prefix, namespace in PREFIXES.items()}
_TURTLE_HEADER = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items()) + "\n"


def _escape(match: re.Match[str]) -> str:
    return _SHORT.get(match[0]) or f"\\u{ord(match[0]):04X}"


def quoted(text: str) -> str:
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return f'"{_SPECIAL.sub(_escape, text)}"'


def resource(term: str) -> str:
    return term if term[0] == "_" else f"<{term}>"


def object_term(statement: RdfStatement, name: Callable[[str], str] = resource) -> str:
    if not statement.datatype:
        return name(statement.object)
    if statement.language:
        return f"{quoted(statement.object)}@{statement.language}"
    if statement.datatype == XSD_STRING:
        return quoted(statement.object)
    return f"{quoted(statement.object)}^^{name(statement.datatype)}"


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(dict.fromkeys(lines)).encode()


def nquad_line(s: RdfStatement, graph: str = "") -> str:
    if graph:
        return f"{resource(s.subject)} <{s.predicate}> {object_term(s)} <{graph}> .\n"
    return f"{resource(s.subject)} <{s.predicate}> {object_term(s)} .\n"


def ntriples(statements: Sequence[RdfStatement]) -> bytes:
    return _encoded(map(nquad_line, statements))


def nquads(statements: Sequence[RdfStatement]) -> bytes:
    return _encoded([nquad_line(s, s.graph) for s in statements])


@lru_cache(maxsize=8192)
def _short(term: str) -> str:
    match = _SPLIT.fullmatch(term)
    return f"{_PREFIX_OF[match[1]]}:{match[2]}" if match and match[1] in _PREFIX_OF else resource(term)


def turtle(statements: Iterable[RdfStatement]) -> bytes:
    subjects: dict[str, dict[str, None]] = {}
    for s in statements:
        verb = "a" if s.predicate == RDF_TYPE else _short(s.predicate)
        subjects.setdefault(s.subject, {})[f"{verb} {object_term(s, _short)}"] = None
    return _encoded(
        f"{_short(subject)}\n    " + " ;\n    ".join(said) + " .\n" for subject, said in subjects.items()
    )


def trig(statements: Sequence[RdfStatement]) -> bytes:
    graph_of = attrgetter("graph")
    return b"".join(
        b"<%b> {\n%b}\n" % (graph.encode(), turtle(inside)) if graph else turtle(inside)
        for graph, inside in groupby(sorted(statements, key=graph_of), graph_of)
    )


def jsonld(statements: Sequence[RdfStatement]) -> bytes:
    """Expanded JSON-LD, which needs no context."""
    nodes: dict[tuple[str, str], dict[str, list[dict[str, str]]]] = {}
    for s in dict.fromkeys(
        Quad(s.subject, s.predicate, s.object, s.datatype, s.language, s.graph) for s in statements
    ):
        value = {"@value" if s.datatype else "@id": s.object}
        if s.language:
            value["@language"] = s.language
        elif s.datatype not in ("", XSD_STRING):
            value["@type"] = s.datatype
        nodes.setdefault((s.graph, s.subject), {}).setdefault(s.predicate, []).append(value)
    pieces = []
    for (graph, subject), properties in nodes.items():
        node = {"@id": subject, **properties}
        pieces.append(b",\n" + msgspec.json.encode({"@id": graph, "@graph": [node]} if graph else node))
    return b"".join(pieces)


SYNTAXES = {
    "nt": Syntax(ntriples, Layout(), has_graphs=False),
    "nq": Syntax(nquads, Layout(), has_graphs=True),
    "ttl": Syntax(turtle, Layout(_TURTLE_HEADER.encode()), has_graphs=False),
    "trig": Syntax(trig, Layout(_TURTLE_HEADER.encode()), has_graphs=True),
    "jsonld": Syntax(jsonld, Layout(b"[", b"\n]\n", separator=b","), has_graphs=True),
}
