"""The `tables` extractor: rules first, then the knowledge base, then, if asked, the headers themselves."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from msgspec import json

from factmill.extractors.base import Environment, Extractor, Settings
from factmill.extractors.tables import report
from factmill.extractors.tables.entities import Entities
from factmill.extractors.tables.mapping import CELLS, ROWS, UNMAPPED, Misread, keeping, map_table
from factmill.extractors.tables.report import ANNOTATIONS
from factmill.extractors.tables.rule_choice import Plan, as_rules_read_it
from factmill.extractors.tables.rules import KB_SUBJECT, Rules, load_rules, rules_text
from factmill.matching import unmatched
from factmill.matching.annotator import annotate_table
from factmill.matching.claims import group_claims
from factmill.matching.statements import RowSubject
from factmill.matching.vocabulary import can_grow
from factmill.model.claim import Claim, locator_parts
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.lists import as_list
from factmill.pages.tables.excerpt import excerpt_key, excerpts
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import KINDS, Table


class TablesSettings(Settings, kw_only=True):
    rules: str | tuple[str, ...] = ()
    """Rules files or the names of packs."""
    keep_unmapped: bool | None = None
    """Keep other columns under properties named from their headers. On if there are no rules and no KB."""
    annotate: bool = True
    """Map the columns that no rule covers from the knowledge base, if there is one."""
    adopt: unmatched.Adopted = ()
    """The labels of fields to keep as new properties of the KB's entities."""


class TableClaims(NamedTuple):
    table: Table
    """As the rules read it."""
    claims: list[Claim]
    errors: list[Misread]
    properties: dict[int, str]
    """By `Column.position`."""
    unmapped: list[int]
    """Indexes in `Table.columns`."""
    rule: str


class TablesExtractor(Extractor):
    """Tables in pages and CSV files, mapped by rules or from the knowledge base."""

    name = "tables"
    accepts = KINDS
    datasets = (CELLS, ROWS, ANNOTATIONS, UNMAPPED)
    calibrated = (ANNOTATIONS,)
    report_tables: ClassVar = {
        "unmatched": unmatched.REPORT_TABLE,
        "unmapped": ("Unmapped headers", "No rule covers them. The most frequent come first."),
        "errors": ("Cells that could not be read", ""),
    }
    settings_type = TablesSettings
    settings: TablesSettings

    def __init__(
        self, settings: Any = None, environment: Environment | None = None, rules: Rules | None = None
    ) -> None:
        """`rules` stand in for those that the settings name."""
        super().__init__(settings, environment)
        names = [self.settings.rules] if isinstance(self.settings.rules, str) else self.settings.rules
        self.rules = rules or load_rules(names, self.environment.folder)
        self._guided = bool(self.rules.general or self.environment.kb)
        keep = self.settings.keep_unmapped
        self._keep = not self._guided if keep is None else keep
        self._adopted = unmatched.adopted_properties(self.settings.adopt, self.environment.base)

    def supplied_files(self) -> list[tuple[str, str]]:
        names = filter(None, as_list(self.settings.rules))
        return [(f"rules/{name}", rules_text(name, self.environment.folder)) for name in names]

    def fits(self) -> bool:
        return self._guided or self._keep

    def fingerprint(self) -> str:
        return digest(super().fingerprint(), json.encode(self.rules))

    def extract(self, document: Document, context: Context) -> Iterator[Claim]:
        outcomes = []
        for seen in read_tables(document, context):
            found = self.read(seen, document, context)
            table = found.table
            outcomes.append(
                report.table_outcome(table, found.rule, found.claims, found.errors, found.unmapped)
            )
            report.reject_ambiguous(table, found.errors, context)
            if table.is_data and self.environment.for_fusion:
                for key, content in excerpts(table, found.properties):
                    context.excerpt(key, content)
            yield from found.claims
        report.note_page(document.title, outcomes, context)

    def read(self, table: Table, document: Document, context: Context | None = None) -> TableClaims:
        """One table's claims. Of the document, only the address, title, language and version are needed."""
        if not table.is_data:
            return TableClaims(table, [], [], {}, [], "")
        table, plan = as_rules_read_it(self.rules, table, document.title, document.lang, document.id)
        properties = _properties(table, plan)
        wants_subjects = self._adopted or any(binding.rule.role == KB_SUBJECT for binding in plan.bindings)
        is_worth_it = wants_subjects or (self.environment.kb and can_grow(self.environment.kb))
        annotated, subjects = (
            self._annotated(table, document, properties, context) if is_worth_it else ([], {})
        )
        learned = {_position(table, claim): claim.predicate for claim in reversed(annotated)}
        bound = {binding.column for binding in plan.bindings}
        unmapped = [
            n for n in range(plan.block) if n not in bound and table.columns[n].position not in learned
        ]
        if self._keep:
            plan = keeping(plan, table, unmapped, self.environment.base)
        entities = Entities(document, self.environment.kb, self.environment.base)
        mapped = map_table(table, plan, entities, subjects)
        claims = mapped.claims + annotated
        return TableClaims(table, claims, mapped.errors, learned | properties, unmapped, plan.rule.name)

    def summarise(self, notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        fields = unmatched.UnmatchedFields()
        summary = report.summarise(note for note in notes if not fields.take(note))
        return summary | ({"unmatched": listed} if (listed := fields.commonest()) else {})

    def _annotated(
        self, table: Table, document: Document, covered: Mapping[int, str], context: Context | None
    ) -> tuple[list[Claim], dict[int, RowSubject]]:
        """Also each row's entity, by `Row.position`."""
        kb = self.environment.kb
        if kb is None or not self.settings.annotate or all(c.position in covered for c in table.columns):
            return [], {}
        annotation = annotate_table(table, kb, document.lang, document.title, document.url)
        if annotation is None:
            return [], {}
        group, claims = annotation.interpretation.group, []
        mapping, subjects = annotation.reading(self.environment.base, covered.keys())
        for _, column, claim in group_claims(group, mapping, subjects, self._adopted, context):
            cells = group.columns[column]
            place = f"{document.id}, table {table.index}, column {annotation.position(cells)}"
            claim.dataset, claim.rule = ANNOTATIONS, f"{place} ({cells.label[:60]})".removesuffix(" ()")
            claim.excerpt = excerpt_key(table, int(locator_parts(claim.locator)["row"]))
            claims.append(claim)
        return claims, {table.rows[row].position: subject for row, subject in subjects.items()}


def _properties(table: Table, plan: Plan) -> dict[int, str]:
    """The property of each column that a rule covers: "" if it is ignored, or only names its row."""
    return {
        table.columns[offset + binding.column].position: binding.rule.property
        for binding in plan.bindings
        if binding.rule.role != KB_SUBJECT
        for offset in range(0, len(table.columns), plan.block)
    }


def _position(table: Table, claim: Claim) -> int:
    return int(locator_parts(claim.locator)["row" if table.turned else "col"])
