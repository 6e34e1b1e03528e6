"""The tables that the steps of identity share, cut into partitions that are worked on apart.

A row lies in the partition of its first column. An IRI and its `hash` lie in the same one. So a step may
join and group by first columns as if it had all rows. To join on a column whose values can be very common,
it asks: it sends the distinct values with `here()`, and the next step sends the answers back there.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from factmill.engine.core import Engine
from factmill.identity.partition import Database, Partition

if TYPE_CHECKING:
    import duckdb

T = TypeVar("T")
R = TypeVar("R")

TASK_ROWS = 500_000
"""The most rows that are in memory on their way into or out of DuckDB, which spills the others."""


class Tables(Database):
    """As they are in a small job: one partition, in the main process. See `shuffle` for a large one.

    A step names the tables that it `reads`, and those that it `spends`, which are emptied after it.
    Of a table of the main process, every partition reads all rows.
    """

    def __init__(self, connection: "duckdb.DuckDBPyConnection", engine: Engine | None) -> None:
        super().__init__(connection)
        self._engine = engine

    def declare(self, table: str, columns: str) -> None:
        """A table that several steps send to, or perhaps none."""
        self.run(f"CREATE TABLE {table} ({columns})")

    def size(self, table: str) -> int:
        return self.number(f"SELECT count(*) FROM {table}")

    def clear(self, tables: str) -> None:
        for table in tables.split():
            self.run(f"CREATE OR REPLACE TABLE {table} AS FROM {table} LIMIT 0")

    def each(self, step: Callable[[Partition], R], *, reads: str = "", spends: str = "") -> list[R]:
        """Run a step on every partition. It must not count on seeing the rows that it sends."""
        results = self._each(step, f"{reads} {spends}".split())
        self.clear(spends)
        return results

    def send(self, table: str, sql: str, *parameters: Any, reads: str = "", spends: str = "") -> None:
        """A step that only sends the rows of one query."""
        self.each(partial(_send_rows, table, sql, parameters), reads=reads, spends=spends)

    def collect(self, table: str, sql: str, *parameters: Any, reads: str = "", spends: str = "") -> None:
        """A step that only reports the rows of one query."""
        self.each(partial(_collect_rows, table, sql, parameters), reads=reads, spends=spends)

    def scan(self, step: Callable[[Partition], None], *, reads: str = "") -> None:
        """Run a step on each share of the claims, which lie in no order; see `Database.open_claims`."""
        self._here(step)

    def extract(self, table: str, sql: str, *parameters: Any) -> None:
        """A scan that only sends the rows of one query."""
        self.scan(partial(_send_rows, table, sql, parameters))

    def spread(self, step: Callable[[Partition, T], None], tasks: Iterable[T]) -> None:
        """Run a step that brings rows in, once for each task."""
        for task in tasks:
            self._here(step, task)

    def _each(self, step: Callable[[Partition], R], tables: Sequence[str]) -> list[R]:
        return [self._here(step)]

    def _here(self, step: Callable[..., R], *arguments: Any) -> R:
        with self.connection.cursor() as cursor:
            partition = Partition(cursor, engine=self._engine)
            result = step(partition, *arguments)
            partition.close()
        return result


def _send_rows(table: str, sql: str, parameters: Sequence[Any], here: Partition) -> None:
    here.send(table, sql, *parameters)


def _collect_rows(table: str, sql: str, parameters: Sequence[Any], here: Partition) -> None:
    here.report(table, sql, *parameters)
