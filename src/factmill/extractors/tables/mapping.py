"""The claims that rules make of one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from factmill.extractors.tables import pieces
from factmill.extractors.tables.columns import read_column
from factmill.extractors.tables.entities import Entities
from factmill.extractors.tables.patterns import best_fit, in_language
from factmill.extractors.tables.rule_choice import Binding, Plan
from factmill.extractors.tables.rules import HEADER_SCOPE, KB_SUBJECT, NO_SCOPE, ColumnRule
from factmill.extractors.tables.typed import CellReading
from factmill.matching.statements import RowSubject
from factmill.model import vocab
from factmill.model.claim import Claim
from factmill.model.iri import mint
from factmill.model.values import Term, label_time
from factmill.pages.tables.excerpt import excerpt_key
from factmill.pages.tables.table import Cell, Column, Row, Table

CELLS, ROWS, UNMAPPED = "cells", "rows", "unmapped"
"""Datasets: the values of mapped columns; what ties a row to its page; columns kept under their headers."""

FM_ROW, FM_PART, FM_GROUP = vocab.FM + "row", vocab.FM + "part", vocab.FM + "group"
FM_SECTION, FM_CAPTION = vocab.FM + "section", vocab.FM + "caption"

_SYMBOLS = {"%": " percent ", "#": " number ", "№": " number ", "±": " change ", "+/": " change "}


class Misread(NamedTuple):
    """A cell that its rule could not read."""

    kind: str
    header: str
    cell: Cell


@dataclass
class Mapped:
    claims: list[Claim] = field(default_factory=list)
    errors: list[Misread] = field(default_factory=list)


class _Record(NamedTuple):
    row: Row
    offset: int
    """Of its block, in `Table.columns`."""


class _Found(NamedTuple):
    binding: Binding
    cell: Cell
    reading: CellReading
    term: Term


def header_text(column: Column) -> str:
    return " / ".join(column.path)


def header_property(column: Column, base: str) -> str:
    """A property named from a column's headers: `Seats / % won` gives `…/property/seatsPercentWon`."""
    text = " ".join(column.path)
    for symbol, word in _SYMBOLS.items():
        text = text.replace(symbol, word)
    first, *rest = re.findall(r"[^\W_]+", text.lower())[:12] or [f"column{column.position}"]
    return mint(base, "property", first + "".join(word.capitalize() for word in rest))


def keeping(plan: Plan, table: Table, columns: Sequence[int], base: str) -> Plan:
    """The plan with these columns added, each under a property named from its header."""
    kept = [
        Binding(index, ColumnRule(header="", property=header_property(table.columns[index], base)), kept=True)
        for index in columns
    ]
    return plan._replace(bindings=plan.bindings + kept)


def map_table(
    table: Table, plan: Plan, entities: Entities, subjects: Mapping[int, RowSubject] | None = None
) -> Mapped:
    """`subjects` are the knowledge base's entities for the rows, by `Row.position`."""
    return _Mapper(table, plan, entities, subjects or {}).run() if plan.bindings else Mapped()


