"""Opening a knowledge base, with a plain message for whatever is not one."""

from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

from factmill.kb.backend import Backend
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import FORMAT_VERSION, Info
from factmill.kb.sqlite import SqliteBackend, is_kb_file
from factmill.model.errors import FactmillError, UsageError
from factmill.store.files import Attachment, Location, is_local, locate


class _Versioned(Struct):
    format: int


GivenKb = KnowledgeBase | Location
"""A knowledge base that is open, or where to find it."""


def open_kb(location: GivenKb) -> KnowledgeBase:
    """Open a file that `kb build` wrote, or an index such as `http://localhost:9200/kb`.

    One that is already open is returned as it is.
    """
    if isinstance(location, KnowledgeBase):
        return location
    backend = _index(str(location)) if is_server(location) else _file(local_path(location))
    return KnowledgeBase(backend, _info(backend))


def is_server(location: Location) -> bool:
    return str(location).startswith(("http://", "https://"))


def local_path(location: Location) -> Path:
    if str(location) == "-":
        raise UsageError("a knowledge base cannot be piped: name a file, such as kb.sqlite")
    path = locate(location)
    if not is_local(path):
        raise UsageError(
            "a knowledge base is a local file, or an index such as http://HOST:9200/kb: copy it here"
        )
    return path.expanduser()


def _index(url: str) -> Backend:
    from factmill.kb.opensearch import open_index

    return open_index(url)


def _file(path: Path) -> Backend:
    build = "make one with `factmill kb build INPUT -o kb.sqlite`"
    if not path.exists():
        raise FactmillError(f"{path}: no such knowledge base; check the path, or {build}")
    if not path.is_file() or not is_kb_file(path):
        raise FactmillError(f"{path} is not a factmill knowledge base: {build}")
    return SqliteBackend(Attachment(str(path.absolute())), str(path))


def _info(backend: Backend) -> Info:
    stored = backend.get("meta", ["info"]).get("info", b"")
    try:
        version = msgpack.decode(stored, type=_Versioned).format
        if version > FORMAT_VERSION:
            raise FactmillError(
                f"{backend.location} is a knowledge base of a newer format ({version}; this factmill reads "
                f"{FORMAT_VERSION}): upgrade factmill, or build it again"
            )
        return msgpack.decode(stored, type=Info)
    except DecodeError:
        raise FactmillError(f"{backend.location}: the knowledge base is damaged: build it again") from None
