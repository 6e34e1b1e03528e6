"""Fitting one property's weights: which phrases tell its known facts from pairs that only occur together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from factmill.extractors.prose.learned import WordingWeights, word_weights
from factmill.extractors.prose.sample import CONFIRMED, FOLDS, LACKING, Sample, Weights
from factmill.extractors.prose.wording import stem, tokens_of
from factmill.model.linear import fit_matrix

_CREDITS = np.array([1.0, 0.1, 0.65])
"""By the KB's verdict, how well it fits a true candidate. The last two fit a false one fully."""
_FEWEST, _EACH, _MOST = 200, 10, 2500
"""How many unconfirmed candidates are drawn: a few, and more for each confirmed one, up to a limit."""
_FOR_SHAPE = 5000
_TOGETHER = 16
"""How many properties score the whole sample in one pass."""
_MOST_CONFIRMED = 2000
_PENALTY = 30.0
_PENALTIES = {"kind": 0.06, "name has": 12.0, "name ends": 12.0, "described as": 12.0}
_SHARED_PENALTY, _SHARED_SHARE, _SHARED_SEEN = 20.0, 0.45, 25
"""Of the fit for any property: its penalty, how much of it each starts from, and its rarest feature."""
_OF_SUBJECT = 2.0
"""What is around the subject tells less than what is around the object, so its weights cost more."""
_LABEL_WEIGHT = 1.0
"""Where the weight of a word of the property's name starts from."""
_CUE = 1.0
"""What a word must weigh in all its places together to be a cue."""
_OFTEN = 30
"""A feature that no known fact has must be seen so often to get a weight."""
_LEAST_WEIGHT = 0.03
_SUSPECT, _TRUSTED = -3.0, -1.0
"""Held-out scores from which what the KB lacks fades as a false example, and counts as a true one."""
_TRUSTED_WEIGHT = 1.0
_ITERATIONS = 10


class Lesson(NamedTuple):
    """What one property is fitted on."""

    candidates: Any
    """Those with ends of the right kinds."""
    verdicts: Any
    """The KB's, on all of the sample."""
    start: Mapping[int, float]
    """The weights that are expected before any example, by column."""


class Fitted(NamedTuple):
    weights: Weights
    without_fold: list[Weights]


class _Choices:
    """Some candidates, each a choice among the places that may state it and "none of them".

    So a known fact needs only one place that says it, and the others are not taken for examples.
    """

    def __init__(
        self, sample: Sample, chosen: Any, chances: Any, verdicts: Any, start: Mapping[int, float]
    ) -> None:
        self.chosen, self.weights = chosen, sample.weights[chosen] / chances
        sizes, is_confirmed = sample.sizes[chosen], verdicts[chosen] == CONFIRMED
        rows = sample.design(chosen)
        seen = rows.T @ np.repeat(np.where(is_confirmed, _OFTEN, 1), sizes + 1).astype(np.float32)
        seen[list(start)] += _OFTEN
        shared = np.zeros(len(seen), np.float32)
        shared[sample.shared.columns] = sample.shared.values
        self.offsets = rows @ shared
        self.columns = np.flatnonzero(seen >= _OFTEN)
        self.matrix = rows[:, self.columns].astype(np.float64)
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
        weights = self.weights * shares
        return fit_matrix(
            self.matrix,
            self.firsts,
            self.credit,
            weights,
            centre=self.centre,
            penalties=self.penalties / (1 + self._contrast(weights) ** 2),
            offsets=self.offsets,
            guess=guess,
            iterations=_ITERATIONS,
        )

    def _contrast(self, weights: Any) -> Any:
        """The log of how much commoner each feature is among true candidates than among the others.

        A feature that tells them apart on its own may get a large weight from few examples.
        """
        sizes, is_true = self.nones - self.firsts, self.credit[self.nones] == 0
        by_truth = np.column_stack([is_true, ~is_true]) * (weights / sizes)[:, None]
        among_true, among_others = (self.matrix.T @ np.repeat(by_truth, sizes + 1, axis=0)).T
        totals = by_truth.sum(axis=0) + 1e-9
        return np.log((among_true + 1) / (among_others * totals[0] / totals[1] + 1))


