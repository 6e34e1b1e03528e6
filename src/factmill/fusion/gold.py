"""Gold: true values that a user gives for some subjects and properties."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.fusion.partition import aligned
from factmill.fusion.vocabulary import OPEN_ENDED
from factmill.kb.roles import reachable
from factmill.model.claim import Claim
from factmill.model.values import EXACT, Tolerance
from factmill.model.vocab import OWL_SAME_AS
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.parquet import matching_rows, to_structs, to_table
from factmill.store.scratch import load_table, save_table

Facts = Mapping[tuple[str, str], list[Claim]]
"""By subject and property."""


class Gold(NamedTuple):
    name: str
    """Of its file, for errors."""
    facts: Sequence[Claim]
    same: Sequence[tuple[str, str]] = ()
    """Pairs of IRIs that are one thing, besides the links of the claims."""
    tolerance: Tolerance = EXACT
    """When a value counts as the gold one."""


class GoldFile(NamedTuple):
    """Gold under the claims' names, where the workers can read it."""

    file: Path
    tolerance: Tolerance

    def facts(self, subjects: pa.Array) -> Facts:
        table = load_table(self.file)
        return by_property(to_structs(table.filter(pc.is_in(table["subject"], subjects)), Claim))


def by_property(facts: Iterable[Claim]) -> Facts:
    grouped = defaultdict(list)
    for fact in facts:
        grouped[fact.subject, fact.predicate].append(fact)
    return dict(grouped)


def save_gold(gold: Gold, links: Path | None, renamed: Mapping[str, str], path: Path) -> GoldFile:
    """It holds for every IRI that `same` or its own owl:sameAs joins to it."""
    edges = defaultdict(list)
    for a, b in (*gold.same, *((f.subject, f.object) for f in gold.facts if f.predicate == OWL_SAME_AS)):
        edges[a].append(b)
        edges[b].append(a)
    facts = [
        structs.replace(fact, subject=subject, object=value, node=False)
        for fact in gold.facts
        if fact.predicate not in OPEN_ENDED
        for subject in reachable([fact.subject], edges)
        for value in ([fact.object] if fact.datatype else reachable([fact.object], edges))
    ]
    named = {iri for fact in facts for iri in (fact.subject, fact.object)}
    found = list(matching_rows([links] if links else [], "subject", named))
    table = aligned(to_table(facts, CLAIM_SCHEMA), pa.concat_tables(found) if found else None, renamed)
    save_table(table.select(CLAIM_SCHEMA.names), path)
    return GoldFile(path, gold.tolerance)
