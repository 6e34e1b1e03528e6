"""The rules file: which headers stand for which properties."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from factmill.extractors.tables.patterns import Patterns
from factmill.model import vocab
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import expand
from factmill.model.period import is_scope
from factmill.model.values import PERCENT, find_unit
from factmill.store.text import read_text
from factmill.store.toml import parse_toml, place

FORMAT_VERSION = 1

ENTITY, URL, RANGE = "entity", "url", "range"
DATATYPES = {
    "auto": "",
    ENTITY: ENTITY,
    URL: URL,
    RANGE: RANGE,
    "string": vocab.XSD_STRING,
    "text": vocab.RDF_LANG_STRING,
    "integer": vocab.XSD_INTEGER,
    "decimal": vocab.XSD_DECIMAL,
    "percent": vocab.XSD_DECIMAL,
    "double": vocab.XSD_DOUBLE,
    "boolean": vocab.XSD_BOOLEAN,
    "year": vocab.XSD_YEAR,
    "date": vocab.XSD_DATE,
    "time": vocab.XSD_TIME,
    "duration": vocab.XSD + "duration",
    "point": vocab.GEO + "wktLiteral",
}
HEADER_SCOPE, NO_SCOPE = "header", "none"
KB_SUBJECT = "kb-subject"
"""The role of a column whose rows are about the entities that the KB finds or mints with no rules."""
_PACKS = files("factmill.extractors.tables") / "packs"


class Conditions(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where a rule applies. One that is left out holds everywhere."""

    lang: str | list[str] = []
    page: Patterns = []
    """The page's title."""
    section: Patterns = []
    """Any heading that the table stands under."""
    caption: Patterns = []
    kind: Literal["", "relational", "transposed", "key-value"] = ""


class ColumnRule(Conditions, kw_only=True):
    header: Patterns
    parent: Patterns = []
    """Any header above the column's own."""
    property: str = ""
    """Empty while a draft waits for someone to choose it."""
    datatype: str = ""
    unit: str = ""
    """Numbers are converted to it. It is also theirs where neither cell nor header names one."""
    end: str = ""
    """The property of a range's end. `property` then takes its start."""
    entity_class: str = field(default="", name="class")
    """What an entity of the knowledge base must be for unlinked text to name it."""
    per: str = ""
    """Where several columns match, each gets a node of its own, whose heading this property holds."""
    role: Literal["value", "subject", "kb-subject", "scope", "ignore"] = "value"
    scope: str | int = ""
    """When the column's values hold: a year, date or interval, or "none". Else as its header says."""
    document: str = ""
    """Confines it to the document with this id."""
    table: int | None = None
    """Confines it to the table with this number, as in a locator."""
    nth: Annotated[int, Meta(ge=1)] | None = None
    """Of several columns with the same header, it reads only this one, counted from 1."""


class TableRule(Conditions, kw_only=True):
    name: str = ""
    row_class: str = field(default="", name="class")
    link: str = ""
    """The property from the page to each row."""
    group: str = ""
    """The property for the full-width row that a row stands under."""
    about: Literal["row", "page"] = "row"
    requires: list[str | list[str]] = []
    """Properties that the table's columns must supply. An inner list is a choice."""
    skip_rows: Patterns = []
    """Rows that start with one of these texts are not records."""
    column: list[ColumnRule] = []


class RulesFile(TableRule, kw_only=True):
    """Its own keys and columns make one more rule, which serves beside whichever `[[table]]` fits."""

    format: int = FORMAT_VERSION
    prefixes: dict[str, str] = {}
    table: list[TableRule] = []


class Rules(Struct):
    """The rules of any number of files, with every name expanded."""

    general: list[TableRule] = []
    tables: list[TableRule] = []


def pack_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _PACKS.iterdir() if file.name.endswith(".toml"))


def rules_text(name: str, folder: Path = Path()) -> str:
    """The text of a rules file, or of the pack with that name."""
    path = folder / name
    if name in pack_names() and not path.is_file():
        return (_PACKS / f"{name}.toml").read_text("utf-8")
    if not path.exists() and not path.suffix:
        raise FactmillError(f"{name}: no such rules file or pack: {suggest(name, pack_names())}")
    return read_text(path)


def load_rules(names: Iterable[str], folder: Path = Path()) -> Rules:
    """Files and packs together. Where two rules fit equally well, the earlier one wins."""
    parsed = [parse_rules(rules_text(name, folder), name) for name in names]
    return Rules(
        [r for rules in parsed for r in rules.general], [r for rules in parsed for r in rules.tables]
    )


def parse_rules(text: str, name: str = "rules") -> Rules:
    """`name` is the file's, for errors."""
    file = parse_toml(text, RulesFile, name, FORMAT_VERSION)
    names = _Names(file.prefixes, name, text)
    return Rules([names.table(file)], [names.table(rule) for rule in file.table])


class _Names:
    """Expands what a person typed, and says on which line a name is wrong."""

    def __init__(self, prefixes: Mapping[str, str], file: str, text: str) -> None:
        self.prefixes = prefixes
        self.file = file
        self.text = text

    def table(self, rule: TableRule) -> TableRule:
        columns = [self.column(column) for column in rule.column]
        choices = [[choice] if isinstance(choice, str) else choice for choice in rule.requires]
        return replace(
            rule,
            row_class=self.iri(rule.row_class),
            link=self.iri(rule.link),
            group=self.iri(rule.group),
            requires=[[self.iri(name) for name in choice] for choice in choices],
            column=columns,
        )

    def column(self, rule: ColumnRule) -> ColumnRule:
        scope = str(rule.scope)
        if scope not in (HEADER_SCOPE, NO_SCOPE) and not is_scope(scope):
            forms = '"2011", "2011-05-31", "1990/1995", "header" or "none"'
            raise self.error(scope, f"scope {scope!r} is not a date: write {forms}")
        return replace(
            rule,
            property=self.iri(rule.property),
            datatype=self.datatype(rule.datatype),
            unit=PERCENT if rule.datatype == "percent" else self.unit(rule.unit),
            end=self.iri(rule.end),
            entity_class=self.iri(rule.entity_class),
            per=self.iri(rule.per),
            scope=scope,
        )

    def datatype(self, name: str) -> str:
        if ":" in name or not name:
            return self.iri(name)
        if name not in DATATYPES:
            raise self.error(name, f"unknown datatype {name!r}: {suggest(name, DATATYPES)}")
        return DATATYPES[name]

    def unit(self, name: str) -> str:
        if ":" in name or not name:
            return self.iri(name)
        if not (unit := find_unit(name)):
            raise self.error(name, f"unknown unit {name!r}: write its symbol, such as km2, or its IRI")
        return unit

    def iri(self, name: str) -> str:
        try:
            return expand(name, self.prefixes) if name else ""
        except ValueError as error:
            raise self.error(name, str(error)) from None

    def error(self, word: str, message: str) -> FactmillError:
        return FactmillError(f"{place(self.file, self.text, word)}: {message}")
