"""Probabilities from held-out scores, when the only judge is a knowledge base that lacks many true facts.

The surest proposals are nearly all true, so the share of them that the KB has tells how much it covers.
A proposal that the KB lacks counts against the model only as far as the KB usually has such facts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from factmill.extractors.prose.proposals import Proposal
from factmill.extractors.prose.sample import CONFIRMED, DIFFERING, LACKING
from factmill.model.linear import Model, fit_matrix

_SUREST, _TRUE_OF_SUREST = 0.3, 0.96
"""How many proposals count as the surest, for each confirmed one, and the share of them taken to be true."""
_SURE_SCORE = 0.5
"""Any proposal with this score is among them."""
_LEAST_COVERAGE = 0.3
"""If the KB has less even of the surest proposals, the rest is taken to be the model's fault."""
_POOLED = 20
"""A property's own coverage is blended with so many proposals' worth of that of all properties."""
_DIFFERING = 0.15
"""How well other values in the KB fit a true fact, beside having none."""
_SHARED_PENALTY, _OWN_PENALTY = 1.0, 3.0


class Calibrated(NamedTuple):
    shared: Model
    own: dict[str, Model]
    if_lacking: dict[str, float]
    if_differing: dict[str, float]
    """By property."""
    chances: Any
    """Of each proposal, before the KB's verdict on it is known."""


def calibrate(proposals: Sequence[Proposal], verdicts: Any, weights: Any) -> Calibrated:
    iris, properties = np.unique([proposal.property for proposal in proposals], return_inverse=True)
    scores = np.array([proposal.evidence["score"] for proposal in proposals])
    lacking = 1 - _coverage(properties, scores, verdicts)
    is_confirmed = verdicts == CONFIRMED
    credit = np.where(is_confirmed, 1, lacking[properties] * np.where(verdicts == DIFFERING, _DIFFERING, 1))
    matrix, names = _matrix(proposals)
    fitted = fit_matrix(
        matrix,
        np.arange(0, matrix.shape[0], 2),
        np.column_stack([credit, ~is_confirmed]).ravel(),
        weights,
        centre=np.array([float(name == ("", "score")) for name in names]),
        penalties=np.array([_OWN_PENALTY if iri else _SHARED_PENALTY for iri, _ in names]),
        iterations=100,
    )
    models: dict[str, Model] = {}
    for (iri, name), weight in zip(names, fitted.tolist(), strict=True):
        models.setdefault(iri, {})[name] = weight
    if_lacking = dict(zip(iris.tolist(), lacking.tolist(), strict=True))
    if_differing = {iri: _DIFFERING * odds for iri, odds in if_lacking.items()}
    return Calibrated(models.pop(""), models, if_lacking, if_differing, expit(matrix @ fitted)[::2])


def _coverage(properties: Any, scores: Any, verdicts: Any) -> Any:
    """By property, the share of true facts for whose subject the KB has a value."""
    least = np.sort(scores)[-max(1, round(_SUREST * (verdicts == CONFIRMED).sum()))]
    surest = scores >= min(least, _SURE_SCORE)
    hits, totals = np.bincount(properties, surest & (verdicts != LACKING)), np.bincount(properties, surest)
    pooled = (hits.sum() + 1) / (totals.sum() + 2)
    return np.clip((hits + _POOLED * pooled) / (totals + _POOLED) / _TRUE_OF_SUREST, _LEAST_COVERAGE, 0.98)


def _matrix(proposals: Sequence[Proposal]) -> tuple[Any, list[tuple[str, str]]]:
    """A row for each proposal and an empty one for its denial, and the columns' properties and names."""
    numbers: dict[tuple[str, str], int] = {}
    amounts: list[float] = []
    columns, row_ends = [], [0]
    for proposal in proposals:
        for iri, features in (("", proposal.evidence), (proposal.property, proposal.context)):
            columns += [numbers.setdefault((iri, name), len(numbers)) for name in features]
            amounts += features.values()
        row_ends += [len(columns)] * 2
    return sparse.csr_matrix((amounts, columns, row_ends), (2 * len(proposals), len(numbers))), list(numbers)
