"""Getting functions, plug-in code and files to the workers. Pickles are for transport and never stored."""

import io
import linecache
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache, reduce
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from factmill.model.document import digest
from factmill.store.files import Attachment

_SOURCE = "__factmill_source__"
_PLUGIN_GROUPS = ("factmill.extractors", "factmill.formats", "factmill.fusion", "factmill.scoring")


def load_module(filename: str, source: str) -> ModuleType:
    """A module from its text. Its classes and functions reach any worker without the file."""
    name = f"factmill_plugin_{digest(filename, source)[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        setattr(module, _SOURCE, (filename, source))
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        try:
            exec(compile(source, filename, "exec", dont_inherit=True), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _load_member(filename: str, source: str, qualified_name: str) -> Any:
    return reduce(getattr, qualified_name.split("."), load_module(filename, source))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    attach: Callable[[Attachment], Any] | None = None
    ship: Callable[[str], None] | None = None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Attachment) and self.attach:
            return self.attach(value)
        if isinstance(value, type | FunctionType) and "<" not in value.__qualname__:
            source = getattr(sys.modules.get(value.__module__), _SOURCE, None)
            if source:
                return _load_member, (*source, value.__qualname__)
            if self.ship and (package := value.__module__.partition(".")[0]) in _plugin_packages():
                self.ship(package)
        return super().reducer_override(value)


@cache
def _plugin_packages() -> set[str]:
    from importlib.metadata import entry_points

    entries = [entry for group in _PLUGIN_GROUPS for entry in entry_points(group=group)]
    return {entry.module.partition(".")[0] for entry in entries} - {"factmill"}


def pack(
    value: Any, attach: Callable[[Attachment], Any] | None = None, ship: Callable[[str], None] | None = None
) -> bytes:
    """For workers on other machines, `attach` sends a file and returns the reduction that finds it there,
    and `ship` sends the package of an installed plug-in.
    """
    buffer = io.BytesIO()
    pickler = _Pickler(buffer)
    pickler.attach, pickler.ship = attach, ship
    pickler.dump(value)
    return buffer.getvalue()


def code_digest(kind: type) -> str:
    """Of the code behind a class: its plug-in file, or the whole package that it is part of."""
    module = sys.modules.get(kind.__module__)
    source = getattr(module, _SOURCE, None)
    return digest(*source) if source else package_digest(kind.__module__.partition(".")[0])


@cache
def package_digest(name: str) -> str:
    """Of a package's code and the data files that steer it, so that a change redoes what it made."""
    module = sys.modules.get(name)
    folders = list(getattr(module, "__path__", ()))
    if not folders:
        file = Path(getattr(module, "__file__", None) or "")
        # Code typed at a prompt has no file, so nothing that it made can be reused.
        return digest(file.read_bytes()) if file.is_file() else str(id(module))
    return digest(*map(_content, sorted(file for folder in folders for file in _code_files(folder))))


def _code_files(folder: str) -> Iterator[str]:
    for inner, subfolders, names in os.walk(folder):
        subfolders[:] = (name for name in subfolders if name != "__pycache__")
        yield from (f"{inner}/{name}" for name in names if name.endswith((".py", ".toml")))


def _content(file: str) -> bytes:
    with open(file, "rb", buffering=0) as stream:
        return stream.read()
