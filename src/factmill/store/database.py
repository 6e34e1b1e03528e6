"""DuckDB over Parquet files, with bounded memory."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from factmill.model.errors import FactmillError
from factmill.store.files import is_local

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

MEMORY_LIMIT = "600MB"
"""Larger sorts and joins spill to the temporary folder."""


@contextmanager
def database(
    threads: int = 2, *, folder: Path | None = None, ordered: bool = True
) -> Iterator["duckdb.DuckDBPyConnection"]:
    """It spills into `folder`, else the temporary one. Unless `ordered`, rows may change places."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix="factmill-", dir=folder) as spill:
        config = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill,
            "threads": str(threads),
            "preserve_insertion_order": str(ordered),
            "autoinstall_known_extensions": "false",
        }
        with duckdb.connect(config=dict(config)) as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                yield connection
            except duckdb.IOException as error:
                raise OSError(str(error)) from None
            except duckdb.OutOfMemoryException:
                raise FactmillError("sorting ran out of memory or disk space: free some space") from None
            except RuntimeError as error:
                # This is how DuckDB reports Ctrl-C.
                if "Query interrupted" in str(error):
                    raise KeyboardInterrupt from None
                raise


def add_view(
    connection: "duckdb.DuckDBPyConnection", name: str, files: Sequence[Path], schema: "pa.Schema"
) -> None:
    """Make the files, of which there may be none, one table."""
    if not files:
        connection.register(name, schema.empty_table())
    elif is_local(files[0]):
        import glob

        paths = [glob.escape(str(file)) for file in files]
        connection.read_parquet(paths, hive_partitioning=False).create_view(name)
    else:
        import pyarrow.dataset

        paths = [file.path for file in files]  # type: ignore[attr-defined]
        connection.register(name, pyarrow.dataset.dataset(paths, schema, filesystem=files[0].fs))  # type: ignore[attr-defined]
