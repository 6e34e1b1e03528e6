"""The entities that records name by an identifier, such as an ISBN, or by the address of their own page."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from factmill.kb.interface import KnowledgeBase
from factmill.linking.resolve import resolver
from factmill.matching.group import Group
from factmill.matching.labels import property_names

_LONGEST = 200
_TRIED = 40
_SURE_LENGTH = 6
"""A shorter code, such as a rank, equals a key by accident unless the field's label says what it is."""


@lru_cache(maxsize=4)
def key_properties(kb: KnowledgeBase) -> tuple[str, ...]:
    """Those whose value belongs to one entity only."""
    return tuple(iri for iri, info in kb.properties().items() if info.inverse_functional and info.facts)


def holders(kb: KnowledgeBase, texts: Iterable[str]) -> set[str]:
    """The entities that have any of these texts as a key's value."""
    use, usable = resolver(kb).use, [text for text in texts if _SURE_LENGTH <= len(text) <= _LONGEST]
    return {iri for key in key_properties(kb) for text in usable if (iri := use.holder(key, text))}


def keyed_rows(group: Group) -> dict[int, str]:
    """By row, where all that leads to an entity leads to the same one."""
    kb, found = group.kb, dict[int, set[str]]()
    addresses = {row: record.link for row, record in enumerate(group.records) if record.link}
    own = kb.resolve(addresses.values())
    for row, address in addresses.items():
        found[row] = {own[address]} if address in own else holders(kb, [address])
    for cells in group.fields() if key_properties(kb) else ():
        if cells.distinct > 0.9:
            for row, iri in _by_key(kb, cells.texts, cells.path, cells.lang).items():
                found.setdefault(row, set()).add(iri)
    return {row: iris.pop() for row, iris in found.items() if len(iris) == 1}


def _by_key(kb: KnowledgeBase, texts: Mapping[int, str], path: tuple[str, ...], lang: str) -> dict[int, str]:
    """Under the key that most of a field's texts are values of."""
    use, named = resolver(kb).use, property_names(kb, lang).fits(path)
    sample = list(texts.values())[:: len(texts) // _TRIED + 1]
    if max(map(len, sample)) > _LONGEST or not any(map(_is_code, sample)):
        return {}
    hits = {
        key: sum(
            [bool(use.holder(key, text)) for text in sample if key in named or len(text) >= _SURE_LENGTH]
        )
        for key in key_properties(kb)
    }
    best = max(hits, key=hits.__getitem__)
    return {row: iri for row, text in texts.items() if (iri := use.holder(best, text))} if hits[best] else {}


def _is_code(text: str) -> bool:
    return any(map(str.isdigit, text)) or text.isupper() or "://" in text
