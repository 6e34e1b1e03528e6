"""The folder for what factmill can always make again."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

_MOST_KEPT = 8
"""Files of one kind."""


def users_cache() -> Path | None:
    """None where the user has no home. It need not exist, or be writable."""
    if named := os.environ.get("FACTMILL_CACHE"):
        return Path(named).absolute()
    with suppress(RuntimeError):
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "factmill"
    return None


def is_writable() -> bool:
    if folder := users_cache():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            return os.access(folder, os.W_OK)
    return False


def recall(kind: str, name: str) -> bytes | None:
    """What `remember` was given, unless it is gone or damaged."""
    if folder := users_cache():
        with suppress(OSError):
            stored = (folder / kind / name).read_bytes()
            if len(stored) > 4 and stored[:4] == _checksum(content := stored[4:]):
                return content
    return None


def remember(kind: str, name: str, content: bytes) -> None:
    """Keep it for later processes if the folder allows, in place of the oldest of its kind."""
    if folder := users_cache():
        with suppress(OSError):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            unfinished = folder / kind / f"{name}.{os.getpid()}"
            unfinished.write_bytes(_checksum(content) + content)
            unfinished.replace(folder / kind / name)
            for old in sorted((folder / kind).iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
                old.unlink()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
