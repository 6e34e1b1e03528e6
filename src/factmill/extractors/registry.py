"""Finding extractors: built-in and installed ones by entry point, others in the `.py` files of a project."""

import traceback
from importlib.metadata import entry_points
from pathlib import Path

from factmill.engine.shard import describe
from factmill.engine.shipping import load_module
from factmill.extractors.base import Extractor
from factmill.model.errors import FactmillError, suggest
from factmill.sources.format import Format
from factmill.sources.formats import document_kinds, formats_in
from factmill.store.text import read_text

GROUP = "factmill.extractors"


class Registry:
    def __init__(self) -> None:
        self._entries = {entry.name: entry for entry in entry_points(group=GROUP)}
        self._from_files: dict[str, type[Extractor]] = {}
        self.formats: list[Format] = []
        """The input formats that the files define."""

    def names(self) -> list[str]:
        return sorted({*self._entries, *self._from_files})

    def get(self, name: str) -> type[Extractor]:
        """Raises KeyError, with the likely fix, for an unknown name."""
        if name in self._from_files:
            return self._from_files[name]
        if name not in self._entries:
            raise KeyError(f"unknown extractor {name!r}: {suggest(name, self.names())}")
        entry = self._entries[name]
        try:
            kind = entry.load()
        except Exception as error:
            raise FactmillError(
                f"the extractor {name} ({entry.value}) does not load: {describe(error)}"
            ) from None
        return _validated(kind, entry.value, self.formats)

    def add_file(self, path: Path) -> list[type[Extractor]]:
        """Register the extractors that a Python file defines, and return them."""
        try:
            module = load_module(path.name, read_text(path))
        except FactmillError:
            raise
        except Exception as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == path.name]
            line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
            raise FactmillError(f"{path}, line {line}: {describe(error)}") from None
        formats = formats_in(module, str(path))
        self.formats += [new for new in formats if type(new) not in map(type, self.formats)]
        kinds = [
            _validated(kind, str(path), self.formats)
            for kind in vars(module).values()
            if isinstance(kind, type) and issubclass(kind, Extractor)
            if kind.__module__ == module.__name__ and not kind.__subclasses__()
        ]
        if not kinds and not formats:
            raise FactmillError(f"{path}: it defines no extractor; subclass factmill.Extractor")
        for kind in kinds:
            if kind.name in self._entries or self._from_files.setdefault(kind.name, kind) is not kind:
                raise FactmillError(
                    f"{path}: there is already an extractor named {kind.name!r}; rename this one"
                )
        return kinds


def _validated(kind: type, where: str, formats: list[Format]) -> type[Extractor]:
    if not (isinstance(kind, type) and issubclass(kind, Extractor)):
        raise FactmillError(f"{where}: an extractor must subclass factmill.Extractor")
    for attribute, example in (("name", '"mine"'), ("accepts", '["html"]'), ("datasets", '["mine"]')):
        value = getattr(kind, attribute, None)
        if not value or isinstance(value, str) != (attribute == "name"):
            raise FactmillError(f"{where}: {kind.__name__} needs a line like {attribute} = {example}")
    known = document_kinds(formats)
    for accepted in sorted(set(kind.accepts).difference(known)):
        raise FactmillError(f"{where}: {kind.__name__} accepts {accepted!r}: {suggest(accepted, known)}")
    if isinstance(kind.evidence, str) or not set(kind.evidence) <= set(kind.datasets):
        raise FactmillError(f"{where}: {kind.__name__}'s `evidence` must be a list of some of its datasets")
    return kind
