"""Values that are known by their form, and where one stands inside a longer text."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from factmill.model import values

_SIGN = r"(?:[A-Z]{1,2}\$|[$€£¥₹₩₽]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|SEK|NOK|DKK|PLN)\b)"
_AMOUNT = r"\d+(?:[.,']\d+| \d{3}\b)*(?:[.,][-–]{1,2})?"
_NUMERIC_DATE = r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)"
_CLOCK = r"(?:[ T]\d\d?:\d\d(?::\d\d)?(?: ?[AP]M|Z|[+-]\d\d:\d\d)?)?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_WORDY_DATE = rf"(?:{_DAY}[ -](?:de |of )?)?[^\W\d]{{3,12}}\.?,?[ -](?:{_DAY},? |de )?\d{{4}}"
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_ISO_OR_NUMERIC = re.compile(_NUMERIC_DATE)


def _is_date(text: str) -> bool:
    if _ISO_OR_NUMERIC.match(text):
        return True
    return any(isinstance(values.parse(text, lang, "date"), values.Date) for lang in LANGUAGES)


def _is_isbn(text: str) -> bool:
    """Shops print wrong check digits too, so the prefix of the long form is enough."""
    return bool(re.fullmatch(r"97[89]\d{10}", re.sub(r"[- ]", "", text)) or values.isbn_key(text))


def _is_phone(text: str) -> bool:
    grouped = len(re.findall(r"\d+", text)) > 2 or text[0] in "+(0"
    return grouped and not _ISO_OR_NUMERIC.match(text) and not _is_isbn(text) and bool(values.phone_key(text))


_FORMS: dict[str, tuple[re.Pattern[str], Callable[[str], bool]]] = {
    "isbn": (re.compile(r"(?<![\w\-])(?:97[89][- ]?)?(?:\d-?){9}[\dXx](?![\w\-])"), _is_isbn),
    "date": (re.compile(rf"(?<![\w/\-])(?:{_NUMERIC_DATE}|{_WORDY_DATE}){_CLOCK}(?![\w/])"), _is_date),
    "price": (re.compile(rf"{_SIGN} ?{_AMOUNT}|(?<![\d.,]){_AMOUNT} ?{_SIGN}"), bool),
    "phone": (re.compile(r"(?<![\w$.,])[+(]{0,2}\d(?:[ ()./\-–]{0,3}\d){6,16}(?!\d)"), _is_phone),
    "email": (re.compile(r"(?<![\w.+\-])[\w.+\-]{1,64}@[\w\-]+(?:\.[\w\-]+)+"), bool),
    "url": (
        re.compile(r"(?i)\b(?:https?://|www\.)[^\s<>|]*[\w/]|^[\w\-]+(?:\.[\w\-]+)*\.[a-z]{2,6}(?:/\S*)?$"),
        bool,
    ),
}
KINDS = tuple(_FORMS)
_LONGEST = 400


@lru_cache(maxsize=1 << 15)
def find(kind: str, text: str) -> tuple[str, ...]:
    """Each stretch of the text that is of this kind."""
    pattern, check = _FORMS[kind]
    return tuple(match[0] for match in pattern.finditer(text[:_LONGEST]) if check(match[0]))


@lru_cache(maxsize=1 << 15)
def kind_of(text: str) -> str:
    """The kind of value that fills much of the text, or ""."""
    return next((kind for kind in KINDS if sum(map(len, find(kind, text))) >= 0.45 * len(text) > 0), "")


def common_kind(texts: Sequence[str], share: float) -> str:
    found = [kind_of(text) for text in texts]
    best = max(KINDS, key=found.count)
    return best if texts and found.count(best) >= share * len(texts) else ""
