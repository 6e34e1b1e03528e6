"""Who may change the project."""

from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from factmill.web.graph import Graph
from factmill.web.requests import Current
from factmill.web.settings import ServerSettings


def why_read_only(request: Request, graph: Graph) -> str:
    """Empty if this visitor may decide, save and run."""
    settings: ServerSettings = request.app.state.settings
    if not graph.project_file:
        return "this is not the output of a project file that is at hand"
    if settings.edits is None:
        client = request.client.host if request.client else ""
        is_private = not settings.hosts and _is_loopback(settings.host) and _is_loopback(client)
        return "" if is_private else "others can reach this server, so it takes changes only with --edits"
    return "" if settings.edits else "the server was started with --read-only"


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def require_editor(request: Request, graph: Current) -> Path:
    """The project file. Sites that `--allow-origin` lets read are refused, as is a request of no page."""
    if reason := why_read_only(request, graph):
        raise HTTPException(403, f"nothing can be saved: {reason}")
    origin = request.headers.get("origin", "").partition("://")[2]
    if request.method != "POST" or origin != request.headers["host"].lower():
        raise HTTPException(403, "only the workbench's own pages may change the project")
    assert graph.project_file
    return graph.project_file


ProjectFile = Annotated[Path, Depends(require_editor)]
