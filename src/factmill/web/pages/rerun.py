"""Running the project again, and watching it."""

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from factmill.web.editing.access import ProjectFile
from factmill.web.rendering import render
from factmill.web.requests import Current, Edits, own_address
from factmill.web.terms import address

router = APIRouter()


@router.post("/run")
def start(request: Request, project: ProjectFile, fields: Edits) -> Response:
    if "stop" in fields:
        request.app.state.rerun.stop()
    else:
        request.app.state.rerun.start(project)
    return RedirectResponse(address("/run", back=own_address(fields.get("back", ""))), 303)


@router.get("/run")
def watch(request: Request, graph: Current, back: str = "") -> Response:
    return render(
        "run.html", request, graph, progress=request.app.state.rerun.progress, back=own_address(back)
    )
