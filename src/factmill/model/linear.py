"""The one linear model: its scores, its file and its fitting.

A model is a dictionary of weights by feature name. A feature that has no weight counts nothing, so a
file may leave out zeros, and files fitted before a feature existed stay valid.
"""

import math
import tomllib
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple, Self

import msgspec
import tomli_w

FORMAT_VERSION = 1
_DECIMALS = 3
_LARGEST_WEIGHT = 1e6

Features = dict[str, float]
"""Amounts by name. What stands before a colon in a name is the family that a score is explained by."""
Model = dict[str, float]
"""Weights by feature name, in log odds. An intercept is a feature that is always 1."""


def log_odds(model: Mapping[str, float], features: Mapping[str, float]) -> float:
    total = 0.0
    for name, amount in features.items():
        if amount:
            total += model.get(name, 0.0) * amount
    return total


def sigmoid(score: float) -> float:
    return 0.5 + 0.5 * math.tanh(score / 2)


def softmax(scores: Sequence[float]) -> list[float]:
    top = max(scores)
    powers = [math.exp(score - top) for score in scores]
    total = sum(powers)
    return [power / total for power in powers]


def probability(model: Mapping[str, float], features: Mapping[str, float]) -> float:
    """Of yes."""
    return sigmoid(log_odds(model, features))


def parts(model: Mapping[str, float], *evidence: Mapping[str, float]) -> dict[str, float]:
    """What each family of features adds to the log odds."""
    families: dict[str, list[float]] = {}
    for features in evidence:
        for name, amount in features.items():
            families.setdefault(name.partition(":")[0], []).append(model.get(name, 0.0) * amount)
    return {family: round(math.fsum(terms), _DECIMALS) for family, terms in sorted(families.items())}


