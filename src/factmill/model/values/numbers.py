"""Numbers, percentages, money, quantities and durations as people write them."""

import re
import unicodedata
from decimal import Decimal

from factmill.model.values.notation import Notation, decimal_mark
from factmill.model.values.scale_words import power_of
from factmill.model.values.types import Number
from factmill.model.values.units import (
    METRE,
    MINUTE,
    SECOND,
    UNITS,
    convert,
    dimension_of,
    find_unit,
    is_currency,
)

_NUMBER = re.compile(
    r"(?P<sign>[+\-]?) ?(?P<prefix>[^\d+\-.,]{0,5}?) ?(?P<inner>-?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|[.,]\d+)"
    r"(?:(?:[eE]| ?[×x·] ?10\^)(?P<exponent>[+\-]?\d{1,3}))?(?P<fraction> ?[¼½¾⅛⅜⅝⅞])? ?(?P<rest>.*)",
    re.A,
)
_PART = re.compile(r"(\d+(?:[.,]\d{1,2}|\.\d{6})?) ?([^\d ,]+)[ ,]*", re.A)
_COLONS = re.compile(r"(?:(\d{1,4}):(?=[0-5]\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d{1,6})?)", re.A)
_ISO_DURATION = re.compile(
    r"(-?)P(?=.)(?:(\d+)W)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?", re.A
)
_SUFFIX_WORD = re.compile(r"(?:[kKMm]|Md)(?=[€$£]$)|[百千]?[万萬億亿兆](?=[円元]$)|\S+")
_OF = re.compile(r"^(?:di |de |of |d')")
_ORDINAL_ENDINGS = frozenset(("st", "nd", "rd", "th", "º", "ª", "°", "."))
_NO_CENTS = re.compile(r"(?<=\d)([.,])--?(?!\d)")
_FRACTION = re.compile(
    r"(?:(?<![\d.,])(\d{1,4})[ +](\d\d?)[/⁄]|(?<![\d.,])(\d\d?)⁄)(2|4|8|16|32|64)(?![\d/])"
)
_TEN_TO_THE = re.compile(r"10\^[+\-]?\d{1,2}(?!\d)")
_PHONE_DIGITS = 9
"""A plus sign and this many digits, without marks, are a telephone number."""


def parse_number(text: str, notation: Notation, *, expected: bool = False) -> Number | None:
    """Codes such as `007` or `77E21`, and ordinals such as `3rd`, count only where a number is `expected`."""
    if not text.isdigit():
        text, notation = _in_plain_digits(text, notation)
    match = _NUMBER.fullmatch(text)
    if not match or (match["sign"] and match["inner"]) or (not expected and _is_code(match)):
        return None
    prefix, rest = match["prefix"], match["rest"]
    unit = find_unit(prefix, notation) if prefix else ""
    if prefix == "$" and not unit and is_currency(named := find_unit(rest, notation)):
        prefix, unit, rest = "", named, ""  # The code says what the sign leaves open.
    if prefix and not (is_currency(unit) or prefix == "%" or (expected and prefix in ("#", "No"))):
        return None
    amount = _amount(match["digits"], notation.decimal)
    if amount is None:
        return None
    if match["fraction"]:
        amount += Decimal(unicodedata.numeric(match["fraction"][-1]))
    if match["exponent"]:
        amount = amount.scaleb(int(match["exponent"]))
    if "-" in (match["sign"], match["inner"]) and amount:
        amount = amount.copy_negate()
    if not rest or (expected and rest in _ORDINAL_ENDINGS):
        return Number(amount, unit)
    if rest in ("'", "′") and notation.m != "metre":
        return None  # Where no length is expected, 51' is as likely the minute of a goal.
    if rest in ("m", "s") and not unit:
        return _with_letter(amount, rest, notation, attached=text[-2] != " ")
    return _with_suffix(amount, unit, rest, notation) or _compound(text)


def _in_plain_digits(text: str, notation: Notation) -> tuple[str, Notation]:
    """`7.600,-`, `1 1/2` and `10^6` in the forms that `_NUMBER` knows. The first shows its decimal mark."""
    if "-" in text and (whole := _NO_CENTS.search(text)):
        return _NO_CENTS.sub("", text), notation._replace(decimal=whole[1])
    if ("/" in text or "⁄" in text) and (fraction := _FRACTION.search(text)):
        part = Decimal(fraction[2] or fraction[3]) / Decimal(fraction[4])
        if part < 1:
            digits = f"{int(fraction[1] or 0) + part:.6f}"
            return text[: fraction.start()] + digits + text[fraction.end() :], notation
    return (f"1×{text}" if _TEN_TO_THE.match(text) else text), notation


