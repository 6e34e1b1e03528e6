"""A document's spots as questions to rank: one for each name, since a text seldom uses one in two senses."""

from msgspec import Struct

from factmill.linking.candidates import Candidates
from factmill.linking.cues import IN_A_LIST, cues
from factmill.linking.options import NameEntry, Option
from factmill.linking.profiles import EntityProfile
from factmill.linking.spotting import Spot
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

_COMMAS = (", ", "., ")
OUTSIDER = "coherence: only a namesake lies in the name after its comma"


class Question(Struct, gc=False, eq=False):
    entry: NameEntry
    given: bool
    addressed: bool
    """It stands after `Mr` or the like."""
    within: NameEntry | None
    """The name after its comma. `Paris, Texas` and `Paris, France` are two questions."""
    spots: list[Spot]
    options: list[Option] = []
    """Those of the entry, then those that only this document suggests."""
    evidence: list[Features] = []
    """What the document says for each option."""
    absent: Features = {}
    """What it says for an entity that the graph lacks."""
    cues: Features = {}
    """The share of its spots with each cue."""
    short_for: tuple[str, ...] = ()
    """How it is short for longer names in the document, such as `surname`."""


def questions(tokens: Tokens, spots: list[Spot], candidates: Candidates) -> list[Question]:
    """The question of each spot."""
    entries = _entries(tokens, spots, candidates)
    asked: dict[str | tuple[str, bool, bool, str], Question] = {}
    keys, gaps, addresses = tokens.keys or [""], tokens.gaps, tokens.lexicon.addresses
    found = []
    for n, spot in enumerate(spots):
        name: str | tuple[str, bool, bool, str] = spot.name
        within, addressed = None, False
        if gaps[spot.stop] in _COMMAS or keys[spot.first - 1] in addresses or spot.given:
            is_followed = (
                gaps[spot.stop] in _COMMAS and n + 1 < len(spots) and spots[n + 1].first == spot.stop
            )
            within = entries[n + 1] if is_followed and _may_be_a_region(entries[n + 1]) else None
            addressed = (
                spot.first > 0 and keys[spot.first - 1] in addresses and gaps[spot.first] in (" ", ". ")
            )
            if within or addressed or spot.given:
                name = (spot.name, spot.given, addressed, within.key if within else "")
        if name in asked:
            question = asked[name]
            question.spots.append(spot)
        else:
            entry = entries[n]
            if within and entry.is_only_a_word:  # Eagle, Idaho
                (entry,) = candidates.get([spot.name], tokens.lexicon, "all")
            question = asked[name] = Question(entry, spot.given, addressed, within, [spot])
            if entry.options or spot.given:
                question.options += entry.options
                if spot.given and entry.longer:
                    question.options += candidates.completed(entry, tokens.vocabulary)
                for _ in question.options:
                    question.evidence.append({})
                if within and not _is_in_a_list(tokens, spot, spots[n + 1]):
                    _mark_outsiders(question, within)
        found.append(question)
    return found


def _entries(tokens: Tokens, spots: list[Spot], candidates: Candidates) -> list[NameEntry]:
    spotted = candidates.get([spot.name for spot in spots if not spot.given], tokens.lexicon, "likely")
    if len(spotted) == len(spots):
        return spotted
    given = candidates.get([spot.name for spot in spots if spot.given], tokens.lexicon, "search")
    both = iter(spotted), iter(given)
    return [next(both[spot.given]) for spot in spots]


def add_cues(tokens: Tokens, question: Question) -> None:
    share, shares = 1 / len(question.spots), question.cues
    for spot in question.spots:
        spot.cues = cues(tokens, spot)
        for cue in spot.cues:
            shares[cue] = shares[cue] + share if cue in shares else share


def _is_in_a_list(tokens: Tokens, spot: Spot, following: Spot) -> bool:
    return IN_A_LIST in cues(tokens, spot) or IN_A_LIST in cues(tokens, following)


def _mark_outsiders(question: Question, region: NameEntry) -> None:
    inside = [_lies_in(option.profile, region) for option in question.options]
    for evidence, is_inside in zip(question.evidence, inside, strict=True):
        if any(inside) and not is_inside:
            evidence[OUTSIDER] = 1.0


def _lies_in(profile: EntityProfile, region: NameEntry) -> bool:
    return region.words == profile.qualifier or any(
        o.profile.iri in profile.entity.parents for o in region.options
    )


def _may_be_a_region(entry: NameEntry) -> bool:
    return bool(entry.options) and entry.options[0].profile.kind in ("place", "country", "thing")
