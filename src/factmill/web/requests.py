"""What the routes take from a request: its fields, its wishes, and the graph to answer from."""

import re
import time
from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

import anyio
from fastapi import Depends, HTTPException, Query, Request
from starlette.datastructures import ImmutableMultiDict

from factmill.web.graph import Graph

T = TypeVar("T")

LONGEST_TEXT = 500_000
"""Characters that one request may have linked."""

_BROWSER_PATIENCE = 3
_CLIENT_PATIENCE = 900


class NotReady(Exception):
    """The index is still being built. The same request will work later."""


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _body(request: Request) -> str:
    try:
        return (await request.body()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise HTTPException(400, "the request is not UTF-8") from None


async def _fields(request: Request) -> ImmutableMultiDict[str, str]:
    """Those of the address and of a form, alike."""
    fields = request.query_params.multi_items()
    if media_type(request) == "multipart/form-data":
        # Kept, since parsing would use up the stream that others read too.
        await request.body()
        async with request.form() as form:
            fields += [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
    elif media_type(request) == "application/x-www-form-urlencoded":
        # Starlette would read letters that `curl -d` leaves unescaped as Latin-1.
        fields += parse_qsl(await _body(request), keep_blank_values=True)
    return ImmutableMultiDict(fields)


async def _edits(request: Request) -> ImmutableMultiDict[str, str]:
    """Any site can link here, so an address must not be able to put its own rules in a file."""
    return await _fields(request) if request.method == "POST" else ImmutableMultiDict()


def _current(request: Request) -> Graph:
    return request.app.state.served.current()  # type: ignore[no-any-return]


Fields = Annotated[ImmutableMultiDict[str, str], Depends(_fields)]
Edits = Annotated[ImmutableMultiDict[str, str], Depends(_edits)]
Body = Annotated[str, Depends(_body)]
Current = Annotated[Graph, Depends(_current)]
PageNumber = Annotated[int, Query(ge=1, le=10_000_000)]


async def wait_for(attempt: Callable[[Graph], T | None], request: Request) -> T:
    """What `attempt` gives for the current graph, once it gives anything.

    A person is soon shown a page that waits for them. A program just gets its answer late.
    """
    # Looking for a closed connection would otherwise swallow the body.
    await request.body()
    is_person = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
    deadline = time.monotonic() + (_BROWSER_PATIENCE if is_person else _CLIENT_PATIENCE)
    while (found := attempt(_current(request))) is None:
        if time.monotonic() > deadline or await request.is_disconnected():
            raise NotReady
        await anyio.sleep(0.05)
    return found


async def _indexed(request: Request) -> Graph:
    return await wait_for(lambda graph: graph if graph.is_indexed() else None, request)


Indexed = Annotated[Graph, Depends(_indexed)]


def page_offset(request: Request, page: int, size: int, total: int) -> int:
    """A page past the end leads to the last one."""
    if page > (last := max(1, -(-total // size))):
        wanted = request.url.include_query_params(page=last)
        raise HTTPException(303, f"there are {last} pages", {"Location": f"{wanted.path}?{wanted.query}"})
    return (page - 1) * size


def own_address(text: str) -> str:
    """Where a form may lead back to: only to a page of this server."""
    return text if re.fullmatch(r"/(?![/\\])[!-~]*", text) else "/"


def negotiate(request: Request, offered: Sequence[str]) -> str:
    """The offered media type that the Accept header likes best, else the first."""
    liking: dict[str, float] = {}
    for wish in request.headers.get("accept", "").lower().split(","):
        name, *parameters = (part.strip() for part in wish.split(";"))
        quality = next((p[2:] for p in parameters if p.startswith("q=")), "1")
        liking.setdefault(name, float(quality) if quality.replace(".", "", 1).isdecimal() else 0.0)

    def score(kind: str) -> tuple[float, int]:
        patterns = kind, kind.partition("/")[0] + "/*", "*/*"
        return next(((liking[p], -n) for n, p in enumerate(patterns) if p in liking), (0.0, 0))

    return max(offered, key=score)


def linkable(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise HTTPException(413, f"the text has over {LONGEST_TEXT:,} characters: use `factmill link`")
    return text
