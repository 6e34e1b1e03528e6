"""Time in fusion: which claims hold at the same time, and when each graph or document was last updated."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, load_table, numbered, starts
from factmill.fusion.metrics.indicators import moment
from factmill.model.period import bounds, has_ended, overlap, recency

UPDATES = pa.schema([("name", pa.string()), ("date", pa.string())])
"""When a graph, or the document with this key, was last updated."""


def epochs(slot: Array, scopes: pa.ChunkedArray) -> Array:
    """For each row a number, equal within a slot (subject, property and language) for rival claims."""
    scope, names = numbered(scopes)
    epoch = np.zeros(len(slot), np.int64)
    rows = np.flatnonzero(distinct(slot, scope, len(slot))[slot] > 1) if len(names) > 1 else slot[:0]
    if not len(rows):
        return epoch
    texts, pair = names.to_pylist(), group_ids(slot[rows], scope[rows])
    first = rows[firsts(pair)]
    stated = np.split(scope[first], starts(slot[first]))[1:]
    numbers = [n for codes in stated for n in _epochs(tuple(texts[code] for code in codes))]
    epoch[rows] = np.array(numbers)[pair]
    return epoch


@lru_cache(maxsize=4096)
def _epochs(scopes: tuple[str, ...]) -> list[int]:
    """All the times of one epoch overlap each other, so a long reign does not join its neighbours' rivals.

    A time that overlaps several epochs goes with the latest, and so does a claim with no date, unless that
    epoch has ended.
    """
    groups: list[list[str]] = []
    for scope in sorted(filter(None, scopes), key=lambda scope: (bounds(scope)[1] - bounds(scope)[0], scope)):
        fitting = [group for group in groups if all(overlap(scope, other) for other in group)]
        if fitting:
            max(fitting, key=lambda group: recency(group[0])).append(scope)
        else:
            groups.append([scope])
    groups.sort(key=lambda group: (recency(group[0]), group[0]))
    numbers = {scope: number for number, group in enumerate(groups) for scope in group}
    undated = len(groups) - (not has_ended(groups[-1][0]))
    return [numbers.get(scope, undated) for scope in scopes]


def last_updates(claims: pa.Table, rows: Array, files: Sequence[Path]) -> Array:
    """For each of these rows in seconds since 1970, and NaN for other rows or where it is not known."""
    updated = np.full(len(claims), np.nan)
    if not len(rows) or not files:
        return updated
    graphs, documents = (claims[name].take(rows).combine_chunks() for name in ("graph", "document"))
    wanted = pc.unique(pa.concat_arrays([graphs, documents]))
    times: dict[str, float] = {}
    for table in map(load_table, files):
        found = table.filter(pc.is_in(table["name"], wanted)).to_pydict()
        for name, time in zip(found["name"], map(moment, found["date"]), strict=True):
            if time is not None:
                times[name] = max(time, times.get(name, time))
    places = zip(graphs.to_pylist(), documents.to_pylist(), strict=True)
    updated[rows] = [times.get(graph, times.get(document, np.nan)) for graph, document in places]
    return updated
