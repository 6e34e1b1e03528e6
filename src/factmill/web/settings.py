"""Where the server listens, whom it answers, and how much it takes."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from factmill.model.errors import UsageError

OPENREFINE_ORIGINS = ("http://127.0.0.1:3333", "http://localhost:3333")


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 8000
    hosts: tuple[str, ...] = ()
    """Further names that it may be reached by."""
    origins: tuple[str, ...] = ()
    """The web sites whose pages may call it."""
    query_seconds: float = 30.0
    """Of a SPARQL query, and of linking or reconciling one request."""
    request_bytes: int = 2_000_000
    answer_bytes: int = 200_000_000
    """Of one SPARQL query."""
    edits: bool | None = None
    """Whether its pages may change the project. By default they may if only this machine can reach them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "origins", tuple(map(_origin, self.origins)))


def _origin(typed: str) -> str:
    """As a browser writes it."""
    scheme, authority, path, *_ = urlsplit(typed.lower())
    if scheme not in ("http", "https") or not authority or path.strip("/") or "*" in authority:
        raise UsageError(f"--allow-origin {typed}: name one site, such as https://tools.example:8443")
    return f"{scheme}://{authority.removesuffix(':443' if scheme == 'https' else ':80')}"
