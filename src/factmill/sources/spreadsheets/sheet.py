"""A sheet and its cells, whatever file they came from."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from msgspec import Struct

from factmill.model.errors import Reject

CellValue = str | bool | int | Decimal | date | datetime | time | timedelta | None

MAX_POSITIONS = 20_000_000
"""In one sheet, counting the empty cells to the left of a filled one."""

_FIGURE = re.compile(r"(\D*?)[.,]?(\d(?:[\d.,'’\s]*\d)?)(\D*(?:(?<=m)[23])?)")
_LIKE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class SheetCell(Struct, frozen=True, gc=False):
    value: CellValue = None
    """As the workbook types it; a formula's last result. All cells of CSV are text. None is a blank."""
    text: str = ""
    """As it was typed or is shown, which may be rounded or in a local notation."""
    link: str = ""

    @property
    def exact(self) -> str:
        """Text to parse, which reads alike in any language: all digits with the unit shown, and ISO dates."""
        value = self.value
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, int | Decimal):
            return _exact_number(Decimal(value), self.text)
        if isinstance(value, date):
            return _exact_date(value, self.text)
        if isinstance(value, time | timedelta):
            return self.text
        return value or ""


BLANK = SheetCell()


class Sheet(Struct):
    name: str
    """For CSV, the file's name without its endings."""
    rows: list[list[SheetCell]]
    """From A1 on, so indexes are the spreadsheet's numbers less one. Rows may differ in length."""
    hidden: bool = False
    merged: list[tuple[range, range]] = []
    """The rows and the columns of each merged area. Only its first cell holds the value."""
    separator: str = ""
    """Of a text file."""


class SheetBuilder:
    """Takes the filled cells, so that a style on a million empty rows costs nothing."""

    def __init__(self, name: str, *, hidden: bool) -> None:
        self.sheet = Sheet(name, [], hidden)
        self._positions = 0

    def put(self, row: int, column: int, cell: SheetCell) -> None:
        rows = self.sheet.rows
        new_rows = max(0, row + 1 - len(rows))
        new_cells = max(0, column + 1 - (0 if new_rows else len(rows[row])))
        self._positions += new_rows + new_cells
        if self._positions > MAX_POSITIONS:
            raise Reject(f"the sheet {self.sheet.name} has more than the limit of {MAX_POSITIONS:,} cells")
        rows.extend([] for _ in range(new_rows))
        rows[row] += [BLANK] * new_cells
        rows[row][column] = cell


def _exact_number(value: Decimal, shown: str) -> str:
    figure = _FIGURE.fullmatch(shown)
    digits = re.sub(r"\D", "", figure[2] if figure else shown)
    is_code = shown.isdigit() or (not figure and not re.search("[Ee/]", shown))
    if is_code and digits and int(digits) == value:
        return shown  # A postcode keeps its zeros, and a telephone number its dashes.
    before, after = (re.sub(r"[-−()]", "", figure[side]) for side in (1, 3)) if figure else ("", "")
    amount = abs(value) * (100 if "%" in before + after else 1)
    if figure and not any(abs(amount.scaleb(places) - int(digits)) <= 1 for places in range(31)):
        before = after = ""  # They belong to a scaled figure, as in 12K.
    plain = f"{amount.normalize():f}"
    # In German, 1.234 would be read as a thousand and more.
    plain += "0" if _LIKE_THOUSANDS.fullmatch(plain) else ""
    return f"{'-' if value < 0 else ''}{before.lstrip()}{plain}{after}".strip()


def _exact_date(value: date, shown: str) -> str:
    """A spreadsheet stores "March 2020" as the first of the month, and only its format remembers."""
    if isinstance(value, datetime):
        if value.time() != time():
            return value.isoformat(timespec="seconds")
        value = value.date()
    fields = re.findall(r"\d+|[^\W\d]{3,}", shown)
    if value.day == 1 and {f"{value.year}", f"{value.year % 100:02}"}.intersection(fields):
        if len(fields) == 1 and value.month == 1:
            return value.isoformat()[:4]
        if len(fields) == 2:
            return value.isoformat()[:7]
    return value.isoformat()
