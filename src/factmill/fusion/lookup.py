"""Giving each task the rows of a large table that it needs, such as the identity links of its subjects.

If every task read the whole table, time would grow with the square of the job, and memory with the job.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.engine.heaps import Heaps, Piece, batches, deal, gathered, hashes, load_pieces, remove_pieces
from factmill.fusion.arrays import ranges
from factmill.store.parquet import open_parquet

T = TypeVar("T")

_HELD_WHOLE = 200_000
"""A table of no more rows is given to every task as it is."""
_HEAP_ROWS = 1_000_000
_KEYS = pa.schema([("key", pa.string()), ("task", pa.int64())])


class RowGroup(NamedTuple):
    file: Path
    number: int
    rows: int

    def read(self, columns: Sequence[str]) -> pa.Table:
        with open_parquet(self.file) as opened:
            return opened.read_row_group(self.number, columns, use_threads=False)


def row_groups(files: Iterable[Path]) -> list[RowGroup]:
    groups = []
    for file in files:
        with open_parquet(file) as opened:
            sizes = (opened.metadata.row_group(n).num_rows for n in range(opened.num_row_groups))
            groups += [RowGroup(file, number, rows) for number, rows in enumerate(sizes) if rows]
    return groups


class Lookup(NamedTuple):
    """A table in Parquet files. The first of its columns is the key."""

    groups: Sequence[RowGroup]
    columns: Sequence[str]
    stem: Path
    """How the names of its scratch files begin."""

    def shares(self, tasks: Sequence[T], keys: Callable[[T], pa.Array], engine: Engine) -> Heaps:
        """By task: pieces that hold the rows for all its `keys`. Remove them once they have been read."""
        rows = sum(group.rows for group in self.groups)
        if not rows:
            return {}
        if rows <= _HELD_WHOLE:
            whole = pa.concat_tables(group.read(self.columns) for group in self.groups)
            piece = deal(whole, np.zeros(rows, np.int64), self._file("whole", 0))[0]
            return {number: [piece] for number in range(len(tasks))}
        count, label = rows // _HEAP_ROWS + 1, "Looking up"
        # The groups are not sent along with every task.
        bare = self._replace(groups=())
        held = gathered(engine.map(partial(bare._deal_rows, count), enumerate(self.groups), label=label))
        asked = gathered(engine.map(partial(bare._deal_keys, count, keys), enumerate(tasks), label=label))
        joins = [(heap, held[heap], asked[heap]) for heap in held if heap in asked]
        shares = gathered(engine.map(bare._answer, joins, label=label))
        remove_pieces(held)
        remove_pieces(asked)
        return shares

    def _deal_rows(self, count: int, task: tuple[int, RowGroup]) -> dict[int, Piece]:
        table = task[1].read(self.columns)
        return deal(table, hashes(table[0]) % count, self._file("rows", task[0]))

    def _deal_keys(self, count: int, keys: Callable[[T], pa.Array], task: tuple[int, T]) -> dict[int, Piece]:
        wanted = keys(task[1])
        table = pa.table([wanted, np.full(len(wanted), task[0])], schema=_KEYS)
        return deal(table, hashes(table[0]) % count, self._file("keys", task[0]))

    def _answer(self, join: tuple[int, list[Piece], list[Piece]]) -> dict[int, Piece]:
        heap, rows, found = join[0], load_pieces(join[1]).combine_chunks(), []
        names = pc.dictionary_encode(rows[0].combine_chunks().cast(pa.string()))
        code = names.indices.to_numpy()
        order, counts = np.argsort(code, kind="stable"), np.bincount(code)
        begin = np.cumsum(counts) - counts
        for pieces in batches(join[2], [piece.rows for piece in join[2]], _HEAP_ROWS):
            asked = load_pieces(pieces)
            key = pc.index_in(asked["key"], names.dictionary).fill_null(-1).to_numpy()
            task, key = asked["task"].to_numpy()[key >= 0], key[key >= 0]
            found.append([order[ranges(begin[key], counts[key])], np.repeat(task, counts[key])])
        row, task = np.hstack(found)
        return deal(rows.take(row), task, self._file("found", heap))

    def _file(self, kind: str, number: int) -> Path:
        return self.stem.with_name(f"{self.stem.name}-{kind}-{number:05}.arrow")
