"""RDF in the usual syntaxes, as documents that each hold a batch of claims."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, ClassVar

from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import CutOff, FactmillError
from factmill.model.iri import mint
from factmill.model.vocab import RDF_LANG_STRING, XSD_INTEGER, XSD_STRING, XSD_TIME
from factmill.sources.format import Format, Origin, RawRecord, line_batches
from factmill.sources.streams import as_stream, chunks_of, peek

if TYPE_CHECKING:
    from factmill.sources.files import Inputs

_PLAIN_TIME = re.compile(r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]")
_SYNTAX_BY_ENDING = {
    "ttl": "ttl",
    "turtle": "ttl",
    "n3": "ttl",
    "trig": "trig",
    "rdf": "rdf",
    "rdfs": "rdf",
    "owl": "rdf",
    "xml": "rdf",
    "jsonld": "jsonld",
    "json": "jsonld",
}
_TURTLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*#[^\n]*\n)*\s*(?:@prefix|@base|prefix|base)\s+\S*\s*<", re.I)
_QUAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*#[^\n]*\n)*\s*(?:<\w+:[^>\s]*>|_:\S+)\s+<\w+:[^>\s]*>\s+[<\"_]")
_RDF_XML = re.compile(rb"<(?:\w+:)?RDF[\s>]")
_RELATIVE_GRAPH = re.compile(rb"(?<=\s)<([^:<>\s\"]+)>(?=\s*\.\s*$)")
_NESTED_ENTITY = re.compile(rb"<!ENTITY\s[^>]*&[^>]*&")
_BATCH_QUADS = 10_000


class RdfLinesFormat(Format):
    """N-Triples and N-Quads. A bad line costs only itself."""

    name = "N-Triples"
    kinds = ("rdf",)
    unit = "line"
    delimiter: ClassVar[bytes | None] = b"\n"

    def matches(self, name: str, head: bytes) -> bool:
        if name.endswith((".nt", ".nq", ".ntriples", ".nquads")):
            return not _TURTLE.match(head)
        # DBpedia's dumps are named .ttl and hold one triple a line, but so may the start of real Turtle.
        return name.rpartition(".")[2] not in _SYNTAX_BY_ENDING and bool(_QUAD.match(head))

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        return line_batches(stream)

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> list[Document]:
        try:
            claims = _claims(record.data, origin)
        except SyntaxError:
            claims = []
            for number, line in enumerate(record.data.split(b"\n")):
                try:
                    claims += _line_claims(line, origin)
                except SyntaxError as error:
                    context.reject_line(number, re.sub(r"^Parser error [^:]*: ", "", error.msg))
        return [Document("rdf", origin.name, claims, origin.digest)]


class RdfFormat(RdfLinesFormat):
    """Turtle, TriG, RDF/XML and JSON-LD, which one reader turns into batches of N-Quads."""

    name = "RDF"
    unit = "triple"
    delimiter = None

    def matches(self, name: str, head: bytes) -> bool:
        if name.endswith((".xml", ".json")):
            return bool(_RDF_XML.search(head)) if name.endswith(".xml") else b'"@context"' in head
        return name.rpartition(".")[2] in _SYNTAX_BY_ENDING or bool(_TURTLE.match(head))

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        import pyoxigraph as ox

        quads = _relabelled(_parse_stream(stream, origin))
        while True:
            batch: list[ox.Quad] = []
            try:
                batch.extend(islice(quads, _BATCH_QUADS))
            finally:
                if batch:
                    yield RawRecord(
                        ox.serialize(batch, format=ox.RdfFormat.N_QUADS) or b"", len(batch), len(batch)
                    )
            if not batch:
                return


def _parse_stream(stream: IO[bytes], origin: Origin) -> Iterator[Any]:
    import pyoxigraph as ox

    head, chunks = peek(chunks_of(stream))
    if _NESTED_ENTITY.search(head):
        raise FactmillError("XML entities that are built from other entities are refused; expand them first")
    endings = reversed(origin.name.lower().split("."))
    ending = next((_SYNTAX_BY_ENDING[e] for e in endings if e in _SYNTAX_BY_ENDING), "trig")
    syntax = ox.RdfFormat.from_extension("trig" if _TURTLE.match(head) else ending)
    content = as_stream(chunks)
    content.read(3 if head.startswith(b"\xef\xbb\xbf") else 0)
    base = mint(origin.base, "file", *origin.path.split("/"))
    try:
        # IRIs and language tags are checked when the batches are read, where a bad one costs only its triple.
        yield from ox.parse(content, syntax, base_iri=base, lenient=ending in ("ttl", "trig"))
    except SyntaxError as error:
        raise CutOff(f"reading stopped at a syntax error: {error.msg}") from None


def _relabelled(quads: Iterable[Any]) -> Iterator[Any]:
    """The parser labels anonymous blank nodes at random, so number them in their order in the file."""
    import pyoxigraph as ox

    labels: dict[str, ox.BlankNode] = {}

    def label(term: Any) -> Any:
        if not isinstance(term, ox.BlankNode):
            return term
        return labels.get(term.value) or labels.setdefault(term.value, ox.BlankNode(f"n{len(labels)}"))

    for quad in quads:
        if "_:" in str(quad):
            yield ox.Quad(label(quad.subject), quad.predicate, label(quad.object), label(quad.graph_name))
        else:
            yield quad


def _line_claims(line: bytes, origin: Origin) -> list[Claim]:
    try:
        return _claims(line, origin)
    except SyntaxError as error:
        # LDIF and other tools write graph names such as <type-graph>.
        graph = _RELATIVE_GRAPH.search(line)
        if not graph:
            raise
        iri = mint(origin.base, "graph", graph[1].decode(errors="replace"))
        claims = _claims(line[: graph.start(1)] + iri.encode() + line[graph.end(1) :], origin)
        if not all(claim.graph == iri for claim in claims):
            raise error from None
        return claims


def _well_formed(lexical: str, datatype: str) -> tuple[str, str]:
    """Most literals are strings or plain digits, and are passed at once."""
    if datatype == XSD_STRING or (datatype == XSD_INTEGER and lexical.isascii() and lexical.isdigit()):
        return lexical, datatype
    return _checked(lexical, datatype)


@lru_cache(maxsize=1 << 14)
def _checked(lexical: str, datatype: str) -> tuple[str, str]:
    if datatype == XSD_TIME and _PLAIN_TIME.fullmatch(lexical):
        return lexical, datatype
    from factmill.model.values import well_formed

    return well_formed(lexical, datatype)


def _claims(data: bytes, origin: Origin) -> list[Claim]:
    import pyoxigraph as ox

    def blank(term: Any) -> str:
        if not isinstance(term, ox.BlankNode):
            raise SyntaxError("triple terms (RDF 1.2) are not supported")
        return "_:b" + digest(origin.digest, term.value)

    named, text, unnamed = ox.NamedNode, ox.Literal, ox.DefaultGraph
    claims = []
    for quad in ox.parse(data, ox.RdfFormat.N_QUADS):
        subject, value, graph = quad.subject, quad.object, quad.graph_name
        claim = Claim(subject.value if type(subject) is named else blank(subject), quad.predicate.value, "")
        if type(value) is not text:
            claim.object = value.value if type(value) is named else blank(value)
        elif language := value.language:
            claim.object, claim.datatype, claim.language = value.value, RDF_LANG_STRING, language
        else:
            lexical = value.value
            claim.object, claim.datatype = _well_formed(lexical, value.datatype.value)
            claim.found = "" if claim.object == lexical else lexical
        if type(graph) is not unnamed:
            claim.graph = (
                graph.value if type(graph) is named else mint(origin.base, "graph", blank(graph)[2:])
            )
        claims.append(claim)
    return claims


def read_rdf(inputs: "Inputs") -> Iterator[Claim]:
    """The statements of gold, ontology or link files. Any fault in them is a `FactmillError`."""
    from factmill.sources.read import read_documents

    for document in read_documents(inputs):
        if document.kind == "rdf":
            yield from document.content
        elif document.file == document.id:
            raise FactmillError(f"{document.file}: this is not RDF; give N-Triples, N-Quads or Turtle")
