"""Members of a class that have a record's values under another name, so that the record is not new."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known, known_facts
from factmill.matching.evidence import CLOSELY, EXACTLY, Comparison, Witness
from factmill.matching.names import are_siblings, numbers_differ
from factmill.matching.other_names import other_names
from factmill.matching.profiles import GENERIC_FROM, ClassProfile
from factmill.matching.vocabulary import can_be_stated
from factmill.model import values
from factmill.model.linear import Features, sigmoid
from factmill.model.values import Date, Number, Resource, Text, Value, name_key, name_words

_FACTS_READ = 20_000
_MOST_SHARING = 60
"""A value that more entities have points to none of them."""
_MOST_FIELDS = 5
_MOST_COMPARED = 12
_MOST_DIGITS = 2
_PRICE_LIKE = re.compile(r"(?:\.\d\d|9\.?[059]0*)$")
"""Prices recur, however many digits they have."""
_TELLING = 0.5
_SAME_NAME = 6.0
"""In nats: what a name that holds the other adds to the odds."""
_LIKELY, _NEARLY_SURE, _SURE, _SURE_WITH_NAME = 0.5, 0.8, 0.9, 0.98
_UNCOMMON = 2.0
"""In nats: the weight of a value that about one member in seven has."""
_FEW = 3
_ALIKE = 0.4
_KEY_LIKE = 0.1
"""A property identifies its subjects if less than this share of them have another's value."""
_LEAST_HOLDERS = 10


def _key(value: Value | None) -> str:
    match value:
        case Number(amount) if amount:
            return f"{amount:.3g}"
        case Date(year):
            return str(year)
        case Text(text):
            return name_key(text)
        case Resource(iri):
            return iri
    return ""


def _further_digits(comparison: Comparison, row: int, known: Known | None) -> int:
    """How many digits a measure has in common with a known one, beyond the three of its key."""
    ours = comparison.typed.value(row) if comparison.typed else None
    if not isinstance(ours, Number) or known is None or _PRICE_LIKE.search(f"{ours.amount:f}"):
        return 0
    digits = min(len(ours.amount.normalize().as_tuple().digits), 3 + _MOST_DIGITS)
    theirs = {f"{one.amount:.{digits - 1}e}" for one in known.values if isinstance(one, Number)}
    return max(digits - 3, 0) * (f"{ours.amount:.{digits - 1}e}" in theirs)


class Holders(NamedTuple):
    """Who has each of a property's values. A text's key is its `name_key`."""

    by_value: dict[str, list[str]]
    size: int
    shared: float
    """About how often a new entity's value is one that another has."""


@lru_cache(maxsize=32)
def value_holders(kb: KnowledgeBase, property: str) -> Holders:
    found: dict[str, list[str]] = {}
    for fact in islice(kb.facts_with(property), _FACTS_READ):
        found.setdefault(_key(values.value_of(fact)), []).append(fact.subject)
    found.pop("", None)
    sizes = [len(subjects) for subjects in found.values()]
    return Holders(found, sum(sizes), (sum(sizes) - sizes.count(1) + 0.5) / (sum(sizes) + 1))


class Twin(NamedTuple):
    iri: str = ""
    by_values: float = 0.0
    """The probability that the record is about it, names aside."""
    with_name: float = 0.0
    identity: float = 0.0
    """The probability that the record is about it, where there is no real doubt of that. Else 0."""

    def features(self) -> Features:
        return {"twin": self.by_values, "named_twin": self.with_name}


def _identity(by_values: float, with_name: float, weights: Sequence[float], keys: int, rare: int) -> float:
    """`weights` are those of the fields. Of their values, `keys` identify and few members have the `rare`.

    Values that many have, such as a height and a continent, meet by chance more often than their odds say.
    """
    telling = sum(weight >= _UNCOMMON for weight in weights)
    if by_values >= _SURE and (keys or rare > 1 or telling > 2):
        return by_values
    is_backed = by_values >= _LIKELY if telling > 1 else telling and by_values >= _NEARLY_SURE
    return with_name if is_backed and with_name >= _SURE_WITH_NAME else 0.0


