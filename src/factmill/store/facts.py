"""Facts as Parquet."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from factmill.model.claim import KNOWN, NEW, Fact
from factmill.store.parquet import (
    completed,
    count_rows,
    matching_rows,
    open_parquet,
    read_batches,
    schema_of,
    to_structs,
    to_table,
)

FACTS = schema_of(Fact)


def facts_table(facts: Sequence[Fact]) -> pa.Table:
    return to_table(facts, FACTS)


def facts_from_columns(columns: Mapping[str, Any]) -> pa.Table:
    """Facts from Arrow columns named like the fields of `Fact`. Those left out get their defaults."""
    if "status" not in columns and "in_kb" in columns:
        import pyarrow.compute as pc

        # Format 1 kept mentions among its facts. They stay there, with no status.
        mentions = pc.is_in(columns["dataset"], pa.array(["mentions", "slang"]))
        columns = {**columns, "status": pc.if_else(columns["in_kb"], KNOWN, pc.if_else(mentions, "", NEW))}
    return completed(columns, Fact)


@dataclass(frozen=True)
class FactStore:
    files: list[Path]

    def count(self) -> int:
        return sum(map(count_rows, self.files))

    def table(self, columns: Sequence[str] | None = None) -> pa.Table:
        batches = list(self.batches(columns))
        return (
            pa.Table.from_batches(batches) if batches else FACTS.empty_table().select(columns or FACTS.names)
        )

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        for file in self.files:
            with open_parquet(file) as opened:
                present = opened.schema_arrow.names
            if "status" in present:
                yield from read_batches(file, columns)
                continue
            names = list(dict.fromkeys(name.partition(".")[0] for name in columns or FACTS.names))
            stored = columns and {*names, "in_kb", "dataset"}.intersection(present)
            for batch in read_batches(file, sorted(stored) if stored else None):
                table = facts_from_columns(dict(zip(batch.schema.names, batch.columns, strict=True)))
                yield from table.select(names).to_batches()

    def about(self, subjects: Collection[str]) -> list[Fact]:
        tables = matching_rows(self.files, "subject", subjects)
        whole = (facts_from_columns(dict(zip(t.column_names, t.columns, strict=True))) for t in tables)
        return [fact for table in whole for fact in to_structs(table, Fact)]

    def facts(self) -> Iterator[Fact]:
        for batch in self.batches():
            yield from to_structs(batch, Fact)
