"""How far a field's values agree with a property's known values, and how far they would by chance."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from factmill.kb.known import Known
from factmill.kb.records import PropertyInfo
from factmill.matching.group import Cells, split
from factmill.matching.readings import FieldReading, TypedCells
from factmill.model import values
from factmill.model.values import Boolean, Date, Number, Value

Facts = Mapping[str, Known]
"""Of one entity, by property."""

EXACTLY, CLOSELY, PARTLY, ROUGHLY = 1.0, 0.8, 0.6, 0.3
"""The grades of agreement."""
DRIFT = 0.25
"""The population or the visitors of another year differ by up to this share, and are the same property."""
_DIGIT = re.compile(r"\d")
_TRIED = 16
"""A pair that fails on this many rows is given up."""
_FOILS = 6
"""Chance is measured on this many rows, each against the values of this many other entities."""
_LUCK = {EXACTLY: 0.01, CLOSELY: 0.1, PARTLY: 0.05, ROUGHLY: 0.3}
"""How often each grade comes about by accident, before the other entities show it."""


class Tally(NamedTuple):
    """Counts of rows, which add up over groups."""

    compared: float = 0.0
    agreed: float = 0.0
    """The sum of the grades."""
    exact: float = 0.0
    by_chance: float = 0.0
    """What `agreed` would be if the rows were about each other's entities."""
    distinct: float = 0.0
    """How many different values agree. One value in every row, such as a country, proves little."""
    surprise: float = 0.0
    """In nats: how unlikely it is that those would agree with other entities of the class."""
    higher: float = 0.0
    lower: float = 0.0
    """Numbers that are near the known value but no rounding of it, on either side."""

    @property
    def agreement(self) -> float:
        return self.agreed / (self.compared + 1)

    @property
    def exactness(self) -> float:
        return self.exact / (self.compared + 1)

    @property
    def is_shifted(self) -> bool:
        """Whether the numbers are of another time than the KB's: many have moved, and mostly one way."""
        return abs(self.higher - self.lower) >= max(3, 0.4 * (self.higher + self.lower), 0.2 * self.compared)

    def plus(self, other: "Tally", weight: float = 1.0) -> "Tally":
        return Tally(*[mine + weight * theirs for mine, theirs in zip(self, other, strict=True)])


