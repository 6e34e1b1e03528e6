"""What follows a name to tell it from its namesakes: `Lyon, France` and `Mercury (planet)`."""

import re

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import short_name
from factmill.kb.records import Entity
from factmill.model.iri import local_name
from factmill.model.values.keys import name_key
from factmill.model.values.names import words

_MARKS = re.compile(r", |[()\[\]]")
_LEVELS = 4
_LINKS_READ = 60

CONFIRMED = 1.0
_ASIDE = 0.9
"""Brackets also hold a party, a year or a role, which say nothing against the name."""
_UNTOLD = 0.8
_UNCONFIRMED = 0.6
_CONTRADICTED = 0.2


def full_label(entity: Entity) -> str:
    """Its label, with the commas and brackets that only a readable IRI may have kept: `Albany, Georgia`."""
    title = local_name(entity.iri).replace("_", " ")
    own = name_key(entity.label)
    return title if not own or own in (name_key(title), name_key(short_name(title))) else entity.label


def own_qualifier(entity: Entity) -> frozenset[str]:
    label = max(full_label(entity), entity.label, key=lambda name: len(name) - len(short_name(name)))
    return frozenset(words(label[len(short_name(label)) :]))


def agreement(kb: KnowledgeBase, entity: Entity, text: str) -> float:
    """From 0 to `CONFIRMED`: how well what follows the name in `text` suits the entity."""
    head, *rest = _MARKS.split(text)
    pieces = [key for piece in rest if (key := " ".join(words(piece)))]
    if not pieces:
        return _ASIDE
    # In `Paris, Texas, USA` it is Texas that tells the namesakes apart.
    key, own = pieces[0], own_qualifier(entity)
    named = kb.entities(c.iri for name in kb.lookup([key]).values() for c in name.candidates[:10])
    around = _surroundings(kb, entity)
    if own.issuperset(key.split(" ")) or not around.isdisjoint(named) or _describes(kb, entity, key):
        return CONFIRMED
    if not text[len(head) :].startswith(","):
        return _CONTRADICTED if own and named else _UNCONFIRMED if own else _ASIDE
    is_a_list = any(other.types and other.types == entity.types for other in named.values())
    if is_a_list or (named and (own or entity.parents)):
        return _CONTRADICTED
    return _UNCONFIRMED if own or entity.parents else _UNTOLD


def _surroundings(kb: KnowledgeBase, entity: Entity) -> set[str]:
    """What it points to, and all that those lie in."""
    found = {*entity.links[:_LINKS_READ], *entity.parents}
    level = set(found)
    for _ in range(_LEVELS):
        level = {parent for other in kb.entities(level).values() for parent in other.parents} - found
        found |= level
    return found


def _describes(kb: KnowledgeBase, entity: Entity, key: str) -> bool:
    classes = kb.display_names(kb.classes_of([entity.iri])[entity.iri]).values()
    return {word for text in (entity.description, *classes) for word in words(text)} >= set(key.split(" "))
