"""The dates and quantities that stand inside a longer text."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from factmill.model.values.dates import gregorian, month_spellings
from factmill.model.values.notation import Notation, language_notation
from factmill.model.values.parsing import OPEN_ENDS, parse_with
from factmill.model.values.scale_words import power_of
from factmill.model.values.types import Date, Number, Range
from factmill.model.values.units import first_words

_SPACE = "[ \u00a0\u202f\u2009]"
_DAY = r"\d\d?(?:st|nd|rd|th|er|[.º°])?"
_OF = rf"{_SPACE}(?:(?:of|de|del){_SPACE})?"
_CURRENCY = rf"(?:[A-Z]{{0,3}}[$€£¥₹₩₽₺₪฿₱]|\b[A-Z]{{3}}){_SPACE}?"
_DIGITS = r"\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*"
_START = re.compile(r"\d(?:(?<![\w.,:].)|(?<=[^\W\d][.,:].)|(?<=[\u3040-\u9fff].))")
_AMOUNT = re.compile(rf"(?:{_DIGITS})[¼½¾⅛⅜⅝⅞]?")
_SIGNED = re.compile(rf"(?:(?<![\w)%°][ \u00a0])(?<![\w)%°])[-−+])?(?:{_CURRENCY})?\Z")
_NO_SIGN = re.compile(r".?[\n(]|[a-z,.] |", re.S)
_WORD = re.compile(rf"{_SPACE}?[^\s\d,;:()\[\]–—-]+[23]?(?:/s)?")
_SMALLER_PART = re.compile(
    r""" ?(?:ft|feet|['′]|h|hrs?|hours?|min|stone|lb)\s?\d\d?(?:\.\d+|[¼½¾])? ?(?:[a-z]+|["″])"""
)
_PRESENT = rf"(?i:{'|'.join(sorted(filter(None, OPEN_ENDS)))})\b"
_NOT_A_NUMBER = re.compile(rf"[^\W\u3040-\u9fff]|[:/.]\d|['’]s|-(?!{_PRESENT})[^\W\d]")
_ALSO_WORDS = frozenset(("in", "au", "d", "s", "l", "t", "g", "h", "ore", "second", "stone", "pound"))
_ALSO_FOREIGN_WORDS = _ALSO_WORDS | {"ha", "mi", "min"}
"""These are units only where the phrase ends with them: "9,310 in 2011" has no inches."""
_RATE = re.compile(r" (?:per|an|a|pro) (?:hour|second|Stunde|Sekunde)\b")
_PHRASE_END = re.compile(r"\s*(?:[(),;.\n×/]|x |$)")
_DASH = re.compile(rf"{_SPACE}?[-–—]{_SPACE}?|{_SPACE}to{_SPACE}")
_OPEN_END = re.compile(rf"{_SPACE}?[-–—]{_SPACE}?(?:{_PRESENT}|(?=\)|$))")
_SHORT_END = re.compile(r"[–/-](\d\d)(?![\w–/-]|[.,]\d)")
_LOOK_BACK = 24
_MOST_WORDS = 4


class Found(NamedTuple):
    """`text[start:end]` states the value."""

    start: int
    end: int
    value: Date | Number | Range


def find_values(text: str, lang: str | Notation = "", *, ranges: bool = False) -> list[Found]:
    """Each date and number of a text, in order, with its unit and scale word. None overlaps another.

    A bare number from 1000 to 2100 is a year. Ordinals, decades, codes and what can be read in two ways are
    passed over. The ends of `1946–50` or `10–20 km` are two whole values, or with `ranges` one `Range`.
    """
    notation = language_notation(lang) if isinstance(lang, str) else lang
    found: list[Found] = []
    position = 0
    while digit := _START.search(text, position):
        free = found[-1].end if found else 0
        own = _dates(text, digit.start(), free, notation) or _number(text, digit.start(), free, notation)
        found += own
        position = own[-1].end if own else _end_of_digits(text, digit.start())
    found = _with_shared_units(text, found, notation)
    return _as_ranges(text, found) if ranges else found


def _end_of_digits(text: str, start: int) -> int:
    while start < len(text) and (text[start].isdigit() or text[start] in ".,:/"):
        start += 1
    return start


@lru_cache(maxsize=64)
def _date_forms(lang: str) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """Dates that start with a digit; a month's name, and what may follow one; two days of one month."""
    month = f"(?:{'|'.join(map(re.escape, month_spellings(lang)))})\\.?"
    leading = (
        rf"{_DAY}(?:{_OF}|-){month},?(?:{_OF}|-)\d{{3,4}}",
        *([rf"\d{{4}}\.? {month} \d\d?"] if lang[:2] == "hu" else []),
        r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.]) ?\d\d?\2 ?\d{4}",
        r"\d{4} ?[年년](?: ?\d\d? ?[月월](?: ?\d\d? ?[日일])?)?",
        rf"\d{{1,4}}{_SPACE}(?-i:BCE?|AD|CE|v\. ?Chr\.|[ad]\. ?C\.)",
    )
    return (
        re.compile(rf"(?:{'|'.join(leading)})(?![\da-z]|[.,]\d{{3}}\b)", re.I),
        re.compile(rf"\b{month},?{_OF}\Z", re.I),
        re.compile(rf"(?:{_DAY},?{_SPACE})?\d{{4}}(?!\w|[.,]\d)"),
        re.compile(rf"(\d\d?)\.?{_SPACE}?[–-]{_SPACE}?({_DAY}{_OF}{month}{_OF}\d{{4}})\b", re.I),
    )


