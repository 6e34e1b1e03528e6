"""Writing the index's tables of what the run added."""

import sqlite3
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import CONFLICT, NEW, UPDATE
from factmill.report.run import new_entities
from factmill.web.index.additions import group_key
from factmill.web.index.layout import columns, insert, key_of
from factmill.web.terms import is_naming


def add_additions(
    db: sqlite3.Connection, kb: KnowledgeBase | None, batch: pa.RecordBatch, first: int
) -> None:
    """`first` is the number of the batch's first fact."""
    typing = batch.filter(pc.is_in(batch["predicate"], pa.array(roles.TYPES)))
    _add_members(db, columns(typing.filter(pc.equal(typing["datatype"], "")), "subject", "object"))
    numbered = batch.append_column("number", pa.array(np.arange(first, first + len(batch))))
    added = numbered.filter(pc.is_in(batch["status"], pa.array([NEW, UPDATE, CONFLICT])))
    claims = pa.RecordBatch.from_struct_array(pc.list_flatten(added["supporters"]))
    claims = claims.append_column("number", added["number"].take(pc.list_parent_indices(added["supporters"])))
    cited = list(columns(claims, "number", "extractor", "source", "rule"))
    leading = {claim[0]: claim[1:] for claim in reversed(cited)}

    rows, readers = [], {}
    for number, status, subject, predicate, confidence in columns(
        added, "number", "status", "subject", "predicate", "confidence"
    ):
        extractor, source, rule = leading.get(number, ("", "", ""))
        if (reader := (extractor, source, predicate, rule)) not in readers:
            readers[reader] = group_key(*reader)
        keys = key_of(subject), key_of(predicate)
        rows.append((number, status, *keys, round(confidence, 4), readers[reader], is_naming(predicate)))
    insert(db, "added", rows)
    insert(db, "reader", ((key, *reader) for reader, key in readers.items()))
    insert(db, "stated", ((number, key_of(source)) for number, _, source, _ in cited))
    _add_terms(db, [*claims["source"].unique().to_pylist(), *added["predicate"].unique().to_pylist()])
    if kb:
        insert(db, "novel", ((key_of(iri),) for iri in new_entities(batch, kb)))
        classes = kb.classes_of(added["subject"].unique().to_pylist())
        _add_members(db, ((iri, one) for iri, own in classes.items() for one in own))
        stated = list(columns(typing, "subject", "object"))
        above = kb.ancestors({one for _, one in stated})
        _add_members(db, ((iri, parent) for iri, one in stated for parent in above.get(one, ())))


def _add_members(db: sqlite3.Connection, pairs: Iterable[tuple[str, ...]]) -> None:
    listed = list(pairs)
    insert(db, "member", ((key_of(iri), key_of(one)) for iri, one in listed))
    _add_terms(db, {one for _, one in listed})


def _add_terms(db: sqlite3.Connection, texts: Iterable[str]) -> None:
    insert(db, "term", ((key_of(text), text) for text in texts))
