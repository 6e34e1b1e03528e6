"""Writing the index: one SQLite file that holds all that the pages show of a run."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import CONFLICT, Claim, Fact
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError
from factmill.model.mentions import MENTIONS, mention_iri
from factmill.model.values import normalise
from factmill.model.vocab import ITSRDF
from factmill.pipeline.identity import MERGES_FILE
from factmill.report.disputes import ITEM, disputes
from factmill.report.iri_names import iri_name, iri_words
from factmill.store.claims import Excerpt
from factmill.store.evidence import as_fact
from factmill.store.facts import FACTS, facts_table
from factmill.store.parquet import read_batches, to_structs
from factmill.store.run import RunFolder
from factmill.store.selection import believed
from factmill.web.index.additions_writing import add_additions
from factmill.web.index.layout import BLOCK, TABLES, columns, insert, key_of, pack
from factmill.web.terms import is_readable, probability

_NAME_RANKS = {predicate: rank for rank, predicate in enumerate((*roles.LABELS, *roles.ALIASES))}
_LONGEST_NAME = 300
_SAMPLES = 3

_FINISH = """
CREATE INDEX fact_subject ON fact (subject, predicate, rank);
CREATE INDEX fact_target ON fact (target, node) WHERE target IS NOT NULL;
CREATE INDEX conflict_doubt ON conflict (with_kb, doubt, support);
CREATE INDEX added_confidence ON added (naming, confidence);
CREATE INDEX added_subject ON added (subject);
CREATE INDEX added_reader ON added (reader);
CREATE INDEX entity_facts ON entity (facts) WHERE NOT node;
CREATE INDEX alias_entity ON alias (entity);
CREATE INDEX merge_subject ON merge (subject);
CREATE INDEX merge_other ON merge (other);
CREATE TEMP TABLE nameless AS SELECT key, iri FROM entity
    WHERE NOT node AND key NOT IN (SELECT entity FROM name);
INSERT INTO name SELECT key, 1000, iri_name(iri) FROM nameless;
INSERT INTO name SELECT key, 1001, iri_words(iri) FROM nameless;
CREATE INDEX name_entity ON name (entity, rank);
INSERT INTO word (rowid, folded) SELECT min(rowid), folded(text) FROM name GROUP BY entity, text;
INSERT INTO total VALUES
    ('entities', (SELECT count(*) FROM entity WHERE NOT node AND facts)),
    ('documents', (SELECT count(*) FROM document)),
    ('tables', (SELECT count(*) FROM grid)),
    ('disputes', (SELECT count(*) FROM conflict WHERE NOT with_kb)),
    ('disagreements', (SELECT count(*) FROM conflict WHERE with_kb));
