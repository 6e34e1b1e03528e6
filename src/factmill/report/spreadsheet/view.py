"""A class's entities as rows: what the knowledge base had, and what a run adds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import ADDED
from factmill.kb.sheets.layout import read_column
from factmill.kb.sheets.stored import FILLED_ROW, KNOWN_ROW, NEW_ROW, STATUS, SheetClass, SheetColumn
from factmill.model import period, values
from factmill.model.claim import CONFLICT, UPDATE, Claim, Evidence, Fact
from factmill.model.decision import REVIEW
from factmill.model.iri import local_name
from factmill.model.values import ColumnType, name_key
from factmill.model.values.units import UNITS
from factmill.model.vocab import RDFS_LABEL
from factmill.report.spreadsheet.style import ColumnStyle, Typed
from factmill.sources.spreadsheets.sheet import BLANK, Sheet, SheetCell
from factmill.store.run import RunFolder

SEPARATOR = " | "


class Filled(NamedTuple):
    """A cell that the run fills, or a value that it found against a given one."""

    text: str
    value: Typed
    facts: Sequence[Fact]
    replaces: str = ""
    """The given text, where a person decided against it."""


@dataclass
class ViewRow:
    cells: list[SheetCell | Filled]
    status: str
    """Empty for a row that is no entity, such as a total."""
    position: int | None = None
    """In the given sheet."""
    name: str = ""
    disputed: dict[int, list[Filled]] = field(default_factory=dict)
    """By column: the updates and conflicts. The cell itself stays as it was."""


@dataclass
class View:
    name: str
    headers: list[str]
    rows: list[ViewRow]
    origin: SheetClass | None = None

    @property
    def status_header(self) -> str:
        taken = set(map(name_key, self.headers))
        names = (STATUS, f"factmill {STATUS}", *(f"factmill {STATUS} {n}" for n in range(2, len(taken) + 3)))
        return next(name for name in names if name not in taken)


class _Column(NamedTuple):
    property: str
    style: ColumnStyle
    scope: str = ""
    links_by_id: bool = False


class Views:
    """Reads the run's facts once, for any number of classes."""

    def __init__(self, run: RunFolder, kb: KnowledgeBase | None) -> None:
        self._kb = kb
        self._found: defaultdict[str, defaultdict[str, list[Fact]]] = defaultdict(lambda: defaultdict(list))
        self.typed: defaultdict[str, list[str]] = defaultdict(list)
        """The subjects that the run gives each class."""
        for fact in run.facts.facts():
            if not fact.node:
                self._found[fact.subject][_as_column(fact.predicate)].append(fact)
                if fact.predicate in roles.TYPES and fact.status != CONFLICT:
                    self.typed[fact.object].append(fact.subject)

    def of_sheet(self, sheet: Sheet, stored: SheetClass) -> View:
        columns = [_sheet_column(sheet, stored, column) for column in stored.columns]
        members = self._members(stored.iri)
        rows = []
        for position, cells in enumerate(sheet.rows[stored.header_rows[1] :], stored.header_rows[1]):
            given = [cells[c.position] if c.position < len(cells) else BLANK for c in stored.columns]
            if iri := stored.entities.get(position):
                rows.append(self._row(iri, given, columns, position))
            elif any(cell.text.strip() for cell in given):
                rows.append(ViewRow(list(given), "", position))
        blanks = [BLANK] * len(columns)
        new = [self._row(iri, blanks, columns) for iri in members - set(stored.entities.values())]
        return View(stored.name, [c.header for c in stored.columns], [*rows, *_in_order(new)], stored)

    def of_class(self, iri: str) -> View:
        members = self._members(iri)
        known: dict[str, list[Claim]] = {}
        if self._kb:
            known = self._kb.facts(members)
        used = Counter(
            property
            for member in members
            for property in {
                *(_as_column(c.predicate) for c in known.get(member, ())),
                *self._found.get(member, ()),
            }
            if property not in (*roles.TYPES, *roles.IDENTITY, RDFS_LABEL)
        )
        properties = [RDFS_LABEL, *sorted(used, key=lambda property: (-used[property], property))]
        infos = self._kb.properties(properties) if self._kb else {}
        units = [infos[p].unit if p in infos else "" for p in properties]
        columns = [
            _Column(p, ColumnStyle(ColumnType(unit=u), [])) for p, u in zip(properties, units, strict=True)
        ]
        rows = []
        for member in members:
            given = [self._given(member, known.get(member, ()), column) for column in columns]
            row = self._row(
                member, [SheetCell(member, member), *given], [_Column("", columns[0].style), *columns]
            )
            row.status = row.status if member not in known else FILLED_ROW if _has_filled(row) else KNOWN_ROW
            rows.append(row)
        names = self._kb.display_names([iri, *properties]) if self._kb else {}
        headers = [names.get(p) or local_name(p) for p in properties[1:]]
        headers = [
            f"{h} ({UNITS[u].symbol})" if u in UNITS else h for h, u in zip(headers, units[1:], strict=True)
        ]
        rows.sort(key=lambda row: (row.status == NEW_ROW, row.name, row.cells[0].text))
        return View(names.get(iri) or local_name(iri), _distinct(["iri", "name", *headers]), rows)

    def _members(self, iri: str) -> set[str]:
        """Also notes what `kb add` brought them, which fills blanks as a run's facts do."""
        kb = self._kb
        above = kb.ancestors(self.typed) if kb else {name: (name,) for name in self.typed}
        members = {
            subject for name, subjects in self.typed.items() if iri in above[name] for subject in subjects
        }
        members.update(kb.members(iri) if kb else ())
        if kb and kb.info.counts.get("added facts"):
            for claims in kb.facts(members, added=True).values():
                self._note_added(claim for claim in claims if claim.dataset == ADDED)
        return members

    def _note_added(self, claims: Iterable[Claim]) -> None:
        for c in claims:
            found = self._found[c.subject][_as_column(c.predicate)]
            if not any(fact.object == c.object for fact in found):
                said = Evidence(c.subject, c.object, source=c.source, graph=c.graph)
                fact = Fact(c.subject, c.predicate, c.object, c.datatype, c.language, supporters=[said])
                fact.unit, fact.precision, fact.scope = c.unit, c.precision, c.scope
                found.append(fact)

    def _given(self, member: str, claims: Iterable[Claim], column: _Column) -> SheetCell:
        if column.property == RDFS_LABEL and claims:
            return SheetCell(name := self._name(member), name)
        own = [c for c in claims if c.predicate == column.property]
        latest = max((period.recency(c.scope) for c in own), default=None)
        written = dict(self._written(c, column) for c in own if period.recency(c.scope) == latest)
        text = SEPARATOR.join(written)
        return SheetCell(written.get(text, text), text) if written else BLANK

    def _row(
        self, iri: str, given: Sequence[SheetCell], columns: Sequence[_Column], position: int | None = None
    ) -> ViewRow:
        found = self._found[iri]
        row = ViewRow(list(given), NEW_ROW, position, self._name(iri))
        for number, (cell, column) in enumerate(zip(given, columns, strict=True)):
            facts = [f for f in found.get(column.property, ()) if period.overlap(f.scope, column.scope)]
            if decided := _decided(facts):
                row.cells[number] = self._filled(decided, column)._replace(replaces=cell.text)
            elif cell.text.strip():
                if disputed := [f for f in facts if f.status in (UPDATE, CONFLICT)]:
                    row.disputed[number] = [self._filled([fact], column) for fact in disputed]
            elif current := _current([f for f in facts if f.status != CONFLICT], column):
                row.cells[number] = self._filled(current, column)
        if position is not None:
            row.status = FILLED_ROW if _has_filled(row) else KNOWN_ROW
        return row

    def _filled(self, facts: Sequence[Fact], column: _Column) -> Filled:
        written = dict(self._written(fact, column) for fact in facts)
        text = SEPARATOR.join(written)
        return Filled(text, written.get(text, text), facts)

    def _written(self, said: Fact | Claim, column: _Column) -> tuple[str, Typed]:
        if styled := column.style.write(values.value_of(said)):
            return styled
        if said.datatype:
            return said.object, said.object
        text = (self._ids.get(said.object) if column.links_by_id else "") or self._name(said.object)
        return text, text

    def _name(self, iri: str) -> str:
        if self._kb and (label := self._kb.labels([iri]).get(iri)):
            return label
        labels = self._found[iri].get(RDFS_LABEL, [])
        return _best_first(labels)[0].object if labels else iri

    @cached_property
    def _ids(self) -> dict[str, str]:
        """Of the rows of all sheets, as their id columns have them."""
        if self._kb is None:
            return {}
        sheets = [stored for book in self._kb.workbooks() for stored in book.classes]
        properties = [c.property for s in sheets for c in s.columns if c.position == s.id_position]
        return {fact.subject: fact.object for p in properties for fact in self._kb.facts_with(p)}


