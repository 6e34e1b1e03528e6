"""Telling that a key is no name without asking. Four of five phrases that a text offers are none."""

from collections.abc import Iterable
from zlib import crc32

from factmill.kb.backend import Backend
from factmill.kb.records import Info
from factmill.store.user_cache import recall, remember

_SCAN_PER_LOOKUP = 100
"""The keys are read once there was a look-up for every so many names: a short job never pays for it."""
_FEWEST_LOOKUPS = 2000
_FEWEST_KEPT = 50_000
"""With so many names, the filter is worth keeping in the user's cache."""
_MOST_NAMES = 2_000_000
_BYTES_PER_NAME = 16


class KeyFilter:
    """A byte for each hash value. It lets every key of the table through, and about one in ten others."""

    def __init__(self, backend: Backend, info: Info) -> None:
        names = info.counts.get("names", 0)
        self._backend, self._size = backend, names * _BYTES_PER_NAME + 1
        self._name = f"{info.fingerprint}-{self._size}" if names >= _FEWEST_KEPT else ""
        self._lookups_left = max(names // _SCAN_PER_LOOKUP, _FEWEST_LOOKUPS)
        self._is_decided = names > _MOST_NAMES
        self._present = b""

    def likely(self, keys: Iterable[str]) -> Iterable[str]:
        if present := self._present:
            size = self._size
            return [key for key in keys if present[crc32(key.encode()) % size]]
        if self._is_decided:
            return keys
        keys = list(keys)
        self._lookups_left -= len(keys)
        if self._lookups_left < 0:
            self._is_decided = True
            kept = recall("name-filters", self._name) if self._name else None
            self._present = kept or self._read_keys()
        return keys

    def _read_keys(self) -> bytes:
        if (batches := self._backend.all_keys("name")) is None:
            return b""
        size, present = self._size, bytearray(self._size)
        for batch in batches:
            for value in map(crc32, batch):
                present[value % size] = 1
        if self._name:
            remember("name-filters", self._name, bytes(present))
        return bytes(present)
