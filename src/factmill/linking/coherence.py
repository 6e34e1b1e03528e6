"""How well each option fits the entities that the document's other names suggest."""

import math
from collections.abc import Collection, Iterable, Iterator

from factmill.linking.coreference import UNKNOWN_SURNAME
from factmill.linking.cues import AFTER_A_TITLE, IN_A_LIST
from factmill.linking.options import NameEntry
from factmill.linking.profiles import EntityProfile, Profiles
from factmill.linking.questions import Question
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

_EARTH_KM = 6371.0
_RADII_KM = (30, 150, 800)
_LEAST_BELIEF = 0.03
_MAX_PLACES = 300
_LIST_REACH = 6
_SCALE = 1 << 20
_NO_VOTES: dict[str, int] = {}


def add_coherence(tokens: Tokens, found: list[Question], profiles: Profiles) -> None:
    found_options = [question for question in found if question.options]
    beliefs = [_first_beliefs(question) for question in found_options]
    neighbourhood = _Neighbourhood(found_options, beliefs, profiles)
    for question in found_options:
        for option, evidence in zip(question.options, question.evidence, strict=True):
            neighbourhood.weigh(question, option.profile, evidence)
    _add_distances(found_options, beliefs)
    for listed in _lists(tokens, found):
        _add_list(listed)


def _first_beliefs(question: Question) -> list[float]:
    """A rough probability for each option. It uses no learned weight, so training needs only one pass."""
    trust = 0.1 if UNKNOWN_SURNAME in question.absent or AFTER_A_TITLE in question.cues else 1.0
    if not question.given:
        trust *= 0.4 ** question.entry.lexicon.commonness(question.entry.key)
    return [option.prior * trust for option in question.options]


class _Votes:
    """Belief in things, remembered by the name that gave it, so that no name supports itself.

    Integers, because the order of a set differs from run to run and must not reach a sum.
    """

    def __init__(self) -> None:
        self.total: dict[str, int] = {}
        self.by_name: dict[str, dict[str, int]] = {}

    def add(self, name: str, things: Iterable[str], belief: float) -> None:
        total, own, votes = self.total, self.by_name.setdefault(name, {}), int(belief * _SCALE)
        for thing in things:
            if (gain := votes - own.get(thing, 0)) > 0:
                own[thing] = votes
                total[thing] = total.get(thing, 0) + gain

    def others(self, name: str, thing: str) -> float:
        if not (total := self.total.get(thing)):
            return 0.0
        return (total - self.by_name.get(name, _NO_VOTES).get(thing, 0)) / _SCALE

    def others_of(self, name: str, things: Iterable[str]) -> float:
        return sum([self.others(name, thing) for thing in things])