def _dates(text: str, start: int, free: int, notation: Notation) -> list[Found]:
    """What starts at a digit, or with a month's name before it but not before `free`."""
    leading, _, after_month, two_days = _date_forms(notation.lang)
    if (match := leading.match(text, start)) and (date := _date(match[0], notation)):
        return [Found(start, match.end(), date)]
    if (match := two_days.match(text, start)) and (last := _date(match[2], notation)):
        first = Date(last.year, last.month, int(match[1]))
        earlier = [Found(*match.span(1), first)] if 0 < int(match[1]) < (last.day or 0) else []
        return [*earlier, Found(*match.span(2), last)]
    match = after_month.match(text, start)
    named = match and _month_before(text, start, free, notation.lang)
    if (
        match
        and named
        and named[0][:3] != "may"
        and (date := _date(text[named.start() : match.end()], notation))
    ):
        return [Found(named.start(), match.end(), date)]
    return []


def _month_before(text: str, start: int, free: int, lang: str) -> re.Match[str] | None:
    if not text[start - 1 : start].isspace() or text[start - 2 : start - 1] in "\n)":
        return None
    return _date_forms(lang)[1].search(text, max(start - _LOOK_BACK, free), start)


@lru_cache(maxsize=1 << 14)
def _date(text: str, notation: Notation) -> Date | None:
    value = parse_with(text, notation, "date")
    return value if isinstance(value, Date) else None


@lru_cache(maxsize=1 << 15)
def _quantity(text: str, notation: Notation) -> Number | None:
    value = parse_with(text, notation)
    return value if isinstance(value, Number) else None


