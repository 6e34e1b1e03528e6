"""What a run made of the decisions: its `decisions.json`."""

import msgspec
from msgspec import Struct

from factmill.model.decision import Decision
from factmill.store.run import DamagedRun, RunFolder

FILE = "decisions.json"


class Applied(Struct, omit_defaults=True):
    decision: Decision
    subjects: list[str] = []
    """Some of those that it bears on, by the IRIs that the run writes."""
    claims: int = 0
    """How many it covered."""
    rejected: list[str] = []
    """The ids of the claims that it kept out of the graph."""
    lapsed: str = ""
    """Why it no longer applies, if it does not."""


class Reader(Struct, frozen=True):
    """A column, wrapper rule or phrase of one source."""

    extractor: str
    source: str
    property: str
    rule: str


class JudgedClaim(Struct):
    decision: str
    """Its id."""
    reader: Reader
    confidence: float
    right: bool


class BrokenReader(Struct):
    """So many facts like its own were rejected that its claims were left out."""

    reader: Reader
    claims: int


class AppliedDecisions(Struct, omit_defaults=True):
    applied: list[Applied] = []
    judged: list[JudgedClaim] = []
    broken: list[BrokenReader] = []


def read_applied(run: RunFolder) -> AppliedDecisions:
    if FILE not in run.manifest.files:
        return AppliedDecisions()
    try:
        return msgspec.json.decode((run.path / FILE).read_bytes(), type=AppliedDecisions)
    except (msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError):
        raise DamagedRun(run.path / FILE) from None
