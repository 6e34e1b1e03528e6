"""How the claims use each property: how many values it has, and how large its numbers are."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, maxima, order_by, starts, sums
from factmill.fusion.bucket import Bucket
from factmill.fusion.ontology import AUTO, MANY, ONE, USUALLY_ONE, form_of
from factmill.fusion.vocabulary import names_a_list, names_a_reading
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.nearness import magnitude_of
from factmill.kb.interface import KnowledgeBase
from factmill.model.values import Number

_SEVERAL_SHARE = 0.05
"""A property has several values if this share of statements gives more than one. Slips stay well below."""
_SEVERAL_NUMBERS = 0.2
"""Among numbers, slips and junk are commoner, and lists are rarer."""
_RARELY_AGREE = 0.2
"""Sources that agree on fewer items than this are not all wrong: each names another of several entities."""
_SHOWN_BY = 10
"""With this many items that several sources speak of, one value is taken to be the rule."""
_CROWD = 4
"""With this many sources on an item, it shows whether listing several values is only a habit of some."""
_MOST_LIST = 2 / 3
"""Where an item does have several numbers, more than this share of its sources list several."""
_SAMPLE = 200
_BINS = 10
"""For each power of ten."""
_RANGE_FROM = 5
"""Fewer numbers than this say nothing of a property's range."""


class PropertyProfile(NamedTuple):
    cardinality: int = AUTO
    """As far as the claims and its name show. With AUTO, only the values of different sources compete."""
    overlaps: int = 0
    """Items that more than one source speaks of."""
    sizes: tuple[float, float, float] = (np.nan, 0.0, np.nan)
    """The orders of magnitude of its numbers: first percentile, median and last percentile."""
    spread: float = 3.0
    """Among how many false values the errors on one item scatter. Near 1, wrong sources agree."""
    undecided: bool = False
    """Two camps of sources oppose each other on it, and agreement does not show which is right."""


@dataclass
class Usage:
    """One property's counts. A statement is what one source says of one item."""

    counts: Counter[str] = field(default_factory=Counter)
    sizes: Counter[int] = field(default_factory=Counter)
    """A histogram of its numbers' orders of magnitude, and the next two are histograms like it."""
    gaps: Counter[int] = field(default_factory=Counter)
    """Between the numbers, dates or times that one document gives for one item."""
    steps: Counter[int] = field(default_factory=Counter)
    """Between those of different items."""

    def add(self, other: "Usage") -> None:
        for name in ("counts", "sizes", "gaps", "steps"):
            getattr(self, name).update(getattr(other, name))


def count_usage(bucket: Bucket, contested: Contested) -> dict[str, Usage]:
    names = bucket.names("predicate")
    usage = [Usage() for _ in names]
    for counted, predicate in _counted(bucket, contested).items():
        for one, count in zip(usage, np.bincount(predicate, minlength=len(names)).tolist(), strict=True):
            one.counts[counted] = count
    histograms = {
        "sizes": _sizes(bucket, contested),
        "gaps": _gaps(bucket, contested),
        "steps": _steps(contested),
    }
    for name, histogram in histograms.items():
        for (code, size), count in histogram.items():
            getattr(usage[code], name)[size] = count
    return dict(zip(names, usage, strict=True))


def _counted(bucket: Bucket, contested: Contested) -> dict[str, Array]:
    """For each kind of thing that is counted, the predicate of each."""
    rows, size = np.flatnonzero(bucket.claimed), len(bucket.item)
    item, value, source = bucket.item[rows], bucket.value[rows], bucket.codes("source")[rows]
    form = np.array([form_of(name) for name in bucket.names("datatype")])
    entity = (form == "entity")[bucket.codes("datatype")[rows]]
    measured = ((form != "entity") & (form != "text"))[bucket.codes("datatype")[rows]]
    measured |= np.isin(item, contested.item[contested.value_item[~np.isnan(contested.magnitude)]])
    speaker = group_ids(item, source)
    first = firsts(speaker)
    together = (distinct(bucket.statement[rows], value, size) > 1)[bucket.statement[rows]]
    confirmed = distinct(value, source, size)[value] > 1
    # Two entities on two undated pages of one source, both confirmed by others, are no revision.
    apart = confirmed & entity & np.isnan(bucket.array("updated")[rows])
    several = (sums(speaker, together, size) > 0) | (distinct(speaker[apart], value[apart], size) > 1)
    predicate = bucket.item_predicate[item[first]]
    overlapping = bucket.item_sources > 1
    listing = item[first][several[: len(first)]]
    crowded = listing[bucket.item_sources[listing] >= _CROWD]
    unshared = np.bincount(crowded, minlength=bucket.items) <= _MOST_LIST * bucket.item_sources
    return {
        "statements": predicate,
        "several": predicate[several[: len(first)]],
        "entities": predicate[entity[first]],
        "measured": predicate[measured[first]],
        "lists in a crowd": bucket.item_predicate[crowded],
        "unshared lists": bucket.item_predicate[crowded[unshared[crowded]]],
        "overlaps": bucket.item_predicate[overlapping],
        "agreed": bucket.item_predicate[overlapping & (sums(item, confirmed, bucket.items) > 0)],
    }


def _histogram(predicate: Array, size: Array) -> Counter[tuple[int, int]]:
    known = np.isfinite(size)
    return Counter(
        zip(predicate[known].tolist(), np.rint(size[known] * _BINS).astype(int).tolist(), strict=True)
    )


