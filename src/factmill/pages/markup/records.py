"""The things that a page's markup describes, as records. Their nested nodes become label paths."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from factmill.model import values
from factmill.model.document import Document
from factmill.model.iri import local_name
from factmill.model.values.units import UNITS
from factmill.model.vocab import RDF_TYPE, SCHEMA
from factmill.pages.markup.items import MarkupStatement, read_markup
from factmill.pages.markup.vocabulary import CURRENCIES, PRICES
from factmill.pages.once import once_a_document
from factmill.pages.records import Block, Field, Record, Value, column_name
from factmill.pages.tables.table import Link

_DEEPEST = 4
_MOST_FIELDS = 2000
"""For one item. Nodes that share nodes could otherwise multiply its paths without end."""
_NAMES = ("name", "headline", "title", "label")
_NOT_OF_THE_ITEM = frozenset(("review", "comment", "itemListElement", "step", "recipeInstructions"))
_UNIT_CODES = {
    "MTR": "m", "CMT": "cm", "MMT": "mm", "KMT": "km", "INH": "in", "FOT": "ft", "SMI": "mi", "MTK": "m2",
    "FTK": "ft2", "KMK": "km2", "HAR": "ha", "KGM": "kg", "GRM": "g", "TNE": "t", "LBR": "lb", "ONZ": "oz",
    "LTR": "l", "MLT": "ml", "SEC": "s", "MIN": "min", "HUR": "h", "DAY": "days", "ANN": "years", "WTT": "W",
    "KWT": "kW", "KMH": "km/h", "CEL": "°C", "P1": "%",
}  # fmt: skip
"""The common ones of UN/CEFACT, which `unitCode` takes."""
_THREE_PLACES = re.compile(r"-?\d+\.\d{3}")


class ItemValue(NamedTuple):
    """One value of a record."""

    column: str
    path: tuple[str, ...]
    value: Value
    statements: Sequence[int]
    """Which of `Markup.statements` it stands for."""


class Thing(NamedTuple):
    item: str
    record: Record
    entries: list[ItemValue]


def find_markup_items(document: Document) -> Iterator[Block]:
    """One block for each set of classes. A column is the IRIs of the properties that lead to its values."""
    things = described_things(document) if document.kind == "html" else []
    shapes: dict[str, list[Thing]] = defaultdict(list)
    for thing in things:
        shapes["+".join(sorted(map(local_name, thing.record.types)))].append(thing)
    for shape, own in shapes.items():
        records = [thing.record for thing in own]
        yield Block("markup", f"markup:{shape}", records, records[0].locator)


@once_a_document
def described_things(document: Document) -> list[Thing]:
    """Every item that is neither furniture nor a node. Its record's locator is its own."""
    markup = read_markup(document)
    graph = _Graph(markup.statements, markup.nodes)
    return [graph.thing(item) for item in graph.items if item not in markup.nodes]


