"""How much a text looks like the values of a list, and unlike the rest of its site."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from heapq import nsmallest
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from rapidfuzz import fuzz, process
from xxhash import xxh3_64_intdigest

from factmill.extractors.sites import kinds
from factmill.extractors.sites.cleanup import trim
from factmill.model.values import loose_key

SAMPLE = 2500
NEIGHBOURS = 200

_WORD = re.compile(r"\d+(?:,\d{3})*|[^\W\d_]+")
_PIECE = re.compile(r"\d+|[^\W\d_]+|\S")
_DIGITS = str.maketrans("123456789", "000000000")
_LABELLED = re.compile(r"([^\W\d][^:\d]{1,24}): (?=\S)")
_LONGEST = 160


def sample(texts: Iterable[str], size: int) -> list[str]:
    """The same sample whatever the order of the texts."""
    return nsmallest(size, set(texts), key=lambda text: xxh3_64_intdigest(text.encode("utf-8", "replace")))


@lru_cache(maxsize=1 << 15)
def words(text: str) -> tuple[str, ...]:
    """Its words, and for each number its size: `$21,185` and `$24,900` are the same word."""
    found = (word.replace(",", "") for word in _WORD.findall(text[:_LONGEST].casefold()))
    return tuple(f"{len(word)}#{word[0]}" if word[0].isdigit() else word for word in found)


def _trigrams(text: str) -> list[str]:
    padded = f"^{' '.join(word for word in words(text) if '#' not in word)[:60]}$"
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


def _piece_shape(piece: str) -> str:
    if piece[0].isdigit():
        return str(min(len(piece), 9))
    if piece[0].isalpha():
        return "a" if piece.islower() else "A" if piece.isupper() and len(piece) < 4 else "W"
    return piece


def _shapes(text: str) -> list[str]:
    """Pairs of neighbouring pieces, and the whole: `6-5` is digit, dash, digit."""
    pieces = ["^", *map(_piece_shape, _PIECE.findall(text[:_LONGEST])[:16]), "$"]
    return [*(a + b for a, b in pairwise(pieces)), "".join(pieces)]


_FAMILIES: tuple[Callable[[str], Sequence[str]], ...] = (words, _trigrams, _shapes)


@lru_cache(maxsize=1 << 15)
def _features(text: str) -> tuple[Sequence[str], ...]:
    return tuple(family(text) for family in _FAMILIES)


class TextProfile:
    """How often each word, trigram and shape occurs in some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.counts: list[Counter[str]] = [Counter() for _ in _FAMILIES]
        for text in texts:
            for counts, features in zip(self.counts, _features(text), strict=True):
                counts.update(features)
        self.totals = [max(counts.total(), 1) for counts in self.counts]


class Gazetteer:
    """The known values of one attribute, and what they have in common."""

    def __init__(self, known: Iterable[str]) -> None:
        self.values = frozenset(known)

    @cached_property
    def examples(self) -> list[str]:
        """A sample, less the labels that were copied along with some values."""
        found = (trim(text) for text in sample(self.values, SAMPLE))
        return [
            m.string[m.end() :] if (m := _LABELLED.match(t)) and m[1] in self.labels else t for t in found
        ]

    @cached_property
    def labels(self) -> list[str]:
        """What many values start with, as in `Phone: …`."""
        counts = Counter(match[1] for text in self.values if (match := _LABELLED.match(text)))
        return sorted(label for label, count in counts.items() if count >= max(3, 0.02 * len(self.values)))

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(loose_key, (*self.values, *self.examples))) - {""}

    @cached_property
    def profile(self) -> TextProfile:
        return TextProfile(self.examples)

    @cached_property
    def kind(self) -> str:
        return kinds.common_kind(self.examples[:NEIGHBOURS], 0.5)

    @cached_property
    def kind_shares(self) -> dict[str, float]:
        found = Counter(map(kinds.kind_of, self.examples[:NEIGHBOURS]))
        return {kind: count / found.total() for kind, count in found.items()}

    @cached_property
    def lengths(self) -> tuple[float, float]:
        """The middle and the spread of the logarithm of the values' lengths."""
        logs = [math.log(len(text) + 2) for text in self.examples] or [0.0]
        middle = median(logs)
        return middle, 0.25 + fmean(abs(log - middle) for log in logs)

    @cached_property
    def _masks(self) -> list[str]:
        return [_mask(text) for text in self.examples[:NEIGHBOURS]]

    @cached_property
    def closeness(self) -> float:
        """How near a value usually is to another: high for a format or a closed set, low for names."""
        masks = self._masks
        return median([_nearest(m, masks[:i] + masks[i + 1 :]) for i, m in enumerate(masks[:40])] or [0.0])

    def nearest(self, text: str) -> float:
        return _nearest(_mask(text), self._masks)


