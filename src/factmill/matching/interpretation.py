"""One way to understand a table: this column names things of this class. Entities and properties follow."""

import math
from collections.abc import Iterable, Mapping, Sequence

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import words
from factmill.linking.agreement import known_facts
from factmill.matching.candidates import Candidate
from factmill.matching.cells import Cells
from factmill.matching.model import Features, probability, weighted
from factmill.matching.properties import Facts, Match, match_columns, possible_properties

LINK_FROM = 0.25
"""The probability from which a row is taken to be about its best candidate."""

_TELLING = 0.25
"""The agreement from which a column helps to choose between entities."""


class Study:
    """Names choose the entities, whose facts choose the properties, whose values choose the entities anew."""

    def __init__(
        self,
        kb: KnowledgeBase,
        columns: Sequence[Cells],
        key: Cells,
        class_iri: str,
        candidates: dict[int, list[Candidate]],
        title: str,
    ) -> None:
        self.key, self.class_iri, self.candidates = key, class_iri, candidates
        self.facts = known_facts(kb, {c.entity.iri for found in candidates.values() for c in found})
        self._rank([])
        others = [column for column in columns if column is not key and column.filled]
        first_guess = self._row_facts(LINK_FROM / 3)
        pairs = possible_properties(kb, others, first_guess)
        matches = match_columns(pairs, first_guess, class_iri)
        self._rank([match for match in matches if match.agreement >= _TELLING and match.probability > 0.03])
        pairs = [(match.column, match.info) for match in matches if match.probability > 0.003]
        self.matches = match_columns(pairs, self._row_facts(LINK_FROM), class_iri)
        self.features = self._name_features() | self._table_features(kb, columns, title)
        self.probability = probability("table", self.features)

    def links(self, least: float = LINK_FROM) -> dict[int, Candidate]:
        """Each row's best candidate, where it is likely enough."""
        best = ((row, found[0]) for row, found in self.candidates.items() if found)
        return {row: candidate for row, candidate in best if candidate.probability >= least}

    def certainty(self, row: int, column: int) -> float:
        """That a row is about its best candidate. The column settles namesakes but is no witness."""
        found = self.candidates[row]
        odds = sum(_odds(candidate, without=column) for candidate in found)
        return odds / (1 + odds) * found[0].probability / sum(candidate.probability for candidate in found)

    def _row_facts(self, least: float) -> dict[int, Facts]:
        return {row: self.facts.get(best.entity.iri, {}) for row, best in self.links(least).items()}

    def _rank(self, matches: list[Match]) -> None:
        """Weigh each candidate by its row's values, and by what the other rows are likely about."""
        texts = self.key.texts
        taken = {
            best.entity.iri: texts[row] for row, best in self.links(0.5).items() if best.features["exact"]
        }
        ties = {row: _ties(found) for row, found in self.candidates.items()}
        shared = _total(ties.values())
        for row, found in self.candidates.items():
            for candidate in found:
                entity, own = candidate.entity, ties[row]
                others = max([0.0, *(shared[iri] - own[iri] for iri in entity.links)])
                candidate.evidence = _evidence(row, self.facts.get(entity.iri, {}), matches)
                candidate.among_rows = {
                    "shared_link": math.sqrt(others / len(self.candidates)),
                    "taken": taken.get(entity.iri, texts[row]) != texts[row],
                }
            odds = list(map(_odds, found))
            for candidate, its_odds in zip(found, odds, strict=True):
                candidate.probability = its_odds / (1 + sum(odds))
            found.sort(key=lambda candidate: -candidate.probability)

    def _name_features(self) -> Features:
        inside = [best for best in self.links().values() if best.features["in_class"]]
        named = (
            max((c.features["cell_covered"] ** 2 for c in found if c.features["in_class"]), default=0.0)
            for found in self.candidates.values()
        )
        distinct = len({best.entity.iri for best in inside})
        return {
            "linked": sum(best.probability for best in inside) / len(self.candidates),
            "named": sum(named) / len(self.candidates),
            "exact": sum(best.features["full_name"] for best in inside) / len(self.candidates),
            "entities": math.log1p(min(distinct, 30)),
            "repeated_entities": 1 - distinct / max(len(inside), 1),
        }

    def _table_features(self, kb: KnowledgeBase, columns: Sequence[Cells], title: str) -> Features:
        key = self.key
        label = _beginnings(kb.display_names([self.class_iri])[self.class_iri])
        best = {match.column.index: match for match in reversed(self.matches) if match.probability > 0.2}
        strength = sorted((m.agreement * math.log1p(min(m.support, 20)) for m in best.values()), reverse=True)
        earlier = (c for c in columns[: key.index] if c.distinct >= min(key.distinct, 0.9) and c.wordy > 0.7)
        return {
            "distinct": key.distinct,
            "filled": key.filled / len(key.texts),
            "agreeing_columns": math.sqrt(sum(strength[:3])),
            "class_in_header": bool(label & _beginnings(key.header)),
            "class_in_title": bool(label & _beginnings(title)),
            "earlier_key": any(column.filled >= 0.9 * key.filled for column in earlier),
            "no_class": not self.class_iri,
        }


def _beginnings(text: str) -> set[str]:
    """Enough of each word to match its plural."""
    return {word.removesuffix("s")[:4] for word in words(text)}


def _odds(candidate: Candidate, without: int | None = None) -> float:
    return math.exp(candidate.by_name + weighted("entity", candidate.in_context(without)))


def _ties(found: list[Candidate]) -> dict[str, float]:
    """What a row's entity points to, such as its country, each with the probability that it does."""
    return _total(dict.fromkeys(candidate.entity.links, candidate.probability) for candidate in found)


def _total(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: dict[str, float] = {}
    for part in parts:
        for iri, amount in part.items():
            total[iri] = total.get(iri, 0.0) + amount
    return total


def _evidence(row: int, facts: Facts, matches: list[Match]) -> dict[int, float]:
    """A varied column that agrees says much; one that disagrees says as much as it usually agrees."""
    evidence: dict[int, float] = {}
    for match in matches:
        if (grade := match.grade(row, facts)) is not None:
            weight = grade * (0.4 + 0.6 * match.column.distinct) if grade else -(match.agreement**2)
            known = evidence.get(match.column.index)
            evidence[match.column.index] = weight if known is None or weight > max(known, 0) else known
    return evidence
