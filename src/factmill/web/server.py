"""Running the server."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from factmill.model.errors import FactmillError
from factmill.web.app import create_app
from factmill.web.settings import ServerSettings

_LONGEST_HEAD = 256_000
"""Bytes of address and headers. Clients send whole queries and texts by GET."""


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        super().__init__(
            uvicorn.Config(
                app, log_level="warning", http="h11", ws="none", h11_max_incomplete_event_size=_LONGEST_HEAD
            )
        )
        self._app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Ctrl-C should not have to wait for a runaway query or an index."""
        self._app.state.queries.close()
        self._app.state.linkers.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def serve(
    run: str | None = None,
    kb: str | None = None,
    settings: ServerSettings | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted. `announce` is told the address once the server listens."""
    settings = settings or ServerSettings()
    app = create_app(run, kb, settings)
    with _listen(settings) as listener:
        host, port = listener.getsockname()[:2]
        if not ip_address(host).is_loopback:
            changing = ", and change and run its project" * bool(settings.edits)
            announce(f"Warning: anyone who can reach {host} can read this graph{changing}; there is no login")
        announce(f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}/ (Ctrl-C stops it)")
        with suppress(KeyboardInterrupt):
            _Server(app).run([listener])


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FactmillError(f"port {settings.port} is in use: choose another with --port") from None
        raise FactmillError(f"cannot listen on {settings.host}:{settings.port}: {error.strerror}") from None
    # Connections inherit this. Without it, a reply on a kept connection can be held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
