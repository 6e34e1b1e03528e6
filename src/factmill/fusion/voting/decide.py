"""Which values of a bucket become facts, with what confidence and status.

Each step is a function from what came before to something new. In order of precedence, an item is decided by
the knowledge base, by the function that its rule names, or by the weight of its votes.
"""

from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, maxima, sums
from factmill.fusion.bucket import DIFFERENT, KB_GOLD, LATER, UNDATED, Bucket
from factmill.fusion.trust.groups import UNTESTED
from factmill.fusion.voting.assessment import Assessment, support_from
from factmill.fusion.voting.by_function import FunctionChoice, Grounds, choices
from factmill.fusion.voting.naming import with_names
from factmill.fusion.voting.nearness import SAME

_ALONG = 0.22
"""A second value stays if this share of the documents behind the winner state it too."""

RIVAL, LEFT_OUT = -1, -2
KNOWN, NEW, UPDATE, CONFLICT = range(4)
"""Positions in `model.claim.STATUSES`."""


class Overrule(NamedTuple):
    """What is settled whatever the votes say. Masks of values, except for `items`."""

    true: Array
    false: Array
    items: Array
    """Those on which nothing is left to decide."""


class Outcome(NamedTuple):
    seen: Assessment
    overrule: Overrule
    choices: dict[int, FunctionChoice]
    lead: Array
    """For each row: the row that stands for the fact that it supports, or RIVAL, or LEFT_OUT."""
    status: Array
    """By value, as the rest are."""
    confidence: Array
    probability: Array
    """By the sources alone, where the knowledge base overrules them."""


def decide(seen: Assessment, grounds: Grounds) -> Outcome:
    bucket = seen.bucket
    status = _statuses(seen)
    overrule = _by_the_kb(seen, status)
    chosen = choices(seen, ~overrule.items, grounds)

    kept = ((seen.elected | _companions(seen)) & ~overrule.false) | overrule.true
    lead = np.where(kept[bucket.value], _leaders(bucket, grounds.policy.by_graph), RIVAL)
    lead = _with_choices(lead, bucket, chosen, overrule.true, grounds.policy.by_graph)
    lead = _with_roundings(lead, seen, overrule.false)

    probability = _probabilities(seen, lead, chosen)
    confidence = with_names(seen, _confidences(bucket, probability, overrule), lead >= 0, grounds.threshold)
    lead = _without_doubtful(lead, seen, confidence < grounds.threshold)
    lead = _with_conflicts(lead, seen, status, grounds.threshold)
    return Outcome(
        seen, overrule, chosen, _without_unasked(lead, seen, overrule), status, confidence, probability
    )


def _statuses(seen: Assessment) -> Array:
    bucket = seen.bucket
    standing = maxima(bucket.value, bucket.array("standing"), bucket.values)
    cases = [bucket.value_known > 0, seen.several[bucket.value_item], standing == LATER, standing >= UNDATED]
    return np.select(cases, [KNOWN, NEW, UPDATE, CONFLICT], NEW)


def _by_the_kb(seen: Assessment, status: Array) -> Overrule:
    bucket, item = seen.bucket, seen.bucket.value_item
    wins = seen.rules.kb_wins[item]
    true, false = wins & (status == KNOWN), wins & (status == CONFLICT)
    undecided = sums(item, bucket.value_claimed & ~true & ~false, bucket.items) > 0
    return Overrule(true, false, ~undecided & ~seen.several)


def _companions(seen: Assessment) -> Array:
    """What one document states together with the winner is no rival, unless only one value can be true."""
    bucket = seen.bucket
    rows = np.flatnonzero((seen.weighed & ~seen.several & ~seen.strictly_one)[bucket.item] & bucket.claimed)
    rows = rows[np.isin(bucket.statement[rows], bucket.statement[rows[seen.elected[bucket.value[rows]]]])]
    statement = bucket.statement[rows]
    backers = distinct(bucket.item[rows], statement, bucket.items)[bucket.value_item]
    along = distinct(bucket.value[rows], statement, bucket.values)
    # Among many sources, one will always have slipped.
    return np.asarray((along > 0) & (along >= _ALONG * backers) & ~seen.wild)


def _leaders(bucket: Bucket, by_graph: bool) -> Array:
    """For each row, the one that would stand for its fact."""
    if not by_graph:
        return np.asarray(bucket.spokesman[bucket.value])
    quad = group_ids(bucket.value, bucket.term, bucket.codes("graph"))
    return np.asarray(firsts(quad)[quad])


