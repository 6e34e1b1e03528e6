"""A bucket's outcome as a table of facts, with their evidence, built without leaving Arrow."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import Array, distinct, group_ids, numbered, order_by, ranges, starts
from factmill.fusion.bucket import UNOPPOSED
from factmill.fusion.voting.decide import CONFLICT, KNOWN, RIVAL, Outcome
from factmill.fusion.voting.reasons import explain_facts
from factmill.model.claim import STATUSES
from factmill.model.values import Term
from factmill.store.facts import FACTS

COMPUTED_GRAPH = "urn:factmill:average"
"""Where a computed value goes when the others stay in their graphs."""
_SHARED_RIVALS = 50
"""The most that each of an item's several facts repeats. A lone fact keeps all its rivals."""


class Cited(NamedTuple):
    """The rows that the facts cite in one way, end to end, and how many each fact cites."""

    rows: Array
    counts: Array

    def firsts(self) -> Array:
        """For the facts that cite any."""
        return np.asarray(self.rows[(np.cumsum(self.counts) - self.counts)[self.counts > 0]])

    def only(self, facts: Array | None) -> "Cited":
        if facts is None:
            return self
        kept = np.isin(np.arange(len(self.counts)), facts)
        return Cited(self.rows[np.repeat(kept, self.counts)], self.counts * kept)


