"""A column read as numbers, dates or ranges. The whole column decides how each cell is read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from factmill.extractors.tables import pieces
from factmill.extractors.tables.rules import RANGE, ColumnRule
from factmill.model import values, vocab
from factmill.model.values import Date, Number, Range, Term, Text, Value
from factmill.pages.tables.table import Cell, Column

AMBIGUOUS = "can be read in two ways"

_YEAR_HEADER = re.compile(r"\b(?:years?|ann[oi]|jahr|années?|años?|jaar)\b", re.I)
_YEAR = re.compile(r"[12]\d{3}(?!\d)")
_SEASON_HEADER = re.compile(r"\b(?:seasons?|stagion[ei]|saison|temporada|seizoen)\b", re.I)
_SEASON = re.compile(r"([12]\d{3})([–/-])(\d\d)(?= \(|$)")
_CODE = re.compile(r"0\d+")
_SEATS_HEADER = re.compile(r"\b(?:seats|seggi|sitze|sièges|escaños|zetels)\b", re.I)
_OUT_OF = re.compile(r" / \d[\d.,]*$")
_BETWEEN_YEARS = re.compile(r"[,;] | ?/ ?(?=\d{4})")
_ORDINAL = re.compile(r"[#=T]?(\d+)(?:st|nd|rd|th|[º°ª.=])?")
_ARROWS = "▲▼↑↓"
_CHANGE = re.compile(r"±|\+ ?/|Δ|\b(?:change|swing|growth|diff|variazione|cambio)", re.I)
_SCALES = {
    10**3: r"thousands?|migliaia|tausend|tsd|milliers|(?:[x×] ?)?1[., ]?000s?|['’]?000s?",
    10**6: r"millions?|milioni|millionen|mio|mln",
    10**9: r"billions?|miliardi|milliarden|milliards|bn",
}
_IN_SCALE = {
    # The word opens a bracket or follows "in" or a currency; "per 1,000" is a rate and no scale.
    scale: re.compile(rf"(?:[(\[]|\bin |(?:[$€£]|USD|EUR) ?)(?:{words})(?![\w.,]\w|\w)", re.I)
    for scale, words in _SCALES.items()
}
_TYPED_SHARE = 0.6


class Reading(NamedTuple):
    """One value of a cell, or why it has none, or only its text."""

    term: Term | None
    error: str = ""
    is_end: bool = False
    """It is the end of a range."""
    confidence: float = 1.0


Readings = list[list[Reading]]
"""For each cell."""


def text_reading(text: str, language: str = "", datatype: str = "") -> Reading:
    return Reading(values.write(Text(text, language), datatype))


class TypedColumn:
    def __init__(self, cells: Sequence[Cell], column: Column, rule: ColumnRule, lang: str) -> None:
        self.rule = rule
        self.datatype = "" if rule.datatype == RANGE else rule.datatype
        self.kind = RANGE if rule.datatype == RANGE else values.kind_of(self.datatype)
        self.unit = next(filter(None, map(values.header_unit, reversed(column.path))), rule.unit)
        self.scale = next((n for n, words in _IN_SCALE.items() if words.search(" ".join(column.path))), 1)
        self.is_change = _CHANGE.search(" ".join(column.path)) is not None
        self.noun = " " + column.header.partition(" ")[0].lower()
        self.counts_seats = _SEATS_HEADER.search(" ".join(column.path)) is not None
        lines = _with_seasons([pieces.lines(cell) for cell in cells], column.header)
        self.notation = values.column_notation((line for own in lines for line in own), lang)
        if not self.kind and self._holds_dates(lines, column.header):
            self.kind = "date"
        self.lines = [[item for line in self._rejoined(own) for item in self._items(line)] for own in lines]
        distinct = dict.fromkeys(line for own in self.lines for line in own)
        self.values = {line: self._scaled(self._parse(line), line) for line in distinct}

    def _holds_dates(self, lines: Sequence[list[str]], header: str) -> bool:
        """Whether a bare 1999 is a year here."""
        firsts = [own[0] for own in lines if own]
        if _YEAR_HEADER.search(header) and _most([_YEAR.match(line) for line in firsts]):
            return True
        others = [line for line in firsts if not _YEAR.fullmatch(line)]
        return 0 < len(others) < len(firsts) and _most(
            [isinstance(self._parse(o), Date) for o in others[:50]]
        )

    def is_typed(self) -> bool:
        firsts = [own[0] for own in self.lines if own]
        if any(map(_CODE.fullmatch, firsts)) and all(map(str.isdigit, firsts)):
            return False  # Beside 01234, 90210 is a code too.
        typed = sum(self.values[line] is not None or self._is_ambiguous(line) for line in firsts)
        return typed > _TYPED_SHARE * len(firsts)

    def readings(self, usual_unit: str = "") -> Readings:
        """RDF drops a number's unit, so all are put in one: the rule's, `usual_unit`, or the commonest."""
        numbers = [value for value in self.values.values() if isinstance(value, Number)]
        units = Counter(number.unit for number in numbers if number.unit)
        unit = (usual_unit or units.most_common(1)[0][0]) if units else ""
        found = {line: self._in_unit(value, unit) for line, value in self.values.items()}
        amounts = (value.amount for value in found.values() if isinstance(value, Number))
        fractions = not self.datatype and any(amount != amount.to_integral_value() for amount in amounts)
        read = {line: self._read(line, value, fractions) for line, value in found.items()}
        for line in () if self.rule.unit else _in_other_units(found):
            read[line] = [Reading(None, "not in the column's unit") if self.datatype else text_reading(line)]
        return [_without_asides([reading for line in own for reading in read[line]]) for own in self.lines]

    def _in_unit(self, value: Value | None, unit: str) -> Value | None:
        if isinstance(value, Number) and value.unit and not self.rule.unit:
            return values.convert(value, unit) or value
        return value

    def _scaled(self, value: Value | None, text: str) -> Value | None:
        """Under "Population (thousands)", unless the cell spells out a scale or unit of its own."""
        if self.scale > 1 and isinstance(value, Number) and not any(map(str.isalpha, text)):
            return Number(value.amount * self.scale, value.unit)
        return value

    def _rejoined(self, lines: list[str]) -> list[str]:
        """A date may be broken over lines. Numbers are not joined: 100 above 200 is not 100 200."""
        if 1 < len(lines) < 4:
            value = self._parse(joined := " ".join(lines))
            if isinstance(value, Range) or (isinstance(value, Date) and value.month):
                return [joined] if None in map(self._parse, lines) else lines
        return lines

    def _items(self, line: str) -> list[str]:
        """Years are often listed on one line, as in "2004, 2007"."""
        listed = self.kind == "date" and _YEAR.match(line) and self._parse(line) is None
        return _BETWEEN_YEARS.split(line) if listed else [line]

    def _parse(self, text: str) -> Value | None:
        if text.startswith(tuple(_ARROWS)):
            # Beside a level, such as a price, an arrow shows only its trend.
            falls, text = text[0] in "▼↓" and self.is_change, text.lstrip(_ARROWS + " ")
            text = f"-{text}" if falls and text[:1].isdigit() else text
        if self.kind in ("", "date") and (season := _SEASON.match(text)) and season[2] == "–":
            return values.parse_with(season[0], self.notation, RANGE)
        value = values.parse_with(text, self.notation, self.kind, self.unit)
        if value is None and self.kind == "number":
            # A place such as "3rd", a count that repeats its header ("20 seats"), or seats "20 / 150".
            ordinal = _ORDINAL.fullmatch(text)
            bare = ordinal[1] if ordinal else text.removesuffix(self.noun)
            bare = _OUT_OF.sub("", bare) if self.counts_seats else bare
            value = values.parse_with(bare, self.notation, self.kind, self.unit)
        if value is None and self.kind in ("number", "date", RANGE):
            other = values.parse_with(text, self.notation, "" if self.kind == RANGE else RANGE, self.unit)
            return other if self.kind == RANGE or isinstance(other, Range) else None
        return value

    def _is_ambiguous(self, text: str) -> bool:
        """For a text that could not be read: whether it could be, if its notation were known."""
        settled = self.notation._replace(decimal=self.notation.decimal or ".", day_first=True)
        return values.parse_with(text, settled, self.kind) is not None

    def _read(self, text: str, value: Value | None, fractions: bool) -> list[Reading]:
        if value is None and self._is_ambiguous(text):
            return [Reading(None if self.rule.datatype else text_reading(text).term, AMBIGUOUS)]
        if value is None:
            return [Reading(None, f"not a {self.kind}") if self.rule.datatype else text_reading(text)]
        if isinstance(value, Range) and self.rule.end:
            high = [self._write(value.high, fractions)._replace(is_end=True)] if value.high else []
            return [self._write(value.low, fractions), *high]
        if isinstance(value, Range) and isinstance(value.low, Number) and not self.rule.datatype:
            return [text_reading(text)]  # It may as well be a score or a telephone number.
        return [self._write(value, fractions)]

    def _write(self, value: Value, fractions: bool) -> Reading:
        datatype = vocab.XSD_DECIMAL if fractions and isinstance(value, Number) else self.datatype
        is_share = isinstance(value, Number) and value.unit == values.PERCENT
        if is_share and not self.rule.unit and datatype.lower().endswith("integer"):
            return Reading(None, "a percentage, not a count")
        if term := values.write(value, datatype, self.rule.unit):
            return Reading(term)
        if isinstance(value, Range):
            return Reading(None, "a range, and the rule has no `end`")
        return Reading(None, "does not fit the datatype or unit")


def _without_asides(readings: list[Reading]) -> list[Reading]:
    """Beside a value, a line that is none is a remark on it and no error."""
    return [reading for reading in readings if reading.term] or readings[:1]


def _most(flags: Sequence[object]) -> bool:
    return sum(map(bool, flags)) > len(flags) / 2


def _with_seasons(lines: list[list[str]], header: str) -> list[list[str]]:
    """`2008-09` and `2008/09` get a season's dash where the column shows that they are no months."""
    found = {match.group(1, 3) for own in lines for line in own if (match := _SEASON.match(line))}
    named = _YEAR_HEADER.search(header) or _SEASON_HEADER.search(header)
    if len(found) < (1 if named else 2) or any((int(year) + 1) % 100 != int(end) for year, end in found):
        return lines
    return [[_SEASON.sub(r"\1–\3", line) for line in own] for own in lines]


def _in_other_units(found: Mapping[str, Value | None]) -> list[str]:
    """The lines that could not be converted to the commonest unit: in RDF, £5 would pass for $5."""
    units = {line: value.unit for line, value in found.items() if isinstance(value, Number) and value.unit}
    usual = Counter(units.values()).most_common(1)
    return [line for line, unit in units.items() if unit != usual[0][0]]
