"""The file that `-o` names, or standard output, and the one guard against writing over what is needed."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from factmill.model.errors import FactmillError, UsageError
from factmill.store.dependencies import Need, depends_on, one_command, why_needed
from factmill.store.files import Location, is_local, is_run, locate, naming_the_store, replacing, write_bytes
from factmill.store.integrity import checksum, is_intact
from factmill.store.run_layout import BUILT_KB, OWN_NAMES, WORK

_COMPRESSIONS = ("gz", "zst", "bz2", "xz")
_SQLITE = b"SQLite format 3\0"


class Layout(NamedTuple):
    """What surrounds the pieces of an output."""

    header: bytes = b""
    footer: bytes = b""
    separator: bytes = b""
    """Every piece starts with it; the first one's is left out."""


def output_format(output: Location | None, allowed: Collection[str], default: str = "") -> str:
    """The format that a file's ending asks for. Standard output gets `default`, else the first allowed."""
    if is_stdout(output):
        return default or next(iter(allowed))
    endings = str(output).lower().split(".")[1:]
    format = endings[-2] if len(endings) > 1 and endings[-1] in _COMPRESSIONS else "".join(endings[-1:])
    if format not in allowed:
        raise UsageError(
            f"{output}: the ending picks the format; use .{' .'.join(allowed)} (.gz or .zst may follow)"
        )
    return format


def is_stdout(output: Location | None) -> bool:
    return output is None or str(output) == "-"


def check_not_input(output: Location | None, inputs: Iterable[Location | None]) -> None:
    """`check_output`, for a command that also reads these files and may be building a knowledge base."""
    if output is None or is_stdout(output) or not (path := locate(output)).is_file() or _is_database(path):
        return
    with one_command():
        depends_on(inputs)
        check_output(output)


def check_output(output: Location | None) -> None:
    """Refuse to replace what the command depends on, a knowledge base, or a file of a run.

    Every output is checked when it is opened. Call this sooner to spare the user the wait.
    """
    if output is None or is_stdout(output):
        return
    path = locate(output)
    with naming_the_store(path):
        if path.is_dir():
            raise FactmillError(f"{output} is a folder: name a file")
        if why := _why_kept(path):
            raise UsageError(f"{output} {why}: choose another name for the output")


def _why_kept(path: Path) -> str:
    real = path.resolve() if is_local(path) else path
    for inner in (real, *real.parents):
        if inner.name in (*OWN_NAMES, WORK, BUILT_KB) and is_run(inner.parent):
            return "belongs to a run"
    if not path.is_file():
        return ""
    need = why_needed(path, next(filter(is_run, real.parents), None) if is_local(path) else None)
    if need and not (need is Need.FOUND and _is_earlier_output(path)):
        return need.value
    return "is a knowledge base or another database" if _is_database(path) else ""


def _is_database(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_SQLITE)) == _SQLITE


def _receipt(path: Path) -> Path:
    """Holds the checksum of an output that lies among the inputs, so that the command can be repeated."""
    return path.with_name(f".{path.name}.written")


def _is_earlier_output(path: Path) -> bool:
    return _receipt(path).is_file() and is_intact(path, _receipt(path).read_bytes().decode(errors="replace"))


@contextmanager
def open_stream(output: Location | None) -> Iterator[IO[bytes]]:
    """The file or standard output, compressed as the name asks. A file is replaced only if all ends well."""
    if output is None or is_stdout(output):
        sys.stdout.flush()
        try:
            yield sys.stdout.buffer
        finally:
            sys.stdout.buffer.flush()
        return
    check_output(output)
    path = locate(output)
    with replacing(path, durable=True) as stream:
        if (ending := path.suffix.lower().removeprefix(".")) in _COMPRESSIONS:
            from xopen import xopen

            with xopen(stream, "wb", format=ending, threads=0) as compressed:
                yield compressed
        else:
            yield stream
    if why_needed(path) is Need.FOUND:
        write_bytes(_receipt(path), checksum(path).encode())


@contextmanager
def open_output(output: Location | None, layout: Layout | None = None) -> Iterator[Callable[[bytes], None]]:
    """Gives the function that writes the next piece. A file is replaced only if the block ends well."""
    header, footer, separator = layout or Layout()
    with open_stream(output) as stream:

        def write(piece: bytes) -> None:
            nonlocal separator
            if piece:
                stream.write(piece.removeprefix(separator))
                separator = b""

        stream.write(header)
        yield write
        stream.write(footer)