def _drawn(sample: Sample, lesson: Lesson, interest: Any, share: float = 1.0, wanted: int = 0) -> _Choices:
    """The confirmed candidates and some others by interest, weighted to stand for all."""
    candidates, verdicts, start = lesson
    is_confirmed = verdicts[candidates] == CONFIRMED
    wanted = wanted or round(share * min(_MOST, _FEWEST + _EACH * is_confirmed.sum()))
    interest = interest * (1 - _CREDITS[verdicts[candidates]])
    chances = np.minimum(1, interest * wanted / (interest.sum() + 1e-9))
    chances[is_confirmed] = min(1, share * _MOST_CONFIRMED / is_confirmed.sum())
    kept = np.random.default_rng(0).random(len(candidates)) < chances
    return _Choices(sample, candidates[kept], chances[kept], verdicts, start)


def shared_weights(sample: Sample, is_known: Any) -> Weights:
    """What joins two ends by any property, such as being near, or an "of" between."""
    verdicts = np.where(is_known, CONFIRMED, LACKING)
    choices = _drawn(sample, Lesson(np.arange(len(verdicts)), verdicts, {}), 1.0, wanted=_FOR_SHAPE)
    families = np.array(sample.families, object)[sample.family_of[choices.columns % len(sample.features)]]
    is_kind = (families == "kind") | (families == "kinds")
    is_shared = (np.bincount(choices.matrix.indices) >= _SHARED_SEEN) & ~is_kind
    choices.penalties[~is_kind] = np.where(is_shared, _SHARED_PENALTY, 1e6)[~is_kind]
    weights = choices.fit() * _SHARED_SHARE
    kept = is_shared & (np.abs(weights) >= _LEAST_WEIGHT)
    return Weights(choices.columns[kept], weights[kept])


def name_weights(sample: Sample, names: list[str]) -> dict[int, float]:
    """A head start for the words of a property's label and aliases. Examples soon outweigh it."""
    stems = {stem(word) for name in names for word in tokens_of(name)}
    places = (("either", "word between"), ("object", "word before"))
    columns = (sample.column(role, f"{family}: {word}") for word in sorted(stems) for role, family in places)
    return {column: _LABEL_WEIGHT for column in columns if column is not None}


def cue_words(tables: WordingWeights) -> list[str]:
    totals = word_weights(tables)
    best = sorted(totals, key=lambda word: (-totals[word], word))
    return [word for n, word in enumerate(best) if totals[word] >= (_CUE if n else _CUE / 3)]


def fit_properties(sample: Sample, lessons: Sequence[Lesson]) -> Iterator[Fitted]:
    """A first fit on random candidates finds the hard ones, on which the real fits are made."""
    for first in range(0, len(lessons), _TOGETHER):
        some = lessons[first : first + _TOGETHER]
        drawn = (_drawn(sample, lesson, 1.0, share=0.5) for lesson in some)
        best = sample.best_scores([Weights(choices.columns, choices.fit()) for choices in drawn])
        for n, lesson in enumerate(some):
            interest = np.exp(np.minimum(best[lesson.candidates, n], 0) / 2)
            yield _fitted(sample, _drawn(sample, lesson, interest), lesson.verdicts)


def _fitted(sample: Sample, choices: _Choices, verdicts: Any) -> Fitted:
    folds = sample.folds[choices.chosen]
    fits = np.array([choices.fit(folds != fold) for fold in range(FOLDS)])
    scores = choices.matrix @ fits.T + choices.offsets[:, None]
    scores[choices.nones] = -np.inf
    held_out = np.maximum.reduceat(scores, choices.firsts)[np.arange(len(folds)), folds]
    shares = choices.second_guess(verdicts[choices.chosen] == LACKING, held_out)
    telling = [
        Weights(choices.columns[np.abs(fit) >= _LEAST_WEIGHT], fit[np.abs(fit) >= _LEAST_WEIGHT])
        for fit in (choices.fit(shares, fits.mean(axis=0)), *fits)
    ]
    return Fitted(telling[0], telling[1:])
