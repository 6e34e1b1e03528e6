"""A document's spots as questions to rank: one for each name, since a text seldom uses one in two senses."""

from dataclasses import dataclass, field

from factmill.linking.candidates import Candidates
from factmill.linking.cues import IN_A_LIST, cues
from factmill.linking.options import Entry, Option
from factmill.linking.profiles import Profile
from factmill.linking.spotting import Spot
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

OUTSIDER = "coherence: only a namesake lies in the name after its comma"


@dataclass(slots=True)
class Question:
    entry: Entry
    given: bool
    addressed: bool
    """It stands after `Mr` or the like."""
    within: Entry | None
    """The name after its comma. `Paris, Texas` and `Paris, France` are two questions."""
    options: list[Option]
    """Those of the entry, then those that only this document suggests."""
    evidence: list[Features]
    """What the document says for each option."""
    spots: list[Spot] = field(default_factory=list)
    absent: Features = field(default_factory=dict)
    """What it says for an entity that the graph lacks."""
    cues: Features = field(default_factory=dict)
    """The share of its spots with each cue."""
    short_for: list[str] = field(default_factory=list)
    """How it is short for longer names in the document, such as `surname`."""


def questions(tokens: Tokens, spots: list[Spot], candidates: Candidates) -> list[Question]:
    """In the order of their first spots."""
    known = {
        given: candidates.get(
            (spot.name for spot in spots if spot.given == given), tokens.lexicon, search=given
        )
        for given in (False, True)
    }
    entries = [known[spot.given][spot.name] for spot in spots]
    asked: dict[tuple[str, bool, bool, str], Question] = {}
    for n, (spot, entry) in enumerate(zip(spots, entries, strict=True)):
        before_a_comma = n + 1 < len(spots) and _is_before_a_comma(tokens, spot, spots[n + 1])
        within = entries[n + 1] if before_a_comma and _may_be_a_region(entries[n + 1]) else None
        addressed = tokens.key(spot.first - 1) in tokens.lexicon.addresses and tokens.gaps[spot.first] in (
            " ",
            ". ",
        )
        name = (spot.name, spot.given, addressed, within.key if within else "")
        if name not in asked:
            options = entry.options + (
                candidates.completed(entry, tokens.vocabulary) if entry.longer and spot.given else []
            )
            asked[name] = Question(entry, spot.given, addressed, within, options, [{} for _ in options])
            if within and not _is_in_a_list(tokens, spot, spots[n + 1]):
                _mark_outsiders(asked[name], within)
        asked[name].spots.append(spot)
    return list(asked.values())


def add_cues(tokens: Tokens, question: Question) -> None:
    share, shares = 1 / len(question.spots), question.cues
    for spot in question.spots:
        spot.cues = cues(tokens, spot)
        for cue in spot.cues:
            shares[cue] = shares.get(cue, 0.0) + share


def _is_before_a_comma(tokens: Tokens, spot: Spot, following: Spot) -> bool:
    return following.first == spot.stop and tokens.gaps[spot.stop] in (", ", "., ")


def _is_in_a_list(tokens: Tokens, spot: Spot, following: Spot) -> bool:
    return IN_A_LIST in cues(tokens, spot) or IN_A_LIST in cues(tokens, following)


def _mark_outsiders(question: Question, region: Entry) -> None:
    inside = [_lies_in(option.profile, region) for option in question.options]
    for evidence, is_inside in zip(question.evidence, inside, strict=True):
        if any(inside) and not is_inside:
            evidence[OUTSIDER] = 1.0


def _lies_in(profile: Profile, region: Entry) -> bool:
    return region.words == profile.qualifier or any(
        o.profile.iri in profile.entity.parents for o in region.options
    )


def _may_be_a_region(entry: Entry) -> bool:
    return bool(entry.options) and entry.options[0].profile.kind in ("place", "country", "thing")
