"""From input arguments (files, folders, globs, URLs, paths into archives) to the files they name."""

import errno
import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

from msgspec import Struct
from msgspec.structs import replace

from factmill.model.errors import FactmillError, suggest
from factmill.sources.format import Format
from factmill.sources.formats import installed_formats
from factmill.store.dependencies import Need, depends_on
from factmill.store.files import Location, is_local, is_run, locate
from factmill.store.integrity import content_digest

_SYSTEM_NAMES = frozenset({"__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information"})


class InputFile(Struct, frozen=True):
    location: str
    """An absolute path or a URL. It is never written to an output."""
    name: str
    """Its path from the input argument on."""
    source: str
    size: int
    stamp: str = ""
    """What the file system said of it when it was found. Any writing changes that."""
    named: bool = False
    """The user named this very file, so it is a fault if it cannot be read."""
    members: tuple[str, ...] = ()
    """For an archive, the path or pattern of the members to read."""
    formats: tuple[Format, ...] = ()
    """Those of plug-ins. They travel with the file, so a worker needs no registry of its own."""
    sequels: tuple["InputFile", ...] = ()
    """The files at whose start its last record goes on."""

    def open(self) -> IO[bytes]:
        return locate(self.location).open("rb")

    def digest(self, *, head_only: bool = False) -> str:
        return content_digest(locate(self.location), head_only=head_only)

    def was_touched(self) -> bool:
        return _status(locate(self.location)) != (self.size, self.stamp)

    def differs_from(self, digest: str, *, head_only: bool = False) -> bool:
        """Whether it now has another size than when it was found, or another digest than this."""
        size = _status(locate(self.location))[0]
        return size != self.size or readable_digest(self, head_only=head_only) != digest


Inputs = Location | Sequence[Location] | Sequence[InputFile]


def readable_digest(file: InputFile, *, head_only: bool = False) -> str:
    """Also of a file that cannot be opened, which is reported when it is read."""
    try:
        return file.digest(head_only=head_only)
    except OSError as error:
        if not is_unreadable(error):
            raise
        return "unreadable"


def find_files(
    inputs: Inputs,
    *,
    source: str = "",
    exclude: Collection[Location] = (),
    beside: Iterable[str] = (),
    formats: Iterable[Format] = (),
) -> list[InputFile]:
    """Each file once, in the order of the arguments and then by name.

    Hidden files, run folders and whatever lies in `exclude` are passed over in folders and globs.
    Names are long enough to tell these arguments from one another, and from those in `beside`.
    `formats` are tried before the installed ones.
    """
    arguments = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if all(isinstance(argument, InputFile) for argument in arguments):
        return cast(list[InputFile], arguments)
    roots = [_split(str(argument)) for argument in arguments]
    excluded = {str(_absolute(locate(location))) for location in exclude}
    labels = _labels(root for root, _ in (*roots, *map(_split, beside)))
    files: dict[tuple[str, tuple[str, ...]], InputFile] = {}
    for argument, (root, rest) in zip(arguments, roots, strict=True):
        label = labels[root]
        name = source or _name(label, *rest)
        if root.is_file():
            found = [InputFile(str(root), _name(label), name, *_status(root), named=True, members=rest)]
        else:
            found = [
                InputFile(str(path), _name(label, *path.parts[len(root.parts) :]), name, *_status(path))
                for path in _expand(root, rest, excluded)
            ]
        depends_on([root] if root.is_file() else ())
        depends_on([root.joinpath(*rest), *(file.location for file in found)], Need.FOUND)
        if not found:
            raise FactmillError(f"{argument}: {_why_nothing(root, rest)}")
        for file in found:
            files.setdefault((file.location, file.members), file)
    plugins = (*formats, *installed_formats())
    return [replace(file, formats=plugins) for file in files.values()]


def is_hidden(name: str) -> bool:
    """Office keeps a file named ~$NAME beside a workbook that is open."""
    return name.startswith((".", "~$")) or name.endswith(".rejects.jsonl") or name in _SYSTEM_NAMES


def is_unreadable(error: OSError) -> bool:
    """A fault of this one file. Any other, such as a lost connection, may pass, and must fail the work."""
    lasting = FileNotFoundError | PermissionError | IsADirectoryError | NotADirectoryError
    return isinstance(error, lasting) or error.errno == errno.ELOOP


