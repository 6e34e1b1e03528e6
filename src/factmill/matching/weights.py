"""The small linear models of matching, whose named weights are in `weights.toml`."""

from functools import cache

from factmill.model.linear import Model, WeightsFile


class MatchingWeights(WeightsFile, kw_only=True):
    entity: Model
    """Which candidate a record is about, if any."""
    group: Model
    """Which field names the records and of what class they are, if any."""
    meaning: Model
    """Whether a field means a property."""
    value: Model
    """Whether a value that is read from a field is true."""
    novelty: Model
    """Whether a record that matches no entity is a new one of its group's class."""


@cache
def weights() -> MatchingWeights:
    """`benchmarks/matching_train.py` fits them."""
    return MatchingWeights.bundled(__package__)
