"""`factmill.toml`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from factmill.engine.options import Options
from factmill.identity.settings import IdentitySettings
from factmill.kb.interface import KnowledgeBase
from factmill.model.errors import FactmillError, UsageError, suggest
from factmill.model.iri import language_tag
from factmill.model.vocab import DEFAULT_BASE
from factmill.pipeline.fusion import FusionSettings
from factmill.store.files import Location, locate
from factmill.store.text import read_text
from factmill.store.toml import convert, parse_toml, place

DEFAULT_NAME = "factmill.toml"


class SourceKeys(Struct):
    """The keys that every `[[source]]` has. Its other keys are settings of its extractors."""

    inputs: str | list[str]
    name: str = ""
    extractors: str | list[str] | None = None
    lang: str = ""


class ProjectKeys(Struct, forbid_unknown_fields=True):
    output: str = "out"
    base: str = DEFAULT_BASE
    kb: str | list[str] | None = None
    id_column: str | list[str] = []
    name_column: str | list[str] = []
    """The headers of the columns with a spreadsheet's ids and names, where `kb` is one."""
    lang: str = ""
    adopt: str | list[str] | dict[str, str] = []
    """The labels of fields to take as new properties, for every source that does not name its own."""
    plugins: str | list[str] = []
    timeout: Annotated[float, Meta(gt=0)] = Options.timeout
    inputs: str | list[str] = []
    """Short for one `[[source]]` with nothing else in it."""
    source: list[dict[str, Any]] = []
    identity: IdentitySettings = field(default_factory=IdentitySettings)
    fusion: FusionSettings = field(default_factory=FusionSettings)


def as_list(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


@dataclass(frozen=True)
class Project:
    keys: ProjectKeys
    folder: Path
    """Paths are relative to this."""
    name: str = "the project"
    text: str = ""

    @classmethod
    def load(cls, location: Location = DEFAULT_NAME) -> "Project":
        path = Path(location) / DEFAULT_NAME if Path(location).is_dir() else Path(location)
        if not path.exists():
            raise FactmillError(f"{path}: no such file; check the path, or write one with `factmill init`")
        text = read_text(path)
        return cls(parse_toml(text, ProjectKeys, str(path)), path.parent, str(path), text)

    @classmethod
    def from_settings(cls, **settings: Any) -> "Project":
        """The keys of a project file as keyword arguments, with paths relative to the working folder."""
        return cls(convert(_plain(settings), ProjectKeys, "the project"), Path())

    def __post_init__(self) -> None:
        if not self.keys.source and not self.keys.inputs:
            raise FactmillError(f'{self.name}: there is nothing to read; add [[source]] with inputs = ["…"]')
        try:
            self.options()
        except UsageError as error:
            raise self.error("base" if "base" in str(error) else "lang", str(error)) from None

    def options(self, **more: Any) -> Options:
        return Options(lang=self.keys.lang, base=self.keys.base, timeout=self.keys.timeout, **more)

    def sources(self) -> list[tuple[SourceKeys, dict[str, Any]]]:
        """Each source's common keys, and the rest."""
        tables = [{"inputs": self.keys.inputs}] * bool(self.keys.inputs) + self.keys.source
        return [self._source(table, number) for number, table in enumerate(tables, 1)]

    def _source(self, table: dict[str, Any], number: int) -> tuple[SourceKeys, dict[str, Any]]:
        rest = {key: value for key, value in table.items() if key not in SourceKeys.__struct_fields__}
        if not table.get("inputs"):
            for key in rest:
                if (hint := suggest(key, ["inputs"])).startswith("did"):
                    raise self.error(key, f"unknown key {key!r} in source {number}: {hint}")
            raise FactmillError(f'{self.name}: source {number} has no inputs; add inputs = ["…"]')
        keys = convert(table, SourceKeys, self.name, self.text)
        if keys.lang and not language_tag(keys.lang):
            raise self.error(keys.lang, f"{keys.lang!r} is not a language code: write it like en or pt-br")
        return keys, rest

    def resolve(self, location: str) -> str:
        return location if "://" in location else str(self.folder / os.path.expanduser(location))

    @property
    def output(self) -> Path:
        return locate(self.resolve(self.keys.output))

    def error(self, word: str, message: str) -> FactmillError:
        """An error at the line that has this key or value."""
        return FactmillError(f"{place(self.name, self.text, word)}: {message}")


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, KnowledgeBase):
        return value.backend.location
    return str(value) if isinstance(value, os.PathLike) else value
