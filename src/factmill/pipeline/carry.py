"""Carrying work on a document, such as its links, from observing it to extracting from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
from isal import isal_zlib

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.stopwatch import shard_time
from factmill.store.items import read_items


def packed_work(document: Document, context: Context) -> Iterator[tuple[str, bytes]]:
    """An observer that comes after the learners, and keeps what they asked `Document.carried` for."""
    shard_time.switch("storing")
    if document.to_carry:
        yield _name(document), isal_zlib.compress(msgspec.msgpack.encode(document.to_carry))


@dataclass(frozen=True)
class CarriedWork:
    """Where an observing pass left the items of `packed_work`. Only the shards that it checked are read."""

    folder: Path
    number: int
    shards: frozenset[str]

    def of_shard(self, key: str) -> "ShardWork":
        items = read_items([self.folder / key], self.number) if key in self.shards else ()
        return ShardWork(dict(items))


@dataclass(frozen=True)
class ShardWork:
    _packed: dict[str, bytes]

    def hand_to(self, document: Document) -> None:
        if found := self._packed.get(_name(document)):
            document.brought = msgspec.msgpack.decode(isal_zlib.decompress(found))


def _name(document: Document) -> str:
    return digest(document.key, document.url, document.lang, document.title, str(document.spans))
