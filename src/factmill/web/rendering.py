"""Pages from templates."""

from typing import Any
from urllib.parse import quote

from fastapi import Request
from starlette.responses import HTMLResponse, Response

from factmill.report.templating import template_environment
from factmill.web import terms
from factmill.web.editing.access import why_read_only
from factmill.web.editing.verdicts import verdicts
from factmill.web.graph import Graph
from factmill.web.index.additions import AdditionFilter

templates = template_environment("factmill.web")
templates.globals.update(terms=terms, address=terms.address, AdditionFilter=AdditionFilter)


def page_text(name: str, request: Request, graph: Graph, **context: Any) -> str:
    here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    common = {"back": here, "read_only": why_read_only(request, graph), "verdicts": verdicts(graph)}
    return templates.get_template(name).render(common | context, graph=graph)


def render(name: str, request: Request, graph: Graph, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(page_text(name, request, graph, **context), status)


def download(name: str, toml: str) -> Response:
    disposition = f'attachment; filename="{quote(name)}"'
    return Response(
        toml.encode(), media_type="application/toml", headers={"Content-Disposition": disposition}
    )
