"""What every request passes first: the Host check, the cross-origin rules and the size limit."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from factmill.web.settings import OPENREFINE_ORIGINS, ServerSettings

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
)
_QUERYING = ("/sparql", "/query", "/rest/")
_DRAINED = 64_000_000


class RequestGuard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings
        self._hosts = {*_LOOPBACK, *(_host_name(name) or name for name in (settings.host, *settings.hosts))}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        origins = self._origins_for(scope["path"])
        # Pages have buttons that change the project, so another site may frame only the previews.
        framing = origins if scope["path"].startswith("/reconcile/") else set()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_headers(MutableHeaders(scope=message), headers.get("origin", ""), origins, framing)
            await send(message)

        body = await _read_body(receive, self._settings.request_bytes)
        answer = self._refusal(scope, headers, origins, body) or _preflight(scope, headers) or self._app
        await answer(scope, _replaying(body or b"", receive), send_guarded)

    def _origins_for(self, path: str) -> set[str]:
        is_reconciliation = path == "/reconcile" or path.startswith("/reconcile/")
        return {*self._settings.origins, *(OPENREFINE_ORIGINS if is_reconciliation else ())}

    def _refusal(
        self, scope: Scope, headers: Headers, origins: set[str], body: bytes | None
    ) -> Response | None:
        if not self._answers_to(_host_name(headers.get("host", ""))):
            return PlainTextResponse(
                "Unknown Host: to use another name, serve with --allow-host NAME.\n", 400
            )
        if _is_foreign(scope, headers, origins):
            return PlainTextResponse("Other sites may not call this server: see --allow-origin.\n", 403)
        if body is None:
            limit = self._settings.request_bytes
            return PlainTextResponse(f"The request is over {limit:,} bytes: see --max-request.\n", 413)
        return None

    def _answers_to(self, name: str) -> bool:
        """A hostile page can point a name of its own at this machine, but an address is not a name."""
        with suppress(ValueError):
            if ip_address(self._settings.host).is_unspecified and ip_address(name):
                return True
        return name in self._hosts


def _host_name(authority: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(f"//{authority}")
        if parts.netloc == authority and "@" not in authority:
            return parts.hostname or ""
    return ""


def _is_foreign(scope: Scope, headers: Headers, origins: set[str]) -> bool:
    """Whether a page of another site sent it. Such a page may still link here.

    But not to a query, since the time that one takes could tell it what the graph holds.
    """
    if origin := headers.get("origin"):
        return origin not in origins and origin.partition("://")[2] != headers["host"].lower()
    # An <object> navigates too, and tells its page whether the answer was a 404.
    is_embedded = headers.get("sec-fetch-dest") in ("object", "embed")
    is_link = scope["method"] == "GET" and headers.get("sec-fetch-mode") == "navigate" and not is_embedded
    is_harmless = is_link and not (scope["query_string"] and scope["path"].startswith(_QUERYING))
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_harmless


def _preflight(scope: Scope, headers: Headers) -> Response | None:
    if scope["method"] != "OPTIONS" or "origin" not in headers:
        return None
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST",
        "Access-Control-Allow-Headers": headers.get("access-control-request-headers", "content-type"),
        "Access-Control-Max-Age": "600",
    }
    return Response(status_code=204, headers=allowed)


def _add_headers(headers: MutableHeaders, origin: str, origins: set[str], framing: set[str]) -> None:
    headers.setdefault("Content-Security-Policy", " ".join([_POLICY, *sorted(framing)]))
    headers["X-Content-Type-Options"] = "nosniff"
    headers["X-DNS-Prefetch-Control"] = "off"
    headers["Referrer-Policy"] = "same-origin"
    headers["Cache-Control"] = "no-cache"
    headers.add_vary_header("Origin, Accept")
    if origin in origins:
        headers["Access-Control-Allow-Origin"] = origin


async def _read_body(receive: Receive, limit: int) -> bytes | None:
    """None if it is too long. Some of the excess is read, or a client that is still sending hears nothing."""
    chunks, size, more = [], 0, True
    while more and size <= limit + _DRAINED:
        message = await receive()
        size += len(chunk := message.get("body", b""))
        if size <= limit:
            chunks.append(chunk)
        more = message.get("more_body", False)
    return b"".join(chunks) if size <= limit else None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
