"""From files to shards. The plan depends on the files' content alone, never on the number of workers."""

import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from factmill.engine.core import Finished
from factmill.engine.options import Options
from factmill.engine.shard import Piece, Shard, ShardResult, result_path
from factmill.model.document import digest
from factmill.sources.files import InputFile, readable_digest
from factmill.sources.framing import Event, Framed, Framer
from factmill.sources.sequels import with_sequels
from factmill.sources.streams import plain_name
from factmill.store.files import write_bytes
from factmill.store.integrity import is_intact

SMALL_FILE = 1 << 20
BATCH_BYTES = (1 << 20, 16 << 20)
"""Batches start small, so that a small job still has work for every worker, and grow with the input."""
_GROUP_FILES = 2000
_GROUP = "g"
_TYPICAL_EXPANSION = 8

Planned = Shard | Finished[ShardResult]


class Planner:
    def __init__(self, folder: Path, options: Options, *, ordered: bool) -> None:
        """Without `ordered`, any finished group of small files is kept, wherever its files now stand."""
        self._folder, self._options, self._ordered = folder, options, ordered
        self._present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        self._planned_bytes = 0
        self.plans: list[str] = []
        """The keys of the files whose batches are listed in a plan file."""
        self.digests: dict[str, str] = {}

    def plan(self, files: Sequence[InputFile], digests: Mapping[str, str]) -> Iterator[Planned]:
        """`digests` are by location. A trial with a limit needs none."""
        if self._options.limit is not None:
            yield from self._first_records(files, self._options.limit)
            return
        pieces = [self._piece(file, digests) for file in with_sequels(files)]
        if not self._ordered:
            pieces = yield from self._finished_groups(pieces)
        group: list[Piece] = []
        size = 0
        for piece in pieces:
            cost = _cost(piece.file)
            if group and (
                cost > SMALL_FILE or size >= _batch_bytes(self._planned_bytes) or len(group) >= _GROUP_FILES
            ):
                yield self._group(group)
                group, size = [], 0
            if cost > SMALL_FILE:
                yield from self._large(piece)
            else:
                group.append(piece)
                size += cost
                self._planned_bytes += cost
        if group:
            yield self._group(group)

    def _piece(self, file: InputFile, digests: Mapping[str, str]) -> Piece:
        piece = Piece(file, digests[file.location], sequels=[digests[s.location] for s in file.sequels])
        self.digests["/".join((file.name, *file.members))] = piece.digest
        return piece

    def _finished(self, key: str) -> Finished[ShardResult] | None:
        path = result_path(self._folder, key)
        if path.name not in self._present:
            return None
        try:
            result = msgspec.json.decode(path.read_bytes(), type=ShardResult)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None
        if result.timeout is not None and result.timeout < self._options.timeout:
            return None
        if not (result.reusable and all(is_intact(self._folder / n, c) for n, c in result.files.items())):
            return None
        result.summary.reused, result.summary.shards_reused = result.summary.read, 1
        result.summary.seconds = {}
        return Finished(result)

    def _finished_groups(self, pieces: list[Piece]) -> Generator[Planned, None, list[Piece]]:
        left = {_key(piece): piece for piece in pieces}
        for name in sorted(self._present):
            finished = name.startswith(_GROUP) and name.endswith(".done") and self._finished(name[:-5])
            if finished and all(member in left for member in finished.result.members):
                yield finished
                for member in finished.result.members:
                    del left[member]
        return list(left.values())

    def _group(self, pieces: list[Piece]) -> Planned:
        members = [_key(piece) for piece in pieces]
        key = _GROUP + digest(*members)
        return self._finished(key) or Shard(key, pieces, sum(p.file.size for p in pieces), members)

    def _large(self, piece: Piece) -> Iterator[Planned]:
        key = _key(piece)
        framer = Framer(piece.file, piece.digest, self._options.base)
        if ranges := framer.ranges():
            for number, part in enumerate(ranges):
                shard = Shard(f"{key}-{number}", [replace(piece, part=part)], part.end - part.start)
                yield self._finished(shard.key) or shard
            return
        self.plans.append(key)
        plan = self._folder / f"{key}.plan"
        # The line end shows that the number is whole.
        if plan.name in self._present and (listed := re.fullmatch(rb"([1-9]\d*)\n", plan.read_bytes())):
            batches = [self._finished(f"{key}-{number}") for number in range(int(listed[1]))]
            if all(batches):
                yield from filter(None, batches)
                return
        count = 0
        for count, shard in enumerate(_batches(key, piece, framer, framer.events()), 1):  # noqa: B007
            yield self._finished(shard.key) or shard
        if not piece.file.was_touched():
            write_bytes(plan, b"%d\n" % count)

    def _first_records(self, files: Sequence[InputFile], limit: int) -> Iterator[Shard]:
        """A trial on a huge file should start at once, so it neither hashes the file nor reuses shards."""

        def counted(events: Iterator[Event]) -> Iterator[Event]:
            nonlocal limit
            while limit > 0 and (event := next(events, None)) is not None:
                limit -= event.record.count if isinstance(event, Framed) else 0
                yield event

        for file in files:
            piece = Piece(file, readable_digest(file, head_only=True))
            framer = Framer(file, piece.digest, self._options.base)
            yield from _batches(f"first{_key(piece)}", piece, framer, counted(framer.events()))
            if limit <= 0:
                return


def _batch_bytes(so_far: int) -> int:
    return min(BATCH_BYTES[1], max(BATCH_BYTES[0], so_far // 16))


def _batches(key: str, piece: Piece, framer: Framer, events: Iterable[Event]) -> Iterator[Shard]:
    batch: list[Event] = []
    number = size = total = position = 0
    for event in events:
        if size >= _batch_bytes(total):
            yield Shard(f"{key}-{number}", [replace(piece, events=batch)], framer.position - position)
            batch, number, size, total, position = [], number + 1, 0, total + size, framer.position
        batch.append(event)
        size += 200 + (len(event.record.data) if isinstance(event, Framed) else 0)
    yield Shard(f"{key}-{number}", [replace(piece, events=batch)], piece.file.size - position)


def _key(piece: Piece) -> str:
    file = piece.file
    return digest(piece.digest, file.name, file.source, str(file.named), *file.members, *piece.sequels)


def _cost(file: InputFile) -> int:
    """A guess at its size when unpacked."""
    name = file.name.lower()
    packed = plain_name(name) != name or name.endswith((".zip", ".tgz", ".txz", ".wacz", ".xlsx", ".ods"))
    return file.size * (_TYPICAL_EXPANSION if packed else 1)
