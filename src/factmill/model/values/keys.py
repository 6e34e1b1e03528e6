"""Whether two names, or two identifiers, are the same.

`name_key` finds candidates, and forgets that `C++` is not `C`. `loose_key` and `same_name` decide.
"""

import re
from functools import lru_cache

from factmill.model.iri import is_iri
from factmill.model.iri import normalise as normalise_iri
from factmill.model.values.names import WORD, fold, is_blank, isbn_key, without_suffix, words

_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_NUMERALS = {roman: str(number) for number, roman in enumerate(_ROMAN.split(), 1) if roman != "x"}
"""Without X, which is a letter more often than not: Mega Man X is not Mega Man 10."""
_SHORT_FORMS = {"mt": "mount", "st": "saint", "ste": "sainte", "ft": "fort", "intl": "international"}
_SAME_WORD = _SHORT_FORMS | {"centre": "center"}
_OTHER_SPELLING = _SAME_WORD | {long: short for short, long in _SAME_WORD.items()}
_OTHER_NUMERAL = _NUMERALS | {number: roman for roman, number in _NUMERALS.items()}

_SIGN = r"(?<=\w)(?:\+\+|[+#♯](?!\w)|♭)|(?:(?<=^\w)|(?<=^\w\w))[-−]$|(?<![\w)])(?<!\w )[-−](?=\d)"
_DECIMAL = r"\d+(?:[.,]\d+)+"
_MARK = re.compile(f"{_SIGN}|{_DECIMAL}")
_TOKEN = re.compile(rf"({_SIGN})|({_DECIMAL})|(&|\d+|(?:(?!\d)\w(?<!_))+)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_SIGNS = str.maketrans("♯−", "#-")
_LONG_NUMBER = re.compile(r"[+(]?(?:\d[ ()/\-–]{0,3}){9,}")

_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_LOST_LETTER = re.compile(r"(?<=\w)[?\ufffd](?=\w)")
_INNER_MARK = re.compile(r"['’]|(?<!\d)\.")
_ALTERNATIVE = re.compile(r"\n| ?/ ?|, | [-–] |; | or ")

_SEPARATOR = re.compile(r"\s+|(?<=\w)[-‐‑‒–](?=\w)")
_PLACEHOLDER = re.compile(r"0+|(.)\1{5,}|none|nil|na|nan|null|undefined|missing|1234567890")
_TRADE_NUMBER = re.compile(r"\d{12,14}")
_MIXED_CASE = re.compile(r"[a-z][\d_]*[A-Z]|\d[A-Z]+\d*[a-z]|[A-Z]{2}[a-z]|[A-Z]\d+[a-z]")
_DOI = re.compile(r"(?i)(?:doi: ?|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S+)")
_EMAIL = re.compile(r"(?i)(?:mailto:)?([^\s@/]+@[^\s@/]+\.[a-z]+)")

WHOLE, FIRST_PART, OTHER_PART = 0, 1, 2


def name_key(text: str) -> str:
    """Folded words joined by single spaces: `St. Étienne` is `st etienne`. A name like `!!!` is itself.

    Knowledge bases store it, so it must not change.
    """
    return " ".join(words(text)) or "".join(filter(str.isprintable, "".join(text.split())))


@lru_cache(maxsize=1 << 15)
def variants(text: str) -> dict[str, int]:
    """The `name_key`s to look a text up under, each with how much of it that is: `WHOLE` or a part.

    `St Louis` is also `saint louis`, and `Lyon, France` has the first part `lyon`. Do not change the result.
    """
    bare = _LOST_LETTER.sub("", _ASIDE.sub("", text)).strip() or text
    whole = [bare, text, bare.replace("&", " and "), _INNER_MARK.sub("", bare)]
    if bare.count(", ") == 1:
        whole.append(" ".join(reversed(bare.split(", "))))
    keys = [name_key(name) for name in whole]
    keys += _respelled(keys[0])
    keys.append(keys[0].removeprefix("the ") if keys[0].startswith("the ") else "the " + keys[0])
    first, _, second = keys[0].partition(" ")
    if second and " " not in second and not (first[-1].isdigit() and second[0].isdigit()):
        keys.append(first + second)
    found = dict.fromkeys(keys, WHOLE)
    parts = [*_ALTERNATIVE.split(bare)[:3], *(aside.strip(" ()[]") for aside in _ASIDE.findall(text)[:1])]
    for number, part in enumerate(parts):
        if len(part) > 2 and not is_blank(part):
            for key in (own := name_key(part), *_respelled(own)):
                found.setdefault(key, OTHER_PART if number else FIRST_PART)
    return found


def _respelled(key: str) -> list[str]:
    own = key.split(" ")
    if len(own) < 2 or own[-2].isdigit():
        return []
    spelled = [_OTHER_SPELLING.get(word, word) for word in own]
    numbered = [*own[:-1], _OTHER_NUMERAL.get(own[-1], own[-1])]
    return [" ".join(other) for other in (spelled, numbered) if other != own]


@lru_cache(maxsize=1 << 16)
def name_words(text: str) -> tuple[str, ...]:
    """A name's words as they are compared: `St. Louis II & C++ 1.5` is saint, louis, 2, and, c++, 1.5."""
    found: list[str] = []
    if _MARK.search(text) or "&" in text:
        for sign, decimal, word in _TOKEN.findall(text):
            if sign and found and not found[-1][-1].isdigit() and sign not in "-−":
                found[-1] += sign.translate(_SIGNS)
            elif word == "&":
                found.append("and")
            else:
                found += [_mark(sign or decimal)] if sign or decimal else map(fold, WORD.findall(word))
    else:
        found = [piece for word in words(text) for piece in _digits_apart(word)]
    return tuple(_compared(word, place, len(found) - 1) for place, word in enumerate(found))


def _compared(word: str, place: int, last: int) -> str:
    """A lone I or V is a numeral only where it ends a name."""
    is_numeral = word in _NUMERALS and place > 0 and (len(word) > 1 or place == last)
    return _NUMERALS[word] if is_numeral else _SAME_WORD.get(word, word)


def _digits_apart(word: str) -> list[str]:
    return [word] if word.isalpha() or word.isdigit() else re.findall(r"\d+|\D+", word)


def _mark(text: str) -> str:
    if _THOUSANDS.fullmatch(text):
        return text.replace(",", "").replace(".", "")
    return text.replace(",", ".").translate(_SIGNS)


@lru_cache(maxsize=1 << 16)
def loose_key(text: str) -> str:
    """Equal for two spellings of a name, in any case, with or without accents, its words in any order.

    `Rocky II` is `Rocky 2`, and an ISBN is the same at both lengths. Signs and numbers count: `C++` is not
    `C`, `1.5` is not `15`, and `2-1` is not `1-2`.
    """
    if 10 <= len(text) <= 25 and sum(map(str.isdigit, text)) >= 9:
        if isbn := isbn_key(text):
            return isbn
        if _LONG_NUMBER.fullmatch(text):
            return "".join(filter(str.isdigit, text))
    own = name_words(text)
    letters = sorted(word for word in own if word[0].isalpha())
    return "".join(letters) + " ".join(word for word in own if not word[0].isalpha()) or name_key(text)


def same_name(one: str, other: str) -> bool:
    """Whether their `loose_key`s are equal, or they differ only in their spaces, as `Spider Man` may."""
    if loose_key(one) == loose_key(other):
        return True
    ours, theirs = name_words(one), name_words(other)
    return bool(ours) and "".join(ours) == "".join(theirs) and numerals(one) == numerals(other)


def numerals(name: str) -> tuple[str, ...]:
    """The numbers in a name, which tell a sequel or a model from its neighbours."""
    return tuple(word.lstrip("0") or "0" for word in name_words(name) if word[0].isdigit())


def signs_differ(one: str, other: str) -> bool:
    """Whether two names differ in what `name_key` forgets: `C++`, `C#` and `C`, or `1.5` and `1-5`.

    Ask it of every name that a look-up or a measure of likeness finds. A closing bracket does not count.
    """
    return _signs(one) != _signs(other)


@lru_cache(maxsize=1 << 16)
def _signs(name: str) -> frozenset[str]:
    found = _MARK.findall(without_suffix(name))
    return frozenset(_mark(mark) for mark in found if not _THOUSANDS.fullmatch(mark))


def identifier_key(text: str) -> str | None:
    """The form in which identifiers are compared, or None for a placeholder such as `n/a` or `000000`.

    Spaces, inner hyphens and case do not count, unless the code mixes cases as `a7Kq3xTb` does: there each
    character matters. An ISBN-10 is its ISBN-13, a UPC is its GTIN, and a DOI is the same as an address.
    """
    text = text.strip()
    if caseless := _DOI.fullmatch(text) or _EMAIL.fullmatch(text):
        return caseless[1].casefold()
    if text.startswith(("http://", "https://")) and is_iri(text):
        return normalise_iri(text)
    plain = _SEPARATOR.sub("", text).casefold()
    if is_blank(text) or _PLACEHOLDER.fullmatch(plain):
        return None
    if len(plain) >= 10 and sum(map(str.isdigit, plain)) >= 9 and (isbn := isbn_key(text)):
        return isbn
    if _TRADE_NUMBER.fullmatch(plain):
        return plain.lstrip("0")
    return "".join(text.split()) if _MIXED_CASE.search(text) else plain
