"""Which property a column holds: by agreement with the facts of the rows' entities, and by its header."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from rapidfuzz import fuzz

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import PropertyInfo
from factmill.linking import scales
from factmill.linking.agreement import Known
from factmill.matching.cells import Cells
from factmill.matching.headers import properties_named, stems
from factmill.matching.model import Features, probability
from factmill.model import values
from factmill.model.values import Date, Number, Value
from factmill.model.vocab import XSD_YEAR

Facts = Mapping[str, Known]
Pair = tuple[Cells, PropertyInfo]

_PARTLY = 0.6
_ROUGHLY = 0.3
_CONFIRMED = 0.4
"""The least probability of a pair that is confirmed or named."""
_COMPARED = 100
"""More rows would change a column's agreement by too little to matter."""
_TRIED = 16
"""A pair that fails on this many rows is given up."""


@dataclass
class Match:
    """A column read as a property."""

    column: Cells
    info: PropertyInfo
    typed: Sequence[Value | None] | None = None
    """The cells as values, for a property whose values are not names."""
    factor: float = 1.0
    grades: dict[int, float] = field(default_factory=dict)
    agreement: float = 0.0
    support: float = 0.0
    """How many different values agree. One value in every row, such as a country, proves little."""
    features: Features = field(default_factory=dict)
    probability: float = 0.0

    @property
    def confirmed(self) -> bool:
        """The KB's facts alone show that the column holds the property."""
        return self.features["exact"] >= 0.65 and self.support >= 3

    @property
    def named(self) -> bool:
        """The header is the label of a property that the class has, and no fact speaks against that."""
        wanted = ("header_covered", "label_covered", "of_class")
        return not self.grades and all(self.features[name] == 1 for name in wanted)

    def value(self, row: int) -> Value | None:
        """A typed cell in the KB's unit."""
        value = self.typed[row] if self.typed else None
        return (
            scales.scaled(value, scales.unit_of(self.info), self.factor)
            if isinstance(value, Number)
            else value
        )

    def grade(self, row: int, facts: Facts) -> float | None:
        """How well a row's cell agrees with an entity's facts, from 0 to 1. None if either has no value."""
        known = facts.get(self.info.iri)
        if known is None or not self.column.texts[row]:
            return None
        if self.typed is not None:
            return None if (value := self.value(row)) is None else _grade_value(value, known)
        keys, entities = self.column.naming(row)
        if (
            known.names.keys() & keys
            or known.entities & entities
            or known.entities.intersection(self.column.links[row])
        ):
            return 1.0
        return _PARTLY * any(_alike(key, name) for key in keys[:3] for name in known.names)

    def measure(self, facts: Mapping[int, Facts]) -> None:
        for row, known in facts.items():
            if (grade := self.grade(row, known)) is not None:
                self.grades[row] = grade
                if len(self.grades) == _TRIED and not any(self.grades.values()):
                    break
        by_text = {
            self.column.texts[row]: self.grades[row]
            for row in sorted(self.grades, key=self.grades.__getitem__)
        }
        self.support = sum(by_text.values())
        self.agreement = sum(self.grades.values()) / (len(self.grades) + 1)


def _grade_value(value: Value, known: Known) -> float:
    # The population or the visitors of another year are still the same property.
    if not known.match(value, slack=5):
        return 0.0
    return 1.0 if known.match(value) else _ROUGHLY


@lru_cache(maxsize=1 << 16)
def _alike(key: str, name: str) -> bool:
    """Whether one name key holds the other, as `platform game` does `platform`, or nearly is it."""
    shorter, longer = (key, name) if len(key) < len(name) else (name, key)
    if len(shorter) < 3 or shorter.isdigit():
        return False
    return f" {shorter} " in f" {longer} " or fuzz.ratio(key, name) >= 82


def possible_properties(
    kb: KnowledgeBase, columns: Iterable[Cells], facts: Mapping[int, Facts]
) -> list[Pair]:
    """Each column with the properties that the rows' entities have, and those that its header names."""
    usage = Counter(iri for known in facts.values() for iri in known)
    used = {iri for iri, count in usage.items() if count > 0.03 * len(facts)}
    return [
        (column, info)
        for column in columns
        for info in kb.properties(sorted(used | properties_named(kb, column.header))).values()
    ]


