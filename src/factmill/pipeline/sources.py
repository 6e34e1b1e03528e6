"""A project's sources: the files of each, and the extractors that read them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import fields

from factmill.extractors.base import Environment, Extractor, Learner, Settings
from factmill.extractors.registry import Registry
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import language_tag
from factmill.pipeline.config import Project, SourceKeys, as_list
from factmill.sources.files import InputFile, find_files
from factmill.sources.format import Format
from factmill.store.run import OWN_NAMES
from factmill.store.toml import convert


@dataclass
class Source:
    name: str
    files: list[InputFile]
    lang: str
    settings: dict[type[Extractor], Settings]
    """Of each extractor that it may use."""
    chosen: bool
    """The project lists its extractors. Otherwise it gets those that fit."""
    extractors: list[Extractor]


def project_registry(project: Project) -> Registry:
    registry = Registry()
    for plugin in as_list(project.keys.plugins):
        registry.add_file(Path(project.resolve(plugin)))
    return registry


def find_sources(project: Project) -> list[Source]:
    """Check every source's keys and files, before any slow work starts."""
    registry = project_registry(project)
    # What steers or judges a run is no input to it, even if it lies among the inputs.
    fusion = project.keys.fusion
    named = [*as_list(project.keys.kb), *as_list(fusion.gold), fusion.mapping, project.keys.output]
    exclude = [project.resolve(name) for name in named if name and not name.startswith(("http:", "https:"))]
    exclude += [str(project.output / name) for name in (*OWN_NAMES, "kb")]
    # A source with no name is called after its inputs, and a/pages and b/pages must not become one.
    unnamed = [name for keys, _ in project.sources() if not keys.name for name in as_list(keys.inputs)]
    sources = []
    for keys, rest in project.sources():
        kinds = _kinds(project, registry, keys)
        adopts = project.keys.adopt and any("adopt" in _keys(kind) for kind in kinds)
        shared = {"adopt": project.keys.adopt} if adopts else {}
        settings = _settings(project, registry, kinds, shared | rest)
        files = _files(project, keys, exclude, [] if keys.name else unnamed, registry.formats)
        name = keys.name or ", ".join(dict.fromkeys(file.source for file in files))
        sources.append(
            Source(name, files, language_tag(keys.lang), settings, keys.extractors is not None, [])
        )
    return sources


def _files(
    project: Project, keys: SourceKeys, exclude: list[str], beside: list[str], formats: list[Format]
) -> list[InputFile]:
    names = as_list(keys.inputs)
    inputs, others = ([project.resolve(name) for name in group] for group in (names, beside))
    try:
        return find_files(inputs, source=keys.name, exclude=exclude, beside=others, formats=formats)
    except FactmillError as error:
        typed = next((n for n in (*names, *beside) if str(error).startswith(project.resolve(n) + ":")), "")
        raise project.error(typed, str(error)) from None


def _kinds(project: Project, registry: Registry, keys: SourceKeys) -> list[type[Extractor]]:
    kinds = []
    for name in registry.names() if keys.extractors is None else as_list(keys.extractors):
        try:
            kinds += (
                registry.add_file(Path(project.resolve(name)))
                if name.endswith(".py")
                else [registry.get(name)]
            )
        except KeyError as error:
            raise project.error(name, error.args[0]) from None
    if not kinds:
        raise project.error("extractors", "the list of extractors is empty: name one, or leave the key out")
    return kinds


def _settings(
    project: Project, registry: Registry, kinds: list[type[Extractor]], table: dict[str, Any]
) -> dict[type[Extractor], Settings]:
    known = {key for kind in kinds for key in _keys(kind)}
    for key in table.keys() - known:
        owners = [name for name in registry.names() if key in _keys(registry.get(name))]
        if key in type(project.keys).__struct_fields__ and not owners:
            hint = "move it above the first [[source]]"
        elif owners:
            hint = f"it is a setting of {owners[0]}, so add that to this source's extractors"
        else:
            hint = suggest(key, [*known, *SourceKeys.__struct_fields__])
        raise project.error(key, f"unknown key {key!r} in [[source]]: {hint}")
    return {
        kind: convert(
            {k: table[k] for k in _keys(kind) if k in table}, kind.settings_type, project.name, project.text
        )
        for kind in kinds
    }


def _keys(kind: type[Extractor]) -> list[str]:
    return [field.encode_name for field in fields(kind.settings_type)]


def build_extractors(sources: list[Source], environment: Environment) -> None:
    """What one source teaches a learning extractor also serves the sources that list no extractors."""
    built = [
        [kind(settings, environment) for kind, settings in source.settings.items()] for source in sources
    ]
    taught = {
        type(extractor)
        for source, extractors in zip(sources, built, strict=True)
        for extractor in extractors
        if isinstance(extractor, Learner)
        and extractor.needs_learning()
        and (source.chosen or extractor.fits())
    }
    for source, extractors in zip(sources, built, strict=True):
        source.extractors = [e for e in extractors if source.chosen or e.fits() or type(e) in taught]
