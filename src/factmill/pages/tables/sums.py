"""Whether a line's figures are the sums of other lines', which tells a total in any language."""

import re
from collections.abc import Sequence

from factmill.pages.tables.lines import Line
from factmill.pages.tables.table import Cell

_AMOUNT = re.compile(r"[$€£¥]? ?(\d{1,3}(?:[.,' ]\d{3}){1,5}|\d{1,18})(?:[.,](\d\d?))? ?[%€]?", re.A)
_MARKS = str.maketrans("", "", ".,' ")
_LEAST_PARTS = 3
_TELLING = 100
"""A smaller sum in a single column is met by chance, as 6 is under 1, 2 and 3."""


def _amount(cell: Cell | None) -> float | None:
    match = _AMOUNT.fullmatch(cell.value) if cell else None
    return float(f"{match[1].translate(_MARKS)}.{match[2] or 0}") if match else None


def _summed(line: Line, parts: Sequence[Line], slack: float) -> list[float]:
    """Those of the line's figures that are the sum of their column."""
    found = []
    for run in line.own:
        if whole := _amount(run.cell):
            total, count = 0.0, 0
            for part in parts:
                amount = _amount(part.slots[run.start])
                total, count = total + (amount or 0), count + bool(amount)
                if total > 1.1 * whole:
                    break
            if abs(total - whole) <= slack * whole + 1e-6 and count >= (1 if slack else _LEAST_PARTS):
                found.append(whole)
    return found


def may_be_sum(line: Line, parts: Sequence[Line]) -> bool:
    """For a line that is called a total: one figure adds up, give or take rounding."""
    return bool(_summed(line, parts, 0.01))


def must_be_sum(line: Line, parts: Sequence[Line]) -> bool:
    """For a line of any name: its figures add up exactly, and too well for chance."""
    found = _summed(line, parts, 0)
    figures = sum(bool(_amount(run.cell)) for run in line.own)
    return 2 * len(found) >= figures and (len(found) > 1 or any(whole >= _TELLING for whole in found))
