"""How like an entity's name a cell is."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from factmill.model.values import name_words, numerals

MINOR = frozenset(("the", "of", "and", "s", "de", "at"))
_MISSPELT = 80


class NameLikeness:
    """Compares names word by word. Rare words count most, and those of the class hardly at all."""

    def __init__(self, counts: Mapping[str, int], generic: frozenset[str]) -> None:
        self._counts = counts
        self._generic = generic | MINOR

    def _weight(self, word: str) -> float:
        return 0.15 if word in self._generic else 1 / (1 + 0.15 * math.log1p(self._counts.get(word, 0)))

    def _covered(self, these: Sequence[str], those: Sequence[str]) -> float:
        found = total = 0.0
        for word in these:
            total += (weight := self._weight(word))
            if word in those:
                found += weight
            elif not word.isdigit():
                found += weight * max(_word_likeness(word, other) for other in those)
        return found / total

    def same_core(self, cell: str, name: str) -> bool:
        """Whether two keys differ only in the class's words, as `Foss Lake` and `Foss Reservoir` do."""
        core = set(name_words(cell)) - self._generic
        return bool(core) and core == set(name_words(name)) - self._generic

    def compare(self, cell: str, name: str) -> tuple[float, float, float]:
        """Of two keys: how much of the cell the name has, the reverse, and their likeness as letters."""
        ours, theirs = name_words(cell), name_words(name)
        if not ours or not theirs:
            return 0.0, 0.0, 0.0
        letters = fuzz.ratio("".join(ours), "".join(theirs)) / 100
        if letters == 1:
            return 1.0, 1.0, 1.0
        return self._covered(ours, theirs), self._covered(theirs, ours), letters


@lru_cache(maxsize=1 << 16)
def _word_likeness(word: str, other: str) -> float:
    if word[0] != other[0] or other.isdigit():
        return 0.0
    shorter, longer = sorted((word, other), key=len)
    if longer.startswith(shorter) and len(shorter) != 2:
        return 0.7 if len(shorter) > 2 else 0.4
    ratio = fuzz.ratio(word, other) / 100
    return ratio * ratio if ratio >= 0.72 and len(shorter) > 3 else 0.0


def numbers_differ(cell: str, name: str) -> bool:
    """`Henry VII` is not `Henry VIII`, nor `Doom` `Doom 3`, however alike they look."""
    return set(numerals(cell)) != set(numerals(name))


def are_siblings(name: str, other: str) -> bool:
    """Whether each has a word that the other lacks, as the models of a range do. A misspelling is none."""
    ours, theirs = (Counter(word for word in name_words(text) if word not in MINOR) for text in (name, other))
    only_ours, only_theirs = "".join(ours - theirs), "".join(theirs - ours)
    if only_ours.startswith(only_theirs) or only_theirs.startswith(only_ours):
        return False
    return fuzz.ratio(only_ours, only_theirs) < _MISSPELT
