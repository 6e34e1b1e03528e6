"""The items on which there is something to weigh, as plain numbers that each round of voting can reread."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import msgpack

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, order_by, run_ids, starts, sums
from factmill.fusion.bucket import CLAIMED, KB_GOLD, Bucket
from factmill.fusion.gold_agreement import typed
from factmill.fusion.policy.item_rules import ONE, Ruling
from factmill.fusion.voting.functions import NUMERIC, tolerance_of
from factmill.model import values
from factmill.store.files import write_bytes

_CLOSE = values.Tolerance(relative=0.005)
_CLOSE_WORTH = 0.5
"""With no tolerance given, a measurement this close to another is half a vote for it."""
_NEIGHBOURS = 50


class Unit(NamedTuple):
    """What is trusted."""

    source: str
    extractor: str
    predicate: str
    part: str = ""
    """The rule that read the claim, or else its graph. Empty for all the graphs of one subject together."""


@dataclass
class Ballots:
    """Items, values and votes are numbered from 0 here. A vote is one source's for one value."""

    item: Array
    """Each item's number in the bucket. The next five are by item too."""
    predicate: Array
    cardinality: Array
    support: Array
    kb_wins: Array
    middle: Array
    """The lower and upper median of its votes' `size`."""
    value: Array
    """Each value's number in the bucket. The next three are by value too."""
    value_item: Array
    known: Array
    size: Array
    """A number's order of magnitude; NaN for other values."""
    near: Array
    """Pairs of values, each both ways, where votes for the second count for the first by `nearness`."""
    nearness: Array
    row: Array
    """Each vote's best claim in the bucket. The rest are by vote too."""
    vote_value: Array
    source: Array
    unit: Array
    share: Array
    """Its part of all that its source says of the item."""
    confidence: Array
    independence: Array
    """1, or less if copies of it are counted too."""

    @property
    def vote_item(self) -> Array:
        return self.value_item[self.vote_value]

    def worth(self, several: Array) -> Array:
        """How much of a vote each is. On items with `several` true values, a source has one for each."""
        return np.asarray(self.independence * np.where(several[self.vote_item], 1, self.share))

    def pooled(self, amounts: Array) -> Array:
        """Each value's amount, with what its neighbours lend it."""
        lent = sums(self.near[0], self.nearness * amounts[self.near[1]], len(amounts))
        return amounts + lent

    def save(self, path: Path) -> None:
        arrays = [getattr(self, field.name) for field in fields(self)]
        write_bytes(
            path, msgpack.encode([(array.dtype.str, array.shape, array.tobytes()) for array in arrays])
        )

    @classmethod
    def load(cls, path: Path) -> "Ballots":
        stored = msgpack.decode(path.read_bytes())
        return cls(*(np.frombuffer(data, kind).reshape(shape) for kind, shape, data in stored))


def cast_ballots(bucket: Bucket, ruling: Ruling) -> tuple[Ballots, list[Unit]]:
    """The ballots, and the units that their votes refer to."""
    forced = (ruling.cardinality == ONE) & (bucket.item_values > 1)
    claimed = sums(bucket.item, bucket.known == CLAIMED, bucket.items) > 0
    chosen = ~ruling.keep_all & claimed & ((bucket.item_sources > 1) | forced)
    item, value = np.flatnonzero(chosen), np.flatnonzero(chosen[bucket.value_item])
    value_item = np.searchsorted(item, bucket.value_item[value])
    votes = (bucket.known == CLAIMED) | ((bucket.known == KB_GOLD) & ~ruling.kb_wins[bucket.item])
    row, share = _votes(bucket, np.flatnonzero(chosen[bucket.item] & votes))
    vote_value = np.searchsorted(value, bucket.value[row])
    unit, units = _units(bucket, row)
    rivalled = np.flatnonzero(bucket.item_values[bucket.value_item[value]] > 1)
    parsed = bucket.parsed(bucket.spokesman[value[rivalled]])
    numeric = ruling.each(lambda rule: bool(rule.tolerance) or rule.function in NUMERIC)[item]
    for position in np.flatnonzero(numeric[value_item[rivalled]]).tolist():
        parsed[position] = typed(parsed[position])
    size = np.full(len(value), np.nan)
    size[rivalled] = [order_of_magnitude(one) for one in parsed]
    tolerances = ruling.each(lambda rule: rule.tolerance)[item].tolist()
    pairs = np.array(list(_near(parsed, value_item[rivalled], tolerances))).reshape(-1, 3)
    ballots = Ballots(
        item=item,
        predicate=bucket.item_predicate[item],
        cardinality=ruling.cardinality[item],
        support=ruling.each(lambda rule: np.nan if rule.support is None else rule.support)[item],
        kb_wins=ruling.kb_wins[item],
        middle=_middles(value_item[vote_value], size[vote_value], len(item)),
        value=value,
        value_item=value_item,
        known=bucket.value_known[value],
        size=size,
        near=rivalled[pairs[:, :2].T.astype(np.int64)],
        nearness=pairs[:, 2],
        row=row,
        vote_value=vote_value,
        source=bucket.codes("source")[row],
        unit=unit,
        share=share,
        confidence=bucket.array("confidence")[row],
        independence=np.ones(len(row)),
    )
    return ballots, units


