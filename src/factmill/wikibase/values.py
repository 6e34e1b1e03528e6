"""The values that Wikibase statements hold, and the calendar arithmetic that their dates need."""

import re
from calendar import isleap
from typing import NamedTuple

from msgspec import Struct

from factmill.model.errors import Reject
from factmill.model.vocab import WD

GREGORIAN = WD + "Q1985727"
JULIAN = WD + "Q1985786"
EARTH = WD + "Q2"
YEAR, MONTH, DAY = 9, 10, 11
"""Precisions of a `Time`. 8 is a decade, 7 a century, and so on down to 0."""

_TIMESTAMP = re.compile(r"([+-]?\d{1,16})-(0\d|1[0-2])-([0-2]\d|3[01])T(\d\d:\d\d:\d\dZ)", re.A)
_ID_LETTERS = {"item": "Q", "property": "P", "lexeme": "L"}
_MONTH_LENGTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_LAST_CONVERTIBLE_YEAR = 1465072


class EntityId(Struct, gc=False, rename="kebab"):
    """A link to an item, property, lexeme, form, sense or schema."""

    id: str = ""
    entity_type: str = ""
    numeric_id: int = 0

    def __post_init__(self) -> None:
        if not self.id:
            if self.entity_type not in _ID_LETTERS:
                raise ValueError("an entity value has no id")
            self.id = f"{_ID_LETTERS[self.entity_type]}{self.numeric_id}"

    @property
    def iri(self) -> str:
        return WD + self.id


class MonolingualText(Struct, gc=False):
    text: str
    language: str


class Quantity(Struct, gc=False, rename="camel"):
    """Numbers are kept as written, such as `+1.96`. Pass them to `Decimal` to calculate."""

    amount: str
    unit: str = "1"
    """An item's IRI, or `1` for a bare number."""
    upper_bound: str | None = None
    lower_bound: str | None = None


class Coordinate(Struct, gc=False):
    latitude: float
    longitude: float
    precision: float | None = None
    globe: str = EARTH


class Day(NamedTuple):
    """A Gregorian date of any year. Years are astronomical: 0 is 1 BCE."""

    year: int
    month: int
    day: int

    def iso(self, precision: int = DAY) -> str:
        """`1952-03-11`, or `1952-03` or `1952` at a coarser precision."""
        year = f"{'-' if self.year < 0 else ''}{abs(self.year):04}"
        if precision <= YEAR:
            return year
        return f"{year}-{self.month:02}" if precision == MONTH else f"{year}-{self.month:02}-{self.day:02}"


class Time(Struct, gc=False):
    time: str
    """As stored, such as `+1952-00-00T00:00:00Z`. There is no year 0: `-0001` is 1 BCE."""
    precision: int = DAY
    calendarmodel: str = GREGORIAN
    timezone: int = 0
    before: int = 0
    after: int = 0

    def parts(self) -> tuple[int, int, int, str]:
        """Year, month, day and clock time as stored. Month and day may be 0."""
        match = _TIMESTAMP.fullmatch(self.time)
        if not match:
            raise Reject(f"{self.time[:40]!r} is not a Wikibase time")
        return int(match[1]), int(match[2]), int(match[3]), match[4]

    @property
    def year(self) -> int:
        """As stored: in its own calendar, and negative for BCE."""
        return self.parts()[0]

    def gregorian(self) -> Day | None:
        """The first day it stands for, as Wikibase works it out. None for year 0 or an unknown calendar."""
        year, month, day, _ = self.parts()
        if year == 0 or (self.precision >= DAY and self.calendarmodel not in (GREGORIAN, JULIAN)):
            return None
        month = max(month, 1) if self.precision > YEAR else 1
        day = max(day, 1) if self.precision > MONTH else 1
        if year < 0 and self.precision >= YEAR:
            year += 1
        convertible = (year, month, day) > (-4712, 1, 1) and year <= _LAST_CONVERTIBLE_YEAR
        if self.precision >= DAY and self.calendarmodel == JULIAN and convertible:
            return from_julian(year, month, day)
        return Day(year, month, min(day, _MONTH_LENGTHS[month - 1] + (month == 2 and isleap(year))))


Value = str | EntityId | MonolingualText | Quantity | Coordinate | Time


def from_julian(year: int, month: int, day: int) -> Day:
    """A Julian date in the Gregorian calendar. Days past the end of the month roll over."""
    # Count days from 1 March of year 0, so that a leap day is the last of its year.
    years, months = divmod(year * 12 + month - 3, 12)
    days = 365 * years + years // 4 + (153 * months + 2) // 5 + day - 3
    centuries, rest = divmod(4 * days + 3, 146097)
    years, rest = divmod(rest | 3, 1461)
    months, rest = divmod(5 * (rest // 4) + 2, 153)
    year, month = divmod((100 * centuries + years) * 12 + months + 2, 12)
    return Day(year, month + 1, rest // 5 + 1)
