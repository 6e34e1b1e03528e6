"""Which rule reads which column of a table."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from factmill.extractors.tables.patterns import Fit, Patterns, best_fit, fold, in_language, speaks
from factmill.extractors.tables.rules import ColumnRule, Conditions, Rules, TableRule
from factmill.model.values import without_suffix
from factmill.pages.tables.interpret import interpret, other_way
from factmill.pages.tables.lines import is_word
from factmill.pages.tables.table import Column, Table

_NAMED = 10
"""A rule that names its document or table is narrower than any that describes it."""


class Binding(NamedTuple):
    column: int
    """Its index in `Table.columns`."""
    rule: ColumnRule
    part: str = ""
    """The heading of the node that takes its values in place of the row's (see `ColumnRule.per`)."""
    kept: bool = False
    """No rule covers it, and its property is named from its header."""


class Plan(NamedTuple):
    rule: TableRule
    bindings: list[Binding]
    block: int
    """How many columns make one record. Fewer than all where a long list is set in blocks side by side."""


class Place(NamedTuple):
    """What a rule's conditions are checked against."""

    table: Table
    title: str
    lang: str
    document: str = ""
    """Its id."""

    def meets(self, rule: Conditions) -> bool:
        captions = (self.table.title, *self.table.grid.caption.split("\n"))
        return (
            (not rule.lang or speaks(self.lang, in_language(rule.lang, "")))
            and rule.kind in ("", self.table.kind)
            and self._has(rule.page, (self.title,))
            and self._has(rule.section, self.table.grid.section)
            and self._has(rule.caption, captions)
        )

    def fit(self, rule: ColumnRule, column: Column) -> Fit:
        if rule.document not in ("", self.document) or rule.table not in (None, self.table.index):
            return Fit.NONE
        if not self._has(rule.parent, column.path[:-1]) or (rule.nth and rule.nth != nth(self.table, column)):
            return Fit.NONE
        return best_fit(in_language(rule.header, self.lang), (column.header,))

    def _has(self, patterns: Patterns, texts: Sequence[str]) -> bool:
        return not patterns or best_fit(in_language(patterns, self.lang), texts) > Fit.NONE


def nth(table: Table, column: Column) -> int:
    """Its place among the columns with its header, from 1."""
    alike = (other for other in table.columns if fold(other.header) == fold(column.header))
    return sum(other.position <= column.position for other in alike)


def plan_table(rules: Rules, table: Table, title: str, lang: str, document: str = "") -> Plan:
    """The `[[table]]` that maps the most columns, with the general columns beside its own."""
    place = Place(table, title, lang, document)
    block = _block(table.columns)
    general = [rule for rule in rules.general if place.meets(rule) and _serves(rule, place, block)]
    shared = [column for rule in general for column in rule.column]
    defaults = next((rule for rule in general if rule.column or rule.row_class or rule.link), TableRule())
    best, most = Plan(defaults, _bind(shared, place, block), block), (0, 0)
    for rule in rules.tables:
        if place.meets(rule):
            bindings = _bind(rule.column + shared, place, block)
            own = sum(binding.rule in rule.column for binding in bindings) if rule.column else len(bindings)
            if own and (own, _narrowness(rule)) > most and _supplies(bindings, rule):
                best, most = Plan(_inherit(rule, defaults), bindings, block), (own, _narrowness(rule))
    return best


def as_rules_read_it(
    rules: Rules, table: Table, title: str, lang: str, document: str = ""
) -> tuple[Table, Plan]:
    """The table with its plan, turned if the headers that the rules know run the other way."""
    plan = plan_table(rules, table, title, lang, document)
    if len(plan.bindings) < 2 and _known_labels(rules, table, lang) > 1:
        other = other_way(table)
        better = plan_table(rules, other, title, lang, document) if other and other.is_data else plan
        if other and len(better.bindings) > 1:
            return other, better
    if (
        not plan.bindings
        and _may_have_header(table)
        and (rules.tables or any(r.column for r in rules.general))
    ):
        headed = interpret(table.grid, "relational", headed=True)
        if headed.is_data and (better := plan_table(rules, headed, title, lang, document)).bindings:
            return headed, better
    return table, plan


def _may_have_header(table: Table) -> bool:
    """A first row of words was taken for a record, though the rules may know it better."""
    unnamed = table.kind == "relational" and not any(column.path for column in table.columns)
    return unnamed and all(is_word(cell.value) for cell in table.rows[0].cells if cell)


