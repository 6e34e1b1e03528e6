"""Changing some of a run's claims, a file at a time on the engine."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from factmill.model.claim import Claim
from factmill.pipeline.stage import Stage
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore
from factmill.store.parquet import parquet_writer, read_batches, to_structs, to_table


def rewrite_files(
    claims: ClaimStore, stage: Stage, rewrite: Callable[[tuple[Path, Path]], Path], folder: str, label: str
) -> ClaimStore:
    """`rewrite` gets a file and a place for its new version, and returns the one that is to be used."""
    pairs = [(file, stage.work / folder / f"{n}.claims.parquet") for n, file in enumerate(claims.files)]
    return replace(claims, files=list(stage.engine.map(rewrite, pairs, label=label)))


def write_changed(
    source: Path,
    target: Path,
    choose: Callable[[pa.RecordBatch], pa.Array],
    change: Callable[[list[Claim]], Iterable[Claim]],
) -> Path:
    """Copy a file with the chosen claims changed. Only those are made into objects."""
    with parquet_writer(target, CLAIM_SCHEMA) as writer:
        for batch in read_batches(source):
            chosen = choose(batch)
            changed = list(change(to_structs(batch.filter(chosen), Claim)))
            writer.write_table(pa.Table.from_batches([batch.filter(pc.invert(chosen))]))
            writer.write_table(to_table(changed, CLAIM_SCHEMA))
    return target
