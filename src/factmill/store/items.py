"""Files of MessagePack items, each behind its length, in which a shard keeps what it observed."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

_LENGTH = struct.Struct("<I")


def framed(item: Any) -> bytes:
    data = msgspec.msgpack.encode(item)
    return _LENGTH.pack(len(data)) + data


def items_path(stem: Path, number: int) -> Path:
    return stem.with_name(f"{stem.name}.{number}.items")


def read_items(stems: Iterable[Path], number: int = 0) -> Iterator[Any]:
    for stem in stems:
        with items_path(stem, number).open("rb") as stream:
            while header := stream.read(_LENGTH.size):
                yield msgspec.msgpack.decode(stream.read(_LENGTH.unpack(header)[0]))
