"""The pages that teach: their candidates as one sparse matrix, and what the knowledge base says of each."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from factmill.extractors.prose.candidates import CandidateFacts
from factmill.extractors.prose.learned import ROLES, LearnedProperty
from factmill.extractors.prose.quantities import is_known
from factmill.extractors.prose.sentence import End
from factmill.extractors.prose.things import Things
from factmill.kb.known import Known

FOLDS = 4
CONFIRMED, DIFFERING, LACKING = range(3)
"""The KB's verdicts: it has the fact, it has other values, or it has no value of the property."""

_MOST_ROWS = 250_000


class Sample:
    """A candidate is a subject and an object on one page. `matrix` has a row for each place that has both.

    Its columns are all features in each of the `ROLES`. Pages are taken until it is full.
    """

    def __init__(self, pages: Iterable[CandidateFacts], things: Things) -> None:
        self.pages: list[CandidateFacts] = []
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self.matrix = self._read(pages)
        self.features = list(self._numbers)
        families = [name.partition(":")[0] for name in self.features]
        self.families = sorted(set(families))
        self.family_of = np.searchsorted(self.families, families)
        self.ends = [page.things(n) for page in self.pages for n in range(len(page.sayings))]
        self.sizes = np.array([len(group) for page in self.pages for group in page.sayings], int)
        self.firsts = np.cumsum(self.sizes) - self.sizes
        self.folds = np.repeat(np.arange(len(self.pages)) % FOLDS, [len(page.sayings) for page in self.pages])
        repeats = Counter((subject.thing, value.thing) for subject, value in self.ends)
        self.weights = np.array([1 / repeats[subject.thing, value.thing] for subject, value in self.ends])
        """A pair that many pages have counts once."""
        kinds = [np.array([pair[side].kind for pair in self.ends], object) for side in (0, 1)]
        self._of_kind = [{kind: side == kind for kind in set(side)} for side in kinds]
        by_subject: dict[str, list[int]] = defaultdict(list)
        for n, (subject, _) in enumerate(self.ends):
            by_subject[subject.thing].append(n)
        self._judged: dict[str, list[tuple[Known, list[int]]]] = defaultdict(list)
        for iri, facts in things.facts(by_subject).items():
            for predicate, known in facts.items():
                self._judged[predicate].append((known, by_subject[iri]))

    def _read(self, pages: Iterable[CandidateFacts]) -> Any:
        # Row 0 stays empty, for the direction that a pair is not said in.
        columns, row_ends, parts = array("i"), array("i", [0, 0]), array("i")
        for page in pages:
            first = len(row_ends) - 1
            for row in page.rows:
                columns.extend(map(self._numbers.__getitem__, dict.fromkeys(row)))
                row_ends.append(len(columns))
            for saying in (saying for group in page.sayings for saying in group):
                pair = first + saying.pair
                directed = (0, pair) if saying.backward else (pair, 0)
                parts.extend((first + saying.subject, first + saying.object, *directed, pair))
            page.rows = []
            self.pages.append(page)
            if len(parts) > _MOST_ROWS * len(ROLES):
                break
        shape = (len(row_ends) - 1, len(self._numbers) or 1)
        rows = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, row_ends), shape)
        return sparse.hstack([rows[block] for block in np.array(parts, int).reshape(-1, len(ROLES)).T], "csr")

    def column(self, role: str, feature: str) -> int | None:
        number = self._numbers.get(feature)
        return None if number is None else ROLES.index(role) * len(self.features) + number

    def column_name(self, column: int) -> tuple[str, str]:
        role, feature = divmod(column, len(self.features))
        return ROLES[role], self.features[feature]

    def rows_of(self, candidates: Any) -> Any:
        sizes = self.sizes[candidates]
        return np.repeat(self.firsts[candidates] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

    def fitting(self, wanted: LearnedProperty) -> Any:
        """The candidates with ends of the property's kinds."""
        nothing = np.zeros(len(self.ends), bool)
        subjects, objects = (
            np.logical_or.reduce([nothing, *(masks[kind] for kind in kinds if kind in masks)])
            for masks, kinds in zip(self._of_kind, (wanted.subjects, wanted.objects), strict=True)
        )
        return np.flatnonzero(subjects & objects)

    def judged(self, iri: str) -> Iterator[tuple[int, End, Known]]:
        """The candidates whose subject has the property, each with its object and the KB's values."""
        return ((n, self.ends[n][1], known) for known, some in self._judged.get(iri, ()) for n in some)

    def verdicts(self, iri: str, wanted: LearnedProperty) -> Any:
        found = np.full(len(self.ends), LACKING, np.int8)
        for n, value, known in self.judged(iri):
            found[n] = CONFIRMED if is_known(value, known, wanted) else DIFFERING
        return found
