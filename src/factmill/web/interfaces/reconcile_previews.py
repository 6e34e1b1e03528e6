"""The pages that OpenRefine shows for an entity, from an address into which it has pasted the id."""

from contextlib import suppress
from urllib.parse import unquote

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import typed_iri
from factmill.model.errors import UsageError
from factmill.web.graph import Missing
from factmill.web.naming import descriptions
from factmill.web.rendering import render
from factmill.web.requests import Current
from factmill.web.terms import entity_address

router = APIRouter(include_in_schema=False)

END_OF_ID = "&end"
"""OpenRefine escapes no &, + or # in an id. What stands before this mark is the id, and a # cuts it off."""
_REST_OF_ID = f"""const rest = location.hash || (location.href.endsWith("#") ? "#" : "");
if (rest) {{
  const id = location.search + "%23" + rest.slice(1);
  location.replace(location.pathname + id + (id.endsWith("{END_OF_ID}") ? "" : "{END_OF_ID}"));
}}
"""


def iri_or_name(name: str) -> str:
    """An unknown name is no error: it just matches nothing."""
    with suppress(UsageError):
        return typed_iri(name)
    return name


def _asked_for(request: Request, kb: KnowledgeBase) -> tuple[str, bool]:
    """The entity in the address, and whether that surely holds all of its id."""
    query = request.scope["query_string"].decode(errors="replace")
    raw = query.removeprefix("id=").removesuffix(END_OF_ID)
    # Some clients escape an id in full, some in part and some not at all.
    spellings = [iri_or_name(unquote(raw)), iri_or_name(raw), iri_or_name(request.query_params.get("id", ""))]
    known = kb.resolve(spellings)
    return next((known[iri] for iri in spellings if iri in known), spellings[0]), query.endswith(END_OF_ID)


def _asking_for_the_rest(page: bytes, status: int = 200) -> Response:
    """Only the browser knows what follows a #."""
    return HTMLResponse(page + b'<script src="/reconcile/rest-of-id.js"></script>', status)


@router.get("/rest-of-id.js")
def rest_of_id() -> Response:
    return Response(_REST_OF_ID, media_type="text/javascript")


@router.get("/view")
def view(request: Request, graph: Current) -> Response:
    iri, is_whole = _asked_for(request, graph.require_kb())
    return RedirectResponse(entity_address(iri)) if is_whole else preview(request, graph)


@router.get("/preview")
def preview(request: Request, graph: Current) -> Response:
    kb = graph.require_kb()
    iri, is_whole = _asked_for(request, kb)
    if iri not in (about := descriptions(kb, [iri])):
        if is_whole:
            raise Missing(f"the knowledge base has no {iri}")
        return _asking_for_the_rest(b"<!DOCTYPE html><p>The knowledge base has no such entity.</p>", 404)
    page = render(
        "preview.html", request, graph, iri=iri, label=kb.display_names([iri])[iri], about=about[iri]
    )
    return page if is_whole else _asking_for_the_rest(bytes(page.body))
