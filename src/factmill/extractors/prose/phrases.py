"""Fitting one property's weights: which phrases tell its known facts from pairs that only occur together."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from factmill.extractors.prose.features import SHAPE
from factmill.extractors.prose.sample import CONFIRMED, FOLDS, LACKING, Sample
from factmill.extractors.prose.wording import stem, tokens_of
from factmill.model.linear import fit_matrix

_CREDITS = np.array([1.0, 0.1, 0.65])
"""By the KB's verdict, how well it fits a true candidate. The last two fit a false one fully."""
_RANDOM, _HARD, _FOR_SHAPE = 1000, 2500, 8000
"""How many unconfirmed candidates are drawn: at random for a first fit, then mostly among its mistakes."""
_MOST_CONFIRMED = 2000
_PENALTY = 5.0
_PENALTIES = {"kind": 0.06, "name has": 6.0, "name ends": 6.0, "described as": 6.0}
_OF_SUBJECT = 2.0
"""What is around the subject tells less than what is around the object, so its weights cost more."""
_LABEL_WEIGHT = 1.0
"""Where the weight of a word of the property's name starts from."""
_OFTEN = 30
"""A feature that no known fact has must be seen so often to get a weight."""
_LEAST_WEIGHT = 0.03
_SUSPECT, _TRUSTED = -3.0, -1.0
"""Held-out scores from which what the KB lacks fades as a false example, and counts as a true one."""
_TRUSTED_WEIGHT = 1.0
_ITERATIONS = 30


class Fitted(NamedTuple):
    columns: Any
    weights: Any
    held_out: Any
    """For each row of the sample, its score under weights that were fitted without its page."""


class _Choices:
    """Some candidates, each a choice among the places that may state it and "none of them".

    So a known fact needs only one place that says it, and the others are not taken for examples.
    """

    def __init__(
        self, sample: Sample, chosen: Any, chances: Any, verdicts: Any, start: Mapping[int, float]
    ) -> None:
        self.chosen, self.weights = chosen, sample.weights[chosen] / chances
        sizes, is_confirmed = sample.sizes[chosen], verdicts[chosen] == CONFIRMED
        rows = sample.matrix[sample.rows_of(chosen)]
        worth = np.repeat(np.where(is_confirmed, _OFTEN, 1), sizes)
        seen = rows.T @ worth
        seen[list(start)] += _OFTEN
        self.columns = np.flatnonzero(seen >= _OFTEN)
        rows = rows[:, self.columns].astype(np.float64)
        stops = np.cumsum(sizes)
        row_ends = np.insert(rows.indptr, stops, rows.indptr[stops])
        self.matrix = sparse.csr_matrix(
            (rows.data, rows.indices, row_ends), (len(row_ends) - 1, rows.shape[1])
        )
        self.nones = np.cumsum(sizes + 1) - 1
        self.firsts = self.nones - sizes
        self.credit = np.repeat(_CREDITS[verdicts[chosen]], sizes + 1)
        self.credit[self.nones] = ~is_confirmed
        self.centre = np.zeros(len(self.columns))
        self.centre[np.searchsorted(self.columns, list(start))] = list(start.values())
        roles, features = np.divmod(self.columns, len(sample.features))
        by_family = np.array([_PENALTIES.get(family, _PENALTY) for family in sample.families])
        self.penalties = by_family[sample.family_of[features]] * np.where(roles == 0, _OF_SUBJECT, 1)

    def second_guess(self, is_lacking: Any, held_out: Any) -> Any:
        """Go by the held-out scores where the KB is silent. Returns how much each candidate should count.

        Otherwise the last fit would learn by heart that the very facts it is meant to find are false.
        """
        is_trusted = is_lacking & (held_out > _TRUSTED)
        self.credit[self.nones[is_trusted]] = 0
        trust = _TRUSTED_WEIGHT * np.tanh((held_out - _TRUSTED) / 2)
        return np.where(is_trusted, trust, np.where(is_lacking, expit(_SUSPECT - held_out), 1))

    def fit(self, shares: Any = 1.0, guess: Any = None) -> Any:
        return fit_matrix(
            self.matrix,
            self.firsts,
            self.credit,
            self.weights * shares,
            centre=self.centre,
            penalties=self.penalties,
            guess=guess,
            iterations=_ITERATIONS,
        )


