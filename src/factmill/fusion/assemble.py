"""A bucket's outcome as a table of facts, with their evidence, built without leaving Arrow."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, order_by, ranges, sums
from factmill.fusion.bucket import CLAIMED
from factmill.fusion.voting.decide import RIVAL, Outcome
from factmill.model.values import Term
from factmill.store.facts import FACT_SCHEMA

COMPUTED_GRAPH = "urn:factmill:average"
"""Where a computed value goes when the others stay in their graphs."""
_SHARED_RIVALS = 50
"""The most that each of an item's several facts repeats. A lone fact keeps all its rivals."""


class Facts:
    """The arrays are by fact."""

    def __init__(self, outcome: Outcome, wanted: Array) -> None:
        """`wanted` is a mask of the items to write."""
        self.outcome = outcome
        bucket, lead = outcome.bucket, np.where(wanted[outcome.bucket.item], outcome.lead, -2)
        self.row = np.flatnonzero(lead == np.arange(len(lead)))
        self.item: Array = bucket.item[self.row]
        self.value: Array = bucket.value[self.row]
        self.in_kb = (
            sums(np.searchsorted(self.row, lead[lead >= 0]), bucket.known[lead >= 0], len(self.row)) > 0
        )
        self.confidence: Array = outcome.confidence[self.value]

        backing = np.flatnonzero((lead >= 0) & (bucket.known == CLAIMED))
        fact = np.searchsorted(self.row, lead[backing])
        self.supporters: Array = backing[order_by([fact, bucket.value[backing] != self.value[fact]])]
        self.supporter_counts = np.bincount(fact, minlength=len(self.row))
        self.sources = distinct(fact, bucket.codes("source")[backing], len(self.row))

        losing = np.flatnonzero(lead == RIVAL)
        lost = np.bincount(bucket.item[losing], minlength=bucket.items)
        shared = np.bincount(self.item, minlength=bucket.items) > 1
        self.rival_counts: Array = np.where(shared, np.minimum(lost, _SHARED_RIVALS), lost)[self.item]
        # Beside several true values, one that was not believed is no quarrel with the knowledge base.
        self.rival_counts[self.in_kb & outcome.several[self.item]] = 0
        self.rivals: Array = losing[ranges((np.cumsum(lost) - lost)[self.item], self.rival_counts)]

    def table(self) -> pa.Table:
        outcome, claims = self.outcome, self.outcome.bucket.table
        copied = ("subject", "predicate", *Term._fields, "node", "graph")
        columns = {name: claims[name].take(self.row).combine_chunks() for name in copied}
        if not outcome.terms.policy.by_graph:
            columns["graph"] = pa.repeat("", len(self.row))
        self._put_computed(columns)
        columns |= {
            "dataset": claims["dataset"].take(self._first_claims()),
            "scope": outcome.bucket.scopes(outcome.bucket.value_row).take(self.value),
            "confidence": self.confidence,
            "rule": outcome.rule[self.item],
            "reason": self._reasons(),
            "in_kb": self.in_kb,
            "supporters": self._evidence(self.supporters, self.supporter_counts),
            "rivals": self._evidence(self.rivals, self.rival_counts),
        }
        return pa.table({name: columns[name] for name in FACT_SCHEMA.names}, FACT_SCHEMA)

    def _put_computed(self, columns: dict[str, pa.Array]) -> None:
        computed = self.outcome.computed
        mask = np.isin(self.row, list(computed))
        if not mask.any():
            return
        terms = [computed[row] for row in self.row[mask].tolist()]
        new = dict(zip(Term._fields, zip(*terms, strict=True), strict=True))
        if self.outcome.terms.policy.by_graph:
            new["graph"] = (COMPUTED_GRAPH,) * len(terms)
        for name, entries in new.items():
            columns[name] = pc.replace_with_mask(columns[name], mask, pa.array(entries, columns[name].type))

    def _first_claims(self) -> Array:
        """Each fact's best claim; for one that only the knowledge base has, its first rival."""
        rows = self.row.copy()
        for claims, counts in ((self.rivals, self.rival_counts), (self.supporters, self.supporter_counts)):
            rows[counts > 0] = claims[(np.cumsum(counts) - counts)[counts > 0]]
        return rows

    def _evidence(self, rows: Array, counts: Array) -> pa.ListArray:
        kind = FACT_SCHEMA.field("supporters").type
        claims = self.outcome.bucket.table
        columns = {field.name: claims[field.name].take(rows) for field in kind.value_type}
        for name in ("subject", "object"):
            columns[name] = pc.coalesce(claims["own_" + name].take(rows), columns[name])
        arrays = [column.combine_chunks() for column in columns.values()]
        entries = pa.StructArray.from_arrays(arrays, fields=list(kind.value_type))
        return pa.ListArray.from_arrays(pa.array(np.r_[0, np.cumsum(counts)], pa.int32()), entries, kind)

    def _reasons(self) -> pa.Array:
        outcome, bucket, item = self.outcome, self.outcome.bucket, self.item
        speakers = bucket.item_sources - (sums(bucket.value_item, bucket.value_known, bucket.items) > 0)
        traits = (
            self.sources,
            speakers[item],
            self.rival_counts > 0,
            outcome.several[item],
            outcome.binding[self.value],
            outcome.ruling.node[item],
        )
        kind = group_ids(*traits)
        texts = [_reason(*(trait[first].item() for trait in traits)) for first in firsts(kind)]
        decided = np.flatnonzero(np.isin(item, list(outcome.reasons)) & ~outcome.binding[self.value])
        kind[decided] = len(texts) + np.arange(len(decided))
        return pa.array([*texts, *map(outcome.reasons.get, item[decided].tolist())], pa.string()).take(kind)


def _reason(sources: int, speakers: int, rivalled: bool, several: bool, binding: bool, node: bool) -> str:
    if node:
        return "part of a row, statement or other node, which is never voted on"
    if binding:
        return "the knowledge base has it" + (", and wins" if rivalled else "")
    if several and speakers > 1:
        return f"one of several values, stated by {sources} of {speakers} sources"
    if rivalled:
        backers = f"{sources} of {speakers} sources" if sources else "the knowledge base"
        return f"the most trusted support, from {backers}" if speakers > 1 else "the best supported value"
    return "only one source speaks of it" if speakers == 1 else f"{sources} of {speakers} sources agree"
