"""Extraction to Parquet: the first stage of a run, and of `kb build`, `fuse`, `learn` and `match`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec

from factmill.engine.core import Engine
from factmill.engine.documents import DocumentPass
from factmill.engine.shard import Write, result_path
from factmill.engine.summary import Summary
from factmill.extractors.apply import claims_of, extractors_key
from factmill.extractors.base import Extractor, Learner
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.pipeline.carry import CarriedWork, ShardWork
from factmill.pipeline.streaming import save_rejects, summarise_notes
from factmill.sources.files import Inputs, find_files
from factmill.store.claims import ClaimStore, shard_writer
from factmill.store.files import Location, locate, remove_file, write_bytes
from factmill.store.folding import fold_claims
from factmill.store.output import check_not_input, is_stdout

_LESSONS = ".lessons"


class ClaimsJob:
    """Beside each shard it notes the sources of its documents, with the lessons that they were read by."""

    def __init__(
        self,
        extractors: Sequence[Extractor],
        learned: Mapping[str, str] | None = None,
        carried: CarriedWork | None = None,
    ) -> None:
        self._extractors, self._carried = extractors, carried
        self._brought = ShardWork({})
        self._learned = {name: digest(text) for name, text in (learned or {}).items()}
        self._sources: set[str] = set()
        self.key = digest("claims", extractors_key(extractors))
        self.kinds = {kind for extractor in extractors for kind in extractor.accepts}

    def work(self, document: Document, context: Context) -> list[Claim]:
        self._sources.add(document.source)
        self._brought.hand_to(document)
        return claims_of(self._extractors, document, context)

    @contextmanager
    def open(self, stem: Path) -> Iterator[Write]:
        self._sources = set()
        if self._carried:
            self._brought = self._carried.of_shard(stem.name)
        evidence = {(e.name, dataset) for e in self._extractors for dataset in e.evidence}
        with shard_writer(stem, evidence) as write:
            yield write
        if self._learned:
            marks = {source: self._lessons(source) for source in sorted(self._sources)}
            write_bytes(stem.with_name(stem.name + _LESSONS), msgspec.json.encode(marks))

    def forget_outdated(self, folder: Path) -> None:
        """Have the shards in `folder` read again whose documents would now be read by other lessons."""
        lessons = cache(self._lessons)
        for path in folder.glob("*" + _LESSONS) if self._learned and folder.exists() else ():
            marks = {"": ""}
            with suppress(msgspec.DecodeError):
                marks = msgspec.json.decode(path.read_bytes(), type=dict[str, str])
            if any(lessons(source) != mark for source, mark in marks.items()):
                remove_file(result_path(folder, path.name.removesuffix(_LESSONS)))

    def _lessons(self, source: str) -> str:
        learners = [e for e in self._extractors if isinstance(e, Learner) and e.name in self._learned]
        parts = [(learner.learned_for(source), self._learned[learner.name]) for learner in learners]
        return digest(*(whole if part is None else part for part, whole in parts))


def extract_claims(
    inputs: Inputs,
    extractors: Sequence[Extractor],
    folder: Path,
    engine: Engine,
    *,
    output: Location | None = None,
    fold: bool = True,
) -> tuple[ClaimStore, Summary]:
    """Extract into `folder`, reusing the shards that are finished there.

    `output` is the file that the command will write: it is no input, and the rejects go beside it.
    Unless `fold`, the times and units in factmill's own RDF stay triples of their own.
    """
    target = None if output is None or is_stdout(output) else locate(output)
    files = find_files(inputs, exclude=[folder, target] if target else [folder])
    check_not_input(output, (file.location for file in files))
    done = DocumentPass(ClaimsJob(extractors), files, folder, engine)
    claims = ClaimStore.of_shards(list(done.stems("reading", ordered=True)))
    done.summary.details = summarise_notes(extractors, done.notes)
    if target:
        save_rejects(done, target)
    return fold_claims(claims, folder) if fold else claims, done.summary
