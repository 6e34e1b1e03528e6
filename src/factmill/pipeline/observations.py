"""Passes whose results come back to the main process: observations for learning, and small listings."""

import struct
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from factmill.engine.core import Engine
from factmill.engine.documents import DocumentPass
from factmill.engine.shard import Write
from factmill.engine.summary import Summary
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Learner, Observed
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.sources.files import InputFile, Inputs, find_files
from factmill.store.files import replacing, scratch_folder

_LENGTH = struct.Struct("<I")


@dataclass
class _ItemsJob:
    function: Callable[[Document, Context], Iterable[Any]]
    kinds: Collection[str]
    key: str

    def work(self, document: Document, context: Context) -> list[bytes]:
        return [msgspec.msgpack.encode(item) for item in self.function(document, context)]

    @contextmanager
    def open(self, stem: Path) -> Iterator[Write]:
        with replacing(stem.with_suffix(".items")) as stream:
            yield lambda _, items, __: stream.writelines(_LENGTH.pack(len(item)) + item for item in items)


def _items(stems: Iterable[Path]) -> Iterator[Any]:
    for stem in stems:
        with stem.with_suffix(".items").open("rb") as stream:
            while header := stream.read(_LENGTH.size):
                yield msgspec.msgpack.decode(stream.read(_LENGTH.unpack(header)[0]))


def collect(
    inputs: Inputs,
    function: Callable[[Document, Context], Iterable[Any]],
    engine: Engine,
    *,
    kinds: Collection[str],
) -> tuple[list[Any], Summary]:
    """All that `function` yields, in input order, as the plain types that MessagePack gives back."""
    with scratch_folder() as folder:
        done = DocumentPass(_ItemsJob(function, kinds, ""), find_files(inputs), folder, engine)
        return list(_items(done.stems("reading", ordered=True))), done.summary


def observe_files(
    files: Sequence[InputFile], learner: Learner, source: str, cache: Path, engine: Engine, lang: str = ""
) -> tuple[Observed, DocumentPass]:
    job = _ItemsJob(learner.observe, learner.accepts, digest("observe", extractors_key([learner])))
    done = DocumentPass(job, files, cache, engine, lang)
    stems = list(done.stems(f"observing {source}", ordered=False))
    return Observed(learner, source, partial(_items, stems)), done


def observe(inputs: Inputs, learner: Learner, engine: Engine, folder: Path) -> tuple[Observed, Summary]:
    """A learner's look at some inputs. The observations stay on disk, in `folder`."""
    observed, done = observe_files(find_files(inputs), learner, "", folder, engine)
    return observed, done.summary
