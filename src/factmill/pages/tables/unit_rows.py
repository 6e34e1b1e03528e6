"""The row under a header that gives each column's unit, as instruments and statistics offices write it."""

import re

from factmill.model.values.labels import measure
from factmill.pages.tables.lines import Line, is_figure, is_word

_LONGEST = 24
_NOTATION = re.compile(
    r"[(\[].*[)\]]|[^\W\d]{1,5}[²³23]?/[^\W\d]{1,5}[²³23]?|°.?|%|(?:[ymdhs]{2,4}\W?){2,6}", re.I
)
_AMOUNT = re.compile(r"(?!1[,. ]?000|'?000|10\^)\W*\d")
_CORNERS = ("unit", "units", "einheit", "unité", "unità", "unidad")


def _is_unit(text: str) -> bool:
    is_short = len(text) <= _LONGEST and not _AMOUNT.match(text)
    return is_short and (any(measure(f"value ({text})")) or _NOTATION.fullmatch(text) is not None)


def unit_cells(line: Line) -> dict[int, str]:
    """By column, without brackets. Empty unless the line has nothing else."""
    stated = [
        run
        for run in line.own
        if run.cell.value == "%" or is_word(run.cell.value) or is_figure(run.cell.value)
    ]
    stated = [run for run in stated if run.start or run.cell.value.lower().rstrip(":") not in _CORNERS]
    if all(run.size == 1 and _is_unit(run.cell.value) for run in stated):
        return {run.start: run.cell.value.strip("()[]") for run in stated}
    return {}
