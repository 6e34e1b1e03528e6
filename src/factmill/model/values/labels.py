"""What a label, such as a column's header, says of its values: their unit, their scale and their time."""

import re
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import msgspec

from factmill.model.period import Period, is_scope
from factmill.model.values.names import words
from factmill.model.values.notation import Notation
from factmill.model.values.scale_words import power_of
from factmill.model.values.search import find_values
from factmill.model.values.terms import iso_date
from factmill.model.values.types import Date, Range, Value
from factmill.model.values.units import METRE, PERCENT, YEAR, dimension_of, find_unit, is_currency

_LISTS = msgspec.toml.decode((files(__package__) / "labels.toml").read_bytes())
_IDENTIFIERS = {kind: frozenset(words(own)) for kind, own in _LISTS.pop("identifiers").items()}
_TOPICS = {topic: frozenset(words(own)) for topic, own in _LISTS.items()}

_BRACKET = re.compile(r"[(\[（]([^()\[\]（）]+)[)\]）]")
_PER = re.compile(r"(?i)(?:^|\s)(?:per|pro|je|par|por|pour|ogni|every|each|на)\s")
_LEAD = re.compile(r"(?i)^(?:in|en|em|w|v|в)\s+")
_TAIL = re.compile(r"(?i)(?:,|\s(?:in|en|em|в))\s+(?!.*(?:,|\s(?:in|en|em|в))\s)(.+)")
_ZEROS = re.compile(r"(?:[x×] ?)?(?:1|['’]|(?<![\d.,]))(?:[., ]?000)+['’]?s?(?![\d.,])")
_POWER = re.compile(r"(?:[x×] ?)?10(?:\^(\d)|([³⁴⁵⁶⁹]))")
_TOKEN = re.compile(r"(?!M\$)[A-Z]{1,3}\$|[$€£¥₹]|[A-Z]{3}\b|[百千]?[万萬億亿]|[^\s$€£¥₹,;]+")
_JOINED_CODE = re.compile(r"(?<=\b[kKmMT])(?=[A-Z]{3}\b)|(?<=\b[A-Z]{3})(?=(?:m|k|bn|mn)\b)")
"""Where `MSEK` and `USDm` come apart."""
_OTHER_CURRENCY = re.compile(r"\b(?:[A-Z]{2}[DPR]|(?i:pesos?))\b")
_CHANGE = re.compile(r"±|\+ ?/|Δ")
_NO_UNIT_ALONE = frozenset(
    ("in", "g", "l", "t", "au", "mi", "cc", "stone", "yard", "mile", "foot", "php", "try", "cop")
)
"""At the end of a label these are words or initials, unless a comma or "in" stands before them."""

_BASE_YEAR = re.compile(r"(?i)constant \d{4}|\d{4} ?(?:= ?100|prices|dollars|US\$|USD)|(?:ISO|EN|DIN) \d{4}")
_SINCE = re.compile(r"(?i)\b(?:since|from|seit|depuis|dal|desde|sinds)\s$")
_RELATIVE = re.compile(
    r"(?i)\b(?:until|till|before|after|pre|post|vs\.?|versus|bis|vor|nach|avant|après)[\s-]$"
)
_YEARS = range(1500, 2101)
_NOWHERE = Notation()


class Measure(NamedTuple):
    unit: str = ""
    power: int = 0
    """The numbers are given in units of ten to this power."""


def topics(label: str, lang: str = "") -> frozenset[str]:
    """Which of the lists in `labels.toml` have a word of the label."""
    own = words(label)
    found = {topic for topic, listed in _TOPICS.items() if not listed.isdisjoint(own)}
    if any(find_unit(word, Notation(lang)) == YEAR for word in label.split()[:4]):
        found.add("year")
    return frozenset(found | ({"change"} if _CHANGE.search(label) else set()))


def named_identifier(label: str) -> str:
    """`isbn`, `gtin`, `phone` or `code`, if the label says that its values are such."""
    own = [word for word in words(_BRACKET.sub("", label)) if not word.isdigit()]
    numbered = len(own) > 1 and own[-1] in _IDENTIFIERS["number"]
    own = own[:-1] if numbered else own
    if not own or own[-2:-1] in (["of"], ["per"], ["market"], ["salary"]):  # As in "Lines of code".
        return ""
    if own[0] in _IDENTIFIERS["leading_code"] or (numbered and own[-1] in _IDENTIFIERS["numbered"]):
        return "code"
    return next((kind for kind in ("isbn", "gtin", "phone", "code") if own[-1] in _IDENTIFIERS[kind]), "")


def names_other_currency(label: str) -> bool:
    """Whether it names a currency that has no IRI here, so that a `$` under it is no US dollar."""
    named = [name for name in _OTHER_CURRENCY.findall(label) if not find_unit(name)]
    if not named:
        return False
    from babel.numbers import is_currency as is_code  # Few labels get this far, and Babel is slow to import.

    return any(not name.isupper() or is_code(name) for name in named)


def header_unit(header: str) -> str:
    """The unit that a header gives its column: `Area (km²)`, `Height in feet`, `Votes %`."""
    return measure(header).unit


