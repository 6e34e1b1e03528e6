"""What one bucket shows of its groups of claims: how large they are, and which claims were confirmed."""

from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, distinct, exact_sums, firsts, group_ids, sums
from factmill.fusion.bucket import KB_GOLD, RIGHT, UNJUDGED, WRONG, Bucket
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.ontology import MANY
from factmill.fusion.trust.groups import ClaimGroup, Grouping

_TELLING_SUBJECTS = 5


class Verdicts(NamedTuple):
    """Counts of judged claims. Whole numbers add up the same in any order."""

    group: Array
    percent: Array
    """The chance that they had before anything was learned."""
    right: Array
    claims: Array

    @staticmethod
    def none() -> "Verdicts":
        return Verdicts(*(np.zeros(0, kind) for kind in (int, int, bool, float)))

    def counted(self) -> "Verdicts":
        """With one entry for each group, percentage and outcome."""
        kind = group_ids(*self[:3])
        first = firsts(kind)
        return Verdicts(
            self.group[first], self.percent[first], self.right[first], sums(kind, self.claims, len(first))
        )


class GroupCounts(NamedTuple):
    groups: list[ClaimGroup]
    claims: Array
    chances: Array
    """The sum of their chances before anything was learned, in units of 1/SCALE."""
    verdicts: Verdicts


def count_groups(bucket: Bucket, rules: ItemRules, grouping: Grouping) -> tuple[Array, GroupCounts]:
    """Also each row's position among the groups."""
    group, groups = grouping.groups(bucket, _in_telling_graphs(bucket))
    rows = np.flatnonzero((bucket.claimed | ~rules.kb_wins[bucket.item]) & ~rules.node[bucket.item])
    chances = exact_sums(group[rows], grouping.untested(bucket)[rows], len(groups))
    verdicts = verdicts_of(bucket, group, counted_verdicts(bucket, rules, grouping), grouping)
    return group, GroupCounts(groups, np.bincount(group[rows], minlength=len(groups)), chances, verdicts)


def verdicts_of(bucket: Bucket, group: Array, verdict: Array, grouping: Grouping) -> Verdicts:
    rows = np.flatnonzero(verdict != UNJUDGED)
    percent = np.clip(np.rint(100 * grouping.untested(bucket)[rows]), 1, 99).astype(np.int64)
    return Verdicts(group[rows], percent, verdict[rows] == RIGHT, np.ones(len(rows))).counted()


def counted_verdicts(bucket: Bucket, rules: ItemRules, grouping: Grouping) -> Array:
    """Each row's verdict, less those of the knowledge base that would be unfair."""
    verdict = bucket.array("verdict")
    by_kb = (verdict != UNJUDGED) & ~bucket.array("by_gold")
    if not by_kb.any():
        return verdict
    # A list that has all of the KB's values may well be fuller than the KB.
    in_kb = bucket.value_known == KB_GOLD
    repeated = bucket.claimed & in_kb[bucket.value]
    found = distinct(bucket.statement[repeated], bucket.value[repeated], len(verdict))[bucket.statement]
    complete = found >= sums(bucket.value_item, in_kb, bucket.items)[bucket.item]
    fuller = (verdict == WRONG) & complete & (rules.cardinality == MANY)[bucket.item]
    unfair = fuller | grouping.is_calibrated(bucket) | rules.node[bucket.item]
    return np.where(by_kb & unfair, UNJUDGED, verdict)


def _in_telling_graphs(bucket: Bucket) -> Array:
    """Rows whose graph is one of several large ones in which its source speaks against other sources.

    Millions of graphs may each hold one subject, and nothing can be learned of those.
    """
    rows = np.flatnonzero((bucket.item_sources > 1)[bucket.item] & bucket.claimed)
    size = len(bucket.item)
    source = group_ids(bucket.codes("source")[rows], bucket.codes("predicate")[rows])
    graph = group_ids(source, bucket.codes("graph")[rows])
    large = distinct(graph, bucket.codes("subject")[rows], size)[graph] >= _TELLING_SUBJECTS
    telling = np.zeros(size, bool)
    telling[rows] = large & (distinct(source, graph, size)[source] > 1)
    return telling
