"""What the next run would make of a table's claims, found by fusing them as a run does."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.extractors.base import Extractor
from factmill.extractors.registry import Registry
from factmill.model.claim import KNOWN, Claim, Evidence
from factmill.model.document import DocumentInfo
from factmill.pipeline.config import Project
from factmill.pipeline.fusion import FusionSettings, fusion_stage
from factmill.pipeline.review.stage import ReviewStage
from factmill.pipeline.stage import LearnedFiles, Stage
from factmill.store.claims import CLAIM_SCHEMA, DOCUMENT_SCHEMA, ClaimStore
from factmill.store.files import scratch_folder
from factmill.store.parquet import matching_rows, read_table, to_table, write_table
from factmill.store.run_layout import WORK
from factmill.web.editing.verdicts import verdicts
from factmill.web.graph import Graph
from factmill.web.terms import is_overruled

TOO_UNCERTAIN, LOSES, LOSES_TO_KB = "too uncertain", "loses to another value", "loses to the KB"
REJECTED = "rejected"
LOST = (TOO_UNCERTAIN, LOSES, LOSES_TO_KB, REJECTED)

_ALL_UP_TO = 20_000
"""Of a run with more claims, only those about the same subjects take part."""


def fates(
    graph: Graph,
    project: Project | None,
    extractor: Extractor,
    document: DocumentInfo,
    claims: Sequence[Claim],
) -> list[str]:
    """For each claim, the status of the fact that it gives, or one of `LOST`."""
    assert graph.run
    stamps = {"extractor": extractor.name, "document": document.key, "graph": document.graph}
    stamped = [replace(claim, source=document.source, **stamps) for claim in claims]
    found: dict[tuple[str, ...], str] = {}
    with scratch_folder() as folder, Engine(Options(workers=0, base=graph.base)) as engine:
        store = _with_the_runs(graph, document, stamped, folder)
        stage = Stage(engine, folder, LearnedFiles(graph.run.path / "learned"), graph.kb)
        stage.folder = project.folder if project else folder
        review = ReviewStage(verdicts(graph).standing, stage)
        settings = project.keys.fusion if project else FusionSettings()
        extractors = [extractor, *_others(store, extractor)]
        _, facts, _ = fusion_stage(review.rewrite(store), None, settings, stage, None, extractors, review)
        for fact in facts.facts():
            for rival in fact.rivals:
                found.setdefault(_place(rival), LOSES_TO_KB if fact.status == KNOWN else LOSES)
            found |= dict.fromkeys(
                map(_place, fact.supporters), LOSES_TO_KB if is_overruled(fact) else fact.status
            )
    rejects = verdicts(graph).on_facts.rejects
    return [found.get(_place(claim), REJECTED if rejects(claim) else TOO_UNCERTAIN) for claim in stamped]


def _place(claim: Claim | Evidence) -> tuple[str, ...]:
    return claim.document, claim.locator, claim.rule, claim.object


def _others(store: ClaimStore, extractor: Extractor) -> list[Extractor]:
    """The installed ones that gave claims. Fusion reads only what their classes declare."""
    names = set(read_table(store.files[0], ["extractor"])["extractor"].unique().to_pylist())
    registry = Registry()
    kinds = [registry.get(name) for name in registry.names() if name in names and name != extractor.name]
    return cast(list[Extractor], kinds)


def _with_the_runs(graph: Graph, document: DocumentInfo, claims: list[Claim], folder: Path) -> ClaimStore:
    """These in place of their table's earlier claims. Shards have claims before trust changed them."""
    assert graph.run
    shards = ClaimStore(sorted((graph.run.path / WORK / "shards").glob("*/*.claims.parquet")))
    if shards.count() <= _ALL_UP_TO:
        tables = [read_table(file) for file in shards.files]
    else:
        tables = list(matching_rows(shards.files, "subject", {claim.subject for claim in claims}))
    rest = pa.concat_tables([CLAIM_SCHEMA.empty_table(), *tables])
    own = pc.and_(pc.equal(rest["document"], document.key), pc.equal(rest["excerpt"], claims[0].excerpt))
    whole = pa.concat_tables([rest.filter(pc.invert(own)), to_table(claims, CLAIM_SCHEMA)])
    documents = graph.require_index().documents(whole["document"].unique().to_pylist())
    write_table(whole, folder / "claims.parquet")
    write_table(to_table(list(documents.values()), DOCUMENT_SCHEMA), folder / "documents.parquet")
    return ClaimStore([folder / "claims.parquet"], [folder / "documents.parquet"])
