"""A column's cells as the numbers, dates or ranges that its rule asks for. `column_type` reads each text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from factmill.extractors.tables import pieces
from factmill.extractors.tables.rules import RANGE, ColumnRule
from factmill.model import values, vocab
from factmill.model.values import Date, Number, Range, Term, Text, Value
from factmill.pages.tables.table import Cell, Column

AMBIGUOUS = "can be read in two ways"

_LISTED_YEARS = re.compile(r"[,;] | ?/ ?(?=\d{4})")
_MOST_LINES_OF_A_DATE = 3


class CellReading(NamedTuple):
    """One value of a cell, or why it has none, or only its text."""

    term: Term | None
    error: str = ""
    is_end: bool = False
    """It is the end of a range."""
    confidence: float = 1.0
    scope: str = ""
    """The time that it gives its row, if its column has that role."""


Readings = list[list[CellReading]]
"""For each cell."""


def text_reading(text: str, language: str = "", datatype: str = "") -> CellReading:
    return CellReading(values.write(Text(text, language), datatype))


class TypedColumn:
    def __init__(
        self, cells: Sequence[Cell], column: Column, rule: ColumnRule, lang: str, url: str = ""
    ) -> None:
        self._rule = rule
        self._lines = [pieces.lines(cell) for cell in cells]
        kind = RANGE if rule.datatype == RANGE else values.kind_of(rule.datatype)
        # A cell's later lines are often remarks, so only its first value decides the kind.
        as_dates = values.ColumnType("date", notation=values.Notation(lang))
        firsts = (_rejoined(own, as_dates)[0] for own in self._lines if own)
        self._type = values.column_type(firsts, column.path, lang, kind=kind, unit=rule.unit, url=url)

    def is_typed(self) -> bool:
        return self._type.kind not in ("", values.IDENTIFIER)

    def readings(self, usual_unit: str = "") -> Readings:
        """All numbers are put in one unit: the rule's, else `usual_unit`, else the column's commonest."""
        texts = [_value_texts(own, self._type) for own in self._lines]
        found = {text: self._type.read(text) for text in dict.fromkeys(text for own in texts for text in own)}
        writer = _Writer(self._rule, self._type, list(found.values()), usual_unit)
        read = {text: writer.readings(text, value) for text, value in found.items()}
        return [_without_remarks([reading for text in own for reading in read[text]]) for own in texts]


def _value_texts(lines: list[str], column: values.ColumnType) -> list[str]:
    """Mostly a line is a value, but a date may be broken over lines, and years may be listed on one."""
    texts: list[str] = []
    for line in _rejoined(lines, column):
        lists_years = column.kind == "date" and line[:4].isdigit() and column.read(line) is None
        texts += _LISTED_YEARS.split(line) if lists_years else [line]
    return texts


def _rejoined(lines: list[str], column: values.ColumnType) -> list[str]:
    """Numbers are never joined: 100 above 200 is not 100 200."""
    if 1 < len(lines) <= _MOST_LINES_OF_A_DATE:
        whole = column.read(joined := " ".join(lines))
        if (isinstance(whole, Range) or (isinstance(whole, Date) and whole.month)) and not all(
            map(column.read, lines)
        ):
            return [joined]
    return lines


def _without_remarks(readings: list[CellReading]) -> list[CellReading]:
    """Beside a value, a line that is none is a remark on it and no error."""
    return [reading for reading in readings if reading.term] or readings[:1]


class _Writer:
    """Gives the values of one column one unit and one datatype."""

    def __init__(
        self, rule: ColumnRule, column: values.ColumnType, found: Sequence[Value | None], unit: str
    ) -> None:
        self._rule, self._column = rule, column
        self._datatype = "" if rule.datatype == RANGE else rule.datatype
        numbers = [value for value in found if isinstance(value, Number)]
        self._unit = rule.unit or _common_unit(numbers, unit)
        converted = (values.convert(number, self._unit) if number.unit else number for number in numbers)
        fractions = any(number and number.amount != number.amount.to_integral_value() for number in converted)
        self._number_type = self._datatype or (vocab.XSD_DECIMAL if fractions else "")

    def readings(self, text: str, value: Value | None) -> list[CellReading]:
        if value is None:
            return [self._unread(text)]
        scope = values.scope_of(value) if self._rule.role == "scope" else ""
        if not isinstance(value, Range):
            return [self._written(value, text)._replace(scope=scope)]
        if self._rule.end:
            end = [self._written(value.high, text)._replace(is_end=True)] if value.high else []
            return [self._written(value.low, text)._replace(scope=scope), *end]
        if scope:
            return [CellReading(values.write(value), scope=scope)]
        if isinstance(value.low, Number) and not self._rule.datatype:
            return [text_reading(text)]  # It may as well be a score or a telephone number.
        term = values.write(value, self._datatype)
        return [CellReading(term, "" if term else "a range, and the rule has no `end`")]

    def _unread(self, text: str) -> CellReading:
        """Under a rule's datatype it is left out. Otherwise it stays text."""
        is_ambiguous = self._column.is_ambiguous(text)
        if self._rule.datatype:
            return CellReading(None, AMBIGUOUS if is_ambiguous else f"not a {self._column.kind}")
        return text_reading(text)._replace(error=AMBIGUOUS if is_ambiguous else "")

    def _written(self, value: Value, text: str) -> CellReading:
        if isinstance(value, Number) and value.unit and not self._rule.unit:
            if value.unit == values.PERCENT and self._datatype.lower().endswith("integer"):
                return CellReading(None, "a percentage, not a count")
            if not (converted := values.convert(value, self._unit or value.unit)):
                # As a plain triple, £5 would pass for $5.
                return CellReading(None, "not in the column's unit") if self._datatype else text_reading(text)
            value = converted
        datatype = self._number_type if isinstance(value, Number) else self._datatype
        term = values.write(value, datatype, self._rule.unit)
        return CellReading(term, "" if term else "does not fit the datatype or unit")


def _common_unit(numbers: Sequence[Number], preferred: str) -> str:
    """The commonest unit, or the preferred one if that measures the same."""
    units = Counter(number.unit for number in numbers if number.unit)
    commonest = units.most_common(1)[0][0] if units else ""
    return (
        preferred
        if commonest and values.dimension_of(preferred) == values.dimension_of(commonest)
        else commonest
    )
