"""The tables of a large job. They lie in scratch files, and each partition of a step is a task."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pyarrow as pa
from numpy.typing import NDArray

from factmill.engine import heaps
from factmill.engine.core import Engine
from factmill.engine.heaps import Heaps, Piece
from factmill.identity.partition import LABEL, Partition
from factmill.identity.tables import TASK_ROWS, Tables
from factmill.store.database import database
from factmill.store.files import is_local

if TYPE_CHECKING:
    import duckdb

T = TypeVar("T")
R = TypeVar("R")

_TO = "to_partition"
_KEY = "if(typeof(#1) = 'VARCHAR', hash(#1), #1::UBIGINT)"
_JOINS_AS_WRITTEN = "SET disabled_optimizers = 'join_order,build_side_probe_side'"
"""DuckDB knows nothing of the size of rows that it reads where they lie. The smaller side stands second."""


class Shares(NamedTuple):
    """The claims, as the tasks of a scan read them."""

    files: Sequence[Sequence[Path]]
    superseded: Sequence[str]


class _Task(NamedTuple):
    number: int
    pieces: Mapping[str, Sequence[Piece]]
    arguments: tuple[Any, ...] = ()


class _Sent(NamedTuple):
    table: str
    pieces: dict[int, Piece]
    arrived: bool
    """Each piece is for one partition. Otherwise they must be dealt on."""


@dataclass
class _Outcome:
    schemas: dict[str, pa.Schema]
    sent: list[_Sent] = field(default_factory=list)
    reported: list[tuple[str, pa.Table]] = field(default_factory=list)
    result: Any = None


@dataclass(frozen=True)
class _Pass:
    func: Callable[..., Any]
    """The step. Under this name, as in a `partial`, Spark's list of jobs finds what to call it."""
    count: int
    folder: Path
    schemas: Mapping[str, pa.Schema]
    whole: Mapping[str, pa.Table]

    def __call__(self, task: _Task) -> _Outcome:
        with database(1, folder=self.folder if is_local(self.folder) else None) as connection:
            here = _Sender(connection, task.number, self)
            for table, rows in self.whole.items():
                here.keep(table, rows)
            for table, pieces in task.pieces.items():
                here.receive(table, pieces)
            here.outcome.result = self.func(here, *task.arguments)
        return here.outcome


class _Sender(Partition):
    def __init__(self, connection: "duckdb.DuckDBPyConnection", number: int, within: _Pass) -> None:
        super().__init__(connection, number)
        self.run(_JOINS_AS_WRITTEN)
        self._pass = within
        self.outcome = _Outcome({})

    def receive(self, table: str, pieces: Sequence[Piece]) -> None:
        """Rows that fit in memory are read where they lie. More are copied into DuckDB, which can spill."""
        sizes = [piece.rows for piece in pieces]
        if sum(sizes) <= 2 * TASK_ROWS:
            rows = heaps.load_pieces(pieces) if pieces else self._pass.schemas[table].empty_table()
            self.connection.from_arrow(rows.drop_columns(_TO)).create_view(table)
        else:
            for some in heaps.batches(pieces, sizes, TASK_ROWS):
                self.keep(table, heaps.load_pieces(some).drop_columns(_TO))

    def send(self, table: str, sql: str, *parameters: Any) -> None:
        addressed = f"SELECT *, ({_KEY} % {self._pass.count})::INT AS {_TO} FROM ({sql})"
        reader = self.connection.sql(addressed, params=parameters).to_arrow_reader(TASK_ROWS)
        schema = self._pass.schemas.get(table) or self.outcome.schemas.setdefault(table, reader.schema)
        for batch in reader:
            rows = pa.Table.from_arrays(batch.columns, schema.names).cast(schema)
            to = _partition_of(rows)
            width = 1 if to.min() == to.max() else heaps.widths(self._pass.count)[0]
            # A task that is run twice must not write over what its first run has reported.
            file = self._pass.folder / f"{table}-{secrets.token_hex(8)}.arrow"
            self.outcome.sent.append(_Sent(table, heaps.deal(rows, to // width, file), width == 1))

    def report(self, table: str, sql: str, *parameters: Any) -> None:
        self.outcome.reported.append((table, self.arrow(sql, *parameters)))


class ShuffledTables(Tables):
    def __init__(
        self,
        connection: "duckdb.DuckDBPyConnection",
        engine: Engine,
        claims: Shares,
        count: int,
        folder: Path,
    ) -> None:
        """`count` partitions, in a folder that all workers can reach."""
        super().__init__(connection, None)
        self._workers, self._claims, self._count, self._folder = engine, claims, count, folder
        self._schemas: dict[str, pa.Schema] = {}
        self._heaps: dict[str, Heaps] = {}

    def declare(self, table: str, columns: str) -> None:
        super().declare(table, f"{columns}, {_TO} INT")
        self._schemas[table] = self.arrow(f"FROM {table}").schema
        self.run(f"DROP TABLE {table}")

    def size(self, table: str) -> int:
        return sum(piece.rows for pieces in self._heaps.get(table, {}).values() for piece in pieces)

    def clear(self, tables: str) -> None:
        for table in tables.split():
            if table in self._schemas:
                heaps.remove_pieces(self._heaps.pop(table, {}))
            else:
                super().clear(table)

    def scan(self, step: Callable[[Partition], None], *, reads: str = "") -> None:
        whole = {table: self.arrow(f"FROM {table}") for table in reads.split()}
        tasks = [_Task(0, {}, (files,)) for files in self._claims.files]
        self._run(partial(_scan_claims, self._claims.superseded, step), whole, tasks)

    def spread(self, step: Callable[[Partition, T], None], tasks: Iterable[T]) -> None:
        self._run(step, {}, (_Task(0, {}, (task,)) for task in tasks))

    def _each(self, step: Callable[[Partition], R], tables: Sequence[str]) -> list[R]:
        whole = {table: self.arrow(f"FROM {table}") for table in tables if table not in self._schemas}
        cut = {table: self._heaps.get(table, {}) for table in tables if table not in whole}
        tasks = [_Task(n, {table: cut[table].get(n, []) for table in cut}) for n in range(self._count)]
        return self._run(step, whole, tasks)

    def _run(self, step: Callable[..., R], whole: Mapping[str, pa.Table], tasks: Iterable[_Task]) -> list[R]:
        work = _Pass(step, self._count, self._folder, dict(self._schemas), whole)
        results = []
        on_the_way: dict[str, list[dict[int, Piece]]] = {}
        for outcome in self._workers.map(work, tasks, label=LABEL):
            results.append(outcome.result)
            self._schemas |= outcome.schemas
            for table, rows in outcome.reported:
                self.keep(table, rows)
            for table, pieces, arrived in outcome.sent:
                if arrived:
                    self._add(table, heaps.gathered([pieces]))
                else:
                    on_the_way.setdefault(table, []).append(pieces)
        for table, dealt in on_the_way.items():
            stem = self._folder / f"{table}-{secrets.token_hex(8)}"
            self._add(
                table, heaps.deal_on(heaps.gathered(dealt), self._count, _partition_of, stem, self._workers)
            )
        return results

    def _add(self, table: str, arrived: Heaps) -> None:
        for number, pieces in arrived.items():
            self._heaps.setdefault(table, {}).setdefault(number, []).extend(pieces)


def _scan_claims(
    superseded: Sequence[str], step: Callable[[Partition], None], here: Partition, files: Sequence[Path]
) -> None:
    here.open_claims(files, superseded)
    step(here)


def _partition_of(rows: pa.Table) -> NDArray[Any]:
    return rows[_TO].to_numpy()  # type: ignore[no-any-return]
