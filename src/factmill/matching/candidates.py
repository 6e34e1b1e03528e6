"""Each record's candidate entities, weighed by name and class."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from factmill.kb.known import entity_names
from factmill.kb.names import short_name
from factmill.kb.records import Entity
from factmill.linking import lookup
from factmill.linking.qualifiers import full_label
from factmill.matching.group import Cells
from factmill.matching.names import NameLikeness, numbers_differ
from factmill.matching.profiles import GENERIC_FROM, class_profile
from factmill.matching.weights import weights
from factmill.model.iri import dbpedia_iri, local_name
from factmill.model.linear import Features, log_odds
from factmill.model.values import name_key, signs_differ, variants
from factmill.pages.tables.table import Link

Bearers = dict[int, dict[str, str]]
"""By row: entities, each with the name key it was found under; "" if a link or a key leads to it."""

_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")
_WITHIN_A_WORD = re.compile(r"(?<=[^\W\d]{2})(?=[^\W\d]{2})")
_LONGEST_RESPACED = 30
_KEPT = 4
_HOPELESS = -6.5
"""The log-odds from which no agreement in other fields could save a candidate."""


@dataclass(slots=True)
class RowCandidate:
    entity: Entity
    features: Features
    """Of the name and the class."""
    by_name: float = 0.0
    """The log-odds from `features` alone."""
    evidence: dict[int, float] = field(default_factory=dict)
    """By `Cells.index`: how strongly the row's value speaks for the entity or, if negative, against it."""
    among_rows: Features = field(default_factory=dict)
    probability: float = 0.0

    def witnessed(self) -> tuple[float, float]:
        """How strongly its row's values speak for it, and against it."""
        evidence = self.evidence.values()
        return sum([weight for weight in evidence if weight > 0]), -sum(
            [weight for weight in evidence if weight < 0]
        )

    def in_context(self) -> Features:
        """The features that come from the rest of the group."""
        agreement, disagreement = self.witnessed()
        return self.among_rows | {"agreement": min(agreement, 2.0), "disagreement": min(disagreement, 2.0)}


def own_link(names: Cells, row: int) -> Link | None:
    """A link on a small part of the cell, such as a country code, is not what the row is about."""
    if not (links := names.links(row)):
        return None
    least = len(next(iter(variants(names.texts[row])))) / 2
    return next((link for link in links if len(link.text) > least), None)


def exact_bearers(names: Cells, rows: Sequence[int]) -> Bearers:
    named = _by_row(names, rows, lookup.exact(names.kb, [names.texts[row] for row in rows]))
    linked = names.linked(rows)
    for row in rows if linked else ():
        if (link := own_link(names, row)) in linked:
            named[row][linked[link]] = ""
    return named


def longer_bearers(names: Cells, rows: Sequence[int], generic: Collection[str] = ()) -> Bearers:
    return _by_row(names, rows, lookup.longer(names.kb, [names.texts[row] for row in rows], generic))


def _by_row(names: Cells, rows: Iterable[int], found: lookup.Bearers) -> Bearers:
    return {row: {iri: one.key for iri, one in found.get(names.texts[row], {}).items()} for row in rows}


def classes_of(names: Cells, bearers: Bearers) -> dict[str, tuple[str, ...]]:
    """Each entity's classes. "" is the class of those that have none."""
    found = names.kb.classes_of({iri for own in bearers.values() for iri in own})
    return {iri: classes or ("",) for iri, classes in found.items()}


def row_candidates(
    names: Cells, class_iri: str, rows: Sequence[int], keyed: Mapping[int, str], *, hasty: bool = False
) -> dict[int, list[RowCandidate]]:
    """The best few for each row, best first. `keyed` has the entities that identifiers lead to."""
    kb, generic = names.kb, class_profile(names.kb, class_iri).usual_words(GENERIC_FROM)
    # A record also holds the identifiers of other things, such as its maker's address.
    kinds = kb.classes_of(keyed[row] for row in rows if row in keyed)
    keyed = {
        row: keyed[row]
        for row in rows
        if row in keyed and class_iri in (kinds.get(keyed[row]) or [class_iri])
    }
    bearers = _bearers(names, class_iri, [row for row in rows if row not in keyed], generic, hasty)
    bearers = {row: {keyed[row]: ""} if row in keyed else bearers[row] for row in rows}
    classes = classes_of(names, bearers)
    entities = kb.entities(classes)
    keys = {key for row, found in bearers.items() for key in (*found.values(), *variants(names.texts[row]))}
    likeness = NameLikeness(kb.word_counts({word for key in keys for word in key.split()}), generic)
    family = kb.ancestors([class_iri])[class_iri][:3]
    candidates = {}
    for row, found in bearers.items():
        text, link, options = names.texts[row], own_link(names, row), []
        for iri, key in found.items():
            if iri in entities and not (key and _is_another(text, link, entities[iri])):
                features = _name_features(text, key, entities[iri], likeness)
                features |= _class_features(classes[iri], family, features)
                options.append(RowCandidate(entities[iri], features))
        candidates[row] = _best(options)
    return candidates


