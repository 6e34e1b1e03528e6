"""Merges by similarity, with no labelled pairs: block, compare, weigh."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from factmill.identity.blocking import find_pairs
from factmill.identity.comparing import Compared, compare_pairs
from factmill.identity.fields import NAME
from factmill.identity.kinds import Kinds
from factmill.identity.model import MatchEstimate, estimate
from factmill.identity.settings import IdentitySettings
from factmill.identity.similarity import EQUAL, NEAR
from factmill.identity.tables import Tables
from factmill.kb.clusters import ONE_SOURCE, SIMILARITY
from factmill.kb.interface import KnowledgeBase
from factmill.model.iri import local_name

UNCORROBORATED = "not corroborated"

_SECOND_OPINION = math.log(10)
"""What the fields other than the strongest must weigh together."""
_STEADY_MATCHES, _STEADY_SHARE = 4.5, 0.99
"""A field is steady if at least this many matches, and this share of them, are equal in it."""
_FAR_LEVEL = 3
_PROPOSE = """
INSERT INTO merge SELECT a.iri, b.iri, ?, score, evidence, outcome
FROM similar_pair JOIN record a ON a.id = one JOIN record b ON b.id = other
"""


def propose_similar(space: Tables, settings: IdentitySettings, kb: KnowledgeBase | None) -> None:
    """Needs the tables of `records.build_records`."""
    decoy_trials = find_pairs(space, whole_values=settings.corroborate)
    compared = compare_pairs(space, Kinds(space, kb), decoy_trials)
    if compared:
        space.run(
            "CREATE TABLE similar_pair (one BIGINT, other BIGINT, score DOUBLE, evidence TEXT, outcome TEXT)"
        )
        space.insert("similar_pair", _proposals(compared, estimate(compared.candidates), settings))
        space.run(_PROPOSE, SIMILARITY)


def _proposals(
    compared: Compared, result: MatchEstimate, settings: IdentitySettings
) -> Iterator[tuple[int, int, float, str, str]]:
    """The likely pairs, and with a refusal those that only a rival or a lack of support holds back."""
    candidates = compared.candidates
    pair, field = candidates.comparisons[:2]
    starts = np.searchsorted(pair, np.arange(len(candidates.left) + 1))
    supported = _corroborated(compared, result) | (not settings.corroborate)
    names = [local_name(name) for name in compared.fields]
    twins = candidates.twin & (np.diff(starts) > 1) & (result.unrivalled > 0)
    for number in np.flatnonzero(twins | (result.unrivalled > settings.threshold)):
        probability = round(float(result.probability[number]), 4)
        outcome = "" if supported[number] else UNCORROBORATED
        if probability <= settings.threshold:
            outcome = ONE_SOURCE if probability < 0.95 * result.unrivalled[number] else UNCORROBORATED
        own = range(starts[number], starts[number + 1])
        evidence = ", ".join(f"{names[field[i]]} {result.weights[i] / math.log(2):+.1f}" for i in own)
        yield int(candidates.left[number]), int(candidates.right[number]), probability, evidence, outcome


def _corroborated(compared: Compared, result: MatchEstimate) -> NDArray[np.bool_]:
    pair, field, level, _ = compared.candidates.comparisons
    strongest = np.zeros(len(result.probability))
    np.maximum.at(strongest, pair, result.weights)
    second_opinion = np.bincount(pair, result.weights) - strongest
    # A clash counts only in a field that matches usually share, unlike a shop's own article number.
    matched = result.probability[pair]
    usually_equal = (np.bincount(field, matched * (level == EQUAL)) + 2.4) / (
        np.bincount(field, matched) + 3
    ) > 0.5
    is_name = np.array([name == NAME for name in compared.fields])
    vetoes = np.bincount(pair, compared.clash & (usually_equal[field] | is_name[field]))
    return np.asarray((second_opinion >= _SECOND_OPINION) & (vetoes == 0) & ~_odd_ones_out(compared, result))


def _odd_ones_out(compared: Compared, result: MatchEstimate) -> NDArray[np.bool_]:
    """The pairs that differ where the other matches never do, as twins do in gender and editions in year.

    Between equal names, a small difference is taken for a source's mistake.
    """
    pair, field, level, _ = compared.candidates.comparisons
    is_name = np.array([name == NAME for name in compared.fields])[field]
    one_name = np.bincount(pair, is_name & (level == EQUAL)) > 0
    matched = result.probability[pair]
    agreeing = np.bincount(field, matched * (level == EQUAL))[field]
    others = np.bincount(field, matched)[field] - matched
    steady = (agreeing >= _STEADY_MATCHES) & (agreeing >= _STEADY_SHARE * others) & ~is_name
    differs = level < np.where(one_name[pair], _FAR_LEVEL, NEAR)
    return np.asarray(np.bincount(pair, steady & differs) > 0)
