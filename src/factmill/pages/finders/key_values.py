"""Blocks of labels and values that describe the page's subject."""

from collections.abc import Iterator

from factmill.model.document import Document
from factmill.pages.finders.table_rows import cell_value
from factmill.pages.records import Block, Field, Record, column_name
from factmill.pages.tables.reader import read_tables


def find_key_values(document: Document) -> Iterator[Block]:
    if document.kind != "html":
        return
    for table in read_tables(document):
        if table.kind == "key-value" and table.rows:
            fields = [
                Field(column_name(column.path), column.path, [cell_value(table.index, cell)])
                for column, cell in zip(table.columns, table.rows[0].cells, strict=True)
                if cell and cell.value
            ]
            locator = f"table={table.index}"
            yield Block(
                "key-value",
                f"key-value:{document.source}",
                [Record(fields, locator)],
                locator,
                about_page=True,
                section=table.grid.section,
                title=table.title,
                table=table,
            )
