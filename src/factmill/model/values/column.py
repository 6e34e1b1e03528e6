"""What kind of values a column holds, from its label and its texts, and how each text then reads.

A column is any run of values with one label: a table's, a wrapper rule's or an infobox field's.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from factmill.model import vocab
from factmill.model.iri import host
from factmill.model.values import labels
from factmill.model.values.identifiers import identifier_kind
from factmill.model.values.names import is_blank
from factmill.model.values.notation import UNKNOWN, Notation, column_notation
from factmill.model.values.parsing import parse_with
from factmill.model.values.terms import WKT
from factmill.model.values.types import Date, Number, Point, Range, Time, Value
from factmill.model.values.units import PERCENT, dimension_of, is_currency

IDENTIFIER = "identifier"

_GLANCE = 200
"""The kind is judged on about this many texts, spread over the column."""
_TYPED_SHARE = 0.6
_KINDS: dict[type, str] = {Number: "number", Date: "date", Time: "time", Range: "range", Point: "point"}
_DATATYPES = {
    "time": vocab.XSD_TIME,
    "point": WKT,
    "boolean": vocab.XSD_BOOLEAN,
    "duration": vocab.XSD + "duration",
}

_YEAR = re.compile(r"[12]\d{3}(?![\d%]|[.,]\d)")
_SEASON = re.compile(r"([12]\d{3})[–/-](\d\d)(?= \(|$)")
_PART_OF_WHOLE = re.compile(r"(\d+) / (\d+)")
_PLACE = re.compile(r"[#=T]?(\d+)(?:st|nd|rd|th|[º°ª.=])?")
_ARROWS = "▲▼↑↓"
_ENDS_IN_M = re.compile(r"\d ?[mMkK]\b")
_OTHER_LENGTH = re.compile(r"\d ?(?:[kcm]m|ft|mi|yd)\b|\d m\b")
_LETTERED = re.compile(r"\d+[A-Za-z]?")
_OTHER_SCALE = re.compile(r"\d(?:k|K|bn)$")


class ColumnType(Struct, frozen=True):
    kind: str = ""
    """One of `KINDS`, `IDENTIFIER`, or "" for text."""
    identifier: str = ""
    """Which: `isbn`, `gtin`, `url`, `email`, `phone` or `code`."""
    datatype: str = vocab.XSD_STRING
    """The one that fits most of its values."""
    unit: str = ""
    """That of its bare numbers."""
    usual_unit: str = ""
    """The commonest among its numbers."""
    scale: int = 1
    """1000 under `Population (thousands)`. `read` applies it."""
    notation: Notation = Notation()
    scope: str = ""
    """When its values hold, if the label says so: `2011`, `2010/2015`."""
    expected: bool = False
    """The caller named the kind, so forms such as `3rd` and `007` are read as that."""
    seasons: bool = False
    """`2008-09` is a season here, and no month."""
    changes: bool = False
    """An arrow is a sign here. Beside a level, such as a price, it shows only a trend."""
    parts: bool = False
    """`20 / 150` is 20 out of a whole here."""
    counted: str = ""
    """The label's first word, which a count may repeat, as in `20 seats`."""

    def read(self, text: str) -> Value | None:
        """The typed value of one of its texts. None means that the text is to be kept."""
        return self._typed(text) if self.kind not in ("", IDENTIFIER) else None

    def is_ambiguous(self, text: str) -> bool:
        """For a text that was not read: whether it would be, if its marks and its order were settled."""
        settled = self.notation._replace(decimal=self.notation.decimal or ".", day_first=True)
        return settled != self.notation and parse_with(text, settled, self._parsed_as) is not None

    @property
    def _parsed_as(self) -> str:
        return self.kind if self.expected or self.kind == "date" else ""

    def _typed(self, text: str) -> Value | None:
        kind, text = self._parsed_as, self._plainly(text)
        if kind in ("", "date") and (season := _SEASON.match(text)) and (self.seasons or text[4] == "–"):
            return parse_with(f"{season[1]}–{season[2]}", self.notation, "range")
        value = parse_with(text, self.notation, kind, self.unit)
        if value is None and kind == "range":
            value = parse_with(text, self.notation, "", self.unit)
        elif value is None and kind in ("number", "date"):
            value = parse_with(text, self.notation, "range", self.unit)
        return self._scaled(value, text) if self.scale > 1 else value

    def _plainly(self, text: str) -> str:
        """Without what tables put around a number."""
        if text[:1] in _ARROWS:
            falls, text = self.changes and text[:1] in "▼↓", text.lstrip(_ARROWS + " ")
            text = f"-{text}" if falls and text[:1].isdigit() else text
        if self.expected and self.kind == "number":
            number = _PLACE.fullmatch(text) or (_PART_OF_WHOLE.fullmatch(text) if self.parts else None)
            return number[1] if number else text.removesuffix(f" {self.counted}")
        return text

    def _scaled(self, value: Value | None, text: str) -> Value | None:
        """A text that spells out a scale or a unit of its own is not scaled again."""
        if isinstance(value, Range):
            low, high = self._scaled(value.low, text), self._scaled(value.high, text)
            return Range(low, high) if isinstance(low, Number) and isinstance(high, Number) else value
        if not isinstance(value, Number) or value.unit == PERCENT:
            return value
        digits = re.search(r"\d(?:[\d.,' \u00a0\u202f]*\d)?", text)
        spelled_out = digits and text[digits.end() :].lstrip()[:1].isalpha()
        return value if spelled_out else Number(value.amount * self.scale, value.unit)


