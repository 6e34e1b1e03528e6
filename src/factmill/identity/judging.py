"""What a worker does with one part of the compared pairs: fit the model, and pick out the likely ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from factmill.identity.fields import NAME
from factmill.identity.model import CandidatePairs, Comparisons, Floats, Ints, MatchEstimate, estimate
from factmill.identity.settings import IdentitySettings
from factmill.identity.similarity import EQUAL, NEAR
from factmill.model.iri import local_name

JUDGED_COLUMNS = """
other UBIGINT, one UBIGINT, owner INT, part INT, probability DOUBLE, unrivalled DOUBLE, offered DOUBLE,
supported BOOL, evidence TEXT
"""
"""Of what `PartJudge` gives. A pair without evidence is no proposal, and counts only as a rival."""

_SECOND_OPINION = math.log(10)
"""What the fields other than the strongest must weigh together."""
_STEADY_MATCHES, _STEADY_SHARE = 4.5, 0.99
"""A field is steady if at least this many matches, and this share of them, are equal in it."""
_FAR_LEVEL = 3
_PATTERN_FIELDS = 4
_SLIGHT_ODDS = 0.01


class Part(NamedTuple):
    number: int
    results: pa.Table
    """A row for each field that a pair was compared in, pair by pair, with the decoys first."""
    field_pairs: Floats
    """Its share of `CandidatePairs.field_pairs`."""


class Compared(NamedTuple):
    candidates: CandidatePairs
    fields: Sequence[str]
    clash: NDArray[np.bool_]
    """For each comparison; see `Likeness.clash`."""


@dataclass
class PartJudge:
    fields: Sequence[str]
    identifying: Sequence[bool]
    random_levels: Floats
    decoy_trials: int
    settings: IdentitySettings

    def __call__(self, part: Part) -> pa.Table:
        """The likely pairs, and those that only a rival or a lack of support holds back."""
        compared = self._compared(part)
        candidates = compared.candidates
        result = estimate(candidates)
        pair, field = candidates.comparisons[:2]
        starts = np.searchsorted(pair, np.arange(len(candidates.left) + 1))
        twins = candidates.twin & (np.diff(starts) > 1) & (result.unrivalled > 0)
        proposed = twins | (result.unrivalled > self.settings.threshold)
        names = [local_name(name) for name in self.fields]

        def evidence(number: int) -> str:
            own = range(starts[number], starts[number + 1])
            return ", ".join(f"{names[field[i]]} {result.weights[i] / math.log(2):+.1f}" for i in own)

        kept = np.flatnonzero(proposed | (result.offered > _SLIGHT_ODDS))
        columns = {
            "other": candidates.right,
            "one": candidates.left,
            "owner": candidates.owners[0],
            "part": np.full(len(proposed), part.number),
            "probability": result.probability,
            "unrivalled": result.unrivalled,
            "offered": result.offered,
            "supported": _corroborated(compared, result) | (not self.settings.corroborate),
        }
        reasons = pa.array(
            [evidence(number) if proposed[number] else None for number in kept.tolist()], pa.string()
        )
        return pa.table({name: column[kept] for name, column in columns.items()} | {"evidence": reasons})

    def _compared(self, part: Part) -> Compared:
        each = {name: part.results[name].to_numpy() for name in part.results.column_names}
        one, other, level = each["one"], each["other"], each["level"]
        first = np.concatenate([[True], (one[1:] != one[:-1]) | (other[1:] != other[:-1])])
        pair = np.cumsum(first) - 1
        column = {name: values[first] for name, values in each.items()}
        comparisons = Comparisons(pair, each["field"].astype(np.int64), level, each["chance"])
        candidates = CandidatePairs(
            column["one"],
            column["other"],
            comparisons,
            twin=np.bincount(pair, level < NEAR - 1) == 0,
            pattern=_patterns(comparisons, self.identifying),
            owners=(column["one_owner"].astype(np.int64), column["other_owner"].astype(np.int64)),
            sizes=(column["one_size"], column["other_size"]),
            share=column["share"],
            random_levels=self.random_levels,
            field_pairs=part.field_pairs,
            decoy_trials=self.decoy_trials,
        )
        return Compared(candidates, self.fields, each["clash"])


def _patterns(comparisons: Comparisons, identifying: Sequence[bool]) -> Ints:
    pair, field, level, _ = comparisons
    equal = np.bincount(field, level == EQUAL, len(identifying)) * identifying
    bits = np.zeros(len(identifying))
    for place, number in enumerate(np.argsort(-equal, kind="stable")[:_PATTERN_FIELDS]):
        bits[number] = 2**place * (equal[number] > 0)
    return np.bincount(pair, bits[field] * (level == EQUAL)).astype(np.int64)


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
