"""Time in fusion: which claims hold at the same time, and when each graph or document was last updated."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, numbered, starts
from factmill.fusion.metrics.indicators import moment
from factmill.model.period import bounds, has_ended, overlap, recency

UPDATES = pa.schema([("name", pa.string()), ("time", pa.float64())])
"""When a graph, or the document with this key, was last updated, in seconds since 1970."""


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


def updates_table(names: pa.Array, dates: pa.Array) -> pa.Table:
    """Without the dates that cannot be read."""
    spelled = pc.unique(dates)
    times = pa.array(map(moment, spelled.to_pylist()), pa.float64()).take(pc.index_in(dates, spelled))
    return pa.table([names, times], schema=UPDATES).drop_null()


def last_updates(claims: pa.Table, updates: pa.Table | None) -> pa.Array:
    """For each claim the latest of its graph, else of its document, and NaN where neither is known."""
    if updates is None:
        return pa.array(np.full(len(claims), np.nan))
    updates = updates.take(np.argsort(-updates["time"].to_numpy()))
    found = (pc.index_in(claims[name], updates["name"]) for name in ("graph", "document"))
    return updates["time"].take(pc.coalesce(*found)).fill_null(np.nan)
