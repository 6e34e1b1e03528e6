"""What Excel shows for a value under a number format, in English. XLSX files do not store that text."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(
    r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|(?i:general|am/pm|y+|m+|d+|h+|s+)|[0#?][0#?,.]*|\.[0#?]+|.'
)
_PLACES = "0#?"
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
"""These two stand for the reader's own short date, which the file does not know."""
_STRFTIME = {"yy": "%y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def show_number(value: Decimal, format: str) -> str:
    sections = _sections(format)
    signed = value < 0 and len(sections) > 1
    tokens = sections[1 if signed else 2 if value == 0 and len(sections) > 2 else 0]
    figures = [token for token in tokens if token.lstrip(".")[:1] in tuple(_PLACES)]
    amount = abs(value) * (100 if "%" in tokens else 1)
    if len(figures) == 1:
        filled = [_figure(amount, figures[0])]
    elif figures and amount % 1 == 0 and {"/", "E", "e"}.isdisjoint(tokens) and "." not in "".join(figures):
        filled = _spread(f"{amount:.0f}", figures)
    elif figures or "@" in tokens or any(re.match(r"\[[<>=]", token) for token in tokens):
        return f"{value.normalize():f}"
    else:
        filled = []
    general = f"{amount.normalize():f}"
    parts = (
        filled.pop(0) if token in figures else general if token.lower() == "general" else _literal(token)
        for token in tokens
    )
    return ("-" if value < 0 and not signed else "") + "".join(parts).strip()


def show_moment(value: date | time | timedelta, format: str) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    tokens = _sections(_LOCAL_DATES.get(format, format))[0]
    codes = [token.lower() for token in tokens if token[0].lower() in "ymdhs"]
    hour = (moment.hour % 12 or 12) if "am/pm" in format.lower() else moment.hour
    numbers = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    parts, seen = [], 0
    for token in tokens:
        code = token.lower()
        if code in _STRFTIME:
            parts.append(moment.strftime(_STRFTIME[code]))
        elif code[0] in numbers:
            around = "".join(codes[seen - 1 : seen])[:1], "".join(codes[seen + 1 : seen + 2])[:1]
            is_minute = code[0] == "m" and (around[0] == "h" or around[1] == "s")
            parts.append(str(moment.minute if is_minute else numbers[code[0]]).zfill(len(code)))
        else:
            parts.append(_literal(token))
        seen += code[0] in numbers
    return "".join(parts).strip() if codes else value.isoformat()


@lru_cache(maxsize=256)
def _sections(format: str) -> list[list[str]]:
    """The tokens for positive numbers, and perhaps those for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(format or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token[1:] if token[0] == "\\" else token.strip('"')


def _figure(amount: Decimal, pattern: str) -> str:
    digits = pattern.rstrip(",")
    amount = amount.scaleb(3 * (len(digits) - len(pattern)))
    whole_places, _, places = digits.partition(".")
    rounded = _ROUNDING.quantize(amount, Decimal(1).scaleb(-len(places)))
    whole, _, decimals = format(rounded, ",f" if "," in whole_places else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(places.count("0"), "0")
    return whole.lstrip("0").zfill(whole_places.count("0")) + (f".{decimals}" if decimals else "")


def _spread(digits: str, patterns: list[str]) -> list[str]:
    """Digits over the groups of a code such as 000-00-0000, from the right."""
    groups = []
    for pattern in reversed(patterns[1:]):
        groups.append(digits[-len(pattern) :].zfill(pattern.count("0")))
        digits = digits[: -len(pattern)]
    return [digits.zfill(patterns[0].count("0")), *reversed(groups)]
