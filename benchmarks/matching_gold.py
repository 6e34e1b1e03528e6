"""Tables with their right answers, from T2D and from the audit, in one form."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import audit
import t2d

from factmill.matching.annotator import table_group
from factmill.matching.group import Group
from factmill.pages.tables.reader import read_tables, table_from_rows
from factmill.pages.tables.table import Table
from factmill.sources.read import read_documents


@dataclass
class GoldTable:
    name: str
    table: Table
    held_out: bool
    lang: str = ""
    title: str = ""
    right: set[tuple[int, str, int]] = field(default_factory=set)
    """Column, property and key column."""
    ignore: set[tuple[int, str, int]] = field(default_factory=set)
    t2d: dict | None = None
    """T2D also gives the class and the entities. It names one property a column at most, and often none."""

    def group(self, kb) -> Group:
        return table_group(self.table, kb, self.lang, self.title)

    def shortened(self, rows: int) -> "GoldTable":
        return replace(self, table=replace(self.table, rows=self.table.rows[:rows]))


def t2d_tables(data: Path, quick: bool = False) -> Iterator[GoldTable]:
    for number, gold in enumerate(t2d.load(data, quick)):
        right = {(column, iri, gold["key_column"]) for column, iri in gold["properties"]}
        # Tables come with and without a title, so the weights must not lean on one.
        title = (gold["page_title"] or "") * (number % 2)
        yield GoldTable(
            gold["id"], table_from_rows(gold["rows"]), t2d.held_out(gold), "", title, right, t2d=gold
        )


def audit_tables(data: Path) -> Iterator[GoldTable]:
    golds = audit.Gold(data).tables
    for document in read_documents(data / "audit" / "pages.jsonl.gz"):
        for table in read_tables(document):
            if (gold := golds.get((document.url, table.index))) and table.is_data and not table.turned:
                right, ignore = (set(map(tuple, gold[verdict])) for verdict in ("right", "ignore"))
                name = f"{document.title}, table {table.index}"
                yield GoldTable(
                    name, table, audit.held_out(document.url), "en", document.title, right, ignore
                )
