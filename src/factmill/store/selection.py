"""Choosing among stored facts, and telling which of the chosen ones hold now."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from factmill.model.claim import CONFLICT, Fact
from factmill.store.facts import FACTS, FactStore
from factmill.store.parquet import to_structs
from factmill.store.rdf_out import Quad
from factmill.store.triples import fact_triples, is_number, is_past, plain_form, replaced

OVERRULED = "KnowledgeBase"
"""The `rule` of a conflict that the knowledge base won."""

_BRIEF = [name for name in FACTS.names if name not in ("supporters", "rivals", "reason")]
_TIMED = [name for name in _BRIEF if name != "kb_values"]


@dataclass(frozen=True)
class Selection:
    store: FactStore
    statuses: Collection[str] = ()
    """Without any, all that the run believes: all but the conflicts that the knowledge base won."""
    datasets: Collection[str] = ()
    without_known: bool = False

    def table(self) -> pa.Table:
        return pa.Table.from_batches(map(self._chosen, self.store.batches()), FACTS)

    def facts(self) -> Iterator[Fact]:
        for batch in self.store.batches():
            yield from to_structs(self._chosen(batch), Fact)

    def facts_and_sources(self) -> Iterator[tuple[Fact, list[str]]]:
        """Without their evidence, which takes several times as long to make into objects."""
        for batch in map(self._chosen, self.store.batches()):
            cited = batch["supporters"]
            sources = pa.ListArray.from_arrays(cited.offsets, cited.values.field("source")).to_pylist()
            facts = to_structs(batch.drop_columns(["supporters", "rivals", "kb_values"]), Fact)
            yield from zip(facts, (sorted(set(names)) for names in sources), strict=True)

    def dated_facts(self) -> Iterator[tuple[Fact, bool]]:
        """Each with whether it is current."""
        for part in self._parts():
            old = _replaced_in(part.store)
            yield from ((fact, _is_current(fact, old)) for fact in part.facts())

    def triples(
        self, units: Mapping[str, str], base: str, graph: str = "", *, status: bool = False
    ) -> Iterator[Quad]:
        """A fact that names its own graph stays in it, unless `graph` is given."""
        measured = pa.array(list(units), pa.string())
        for part in self._parts():
            old = _replaced_in(part.store)
            for batch in map(self._chosen, part.store.batches(_BRIEF)):
                # Most facts have nothing that a triple lacks, and are never made into objects.
                more = pc.or_(
                    pc.not_equal(batch["scope"], ""), pc.less(batch["precision"], 9).fill_null(False)
                )
                more = pc.or_(pc.or_(more, pc.is_in(batch["predicate"], measured)), status)
                columns = batch.filter(pc.invert(more)).select(Quad._fields).to_pydict()
                if graph:
                    columns["graph"] = [graph] * len(columns["graph"])
                yield from map(Quad, *columns.values())
                for fact in to_structs(batch.filter(more), Fact):
                    plain = plain_form(fact, units, current=_is_current(fact, old))
                    yield from fact_triples(fact, plain, base, graph or fact.graph, status=status)

    def _parts(self) -> Iterator["Selection"]:
        """All facts about a subject lie in one file."""
        return (replace(self, store=FactStore([file])) for file in self.store.files)

    def _chosen(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        mask = _among(batch["status"], self.statuses) if self.statuses else believed(batch)
        if self.without_known:
            mask = pc.and_not(mask, batch["in_kb"])
        return batch.filter(pc.and_(mask, _among(batch["dataset"], self.datasets)) if self.datasets else mask)


def believed(batch: pa.RecordBatch) -> pa.Array:
    return pc.invert(pc.and_(pc.equal(batch["status"], CONFLICT), pc.equal(batch["rule"], OVERRULED)))


def unit_counts(store: FactStore) -> Counter[tuple[str, str]]:
    """How many numbers each property has in each unit."""
    counts: Counter[tuple[str, str]] = Counter()
    for batch in store.batches(["predicate", "datatype", "unit"]):
        numeric = [datatype for datatype in batch["datatype"].unique().to_pylist() if is_number(datatype)]
        rows = batch.filter(pc.or_(_among(batch["datatype"], numeric), pc.not_equal(batch["unit"], "")))
        for unit in rows["unit"].unique().to_pylist():
            for row in rows["predicate"].filter(pc.equal(rows["unit"], unit)).value_counts().to_pylist():
                counts[row["values"], unit] += row["counts"]
    return counts


def _among(column: pa.Array, wanted: Collection[str]) -> pa.Array:
    return pc.is_in(column, pa.array(list(wanted), pa.string()))


def _is_current(fact: Fact, old: Collection[str]) -> bool:
    return not fact.scope or not (is_past(fact) or fact.id in old)


def _replaced_in(store: FactStore) -> set[str]:
    dated = store.table(["subject", "predicate", "scope"])
    dated = dated.filter(pc.not_equal(dated["scope"], ""))
    subjects, predicates = dated["subject"].unique(), dated["predicate"].unique()
    facts = []
    for batch in store.batches(_TIMED) if len(dated) else ():
        near = pc.and_(pc.is_in(batch["subject"], subjects), pc.is_in(batch["predicate"], predicates))
        facts += to_structs(batch.filter(pc.and_(near, believed(batch))), Fact)
    return replaced(facts)
