"""A field's texts as the typed values of one property. What the page leaves open, the known facts settle."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from statistics import median
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from factmill.kb.known import Known
from factmill.kb.names import readable
from factmill.kb.records import PropertyInfo
from factmill.matching import scales
from factmill.matching.group import Cells
from factmill.matching.labels import singles_one_out
from factmill.model import values
from factmill.model.iri import local_name
from factmill.model.values import Date, Number, Range, Value
from factmill.pages.records import Value as PageValue

_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(?<![\d.,])(?:1\d|20)\d\d(?![\d]|[.,]\d)")
_BRACKETED_YEAR = re.compile(r"\([^()\d]*((?:1[5-9]|20)\d\d)[^()\d]*\)")
_SHORT_YEAR = re.compile(r"(\d\d?[/.\-]\w{1,3}[/.\-])(\d\d)", re.A)
_NUMERIC_DATE = re.compile(r"\d\d?[/.\-]\d\d?[/.\-]\d\d")
_DATE_LIKE = re.compile(
    r"(?<![\d.,])\d{3,4}(?!\d|[.,]\d)|(?:1\d|20)\d\d|\d[/.\- ]\w+[/.\- ]\d|\d[年년]|\b(?:B\.?C|A\.?D|CE)"
)
"""What any date has, which spares most numbers from being tried as one."""
_LAST_YEARS = (2039, 1999)
"""Where the hundred years may end that a two-digit year lies in."""
_ENDS = frozenset(("end", "ended", "until", "ende", "bis", "fin", "fine", "fim", "einde"))
_TYPED_SHARE = 0.4
_CLEARLY = 0.3
"""In powers of ten."""
_LINES_READ = 3
_PERIODS_READ = 12
_PAIRS_READ = 32


class FieldReading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a field's numbers and dates are read, beyond what its label and its texts show."""

    decimal: str = ""
    day_first: bool | None = None
    last_year: int = _LAST_YEARS[0]
    """A year of two digits lies in the hundred years up to this one."""
    end: bool = False
    """The last of a text's dates is meant, such as the end of a period."""
    factor: float = 1.0
    """From numbers with no unit to the KB's."""
    unit: str = ""
    """The unit that the KB's numbers are in where it does not say so. Else metres, seconds and the like."""


class Parsed(NamedTuple):
    value: Value
    source: PageValue
    scope: str = ""
    whole: bool = True
    """It is all that its line says."""


class _Parser:
    """A field's values of one kind under one notation, each row read when it is first asked for."""

    def __init__(self, cells: Cells, kind: str, reading: FieldReading) -> None:
        self._cells, self._kind, self._last_year = cells, kind, reading.last_year
        lines = [text.partition("\n")[0] for text in cells.glance]
        column = values.column_type(lines, cells.path, cells.lang, kind=kind, url=cells.url)
        day_first = cells.notation.day_first if reading.day_first is None else reading.day_first
        notation = column.notation._replace(
            decimal=reading.decimal or cells.notation.decimal, day_first=day_first
        )
        self._column = replace(column, notation=notation)
        self._rows: dict[int, list[Parsed]] = {}
        self._is_an_extreme = singles_one_out(cells.label)

    def row(self, row: int) -> list[Parsed]:
        """The values of the first line that has any."""
        if row not in self._rows:
            self._rows[row] = next(filter(None, self._lines(row, _LINES_READ)), [])
        return self._rows[row]

    def last_period(self, row: int) -> Parsed | None:
        """Of all that the cell has: one that goes on, else the one that ends last."""
        ends = [
            (one.value.high.year if isinstance(one.value.high, Date) else math.inf, one)
            for line in self._lines(row, _PERIODS_READ)
            for one in line
            if isinstance(one.value, Range)
        ]
        return max(reversed(ends), key=lambda end: end[0])[1] if len(ends) > 1 else None

    def _lines(self, row: int, most: int) -> Iterator[list[Parsed]]:
        lines = ((line, value) for value in self._cells.values[row] for line in value.text.split("\n"))
        return (self._line(*line) for line in islice(lines, most))

    @cached_property
    def has_units(self) -> bool:
        """Whether nearly all its numbers have a unit, so that a bare one is a piece of something else."""
        found = [parsed.value for row in _some_rows(self._cells) for parsed in self.row(row)[:1]]
        return sum(isinstance(value, Number) and bool(value.unit) for value in found) > 0.7 * len(found)

    def _line(self, text: str, source: PageValue) -> list[Parsed]:
        column, kind = self._column, self._kind
        if kind != "boolean" and not _DIGIT.search(text):
            return []
        if kind == "date" and (short := _SHORT_YEAR.fullmatch(text)):
            text = f"{short[1]}{self._last_year - (self._last_year - int(short[2])) % 100}"
        whole = column.read(text)
        if kind == "date":
            dates = [whole] if whole else [each.value for each in self._search(text)] or _only_year(text)
            return [
                Parsed(date, source, whole=bool(whole)) for date in dates if isinstance(date, Date | Range)
            ]
        if kind != "number":
            return [Parsed(whole, source)] if whole else []
        # `Smallest: Malta, 316 km²` is the area of one part.
        if ": " in text and singles_one_out(text.partition(": ")[0]) and not self._is_an_extreme:
            return []
        year = _BRACKETED_YEAR.search(text)
        scope = year[1] if year else column.scope
        if whole and not (isinstance(whole, Number) and whole.unit and "(" in text):
            return [Parsed(whole, source, scope)] if isinstance(whole, Number) else []
        found = [
            (each.start, self._number(text[each.start : each.end], each.value)) for each in self._search(text)
        ]
        numbers = [
            Parsed(n, source, scope, start == 0)
            for start, n in found
            if n and not (year and start >= year.start())
        ]
        return [Parsed(whole, source, scope), *numbers[1:]] if whole else numbers

    def _search(self, text: str) -> list[values.Found]:
        return values.find_values(text, self._column.notation, ranges=True)

    def _number(self, text: str, found: Value) -> Number | None:
        """With the unit and scale of the label. A search takes 1850 for a year, where it may be a count."""
        is_plain = isinstance(found, Number) or (isinstance(found, Date) and text.isdigit())
        value = (self._column.read(text) or found) if is_plain else None
        return value if isinstance(value, Number) else None