def _number(text: str, start: int, free: int, notation: Notation) -> list[Found]:
    amount = _AMOUNT.match(text, start)
    is_code = text[start - 1 : start] == "-" and text[max(start - 2, 0) : start - 1].isalpha()
    if amount is None or is_code:
        return []
    if len(amount[0]) == 4 and amount[0].isdigit() and _SHORT_END.match(text, amount.end()):
        return _years(text, start, int(amount[0]), notation)
    if len(amount[0]) < 3 and _month_before(text, start, free, notation.lang):
        return []  # A day with no year.
    may_be_signed = not _NO_SIGN.fullmatch(text, max(start - 2, 0), start)
    signed = _SIGNED.search(text, max(start - 8, free), start) if may_be_signed else None
    for begin in dict.fromkeys((signed.start() if signed else start, start)):
        for end in _possible_ends(text, amount.end(), notation.lang):
            if number := _quantity(text[begin:end], notation):
                is_bare = (begin, end) == amount.span() and len(amount[0]) == 4 and amount[0].isdigit()
                return (is_bare and _years(text, start, int(amount[0]), notation)) or [
                    Found(begin, end, number)
                ]
        if text[begin:start].strip(" +-−")[-1:] not in ("", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
            break  # A sum in an unknown currency is no plain number.
    return []


def _possible_ends(text: str, position: int, lang: str) -> list[int]:
    """Where a quantity whose digits end at `position` may end, the longest first."""
    ends = [] if _NOT_A_NUMBER.match(text, position) else [position]
    words = _ALSO_WORDS if lang[:2] in ("", "en") else _ALSO_FOREIGN_WORDS
    if not (first := _WORD.match(text, position)) or not _may_start_suffix(first[0], lang):
        return ends
    smaller = _SMALLER_PART.match(text, position)
    for _ in range(_MOST_WORDS):
        if not (word := _WORD.match(text, position)):
            break
        position, plain = word.end(), word[0].rstrip(".!?”»")
        if plain.strip() in ("'", '"') or _RATE.match(text, position):
            continue  # A closing quotation mark, or the start of a longer unit.
        if plain.strip() not in words or _PHRASE_END.match(text, position) or plain != word[0]:
            ends.append(word.start() + len(plain))
    return ([smaller.end()] if smaller else []) + ends[::-1]


@lru_cache(maxsize=1 << 14)
def _may_start_suffix(word: str, lang: str) -> bool:
    """A quick look that spares most numbers the parsing of the words after them."""
    word = word.strip().rstrip(".!?”»").lower()
    is_plain = word.isalpha() and word.isascii()
    return not is_plain or word in first_words(lang) or word == "mil" or power_of(word, lang, money=True) > 0


def _years(text: str, start: int, number: int, notation: Notation) -> list[Found]:
    """A bare year, and the 50 of `1946–50`."""
    first = gregorian(Date(number), notation.lang)
    if first is None or not 1000 <= first.year <= 2100:
        return []
    found = [Found(start, start + 4, first)]
    if short := _SHORT_END.match(text, start + 4):
        later = (int(short[1]) - number) % 100
        if short[0][0] != "–" and 1 <= int(short[1]) <= 12 and later != 1:
            return [Found(start, short.end(), Date(first.year, int(short[1])))]
        found.append(Found(*short.span(1), Date(first.year + later)))
    return found


def _with_shared_units(text: str, found: list[Found], notation: Notation) -> list[Found]:
    """In `2–3 million` and `1200–1500 m`, what follows the second end belongs to the first too."""
    for index, (low, high) in enumerate(pairwise(found.copy())):
        if (
            high.start - low.end <= len(" to ")
            and isinstance(high.value, Number)
            and _DASH.fullmatch(text, low.end, high.start)
        ):
            whole = parse_with(text[low.start : high.end], notation, "range")
            if isinstance(whole, Range) and isinstance(whole.high, Number):
                found[index : index + 2] = low._replace(value=whole.low), high._replace(value=whole.high)
    return found


def _as_ranges(text: str, found: list[Found]) -> list[Found]:
    joined: list[Found] = []
    for each in found:
        low, high = joined[-1] if joined else None, each.value
        is_next = low and (_DASH.fullmatch(text, low.end, each.start) or _SHORT_END.match(text, low.end))
        if low and is_next and (whole := _range(low.value, high)):
            joined[-1] = Found(low.start, each.end, whole)
        elif isinstance(high, Date) and (end := _OPEN_END.match(text, each.end)):
            joined.append(Found(each.start, end.end(), Range(high, None)))
        else:
            joined.append(each)
    return joined


def _range(low: Date | Number | Range, high: Date | Number | Range) -> Range | None:
    if isinstance(low, Date) and isinstance(high, Date):
        return Range(low, high) if low.year <= high.year else None
    if isinstance(low, Number) and isinstance(high, Number):
        return Range(low, high) if low.unit == high.unit and low.amount < high.amount else None
    return None
