"""The rows of a page's tables, or of a CSV file, as records."""

from collections import Counter

from factmill.model.document import Document, digest
from factmill.pages.records import Block, Field, Record, Value, column_name
from factmill.pages.subject import page_subject
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import KINDS, Cell, Table


def find_table_rows(document: Document) -> list[Block]:
    """The main list of Wikipedia's "List of" pages is the tables of the shape that has most rows."""
    tables = read_tables(document) if document.kind in KINDS else ()
    blocks = [table_block(table) for table in tables if table.is_data and table.kind != "key-value"]
    if blocks and (subject := page_subject(document)).wiki and subject.kind == "list":
        ((shape, _),) = Counter(block.shape for block in blocks for _ in [block, *block.records]).most_common(
            1
        )
        for block in blocks:
            block.main = block.shape == shape
    return blocks


def table_block(table: Table) -> Block:
    """Tables with equal headers have one shape. Those without any are told apart by their first row."""
    names = column_names(table)
    records = [
        Record(
            [
                Field(name, column.path, [cell_value(table.index, cell)])
                for name, column, cell in zip(names, table.columns, row.cells, strict=True)
                if cell and cell.value
            ],
            f"table={table.index};{'col' if table.turned else 'row'}={row.position}",
            heading=row.group.value if row.group else "",
        )
        for row in table.rows
    ]
    headed = any(column.path for column in table.columns)
    marks = names if headed else [field.text for record in records[:1] for field in record.fields]
    return Block(
        "table",
        f"table:{digest(*marks)[:12]}",
        records,
        f"table={table.index}",
        section=table.grid.section,
        title=table.title,
        table=table,
    )


def column_names(table: Table) -> list[str]:
    """A name for each of `table.columns`: its headers, with a number if they recur or are missing."""
    seen: Counter[str] = Counter()
    names = []
    for number, column in enumerate(table.columns, 1):
        name = column_name(column.path) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def cell_value(table: int, cell: Cell) -> Value:
    locator = f"table={table};row={cell.row};col={cell.col}"
    return Value(cell.value, locator, cell.links, "" if cell.text == cell.value else cell.text)
