"""The pages that teach: their candidates as one sparse matrix, and what the knowledge base says of each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from factmill.extractors.prose.candidates import CandidateFacts
from factmill.extractors.prose.learned import ROLES, LearnedProperty, WordingWeights
from factmill.extractors.prose.quantities import distance
from factmill.extractors.prose.scoring import SIDES, feature_matrix, saying_scores
from factmill.extractors.prose.sentence import End
from factmill.extractors.prose.things import Things
from factmill.kb.known import Known

FOLDS = 4
CONFIRMED, DIFFERING, LACKING = range(3)
"""The KB's verdicts: it has the fact, it has other values, or it has no value of the property."""

_MOST_SAYINGS = 250_000
_MOST_FEATURES = 2**31 - 1
_LEAST_SEEN = 2
_ROUNDING = 0.0005


class Weights(NamedTuple):
    """One property's. The columns are all features of the sample in each of the `ROLES`."""

    columns: Any
    values: Any


class Sample:
    """Passages are taken until it is full. `matrix` has their rows of features, one passage after another."""

    def __init__(self, pages: Iterable[CandidateFacts], things: Things) -> None:
        self.pages: list[CandidateFacts] = []
        self.ends: list[tuple[End, End]] = []
        self._read(pages)
        self.firsts = np.cumsum(self.sizes) - self.sizes
        self.folds = np.repeat(self.page_folds, [len(page.ends) for page in self.pages])
        repeats = Counter((subject.thing, value.thing) for subject, value in self.ends)
        self.weights = np.array([1 / repeats[subject.thing, value.thing] for subject, value in self.ends])
        """A pair that many pages have counts once."""
        if self.ends:
            stands_for = [saying.sentence.stands_for for page in self.pages for saying in page.sayings]
            self.weights *= np.minimum.reduceat(stands_for, self.firsts)
        self.shared = Weights(np.zeros(0, int), np.zeros(0))
        """Once they are fitted, the weights that count for every property."""
        kinds = [np.array([pair[side].kind for pair in self.ends], object) for side in (0, 1)]
        self._of_kind = [{kind: side == kind for kind in set(side)} for side in kinds]
        by_subject: dict[str, list[int]] = defaultdict(list)
        for n, (subject, _) in enumerate(self.ends):
            by_subject[subject.thing].append(n)
        self._judged: dict[str, list[tuple[Known, list[int]]]] = defaultdict(list)
        for iri, facts in things.facts(by_subject).items():
            for predicate, known in facts.items():
                self._judged[predicate].append((known, by_subject[iri]))

    def _read(self, pages: Iterable[CandidateFacts]) -> None:
        numbers: dict[str, int] = defaultdict(count().__next__)
        numbered = partial(map, numbers.__getitem__)
        folds: dict[str, int] = defaultdict(lambda: len(folds) % FOLDS)
        # Row 0 stays empty, for the direction that a pair is not said in.
        blocks, parts = [feature_matrix([[]], numbered, _MOST_FEATURES)], [np.zeros((0, 4), np.int32)]
        self._starts, sayings = [1], 0
        for page in pages:
            blocks.append(feature_matrix(page.rows, numbered, _MOST_FEATURES))
            parts.append(page.parts + np.array([1, 1, 1, 0], np.int32) * self._starts[-1])
            self._starts.append(self._starts[-1] + len(page.rows))
            page.rows = []
            self.pages.append(page)
            self.ends += page.ends
            if (sayings := sayings + len(page.sayings)) > _MOST_SAYINGS:
                break
        self.page_folds = np.array([folds[page.page.key] for page in self.pages], int)
        self.parts = np.concatenate(parts)
        self.sizes = np.concatenate([np.zeros(0, int), *(page.sizes for page in self.pages)])
        matrix = sparse.vstack(blocks, "csr")
        matrix.resize(matrix.shape[0], len(numbers))
        kept = np.flatnonzero(np.bincount(matrix.indices) >= _LEAST_SEEN)
        self.matrix = matrix[:, kept]
        self.features: list[str] = np.array(list(numbers), object)[kept].tolist()
        self._numbers = dict(zip(self.features, count()))
        families: dict[str, int] = defaultdict(count().__next__)
        self.family_of = np.array([families[name.partition(":")[0]] for name in self.features], int)
        self.families = list(families)

    def column(self, role: str, feature: str) -> int | None:
        number = self._numbers.get(feature)
        return None if number is None else ROLES.index(role) * len(self.features) + number

    def write(self, weights: Weights, tables: WordingWeights) -> None:
        for column, weight in zip(weights.columns.tolist(), weights.values.tolist(), strict=True):
            role, feature = divmod(column, len(self.features))
            getattr(tables, ROLES[role])[self.features[feature]] = weight

    def design(self, candidates: Any) -> Any:
        """A row for each saying of these candidates, and after each candidate's an empty one."""
        sizes = self.sizes[candidates]
        sayings = np.repeat(self.firsts[candidates] - (np.cumsum(sizes) - sizes), sizes)
        subject, value, pair, backward = self.parts[sayings + np.arange(len(sayings))].T
        roles = np.column_stack([subject, value, pair * (1 - backward), pair * backward, pair])
        rows = self.matrix[np.insert(roles, np.cumsum(sizes), 0, axis=0).ravel()]
        shifts = np.resize(np.arange(len(ROLES), dtype=np.int32) * len(self.features), rows.shape[0])
        columns = rows.indices + np.repeat(shifts, np.diff(rows.indptr))
        shape = (rows.shape[0] // len(ROLES), len(ROLES) * len(self.features))
        return sparse.csr_matrix((rows.data, columns, rows.indptr[:: len(ROLES)]), shape)

    def _table(self, fitted: Sequence[Weights]) -> tuple[Any, Any]:
        """The features that have a weight, and their table for `saying_scores`."""
        fitted = [*fitted, self.shared]
        used = np.unique(np.concatenate([weights.columns for weights in fitted]) % len(self.features))
        table = np.zeros((len(used), 2, len(fitted)), np.float32)
        for n, weights in enumerate(fitted):
            roles, features = np.divmod(weights.columns, len(self.features))
            rows: Any = np.searchsorted(used, features)
            for number, role in enumerate(ROLES):
                for side in SIDES[role]:
                    table[rows[roles == number], side, n] += weights.values[roles == number]
        return used, table[:, :, :-1] + table[:, :, -1:]

    def best_scores(self, fitted: Sequence[Weights]) -> Any:
        """For each candidate and each of a few properties, the score of the place that says it best."""
        used, table = self._table(fitted)
        return np.maximum.reduceat(saying_scores(self.matrix[:, used], table, self.parts), self.firsts)

    def fold_scores(self, fold: int, fitted: Sequence[Weights]) -> Iterator[tuple[int, Any]]:
        """The number of each passage in a fold, with the scores of its sayings."""
        used, table = self._table(fitted)
        matrix = self.matrix[:, used]
        for n in np.flatnonzero(self.page_folds == fold).tolist():
            yield n, saying_scores(matrix[self._starts[n] : self._starts[n + 1]], table, self.pages[n].parts)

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
        for known, some in self._judged.get(iri, ()):
            gaps = np.array([distance(self.ends[n][1], known, wanted) for n in some])
            # A land area is often within a hair of the total one, but only the nearest states the known fact.
            nearest = gaps.min() * 2 + _ROUNDING if len(known.facts) == 1 else np.inf
            found[some] = np.where((gaps < np.inf) & (gaps <= nearest), CONFIRMED, DIFFERING)
        return found
