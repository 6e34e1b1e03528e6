"""A knowledge base's front page, the run's report, and the description of the interfaces."""

import re
from itertools import islice

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, Response

from factmill.kb.interface import KnowledgeBase
from factmill.report.html import render_report
from factmill.web.graph import Graph
from factmill.web.interfaces.describing import EXAMPLE_NAME
from factmill.web.pages.search import describe
from factmill.web.rendering import render
from factmill.web.requests import Current

router = APIRouter()

_SHOWN = 6
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"
_PLAIN_NAME = re.compile(r"[^\W\d_][\w -]{3,40}")
"""One that needs no escaping in JSON or Turtle."""


def kb_overview(request: Request, graph: Graph) -> Response:
    kb = graph.require_kb()
    known = {name: count for name, count in kb.info.counts.items() if count}
    return render("home.html", request, graph, known=known, starts=describe(graph, _largest_classes(kb)))


def _largest_classes(kb: KnowledgeBase) -> list[str]:
    return [info.iri for info in sorted(kb.classes().values(), key=lambda c: (-c.size, c.iri))[:_SHOWN]]


@router.get("/report")
def report(graph: Current) -> Response:
    page = render_report(graph.report, served=True)
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/docs")
def interfaces(request: Request, graph: Current) -> Response:
    """Drawn from the OpenAPI description here, since the usual viewers are loaded from the network."""
    groups: dict[str, dict[str, object]] = {}
    for path, operations in request.app.openapi()["paths"].items():
        groups.setdefault(next(iter(operations.values()))["tags"][0], {})[path] = operations
    name = _well_known_name(graph.kb) if graph.kb else ""
    root, example = str(request.base_url).rstrip("/"), (EXAMPLE_NAME, name or EXAMPLE_NAME)
    return render("docs.html", request, graph, groups=groups, root=root, example=example)


def _well_known_name(kb: KnowledgeBase) -> str:
    """So that trying a form finds something."""
    iris = [iri for one in _largest_classes(kb) for iri in islice(kb.members(one), 200)]
    entities = kb.entities(iris or {claim.subject for claim in islice(kb.all_facts(), 2000)}).values()
    plain = [entity for entity in entities if _PLAIN_NAME.fullmatch(entity.label)]
    best = max(plain, key=lambda e: (e.label[0].isupper(), e.popularity, e.label), default=None)
    return best.label if best else ""
