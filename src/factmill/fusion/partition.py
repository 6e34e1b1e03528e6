"""The first pass: apply identity links and dates to the claims, and deal them into buckets by subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.engine.core import Engine
from factmill.engine.heaps import (
    Heaps,
    Piece,
    batches,
    deal,
    deal_on,
    gathered,
    hashes,
    load_pieces,
    remove_pieces,
    widths,
)
from factmill.fusion.arrays import Array
from factmill.fusion.lookup import Lookup, RowGroup, row_groups
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.times import UPDATES, last_updates
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS
from factmill.store.claims import CLAIM_SCHEMA, current_batches
from factmill.store.parquet import read_batches

BUCKET_CLAIMS = 200_000
"""What a bucket holds on average. It bounds a worker's memory."""
_TASK_CLAIMS = 400_000

LINKS = ("subject", "canonical")
_LINK = Claim("", OWL_SAME_AS, "", dataset="identity", graph="urn:factmill:identity", source="identity")


def bucket_count(claims: int) -> int:
    """It depends on nothing but the number of claims."""
    return claims // BUCKET_CLAIMS + 1


def link_lookup(links: Path | None, folder: Path) -> Lookup:
    return Lookup(row_groups([links] if links else []), LINKS, folder / "links")


def names_in(columns: Sequence[str], files: Sequence[Path]) -> pa.Array:
    """The distinct texts in these columns of claim files."""
    found = [pc.unique(c) for file in files for batch in read_batches(file, columns) for c in batch.columns]
    return pc.unique(pa.chunked_array(found, pa.string()))


class _Task(NamedTuple):
    number: int
    files: list[Path]
    links: list[Piece]
    updates: list[Piece]


