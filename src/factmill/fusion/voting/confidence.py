"""A fact's confidence: its sources' chances of being right, combined, and set against its rivals'."""

import numpy as np

from factmill.fusion.arrays import Array, run_ids, starts, sums
from factmill.fusion.bucket import CLAIMED, Bucket
from factmill.fusion.voting.contested import Ballots
from factmill.fusion.voting.weighing import Beliefs

_SUREST = 0.999
"""Sources are never as independent as the arithmetic takes them to be."""


def strengths(bucket: Bucket, chance: Array) -> Array:
    """For each value, the chance that at least one of its sources is right, by each source's best claim."""
    best = starts(run_ids(bucket.value, bucket.codes("source")))
    best = best[bucket.known[best] == CLAIMED]
    doubt = sums(bucket.value[best], np.log1p(-np.clip(chance[best], 0, 1 - 1e-12)), bucket.values)
    return np.round(-np.expm1(doubt), 6)


def confidences(bucket: Bucket, ballots: Ballots, beliefs: Beliefs, trust: Array, node: Array) -> Array:
    """A claim's own confidence counts where it is below 1, and otherwise the trust in its source.

    `trust` is by row, and NaN where unknown. `node` is by item.
    """
    stated = bucket.array("confidence")
    chance = np.where((stated < 1) | np.isnan(trust) | node[bucket.item], stated, trust)
    confidence = np.minimum(strengths(bucket, chance), np.where(node[bucket.value_item], 1, _SUREST))

    item, listed = ballots.value_item, beliefs.several[ballots.value_item]
    doubt = -np.log1p(-np.clip(chance[ballots.row], 0, _SUREST)) * ballots.worth(beliefs.several)
    evidence = sums(ballots.vote_value, doubt, len(item))
    own, pooled = (np.expm1(np.minimum(e, 200)) for e in (evidence, ballots.pooled(evidence)))
    against = sums(item, own, len(ballots.item))[item] - ballots.pooled(own)
    exclusive = pooled / (1 + pooled + np.maximum(against, 0))
    weighed = np.where(listed, pooled / (1 + pooled) * beliefs.chance, exclusive)
    # One source, against no other, is as sure as its best claim.
    alone = (sums(ballots.vote_item, ballots.share, len(ballots.item)) < 1.5)[item] & listed
    confidence[ballots.value[~alone]] = np.round(np.minimum(weighed, _SUREST), 6)[~alone]
    return confidence
