"""One table beside a rules file that a person is adding to."""

import re
from collections import Counter, abc
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from factmill.extractors.base import Environment
from factmill.extractors.tables.draft import add_rule, column_rule
from factmill.extractors.tables.extractor import TableClaims, TablesExtractor
from factmill.extractors.tables.mapping import header_text
from factmill.extractors.tables.patterns import fold
from factmill.extractors.tables.report import example_values
from factmill.extractors.tables.rule_choice import nth, plan_table
from factmill.extractors.tables.rules import DATATYPES, KB_SUBJECT, ColumnRule, Rules, parse_rules
from factmill.extractors.tables.suggest import Suggestion
from factmill.matching.annotator import annotate_table
from factmill.model.claim import Claim
from factmill.model.document import Document, DocumentInfo
from factmill.model.errors import FactmillError
from factmill.model.iri import compact
from factmill.model.values import PERCENT
from factmill.pages.tables.excerpt import from_excerpt
from factmill.web.editing.merging import joined, sections
from factmill.web.editing.properties import typed_property
from factmill.web.editing.table_rules import source_rules
from factmill.web.editing.trial import fates
from factmill.web.graph import Graph

DATATYPE_NAMES = list(DATATYPES)
HERE, EVERYWHERE = "here", "everywhere"
_FIRST_SECTION = re.compile(r"^(?:#.*\n)*\[\[?[A-Za-z]", re.M)
_ROLES = ("subject", "ignore")
_SUBJECTS = ("subject", KB_SUBJECT)


class ColumnView(NamedTuple):
    position: int
    header: str
    examples: list[str]
    datatype: str
    suggestions: list[Suggestion]
    property: str
    role: str
    """Under the rules as they now stand, or `subject` if the knowledge base finds it so. Else empty."""
    unread: list[tuple[str, int, str]]
    """Why cells gave no value, each with how many and an example."""


class Preview(NamedTuple):
    columns: list[ColumnView]
    claims: list[tuple[Claim, str]]
    """Each with its fate."""
    has_rules: bool


