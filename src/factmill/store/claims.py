"""Claims as Parquet, with their documents and excerpts beside them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
from msgspec import Struct

from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, DocumentInfo
from factmill.store.database import add_view, database
from factmill.store.parquet import (
    completed,
    count_rows,
    read_batches,
    read_table,
    row_writer,
    schema_of,
    to_structs,
)


class Excerpt(Struct, gc=False):
    document: str
    key: str
    kind: str
    content: str
    """JSON, in one of the shapes of `Context.excerpt`."""


CLAIM_SCHEMA = schema_of(Claim)
DOCUMENT_SCHEMA = schema_of(DocumentInfo)
EXCERPT_SCHEMA = schema_of(Excerpt)

PARTS = ("claims", "documents", "excerpts", "evidence")

_FEW_FILES = 64
_VERSION_SCHEMA = pa.schema([("key", pa.string()), ("identity", pa.string()), ("old", pa.bool_())])
# A version is superseded by one with a higher revision or, where either has no revision, a later date.
_VERSIONS = """
WITH versions AS (
    SELECT DISTINCT key, identity, revision, date FROM documents
    WHERE identity IN (SELECT identity FROM documents GROUP BY identity HAVING min(key) <> max(key))
), latest AS (
    SELECT identity, max(revision) AS revision, max(date) AS date,
           max(date) FILTER (revision IS NULL) AS unnumbered_date
    FROM versions GROUP BY identity
)
SELECT key, identity, coalesce(
    CASE WHEN v.revision IS NULL THEN v.date <> '' AND v.date < l.date
         ELSE v.revision < l.revision OR (v.date <> '' AND v.date < l.unnumbered_date) END, false) AS old
FROM versions v JOIN latest l USING (identity) ORDER BY identity, key
"""


@dataclass(frozen=True)
class ClaimStore:
    """Use `dataclasses.replace(store, files=…)` for the same documents with rewritten claims."""

    files: list[Path]
    document_files: list[Path] = field(default_factory=list)
    excerpt_files: list[Path] = field(default_factory=list)
    evidence_files: list[Path] = field(default_factory=list)
    """The claims that are no facts about entities, such as mentions. Only `evidence` reads them."""

    @classmethod
    def of_shards(cls, stems: Sequence[Path]) -> "ClaimStore":
        return cls(*([_part(stem, kind) for stem in stems] for kind in PARTS))

    def count(self) -> int:
        """All claims, those of superseded versions too."""
        return sum(map(count_rows, self.files))

    def documents(self, columns: Sequence[str] | None = None) -> pa.Table:
        """A document has several rows if it was read in batches, or if there are copies of it."""
        tables = [read_table(file, columns) for file in self.document_files]
        empty = DOCUMENT_SCHEMA.empty_table()
        return pa.concat_tables(tables) if tables else empty.select(columns or empty.column_names)

    @cached_property
    def _versions(self) -> pa.Table:
        if len(self.document_files) <= _FEW_FILES:
            # Most inputs have no versions, and then this saves starting DuckDB.
            rows = self.documents(["key", "identity"])
            if len(rows["key"].unique()) == len(rows["identity"].unique()):
                return _VERSION_SCHEMA.empty_table()
        with database() as db:
            add_view(db, "documents", self.document_files, DOCUMENT_SCHEMA)
            return db.sql(_VERSIONS).to_arrow_table()

    def superseded(self) -> list[str]:
        """The keys of the documents that have a newer version."""
        return self._versions.filter(self._versions["old"])["key"].to_pylist()  # type: ignore[no-any-return]

    def unordered(self) -> list[str]:
        """The identities that have several versions of which none is known to be the newest."""
        current = [row["identity"] for row in self._versions.to_pylist() if not row["old"]]
        return sorted({a for a, b in pairwise(current) if a == b})

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The claims of each document's newest version."""
        old = pa.array(self.superseded(), pa.string())
        for file in self.files:
            yield from current_batches(file, old, columns)

    def evidence(self) -> "ClaimStore":
        return replace(self, files=self.evidence_files, evidence_files=[])

    def claims(self) -> Iterator[Claim]:
        for batch in self.batches():
            yield from to_structs(batch, Claim)


def claim_batches(file: Path, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """One file's claims, with the columns that an earlier format lacks."""
    for batch in read_batches(file, columns):
        if columns or "witness" in batch.schema.names:
            yield batch
        else:
            yield from completed(
                dict(zip(batch.schema.names, batch.columns, strict=True)), Claim
            ).to_batches()


def current_batches(
    file: Path, old: pa.Array, columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """One file's claims, less those of the superseded documents in `old`."""
    if not len(old):
        yield from claim_batches(file, columns)
        return
    import pyarrow.compute as pc

    for batch in claim_batches(file, columns and list({*columns, "document"})):
        kept = batch.filter(pc.invert(pc.is_in(batch["document"], old)))
        yield kept.select(columns) if columns else kept


def _part(stem: Path, kind: str) -> Path:
    return stem.with_name(f"{stem.name}.{kind}.parquet")


@contextmanager
def shard_writer(stem: Path, evidence: Collection[tuple[str, str]] = ()) -> Iterator[Any]:
    """Gives the function that stores one document with its claims and excerpts.

    `evidence` holds the extractor and dataset of the claims that are kept apart.
    """
    with (
        row_writer(_part(stem, "claims"), CLAIM_SCHEMA) as claims,
        row_writer(_part(stem, "documents"), DOCUMENT_SCHEMA) as documents,
        row_writer(_part(stem, "excerpts"), EXCERPT_SCHEMA, rows=512) as excerpts,
        row_writer(_part(stem, "evidence"), CLAIM_SCHEMA, rows=8192) as apart,
    ):

        def write(document: Document, found: Sequence[Claim], context: Context) -> None:
            if evidence:
                apart.add([claim for claim in found if (claim.extractor, claim.dataset) in evidence])
                found = [claim for claim in found if (claim.extractor, claim.dataset) not in evidence]
            claims.add(found)
            documents.add([document.info()])
            excerpts.add(
                [
                    Excerpt(document.key, key, content["kind"], msgspec.json.encode(content).decode())
                    for key, content in context.excerpts.items()
                ]
            )
            context.excerpts.clear()

        yield write
