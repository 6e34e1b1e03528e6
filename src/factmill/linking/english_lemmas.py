"""The English dictionary, which every language needs, kept in the user's cache so that it opens at once.

Unpacking simplemma's own file takes a worker as long as linking fifty pages.
"""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

from factmill.store.user_cache import recall, remember

_BUCKETS = 1 << 14


class EnglishLemmas:
    """The words are spread over buckets by a hash. A bucket has a line for each: word, tab and lemma."""

    def __init__(self) -> None:
        name = edition()
        packed = recall("dictionaries", name) if name else None
        self._buckets = packed.decode().split("\0") if packed else _unpack()
        if name and not packed:
            remember("dictionaries", name, "\0".join(self._buckets).encode())

    def get(self, word: str, default: str = "") -> str:
        bucket = self._buckets[crc32(word.encode()) % _BUCKETS]
        return bucket.partition(f"\n{word}\t")[2].partition("\n")[0] or default


def edition() -> str:
    """Named after the size of simplemma's file, which differs from one edition to the next."""
    if (package := find_spec("simplemma")) and package.origin:
        with suppress(OSError):
            size = (Path(package.origin).parent / "strategies/dictionaries/data/en.plzma").stat().st_size
            return f"en-{size}-{_BUCKETS}"
    return ""


def _unpack() -> list[str]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    lemmas, buckets = DefaultDictionaryFactory().get_dictionary("en"), [""] * _BUCKETS
    for word in lemmas:
        buckets[crc32(word.encode()) % _BUCKETS] += f"\n{word}\t{lemmas.get(word)}"
    return buckets
