"""The members of tar and zip archives, streamed. Nothing is ever unpacked under its own name."""

import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from factmill.model.errors import CutOff
from factmill.sources.streams import as_stream, chunks_of

Member = tuple[str, Iterator[bytes]]

_OFFICE = (".docx", ".epub", ".jar", ".odt", ".pptx", ".whl")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def archive_members(
    name: str, head: bytes, chunks: Iterator[bytes], file: IO[bytes] | None
) -> Iterator[Member] | None:
    """None if this is no archive. `file` is the same content, where it can be had as a seekable file."""
    if head[257:262] == b"ustar":
        return _tar(chunks)
    if head.startswith(b"PK\x03\x04") and not name.endswith(_OFFICE):
        return _zip(chunks, file)
    return None


def _tar(chunks: Iterator[bytes]) -> Iterator[Member]:
    stream = as_stream(chunks)
    try:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=tarfile.BLOCKSIZE * 8, errors="replace") as tar:
            while member := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, _guarded(content)
            # tarfile takes a missing header for the end of the archive.
            if tar.fileobj.tell() - tar.offset < tarfile.BLOCKSIZE:
                raise CutOff("the archive ends early")
    except tarfile.TarError as error:
        raise CutOff(f"the archive is damaged ({error})") from None
    for _ in chunks_of(stream):
        pass  # The compression's own checksum comes last.


def _zip(chunks: Iterator[bytes], file: IO[bytes] | None) -> Iterator[Member]:
    with ExitStack() as stack:
        if file is None:
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(as_stream(chunks), file)
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
            for member in archive.infolist():
                if not member.is_dir():
                    with archive.open(member) as content:
                        yield member.filename, _guarded(content)
        except _ZIP_ERRORS as error:
            raise CutOff(f"the archive is cut off, damaged or encrypted ({error})") from None


def _guarded(content: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from chunks_of(content)
    except (tarfile.TarError, *_ZIP_ERRORS) as error:
        raise CutOff(f"the archive is cut off or damaged ({error})") from None