class FactRows:
    """The arrays are by fact."""

    def __init__(self, outcome: Outcome, wanted: Array, *, by_graph: bool) -> None:
        """`wanted` is a mask of the items to write."""
        self.outcome, self.bucket, self.by_graph = outcome, outcome.seen.bucket, by_graph
        bucket, lead = self.bucket, np.where(wanted[self.bucket.item], outcome.lead, -2)
        self.row = self._without_repeats(np.flatnonzero(lead == np.arange(len(lead))))
        self.item: Array = bucket.item[self.row]
        self.value: Array = bucket.value[self.row]
        self.status: Array = outcome.status[self.value]
        self.confidence: Array = outcome.confidence[self.value]

        backing = np.flatnonzero((lead >= 0) & bucket.claimed)
        fact = np.searchsorted(self.row, lead[backing])
        backing_order = order_by([fact, bucket.value[backing] != self.value[fact]])
        self.supporters = Cited(backing[backing_order], np.bincount(fact, minlength=len(self.row)))
        self.rivals = self._rivals(lead)
        opposed = (
            bucket.values_with(bucket.array("standing") != UNOPPOSED)
            & ~outcome.seen.several[bucket.value_item]
        )
        self.kb_values = self._of_item(
            np.flatnonzero(~bucket.claimed), opposed[self.value] & (self.status != KNOWN)
        )
        sources = distinct(fact, bucket.codes("source")[backing], len(self.row))
        self.rule, self.reason = explain_facts(outcome, self.value, sources, self.rivals.counts > 0)

    def _without_repeats(self, rows: Array) -> Array:
        """A lasting fact of the KB may be disputed at several times, and is written once."""
        bucket = self.bucket
        unclaimed = ~bucket.value_claimed[bucket.value[rows]]
        if not unclaimed.any():
            return rows
        scope = numbered(pa.chunked_array([bucket.value_scope]))[0][bucket.value[rows]]
        same = group_ids(
            bucket.codes("subject")[rows], bucket.codes("predicate")[rows], bucket.term[rows], scope
        )
        order = order_by([same, unclaimed])
        unclaimed[order[starts(same[order])]] = False
        return np.asarray(rows[~unclaimed])

    def _rivals(self, lead: Array) -> Cited:
        """The likeliest come first. A conflict is a fact of its own, and also a rival of the KB's value."""
        outcome, bucket = self.outcome, self.bucket
        is_known = np.zeros(bucket.items, bool)
        is_known[self.item[self.status == KNOWN]] = True
        overruled = (outcome.status == CONFLICT) & (is_known[bucket.value_item] | outcome.overrule.false)
        losing = np.flatnonzero((lead == RIVAL) | ((lead >= 0) & overruled[bucket.value]))
        losing = losing[order_by([bucket.item[losing], -outcome.probability[bucket.value[losing]]])]
        # Beside several true values, one that was not believed is no quarrel with the knowledge base.
        return self._of_item(
            losing, ~overruled[self.value] & ~((self.status == KNOWN) & outcome.seen.several[self.item])
        )

    def _of_item(self, rows: Array, citing: Array) -> Cited:
        """Each citing fact cites those of the rows that belong to its item."""
        items = self.bucket.items
        held = np.bincount(self.bucket.item[rows], minlength=items)
        shared = np.bincount(self.item[citing], minlength=items) > 1
        counts = np.where(shared, np.minimum(held, _SHARED_RIVALS), held)[self.item] * citing
        return Cited(rows[ranges((np.cumsum(held) - held)[self.item], counts)], counts)

    def table(self, citing: Array | None = None) -> pa.Table:
        """If `citing` is given, only the facts at those positions have supporters and rivals."""
        claims = self.bucket.table
        copied = ("subject", "predicate", *Term._fields, "node", "graph")
        columns = {name: claims[name].take(self.row).combine_chunks() for name in copied}
        if not self.by_graph:
            columns["graph"] = pa.repeat("", len(self.row))
        self._put_computed(columns)
        columns |= {
            "dataset": claims["dataset"].take(self._first_claims()),
            "scope": self.bucket.value_scope.take(self.value),
            "confidence": self.confidence,
            "rule": self.rule,
            "reason": self.reason,
            "in_kb": self.status == KNOWN,
            "status": pa.array(STATUSES).take(self.status),
            "single": ~self.outcome.seen.several[self.item],
            "supporters": self._evidence(self.supporters.only(citing)),
            "rivals": self._evidence(self.rivals.only(citing)),
            "kb_values": self._evidence(self.kb_values),
        }
        return pa.table({name: columns[name] for name in FACTS.names}, FACTS)

    def _put_computed(self, columns: dict[str, pa.Array]) -> None:
        computed = {
            choice.rows[0]: choice.computed for choice in self.outcome.choices.values() if choice.computed
        }
        mask = np.isin(self.row, list(computed))
        if not mask.any():
            return
        terms = [computed[row] for row in self.row[mask].tolist()]
        new = dict(zip(Term._fields, zip(*terms, strict=True), strict=True))
        if self.by_graph:
            new["graph"] = (COMPUTED_GRAPH,) * len(terms)
        for name, entries in new.items():
            columns[name] = pc.replace_with_mask(columns[name], mask, pa.array(entries, columns[name].type))

    def _first_claims(self) -> Array:
        """Each fact's best claim; for one that only the knowledge base has, its first rival."""
        rows = self.row.copy()
        for cited in (self.rivals, self.supporters):
            rows[cited.counts > 0] = cited.firsts()
        return rows

    def _evidence(self, cited: Cited) -> pa.ListArray:
        kind, rows = FACTS.field("supporters").type, cited.rows
        outcome, claims = self.outcome, self.bucket.table
        value, silent = self.bucket.value[rows], ~outcome.seen.voting[rows]
        judged = {
            "confidence": pa.array(np.where(silent, 1, outcome.seen.confidence[rows])),
            "trust": pa.array(outcome.seen.trust[rows], mask=silent),
            "probability": pa.array(outcome.probability[value], mask=silent),
        }
        columns = {
            f.name: claims[f.name].take(rows).combine_chunks()
            for f in kind.value_type
            if f.name not in judged
        }
        for name in ("subject", "object"):
            columns[name] = pc.coalesce(claims["own_" + name].take(rows).combine_chunks(), columns[name])
        arrays = [(columns | judged)[field.name] for field in kind.value_type]
        entries = pa.StructArray.from_arrays(arrays, fields=list(kind.value_type))
        return pa.ListArray.from_arrays(
            pa.array(np.r_[0, np.cumsum(cited.counts)], pa.int32()), entries, kind
        )
