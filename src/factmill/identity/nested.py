"""Merges of things that have no IRI of their own, such as the author nested in a book's markup.

A name alone is too little for similarity. As the value of one property of one subject, it is enough.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import structs

from factmill.identity.loading import NOT_DESCRIBING
from factmill.identity.partition import Partition, Rows
from factmill.identity.tables import Tables
from factmill.kb import roles
from factmill.kb.clusters import ROLE, Merge
from factmill.kb.interface import KnowledgeBase
from factmill.linking.resolve import Query, resolver
from factmill.model.iri import compact
from factmill.model.values import loose_key

_NAMED = """
SELECT subject AS iri, min(object) FILTER (list_contains($1, predicate) AND datatype <> '') AS name,
       bool_and(list_contains($1, predicate) OR list_contains($2, predicate)) AS bare
FROM claim WHERE starts_with(subject, $3) OR starts_with(subject, '_:') GROUP BY subject
"""
_HOLDING = """
SELECT DISTINCT object AS iri, subject, predicate FROM claim
WHERE datatype = '' AND NOT list_contains(?, predicate)
  AND (starts_with(object, ?) OR starts_with(object, '_:'))
"""
_HELD = """
SELECT DISTINCT subject, predicate, iri, name, bare FROM holding
JOIN (SELECT iri, min(name) AS name, bool_and(bare) AS bare FROM named GROUP BY iri) USING (iri)
WHERE name IS NOT NULL
"""
# Namesakes that one subject lists side by side, as two tracks called Intro, are two things.
_NESTED = """
SELECT coalesce(canonical, subject) AS holder, predicate, iri, name, bare
FROM held LEFT JOIN link USING (subject) QUALIFY count(*) OVER (PARTITION BY subject, predicate, name) = 1
ORDER BY ALL
"""
_FOUND = """
CREATE TABLE roles (holder TEXT, predicate TEXT, name TEXT, iri TEXT, evidence TEXT);
CREATE TABLE known (subject TEXT, other TEXT, ground TEXT, score DOUBLE, evidence TEXT, outcome TEXT);
"""
_PROPOSE = """
SELECT iri, min(iri) OVER (PARTITION BY holder, predicate, name) AS head, ?, 1, evidence, ''
FROM cast_as WHERE name <> '' QUALIFY iri <> head
"""


class _Nested(NamedTuple):
    holder: str
    predicate: str
    iri: str
    name: str
    bare: bool
    """Nothing but its name and type is said of it."""

    @property
    def evidence(self) -> str:
        return f"{compact(self.predicate)} of {self.holder}: {self.name}"


def propose_nested(space: Tables, kb: KnowledgeBase | None, base: str, threshold: float) -> None:
    """Needs the table `link`, which says whose values they are."""
    space.scan(partial(_find_minted, base))
    if space.size("named") and space.size("holding"):
        space.send("held", _HELD, spends="holding named")
        space.each(partial(_cast, kb, threshold), reads="link", spends="held")
        space.send("merge", _PROPOSE, ROLE, spends="cast_as")


def _find_minted(base: str, here: Partition) -> None:
    here.send("named", _NAMED, list(roles.LABELS), NOT_DESCRIBING, base)
    here.send("holding", _HOLDING, NOT_DESCRIBING, base)


def _cast(kb: KnowledgeBase | None, threshold: float, here: Partition) -> None:
    here.run(_FOUND)
    for cast, known in here.map(partial(_read, kb, threshold), here.batches(_NESTED)):
        here.insert("roles", cast)
        here.insert("known", map(structs.astuple, known))
    here.send("cast_as", "FROM roles")
    here.send("in_kb", "SELECT other FROM known")
    here.send("merge", "FROM known")


def _read(kb: KnowledgeBase | None, threshold: float, rows: Rows) -> tuple[Rows, list[Merge]]:
    batch = [_Nested(*row) for row in rows]
    cast: Rows = [(n.holder, n.predicate, loose_key(n.name), n.iri, n.evidence) for n in batch]
    return cast, list(_in_kb(batch, kb, threshold)) if kb else []


def _in_kb(batch: Sequence[_Nested], kb: KnowledgeBase, threshold: float) -> Iterator[Merge]:
    """The KB's own value of that name; failing that, a bare name is linked as a text value would be."""
    facts = kb.facts({nested.holder for nested in batch}, added=True)
    properties = kb.properties({nested.predicate for nested in batch})
    for nested in batch:
        if nested.predicate not in properties or not properties[nested.predicate].takes_entities:
            continue
        own = {f.object for f in facts.get(nested.holder, ()) if f.predicate == nested.predicate}
        fitting = [
            iri for iri, names in kb.names(own).items() if loose_key(nested.name) in map(loose_key, names)
        ]
        if len(fitting) == 1:
            yield Merge(nested.iri, fitting[0], ROLE, evidence=nested.evidence)
        elif nested.bare and not fitting:
            query = Query(nested.name, neighbours=[nested.holder])
            (linked,) = resolver(kb).resolve([query], property=nested.predicate)
            if linked and linked.score > threshold:
                yield Merge(nested.iri, linked.iri, ROLE, round(linked.score, 4), nested.evidence)