class Twins:
    """`taken` has the entities that other records are about."""

    def __init__(self, profile: ClassProfile, fields: Sequence[Witness], taken: Collection[str]) -> None:
        usable = [
            (one, agreement)
            for one, agreement in fields
            if agreement > _TELLING and one.info.facts and can_be_stated(one.info.iri)
        ]
        by_field = {one.cells.index: (one, agreement) for one, agreement in reversed(usable)}
        self._fields = sorted(by_field.values(), key=lambda one: -one[0].cells.distinct)[:_MOST_FIELDS]
        self._profile, self._taken, self._generic = profile, taken, profile.usual_words(GENERIC_FROM)

    def of(self, row: int, name: str, named: Iterable[str] = ()) -> Twin:
        """The likeliest. `named` are the entities that the row's name has led to."""
        kb, filled = self._profile.kb, [one for one in self._fields if row in one[0].cells.texts]
        sharing = [self._sharing(comparison, row) for comparison, _ in filled]
        rarity = dict.fromkeys(named if filled else (), 1.0)
        if also_called := other_names(self._profile).bearer(name):
            rarity[also_called] = _MOST_FIELDS
        for subjects in (own for own in sharing if len(own) <= _MOST_SHARING):
            for iri in subjects:
                rarity[iri] = rarity.get(iri, 0.0) + 1 / math.sqrt(len(subjects))
        free = kb.classes_of(iri for iri in rarity if iri not in self._taken)
        labels = kb.labels(iri for iri, classes in free.items() if self._profile.iri in classes)
        alike = {
            iri: self._likeness(name, label)
            for iri, label in labels.items()
            if not (self._profile.has_siblings and are_siblings(name, label))
        }
        closest = sorted(alike, key=lambda iri: (-rarity[iri] - alike[iri], iri))[:_MOST_COMPARED]
        twins = []
        for iri, facts in known_facts(kb, closest).items():
            weights, keys, rare = [], 0, 0
            for (comparison, agreement), subjects in zip(filled, sharing, strict=True):
                known = facts.get(comparison.info.iri)
                weights.append(self._weight(comparison, agreement, row, known, len(subjects)))
                keys += subjects == [iri] and self._identifies(comparison)
                rare += len(subjects) <= _FEW and iri in subjects and weights[-1] > 0
            odds = sum(weights) - math.log(max(self._profile.size, 1))
            with_name = (
                sigmoid(odds + _SAME_NAME * alike[iri]) * (alike[iri] > 0) * any(w > 0 for w in weights)
            )
            identity = _SURE if iri == also_called else 0.0
            identity = max(
                identity, _identity(sigmoid(odds), with_name * (alike[iri] >= _ALIKE), weights, keys, rare)
            )
            twins.append(Twin(iri, sigmoid(odds), with_name, identity * all(w >= 0 for w in weights)))
        # A country's forerunners all have its capital and a name like its own, so none is surely meant.
        if sum(twin.with_name >= _SURE for twin in twins) > 1:
            twins = [
                twin if twin.by_values >= _SURE_WITH_NAME else twin._replace(identity=0.0) for twin in twins
            ]
        return max(twins, key=lambda twin: (twin.identity, twin.by_values + twin.with_name), default=Twin())

    def _sharing(self, comparison: Comparison, row: int) -> list[str]:
        holders = value_holders(self._profile.kb, comparison.info.iri).by_value
        if comparison.typed:
            keys = [_key(comparison.typed.value(row))]
        else:
            naming = comparison.cells.naming(row)
            keys = [*naming.keys, *sorted(naming.entities), *comparison.spelled_out(row)]
        return list(dict.fromkeys(iri for key in keys for iri in holders.get(key, ())))

    def _weight(
        self, comparison: Comparison, agreement: float, row: int, known: Known | None, sharing: int
    ) -> float:
        """In nats: how much likelier the field's value is if the record is about this entity."""
        grade = comparison.grade(row, known)
        if grade is None or 0 < grade < (EXACTLY if comparison.typed else CLOSELY):
            return 0.0
        if not grade:
            return math.log(max(1 - agreement, 0.05))
        holders = value_holders(self._profile.kb, comparison.info.iri)
        expected = (sharing if sharing > 1 else holders.shared) / 10 ** _further_digits(
            comparison, row, known
        )
        return max(math.log(agreement * min(holders.size, self._profile.size) / expected + 1e-9), 0.0)

    def _identifies(self, comparison: Comparison) -> bool:
        holders = value_holders(self._profile.kb, comparison.info.iri)
        return not comparison.typed and holders.shared < _KEY_LIKE and holders.size >= _LEAST_HOLDERS

    def _likeness(self, name: str, label: str) -> float:
        if numbers_differ(name, label):
            return 0.0
        ours, theirs = self._core(name), self._core(label)
        likeness = max(fuzz.partial_ratio(ours, theirs), fuzz.token_set_ratio(ours, theirs)) / 100
        return max(2.5 * likeness - 1.5, 0.0)

    def _core(self, name: str) -> str:
        own = name_words(name)
        return " ".join([word for word in own if word not in self._generic] or own)
