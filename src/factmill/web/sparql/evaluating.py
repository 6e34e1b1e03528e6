"""Answering one query from a store, and refusing those that would fetch."""

import io
import re
import secrets
from itertools import islice
from typing import Any

import msgspec
import pyoxigraph as ox

from factmill.model.vocab import PREFIXES, XSD_BOOLEAN
from factmill.pipeline.query_mistakes import is_update, mistake_in, uses_service
from factmill.web.sparql.messages import ResultTerm, Rows, SparqlQuestion

READ_ONLY = "this endpoint is read-only: it takes SELECT, ASK, CONSTRUCT and DESCRIBE, and no update or LOAD"


class QueryRefused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _spelled(letters: str) -> str:
    """A pattern for these letters, each as itself or as an escape."""
    return "".join(rf"(?:{c}|\\u0*(?:{ord(c):x}|{ord(c.upper()):x}))" for c in letters)


_INSIDE_SERVICE = re.compile(f"{_spelled('ser')}(?={_spelled('vice')})", re.I)


def refuse_service(query: str) -> None:
    """Let the parser itself say whether `service` is a keyword anywhere, as no second tokeniser would agree.

    With a letter slipped into the word, a string, IRI, variable, prefix or comment is as good as before, and
    only the keyword breaks. The letters are random, so no prefix can be declared to catch the broken word.
    """
    letters = "".join(secrets.choice("ghjkmnpqwxyz") for _ in range(12))
    defused, count = _INSIDE_SERVICE.subn(lambda match: match[0] + letters, query)
    if count:
        try:
            ox.Store().query(defused, prefixes=PREFIXES)
        except SyntaxError as error:
            raise QueryRefused(400, _complaint(query, error)) from None


def _complaint(query: str, error: SyntaxError) -> str:
    if is_update(query):
        return READ_ONLY
    if uses_service(query):
        return "the query uses SERVICE, and this server fetches nothing"
    return f"not a valid SPARQL query: {mistake_in(query, error)}"


def evaluate(store: ox.Store, question: SparqlQuestion, most_bytes: int) -> tuple[str, bytes]:
    """The media type and the answer."""
    try:
        refuse_service(question.query)
        found = store.query(question.query, prefixes=PREFIXES, **_dataset(question))
        if question.rows:
            return "application/json", msgspec.json.encode(_rows(found, question.rows))
        return _serialised(found, question, most_bytes)
    except SyntaxError as error:
        raise QueryRefused(400, _complaint(question.query, error)) from None
    except (OSError, RuntimeError, ValueError) as error:
        raise QueryRefused(500, f"the query failed: {error}") from None


def _dataset(question: SparqlQuestion) -> dict[str, Any]:
    """If the request names any graph, that replaces the query's own FROM and FROM NAMED."""
    if not question.default_graphs and not question.named_graphs:
        return {}
    try:
        return {
            "default_graph": [ox.NamedNode(iri) for iri in question.default_graphs],
            "named_graphs": [ox.NamedNode(iri) for iri in question.named_graphs],
        }
    except ValueError as error:
        raise QueryRefused(400, f"a graph's name is not an IRI: {error}") from None


class _Limited(io.BytesIO):
    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._limit:
            raise OSError(f"its answer is over {self._limit:,} bytes; add a LIMIT, or use `factmill query`")
        return super().write(data)


def _serialised(found: Any, question: SparqlQuestion, most_bytes: int) -> tuple[str, bytes]:
    is_graph = isinstance(found, ox.QueryTriples)
    kind = question.graph_type if is_graph else question.results_type
    output = _Limited(most_bytes)
    found.serialize(output, (ox.RdfFormat if is_graph else ox.QueryResultsFormat).from_media_type(kind))
    answer = output.getvalue()
    # Oxigraph writes this, which no XML parser reads, for a property whose IRI does not end in an XML name.
    if kind == "application/rdf+xml" and b"<oxprefix: " in answer:
        raise QueryRefused(
            406, "RDF/XML cannot write one of the answer's properties: ask for Turtle or N-Triples"
        )
    return kind, answer


def _rows(found: Any, limit: int) -> Rows:
    if isinstance(found, ox.QueryBoolean):
        return Rows(["answer"], [[ResultTerm(str(bool(found)).lower(), XSD_BOOLEAN)]])
    is_graph = isinstance(found, ox.QueryTriples)
    names = ["subject", "predicate", "object"] if is_graph else [v.value for v in found.variables]
    return Rows(names, [[_term(term) for term in row] for row in islice(found, limit)])


def _term(term: Any) -> ResultTerm | None:
    if isinstance(term, ox.Literal):
        return ResultTerm(term.value, term.datatype.value, term.language or "")
    return None if term is None else ResultTerm(term.value if isinstance(term, ox.NamedNode) else str(term))
