"""A shard, and the function that works through one: the same in a local worker and on Spark."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from factmill.engine.guard import guard
from factmill.engine.options import Options
from factmill.engine.summary import Rejected, Summary
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import CutOff, FactmillError, Reject, Skip
from factmill.model.stopwatch import shard_time
from factmill.sources.cuts import ByteRange
from factmill.sources.files import InputFile
from factmill.sources.framing import Event, Framed, Framer, Mishap
from factmill.sources.read import parse_record, public_id
from factmill.store.files import replacing, write_bytes, written_files
from factmill.store.integrity import checksum

Write = Callable[[Document, Any, Context], None]

_EXTRA_TIME_BYTES = 6 << 20
_PARSING, _STORING = "unpacking and parsing", "storing"
_UNWANTED = "nothing here reads {} documents"


class Job(Protocol):
    """What is done with each document. It is pickled to the workers."""

    @property
    def key(self) -> str:
        """Changes whenever the output for the same input would."""

    @property
    def kinds(self) -> Collection[str]:
        """Documents of other kinds are skipped."""

    def work(self, document: Document, context: Context) -> Any:
        """Compute, with no I/O. An exception here rejects the record."""

    def open(self, stem: Path) -> AbstractContextManager[Write]:
        """Start one shard's files, named `stem` plus an ending. An exception here fails the run."""


class Piece(Struct):
    """A whole file, a range of it, or a batch of records that the main process read from it."""

    file: InputFile
    digest: str
    part: ByteRange | None = None
    events: list[Event] | None = None
    sequels: list[str] = []
    """The digests of the file's sequels."""


class Shard(Struct):
    key: str
    pieces: list[Piece]
    weight: int
    """Bytes of input, for the progress bar."""
    members: list[str] = []
    """For a group of small files, the key of each."""


class ShardResult(Struct):
    """Written after the shard's other files, so it says that they are complete."""

    key: str
    summary: Summary
    weight: int
    members: list[str]
    continues: bool = False
    """It is a range after its file's first, so its line numbers count from its own start."""
    units: int = 0
    """How many lines or records it spans."""
    has_notes: bool = False
    timeout: float | None = None
    """The time limit, if a record was given up. A run with a longer one tries the shard again."""
    files: dict[str, str] = {}
    """The checksum of each of its other files, by name."""
    reusable: bool = True
    """False if an input was touched meanwhile, so that the key may not stand for what was read."""


def result_path(folder: Path, key: str) -> Path:
    return folder / f"{key}.done"


@dataclass
class ShardRunner:
    job: Job
    folder: Path
    options: Options

    def __call__(self, shard: Shard) -> ShardResult:
        shard_time.restart(_STORING)
        with written_files() as written:
            result = self._read(shard)
        result.summary.seconds = shard_time.seconds()
        result.files = {path.name: checksum(path) for path in written if path.parent == self.folder}
        with replacing(result_path(self.folder, shard.key)) as stream:
            stream.write(msgspec.json.encode(result))
        return result

    def _read(self, shard: Shard) -> ShardResult:
        with ExitStack() as stack:
            state = _Pass(self, stack.enter_context(self.job.open(self.folder / shard.key)))
            shard_time.switch(_PARSING)
            for ordinal, event in enumerate(self._events(shard), 1):
                if isinstance(event, Mishap):
                    state.mishap(event)
                else:
                    state.record(ordinal, event)
            shard_time.switch(_STORING)
        touched = [p for p in shard.pieces if any(f.was_touched() for f in (p.file, *p.file.sequels))]
        for piece in touched:
            if piece.file.differs_from(piece.digest, head_only=self.options.limit is not None):
                state.mishap(Mishap(piece.file.name, "it changed while it was read; run again", damaged=True))
        for ending, lines in (("rejects", state.rejects), ("notes", state.notes)):
            if lines:
                write_bytes(self.folder / f"{shard.key}.{ending}", msgspec.json.Encoder().encode_lines(lines))
        part = shard.pieces[0].part
        state.summary.problems = len(state.rejects)
        result = ShardResult(shard.key, state.summary, shard.weight, shard.members)
        result.continues, result.units, result.has_notes = (
            bool(part and part.start),
            state.units,
            bool(state.notes),
        )
        result.timeout = self.options.timeout if guard.doomed else None
        result.reusable = not touched
        return result

    def _events(self, shard: Shard) -> Iterator[Event]:
        for piece in shard.pieces:
            if piece.events is None:
                yield from Framer(piece.file, piece.digest, self.options.base).events(piece.part)
            else:
                yield from piece.events


