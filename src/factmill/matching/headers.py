"""Comparing the words of a header with those of a property's label."""

from functools import lru_cache

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import readable, words
from factmill.linking.agreement import NOT_JUDGED
from factmill.model import values

_FILLERS = frozenset(
    ("of", "the", "in", "on", "by", "is", "has", "s", "no", "name", "names", "total", "number")
)
_SYNONYMS = {
    "elevation": "height altitude",
    "population": "pop inhabitants",
    "density": "dens",
    "birth": "born",
    "death": "died",
    "founding": "founded established foundation formation",
    "opening": "opened",
    "location": "located place",
    "date": "year",
    "award": "prize",
    "city": "town",
    "country": "nation",
    "area": "surface",
    "former": "previous",
    "platform": "system console",
}
_USUAL_WORD = {word: usual for usual, others in _SYNONYMS.items() for word in others.split()}


@lru_cache(maxsize=1 << 13)
def stems(text: str) -> frozenset[str]:
    """Its telling words, cut so that `Released` meets `release`. A closing bracket is an aside."""
    found = (_USUAL_WORD.get(word, word) for word in words(readable(values.without_suffix(text))))
    return frozenset(
        word.removesuffix("s")[:7] for word in found if word not in _FILLERS and not word.isdigit()
    )


def properties_named(kb: KnowledgeBase, header: str) -> set[str]:
    """Those of which a header has at least half the words."""
    header_stems, index = stems(header), _properties_by_stem(kb)
    sharing = (entry for stem in header_stems for entry in index.get(stem, ()))
    return {iri for iri, label in sharing if 2 * len(label & header_stems) >= len(label)}


@lru_cache(maxsize=4)
def _properties_by_stem(kb: KnowledgeBase) -> dict[str, list[tuple[str, frozenset[str]]]]:
    index: dict[str, list[tuple[str, frozenset[str]]]] = {}
    for iri, info in kb.properties().items():
        for stem in stems(info.label) if iri not in NOT_JUDGED else ():
            index.setdefault(stem, []).append((iri, stems(info.label)))
    return index
