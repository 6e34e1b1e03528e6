"""How well each option fits the entities that the document's other names suggest."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from factmill.linking.coreference import UNKNOWN_SURNAME
from factmill.linking.cues import AFTER_A_TITLE, IN_A_LIST
from factmill.linking.dictionary import EVERYDAY
from factmill.linking.options import NameEntry
from factmill.linking.profiles import EntityProfile, Profiles
from factmill.linking.questions import Question
from factmill.linking.spotting import Spot
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

_EARTH_KM = 6371.0
_RADII_KM = (30, 150, 800)
_LEAST_BELIEF = 0.03
_MAX_PLACES = 300
_LIST_REACH = 6
_SCALE = 1 << 20


def add_coherence(found: list[Question], profiles: Profiles) -> None:
    """For questions that have options."""
    beliefs = list(map(_first_beliefs, found))
    neighbourhood = _Neighbourhood(found, beliefs, profiles)
    for question in found:
        neighbourhood.weigh(question)
    _add_distances(found, beliefs)


def add_lists(tokens: Tokens, spots: list[Spot], asked: list[Question]) -> None:
    """`asked` has the question of each spot."""
    for listed in _lists(tokens, spots, asked):
        if any(question.options for question in listed):
            _add_list(listed)


def _first_beliefs(question: Question) -> list[float]:
    """A rough probability for each option. It uses no learned weight, so training needs only one pass."""
    trust = 0.1 if UNKNOWN_SURNAME in question.absent or AFTER_A_TITLE in question.cues else 1.0
    if not question.given and " " not in question.entry.key:
        trust *= 0.4 ** (question.entry.ordinary * EVERYDAY)
    return [option.prior * trust for option in question.options]


class _Votes(Struct, gc=False):
    """Belief in entities and kinds: that of one name, or of all together.

    Integers, because the order of a set differs from run to run and must not reach a sum.
    """

    named: dict[str, int] = {}
    """In the entities that are meant, and in their kinds."""
    rare: dict[str, int] = {}
    """In the same entities, less for the famous: a link with one of those is no surprise."""
    linked: dict[str, int] = {}
    parents: dict[str, int] = {}


def _raise(own: dict[str, int], total: dict[str, int], things: Iterable[str], votes: int) -> None:
    """A name votes for a thing once, with its strongest belief."""
    for thing in things:
        if thing not in own:
            own[thing] = votes
            total[thing] = total[thing] + votes if thing in total else votes
        elif votes > own[thing]:
            total[thing] += votes - own[thing]
            own[thing] = votes


def _of_others(own: dict[str, int], total: dict[str, int], things: Iterable[str]) -> float:
    """No name supports itself."""
    votes = 0
    for thing in things:
        if thing in total:
            votes += total[thing] - own.get(thing, 0)
    return votes / _SCALE


class _Neighbourhood:
    def __init__(self, found: list[Question], beliefs: list[list[float]], profiles: Profiles) -> None:
        wanted = {option.profile.iri: option.profile for question in found for option in question.options}
        parents = [iri for profile in wanted.values() for iri in profile.entity.parents[:3]]
        self.regions = profiles.kb.entities(parents) if parents else {}
        iris = frozenset(wanted)
        self.links = {iri: some for iri, p in wanted.items() if p.links and (some := p.links & iris)}
        self.linked_to: set[str] = set().union(*self.links.values())
        self.by_name = {question.entry.key: _Votes() for question in found}
        self.total = _Votes()
        for question, shares in zip(found, beliefs, strict=True):
            self._vote(question, shares)

    def _vote(self, question: Question, beliefs: list[float]) -> None:
        own, total = self.by_name[question.entry.key], self.total
        for n, option in enumerate(question.options):
            if (belief := beliefs[n]) >= _LEAST_BELIEF:
                profile, votes = option.profile, int(belief * _SCALE)
                iri, surprise = profile.iri, int(belief * (1 - profile.fame / 4.5) * _SCALE)
                _raise(own.named, total.named, (iri, profile.kind), votes)
                if iri in self.linked_to:
                    _raise(own.rare, total.rare, (iri,), surprise)
                if iri in self.links:
                    _raise(own.linked, total.linked, self.links[iri], surprise)
                if profile.entity.parents:
                    _raise(own.parents, total.parents, profile.entity.parents, votes)

    def weigh(self, question: Question) -> None:
        own, total = self.by_name[question.entry.key], self.total
        for n, option in enumerate(question.options):
            profile, evidence = option.profile, question.evidence[n]
            iri, kind, parents = profile.iri, profile.kind, profile.entity.parents
            if iri in total.named and (votes := total.named[iri] - own.named.get(iri, 0)):
                evidence["coherence: named otherwise too"] = min(1.0, votes / _SCALE)
            if kind in total.named and (votes := total.named[kind] - own.named.get(kind, 0)):
                evidence["coherence: same kind"] = votes / _SCALE / len(self.by_name)
            if iri in total.parents and (votes := total.parents[iri] - own.parents.get(iri, 0)):
                evidence["coherence: holds other places"] = math.log1p(votes / _SCALE)
            if iri in total.linked and (votes := total.linked[iri] - own.linked.get(iri, 0)):
                evidence["coherence: linked from others"] = math.log1p(3 * votes / _SCALE)
            if iri in self.links:
                links = self.links[iri].difference(parents) if parents else self.links[iri]
                evidence["coherence: links to others"] = math.log1p(
                    3 * _of_others(own.rare, total.rare, links)
                )
            if parents:
                self._weigh_regions(own, profile, evidence)
            if question.within:
                self._weigh_comma(question.within, question.cues, profile, evidence)

    def _weigh_regions(self, own: _Votes, profile: EntityProfile, evidence: Features) -> None:
        parents, total = profile.entity.parents, self.total
        scale = "country" if profile.kind == "country" else "place"
        if belief := _of_others(own.named, total.named, parents):
            evidence[f"coherence: region of a {scale} is named"] = min(1.0, belief)
        if siblings := _of_others(own.parents, total.parents, parents):
            evidence[f"coherence: region of a {scale} is shared"] = math.log1p(siblings)
            evidence[f"coherence: share in the region of a {scale}"] = siblings / len(self.by_name)
        if scale == "place" and (above := self._above(profile)):
            evidence["coherence: wider region is named"] = min(1.0, _of_others(own.named, total.named, above))
            evidence["coherence: wider region is shared"] = math.log1p(
                _of_others(own.parents, total.parents, above)
            )

    def _above(self, profile: EntityProfile) -> list[str]:
        regions = map(self.regions.get, profile.entity.parents)
        return [iri for region in regions if region for iri in region.parents]

    def _weigh_comma(
        self, within: NameEntry, cues: Collection[str], profile: EntityProfile, evidence: Features
    ) -> None:
        regions = [option.profile for option in within.options]
        above = self._above(profile)
        if any(region.iri in profile.links or region.iri in above for region in regions) or (
            within.words <= profile.qualifier.union(profile.proper_words)
        ):
            evidence["coherence: lies in the name after its comma"] = 1.0
        elif profile.kind == "place" and IN_A_LIST not in cues and any(map(_is_large, regions[:2])):
            evidence["coherence: lies outside the region after its comma"] = 1.0


def _is_large(region: EntityProfile) -> bool:
    return region.fame > 2.5 and region.entity.in_links > 20


def _add_distances(found: list[Question], beliefs: list[list[float]]) -> None:
    names: dict[str, int] = {}
    placed = [
        (
            names.setdefault(question.entry.key, len(names)),
            option.profile.position,
            shares[n],
            question.evidence[n],
        )
        for question, shares in zip(found, beliefs, strict=True)
        for n, option in enumerate(question.options)
        if option.profile.position and option.profile.kind != "country"
    ]
    if len(names) < 2:
        return
    import numpy as np

    owner, position, belief = (np.array(column) for column in list(zip(*placed, strict=True))[:3])
    voters = np.sort(np.argsort(-belief, kind="stable")[:_MAX_PLACES])
    # The chord is as good as the arc at the distances that matter.
    km = _EARTH_KM * np.sqrt(np.maximum(0.0, 2 - 2 * np.einsum("ik,jk->ij", position, position[voters])))
    km[owner[:, None] == owner[voters]] = np.inf
    columns = {}
    for radius in _RADII_KM:
        near = np.exp(-km / radius)
        columns[f"distance: likely places within {radius} km"] = np.log1p(2 * (near * belief[voters]).sum(1))
        columns[f"distance: possible place within {radius} km"] = (near * belief[voters] ** 0.2).max(1)
    rows = np.round(np.column_stack(list(columns.values())), 6).tolist()
    for (_, _, _, evidence), row in zip(placed, rows, strict=True):
        evidence.update({feature: value for feature, value in zip(columns, row, strict=True) if value > 0.01})


def _lists(tokens: Tokens, spots: list[Spot], asked: list[Question]) -> Iterator[list[Question]]:
    """`A and B` and `A, B, C`, but not `A, B`, which is more often a place and its region."""
    joints = {",", *(mark + word for word in tokens.lexicon.conjunctions for mark in ("", ", "))}
    text = tokens.text
    joined = {
        n: gap
        for n, (left, right) in enumerate(pairwise(spots), 1)
        if right.start - left.end < 8 and (gap := text[left.end : right.start].strip()) in joints
    }
    for n, gap in joined.items():
        if n - 1 not in joined:
            stop = n + 1
            while stop in joined:
                stop += 1
            if stop - n > 1 or gap != ",":
                yield asked[n - 1 : stop]


def _add_list(listed: list[Question]) -> None:
    """The items of a list are alike in kind, in fame, and in whether the graph knows them."""
    likeliest = [_likeliest(question.entry) for question in listed]
    for place, question in enumerate(listed):
        if not question.options:
            continue
        mates = likeliest[max(0, place - _LIST_REACH) : place] + likeliest[place + 1 :][:_LIST_REACH]
        known = [mate for mate in mates if mate]
        question.absent["absent: listed with unknown names"] = (len(mates) - len(known)) / (len(mates) + 1)
        fame, weight = sum([mate.fame for mate in known]) / len(mates), len(mates) / (len(mates) + 2)
        kinds = [mate.kind for mate in known]
        for option, evidence in zip(question.options, question.evidence, strict=True):
            excess = option.profile.fame - fame
            evidence["coherence: more famous than its list"] = max(0.0, excess - 0.5) * weight
            evidence["coherence: less famous than its list"] = max(0.0, -excess - 0.5) * weight
            evidence["coherence: kind of its list"] = kinds.count(option.profile.kind) / (len(mates) + 1)


def _likeliest(entry: NameEntry) -> EntityProfile | None:
    if not (entry.is_borne or entry.is_demonym):
        return None
    return max(entry.options, key=lambda option: option.prior).profile
