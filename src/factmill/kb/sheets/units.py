"""The row under a sheet's header that gives each column's unit."""

from collections.abc import Sequence

from msgspec.structs import replace

from factmill.pages.tables.lines import is_figure, is_word, read_lines
from factmill.pages.tables.table import Cell
from factmill.pages.tables.unit_rows import unit_cells
from factmill.sources.spreadsheets.sheet import Sheet

_SAMPLE = 30


def units_in(sheet: Sheet, row: int, below: Sequence[int]) -> dict[int, str]:
    """By column. Empty unless the row has units, over figures or over a column that is to be filled."""
    texts = [cell.text.strip() for cell in sheet.rows[row]]
    (line,) = read_lines([[Cell(0, position, text, text) for position, text in enumerate(texts)]])
    figures = {n for n in range(len(texts)) if _has_figures(sheet, n, below[:_SAMPLE])}
    first_texts = min(set(range(len(texts))) - figures, default=-1)
    # A word such as `persons` or a note may stand among the units, but not where a row has its name.
    stated = [
        run
        for run in line.own
        if (run.start == first_texts and not run.cell.value.startswith(("(", "[")))
        or not is_word(run.cell.value)
        or (run.start in figures and unit_cells(replace(line, own=[run])))
    ]
    units = unit_cells(replace(line, own=stated))
    return units if figures.issuperset(units) else {}


def with_unit(header: str, unit: str) -> str:
    return f"{header} ({unit})" if unit else header


def _has_figures(sheet: Sheet, position: int, rows: Sequence[int]) -> bool:
    texts = [sheet.rows[row][position].text.strip() for row in rows if position < len(sheet.rows[row])]
    return sum(map(is_word, texts)) <= sum(map(is_figure, texts)) / 2