def _name(*steps: str) -> str:
    """Bytes that are not UTF-8, as in a Latin-1 file name, are spelled out: no output could hold them."""
    return "/".join(steps).encode(errors="surrogateescape").decode(errors="backslashreplace")


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path.expanduser())) if is_local(path) else path


def _split(argument: str) -> tuple[Path, tuple[str, ...]]:
    """The longest part of an argument that exists, and the steps after it."""
    if not argument:
        raise FactmillError("an input is empty: name a file or folder, or write . for this one")
    if argument.startswith(("http://", "https://")):
        raise FactmillError("web addresses are not inputs: save the pages first, as `factmill fetch` does")
    path = _absolute(locate(argument))
    if is_local(path) and not path.exists():
        path = _absolute(Path(argument.replace("\\", "/")))
    for root in (path, *path.parents):
        if (is_local(root) or not glob.has_magic(root.name)) and root.exists():
            if not (root.is_file() or root.is_dir()):
                raise FactmillError(
                    f"{argument}: inputs are read more than once, so save this to a file first"
                )
            return root, path.parts[len(root.parts) :]
    raise FactmillError(f"{argument}: no such file or folder; check the path")


def _labels(roots: Iterable[Path]) -> dict[Path, str]:
    """Each path's last step, or as many steps as tell it from the others."""
    labels: dict[Path, str] = {}
    open_roots = set(roots)
    steps = 0
    while open_roots:
        steps += 1
        sharing: dict[str, list[Path]] = {}
        for root in open_roots:
            sharing.setdefault("/".join(root.parts[-steps:]).strip("/"), []).append(root)
        for label, group in sharing.items():
            if len(group) == 1 or steps > max(len(root.parts) for root in group):
                labels.update(dict.fromkeys(group, label))
                open_roots.difference_update(group)
    return labels


def _expand(root: Path, pattern: tuple[str, ...], excluded: set[str]) -> list[Path]:
    # As in a shell, only a whole step of `**` crosses folders.
    wanted = (step if step == "**" else re.sub(r"\*+", "*", step) for step in pattern)
    matches = root.glob("/".join(wanted)) if pattern else [root]
    found: set[Path] = set()
    in_run = cache(_is_run)
    for match in matches:
        steps = match.parts[len(root.parts) :]
        between = [root.joinpath(*steps[:n]) for n in range(1, len(steps) + 1)]
        if any(map(is_hidden, steps)) or not excluded.isdisjoint(map(str, between)):
            continue
        if not any(map(in_run, between if match.is_dir() else between[:-1])):
            found.update(_walk(match, excluded, set()) if match.is_dir() else [match])
    return sorted(found, key=lambda path: path.parts)


def _walk(folder: Path, excluded: set[str], seen: set[str]) -> Iterator[Path]:
    # `seen` keeps a symbolic link to a parent from looping.
    real = os.path.realpath(folder) if is_local(folder) else str(folder)
    if real in seen:
        return
    seen.add(real)
    try:
        paths = [p for p in folder.iterdir() if not is_hidden(p.name) and str(p) not in excluded]
        folders = {path for path in paths if (os.path.isdir(path) if is_local(path) else path.is_dir())}
    except PermissionError:
        yield folder  # It is reported as a file that cannot be read.
        return
    for path in sorted(paths, key=str):
        if path in folders:
            yield from () if _is_run(path) else _walk(path, excluded, seen)
        elif not is_local(path) or os.path.isfile(path) or not os.path.exists(path):
            yield path


def _is_run(folder: Path) -> bool:
    try:
        return is_run(folder)
    except PermissionError:
        return False


def _status(path: Path) -> tuple[int, str]:
    """The size and the stamp. A broken link has neither, and is reported when it is read."""
    try:
        status: Any = path.stat()
    except OSError as error:
        if not is_unreadable(error):
            raise
        return 0, ""
    if is_local(path):
        return status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}"
    info = status.as_info()
    return status.st_size, str(info.get("ETag") or info.get("etag") or status.st_mtime)


def _why_nothing(root: Path, rest: tuple[str, ...]) -> str:
    if not rest:
        return "the folder holds no files"
    if any(map(glob.has_magic, rest)):
        return "no file matches this pattern"
    hint = suggest(rest[0], (path.name for path in root.iterdir()))
    return f"no such file or folder; {hint if hint.startswith('did') else 'check the path'}"
