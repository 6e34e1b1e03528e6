"""The items on which there is something to weigh, as plain numbers that each round of voting can reread."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec import msgpack

from factmill.fusion.arrays import (
    Array,
    distinct,
    firsts,
    group_ids,
    logit,
    maxima,
    order_by,
    run_ids,
    starts,
    sums,
)
from factmill.fusion.bucket import EARLIER, KB_GOLD, LATER, Bucket
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.ontology import MANY, ONE
from factmill.fusion.voting.nearness import measure, near_pairs
from factmill.store.files import write_bytes

_REVISED = 0.1
"""What a value counts for, beside the one that its source gave later."""


@dataclass
class Contested:
    """Items, values and votes are numbered from 0 here. A vote is one source's for one value."""

    item: Array
    """Each item's number in the bucket. The next six are by item too."""
    predicate: Array
    cardinality: Array
    support: Array
    lone: Array
    """Only one source speaks of it."""
    revised: Array
    """A source gave it one number, date or time, and later another."""
    middle: Array
    """The lower and upper median of its votes' `size`."""
    value: Array
    """Each value's number in the bucket. The next three are by value too."""
    value_item: Array
    magnitude: Array
    """Of a number, date or time that has rivals, and otherwise NaN."""
    size: Array
    """Likewise a number's order of magnitude."""
    near: Array
    """Pairs of values, each both ways, of which one is right enough if the other is true."""
    nearness: Array
    """For each pair, how far votes for the second count for the first."""
    row: Array
    """Each vote's best claim in the bucket. The rest are by vote too."""
    vote_value: Array
    source: Array
    group: Array
    untested: Array
    """The claim's log-odds before its group's trust moves them."""
    share: Array
    """Its part of all that its source says of the item."""
    outdated: Array
    original: Array
    """1, or less if other sources' votes for the value have the same witness."""
    independence: Array
    """Likewise, and also less if its source copies others."""

    @cached_property
    def vote_item(self) -> Array:
        return self.value_item[self.vote_value]

    def pooled(self, amounts: Array) -> Array:
        """Each value's amount, with what its neighbours lend it."""
        return amounts + sums(self.near[0], self.nearness * amounts[self.near[1]], len(amounts))

    def around(self, amounts: Array) -> Array:
        """For each value, the sum of its neighbours' amounts."""
        return sums(self.near[0], amounts[self.near[1]], len(amounts))

    def backing(self, amounts: Array) -> Array:
        """Likewise, of those neighbours only that lend it votes."""
        return sums(self.near[0], (self.nearness > 0) * amounts[self.near[1]], len(amounts))

    def save(self, path: Path) -> None:
        arrays = [getattr(self, field.name) for field in fields(self)]
        write_bytes(
            path, msgpack.encode([(array.dtype.str, array.shape, array.tobytes()) for array in arrays])
        )

    @classmethod
    def load(cls, path: Path) -> "Contested":
        stored = msgpack.decode(path.read_bytes())
        return cls(*(np.frombuffer(data, kind).reshape(shape) for kind, shape, data in stored))


