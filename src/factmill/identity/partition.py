"""What a step of identity works with: one partition of the tables, in DuckDB."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from factmill.engine.core import Engine
from factmill.model.vocab import LDIF
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.database import add_view
from factmill.store.files import is_local
from factmill.store.sorting import batched

if TYPE_CHECKING:
    import duckdb

T = TypeVar("T")
R = TypeVar("R")
Rows = list[tuple[Any, ...]]

BATCH = 5000
LABEL = "merging subjects"

_FEW_TASKS = 3
"""So few are done sooner in this process than workers could get ready for them."""
_OWN_TABLES_FIRST = "SET search_path = 'step,main'"
_STORED = """
stored AS SELECT subject, predicate, object, datatype, language, unit, precision, source, confidence,
                 node, graph, document FROM opened
"""
_CLAIMS = f"""
CREATE VIEW claim AS FROM stored
WHERE NOT node AND graph <> '{LDIF}provenance' AND document NOT IN (FROM superseded)
"""


class Database:
    def __init__(self, connection: "duckdb.DuckDBPyConnection") -> None:
        self.connection = connection

    def run(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, parameters).fetchall()

    def number(self, sql: str, *parameters: Any) -> int:
        return int(self.run(sql, *parameters)[0][0] or 0)

    def arrow(self, sql: str, *parameters: Any) -> pa.Table:
        return self.connection.sql(sql, params=parameters).to_arrow_table()

    def batches(self, sql: str, *parameters: Any) -> Iterator[Rows]:
        """A query's rows, while other statements run."""
        with self._cursor() as cursor:
            cursor.execute(sql, parameters)
            while rows := cursor.fetchmany(BATCH):
                yield rows

    def rows(self, sql: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(self.batches(sql, *parameters))

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        for batch in batched(rows, 10 * BATCH):
            self.append(table, as_table(batch))

    def append(self, table: str, rows: pa.Table) -> None:
        if len(rows):
            self.connection.from_arrow(rows).insert_into(table)

    def keep(self, table: str, rows: pa.Table) -> None:
        """Append the rows, to a new table if there is none."""
        self.connection.register("arriving", rows)
        self._keep(table, "FROM arriving")
        self.connection.unregister("arriving")

    def open_claims(self, files: Sequence[Path], superseded: Sequence[str]) -> None:
        """As `stored`, and the current claims about entities as `claim`."""
        self.keep("superseded", pa.table({"key": pa.array(superseded, pa.string())}))
        add_view(self.connection, "opened", files, CLAIM_SCHEMA)
        # Several queries read the claims, so those on another machine are fetched once.
        self.run(f"CREATE {'VIEW' if files and is_local(files[0]) else 'TABLE'} {_STORED}")
        self.run(_CLAIMS)

    def _keep(self, table: str, sql: str, *parameters: Any) -> None:
        known = "SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'main' AND table_name = ?"
        start = f"INSERT INTO main.{table}" if self.number(known, table) else f"CREATE TABLE main.{table} AS"
        self.run(f"{start} {sql}", *parameters)

    def _cursor(self) -> "duckdb.DuckDBPyConnection":
        return self.connection.cursor()


class Partition(Database):
    """The only partition of a small job, whose tables are all in the main process's database.

    The tables and macros that a step creates end with it. It passes rows on by `send` and `report`.
    In SQL, `here()` is the number of the partition, by which another can send an answer back.
    """

    def __init__(
        self, connection: "duckdb.DuckDBPyConnection", number: int = 0, engine: Engine | None = None
    ) -> None:
        super().__init__(connection)
        self._engine = engine
        self.run(f"CREATE SCHEMA step; {_OWN_TABLES_FIRST}; CREATE MACRO here() AS {number}")

    def close(self) -> None:
        self.run("RESET search_path; DROP SCHEMA step CASCADE")

    def send(self, table: str, sql: str, *parameters: Any) -> None:
        """Add a query's rows to a table, each in the partition of its first column."""
        self._keep(table, sql, *parameters)

    def report(self, table: str, sql: str, *parameters: Any) -> None:
        """Add a query's rows to a table of the main process."""
        self._keep(table, sql, *parameters)

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """The only partition has the workers to itself, and uses them if there are enough tasks."""
        remaining = iter(tasks)
        first = list(islice(remaining, _FEW_TASKS + 1))
        if self._engine is None or len(first) <= _FEW_TASKS:
            return map(function, chain(first, remaining))
        return self._engine.map(function, chain(first, remaining), label=LABEL)

    def fill(self, table: str, function: Callable[[Rows], Rows], sql: str, *parameters: Any) -> None:
        """Insert what the function makes of each batch of a query's rows."""
        self.insert(table, chain.from_iterable(self.map(function, self.batches(sql, *parameters))))

    def _cursor(self) -> "duckdb.DuckDBPyConnection":
        return self.connection.cursor().execute(_OWN_TABLES_FIRST)


def as_table(rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = [pa.array(column) for column in zip(*rows, strict=True)]
    return pa.table(columns, [f"c{i}" for i in range(len(columns))])


def as_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)
