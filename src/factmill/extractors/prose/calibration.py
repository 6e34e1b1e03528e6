"""Probabilities from held-out scores, when the only judge is a knowledge base that lacks many true facts.

A proposal is true, or false where the KB has another value, or false where the KB has none. Only the last
can be mistaken for a true fact that the KB lacks, so the odds that are fitted are those of the first to the
last. The surest proposals are nearly all true, so the share of them that the KB has tells how much it covers.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from factmill.extractors.prose.candidates import CandidateFacts, Saying
from factmill.extractors.prose.learned import ProseModel
from factmill.extractors.prose.proposals import EVIDENCE, IN_KB, SCORE, Proposals, Proposer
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
_DIFFERING, _FURTHER = 0.05, 0.05
"""How well other values in the KB fit a true fact, beside having none; and more so if several are usual."""
_SHARED_PENALTY, _OWN_PENALTY = 1.0, 3.0
_CAUTION = {
    "neither end is the topic": -0.8,
    "neither end is the topic or opens the sentence": -0.6,
    "an end goes unsaid": -0.6,
    "the object has another name": -0.7,
    "a demonym describes something else": -1.0,
    "both ends are in one enumeration": -2.0,
    f"{IN_KB}, joined by: any property": -2.0,
    f"{IN_KB}, joined in reverse by: any property": -2.0,
}
"""Signs that a fact is at most implied. The KB cannot teach them: it confirms unstated facts too."""
_LEAST_SEEN = 3
_LEAST_WEIGHT = 0.03
_FAIR = 0.2
_ITERATIONS = 60


class Judged(NamedTuple):
    """A held-out proposal about a subject for which the KB has the property."""

    chance: float
    """Before the KB's verdict on it is known."""
    is_known: bool
    saying: Saying
    language: str


class HeldOut:
    """The proposals for the sample's pages, gathered for one fit."""

    def __init__(self, proposer: Proposer) -> None:
        self.context_names = proposer.context
        self.sayings: list[tuple[Saying, str]] = []
        self._arrays: list[tuple[Any, ...]] = []

    def add(self, page: CandidateFacts, proposals: Proposals, verdicts: Any, weights: Any) -> None:
        cells = np.flatnonzero(proposals.context != 0)
        rows, columns = np.divmod(cells, len(self.context_names))
        columns += proposals.properties[rows] * len(self.context_names)
        context = (proposals.context.ravel()[cells], rows + len(self.sayings), columns)
        self._arrays.append((proposals.properties, proposals.evidence, verdicts, weights, *context))
        self.sayings += [(page.sayings[n], page.page.language) for n in proposals.sayings.tolist()]

    def arrays(self) -> list[Any]:
        """Properties, evidence, verdicts and weights; and the amounts, rows and columns of the context."""
        return [np.concatenate(column) for column in zip(*self._arrays, strict=True)]


def calibrate(model: ProseModel, held_out: HeldOut) -> dict[str, list[Judged]]:
    """Give the model its calibration. Returns each property's proposals that had a fair chance."""
    likely: dict[str, list[Judged]] = defaultdict(list)
    if not held_out.sayings:
        return likely
    properties, evidence, verdicts, weights, amounts, rows, columns = held_out.arrays()
    width, iris = len(held_out.context_names), list(model.properties)
    context = sparse.csr_matrix((amounts, (rows, columns)), (len(verdicts), len(iris) * width))
    used = np.flatnonzero(np.bincount(columns) >= _LEAST_SEEN)
    options, penalties = _options(sparse.csr_matrix(evidence), context[:, used], properties)
    lacking = 1 - _coverage(properties, evidence[:, SCORE], verdicts, len(iris))
    credit = np.eye(3)[verdicts]
    credit[:, CONFIRMED] += lacking[properties] * np.array([0, _DIFFERING, 1])[verdicts]
    fitted = fit_matrix(
        options,
        np.arange(0, options.shape[0], 3),
        credit.ravel(),
        weights,
        centre=(np.arange(len(penalties)) == SCORE).astype(float),
        penalties=penalties,
        iterations=_ITERATIONS,
    )
    model.calibration = _telling(dict(zip(EVIDENCE, fitted.tolist(), strict=False)))
    model.caution = dict(_CAUTION)
    for column, weight in zip(used.tolist(), fitted[len(EVIDENCE) :].tolist(), strict=False):
        if abs(weight) >= _LEAST_WEIGHT:
            model.properties[iris[column // width]].context[held_out.context_names[column % width]] = weight
    shares = softmax((options @ fitted).reshape(-1, 3), axis=1)
    mistakes = [
        np.bincount(properties, shares[:, n] * shares[:, CONFIRMED], len(iris)) + 1
        for n in (DIFFERING, LACKING)
    ]
    for n, learned in enumerate(model.properties.values()):
        learned.if_lacking = float(lacking[n])
        further = _DIFFERING + _FURTHER * (1 - learned.single)
        learned.if_differing = float(further * lacking[n] * min(1, mistakes[1][n] / mistakes[0][n]))
    for n in np.flatnonzero((shares[:, CONFIRMED] >= _FAIR) & (verdicts != LACKING)).tolist():
        judged = Judged(shares[n, CONFIRMED], verdicts[n] == CONFIRMED, *held_out.sayings[n])
        likely[iris[properties[n]]].append(judged)
    return likely


def _options(evidence: Any, context: Any, properties: Any) -> tuple[Any, Any]:
    """A row for each proposal and verdict, of which the last is empty; and a penalty for each column."""
    size = len(properties)
    intercepts = sparse.csr_matrix((np.ones(size), (np.arange(size), properties)))
    blocks = [
        sparse.hstack([evidence, context]),
        sparse.hstack([evidence, intercepts]),
        sparse.csr_matrix((size, 0)),
    ]
    options = sparse.block_diag(blocks, "csr", np.float64)[np.arange(3 * size).reshape(3, size).T.ravel()]
    penalties = np.full(options.shape[1], _SHARED_PENALTY)
    penalties[evidence.shape[1] : blocks[0].shape[1]] = _OWN_PENALTY
    return options, penalties


def _telling(weights: Model) -> Model:
    return {name: weight for name, weight in weights.items() if abs(weight) >= _LEAST_WEIGHT}


def _coverage(properties: Any, scores: Any, verdicts: Any, size: int) -> Any:
    """By property, the share of true facts for whose subject the KB has a value."""
    least = np.sort(scores)[-max(1, round(_SUREST * (verdicts == CONFIRMED).sum()))]
    surest = scores >= min(least, _SURE_SCORE)
    hits = np.bincount(properties, surest & (verdicts != LACKING), size)
    totals = np.bincount(properties, surest, size)
    pooled = (hits.sum() + 1) / (totals.sum() + 2)
    return np.clip((hits + _POOLED * pooled) / (totals + _POOLED) / _TRUE_OF_SUREST, _LEAST_COVERAGE, 0.98)