def find_contested(bucket: Bucket, rules: ItemRules, group: Array, untested: Array) -> Contested:
    """`group` and `untested` are by row: the claim's group, and its chance before anything is learned."""
    of_another_time = bucket.items_with(np.isin(bucket.array("standing"), (EARLIER, LATER)))
    voting = bucket.claimed | ((bucket.known == KB_GOLD) & ~(rules.kb_wins | of_another_time)[bucket.item])
    chosen, lone = _chosen_items(bucket, rules, voting)
    row, share, outdated = _votes(bucket, np.flatnonzero(chosen[bucket.item] & voting), untested)
    item, value = np.flatnonzero(chosen), np.unique(bucket.value[row])
    value_item = np.searchsorted(item, bucket.value_item[value])
    vote_value = np.searchsorted(value, bucket.value[row])

    rivalled = np.flatnonzero(np.bincount(value_item)[value_item] > 1)
    measures = measure(bucket, rules, value[rivalled])
    magnitude, size = np.full((2, len(value)), np.nan)
    magnitude[rivalled] = measures.magnitude
    size[rivalled] = np.where(measures.is_number, np.log10(1 + np.abs(measures.magnitude)), np.nan)
    pairs, nearness = near_pairs(bucket, rules, value[rivalled], measures)
    original = originality(bucket, row)
    return Contested(
        item=item,
        predicate=bucket.item_predicate[item],
        cardinality=rules.cardinality[item],
        support=rules.each(lambda rule: np.nan if rule.support is None else rule.support)[item],
        lone=lone[item],
        revised=sums(value_item[vote_value], outdated & ~np.isnan(magnitude[vote_value]), len(item)) > 0,
        middle=_middles(value_item[vote_value], size[vote_value], len(item)),
        value=value,
        value_item=value_item,
        magnitude=magnitude,
        size=size,
        near=rivalled[pairs],
        nearness=nearness,
        row=row,
        vote_value=vote_value,
        source=bucket.codes("source")[row],
        group=group[row],
        untested=logit(untested[row]),
        share=share,
        outdated=outdated,
        original=original,
        independence=original,
    )


def _chosen_items(bucket: Bucket, rules: ItemRules, voting: Array) -> tuple[Array, Array]:
    """The items that several sources speak of or whose values may be rivals, and those with one source."""
    item = bucket.item[voting]
    lone = distinct(item, bucket.codes("source")[voting], bucket.items) < 2
    differing = distinct(item, bucket.value[voting], bucket.items) > 1
    apart = distinct(item, bucket.statement[voting], bucket.items) > 1
    rivalry = differing & (rules.cardinality != MANY) & (apart | (rules.cardinality == ONE))
    return ~rules.keep_all & (bucket.item_sources > 0) & (~lone | rivalry), lone


def _votes(bucket: Bucket, rows: Array, untested: Array) -> tuple[Array, Array, Array]:
    """Each vote's best claim, its share, and whether its source has since given another value.

    A source that states several values divides its weight by how many of its documents state each, and how
    surely. A page counts once, however many extractors read the value there.
    """
    source = bucket.codes("source")[rows]
    vote = run_ids(bucket.value[rows], source)
    first = starts(vote)
    once = firsts(group_ids(vote, bucket.codes("graph")[rows]))
    chance = untested[rows[once]]
    stated = sums(vote[once], chance / (1 - chance), len(first))
    speaker = group_ids(bucket.item[rows[first]], source[first])
    updated = np.nan_to_num(bucket.array("updated")[rows] + 1e11)
    latest = maxima(vote, updated, len(first))
    outdated = (latest > 0) & (latest < maxima(speaker, latest, len(first))[speaker])
    current = maxima(speaker, stated * ~outdated, len(first))[speaker]
    stated = np.where(outdated, _REVISED * np.minimum(stated, current), stated)
    return rows[first], stated / sums(speaker, stated, len(first))[speaker], outdated


def originality(bucket: Bucket, rows: Array) -> Array:
    """Of claims from different sources: those of one value that have the same witness share one vote."""
    witness = bucket.codes("witness")[rows]
    named = (witness > 0) | (bucket.names("witness")[0] != "")
    if not named.any():
        return np.ones(len(rows))
    copy = group_ids(bucket.value[rows], witness)
    return np.where(named, 1 / np.bincount(copy)[copy], 1)


def _middles(item: Array, size: Array, items: int) -> Array:
    numeric = ~np.isnan(size)
    item, size = item[numeric], size[numeric]
    ordered = size[order_by([item, size])]
    counts = np.bincount(item, minlength=items)
    begin, has = np.cumsum(counts) - counts, counts > 0
    middle = np.full((2, items), np.nan)
    middle[:, has] = ordered[(begin + (counts - 1) // 2)[has]], ordered[(begin + counts // 2)[has]]
    return middle
