"""The digests of input files. Reading every byte is work for all the workers, once there is enough of it."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

from factmill.engine.core import Engine
from factmill.model.errors import FactmillError
from factmill.sources.files import InputFile, readable_digest

TASK_BYTES = 256 << 20
_OPENING_BYTES = {"local": 32 << 10, "remote": 4 << 20}
"""As much as could be read in the time that it takes to open a file."""

_known: WeakKeyDictionary[Engine, dict[tuple[str, int, str], str]] = WeakKeyDictionary()
"""Several passes of one command go over the same files, which need to be hashed only once."""


def hash_files(files: Sequence[InputFile], engine: Engine) -> dict[str, str]:
    """Each file's digest, by its location."""
    known = _known.setdefault(engine, {})
    new = {_version(file): file for file in files if _version(file) not in known}
    if engine.options.spark:
        _check_shared(new.values(), engine)
    tasks: list[list[InputFile]] = [[]]
    size = 0
    for file in new.values():
        if size >= TASK_BYTES:
            tasks.append([])
            size = 0
        tasks[-1].append(file)
        size += file.size + _OPENING_BYTES["remote" if "://" in file.location else "local"]
    # An executor is nearer to the data than the driver may be, so it takes even a single large file.
    spread = len(tasks) > 1 or (engine.options.spark and size >= TASK_BYTES)
    done = engine.map(_hash, tasks, label="checking the inputs") if spread else map(_hash, tasks)
    known.update(zip(new, chain.from_iterable(list(done)), strict=True))
    return {file.location: known[_version(file)] for file in files}


def _check_shared(files: Iterable[InputFile], engine: Engine) -> None:
    """Files on the driver's own disk would otherwise count as unreadable, and give an empty result."""
    samples = {file.source: file.location for file in files if "://" not in file.location}
    if tried := _existing(list(samples.values())):
        (seen,) = engine.map(_existing, [tried])
        if unseen := sorted(set(tried) - set(seen)):
            raise FactmillError(
                f"the executors do not see {unseen[0]}:"
                " put the inputs on storage that the whole cluster shares"
            )


def _existing(paths: list[str]) -> list[str]:
    return [path for path in paths if os.path.exists(path)]


def _version(file: InputFile) -> tuple[str, int, str]:
    return file.location, file.size, file.stamp


def _hash(files: list[InputFile]) -> list[str]:
    return [readable_digest(file) for file in files]