def _mask(text: str) -> str:
    return text[:64].casefold().translate(_DIGITS)


def _nearest(mask: str, others: list[str]) -> float:
    best = process.extractOne(mask, others, scorer=fuzz.ratio)
    return best[1] / 100 if best else 0.0


class ListLikeness(NamedTuple):
    known: float
    """1 if the list has the value; less for a short one, which could be there by chance."""
    words: float
    letters: float
    shape: float
    length: float
    """How unusual its length is."""
    kind: float
    """1 if it holds a value of the list's kind; -1 if it lacks that, or is of a kind that the list lacks."""

    @property
    def overall(self) -> float:
        """A rough sum for shortlists and for comparing texts. The ranking weighs each part by itself."""
        return 1.5 * self.known + self.apart_from_being_known

    @property
    def apart_from_being_known(self) -> float:
        return 0.35 * self.words + 0.5 * self.letters + 0.35 * self.shape - 0.3 * self.length + self.kind


class LikenessJudge:
    """Compares texts with one gazetteer, against the background of one site."""

    def __init__(self, gazetteer: Gazetteer, background: TextProfile) -> None:
        self.gazetteer = gazetteer
        self._odds = [_Odds(gazetteer.profile, background, family) for family in range(len(_FAMILIES))]
        self._judged: dict[str, ListLikeness] = {}

    def __call__(self, text: str) -> ListLikeness:
        if (likeness := self._judged.get(text)) is None:
            likeness = self._judged[text] = self._judge(text)
        return likeness

    def _judge(self, text: str) -> ListLikeness:
        if not self.gazetteer.values:
            return ListLikeness(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        key = loose_key(text)
        known = min(len(key) / (6 if key.isdigit() else 3), 1.0) if key in self.gazetteer.keys else 0.0
        words, letters, shape = (
            sum(map(odds.__getitem__, features)) / len(features) if features else 0.0
            for odds, features in zip(self._odds, _features(text), strict=True)
        )
        middle, spread = self.gazetteer.lengths
        length = min(abs(math.log(len(text) + 2) - middle) / spread, 5.0)
        if self.gazetteer.kind and kinds.kind_of(text) == self.gazetteer.kind:
            # A date is a date in any format. Only a price can be of the wrong size.
            words = words if self.gazetteer.kind == "price" else max(words, 0.0)
            letters, shape, length = max(letters, 0.0), max(shape, 0.0), min(length, 1.0)
        if known == 1:
            words, letters, length = max(words, 0.0), max(letters, 0.0), min(length, 1.0)
        return ListLikeness(known, words, letters, shape, length, self._kind(text))

    def _kind(self, text: str) -> float:
        if self.gazetteer.kind:
            return 1.0 if kinds.find(self.gazetteer.kind, text) else -1.0
        kind = kinds.kind_of(text)
        return -1.0 if kind and self.gazetteer.kind_shares.get(kind, 0.0) < 0.03 else 0.0


class _Odds(dict[str, float]):
    """The log odds of each feature in the list against the site, worked out when first asked for."""

    def __init__(self, listed: TextProfile, background: TextProfile, family: int) -> None:
        self._listed, self._listed_total = listed.counts[family], listed.totals[family]
        self._site, self._site_total = background.counts[family], background.totals[family]
        # A feature that is rare in both says nothing, however their sizes differ.
        self._floor = 1 / min(self._listed_total, self._site_total)

    def __missing__(self, feature: str) -> float:
        listed = self._listed[feature] / self._listed_total + self._floor
        site = self._site[feature] / self._site_total + self._floor
        odds = self[feature] = max(-3.0, min(math.log(listed / site), 3.0))
        return odds
