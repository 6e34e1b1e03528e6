"""Parquet files, local or on an object store, and Structs as Arrow tables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct, inspect, structs

from factmill.store.files import is_local, replacing

S = TypeVar("S", bound=Struct)

BATCH_ROWS = 32_768
_SIMPLE = {
    inspect.StrType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
}


@cache
def schema_of(kind: type[Struct]) -> pa.Schema:
    """One column for each field."""
    return pa.schema(list(_arrow_type(inspect.type_info(kind))))


def _arrow_type(info: inspect.Type) -> pa.DataType:
    if isinstance(info, inspect.StructType):
        return pa.struct([(field.name, _arrow_type(field.type)) for field in info.fields])
    if isinstance(info, inspect.UnionType):
        return _arrow_type(info.types[0])
    if isinstance(info, inspect.ListType):
        return pa.list_(_arrow_type(info.item_type))
    if isinstance(info, inspect.DictType):
        return pa.map_(_arrow_type(info.key_type), _arrow_type(info.value_type))
    return _SIMPLE[type(info)]


def to_table(rows: Sequence[Struct], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_arrays([_column(rows, field) for field in schema], schema=schema)


def _column(rows: Sequence[Struct], field: pa.Field) -> pa.Array:
    values = list(map(attrgetter(field.name), rows))
    if (
        not field.type.num_fields
        and values
        and values[0] is values[-1]
        and values.count(values[0]) == len(values)
    ):
        return pa.repeat(pa.scalar(values[0], field.type), len(values))
    if not pa.types.is_list(field.type):
        return pa.array(values, field.type)
    offsets = [0]
    for items in values:
        offsets.append(offsets[-1] + len(items))
    flat = [item for items in values for item in items]
    fields = list(field.type.value_type)
    items = pa.StructArray.from_arrays([_column(flat, inner) for inner in fields], fields=fields)
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items, field.type)


def completed(columns: Mapping[str, Any], kind: type[Struct]) -> pa.Table:
    """A table with a column for each field. Those not given, also inside lists, hold the field's default."""
    size = len(next(iter(columns.values())))
    schema = schema_of(kind)
    arrays = []
    for field, typed in zip(structs.fields(kind), schema, strict=True):
        column = columns.get(field.name)
        if column is None and pa.types.is_list(typed.type):
            offsets = pa.repeat(pa.scalar(0, pa.int32()), size + 1)
            column = pa.ListArray.from_arrays(offsets, pa.nulls(0, typed.type.value_type), typed.type)
        elif column is None:
            default = None if field.required else field.default
            column = pa.repeat(pa.scalar(default, typed.type), size)
        elif pa.types.is_list(typed.type) and column.type != typed.type:
            column = _completed_items(column, get_args(field.type)[0], typed.type)
        arrays.append(column)
    return pa.table(arrays, schema=schema)


def _completed_items(lists: pa.Array, kind: type[Struct], wanted: pa.DataType) -> pa.Array:
    lists = _whole(lists)
    given = dict(zip((field.name for field in lists.type.value_type), lists.values.flatten(), strict=True))
    columns = [_whole(column) for column in completed(given, kind).columns]
    items = pa.StructArray.from_arrays(columns, fields=list(wanted.value_type))
    return pa.ListArray.from_arrays(lists.offsets, items, wanted)


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def to_structs(table: pa.Table | pa.RecordBatch, kind: type[S]) -> list[S]:
    """The table's rows. Fields that it has no column for keep their defaults."""
    names = table.schema.names
    if tuple(names) == kind.__struct_fields__[: len(names)] and not any(
        t.num_fields for t in table.schema.types
    ):
        return list(
            map(
                kind,
                *(
                    column.to_numpy(zero_copy_only=False).tolist()
                    if pa.types.is_string(column.type)
                    else column.to_pylist()
                    for column in table.columns
                ),
            )
        )
    return msgspec.convert(table.to_pylist(maps_as_pydicts="lossy"), list[kind])  # type: ignore[valid-type]


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    with pa.OSFile(str(path)) if is_local(path) else path.open("rb") as stream:
        yield pq.ParquetFile(stream)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with open_parquet(path) as file:
        return file.read(columns, use_threads=False)


def read_batches(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    with open_parquet(path) as file:
        yield from file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False)


def count_rows(path: Path) -> int:
    with open_parquet(path) as file:
        return int(file.metadata.num_rows)


@contextmanager
def parquet_writer(path: Path, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    """Each `write_table` on it starts a new row group. The file appears only when the block ends well."""
    with replacing(path) as stream, pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        yield writer


def write_table(table: pa.Table, path: Path, row_group_size: int | None = None) -> None:
    with parquet_writer(path, table.schema) as writer:
        writer.write_table(table, row_group_size)


class RowWriter:
    """Takes Structs as they come and writes them a row group at a time."""

    def __init__(self, writer: pq.ParquetWriter, rows: int = BATCH_ROWS) -> None:
        self._writer, self._limit = writer, rows
        self._rows: list[Any] = []

    def add(self, rows: Sequence[Struct]) -> None:
        self._rows += rows
        if len(self._rows) >= self._limit:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._writer.write_table(to_table(self._rows, self._writer.schema))
            self._rows = []


@contextmanager
def row_writer(path: Path, schema: pa.Schema, rows: int = BATCH_ROWS) -> Iterator[RowWriter]:
    with parquet_writer(path, schema) as writer:
        buffered = RowWriter(writer, rows)
        yield buffered
        buffered.flush()


def matching_rows(files: Sequence[Path], column: str, values: Collection[str]) -> Iterator[pa.Table]:
    """The rows whose `column` holds one of the values. Other columns are read only where there are any."""
    import pyarrow.compute as pc

    wanted = pa.array(list(values), pa.string())
    for path in files if values else ():
        with open_parquet(path) as file:
            for group in range(file.num_row_groups):
                mask = pc.is_in(file.read_row_group(group, [column], use_threads=False)[column], wanted)
                if pc.any(mask).as_py():
                    yield file.read_row_group(group, use_threads=False).filter(mask)
