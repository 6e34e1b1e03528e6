"""The trust that was learned, as it is applied and as it is saved."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tomli_w
from msgspec import Meta, Struct

from factmill.fusion.arrays import SUREST, Array, Columns, logit, sigmoid
from factmill.fusion.trust.groups import UNTESTED, ClaimGroup, Grouping, GroupNotation
from factmill.store.toml import parse_toml

FORMAT_VERSION = 2

_PROOF = 10
"""With this many votes, a source's trust is half proven."""
_VERDICT_VOTES = 5
"""A verdict proves as much as this many votes."""

Share = Annotated[float, Meta(ge=0, le=1)]

_HEADING = """\
# How far each extractor, source, property and rule is trusted: the chance that one of its claims is right.
# The KB or gold confirmed `right` of its `judged` claims. `votes` of its claims met other sources'.
# `expected` is what the entries above it predicted. Change a `trust`, and all the entries under it move too.

"""


class _Grouped(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    extractor: str
    misfit: bool = False
    source: str = ""
    property: str = ""
    rule: str = ""

    def group(self) -> ClaimGroup:
        return ClaimGroup(self.extractor, self.misfit, self.source, self.property, self.rule)


class TrustEntry(_Grouped, kw_only=True):
    trust: Share
    expected: Share = UNTESTED
    right: int = 0
    judged: int = 0
    votes: int = 0
    accepted: int = 0
    rejected: int = 0
    """Of its facts, by a person."""
    given: bool = False
    """The policy gives this trust."""


class ReadingEntry(_Grouped, kw_only=True):
    decimal: Literal["", ".", ","] = ""
    day_first: bool | None = None
    factor: Annotated[float, Meta(gt=0, lt=1e30)] | None = None


class Curve(Struct, forbid_unknown_fields=True):
    """A straight line in log-odds, which files of format 1 apply last."""

    slope: Annotated[float, Meta(ge=0, le=100)] = 1.0
    offset: Annotated[float, Meta(ge=-100, le=100)] = 0.0


class Trusted(NamedTuple):
    """For each claim."""

    confidence: Array
    """The chance that it is right, before the other claims about its item are heard."""
    trust: Array
    """In its source, on its property."""
    unproven: Array
    """From 1, if that trust rests on nothing, towards 0."""


class Trust(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    format: int = FORMAT_VERSION
    calibration: dict[str, Curve] = {}
    trust: list[TrustEntry] = []
    reading: list[ReadingEntry] = []

    def readings(self) -> dict[ClaimGroup, GroupNotation]:
        return {
            entry.group(): GroupNotation(entry.decimal, entry.day_first, entry.factor)
            for entry in self.reading
        }

    @cached_property
    def entries(self) -> dict[ClaimGroup, TrustEntry]:
        return {entry.group(): entry for entry in self.trust}

    @cached_property
    def _steps(self) -> dict[ClaimGroup, float]:
        trust, expected = (
            np.array([getattr(e, name) for e in self.trust], float) for name in ("trust", "expected")
        )
        steps = (logit(trust) - logit(expected)).tolist()
        return {entry.group(): step for entry, step in zip(self.trust, steps, strict=True)}

    def _listed(self, group: ClaimGroup) -> ClaimGroup:
        """A dataset that the file does not set apart goes by its extractor's entries."""
        if "/" not in group.extractor or ClaimGroup(group.extractor, group.misfit) in self.entries:
            return group
        return group._replace(extractor=group.extractor.partition("/")[0])

    def shift(self, group: ClaimGroup) -> float:
        """How far the log-odds of the group's claims move."""
        return sum(self._steps.get(wider, 0.0) for wider in self._listed(group).lineage())

    def in_source(self, group: ClaimGroup) -> float:
        """The trust in the group's source on its property, or else the nearest entry's above."""
        for wider in reversed(self._listed(group).lineage()):
            if not wider.rule and (entry := self.entries.get(wider)):
                return entry.trust
        return UNTESTED

    def _unproven(self, group: ClaimGroup, grouping: Grouping) -> float:
        entry = self.entries.get(ClaimGroup(*group[:3]))
        if group.extractor in grouping.calibrated or (entry and entry.given):
            return 0.0
        return _PROOF / (_PROOF + (entry.votes + _VERDICT_VOTES * entry.judged if entry else 0))

    def names_graphs(self, claims: Columns) -> Array:
        """For each claim, whether its graph may have an entry of its own."""
        rules = pa.array({entry.rule for entry in self.trust}, pa.string())
        return np.asarray(pc.is_in(claims.table["graph"], rules).to_numpy())

    def apply(self, claims: Columns, grouping: Grouping) -> Trusted:
        """Claims about rows and other nodes, which are never judged, keep their confidence."""
        group, groups = grouping.groups(claims, self.names_graphs(claims))
        straight = Curve()
        curves = (self.calibration.get(self._listed(one).extractor, straight) for one in groups)
        learned = [
            (self.shift(g), c.slope, c.offset, self.in_source(g), self._unproven(g, grouping))
            for g, c in zip(groups, curves, strict=True)
        ]
        shift, slope, offset, trust, unproven = np.array(learned)[group].T
        chance = sigmoid(slope * (logit(grouping.untested(claims)) + shift) + offset)
        confidence = np.round(np.minimum(chance, SUREST), 4)
        return Trusted(
            np.where(claims.array("node"), claims.array("confidence"), confidence), trust, unproven
        )


def parse_trust(text: str, name: str) -> Trust:
    return parse_toml(text, Trust, name, FORMAT_VERSION)


def trust_text(trust: Trust, readings: Mapping[ClaimGroup, GroupNotation]) -> str:
    how = [
        ReadingEntry(**group._asdict(), **reading._asdict()) for group, reading in sorted(readings.items())
    ]
    # One table for each entry, so that a person can change a line and a diff shows it.
    tables = [
        f"[[{name}]]\n{tomli_w.dumps(entry)}"
        for name, entries in (("trust", trust.trust), ("reading", how))
        for entry in msgspec.to_builtins(entries)
    ]
    return _HEADING + "\n".join([f"format = {FORMAT_VERSION}\n", *tables])
