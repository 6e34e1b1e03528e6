"""Views as an Excel workbook, in which each filled cell is marked and leads to its source."""

import io
import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from datetime import date
from decimal import Decimal
from typing import IO, Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.hyperlink import Hyperlink

from factmill.kb.sheets.stored import CHANGES_SHEET, NEW_ROW
from factmill.model.errors import FactmillError
from factmill.report.spreadsheet.view import Filled, View, ViewRow
from factmill.sources.spreadsheets.sheet import SheetCell

_MOST_ROWS, _LONGEST_TEXT, _LONGEST_TITLE = 1_048_576, 32_767, 31
"""Excel's limits."""
_FILLED = PatternFill("solid", start_color="FFF2CC")
_CHANGES = (
    "sheet",
    "cell",
    "name",
    "column",
    "change",
    "value",
    "in your sheet",
    "confidence",
    "source",
    "found as",
)
_NOT_IN_TITLES = str.maketrans(dict.fromkeys("[]:*?/\\", " "))


def write_workbook(
    views: Sequence[View], given: bytes | None, places: Mapping[str, str], stream: IO[bytes]
) -> None:
    """`given` is the XLSX file that the views are of, to write into. `places` has each document's address."""
    if given:
        with warnings.catch_warnings(action="ignore"):  # About what it cannot write back.
            workbook = load_workbook(io.BytesIO(given), rich_text=True)
        if CHANGES_SHEET in workbook:
            del workbook[CHANGES_SHEET]
    else:
        workbook = Workbook()
        workbook.remove(workbook.active)
    sheets = [
        workbook[view.name]
        if given
        else workbook.create_sheet(view.name.translate(_NOT_IN_TITLES)[:_LONGEST_TITLE])
        for view in views
    ]
    changes = _Changes(workbook.create_sheet(CHANGES_SHEET), places)
    for view, sheet in zip(views, sheets, strict=True):
        if len(view.rows) >= _MOST_ROWS:
            raise FactmillError(
                f"{view.name} has more rows than Excel's {_MOST_ROWS:,}: write .csv or .parquet"
            )
        _SheetWriter(view, sheet, changes, in_place=bool(given)).write()
    workbook.save(stream)


def _put(cell: Any, value: Any) -> None:
    """Text stays text, even if it starts with `=`."""
    cell.value = ILLEGAL_CHARACTERS_RE.sub("", value)[:_LONGEST_TEXT] if isinstance(value, str) else value
    if isinstance(value, str):
        cell.data_type = "s"


def _plain_number(text: str) -> Decimal | str:
    """The number that a text is, if a workbook would show that number as the same text."""
    digits = text.removeprefix("-").replace(".", "", 1)
    is_number = digits.isascii() and digits.isdigit() and len(digits) <= 11
    return Decimal(text) if is_number and f"{Decimal(text).normalize():f}" == text else text


class _Changes:
    def __init__(self, sheet: Any, places: Mapping[str, str]) -> None:
        self._sheet, self._places, self._rows = sheet, places, 1
        sheet.append(_CHANGES)
        sheet.freeze_panes = "A2"
        for cell in sheet[1]:
            cell.font = Font(bold=True)
            sheet.column_dimensions[cell.column_letter].width = 48 if cell.value == "source" else 18

    def add(self, cell: Any, about: Sequence[str], filled: Filled, given: str = "") -> None:
        """List a change, and say on its cell where it comes from."""
        said = [evidence for fact in filled.facts for evidence in fact.supporters]
        sources = list(dict.fromkeys(self._places.get(e.document) or e.graph or e.source for e in said))
        confidence = round(min(fact.confidence for fact in filled.facts), 2)
        found = next((e.found for e in said if e.found), "")
        self._rows += 1
        line = (
            cell.parent.title,
            cell.coordinate,
            *about,
            filled.text,
            given,
            confidence,
            "\n".join(sources),
            found,
        )
        for number, value in enumerate(line, 1):
            _put(self._sheet.cell(self._rows, number), value)
        back = self._sheet.cell(self._rows, 2)
        back.hyperlink = Hyperlink(
            back.coordinate, "'{}'!{}".format(cell.parent.title.replace("'", "''"), cell.coordinate)
        )
        if sources and sources[0].startswith(("http://", "https://")):
            self._sheet.cell(self._rows, _CHANGES.index("source") + 1).hyperlink = sources[0]
        if given == filled.replaces:
            cell.fill = _FILLED
            note = "\n".join([f"Confidence {confidence:.0%}, from", *sources[:3]])
            earlier = f"{cell.comment.text}\n" if cell.comment else ""
            cell.comment = Comment(
                earlier + ILLEGAL_CHARACTERS_RE.sub("", note), "factmill", height=90, width=400
            )


