"""What fusion has learned of sources and properties, across all the buckets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from factmill.fusion.arrays import Array
from factmill.fusion.cardinality import PropertyProfile
from factmill.fusion.trust.file import Trust
from factmill.fusion.trust.groups import Grouping
from factmill.fusion.voting.weighing import VoteWeights


@dataclass
class Model:
    profiles: dict[str, PropertyProfile]
    grouping: Grouping
    trust: Trust = field(default_factory=Trust)
    copying: dict[tuple[str, str], float] = field(default_factory=dict)
    """Both ways for each pair of sources."""
    agreement: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """For a pair of sources: the items that both speak of, and the share on which they agree."""

    @property
    def undecided(self) -> list[str]:
        """The properties on which plain voting decides."""
        return [name for name, profile in self.profiles.items() if profile.undecided]

    def weights(self, predicates: Sequence[str], shift: Array) -> VoteWeights:
        """For a bucket with these predicates, and these shifts of its groups' log-odds."""
        columns = zip(*(self.profiles.get(name, PropertyProfile()) for name in predicates), strict=True)
        return VoteWeights(shift, *map(np.array, columns))
