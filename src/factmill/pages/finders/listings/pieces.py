"""Fields that share one text, as in "Smith v. Jones, 2024 UT 40 | Filed May 2"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from factmill.pages.finders.listings.columns import ListColumn
from factmill.pages.records import Value

_BRACKETS = re.compile(r"(.*?[^\s)])\s*((?:\([^()]+\)\s*)+)", re.S)
_SEPARATORS = (r"\s*[|•·]\s*", r"\s+[-–—/]\s+", r";\s+", r",\s+(?!\d{4}\b(?![ -][A-Z]))")
_MOST_PIECES = 5
_LONGEST = 250
_MOSTLY = 0.8
_DIGIT = re.compile(r"\d")

Texts = dict[int, str]
"""By the number of the record."""


def pieces(column: ListColumn) -> Iterator[ListColumn]:
    """Further columns, if nearly every text divides at the same sign. The whole text stays a column too."""
    texts = {number: own[0].text for number, own in column.values.items() if own[0].text}
    if len(texts) < 3 or sum(map(len, texts.values())) > _LONGEST * len(texts):
        return
    bracketed = {number: match for number, text in texts.items() if (match := _BRACKETS.fullmatch(text))}
    if len(bracketed) >= _MOSTLY * len(texts):
        remarks = {
            number: match[2].removeprefix("(").partition(")")[0] for number, match in bracketed.items()
        }
        found = [*_divided(texts | {number: match[1] for number, match in bracketed.items()}, 0), remarks]
    else:
        found = _divided(texts, 0)
    for place, own in enumerate(found if len(found) > 1 else (), 1):
        values = {number: [_piece(column.values[number][0], text)] for number, text in own.items()}
        yield replace(column, values=values, name=f"{column.name} (part {place})", label="")


def _divided(texts: Texts, start: int) -> list[Texts]:
    """At the strongest sign that they share, and then each piece at a weaker one."""
    for strength, separator in enumerate(_SEPARATORS[start:], start):
        split = {n: [piece for piece in re.split(separator, text) if piece] for n, text in texts.items()}
        count = sorted(map(len, split.values()))[int((1 - _MOSTLY) * len(split))]
        if not 1 < count <= _MOST_PIECES:
            continue
        rows = {n: _in_pieces(texts[n], own, count) for n, own in split.items() if len(own) >= count}
        # A comma also stands inside names and sentences, so it must set figures apart.
        if separator.startswith(",") and not _has_figures_apart(list(rows.values())):
            continue
        whole = {n: text for n, text in texts.items() if n not in rows}
        columns = [{n: row[place] for n, row in rows.items()} for place in range(count)]
        columns[0] |= whole
        return [piece for own in columns for piece in _divided(own, strength + 1)]
    return [texts]


def _in_pieces(text: str, found: list[str], count: int) -> list[str]:
    """Where a text has more separators than most, they belong to its longest piece, which is the name."""
    if not (extra := len(found) - count):
        return found
    first = max(range(count), key=lambda n: sum(map(str.isalpha, "".join(found[n : n + extra + 1]))))
    start = text.index(found[first], sum(map(len, found[:first])))
    end = text.index(found[first + extra], start + sum(map(len, found[first : first + extra])))
    return [*found[:first], text[start : end + len(found[first + extra])], *found[first + extra + 1 :]]


def _has_figures_apart(rows: list[list[str]]) -> bool:
    shares = [sum(bool(_DIGIT.search(text)) for text in own) / len(rows) for own in zip(*rows, strict=True)]
    return max(shares) >= _MOSTLY


def _piece(whole: Value, text: str) -> Value:
    return Value(text, whole.locator, tuple(link for link in whole.links if link.text in text))
