"""The entities that the cells of a column may name, and the classes that they point to."""

from collections.abc import Collection, Iterable, Mapping

from rapidfuzz import fuzz
from rapidfuzz.process import extract

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key, words
from factmill.matching.cells import Cells
from factmill.matching.names import spellings

Found = dict[str, str]
"""Entities, each with the name key it was found under; "" if a link in the cell leads to it."""

_NAMESAKES = 60


def exact_matches(kb: KnowledgeBase, column: Cells, rows: Iterable[int]) -> dict[int, Found]:
    keys = {row: spellings(column.texts[row]) for row in rows}
    names = kb.lookup(key for found in keys.values() for key in found)
    matches: dict[int, Found] = {}
    for row, spelled in keys.items():
        # A link on a small part of the cell, such as a country code, is not what the row is about.
        least = len(next(iter(spelled))) / 2
        matches[row] = {iri: "" for iri, text in column.links[row].items() if len(text) > least}
        for key in spelled:
            for candidate in names[key].candidates[:_NAMESAKES] if key in names else ():
                matches[row].setdefault(candidate.iri, key)
    return matches


def similar_matches(kb: KnowledgeBase, column: Cells, rows: Iterable[int]) -> dict[int, Found]:
    """By typo or word order."""
    keys = {row: next(iter(spellings(column.texts[row]))) for row in rows}
    similar = kb.fuzzy(set(keys.values()), limit=6, cutoff=0.75)
    return {row: {m.iri: name_key(m.name) for m in similar.get(key, ())} for row, key in keys.items()}


def longer_matches(
    kb: KnowledgeBase, column: Cells, rows: Iterable[int], generic: Collection[str] = ()
) -> dict[int, Found]:
    """By the cell's rarest words, which find `Albany International Airport` from `Albany`."""
    cells = {row: next(iter(spellings(column.texts[row]))).split() for row in rows}
    cores = {row: [word for word in cell if word not in generic] or cell for row, cell in cells.items()}
    counts = kb.word_counts(word for core in cores.values() for word in core)
    rarest = {
        row: sorted(counts.keys() & core, key=lambda w: (counts[w], w))[:2] for row, core in cores.items()
    }
    holding = kb.containing({word for found in rarest.values() for word in found}, limit=120)
    keys = {}
    for row, core in cores.items():
        block = list(dict.fromkeys(name for word in rarest[row] for name in holding[word]))
        best = extract(" ".join(core), block, scorer=fuzz.token_set_ratio, score_cutoff=62, limit=20)
        keys[row] = [name for name, _, _ in reversed(best)]
    names = kb.lookup(name for found in keys.values() for name in found)
    return {row: {c.iri: key for key in keys[row] for c in names[key].candidates[:10]} for row in keys}


class Types:
    """The entities of some matches, each with all its classes. "" is the class of those that have none."""

    def __init__(self, kb: KnowledgeBase, matches: Mapping[int, Found]) -> None:
        self.entities = kb.entities(iri for found in matches.values() for iri in found)
        stated = {entity.types for entity in self.entities.values()}
        above = kb.ancestors({iri for types in stated for iri in types})
        self._closed = {
            types: frozenset([a for iri in types for a in above[iri]] or [""]) for types in stated
        }

    def of(self, iri: str) -> frozenset[str]:
        return self._closed[self.entities[iri].types] if iri in self.entities else frozenset()


def likely_classes(kb: KnowledgeBase, column: Cells, matches: Mapping[int, Found]) -> dict[str, float]:
    """The most specific classes that many rows have a match in, best first, with about the share of rows."""
    types = Types(kb, matches)
    votes = _votes(column, matches, types)
    stated = {iri for entity in types.entities.values() for iri in entity.types}
    header = set(words(column.header))
    named = {iri for iri, info in kb.classes(votes).items() if header.intersection(words(info.label)[-1:])}
    strongest_below = dict.fromkeys(votes, 0.0)
    for iri, above in kb.ancestors(votes).items():
        for parent in above[1:]:
            strongest_below[parent] = max(strongest_below[parent], votes[iri])
    shares = {
        iri: votes[iri] / len(matches) * (1.25 if iri in named else 1 if iri in stated else 0.6)
        for iri in sorted(votes)
        if strongest_below[iri] < (0.7 if iri in stated else 0.45) * votes[iri]
    }
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _votes(column: Cells, matches: Mapping[int, Found], types: Types) -> dict[str, float]:
    """Each row gives each class the likeness of its best match in it."""
    votes: dict[str, float] = {}
    for row, found in matches.items():
        cell, best = spellings(column.texts[row]), dict[str, float]()
        whole = next(iter(cell))
        for iri, key in found.items():
            likeness = 1.0 if not key or key in cell else 0.8 * (fuzz.WRatio(whole, key) / 100) ** 3
            for class_iri in types.of(iri):
                best[class_iri] = max(best.get(class_iri, 0.0), likeness)
        for class_iri, likeness in best.items():
            votes[class_iri] = votes.get(class_iri, 0.0) + likeness
    return votes
