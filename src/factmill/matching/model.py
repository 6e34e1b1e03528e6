"""The annotator's three small linear models, whose named weights are in `weights.toml`."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

Features = dict[str, float]


@cache
def weights() -> dict[str, dict[str, float]]:
    """By model: `entity`, `property` and `table`. `benchmarks/annotate_train.py` fits them."""
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text("utf-8"))


def weighted(model: str, features: Mapping[str, float]) -> float:
    """What some of the features add to the log-odds."""
    known = weights()[model]
    return sum([known.get(name, 0.0) * value for name, value in features.items() if value])


def log_odds(model: str, features: Mapping[str, float]) -> float:
    return weights()[model]["bias"] + weighted(model, features)


def probability(model: str, features: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-log_odds(model, features)))
