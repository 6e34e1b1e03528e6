"""Names, text and identifiers reduced to the form in which they are compared."""

import re
import unicodedata
from functools import lru_cache

_UNSPACED = "\u3041-\u3096\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e"
_LETTER = rf"[^\W_{_UNSPACED}]"

WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[{_UNSPACED}]")
"""A run of letters and digits with their marks, or one character of a script written without spaces."""

_ASCII_WORDS = bytes(byte | 32 if bytes([byte]).isalnum() else 32 for byte in range(256))
"""Lowers the letters, and blanks all but letters and digits."""
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f ]")
# Letters that Unicode does not take apart, though people type them without their stroke.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe"})
_SUFFIX = re.compile(r"(?<=\S)[\s_]?[(\[（][^()\[\]（）]{0,80}[)\]）]$")
_EXTENSION = re.compile(r"(?i)(?:ext\.?|x|#) ?\d{1,6}$")
_PHONE = re.compile(r"(?i)(?:tel[:.]?|phone:?)? ?(\+?[\d ()./\-–]{7,30})", re.A)
_ISBN_LABEL = re.compile(r"(?i)^(?:urn:)?isbn(?:-?1[03](?=[: ]))?:?")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!)")
_BLANKS = frozenset(
    [
        "n/a",
        "n.a.",
        "n/d",
        "n.d.",
        "unknown",
        "not available",
        "no data",
        "k.a.",
        "k. a.",
        "keine angabe",
        "unbekannt",
        "inconnu",
        "sconosciuto",
        "non disponibile",
        "desconocido",
        "sin datos",
        "s/d",
        "onbekend",
        "n.v.t.",
        "brak danych",
        "b.d.",
        "н/д",
        "нет данных",
    ]
)
_MACHINE_BLANKS = frozenset(("null", "NULL", "nan", "NaN", "TBA", "TBD", "TBC", "tba", "tbd", "tbc"))
"""Only when written just so: Nan is a province, and Null a surname."""


_MORE = re.compile(
    r"(?:(?:and|und|et|e|y|&) |\+ ?)?\d+ (?:more|others?|weitere|autres?|altri|más)(?: [a-zäöüé]+)?\W*"
    r"|(?i:see|show|view) (?i:all|more|less)(?: [a-z\d]+){0,2}\W*|(?:and )?more\W*|More ?(?:…|\.\.\.)"
)


@lru_cache(maxsize=1 << 15)
def fold(word: str) -> str:
    """One match of `WORD` without case or accents."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold()).translate(_PLAIN)
    return unicodedata.normalize("NFC", plain) or word


def words(text: str) -> list[str]:
    """The folded words of a text."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return [word.lower() if word.isascii() else fold(word) for word in WORD.findall(text)]


def normalise(text: str) -> str:
    """Lower-case words without accents or punctuation, one space apart."""
    return " ".join(words(text))


def without_suffix(name: str) -> str:
    """A name less its closing bracket: `Paris (band)` is `Paris`."""
    name = name.strip()
    return _SUFFIX.sub("", name).rstrip() if name.endswith((")", "]", "）")) else name


def is_blank(text: str) -> bool:
    """Whether a cell says that there is no value: empty, dashes, `?`, `n/a`."""
    if text.startswith("#") and _SPREADSHEET_ERROR.fullmatch(text):
        return True
    text = text.strip()
    return not text.strip(" \t\r\n\u00a0-‐‑‒–—―−?.…_/*") or text in _MACHINE_BLANKS or text.lower() in _BLANKS


def says_there_are_more(item: str) -> bool:
    """Whether the last item of a list is no value, but a sign that it was cut short: `and 2 more`."""
    return _MORE.fullmatch(item) is not None


def isbn_key(text: str) -> str | None:
    """The 13 digits of an ISBN of either length, or None if its check digit is wrong."""
    from stdnum import isbn

    number = _ISBN_LABEL.sub("", " ".join(text.split()))
    if len(number) > 40 or not isbn.is_valid(number):
        return None
    return str(isbn.to_isbn13(isbn.compact(number)))


def phone_key(text: str) -> str | None:
    """The last nine digits of a telephone number, which its national and international forms share."""
    match = _PHONE.fullmatch(_EXTENSION.sub("", " ".join(text.split())))
    digits = re.sub(r"\D", "", match[1].replace("(0)", "")) if match else ""
    return digits[-9:].lstrip("0") if 7 <= len(digits) <= 17 and digits[-9:].strip("0") else None
