"""What a worker does to compare records field by field: study a field's values, and compare some pairs."""

import random
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from factmill.identity.fields import NAME
from factmill.identity.kinds import Kinds
from factmill.identity.model import Floats, level_counts
from factmill.identity.partition import Rows, as_rows
from factmill.identity.similarity import EQUAL, NEAR, Cell, ComparedField, FieldValue
from factmill.model import values
from factmill.model.vocab import RDF_TYPE

VALUE_COLUMNS = "id, field, object, datatype, language, unit, precision, repeats"
"""Of every row of values that is given here."""

_RANDOM_RECORDS = 150
_RANDOM_PAIRS = 1000


class FieldSample(NamedTuple):
    name: str
    size: int
    """The number of records that have the field."""
    rows: Rows


class FieldProfile(NamedTuple):
    name: str
    field: ComparedField
    random_levels: Floats
    """How its levels fall by chance."""


class PairBatch(NamedTuple):
    pairs: pa.Table
    """Each pair's number and its two records."""
    values: pa.Table
    """Those of the records, with their classes as one more field."""


def profile_fields(samples: Sequence[FieldSample]) -> list[FieldProfile]:
    profiles = []
    for name, size, rows in samples:
        records = [[*map(_found, own)] for _, own in groupby(rows, itemgetter(0))]
        field = ComparedField([found for record in records for found in record], size, is_name=name == NAME)
        profiles.append(FieldProfile(name, field, _random_levels(field, records[:_RANDOM_RECORDS])))
    return profiles


@dataclass
class PairComparer:
    names: Sequence[str]
    fields: Sequence[ComparedField]
    kinds: Kinds

    def __call__(self, batch: PairBatch) -> Floats:
        """A row for each field that both records of a pair have: the pair, the field and their `Likeness`."""
        found, types = self._records(batch.values)
        compatible = cache(self.kinds.compatible)
        results = array("d")

        @cache
        def cell(record: int, field: int) -> Cell:
            return self.fields[field].cell(map(_found, found[record][field]))

        for pair, one, other in as_rows(batch.pairs):
            shared = sorted(found.get(one, {}).keys() & found.get(other, {}).keys())
            if shared and compatible(frozenset(types.get(one, ())), frozenset(types.get(other, ()))):
                for field in shared:
                    likeness = self.fields[field].compare(cell(one, field), cell(other, field))
                    results.extend((pair, field, *likeness))
        return np.array(results).reshape(-1, 5)

    def _records(self, table: pa.Table) -> tuple[dict[int, dict[int, Rows]], dict[int, list[str]]]:
        numbers = {name: number for number, name in enumerate(self.names)}
        found: dict[int, dict[int, Rows]] = {}
        types: dict[int, list[str]] = {}
        for row in as_rows(table):
            if row[1] == RDF_TYPE:
                types.setdefault(row[0], []).append(row[2])
            elif not values.is_blank(row[2]):
                found.setdefault(row[0], {}).setdefault(numbers[row[1]], []).append(row)
        return found, types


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
