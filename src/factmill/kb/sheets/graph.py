"""The claims that some spreadsheets make."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from factmill.engine.summary import Summary
from factmill.kb import roles
from factmill.kb.sheets.layout import GivenColumn, SheetLayout, find_layout
from factmill.kb.sheets.stored import CHANGES_SHEET, SheetClass, SheetColumn, StoredWorkbook
from factmill.model import values
from factmill.model.claim import Claim, literal
from factmill.model.document import digest
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import is_iri, mint
from factmill.model.values import name_key
from factmill.model.vocab import OWL, RDF_TYPE, RDFS_LABEL, XSD_DECIMAL, XSD_STRING
from factmill.sources.spreadsheets.read import parse_sheets

_LINKED = 0.6
"""A column links to a sheet if this share of its values name its rows."""
_SHORTEST_KEY = 4
"""Shorter ids, such as row numbers, mean nothing outside their sheet."""


class SheetSettings(NamedTuple):
    base: str
    lang: str = ""
    id_columns: Sequence[str] = ()
    name_columns: Sequence[str] = ()


@dataclass
class _Class:
    layout: SheetLayout
    stored: SheetClass
    rows_by: dict[str, dict[str, str]] = field(default_factory=dict)
    """For `name` and `id`: the entity of each key that only one has."""


class SheetGraph:
    """Takes all the files first, since a column may name the rows of any of them."""

    def __init__(self, settings: SheetSettings) -> None:
        self._settings = settings
        self._classes: list[_Class] = []
        self.workbooks: list[StoredWorkbook] = []
        self.summary = Summary()
        self.warnings: list[str] = []

    def add(self, file_name: str, data: bytes) -> None:
        settings, before = self._settings, len(self._classes)
        ids, names = (set(map(name_key, chosen)) for chosen in (settings.id_columns, settings.name_columns))
        for sheet in parse_sheets(file_name, data):
            # Where the comma is the decimal mark, spreadsheets separate their cells by something else.
            lang = settings.lang or ("en" if sheet.separator == "," else "")
            if sheet.hidden or sheet.name == CHANGES_SHEET:
                continue
            try:
                if layout := find_layout(sheet, lang, ids, names):
                    self._classes.append(self._class(layout))
            except FactmillError as error:
                self.warnings.append(f"{file_name}: {error}")
        if len(self._classes) == before:
            why = self.warnings[-1] if self.warnings else f"{file_name}: it needs a header and a row below it"
            raise FactmillError(why)
        self.workbooks.append(StoredWorkbook(file_name, data, [own.stored for own in self._classes[before:]]))

    def _class(self, layout: SheetLayout) -> _Class:
        base, slug = self._settings.base, _slug(layout.name)
        if any(own.stored.iri == mint(base, "class", slug) for own in self._classes):
            raise FactmillError(f"there is already a sheet called {layout.name}, so this one is left out")
        entities = {row: mint(base, slug, local) for row, local in _local_names(layout).items()}
        self.summary.used += len(entities)
        if nameless := len(layout.rows) - len(entities):
            self.summary.skip("a row with no name or id", nameless)
        columns, slugs = [], Counter[str]()
        for column in layout.columns:
            slugs[own := _slug(column.header)] += 1
            iri = mint(base, "property", slug, own if slugs[own] == 1 else f"{own}_{slugs[own]}")
            is_name = len(layout.names) == 1 and column is layout.names[0]
            property = RDFS_LABEL if is_name else iri if column.header else ""
            columns.append(SheetColumn(column.position, column.header, property, unit=column.unit))
        header_rows = layout.header_rows.start, layout.header_rows.stop
        stored = SheetClass(
            layout.name, mint(base, "class", slug), layout.lang, header_rows, columns, entities
        )
        stored.id_position = layout.id.position if layout.id else None
        named = {"name": layout.name_of, "id": layout.id_of}
        rows_by = {
            by: _sole({row: text_of(row) for row in entities}, entities) for by, text_of in named.items()
        }
        return _Class(layout, stored, rows_by)

    def claims(self) -> Iterator[Claim]:
        self._check_choices()
        for own in self._classes:
            layout, stored = own.layout, own.stored
            yield Claim(stored.iri, RDF_TYPE, OWL + "Class")
            yield literal(stored.iri, RDFS_LABEL, layout.name)
            for row, entity in stored.entities.items():
                yield Claim(entity, RDF_TYPE, stored.iri)
                if name := layout.name_of(row):
                    yield literal(entity, RDFS_LABEL, name)
            for column, kept in zip(layout.columns, stored.columns, strict=True):
                if kept.property not in ("", RDFS_LABEL):
                    target = self._target(own, column, kept)
                    yield from _declaration(column, kept.property, stored.iri, target)
                    yield from self._values(own, column, kept, target)

    def _check_choices(self) -> None:
        headers = [column.header for own in self._classes for column in own.layout.columns]
        for chosen in (*self._settings.id_columns, *self._settings.name_columns):
            if name_key(chosen) not in map(name_key, headers):
                raise FactmillError(f"no sheet has a column called {chosen!r}: {suggest(chosen, headers)}")

    def _target(self, own: _Class, column: GivenColumn, kept: SheetColumn) -> _Class | None:
        """The other sheet whose rows the column names, if there is one. Notes in `kept` how it does."""
        keys = [values.loose_key(item) for text in column.texts.values() for item in column.items(text)]
        options: list[tuple[float, Literal["name", "id"], int]] = []
        for number, other in enumerate(self._classes):
            if other is own or column is own.layout.id or column in own.layout.names:
                continue
            sheet = name_key(other.layout.name)
            announced = any(
                len(word) > 2 and word[:-1] in sheet for word in column.key.split() if word != "id"
            )
            by: Literal["name", "id"]
            for by in ("name", "id"):
                share = sum(key in other.rows_by[by] for key in keys) / len(keys) if keys else 0.0
                # Any column of small numbers looks like row numbers.
                if share >= _LINKED and (announced or column.type.kind in ("", values.IDENTIFIER)):
                    options.append((share, by, -number))
            if not keys and column.key in (sheet, sheet.removesuffix("s")):
                options.append((0.0, "name", -number))
        if not options:
            return None
        _, kept.links_by, number = max(options)
        return self._classes[-number]

    def _values(
        self, own: _Class, column: GivenColumn, kept: SheetColumn, target: _Class | None
    ) -> Iterator[Claim]:
        kind, ambiguous = column.type, []
        linked = target.rows_by[kept.links_by] if target else {}
        for row, entity in own.stored.entities.items():
            for item in column.items(column.texts.get(row, "")):
                value = None if target else kind.read(item)
                term = value and values.write(value)
                if iri := linked.get(values.loose_key(item)) if target else None:
                    term = values.Term(iri)
                elif kind.identifier == "url" and is_iri(item):
                    term = values.Term(item)
                elif term is None and kind.kind in values.KINDS and kind.is_ambiguous(item):
                    ambiguous.append((row, item))
                text, datatype, language, unit, precision = term or values.Term(item, XSD_STRING)
                yield Claim(
                    entity, kept.property, text, datatype, language, "", False, unit, precision, kind.scope
                )
        if ambiguous:
            row, item = ambiguous[0]
            self.warnings.append(
                f"{own.layout.name}, row {row + 1}: {item} under {column.header} can be read in two ways, so "
                f"{len(ambiguous):,} such cells stay text; give the sheet's language, as --lang en-GB "
                '(in a project, lang = "en-GB")'
            )


def _declaration(column: GivenColumn, property: str, domain: str, target: _Class | None) -> Iterator[Claim]:
    kind = column.type
    unit = kind.unit if not column.texts or kind.kind == "number" else ""
    measured = unit or kind.scale > 1 or kind.scope
    header = " ".join(column.header.split())
    yield literal(property, RDFS_LABEL, values.without_suffix(header) if measured else header)
    yield Claim(property, roles.DOMAIN, domain)
    yield Claim(
        property,
        RDF_TYPE,
        OWL + ("ObjectProperty" if target or kind.identifier == "url" else "DatatypeProperty"),
    )
    if target:
        yield Claim(property, roles.RANGE, target.stored.iri)
    elif not column.texts and (unit or kind.scale > 1):
        yield Claim(property, roles.RANGE, XSD_DECIMAL)
    if unit:
        yield Claim(property, roles.UNIT, unit)
    if not target and column.identifies and max(map(len, column.texts.values())) >= _SHORTEST_KEY:
        yield Claim(property, RDF_TYPE, OWL + "InverseFunctionalProperty")


def _slug(text: str) -> str:
    return name_key(text).replace(" ", "_")


def _local_names(layout: SheetLayout) -> dict[int, str]:
    """Each row's id, else its name. Neither depends on where the row stands.

    Rows with one id and one name are one entity. Other rows that share theirs are told apart by their cells.
    """
    own = {row: text for row in layout.rows if (text := layout.id_of(row) or layout.name_of(row))}
    marks: dict[int, str] = {}
    distinct = defaultdict(set)
    for row, text in own.items():
        cells = [layout.name_of(row)] if layout.id_of(row) else [c.texts.get(row, "") for c in layout.columns]
        marks[row] = digest(*filter(None, cells))[:8]
        distinct[text].add(marks[row])
    return {
        row: "_".join([*text.split(), *([marks[row]] if len(distinct[text]) > 1 else [])])
        for row, text in own.items()
    }


def _sole(texts: dict[int, str], entities: dict[int, str]) -> dict[str, str]:
    bearers = defaultdict(set)
    for row, text in texts.items():
        if text:
            bearers[values.loose_key(text)].add(entities[row])
    return {key: iris.pop() for key, iris in bearers.items() if len(iris) == 1}
