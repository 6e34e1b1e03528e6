"""The groups of claims that trust is learned for."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from factmill.fusion.arrays import SUREST, Array, Columns, firsts, group_ids
from factmill.fusion.ontology import form_of
from factmill.model.claim import Claim

UNTESTED = 0.95
"""The chance of a claim that was read with certainty, while nothing is known of its source."""


class ClaimGroup(NamedTuple):
    """Claims read in one way, such as a table's column. With empty fields at its end, a wider group."""

    extractor: str
    misfit: bool = False
    """Its values lack the KB's form, such as text that names no entity. They fare differently."""
    source: str = ""
    property: str = ""
    rule: str = ""
    """Or the graph, for claims that no rule read."""

    @classmethod
    def of(cls, claim: Claim) -> "ClaimGroup":
        return cls(claim.extractor, False, claim.source, claim.predicate, claim.rule)

    def lineage(self) -> list["ClaimGroup"]:
        """From its extractor down to itself, through its source and its property."""
        extractor, misfit, source, name, _ = self
        return list(dict.fromkeys((*_wider(extractor, misfit, source, name), self)))


@lru_cache(maxsize=1 << 14)
def _wider(extractor: str, misfit: bool, source: str, name: str) -> tuple[ClaimGroup, ...]:
    fields = ((), (source,), (source, name))
    return tuple(ClaimGroup(extractor, misfit, *more) for more in fields)


class Grouping(NamedTuple):
    """What it takes to tell a claim's group, and its chance before anything is learned."""

    forms: Mapping[str, str] = {}
    """The form of the KB's values, by property."""
    calibrated: frozenset[str] = frozenset()
    """The extractors whose confidences are probabilities fitted on the KB. Where that holds for only one
    dataset, it is trusted apart, as `extractor/dataset`."""

    def groups(self, claims: Columns, by_graph: Array) -> tuple[Array, list[ClaimGroup]]:
        """Each claim's position among the groups. `by_graph` marks those whose graph may stand for a rule."""
        rules = claims.names("rule")
        rule = claims.codes("rule")
        by_graph = by_graph & (rule == 0) & (rules[0] == "")
        if by_graph.any():
            rule, rules = (
                np.where(by_graph, len(rules) + claims.codes("graph"), rule),
                rules + claims.names("graph"),
            )
        fields: list[tuple[Array, list[Any]]] = [
            self._extractors(claims),
            (self._misfits(claims), [False, True]),
            (claims.codes("source"), claims.names("source")),
            (claims.codes("predicate"), claims.names("predicate")),
            (rule, rules),
        ]
        group = group_ids(*(codes for codes, _ in fields))
        first = firsts(group)
        columns = ([names[code] for code in codes[first].tolist()] for codes, names in fields)
        return group, list(map(ClaimGroup, *columns))

    def _misfits(self, claims: Columns) -> Array:
        if not self.forms:
            return np.zeros(len(claims.table), np.int8)
        wanted = np.array([self.forms.get(name, "") for name in claims.names("predicate")])
        given = np.array([form_of(name) for name in claims.names("datatype")])
        misfit = (wanted[:, None] != given) & (wanted[:, None] != "")
        return np.asarray(misfit[claims.codes("predicate"), claims.codes("datatype")], np.int8)

    def _extractors(self, claims: Columns) -> tuple[Array, list[str]]:
        extractor, names = claims.codes("extractor"), claims.names("extractor")
        for name in sorted(name for name in self.calibrated if "/" in name):
            whole, _, dataset = name.partition("/")
            if whole in names and dataset in (datasets := claims.names("dataset")):
                apart = (extractor == names.index(whole)) & (
                    claims.codes("dataset") == datasets.index(dataset)
                )
                extractor, names = np.where(apart, len(names), extractor), [*names, name]
        return extractor, names

    def is_calibrated(self, claims: Columns) -> Array:
        extractor, names = self._extractors(claims)
        return np.asarray(np.array([name in self.calibrated for name in names])[extractor])

    def untested(self, claims: Columns) -> Array:
        """An extractor says how surely it read a claim. However sure it is, the source may still be wrong."""
        most = np.where(self.is_calibrated(claims), SUREST, UNTESTED)
        return np.asarray(np.clip(claims.array("confidence"), 1 - SUREST, most))


class GroupNotation(NamedTuple):
    """How a group writes its numbers and dates. What is left open goes by each claim's language."""

    decimal: str = ""
    day_first: bool | None = None
    factor: float | None = None
    """From its figures to the KB's, if the KB confirms any."""
