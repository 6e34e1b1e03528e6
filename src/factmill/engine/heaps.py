"""Dealing a table's rows into heaps that other tasks read. All that one task deals lies in one file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from factmill.engine.core import Engine
from factmill.store.files import remove_file
from factmill.store.scratch import load_parts, save_parts

T = TypeVar("T")

_FAN_OUT = 100
"""A task deals its rows into at most this many heaps. With more buckets, each heap is dealt again."""
_TASK_ROWS = 400_000


class Piece(NamedTuple):
    """The rows that one task dealt to one heap."""

    file: Path
    offset: int
    size: int
    rows: int


Heaps = dict[int, list[Piece]]


def hashes(column: pa.ChunkedArray) -> NDArray[np.uint64]:
    encoded = pc.dictionary_encode(column.combine_chunks())
    names = encoded.dictionary.cast(pa.binary()).to_pylist()
    return np.asarray(np.fromiter(map(xxh3_64_intdigest, names), np.uint64)[encoded.indices.to_numpy()])


def deal(table: pa.Table, heap: NDArray[Any], file: Path) -> dict[int, Piece]:
    """`heap` is by row."""
    if not len(table):
        return {}
    heap = heap.astype(np.int64)
    order = np.argsort(heap, kind="stable")
    heaps = np.split(order, np.flatnonzero(np.diff(heap[order])) + 1)
    places = save_parts(map(table.combine_chunks().take, heaps) if len(heaps) > 1 else [table], file)
    return {int(heap[r[0]]): Piece(file, *place, len(r)) for r, place in zip(heaps, places, strict=True)}


def widths(buckets: int) -> list[int]:
    """How many buckets a heap holds after each round: as few rounds as can be, all of one fan-out."""
    rounds = next(n for n in count(1) if _FAN_OUT**n >= buckets)
    fan_out = next(n for n in count(1) if n**rounds >= buckets)
    return [fan_out**n for n in reversed(range(rounds))]


def deal_on(
    heaps: Heaps, buckets: int, bucket_of: Callable[[pa.Table], NDArray[Any]], stem: Path, engine: Engine
) -> Heaps:
    """A heap for each bucket, from heaps of the first of the `widths`. File names begin with `stem`."""
    for width in widths(buckets)[1:]:
        tasks = (b for heap in heaps.values() for b in batches(heap, [p.rows for p in heap], _TASK_ROWS))
        again = partial(_deal_again, bucket_of, width, stem)
        heaps, spent = gathered(engine.map(again, list(enumerate(tasks)), label="Partitioning")), heaps
        remove_pieces(spent)
    return heaps


def _deal_again(
    bucket_of: Callable[[pa.Table], NDArray[Any]], width: int, stem: Path, task: tuple[int, list[Piece]]
) -> dict[int, Piece]:
    table = load_pieces(task[1])
    return deal(table, bucket_of(table) // width, stem.with_name(f"{stem.name}-{width}-{task[0]:05}.arrow"))


def gathered(dealt: Iterable[dict[int, Piece]]) -> Heaps:
    heaps = defaultdict(list)
    for pieces in dealt:
        for heap, piece in pieces.items():
            heaps[heap].append(piece)
    return dict(sorted(heaps.items()))


def load_pieces(pieces: Sequence[Piece]) -> pa.Table:
    return pa.concat_tables(load_parts([(piece.file, piece.offset, piece.size) for piece in pieces]))


def remove_pieces(heaps: Heaps) -> None:
    for file in {piece.file for pieces in heaps.values() for piece in pieces}:
        remove_file(file)


def batches(parts: Sequence[T], sizes: Sequence[int], most: int) -> Iterator[list[T]]:
    """Small parts are read together, so that the pieces written do not become tiny."""
    group: list[T] = []
    total = 0
    for part, size in zip(parts, sizes, strict=True):
        if group and total + size > most:
            yield group
            group, total = [], 0
        group.append(part)
        total += size
    yield group
