"""Scoring the wording of many places for many properties at once."""

from collections.abc import Callable, Iterable
from itertools import chain, product
from typing import Any

import numpy as np
from scipy import sparse

from factmill.extractors.prose.candidates import CandidateFacts
from factmill.extractors.prose.learned import LearnedProperty

SIDES = {"subject": (0,), "object": (1,), "forward": (0,), "backward": (1,), "either": (0, 1)}
"""The halves of a table that hold each role. No feature of an end is one of a pair, so two are enough."""


def feature_matrix(
    rows: list[list[str]], numbered: Callable[[Iterable[str]], Iterable[int]], width: int
) -> Any:
    """`numbered` gives the columns of features."""
    row_ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.fromiter(numbered(chain.from_iterable(rows)), np.int32, row_ends[-1])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, row_ends), (len(rows), width))


def saying_scores(matrix: Any, table: Any, parts: Any) -> Any:
    """For each saying and property. `table` has weights by feature, side and property."""
    sums = (matrix @ table.reshape(len(table), -1)).reshape(matrix.shape[0], 2, -1)
    return sums[parts[:, 0], 0] + sums[parts[:, 1], 1] + sums[parts[:, 2], parts[:, 3]]


class Kinds:
    """Which properties can join which kinds of ends."""

    def __init__(self, properties: Iterable[LearnedProperty]) -> None:
        joined = [list(product(learned.subjects, learned.objects)) for learned in properties]
        self.pairs = {pair: n for n, pair in enumerate(dict.fromkeys(chain.from_iterable(joined)))}
        self._unfit = np.full((len(self.pairs) + 1, len(joined)), -np.inf, np.float32)
        for column, pairs in enumerate(joined):
            self._unfit[[self.pairs[pair] for pair in pairs], column] = 0

    def unfit(self, page: CandidateFacts) -> Any:
        """For each saying and property, 0 if its ends fit, and else minus infinity."""
        rows = [self.pairs.get((subject.kind, value.kind), -1) for subject, value in page.ends]
        return self._unfit[np.repeat(rows, page.sizes)]
