"""A column's cells in each of the ways that they could be compared with known facts."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key
from factmill.model import values
from factmill.model.iri import dbpedia_iri
from factmill.model.values import Date, Notation, Number, Range, Value
from factmill.pages.tables.table import Table

T = TypeVar("T")

_SEPARATOR = re.compile(r"\n|[;|/•·]|, | & | and ")
_BRACKETED = re.compile(r"\(([^()]{2,})\)")
_LETTERS = re.compile(r"[^\W\d_]")
_YEAR = re.compile(r"(?<![\d.,])(?:1\d|20)\d\d(?![\d]|[.,]\d)")
_SHORT_YEAR = re.compile(r"(\d\d?[/.\-]\w{1,3}[/.\-])(\d\d)", re.A)
_LAST_YEARS = (2039, 1999)
"""Where the hundred years may end that a two-digit year lies in. The KB's dates decide."""
_LONGEST = 300
"""A longer cell is prose, and neither names a thing nor states one value."""
_GLANCE = 24


def split(text: str) -> list[str]:
    """The values of a cell that lists several."""
    parts = (values.without_suffix(part.strip(" *†")) for part in _SEPARATOR.split(text))
    return [part for part in dict.fromkeys(parts) if not values.is_blank(part)]


class Naming(NamedTuple):
    keys: tuple[str, ...]
    """The name keys of a cell: whole, part by part, and what it has in brackets."""
    entities: frozenset[str]
    """Those that bear one of these names, in any language or as an alias."""


class Cells:
    """One column. Rows are counted in the table's body, and each list has an item for every one."""

    def __init__(self, kb: KnowledgeBase, table: Table, index: int, lang: str) -> None:
        self.index = index
        self.position = table.columns[index].position
        self.header = " ".join(table.columns[index].path)
        self.cells = [row.cells[index] for row in table.rows]
        self.texts = ["" if len(t) > _LONGEST or values.is_blank(t) else t for t in table.values(index)]
        self.rows = [row for row, text in enumerate(self.texts) if text]
        self.filled = len(self.rows)
        self._glance = [self.texts[row] for row in self.rows[:: self.filled // _GLANCE + 1]]
        self._kb, self._lang = kb, lang
        self._namings: dict[str, Naming] = {}

    def _share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in self._glance) / max(len(self._glance), 1)

    @cached_property
    def distinct(self) -> float:
        """The share of its filled cells that are not repeats."""
        return len(set(self.texts) - {""}) / max(self.filled, 1)

    @cached_property
    def wordy(self) -> float:
        """The share of its filled cells that have words and are no typed value."""
        return self._share(lambda text: _LETTERS.search(text) and not values.parse(text, self._lang or "en"))

    @cached_property
    def long_winded(self) -> float:
        """The share of its filled cells that are more like a sentence or an address than a name."""
        return self._share(lambda text: text.count(" ") > 4)

    @cached_property
    def has_periods(self) -> bool:
        return self._share(lambda text: isinstance(self._date(text, _LAST_YEARS[0]), Range)) > 0.3

    @cached_property
    def links(self) -> list[dict[str, str]]:
        """The KB's entities that each cell links to, with the text of the link."""
        written = [
            {
                dbpedia_iri(a.title, a.lang) if a.title else a.href: a.text
                for a in (cell.links if cell else ())
            }
            for cell in self.cells
        ]
        known = self._kb.resolve(iri for links in written for iri in links)
        return [{known[iri]: text for iri, text in links.items() if iri in known} for links in written]

    def naming(self, row: int) -> Naming:
        text = self.texts[row]
        if text not in self._namings:
            keys = tuple(dict.fromkeys(map(name_key, [text, *split(text), *_BRACKETED.findall(text)])))
            named = (found.iri for name in self._kb.lookup(keys).values() for found in name.candidates)
            self._namings[text] = Naming(keys, frozenset(named))
        return self._namings[text]

    @cached_property
    def _notations(self) -> list[Notation]:
        """One, unless neither the column nor the language settles its marks: then the KB has to."""
        notation = values.column_notation(self.texts, self._lang)
        marked = any("." in text or "," in text for text in self.texts)
        return [notation._replace(decimal=m) for m in ".,"] if marked and not notation.decimal else [notation]

    def _read(self, parse: Callable[[str], T | None]) -> list[list[T | None]]:
        """The column's one reading by `parse`, or none if that fails on most cells."""
        return [[parse(text) if text else None for text in self.texts]] if self._share(parse) > 0.4 else []

    def parsed(self, kind: str) -> Sequence[Sequence[Value | None]]:
        return self._read(lambda text: values.parse_with(text, self._notations[0], kind))

    @cached_property
    def numbers(self) -> list[list[Number | None]]:
        """The column as numbers, once for each notation that it could be in."""
        unit = values.header_unit(self.header)

        def reader(notation: Notation) -> Callable[[str], Number | None]:
            return lambda text: _only(
                Number, values.parse_with(text.partition("\n")[0], notation, "number", unit)
            )

        return [reading for notation in self._notations for reading in self._read(reader(notation))]

    @cached_property
    def dates(self) -> list[list[Date | None]]:
        """The column as dates: periods by their starts and by their ends, short years in each century."""

        def reader(last_year: int, end: bool) -> Callable[[str], Date | None]:
            return lambda text: _side(self._date(text, last_year), end)

        last_years = _LAST_YEARS if self._share(_SHORT_YEAR.fullmatch) else _LAST_YEARS[:1]
        readers = [reader(year, end) for year in last_years for end in (False, True)[: 1 + self.has_periods]]
        return [reading for parse in readers for reading in self._read(parse)]

    def _date(self, text: str, last_year: int) -> Value | None:
        notation = self._notations[0]
        if short := _SHORT_YEAR.fullmatch(text):
            text = f"{short[1]}{last_year - (last_year - int(short[2])) % 100}"
        if value := values.parse_with(text, notation, "date") or values.parse_with(text, notation, "range"):
            return value
        # Where day and month cannot be told apart, the year still can.
        years = _YEAR.findall(text) if len(text) < 30 else []
        return Date(int(years[0])) if len(years) == 1 else None


def _only(kind: type[T], value: object) -> T | None:
    return value if isinstance(value, kind) else None


def _side(value: Value | None, end: bool) -> Date | None:
    if isinstance(value, Range):
        return _only(Date, value.high if end else value.low)
    return None if end else _only(Date, value)