def column_type(
    texts: Iterable[str],
    label: str | Sequence[str] = "",
    lang: str = "",
    *,
    kind: str = "",
    unit: str = "",
    url: str = "",
) -> ColumnType:
    """`label` is one, or a path from the outermost. Each text is one value; blanks do not count.

    `kind` is one of `KINDS`, where a rule or the knowledge base says what to expect. `unit` is that of bare
    numbers if the label names none. The country of the page's `url` may say which currency `$` is.
    """
    path = (label,) if isinstance(label, str) else tuple(label)
    own = [text for text in texts if not is_blank(text)]
    column = _as_labelled(own, path, lang, unit, url)
    if not kind and (identifier := identifier_kind(own, path[-1] if path else "")):
        datatype = vocab.XSD + "anyURI" if identifier == "url" else vocab.XSD_STRING
        return ColumnType(IDENTIFIER, identifier, datatype, notation=column.notation, scope=column.scope)
    sample = own[:: len(own) // _GLANCE + 1]
    column = replace(column, kind=kind, expected=bool(kind))
    if not kind and _holds_years(column, sample, "year" in labels.topics(path[-1] if path else "", lang)):
        column = replace(column, kind="date")
    found = [column._typed(text) for text in sample]
    return _described(replace(column, kind=column.kind or _commonest_kind(column, sample, found)), found)


def _as_labelled(texts: Sequence[str], path: tuple[str, ...], lang: str, unit: str, url: str) -> ColumnType:
    """All that can be said before a text is parsed."""
    country = host(url).rpartition(".")[2] if url else ""
    # Sites from anywhere use Colombia's .co, so only .com.co and the like count.
    country = "" if len(country) != 2 or (country == "co" and ".com.co" not in url) else country
    place = Notation(lang, region=country, currency=unit if is_currency(unit) else "")
    measures = [labels.measure(label, place) for label in reversed(path)]
    unit = next((each.unit for each in measures if each.unit), unit)
    topics = labels.topics(" ".join(path), lang)
    notation = column_notation(texts, lang)._replace(region=country, m=_meaning_of_m(texts, topics, unit))
    has_signs = not unit and any(sign in text for text in texts[:_GLANCE] for sign in "$£")
    if has_signs and labels.names_other_currency(" ".join(path)):
        notation = notation._replace(currency=UNKNOWN)
    return ColumnType(
        unit=unit,
        scale=10 ** next((each.power for each in measures if each.power), 0),
        notation=notation,
        scope=next(filter(None, (labels.label_time(label, lang) for label in reversed(path))), ""),
        seasons=_holds_seasons(texts, named=bool(topics & {"year", "season"})),
        changes="change" in topics,
        parts="/" not in "".join(path[-1:]) and _holds_parts(texts),
        counted=path[-1].partition(" ")[0].lower() if path else "",
    )


def _meaning_of_m(texts: Sequence[str], topics: frozenset[str], unit: str) -> str:
    if dimension_of(unit) == "length" or topics & {"count", "length"} == {"length"}:
        return "metre"
    if not any(map(_ENDS_IN_M.search, texts)):
        return ""
    if is_currency(unit) or topics & {"count", "length"} == {"count"} or any(map(_OTHER_SCALE.search, texts)):
        return "million"
    if "duration" in topics:
        return "minute"
    return "metre" if any(map(_OTHER_LENGTH.search, texts)) else ""


def _holds_seasons(texts: Sequence[str], *, named: bool) -> bool:
    found = {match.group(1, 2) for text in texts if (match := _SEASON.match(text))}
    return len(found) >= (1 if named else 2) and all((int(year) + 1) % 100 == int(end) for year, end in found)


def _holds_parts(texts: Sequence[str]) -> bool:
    found = [match for text in texts if " / " in text and (match := _PART_OF_WHOLE.fullmatch(text[:40]))]
    return bool(found) and all(int(match[1]) <= int(match[2]) for match in found)


def _holds_years(column: ColumnType, texts: Sequence[str], is_named: bool) -> bool:
    """Whether a bare 1999 is a year here: the label says so, or the other texts are dates."""
    if is_named and not column.unit and column.scale == 1 and _most(map(_YEAR.match, texts), len(texts)):
        years = [int(text) for text in texts if len(text) == 4 and text.isdecimal()]
        # "Units built" and "Visitors per year" have numbers of every size.
        return all(year <= 2100 or column.notation.lang[:2] == "th" for year in years)
    others = [text for text in texts if not _YEAR.fullmatch(text)]
    dated = (isinstance(column._typed(text), Date) for text in others[:50])
    return 0 < len(others) < len(texts) and _most(dated, len(others[:50]))


def _most(flags: Iterable[object], count: int) -> bool:
    return sum(map(bool, flags)) > count / 2


def _commonest_kind(column: ColumnType, texts: Sequence[str], found: Sequence[Value | None]) -> str:
    units = [value.unit for value in found if isinstance(value, Number) and value.unit]
    measured = Counter(dimension_of(unit) for unit in units if not is_currency(unit))
    if len(measured) > 1 and all(map(_LETTERED.fullmatch, texts)):
        return ""  # Seats 3d, 4g and 7l are not days, grams and litres.
    kinds = Counter(_KINDS.get(type(value), "") for value in found if value)
    for text, value in zip(texts, found, strict=True):
        if value is None and column.is_ambiguous(text):
            kinds["date" if sum(map(text.count, "/-.")) > 1 else "number"] += 1
    return kinds.most_common(1)[0][0] if kinds.total() > _TYPED_SHARE * len(texts) else ""


def _described(column: ColumnType, found: Sequence[Value | None]) -> ColumnType:
    """With the datatype and the unit that its values have."""
    if column.kind == "number":
        numbers = [value for value in found if isinstance(value, Number)]
        units = Counter(number.unit for number in numbers if number.unit)
        whole = all(number.amount == number.amount.to_integral_value() for number in numbers)
        usual = units.most_common(1)[0][0] if units else ""
        return replace(column, datatype=vocab.XSD_INTEGER if whole else vocab.XSD_DECIMAL, usual_unit=usual)
    if column.kind == "date":
        only_years = any(found) and not any(isinstance(value, Date) and value.month for value in found)
        return replace(column, datatype=vocab.XSD_YEAR if only_years else vocab.XSD_DATE)
    return replace(column, datatype=_DATATYPES.get(column.kind, vocab.XSD_STRING))
