"""Values of one item that are nearly the same, and how far they back each other."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from factmill.fusion.arrays import Array, order_by, starts
from factmill.fusion.bucket import Bucket
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.voting.functions import tolerance_of
from factmill.model import values
from factmill.model.values import EXACT, NEAR, ROUGH, Date, Number, Point, Time, Tolerance, Value

SAME = 1.0
"""A rounding, or within the rule's tolerance: a whole vote, and the loser becomes a supporter."""
_NEARLY = 0.5
_NEIGHBOURS = 50


def near_pairs(
    stated: Sequence[Value], magnitude: Array, item: Array, bucket: Bucket, rules: ItemRules
) -> tuple[Array, Array]:
    """Pairs of positions among the values, each both ways, and their nearness. `item` is sorted."""
    order = order_by([item, np.nan_to_num(magnitude)]).tolist()
    tolerances = rules.each(lambda rule: rule.tolerance)
    predicates = bucket.names("predicate")
    pairs = []
    for begin, end in pairwise([*starts(item).tolist(), len(item)]):
        number, ring = item[begin], order[begin:end]
        about = predicates[bucket.item_predicate[number]]
        if given := tolerances[number]:
            pairs += [(*pair, SAME) for pair in _within(stated, ring, tolerance_of(given), None)]
        elif tolerance := _usual_tolerance(stated[begin:end], rules.judged_by_kb[number]):
            pairs += [
                (a, b, _nearness(stated[a], stated[b], about))
                for a, b in _within(stated, ring, tolerance, about)
            ]
    found = np.array(pairs).reshape(-1, 3)
    found = np.concatenate([found, found[:, [1, 0, 2]]])
    return found[:, :2].T.astype(np.int64), found[:, 2]


def _usual_tolerance(stated: Sequence[Value], judged_by_kb: bool) -> Tolerance | None:
    """Trust from the knowledge base is in being roughly right, so there a rough match is no rival."""
    if any(isinstance(v, Time) or (isinstance(v, Date) and v.seconds is not None) for v in stated):
        return ROUGH
    numbers = [value for value in stated if isinstance(value, Number | Point)]
    if len(numbers) < 2:
        return None
    if judged_by_kb:
        return ROUGH
    return NEAR if any(map(_is_measurement, numbers)) else EXACT if any(map(_is_round, numbers)) else None


def _nearness(a: Value, b: Value, about: str) -> float:
    """A time a few minutes off may be that of another event, so it only stops counting as a rival."""
    if values.is_rounding(a, b, about):
        return SAME
    return _NEARLY if isinstance(a, Number | Point) else 0.0


def _within(
    stated: Sequence[Value], ring: list[int], tolerance: Tolerance, about: str | None
) -> Iterator[tuple[int, int]]:
    """Walk the values in order of magnitude, and in a circle, since times of day wrap around.

    Without `about` the tolerance is the user's, and holds exactly as it is written.
    """
    seen = set()
    for position, a in enumerate(ring):
        for step in range(1, min(len(ring), _NEIGHBOURS)):
            b = ring[(position + step) % len(ring)]
            if (b, a) in seen:
                break
            one, other = stated[a], stated[b]
            if not (
                values.same(one, other, tolerance)
                if about is None
                else values.agree(one, other, tolerance, about)
            ):
                break
            seen.add((a, b))
            yield a, b


def _is_measurement(value: Value) -> bool:
    """Whole numbers are counts, years and codes, where near is not nearly right."""
    return not isinstance(value, Number) or bool(value.unit) or value.amount != int(value.amount)


def _is_round(value: Value) -> bool:
    return isinstance(value, Number) and value.amount == int(value.amount) and not int(value.amount) % 100