class _Mapper:
    def __init__(
        self, table: Table, plan: Plan, entities: Entities, subjects: Mapping[int, RowSubject]
    ) -> None:
        self.subjects = subjects if any(b.rule.role == KB_SUBJECT for b in plan.bindings) else None
        self.table = table
        self.plan = plan
        self.entities = entities
        self.document = entities.document
        self.page = entities.page()
        self.mapped = Mapped()

    def run(self) -> Mapped:
        offsets = range(0, len(self.table.columns), self.plan.block)
        records = [_Record(row, offset) for offset in offsets for row in self.table.rows if self._counts(row)]
        found: list[list[_Found]] = [[] for _ in records]
        for binding in self.plan.bindings:
            if binding.rule.role not in ("ignore", KB_SUBJECT):
                self._read(binding, records, found)
        for record, values in zip(records, found, strict=True):
            if values and self.subjects is None:
                self.mapped.claims += self._claims(record, values)
            elif self.subjects and not record.offset and (one := self.subjects.get(record.row.position)):
                self.mapped.claims += (
                    replace(claim, confidence=round(claim.confidence * one.probability, 4))
                    for claim in self._claims(record, values, one.iri)
                )
        return self.mapped

    def _counts(self, row: Row) -> bool:
        skipped = in_language(self.plan.rule.skip_rows, self.document.lang)
        first = next((cell.value for cell in row.cells if cell and any(map(str.isalpha, cell.value))), "")
        return not (skipped and best_fit(skipped, (first,)))

    def _read(self, binding: Binding, records: Sequence[_Record], found: list[list[_Found]]) -> None:
        column, rule = self.table.columns[binding.column], binding.rule
        if rule.role == "subject":
            rule = replace(rule, entity_class=rule.entity_class or self.plan.rule.row_class)
        elif rule.role == "scope":
            rule = replace(rule, datatype=rule.datatype or vocab.XSD_DATE)
        cells = {n: c for n, (row, at) in enumerate(records) if (c := row.cells[at + binding.column])}
        readings = read_column(list(cells.values()), column, rule, self.entities)
        for (number, cell), own in zip(cells.items(), readings, strict=True):
            for reading in dict.fromkeys(own):
                if reading.term:
                    found[number].append(_Found(binding, cell, reading, reading.term))
                if reading.error:
                    self.mapped.errors.append(Misread(reading.error, header_text(column), cell))

    def _claims(self, record: _Record, values: Sequence[_Found], entity: str = "") -> Iterator[Claim]:
        key = next((value for value in values if value.binding.rule.role == "subject"), None)
        node = self._node(record)
        if entity:
            subject = entity
        elif key:
            subject = self._subject(key)
            yield from self._introduce(subject, key)
        elif self.plan.rule.about == "page":
            subject = self.page
            yield from self._type(subject, values[0].cell, is_node=False)
        else:
            subject = node
            yield from self._place(node, record.row, values[0].cell)
        scope = next(
            (v.reading.scope for v in values if v.binding.rule.role == "scope" and v.reading.scope), ""
        )
        parts: dict[str, str] = {}
        for value in values:
            part = value.binding.part
            if part and part not in parts:
                parts[part] = self._node(record, "part", part)
                yield self._about(subject, FM_PART, Term(parts[part]), value.cell, is_node=subject == node)
                yield self._about(parts[part], value.binding.rule.per, _string(part), value.cell)
            if value.binding.rule.property:
                yield self._value(parts.get(part, subject), value, scope, bool(part) or subject == node)

    def _node(self, record: _Record, *more: str) -> str:
        block = f"-{record.offset // self.plan.block}" if record.offset else ""
        place = (self.document.version, self.table.index, f"{record.row.position}{block}")
        return self.document.mint(self.entities.base, "row", *place, *more)

    def _subject(self, key: _Found) -> str:
        """A name that is no known entity is minted, so that identity resolution can still join it."""
        if not key.term.datatype:
            return key.term.object
        # The whole text, since "Paris (Texas)" and "Paris (France)" differ only in their brackets.
        return self.document.mint(self.entities.base, "entity", key.cell.value.replace("\n", " "))

    def _introduce(self, subject: str, key: _Found) -> Iterator[Claim]:
        yield from self._type(subject, key.cell, is_node=False)
        if key.term.datatype and key.binding.rule.property != vocab.RDFS_LABEL:
            yield self._about(subject, vocab.RDFS_LABEL, key.term, key.cell, is_node=False)
        if self.plan.rule.link:
            yield self._about(self.page, self.plan.rule.link, Term(subject), key.cell, is_node=False)

    def _type(self, subject: str, cell: Cell, *, is_node: bool) -> Iterator[Claim]:
        if self.plan.rule.row_class:
            yield self._about(subject, vocab.RDF_TYPE, Term(self.plan.rule.row_class), cell, is_node=is_node)

    def _place(self, node: str, row: Row, cell: Cell) -> Iterator[Claim]:
        """What tells a row from those of the page's other tables and groups."""
        rule = self.plan.rule
        yield self._about(self.page, rule.link or FM_ROW, Term(node), cell, is_node=False)
        yield from self._type(node, cell, is_node=True)
        if section := self.table.grid.section:
            yield self._about(node, FM_SECTION, _string(" / ".join(section)), cell)
        if self.table.title:
            yield self._about(node, FM_CAPTION, _string(self.table.title), cell)
        if row.group:
            names = pieces.names(row.group, strict=True)
            linked = self.entities.linked(names)
            for name in names:
                term = Term(linked[name]) if name in linked else _string(name.text)
                yield self._about(node, rule.group or FM_GROUP, term, row.group)

    def _about(self, subject: str, predicate: str, term: Term, cell: Cell, *, is_node: bool = True) -> Claim:
        return Claim(
            subject,
            predicate,
            term.object,
            term.datatype,
            term.language,
            ROWS,
            is_node,
            term.unit,
            term.precision,
            rule=self.plan.rule.name or "row",
            locator=self.table.locator(cell),
            excerpt=excerpt_key(self.table, cell.row),
            found=cell.text,
        )

    def _value(self, subject: str, value: _Found, scope: str, is_node: bool) -> Claim:
        rule, column = value.binding.rule, self.table.columns[value.binding.column]
        term = value.term
        if rule.role == "subject":
            term = _string(pieces.names(value.cell, strict=False)[0].text)
        predicate = rule.end if value.reading.is_end else rule.property
        claim = self._about(subject, predicate, term, value.cell, is_node=is_node)
        claim.dataset = UNMAPPED if value.binding.kept else CELLS
        claim.rule = header_text(column) or f"column {column.position}"
        claim.confidence = value.reading.confidence
        claim.scope = self._scope(rule, column, scope)
        return claim

    def _scope(self, rule: ColumnRule, column: Column, of_row: str) -> str:
        """A time that the rule gives outranks one in the header, and that one the row's."""
        if rule.scope == NO_SCOPE or (rule.role != "value" and not rule.scope):
            return ""
        if rule.scope not in ("", HEADER_SCOPE):
            return str(rule.scope)
        stated = (label_time(header, self.document.lang) for header in reversed(column.path))
        return next(filter(None, stated), of_row)


def _string(text: str) -> Term:
    return Term(text, vocab.XSD_STRING)
