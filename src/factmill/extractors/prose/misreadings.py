"""Readings that a sentence's own words rule out, though loose facts in the KB may have taught them."""

from functools import cached_property

from factmill.extractors.prose.learned import LearnedProperty, word_weights
from factmill.extractors.prose.sentence import BY_A_DEMONYM, End, Sentence
from factmill.extractors.prose.wording import Wording, stem, tokens_of
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import readable
from factmill.kb.records import PropertyInfo
from factmill.matching import containers
from factmill.matching.nearness import is_only_near, speaks_of_nearness
from factmill.model.values import kind_of

_REACH = 10
"""How many tokens before an end may say what it is."""
_VOUCHED = 0.5
"""What a word must weigh to count as part of a property's usual wording."""


class Misreadings:
    """Those of one property."""

    def __init__(self, kb: KnowledgeBase, info: PropertyInfo, learned: LearnedProperty) -> None:
        self._kb, self._info, self._learned = kb, info, learned
        self._takes_near = any(map(speaks_of_nearness, [info.label, *learned.cues[:1]]))
        self._says_where, self._takes_places = containers.says_where(info), containers.takes_places(info)
        self._is_mixed = containers.is_mixed_with_places(kb, info)
        self._name = _stems(info.label)

    def rule_out(self, subject: End, value: End, sentence: Sentence, topic: str, words: Wording) -> bool:
        if value.place < 0:
            return False
        if value.way == "value":
            return kind_of(self._info.datatype) == "number" and self._is_another_measure(
                value, sentence, words
            )
        if self._takes_places and words.parents.closing(sentence.tokens[: value.place]):
            return True
        # In "near Paris, the capital of France" it is not France that is near.
        if self._takes_near or not (subject.place < value.place or subject.person or subject.thing == topic):
            return False
        if _follows_near(value, sentence.tokens, words):
            return self._takes_places or bool(containers.level_of(self._kb, value.thing))
        return (
            not self._says_where
            and _only_locates(value, sentence.tokens, words)
            and self._is_a_place(value)
            and not containers.is_meant_for(self._kb, self._info, value.thing)
        )

    def _is_a_place(self, value: End) -> bool:
        """One of no class is taken for a town, unless its name is like those of the property's values."""
        if containers.level_of(self._kb, value.thing):
            return True
        named = (self._learned.object.get(trait, 0) for trait in value.traits if trait.startswith("name "))
        return self._is_mixed and containers.has_no_class(self._kb, value.thing) and sum(named) <= 0

    def _is_another_measure(self, value: End, sentence: Sentence, words: Wording) -> bool:
        """Whether a word beside the property's name narrows it, as in "total land area"."""
        tokens = sentence.tokens
        before = range(value.place - 1, max(value.place - _REACH, 0) - 1, -1)
        named = (n for n in before if words.content(tokens[n]) in self._name and tokens[n] not in words.whole)
        if not words.whole or (place := next(named, None)) is None:
            return False
        beside = tokens[max(place - 1, 0) : place]
        # A word after the name may be a verb, but not in "population density of".
        if place + 2 < value.place and tokens[place + 2] in words.of | words.copulas:
            beside.append(tokens[place + 1])
        others = {words.content(token) for token in beside if token not in words.whole} - self._name - {""}
        return any(word in self._rival_words or self._weights.get(word, 0) < _VOUCHED for word in others)

    @cached_property
    def _weights(self) -> dict[str, float]:
        return word_weights(self._learned)

    @cached_property
    def _rival_words(self) -> set[str]:
        """What the names of other measures add to this one's, as `land area` does to `area`."""
        measures = (info for info in self._kb.properties().values() if kind_of(info.datatype) == "number")
        names = (_stems(info.label) for info in measures)
        return {word for name in names if len(name - self._name) == 1 < len(name) for word in name}


def _stems(label: str) -> frozenset[str]:
    return frozenset(stem(word) for word in tokens_of(readable(label)) if word.isalpha())


def _follows_near(value: End, tokens: list[str], words: Wording) -> bool:
    place = value.place
    if place > 1 and tokens[place - 1] in words.conjunctions and tokens[place - 2].startswith("<"):
        place -= 2
    return is_only_near(" ".join(tokens[max(place - _REACH, 0) : place]) + " ", words.language)


def _only_locates(value: End, tokens: list[str], words: Wording) -> bool:
    """As all three places do in "a French club that plays in Lyon, France"."""
    before = tokens[: value.place]
    follows_a_name = before[-1:] == [","] and "".join(before[-2:]).startswith("<")
    return follows_a_name or bool(words.within.closing(before)) or BY_A_DEMONYM in value.traits
