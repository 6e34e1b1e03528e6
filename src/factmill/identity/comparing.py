"""Comparing the candidate pairs field by field, a batch of records at a time."""

import random
from array import array
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from factmill.identity.fields import NAME
from factmill.identity.kinds import Kinds
from factmill.identity.model import CandidatePairs, Comparisons, Floats, Ints, level_counts
from factmill.identity.similarity import EQUAL, NEAR, Cell, ComparedField, FieldValue
from factmill.identity.tables import Tables
from factmill.model import values

_SAMPLED_VALUES = 60_000
_RANDOM_RECORDS = 150
_RANDOM_PAIRS = 1000
_PATTERN_FIELDS = 4

_COLUMNS = "id, field, object, datatype, language, unit, precision, repeats"
_FIELD_SIZES = """
WITH holder AS (SELECT DISTINCT id, owner, field FROM value),
held AS (SELECT field, owner, count(*) AS size FROM holder GROUP BY ALL),
compared AS (
    SELECT DISTINCT a.field FROM pair JOIN holder a ON a.id = one
    JOIN holder b ON b.id = other AND a.field = b.field AND a.owner <> b.owner
)
SELECT field, sum(size), (sum(size) * sum(size) - sum(size * size)) / 2
FROM held SEMI JOIN compared USING (field) GROUP BY field ORDER BY field
"""
_SAMPLE = f"""
SELECT {_COLUMNS} FROM value WHERE list_contains(?, field)
QUALIFY dense_rank() OVER (PARTITION BY field ORDER BY hash(id), id) <= ? ORDER BY field, hash(id), {_COLUMNS}
"""
_BATCH_VALUES = f"SELECT {_COLUMNS} FROM value WHERE id IN (FROM wanted) ORDER BY ALL"
_BATCH_TYPES = "SELECT id, list(class) FROM typed WHERE id IN (FROM wanted) GROUP BY id"


class Compared(NamedTuple):
    candidates: CandidatePairs
    fields: list[str]
    clash: NDArray[np.bool_]
    """For each comparison; see `Likeness.clash`."""


def compare_pairs(space: Tables, kinds: Kinds, decoy_trials: int) -> Compared | None:
    """None if no two records of different owners can be compared."""
    sizes = space.run(_FIELD_SIZES)
    if not sizes:
        return None
    comparer = _Comparer(space, {name: size for name, size, _ in sizes})
    for batch in space.batches("SELECT one, other FROM pair ORDER BY ALL"):
        comparer.compare(batch, kinds)
    left, right = np.array(comparer.pairs, np.int64).reshape(-1, 2).T
    pair, field, level, chance, clash = np.array(comparer.results).reshape(-1, 5).T
    if not len(pair):
        return None
    comparisons = Comparisons(pair.astype(np.int64), field.astype(np.int64), level, chance)
    owner = space.connection.execute("SELECT owner FROM record ORDER BY id").fetchnumpy()["owner"]
    candidates = CandidatePairs(
        left,
        right,
        comparisons,
        twin=np.bincount(comparisons.pair, level < NEAR - 1) == 0,
        pattern=_patterns(comparisons, comparer.fields),
        owner=np.asarray(owner, np.int64),
        random_levels=np.array(comparer.random_levels),
        field_pairs=np.array([pairs for _, _, pairs in sizes], np.float64),
        decoy_trials=decoy_trials,
    )
    return Compared(candidates, list(comparer.numbers), clash > 0)


def _patterns(comparisons: Comparisons, fields: Sequence[ComparedField]) -> Ints:
    pair, field, level, _ = comparisons
    equal = np.bincount(field, level == EQUAL, len(fields)) * [each.identifying for each in fields]
    bits = np.zeros(len(fields))
    for place, number in enumerate(np.argsort(-equal, kind="stable")[:_PATTERN_FIELDS]):
        bits[number] = 2**place * (equal[number] > 0)
    return np.bincount(pair, bits[field] * (level == EQUAL)).astype(np.int64)


class _Comparer:
    def __init__(self, space: Tables, sizes: dict[str, int]) -> None:
        self.space = space
        self.numbers = {name: number for number, name in enumerate(sizes)}
        self.fields: list[ComparedField] = []
        self.random_levels: list[Floats] = []
        self.pairs = array("q")
        self.results = array("d")
        sample = space.rows(_SAMPLE, list(sizes), min(3000, max(200, _SAMPLED_VALUES // len(sizes))))
        for name, rows in groupby(sample, itemgetter(1)):
            records = [[*map(_found, own)] for _, own in groupby(rows, itemgetter(0))]
            field = ComparedField(
                [found for record in records for found in record], sizes[name], is_name=name == NAME
            )
            self.fields.append(field)
            self.random_levels.append(_random_levels(field, records[:_RANDOM_RECORDS]))

    def compare(self, batch: Sequence[tuple[Any, ...]], kinds: Kinds) -> None:
        self.space.run("CREATE OR REPLACE TABLE wanted (id BIGINT)")
        self.space.insert("wanted", ((number,) for pair in batch for number in pair))
        found = self._found(self.space.run(_BATCH_VALUES))
        types = {number: frozenset(classes) for number, classes in self.space.run(_BATCH_TYPES)}
        cells: dict[tuple[int, int], Cell] = {}

        def cell(record: int, field: int) -> Cell:
            if (record, field) not in cells:
                cells[record, field] = self.fields[field].cell(map(_found, found[record][field]))
            return cells[record, field]

        for one, other in batch:
            shared = sorted(found.get(one, {}).keys() & found.get(other, {}).keys())
            if shared and kinds.compatible(types.get(one, frozenset()), types.get(other, frozenset())):
                for field in shared:
                    likeness = self.fields[field].compare(cell(one, field), cell(other, field))
                    self.results.extend((len(self.pairs) // 2, field, *likeness))
                self.pairs.extend((one, other))

    def _found(self, rows: Iterable[tuple[Any, ...]]) -> dict[int, dict[int, list[tuple[Any, ...]]]]:
        found: dict[int, dict[int, list[tuple[Any, ...]]]] = {}
        for row in rows:
            if row[1] in self.numbers and not values.is_blank(row[2]):
                found.setdefault(row[0], {}).setdefault(self.numbers[row[1]], []).append(row)
        return found


def _found(row: tuple[Any, ...]) -> FieldValue:
    return FieldValue(values.read(*row[2:7]), row[7])


def _random_levels(field: ComparedField, records: Sequence[Sequence[FieldValue]]) -> Floats:
    """How the levels fall by chance. Rare values that agree are left out: they may be matches."""
    cells = [field.cell(record) for record in records]
    pairs = [(a, b) for number, a in enumerate(cells) for b in cells[:number]]
    drawn = random.Random(0).sample(pairs, min(len(pairs), _RANDOM_PAIRS))
    levels = np.array([0.0, *(field.compare(a, b).level for a, b in drawn)])
    counts = level_counts(np.zeros(len(levels), np.int64), levels, np.ones(len(levels)), 1)[0]
    if field.identifying:
        counts[NEAR - 1 : EQUAL + 1] = 0
    return np.asarray(counts / counts.sum())
