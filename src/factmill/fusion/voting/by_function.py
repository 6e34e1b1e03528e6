"""Putting an item's claims, as votes, before the fusion function that its rule names."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, order_by, starts
from factmill.fusion.bucket import Bucket
from factmill.fusion.metrics.quality import Quality
from factmill.fusion.model import PRIOR, Model
from factmill.fusion.policy.item_rules import Ruling
from factmill.fusion.policy.model import Policy, Rule
from factmill.fusion.vote import Decision, Vote
from factmill.fusion.voting.functions import MOST_RECENT, TRUST_METRIC, fusion_function
from factmill.model.errors import FactmillError


class Terms(NamedTuple):
    """All that a decision depends on besides the bucket."""

    policy: Policy
    model: Model
    quality: Quality
    weak: float = 0.0
    """A value whose claims together are less confident than this is never a fact."""
    threshold: float = 0.0
    """Nor is one whose confidence ends up below this."""
    versions: Mapping[str, str] = {}
    """For each document that is one of several versions that cannot be ordered, their identity."""


def poll(
    bucket: Bucket, ruling: Ruling, terms: Terms, rows: Array, trust: Array, belief: Array
) -> Iterator[tuple[int, list[int], Decision]]:
    """Each item of these rows, with the rows that its function chose. `trust` is by row, `belief` by value.

    Ties go to the first vote: that for the likelier value, except in Sieve's reading; then that of the
    smallest graph IRI; then the smallest lexical form.
    """
    if not len(rows):
        return
    by_graph = terms.policy.by_graph
    likelier = np.zeros(len(rows)) if by_graph else -np.round(belief[bucket.value[rows]], 9)
    rows = rows[order_by([bucket.item[rows], likelier, bucket.codes("graph")[rows], bucket.term[rows]])]
    columns = (np.nan_to_num(trust[rows], nan=PRIOR), belief[bucket.value[rows]], bucket.value[rows])
    votes = [
        Vote(
            claim, trust=trusted, belief=chance, voter=claim.graph if by_graph else claim.source, key=str(key)
        )
        for claim, trusted, chance, key in zip(
            bucket.claims(rows), *(c.tolist() for c in columns), strict=True
        )
    ]
    row_of = dict(zip(map(id, votes), rows.tolist(), strict=True))
    for begin, end in pairwise([*starts(bucket.item[rows]).tolist(), len(rows)]):
        item, group = int(bucket.item[rows[begin]]), votes[begin:end]
        rule = ruling.rules[ruling.rule[item]]
        for vote in group:
            vote.score = _score(vote, rule, terms)
        if terms.versions:
            _share_among_versions(group, terms.versions)
        decision = _call(rule, group) if len(group) > 1 else Decision(group, "the only credible value")
        yield item, [row_of[id(vote)] for vote in decision.votes], decision


def _score(vote: Vote, rule: Rule, terms: Terms) -> float:
    if rule.metric in terms.policy.metrics:
        return terms.quality.score(rule.metric, vote.claim)
    if rule.metric == TRUST_METRIC:
        return vote.trust
    if rule.function == MOST_RECENT:
        time = terms.quality.time(vote.claim)
        return -math.inf if time is None else time
    return 0.0


def _call(rule: Rule, votes: list[Vote]) -> Decision:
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
