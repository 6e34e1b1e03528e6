"""Whether two records' classes rule out that they are one thing, as a film's and a book's do."""

from collections.abc import Iterable

from factmill.identity.loading import EQUIVALENT_CLASS, stated_pairs
from factmill.identity.tables import Tables
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.model.iri import local_name


class Kinds:
    def __init__(self, space: Tables, kb: KnowledgeBase | None) -> None:
        classes = [name for (name,) in space.run("SELECT DISTINCT class FROM class ORDER BY ALL")]
        parents = {name: list(above) for name, above in (kb.ancestors(classes) if kb else {}).items()}
        equivalent = stated_pairs(space, EQUIVALENT_CLASS)
        below = [pair for predicate in roles.SUBCLASSES for pair in stated_pairs(space, predicate)]
        for child, parent in (*below, *equivalent, *((b, a) for a, b in equivalent)):
            parents.setdefault(child, []).append(parent)
        self._above = {name: frozenset(roles.reachable([name], parents)) for name in classes}

    def compatible(self, one: frozenset[str], other: frozenset[str]) -> bool:
        """Classes of different vocabularies prove nothing. Within one, a class must hold the other's."""
        one, other = self._narrowest(one), self._narrowest(other)
        if _vocabularies(one).isdisjoint(_vocabularies(other)):
            return True
        return any(a in self._above[b] or b in self._above[a] for a in one for b in other)

    def _narrowest(self, classes: frozenset[str]) -> frozenset[str]:
        broader = {a for b in classes for a in self._above[b] & classes if b not in self._above[a]}
        return frozenset(name for name in classes - broader if local_name(name) != "Thing")


def _vocabularies(classes: Iterable[str]) -> set[str]:
    return {name[: max(name.rfind("/"), name.rfind("#"), name.rfind(":"))] for name in classes}
