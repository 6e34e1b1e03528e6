"""From displayed text to typed values, one at a time or a column at a time."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from factmill.model.values.dates import gregorian, parse_date, parse_time
from factmill.model.values.names import without_suffix
from factmill.model.values.notation import MAX_LENGTH, Notation, column_notation, language_notation
from factmill.model.values.numbers import parse_duration, parse_number
from factmill.model.values.points import parse_point
from factmill.model.values.types import Boolean, Date, Number, Range, Value
from factmill.model.values.units import SECOND, convert, dimension_of, is_currency

KINDS = ("number", "date", "time", "duration", "range", "point", "boolean")

_SIGNS = str.maketrans(
    dict.fromkeys("−‐‑‒–—―", "-")
    | {
        "’": "'",
        "٫": ".",
        "٬": ",",
        "％": "%",
        "．": ".",
        "，": ",",
        "＋": "+",
        "－": "-",
        "：": ":",
        "／": "/",
    }
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_RAISED = re.compile("(?<=10)[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_DIGIT = re.compile(r"\d")
_ABOUT = re.compile(r"(?:[~≈]|c\.|ca\.|circa |approx\.?|about |est\.) ?", re.I)
_TO = re.compile(r"(?<=[^ \-]) ?- ?| to ")
_SEASON = re.compile(r"\d{4}–\d\d")
_YEAR = re.compile(r"[1-9]\d{2,3}", re.A)
_ACROSS_CENTURIES = 30
"""The most years that `1998–02` may span. `2020-13` is no period."""
OPEN_ENDS = frozenset(
    ("", "present", "now", "current", "date", "oggi", "presente", "heute", "présent", "heden")
)
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "sì", "si", "sí", "ja", "oui", "✓", "✔"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "0", "nein", "nee", "non", "✗", "✘"), False)


def parse(text: str, lang: str = "", kind: str = "", unit: str = "") -> Value | None:
    """The typed value that a text states, or None if it states none or can be read in two ways.

    `kind` is one of `KINDS`, where the caller knows what to expect. Bare numbers are given `unit`.
    """
    notation = column_notation([text], lang) if ":" in text else language_notation(lang)
    return parse_with(text, notation, kind, unit)


def parse_column(texts: Sequence[str], lang: str = "", kind: str = "", unit: str = "") -> list[Value | None]:
    """Like `parse` for each text, but the values that are clear settle how the others are read."""
    notation = column_notation(texts, lang)
    values = {text: parse_with(text, notation, kind, unit) for text in dict.fromkeys(texts)}
    return [values[text] for text in texts]


def parse_with(text: str, notation: Notation, kind: str = "", unit: str = "") -> Value | None:
    if kind == "boolean":
        truth = _TRUTHS.get(text.strip().lower())
        return None if truth is None else Boolean(truth)
    if len(text) > MAX_LENGTH or not _DIGIT.search(text):
        return None
    return _parse_figures(text, notation, kind, unit)


@lru_cache(maxsize=1 << 14)
def _parse_figures(text: str, notation: Notation, kind: str, unit: str) -> Value | None:
    # With a dash, 2011–12 is a season; with a hyphen, it is a month.
    kind = kind or ("range" if _SEASON.fullmatch(text) else "")
    text = _clean(text)
    if unit:
        notation = _expecting(unit, notation)
    value = _parse(text, notation, kind) if text else None
    if value is None and (shorter := without_suffix(text)) != text:
        value = _parse(shorter, notation, kind)
    if unit and isinstance(value, Range):
        return Range(_in_unit(value.low, unit), value.high and _in_unit(value.high, unit))
    return _in_unit(value, unit) if unit and isinstance(value, Number) else value


@lru_cache(maxsize=1 << 10)
def _expecting(unit: str, notation: Notation) -> Notation:
    if is_currency(unit):
        return notation._replace(currency=unit, m="million")
    return notation._replace(m="metre") if dimension_of(unit) == "length" else notation


def _in_unit(value: Number | Date, unit: str) -> Number | Date:
    return Number(value.amount, unit) if isinstance(value, Number) and not value.unit else value


def _clean(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", text).translate(_SIGNS)
        text = _RAISED.sub(lambda power: "^" + power[0].translate(_LOWERED), text)
        text = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)
    text = " ".join(text.split()).rstrip("*†‡ ")
    return text[about.end() :] if (about := _ABOUT.match(text)) else text


def _parse(text: str, notation: Notation, kind: str) -> Value | None:
    match kind:
        case "number":
            return parse_number(text, notation, expected=True) or (
                None if notation.clock else parse_duration(text)
            )
        case "date":
            return _date_or_year(text, notation)
        case "time":
            return parse_time(text)
        case "duration":
            number = parse_duration(text) or parse_number(text, notation, expected=True)
            return number if number and convert(number, SECOND) else None
        case "range":
            return _range(text, notation)
        case "point":
            return parse_point(text, expected=True)
    return (
        parse_number(text, notation)
        or parse_date(text, notation)
        or _time_or_duration(text, notation.clock)
        or parse_point(text)
        or _range(text, notation)
    )


def _date_or_year(text: str, notation: Notation) -> Date | None:
    return gregorian(Date(int(text)), notation.lang) if _YEAR.fullmatch(text) else parse_date(text, notation)


def _time_or_duration(text: str, clock: bool | None) -> Value | None:
    time, duration = parse_time(text), parse_duration(text)
    if time and duration:
        return None if clock is None else time if clock else duration
    return time or duration


def _range(text: str, notation: Notation) -> Range | None:
    for dash in list(_TO.finditer(text))[:5]:
        low, high = text[: dash.start()], text[dash.end() :]
        if found := _period(low, high, notation) or _interval(low, high, notation):
            return found
    return None


def _period(low: str, high: str, notation: Notation) -> Range | None:
    start = _date_or_year(low, notation)
    if start is None or (low.isdigit() and not 1000 <= start.year <= 2100):
        return None
    if high.lower() in OPEN_ENDS:
        return Range(start, None)
    if low.isdigit() and len(high) == 2 and high.isascii() and high.isdigit():
        later = (int(high) - int(low)) % 100
        is_plausible = int(high) >= int(low) % 100 or later <= _ACROSS_CENTURIES
        return Range(start, Date(start.year + later)) if is_plausible else None
    end = _date_or_year(high, notation)
    return Range(start, end) if end and start.year <= end.year <= 2100 else None


def _interval(low: str, high: str, notation: Notation) -> Range | None:
    start, end = parse_number(low, notation), parse_number(high, notation)
    if not start or not end or (start.unit and end.unit and start.unit != end.unit):
        return None
    # In "2-3 million" the scale belongs to both ends.
    scale = Decimal(1)
    if (
        (word := re.search(r" \D+$", high))
        and (one := parse_number("1" + word[0], notation))
        and low[-1].isdigit()
        and start.amount * one.amount < end.amount
    ):
        scale = one.amount
    unit = start.unit or end.unit
    amount = start.amount * scale
    return Range(Number(amount, unit), Number(end.amount, unit)) if amount < end.amount else None
