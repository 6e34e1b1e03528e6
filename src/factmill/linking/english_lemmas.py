"""The English dictionary, which every language needs, kept in the user's cache so that it opens at once.

Unpacking simplemma's own file takes a worker as long as linking fifty pages.
"""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

from msgspec import DecodeError, msgpack

from factmill.store.user_cache import users_cache

_BUCKETS = 1 << 14


class EnglishLemmas:
    """The words are spread over buckets by a hash. A bucket has a line for each: word, tab and lemma."""

    def __init__(self) -> None:
        path = _cache_file()
        self._buckets = (path and _read(path)) or _unpack(path)

    def get(self, word: str, default: str = "") -> str:
        bucket = self._buckets[crc32(word.encode()) % _BUCKETS]
        return bucket.partition(f"\n{word}\t")[2].partition("\n")[0] or default


def _cache_file() -> Path | None:
    """It is named after the size of simplemma's file, which differs from one edition to the next."""
    folder, package = users_cache(), find_spec("simplemma")
    if folder and package and package.origin:
        with suppress(OSError):
            size = (Path(package.origin).parent / "strategies/dictionaries/data/en.plzma").stat().st_size
            return folder / f"english-lemmas-{size}.msgpack"
    return None


def _read(path: Path) -> list[str]:
    with suppress(OSError, DecodeError, UnicodeError):
        if len(buckets := msgpack.decode(path.read_bytes(), type=list[str])) == _BUCKETS:
            return buckets
    return []


def _unpack(path: Path | None) -> list[str]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    lemmas, buckets = DefaultDictionaryFactory().get_dictionary("en"), [""] * _BUCKETS
    for word in lemmas:
        buckets[crc32(word.encode()) % _BUCKETS] += f"\n{word}\t{lemmas.get(word)}"
    if path:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}")
            try:
                unfinished.write_bytes(msgpack.encode(buckets))
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
    return buckets
