"""`/sparql`: the query half of the SPARQL 1.1 protocol."""

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import RedirectResponse, Response

from factmill.web.interfaces.describing import FormField, form_route, text_body
from factmill.web.requests import Body, Fields, media_type, negotiate
from factmill.web.sparql.evaluating import READ_ONLY
from factmill.web.sparql.messages import SparqlQuestion
from factmill.web.sparql.pool import ask

router = APIRouter(tags=["SPARQL"])

_QUERY = "application/sparql-query"
_EXAMPLE = "SELECT * { ?s ?p ?o } LIMIT 3"
_RESULTS = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
_GRAPHS = {
    "turtle": "text/turtle",
    "ntriples": "application/n-triples",
    "xml": "application/rdf+xml",
    "json": "application/ld+json",
}
_FIELDS = [
    FormField("query", "SELECT, ASK, CONSTRUCT or DESCRIBE. Common prefixes are declared.", _EXAMPLE, True),
    FormField("default-graph-uri", "A graph to use in place of the facts. May repeat."),
    FormField("named-graph-uri", "A graph that GRAPH may match. May repeat."),
    FormField("with-kb", "`true` adds the knowledge base's facts to the default graph."),
    FormField("format", "json, xml, csv, tsv, turtle or ntriples, in place of an Accept header."),
]


@form_route(
    router, "/sparql", _FIELDS, [*_RESULTS.values(), *_GRAPHS.values()], {_QUERY: text_body(_EXAMPLE)}
)
async def query(request: Request, fields: Fields, body: Body) -> Response:
    """Read-only. The facts are the default graph, and each source's own value is in a named graph."""
    if "update" in fields or media_type(request) == "application/sparql-update":
        raise HTTPException(403, READ_ONLY)
    queries = [*fields.getlist("query"), *([body] if media_type(request) == _QUERY else [])]
    if not queries and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return RedirectResponse("/query")
    if len(queries) != 1:
        raise HTTPException(400, f"send one query: in the field `query`, or as a POST of type {_QUERY}")
    wanted = fields.get("format", "")
    question = SparqlQuestion(
        queries[0],
        _chosen(request, wanted, _RESULTS),
        _chosen(request, wanted, _GRAPHS),
        [iri for iri in fields.getlist("default-graph-uri") if iri],
        [iri for iri in fields.getlist("named-graph-uri") if iri],
    )
    kind, answer = await ask(request, question, with_kb=fields.get("with-kb", "").lower() in ("true", "1"))
    return Response(answer, media_type=kind)


def _chosen(request: Request, wanted: str, formats: dict[str, str]) -> str:
    if wanted in (*formats, *formats.values()):
        return formats.get(wanted, wanted)
    plain = {"application/json": formats["json"], "application/xml": formats["xml"]}
    kind = negotiate(request, [*formats.values(), *plain])
    return plain.get(kind, kind)
