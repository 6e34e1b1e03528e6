"""Applying the weights: from a question and its evidence to a mention for each of its spots."""

from math import exp

from factmill.linking.acceptance import Setting, pair_evidence, setting_evidence, settings, text_evidence
from factmill.linking.mention import Choice, Mention
from factmill.linking.questions import Question
from factmill.linking.tokens import Tokens
from factmill.linking.weights import Weights
from factmill.model.linear import Model, log_odds, parts, sigmoid

_LEAST_RUNNER_UP = 0.001
_CACHED = 20_000

_Answer = tuple[str | None, float, list[Choice]]


def probabilities(weights: Model, question: Question) -> list[float]:
    """Of each option, against the others and against "not in this graph"."""
    entry, scores = question.entry, []
    if entry.scored_by is not weights:
        entry.score(weights)
    for n, option in enumerate(question.options):
        if option.scored_by is not weights:
            option.score(weights)
        scores.append(option.log_odds + log_odds(weights, question.evidence[n]))
    absent = entry.log_odds + log_odds(weights, question.absent)
    if len(scores) == 1:
        return [sigmoid(scores[0] - absent)]
    top = max(absent, *scores) if scores else absent
    powers = [exp(score - top) for score in scores]
    total = sum(powers) + exp(absent - top)
    return [power / total for power in powers]


class Answerer:
    def __init__(self, weights: Weights) -> None:
        self.rank, self.accept = weights.rank, weights.accept
        self._by_setting: dict[Setting, float] = {}

    def answer(
        self, tokens: Tokens, question: Question, threshold: float, limit: int = 5, explain: bool = False
    ) -> list[Mention]:
        if not question.options:
            return [Mention(s.start, s.end, s.text, None, 1.0, [], False, s.type) for s in question.spots]
        shares, order = probabilities(self.rank, question), [0]
        if len(shares) > 1:
            order = sorted(range(len(shares)), key=shares.__getitem__, reverse=True)[: limit or 1]
            while len(order) > 1 and shares[order[-1]] < _LEAST_RUNNER_UP:
                order.pop()
        scores = self._scores(tokens, question, order[0], shares[order[0]])
        answers: dict[float, _Answer] = {}
        mentions = []
        for n, spot in enumerate(question.spots):
            if (score := scores[n]) not in answers:
                choices, left = _choices(question, order, shares, score)
                if explain:
                    self._explain(question, order, choices)
                answers[score] = (
                    (choices[0].iri, choices[0].score, choices if limit else [])
                    if score >= threshold
                    else (None, _rounded(left) if left > 0 else 0.0, choices if limit else [])
                )
            iri, sure, choices = answers[score]
            mentions.append(Mention(spot.start, spot.end, spot.text, iri, sure, choices, False, spot.type))
        return mentions

    def _scores(self, tokens: Tokens, question: Question, index: int, share: float) -> list[float]:
        """For each spot, the probability that the option with this index and share is right."""
        # Labelled corpora leave out names in lower case, so only the spotter and the ranking judge those.
        if question.given or question.entry.name.islower():
            return [share] * len(question.spots)
        best, weights = question.options[index], self.accept
        if best.accepted_by is not weights:
            best.accepted = log_odds(weights, pair_evidence(question.entry, best))
            best.accepted_by = weights
        common = best.accepted + log_odds(weights, text_evidence(tokens, question, best, share))
        if len(self._by_setting) > _CACHED:
            self._by_setting = {}
        known, scores = self._by_setting, []
        for setting in settings(tokens, question, best):
            if (own := known.get(setting)) is None:
                own = known[setting] = log_odds(weights, setting_evidence(setting))
            scores.append(sigmoid(common + own))
        return scores

    def _explain(self, question: Question, order: list[int], choices: list[Choice]) -> None:
        for index, choice in zip(order, choices, strict=True):
            evidence = question.options[index].features | question.evidence[index]
            choice.parts = parts(self.rank, {name: amount for name, amount in evidence.items() if amount})


def _choices(
    question: Question, order: list[int], shares: list[float], score: float
) -> tuple[list[Choice], float]:
    """With the probability that they leave for none of them."""
    profile, best = question.options[order[0]].profile, shares[order[0]]
    choices, left = [Choice(profile.iri, profile.entity.label, _rounded(score))], 1 - score
    if len(order) > 1:
        # The runners-up share the doubt about the span, but never gain from its certainty.
        scale = score / best if score < best else (1 - score) / (1 - best)
        for index in order[1:]:
            profile, share = question.options[index].profile, shares[index] * scale
            choices.append(Choice(profile.iri, profile.entity.label, _rounded(share)))
            left -= share
    return choices, left


def _rounded(probability: float) -> float:
    return (probability * 10_000 + 0.5) // 1 / 10_000
