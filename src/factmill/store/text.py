"""Text files that people type or save: rules, policies, lists, CSV."""

import os

from factmill.model.errors import FactmillError
from factmill.store.dependencies import depends_on


def decode(data: bytes) -> str:
    """Bytes as text, whatever the encoding and with no byte-order mark."""
    from turbohtml.detect import detect

    return data.decode(detect(data).codec or "utf-8", "replace").removeprefix("\ufeff")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A small file, compressed or not. One that cannot be read is a `FactmillError`."""
    from xopen import xopen

    depends_on([path])
    try:
        with xopen(path, "rb", threads=0) as stream:
            return stream.read()
    except FileNotFoundError:
        raise FactmillError(f"{path}: no such file; check the path") from None
    except (OSError, EOFError) as error:
        raise FactmillError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: str | os.PathLike[str]) -> str:
    """A small text file, with its line ends as `\\n`."""
    return decode(read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n")
