"""What ranking needs to know of an entity, on scales that mean the same in every graph."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from operator import neg

from msgspec import Struct

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import WORD, fold, readable, short_name, words
from factmill.kb.records import Entity
from factmill.linking.language import languages_of
from factmill.linking.lexicon import lexicon_for
from factmill.model.iri import local_name

_CACHED = 60_000
_CLASSES_READ = 300
_MAX_LINKS = 300
_MAX_DESCRIPTION = 300
_FAMOUS, _OBSCURE = 30, 200_000
"""Ranks by popularity beyond which entities are not told apart."""
_AFTER_THE_HEAD = frozenset(
    ["at", "based", "by", "for", "from", "in", "located", "of", "on", "that", "which", "who", "with"]
)
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_NONE: frozenset[str] = frozenset()
_DEFINING_VERB = re.compile(r" (?:is|was|are|were) ")


class EntityProfile(Struct, gc=False):
    entity: Entity
    iri: str
    key: str
    """Of its label, less what tells it from its namesakes."""
    fame: float
    """From 0 to nearly 4: how many powers of ten its rank by popularity lies above the obscure."""
    kind: str
    """One of the lexicon's kinds, or `thing`."""
    is_town: bool
    links: frozenset[str]
    label_words: frozenset[str]
    qualifier: frozenset[str]
    """The words that tell it from its namesakes, as in `Paris, Texas`."""
    proper_words: frozenset[str]
    common_words: frozenset[str]
    """Of its description."""
    position: tuple[float, float, float] | None
    """On the unit sphere."""

    @property
    def is_place(self) -> bool:
        return self.kind in ("place", "country")


class Profiles:
    """Profiles by IRI, made on first use."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.lexicon = lexicon_for(languages_of(kb.info)[0])
        self._no_content = self.lexicon.function | self.lexicon.calendar
        self._profiles: dict[str, EntityProfile] = {}
        self._words_of_classes: dict[tuple[str, ...], list[str]] = {}

    def get(self, iris: Iterable[str]) -> dict[str, EntityProfile]:
        if len(self._profiles) > _CACHED:
            self._profiles = {}
        known, wanted = self._profiles, list(iris)
        for iri, entity in self.kb.entities([iri for iri in wanted if iri not in known]).items():
            known[iri] = self._profile(entity)
        return {iri: known[iri] for iri in wanted if iri in known}

    @cached_property
    def has_a_class_of_people(self) -> bool:
        """Among very many classes, one is taken for granted."""
        if self.kb.info.counts.get("classes", 0) > _CLASSES_READ:
            return True
        return any(self._first_kind(self._class_words((iri,))) == "person" for iri in self.kb.classes())

    def _profile(self, entity: Entity) -> EntityProfile:
        short = short_name(entity.label)
        own = words(short)
        qualifier = words(entity.label[len(short) :]) if short != entity.label else []
        description = entity.description[:_MAX_DESCRIPTION]
        proper, common = _content_words(description, self._no_content, own) if description else (_NONE, _NONE)
        return EntityProfile(
            entity,
            entity.iri,
            " ".join(own),
            fame_of(self._rank(entity.popularity)),
            self._kind(entity, own, qualifier, description),
            not self.lexicon.towns.isdisjoint(self._class_words(entity.types)),
            frozenset(entity.links[:_MAX_LINKS]) if entity.links else _NONE,
            frozenset(own + qualifier) - self.lexicon.function,
            frozenset(qualifier) - self.lexicon.function if qualifier else _NONE,
            proper,
            common,
            _position(*entity.coordinates) if entity.coordinates else None,
        )

    def _rank(self, popularity: float) -> float:
        """About how many entities are at least as popular."""
        marks = self.kb.info.popularity_ranks
        above = bisect_right(marks, -popularity, key=neg)
        if above in (0, len(marks)):
            return float(2**above)
        high, low = math.log1p(marks[above - 1]), math.log1p(marks[above])
        return float(2 ** (above - 1 + (high - math.log1p(popularity)) / (high - low)))

    def _kind(self, entity: Entity, own: list[str], qualifier: list[str], description: str) -> str:
        stated = self._first_kind(self._class_words(entity.types))
        described = self._first_kind(qualifier[-1:]) or self._defined_kind(description)
        may_be_one = not (qualifier or entity.coordinates) and {stated, described} <= {"", "place", "country"}
        if may_be_one and " ".join(own) in self.lexicon.dictionary.countries:
            return "country"
        if (named := self._first_kind(own[1:][-1:])) in ("team", "language", "people") and stated != "person":
            return named
        if (stated, described) in (("place", "country"), ("organisation", "team")):
            return described
        return stated or described or named or ("place" if entity.coordinates else "thing")

    def _class_words(self, types: tuple[str, ...]) -> list[str]:
        """Of these classes and all above them: the nearest class first, and its last word first."""
        if types not in self._words_of_classes:
            classes = [iri for above in self.kb.ancestors(types).values() for iri in above]
            labels = self.kb.classes(classes)
            names = (labels[iri].label if iri in labels else readable(local_name(iri)) for iri in classes)
            self._words_of_classes[types] = [word for name in names for word in reversed(words(name))]
        return self._words_of_classes[types]

    def _first_kind(self, folded: Iterable[str]) -> str:
        return next(filter(None, map(self.lexicon.kinds.get, folded)), "")

    def _defined_kind(self, description: str) -> str:
        """By the head of the defining phrase: `a rugby league club in Wigan` is a team."""
        found = words(_DEFINING_VERB.split(description, 1)[-1])[:14]
        phrase = list(takewhile(lambda word: word not in _AFTER_THE_HEAD, found))
        return self._first_kind(reversed(phrase)) or self._first_kind(found)


def fame_of(rank: float) -> float:
    return math.log10(_OBSCURE / min(max(rank, _FAMOUS), _OBSCURE))


def _content_words(
    description: str, ignored: frozenset[str], own: list[str]
) -> tuple[frozenset[str], frozenset[str]]:
    is_ascii = description.isascii()
    found, folded = (_ASCII_WORD if is_ascii else WORD).findall(description), str.lower if is_ascii else fold
    common = filter(str.islower, found) if is_ascii else map(fold, filter(str.islower, found))
    proper = map(folded, filter(str.istitle, found))
    return (frozenset(proper) - ignored).difference(own), (frozenset(common) - ignored).difference(own)


def _position(latitude: float, longitude: float) -> tuple[float, float, float]:
    north, east = math.radians(latitude), math.radians(longitude)
    return math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)