def order_of_magnitude(value: values.Value) -> float:
    magnitude = values.magnitude(value) if isinstance(value, values.Number) else None
    return math.nan if magnitude is None else math.log10(1 + min(abs(magnitude), 1e300))


def _votes(bucket: Bucket, rows: Array) -> tuple[Array, Array]:
    """A source that states several values divides its weight by how many of its documents state each."""
    source = bucket.codes("source")[rows]
    vote = run_ids(bucket.value[rows], source)
    first = starts(vote)
    once = firsts(group_ids(vote, bucket.statement[rows]))
    stated = sums(vote[once], np.maximum(bucket.array("confidence")[rows[once]], 1e-6), len(first))
    speaker = group_ids(bucket.item[rows[first]], source[first])
    return rows[first], stated / sums(speaker, stated, len(first))[speaker]


def _units(bucket: Bucket, rows: Array) -> tuple[Array, list[Unit]]:
    if not len(rows):
        return rows, []
    codes = [bucket.codes(name)[rows] for name in ("source", "extractor", "predicate")]
    rules = bucket.names("rule")
    rule, graph = bucket.codes("rule")[rows], bucket.codes("graph")[rows]
    part = np.where((rule == 0) & (rules[0] == ""), len(rules) + graph, rule)
    fine = group_ids(*codes, part)
    # Millions of graphs may each hold one subject, and nothing can be learned of those.
    part[(part >= len(rules)) & (distinct(fine, bucket.codes("subject")[rows], len(rows))[fine] < 2)] = -1
    unit = group_ids(*codes, part)
    first = firsts(unit)
    names = [*map(bucket.names, ("source", "extractor", "predicate")), [*rules, *bucket.names("graph"), ""]]
    columns = (
        [among[n] for n in code[first].tolist()] for among, code in zip(names, [*codes, part], strict=True)
    )
    return unit, list(map(Unit, *columns))


def _middles(item: Array, size: Array, items: int) -> Array:
    numeric = ~np.isnan(size)
    item, size = item[numeric], size[numeric]
    ordered = size[order_by([item, size])]
    counts = np.bincount(item, minlength=items)
    begin, has = np.cumsum(counts) - counts, counts > 0
    middle = np.full((2, items), np.nan)
    middle[:, has] = ordered[(begin + (counts - 1) // 2)[has]], ordered[(begin + counts // 2)[has]]
    return middle


def _near(
    parsed: Sequence[values.Value], item: Array, tolerances: Sequence[str]
) -> Iterator[tuple[int, int, float]]:
    for begin, end in pairwise([*starts(item).tolist(), len(item)]):
        if stated := tolerances[item[begin]]:
            yield from ((a, b, 1.0) for a, b in _within(parsed, range(begin, end), tolerance_of(stated)))
        elif any(map(_is_measurement, parsed[begin:end])):
            for a, b in _within(parsed, range(begin, end), _CLOSE):
                yield a, b, 1.0 if _is_rounding(parsed[a], parsed[b]) else _CLOSE_WORTH


def _within(
    parsed: Sequence[values.Value], among: range, tolerance: values.Tolerance
) -> list[tuple[int, int]]:
    """Walk the values in order of magnitude, and in a circle, since times of day wrap around."""
    ring = sorted(among, key=lambda n: values.magnitude(parsed[n]) or 0.0)
    found = set()
    for position, a in enumerate(ring):
        for step in range(1, min(len(ring), _NEIGHBOURS)):
            b = ring[(position + step) % len(ring)]
            if not values.same(parsed[a], parsed[b], tolerance):
                break
            found |= {(a, b), (b, a)}
    return sorted(found)


def _is_rounding(a: values.Value, b: values.Value) -> bool:
    """Whether one number is the other with fewer decimals, as 964 is 964.08."""
    if not isinstance(a, values.Number) or not isinstance(b, values.Number) or a.unit != b.unit:
        return False
    decimals = min(len(f"{number.amount:f}".partition(".")[2]) for number in (a, b))
    return abs(a.amount - b.amount).scaleb(decimals) * 2 <= 1


def _is_measurement(value: values.Value) -> bool:
    """Whole numbers are counts, years and codes, where near is not nearly right."""
    return isinstance(value, values.Number) and (bool(value.unit) or value.amount != int(value.amount))
