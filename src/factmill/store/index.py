"""The index of a run with many files: which of them hold a subject, a name or a document."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from factmill.model.vocab import RDFS_LABEL, SCHEMA
from factmill.store.database import database
from factmill.store.facts import FactStore
from factmill.store.files import scratch_folder
from factmill.store.parquet import open_parquet, parquet_writer, read_batches

NAMING = (RDFS_LABEL, SCHEMA + "name")
FEW_FILES = 16
"""A run with no more has no index, since reading them all is as quick."""

_SCHEMA = pa.schema([("key", pa.string()), ("file", pa.string())])
_KEY_COLUMNS = {"claims": "subject", "documents": "key", "excerpts": "document"}
_GROUP_ROWS = 16_384


def name_key(name: str) -> str:
    """For a label, or the last part of an IRI."""
    return pc.utf8_lower(pa.scalar(name.replace("_", " "))).as_py()  # type: ignore[no-any-return]


def write_index(tables: Mapping[str, Mapping[str, Path]], path: Path) -> list[Path]:
    """`tables` holds each file by the name that it will have. Returns the index, if one is needed."""
    if sum(len(tables[table]) for table in (*_KEY_COLUMNS, "facts")) <= FEW_FILES:
        return []
    with scratch_folder() as folder, database() as db:
        with parquet_writer(folder / "keys.parquet", _SCHEMA) as unsorted:
            for table in (*_KEY_COLUMNS, "facts"):
                for name, file in tables[table].items():
                    keys = _keys(table, file)
                    unsorted.write_table(pa.table([keys, pa.repeat(name, len(keys))], _SCHEMA))
        with open_parquet(folder / "keys.parquet") as keyed, parquet_writer(path, _SCHEMA) as writer:
            db.register("keyed", pa.RecordBatchReader.from_batches(_SCHEMA, keyed.iter_batches()))
            for batch in db.sql("SELECT DISTINCT * FROM keyed ORDER BY ALL").to_arrow_reader(_GROUP_ROWS):
                writer.write_table(pa.Table.from_batches([batch]).cast(_SCHEMA))
    return [path]


def _keys(table: str, file: Path) -> pa.Array:
    found = []
    if table == "facts":
        for batch in FactStore([file]).batches(
            ["subject", "predicate", "object", "supporters.list.element.subject"]
        ):
            subjects = batch["subject"].unique()
            labels = batch["object"].filter(pc.is_in(batch["predicate"], pa.array(NAMING)))
            names = pa.concat_arrays([pc.replace_substring_regex(subjects, "^.*[/#]", ""), labels])
            stated = pc.list_flatten(batch["supporters"]).field("subject").unique()
            found += [subjects, stated, pc.utf8_lower(pc.replace_substring(names, "_", " "))]
    else:
        found += [batch.column(0).unique() for batch in read_batches(file, [_KEY_COLUMNS[table]])]
    return pa.chunked_array(found, pa.string()).unique()


def files_with(index: Sequence[Path], files: Sequence[Path], keys: Collection[str]) -> list[Path]:
    """Those of the files that may hold one of the keys."""
    if not index:
        return list(files)
    wanted, names = sorted(key.encode() for key in keys), set()
    with open_parquet(index[0]) as file:
        for group in range(file.num_row_groups):
            known = file.metadata.row_group(group).column(0).statistics
            if (
                known
                and known.has_min_max
                and not any(known.min_raw <= key <= known.max_raw for key in wanted)
            ):
                continue
            rows = file.read_row_group(group, use_threads=False)
            names.update(
                rows["file"].filter(pc.is_in(rows["key"], pa.array(wanted, pa.string()))).to_pylist()
            )
    return [path for path in files if path.name in names]