def _with_choices(
    lead: Array, bucket: Bucket, chosen: dict[int, FunctionChoice], true: Array, by_graph: bool
) -> Array:
    """Where a function decided, only the rows that it chose lead, beside what is settled as true."""
    lead, ends = lead.copy(), np.r_[bucket.item_row[1:], len(lead)]
    for item, choice in chosen.items():
        leaders = {
            bucket.value[row]: choice.rows[0] if choice.computed else row for row in reversed(choice.rows)
        }
        for row in range(bucket.item_row[item], ends[item]):
            if not true[bucket.value[row]]:
                lead[row] = leaders.get(bucket.value[row], RIVAL)
        quads: dict[tuple[int, int], int] = {}
        for row in choice.rows if by_graph and not choice.computed else ():
            lead[row] = quads.setdefault((bucket.term[row], bucket.codes("graph")[row]), row)
    return lead


def _with_roundings(lead: Array, seen: Assessment, false: Array) -> Array:
    """Losers that are a winner rounded, or within the rule's tolerance of it, support it."""
    bucket, contested = seen.bucket, seen.contested
    value_lead = lead[bucket.value_row]
    winner, loser = contested.value[contested.near[:, contested.nearness == SAME]]
    joins = (value_lead[winner] >= 0) & (value_lead[loser] == RIVAL) & ~false[loser]
    joined = np.full(bucket.values, RIVAL)
    np.maximum.at(joined, loser[joins], value_lead[winner[joins]])
    return np.where(lead == RIVAL, joined[bucket.value], lead)


def _probabilities(seen: Assessment, lead: Array, chosen: dict[int, FunctionChoice]) -> Array:
    """A value that was kept although the votes favour another is as likely as its own sources make it."""
    bucket, item = seen.bucket, seen.bucket.value_item
    decided = np.zeros(bucket.items, bool)
    decided[list(chosen)] = True
    leads = np.zeros(bucket.values, bool)
    leads[bucket.value[lead[lead >= 0]]] = True
    claimed = leads & (bucket.value_known == 0)
    unrivalled = (decided | (sums(item, claimed, bucket.items) > 1)) & ~seen.several
    probability = np.where(leads & (decided | unrivalled)[item], seen.support, seen.probability)
    best = maxima(item, probability * leads, bucket.items)[item]
    lost = unrivalled[item] & (lead[bucket.value_row] == RIVAL)
    return np.where(lost, np.minimum(probability, np.round(1 - best, 4)), probability)


def _confidences(bucket: Bucket, probability: Array, overrule: Overrule) -> Array:
    """A fact that came by `kb add` is no surer for it, or its source would confirm itself."""
    gold = bucket.value_known == KB_GOLD
    return np.select(
        [overrule.true & gold, overrule.true & ~bucket.value_claimed], [1.0, UNTESTED], probability
    )


def _without_doubtful(lead: Array, seen: Assessment, doubtful: Array) -> Array:
    """Where values do not compete, a doubtful one is nobody's rival either."""
    bucket = seen.bucket
    doubtful = doubtful & (bucket.value_known == 0)
    dropped = np.where(lead >= 0, doubtful[bucket.value[lead]], False)
    competing = (seen.weighed & ~seen.several)[bucket.item]
    return np.where(dropped, np.where(competing, RIVAL, LEFT_OUT), lead)


def _with_conflicts(lead: Array, seen: Assessment, status: Array, threshold: float) -> Array:
    """A value that lost to the knowledge base is written as a conflict, if it was surely read.

    Its source's trust does not come into that, since the very conflict has lowered it.
    """
    bucket = seen.bucket
    lost = (status == CONFLICT) & (lead[bucket.value_row] < 0)
    if not lost.any():
        return lead
    other_winner = bucket.items_with((lead >= 0) & (status[bucket.value] != KNOWN))
    read = support_from(bucket, bucket.array("confidence") * bucket.claimed, seen.rules) >= threshold
    written = lost & read & (seen.rules.kb_wins | ~other_winner)[bucket.value_item]
    return np.where(written[bucket.value], bucket.spokesman[bucket.value], lead)


def _without_unasked(lead: Array, seen: Assessment, overrule: Overrule) -> Array:
    """A fact of the KB is written only if a claim repeats it, or contradicts it for its own time."""
    bucket = seen.bucket
    disputed = bucket.items_with(bucket.array("standing") == DIFFERENT) & ~seen.several
    unasked = ~bucket.value_claimed & ~(
        disputed[bucket.value_item] & (overrule.true | seen.weighed[bucket.value_item])
    )
    return np.where(unasked[bucket.value], LEFT_OUT, lead)
