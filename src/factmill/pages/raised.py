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
_POWER_BASE = re.compile(
    r"(?:(?:\b|(?<=\d))(?:[kcdm]?m|[кс]?м|mi|ft|in|yd|[^\W\d_])|(?<![\d.,])\d{1,3}(?:[.,]\d\d?)?)$"
)
_CHARGE = re.compile(r"\d?[+−]")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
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
        if cents := _cents(text, before, after):
            return cents
        if _SIGN.fullmatch(text) or (text == "o" and before[-1:] in ("N", "n")):
            return text
        if _is_superscript(text, before, after):
            return text.translate(_SUPERSCRIPTS)
    return "" if _NOTE_MARK.fullmatch(text) else text


def small_value(element: Element, text: str, before: str) -> str:
    """The same for other inline elements right after a digit, which a style sheet may raise or lower."""
    if element.tag == "sub":
        return text.translate(_SUBSCRIPTS)
    following = element.next_sibling
    # In $1.<b>50</b> and $1.5<b>00</b> the number has its mark already.
    has_cents = re.search(r"[.,]\d{0,2}$", before)
    return (
        text if has_cents else _cents(text, before, following.data if type(following) is Text else "") or text
    )


def _cents(text: str, before: str, after: str) -> str:
    """Two digits with a decimal mark before them, if they end a price."""
    cents, amount = _CENTS.fullmatch(text), _AMOUNT.search(before)
    if not cents or not amount or after[:1].isdigit():
        return ""
    if text[0] in ".," or before[-1] in ".,":
        return text
    is_price = cents[2] or _PRICE_BEFORE.search(before) or _MONEY_NEXT.match(after)
    return ("," if "." in amount[0] else ".") + text if is_price else ""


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
