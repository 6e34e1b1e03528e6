"""What the index's writer and reader agree on."""

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from factmill.store.facts import FACTS

FORMAT_VERSION = 2
"""Part of the cache's key, so an index of another format is never opened."""

BLOCK = 64
"""Facts are stored as compressed Arrow batches of this many. Fact `n` is in block `n // BLOCK`."""

TABLES = """
CREATE TABLE block (number INTEGER PRIMARY KEY, size, data);
CREATE TABLE property (key INTEGER PRIMARY KEY, iri);
-- `rank` orders the values of one property: contested ones, then those in English or no language.
CREATE TABLE fact (number INTEGER PRIMARY KEY, subject, predicate, rank, target, node);
CREATE TABLE conflict (number INTEGER PRIMARY KEY, with_kb, predicate, confidence, support, rival);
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


def pack(facts: pa.RecordBatch) -> tuple[int, bytes]:
    plain = facts.serialize()
    return plain.size, pa.compress(plain, "zstd", asbytes=True)


def unpack(size: int, data: bytes) -> pa.RecordBatch:
    return pa.ipc.read_record_batch(pa.decompress(data, size, "zstd"), FACTS)
