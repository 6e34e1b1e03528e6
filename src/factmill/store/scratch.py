"""Files that carry tables from one pass to the next.

Arrow's own format is several times as fast as Parquet for a file that is read once.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from factmill.store.files import replacing

Place = tuple[Path, int, int]
"""A file, and the offset and size of one table in it."""


def save_parts(tables: Iterable[pa.Table], path: Path) -> list[tuple[int, int]]:
    """Several tables in one file. Returns the offset and size of each."""
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    places, offset = [], 0
    with replacing(path) as stream:
        for table in tables:
            with pa.ipc.new_stream(stream, table.schema, options=options) as writer:
                writer.write_table(table)
            places.append((offset, stream.tell() - offset))
            offset = stream.tell()
    return places


def load_parts(places: Sequence[Place]) -> list[pa.Table]:
    is_async = getattr(getattr(places[0][0], "fs", None), "async_impl", False)
    return [*map(_unpacked, _at_once(places) if is_async else _one_by_one(places))]


def save_table(table: pa.Table, path: Path) -> None:
    save_parts([table], path)


def load_table(path: Path) -> pa.Table:
    return _unpacked(path.read_bytes())


def _one_by_one(places: Sequence[Place]) -> Iterator[bytes]:
    for path, offset, size in places:
        with path.open("rb") as stream:
            stream.seek(offset)
            yield stream.read(size)


def _at_once(places: Sequence[tuple[Any, int, int]]) -> Iterator[bytes]:
    """All are asked for at once. An opened file would read ahead, into the tables of other tasks."""
    paths, starts, ends = zip(*((path.path, at, at + size) for path, at, size in places), strict=True)
    for data in places[0][0].fs.cat_ranges(list(paths), list(starts), list(ends)):
        if isinstance(data, Exception):
            raise data
        yield data


def _unpacked(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
