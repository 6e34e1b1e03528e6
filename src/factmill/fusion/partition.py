"""The first pass: apply identity links to the claims and deal them into buckets by subject."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs
from xxhash import xxh3_64_intdigest

from factmill.engine.core import Engine
from factmill.fusion.arrays import Array, save_table, starts
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS
from factmill.store.claims import CLAIM_SCHEMA, current_batches
from factmill.store.parquet import read_table

BUCKET_CLAIMS = 200_000
"""What a bucket holds on average. It bounds a worker's memory."""
_TASK_CLAIMS = 400_000

_LINK = Claim("", OWL_SAME_AS, "", dataset="identity", graph="urn:factmill:identity", source="identity")


def bucket_count(claims: int) -> int:
    """It depends on nothing but the number of claims."""
    return claims // BUCKET_CLAIMS + 1


@dataclass(frozen=True)
class Partitioner:
    folder: Path
    buckets: int
    links: Path | None
    renamed: Mapping[str, str]
    superseded: Sequence[str] = ()
    keep_provenance: bool = False
    """Statements about graphs are indicators, and facts only where values stay in their graphs."""

    def run(self, files: Sequence[Path], sizes: Sequence[int], engine: Engine) -> list[list[Path]]:
        """The pieces of each bucket."""
        pieces: list[list[Path]] = [[] for _ in range(self.buckets)]
        for written in engine.map(self.deal, list(enumerate(_tasks(files, sizes))), label="Partitioning"):
            for bucket, path in written.items():
                pieces[bucket].append(path)
        return pieces

    def deal(self, task: tuple[int, list[Path]]) -> dict[int, Path]:
        number, files = task
        links = read_table(self.links, ["subject", "canonical"]) if self.links else None
        table = self._read(files)
        if links and number == 0:
            table = pa.concat_tables([table, _link_claims(links)])
        if not self.keep_provenance:
            table = _without_refused_links(table, links)
        table = aligned(table, links, self.renamed).combine_chunks()
        buckets = _hashes(table["subject"]) % self.buckets
        order = np.argsort(buckets, kind="stable")
        written = {}
        for rows in np.split(order, starts(buckets[order]))[1:]:
            bucket = int(buckets[rows[0]])
            written[bucket] = self.folder / f"{bucket:05}.{number:05}.arrow"
            save_table(table.take(rows) if self.buckets > 1 else table, written[bucket])
        return written

    def _read(self, files: list[Path]) -> pa.Table:
        old = pa.array(self.superseded, pa.string())
        batches = [batch for file in files for batch in current_batches(file, old)]
        if not self.keep_provenance:
            batches = [batch.filter(pc.not_equal(batch["graph"], PROVENANCE_GRAPH)) for batch in batches]
        return pa.Table.from_batches(batches, CLAIM_SCHEMA)


def _tasks(files: Sequence[Path], sizes: Sequence[int]) -> Iterator[list[Path]]:
    """Small files are read together, since every task writes a piece for every bucket."""
    group: list[Path] = []
    total = 0
    for file, size in zip(files, sizes, strict=True):
        if group and total + size > _TASK_CLAIMS:
            yield group
            group, total = [], 0
        group.append(file)
        total += size
    yield group


def _hashes(column: pa.ChunkedArray) -> Array:
    encoded = pc.dictionary_encode(column.combine_chunks())
    names = encoded.dictionary.cast(pa.binary()).to_pylist()
    hashes: Array = np.fromiter(map(xxh3_64_intdigest, names), np.uint64, len(names))[
        encoded.indices.to_numpy()
    ]
    return hashes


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
        columns["own_" + name] = pc.if_else(pc.equal(column, claims[name]), None, claims[name])
    columns["to_node"] = pc.is_in(claims["object"], pc.unique(claims["subject"].filter(claims["node"])))
    return pa.table(columns | {"subject": subject, "predicate": predicate, "object": value})


def _replaced(column: pa.ChunkedArray, old: pa.Array, new: pa.Array) -> pa.ChunkedArray:
    return pc.coalesce(new.cast(pa.string()).take(pc.index_in(column, old.cast(pa.string()))), column)
