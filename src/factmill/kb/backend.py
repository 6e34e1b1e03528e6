"""What a knowledge base needs from its storage: sorted tables of records, and a text search."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import filterfalse
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct, msgpack

T = TypeVar("T")

TABLES = (
    "meta",  # `info`, `shapes`, and the spreadsheets that it was built from
    "entity",  # IRI: Entity, or the IRI that is written in its place
    "fact",  # IRI: [StoredFact]
    "backlink",  # IRI: IRIs that point to it
    "name",  # name key: Name
    "word",  # word: Postings
    "spelling",  # an end of a word and its length: words
    "class",  # IRI: ClassInfo
    "property",  # IRI: PropertyInfo
    "member",  # class and first member: compressed IRIs
    "holder",  # property and first subject: compressed IRIs
    "slang",  # name key: [Sense]
)


class Standing(IntEnum):
    GOLD = 0
    ADDED = 1
    CONTEXT = 2
    """About something outside the chosen classes: kept to be shown, but never a candidate."""


class Shape(Struct, array_like=True, frozen=True, gc=False):
    """What many facts have in common, stored once."""

    predicate: str
    datatype: str
    language: str
    unit: str
    precision: int
    """-1 if there is none."""
    node: bool
    standing: Standing
    redirect: bool
    """Said of a page that redirects to the entity, so not a fact about the entity itself."""


class StoredFact(Struct, array_like=True, omit_defaults=True, gc=False):
    shape: int
    object: str
    scope: str = ""
    given: tuple[str, str] | None = None
    """Its subject and object in the input, where the KB writes other IRIs for them."""
    sources: tuple[tuple[str, str], ...] = ()
    """Of an added fact: each source with its document."""


class Postings(Struct, array_like=True, frozen=True, gc=False):
    count: int
    """How many names hold the word."""
    keys: str
    """The most popular of them, one a line."""


class Backend(Protocol):
    """Picklable, and safe to share between threads. A failure is a `FactmillError`, never a miss."""

    location: str
    """For messages; it holds no password."""

    def get(self, table: str, keys: Collection[str]) -> dict[str, bytes]:
        """The records of those keys that have one."""

    def scan(self, table: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        """The records whose keys start with `prefix`, in order."""

    def all_keys(self, table: str) -> Iterator[list[bytes]] | None:
        """In batches, for a table whose keys have no line breaks. None if they cannot be had quickly."""

    def search(self, words: Sequence[str], limit: int, *, every: bool) -> dict[str, float]:
        """The best IRIs by BM25, among the entities with `every` word in their texts or else with any."""


class CachedTable(Generic[T]):
    """One of the backend's tables, decoded, behind a cache that remembers misses too."""

    def __init__(self, backend: Backend, name: str, kind: Any, capacity: int) -> None:
        self._backend = backend
        self._name = name
        self._decode = msgpack.Decoder(kind).decode
        self._capacity = capacity
        self._cache: dict[str, T | None] = {}

    def get(self, keys: Iterable[str]) -> dict[str, T]:
        if len(self._cache) > self._capacity:
            # A new dictionary, since another thread may still be reading the old one.
            self._cache = {}
        cache, wanted = self._cache, dict.fromkeys(keys)
        if missing := list(filterfalse(cache.__contains__, wanted)):
            stored, fetched = self._backend.get(self._name, missing), dict.fromkeys(missing)
            fetched.update(zip(stored, map(self._decode, stored.values()), strict=True))
            cache.update(fetched)
        return {key: record for key in wanted if (record := cache[key]) is not None}

    def scan(self, prefix: str = "") -> Iterator[tuple[str, T]]:
        return ((key, self._decode(value)) for key, value in self._backend.scan(self._name, prefix))


class Writer(Protocol):
    """Fills a new knowledge base, which no reader sees until it is complete."""

    def put(self, table: str, rows: Iterable[tuple[str, bytes]]) -> None:
        """Add records. Only a copy of a file that is being patched may have their keys already."""

    def index(self, texts: Sequence[tuple[str, str, str, str]]) -> None:
        """Make entities searchable: the IRI, then the folded words of label, other names and description."""
