"""Numbers that tags cut into pieces, as in `<span>$</span>24<sup>.95</sup>`."""

import re
from collections.abc import Sequence

_SIGNS = "$€£¥₹₩₽"
_PIECE = re.compile(rf"[A-Z]{{0,3}}\s?[{_SIGNS}]?[\d.,\s\-–]*[{_SIGNS}%]?")
_MOST_PIECES = 5


def is_split_number(texts: Sequence[str]) -> bool:
    """Whether the texts of one element are together one price or decimal number."""
    if not 1 < len(texts) <= _MOST_PIECES or not all(map(_PIECE.fullmatch, texts)):
        return False
    whole = "".join(texts)
    if not any(map(str.isdigit, whole)) or sum(bool(re.search(r"\d[.,]\d\d$", text)) for text in texts) > 1:
        return False
    signs = sum(map(whole.count, _SIGNS))
    return signs == 1 or (not signs and len(texts) <= 3 and any(text[0] in ".," for text in texts[1:]))
