"""What ranking needs to know of an entity, on scales that mean the same in every graph."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import compress, count, filterfalse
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
_ONLY_WORDS = bytes(byte if byte > 127 or bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_REGIONS = frozenset({"", "place", "country"})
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
    is_place: bool
    is_town: bool
    links: frozenset[str]
    label_words: frozenset[str]
    qualifier: frozenset[str]
    """The words that tell it from its namesakes, as in `Paris, Texas`."""
    proper_words: tuple[str, ...]
    common_words: tuple[str, ...]
    """Of its description, each once."""
    position: tuple[float, float, float] | None
    """On the unit sphere."""


class Profiles:
    """Profiles by IRI, made on first use."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.lexicon = lexicon_for(languages_of(kb.info)[0])
        self._no_content = self.lexicon.function | self.lexicon.calendar
        self._profiles: dict[str, EntityProfile] = {}
        self._kinds: dict[tuple[str, ...], tuple[str, bool]] = {}
        self._fames: dict[float, float] = {}

    def get(self, iris: Iterable[str]) -> dict[str, EntityProfile]:
        if len(self._profiles) > _CACHED:
            self._profiles, self._fames = {}, {}
        known, wanted = self._profiles, list(iris)
        if missing := list(filterfalse(known.__contains__, wanted)):
            known.update({iri: self._profile(entity) for iri, entity in self.kb.entities(missing).items()})
        return {iri: known[iri] for iri in wanted if iri in known}

    @cached_property
    def has_a_class_of_people(self) -> bool:
        """Among very many classes, one is taken for granted."""
        if self.kb.info.counts.get("classes", 0) > _CLASSES_READ:
            return True
        return any(self._stated_kind((iri,))[0] == "person" for iri in self.kb.classes())

    def _profile(self, entity: Entity) -> EntityProfile:
        label, function = entity.label, self.lexicon.function
        short = short_name(label)
        own = words(short)
        qualifier = words(label[len(short) :]) if short != label else []
        description = entity.description[:_MAX_DESCRIPTION]
        proper, common = _content_words(description, self._no_content, own) if description else ((), ())
        stated, is_town = self._stated_kind(entity.types)
        key = " ".join(own)
        kind = self._kind(entity, stated, own, qualifier, description)
        if (fame := self._fames.get(entity.popularity)) is None:
            fame = self._fames[entity.popularity] = fame_of(self._rank(entity.popularity))
        return EntityProfile(
            entity,
            entity.iri,
            key,
            fame,
            kind,
            kind in {"place", "country"},
            is_town,
            frozenset(entity.links[:_MAX_LINKS]) if entity.links else _NONE,
            frozenset(filterfalse(function.__contains__, own + qualifier)),
            frozenset(qualifier) - function if qualifier else _NONE,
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

    def _kind(
        self, entity: Entity, stated: str, own: list[str], qualifier: list[str], description: str
    ) -> str:
        kinds = self.lexicon.kinds
        named = kinds.get(own[-1], "") if len(own) > 1 else ""
        described = kinds.get(qualifier[-1], "") if qualifier else ""
        if description and not described and stated != "person":
            described = self._defined_kind(description)
        may_be_one = not (qualifier or entity.coordinates) and stated in _REGIONS and described in _REGIONS
        if may_be_one and " ".join(own) in self.lexicon.dictionary.countries:
            return "country"
        if named in {"team", "language", "people"} and stated != "person":
            return named
        if (stated, described) in (("place", "country"), ("organisation", "team")):
            return described
        return stated or described or named or ("place" if entity.coordinates else "thing")

    def _stated_kind(self, types: tuple[str, ...]) -> tuple[str, bool]:
        """The kind that these classes give, the nearest by its last word first, and whether it is a town."""
        if types not in self._kinds:
            classes = [iri for above in self.kb.ancestors(types).values() for iri in above]
            labels = self.kb.classes(classes)
            names = (labels[iri].label if iri in labels else readable(local_name(iri)) for iri in classes)
            found = [word for name in names for word in reversed(words(name))]
            self._kinds[types] = self._first_kind(found), not self.lexicon.towns.isdisjoint(found)
        return self._kinds[types]

    def _first_kind(self, folded: Iterable[str]) -> str:
        return next(filter(None, map(self.lexicon.kinds.get, folded)), "")

    def _defined_kind(self, description: str) -> str:
        """By the head of the defining phrase: `a rugby league club in Wigan` is a team."""
        definition = _DEFINING_VERB.split(description, 1)[-1]
        found = words(definition)[:14]
        if self.lexicon.kinds.keys().isdisjoint(found):
            return ""
        phrase = found[: next(compress(count(), map(_AFTER_THE_HEAD.__contains__, found)), None)]
        return self._first_kind(reversed(phrase)) or self._first_kind(found)


def fame_of(rank: float) -> float:
    return math.log10(_OBSCURE / min(max(rank, _FAMOUS), _OBSCURE))


def _content_words(
    description: str, ignored: frozenset[str], own: list[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    # Several times faster than a regular expression, which is left for the pieces that are not ASCII.
    found = list(
        filterfalse(ignored.__contains__, description.encode().translate(_ONLY_WORDS).decode().split())
    )
    others = []
    if not description.isascii():
        others = WORD.findall(" ".join(filterfalse(str.isascii, found)))
        found = list(filter(str.isascii, found))
    proper, common = set(map(str.lower, filter(str.istitle, found))), set(filter(str.islower, found))
    if others:
        proper.update(map(fold, filter(str.istitle, others)))
        common.update(filterfalse(ignored.__contains__, map(fold, filter(str.islower, others))))
    proper.difference_update(own, proper & ignored)
    common.difference_update(own)
    return tuple(proper), tuple(common)


def _position(latitude: float, longitude: float) -> tuple[float, float, float]:
    north, east = math.radians(latitude), math.radians(longitude)
    return math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)
