"""One table beside a rules file that a person is adding to."""

import re
from collections import abc
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from factmill.extractors.tables.draft import add_rule, column_datatype, column_rule
from factmill.extractors.tables.report import example_values
from factmill.extractors.tables.rule_choice import plan_table
from factmill.extractors.tables.rules import DATATYPES, ColumnRule, parse_rules
from factmill.extractors.tables.suggest import SUBJECT, Suggestion
from factmill.model.claim import Claim
from factmill.model.document import DocumentInfo, digest
from factmill.model.errors import FactmillError
from factmill.pages.tables.excerpt import from_excerpt
from factmill.project.tables import preview_claims
from factmill.web.graph import Graph

DATATYPE_NAMES = list(DATATYPES)
_FIRST_SECTION = re.compile(r"^(?:#.*\n)*\[\[?[A-Za-z]", re.M)
_ROLES = ("subject", "ignore")


class ColumnView(NamedTuple):
    position: int
    header: str
    examples: list[str]
    datatype: str
    suggestions: list[Suggestion]
    property: str
    role: str
    """Under the rules as they now stand, or `subject` if the knowledge base finds it so. Else empty."""


class Mapping:
    def __init__(self, graph: Graph, excerpt: dict[str, Any], document: DocumentInfo) -> None:
        self._graph, self.excerpt, self.document = graph, excerpt, document
        self.table = from_excerpt(excerpt)
        given = graph.kept_files("given/rules/*.toml") or {"rules.toml": ""}
        path = max(given, key=lambda path: len(self._bound(given[path])))
        self.file_name, self.text = path.rpartition("/")[2], given[path]
        self.origin = digest(graph.base, path, self.text)
        """Names the file as the run had it. A browser keeps its draft of that file under this."""
        self.chosen: set[str] = set()
        """The properties of the latest edit."""

    @cached_property
    def _suggestions(self) -> list[list[Suggestion]]:
        return self._graph.suggester.suggest(self.table, self.document.title, self.document.lang)

    def _bound(self, text: str) -> dict[int, ColumnRule]:
        """By index in `table.columns`. Rules with a mistake cover nothing."""
        with suppress(FactmillError):
            plan = plan_table(parse_rules(text), self.table, self.document.title, self.document.lang)
            starts = range(0, len(self.table.columns), plan.block or 1)
            return {start + binding.column: binding.rule for binding in plan.bindings for start in starts}
        return {}

    def edit(self, form: abc.Mapping[str, str]) -> None:
        """Take the form's rules and add its choices: `property-N` as typed, or `choose` as `N property`."""
        self.text = form.get("rules", self.text).replace("\r\n", "\n")
        parse_rules(self.text, self.file_name)
        number, _, clicked = form.get("choose", "").partition(" ")
        for n in range(len(self.table.columns)):
            if choice := (clicked if number == str(n) else form.get(f"property-{n}", "")).strip():
                self._choose(n, choice, form.get(f"datatype-{n}", ""))

    def _choose(self, index: int, choice: str, datatype: str = "", page: str = "") -> None:
        column = self.table.columns[index]
        rule = column_rule(column, choice, "" if datatype == "auto" else datatype)
        if choice in _ROLES:
            rule = ColumnRule(header=rule.header, parent=rule.parent, page=page or [], role=choice)  # type: ignore[arg-type]
        self.text = _with_rule(self.text, rule)
        wanted, bound = parse_rules(add_rule("", rule)).general[0].column[0], self._bound(self.text)
        if bound.get(index) != wanted:
            raise FactmillError(f"another rule for {column.header!r} goes before the new one: edit the rules")
        self.chosen.add(wanted.property)
        # Without the subject that the knowledge base found, the values would stay on the rows.
        # Nobody asked for that rule, and elsewhere the same header may be a value, so it keeps to this page.
        if not any(rule.role == "subject" for rule in bound.values()):
            for n, suggestions in enumerate(self._suggestions):
                if SUBJECT in suggestions and n not in bound and self.table.columns[n].header:
                    self._choose(n, "subject", page=self.document.title)

    def columns(self) -> list[ColumnView]:
        bound = self._bound(self.text)
        in_run = {column["col"]: column["property"] or "" for column in self.excerpt["columns"]}
        return [
            ColumnView(
                column.position,
                " / ".join(column.path),
                list(islice(dict.fromkeys(example_values(self.table, n)), 3)),
                column_datatype(self.table, n, self.document.lang),
                self._suggestions[n],
                bound[n].property if n in bound else in_run.get(column.position, ""),
                bound[n].role if n in bound else "subject" * (SUBJECT in self._suggestions[n]),
            )
            for n, column in enumerate(self.table.columns)
        ]

    def claims(self) -> list[Claim]:
        if not self._bound(self.text):
            return []
        return preview_claims(self.excerpt, self.document, self.text, self._graph.kb, self._graph.base)


def _with_rule(text: str, rule: ColumnRule) -> str:
    """The new rule goes before the others, since of two that fit equally well the earlier wins."""
    first = _FIRST_SECTION.search(text)
    head, rest = (text[: first.start()], text[first.start() :]) if first else (text, "")
    return "\n".join(filter(None, [add_rule(head, rule), rest]))