class WeightsFile(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A TOML file with a table for each model.

    Subclass it with `kw_only=True` and a field for each `Model`, dictionary of models or plain setting.
    Read a user's file with `store.toml.parse_toml(text, Subclass, name, FORMAT_VERSION)`.
    """

    format: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        for name, weight in _numbers(msgspec.structs.asdict(self)):
            if not abs(weight) < _LARGEST_WEIGHT:
                raise ValueError(f"the weight of {name!r} is {weight}: write a number of ordinary size")

    @classmethod
    def bundled(cls, package: str, path: str = "weights.toml") -> Self:
        """The file that ships inside a package."""
        return msgspec.convert(tomllib.loads(files(package).joinpath(path).read_text("utf-8")), cls)

    def to_toml(self, preface: str = "") -> str:
        """Weights are sorted and rounded, and zeros left out. `preface` becomes the opening comment."""
        stated = [(k, v) for k, v in msgspec.structs.asdict(self).items() if v is not None]
        fields = {k: _tidy(v) if isinstance(v, dict) else v for k, v in stated}
        return "".join(f"# {line}\n" for line in preface.splitlines()) + tomli_w.dumps(fields)


def _numbers(table: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _numbers(value)
        elif isinstance(value, float):
            yield name, value


def _tidy(table: Mapping[str, Any]) -> dict[str, Any]:
    tidied = {k: _tidy(v) if isinstance(v, dict) else round(v, _DECIMALS) for k, v in sorted(table.items())}
    return {name: value for name, value in tidied.items() if value != 0}


class Example(NamedTuple):
    """A choice among rows of features, of which any of `right` is a right answer."""

    rows: Sequence[Mapping[str, float]]
    right: Sequence[int]
    weight: float = 1.0

    @classmethod
    def yes_no(cls, features: Mapping[str, float], answer: bool, weight: float = 1.0) -> Self:
        """For `probability`."""
        return cls([features, {}], [0 if answer else 1], weight)

    @classmethod
    def or_none(cls, rows: Sequence[Mapping[str, float]], right: Sequence[int], weight: float = 1.0) -> Self:
        """A choice that also offers "none of these", at a score of 0. That is right if no row is."""
        return cls([*rows, {}], right or [len(rows)], weight)


def fit(
    examples: Iterable[Example],
    *,
    penalty: float | Callable[[str], float] = 1.0,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    positive: Collection[str] = (),
    negative: Collection[str] = (),
    least_seen: int = 1,
) -> Model:
    """The most likely weights of a softmax regression, under a Gaussian prior around `start` or else 0.

    A weight that moves by d costs `penalty * d² / 2`; a function gives each feature its own penalty.
    `fixed` weights count in every score and do not move. Those named in `positive` and `negative` keep
    their sign. A new feature that fewer than `least_seen` rows have is left out.
    """
    import numpy as np

    start, fixed = start or {}, fixed or {}
    examples = [example for example in examples if len(example.rows) > 1]
    rows = [row for example in examples for row in example.rows]
    seen = Counter(name for row in rows for name, amount in row.items() if amount)
    names = sorted(n for n, count in seen.items() if (count >= least_seen or n in start) and n not in fixed)
    if not names:
        return {**start, **fixed}
    sizes = np.array([len(example.rows) for example in examples])
    firsts = np.cumsum(sizes) - sizes
    credit = np.zeros(len(rows))
    credit[[first + n for first, example in zip(firsts, examples, strict=True) for n in example.right]] = 1
    fitted = fit_matrix(
        _matrix(rows, names),
        firsts,
        credit,
        np.array([example.weight for example in examples]),
        centre=np.array([start.get(name, 0.0) for name in names]),
        penalties=np.array([penalty(name) if callable(penalty) else penalty for name in names]),
        offsets=np.array([log_odds(fixed, row) for row in rows]) if fixed else 0.0,
        signs=np.array([(name in positive) - (name in negative) for name in names]),
    )
    return {**start, **dict(zip(names, fitted.tolist(), strict=True)), **fixed}


def fit_matrix(
    matrix: Any,
    firsts: Any,
    credit: Any,
    weights: Any,
    *,
    centre: Any,
    penalties: Any,
    offsets: Any = 0.0,
    signs: Any = None,
    guess: Any = None,
    iterations: int = 15_000,
) -> Any:
    """`fit` on NumPy arrays, for a caller that fits often. Returns a weight for each column.

    `matrix` is sparse, with a row for each option. A choice has the rows from its entry in `firsts` on, and
    its entry in `weights`. For each row, `credit` says from 0 to 1 how right it is, and `offsets` adds to its
    score. For each column, `centre` and `penalties` are the prior, `signs` is 1, -1 or 0 for either, and
    `guess` is where the search starts.
    """
    import numpy as np
    from scipy.optimize import Bounds, minimize

    sizes = np.diff(firsts, append=matrix.shape[0])
    transposed = matrix.T.tocsr()
    # Features differ a hundredfold in how often they occur, and L-BFGS is slow unless that is evened out.
    scale = 1 / np.sqrt(penalties + 0.03 * (transposed.power(2) @ np.repeat(weights, sizes)) + 1e-9)

    def loss(steps: Any) -> tuple[float, Any]:
        shift = steps * scale
        scores = matrix @ (centre + shift) + offsets
        powers = np.exp(np.maximum(scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes), -200))
        total, right = np.add.reduceat(powers, firsts), np.add.reduceat(powers * credit, firsts)
        pull = powers * (np.repeat(weights / total, sizes) - credit * np.repeat(weights / right, sizes))
        value = (weights * np.log(total / right)).sum() + (penalties * shift**2).sum() / 2
        return value, (transposed @ pull + penalties * shift) * scale

    signs = np.zeros(len(centre)) if signs is None else signs
    lowest, highest = np.where(signs > 0, 0.0, -np.inf), np.where(signs < 0, 0.0, np.inf)
    found = minimize(
        loss,
        np.zeros(len(centre)) if guess is None else (guess - centre) / scale,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds((lowest - centre) / scale, (highest - centre) / scale) if signs.any() else None,
        options={"ftol": 1e-7, "maxiter": iterations},
    )
    return np.clip(centre + found.x * scale, lowest, highest)


def _matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Any:
    from scipy.sparse import csr_matrix

    column = {name: n for n, name in enumerate(names)}
    amounts, columns, ends = array("d"), array("q"), array("q", [0])
    for row in rows:
        kept = [name for name in row if name in column]
        amounts.extend(map(row.__getitem__, kept))
        columns.extend(map(column.__getitem__, kept))
        ends.append(len(columns))
    return csr_matrix((amounts, columns, ends), (len(rows), len(names)))
