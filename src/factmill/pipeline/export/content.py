"""What an export holds, in each of the shapes that an output format may want."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.decisions.coverage import fact_decisions
from factmill.model.claim import CONFLICT, KNOWN, NEW, UPDATE, Claim, Fact
from factmill.model.decision import REVIEW, Decision
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError, UsageError, suggest
from factmill.model.mentions import as_nif
from factmill.store.claims import claim_batches
from factmill.store.evidence import evidence_facts
from factmill.store.export import CHANGE_COLUMNS, FACT_COLUMNS, change_record, fact_record
from factmill.store.parquet import read_batches, to_structs
from factmill.store.provenance import decision_provenance, document_provenance, fact_provenance
from factmill.store.rdf_out import Quad, RdfStatement
from factmill.store.records_out import CLAIM_COLUMNS, claim_record
from factmill.store.run import RunFolder
from factmill.store.selection import OVERRULED, Selection, unit_counts
from factmill.store.triples import (
    Slot,
    claim_triples,
    fact_triples,
    is_past,
    plain_form,
    replaced,
    slot,
    usual_units,
)

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase

_SINGLE_SHARE = 0.8


@dataclass
class Export:
    """The fields from `new` to `graph` are the options of `factmill export`."""

    folder: RunFolder
    open_kb: Callable[[], "KnowledgeBase | None"]
    new: bool = False
    changes: bool = False
    with_kb: bool = False
    provenance: bool = False
    claims: bool = False
    datasets: Sequence[str] = ()
    graph: str = ""
    decisions: Sequence[Decision] = ()
    """Those that the facts obey."""
    left_out: Counter[str] = field(default_factory=Counter)
    """A format counts here, by reason, the facts that it has no way to write. The user is told."""

    def __post_init__(self) -> None:
        if self.claims and (self.new or self.changes or self.with_kb or self.graph):
            raise UsageError(
                "--claims writes claims in their own graphs: drop --new, --changes, --with-kb and --graph"
            )
        if self.changes and self.with_kb:
            raise UsageError("--changes has the knowledge base's values beside the changes: drop --with-kb")
        if self.changes and self.folder.manifest.factmill_run == 1:
            raise FactmillError("--changes needs a run of this version: run the project again")
        if self.with_kb and self.open_kb() is None:
            raise UsageError("--with-kb: this run has no knowledge base; set `kb` in its project file")
        self._check_datasets()

    @property
    def base(self) -> str:
        return self.folder.manifest.base

    @cached_property
    def kb(self) -> "KnowledgeBase | None":
        """None if the run had none, or if it has moved."""
        try:
            return self.open_kb()
        except FactmillError:
            return None

    @cached_property
    def units(self) -> dict[str, str]:
        """The one unit of each property that has any: the knowledge base's, else the run's commonest."""
        counts = unit_counts(self.folder.facts)
        wanted = None if self.with_kb else {predicate for predicate, unit in counts if unit}
        known = self.kb.properties(wanted) if wanted != set() and self.kb else {}
        preferred = {iri: info.unit for iri, info in known.items() if info.unit}
        return preferred | usual_units(counts, preferred)

    def facts(self) -> Iterator[Fact]:
        """In no order. Each has its own unit and time."""
        yield from (fact for fact, _ in self._kb_facts())
        yield from self._own_facts()

    def dated_facts(self) -> Iterator[tuple[Fact, bool]]:
        """Each fact with whether it is current: it has not ended, and no later value has replaced it."""
        yield from self._kb_facts()
        yield from self.selection.dated_facts()
        yield from ((fact, True) for fact in self._evidence())

    def statements(self) -> Iterator[RdfStatement]:
        """As RDF, in no order and with repeats."""
        if self.claims:
            yield from claim_triples(self._claims(), self.base)
            yield from document_provenance(self.documents() if self.provenance else (), self.base)
            return
        for fact, current in self._kb_facts():
            yield from fact_triples(
                fact, plain_form(fact, self.units, current=current), self.base, self.graph
            )
        yield from self.selection.triples(self.units, self.base, self.graph, status=self.changes)
        for f in self._evidence():
            yield Quad(f.subject, f.predicate, f.object, f.datatype, f.language, self.graph)
        if self.provenance:
            yield from decision_provenance(self.decisions, self.base)
            cited: set[str] = set()
            for fact in self._own_facts():
                cited.update(claim.document for claim in (*fact.supporters, *fact.rivals))
                yield from fact_provenance([fact], self.base)
            yield from document_provenance(
                (info for info in self.documents() if info.key in cited), self.base
            )

    @property
    def columns(self) -> Sequence[str]:
        """The keys of `records`."""
        if self.claims:
            return CLAIM_COLUMNS
        evidence = ("supporters", "rivals") if self.provenance else ()
        return (*FACT_COLUMNS, *(CHANGE_COLUMNS if self.changes else ()), *evidence)

    def records(self) -> Iterator[dict[str, Any]]:
        if self.claims:
            ids = {info.key: info.id for info in self.documents()}
            yield from (claim_record(claim, ids[claim.document]) for claim in self._claims())
            return
        for fact in self.facts():
            yield fact_record(fact, evidence=self.provenance) | (change_record(fact) if self.changes else {})

    def documents(self) -> Iterator[DocumentInfo]:
        """All of the run. A fact's supporters point to them by `key`."""
        for file in self.folder.claims.document_files:
            for batch in read_batches(file):
                yield from to_structs(batch, DocumentInfo)

    @property
    def selection(self) -> Selection:
        statuses = [*([NEW] if self.new else ()), *([UPDATE, CONFLICT] if self.changes else ())]
        return Selection(self.folder.facts, statuses, self.datasets, without_known=self.with_kb)

    def _own_facts(self) -> Iterator[Fact]:
        yield from self.selection.facts()
        yield from self._evidence()

    def _evidence(self) -> Iterator[Fact]:
        return evidence_facts(self.folder.claims, () if self.changes else self.datasets)

    def _claims(self) -> Iterator[Claim]:
        store, wanted = self.folder.claims, pa.array(list(self.datasets), pa.string())
        for file in (*store.files, *(store.evidence_files if self.datasets else ())):
            for batch in claim_batches(file):
                chosen = batch.filter(pc.is_in(batch["dataset"], wanted)) if self.datasets else batch
                claims = to_structs(chosen, Claim)
                yield from as_nif(claims) if file in store.evidence_files else claims

    def _kb_facts(self) -> Iterator[tuple[Fact, bool]]:
        if not (self.with_kb and self.kb):
            return
        properties = self.kb.properties().values()
        single = {info.iri for info in properties if info.functional or info.single_share >= _SINGLE_SHARE}
        overtaken, decided = self._overtaken(), fact_decisions(self.decisions, self.kb)
        corrected = {
            (slot(fact), value.object, value.scope)
            for fact in (Selection(self.folder.facts, [CONFLICT]).facts() if decided else ())
            if fact.rule == REVIEW
            for value in fact.kb_values
        }
        for _, claims in groupby(self.kb.all_facts(), attrgetter("subject")):
            facts = [_kb_fact(c, c.predicate in single) for c in claims if not decided.rejects(c)]
            facts = [fact for fact in facts if (slot(fact), fact.object, fact.scope) not in corrected]
            old = replaced(facts) if any(fact.scope for fact in facts) else ()
            for fact in facts:
                gone = (slot(fact), fact.object, fact.scope) in overtaken
                yield fact, not (gone or is_past(fact) or (fact.scope and fact.id in old))

    def _overtaken(self) -> set[tuple[Slot, str, str]]:
        """The knowledge base's values for which the export has another."""
        facts = () if self.new else Selection(self.folder.facts, [UPDATE, CONFLICT], self.datasets).facts()
        return {
            (slot(fact), value.object, value.scope)
            for fact in facts
            if fact.status == UPDATE or fact.rule != OVERRULED
            for value in fact.kb_values
        }

    def _check_datasets(self) -> None:
        stores = (
            (self.folder.claims, self.folder.claims.evidence(), self.folder.facts) if self.datasets else ()
        )
        known = {
            name for s in stores for b in s.batches(["dataset"]) for name in b["dataset"].unique().to_pylist()
        }
        for name in self.datasets:
            if name not in known:
                raise FactmillError(f"this run has no dataset {name!r}: {suggest(name, known)}")


def _kb_fact(claim: Claim, single: bool) -> Fact:
    fact = Fact(claim.subject, claim.predicate, claim.object, claim.datatype, claim.language, claim.dataset)
    fact.node, fact.unit, fact.precision, fact.scope = claim.node, claim.unit, claim.precision, claim.scope
    fact.in_kb, fact.status, fact.single = True, KNOWN, single
    return fact
