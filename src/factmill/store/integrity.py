"""Getting files onto the disk for good, and noticing those that did not get there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_128


def content_digest(path: Path, *, head_only: bool = False) -> str:
    """Not an object store's own checksum: blank nodes are labelled from this, wherever the file lies."""
    state = xxh3_128()
    with path.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            state.update(chunk)
            if head_only:
                break
    return state.hexdigest()


def checksum(path: Path) -> str:
    """The size and, of a local file, the digest. A remote store keeps checksums of its own."""
    return f"{path.stat().st_size}-{content_digest(path) if isinstance(path, Path) else ''}"


def is_intact(path: Path, expected: str, *, read: bool = True) -> bool:
    """Whether the file is there and has this `checksum`. Without `read`, only its size counts."""
    size, _, digest = expected.partition("-")
    try:
        if str(path.stat().st_size) != size:
            return False
        return not (read and digest and isinstance(path, Path)) or content_digest(path) == digest
    except FileNotFoundError:
        return False


def sync(paths: Iterable[Path]) -> None:
    """Wait until these files, or the names in these folders, would survive a power cut."""
    for path in paths:
        if not isinstance(path, Path):
            continue
        is_folder = path.is_dir()
        # Windows and some network file systems cannot sync a folder.
        with suppress(*([OSError] if is_folder else [])):
            handle = os.open(path, os.O_RDWR if os.name == "nt" and not is_folder else os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
