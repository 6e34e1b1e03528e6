"""The ASGI application: the pages and the interfaces, behind the guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles

from factmill.model.errors import FactmillError
from factmill.web.editing.rerun import Rerun
from factmill.web.graph import Missing, Served
from factmill.web.guard import RequestGuard
from factmill.web.interfaces import nif, reconcile, sparql, spotlight
from factmill.web.linking.pool import LinkerPool
from factmill.web.pages import (
    additions,
    conflicts,
    decisions,
    editor,
    entity,
    evidence,
    overview,
    rerun,
    search,
    tables,
    text,
    wrappers,
)
from factmill.web.rendering import render
from factmill.web.requests import NotReady
from factmill.web.settings import ServerSettings
from factmill.web.sparql.pool import QueryPool

_PAGES = (
    additions,
    decisions,
    rerun,
    entity,
    evidence,
    search,
    overview,
    conflicts,
    tables,
    wrappers,
    text,
    editor,
)
_INTERFACES = (sparql, spotlight, nif, reconcile)


def create_app(
    run: str | None = None, kb: str | None = None, settings: ServerSettings | None = None
) -> FastAPI:
    """Serves a run folder, a knowledge base or both. A run brings its own knowledge base unless given one."""
    settings = settings or ServerSettings()
    app = FastAPI(
        title="factmill",
        version=version("factmill"),
        summary="SPARQL, entity linking and reconciliation over one graph.",
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
    )
    app.add_middleware(RequestGuard, settings=settings)
    app.state.served, app.state.queries = Served(run, kb), QueryPool(settings)
    app.state.settings, app.state.linkers, app.state.rerun = settings, LinkerPool(settings), Rerun()
    for page in _PAGES:
        app.include_router(page.router, include_in_schema=False)
    for interface in _INTERFACES:
        app.include_router(interface.router)
    app.mount("/static", StaticFiles(packages=[("factmill.web", "static"), ("factmill.report", "static")]))
    for kind in (HTTPException, RequestValidationError, FactmillError, NotReady):
        app.add_exception_handler(kind, _explain)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.served.current().is_indexed()
    try:
        yield
    finally:
        app.state.queries.close()
        app.state.linkers.close()
        app.state.rerun.stop()
        app.state.served.close()


def _explain(request: Request, error: Exception) -> Response:
    """A page for a browser, and one line for a program."""
    status, message = _problem(error)
    if request.url.path.startswith("/rest/") and isinstance(error, FactmillError):
        status = 400
    response: Response = PlainTextResponse(message + "\n", status)
    if "text/html" in request.headers.get("accept", ""):
        response = render(
            "problem.html", request, request.app.state.served.current(), status, code=status, message=message
        )
    if isinstance(error, NotReady):
        response.headers.update({"Retry-After": "2", "Refresh": "1"})
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _problem(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        case NotReady():
            return 503, "the index is being built, which happens once for each version of a run"
    return 404 if isinstance(error, Missing) else 500, str(error)
