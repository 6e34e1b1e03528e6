"""The files that the current command depends on, so that none of its outputs replaces one."""

import glob
import os
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path


class Need(Enum):
    """Why a file must stay. The value ends the sentence that says so."""

    NAMED = "is also an input"
    PROJECT = "is read by the run's project"
    FOUND = "lies among the inputs"


_SURELY_FILES = ("inputs", "kb")
_needs: ContextVar[dict[tuple[str, Need], None] | None] = ContextVar("needs", default=None)


@contextmanager
def one_command() -> Iterator[None]:
    """What is read inside this block is safe from what is written inside it. Blocks may nest."""
    outer = _needs.get()
    token = _needs.set({} if outer is None else outer)
    try:
        yield
    finally:
        _needs.reset(token)


def depends_on(locations: Iterable[object], need: Need = Need.NAMED) -> None:
    """Files, folders or globs. Outside `one_command` this does nothing."""
    if (needs := _needs.get()) is not None:
        needs.update(((str(location), need), None) for location in locations if location)


def project_files(project: Path) -> list[str]:
    """The project file and all that it may name. Taking every string covers plug-ins' settings too."""
    with suppress(OSError, ValueError):
        keys = tomllib.loads(project.read_text("utf-8-sig", "replace"))
        keys.pop("output", None)
        names = [name for name in _strings(keys) if name.strip()]
        return [
            str(project),
            *(n if "://" in n else str(project.parent / os.path.expanduser(n)) for n in names),
        ]
    return [str(project)]


def why_needed(target: Path, run: Path | None = None) -> Need | None:
    """The strongest reason why this existing file must not be replaced.

    `run` is the run folder that holds it, if any. A folder of inputs above that does not take it in.
    """
    needs = _needs.get() or {}
    if isinstance(target, Path):
        # Replacing a link that lies in a folder of inputs loses that input too.
        paths = {target, *Path(os.path.realpath(target)).parents, *Path(os.path.abspath(target)).parents}
        places = {place for path in paths if (place := _identity(str(path)))}
        places.difference_update(_identity(str(path)) for path in ((run, *run.parents) if run else ()))
        found = {need for location, need in needs if _covers(location, places)}
    else:
        found = {need for location, need in needs if _covers_url(location.rstrip("/"), str(target))}
    return next((need for need in Need if need in found), None)


def _strings(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, str):
        # A source's name may by chance be a folder's, and a setting such as "/" would take in every file.
        if key in _SURELY_FILES or (key not in ("name", "lang") and any(map(str.isalnum, value))):
            yield value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _strings(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key)


def _identity(location: str) -> tuple[int, int] | None:
    """The same for every spelling of a path, and through links."""
    try:
        status = os.stat(location)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _covers(location: str, places: set[tuple[int, int]]) -> bool:
    location = location.removeprefix("file://")
    if identity := _identity(location):
        return identity in places
    matches = glob.iglob(location, recursive=True) if glob.has_magic(location) else ()
    return any(_identity(match) in places for match in matches)


def _covers_url(location: str, url: str) -> bool:
    return "://" in location and (f"{url}/".startswith(f"{location}/") or fnmatchcase(url, location))
