"""Dates and times of day as people write them."""

import re
from functools import lru_cache

from msgspec.structs import replace

from factmill.model.values.names import normalise
from factmill.model.values.notation import Notation, cldr
from factmill.model.values.types import DAY, Date, Time, checked_date

_ZONE = r"(Z|[+\-][01]\d:?[0-5]\d)?"
_ISO = re.compile(
    r"([+\-]?\d{4,12})(?:-(\d\d)(?:-(\d\d))?)?(?:[T ](\d\d:\d\d.*)|(?:Z|[+\-]\d\d:\d\d))?", re.A
)
_TIME = re.compile(
    rf"(\d\d?)(?::([0-5]\d)(?::([0-5]\d(?:\.\d{{1,9}})?))?)? ?(?:([ap])\.? ?m\.?)? ?(?:UTC|GMT)?{_ZONE}",
    re.A | re.I,
)
_THEN_TIME = re.compile(r"(.+?),? (?:at )?(\d\d?:\d\d.*)", re.A)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[/.\-年년] ?(\d\d?) ?(?:[/.\-月월] ?(\d\d?) ?[日일.]?|[月월])", re.A)
_YEAR_LAST = re.compile(r"(?:(\d\d?)([/.\-]) ?)?(\d\d?)([/.\-]) ?(\d{4})", re.A)
_ERA = re.compile(
    r"(?:AD (\d{1,4})|(\d{1,6}) ?(?:(BCE?|B\.C\.|a\. ?C\.|v\. ?Chr\.)|AD|CE|A\.D\.|d\. ?C\.|[年년]))", re.A
)
_TOKEN = re.compile(r"([0-9]+)(?:st|nd|rd|th|er|o|e)?\b|([^\d ]+)|\d")
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_FILLERS = "of the de del г года року r"

_LAST_YEAR = 2300
"""A later year is more likely to be Buddhist or Hebrew, or no year at all."""
_THAI_AHEAD = 543
_THAI_YEARS = range(1941 + _THAI_AHEAD, 2100 + _THAI_AHEAD)
_OTHER_YEARS = {
    **dict.fromkeys(("ar", "fa", "ps", "ur"), range(1200, 1500)),
    "am": range(1900, 2100),
    "ne": range(1950, 2200),
}
"""The years that pages in these languages may count from the Hijra, or by Ethiopia's or Nepal's calendar."""


def parse_iso(text: str) -> Date | None:
    """`2002`, `-0044-03`, `2024-02-01` or `2024-02-01T10:00:00Z`. A zone without a time is dropped."""
    match = _ISO.fullmatch(text)
    if not match:
        return None
    # Wikibase writes an unknown month or day as 00.
    month = int(match[2] or 0) or None
    date = checked_date(int(match[1]), month, (month and int(match[3] or 0)) or None)
    return _at(date, match[4]) if match[4] and date and date.day else date


def parse_time(text: str) -> Time | None:
    match = _TIME.fullmatch(text)
    if not match or not (match[2] or match[4]):
        return None
    hour, half, zone = int(match[1]), (match[4] or "").lower(), match[5]
    if half and hour > 12:
        return None
    hour = hour % 12 + 12 * (half == "p") if half else hour
    seconds = hour * 3600 + int(match[2] or 0) * 60 + float(match[3] or 0)
    if not zone:
        offset = 0 if text.endswith(("UTC", "GMT")) else None
    else:
        offset = 0 if zone in "Zz" else int(zone[0] + "1") * (int(zone[1:3]) * 60 + int(zone[-2:]))
    return Time(seconds % DAY, offset) if seconds <= DAY else None


def parse_date(text: str, notation: Notation) -> Date | None:
    """A date in digits or with a month's name, in English or the notation's language. Not a bare year."""
    date = _as_written(text, notation)
    # The name of a Gregorian month, or an era, shows the calendar, except in Thailand.
    is_named = any(map(str.isalpha, text)) and notation.lang[:2] != "th"
    return date and gregorian(date, "" if is_named else notation.lang)


