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


def why_needed(target: Path) -> Need | None:
    """The strongest reason why this existing file must not be replaced."""
    needs = _needs.get() or {}
    if isinstance(target, Path):
        places = [_identity(str(path)) for path in (target, *Path(os.path.realpath(target)).parents)]
        # Replacing a link that lies in a folder of inputs loses that input too.
        places += [_identity(str(path)) for path in Path(os.path.abspath(target)).parents]
        found = {need for location, need in needs if _covers(location, set(filter(None, places)))}
    else:
        found = {need for location, need in needs if _covers_url(location.rstrip("/"), str(target))}
    return next((need for need in Need if need in found), None)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        # These hold names that may by chance be those of folders too.
        yield from _strings(
            [
                inner
                for key, inner in value.items()
                if key not in ("name", "lang", "extractors") or ".py" in str(inner)
            ]
        )
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner)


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
