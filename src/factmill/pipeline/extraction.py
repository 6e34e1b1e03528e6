"""Extraction to Parquet: the first stage of a run, and of `kb build`, `fuse`, `learn` and `match`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from factmill.engine.core import Engine
from factmill.engine.documents import DocumentPass
from factmill.engine.shard import Write
from factmill.engine.summary import Summary
from factmill.extractors.apply import claims_of, extractors_key
from factmill.extractors.base import Extractor
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.pipeline.streaming import save_rejects, summarise_notes
from factmill.sources.files import Inputs, find_files
from factmill.store.claims import ClaimStore, shard_writer
from factmill.store.files import Location, locate
from factmill.store.output import check_not_input, is_stdout


class ClaimsJob:
    def __init__(self, extractors: Sequence[Extractor], learned: Sequence[str] = ()) -> None:
        self._extractors = extractors
        self.key = digest("claims", extractors_key(extractors), *learned)
        self.kinds = {kind for extractor in extractors for kind in extractor.accepts}

    def work(self, document: Document, context: Context) -> list[Claim]:
        return claims_of(self._extractors, document, context)

    def open(self, stem: Path) -> AbstractContextManager[Write]:
        return shard_writer(stem)


def extract_claims(
    inputs: Inputs,
    extractors: Sequence[Extractor],
    folder: Path,
    engine: Engine,
    *,
    output: Location | None = None,
) -> tuple[ClaimStore, Summary]:
    """Extract into `folder`, reusing the shards that are finished there.

    `output` is the file that the command will write: it is no input, and the rejects go beside it.
    """
    target = None if output is None or is_stdout(output) else locate(output)
    files = find_files(inputs, exclude=[folder, target] if target else [folder])
    check_not_input(output, (file.location for file in files))
    done = DocumentPass(ClaimsJob(extractors), files, folder, engine)
    claims = ClaimStore.of_shards(list(done.stems("reading", ordered=True)))
    done.summary.details = summarise_notes(extractors, done.notes)
    if target:
        save_rejects(done, target)
    return claims, done.summary