def match_columns(pairs: Iterable[Pair], facts: Mapping[int, Facts], class_iri: str) -> list[Match]:
    """The pairs that have anything in their favour, likeliest first. `facts` is by row."""
    sample = {row: facts[row] for row in list(facts)[:: len(facts) // _COMPARED + 1]}
    usage = Counter(iri for known in sample.values() for iri in known)
    matches = []
    for column, info in pairs:
        readings = _readings(column, info, sample)
        for reading in readings:
            reading.measure(sample)
        match = max(readings, key=lambda reading: sum(reading.grades.values()), default=None)
        if match and (match.support or stems(column.header) & stems(info.label)):
            share = usage[info.iri] / max(len(sample), 1)
            match.features = (
                _value_features(match) | _header_features(match) | _kb_features(info, share, class_iri)
            )
            match.features["periods"] = bool(match.typed) and column.has_periods
            matches.append(match)
    _compare_rivals(matches)
    return sorted(matches, key=lambda match: -match.probability)


def _readings(column: Cells, info: PropertyInfo, facts: Mapping[int, Facts]) -> list[Match]:
    kind = values.kind_of(info.datatype)
    if kind in ("number", "duration"):
        return [Match(column, info, numbers, _factor(numbers, info, facts)) for numbers in column.numbers]
    if kind == "date":
        return [Match(column, info, dates) for dates in column.dates]
    if kind:
        return [Match(column, info, parsed) for parsed in column.parsed(kind)]
    return [Match(column, info)] if column.wordy > 0.3 or not info.takes_entities else []


def _factor(numbers: Sequence[Number | None], info: PropertyInfo, facts: Mapping[int, Facts]) -> float:
    pairs = [
        (number, known[info.iri])
        for row, known in facts.items()
        if info.iri in known and (number := numbers[row])
    ]
    pairs, unit = pairs[: 2 * _TRIED], scales.unit_of(info)
    fitting = (scales.fitting_factors(number, known.values, unit) for number, known in pairs)
    return scales.best_factor(Counter(factor for factors in fitting for factor in factors), len(pairs))


def _value_features(match: Match) -> Features:
    first = next((value for value in match.typed or () if value), None)
    exact = sum(grade == 1 for grade in match.grades.values()) / (len(match.grades) + 1)
    return {
        "agreement": math.sqrt(match.agreement),
        "exact": exact,
        "converted": match.factor != 1,
        "support": math.log1p(min(match.support, 30)),
        "refuted": math.log1p(min(len(match.grades), _TRIED)) * (match.agreement < 0.05),
        "numeric": match.typed is not None,
        "prose": match.typed is None and match.column.long_winded,
        # Years fit a founding year better than a founding date, and full dates the reverse.
        "other_precision": isinstance(first, Date)
        and (first.month is None) != (match.info.datatype == XSD_YEAR),
    }


def _header_features(match: Match) -> Features:
    header, label = stems(match.column.header), stems(match.info.label)
    shared = len(header & label)
    return {
        "header_covered": shared / max(len(header), 1),
        "label_covered": shared / max(len(label), 1),
    }


def _kb_features(info: PropertyInfo, usage: float, class_iri: str) -> Features:
    return {
        "of_class": usage > 0.03 or class_iri in info.subject_types or class_iri in info.domain,
        "common": math.log10(1 + info.subject_types.get(class_iri, 0)) / 4,
        "unit_datatype": bool(scales.unit_of(info)) and not info.unit,
    }


def _compare_rivals(matches: list[Match]) -> None:
    """Set each pair beside the best for its column and for its property, and then weigh it."""
    by_column, by_property = dict[int, float](), dict[str, float]()
    for match in matches:
        index, iri = match.column.index, match.info.iri
        by_column[index] = max(by_column.get(index, 0.0), sum(match.grades.values()))
        by_property[iri] = max(by_property.get(iri, 0.0), match.agreement)
    for match in matches:
        match.features["relative_support"] = sum(match.grades.values()) / (by_column[match.column.index] + 1)
        match.features["better_elsewhere"] = by_property[match.info.iri] - match.agreement
        match.probability = probability("property", match.features)
        if (match.confirmed or match.named) and not match.features["periods"]:
            # T2D leaves many such columns without a property, so the weights alone undersell them.
            match.probability += _CONFIRMED * (1 - match.probability)
