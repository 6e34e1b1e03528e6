"""From a template's ranked candidates to its rules: one place for each attribute, or a reason for none."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from factmill.extractors.sites.agreement import plain
from factmill.extractors.sites.candidates import ColumnOffer
from factmill.extractors.sites.completion import as_list, fallbacks, widest
from factmill.extractors.sites.features import lookalikes
from factmill.extractors.sites.pages import Template
from factmill.extractors.sites.paths import as_path, sturdiest
from factmill.extractors.sites.ranking import probabilities, rank
from factmill.extractors.sites.search import Search
from factmill.extractors.sites.seeds import Seed
from factmill.extractors.sites.wrapper import Rule

ALTERNATIVES = 3
EXAMPLE_WEIGHT = 60.0
PAIR_WEIGHT = 12.0
REQUEST_WEIGHT = 3.0
"""Makes up for what likeness would add, where a label names an attribute that has no known values."""
AGREES = 0.5
SAME_VALUES = 0.6


class Induced(NamedTuple):
    rules: list[Rule]
    abstained: dict[str, str]
    subject: str
    values: dict[str, dict[int, list[str]]]
    """What each rule gives on each of the template's pages."""


def induce(template: Template, seeds: Sequence[Seed]) -> Induced:
    searches = [Search(template, seed) for seed in seeds]
    ranked = {search: _ranked(search, searches) for search in searches}
    chosen = _assign(template, ranked)
    if chosen and all(_is_one_of_many(search, candidate) for search, candidate in chosen.items()):
        return Induced([], {seed.name: "these pages list many entities each" for seed in seeds}, "", {})
    subject = _subject(template, chosen)
    induced = Induced([], {}, subject.seed.name if subject else "", {})
    for search in searches:
        taken = [candidate for other, candidate in chosen.items() if other is not search]
        free = [
            c for c in ranked[search] if search.seed.exact or not any(_clash(c, other) for other in taken)
        ]
        if search not in chosen:
            induced.abstained[search.seed.name] = _reason(search, ranked[search], free)
            continue
        best = widest(search, chosen[search], free)
        best = _whole(best) if search is subject else as_list(search, best)
        induced.rules.append(_rule(search, best, free, single=search is subject))
        induced.values[search.seed.name] = best.values
    return induced


def _ranked(search: Search, searches: Sequence[Search]) -> list[ColumnOffer]:
    seed = search.seed
    # Properties of a knowledge base overlap, as a name and an official name do, so they are no rivals.
    candidates = rank(search, [] if seed.expected else [other for other in searches if other is not search])
    evidence = min(len(seed.expected), 4) / 4
    for candidate in candidates:
        if seed.exact or seed.must_agree:
            sure = candidate.agreement >= AGREES and (seed.exact or _is_no_accident(search, candidate))
            gain = EXAMPLE_WEIGHT if seed.exact else 2 * PAIR_WEIGHT
            candidate.score = max(candidate.score + gain * candidate.agreement, 0.1) if sure else -math.inf
        elif seed.must_be_named and not _is_named(search, candidate):
            candidate.score = -math.inf
        elif not seed.gazetteer.values:
            candidate.score += REQUEST_WEIGHT
        else:
            candidate.score += PAIR_WEIGHT * evidence * candidate.agreement**2
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _is_named(search: Search, candidate: ColumnOffer) -> bool:
    around = search.template.surroundings(candidate.column)
    if not search.seed.gazetteer.values:
        return search.is_spelled_by(around.label) or search.is_spelled_by(around.markup)
    return search.named_by(around.label) > 0.5 or search.named_by(around.markup) == 1


def _is_no_accident(search: Search, candidate: ColumnOffer) -> bool:
    """One value that is on every page proves nothing, unless the title has it or its label fits."""
    shown = {candidate.firsts[number] for number in search.seed.expected if number in candidate.firsts}
    named = search.named_by(search.template.surroundings(candidate.column).label)
    return len(shown) > 1 or max(named, search.template.layout(candidate.column).in_title) >= 0.5


