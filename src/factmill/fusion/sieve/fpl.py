"""SieveFPL's learner: how each function of a pool does on the gold, and which is chosen."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from hashlib import sha1
from operator import add
from statistics import fmean
from typing import NamedTuple

from factmill.fusion.metrics.indicators import number
from factmill.fusion.policy.model import PolicyRule
from factmill.fusion.sieve.fpl_spec import MIN_ERROR

Fused = Mapping[str, Mapping[str, str]]
"""What one function made of one property: for each subject, its values, each with its graph."""


class FunctionScore(NamedTuple):
    """How one function did on some subjects."""

    correct: int
    error_sum: float
    size: int

    @property
    def mean_error(self) -> float:
        return self.error_sum / self.size if self.size else 0.0

    @property
    def reported_error(self) -> float:
        """What the original calls the mean absolute error. It ranks functions as the mean does."""
        return math.sqrt(self.error_sum) / self.size if self.size else 0.0


@dataclass(frozen=True)
class Contest:
    """The functions of one pool, against the gold of their property."""

    pool: Sequence[PolicyRule]
    fused: Sequence[Fused]
    all_gold: Mapping[str, Sequence[str]]
    """Errors are added one by one in this order. In the data's, they give the original's last digits."""
    method: str
    threshold: float

    @cached_property
    def subjects(self) -> list[str]:
        return sorted({subject for values in self.fused for subject in values})

    @cached_property
    def gold(self) -> dict[str, Sequence[str]]:
        fused = set(self.subjects)
        return {subject: texts for subject, texts in self.all_gold.items() if subject in fused}

    @cached_property
    def numeric(self) -> bool:
        texts = [text for texts in self.gold.values() for text in texts]
        return 2 * sum(number(text) is not None for text in texts) > len(texts)

    @cached_property
    def judged(self) -> list[str]:
        """A relative error needs a gold number other than zero."""
        return [s for s, texts in self.gold.items() if not self.numeric or any(map(number, texts))]

    @cached_property
    def marks(self) -> list[FunctionScore]:
        return self._marks(self.judged)

    @property
    def chosen(self) -> int:
        return self.best(self.marks, self.method)

    def best(self, marks: Sequence[FunctionScore], method: str) -> int:
        """Ties go to the first function."""
        by_error = self.numeric and method == MIN_ERROR
        return min(range(len(marks)), key=lambda n: marks[n].error_sum if by_error else -marks[n].correct)

    def held_out(self) -> int:
        """The values that come out right when each half of the subjects chooses for the other half."""
        halves = [[s for s in self.judged if sha1(s.encode()).digest()[0] % 2 == half] for half in (0, 1)]
        one, other = map(self._marks, halves)
        return one[self.best(other, self.method)].correct + other[self.best(one, self.method)].correct

    def _marks(self, subjects: Sequence[str]) -> list[FunctionScore]:
        limit = self.threshold if self.numeric else 0.0
        marks = []
        for fused in self.fused:
            errors = [self._errors(fused.get(subject, ()), self.gold[subject]) for subject in subjects]
            correct = sum(max(each) <= limit for each in errors)
            marks.append(FunctionScore(correct, reduce(add, map(fmean, errors), 0.0), len(subjects)))
        return marks

    def _errors(self, texts: Collection[str], gold: Sequence[str]) -> list[float]:
        """Of each value, against the nearest gold one. No value, or no number, is as wrong as zero is."""
        if not self.numeric:
            return [float(text not in gold) for text in texts] or [1.0]
        truths = [truth for truth in map(number, gold) if truth]
        values = [number(text) or 0.0 for text in texts] or [0.0]
        return [min(abs(value - truth) / abs(truth) for truth in truths) for value in values]
