"""Dealing a table's rows into heaps that other tasks read. All that one task deals lies in one file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from factmill.fusion.arrays import Array, load_part, save_parts, starts
from factmill.store.files import remove_file

T = TypeVar("T")


class Piece(NamedTuple):
    """The rows that one task dealt to one heap."""

    file: Path
    offset: int
    size: int
    rows: int


Heaps = dict[int, list[Piece]]


def hashes(column: pa.ChunkedArray) -> Array:
    encoded = pc.dictionary_encode(column.combine_chunks())
    names = encoded.dictionary.cast(pa.binary()).to_pylist()
    return np.asarray(np.fromiter(map(xxh3_64_intdigest, names), np.uint64)[encoded.indices.to_numpy()])


def deal(table: pa.Table, heap: Array, file: Path) -> dict[int, Piece]:
    """`heap` is by row."""
    if not len(table):
        return {}
    heap = heap.astype(np.int64)
    table = table.combine_chunks() if heap.any() else table
    order = np.argsort(heap, kind="stable")
    heaps = np.split(order, starts(heap[order]))[1:]
    places = save_parts((table.take(rows) if len(heaps) > 1 else table for rows in heaps), file)
    return {int(heap[r[0]]): Piece(file, *place, len(r)) for r, place in zip(heaps, places, strict=True)}


def gathered(dealt: Iterable[dict[int, Piece]]) -> Heaps:
    heaps = defaultdict(list)
    for pieces in dealt:
        for heap, piece in pieces.items():
            heaps[heap].append(piece)
    return dict(sorted(heaps.items()))


def load_pieces(pieces: Sequence[Piece]) -> pa.Table:
    return pa.concat_tables([load_part(piece.file, piece.offset, piece.size) for piece in pieces])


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