def _assign(template: Template, ranked: dict[Search, list[ColumnOffer]]) -> dict[Search, ColumnOffer]:
    """The surest attribute chooses first, and no other may then have the same values."""
    offers = [(search, c) for search, candidates in ranked.items() for c in candidates if c.score > 0]
    chosen: dict[Search, ColumnOffer] = {}
    for search, candidate in sorted(offers, key=lambda offer: (-offer[1].score, offer[0].seed.name)):
        if search in chosen or (not search.seed.exact and any(_clash(candidate, c) for c in chosen.values())):
            continue
        if sturdiest(template, candidate.column):
            chosen[search] = candidate
    return chosen


def _clash(one: ColumnOffer, other: ColumnOffer) -> bool:
    """Whether both have the same values, give or take a word."""
    shared = one.values.keys() & other.values.keys()
    pairs = (sorted((plain(one.values[n][0]), plain(other.values[n][0])), key=len) for n in shared)
    same = sum(short in long and len(short) > 0.6 * len(long) for short, long in pairs)
    return 2 * len(shared) >= len(one.values) and max(same / len(shared), one.overlap(other)) >= SAME_VALUES


def _is_one_of_many(search: Search, candidate: ColumnOffer) -> bool:
    layout = search.template.layout(candidate.column)
    crowded = lookalikes(candidate, search)["lookalike_siblings"] > 1.2 or layout.list_length > 1.5
    named = search.named_by(search.template.surroundings(candidate.column).label)
    return crowded and not search.seed.exact and layout.in_title + named < 0.5


def _subject(template: Template, chosen: dict[Search, ColumnOffer]) -> Search | None:
    def naming(search: Search) -> float:
        layout, firsts = template.layout(chosen[search].column), chosen[search].firsts
        variety = len(set(firsts.values())) / len(template.pages)
        return (layout.is_subject + layout.is_heading + layout.in_title + variety) * (
            not search.seed.gazetteer.kind
        )

    return max((search for search in chosen if naming(search) >= 1.6), key=naming, default=None)


def _whole(name: ColumnOffer) -> ColumnOffer:
    """A page has one subject, whatever commas are in its name."""
    return ColumnOffer(name.column, replace(name.cleanup, split=""), name.agreement, name.score)


def _reason(search: Search, ranked: Sequence[ColumnOffer], free: Sequence[ColumnOffer]) -> str:
    if search.seed.exact:
        return "no one place holds the example values on the example pages"
    if ranked and ranked[0].score > 0 and ranked[0] not in free:
        return "the only place that fits it belongs to another attribute"
    if search.seed.must_be_named:
        return "no page is about a known entity, and no label on the pages names it"
    if search.seed.must_agree:
        return "the pages do not show the values that the knowledge base has"
    nearest = f" (the nearest is {next(iter(free[0].values.values()))[0][:60]!r})" if free else ""
    return f"no place on the pages holds values like the known ones{nearest}"


def _rule(search: Search, best: ColumnOffer, free: Sequence[ColumnOffer], *, single: bool) -> Rule:
    template = search.template
    others: list[ColumnOffer] = []
    for candidate in free:
        if len(others) < ALTERNATIVES and candidate.score > best.score - EXAMPLE_WEIGHT:
            distinct = all(candidate.overlap(other) < SAME_VALUES for other in (best, *others))
            others += [candidate] * (distinct and sturdiest(template, candidate.column) is not None)
    confidence, *shares = _shares([best, *others])
    path = as_path(template, best, confidence)
    around = template.surroundings(best.column)
    listed = any(len(texts) > 1 for texts in best.values.values())
    return Rule(
        attribute=search.seed.name,
        xpath=path.xpath,
        clean=path.clean,
        check=path.check,
        confidence=path.confidence,
        support=path.support,
        samples=path.samples,
        many=not single and (listed or path.xpath.endswith(("/a/text()", "/li/text()"))),
        label=around.shown_label if search.named_by(around.label) or not single else "",
        shown=True,
        fallback=fallbacks(search, best, free, confidence),
        alternative=[as_path(template, other, share) for other, share in zip(others, shares, strict=True)],
    )


def _shares(candidates: Sequence[ColumnOffer]) -> list[float]:
    shares = probabilities([candidate.score for candidate in candidates])
    return [share * (c.agreement**0.5 or 1) for share, c in zip(shares, candidates, strict=True)]
