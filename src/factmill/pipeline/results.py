"""A finished run, from Python: its facts as Arrow tables or RDF, queries and explanations."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from factmill.model.claim import Claim, Fact
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError, UsageError, suggest
from factmill.model.iri import expand
from factmill.store import export
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.evidence import evidence_facts
from factmill.store.files import Location
from factmill.store.output import output_format
from factmill.store.parquet import read_batches, to_structs
from factmill.store.provenance import document_provenance, fact_provenance
from factmill.store.rdf_out import SYNTAXES, Quad, Statement
from factmill.store.records_out import CLAIM_COLUMNS, claim_record
from factmill.store.run import RunFolder

if TYPE_CHECKING:
    import pyoxigraph

    from factmill.engine.summary import Summary
    from factmill.kb.interface import KnowledgeBase
    from factmill.pipeline.explain import Explanation


class Run:
    """The run in a folder, as `factmill run` left it."""

    def __init__(self, location: Location, summary: "Summary | None" = None) -> None:
        self.folder = RunFolder(location)
        self.summary = summary
        """What was read, skipped and rejected, if this run was just made. `report` has it otherwise."""

    @cached_property
    def report(self) -> dict[str, Any]:
        return self.folder.report()

    @cached_property
    def kb(self) -> "KnowledgeBase | None":
        from factmill.kb.open import open_kb

        return open_kb(self.folder.kb_location) if self.folder.kb_location else None

    def facts(self) -> pa.Table:
        """One row for each fused fact, with its supporters and rivals."""
        return self.folder.facts.table()

    def claims(self) -> pa.Table:
        """One row for each claim of the newest version of each document."""
        return pa.Table.from_batches(self.folder.claims.batches(), CLAIM_SCHEMA)

    def documents(self) -> pa.Table:
        return self.folder.claims.documents()

    def query(self, sparql: str, *, with_kb: bool = False) -> pa.Table:
        """Answer a SPARQL query. The facts are the default graph, and their provenance the named graphs."""
        from factmill.pipeline.query import answer, as_table

        return as_table(answer(self, sparql, with_kb=with_kb))

    def rdf(self, *, provenance: bool = False, with_kb: bool = False) -> "pyoxigraph.Store":
        """The graph in memory."""
        from factmill.pipeline.query import load_store

        return load_store(self.statements(provenance=provenance, with_kb=with_kb))

    def explain(self, subject: str, property: str = "") -> "Explanation":
        """Why each fact about a subject is there. Both may be IRIs, prefixed names or plain names."""
        from factmill.pipeline.explain import explain

        return explain(self, subject, property)

    def export(
        self,
        output: Location | None,
        *,
        new: bool = False,
        with_kb: bool = False,
        provenance: bool = False,
        claims: bool = False,
        datasets: Sequence[str] = (),
        graph: str = "",
    ) -> int:
        """Write a file, or N-Quads to standard output for None. Returns how many statements or records."""
        format = output_format(output, export.FORMATS, "nq")
        if claims and (new or with_kb or graph):
            raise UsageError(
                "--claims writes unfused claims in their own graphs: drop --new, --with-kb and --graph"
            )
        if provenance and format in SYNTAXES and not SYNTAXES[format].has_graphs:
            raise UsageError(
                f"provenance goes in named graphs, which .{format} lacks: write .nq, .trig or .jsonld"
            )
        self._check_datasets(datasets)
        try:
            graph = graph and expand(graph)
        except ValueError as error:
            raise UsageError(f"--graph: {error}") from None
        if claims:
            return self._export_claims(output, format, datasets, provenance)
        if format in SYNTAXES:
            found = self.statements(
                new=new, with_kb=with_kb, provenance=provenance, datasets=datasets, graph=graph
            )
            return export.write_statements(found, output, format)
        facts = self._facts_and_kb(new, with_kb, datasets)
        columns = (*export.FACT_COLUMNS, *(("supporters", "rivals") if provenance else ()))
        records = (export.fact_record(fact, evidence=provenance) for fact in facts)
        return export.write_sorted_records(records, output, format, columns)

    def statements(
        self,
        *,
        new: bool = False,
        with_kb: bool = False,
        provenance: bool = False,
        datasets: Sequence[str] = (),
        graph: str = "",
    ) -> Iterator[Statement]:
        """What `export` writes as RDF, in no order and with repeats."""
        facts, base = self.folder.facts, self.folder.manifest.base
        for c in self._kb_facts() if with_kb else ():
            yield Quad(c.subject, c.predicate, c.object, c.datatype, c.language, graph)
        yield from export.fact_quads(facts, graph=graph, new=new, datasets=datasets)
        yield from (
            Quad(f.subject, f.predicate, f.object, f.datatype, f.language, graph)
            for f in evidence_facts(self.folder.claims, datasets)
        )
        if provenance:
            cited: set[str] = set()
            for fact in export.selected_facts(facts, new=new, datasets=datasets):
                cited.update(claim.document for claim in (*fact.supporters, *fact.rivals))
                yield from fact_provenance([fact], base)
            yield from document_provenance((info for info in self._documents() if info.key in cited), base)

    def _kb_facts(self) -> Iterator[Claim]:
        if self.kb is None:
            raise UsageError("--with-kb: this run has no knowledge base; set `kb` in its project file")
        return self.kb.all_facts()

    def _facts_and_kb(self, new: bool, with_kb: bool, datasets: Sequence[str]) -> Iterator[Fact]:
        for c in self._kb_facts() if with_kb else ():
            fact = Fact(c.subject, c.predicate, c.object, c.datatype, c.language, c.dataset, in_kb=True)
            fact.unit, fact.precision, fact.scope = c.unit, c.precision, c.scope
            yield fact
        yield from export.selected_facts(self.folder.facts, new=new or with_kb, datasets=datasets)
        yield from evidence_facts(self.folder.claims, datasets)

    def _documents(self) -> Iterator[DocumentInfo]:
        for file in self.folder.claims.document_files:
            for batch in read_batches(file):
                yield from to_structs(batch, DocumentInfo)

    def _export_claims(
        self, output: Location | None, format: str, datasets: Sequence[str], provenance: bool
    ) -> int:
        def claims() -> Iterator[Claim]:
            for file in self.folder.claims.files:
                for batch in read_batches(file):
                    yield from to_structs(export.select(batch, datasets=datasets), Claim)

        def statements() -> Iterator[Statement]:
            yield from claims()
            yield from document_provenance(self._documents() if provenance else (), self.folder.manifest.base)

        if format in SYNTAXES:
            return export.write_statements(statements(), output, format)
        ids = {info.key: info.id for info in self._documents()}
        return export.write_sorted_records(
            (claim_record(c, ids[c.document]) for c in claims()), output, format, CLAIM_COLUMNS
        )

    def _check_datasets(self, datasets: Sequence[str]) -> None:
        stores = (self.folder.claims, self.folder.claims.evidence(), self.folder.facts) if datasets else ()
        known = {
            name for s in stores for b in s.batches(["dataset"]) for name in b["dataset"].unique().to_pylist()
        }
        for name in datasets:
            if name not in known:
                raise FactmillError(f"this run has no dataset {name!r}: {suggest(name, known)}")
