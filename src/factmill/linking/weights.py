"""The linker's learned weights, as a file that a person can read and edit."""

from factmill.model.linear import FORMAT_VERSION, Model, WeightsFile
from factmill.store.files import Location
from factmill.store.text import read_text
from factmill.store.toml import parse_toml

_PREFACE = """\
[rank] scores each candidate of a name, and the answer "not in this graph" (the `absent` weights).
The scores become probabilities by softmax. [accept] is a logistic model of whether the best candidate
is right where the span was only spotted. A link is made from a probability of `threshold` on,
or from `given_threshold` on where the document lists the spans to link.
"""


class Weights(WeightsFile, kw_only=True):
    threshold: float = 0.5
    given_threshold: float | None = None
    """For a span that the document itself marks as a name. Without it, `threshold` holds there too."""
    rank: Model
    accept: Model

    def __post_init__(self) -> None:
        if not (0 <= self.threshold <= 1 and 0 <= (self.given_threshold or 0) <= 1):
            raise ValueError("threshold is a probability: write a number from 0 to 1")
        super().__post_init__()

    def to_toml(self, preface: str = _PREFACE) -> str:
        return super().to_toml(preface)


def read_weights(path: Location | None = None) -> Weights:
    """A file that `kb train` wrote, or by default the weights that ship with factmill."""
    if path:
        return parse_toml(read_text(path), Weights, str(path), FORMAT_VERSION)
    return Weights.bundled("factmill.linking", "data/weights.toml")
