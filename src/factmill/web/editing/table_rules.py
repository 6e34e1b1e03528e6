"""The rules by which a project reads a document's tables, and the file that takes new ones."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from factmill.extractors.tables.extractor import TablesExtractor, TablesSettings
from factmill.extractors.tables.rules import Rules, parse_rules, rules_text
from factmill.model.document import DocumentInfo, digest
from factmill.model.errors import FactmillError
from factmill.model.lists import as_list
from factmill.pipeline.config import Project, ProjectKeys
from factmill.sources.files import find_files
from factmill.store.files import write_bytes
from factmill.store.toml import parse_toml
from factmill.web.editing.drafts import Draft, own_file, stored_text
from factmill.web.graph import Graph


@dataclass
class SourceRules:
    draft: Draft
    before: list[str]
    after: list[str]
    """The texts of the source's other files and packs, on either side of the draft."""
    settings: TablesSettings
    project: Project | None = None
    number: int = 0
    """Of the source, in `Project.sources`."""

    def parsed(self) -> Rules:
        own = parse_rules(self.draft.text, self.draft.name)
        files = [*map(parse_rules, self.before), own, *map(parse_rules, self.after)]
        return Rules([r for file in files for r in file.general], [r for file in files for r in file.tables])

    def save(self) -> None:
        """A new file is also named in the project file."""
        is_new = self.draft.path and not self.draft.path.exists()
        text = self._naming_the_draft(self.project) if self.project and is_new else ""
        self.draft.save()
        if text and self.project:
            write_bytes(Path(self.project.name).resolve(), text.encode())

    def _naming_the_draft(self, project: Project) -> str:
        file: Any = tomlkit.parse(project.text)
        if self.number == 0 and project.keys.inputs:
            inputs = file.item("inputs")
            del file["inputs"]
            file.setdefault("source", tomlkit.aot()).insert(0, {"inputs": inputs})
            source = file["source"][0]
        else:
            source = file["source"][self.number - bool(project.keys.inputs)]
        others = as_list(project.sources()[self.number][1].get("rules", []))
        source["rules"] = [self.draft.name, *others] if any(others) else self.draft.name
        if self.settings.keep_unmapped:
            source["keep_unmapped"] = True
        text = tomlkit.dumps(file)
        parse_toml(text, ProjectKeys, project.name)
        return text


def source_rules(graph: Graph, document: DocumentInfo) -> SourceRules:
    if not graph.project_file:
        given = graph.kept_files("given/rules/*.toml")
        (path, text), *others = given.items() or [("rules.toml", "")]
        draft = Draft(path.rpartition("/")[2], digest(graph.base, path, text), text)
        settings = TablesSettings(keep_unmapped=not (given or graph.kb))
        return SourceRules(draft, [], [text for _, text in others], settings)
    project = Project.load(graph.project_file)
    number = _source_of(project, document.file)
    keys = {"adopt": project.keys.adopt} | project.sources()[number][1]
    names = list(filter(None, as_list(keys.pop("rules", []))))
    # With neither rules nor a KB, every column is kept. The first rule must not make the others vanish.
    keys.setdefault("keep_unmapped", not (names or project.keys.kb))
    known = {name: value for name, value in keys.items() if name in TablesSettings.__struct_fields__}
    settings = msgspec.convert(known, TablesSettings)
    texts = [rules_text(name, project.folder) for name in names]
    for n, name in enumerate(names):
        if own := own_file(project.folder, name):
            draft = Draft(name, digest(str(own)), stored_text(own), own)
            return SourceRules(draft, texts[:n], texts[n + 1 :], settings, project, number)
    new = _unused(project.folder.resolve())
    return SourceRules(Draft(new.name, digest(str(new)), "", new), [], texts, settings, project, number)


def _unused(folder: Path) -> Path:
    paths = (folder / ("rules.toml" if n == 1 else f"rules-{n}.toml") for n in count(1))
    return next(path for path in paths if not path.exists() and not path.is_symlink())


def _source_of(project: Project, file: str) -> int:
    """The one whose inputs have this file. Remote inputs are never listed, so they are the last resort."""
    inputs = {
        number: tuple(map(project.resolve, as_list(keys.inputs)))
        for number, (keys, _) in enumerate(project.sources())
        if keys.extractors is None or TablesExtractor.name in as_list(keys.extractors)
    }
    if len(inputs) == 1:
        return next(iter(inputs))
    remote = [number for number, names in inputs.items() if any("://" in name for name in names)]
    local = [number for number, names in inputs.items() if number not in remote and _holds(names, file)]
    if not local and not remote:
        raise FactmillError(f"no source of {project.name} reads the tables of {file} any more: run it again")
    return [*local, *remote][0]


@lru_cache(maxsize=256)
def _holds(inputs: tuple[str, ...], file: str) -> bool:
    """A document's file is a path from its input on, which may go on into an archive."""
    starts = ["/" + file[:n] for n, letter in enumerate(file + "/") if letter in "/:!#"]
    return any(Path(found.location).as_posix().endswith(tuple(starts)) for found in find_files(inputs))
