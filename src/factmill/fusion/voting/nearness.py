"""Values of one item that are nearly the same, and how far they back each other."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, maxima, order_by, starts
from factmill.fusion.bucket import Bucket, plain_numbers
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.voting.functions import NUMERIC, tolerance_of
from factmill.model import values
from factmill.model.values import EXACT, NEAR, ROUGH, Date, Number, Point, Time, Tolerance, Value
from factmill.model.values.types import DAY

SAME = 1.0
"""A rounding, or within the rule's tolerance: a whole vote, and the loser becomes a supporter."""
_NEARLY = 0.5
_NEIGHBOURS = 50
_NARROW = 0.05
"""Where different items' numbers are typically this close, as air pressures are, a share says little."""
_LEAST_ITEMS = 10
_OF_A_STEP = 1 / 30
"""There, the part of the usual difference between items by which near values may differ."""

_OTHER, _COUNT, _ROUND_COUNT, _MEASUREMENT, _PLACE, _CLOCK = range(6)
"""Kinds of value. Whole numbers are counts, years and codes, where near is not nearly right."""


class Measures(NamedTuple):
    magnitude: Array
    """Of a number, date or time, or of text that spells one. Otherwise NaN."""
    kind: Array

    @property
    def is_number(self) -> Array:
        return np.asarray((self.kind >= _COUNT) & (self.kind <= _MEASUREMENT))


def measure(bucket: Bucket, rules: ItemRules, value: Array) -> Measures:
    """Text counts as the number that it spells only where the rule calculates or has a tolerance."""
    rows = bucket.spokesman[value]
    magnitude = plain_numbers(bucket.table, rows)
    kind = np.select([magnitude % 1 > 0, magnitude % 100 == 0], [_MEASUREMENT, _ROUND_COUNT], _COUNT)
    others = np.flatnonzero(np.isnan(magnitude))
    _, first, term = np.unique(bucket.term[rows[others]], return_index=True, return_inverse=True)
    stated = bucket.parsed(rows[others[first]])
    spelled = list(map(values.spelled, stated))
    magnitude[others] = np.array(list(map(magnitude_of, spelled)))[term]
    calculates = rules.each(lambda rule: bool(rule.tolerance) or rule.function in NUMERIC)
    kinds = (np.array(list(map(_kind, read)), np.int64)[term] for read in (spelled, stated))
    kind[others] = np.where(calculates[bucket.item[rows[others]]], *kinds)
    return Measures(magnitude, kind)


def magnitude_of(value: Value) -> float:
    magnitude = values.magnitude(value)
    return math.nan if magnitude is None else max(min(magnitude, 1e300), -1e300)


def _kind(value: Value) -> int:
    if isinstance(value, Number):
        if value.unit or value.amount != value.amount.to_integral_value():
            return _MEASUREMENT
        return _COUNT if magnitude_of(value) % 100 else _ROUND_COUNT
    if isinstance(value, Time) or (isinstance(value, Date) and value.seconds is not None):
        return _CLOCK
    return _PLACE if isinstance(value, Point) else _OTHER


