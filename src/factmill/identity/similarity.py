"""How alike two records are in one field, as a level from 0 (nothing in common) to `EQUAL`."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from factmill.identity.text_similarity import ComparedText, Vector, Vocabulary, cosine
from factmill.model import values
from factmill.model.values import Number, Point, Text, Value

NEAR = 5
EQUAL = 6

_ALIKE = 0.5
_CACHED = 500
"""Values of each field. Those that repeat, such as countries, are then prepared once."""
_NEAR_SHARE, _FAR_SHARE = 0.002, 0.4
"""Two numbers are near or far when this share of the field's values lies between them."""
_NEAR_DEGREES, _FAR_DEGREES = 0.005, 2.0


class FieldValue(NamedTuple):
    value: Value
    repeats: int
    """How many other entities have it in this field."""


class ComparedValue(NamedTuple):
    """One value, ready to be compared."""

    value: Value
    repeats: int
    key: str
    text: ComparedText | None = None
    magnitude: float | None = None


Cell = tuple[ComparedValue, ...]
"""A record's values in one field."""


class Likeness(NamedTuple):
    level: float
    chance: float = 0.0
    """For equal values: how likely an unrelated record is to have that value."""
    clash: bool = False
    """The field tells entities apart, and these values are not spellings of one another."""


class ComparedField:
    """Compares values of one property in the light of a sample of them: what is rare counts for more."""

    def __init__(self, sample: Sequence[FieldValue], size: int, *, is_name: bool) -> None:
        """`size` is the number of records that have the field."""
        self._size, self._is_name = size, is_name
        texts = [found.value.text for found in sample if isinstance(found.value, Text)]
        self._vocabulary = Vocabulary(texts)
        self._scale = sorted(m for found in sample if (m := values.magnitude(found.value)) is not None)
        self._mostly_typed = len(self._scale) >= len(texts)
        repeated = sum(found.repeats > 0 for found in sample) / len(sample)
        # After Good and Turing: the more values repeat, the likelier is a chance repeat of one that does not.
        self._unseen = (repeated + 1 / (len(sample) + 1)) / (size + 20)
        # A handful of records cannot show that a plain word, such as a country, is not shared by many.
        self._perhaps_category = 0.0 if is_name else 2 / (len(sample) + 2) ** 2
        self.identifying = is_name or (repeated <= 0.3 and not self._mostly_typed)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_item", "_joined")}

    @cached_property
    def _item(self) -> Callable[[FieldValue], ComparedValue]:
        return lru_cache(_CACHED)(self._prepare)

    @cached_property
    def _joined(self) -> Callable[[Cell], Vector]:
        return lru_cache(_CACHED)(self._join)

    def cell(self, found: Iterable[FieldValue]) -> Cell:
        return tuple({item.key: item for item in map(self._item, found)}.values())

    def compare(self, one: Cell, other: Cell) -> Likeness:
        """The best agreement of any two values: a source may list only some of them."""
        pairs = [(a, b) for a in one for b in other]
        if chances := [self._chance(a, b) for a, b in pairs if a.key == b.key or _same_typed(a, b)]:
            return Likeness(EQUAL, min(min(chances) * math.sqrt(len(pairs)), 1.0))
        closeness, a, b = max(((self._closeness(a, b), a, b) for a, b in pairs), key=itemgetter(0))
        if len(pairs) > 1:
            closeness = max(closeness, cosine(self._joined(one), self._joined(other)))
        return Likeness(NEAR * min(closeness, 1.0), clash=self._clash(a.text, b.text, closeness))

    def _clash(self, a: ComparedText | None, b: ComparedText | None, closeness: float) -> bool:
        if not (self.identifying and a and b):
            return self._is_name
        # Jordan is close to Jordanian dinar: in a name, a word more is another thing.
        return closeness < _ALIKE or not (a.is_variant(b) if self._is_name else a.numerals == b.numerals)

    def _chance(self, a: ComparedValue, b: ComparedValue) -> float:
        plain_word = a.key.isalpha() and len(a.key) < 15
        repeats = max(a.repeats, b.repeats)
        return repeats / (self._size + 1) + self._unseen + self._perhaps_category * plain_word

    def _prepare(self, found: FieldValue) -> ComparedValue:
        value, repeats = found
        if isinstance(value, Text) and self._mostly_typed:
            value = values.parse(value.text, value.language) or value
        if not isinstance(value, Text):
            return ComparedValue(value, repeats, values.key(value), magnitude=values.magnitude(value))
        text = ComparedText(value.text, self._vocabulary)
        return ComparedValue(value, repeats, text.key, text)

    def _join(self, cell: Cell) -> Vector:
        """Several texts together, to meet a source that lists them in one string."""
        return self._vocabulary.vector({f for item in cell if item.text for f in item.text.vector})

    def _closeness(self, a: ComparedValue, b: ComparedValue) -> float:
        if a.magnitude is not None and b.magnitude is not None:
            return self._nearness(a.magnitude, b.magnitude) if type(a.value) is type(b.value) else 0.0
        if isinstance(a.value, Point) and isinstance(b.value, Point):
            north, east = a.value.latitude - b.value.latitude, a.value.longitude - b.value.longitude
            apart = math.hypot(north, east * math.cos(math.radians(a.value.latitude)))
            return _between(apart, _NEAR_DEGREES, _FAR_DEGREES)
        return a.text.closeness(b.text) if a.text and b.text else 0.0

    def _nearness(self, a: float, b: float) -> float:
        """By rank, which means the same for years, prices and populations."""
        low, high = sorted((a, b))
        inside = bisect_left(self._scale, high) - bisect_right(self._scale, low)
        spanned = bisect_right(self._scale, high) - bisect_left(self._scale, low)
        share = max(inside + spanned, 2) / 2 / (len(self._scale) + 1)
        if high - low <= 1e-4 * abs(high) and not (a.is_integer() and b.is_integer()):
            return 1.0
        return _between(share, _NEAR_SHARE, _FAR_SHARE)


def _same_typed(a: ComparedValue, b: ComparedValue) -> bool:
    if isinstance(a.value, Text) == isinstance(b.value, Text):
        return not a.text and values.same(a.value, b.value)
    text, typed = (a, b) if isinstance(a.value, Text) else (b, a)
    return isinstance(typed.value, Number) and text.key == str(typed.value.amount)


def _between(distance: float, near: float, far: float) -> float:
    return max(0.0, min(1.0, math.log(far / max(distance, near)) / math.log(far / near)))
