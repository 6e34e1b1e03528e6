"""Which of a KB's properties a field can state, and whether matching can add anything to the KB at all."""

from functools import lru_cache

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import NOT_JUDGED
from factmill.model.vocab import DBO

_BOOKKEEPING = NOT_JUDGED | {*roles.COUNTS}
_TYPED_SHARE = 0.5


def can_be_stated(property: str) -> bool:
    """Labels, types and what a wiki records of its own pages are no field's meaning."""
    return property not in _BOOKKEEPING and not property.startswith(DBO + "wikiPage")


@lru_cache(maxsize=4)
def can_grow(kb: KnowledgeBase) -> bool:
    """Whether it has a property to fill, or is a register of typed things that may lack members.

    A dictionary of names and links, as is built for linking, is neither.
    """
    properties = kb.properties()
    if any(can_be_stated(iri) and iri not in roles.NAMES for iri in properties):
        return True
    typed = sum(info.subjects for iri, info in properties.items() if iri in roles.TYPES)
    return typed >= _TYPED_SHARE * kb.info.counts.get("entities", 0)