class _Graph:
    def __init__(self, statements: Sequence[MarkupStatement], nodes: frozenset[str]) -> None:
        self._statements, self._nodes = statements, nodes
        self.items: dict[str, dict[str, list[int]]] = {}
        """The statements of each item, by the local name of their property."""
        for number, statement in enumerate(statements):
            if not statement.is_furniture:
                name = (
                    "" if statement.triple.predicate == RDF_TYPE else local_name(statement.triple.predicate)
                )
                self.items.setdefault(statement.triple.subject, {}).setdefault(name, []).append(number)

    def thing(self, item: str) -> Thing:
        own = self.items[item]
        entries = list(islice(self._entries(item, (), ()), _MOST_FIELDS))
        fields: dict[str, Field] = {}
        for entry in entries:
            fields.setdefault(entry.column, Field(entry.column, entry.path, [])).values.append(entry.value)
        named = {field.path: field.column for field in fields.values()}
        element = self._statements[next(iter(own.values()))[0]].triple.element
        record = Record(
            list(fields.values()),
            f"item={item.replace(';', '%3B').replace('xpath=', 'xpath%3D')};xpath={element.xpath_path()}",
            name=next((named[name,] for name in _NAMES if (name,) in named), ""),
            link=next(iter(self._addresses(item)), ""),
            types=tuple(self._statements[number].term.object for number in own.get("", ())),
        )
        return Thing(item, record, entries)

    def _entries(self, item: str, iris: tuple[str, ...], path: tuple[str, ...]) -> Iterator[ItemValue]:
        for name, numbers in self.items[item].items():
            if not name or (name in CURRENCIES and not PRICES.isdisjoint(self.items[item])):
                continue
            for number in numbers:
                statement = self._statements[number]
                below = (*iris, statement.triple.predicate), (*path, name)
                target = "" if statement.term.datatype else statement.term.object
                if target in self._nodes and target in self.items:
                    if name not in _NOT_OF_THE_ITEM and len(path) < _DEEPEST:
                        yield from self._of_node(target, *below)
                elif value := self._value(item, name, statement):
                    currency = self._numbers(item, *CURRENCIES) if name in PRICES else []
                    yield ItemValue(column_name(below[0]), below[1], value, [number, *currency])

    def _of_node(self, node: str, iris: tuple[str, ...], path: tuple[str, ...]) -> Iterator[ItemValue]:
        """A quantity is one value with its unit, and a name with a value is a field of that name."""
        if "value" not in self.items[node]:
            yield from self._entries(node, iris, path)
            return
        code = self._text(node, "unitCode")
        unit = _UNIT_CODES.get(code) or self._text(node, "unitText", *CURRENCIES) or code
        if label := self._text(node, "name", "propertyID"):
            iris, path = (*iris, label), (*path, label)
        whole = [number for name, numbers in self.items[node].items() if name for number in numbers]
        for number in self.items[node]["value"]:
            if value := self._value(node, "value", self._statements[number]):
                value.text = f"{_unmistakable(value.text)} {unit}" if unit else value.text
                yield ItemValue(column_name(iris), path, value, whole)

    def _value(self, item: str, name: str, statement: MarkupStatement) -> Value | None:
        term, locator = statement.term, f"xpath={statement.triple.element.xpath_path()}"
        if not term.datatype:
            return self._reference(term.object, locator)
        if values.kind_of(term.datatype) != "number":
            return Value(term.object, locator)
        currency = self._text(item, *CURRENCIES) if name in PRICES else ""
        unit = currency or (UNITS[term.unit].symbol if term.unit in UNITS else "")
        return Value(f"{_unmistakable(term.object)} {unit}".strip(), locator)

    def _reference(self, target: str, locator: str) -> Value | None:
        """Another thing is given by its name, with its addresses as links."""
        if target.startswith(SCHEMA):
            return Value(local_name(target), locator)
        is_thing = target in self.items
        text = (self._text(target, *_NAMES) if is_thing else "") or (
            "" if target.startswith("_:") else target
        )
        addresses = self._addresses(target) if is_thing else [target]
        return Value(text, locator, tuple(Link(text, href) for href in addresses)) if text else None

    def _addresses(self, item: str) -> list[str]:
        linked = [self._statements[number].term.object for number in self._numbers(item, "url", "sameAs")]
        return [address for address in dict.fromkeys([*linked, item]) if address.startswith("http")]

    def _numbers(self, item: str, *names: str) -> list[int]:
        return [number for name in names for number in self.items[item].get(name, ())]

    def _text(self, item: str, *names: str) -> str:
        terms = (self._statements[number].term for number in self._numbers(item, *names))
        return next((term.object for term in terms if term.datatype), "")


def _unmistakable(number: str) -> str:
    """With a fourth place, 1.234 reads the same in every language."""
    return number + "0" if _THREE_PLACES.fullmatch(number) else number