def _sheet_column(sheet: Sheet, stored: SheetClass, column: SheetColumn) -> _Column:
    read = read_column(sheet, column.position, column.header, list(stored.entities), stored.lang, column.unit)
    shown = [item for row in read.texts for item in read.items(sheet.rows[row][column.position].text)]
    return _Column(column.property, ColumnStyle(read.type, shown), read.type.scope, column.links_by == "id")


def _as_column(predicate: str) -> str:
    return RDFS_LABEL if predicate in roles.LABELS else predicate


def _best_first(facts: Iterable[Fact]) -> list[Fact]:
    """Equally sure values stay in the order in which their page lists them."""

    def place(fact: Fact) -> tuple[int, str]:
        locator = min((said.locator for said in fact.supporters), default="")
        return len(locator), locator

    return sorted(
        facts, key=lambda f: (f.predicate != RDFS_LABEL, -round(f.confidence, 1), place(f), f.object)
    )


def _current(facts: Sequence[Fact], column: _Column) -> list[Fact]:
    """A cell holds what is so now, or at its column's time, and one name."""
    facts = _best_first(f for f in facts if column.scope or not period.has_ended(f.scope))
    if facts and facts[0].single:
        return [max(facts, key=lambda fact: period.recency(fact.scope))]
    return facts[:1] if column.property == RDFS_LABEL else facts


def _decided(facts: Sequence[Fact]) -> list[Fact]:
    """The values that a person has put in the place of the knowledge base's."""
    return [fact for fact in facts if fact.rule == REVIEW and fact.status in (UPDATE, CONFLICT)]


def _has_filled(row: ViewRow) -> bool:
    return any(isinstance(cell, Filled) for cell in row.cells)


def _in_order(rows: Iterable[ViewRow]) -> list[ViewRow]:
    return sorted(filter(_has_filled, rows), key=lambda row: (row.name, [cell.text for cell in row.cells]))


def _distinct(headers: Sequence[str]) -> list[str]:
    counts = [headers[: number + 1].count(header) for number, header in enumerate(headers)]
    return [
        f"{header} {count}" if count > 1 else header for header, count in zip(headers, counts, strict=True)
    ]