def _known_labels(rules: Rules, table: Table, lang: str) -> int:
    """How many texts of the table's first record or column are headers in the rules."""
    columns = (c for rule in rules.general + rules.tables for c in rule.column if not c.document)
    known = [text for column in columns for text in in_language(column.header, lang) if "*" not in text]
    edge = (cell.value for cell in table.grid.cells[:1000] if (cell.row if table.turned else cell.col) == 0)
    folded = set(map(fold, known))
    return sum(fold(without_suffix(text)) in folded for text in edge if text)


def _serves(rule: TableRule, place: Place, block: int) -> bool:
    return not rule.requires or _supplies(_bind(rule.column, place, block), rule)


def _supplies(bindings: Sequence[Binding], rule: TableRule) -> bool:
    supplied = {binding.rule.property for binding in bindings}
    return not any(supplied.isdisjoint(choice) for choice in rule.requires)


def _inherit(rule: TableRule, defaults: TableRule) -> TableRule:
    names = ("row_class", "link", "group", "skip_rows")
    return replace(rule, **{name: getattr(rule, name) or getattr(defaults, name) for name in names})


def _narrowness(rule: Conditions) -> int:
    count = sum(map(bool, (rule.page, rule.section, rule.caption, rule.kind)))
    if isinstance(rule, ColumnRule):
        count += (
            bool(rule.parent) + bool(rule.nth) + _NAMED * (bool(rule.document) + (rule.table is not None))
        )
    return count


def _block(columns: Sequence[Column]) -> int:
    paths = [column.path for column in columns]
    for size in range(2, min(len(paths) // 2, 40) + 1):
        if len(set(paths[:size])) == size and paths == paths[:size] * (len(paths) // size):
            return size
    return len(paths)


def _bind(rules: Sequence[ColumnRule], place: Place, block: int) -> list[Binding]:
    usable = [rule for rule in rules if (rule.property or rule.role != "value") and place.meets(rule)]
    chosen: dict[int, tuple[Fit, ColumnRule]] = {}
    # A rule may pick any of the columns under a wide header, or beside one of the same name.
    picked = any(rule.nth and place.fit(rule, column) for rule in usable for column in place.table.columns)
    headed = _headed_columns(place.table, block) if usable else []
    for index in range(block) if picked else headed:
        column = place.table.columns[index]
        fits = [
            (place.fit(rule, column) if rule.nth or index in headed else Fit.NONE, rule) for rule in usable
        ]
        fit, rule = max(fits, key=lambda pair: (pair[0] > Fit.NONE, _narrowness(pair[1]), pair[0]))
        if fit:
            chosen[index] = fit, rule
    # Beside "Votes", the bracket of "Votes (%)" is no longer a detail to forgive.
    exact = {id(rule) for fit, rule in chosen.values() if fit is Fit.EXACT and not rule.per}
    bindings = [
        Binding(index, rule)
        for index, (fit, rule) in chosen.items()
        if fit not in (Fit.BARE, Fit.BRACKET) or id(rule) not in exact
    ]
    return _with_parts(bindings, place)


def _headed_columns(table: Table, block: int) -> list[int]:
    """Of the columns that share one wide header, the fullest: a party's name, not its abbreviation."""
    found = []
    for _, run in groupby(range(block), key=lambda index: table.columns[index].path):
        indexes = list(run)
        found.append(max(indexes, key=lambda index: _weight(table, index)) if indexes[1:] else indexes[0])
    return found


def _weight(table: Table, index: int) -> tuple[bool, int]:
    texts = table.values(index)[:50]
    return sum(map(bool, texts)) > len(texts) / 2, sum(c.isalpha() for text in texts for c in text[:50])


def _with_parts(bindings: list[Binding], place: Place) -> list[Binding]:
    columns = place.table.columns
    split = [binding for binding in bindings if binding.rule.per]
    repeats = len({id(binding.rule) for binding in split}) < len(split)
    parts = {}
    for index, rule, *_ in split:
        column = columns[index]
        if rule.parent and in_language(rule.header, place.lang) == ["*"]:
            parts[index] = " / ".join(column.path[1:])
        elif repeats:
            bracket = column.header[len(without_suffix(column.header)) :].strip(" ()[]")
            named = any(fold(text) == fold(column.header) for text in in_language(rule.header, place.lang))
            parts[index] = " / ".join(filter(None, (*column.path[:-1], "" if named else bracket)))
    return [binding._replace(part=parts.get(binding.column, "")) for binding in bindings]