def near_pairs(bucket: Bucket, rules: ItemRules, value: Array, measures: Measures) -> tuple[Array, Array]:
    """Pairs of positions among these values, each both ways, and their nearness."""
    item = bucket.value_item[value]
    kind, given = maxima(item, measures.kind, bucket.items), rules.each(lambda rule: rule.tolerance)
    order = order_by([item, np.nan_to_num(measures.magnitude)])
    timed = ((given == "") & (kind == _CLOCK))[item]
    clocks = order[(timed & (measures.kind == _CLOCK))[order]]
    # A time a few minutes off may be that of another event, so it only stops counting as a rival.
    close = clocks[_close_times(item[clocks], measures.magnitude[clocks])]
    compared = (given != "") | (kind > _COUNT) | ((kind == _COUNT) & rules.judged_by_kb)
    chosen = order[(compared[item] & ~timed)[order]]
    stated, predicates = bucket.parsed(bucket.spokesman[value[chosen]]), bucket.names("predicate")
    step, magnitude, pairs = _narrow_steps(bucket, item, measures), measures.magnitude[chosen].tolist(), []
    for begin, end in pairwise([*starts(item[chosen]).tolist(), len(chosen)]):
        number, ring = item[chosen[begin]], stated[begin:end]
        nearness: Callable[[Value, Value], float | None]
        apart = math.inf
        if given[number]:
            ring, nearness = (
                list(map(values.spelled, ring)),
                partial(_within, tolerance_of(given[number])),
            )
        else:
            # Trust from the knowledge base is in being roughly right, so there a rough match is no rival.
            usual = ROUGH if rules.judged_by_kb[number] else NEAR if kind[number] > _ROUND_COUNT else EXACT
            nearness = partial(_as_numbers, usual, predicates[bucket.item_predicate[number]])
            apart = step[bucket.item_predicate[number]]
        pairs += [
            (begin + a, begin + b, how)
            for a, b, how in _neighbours(ring, nearness)
            if not abs(magnitude[begin + a] - magnitude[begin + b]) > _OF_A_STEP * apart
        ]
    found = np.array(pairs).reshape(-1, 3)
    ends = np.hstack([chosen[found[:, :2].T.astype(np.int64)], close])
    return np.hstack([ends, ends[::-1]]), np.tile(np.r_[found[:, 2], np.zeros(close.shape[1])], 2)


def _narrow_steps(bucket: Bucket, item: Array, measures: Measures) -> Array:
    """By predicate: the usual difference between two items, where that is small beside their numbers."""
    numbers = np.flatnonzero(measures.is_number)
    numbers = numbers[order_by([item[numbers], measures.magnitude[numbers]])]
    begin = starts(item[numbers])
    middle = numbers[(begin + np.r_[begin[1:], len(numbers)][: len(begin)]) // 2]
    middle = middle[order_by([bucket.item_predicate[item[middle]]])]
    predicate = bucket.item_predicate[item[middle]]
    steps = np.full(len(bucket.names("predicate")), np.inf)
    for name, amounts in zip(
        np.unique(predicate), np.split(measures.magnitude[middle], starts(predicate))[1:], strict=True
    ):
        if len(amounts) >= _LEAST_ITEMS:
            low, median, high = np.quantile(amounts, (0.25, 0.5, 0.75))
            steps[name] = high - low if 0 < high - low < _NARROW * abs(median) else np.inf
    return steps


def _close_times(item: Array, seconds: Array) -> Array:
    """Pairs of positions in arrays that are sorted by item. Times of day wrap around at midnight."""
    pairs = [np.zeros((2, 0), np.int64)]
    for step in range(1, min(np.bincount(item).max(initial=0), _NEIGHBOURS)):
        one = np.flatnonzero(item[step:] == item[:-step])
        apart = seconds[one + step] - seconds[one]
        of_day = (seconds[one] >= 0) & (seconds[one + step] < DAY)
        one = one[np.where(of_day, np.minimum(apart, DAY - apart), apart) <= ROUGH.seconds]
        pairs.append(np.array([one, one + step]))
    return np.hstack(pairs)


def _within(tolerance: Tolerance, one: Value, other: Value) -> float | None:
    return SAME if values.same(one, other, tolerance) else None


def _as_numbers(tolerance: Tolerance, about: str, one: Value, other: Value) -> float | None:
    if not isinstance(one, Number | Point) or not values.agree(one, other, tolerance, about):
        return None
    return SAME if values.is_rounding(one, other, about) else _NEARLY


def _neighbours(
    ring: Sequence[Value], nearness: Callable[[Value, Value], float | None]
) -> Iterator[tuple[int, int, float]]:
    """Walk the values in order of magnitude, and in a circle, since times of day wrap around."""
    seen = set()
    for a in range(len(ring)):
        for step in range(1, min(len(ring), _NEIGHBOURS)):
            b = (a + step) % len(ring)
            if (b, a) in seen or (how := nearness(ring[a], ring[b])) is None:
                break
            seen.add((a, b))
            yield a, b, how
