"""Scratch space for a build: rows are spooled to disk, and DuckDB joins and sorts them there."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

BATCH = 20_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """A build makes millions of objects and no cycles, and Python would spend a sixth of its time looking."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def arrow_table(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    return pa.table([[row[column] for row in rows] for column in range(len(schema))], schema=schema)


class Workspace:
    def __init__(self, folder: Path, connection: duckdb.DuckDBPyConnection) -> None:
        self.folder = folder
        self.db = connection
        self.fit_memory(0)

    def fit_memory(self, claims: int) -> None:
        """DuckDB takes all it is allowed, but needs a little more to merge a very large sort."""
        self.db.execute(f"SET memory_limit = '{300 if claims < 5_000_000 else 700}MB'")

    def run(self, statement: str, **parameters: Any) -> None:
        self.db.execute(statement, parameters)

    def save(self, name: str, query: str, **parameters: Any) -> None:
        """Keep a query's result on disk, as the view `name`. The query may read the view it replaces."""
        path = self.new_file(name)
        self.run(f"COPY ({query}) TO $path (FORMAT parquet)", path=str(path), **parameters)
        self.view(name, path)

    def new_file(self, name: str) -> Path:
        return self.folder / f"{name}-{len(list(self.folder.iterdir()))}.parquet"

    def view(self, name: str, path: Path) -> None:
        self.db.read_parquet(str(path), hive_partitioning=False).create_view(name)

    def rows(self, query: str, **parameters: Any) -> Iterator[Any]:
        with self.db.cursor() as cursor:
            cursor.execute(query, parameters)
            while batch := cursor.fetchmany(BATCH):
                yield from batch

    def batches(self, query: str, size: int, **parameters: Any) -> Iterator[pa.RecordBatch]:
        with self.db.cursor() as cursor:
            yield from cursor.sql(query, params=parameters).to_arrow_reader(size)

    def has_rows(self, query: str) -> bool:
        return bool(list(self.rows(f"{query} LIMIT 1")))

    def load(self, name: str, schema: pa.Schema, rows: Iterable[Sequence[Any]]) -> None:
        spool = Spool(self, name, schema)
        for row in rows:
            spool.add(row)
        spool.close()


class Spool:
    """Rows that become the view `name` on closing."""

    def __init__(self, workspace: Workspace, name: str, schema: pa.Schema) -> None:
        self._workspace = workspace
        self._name = name
        self._schema = schema
        self._path = workspace.new_file(name)
        self._writer = pq.ParquetWriter(self._path, schema)
        self._rows: list[Sequence[Any]] = []

    def add(self, row: Sequence[Any]) -> None:
        self._rows.append(row)
        if len(self._rows) >= 3 * BATCH:
            self._flush()

    def add_batch(self, batch: pa.RecordBatch | pa.Table) -> None:
        self._writer.write(batch.select(self._schema.names).cast(self._schema))

    def _flush(self) -> None:
        if self._rows:
            self._writer.write(arrow_table(self._rows, self._schema))
            self._rows = []

    def close(self) -> None:
        self._flush()
        self._writer.close()
        self._workspace.view(self._name, self._path)
