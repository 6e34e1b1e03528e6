"""Counting anchors and link probabilities in the Wikipedia pages among a build's inputs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.extractors.base import Extractor
from factmill.kb.anchors import NameCounter, page_anchors, page_prose
from factmill.kb.building.material import Anchor, LinkCount, Material
from factmill.kb.building.workspace import Spool
from factmill.model.claim import Claim, literal
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import Skip
from factmill.model.vocab import FM
from factmill.store.claims import ClaimStore, current_batches

_ANCHOR, _PROSE_ANCHOR, _PROSE = (FM + name for name in ("anchor", "anchorInProse", "prose"))
_COLUMNS = ("subject", "predicate", "object", "document")
_COUNTED_NAMES = 2_000_000
_LEAST_PAGES = 3
"""A link probability from fewer pages is noise."""


class AnchorExtractor(Extractor):
    """Carries each page's links and prose through the engine, which keeps only a page's newest version."""

    name = "anchors"
    accepts = ("html",)
    datasets = ("anchors",)
    checked = True

    def extract(self, document: Document, context: Context) -> Iterator[Claim]:
        anchors = list(page_anchors(document))
        if not anchors:
            raise Skip("not a Wikipedia page with links")
        prose, linked = page_prose(document)
        for text, iri in anchors:
            yield literal(iri, _PROSE_ANCHOR if text in linked else _ANCHOR, text)
        yield literal(document.graph, _PROSE, prose)


@dataclass(frozen=True)
class _Containing:
    counter: NameCounter
    old: pa.Array

    def __call__(self, file: Path) -> Counter[str]:
        counts: Counter[str] = Counter()
        for batch in current_batches(file, self.old, _COLUMNS):
            counts += self.counter.count(
                batch.filter(pc.equal(batch["predicate"], _PROSE))["object"].to_pylist()
            )
        return counts


def count_anchors(claims: ClaimStore, material: Material, engine: Engine) -> None:
    """A second pass, since the names to look for in the prose are known only after the first."""
    workspace = material.workspace
    links = Spool(workspace, "page_link", pa.schema([(name, pa.string()) for name in _COLUMNS]))
    for batch in claims.batches(_COLUMNS):
        links.add_batch(batch.filter(pc.is_in(batch["predicate"], pa.array([_ANCHOR, _PROSE_ANCHOR]))))
    links.close()
    material.add_anchors(map(Anchor._make, workspace.rows(_ANCHORS)))
    linked = dict(workspace.rows(_LINKED, in_prose=_PROSE_ANCHOR))
    containing = _Containing(NameCounter(linked), pa.array(claims.superseded(), pa.string()))
    seen: Counter[str] = Counter()
    for counts in engine.map(containing, claims.files, label="counting names"):
        seen.update(counts)
    material.add_link_counts(
        LinkCount(text, min(linked[text], pages), pages)
        for text, pages in seen.items()
        if pages >= _LEAST_PAGES
    )


_ANCHORS = "SELECT object, subject, count(DISTINCT document) FROM page_link GROUP BY object, subject"
_LINKED = f"""
    SELECT object, count(DISTINCT CASE WHEN predicate = $in_prose THEN document END) FROM page_link
    GROUP BY object ORDER BY count(*) DESC, object LIMIT {_COUNTED_NAMES}"""
