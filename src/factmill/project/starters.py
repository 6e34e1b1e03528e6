"""First steps: the demo, a starter project file, and the list of extractors."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import fields

from factmill.extractors.registry import Registry
from factmill.model.errors import FactmillError
from factmill.report.explanation import explanation_lines
from factmill.store.files import write_bytes

if TYPE_CHECKING:
    from factmill.pipeline.results import Run

DEMO = Path(__file__).parents[1] / "demo"

_DISPUTED = ("Marlowe Quay", "population")
_QUERY = "SELECT ?town ?people { ?t wdt:P1082 ?people ; rdfs:label ?town FILTER(lang(?town) = 'en') }"


def write_demo(folder: Path) -> Path:
    """Copy the example project and return its project file. Files that are already there are kept."""
    project = folder / "factmill.toml"
    if project.exists() and not (folder / "wikidata.json").exists():
        raise FactmillError(f"{folder} holds another project: name a new folder for the demo")
    for file in DEMO.rglob("*"):
        target = folder / file.relative_to(DEMO)
        if file.is_file() and "__pycache__" not in file.parts and not target.exists():
            write_bytes(target, file.read_bytes())
    return project


def demo_tour(run: "Run", folder: Path) -> Iterator[str]:
    out = shlex.quote(str(folder / "out"))
    yield f"\nThe sources disagree on the {_DISPUTED[1]} of {_DISPUTED[0]}. This is how it was settled:\n"
    yield from explanation_lines(run.explain(*_DISPUTED))
    yield "\nTry next:"
    yield f"  factmill explain {out} 'Lake Orvin'"
    yield f'  factmill query {out} --with-kb "{_QUERY}"'
    yield f"  factmill export {out} --new -o new-facts.ttl"
    yield f"  factmill serve {out}"


def write_starter(file: Path) -> Path:
    target = file if file.suffix == ".toml" else file / "factmill.toml"
    if target.exists():
        raise FactmillError(f"{target} already exists: edit it, or name another file")
    write_bytes(target, Path(__file__).with_name("starter.toml").read_bytes())
    return target


def extractor_lines(project_file: Path) -> Iterator[str]:
    """The installed extractors, and the plug-ins of the project if there is one."""
    registry = Registry()
    if project_file.exists():
        from factmill.pipeline.config import Project
        from factmill.pipeline.sources import project_registry

        registry = project_registry(Project.load(project_file))
    for kind in map(registry.get, registry.names()):
        about = (kind.__doc__ or "").strip().partition("\n")[0]
        yield f"{kind.name}: {about}".removesuffix(": ")
        yield f"  reads:    {', '.join(sorted(kind.accepts))}"
        yield f"  datasets: {', '.join(kind.datasets)}"
        if settings := [field.encode_name for field in fields(kind.settings_type)]:
            yield f"  settings: {', '.join(settings)}"
