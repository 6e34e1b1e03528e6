"""Where a new entity is, which tells it from its namesakes: many a town has a St. Mary's Hospital."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from rapidfuzz import fuzz

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.matching.labels import stems
from factmill.matching.names import MINOR
from factmill.model.values import name_key

_PLACE_WORDS = stems(
    "place location located city town village settlement municipality district county province state "
    "region country address locality "
    "ort standort stadt gemeinde ville commune lieu pays città comune luogo ciudad municipio lugar país"
)
_SPELLING = 82
_LEVELS = 2
_NAMESAKES = 8


def names_a_place(label: str) -> bool:
    return not _PLACE_WORDS.isdisjoint(stems(label))


@lru_cache(maxsize=4096)
def locates(kb: KnowledgeBase, property: str) -> bool:
    """Whether it says where its subject is. A capital is a place too, but not the country's own."""
    info = kb.properties([property]).get(property)
    if info is None or info.datatype.rpartition("#")[2] not in ("", "string", "langString"):
        return False
    return property in roles.PARENTS or names_a_place(info.label)


def place_key(texts: Iterable[str]) -> str:
    """The part of an IRI that a record's places give, in whatever order it has them."""
    return "-".join(sorted({word for text in texts for word in name_key(text).split()}))


def lie_apart(kb: KnowledgeBase, ours: Collection[str], theirs: Collection[str]) -> bool:
    """Whether two records' names for a place differ, and the KB has neither place within the other."""
    words = [{frozenset(name_key(text).split()) for text in texts} for texts in (ours, theirs)]
    if any(one <= other or other <= one for one in words[0] for other in words[1]):
        return False
    if any(_are_spellings(one, other) for one in ours for other in theirs):
        return False
    here, there = _bearers(kb, ours), _bearers(kb, theirs)
    return here.isdisjoint(_around(kb, there)) and there.isdisjoint(_around(kb, here))


def _are_spellings(one: str, other: str) -> bool:
    """As `Kanada` and `Canada` are, or `USA` and `United States`."""
    short, long = sorted((name_key(one), name_key(other)), key=len)
    initials = "".join(word[0] for word in long.split() if word not in MINOR)
    is_abbreviation = len(initials) > 1 and short.replace(" ", "").startswith(initials)
    return (is_abbreviation and len(short) <= 2 * len(initials) + 1) or fuzz.ratio(short, long) >= _SPELLING


def _bearers(kb: KnowledgeBase, texts: Collection[str]) -> set[str]:
    return {one.iri for found in kb.candidates(texts).values() for one in found[:_NAMESAKES]}


def _around(kb: KnowledgeBase, iris: set[str]) -> set[str]:
    found = level = iris
    for _ in range(_LEVELS):
        level = {iri for entity in kb.entities(level).values() for iri in (*entity.parents, *entity.links)}
        found = found | level
    return found
