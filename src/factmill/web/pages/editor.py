"""The SPARQL editor."""

import msgspec
from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from factmill.web.graph import Graph
from factmill.web.rendering import render
from factmill.web.requests import Fields, Indexed
from factmill.web.sparql.messages import Rows, SparqlQuestion
from factmill.web.sparql.pool import ask

router = APIRouter()

_ROWS = 500
_EXAMPLES = {
    "Some facts": "SELECT ?subject ?property ?value {\n  ?subject ?property ?value\n}\nLIMIT 50",
    "Commonest properties": (
        "SELECT ?property (COUNT(*) AS ?facts) {\n  ?subject ?property ?value\n}\n"
        "GROUP BY ?property\nORDER BY DESC(?facts)\nLIMIT 50"
    ),
    "Names that contain…": (
        "SELECT ?entity ?name {\n  ?entity rdfs:label ?name\n"
        '  FILTER CONTAINS(LCASE(?name), "a")\n}\nLIMIT 50'
    ),
}
_PROVENANCE_EXAMPLES = {
    "Values that lost": (
        "SELECT ?subject ?property ?lost ?source {\n"
        '  GRAPH ?provenance { ?claim fm:outcome "rival" ; fm:source ?source }\n'
        "  GRAPH ?claim { ?subject ?property ?lost }\n}\nLIMIT 50"
    ),
    "Wins and losses by source": (
        "SELECT ?source ?outcome (COUNT(*) AS ?claims) {\n"
        "  GRAPH ?provenance { ?claim fm:source ?source ; fm:outcome ?outcome }\n}\n"
        "GROUP BY ?source ?outcome\nORDER BY ?source ?outcome"
    ),
}


@router.get("/query")
async def editor(request: Request, graph: Indexed, fields: Fields) -> Response:
    query, with_kb = fields.get("query", ""), "with-kb" in fields
    found, problem = Rows([], []), ""
    if query.strip():
        try:
            _, answer = await ask(request, SparqlQuestion(query, rows=_ROWS + 1), with_kb=with_kb)
            found = msgspec.json.decode(answer, type=Rows)
        except HTTPException as error:
            problem = error.detail
    return await run_in_threadpool(_page, request, graph, query, with_kb, found, problem)


def _page(request: Request, graph: Graph, query: str, with_kb: bool, found: Rows, problem: str) -> Response:
    examples = _EXAMPLES | (_PROVENANCE_EXAMPLES if graph.run else {})
    iris = {term.object for row in found.rows for term in row if term and not term.datatype}
    known = {
        *(graph.index.entries(iris) if graph.index else ()),
        *(graph.kb.entities(iris) if graph.kb else ()),
    }
    properties = {
        *(graph.index.properties if graph.index else ()),
        *(graph.kb.properties(iris) if graph.kb else ()),
    }
    return render(
        "query.html",
        request,
        graph,
        query=query or next(iter(examples.values())),
        was_asked=bool(query.strip()) and not problem,
        with_kb=with_kb,
        examples=examples,
        names=found.names,
        rows=found.rows[:_ROWS],
        is_cut=len(found.rows) > _ROWS,
        known=known,
        labels=graph.labels(known, properties & iris),
        problem=problem,
    )
