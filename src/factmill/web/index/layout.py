"""What the index's writer and reader agree on."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from factmill.store.facts import FACTS

FORMAT_VERSION = 3
"""Part of the cache's key, so an index of another format is never opened."""

BLOCK = 64
"""Facts are stored as compressed Arrow batches of this many. Fact `n` is in block `n // BLOCK`."""

TABLES = """
CREATE TABLE block (number INTEGER PRIMARY KEY, size, data);
CREATE TABLE property (key INTEGER PRIMARY KEY, iri);
-- `rank` orders the values of one property: contested ones, then those in English or no language, and
-- last the conflicts that the knowledge base won.
CREATE TABLE fact (number INTEGER PRIMARY KEY, subject, predicate, rank, target, node);
-- One fact of each dispute. The lower `doubt` and `support` are, the more it needs a look.
CREATE TABLE conflict (item INTEGER PRIMARY KEY, number, with_kb, predicate, doubt, support);
-- The new facts, updates and conflicts, each with the reader of its first claim and with its sources.
-- `naming` is true for a label or a type.
CREATE TABLE added (
    number INTEGER PRIMARY KEY, status, subject INTEGER, predicate INTEGER, confidence, reader INTEGER,
    naming
);
CREATE TABLE reader (key INTEGER PRIMARY KEY, extractor, source, property, rule);
CREATE TABLE stated (number INTEGER, source INTEGER, PRIMARY KEY (number, source)) WITHOUT ROWID;
CREATE TABLE member (entity INTEGER, class INTEGER, PRIMARY KEY (entity, class)) WITHOUT ROWID;
-- The entities that the knowledge base lacks.
CREATE TABLE novel (entity INTEGER PRIMARY KEY);
-- The classes, properties and sources that those tables name.
CREATE TABLE term (key INTEGER PRIMARY KEY, text);
-- `document` and `locator` are where its first fact was read, which is all the name that a row has.
CREATE TABLE entity (key INTEGER PRIMARY KEY, iri, facts, node, document, locator);
CREATE TABLE name (entity INTEGER, rank, text);
CREATE VIRTUAL TABLE word USING fts5(folded, content = '', tokenize = 'ascii');
CREATE TABLE alias (key INTEGER PRIMARY KEY, iri, entity INTEGER);
CREATE TABLE merge (subject, other, record);
CREATE TABLE document (key PRIMARY KEY, record) WITHOUT ROWID;
CREATE TABLE excerpt (document, key, content, UNIQUE (document, key) ON CONFLICT IGNORE);
CREATE TABLE grid (document, key, title, caption, headers, mapped, rows, folded);
-- A few of the facts that each rule of a wrapper gave.
CREATE TABLE sample (rule, number);
CREATE TABLE total (name, count);
"""


def key_of(iri: str) -> int:
    """Numbers keep the index a fraction of the size that IRIs would."""
    return xxh3_64_intdigest(iri.encode(errors="surrogatepass")) >> 1


def insert(
    db: sqlite3.Connection, table: str, rows: Iterable[Sequence[Any]], on_conflict: str = "NOTHING"
) -> None:
    if listed := list(rows):
        marks = ", ".join("?" * len(listed[0]))
        db.executemany(f"INSERT INTO {table} VALUES ({marks}) ON CONFLICT DO {on_conflict}", listed)


def columns(batch: pa.RecordBatch | pa.Table, *names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(batch[name].to_numpy(zero_copy_only=False).tolist() for name in names), strict=True)


def pack(facts: pa.RecordBatch) -> tuple[int, bytes]:
    plain = facts.serialize()
    return plain.size, pa.compress(plain, "zstd", asbytes=True)


def unpack(size: int, data: bytes) -> pa.RecordBatch:
    return pa.ipc.read_record_batch(pa.decompress(data, size, "zstd"), FACTS)