class _SheetWriter:
    """Rows and columns count from 1 here."""

    def __init__(self, view: View, sheet: Any, changes: _Changes, *, in_place: bool) -> None:
        self._view, self._sheet, self._changes = view, sheet, changes
        self._origin = origin = view.origin if in_place else None
        self._columns = (
            [c.position + 1 for c in origin.columns] if origin else range(1, len(view.headers) + 1)
        )
        self._header = origin.header_rows[1] if origin else 1
        self._status = self._columns[-1] + 1
        self._models: dict[int, Any] = {}
        """By column: a given cell, whose format a filled one takes."""

    def write(self) -> None:
        view, sheet = self._view, self._sheet
        placed = self._placed()
        for number, row in placed:
            for column, cell in zip(self._columns, row.cells, strict=True):
                if isinstance(cell, SheetCell) and cell.text:
                    self._keep(number, column, cell, is_entity=bool(row.status))
        if not self._origin:
            sheet.freeze_panes = "A2"
            for column, header in zip(self._columns, view.headers, strict=True):
                _put(sheet.cell(1, column), header)
                sheet.cell(1, column).font = Font(bold=True)
                sheet.column_dimensions[sheet.cell(1, column).column_letter].width = 20
        for number, status in [(self._header, view.status_header), *((n, row.status) for n, row in placed)]:
            if status and not isinstance(sheet.cell(number, self._status), MergedCell):
                _put(sheet.cell(number, self._status), status)
        sheet.cell(self._header, self._status).font = copy(sheet.cell(self._header, self._columns[0]).font)
        for number, row in placed:
            self._fill(number, row)

    def _placed(self) -> list[tuple[int, ViewRow]]:
        placed, last = [], self._header
        for row in self._view.rows:
            last = row.position + 1 if self._origin and row.position is not None else last + 1
            placed.append((last, row))
        return placed

    def _keep(self, number: int, column: int, given: SheetCell, *, is_entity: bool) -> None:
        cell = self._sheet.cell(number, column)
        if not self._origin:
            _put(cell, _plain_number(given.text) if isinstance(given.value, str | None) else given.value)
        if is_entity:
            self._models.setdefault(column, cell)

    def _fill(self, number: int, row: ViewRow) -> None:
        for place, (column, content) in enumerate(zip(self._columns, row.cells, strict=True)):
            cell, header = self._sheet.cell(number, column), self._view.headers[place]
            for disputed in row.disputed.get(place, ()):
                self._changes.add(cell, (row.name, header, disputed.facts[0].status), disputed, content.text)
            # A formula with an empty result is no blank.
            if isinstance(content, Filled) and cell.data_type != "f" and not isinstance(cell, MergedCell):
                self._set(cell, content, self._models.get(column))
                change = "new row" if row.status == NEW_ROW else "replaced" if content.replaces else "filled"
                self._changes.add(cell, (row.name, header, change), content, content.replaces)

    @staticmethod
    def _set(cell: Any, filled: Filled, model: Any) -> None:
        if model is not None and not cell.has_style:
            cell._style = copy(model._style)
        value = (
            filled.text
            if model is not None and isinstance(model.value, str) and model.data_type != "f"
            else filled.value
        )
        if model is not None and isinstance(value, Decimal) and "%" in model.number_format:
            value /= 100
        _put(cell, value)
        if cell.is_date and not isinstance(value, date):
            cell.number_format = "General"  # As a date, the year 2020 would be a day in 1905.
        elif model is not None and type(value) is not int and not isinstance(value, str):
            cell.number_format = model.number_format if model.is_date == cell.is_date else cell.number_format
