"""The places that only say where a value is, as the town and the country do in `Oak Park, Lyon, France`.

Who was born in Lyon was born in France, but an airport's city is not Ohio, and a club's ground is not Spain.
Knowledge bases that were drawn from such cells have both kinds of fact, so their facts cannot tell the two
kinds of property apart. Their names can.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import readable, words
from factmill.kb.records import PropertyInfo
from factmill.linking.qualifiers import own_qualifier
from factmill.linking.resolve import resolver
from factmill.matching.labels import stems


class Level(IntEnum):
    """How wide a place is."""

    NONE = 0
    SOME = 1
    """Things lie in it, and no more is known."""
    TOWN = 2
    REGION = 3
    COUNTRY = 4


_LEVEL_WORDS = {
    Level.TOWN: "city town hometown village settlement municipality capital stadt gemeinde hauptstadt ville "
    "commune città comune ciudad municipio cidade stad",
    Level.REGION: "region state province county district prefecture canton bundesland landkreis "
    "département regione provincia estado provincie",
    Level.COUNTRY: "country nation staat pays paese país",
}
_LEVELS = {stem: level for level, listed in _LEVEL_WORDS.items() for stem in stems(listed)}
_WHERE = stems(
    "place birthplace deathplace location located situated based residence origin address headquarters born "
    "died ort geburtsort sterbeort wohnort standort lage sitz herkunft lieu siège luogo sede lugar local "
    "plaats geboorteplaats woonplaats"
)
_COUNTRIES = [[kind, "state"] for kind in ("sovereign", "nation", "unitary", "member")]
_LINKING_WORDS = ("of", "in", "de", "di")
_USUAL = 0.5
"""The share of a property's values from which their class is the one that it is meant for."""
_MIXED = 0.1
_MOST_BETWEEN = 2


@lru_cache(maxsize=4096)
def _named_level(label: str) -> Level:
    """By its main noun: a `city of Spain` is a town, and a `state park` is no region."""
    own = words(readable(label))
    if own[-2:] in _COUNTRIES:
        return Level.COUNTRY
    stop = next((n for n, word in enumerate(own) if n and word in _LINKING_WORDS), len(own))
    return max(
        (_LEVELS.get(stem, Level.NONE) for stem in stems(" ".join(own[:stop][-1:]))), default=Level.NONE
    )


def says_where(info: PropertyInfo) -> bool:
    """Whether what it says of a place also holds of all around that place."""
    is_where = not _WHERE.isdisjoint(stems(info.label)) or words(info.label)[-1:] == ["in"]
    return (is_where or info.iri in roles.PARENTS) and not _named_level(info.label)


def takes_places(info: PropertyInfo) -> bool:
    return says_where(info) or bool(_named_level(info.label))


@lru_cache(maxsize=4)
def _place_properties(kb: KnowledgeBase) -> dict[str, Level]:
    """Those that take places, with the level of these."""
    used = (info for info in kb.properties().values() if info.takes_entities and info.facts)
    levels = {info.iri: Level.SOME if says_where(info) else _named_level(info.label) for info in used}
    return {iri: level for iri, level in levels.items() if level}


@lru_cache(maxsize=1 << 14)
def level_of(kb: KnowledgeBase, iri: str) -> Level:
    """By its classes. If it has none but `place`, by the properties that take it."""
    entity = kb.entities([iri]).get(iri)
    if entity is None:
        return Level.NONE
    names = kb.display_names(classes := kb.classes_of([iri])[iri])
    if level := next(filter(None, (_named_level(names[name]) for name in classes)), None):
        return level
    if not entity.in_links or not all(stems(names[name]) <= _WHERE for name in entity.types):
        return Level.NONE
    uses: dict[Level, float] = defaultdict(float)
    for property, level in _place_properties(kb).items():
        if times := resolver(kb).use.times_taken(property, [iri])[iri]:
            uses[level] += times
    return max(uses, key=lambda level: (level > Level.SOME, uses[level], level), default=Level.NONE)


def is_meant_for(kb: KnowledgeBase, info: PropertyInfo, place: str) -> bool:
    """Whether a property that does not say where takes such a place, as `country` takes a country."""
    if wanted := _named_level(info.label):
        # Berlin is a city and a state, and Singapore a city and a country.
        stated = kb.display_names(iri for one in kb.entities([place]).values() for iri in one.types)
        if level_of(kb, place) == wanted or wanted in map(_named_level, stated.values()):
            return True
        if stems(info.label) <= stems(kb.display_names([place])[place]):
            return True
    return any(info.object_types.get(name, 0) > _USUAL * info.facts for name in kb.classes_of([place])[place])


def is_mixed_with_places(kb: KnowledgeBase, info: PropertyInfo) -> bool:
    """Whether towns and countries are a good part of its values, though it is meant for other things."""
    names = kb.display_names(info.object_types)
    places = [count for iri, count in info.object_types.items() if _named_level(names[iri])]
    return (
        not takes_places(info)
        and sum(places) >= _MIXED * info.facts > 0
        and max(places) <= _USUAL * info.facts
    )


def has_no_class(kb: KnowledgeBase, iri: str) -> bool:
    return not any(kb.classes_of([iri]).values())


def positions(kb: KnowledgeBase, named: Sequence[str]) -> Iterator[int]:
    """Of names that follow one another, the positions of the places around an earlier one.

    `named` has the entity of each, or "". `Lyon, France, Turin, Italy` has two, and `Peru, Chile` none.
    """
    levels = [level_of(kb, iri) if iri else Level.NONE for iri in named]
    head = 0
    for n in range(1, len(named)):
        ours, before = (max(level, Level.TOWN) if level else level for level in (levels[n], levels[n - 1]))
        follows_head = head == n - 1
        if follows_head and levels[n : n + 2] == [Level.COUNTRY] * 2:
            is_around = False  # `The Navy, Peru, Chile` is a list.
        elif ours:
            is_around = ours > before or (ours == before and not follows_head)
        else:
            is_around = before < Level.REGION and _leads_to_a_region(kb, named[n:], levels[n:])
        if is_around or _lies_in(kb, named[n - 1], named[n]):
            yield n
        else:
            head = n


def _leads_to_a_region(kb: KnowledgeBase, named: Sequence[str], levels: Sequence[Level]) -> bool:
    """A name of no class between a value and its country is its town."""
    for iri, level in zip(named[: _MOST_BETWEEN + 1], levels, strict=False):
        if level >= Level.REGION:
            return True
        if not level and not has_no_class(kb, iri):
            break
    return False


def _lies_in(kb: KnowledgeBase, inner: str, outer: str) -> bool:
    """As the KB has it, in a fact or in a label such as `Toledo, Ohio`."""
    found = kb.entities([inner, outer]) if inner and outer and inner != outer else {}
    if len(found) < 2:
        return False
    name = frozenset(words(found[outer].label))
    return outer in found[inner].parents or (bool(name) and name <= own_qualifier(found[inner]))
