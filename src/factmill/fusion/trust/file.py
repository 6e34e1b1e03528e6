"""What was learned, as it is applied and as it is saved."""

import math
from functools import cached_property
from typing import Annotated, Literal

import msgspec
import tomli_w
from msgspec import Meta, Struct

from factmill.fusion.trust.groups import Group, Reading
from factmill.store.toml import parse_toml

FORMAT_VERSION = 1

Share = Annotated[float, Meta(ge=0, le=1)]

_HEADING = """\
# How far each extractor, source, property and rule is trusted, from its agreement with the knowledge base.
# `right` of its `judged` claims agreed. `expected` is what the entries above it predicted.
# Change a `trust`, and all the entries under it move too.

"""
_SUREST_CLAIM = 0.95
"""Many extractors say 1 for every claim. Only the KB can show that they deserve more than this."""
_SUREST = 0.999


def logit(share: float) -> float:
    share = min(max(share, 1 - _SUREST), _SUREST)
    return math.log(share / (1 - share))


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -30), 30)))


def believable(confidence: float) -> float:
    return min(max(confidence, 0.01), _SUREST_CLAIM)


class _Grouped(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    extractor: str
    misfit: bool = False
    source: str = ""
    property: str = ""
    rule: str = ""

    def group(self) -> Group:
        return Group(self.extractor, self.misfit, self.source, self.property, self.rule)


class Entry(_Grouped, kw_only=True):
    trust: Share
    expected: Share = _SUREST_CLAIM
    right: int = 0
    judged: int = 0


class ReadingEntry(_Grouped, kw_only=True):
    decimal: Literal["", ".", ","] = ""
    day_first: bool | None = None
    factor: Annotated[float, Meta(gt=0, lt=1e30)] | None = None


class Curve(Struct, forbid_unknown_fields=True):
    """The last correction, a straight line in log-odds."""

    slope: Annotated[float, Meta(ge=0, le=100)] = 1.0
    offset: Annotated[float, Meta(ge=-100, le=100)] = 0.0

    def apply(self, log_odds: float) -> float:
        return min(sigmoid(self.slope * log_odds + self.offset), _SUREST)


class Trust(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    format: int = FORMAT_VERSION
    calibration: dict[str, Curve] = {}
    """By extractor."""
    trust: list[Entry] = []
    reading: list[ReadingEntry] = []

    def readings(self) -> dict[Group, Reading]:
        return {
            entry.group(): Reading(entry.decimal, entry.day_first, entry.factor) for entry in self.reading
        }

    @cached_property
    def _steps(self) -> dict[Group, float]:
        return {entry.group(): logit(entry.trust) - logit(entry.expected) for entry in self.trust}

    def confidence(self, group: Group, stated: float) -> float:
        """A claim keeps the confidence it came with if nothing is known of its extractor."""
        steps = [self._steps[wider] for wider in group.lineage() if wider in self._steps]
        if not steps:
            return stated
        curve = self.calibration.get(group.extractor, Curve())
        return round(curve.apply(logit(believable(stated)) + sum(steps)), 4)


def parse_trust(text: str, name: str) -> Trust:
    return parse_toml(text, Trust, name, FORMAT_VERSION)


def trust_text(trust: Trust) -> str:
    data = msgspec.to_builtins(trust)
    # One table for each entry, so that a person can change a line and a diff shows it.
    lists = [
        f"[[{name}]]\n{tomli_w.dumps(entry)}" for name in ("trust", "reading") for entry in data.pop(name)
    ]
    return _HEADING + "\n".join([tomli_w.dumps(data), *lists])
