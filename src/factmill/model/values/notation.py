"""What settles the forms that can be read in two ways: the other values of the column, then the language."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from babel import Locale

UNKNOWN = "?"
MAX_LENGTH = 120
"""Longer text is never a typed value."""

_DIGITS = re.compile(r"\d[\d.,]*\d", re.A)
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}", re.A)
_GROUPS = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}", re.A) for mark in ".,"}
_NUMERIC_DATE = re.compile(r"(\d\d?)[/.\-] ?(\d\d?)[/.\-] ?(?:\d\d){1,2}\b", re.A)
_COLONS = re.compile(r"(\d+):\d\d(?::\d\d)?(\.\d+)? ?([ap]\.?m)?", re.A | re.I)
_NO_CENTS = re.compile(r"\d([.,])[-–—]{1,2}(?!\d)")
_OTHER_MARK = {".": ",", ",": "."}


class Notation(NamedTuple):
    """How a column writes its values. What is empty or None is not known, and such forms are not read."""

    lang: str = ""
    decimal: str = ""
    """The decimal mark, which settles `1.234`."""
    day_first: bool | None = None
    """Settles `01/02/2024`."""
    clock: bool | None = None
    """Whether `3:45` is a time of day and not a duration."""
    m: str = ""
    """`metre`, `minute` or `million`, which settles `1.2m`."""
    region: str = ""
    """The page's country, where its language names none. It settles only which currency `$` is."""
    currency: str = ""
    """The one that the label names, which outranks the region. `UNKNOWN` if it has no IRI here."""


@lru_cache(maxsize=256)
def cldr(lang: str) -> "Locale | None":
    """CLDR's data for a language tag. Plain English is built in, which spares most runs the import."""
    if lang in ("", "en", "simple"):
        return None
    from babel import Locale, UnknownLocaleError

    if not re.fullmatch(r"[A-Za-z0-9_\-]{2,35}", lang):
        return None
    for tag in (lang.replace("_", "-"), re.split("[-_]", lang)[0]):
        try:
            return Locale.parse(tag, sep="-")
        except (ValueError, UnknownLocaleError):
            continue
    return None


@lru_cache(maxsize=256)
def language_notation(lang: str) -> Notation:
    locale = cldr(lang)
    if locale is None:
        return Notation(lang, "." if lang in ("en", "simple") else "")
    pattern = locale.date_formats["short"].pattern
    # English without a region writes dates both ways, and so may a language that puts the year first.
    open_order = pattern.startswith("y") or (locale.language == "en" and not locale.territory)
    day_first = None if open_order else pattern.find("d") < pattern.find("M")
    return Notation(lang, locale.number_symbols["latn"]["decimal"], day_first)


def decimal_mark(digits: str) -> str | None:
    """The decimal mark that digits imply by themselves: "" if they fit either, None if they fit neither."""
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0 or _TWO_WAYS.fullmatch(digits):
        return ""
    mark, whole = digits[last], digits[:last]
    if mark in whole:
        return _OTHER_MARK[mark] if _GROUPS[mark].fullmatch(digits) else None
    other = _OTHER_MARK[mark]
    return mark if other not in whole or _GROUPS[other].fullmatch(whole) else None


def column_notation(texts: Iterable[str], lang: str = "") -> Notation:
    """The notation of a column: what its unambiguous values show, and for the rest its language's."""
    marks: Counter[str | None] = Counter()
    orders: Counter[bool] = Counter()
    clocks: Counter[bool] = Counter()
    open_marks, hundreds = set(), False
    for text in texts:
        if len(text) > MAX_LENGTH:
            continue
        if date := _NUMERIC_DATE.search(text):
            first, second = int(date[1]) > 12, int(date[2]) > 12
            orders[first] += first != second and not text[: date.start()][-1:].isdigit()
        elif ":" in text and (time := _COLONS.search(text)):
            clocks[True] += bool(time[3]) or (len(time[1]) == 2 and time[1][0] == "0")
            clocks[False] += int(time[1]) > 24 or bool(time[2])
        elif whole := _NO_CENTS.search(text):
            marks[whole[1]] += 1
        elif number := _DIGITS.search(text):
            marks[mark := decimal_mark(number[0])] += 1
            hundreds = hundreds or (len(number[0]) == 3 and number[0].isdigit())
            if mark == "" and not number[0].isdigit():
                open_marks.add(number[0][-4])
    known = language_notation(lang)
    point = majority(marks["."], marks[","])
    decimal = known.decimal if point is None else "." if point else ","
    if not decimal and hundreds and len(open_marks) == 1:
        # Beside 950, the mark in 1,200 groups thousands.
        decimal = _OTHER_MARK[open_marks.pop()]
    day_first = majority(orders[True], orders[False])
    if day_first is None and not orders.total():
        day_first = known.day_first
    return Notation(lang, decimal, day_first, majority(clocks[True], clocks[False]))


def majority(yes: int, no: int) -> bool | None:
    """None unless one side has over twice the other's count."""
    return True if yes > 2 * no else False if no > 2 * yes else None
