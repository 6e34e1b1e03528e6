"""The disputes among sources, and their disagreements with the knowledge base."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from factmill.web.graph import Graph
from factmill.web.pages.dispute import dispute_of
from factmill.web.rendering import render
from factmill.web.requests import Indexed, PageNumber, page_offset

router = APIRouter()

_PAGE = 50


@router.get("/conflicts")
def conflicts(request: Request, graph: Indexed, property: str = "", page: PageNumber = 1) -> Response:
    return _listing(request, graph, "conflicts", property, page)


@router.get("/disagreements")
def disagreements(request: Request, graph: Indexed, property: str = "", page: PageNumber = 1) -> Response:
    return _listing(request, graph, "disagreements", property, page)


def _listing(request: Request, graph: Graph, kind: str, predicate: str, page: int) -> Response:
    index, with_kb = graph.require_index(), kind == "disagreements"
    properties = index.contested_properties(with_kb)
    total = properties.get(predicate, 0) if predicate else sum(properties.values())
    facts = index.conflicts(with_kb, predicate, _PAGE, page_offset(request, page, _PAGE, total))
    disputes = [(fact, dispute_of(index, fact)) for fact in facts]
    labels = graph.labels_for([fact for _, dispute in disputes for fact in dispute.facts])
    return render(
        "conflicts.html",
        request,
        graph,
        kind=kind,
        totals=index.totals,
        disputes=disputes,
        properties=properties,
        chosen=predicate,
        labels=labels | graph.labels([], properties),
        page=page,
        has_more=total > page * _PAGE,
    )
