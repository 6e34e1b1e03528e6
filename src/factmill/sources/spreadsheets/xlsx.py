"""Excel workbooks."""

import warnings
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from openpyxl import load_workbook

from factmill.sources.spreadsheets.number_formats import show_moment, show_number
from factmill.sources.spreadsheets.sheet import Sheet, SheetBuilder, SheetCell


def xlsx_sheets(file: IO[bytes]) -> list[Sheet]:
    with warnings.catch_warnings(action="ignore"):  # About what it could not write back.
        workbook = load_workbook(file, data_only=True, keep_links=False)
    return [_sheet(sheet) for sheet in workbook.worksheets]


def _sheet(source: Any) -> Sheet:
    builder = SheetBuilder(source.title, hidden=source.sheet_state != "visible")
    # The public iterators make a cell for every position up to the last one that has a style.
    for (row, column), cell in source._cells.items():
        if cell.value is not None and cell.value != "":
            builder.put(row - 1, column - 1, _cell(cell))
    builder.sheet.merged = [
        (range(area.min_row - 1, area.max_row), range(area.min_col - 1, area.max_col))
        for area in sorted(source.merged_cells.ranges, key=str)
    ]
    return builder.sheet


def _cell(cell: Any) -> SheetCell:
    value, link = cell.value, (cell.hyperlink and cell.hyperlink.target) or ""
    if isinstance(value, bool):
        return SheetCell(value, str(value).upper(), link)
    if isinstance(value, int | float):
        # Excel keeps 15 digits; any further ones are the noise of binary fractions.
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
        whole = number == number.to_integral_value()
        return SheetCell(int(number) if whole else number, show_number(number, cell.number_format), link)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time | timedelta):
        return SheetCell(value, show_moment(value, cell.number_format), link)
    return SheetCell(None if cell.data_type == "e" else value, value, link)
