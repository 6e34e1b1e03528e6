"""Which entity a page that a wrapper has read is about."""

from collections.abc import Collection, Mapping, Sequence

from factmill.extractors.sites.agreement import shows
from factmill.extractors.sites.entities import Expected, bearers, expected_values
from factmill.kb.interface import KnowledgeBase
from factmill.model import values


def identify(
    kb: KnowledgeBase, name: str, classes: Collection[str], shown: Mapping[str, Sequence[str]]
) -> str:
    iris = bearers(kb, [name], classes).get(name, [])
    known = expected_values(kb, iris)
    scores = {iri: _support(known.get(iri, {}), shown) for iri in iris}
    first, *rest = sorted(scores.values(), reverse=True) or [-1.0]
    return max(scores, key=scores.__getitem__) if first > -1 and first not in rest else ""


def _support(known: Expected, shown: Mapping[str, Sequence[str]]) -> float:
    support = 0.0
    for predicate in shown.keys() & known.keys():
        if any(shows(text, value) for text in shown[predicate] for value in known[predicate]):
            support += 1
        else:
            support -= 0.375 if isinstance(known[predicate][0], values.Number) else 1
    return support
