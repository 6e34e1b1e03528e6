"""The sample of claims that rules are tried on, each item with its true values."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from factmill.fusion.arrays import Array
from factmill.fusion.bucket import KB_GOLD, UNJUDGED, UNOPPOSED, Bucket
from factmill.fusion.gold import GoldFile
from factmill.fusion.trust.groups import Grouping
from factmill.kb.known import Known
from factmill.model.claim import Claim
from factmill.model.values import Term
from factmill.store.scratch import load_table, save_table

SAMPLE_CLAIMS = 150_000
"""Learning looks at about this many of the claims that gold covers, spread evenly over the properties."""
_GOLD = msgspec.json.Decoder(list[Term])


@dataclass(frozen=True)
class Sampler:
    """Takes from a bucket the claims on items that gold has judged, or else the knowledge base."""

    gold: GoldFile | None
    grouping: Grouping
    skipped: Collection[str]
    """Properties to leave out."""
    claims: int
    """How many to take from each bucket."""

    def __call__(self, task: tuple[int, Path]) -> Path | None:
        number, path = task
        bucket = Bucket(load_table(path))
        taken = (
            bucket.claimed
            & ~np.isin(bucket.names("predicate"), list(self.skipped))[bucket.codes("predicate")]
        )
        if not self.gold:
            taken &= ~self.grouping.is_calibrated(bucket) & ~bucket.array("node")
        judged = bucket.array("by_gold") if self.gold else bucket.array("verdict") != UNJUDGED
        items = self._within_budget(bucket, np.flatnonzero(bucket.items_with(judged & taken)))
        answers = _from_gold(bucket, items, self.gold) if self.gold else _from_kb(bucket, items)
        rows = np.flatnonzero(np.isin(bucket.item, list(answers)) & taken)
        if not len(rows):
            return None
        encoded = {item: _encoded(facts) for item, facts in answers.items()}
        sample = bucket.table.take(rows).append_column(
            "gold", pa.array(map(encoded.get, bucket.item[rows].tolist()))
        )
        # Numbers from different buckets must differ when the samples are joined.
        columns = {name: bucket.array(name)[rows] + (number << 32) for name in ("item", "value")}
        for name, column in (columns | {"standing": np.full(len(rows), UNOPPOSED, np.int8)}).items():
            sample = sample.set_column(sample.column_names.index(name), name, pa.array(column))
        save_table(sample, path.with_suffix(".sample"))
        return path.with_suffix(".sample")

    def _within_budget(self, bucket: Bucket, items: Array) -> Array:
        """The properties take turns, each giving its subjects in an order that looks random."""
        hashes = map(subject_hash, bucket.table["subject"].take(bucket.item_row[items]).to_pylist())
        turns: dict[int, int] = defaultdict(int)
        ranked = []
        for _, item in sorted(zip(hashes, items.tolist(), strict=True)):
            turns[bucket.item_predicate[item]] += 1
            ranked.append((turns[bucket.item_predicate[item]], item))
        items = np.array([item for _, item in sorted(ranked)], np.int64)
        sizes = np.bincount(bucket.item)[items]
        return np.asarray(items[np.cumsum(sizes) - sizes < self.claims])


def subject_hash(subject: str) -> int:
    """Seeded apart from the buckets' hash, or a bucket's subjects would all fall in one fold."""
    return xxh3_64_intdigest(subject.encode(), seed=1)


def _from_gold(bucket: Bucket, items: Array, gold: GoldFile) -> Mapping[int, Sequence[Claim]]:
    facts = gold.facts(pc.unique(bucket.table["subject"]))
    rows = np.flatnonzero(bucket.array("by_gold") & np.isin(bucket.item, items))
    rows = rows[np.diff(bucket.item[rows], prepend=-1) > 0]
    answers = {}
    for item, claim in zip(bucket.item[rows].tolist(), bucket.claims(rows), strict=True):
        known = Known(facts[claim.subject, claim.predicate], {}).in_language(claim.language)
        if known := known and known.at(claim.scope):
            answers[item] = known.facts
    return answers


def _from_kb(bucket: Bucket, items: Array) -> Mapping[int, Sequence[Claim]]:
    rows = np.flatnonzero((bucket.known == KB_GOLD) & np.isin(bucket.item, items))
    answers = defaultdict(list)
    for item, fact in zip(bucket.item[rows].tolist(), bucket.claims(rows), strict=True):
        answers[item].append(fact)
    return answers


def _encoded(facts: Sequence[Claim]) -> bytes:
    terms = {Term(f.object, f.datatype, f.language, f.unit, f.precision) for f in facts}
    return msgspec.json.encode(sorted(terms, key=str))


def gold_terms(sample: Bucket) -> list[list[Term]]:
    """For each item of a sample."""
    return [_GOLD.decode(text) for text in sample.table["gold"].take(sample.item_row).to_pylist()]
