"""Each row's candidate entities, weighed by name and class."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key
from factmill.kb.records import Entity
from factmill.linking.agreement import entity_names
from factmill.matching import lookup
from factmill.matching.cells import Cells
from factmill.matching.model import Features, log_odds
from factmill.matching.names import Likeness, class_words, numbers_differ, spellings

_KEPT = 4
_HOPELESS = -6.5
"""The log-odds from which no agreement in other columns could save a candidate."""


@dataclass(slots=True)
class Candidate:
    entity: Entity
    features: Features
    """Of the name and the class."""
    by_name: float = 0.0
    """The log-odds from `features` alone."""
    evidence: dict[int, float] = field(default_factory=dict)
    """By column index: how strongly the row's value speaks for the entity or, if negative, against it."""
    among_rows: Features = field(default_factory=dict)
    probability: float = 0.0

    def in_context(self, without: int | None = None) -> Features:
        """The features that come from the rest of the table, leaving one column out if asked."""
        evidence = [weight for index, weight in self.evidence.items() if index != without]
        return self.among_rows | {
            "agreement": min(sum([weight for weight in evidence if weight > 0]), 2.0),
            "disagreement": min(-sum([weight for weight in evidence if weight < 0]), 2.0),
        }


def row_candidates(
    kb: KnowledgeBase, column: Cells, class_iri: str, rows: Sequence[int]
) -> dict[int, list[Candidate]]:
    """The best few for each row, best first."""
    generic = class_words(kb, class_iri) if class_iri else frozenset()
    matches = _matches(kb, column, class_iri, rows, generic)
    types = lookup.Types(kb, matches)
    keys = {key for row, found in matches.items() for key in (*found.values(), *spellings(column.texts[row]))}
    likeness = Likeness(kb.word_counts({word for key in keys for word in key.split()}), generic)
    family = kb.ancestors([class_iri])[class_iri][:3]

    def candidate(text: str, iri: str, key: str) -> Candidate:
        features = _name_features(text, key, types.entities[iri], likeness)
        return Candidate(types.entities[iri], features | _class_features(types.of(iri), family, features))

    return {
        row: _best(
            [candidate(column.texts[row], *match) for match in found.items() if match[0] in types.entities]
        )
        for row, found in matches.items()
    }


def _matches(
    kb: KnowledgeBase, column: Cells, class_iri: str, rows: Sequence[int], generic: Collection[str]
) -> dict[int, lookup.Found]:
    """Exact matches of any class and, for rows with none in the class, near matches within it."""
    matches = lookup.exact_matches(kb, column, rows)
    types = lookup.Types(kb, matches)
    open_rows = [
        row
        for row, found in matches.items()
        if all(
            class_iri not in types.of(i) or spellings(column.texts[row]).get(key) for i, key in found.items()
        )
    ]
    similar = lookup.similar_matches(kb, column, open_rows)
    longer = lookup.longer_matches(kb, column, open_rows, generic)
    near = {row: longer[row] | similar[row] for row in open_rows}
    types = lookup.Types(kb, near)
    for row, found in near.items():
        matches[row] = {iri: key for iri, key in found.items() if class_iri in types.of(iri)} | matches[row]
    return matches


def _name_features(text: str, key: str, entity: Entity, likeness: Likeness) -> Features:
    cell = spellings(text)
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


def _best(options: list[Candidate]) -> list[Candidate]:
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
        option.by_name = log_odds("entity", option.features)
    options.sort(key=lambda option: (-option.by_name, option.entity.iri))
    # Namesakes that only the other columns can tell apart all stay.
    kept = [o for rank, o in enumerate(options) if rank < _KEPT or o.by_name > options[0].by_name - 1.5]
    kept = [option for option in kept if option.by_name > max(_HOPELESS, options[0].by_name - 7)]
    total = 1 + sum(math.exp(option.by_name) for option in kept)
    for option in kept:
        option.probability = math.exp(option.by_name) / total
    return kept
