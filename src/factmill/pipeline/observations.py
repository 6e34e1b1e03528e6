"""Passes whose results come back to the main process: observations for learning, and small listings."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from factmill.engine.core import Engine
from factmill.engine.documents import DocumentPass
from factmill.engine.shard import Write, describe
from factmill.engine.summary import Summary
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Extractor, Learner, Observed
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import FactmillError, Skip
from factmill.model.stopwatch import shard_time
from factmill.pipeline.carry import CarriedWork, packed_work
from factmill.sources.files import InputFile, Inputs, find_files
from factmill.store.files import replacing, scratch_folder
from factmill.store.items import framed, items_path, read_items

_MARKUP_ENDINGS = (".htm", ".xhtml", ".warc", ".wacz")
_TEXT_IN_MARKUP = 0.1

Observer = Callable[[Document, Context], Iterable[Any]]


@dataclass
class _ItemsJob:
    """Keeps what each of its functions yields in a file of its own."""

    functions: Sequence[Observer]
    kinds: Collection[str]
    key: str

    def work(self, document: Document, context: Context) -> list[bytes]:
        document.to_carry = {} if self.functions[-1] is packed_work else None
        return [b"".join(map(framed, function(document, context))) for function in self.functions]

    @contextmanager
    def open(self, stem: Path) -> Iterator[Write]:
        with ExitStack() as stack:
            streams = [
                stack.enter_context(replacing(items_path(stem, n))) for n in range(len(self.functions))
            ]

            def write(document: Document, outputs: list[bytes], context: Context) -> None:
                for stream, output in zip(streams, outputs, strict=True):
                    stream.write(output)

            yield write


def collect(
    inputs: Inputs,
    function: Callable[[Document, Context], Iterable[Any]],
    engine: Engine,
    *,
    kinds: Collection[str],
) -> tuple[list[Any], Summary]:
    """All that `function` yields, in input order, as the plain types that MessagePack gives back."""
    with scratch_folder() as folder:
        done = DocumentPass(_ItemsJob([function], kinds, ""), find_files(inputs), folder, engine)
        return list(read_items(done.stems("reading", ordered=True))), done.summary


def observed_share(kind: type[Learner], files: Iterable[InputFile]) -> float:
    """It goes down by halves, so that a few more files seldom change which documents are observed."""
    size = sum(
        file.size * (_TEXT_IN_MARKUP if any(e in file.name.lower() for e in _MARKUP_ENDINGS) else 1)
        for file in files
    )
    if not kind.sample_bytes or size <= kind.sample_bytes:
        return 1.0
    return 2.0 ** -round(math.log2(size / kind.sample_bytes))


def _observations(
    learner: Learner, share: float, alone: bool, document: Document, context: Context
) -> list[Any]:
    """One learner's trouble with a document costs the others nothing."""
    if document.kind not in learner.accepts or int(digest(document.identity)[:8], 16) >= share * 2**32:
        return []
    shard_time.switch(learner.name)
    try:
        return list(learner.observe(document, context))
    except Exception as error:
        if alone or isinstance(error, FactmillError):
            raise
        if not isinstance(error, Skip):
            context.fail(f"{learner.name}: {describe(error)}")
        return []


def observe_files(
    files: Sequence[InputFile],
    learners: Sequence[tuple[Learner, float]],
    source: str,
    cache: Path,
    engine: Engine,
    lang: str = "",
    *,
    carry: bool = False,
) -> tuple[list[Observed], DocumentPass, CarriedWork]:
    """Each learner comes with the share of the documents that it is to observe."""
    observers: list[Observer] = [
        partial(_observations, e, share, len(learners) == 1) for e, share in learners
    ]
    job = _ItemsJob(
        [*observers, packed_work] if carry else observers,
        {kind for learner, _ in learners for kind in learner.accepts},
        digest("observe", str(carry), *(f"{extractors_key([e])} {share}" for e, share in learners)),
    )
    done = DocumentPass(job, files, cache, engine, lang)
    stems = list(done.stems(f"observing {source}", ordered=False))
    observed = [Observed(e, source, partial(read_items, stems, n)) for n, (e, _) in enumerate(learners)]
    kept = frozenset(stem.name for stem in stems if carry)
    return observed, done, CarriedWork(done.folder, len(observers), kept)


def observe(inputs: Inputs, learner: Learner, engine: Engine, folder: Path) -> tuple[Observed, Summary]:
    """A learner's look at some inputs. The observations stay on disk, in `folder`."""
    files = find_files(inputs)
    (observed,), done, _ = observe_files(
        files, [(learner, observed_share(type(learner), files))], "", folder, engine
    )
    return observed, done.summary


def survey(
    extractors: Iterable[Extractor], inputs: Inputs, engine: Engine, cache: Path | None = None
) -> None:
    """Make the first pass that an extractor asks for. With a `cache` folder, it resumes."""
    files = find_files(inputs)
    for extractor in extractors:
        if surveyor := extractor.survey(files):
            with scratch_folder() as temporary:
                observed, _ = observe(files, surveyor, engine, cache or temporary)
                extractor.surveyed(observed.observations())