def _is_code(match: re.Match[str]) -> bool:
    digits, exponent = match["digits"], match["exponent"]
    if digits[0] == "0" and digits[1:2].isdigit():
        return True
    if exponent and exponent.isdigit() and digits.isdigit() and match.string[match.end("digits")] in "eE":
        return len(digits) > 1 or "E" in match.string or exponent[0] == "0"
    plain = digits.replace(" ", "")
    return match["sign"] == "+" and not match["rest"] and plain.isdigit() and len(plain) >= _PHONE_DIGITS


def _amount(digits: str, decimal: str) -> Decimal | None:
    if digits.isdigit():
        return Decimal(digits)
    digits = digits.replace(" ", "").replace("'", "")
    mark = decimal_mark(digits)
    if mark is None or not (mark or decimal or digits.isdigit()):
        return None
    mark = mark or decimal
    return Decimal(digits.replace("." if mark == "," else ",", "").replace(",", "."))


def _with_letter(amount: Decimal, letter: str, notation: Notation, *, attached: bool) -> Number | None:
    """In English `1.2m` may be a million, and `80s` a decade."""
    if letter == "s":
        return None if amount >= 1000 or (attached and amount % 10 == 0) else Number(amount, SECOND)
    if notation.m == "million":
        return Number(amount.scaleb(6))
    if notation.m == "minute":
        return Number(amount, MINUTE)
    is_open = attached and not notation.m and notation.lang[:2] in ("", "en") and abs(amount) < 1000
    return None if is_open else Number(amount, METRE)


def _with_suffix(amount: Decimal, unit: str, suffix: str, notation: Notation) -> Number | None:
    own = _SUFFIX_WORD.findall(suffix)
    is_money = is_currency(unit or find_unit(own[-1], notation)) or notation.m == "million"
    for size in (2, 1):
        if power := power_of(" ".join(own[:size]), notation.lang, money=is_money):
            amount, suffix = amount.scaleb(power), _OF.sub("", " ".join(own[size:]))
            break
    if not suffix:
        return Number(amount, unit)
    named = find_unit(suffix, notation._replace(currency=unit) if unit else notation)
    # In "$5 CAD" the code says which dollar it is, and a million pounds are seldom weighed.
    if not named or (unit and not is_currency(named)) or (power and suffix.startswith("pound")):
        return None
    return Number(amount, named)


def _compound(text: str) -> Number | None:
    """`6 ft 2 in` or `1h 30m`, in the last unit."""
    parts = _PART.findall(text := text.replace("''", '"').replace("½", ".5"))
    if len(parts) < 2 or _PART.sub("", text):
        return None
    timed = any(dimension_of(find_unit(name)) == "time" for _, name in parts)
    units = [find_unit("min" if timed and name == "m" else name) for _, name in parts]
    if not all(units) or len(set(units)) < len(units):
        return None
    total = Decimal(0)
    for (digits, _), unit in zip(parts, units, strict=True):
        part = convert(Number(Decimal(digits.replace(",", ".")), unit), units[-1])
        # "100 m 328 ft" says one length twice: a smaller part never fills the unit before it.
        if part is None or (total and part.amount >= total):
            return None
        total += part.amount
    metric = [UNITS[unit].factor.log10() % 1 == 0 for unit in units]
    return Number(total, units[-1]) if UNITS[units[0]].dimension == "time" or len(set(metric)) == 1 else None


def parse_duration(text: str) -> Number | None:
    """`3:45` (minutes and seconds), `1:02:03` or `PT1H30M`, in seconds."""
    if match := _COLONS.fullmatch(text):
        hours, minutes, seconds = (Decimal((part or "0").replace(",", ".")) for part in match.groups())
        return Number(hours * 3600 + minutes * 60 + seconds, SECOND)
    if match := _ISO_DURATION.fullmatch(text):
        sizes = zip(match.groups()[1:], (604_800, 86_400, 3600, 60, 1), strict=True)
        total = sum((Decimal(part) * size for part, size in sizes if part), Decimal(0))
        return Number(-total if match[1] else total, SECOND)
    return None
