"""Records of one shape, turned into columns. Whatever is learned of a field is learned over its group."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from factmill.kb.interface import KnowledgeBase
from factmill.linking.resolve import resolver
from factmill.model import values
from factmill.model.values import Notation, name_key
from factmill.model.values.names import says_there_are_more
from factmill.pages.records import Record, Value
from factmill.pages.tables.table import Link

_SEPARATOR = re.compile(r"\n|[;|/•·]|,? (?:&|and) |, ")
_BRACKETED = re.compile(r"\(([^()]{2,})\)")
_LETTERS = re.compile(r"[^\W\d_]")
_LONGEST_LINE = 300
"""A longer line is prose, and neither names a thing nor states one value."""
_MOST_LINES = 200
_GLANCE = 24


@lru_cache(maxsize=1 << 14)
def split(text: str) -> tuple[str, ...]:
    """The values of a text that lists several."""
    parts = (values.without_suffix(part.strip(" *†,")) for part in _SEPARATOR.split(text))
    found = tuple(part for part in dict.fromkeys(parts) if not values.is_blank(part))
    return found[:-1] if len(found) > 1 and says_there_are_more(found[-1]) else found


def is_cut_short(text: str) -> bool:
    """Whether it is a list that ends in something like `and 2 more`."""
    *others, last = _SEPARATOR.split(text)
    return bool(others) and says_there_are_more(last.strip())


class Naming(NamedTuple):
    keys: tuple[str, ...]
    """The name keys of a cell: whole, part by part, and what it has in brackets."""
    entities: frozenset[str]
    """Those that it links to, or that bear one of these names in any language or as an alias."""


class Cells:
    """One field of all the records that have it, by the record's number in its group: its row."""

    def __init__(self, group: "Group", column: str, path: tuple[str, ...]) -> None:
        self.index = len(group.columns)
        self.column, self.path = column, path
        self.kb, self.lang, self.url = group.kb, group.lang, group.url
        self.is_named = bool(group.name_column)
        """The page shows what its records are about."""
        self.values: dict[int, list[Value]] = {}
        self.texts: dict[int, str] = {}
        self.parsers: dict[Hashable, Any] = {}
        """The ways in which it has been read as typed values, kept for the next property."""
        self._namings: dict[int, Naming] = {}

    def add(self, row: int, found: list[Value]) -> None:
        usable = [value for value in found[:_MOST_LINES] if _is_usable(value.text)]
        if usable:
            own = self.values[row] = self.values[row] + usable if row in self.values else usable
            self.texts[row] = own[0].text if len(own) == 1 else "\n".join([value.text for value in own])

    @property
    def label(self) -> str:
        return " ".join(self.path)

    @cached_property
    def glance(self) -> list[str]:
        """A few texts from all over it."""
        return list(self.texts.values())[:: len(self.texts) // _GLANCE + 1]

    def share(self, test: Callable[[str], object]) -> float:
        return sum([bool(test(text)) for text in self.glance]) / max(len(self.glance), 1)

    @cached_property
    def distinct(self) -> float:
        """The share of its cells that are not repeats."""
        return len(set(self.texts.values())) / max(len(self.texts), 1)

    @cached_property
    def wordy(self) -> float:
        """The share of its cells that have words and are no typed value."""
        return self.share(lambda text: _LETTERS.search(text) and not values.parse(text, self.lang or "en"))

    @cached_property
    def long_winded(self) -> float:
        """The share of its cells that are more like a sentence or an address than a name or a list."""
        return self.share(lambda text: any(part.count(" ") > 4 for part in split(text)[:2]))

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it only numbers or ranks the records."""
        first = list(self.texts.items())[:_GLANCE]
        return (
            len(first) > 3 and sum(text.rstrip(".") == str(row + 1) for row, text in first) > len(first) / 2
        )

    @cached_property
    def notation(self) -> Notation:
        return values.column_notation(list(self.texts.values())[:2000], self.lang)

    def links(self, row: int) -> list[Link]:
        return [link for value in self.values[row] for link in value.links]

    def linked(self, rows: Sequence[int]) -> dict[Link, str]:
        """The KB's entities that these rows' links lead to."""
        links = [link for row in rows for link in self.links(row)]
        return resolver(self.kb).linked(links) if links else {}

    def naming(self, row: int) -> Naming:
        if row not in self._namings:
            self.name_rows([row])
        return self._namings[row]

    def name_rows(self, rows: Iterable[int]) -> None:
        """Look up many at once, which is cheaper than one by one."""
        keys = {row: self.keys(row) for row in rows if row not in self._namings}
        found, linked = self.kb.lookup(key for own in keys.values() for key in own), self.linked(list(keys))
        for row, own in keys.items():
            named = [one.iri for key in own if key in found for one in found[key].candidates]
            named += [linked[link] for link in self.links(row) if link in linked]
            self._namings[row] = Naming(own, frozenset(named))

    def keys(self, row: int) -> tuple[str, ...]:
        return _keys(self.texts[row], *(link.text for link in self.links(row)))


@lru_cache(maxsize=1 << 12)
def _keys(text: str, *linked: str) -> tuple[str, ...]:
    names = [text, *split(text), *_BRACKETED.findall(text), *linked]
    names += [name.replace("&", "and") for name in names if "&" in name]
    own = list(map(name_key, names))
    return tuple(dict.fromkeys([*own, *(key.removeprefix("the ") for key in own)]))


def _is_usable(text: str) -> bool:
    if len(text) > _LONGEST_LINE:
        lines = text.split("\n")
        return len(lines) <= _MOST_LINES and max(map(len, lines)) <= _LONGEST_LINE
    return not values.is_blank(text)


class Group:
    """`title` has the words around the records. `columns` sets an order, else that of first occurrence."""

    def __init__(
        self,
        kb: KnowledgeBase,
        records: Sequence[Record],
        lang: str = "",
        title: str = "",
        url: str = "",
        columns: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        self.kb, self.records, self.lang, self.title, self.url = kb, records, lang, title, url
        self.columns: dict[str, Cells] = {}
        for column, path in (columns or {}).items():
            self.columns[column] = Cells(self, column, path)
        for row, record in enumerate(records):
            for field in record.fields:
                if field.column not in self.columns:
                    self.columns[field.column] = Cells(self, field.column, field.path)
                self.columns[field.column].add(row, field.values)

    def fields(self) -> list[Cells]:
        return [cells for cells in self.columns.values() if cells.texts]

    @cached_property
    def name_column(self) -> str:
        """The one that the page shows as the records' name, if any."""
        return next((record.name for record in self.records if record.name), "")
