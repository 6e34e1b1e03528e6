"""Scores each candidate for an attribute against the choice of having no rule at all."""

from collections.abc import Sequence
from functools import cache

from factmill.extractors.sites.candidates import ColumnOffer, shortlist
from factmill.extractors.sites.features import features
from factmill.extractors.sites.search import Search
from factmill.model.linear import Model, WeightsFile, log_odds, softmax

_SHARPNESS = 2.0
"""The fit is held near its prior, which leaves scores too timid: on sites left out of it, by this factor."""
_SUREST = 0.98


class RankingWeights(WeightsFile, kw_only=True):
    lists: Model
    """For seeds that say what the values are like: gazetteers, a knowledge base, other sites."""
    examples: Model
    """For a few example pages, which say where the values are and little of what others are like."""


@cache
def weights() -> RankingWeights:
    return RankingWeights.bundled(__package__)


def rank(search: Search, rivals: Sequence[Search]) -> list[ColumnOffer]:
    """The best first. A score is the log odds against abstaining, before expected values are counted."""
    model = weights().examples if search.seed.exact else weights().lists
    candidates = shortlist(search)
    for candidate in candidates:
        candidate.score = log_odds(model, features(candidate, search, rivals))
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.column.spellings[0]))


def probabilities(scores: Sequence[float]) -> list[float]:
    """Of the first candidate and some that have other values, against each other and against abstaining."""
    sharpened = [_SHARPNESS * min(score, scores[0]) for score in scores]
    return [_SUREST * share for share in softmax([*sharpened, 0.0])[:-1]]
