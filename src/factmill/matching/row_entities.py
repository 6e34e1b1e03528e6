"""Which entity each record is about: by its name, its other values, and what the other records are about."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from factmill.kb.known import known_facts
from factmill.kb.records import PropertyInfo
from factmill.matching.candidates import RowCandidate, row_candidates
from factmill.matching.evidence import Facts, Witness
from factmill.matching.group import Cells
from factmill.matching.names import are_siblings
from factmill.matching.profiles import class_profile
from factmill.matching.statements import RowSubject
from factmill.matching.weights import weights
from factmill.model.linear import log_odds

LINK_FROM = 0.25
"""The probability from which a row is taken to be about its best candidate."""
_LEAST_CONFIRMED = 2
_RELIABLE_KEY = 0.7


class RowEntities:
    """`keyed` has the entities that the rows' identifiers lead to. A `trial` skips the slowest look-ups."""

    def __init__(
        self,
        names: Cells,
        class_iri: str,
        rows: Sequence[int],
        keyed: Mapping[int, str],
        *,
        trial: bool = False,
    ) -> None:
        self.names, self.class_iri, self._keyed = names, class_iri, keyed
        self.candidates = row_candidates(names, class_iri, rows, keyed, hasty=trial)
        self._is_trial = trial
        self._facts: dict[str, Facts] = {}
        self._is_a_range = class_profile(names.kb, class_iri).has_siblings
        if self._is_a_range:
            self.rule_out_siblings()

    def extend(self) -> bool:
        """From a trial on a sample to all rows. False if there was nothing to add."""
        settled = {
            row
            for row, found in self.candidates.items()
            if not self._is_trial or any(c.features["linked"] or c.features["exact_in_class"] for c in found)
        }
        self._is_trial = False
        if rest := [row for row in self.names.texts if row not in settled]:
            more = row_candidates(self.names, self.class_iri, rest, self._keyed)
            self.candidates = dict(sorted((self.candidates | more).items()))
            if self._is_a_range:
                self.rule_out_siblings()
        return bool(rest)

    def rule_out_siblings(self) -> None:
        """Where names are written by a program, one with another word is that of another entity."""
        for row, found in self.candidates.items():
            found[:] = [
                c
                for c in found
                if c.features["exact"]
                or c.features["linked"]
                or not are_siblings(self.names.texts[row], c.entity.label)
            ]

    def best(self, least: float = LINK_FROM) -> dict[int, RowCandidate]:
        """Each row's best candidate, where it is likely enough."""
        firsts = ((row, found[0]) for row, found in self.candidates.items() if found)
        return {row: candidate for row, candidate in firsts if candidate.probability >= least}

    def subjects(self) -> dict[int, RowSubject]:
        """A lake's depth must not go to the town of the same name, unless the row's values point to it."""
        return {
            row: RowSubject(best.entity.iri, best.probability, self.facts(best), None, *best.witnessed())
            for row, best in self.best().items()
            if best.features["in_class"]
            or best.features["no_class"]
            or best.among_rows["confirmed_class"]
            or sum(best.evidence.values()) > 0
        }

    def facts(self, candidate: RowCandidate) -> Facts:
        if candidate.entity.iri not in self._facts:
            missing = {c.entity.iri for found in self.candidates.values() for c in found} - self._facts.keys()
            self._facts |= {iri: {} for iri in missing} | known_facts(self.names.kb, missing)
        return self._facts[candidate.entity.iri]

    def rank(self, witnesses: Sequence[Witness] = ()) -> None:
        """Weigh each candidate by its row's values, and by what the other rows are likely about."""
        texts, model = self.names.texts, weights().entity
        taken = {
            best.entity.iri: texts[row] for row, best in self.best(0.5).items() if best.features["exact"]
        }
        ties = {row: _ties(found) for row, found in self.candidates.items()}
        shared = _total(ties.values())
        keys = [c.cells.index for c, agreement in witnesses if _is_key(c.info) and agreement > _RELIABLE_KEY]
        for row, found in self.candidates.items():
            for candidate in found:
                candidate.evidence = _evidence(row, self.facts(candidate), witnesses) if witnesses else {}
        confirmed = self._confirmed_classes()
        for row, found in self.candidates.items():
            odds = []
            for candidate in found:
                entity, own = candidate.entity, ties[row]
                others = max([0.0, *(shared[iri] - own[iri] for iri in entity.links)])
                candidate.among_rows = {
                    "shared_link": math.sqrt(others / len(self.candidates)),
                    "taken": taken.get(entity.iri, texts[row]) != texts[row],
                    "other_key": any(candidate.evidence.get(index, 0) < 0 for index in keys),
                    "confirmed_class": not (
                        candidate.features["in_class"] or confirmed.isdisjoint(entity.types)
                    ),
                }
                odds.append(math.exp(candidate.by_name + log_odds(model, candidate.in_context())))
            for candidate, its_odds in zip(found, odds, strict=True):
                candidate.probability = its_odds / (1 + sum(odds))
            found.sort(key=lambda candidate: -candidate.probability)

    def _confirmed_classes(self) -> set[str]:
        """A table of states may have territories too: the classes of rows that their values confirm."""
        balance = Counter[str]()
        for candidate in (c for found in self.candidates.values() for c in found[:1] if c.features["exact"]):
            agreement, disagreement = candidate.witnessed()
            for iri in candidate.entity.types if agreement != disagreement else ():
                balance[iri] += 1 if agreement > disagreement else -1
        return {iri for iri, count in balance.items() if count >= _LEAST_CONFIRMED}


def _is_key(info: PropertyInfo) -> bool:
    return info.inverse_functional and not info.takes_entities


def _ties(found: list[RowCandidate]) -> dict[str, float]:
    """What a row's entity points to, such as its country, each with the probability that it does."""
    return _total(dict.fromkeys(candidate.entity.links, candidate.probability) for candidate in found)


def _total(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: dict[str, float] = {}
    for part in parts:
        for iri, amount in part.items():
            total[iri] = total.get(iri, 0.0) + amount
    return total


def _evidence(row: int, facts: Facts, witnesses: Sequence[Witness]) -> dict[int, float]:
    """A varied field that agrees says much; one that disagrees says as much as it usually agrees."""
    evidence: dict[int, float] = {}
    for comparison, agreement in witnesses:
        if (grade := comparison.grade(row, facts.get(comparison.info.iri))) is not None:
            cells = comparison.cells
            weight = grade * (0.4 + 0.6 * cells.distinct) if grade else -(agreement**2)
            known = evidence.get(cells.index)
            evidence[cells.index] = weight if known is None or weight > max(known, 0) else known
    return evidence