@lru_cache(maxsize=1 << 12)
def measure(label: str, notation: Notation = _NOWHERE) -> Measure:
    """The unit and scale of `Revenue (£m)`, `Area in 1000 km²` or `Einwohner (Tsd.)`."""
    label = " ".join(label[-200:].split())
    bare = _BRACKET.sub("", label).strip()
    # In "Author(s)" the bracket is a plural.
    parts = [part for part in reversed(_BRACKET.findall(label)) if part != "s" or " (s)" in label]
    found = [_in_part(part, notation) for part in (*parts, *_TAIL.findall(bare))]
    found += [Measure(PERCENT)] if "%" in label else [_at_end(bare, notation)]
    unit = next((each.unit for each in found if each.unit), "")
    # In "Area in km² (mi²)" the bracket is for a conversion, which the cells have in brackets too.
    outside = next((each.unit for each in found[len(parts) :] if each.unit), "")
    unit = (
        outside if outside and not is_currency(unit) and dimension_of(outside) == dimension_of(unit) else unit
    )
    initial = next((part for part in parts if part in ("m", "M", "k", "K")), "")
    if initial and topics(label) & {"count", "length"} == {"count"}:
        return Measure("" if unit == METRE else unit, power_of(initial, "", money=True))
    if "min" in parts and "level" in topics(label):
        unit = next((each.unit for each in found if each.unit and dimension_of(each.unit) != "time"), "")
    return Measure(unit, next((each.power for each in found if each.power), 0))


def _in_part(part: str, notation: Notation) -> Measure:
    """A bracket, or what follows a comma or "in"."""
    part = _LEAD.sub("", part.strip())
    if power := power_of(part, notation.lang):
        return Measure("", power)
    if unit := find_unit(part, notation):
        return Measure(unit)
    # "per 1,000" is a rate, and no scale.
    part, power = _without_zeros(_PER.split(part)[0])
    if unit := find_unit(part, notation):
        return Measure(unit, power)
    tokens = _TOKEN.findall(_JOINED_CODE.sub(" ", part))
    money = next((unit for token in tokens if is_currency(unit := find_unit(token, notation))), "")
    for start in range(len(tokens)):
        for end in (start + 3, start + 2, start + 1):
            word = " ".join(tokens[start:end])
            own = 3 if word == "T" and money else power_of(word, notation.lang, money=bool(money))
            if own and (money or start == 0 or end >= len(tokens)):
                rest = " ".join(tokens[end:]).removeprefix("of ").removeprefix("de ").removeprefix("di ")
                return Measure(money or find_unit(rest, notation), own)
    return Measure(money or _first_listed(part, notation), power)


def _first_listed(part: str, notation: Notation) -> str:
    """The unit of `km², 2011`."""
    units = [find_unit(each, notation) for each in re.split(r"[,;] ", part)]
    return next(filter(None, units)) if sum(map(bool, units)) == 1 else ""


def _without_zeros(part: str) -> tuple[str, int]:
    if power := _POWER.match(part):
        return part[power.end() :], int(power[1] or "⁰¹²³⁴⁵⁶⁷⁸⁹".index(power[2]))
    zeros = _ZEROS.search(part)
    if zeros is None or any(
        map(str.isalpha, part[: zeros.start()].lower().replace("us", "").replace("eur", "")[1:])
    ):
        return part, 0
    rest = part[: zeros.start()] + part[zeros.end() :]
    # "Time (1000 m)" names a race.
    return (part, 0) if rest.strip() == "m" else (rest, zeros[0].count("0"))


def _at_end(label: str, notation: Notation) -> Measure:
    """What a label states with no bracket, as `Area km²`, `Sales $m` and `Population ×1000` do."""
    own = label.split(" ")
    for start in range(max(len(own) - 3, 0), len(own)):
        before, end = " ".join(own[:start]), " ".join(own[start:])
        if _PER.search(before + " "):
            break
        if unit := find_unit(end, notation):
            # "Year", "Second" and "Born in" have no unit, and "100 m" is a race.
            is_word = dimension_of(unit) == "time" or (
                own[-1].lower() in _NO_UNIT_ALONE and start == len(own) - 1
            )
            is_sum = before[-1:].isdigit() and not re.search(r" (?:19|20)\d\d$", before)
            return Measure() if is_word or is_sum or len(label) == 1 else Measure(unit)
        found = _in_part(end, notation)
        is_marked = is_currency(found.unit) or end[:1] in "x×'’" or (start and end.lower().endswith("s"))
        if found.power and is_marked and not before[-1:].isdigit() and not re.search(r"[2-9]|1\b", end):
            return found
    return Measure()


@lru_cache(maxsize=1 << 12)
def label_time(label: str, lang: str = "") -> str:
    """When the values hold, as a claim's scope: `Population (2011)`, `Mayor 1990–95`, `since May 2004`.

    Empty unless the label states exactly one time.
    """
    label = _BASE_YEAR.sub("", label)
    found = [each for each in find_values(label, lang, ranges=True) if _is_time(each.value)]
    if len({each.value for each in found}) != 1 or _RELATIVE.search(before := label[: found[0].start]):
        return ""
    value = found[0].value
    return scope_of(Range(value, None) if isinstance(value, Date) and _SINCE.search(before) else value)


def _is_time(value: Value) -> bool:
    date = value.low if isinstance(value, Range) else value
    return isinstance(date, Date) and date.year in _YEARS


def scope_of(value: Value | None) -> str:
    """A date, or a range of dates, as a claim's scope. Empty for any other value."""
    if isinstance(value, Date):
        return iso_date(Date(value.year, value.month, value.day))
    if isinstance(value, Range) and isinstance(value.low, Date):
        scope = Period(start=scope_of(value.low), end=scope_of(value.high)).scope
        return scope if is_scope(scope) else ""
    return ""