"""


def write_index(run: RunFolder, kb: KnowledgeBase | None, path: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as db:
            db.create_function("folded", 1, normalise)
            db.create_function("iri_name", 1, iri_name)
            db.create_function("iri_words", 1, iri_words)
            db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -100000; {TABLES}")
            _Writer(db, run, kb).write()
            db.executescript(_FINISH)
    except sqlite3.OperationalError as error:
        raise FactmillError(f"{path}: {error}; the index needs about as much room as the run") from None


class _Writer:
    def __init__(self, db: sqlite3.Connection, run: RunFolder, kb: KnowledgeBase | None) -> None:
        self._db, self._run, self._kb = db, run, kb
        self._sampled: Counter[str] = Counter()

    def write(self) -> None:
        first = 0
        total = sum(believed(batch).true_count for batch in self._run.facts.batches(["status", "rule"]))
        insert(self._db, "total", [("facts", total)])
        for batch in filter(len, chain(self._run.facts.batches(), _mentions(self._run))):
            self._add_facts(batch.cast(FACTS), first)
            first += -(-len(batch) // BLOCK) * BLOCK
        self._add_documents()
        self._add_excerpts()
        self._add_merges()

    def _add_facts(self, batch: pa.RecordBatch, first: int) -> None:
        starts = range(0, len(batch), BLOCK)
        insert(self._db, "block", (((first + n) // BLOCK, *pack(batch.slice(n, BLOCK))) for n in starts))
        insert(self._db, "property", ((key_of(iri), iri) for iri in batch["predicate"].unique().to_pylist()))
        contested = pc.greater(pc.list_value_length(batch["rivals"]), 0)
        insert(self._db, "fact", _fact_rows(batch, contested, first))
        insert(
            self._db, "conflict", _conflicts(batch, first), "UPDATE SET doubt = min(doubt, excluded.doubt)"
        )
        add_additions(self._db, self._kb, batch, first)
        insert(self._db, "entity", _subjects(batch), _MORE_FACTS)
        insert(self._db, "entity", _objects(batch))
        insert(self._db, "name", _names(batch))
        insert(self._db, "alias", _aliases(batch))
        insert(self._db, "sample", self._samples(batch, first))

    def _samples(self, batch: pa.RecordBatch, first: int) -> Iterator[tuple[str, int]]:
        claims = pa.RecordBatch.from_struct_array(pc.list_flatten(batch["supporters"]))
        claims = claims.append_column("position", pc.list_parent_indices(batch["supporters"]))
        for rule, position in columns(
            claims.filter(pc.match_substring(claims["locator"], "xpath=")), "rule", "position"
        ):
            self._sampled[rule] += 1
            if self._sampled[rule] <= _SAMPLES:
                yield rule, first + position

    def _add_documents(self) -> None:
        for batch in chain.from_iterable(map(read_batches, self._run.claims.document_files)):
            insert(
                self._db,
                "document",
                ((d.key, msgspec.json.encode(d)) for d in to_structs(batch, DocumentInfo)),
            )

    def _add_excerpts(self) -> None:
        old = set(self._run.claims.superseded())
        for batch in chain.from_iterable(map(read_batches, self._run.claims.excerpt_files)):
            for excerpt in to_structs(batch, Excerpt):
                if excerpt.document not in old:
                    row = excerpt.document, excerpt.key, zlib.compress(excerpt.content.encode(), 1)
                    is_new = self._db.execute("INSERT INTO excerpt VALUES (?, ?, ?)", row).rowcount
                    if is_new and excerpt.kind == "table":
                        self._add_grid(excerpt)

    def _add_grid(self, excerpt: Excerpt) -> None:
        table = msgspec.json.decode(excerpt.content)
        # Only a table that the tables extractor kept can be read again with other rules.
        if "reading" not in table:
            return
        (record,) = self._db.execute(
            "SELECT record FROM document WHERE key = ?", [excerpt.document]
        ).fetchone()
        document = msgspec.json.decode(record, type=DocumentInfo)
        headers = [(" / ".join(column["header"]), bool(column["property"])) for column in table["columns"]]
        title, caption = document.title or document.id, table["caption"] or " › ".join(table["section"])
        rows = len({cell["row"] for cell in table["cells"] if not cell["header"]})
        folded = normalise(" ".join([title, document.id, caption, *(header for header, _ in headers)]))
        described = title, caption, msgspec.json.encode(headers), sum(mapped for _, mapped in headers)
        insert(self._db, "grid", [(excerpt.document, excerpt.key, *described, rows, folded)])

    def _add_merges(self) -> None:
        if (path := self._run.path / MERGES_FILE).exists():
            with path.open("rb") as lines:
                for line in lines:
                    merge = msgspec.json.decode(line)
                    insert(self._db, "merge", [(key_of(merge["subject"]), key_of(merge["other"]), line)])


def _mentions(run: RunFolder) -> Iterator[pa.RecordBatch]:
    """One link for each, so that an entity's page can show where it is mentioned."""
    for batch in run.claims.evidence().batches():
        linked = pc.and_(pc.equal(batch["predicate"], MENTIONS), pc.not_equal(batch["object"], ""))
        links = [
            as_fact(
                msgspec.structs.replace(claim, subject=mention_iri(claim), predicate=ITSRDF + "taIdentRef")
            )
            for claim in to_structs(batch.filter(linked), Claim)
        ]
        yield from facts_table(links).to_batches() if links else ()


