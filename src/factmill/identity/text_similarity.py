"""How alike two texts are, with rare words and letter triples counting for more than common ones."""

import html
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from rapidfuzz.distance import Indel

from factmill.model import values

_CODE = re.compile(r"\S*\d\S*")
_ASIDE = 0.3
"""The weight of a closing bracket's words, which often qualify a name in one source only."""
_OTHER_NUMBER = 0.7
_MISSPELT = 0.92
"""The share of their letters that two spellings of one name have in common."""

Vector = dict[str, float]


class Vocabulary:
    """How rare each feature is in a sample of one field's texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = Counter(feature for text in texts for feature in _features(text))
        self._rarest = math.log(len(texts) + 10)
        self._rarity = {feature: self._rarest - math.log(n) for feature, n in counts.items() if n > 1}

    def vector(self, features: Iterable[str], aside: Iterable[str] = ()) -> Vector:
        """Of unit length."""
        rarity, rarest = self._rarity.get, self._rarest
        weights = {f: rarity(f, rarest) * _ASIDE for f in aside} | {f: rarity(f, rarest) for f in features}
        length = math.sqrt(math.fsum([weight * weight for weight in weights.values()]))
        return {feature: weight / length for feature, weight in weights.items()}


class ComparedText:
    """One text. Most comparisons end at its key, so the rest is worked out only when asked for."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._text = html.unescape(text).strip()
        self._name = values.without_suffix(self._text)
        self.key = values.loose_key(self._text)
        """Equal for texts that differ only in case, accents, punctuation or word order."""

    @cached_property
    def vector(self) -> Vector:
        return self._vocabulary.vector(_features(self._name), _features(self._text[len(self._name) :]))

    @cached_property
    def numerals(self) -> frozenset[str]:
        """The numbers in a name, which tell a sequel or a model from its neighbours."""
        return frozenset(values.numerals(self._name))

    def closeness(self, other: "ComparedText") -> float:
        shared = cosine(self.vector, other.vector)
        if self.numerals or other.numerals:
            one_has_more = self.numerals <= other.numerals or other.numerals <= self.numerals
            return shared * (1 if one_has_more else _OTHER_NUMBER)
        # One wrong letter spoils most triples of a short name, so edits count too, from two thirds alike.
        return max(shared, 2.5 * Indel.normalized_similarity(self.key, other.key) - 1.6)

    def is_variant(self, other: "ComparedText") -> bool:
        """Whether the two differ only by a slip of spelling, or by a closing bracket on one of them."""
        if self._name == self._text or other._name == other._text:
            one, two = values.loose_key(self._name), values.loose_key(other._name)
        else:
            one, two = self.key, other.key
        if self.numerals != other.numerals or values.signs_differ(self._name, other._name):
            return False
        return Indel.normalized_similarity(one, two) >= _MISSPELT


def cosine(one: Vector, other: Vector) -> float:
    return math.fsum([one[feature] * other[feature] for feature in one.keys() & other.keys()])


def _features(text: str) -> set[str]:
    codes = (values.normalise(code).replace(" ", "") for code in _CODE.findall(text))
    padded = [f" {word} " for word in {*values.name_words(text), *codes}]
    return {*padded, *[word[i : i + 3] for word in padded for i in range(len(word) - 2)]}
