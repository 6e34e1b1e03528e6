"""The digests of input files. Reading every byte is work for all the workers, once there is enough of it."""

from collections.abc import Sequence
from itertools import chain

from factmill.engine.core import Engine
from factmill.sources.files import InputFile, readable_digest

TASK_BYTES = 256 << 20
_OPENING_BYTES = {"local": 32 << 10, "remote": 4 << 20}
"""As much as could be read in the time that it takes to open a file."""


def hash_files(files: Sequence[InputFile], engine: Engine) -> dict[str, str]:
    """Each file's digest, by its location."""
    distinct = {file.location: file for file in files}
    tasks: list[list[InputFile]] = [[]]
    size = 0
    for file in distinct.values():
        if size >= TASK_BYTES:
            tasks.append([])
            size = 0
        tasks[-1].append(file)
        size += file.size + _OPENING_BYTES["remote" if "://" in file.location else "local"]
    done = engine.map(_hash, tasks, label="checking the inputs") if len(tasks) > 1 else map(_hash, tasks)
    return dict(zip(distinct, chain.from_iterable(list(done)), strict=True))


def _hash(files: list[InputFile]) -> list[str]:
    return [readable_digest(file) for file in files]
