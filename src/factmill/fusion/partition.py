"""The first pass: apply identity links to the claims and deal them into buckets by subject."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs
from xxhash import xxh3_64_intdigest

from factmill.engine.core import Engine
from factmill.fusion.arrays import Array, load_part, save_parts, starts
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS
from factmill.store.claims import CLAIM_SCHEMA, current_batches
from factmill.store.files import remove_file
from factmill.store.parquet import read_table

T = TypeVar("T")

BUCKET_CLAIMS = 200_000
"""What a bucket holds on average. It bounds a worker's memory."""
_TASK_CLAIMS = 400_000
_FAN_OUT = 100
"""A task deals its claims into at most this many heaps. With more buckets, each heap is dealt again."""

_LINK = Claim("", OWL_SAME_AS, "", dataset="identity", graph="urn:factmill:identity", source="identity")


def bucket_count(claims: int) -> int:
    """It depends on nothing but the number of claims."""
    return claims // BUCKET_CLAIMS + 1


class DealtClaims(NamedTuple):
    """The claims that one task dealt to one range of buckets. All of a task's pieces share a file."""

    file: Path
    offset: int
    size: int
    claims: int


def load_pieces(pieces: Sequence[DealtClaims]) -> pa.Table:
    return pa.concat_tables([load_part(piece.file, piece.offset, piece.size) for piece in pieces])


def remove_pieces(heaps: Mapping[int, list[DealtClaims]]) -> None:
    for file in {piece.file for pieces in heaps.values() for piece in pieces}:
        remove_file(file)


@dataclass(frozen=True)
class Partitioner:
    folder: Path
    buckets: int
    links: Path | None
    renamed: Mapping[str, str]
    superseded: Sequence[str] = ()
    keep_provenance: bool = False
    """Statements about graphs are indicators, and facts only where values stay in their graphs."""

    def run(
        self, files: Sequence[Path], sizes: Sequence[int], engine: Engine
    ) -> dict[int, list[DealtClaims]]:
        """The pieces of each bucket that has any."""
        width, *narrower = _widths(self.buckets)
        tasks = list(enumerate(_batches(files, sizes)))
        heaps = _gathered(engine.map(partial(self._deal_files, width), tasks, label="Partitioning"))
        for width in narrower:
            batches = (b for heap in heaps.values() for b in _batches(heap, [piece.claims for piece in heap]))
            dealt = engine.map(
                partial(self._deal_again, width), list(enumerate(batches)), label="Partitioning"
            )
            heaps, spent = _gathered(dealt), heaps
            remove_pieces(spent)
        return heaps

    def _deal_files(self, width: int, task: tuple[int, list[Path]]) -> dict[int, DealtClaims]:
        number, files = task
        table, links = self._read(files), self._links
        if links and number == 0:
            table = pa.concat_tables([table, _link_claims(links)])
        if not self.keep_provenance:
            table = _without_refused_links(table, links)
        return self._deal(aligned(table, links, self.renamed), width, number)

    def _deal_again(self, width: int, task: tuple[int, list[DealtClaims]]) -> dict[int, DealtClaims]:
        return self._deal(load_pieces(task[1]), width, task[0])

    def _deal(self, table: pa.Table, width: int, number: int) -> dict[int, DealtClaims]:
        """Into heaps of `width` buckets each."""
        if not len(table):
            return {}
        table = table.combine_chunks()
        heap = (_hashes(table["subject"]) % self.buckets // width).astype(np.int64)
        order = np.argsort(heap, kind="stable")
        heaps = np.split(order, starts(heap[order]))[1:]
        file = self.folder / f"pieces-{width}-{number:05}.arrow"
        places = save_parts((table.take(rows) if len(heaps) > 1 else table for rows in heaps), file)
        return {
            int(heap[r[0]]): DealtClaims(file, *place, len(r)) for r, place in zip(heaps, places, strict=True)
        }

    @cached_property
    def _links(self) -> pa.Table | None:
        return read_table(self.links, ["subject", "canonical"]) if self.links else None

    def _read(self, files: list[Path]) -> pa.Table:
        old = pa.array(self.superseded, pa.string())
        batches = [batch for file in files for batch in current_batches(file, old)]
        if not self.keep_provenance:
            batches = [batch.filter(pc.not_equal(batch["graph"], PROVENANCE_GRAPH)) for batch in batches]
        return pa.Table.from_batches(batches, CLAIM_SCHEMA)


def _widths(buckets: int) -> list[int]:
    """How many buckets a heap holds after each round: as few rounds as can be, all of one fan-out."""
    rounds = next(n for n in count(1) if _FAN_OUT**n >= buckets)
    fan_out = next(n for n in count(1) if n**rounds >= buckets)
    return [fan_out**n for n in reversed(range(rounds))]


def _gathered(dealt: Iterable[dict[int, DealtClaims]]) -> dict[int, list[DealtClaims]]:
    heaps = defaultdict(list)
    for pieces in dealt:
        for heap, piece in pieces.items():
            heaps[heap].append(piece)
    return dict(sorted(heaps.items()))


def _batches(parts: Sequence[T], sizes: Sequence[int]) -> Iterator[list[T]]:
    """Small parts are read together, so that the pieces written do not become tiny."""
    group: list[T] = []
    total = 0
    for part, size in zip(parts, sizes, strict=True):
        if group and total + size > _TASK_CLAIMS:
            yield group
            group, total = [], 0
        group.append(part)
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