@dataclass
class Comparison:
    """A field read as a property, and its grade in each row whose entity has that property."""

    cells: Cells
    info: PropertyInfo
    typed: TypedCells | None = None
    """For a property whose values are not names."""
    grades: dict[int, float] = field(default_factory=dict)
    short_forms: Mapping[str, str] = field(default_factory=dict)
    """The field's own names for entities."""
    _sides: dict[int, bool] = field(default_factory=dict)
    _chance: float = 0.0
    _surprise: float = 0.0

    @property
    def reading(self) -> FieldReading:
        return self.typed.reading if self.typed else FieldReading()

    def grade(self, row: int, known: Known | None) -> float | None:
        """How well a row's cell agrees with some known values, from 0 to 1. None if either is missing."""
        if known is None or row not in self.cells.texts:
            return None
        if self.typed is not None:
            value = self.typed.value(row)
            # Zero is as often a blank as a value.
            is_blank = value is None or (isinstance(value, Number) and not value.amount)
            return None if value is None or is_blank else _grade_value(value, known)
        keys, entities = self.cells.naming(row)
        if not (known.names.keys().isdisjoint(keys) and known.entities.isdisjoint(entities)):
            return EXACTLY
        if self.short_forms and not known.entities.isdisjoint(self.spelled_out(row)):
            return CLOSELY
        # A code that is one letter off is another code.
        names = known.names if self.info.takes_entities or self.cells.wordy > 0.5 else ()
        return PARTLY * any(_alike(key, name) for key in keys[:3] for name in names)

    def spelled_out(self, row: int) -> list[str]:
        """The entities that a row's short forms stand for."""
        parts = split(self.cells.texts[row]) if self.short_forms else ()
        return [self.short_forms[text] for text in parts if text in self.short_forms]

    def measure(self, known: Mapping[int, Known]) -> None:
        agreeing = False
        for row, own in known.items():
            if (grade := self.grade(row, own)) is None:
                continue
            self.grades[row] = grade
            agreeing = agreeing or grade > 0
            if self.typed and 0 < grade < EXACTLY and isinstance(number := self.typed.value(row), Number):
                self._sides[row] = any(ratio > 1 for ratio in _ratios(number, own))
            if len(self.grades) == _TRIED and not agreeing:
                break

    def measure_chance(self, known: Mapping[int, Known], elsewhere: Sequence[Known]) -> None:
        """Grade the agreeing rows against the other rows' entities, and against others of their class."""
        rows = list({self.cells.texts[row]: row for row, grade in self.grades.items() if grade}.values())
        rows = rows[:: len(rows) // _FOILS + 1]
        others = list(known.values())
        for number, row in enumerate(rows):
            subject, grade = known[row].facts[0].subject, self.grades[row]
            near, far = (self._foil(row, subject, foils, number) for foils in (others, elsewhere))
            self._chance += sum(near) / max(len(near), 1) / len(rows)
            # Rows of one table often share a name, such as their country, and that is no accident.
            foils = [*far, *near] if self.typed else far
            luck = (sum(other >= grade for other in foils) + 2 * _LUCK[grade]) / (len(foils) + 2)
            self._surprise -= grade * math.log(luck) / len(rows)

    def _foil(self, row: int, subject: str, foils: Sequence[Known], offset: int) -> list[float]:
        step = len(foils) // _FOILS + 1
        chosen = (foil for foil in foils[offset % step :: step] if foil.facts[0].subject != subject)
        return [self.grade(row, foil) or 0.0 for foil in chosen]

    def tally(self) -> Tally:
        grades, sides = self.grades, self._sides.values()
        best = {self.cells.texts[row]: grades[row] for row in sorted(grades, key=grades.__getitem__)}
        return Tally(
            compared=len(grades),
            agreed=sum(grades.values()),
            exact=sum([grade == EXACTLY for grade in grades.values()]),
            by_chance=self._chance * sum([grade > 0 for grade in grades.values()]),
            distinct=sum(best.values()),
            surprise=self._surprise * sum([grade > 0 for grade in best.values()]),
            higher=sum(sides),
            lower=len(sides) - sum(sides),
        )


Witness = tuple[Comparison, float]
"""A field read as a property, and the share of rows in which it agrees."""


def worth_comparing(cells: Cells, known: Mapping[str, Mapping[int, Known]]) -> Iterator[str]:
    """The properties with which a field has anything in common. `known` is by property and row."""
    if not (most := max(map(len, known.values()), default=0)):
        return
    has_digits, own_words = cells.share(_DIGIT.search) > 0.3, dict[int, set[str]]()
    # A field of figures names no entity, though it may hold a code.
    has_words = cells.wordy > 0.3
    if has_words:
        cells.name_rows(next(list(rows) for rows in known.values() if len(rows) == most)[:_TRIED])
    for iri, by_row in known.items():
        if len(by_row) <= 0.03 * most:
            continue
        for row, own in islice(by_row.items(), _TRIED):
            if not own.names:
                shares = has_digits or isinstance(own.values[0], Boolean)
            elif not has_words:
                shares = not own.entities and not own.names.keys().isdisjoint(cells.keys(row))
            else:
                keys, entities = cells.naming(row)
                if row not in own_words:
                    own_words[row] = {word for key in keys for word in _words(key)}
                shares = not (
                    own.entities.isdisjoint(entities)
                    and all(own_words[row].isdisjoint(_words(name)) for name in own.names)
                )
            if shares:
                yield iri
                break


@lru_cache(maxsize=1 << 15)
def _words(key: str) -> tuple[str, ...]:
    return (key, *[word for word in key.split() if len(word) > 3])


def _ratios(number: Number, known: Known) -> list[float]:
    """To those of the known numbers that are within `DRIFT`."""
    ratios = []
    for other in known.values:
        if isinstance(other, Number):
            theirs = (
                values.convert(other, number.unit) if number.unit and other.unit != number.unit else other
            )
            if theirs is not None:
                ours, amount = float(number.amount), float(theirs.amount)
                ratios += [ours / amount if amount else 1.0] * (abs(ours - amount) <= DRIFT * abs(amount))
    return ratios


def _grade_value(value: Value, known: Known) -> float:
    if isinstance(value, Number) and not _ratios(value, known):
        return 0.0
    if known.match(value, values.NEAR):
        return EXACTLY
    if isinstance(value, Date):
        # Dates of release or opening differ by country and by what is counted.
        return PARTLY * any(isinstance(other, Date) and other.year == value.year for other in known.values)
    if known.match(value, values.ROUGH):
        return CLOSELY
    return ROUGHLY if known.match(value, values.Tolerance(relative=DRIFT)) else 0.0


@lru_cache(maxsize=1 << 16)
def _alike(key: str, name: str) -> bool:
    """Whether one name key holds the other, as `platform game` does `platform`, or nearly is it."""
    shorter, longer = (key, name) if len(key) < len(name) else (name, key)
    if len(shorter) < 3 or shorter.isdigit():
        return False
    return f" {shorter} " in f" {longer} " or fuzz.ratio(key, name) >= 82
