"""What fusion has learned of sources and properties, across all the buckets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from factmill.fusion.arrays import Array
from factmill.fusion.cardinality import Profile
from factmill.fusion.policy.model import Policy
from factmill.fusion.voting.contested import Unit
from factmill.fusion.voting.weighing import Weights

PRIOR = 0.75
"""The trust in a source of which nothing is known."""


@dataclass
class Model:
    profiles: dict[str, Profile]
    units: dict[Unit, float] = field(default_factory=dict)
    properties: dict[tuple[str, str], float] = field(default_factory=dict)
    """By source and property."""
    sources: dict[str, float] = field(default_factory=dict)
    judged: dict[tuple[str, str], float] = field(default_factory=dict)
    """How many votes stand behind each of `properties`."""
    copying: dict[tuple[str, str], float] = field(default_factory=dict)
    """Both ways for each pair."""
    verbatim: dict[tuple[str, str], float] = field(default_factory=dict)
    """The copying that is discounted even where trust is given."""
    agreement: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """For a pair of sources: the items that both speak of, and the share on which they agree."""

    def trust(self, unit: Unit, policy: Policy) -> float:
        given = policy.trust_in(unit.source, unit.predicate)
        if given is not None:
            return given
        coarse = self.properties.get((unit.source, unit.predicate), self.sources.get(unit.source, PRIOR))
        return self.units.get(unit, coarse)

    def measured(self, source: str, predicate: str, policy: Policy) -> float | None:
        """The trust in a source on a property, if the policy gives it or any of its votes was judged."""
        given = policy.trust_in(source, predicate)
        return (
            self.properties[source, predicate]
            if given is None and self.judged.get((source, predicate))
            else given
        )

    def unopposed(self, source: str, predicate: str, policy: Policy) -> float | None:
        """The trust in a claim that no other source speaks of, if its source was judged on anything.

        Losing votes elsewhere, perhaps only by rounding, does not show that it is likely false.
        """
        given = policy.trust_in(source, predicate)
        if given is not None or source not in self.judged_sources:
            return given
        return max(self.properties.get((source, predicate), self.sources[source]), 0.5)

    @cached_property
    def judged_sources(self) -> set[str]:
        return {source for (source, _), votes in self.judged.items() if votes}

    def weights(self, predicates: Sequence[str], trust: Array) -> Weights:
        """For a bucket with these predicates, and this trust in its units."""
        columns = zip(*(self.profiles.get(name, Profile()) for name in predicates), strict=True)
        return Weights(trust, *map(np.array, columns))
