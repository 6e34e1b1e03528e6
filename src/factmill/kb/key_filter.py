"""Telling that a table lacks a key without asking it. Four of five phrases that a text offers are no name."""

from collections.abc import Iterable

from factmill.kb.backend import Backend

_SCAN_PER_LOOKUP = 100
"""The keys are read once there was a look-up for every so many names: a short job never pays for it."""
_FEWEST_LOOKUPS = 2000
_MOST_NAMES = 2_000_000
_BYTES_PER_NAME = 24


class KeyFilter:
    """A byte for each hash value. It lets every key of the table through, and about one in fifteen others."""

    def __init__(self, backend: Backend, table: str, names: int) -> None:
        self._backend, self._table, self._names = backend, table, names
        self._lookups_left = max(names // _SCAN_PER_LOOKUP, _FEWEST_LOOKUPS)
        self._is_decided = names > _MOST_NAMES
        self._present = bytearray()

    def likely(self, keys: Iterable[str]) -> Iterable[str]:
        if present := self._present:
            size = len(present)
            return [key for key in keys if present[hash(key) % size]]
        if self._is_decided:
            return keys
        keys = list(keys)
        self._lookups_left -= len(keys)
        if self._lookups_left < 0:
            self._is_decided = True
            self._read_keys()
        return keys

    def _read_keys(self) -> None:
        if (batches := self._backend.all_keys(self._table)) is None:
            return
        size = (self._names + 1) * _BYTES_PER_NAME
        present = bytearray(size)
        for batch in batches:
            for value in map(hash, batch):
                present[value % size] = 1
        self._present = present
