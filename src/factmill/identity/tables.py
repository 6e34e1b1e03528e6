"""The tables that the steps of identity share. DuckDB spills what does not fit in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
from msgspec import structs

from factmill.engine.core import Engine
from factmill.kb import roles
from factmill.kb.clusters import Merge
from factmill.model.vocab import LDIF, OWL_SAME_AS
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore
from factmill.store.database import add_view
from factmill.store.files import is_local

if TYPE_CHECKING:
    import duckdb

T = TypeVar("T")
R = TypeVar("R")
Rows = list[tuple[Any, ...]]

BATCH = 5000
NOT_DESCRIBING = [*roles.TYPES, OWL_SAME_AS, roles.DIFFERENT_FROM]
"""Types and links often lie in a graph of their own, which is no source of the subject."""

_FEW_TASKS = 3
"""So few are done sooner in this process than workers could get ready for them."""
_CLAIMS = f"""
claim AS SELECT subject, predicate, object, datatype, language, unit, precision, source, confidence
FROM stored WHERE NOT node AND graph <> '{LDIF}provenance' AND document NOT IN (SELECT key FROM superseded)
"""
_TABLES = """
CREATE TABLE node AS SELECT DISTINCT subject AS iri FROM stored WHERE node;
CREATE TABLE merge (subject TEXT, other TEXT, "by" TEXT, score DOUBLE, evidence TEXT, outcome TEXT);
CREATE TABLE different (iri TEXT, other TEXT);
CREATE TABLE in_kb (iri TEXT);
CREATE TABLE key (iri TEXT, property TEXT, value TEXT);
CREATE TABLE linked_name (iri TEXT, name TEXT);
CREATE TABLE link (subject TEXT, canonical TEXT);
CREATE TABLE alias (predicate TEXT, property TEXT);
"""
_VOICES = """
CREATE TABLE voice AS SELECT DISTINCT subject AS iri, source FROM claim WHERE NOT list_contains(?, predicate)
"""


class Tables:
    """The tables are:

    - `claim`: the current claims about entities; `node`: the subjects that are never merged
    - `voice`: which sources describe which subject; `in_kb`: the IRIs that the KB writes
    - `key`: normalised key values; `alias`: properties to read as another
    - `linked_name`: the names of what owl:sameAs joins; `earlier`: the subjects of the last run
    - `merge`: proposals; `different`: pairs to keep apart; `link`: the result
    """

    def __init__(
        self,
        connection: "duckdb.DuckDBPyConnection",
        claims: ClaimStore,
        earlier: Sequence[Path],
        engine: Engine | None,
    ) -> None:
        self.connection, self._engine = connection, engine
        add_view(connection, "stored", claims.files, CLAIM_SCHEMA)
        add_view(connection, "earlier", earlier, pa.schema([("subject", pa.string())]))
        connection.register("superseded", pa.table({"key": pa.array(claims.superseded(), pa.string())}))
        # Many steps read the claims, so those on another machine are fetched once.
        connection.execute(f"CREATE {'VIEW' if all(map(is_local, claims.files)) else 'TABLE'} {_CLAIMS}")
        connection.execute(_TABLES)
        self.run(_VOICES, NOT_DESCRIBING)

    def run(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, parameters).fetchall()

    def number(self, sql: str, *parameters: Any) -> int:
        return int(self.run(sql, *parameters)[0][0] or 0)

    def batches(self, sql: str, *parameters: Any) -> Iterator[Rows]:
        """A query's rows, while other statements run. It cannot read `claim`: copy what it needs first."""
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            while rows := cursor.fetchmany(BATCH):
                yield rows

    def rows(self, sql: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        return (row for batch in self.batches(sql, *parameters) for row in batch)

    def arrow(self, sql: str, *parameters: Any) -> pa.Table:
        return self.connection.sql(sql, params=parameters).to_arrow_table()

    def map(self, function: Callable[[T], R], tasks: Iterable[T], label: str = "") -> Iterator[R]:
        """On the engine, if there are enough tasks. How work is cut into tasks must not depend on that."""
        remaining = iter(tasks)
        first = list(islice(remaining, _FEW_TASKS + 1))
        if self._engine is None or len(first) <= _FEW_TASKS:
            return map(function, chain(first, remaining))
        return self._engine.map(function, chain(first, remaining), label=label)

    def fill(self, table: str, function: Callable[[Rows], Rows], sql: str, *parameters: Any) -> None:
        """Insert what the workers make of each batch of a query's rows."""
        made = self.map(function, self.batches(sql, *parameters), "looking up subjects")
        self.insert(table, chain.from_iterable(made))

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, 10 * BATCH)):
            self.append(table, as_table(batch))

    def append(self, table: str, rows: pa.Table) -> None:
        if len(rows):
            self.connection.from_arrow(rows).insert_into(table)

    def propose(self, merges: Iterable[Merge]) -> None:
        self.insert("merge", map(structs.astuple, merges))

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        """The statements of one property of an ontology."""
        sql = "SELECT DISTINCT subject, object FROM claim WHERE predicate = ? AND datatype = '' ORDER BY ALL"
        return self.run(sql, predicate)


def as_table(rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = [pa.array(column) for column in zip(*rows, strict=True)]
    return pa.table(columns, [f"c{i}" for i in range(len(columns))])


def as_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)