def _sizes(bucket: Bucket, contested: Contested) -> Counter[tuple[int, int]]:
    """Of each property with contested numbers: their medians, and a sample that stands for the rest."""
    sizes = _histogram(contested.predicate, contested.middle[0])
    numeric = contested.predicate[~np.isnan(contested.middle[0])]
    calm = np.flatnonzero(np.isin(bucket.item_predicate, numeric) & (bucket.item_values == 1))
    calm = calm[order_by([bucket.item_predicate[calm]])]
    for items in np.split(calm, starts(bucket.item_predicate[calm]))[1:]:
        step = len(items) // _SAMPLE + 1
        for value in bucket.parsed(bucket.item_row[items[::step]]):
            if isinstance(value, Number):
                size = math.log10(1 + abs(magnitude_of(value)))
                sizes[int(bucket.item_predicate[items[0]]), round(size * _BINS)] += step
    return sizes


def _gaps(bucket: Bucket, contested: Contested) -> Counter[tuple[int, int]]:
    """One for each document's statement of several: the smallest gap, so that junk makes no list."""
    magnitude = np.full(bucket.values, np.nan)
    magnitude[contested.value] = contested.magnitude
    rows = np.flatnonzero(bucket.claimed & ~np.isnan(magnitude[bucket.value]))
    rows = rows[order_by([bucket.statement[rows], magnitude[bucket.value[rows]]])]
    gap = np.diff(magnitude[bucket.value[rows]])
    within = np.flatnonzero((np.diff(bucket.statement[rows]) == 0) & (gap > 0))
    within = within[order_by([bucket.statement[rows[within]], gap[within]])]
    smallest = within[starts(bucket.statement[rows[within]])]
    return _histogram(bucket.item_predicate[bucket.item[rows[smallest]]], np.log10(gap[smallest]))


def _steps(contested: Contested) -> Counter[tuple[int, int]]:
    """Each item's commonest number against that of the item half way round its property's."""
    votes = sums(contested.vote_value, None, len(contested.value))
    commonest = votes == maxima(contested.value_item, votes, len(contested.item))[contested.value_item]
    chosen = np.flatnonzero(commonest & ~np.isnan(contested.magnitude))
    chosen = chosen[starts(contested.value_item[chosen])]
    predicate = contested.predicate[contested.value_item[chosen]]
    order = order_by([predicate])
    predicate, magnitude = predicate[order], contested.magnitude[chosen[order]]
    begin, end = (np.searchsorted(predicate, predicate, side) for side in ("left", "right"))
    other = begin + (np.arange(len(order)) - begin + (end - begin) // 2) % (end - begin)
    step = np.abs(magnitude - magnitude[other])
    return _histogram(predicate[step > 0], np.log10(step[step > 0]))


def profiles(buckets: Sequence[Mapping[str, Usage]], kb: KnowledgeBase | None) -> dict[str, PropertyProfile]:
    total: dict[str, Usage] = defaultdict(Usage)
    for counted in buckets:
        for name, usage in counted.items():
            total[name].add(usage)
    described = kb.properties(total) if kb else {}
    found = {}
    for name, usage in sorted(total.items()):
        info = described.get(name)
        cardinality = _cardinality(usage, name, info.label if info else "", bool(info and info.facts))
        found[name] = PropertyProfile(cardinality, usage.counts["overlaps"])
        if usage.sizes:
            low, median, high = (_quantile(usage.sizes, share) for share in (0.01, 0.5, 0.99))
            known = usage.sizes.total() >= _RANGE_FROM
            found[name] = found[name]._replace(
                sizes=(low, median, high) if known else (np.nan, median, np.nan)
            )
    return found


def _cardinality(usage: Usage, iri: str, label: str, in_kb: bool) -> int:
    counts = usage.counts
    statements, overlaps = max(counts["statements"], 1), counts["overlaps"]
    lists = counts["several"] / statements
    usual = USUALLY_ONE if overlaps >= _SHOWN_BY else AUTO
    if counts["measured"] > statements / 2:
        habit = counts["unshared lists"] >= max(_SHOWN_BY, counts["lists in a crowd"] / 2)
        if habit and not names_a_list(iri, label):
            return ONE
        if lists <= _SEVERAL_SHARE:
            return usual
        if _are_revisions(usage) or (overlaps >= _SHOWN_BY and names_a_reading(iri, label)):
            return ONE
        return MANY if lists > _SEVERAL_NUMBERS else usual
    if lists > _SEVERAL_SHARE or names_a_list(iri, label):
        return MANY
    entities = counts["entities"] > statements / 2 and not in_kb
    return (
        MANY if entities and overlaps >= _SHOWN_BY and counts["agreed"] < _RARELY_AGREE * overlaps else usual
    )


def _are_revisions(usage: Usage) -> bool:
    """Whether the numbers that one document gives an item lie much nearer than those of different items."""
    if not usage.gaps or usage.steps.total() < _RANGE_FROM:
        return False
    return bool(_quantile(usage.gaps, 0.5) <= _quantile(usage.steps, 0.5) - np.log10(3))


def _quantile(histogram: Mapping[int, int], share: float) -> float:
    sizes = sorted(histogram)
    below = np.cumsum([histogram[size] for size in sizes])
    return sizes[np.searchsorted(below, int(share * (below[-1] - 1)), side="right")] / _BINS