class _Pass:
    """The accounts of one shard."""

    def __init__(self, runner: ShardRunner, write: Write) -> None:
        self._job, self._options, self._write = runner.job, runner.options, write
        self._kinds = frozenset(runner.job.kinds)
        self.summary = Summary(shards=1)
        self.rejects: list[Rejected] = []
        self.notes: list[dict[str, Any]] = []
        self.units = 0

    def mishap(self, mishap: Mishap) -> None:
        if mishap.damaged:
            self.summary.damaged.append(f"{mishap.file}: {mishap.reason}")
            self.rejects.append(Rejected(mishap.file, mishap.reason))
        else:
            self.summary.skip(mishap.reason)

    def record(self, ordinal: int, framed: Framed) -> None:
        self.units += framed.record.size
        if not framed.record.count:
            return
        context = Context()
        guard.enter(ordinal, self._options.timeout * (1 + len(framed.record.data) / _EXTRA_TIME_BYTES))
        done: list[tuple[Document, Any]] = []
        name, skipped = self._compute(framed, context, guard.doomed.get(ordinal), done)
        guard.leave()
        shard_time.switch(_STORING)
        for document, output in done:
            self._write(document, output, context)
        shard_time.switch(_PARSING)
        self._account(framed, context, name, skipped)

    def _compute(
        self, framed: Framed, context: Context, doom: str | None, done: list[tuple[Document, Any]]
    ) -> tuple[str, str]:
        """Fill `done`, and return the document's id and the reason if it was skipped."""
        name, skipped = "", "holds no document"
        try:
            if doom:
                raise Reject(doom)
            if framed.format.kinds and self._kinds.isdisjoint(framed.format.kinds):
                raise Skip(_UNWANTED.format(" or ".join(framed.format.kinds)))
            for document in parse_record(framed, context, self._options.lang):
                name = document.id
                # An API reply is one record with many entities, and a filter may skip just some.
                try:
                    if document.kind not in self._kinds:
                        raise Skip(_UNWANTED.format(document.kind))
                    done.append((document, self._job.work(document, context)))
                except Skip as skip:
                    skipped = str(skip)
        except Skip as skip:
            skipped = str(skip)
        except (Reject, CutOff) as error:
            context.fail(str(error))
        except FactmillError:
            raise
        except Exception as error:
            context.fail(describe(error))
        if doom:
            name = public_id(framed.format.name_of(framed.record, framed.origin))
        return name, "" if done else skipped

    def _account(self, framed: Framed, context: Context, name: str, skipped: str) -> None:
        summary, count, unit = self.summary, framed.record.count, framed.format.unit
        for place, reason, line in context.problems:
            number = framed.number + (line or 0) if unit else None
            self.rejects.append(Rejected(framed.origin.path, reason, place, name, unit, number))
        bad = 0
        if context.problems:
            bad = count if context.failed else len({p.line for p in context.problems} - {None})
        summary.rejected += bad
        if not skipped:
            summary.used += count - bad
        elif count > bad:
            summary.skip(skipped, count - bad)
        for counter, amount in context.counts.items():
            summary.counts[counter] = summary.counts.get(counter, 0) + amount
        for note in context.notes:
            self.notes.append({"document": name, **note})


def describe(error: BaseException) -> str:
    """An unforeseen exception as the reason for a reject."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".removesuffix(": ")
