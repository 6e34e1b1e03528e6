"""Choosing the classes of a table, and writing it."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import typed_iri
from factmill.kb.sheets.stored import SheetClass, StoredWorkbook
from factmill.model.errors import FactmillError, UsageError, suggest
from factmill.model.iri import compact
from factmill.model.values import name_key
from factmill.report.spreadsheet.view import Filled, View, Views
from factmill.sources.spreadsheets.read import is_workbook, parse_sheets
from factmill.store.files import Location
from factmill.store.output import open_stream, output_format
from factmill.store.records_out import cell as inert
from factmill.store.run import RunFolder

FORMATS = ("csv", "tsv", "xlsx", "parquet")
_SUGGESTED = 8


def export_table(run: RunFolder, kb: KnowledgeBase | None, output: Location | None, class_: str = "") -> int:
    """Returns the number of entities. Standard output gets CSV."""
    format = output_format(output, FORMATS, "csv")
    source = Views(run, kb)
    sheets = _sheets(kb, class_)
    if len(sheets) > 1 and format != "xlsx":
        names = ", ".join(stored.name for _, stored in sheets)
        raise UsageError(f".{format} holds one sheet: write .xlsx, or choose with --class among {names}")
    books = list({book.file_name: book for book, _ in sheets}.values())
    parsed = {sheet.name: sheet for book in books for sheet in parse_sheets(book.file_name, book.data)}
    views = [source.of_sheet(parsed[stored.name], stored) for _, stored in sheets]
    views = views or [source.of_class(_class_iri(source, kb, class_))]
    with open_stream(output) as stream:
        if format == "xlsx":
            from factmill.report.spreadsheet.workbook import write_workbook

            is_xlsx = len(books) == 1 and b"xl/workbook.xml" in books[0].data and books[0].data[:2] == b"PK"
            write_workbook(views, books[0].data if is_xlsx else None, _places(run, views), stream)
        elif format == "parquet":
            header, *rows = _texts(views[0], as_typed=True, guarded=False)
            columns = [pa.array([row[n] or None for row in rows], pa.string()) for n in range(len(header))]
            pq.write_table(pa.table(columns, header), stream)
        else:
            as_typed = bool(books) and not is_workbook(books[0].file_name.lower(), books[0].data)
            text = io.StringIO()
            writer = csv.writer(text, "excel" if format == "csv" else "excel-tab")
            writer.writerows(_texts(views[0], as_typed=as_typed, guarded=True))
            # Excel needs the mark to read UTF-8, and other programs trip on it, so it is kept as it came.
            marked = bool(books) and books[0].data.startswith(codecs.BOM_UTF8)
            stream.write(text.getvalue().encode("utf-8-sig" if marked else "utf-8"))
    return sum(bool(row.status) for view in views for row in view.rows)


def _texts(view: View, *, as_typed: bool, guarded: bool) -> Iterator[list[str]]:
    """Text that a spreadsheet would run as a formula is made inert, unless the user typed it into CSV."""
    yield [text if as_typed else inert(text) for text in (*view.headers, view.status_header)]
    for row in view.rows:
        texts = []
        for cell in row.cells:
            foreign = guarded if isinstance(cell, Filled) else not as_typed
            texts.append(inert(cell.text) if foreign and isinstance(cell.value, str) else cell.text)
        yield [*texts, row.status]


def _sheets(kb: KnowledgeBase | None, class_: str) -> list[tuple[StoredWorkbook, SheetClass]]:
    every = [(book, stored) for book in (kb.workbooks() if kb else ()) for stored in book.classes]
    return [
        (book, stored)
        for book, stored in every
        if not class_ or class_ == stored.iri or name_key(class_) == name_key(stored.name)
    ]


def _class_iri(source: Views, kb: KnowledgeBase | None, class_: str) -> str:
    """From an IRI, a prefixed name or a label. With none given, the only class that there is."""
    infos = kb.classes() if kb else {}
    sizes = {iri: len(subjects) for iri, subjects in source.typed.items()}
    sizes |= {iri: info.size for iri, info in infos.items() if info.size}
    largest = [compact(iri) for iri in sorted(sizes, key=lambda iri: (-sizes[iri], iri))]
    if not sizes:
        raise FactmillError(
            "no entity of this run has a class, so there is no table: export its facts instead"
        )
    if not class_ and len(sizes) > 1:
        raise UsageError(f"a table shows one class: add --class, such as {', '.join(largest[:_SUGGESTED])}")
    labelled = [
        iri
        for iri in sizes
        if not class_ or (iri in infos and name_key(infos[iri].label) == name_key(class_))
    ]
    if len(labelled) == 1:
        return labelled[0]
    if (":" in class_ or class_[1:].isdigit()) and (iri := typed_iri(class_)) in sizes:
        return iri
    raise FactmillError(f"no entity has the class {class_}: {suggest(class_, largest[:1000])}")


def _places(run: RunFolder, views: Sequence[View]) -> dict[str, str]:
    cells = (
        cell
        for view in views
        for row in view.rows
        for cell in (*row.cells, *(each for found in row.disputed.values() for each in found))
    )
    keys = {
        said.document
        for cell in cells
        if isinstance(cell, Filled)
        for f in cell.facts
        for said in f.supporters
    }
    return {key: info.url or info.file or info.id for key, info in run.documents(keys).items()}
