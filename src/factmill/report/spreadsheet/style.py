"""Writing a value as the other cells of its column are written."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import NamedTuple

from babel.dates import format_date

from factmill.model import values
from factmill.model.values import Boolean, ColumnType, Date, Number, Value
from factmill.model.values.notation import cldr
from factmill.model.values.terms import plain
from factmill.model.values.units import UNITS

Typed = str | int | Decimal | bool | datetime.date
"""What a workbook's cell can hold."""

_SAMPLE = 60
_FIGURE = re.compile(r"[-−]?([^\d\-−]*)[-−]?(\d(?:[\d.,'’\s]*\d)?)(\D*)")
_SPARE_DIGITS = 1
"""A converted amount keeps this many significant digits more than its source gave."""
_DAY_PATTERNS = (
    "y-MM-dd",
    *(
        mark.join(order)
        for mark, pair in product("/.-", ("dd MM", "d M", "MM dd", "M d"))
        for order in [(*pair.split(), "y")]
    ),
    *("y/MM/dd", "y.MM.dd"),
    *(
        form.replace("M", month)
        for form in ("d M y", "dd M y", "M d, y", "M dd, y", "d. M y", "d-M-y", "dd-M-y", "d 'de' M 'de' y")
        for month in ("MMMM", "MMM")
    ),
)
_MONTH_PATTERNS = ("y-MM", "LLLL y", "LLL y", "MM/y", "MM.y")
_TRUTHS = (("yes", "no"), ("true", "false"), ("y", "n"), ("1", "0"))


class _NumberForm(NamedTuple):
    before: str = ""
    after: str = ""
    group: str = ""
    decimal: str = "."
    places: int = 0


class ColumnStyle:
    def __init__(self, kind: ColumnType, texts: Sequence[str]) -> None:
        """`texts` are the column's values as they are shown."""
        self._kind = kind
        self._texts = texts[:: len(texts) // _SAMPLE + 1]

    def write(self, value: Value) -> tuple[str, Typed] | None:
        """As text and as a workbook's value. None where the column has no better form than the source's."""
        if isinstance(value, values.Text) and not self._texts and (self._kind.unit or self._kind.scale > 1):
            value = values.parse(value.text, value.language, "number") or value
        match value:
            case Number() if self._kind.kind == "date" and not value.unit:
                return plain(value.amount), value.amount
            case Number():
                return self._number(value)
            case Date():
                return self._date(value)
            case Boolean(truth):
                return self._truth(truth), truth
        return None

    def _number(self, number: Number) -> tuple[str, Typed] | None:
        kind, form = self._kind, self._number_form
        unit = kind.usual_unit or kind.unit
        converted = values.convert(number, unit) if unit else number
        if converted is None or (number.unit and not unit and not self._texts):
            shown = f"{plain(number.amount)} {UNITS[number.unit].symbol}" if number.unit in UNITS else ""
            return (shown, shown) if shown else None
        amount = converted.amount
        if amount != number.amount and amount:
            digits = len(number.amount.as_tuple().digits) + _SPARE_DIGITS
            amount = round(amount, max(digits - 1 - amount.adjusted(), 0))
        amount = Decimal(plain(amount / kind.scale))
        places = max(form.places, len(plain(amount).partition(".")[2]))
        digits_shown = f"{abs(amount):,.{places}f}".translate({ord(","): form.group, ord("."): form.decimal})
        return f"{'-' * (amount < 0)}{form.before}{digits_shown}{form.after}", amount

    @cached_property
    def _number_form(self) -> _NumberForm:
        decimal = self._kind.notation.decimal or "."
        unit = self._kind.usual_unit or self._kind.unit
        figures = [
            m for text in self._texts if (m := _FIGURE.fullmatch(text)) and self._is_plain(text, m[2], unit)
        ]
        if not figures:
            symbol = UNITS[unit].symbol if unit in UNITS and unit != self._kind.unit else ""
            return _NumberForm(after=f" {symbol}".rstrip(), decimal=decimal)
        before, after = Counter(match.group(1, 3) for match in figures).most_common(1)[0][0]
        parts = [match[2].partition(decimal) for match in figures]
        groups = Counter(re.sub(r"\d", "", whole)[:1] for whole, _, _ in parts if len(whole) > 3)
        places = min(len(fraction) for _, _, fraction in parts)
        return _NumberForm(before, after, groups.most_common(1)[0][0] if groups else "", decimal, places)

    def _is_plain(self, text: str, digits: str, unit: str) -> bool:
        """Whether a cell is in the column's unit, with no word such as `million` that changes its amount."""
        whole, bare = self._kind.read(text), self._kind.read(digits)
        if not isinstance(whole, Number) or not isinstance(bare, Number):
            return False
        return abs(whole.amount) == bare.amount and whole.unit in ("", unit)

    def _date(self, date: Date) -> tuple[str, Typed] | None:
        if date.month is None or self._kind.datatype.endswith("gYear"):
            return str(date.year), date.year
        if date.seconds is not None or not 1 <= date.year <= 9999:
            return None
        day = datetime.date(date.year, date.month, date.day or 1)
        by_day, by_month = self._date_patterns
        if date.day and (by_day or not by_month):
            text = format_date(day, by_day or _DAY_PATTERNS[0], self._locale)
            # A workbook's dates start in 1900.
            return text, day if day.year >= 1900 else text
        text = format_date(day, by_month or _MONTH_PATTERNS["MMM" in by_day], self._locale)
        return text, text

    @property
    def _locale(self) -> str:
        return str(cldr(self._kind.notation.lang) or "en")

    @cached_property
    def _date_patterns(self) -> tuple[str, str]:
        """Those that give back the most of its days and of its months. Empty where it has none."""
        read = [(text, self._kind.read(text)) for text in self._texts]
        found = []
        for patterns, has_day in ((_DAY_PATTERNS, True), (_MONTH_PATTERNS, False)):
            fitting = Counter(
                pattern
                for text, date in read
                if isinstance(date, Date)
                and date.month
                and bool(date.day) == has_day
                and 1 <= date.year <= 9999
                for pattern in patterns
                if format_date(datetime.date(date.year, date.month, date.day or 1), pattern, self._locale)
                == text
            )
            found.append(max(patterns, key=fitting.__getitem__) if fitting else "")
        return found[0], found[1]

    def _truth(self, truth: bool) -> str:
        for pair in _TRUTHS:
            if sample := next((text for text in self._texts if text.lower() in pair), ""):
                word = pair[not truth]
                return word.upper() if sample.isupper() else word.title() if sample.istitle() else word
        return str(truth).lower()
