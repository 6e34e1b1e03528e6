"""Telling a column of identifiers from one of numbers."""

import re
from collections.abc import Callable, Sequence

from factmill.model.values.labels import named_identifier
from factmill.model.values.names import isbn_key

_GLANCE = 40
_NEARLY_ALL = 0.9
_URL = re.compile(r"(?i)(?:https?://|www\.)\S+")
_EMAIL = re.compile(r"[^\s@/]+@[\w\-]+(?:\.[\w\-]+)+")
_ISBN = re.compile(r"(?i)isbn.*|97[89][\d\- ]{10,14}|\d+(?:[- ]\d+){2}[- ][\dx]|\d{9}[\dx]")
_PHONE = re.compile(r"(?:\+|\(0?\d{2,4}\) ?)\d(?:[ ()./\-]{0,2}\d){6,14}|0\d{1,4}[ /]\d[\d \-]{4,12}")
_AMOUNT = re.compile(
    r"[+\-]?\d{1,3}(?:([,. ])\d{3})(?:\1\d{3}){0,1}(?:[.,]\d+)?|\+\d{1,8}(?:\.\d+)?|.*[%$€£].*"
)
_BYTE = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IP_ADDRESS = re.compile(rf"(?:{_BYTE}\.){{3}}{_BYTE}")
_PADDED = re.compile(r"0\d+")
_SHORTEST_PHONE = 5
_LONG = 12
"""So many digits in every cell are a code: amounts of that size differ in length, or are round."""


def identifier_kind(texts: Sequence[str], label: str = "") -> str:
    """`isbn`, `gtin`, `url`, `email`, `phone` or `code`, or "" if the texts are not identifiers."""
    sample = texts[:: len(texts) // _GLANCE + 1]
    if not sample:
        return ""
    named = named_identifier(label) if label else ""
    for kind, fits in _FORMS.items():
        # One number in ten has a right check digit by chance, so a few plain numbers prove nothing.
        by_chance = kind in ("isbn", "gtin") and len(set(sample)) < 3 and sample[0].isdigit() and not named
        if _nearly_all(sample, fits) and not (by_chance and not sample[0].startswith(("978", "979"))):
            return kind
    if named and _nearly_all(sample, lambda text: _has_digits(text, named) and not _is_amount(text, named)):
        return named
    if len(texts) > 1 and all(map(_IP_ADDRESS.fullmatch, texts)):
        return "code"
    if all(map(str.isdigit, texts)):
        is_long = len(texts) > 2 and len({*map(len, texts)}) == 1 and len(texts[0]) >= _LONG
        # Beside 01234, 90210 is a code too.
        if any(map(_PADDED.fullmatch, texts)) or (is_long and not all(t.endswith("000") for t in sample)):
            return "code"
    return ""


def _nearly_all(texts: Sequence[str], fits: Callable[[str], object]) -> bool:
    misses = 0
    for text in texts:
        misses += not fits(text)
        if misses > (1 - _NEARLY_ALL) * len(texts):
            return False
    return True


def _has_digits(text: str, named: str) -> bool:
    return sum(map(str.isdigit, text)) >= (_SHORTEST_PHONE if named == "phone" else 1)


def _is_amount(text: str, named: str) -> bool:
    return (
        not text.startswith("+")
        and _AMOUNT.fullmatch(text) is not None
        and not (named == "phone" and " " in text)
    )


def _is_gtin(text: str) -> bool:
    if not (12 <= len(text) <= 14 and text.isascii() and text.isdigit()):
        return False
    return sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(reversed(text))) % 10 == 0


_FORMS: dict[str, Callable[[str], object]] = {
    "url": _URL.fullmatch,
    "email": _EMAIL.fullmatch,
    "isbn": lambda text: _ISBN.fullmatch(text) and isbn_key(text),
    "gtin": _is_gtin,
    "phone": lambda text: _PHONE.fullmatch(text) and not _AMOUNT.fullmatch(text),
}
