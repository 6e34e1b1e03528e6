"""What raised text means: a footnote mark, a power, a price's cents or a fraction's numerator."""

import re

from turbohtml import Element, Text

_NOTE_MARK = re.compile(
    r"[\[(].{1,12}[\])]|[\W\d_]+|[^\W\d_]\d{0,2}[.,)]?(?:, ?\w)*|(?:note|nb|fn)\W?\d*", re.I
)
_MONEY = r"(?:[$€£¥₹₽₺₪฿]|\b(?:[A-Z]{3}|kr|zł|Kč|Fr|Rs)\b\.?)"
_PRICE_BEFORE = re.compile(rf"{_MONEY}\s?\d[\d.,' ]*$")
_MONEY_NEXT = re.compile(rf"\s?{_MONEY}")
_CENTS = re.compile(rf"[.,]?(\d\d)(\s?{_MONEY})?")
_AMOUNT = re.compile(r"\d[\d.,]*$")
_SIGN = re.compile(r"[$€£¥₹₽₺₪฿%°]")
_POWER = re.compile(r"[-−+]?\d+")
_POWER_BASE = re.compile(r"(?:(?:\b|(?<=\d))(?:[kcdm]?m|[кс]?м|mi|ft|in|yd|[^\W\d_])|(?<![\d.,])\d\d?)$")
_CHARGE = re.compile(r"\d?[+−]")
_SUPERSCRIPTS = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")


def raised_value(element: Element, text: str, before: str) -> str:
    """How the text of a `<sup>` reads as part of a value, after the text `before` it on its line.

    Digits that may be a power stay, as superscripts: `2⁸` is then kept as text, and never taken for 2.
    """
    following = element.next_sibling
    after = following.data if type(following) is Text else ""
    if text.isdigit() and after.startswith(("⁄", "/")) and _has_denominator(element, after):
        return " " + text
    if element.find("a") is None:
        if (cents := _CENTS.fullmatch(text)) and (amount := _AMOUNT.search(before)):
            marked = text[0] in ".," or before[-1] in ".,"
            if marked or cents[2] or _PRICE_BEFORE.search(before) or _MONEY_NEXT.match(after):
                mark = "" if before[-1] in ".," else "," if "." in amount[0] else "."
                return text if text[0] in ".," else mark + text
        if _SIGN.fullmatch(text) or (text == "o" and before[-1:] in ("N", "n")):
            return text
        if _is_superscript(text, before, after):
            return text.translate(_SUPERSCRIPTS)
    return "" if _NOTE_MARK.fullmatch(text) else text


def _has_denominator(element: Element, after: str) -> bool:
    lowered = element.next_sibling and element.next_sibling.next_sibling
    return after[0] == "⁄" or after[1:2].isdigit() or (type(lowered) is Element and lowered.tag == "sub")


def _is_superscript(text: str, before: str, after: str) -> bool:
    if _CHARGE.fullmatch(text):
        return before[-1:].isalpha()
    if not _POWER.fullmatch(text):
        return False
    if not text.isdigit() or _POWER_BASE.search(before):
        return True  # No footnote has a sign, and few follow a unit, a lone letter or a small number.
    is_isotope = not before.strip() and after[:1].isupper() and not after[2:3].isalpha()
    return is_isotope or (len(text) == 2 and before[-1:].isdigit())
