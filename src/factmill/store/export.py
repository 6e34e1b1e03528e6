"""Facts and claims as sorted, distinct RDF or records. The bytes depend on the content alone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from factmill.model.claim import Fact
from factmill.model.vocab import DEFAULT_BASE
from factmill.store.facts import FactStore
from factmill.store.files import Location
from factmill.store.output import open_output, output_format
from factmill.store.rdf_out import SYNTAXES, Quad, RdfStatement, nquad_line
from factmill.store.records_out import RECORD_FORMATS, records_layout, serialise_records
from factmill.store.selection import Selection, unit_counts
from factmill.store.sorting import batched, sorted_distinct
from factmill.store.triples import usual_units

FORMATS = (*SYNTAXES, *RECORD_FORMATS)
FACT_COLUMNS = (
    *("subject", "predicate", "object", "datatype", "language", "unit", "precision", "scope", "confidence"),
    *("dataset", "rule", "reason", "in_kb", "sources", "status", "id"),
)
CHANGE_COLUMNS = ("kb_value", "kb_unit", "kb_scope")
_BATCH = 20_000


def fact_record(fact: Fact, *, evidence: bool = False) -> dict[str, Any]:
    sources = sorted({claim.source for claim in fact.supporters})
    record = {name: sources if name == "sources" else getattr(fact, name) for name in FACT_COLUMNS}
    if evidence:
        record |= {"supporters": fact.supporters, "rivals": fact.rivals}
    return record


def change_record(fact: Fact) -> dict[str, str]:
    """The knowledge base's values, to stand beside a fact's own."""
    parts = ([getattr(value, name) for value in fact.kb_values] for name in ("object", "unit", "scope"))
    return {
        column: " | ".join(texts) * any(texts) for column, texts in zip(CHANGE_COLUMNS, parts, strict=True)
    }


def export_facts(facts: FactStore, output: Location | None, *, base: str = DEFAULT_BASE) -> int:
    """Write each fact once, and return how many. Standard output gets N-Quads."""
    format, chosen = output_format(output, FORMATS, "nq"), Selection(facts)
    if format in SYNTAXES:
        return write_statements(chosen.triples(usual_units(unit_counts(facts), {}), base), output, format)
    return write_sorted_records(_brief_records(chosen), output, format, FACT_COLUMNS)


def _brief_records(chosen: Selection) -> Iterator[dict[str, Any]]:
    return (fact_record(fact) | {"sources": sources} for fact, sources in chosen.facts_and_sources())


def write_statements(statements: Iterable[RdfStatement], output: Location | None, format: str) -> int:
    """N-Triples and N-Quads are sorted by line, the other syntaxes by graph and subject."""
    syntax = SYNTAXES[format]
    count = 0
    with open_output(output, syntax.layout) as write:
        if format in ("nt", "nq"):
            lines = (nquad_line(s, s.graph if syntax.has_graphs else "") for s in statements)
            for batch in batched(sorted_distinct(lines), _BATCH):
                write("".join(batch).encode())
                count += len(batch)
        else:
            rows: Iterable[tuple[Any, ...]] = (
                (
                    s.graph if syntax.has_graphs else "",
                    s.subject,
                    s.predicate,
                    s.object,
                    s.datatype,
                    s.language,
                )
                for s in statements
            )
            for quads in batched((Quad._make((*row[1:], row[0])) for row in sorted_distinct(rows)), _BATCH):
                write(syntax.serialise(quads))
                count += len(quads)
    return count


def sorted_records(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Each distinct one as JSON."""
    return sorted_distinct(msgspec.json.encode(record).decode() for record in records)


def write_sorted_records(
    records: Iterable[dict[str, Any]], output: Location | None, format: str, columns: Sequence[str]
) -> int:
    count = 0
    with open_output(output, records_layout(format, columns)) as write:
        for batch in batched(sorted_records(records), _BATCH):
            write(serialise_records(map(msgspec.json.decode, batch), format, columns))
            count += len(batch)
    return count
