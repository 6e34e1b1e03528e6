"""A finished run, from Python: its facts as Arrow tables or RDF, queries and explanations."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from factmill.model.claim import NEW
from factmill.model.errors import UsageError
from factmill.model.iri import expand
from factmill.model.lists import as_list
from factmill.model.mentions import as_nif, is_about_text
from factmill.model.vocab import PREFIXES
from factmill.pipeline.explain import explain
from factmill.pipeline.export.content import Export
from factmill.pipeline.review.pending import obeying, pending_for
from factmill.report.explanation import Explanation
from factmill.report.outcome import outcome_html, outcome_lines
from factmill.store.applied_decisions import read_applied
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.files import Location
from factmill.store.rdf_out import Quad, RdfStatement
from factmill.store.run import RunFolder
from factmill.store.selection import Selection

if TYPE_CHECKING:
    import pyoxigraph

    from factmill.engine.summary import Summary
    from factmill.kb.interface import KnowledgeBase
    from factmill.pipeline.query import Answer

_SHOWN = 10


class Run:
    """The run in a folder, as `factmill run` left it."""

    def __init__(self, location: Location, summary: "Summary | None" = None) -> None:
        self.folder = RunFolder(location)
        self.summary = summary
        """What was read, skipped and rejected, if this run was just made. `report` has it otherwise."""

    def __repr__(self) -> str:
        return "\n".join(outcome_lines(self.report, str(self.folder.path)))

    def _repr_html_(self) -> str:
        facts = list(islice(Selection(self.folder.facts, [NEW]).facts(), _SHOWN))
        iris = {iri for fact in facts for iri in (fact.subject, fact.predicate, fact.object, fact.unit)}
        kb = self._export().kb
        return outcome_html(self.report, str(self.folder.path), facts, kb.display_names(iris) if kb else {})

    @cached_property
    def report(self) -> dict[str, Any]:
        return self.folder.report()

    @cached_property
    def kb(self) -> "KnowledgeBase | None":
        from factmill.kb.open import open_kb

        return open_kb(address) if (address := self.folder.kb_address) else None

    def facts(self, *, new: bool = False, changes: bool = False) -> pa.Table:
        """One row for each fact, with its supporters and rivals. The options are those of `export`."""
        with self._decided(warnings.warn, new=new, changes=changes) as export:
            return export.selection.table()

    def claims(self) -> pa.Table:
        """One row for each claim of the newest version of each document."""
        return pa.Table.from_batches(self.folder.claims.batches(), CLAIM_SCHEMA)

    def evidence(self) -> pa.Table:
        """As `claims`, for what is no fact about an entity: mentions, page text and page furniture."""
        return pa.Table.from_batches(self.folder.claims.evidence().batches(), CLAIM_SCHEMA)

    def documents(self) -> pa.Table:
        return self.folder.claims.documents()

    def query(self, sparql: str, *, with_kb: bool = False) -> pa.Table:
        """Answer a SPARQL query. The facts are the default graph, and their provenance the named graphs."""
        from factmill.pipeline.query import as_table

        return as_table(self.answer(sparql, with_kb=with_kb))

    def answer(self, sparql: str, *, with_kb: bool = False) -> "Answer":
        """As `query`, in pyoxigraph's own terms. Provenance and mentions are loaded if it could read them."""
        from factmill.pipeline import query

        query.check(sparql)
        needed = {"provenance": query.reads_graphs(sparql), "mentions": query.reads_mentions(sparql)}
        return self.rdf(with_kb=with_kb, **needed).query(sparql, prefixes=PREFIXES)

    def rdf(
        self, *, provenance: bool = False, with_kb: bool = False, mentions: bool = False
    ) -> "pyoxigraph.Store":
        """The graph in memory."""
        from factmill.pipeline.query import load_store

        return load_store(self.statements(provenance=provenance, with_kb=with_kb, mentions=mentions))

    def statements(self, *, mentions: bool = False, **options: Any) -> Iterator[RdfStatement]:
        """What `export` writes as RDF with these options, in no order and with repeats."""
        with self._decided(warnings.warn, **options) as export:
            yield from export.statements()
        if mentions:
            for c in as_nif(c for c in self.folder.claims.evidence().claims() if is_about_text(c)):
                yield Quad(c.subject, c.predicate, c.object, c.datatype, c.language)

    def explain(self, subject: str, property: str = "") -> Explanation:
        """Why each fact about a subject is there. Both may be IRIs, prefixed names or plain names."""
        explanation = explain(self.folder, self._export().kb, subject, property)
        explanation.notice = pending.notice() if (pending := pending_for(self.folder)) else ""
        return explanation

    def export(
        self,
        output: Location | None,
        *,
        new: bool = False,
        changes: bool = False,
        with_kb: bool = False,
        provenance: bool = False,
        claims: bool = False,
        datasets: str | Sequence[str] = (),
        graph: str = "",
        table: bool = False,
        class_: str = "",
        plugins: Location | Sequence[Location] = (),
        tell: Callable[[str], None] | None = None,
    ) -> int:
        """Write a file, or N-Quads to standard output for None. Returns how many statements or records.

        `plugins` are Python files that define output formats. `tell` is given the lines of a summary;
        without it, facts that the format cannot hold give a warning.
        """
        from factmill.pipeline.export.registry import find_format

        self.folder.before_export(output)
        if table or class_:
            if not table or new or changes or with_kb or provenance or claims or datasets or graph:
                raise UsageError("--table gives whole rows: it takes only --class, and --class needs it")
            return self._export_table(output, class_, tell)
        format, ending = find_format(output, as_list(plugins))
        try:
            graph = graph and expand(graph)
        except ValueError as error:
            raise UsageError(f"--graph: {error}") from None
        with self._decided(
            tell or warnings.warn,
            new=new,
            changes=changes,
            with_kb=with_kb,
            provenance=provenance,
            claims=claims,
            datasets=as_list(datasets),
            graph=graph,
        ) as export:
            count = format.write(export, output, ending)
        if tell:
            tell(f"Wrote {count:,} {format.unit}{f' to {output}' if output else ''}")
        for reason, facts in export.left_out.most_common():
            (tell or warnings.warn)(f"Facts left out ({facts:,}): {reason}")
        return count

    def _export_table(self, output: Location | None, class_: str, tell: Callable[[str], None] | None) -> int:
        from factmill.report.spreadsheet.export import export_table

        with self._decided(tell or warnings.warn) as export:
            count = export_table(export.folder, self.kb, output, class_)
        if tell:
            tell(f"Wrote {count:,} rows{f' to {output}' if output else ''}")
        return count

    @contextmanager
    def _decided(self, warn: Callable[[str], None], **options: Any) -> Iterator[Export]:
        """An export that also obeys the decisions on facts that were made after the run."""
        export, pending = self._export(**options), pending_for(self.folder)
        export.decisions = [one.decision for one in read_applied(self.folder).applied] + pending.added
        if not pending:
            yield export
            return
        warn(pending.notice(exported=not export.claims))
        with obeying(self.folder, export.kb, pending.added) as export.folder:
            yield export

    def _export(self, **options: Any) -> Export:
        return Export(self.folder, lambda: self.kb, **options)