_MORE_FACTS = (
    "UPDATE SET facts = facts + excluded.facts, node = excluded.node, "
    "document = coalesce(document, excluded.document), locator = coalesce(locator, excluded.locator)"
)


def _fact_rows(batch: pa.RecordBatch, contested: pa.Array, first: int) -> Iterator[tuple[Any, ...]]:
    names = "subject", "predicate", "object", "datatype", "language", "node", "contested", "kept"
    rows = columns(batch.append_column("contested", contested).append_column("kept", believed(batch)), *names)
    for number, (subject, predicate, value, datatype, language, node, rivalled, kept) in enumerate(
        rows, first
    ):
        rank = 3 if not kept else 0 if rivalled else 1 if is_readable(language) else 2
        target = key_of(value) if kept and not datatype else None
        yield number, key_of(subject), key_of(predicate), rank, target, node


def _conflicts(batch: pa.RecordBatch, first: int) -> Iterator[tuple[Any, ...]]:
    """Among sources the closest calls come first, and against the knowledge base the surest rivals."""
    found = disputes(batch)
    facts = to_structs(batch.take(found["position"].combine_chunks()), Fact)
    for (position, *item), fact in zip(columns(found, "position", *ITEM), facts, strict=True):
        support = len(fact.supporters) / max(1, len(fact.supporters) + len(fact.rivals))
        against = fact.supporters if fact.status == CONFLICT else fact.rivals
        doubt = -max(map(probability, against), default=0) if item[-1] else fact.confidence
        yield key_of(repr(item)), first + position, item[-1], key_of(fact.predicate), round(doubt, 3), support


def _subjects(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    subjects = [subject for (subject,) in columns(batch, "subject")]
    firsts = {subject: n for n, subject in reversed(list(enumerate(subjects)))}
    counts = Counter(subjects)
    sample = batch.select(["node", "supporters"]).take(list(firsts.values()))
    for subject, row in zip(firsts, sample.to_pylist(), strict=True):
        claim = row["supporters"][0] if row["supporters"] else {}
        yield (
            key_of(subject),
            subject,
            counts[subject],
            row["node"],
            claim.get("document"),
            claim.get("locator"),
        )


def _objects(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    """What is only ever pointed to has a page too."""
    iris = batch["object"].filter(pc.equal(batch["datatype"], "")).unique().to_pylist()
    return ((key_of(iri), iri, 0, False, None, None) for iri in iris)


def _names(batch: pa.RecordBatch) -> Iterator[tuple[int, int, str]]:
    naming = batch.filter(pc.is_in(batch["predicate"], pa.array(list(_NAME_RANKS))))
    rows = columns(naming, "subject", "predicate", "object", "datatype", "language")
    for subject, predicate, text, datatype, language in rows:
        if datatype and text.strip():
            rank = _NAME_RANKS[predicate] + (0 if is_readable(language) else len(_NAME_RANKS))
            yield key_of(subject), rank, text[:_LONGEST_NAME]


def _aliases(batch: pa.RecordBatch) -> Iterator[tuple[int, str, int]]:
    """The subjects that sources wrote, where identity put another in their place."""
    stated = pc.list_flatten(batch["supporters"]).field("subject")
    kept = batch["subject"].take(pc.list_parent_indices(batch["supporters"]))
    pairs = pa.record_batch({"stated": stated, "kept": kept}).filter(pc.not_equal(stated, kept))
    return ((key_of(a), a, key_of(b)) for a, b in dict.fromkeys(columns(pairs, "stated", "kept")))