def _drawn(
    sample: Sample, candidates: Any, verdicts: Any, interest: Any, wanted: int, start: Mapping[int, float]
) -> _Choices:
    """The confirmed candidates and about `wanted` others by interest, weighted to stand for all."""
    is_confirmed = verdicts[candidates] == CONFIRMED
    interest = interest * (1 - _CREDITS[verdicts[candidates]])
    chances = np.minimum(1, interest * wanted / (interest.sum() + 1e-9))
    chances[is_confirmed] = min(1, _MOST_CONFIRMED / is_confirmed.sum())
    kept = np.random.default_rng(0).random(len(candidates)) < chances
    return _Choices(sample, candidates[kept], chances[kept], verdicts, start)


def shared_weights(sample: Sample, is_known: Any) -> dict[int, float]:
    """What holds for any property, such as that near ends are likelier joined. Each starts from these."""
    verdicts = np.where(is_known, CONFIRMED, LACKING)
    choices = _drawn(sample, np.arange(len(verdicts)), verdicts, 1.0, _FOR_SHAPE, {})
    families = np.array(sample.families, object)[sample.family_of[choices.columns % len(sample.features)]]
    is_shape = np.array([family in SHAPE for family in families], bool)
    choices.penalties[~is_shape & (families != "kind") & (families != "kinds")] = 1e6
    return dict(zip(choices.columns[is_shape].tolist(), choices.fit()[is_shape].tolist(), strict=True))


def name_weights(sample: Sample, names: list[str]) -> dict[int, float]:
    """A head start for the words of a property's label and aliases. Examples soon outweigh it."""
    stems = {stem(word) for name in names for word in tokens_of(name)}
    places = (("either", "word between"), ("object", "word before"))
    columns = (sample.column(role, f"{family}: {word}") for word in sorted(stems) for role, family in places)
    return {column: _LABEL_WEIGHT for column in columns if column is not None}


def fit_property(sample: Sample, candidates: Any, verdicts: Any, start: Mapping[int, float]) -> Fitted:
    """`candidates` are those with ends of the right kinds; `verdicts` has the KB's on all of the sample."""
    rows, sizes = sample.rows_of(candidates), sample.sizes[candidates]
    matrix, firsts = sample.matrix[rows], np.cumsum(sizes) - sizes

    def scores(choices: _Choices, weights: Any) -> Any:
        full = np.zeros(matrix.shape[1], np.float32)
        full[choices.columns] = weights
        return matrix @ full

    first = _drawn(sample, candidates, verdicts, 1.0, _RANDOM, start)
    best = np.maximum.reduceat(scores(first, first.fit()), firsts)
    choices = _drawn(sample, candidates, verdicts, np.exp(np.minimum(best, 0) / 2), _HARD, start)
    fits = [choices.fit(sample.folds[choices.chosen] != fold) for fold in range(FOLDS)]
    own = np.choose(np.repeat(sample.folds[candidates], sizes), [scores(choices, fit) for fit in fits])
    best = np.maximum.reduceat(own, firsts)[np.searchsorted(candidates, choices.chosen)]
    shares = choices.second_guess(verdicts[choices.chosen] == LACKING, best)
    weights = choices.fit(shares, np.mean(fits, axis=0))
    held_out = np.full(sample.matrix.shape[0], -np.inf, np.float32)
    held_out[rows] = own
    kept = np.abs(weights) >= _LEAST_WEIGHT
    return Fitted(choices.columns[kept], weights[kept], held_out)
