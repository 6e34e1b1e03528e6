"""How like an entity's name a cell is."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from rapidfuzz import fuzz

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key, short_name, words
from factmill.model import values

_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_LOST_LETTER = re.compile(r"(?<=\w)[?\ufffd](?=\w)")
_ALTERNATIVE = re.compile(r"\n| ?/ ?|, | [-–] |; | or ")
_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_SAME_WORD = {roman: str(n) for n, roman in enumerate(_NUMERALS.split(), 1)}
_SAME_WORD |= {"mt": "mount", "st": "saint", "ft": "fort", "intl": "international", "centre": "center"}
_MINOR = frozenset(("the", "of", "and", "s", "de", "at"))
_CLASS_SAMPLE = 300


@lru_cache(maxsize=1 << 14)
def spellings(text: str) -> dict[str, int]:
    """The name keys that a cell may stand for, with 0 for the whole, 1 for its first part, 2 for another."""
    bare = _LOST_LETTER.sub("", _ASIDE.sub("", text)).strip() or text
    whole = [bare, text, bare.replace("&", " and "), bare.replace("'", "").replace(".", "")]
    if bare.count(", ") == 1:
        whole.append(" ".join(reversed(bare.split(", "))))
    keys = [name_key(name) for name in whole]
    keys.append(keys[0].removeprefix("the ") if keys[0].startswith("the ") else "the " + keys[0])
    if keys[0].count(" ") == 1:
        keys.append(keys[0].replace(" ", ""))
    parts = [*_ALTERNATIVE.split(bare)[:3], *(aside.strip(" ()[]") for aside in _ASIDE.findall(text)[:1])]
    found = dict.fromkeys(keys, 0)
    for number, part in enumerate(parts):
        if len(part) > 2 and not values.is_blank(part):
            found.setdefault(name_key(part), 2 if number else 1)
    return found


@lru_cache(maxsize=256)
def class_words(kb: KnowledgeBase, class_iri: str) -> frozenset[str]:
    """The words that say what kind of thing a member is and not which: `lake`, `lac`, `reservoir`."""
    members = list(islice(kb.members(class_iri), 50 * _CLASS_SAMPLE))
    labels = kb.labels(members[:: len(members) // _CLASS_SAMPLE + 1]).values()
    counts = Counter(word for label in labels for word in set(words(short_name(label))))
    common = {word for word, count in counts.items() if count >= max(4, 0.015 * len(labels))}
    own = words(kb.display_names([class_iri])[class_iri])
    return frozenset(word for word in (*common, *own) if not _SAME_WORD.get(word, word).isdigit())


def _tokens(key: str) -> list[str]:
    return [_SAME_WORD.get(word, word) for word in key.split()]


class Likeness:
    """Compares names word by word. Rare words count most, and those of the class hardly at all."""

    def __init__(self, counts: Mapping[str, int], generic: frozenset[str]) -> None:
        self._counts = counts
        self._generic = generic | _MINOR

    def _weight(self, word: str) -> float:
        return 0.15 if word in self._generic else 1 / (1 + 0.15 * math.log1p(self._counts.get(word, 0)))

    def _covered(self, these: list[str], those: list[str]) -> float:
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
        core = set(_tokens(cell)) - self._generic
        return bool(core) and core == set(_tokens(name)) - self._generic

    def compare(self, cell: str, name: str) -> tuple[float, float, float]:
        """Of two keys: how much of the cell the name has, the reverse, and their likeness as letters."""
        ours, theirs = _tokens(cell), _tokens(name)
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
    return {w for w in _tokens(cell) if w.isdigit()} != {w for w in _tokens(name) if w.isdigit()}