class TableMapping:
    def __init__(self, graph: Graph, excerpt: dict[str, Any], document: DocumentInfo) -> None:
        self._graph, self.excerpt, self.document = graph, excerpt, document
        self.table = from_excerpt(excerpt)
        self.rules = source_rules(graph, document)
        self.draft = self.rules.draft
        # A rule for every table would also take over the columns that the knowledge base reads elsewhere.
        self.reach = HERE if graph.kb else EVERYWHERE
        self.chosen: set[str] = set()
        """The properties of the latest edit."""

    def edit(self, form: abc.Mapping[str, str]) -> None:
        """Take the form's rules and add its choices: `property-N` as typed, or `choose` as `N property`."""
        self.reach = form.get("reach", self.reach)
        self.draft.take(form)
        self.rules.parsed()
        number, _, clicked = form.get("choose", "").partition(" ")
        for n in range(len(self.table.columns)):
            choice = (clicked if number == str(n) else form.get(f"property-{n}", "")).strip()
            datatype = form.get(f"datatype-{n}", "")
            if choice in _ROLES:
                self._add(n, replace(self._rule(n, self.reach), role=choice))
            elif choice:
                self._map(n, ColumnRule(header="", property=typed_property(self._graph, choice)), datatype)
            elif datatype and datatype != (form.get(f"was-{n}") or self._datatype(n, self._bound())):
                self._retype(n, datatype)

    def _retype(self, index: int, datatype: str) -> None:
        column, rule = self.table.columns[index], self._bound().get(index)
        property = self._read(self.rules.parsed())[1].properties.get(column.position, "")
        if not property:
            raise FactmillError(f"{column.header!r} has no property yet: give it one along with the datatype")
        rule = rule or ColumnRule(header="", property=property)
        self._map(index, replace(rule, unit="" if rule.unit == PERCENT else rule.unit), datatype)

    def _map(self, index: int, meaning: ColumnRule, datatype: str) -> None:
        kept = ("property", "unit", "end", "entity_class", "per", "role", "scope")
        rule = replace(self._rule(index, self.reach), **{name: getattr(meaning, name) for name in kept})
        rule = replace(rule, property=compact(rule.property))
        self._add(index, replace(rule, datatype="" if datatype == "auto" else datatype))
        # Without the subject that the knowledge base found, the values would stay on the rows.
        # Nobody asked for that rule, and elsewhere the same header may be a value, so it keeps to this table.
        bound, key = self._bound(), self._key_column
        if key is not None and key not in bound and all(r.role not in _SUBJECTS for r in bound.values()):
            self._add(key, replace(self._rule(key, HERE), role=KB_SUBJECT))

    def _rule(self, index: int, reach: str) -> ColumnRule:
        """One that picks out this column, and says nothing of it yet."""
        column = self.table.columns[index]
        rule = column_rule(column, "")
        alike = [other for other in self.table.columns if fold(other.header) == fold(column.header)]
        if (
            not rule.header
            or sum(other.path[-2:-1] == column.path[-2:-1] or not rule.parent for other in alike) > 1
        ):
            rule = replace(rule, nth=nth(self.table, column))
        return replace(rule, document=self.document.id, table=self.table.index) if reach == HERE else rule

    def _add(self, index: int, rule: ColumnRule) -> None:
        """The draft is left as it was if the rule would not take effect."""
        before, wanted = self.draft.text, parse_rules(add_rule("", rule)).general[0].column[0]
        replaced = [
            _selector(self._rule(index, reach)) for reach in ([HERE] if rule.document else [HERE, EVERYWHERE])
        ]
        self.draft.text = _with_rule(_without(before, replaced), rule)
        if self._bound().get(index) != wanted:
            self.draft.text = before
            header = self.table.columns[index].header
            raise FactmillError(
                f"a narrower rule reads {header!r}: choose “this table only”, or edit that rule"
            )
        self.chosen.add(wanted.property)

    @cached_property
    def _key_column(self) -> int | None:
        """The index of the one that the knowledge base takes to name each row's subject."""
        kb, document = self._graph.kb, self.document
        found = annotate_table(self.table, kb, document.lang, document.title, document.url) if kb else None
        positions = [column.position for column in self.table.columns]
        return positions.index(found.key_column) if found and found.key_column in positions else None

    def _valid_rules(self) -> Rules:
        """Rules with a mistake cover nothing."""
        try:
            return self.rules.parsed()
        except FactmillError:
            return Rules()

    def _bound(self) -> dict[int, ColumnRule]:
        """By index in `table.columns`."""
        document = self.document
        plan = plan_table(self._valid_rules(), self.table, document.title, document.lang, document.id)
        starts = range(0, len(self.table.columns), plan.block or 1)
        return {start + binding.column: binding.rule for binding in plan.bindings for start in starts}

    def _datatype(self, index: int, bound: abc.Mapping[int, ColumnRule]) -> str:
        if (rule := bound.get(index)) is None:
            return "auto"
        names = (name for name, iri in DATATYPES.items() if iri == rule.datatype)
        return "percent" if rule.unit == PERCENT else next(names, "auto")

    def _read(self, rules: Rules) -> tuple[TablesExtractor, TableClaims]:
        info, environment = self.document, Environment(self._graph.base, self._graph.kb, for_fusion=True)
        # The graph's IRI ends with the version, which row nodes are named by.
        version = info.graph.rpartition("/")[2]
        document = Document(
            "table",
            info.id,
            [],
            version,
            info.url,
            info.title,
            info.lang,
            info.revision,
            identity=info.identity,
        )
        extractor = TablesExtractor(self.rules.settings, environment, rules)
        return extractor, extractor.read(self.table, document)

    def preview(self) -> Preview:
        bound, (extractor, read) = self._bound(), self._read(self._valid_rules())
        suggestions = self._graph.suggester.suggest(self.table, self.document.title, self.document.lang)
        columns = []
        for n, column in enumerate(self.table.columns):
            errors = [
                e for e in read.errors if (e.cell.row if self.table.turned else e.cell.col) == column.position
            ]
            examples = {error.kind: error.cell.value for error in reversed(errors)}
            columns.append(
                ColumnView(
                    column.position,
                    header_text(column),
                    list(islice(dict.fromkeys(example_values(self.table, n)), 3)),
                    self._datatype(n, bound),
                    suggestions[n],
                    read.properties.get(column.position, ""),
                    bound[n].role.removeprefix("kb-") if n in bound else "subject" * (n == self._key_column),
                    [
                        (kind, count, examples[kind])
                        for kind, count in Counter(e.kind for e in errors).items()
                    ],
                )
            )
        found = (
            fates(self._graph, self.rules.project, extractor, self.document, read.claims)
            if read.claims
            else []
        )
        return Preview(columns, list(zip(read.claims, found, strict=True)), bool(bound))


def _selector(rule: ColumnRule) -> tuple[object, ...]:
    conditions = (rule.lang, rule.page, rule.section, rule.caption, rule.kind)
    return rule.header, rule.parent, rule.document, rule.table, rule.nth, conditions


def _without(text: str, selectors: list[tuple[object, ...]]) -> str:
    """Less the rules that a new one replaces. One with a comment stays, since a person wrote that."""

    def is_replaced(section: str) -> bool:
        if not section.startswith("[[column]]") or re.search(r"(?m)(^|\s)#", section):
            return False
        try:
            return _selector(parse_rules(section).general[0].column[0]) in selectors
        except FactmillError:
            return False

    parts = sections(text)
    kept = [part for part in parts if not is_replaced(part)]
    return text if kept == parts else joined(kept)


def _with_rule(text: str, rule: ColumnRule) -> str:
    """The new rule goes before the others, since of two that fit equally well the earlier wins."""
    first = _FIRST_SECTION.search(text)
    head, rest = (text[: first.start()], text[first.start() :]) if first else (text, "")
    return "\n".join(filter(None, [add_rule(head, rule), rest]))
