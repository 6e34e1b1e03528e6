"""How each property is used: whether it has several true values, and how large its numbers are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, order_by, starts, sums
from factmill.fusion.bucket import CLAIMED, Bucket
from factmill.fusion.voting.contested import Ballots, Unit, order_of_magnitude
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import PropertyInfo

_SEVERAL_SHARE = 0.05
"""A property has several values if this share of statements gives more than one. Slips stay well below."""
_KB_SEVERAL_SHARE = 0.1
_KB_SUBJECTS = 10
_SAMPLE = 200
_BINS = 10
"""For each power of ten."""
_RANGE_FROM = 5
"""Fewer numbers than this say nothing of a property's range."""


class Census(NamedTuple):
    """One bucket's counts. The names are those that its ballots refer to by position."""

    predicates: list[str]
    sources: list[str]
    units: list[Unit]
    votes: Array
    """For each source."""
    usage: Array
    """For each predicate: statements, those with several values, and items on which sources overlap."""
    sizes: Counter[tuple[int, int]]
    """A histogram of each predicate's numbers."""


class Profile(NamedTuple):
    several: bool = False
    overlaps: int = 0
    """Items that more than one source speaks of."""
    sizes: tuple[float, float, float] = (np.nan, 0.0, np.nan)
    """The orders of magnitude of its numbers: first percentile, median and last percentile."""
    spread: float = 1.0
    """Among how many false values the errors on one item scatter. Near 1, wrong sources agree."""


def take_census(bucket: Bucket, ballots: Ballots, units: list[Unit]) -> Census:
    predicates, sources = bucket.names("predicate"), bucket.names("source")
    overlaps = np.bincount(ballots.predicate, minlength=len(predicates))
    usage = np.array([*_statements(bucket, len(predicates)), overlaps], np.int64).T
    votes = np.bincount(ballots.source, minlength=len(sources))
    return Census(predicates, sources, units, votes, usage, _sizes(bucket, ballots))


def _statements(bucket: Bucket, predicates: int) -> tuple[Array, Array]:
    """A source gives an item several values if one document does, or if others confirm two of them."""
    rows = np.flatnonzero(bucket.known == CLAIMED)
    item, value, source = bucket.item[rows], bucket.value[rows], bucket.codes("source")[rows]
    speaker = group_ids(item, source)
    size = len(bucket.item)
    together = (distinct(bucket.statement[rows], value, size) > 1)[bucket.statement[rows]]
    confirmed = distinct(value, source, size)[value] > 1
    several = (sums(speaker, together, size) > 0) | (distinct(speaker[confirmed], value[confirmed], size) > 1)
    predicate = bucket.item_predicate[item[firsts(speaker)]]
    return sums(predicate, None, predicates), sums(predicate, several[: len(predicate)], predicates)


def _sizes(bucket: Bucket, ballots: Ballots) -> Counter[tuple[int, int]]:
    """Of each property with contested numbers: their medians, and a sample that stands for the rest."""
    numeric = ~np.isnan(ballots.middle[0])
    contested = ballots.predicate[numeric]
    bins = np.rint(ballots.middle[0][numeric] * _BINS).astype(int)
    sizes = Counter(zip(contested.tolist(), bins.tolist(), strict=True))
    calm = np.flatnonzero(np.isin(bucket.item_predicate, contested) & (bucket.item_values == 1))
    calm = calm[order_by([bucket.item_predicate[calm]])]
    for items in np.split(calm, starts(bucket.item_predicate[calm]))[1:]:
        step = len(items) // _SAMPLE + 1
        for size in map(order_of_magnitude, bucket.parsed(bucket.item_row[items[::step]])):
            if not np.isnan(size):
                sizes[int(bucket.item_predicate[items[0]]), round(size * _BINS)] += step
    return sizes


def profiles(censuses: Sequence[Census], kb: KnowledgeBase | None) -> dict[str, Profile]:
    usage: dict[str, Array] = {}
    sizes: dict[str, Counter[int]] = {}
    for census in censuses:
        for name, counts in zip(census.predicates, census.usage, strict=True):
            usage[name] = usage.get(name, 0) + counts
        for (predicate, size), count in census.sizes.items():
            sizes.setdefault(census.predicates[predicate], Counter())[size] += count
    described = kb.properties(usage) if kb else {}
    found = {}
    for name in sorted(usage):
        statements, several, overlaps = usage[name].tolist()
        found[name] = Profile(_has_several(statements, several, described.get(name)), overlaps)
        if name in sizes:
            low, median, high = (_quantile(sizes[name], share) for share in (0.01, 0.5, 0.99))
            known = sizes[name].total() >= _RANGE_FROM
            found[name] = found[name]._replace(
                sizes=(low, median, high) if known else (np.nan, median, np.nan)
            )
    return found


def _has_several(statements: int, several: int, described: PropertyInfo | None) -> bool:
    """The knowledge base has the last word on a property that it uses enough."""
    in_kb = bool(described and described.subjects and 1 - described.single_share > _KB_SEVERAL_SHARE)
    if in_kb or (described and described.subjects >= _KB_SUBJECTS):
        return in_kb
    return several > _SEVERAL_SHARE * statements


def _quantile(histogram: Mapping[int, int], share: float) -> float:
    sizes = sorted(histogram)
    below = np.cumsum([histogram[size] for size in sizes])
    return sizes[np.searchsorted(below, int(share * (below[-1] - 1)), side="right")] / _BINS
