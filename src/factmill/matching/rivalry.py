"""A field read as a property: what its agreement proves, and how it stands beside other such readings."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from factmill.kb.records import PropertyInfo
from factmill.matching.evidence import Comparison, Tally
from factmill.matching.group import Cells
from factmill.matching.labels import LabelFit
from factmill.matching.readings import kind_of
from factmill.model.linear import Features

SEVERAL = 0.9
"""A property takes several values if fewer of its subjects than this have just one."""
_PROOF = 8
"""The surprise, in nats, at which agreement is about two thirds of a proof."""
_LEAST_SUBJECTS = 6


@dataclass
class Meaning:
    """A field, a property, and how likely it is that the one states the other."""

    comparison: Comparison
    tally: Tally
    label: LabelFit
    features: Features = field(default_factory=dict)
    probability: float = 0.0

    @property
    def cells(self) -> Cells:
        return self.comparison.cells

    @property
    def info(self) -> PropertyInfo:
        return self.comparison.info


def agreement_features(meaning: Meaning) -> Features:
    tally = meaning.tally
    rows = tally.compared + 1
    beyond_chance = max(tally.agreed - tally.by_chance, 0.0) / rows
    proven = (1 - math.exp(-max(tally.surprise, 0.0) / _PROOF)) * min(beyond_chance / 0.3, 1)
    return {
        "bias": 1,
        "agreement": math.sqrt(max(tally.agreement, 0.0)),
        "beyond_chance": beyond_chance,
        "exact": tally.exactness,
        "support": math.log1p(min(max(tally.distinct, 0.0), 30)),
        "surprise": math.log1p(min(max(tally.surprise, 0.0), 40)),
        "refuted": math.log1p(min(tally.compared, 16)) * max(1 - tally.agreement / 0.25, 0.0),
        "proven": proven,
        # Names recur in many roles, but a number or a date that is the same to the digit is the same thing.
        "same_figures": proven * tally.exactness * (meaning.comparison.typed is not None),
        "unchecked": 1 / rows,
    }


def stand_together(one: Meaning, other: Meaning) -> bool:
    """Two labels that are never in one record are two words for one thing, and no rivals."""
    shared = one.cells.texts.keys() & other.cells.texts.keys()
    return 2 * len(shared) >= len(one.cells.texts)


def _standing(rival: Meaning, meaning: Meaning) -> float:
    """From 0 to 1. A property that the label names is no rival if the values refute it."""
    behind = max(meaning.tally.agreement - rival.tally.agreement, 0.0) / max(meaning.tally.agreement, 0.01)
    # A name can be the value of two properties, so its own agreement counts too.
    rows = max(rival.tally.compared, meaning.tally.exact * meaning.info.takes_entities)
    return 1 - behind * rows / (rows + _PROOF)


def _is_copy(meaning: Meaning, other: Meaning) -> bool:
    """Whether it follows a field with the same figures, as feet follow metres."""
    alike = abs(other.tally.agreement - meaning.tally.agreement) < 0.03 < meaning.tally.agreement
    return alike and meaning.comparison.typed is not None and other.cells.index < meaning.cells.index


def rival_features(meaning: Meaning, of_field: list[Meaning], of_property: list[Meaning]) -> Features:
    tally, score = meaning.tally, meaning.label.score
    alike = [other for other in of_field if kind_of(other.info) == kind_of(meaning.info)]
    single = meaning.comparison.typed is not None or meaning.info.single_share >= SEVERAL
    elsewhere = max(other.tally.agreement for other in of_property) - tally.agreement
    return {
        "relative_support": tally.agreed / (max(other.tally.agreed for other in alike) + 1),
        "better_property": max(other.tally.agreement for other in alike) - tally.agreement,
        "better_named_property": max(
            (other.label.score - score) * _standing(other, meaning) for other in alike
        ),
        "later_copy": any(_is_copy(meaning, other) for other in of_property),
        "better_field": elsewhere,
        "better_field_for_one_value": elsewhere * single,
        "less_exact_field": max(other.tally.exactness for other in of_property) - tally.exactness,
        "better_named_field": max(other.label.score for other in of_property) - score,
    }


def could_be_subject(cells: Cells, rows: Collection[int]) -> bool:
    """Whether nearly each row of a table has a name of its own in it."""
    is_full = len(cells.texts) >= max(0.9 * len(rows), _LEAST_SUBJECTS)
    return is_full and cells.distinct > 0.9 and cells.wordy > 0.7 and cells.long_winded < 0.3


def of_another(meaning: Meaning, subjects: Sequence[Cells]) -> float:
    """How far the rows that disagree suggest that the field describes one of the other names in its row."""
    others = min(sum(cells is not meaning.cells for cells in subjects), 2) / 2
    missed = (meaning.tally.compared - meaning.tally.agreed) / (meaning.tally.compared + 1)
    return others * min(2 * missed, 1) * meaning.info.takes_entities * (meaning.cells.distinct < 0.8)