class _Neighbourhood:
    def __init__(self, found: list[Question], beliefs: list[list[float]], profiles: Profiles) -> None:
        parents = (iri for q in found for option in q.options for iri in option.profile.entity.parents[:3])
        self.regions = profiles.kb.entities(parents)
        self.wanted = {option.profile.iri for question in found for option in question.options}
        self.names = len({question.entry.key for question in found})
        self.named, self.rare, self.linked, self.parents, self.kinds = (_Votes() for _ in range(5))
        for question, shares in zip(found, beliefs, strict=True):
            for option, belief in zip(question.options, shares, strict=True):
                if belief >= _LEAST_BELIEF:
                    self._vote(question.entry.key, option.profile, belief)

    def _vote(self, name: str, profile: EntityProfile, belief: float) -> None:
        # A link with a famous entity is no surprise.
        surprise = belief * (1 - profile.fame / 4.5)
        self.named.add(name, [profile.iri], belief)
        self.rare.add(name, [profile.iri], surprise)
        self.kinds.add(name, [profile.kind], belief)
        if links := profile.links & self.wanted:
            self.linked.add(name, links, surprise)
        if profile.entity.parents:
            self.parents.add(name, profile.entity.parents, belief)

    def weigh(self, question: Question, profile: EntityProfile, evidence: Features) -> None:
        name, iri, parents = question.entry.key, profile.iri, profile.entity.parents
        if belief := self.named.others(name, iri):
            evidence["coherence: named otherwise too"] = min(1.0, belief)
        if belief := self.kinds.others(name, profile.kind):
            evidence["coherence: same kind"] = belief / self.names
        if belief := self.parents.others(name, iri):
            evidence["coherence: holds other places"] = math.log1p(belief)
        if belief := self.linked.others(name, iri):
            evidence["coherence: linked from others"] = math.log1p(3 * belief)
        if links := profile.links & self.wanted:
            belief = self.rare.others_of(name, links.difference(parents))
            evidence["coherence: links to others"] = math.log1p(3 * belief)
        if parents:
            self._weigh_regions(name, profile, evidence)
        if question.within:
            self._weigh_comma(question.within, question.cues, profile, evidence)

    def _weigh_regions(self, name: str, profile: EntityProfile, evidence: Features) -> None:
        parents = profile.entity.parents
        scale = "country" if profile.kind == "country" else "place"
        if belief := self.named.others_of(name, parents):
            evidence[f"coherence: region of a {scale} is named"] = min(1.0, belief)
        if siblings := self.parents.others_of(name, parents):
            evidence[f"coherence: region of a {scale} is shared"] = math.log1p(siblings)
            evidence[f"coherence: share in the region of a {scale}"] = siblings / self.names
        if scale == "place" and (above := self._above(profile)):
            evidence["coherence: wider region is named"] = min(1.0, self.named.others_of(name, above))
            evidence["coherence: wider region is shared"] = math.log1p(self.parents.others_of(name, above))

    def _above(self, profile: EntityProfile) -> list[str]:
        regions = map(self.regions.get, profile.entity.parents)
        return [iri for region in regions if region for iri in region.parents]

    def _weigh_comma(
        self, within: NameEntry, cues: Collection[str], profile: EntityProfile, evidence: Features
    ) -> None:
        regions = [option.profile for option in within.options]
        above = self._above(profile)
        if any(region.iri in profile.links or region.iri in above for region in regions) or (
            within.words <= profile.qualifier | profile.proper_words
        ):
            evidence["coherence: lies in the name after its comma"] = 1.0
        elif profile.kind == "place" and IN_A_LIST not in cues and any(map(_is_large, regions[:2])):
            evidence["coherence: lies outside the region after its comma"] = 1.0


def _is_large(region: EntityProfile) -> bool:
    return region.fame > 2.5 and region.entity.in_links > 20


def _add_distances(found: list[Question], beliefs: list[list[float]]) -> None:
    names: dict[str, int] = {}
    placed = [
        (names.setdefault(question.entry.key, len(names)), option.profile.position, belief, evidence)
        for question, shares in zip(found, beliefs, strict=True)
        for option, belief, evidence in zip(question.options, shares, question.evidence, strict=True)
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


def _lists(tokens: Tokens, found: list[Question]) -> Iterator[list[Question]]:
    """`A and B` and `A, B, C`, but not `A, B`, which is more often a place and its region."""
    placed = sorted(((spot, q) for q in found for spot in q.spots), key=lambda pair: pair[0].start)
    run: list[Question] = []
    end, is_list = 0, False
    joints = {",", *(mark + word for word in tokens.lexicon.conjunctions for mark in ("", ", "))}
    for spot, question in placed:
        gap = tokens.text[end : spot.start].strip() if spot.start - end < 8 else ""
        if gap not in joints:
            if is_list:
                yield run
            run = []
        run.append(question)
        end, is_list = spot.end, len(run) > 2 or (len(run) == 2 and gap != ",")
    if is_list:
        yield run


def _add_list(listed: list[Question]) -> None:
    """The items of a list are alike in kind, in fame, and in whether the graph knows them."""
    likeliest = [_likeliest(question.entry) for question in listed]
    for place, question in enumerate(listed):
        mates = likeliest[max(0, place - _LIST_REACH) : place] + likeliest[place + 1 :][:_LIST_REACH]
        known = [mate for mate in mates if mate]
        question.absent["absent: listed with unknown names"] = (len(mates) - len(known)) / (len(mates) + 1)
        fame, weight = sum(mate.fame for mate in known) / len(mates), len(mates) / (len(mates) + 2)
        kinds = [mate.kind for mate in known]
        for option, evidence in zip(question.options, question.evidence, strict=True):
            excess = option.profile.fame - fame
            evidence["coherence: more famous than its list"] = max(0.0, excess - 0.5) * weight
            evidence["coherence: less famous than its list"] = max(0.0, -excess - 0.5) * weight
            evidence["coherence: kind of its list"] = kinds.count(option.profile.kind) / (len(mates) + 1)


def _likeliest(entry: NameEntry) -> EntityProfile | None:
    if all(option.route for option in entry.options) and not entry.is_demonym:
        return None
    return max(entry.options, key=lambda option: option.prior).profile
