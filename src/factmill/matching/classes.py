"""The classes that the names in a field point to."""

from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz

from factmill.kb.known import NOT_JUDGED
from factmill.kb.names import words
from factmill.matching.candidates import Bearers, classes_of, exact_bearers, longer_bearers, own_link
from factmill.matching.group import Cells
from factmill.matching.profiles import class_profile
from factmill.model.values import variants

_CLEAR = 0.6
_LINKED = 0.3
_LEAST_LOOSE_ROWS = 3
_LOOSE_ROWS = 16
_FIRST_LOOSE_ROWS = 5
_PROMISING = 0.12
_SOME, _MANY = 0.06, 0.45


def class_shares(
    names: Cells, rows: Sequence[int], keyed: Mapping[int, str], title: str, *, leading: bool
) -> dict[str, float]:
    """The most specific classes that many rows have a match in, with about the share of the rows.

    Only the `leading` field of names is searched loosely when hardly any of its names is known.
    """
    exact = exact_bearers(names, rows) | {row: {keyed[row]: ""} for row in rows if row in keyed}
    shares = _shares(names, exact)
    # A name is not short for another if it links to an article, or if the KB has it as it stands.
    linked = sum([bool((link := own_link(names, row)) and link.title) for row in rows])
    best = max(shares.values(), default=0.0)
    is_open = linked < _LINKED * len(rows) and best < _CLEAR and len(rows) >= _LEAST_LOOSE_ROWS
    if is_open and (leading or any(share >= _SOME for iri, share in shares.items() if iri)):
        around, near = beginnings(f"{names.label} {title}"), _loose_shares(names, rows, exact)
        for iri, share in near.items():
            # Nearly any name is part of a longer one, so something else must point to the class.
            is_named = not around.isdisjoint(beginnings(class_profile(names.kb, iri).label))
            if is_named or shares.get(iri, 0.0) >= _SOME or share >= max(_MANY, *near.values()):
                shares[iri] = max(shares.get(iri, 0.0), share)
    return {iri: share for iri, share in shares.items() if iri or _have_facts(names, exact)}


def beginnings(text: str) -> set[str]:
    """Enough of each word to match its plural."""
    return {word.removesuffix("s")[:4] for word in words(text)}


def _loose_shares(names: Cells, rows: Sequence[int], exact: Bearers) -> dict[str, float]:
    """Looking for longer names is slow, so a few rows first show whether it is worth it."""
    for count in (_FIRST_LOOSE_ROWS, _LOOSE_ROWS):
        longer = longer_bearers(names, rows[:: len(rows) // count + 1])
        near = _shares(names, {row: found | exact[row] for row, found in longer.items()})
        if (
            len(longer) == len(rows)
            or max((share for iri, share in near.items() if iri), default=0.0) < _PROMISING
        ):
            break
    return near


def _have_facts(names: Cells, bearers: Bearers) -> bool:
    """Whether anything is known of the entities with no class. If not, no field could be matched."""
    untyped = [iri for iri, classes in classes_of(names, bearers).items() if classes == ("",)]
    return any(
        fact.predicate not in NOT_JUDGED for facts in names.kb.facts(untyped).values() for fact in facts
    )


def _shares(names: Cells, bearers: Bearers) -> dict[str, float]:
    kb, classes = names.kb, classes_of(names, bearers)
    votes = _votes(names, bearers, classes)
    stated = {iri for entity in kb.entities(classes).values() for iri in entity.types}
    label = set(words(names.label))
    named = {iri for iri, info in kb.classes(votes).items() if label.intersection(words(info.label)[-1:])}
    strongest_below = dict.fromkeys(votes, 0.0)
    for iri, above in kb.ancestors(votes).items():
        for parent in above[1:]:
            strongest_below[parent] = max(strongest_below[parent], votes[iri])
    return {
        iri: votes[iri] / len(bearers) * (1.25 if iri in named else 1 if iri in stated else 0.6)
        for iri in sorted(votes)
        if strongest_below[iri] < (0.7 if iri in stated else 0.45) * votes[iri]
    }


def _votes(names: Cells, bearers: Bearers, classes: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Each row gives each class the likeness of its best match in it."""
    votes: dict[str, float] = {}
    for row, found in bearers.items():
        cell, best = variants(names.texts[row]), dict[str, float]()
        whole = next(iter(cell))
        for key, own in dict.fromkeys((key, classes[iri]) for iri, key in found.items() if iri in classes):
            likeness = 1.0 if not key or key in cell else 0.8 * (fuzz.WRatio(whole, key) / 100) ** 3
            for class_iri in own:
                best[class_iri] = max(best.get(class_iri, 0.0), likeness)
        for class_iri, likeness in best.items():
            votes[class_iri] = votes.get(class_iri, 0.0) + likeness
    return votes
