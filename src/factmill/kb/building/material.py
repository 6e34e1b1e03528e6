"""What a knowledge base is made from, gathered in a workspace."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from factmill.kb.backend import Standing
from factmill.kb.building.workspace import Spool, Workspace
from factmill.kb.clusters import Merge
from factmill.kb.records import Sense
from factmill.kb.sheets.stored import StoredWorkbook
from factmill.model.claim import Claim
from factmill.model.iri import normalise

_TEXT = pa.string()
CLAIM_COLUMNS = (
    *((name, _TEXT) for name in ("subject", "predicate", "object", "datatype", "language", "unit", "scope")),
    ("precision", pa.int32()),
    ("node", pa.bool_()),
    ("source", _TEXT),
    ("graph", _TEXT),
)
_CLAIMS = pa.schema([*CLAIM_COLUMNS, ("standing", pa.int8())])
_ANCHORS = pa.schema([("text", _TEXT), ("iri", _TEXT), ("count", pa.int64())])
_LINK_COUNTS = pa.schema([("text", _TEXT), ("linked", pa.int64()), ("seen", pa.int64())])


class Anchor(NamedTuple):
    text: str
    iri: str
    times: int


class LinkCount(NamedTuple):
    text: str
    linked: int
    seen: int


@dataclass(frozen=True)
class KbSelection:
    """Which part of the input to keep, and how to write it."""

    classes: Sequence[str] = ()
    """Keep the entities of these and of their subclasses. Empty keeps all."""
    lang: Sequence[str] = ()
    """Keep text in these languages and in none. The first that has a label gives the one shown."""
    prefer: Sequence[str] = ()
    """Of the IRIs joined by owl:sameAs, write the one in the first of these namespaces."""


@dataclass
class Material:
    """Takes any amount of input in any order. Counts for the same text add up."""

    workspace: Workspace
    cache: Path
    """Where whoever gathers the material may keep work to resume from."""
    senses: list[Sense] = field(default_factory=list)
    workbooks: list[StoredWorkbook] = field(default_factory=list)
    claims: int = 0
    """How many have been added."""
    refused: list[Merge] = field(default_factory=list)
    """The owl:sameAs links that the build did not follow, once it has ended."""

    def __post_init__(self) -> None:
        self._claims = Spool(self.workspace, "claim", _CLAIMS)
        self._anchors = Spool(self.workspace, "anchor", _ANCHORS)
        self._link_counts = Spool(self.workspace, "link_count", _LINK_COUNTS)

    def add_claims(self, claims: Iterable[Claim], standing: Standing = Standing.GOLD) -> None:
        for c in claims:
            value = (c.object, c.datatype, c.language, c.unit, c.scope, c.precision)
            self._claims.add((c.subject, c.predicate, *value, c.node, c.source, c.graph, int(standing)))
            self.claims += 1

    def add_batches(self, batches: Iterable[pa.RecordBatch], standing: Standing = Standing.GOLD) -> None:
        """Claims in Arrow form, with at least `CLAIM_COLUMNS`."""
        for batch in batches:
            self._claims.add_batch(batch.append_column("standing", pa.repeat(int(standing), len(batch))))
            self.claims += len(batch)

    def add_anchors(self, anchors: Iterable[Anchor]) -> None:
        for text, iri, times in anchors:
            self._anchors.add((text, normalise(iri), times))

    def add_link_counts(self, counts: Iterable[LinkCount]) -> None:
        for count in counts:
            self._link_counts.add(count)

    def close(self) -> None:
        """Make the views `claim`, `anchor` and `link_count`."""
        for spool in (self._claims, self._anchors, self._link_counts):
            spool.close()
        self.workspace.fit_memory(self.claims)
