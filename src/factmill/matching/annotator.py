"""A table as a group of its own: what it is about, and the claims that follow."""

from collections.abc import Collection
from dataclasses import dataclass

from factmill.kb.interface import KnowledgeBase
from factmill.matching.choice import principal
from factmill.matching.group import Cells, Group
from factmill.matching.interpretation import Interpretation, interpret
from factmill.matching.mapping import GroupMapping
from factmill.matching.new_entities import new_subjects
from factmill.matching.statements import RowSubject
from factmill.pages.finders.table_rows import column_names, table_block
from factmill.pages.tables.table import Table


@dataclass
class Annotation:
    """Columns and rows are given by their `position` in the grid."""

    table: Table
    interpretation: Interpretation

    def position(self, cells: Cells) -> int:
        return self.table.columns[cells.index].position

    @property
    def class_iri(self) -> str | None:
        return self.interpretation.profile.iri or None

    @property
    def key_column(self) -> int:
        return self.position(self.interpretation.names)

    @property
    def properties(self) -> dict[int, str]:
        """One for a column, though its claims may have more."""
        return dict(
            sorted((self.position(m.cells), m.info.iri) for m in principal(self.interpretation.meanings))
        )

    @property
    def entities(self) -> dict[int, str]:
        best = self.interpretation.entities.best()
        return {self.table.rows[row].position: candidate.entity.iri for row, candidate in best.items()}

    def reading(self, base: str, skip: Collection[int] = ()) -> tuple[GroupMapping, dict[int, RowSubject]]:
        """Its mapping, and each row's entity. `skip` has the positions of columns that rules cover.

        Where a rule covers the names, it also says what a row is, so no entity is minted.
        """
        found = self.interpretation
        mapping, subjects = found.mapping(), found.entities.subjects()
        if self.key_column not in skip:
            subjects |= new_subjects(found.group, found.entities, mapping, base)
        mapping.fields = [
            f for f in mapping.fields if self.position(found.group.columns[f.field]) not in skip
        ]
        return mapping, subjects


def table_group(table: Table, kb: KnowledgeBase, lang: str = "", title: str = "", url: str = "") -> Group:
    """`title` is that of the table's page."""
    columns = {name: column.path for name, column in zip(column_names(table), table.columns, strict=True)}
    around = " ".join((title, *table.grid.section, table.title))
    return Group(kb, table_block(table).records, lang, around, url, columns)


def annotate_table(
    table: Table, kb: KnowledgeBase, lang: str = "", title: str = "", url: str = ""
) -> Annotation | None:
    """None when unsure, as for most tables on the web."""
    found = interpret(table_group(table, kb, lang, title, url)) if len(table.rows) > 1 else None
    return Annotation(table, found) if found else None
