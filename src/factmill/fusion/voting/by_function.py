"""Putting an item's claims, as votes, before the fusion function that its rule names."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, distinct, group_ids, order_by, starts
from factmill.fusion.bucket import Bucket
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.metrics.quality import Quality
from factmill.fusion.model import Model
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.fusion.vote import Decision, Vote
from factmill.fusion.voting.assessment import Assessment
from factmill.fusion.voting.functions import KEEP_ALL, MOST_RECENT, TRUST_METRIC, TRUTH, fusion_function
from factmill.model.errors import FactmillError
from factmill.model.values import Term


class Grounds(NamedTuple):
    """All that a decision depends on besides the bucket."""

    policy: Policy
    model: Model
    quality: Quality
    threshold: float = 0.0
    """The least confidence of a fact that the knowledge base lacks."""
    versions: Mapping[str, str] = {}
    """For each document that is one of several versions that cannot be ordered, their identity."""


class FunctionChoice(NamedTuple):
    """A function's answer for one item."""

    rows: list[int]
    function: str
    reason: str
    computed: Term | None


def choices(seen: Assessment, open_items: Array, grounds: Grounds) -> dict[int, FunctionChoice]:
    """For those of the open items that a function decides. It is shown no value that is wild or weak."""
    bucket, rules, by_graph = seen.bucket, seen.rules, grounds.policy.by_graph
    named = rules.each(lambda rule: rule.function not in (TRUTH, *KEEP_ALL)) & ~rules.keep_all
    asked = open_items & named & (_differ_by_graph(bucket) if by_graph else _differ_by_source(seen))
    credible = (seen.support >= grounds.threshold) & (by_graph | ~seen.wild)
    rows = np.flatnonzero(asked[bucket.item] & credible[bucket.value] & seen.voting)
    # Where a function has no answer, as Average on text, the likeliest value stays. In Sieve, none does.
    return {item: choice for item, choice in _ask(seen, rules, grounds, rows) if choice.rows or by_graph}


def _differ_by_graph(bucket: Bucket) -> Array:
    return np.asarray(distinct(bucket.item, group_ids(bucket.term, bucket.codes("graph")), bucket.items) > 1)


def _differ_by_source(seen: Assessment) -> Array:
    """A default cannot know each property, so it leaves alone what has several values or one source."""
    rules, bucket = seen.rules, seen.bucket
    thins = seen.several & rules.each(lambda rule: fusion_function(rule.function).single)
    fitting = ~rules.is_default | (seen.weighed & ~thins & ~(seen.several & (bucket.item_sources < 2)))
    return np.asarray(fitting & (bucket.item_values > 1))


def _ask(
    seen: Assessment, rules: ItemRules, grounds: Grounds, rows: Array
) -> Iterator[tuple[int, FunctionChoice]]:
    """Ties go to the first vote: that for the likelier value, except in Sieve's reading; then that of the
    smallest graph IRI; then the smallest lexical form.
    """
    if not len(rows):
        return
    bucket, by_graph = seen.bucket, grounds.policy.by_graph
    likelier = np.zeros(len(rows)) if by_graph else -np.round(seen.score[bucket.value[rows]], 9)
    rows = rows[order_by([bucket.item[rows], likelier, bucket.codes("graph")[rows], bucket.term[rows]])]
    columns = (seen.trust[rows], seen.probability[bucket.value[rows]], bucket.value[rows])
    votes = [
        Vote(claim, trust=trust, belief=chance, voter=claim.graph if by_graph else claim.source, key=str(key))
        for claim, trust, chance, key in zip(bucket.claims(rows), *(c.tolist() for c in columns), strict=True)
    ]
    row_of = dict(zip(map(id, votes), rows.tolist(), strict=True))
    for begin, end in pairwise([*starts(bucket.item[rows]).tolist(), len(rows)]):
        item, group = int(bucket.item[rows[begin]]), votes[begin:end]
        rule = rules.rules[rules.rule[item]]
        for vote in group:
            vote.score = _score(vote, rule, grounds)
        if grounds.versions:
            _share_among_versions(group, grounds.versions)
        decision = _call(rule, group) if len(group) > 1 else Decision(group, "the only credible value")
        chosen = [row_of[id(vote)] for vote in decision.votes]
        yield (
            item,
            FunctionChoice(chosen, rule.function, decision.reason, decision.computed if chosen else None),
        )


def _score(vote: Vote, rule: PolicyRule, grounds: Grounds) -> float:
    if rule.metric in grounds.policy.metrics:
        return grounds.quality.score(rule.metric, vote.claim)
    if rule.metric == TRUST_METRIC:
        return vote.trust
    if rule.function == MOST_RECENT:
        time = grounds.quality.time(vote.claim)
        return -math.inf if time is None else time
    return 0.0


def _call(rule: PolicyRule, votes: list[Vote]) -> Decision:
    try:
        decision = fusion_function(rule.function).choose(votes, rule)
        if not isinstance(decision, Decision) or not {*map(id, decision.votes)} <= {*map(id, votes)}:
            raise TypeError("it must return a Decision with some of the votes that it was given")
    except Exception as error:
        claim = votes[0].claim
        raise FactmillError(
            f"the fusion function {rule.function} failed on {claim.subject} {claim.predicate}: {error}"
        ) from error
    return decision


def _share_among_versions(votes: list[Vote], versions: Mapping[str, str]) -> None:
    """A value gets the share of a document's unordered versions that state it."""
    stated = {(v.claim.document, v.key) for v in votes if v.claim.document in versions}
    speaking = Counter(versions[document] for document in {document for document, _ in stated})
    stating = Counter((versions[document], key) for document, key in stated)
    for vote in votes:
        if identity := versions.get(vote.claim.document):
            vote.weight = stating[identity, vote.key] / speaking[identity]