def gregorian(date: Date, lang: str) -> Date | None:
    """None where the year is, or may be, counted in another calendar. Thai years since 1941 are converted."""
    if lang[:2] == "th" and date.year in _THAI_YEARS:
        year = date.year - _THAI_AHEAD
        return checked_date(year, date.month, date.day) and replace(date, year=year)
    is_other = date.year in _OTHER_YEARS.get(lang[:2], ()) if lang[2:3] in ("", "-", "_") else False
    return None if is_other or date.year > _LAST_YEAR else date


def _as_written(text: str, notation: Notation) -> Date | None:
    if "-" in text[1:] and text[0] != "+" and (date := parse_iso(text)) and abs(date.year) < 10_000:
        return date if date.month else None
    if ":" in text:
        match = _THEN_TIME.fullmatch(text)
        return _at(parse_date(match[1], notation), match[2]) if match else None
    if match := _YEAR_FIRST.fullmatch(text):
        return checked_date(int(match[1]), int(match[2]), int(match[3]) if match[3] else None)
    if match := _YEAR_LAST.fullmatch(text):
        return _year_last(match, notation.day_first)
    if match := _ERA.fullmatch(text):
        year = int(match[1] or match[2])
        # 30年 is thirty years, or a year of an emperor's reign.
        return None if text[-1] in "年년" and year < 200 else Date(1 - year if match[3] else year)
    return _with_month_name(text, notation.lang)


def _at(date: Date | None, text: str) -> Date | None:
    time = parse_time(text)
    if not date or not date.day or not time:
        return None
    # 24:00 ends the day that it is written with.
    seconds = DAY if text.startswith("24") else time.seconds
    return Date(date.year, date.month, date.day, seconds, time.offset)


def _year_last(match: re.Match[str], day_first: bool | None) -> Date | None:
    second, year = int(match[3]), int(match[5])
    if not match[1]:
        return checked_date(year, second) if match[4] == "/" else None
    first = int(match[1])
    if first > 12 or second > 12 or first == second:
        day_first = first > 12
    elif day_first is None and match[2] == ".":
        day_first = True
    if day_first is None or match[2] != match[4]:
        return None
    return checked_date(year, second, first) if day_first else checked_date(year, first, second)


def _with_month_name(text: str, lang: str) -> Date | None:
    months, ignored = _calendar_words(lang)
    numbers, named = [], []
    for digits, word in _TOKEN.findall(normalise(text)):
        if digits:
            numbers.append(digits)
        elif word in months:
            named.append(word)
        elif word not in ignored:
            return None
    # Italian "mar" is both Tuesday and March.
    if len(named) == 2 and named[0] in ignored:
        del named[0]
    if len(named) != 1 or not 1 <= len(numbers) <= 2:
        return None
    year, *day = sorted(numbers, key=len, reverse=True)
    if len(year) not in (3, 4) or (day and len(day[0]) > 2):
        return None
    return checked_date(int(year), months[named[0]], int(day[0]) if day else None)


def month_spellings(lang: str) -> list[str]:
    """The months as a text spells them, in English and in a language, the longest first."""
    names = {name[:end] for name in _MONTHS.split() for end in (3, None)} | {"sept"}
    if locale := cldr(lang):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                own = locale.months[context][width].values()
                names |= {name.lower().rstrip(".").rpartition(" ")[2] for name in own}
    return sorted((name for name in names if not name[0].isdigit()), key=lambda name: (-len(name), name))


@lru_cache(maxsize=64)
def _calendar_words(lang: str) -> tuple[dict[str, int], set[str]]:
    """Months by name, and the words that a date may hold without their meaning anything."""
    months = {name[:end]: n for n, name in enumerate(_MONTHS.split(), 1) for end in (3, None)} | {"sept": 9}
    ignored = {name[:end] for name in _WEEKDAYS.split() for end in (3, None)} | set(_FILLERS.split())
    if locale := cldr(lang):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                names = locale.months[context][width].items()
                months.update({normalise(name).rpartition(" ")[2]: n for n, name in names})
                ignored.update(*(normalise(name).split() for name in locale.days[context][width].values()))
    return months, ignored