def _bearers(
    names: Cells, class_iri: str, rows: Sequence[int], generic: Collection[str], hasty: bool
) -> Bearers:
    """Exact matches of any class and, for rows with none in the class, near matches within it.

    A `hasty` search tries no misspellings, and no other names for a row that links to an article.
    """
    exact = exact_bearers(names, rows)
    classes = classes_of(names, exact)
    open_rows = [
        row
        for row, found in exact.items()
        if all(
            class_iri not in classes.get(i, ()) or variants(names.texts[row]).get(k) for i, k in found.items()
        )
    ]
    if hasty and names.linked(rows):
        open_rows = [row for row in open_rows if not ((link := own_link(names, row)) and link.title)]
    misspelt = () if hasty else [names.texts[row] for row in open_rows]
    similar = _by_row(names, open_rows, lookup.similar(names.kb, misspelt))
    spaced = {} if hasty else _spaced_otherwise(names, open_rows)
    longer = longer_bearers(names, open_rows, generic)
    near = {row: found | similar[row] | spaced.get(row, {}) for row, found in longer.items()}
    classes = classes_of(names, near)
    for row, found in near.items():
        exact[row] = {iri: key for iri, key in found.items() if class_iri in classes.get(iri, ())} | exact[
            row
        ]
    return exact


def _spaced_otherwise(names: Cells, rows: Sequence[int]) -> Bearers:
    """Those whose name has a gap more, a gap less or none: `Xian` is `Xi'an`, and `Sca Fell` is `Scafell`."""
    keys = {row: _respacings(next(iter(variants(names.texts[row])))) for row in rows}
    found = names.kb.lookup(key for own in keys.values() for key in own)
    return {
        row: {one.iri: key for key in own if key in found for one in found[key].candidates}
        for row, own in keys.items()
    }


def _respacings(key: str) -> list[str]:
    if len(key) > _LONGEST_RESPACED:
        return []
    joined = [key[: gap.start()] + key[gap.end() :] for gap in _BETWEEN_WORDS.finditer(key)]
    parted = [f"{key[: place.start()]} {key[place.start() :]}" for place in _WITHIN_A_WORD.finditer(key)]
    return [*joined, *parted, *([_BETWEEN_WORDS.sub("", key)] if len(joined) > 1 else [])]


def _is_another(text: str, link: Link | None, entity: Entity) -> bool:
    """Whether the cell rules a namesake out: it says `C++` for `C`, or links to the page of another."""
    if name_key(text) == name_key(entity.label) and signs_differ(text, entity.label):
        return signs_differ(text, full_label(entity))
    if link is None or not link.title:
        return False
    namespace = dbpedia_iri("X", link.lang)[:-1]
    pages = (
        local_name(iri).replace("_", " ")
        for iri in (entity.iri, *entity.same_as)
        if iri.startswith(namespace)
    )
    qualified = short_name(link.title) != link.title
    return qualified and any(
        short_name(page) == short_name(link.title) and name_key(page) != name_key(link.title)
        for page in pages
    )


def _name_features(text: str, key: str, entity: Entity, likeness: NameLikeness) -> Features:
    cell = variants(text)
    whole = next(iter(cell))
    own = entity_names(entity.iri, entity.label)
    names = sorted(own | {key or whole})
    other_name = key not in own and cell.get(key) == 0
    pairs = [(name, name) for name in names if cell.get(name) == 0][:1] or [
        (spelling, name) for spelling, part in cell.items() if part or spelling == whole for name in names
    ]
    compared = {pair: likeness.compare(*pair) for pair in pairs}
    best = max(compared, key=lambda pair: sum(compared[pair]) - 0.2 * cell[pair[0]])
    cell_covered, name_covered, letters = compared[best]
    return {
        "bias": 1,
        "linked": not key,
        "exact": best[0] == best[1],
        "full_name": other_name or cell.get(name_key(entity.label)) == 0,
        "other_name": other_name,
        "same_core": likeness.same_core(*best),
        "first_part": cell[best[0]] == 1,
        "later_part": cell[best[0]] == 2,
        "cell_within": cell_covered == 1,
        "cell_covered": cell_covered,
        "name_covered": name_covered,
        "letters": letters,
        "numbers_differ": numbers_differ(*best),
    }


def _class_features(classes: Collection[str], family: Sequence[str], name: Features) -> Features:
    inside = family[0] in classes
    return {
        "in_class": inside,
        "exact_in_class": inside and name["exact"],
        "near_class": not inside and any(iri in classes for iri in family[1:]),
        "no_class": not inside and "" in classes,
    }


def _best(options: list[RowCandidate]) -> list[RowCandidate]:
    fits = [o.features["cell_covered"] + o.features["name_covered"] + o.features["in_class"] for o in options]
    best = max(fits, default=0.0)
    leaders = [option for option, fit in zip(options, fits, strict=True) if fit > best - 0.15]
    most = max((option.entity.popularity for option in leaders), default=0.0)
    for option, fit in zip(options, fits, strict=True):
        option.features |= {
            "popularity": min(max(math.log((1 + option.entity.popularity) / (1 + most)), -3.0), 0.0),
            "behind": min(best - fit, 1.0),
            "alone": len(leaders) == 1 and fit == best,
        }
        option.by_name = log_odds(weights().entity, option.features)
    options.sort(key=lambda option: (-option.by_name, option.entity.iri))
    # Namesakes that only the other fields can tell apart all stay.
    kept = [o for rank, o in enumerate(options) if rank < _KEPT or o.by_name > options[0].by_name - 1.5]
    kept = [option for option in kept if option.by_name > max(_HOPELESS, options[0].by_name - 7)]
    total = 1 + sum(math.exp(option.by_name) for option in kept)
    for option in kept:
        option.probability = math.exp(option.by_name) / total
    return kept