def _only_year(text: str) -> list[Value]:
    """Where day and month cannot be told apart, the year still can."""
    years = _YEAR.findall(text) if len(text) < 30 else []
    return [Date(int(years[0]))] if len(years) == 1 else []


def _parser(cells: Cells, kind: str, reading: FieldReading) -> _Parser:
    key = kind, reading.decimal, reading.day_first, reading.last_year
    if key not in cells.parsers:
        cells.parsers[key] = _Parser(cells, kind, reading)
    parser: _Parser = cells.parsers[key]
    return parser


def kind_of(info: PropertyInfo) -> str:
    """What its values are parsed as; "" for entities and texts."""
    kind = values.kind_of(info.datatype)
    return "number" if kind == "duration" else kind


class TypedCells:
    """A field as values in the form and scale that the KB gives one property."""

    def __init__(self, cells: Cells, info: PropertyInfo, reading: FieldReading) -> None:
        self.reading, self._unit, self._texts = reading, _unit_of(info), cells.texts
        self._parser = _parser(cells, kind_of(info), reading)
        self._is_an_end = _names_an_end(info.label or local_name(info.iri))

    @property
    def has_units(self) -> bool:
        """Whether the field's numbers have a unit where the KB's have none."""
        return not self._unit and self._parser.has_units

    def value(self, row: int) -> Value | None:
        parsed = self.parsed(row)
        return parsed.value if parsed else None

    def parsed(self, row: int) -> Parsed | None:
        if not (found := self._parser.row(row)):
            return None
        if len(found) > 1 and isinstance(number := found[0].value, Number) and not number.unit:
            # In "82 laps, 310 km" the bare number counts something else.
            found = [one for one in found if _measures(one.value, self._unit or self.reading.unit)] or found
        if isinstance(number := found[0].value, Number):
            return self._in_scale(found) if number.unit or not self._parser.has_units else None
        if not self.reading.end and not (self._is_an_end and isinstance(found[0].value, Range)):
            first = found[0].value
            return found[0]._replace(value=first.low) if isinstance(first, Range) else found[0]
        last = ("\n" in self._texts[row] and self._parser.last_period(row)) or found[-1]
        end = last.value.high if isinstance(last.value, Range) else last.value if len(found) > 1 else None
        return last._replace(value=end) if end else None

    def _in_scale(self, found: list[Parsed]) -> Parsed | None:
        """Of a figure and its conversion, the one in the KB's own unit, which has been rounded least."""
        wanted, chosen = self._unit or self.reading.unit, found[0]
        for other in found[1:2]:
            if (
                isinstance(other.value, Number)
                and _is_in(other.value, wanted)
                and values.agree(other.value, chosen.value, values.ROUGH)
            ):
                chosen = chosen._replace(value=other.value)
        number = chosen.value
        scaled = (
            scales.in_scale(number, self._unit, self.reading.unit, self.reading.factor)
            if isinstance(number, Number)
            else None
        )
        return chosen._replace(value=scaled) if scaled else None


@lru_cache(maxsize=1024)
def _names_an_end(label: str) -> bool:
    """Such a property is never the start of a period, though a careless graph may have taken it so."""
    return not _ENDS.isdisjoint(values.name_words(readable(label)))


def _measures(value: Value, unit: str) -> bool:
    return isinstance(value, Number) and bool(unit and value.unit) and values.convert(value, unit) is not None


