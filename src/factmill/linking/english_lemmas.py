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
        if not packed:
            packed = _repack()
            if name:
                remember("dictionaries", name, packed)
        self._buckets = packed.split(b"\0")

    def get(self, word: str, default: str = "") -> str:
        bucket = self._buckets[crc32(key := word.encode()) % _BUCKETS]
        return bucket.partition(b"\n%b\t" % key)[2].partition(b"\n")[0].decode() or default


def edition() -> str:
    """Named after the size of simplemma's file, which differs from one edition to the next."""
    if (package := find_spec("simplemma")) and package.origin:
        with suppress(OSError):
            size = (Path(package.origin).parent / "strategies/dictionaries/data/en.plzma").stat().st_size
            return f"en-{size}-{_BUCKETS}"
    return ""


def _repack() -> bytes:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    lemmas, buckets = DefaultDictionaryFactory().get_dictionary("en"), [b""] * _BUCKETS
    # Behind the mapping lie the bytes that are wanted here, and decoding them only to encode them is slow.
    encoded = getattr(lemmas, "_dict", None) or {w.encode(): lemma.encode() for w, lemma in lemmas.items()}
    for pair in encoded.items():
        buckets[crc32(pair[0]) % _BUCKETS] += b"\n%b\t%b" % pair
    return b"\0".join(buckets)
