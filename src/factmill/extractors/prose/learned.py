"""What is learned, and its file: `learned/prose.toml`."""

from typing import Any

import tomli_w
from msgspec import Struct, field, to_builtins

from factmill.model.linear import FORMAT_VERSION, Model, WeightsFile
from factmill.store.toml import parse_toml

ROLES = ("subject", "object", "forward", "backward", "either")
"""The tables of a property's weights."""

_PREFACE = """\
How the knowledge base's properties are said, as learned from sentences that hold a known fact.
Delete a property to stop reading it, or change a weight (in log odds): an edited file is kept.
To read other pages with it, put model = "prose.toml" in their source."""


class WordingWeights(Struct, kw_only=True, forbid_unknown_fields=True):
    subject: Model = field(default_factory=dict)
    object: Model = field(default_factory=dict)
    """Weights of the features of each end."""
    forward: Model = field(default_factory=dict)
    backward: Model = field(default_factory=dict)
    either: Model = field(default_factory=dict)
    """Weights of what stands between the ends: if the subject is first, if the object is, and in any case."""


def word_weights(tables: WordingWeights) -> dict[str, float]:
    """What each stem weighs in all its places together."""
    totals: dict[str, float] = {}
    for table in (tables.object, tables.forward, tables.either):
        for name, weight in table.items():
            family, _, word = name.partition(": ")
            if "word" in family and word.isalpha():
                totals[word] = totals.get(word, 0.0) + weight
    return totals


class LearnedProperty(WordingWeights, kw_only=True):
    """A property that can be read."""

    label: str = ""
    examples: int = 0
    """How many known facts had both their ends in a sentence of the sample."""
    precision: float = 0.0
    """Of its likelier-than-not answers for pages held out of the fit, where the KB could judge them."""
    judged: int = 0
    """How many those were."""
    phrases: list[str] = field(default_factory=list)
    """For people only: how it is most often said."""
    cues: list[str] = field(default_factory=list)
    """The stems that speak most for it. After a page's lead, a sentence is read only if it has one."""
    reliability: float = 1.0
    """Multiplies its probabilities. It is low if few subjects showed that it works on held-out pages."""
    subjects: list[str]
    objects: list[str]
    """The kinds of its ends."""
    datatype: str = ""
    unit: str = ""
    measured_in: str = ""
    """The unit of the KB's numbers where it states none."""
    single: float = 0.0
    """The share of its subjects that have just one value."""
    if_lacking: float = 1.0
    """Multiplies the odds of a fact when the KB has no value of this property for the subject."""
    if_differing: float = 1.0
    """The same when the KB has other values."""
    context: Model = field(default_factory=dict)
    """Its own part of the calibration: what else the page and the KB say of the two ends."""


class ProseModel(WeightsFile, kw_only=True):
    sentences: int = 0
    """How many were sampled."""
    languages: list[str] = field(default_factory=list)
    """Of the pages that taught it. It reads no others."""
    if_untried: float = 1.0
    """Multiplies the odds of a fact about a mere name in the KB, and not the page's subject."""
    not_learned: dict[str, str] = field(default_factory=dict)
    """The reason, by property."""
    calibration: Model = field(default_factory=dict)
    """From a fact's score and its rivals' to its probability."""
    caution: Model = field(default_factory=dict)
    """Added to `calibration` for a fact that the KB lacks."""
    any_property: WordingWeights = field(default_factory=WordingWeights)
    """Added to the weights of each property."""
    properties: dict[str, LearnedProperty] = field(default_factory=dict)

    def text(self) -> str:
        """Each table of weights starts with the most telling."""
        fields = {name: _tidy(value) for name, value in to_builtins(self).items()}
        return "".join(f"# {line}\n" for line in _PREFACE.splitlines()) + tomli_w.dumps(fields)


def _tidy(value: Any) -> Any:
    if not isinstance(value, dict):
        return round(value, 3) if isinstance(value, float) else value
    items = [(name, _tidy(inner)) for name, inner in value.items() if inner != ""]
    are_weights = all(isinstance(inner, float) for _, inner in items)
    return dict(sorted(items, key=lambda item: (-item[1], item[0])) if are_weights else items)


def parse_model(text: str, name: str) -> ProseModel:
    return parse_toml(text, ProseModel, name, FORMAT_VERSION)
