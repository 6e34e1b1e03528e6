"""Runs and groups in sorted arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]

SUREST = 0.999
"""No source is certain, and sources are never as independent as the arithmetic takes them to be."""
SCALE = 1 << 16
"""Counts are summed as whole multiples of 1/SCALE, so that the order of summing cannot change them."""
_DENSE = 4
"""Ids below this many times their number are counted off in a table, which is faster than sorting."""


def numbered(column: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Each entry's rank among the column's distinct values, and those values in order."""
    encoded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
    if len(encoded.dictionary) == 1:
        return np.zeros(len(column), np.int64), encoded.dictionary
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    return rank[encoded.indices.to_numpy()], encoded.dictionary.take(order)


class Columns:
    """A table's columns as arrays of numbers."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table.combine_chunks()
        self._numbered: dict[str, tuple[Array, pa.Array]] = {}

    def array(self, name: str) -> Array:
        """A column of numbers."""
        column: Array = self.table[name].to_numpy()
        return column

    def codes(self, name: str) -> Array:
        """A column of text, as positions in `names`."""
        return self.numbered(name)[0]

    def names(self, name: str) -> list[str]:
        names: list[str] = self.numbered(name)[1].to_pylist()
        return names

    def numbered(self, name: str) -> tuple[Array, pa.Array]:
        if name not in self._numbered:
            self._numbered[name] = numbered(self.table[name])
        return self._numbered[name]


def order_by(keys: Sequence[Array]) -> Array:
    """The stable order by these keys, the first deciding first."""
    packed = _packed(keys)
    return np.lexsort(packed[::-1]) if packed else np.arange(len(keys[0]))


def _packed(keys: Sequence[Array]) -> list[Array]:
    """The keys that vary, with neighbouring whole-number ones as one, as far as 63 bits go."""
    packed: list[Array] = []
    room = 0
    for key in keys if len(keys[0]) else ():
        least, most = key.min(), key.max()
        if least == most:
            continue
        span = int(most) - int(least) + 1 if key.dtype.kind != "f" else 0
        digits = np.subtract(key, int(least), dtype=np.int64) if span else key
        if 0 < span <= room:
            packed[-1], room = packed[-1] * span + digits, room // span
        else:
            packed.append(digits)
            room = (1 << 63) // span if span else 0
    return packed


def run_ids(*keys: Array) -> Array:
    """Number the runs in which every key stays the same."""
    changes = np.zeros(len(keys[0]), bool)
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return np.cumsum(changes)


def group_ids(*keys: Array) -> Array:
    """Number the distinct combinations of unsorted keys, in their sorted order."""
    size, packed = len(keys[0]), _packed(keys)
    if not packed:
        return np.zeros(size, np.int64)
    if len(packed) == 1 and packed[0].dtype.kind != "f" and packed[0].max() < _DENSE * size:
        present = np.zeros(packed[0].max() + 1, bool)
        present[packed[0]] = True
        rank = np.empty(len(present), np.int64)
        used = np.flatnonzero(present)
        rank[used] = np.arange(len(used))
        return np.asarray(rank[packed[0]])
    order = np.lexsort(packed[::-1])
    ids = np.empty(size, np.int64)
    ids[order] = run_ids(*(key[order] for key in packed))
    return ids


def starts(ids: Array) -> Array:
    """Where each run of equal ids begins."""
    begins = np.ones(len(ids), bool)
    np.not_equal(ids[1:], ids[:-1], out=begins[1:])
    return np.flatnonzero(begins)


def firsts(ids: Array) -> Array:
    """Where each id first occurs, by id."""
    if not len(ids) or ids.min() < 0 or ids.max() >= _DENSE * len(ids):
        return np.unique(ids, return_index=True)[1]
    first = np.full(ids.max() + 1, len(ids))
    np.minimum.at(first, ids, np.arange(len(ids)))
    return np.asarray(first[first < len(ids)])


def sums(ids: Array, weights: Array | None, size: int) -> Array:
    return np.bincount(ids, weights, size).astype(float, copy=False)


def scaled(weights: Array) -> Array:
    return np.asarray(np.rint(weights * SCALE), np.int64)


def exact_sums(ids: Array, weights: Array, size: int) -> Array:
    """Sums in units of 1/SCALE."""
    return np.bincount(ids, scaled(weights), size).astype(np.int64)


def maxima(ids: Array, amounts: Array, size: int) -> Array:
    """The largest amount of each group, and at least 0."""
    largest = np.zeros(size, amounts.dtype)
    np.maximum.at(largest, ids, amounts)
    return largest


def bests(ids: Array, amounts: Array) -> Array:
    """For each run of the sorted ids 0, 1, 2, …, the position of the first entry with its largest amount."""
    if not len(ids):
        return ids
    top = np.flatnonzero(amounts == np.maximum.reduceat(amounts, starts(ids))[ids])
    return np.asarray(top[starts(ids[top])])


def logit(share: Array) -> Array:
    share = np.clip(share, 1 - SUREST, SUREST)
    return np.asarray(np.log(share / (1 - share)))


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))


def distinct(ids: Array, others: Array, size: int) -> Array:
    """How many different `others` each id has."""
    return np.bincount(ids[firsts(group_ids(ids, others))], minlength=size)


def ranges(begin: Array, counts: Array) -> Array:
    """`counts[i]` consecutive numbers from each `begin[i]`, end to end."""
    offsets: Array = np.repeat(begin - (np.cumsum(counts) - counts), counts)
    return offsets + np.arange(len(offsets))