def _is_in(number: Number, unit: str) -> bool:
    """The base unit, "", is met by any metric one."""
    if not unit:
        return bool(number.unit) and number.unit in scales.metric_units_like(number.unit)
    return bool(number.unit) and values.convert(number, unit) == Number(number.amount, unit)


def _unit_of(info: PropertyInfo) -> str:
    return values.SECOND if values.kind_of(info.datatype) == "duration" else scales.unit_of(info)


def possible_readings(
    cells: Cells, info: PropertyInfo, known: Mapping[int, Known], elsewhere: Sequence[Known]
) -> list[TypedCells]:
    """The ways to read a field as a typed property, the plainest first. None if it has no such values."""
    kind = kind_of(info)
    if (kind,) not in cells.parsers:
        cells.parsers[kind,] = [
            reading for reading in _notations(cells, kind) if _reads(cells, kind, reading)
        ]
    readings: list[FieldReading] = cells.parsers[kind,]
    if kind == "number":
        readings = [_with_scale(cells, info, reading, known, elsewhere) for reading in readings]
    return [TypedCells(cells, info, reading) for reading in readings]


def _notations(cells: Cells, kind: str) -> list[FieldReading]:
    if kind != "boolean" and cells.share(_DIGIT.search) <= _TYPED_SHARE:
        return []
    if (
        kind == "number"
        and not cells.notation.decimal
        and cells.share(lambda text: "." in text or "," in text)
    ):
        return [FieldReading(decimal=mark) for mark in ".,"]
    if kind != "date":
        return [FieldReading()]
    if cells.share(_DATE_LIKE.search) <= _TYPED_SHARE / 2:
        return []
    is_open = cells.notation.day_first is None and cells.share(_NUMERIC_DATE.match)
    return [
        FieldReading(day_first=day_first, last_year=year, end=end)
        for day_first in ((None, True, False) if is_open else (None,))
        for year in (_LAST_YEARS if cells.share(_SHORT_YEAR.fullmatch) else _LAST_YEARS[:1])
        for end in ((False, True) if has_periods(cells) else (False,))
    ]


def _some_rows(cells: Cells) -> list[int]:
    return list(cells.texts)[:: len(cells.texts) // 12 + 1]


def _reads(cells: Cells, kind: str, reading: FieldReading) -> bool:
    parser, rows = _parser(cells, kind, reading), _some_rows(cells)
    return sum([bool(parser.row(row)) for row in rows]) > _TYPED_SHARE * len(rows)


def has_periods(cells: Cells) -> bool:
    parser, rows = _parser(cells, "date", FieldReading()), _some_rows(cells)
    periods = [any(isinstance(each.value, Range) for each in parser.row(row)) for row in rows]
    return sum(periods) > 0.3 * len(rows)


def _with_scale(
    cells: Cells,
    info: PropertyInfo,
    reading: FieldReading,
    known: Mapping[int, Known],
    elsewhere: Sequence[Known],
) -> FieldReading:
    parser, unit = _parser(cells, "number", reading), _unit_of(info)
    pairs = []
    for row, own in known.items():
        if row in cells.texts and (found := parser.row(row)) and isinstance(number := found[0].value, Number):
            pairs.append((number, own.values))
            if len(pairs) == _PAIRS_READ:
                break
    factor = scales.fitted_factor([pair for pair in pairs if not pair[0].unit], unit)
    if unit:
        return replace(reading, factor=factor)
    measured = [
        p.value
        for row in _some_rows(cells)
        for p in parser.row(row)[:1]
        if isinstance(p.value, Number) and p.value.unit
    ]
    implied = scales.fitted_unit([pair for pair in pairs if pair[0].unit]) if measured else ""
    if implied is None:
        implied = _unit_by_size(measured, elsewhere)
    return replace(reading, factor=factor, unit=implied)


def _unit_by_size(numbers: list[Number], elsewhere: Sequence[Known]) -> str:
    """With no fact to compare: the base unit, unless another makes the numbers clearly more like the KB's."""
    usual = _size(value for known in elsewhere for value in known.values)
    written = Counter(number.unit for number in numbers).most_common(1)[0][0]
    distances = {"": math.inf}
    for unit in ("", written, *scales.metric_units_like(written)) if usual is not None else ():
        size = _size(scales.in_scale(number, "", unit, 1.0) for number in numbers if number.unit == written)
        distances[unit] = (
            math.inf if size is None or usual is None else abs(size - usual) + _CLEARLY * bool(unit)
        )
    return min(distances, key=distances.__getitem__)


def _size(found: Iterable[Value | None]) -> float | None:
    sizes = [math.log10(abs(value.amount)) for value in found if isinstance(value, Number) and value.amount]
    return median(sizes) if sizes else None
