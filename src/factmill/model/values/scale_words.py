"""Words such as "million", which mean different sizes in different languages."""

import re
from functools import lru_cache

from factmill.model.values.notation import cldr

_EVERYWHERE = {
    3: "thousand thousands mila migliaia tausend tsd milliers tys тыс",
    4: "万 萬",
    5: "lakh lakhs",
    6: "million millions mn mln mio mill milione milioni millionen millón millones milhões miljoen млн 百万",
    7: "crore crores",
    8: "亿 億",
    9: "billion billions bn bln mld mrd miliardo miliardi milliard milliards milliarde milliarden млрд",
    12: "trillion trillions tn trn",
}
"""What these mean on any page whose own language does not have them."""
_IN_HEADERS = {"es": {"miles": 3, "miles de millones": 9}, "pt": {"milhares": 3}, "nl": {"duizenden": 3}}
"""Plurals that CLDR lacks, since they follow no number."""
_BESIDE_MONEY = {"k": 3, "m": 6, "mm": 6, "b": 9}
_ZEROS = re.compile(r"0+")


def power_of(word: str, lang: str, *, money: bool = False) -> int:
    """The power of ten that a word stands for, or 0. Letters such as `m` count only beside `money`."""
    word = word.lower().rstrip(".")
    if power := _words(lang).get(word):
        return power
    if word == "mil":  # A thousand in Spanish, and a million in Czech.
        return 6 * (money and lang[:2] == "en")
    # Where a billion is a million million, nobody can tell what its initial means.
    return _BESIDE_MONEY.get(word, 0) if money and (word != "b" or lang[:2] in ("", "en")) else 0


@lru_cache(maxsize=64)
def _words(lang: str) -> dict[str, int]:
    words = {word: power for power, own in _EVERYWHERE.items() for word in own.split()}
    locale = cldr(lang)
    if locale is None or locale.language == "en":
        return words
    local = dict(_IN_HEADERS.get(locale.language, {}))
    for length in ("long", "short"):
        for patterns in locale.compact_decimal_formats[length].values():
            for size, pattern in sorted(patterns.items(), key=lambda item: len(item[0])):
                zeros = _ZEROS.search(pattern.pattern)
                word = " ".join(_ZEROS.sub("", pattern.pattern).replace("'", "").lower().split()).rstrip(".")
                if zeros and (len(word) > 1 or not word.isascii()):
                    local.setdefault(word, len(size) - len(zeros[0]))
    return words | local