@dataclass(frozen=True)
class Partitioner:
    folder: Path
    buckets: int
    renamed: Mapping[str, str]
    superseded: Sequence[str] = ()
    keep_provenance: bool = False
    """Statements about graphs are indicators, and facts only where values stay in their graphs."""

    def run(
        self,
        files: Sequence[Path],
        sizes: Sequence[int],
        links: Path | None,
        updates: Sequence[Path],
        engine: Engine,
    ) -> Heaps:
        """The pieces of each bucket that has any. `updates` are files of `times.UPDATES`."""
        tasks = list(batches(files, sizes, _TASK_CLAIMS))
        heaps = self._first_round(tasks, links, updates, widths(self.buckets)[0], engine)
        return deal_on(heaps, self.buckets, self._bucket_of, self.folder / "pieces", engine)

    def _first_round(
        self, files: list[list[Path]], links: Path | None, updates: Sequence[Path], width: int, engine: Engine
    ) -> Heaps:
        merging = link_lookup(links, self.folder)
        dating = Lookup(row_groups(updates), UPDATES.names, self.folder / "dates")
        merged = merging.shares(files, partial(names_in, ["subject", "object"]), engine)
        dated = dating.shares(files, partial(names_in, ["graph", "document"]), engine)
        tasks = [_Task(n, part, merged.get(n, []), dated.get(n, [])) for n, part in enumerate(files)]
        dealt = list(engine.map(partial(self._deal_files, width), tasks, label="Partitioning"))
        remove_pieces(merged)
        remove_pieces(dated)
        if groups := list(enumerate(merging.groups, len(tasks))):
            dealt += engine.map(partial(self._deal_links, width), groups, label="Partitioning")
        return gathered(dealt)

    def _deal_files(self, width: int, task: _Task) -> dict[int, Piece]:
        table, links = self._read(task.files), load_pieces(task.links) if task.links else None
        if not self.keep_provenance:
            table = _without_refused_links(table, links)
        updated = last_updates(table, load_pieces(task.updates) if task.updates else None)
        return self._deal(
            aligned(table, links, self.renamed).append_column("updated", updated), width, task.number
        )

    def _deal_links(self, width: int, task: tuple[int, RowGroup]) -> dict[int, Piece]:
        """Each link is a claim too."""
        links = task[1].read(LINKS)
        table = aligned(_link_claims(links), links, self.renamed)
        return self._deal(table.append_column("updated", last_updates(table, None)), width, task[0])

    def _deal(self, table: pa.Table, width: int, number: int) -> dict[int, Piece]:
        """Into heaps of `width` buckets each."""
        return deal(table, self._bucket_of(table) // width, self.folder / f"pieces-{width}-{number:05}.arrow")

    def _bucket_of(self, claims: pa.Table) -> Array:
        return hashes(claims["subject"]) % self.buckets if self.buckets > 1 else np.zeros(len(claims))

    def _read(self, files: list[Path]) -> pa.Table:
        old = pa.array(self.superseded, pa.string())
        found = [batch for file in files for batch in current_batches(file, old)]
        return pa.Table.from_batches(
            found if self.keep_provenance else map(_without_provenance, found), CLAIM_SCHEMA
        )


def _without_provenance(claims: pa.RecordBatch) -> pa.RecordBatch:
    kept = pc.not_equal(claims["graph"], PROVENANCE_GRAPH)
    return claims.filter(kept) if kept.false_count else claims


def _link_claims(links: pa.Table) -> pa.Table:
    given = {"subject": links["canonical"], "object": links["subject"]}
    blank = structs.asdict(_LINK)
    columns = [
        given[f.name].cast(f.type)
        if f.name in given
        else pa.repeat(pa.scalar(blank[f.name], f.type), len(links))
        for f in CLAIM_SCHEMA
    ]
    return pa.Table.from_arrays(columns, schema=CLAIM_SCHEMA)


def _without_refused_links(claims: pa.Table, links: pa.Table | None) -> pa.Table:
    """As a fact, an owl:sameAs that identity refused would merge its two ends in whatever loads the graph."""
    stated = pc.and_(pc.equal(claims["predicate"], OWL_SAME_AS), pc.equal(claims["datatype"], ""))
    if not pc.any(stated).as_py():
        return claims
    ends = [claims["subject"], claims["object"]]
    if links:
        ends = [_replaced(end, links["subject"], links["canonical"]) for end in ends]
    return claims.filter(pc.invert(pc.and_not(pc.and_(stated, pc.not_equal(*ends)), claims["node"])))


def aligned(claims: pa.Table, links: pa.Table | None, renamed: Mapping[str, str]) -> pa.Table:
    """Claims about canonical IRIs. `own_subject` and `own_object` hold what the source wrote, if other.

    `to_node` marks those whose value is a row, offer or other node.
    """
    subject, predicate, value = claims["subject"], claims["predicate"], claims["object"]
    if renamed:
        predicate = _replaced(predicate, pa.array(renamed), pa.array(renamed.values()))
    if links:
        merged = _replaced(subject, links["subject"], links["canonical"])
        new_subject = pc.if_else(claims["node"], subject, merged)
        is_iri = pc.equal(claims["datatype"], "")
        new_value = pc.if_else(is_iri, _replaced(value, links["subject"], links["canonical"]), value)
        # A link within one cluster becomes evidence for the link from the canonical IRI to its other end.
        within = pc.and_(pc.equal(predicate, OWL_SAME_AS), pc.equal(new_subject, new_value))
        other_end = pc.if_else(pc.equal(value, new_value), subject, value)
        subject, value = new_subject, pc.if_else(within, other_end, new_value)
    columns = dict(zip(claims.column_names, claims.columns, strict=True))
    for name, column in (("subject", subject), ("object", value)):
        own = pc.if_else(pc.equal(column, claims[name]), None, claims[name]) if links else None
        columns["own_" + name] = pa.nulls(len(claims), pa.string()) if own is None else own
    nodes = pc.unique(claims["subject"].filter(claims["node"]))
    columns["to_node"] = pc.is_in(claims["object"], nodes) if len(nodes) else claims["node"]
    return pa.table(columns | {"subject": subject, "predicate": predicate, "object": value})


def _replaced(column: pa.ChunkedArray, old: pa.Array, new: pa.Array) -> pa.ChunkedArray:
    return pc.coalesce(new.cast(pa.string()).take(pc.index_in(column, old.cast(pa.string()))), column)
