"""The rules and wrappers that a project gave to a run. The run keeps copies, for the workbench."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from factmill.extractors.base import Extractor
from factmill.extractors.tables.extractor import TablesExtractor
from factmill.extractors.tables.rules import rules_text


def given_files(extractors: Iterable[Extractor], folder: Path) -> dict[str, str]:
    """Each file's text, by its path in the run folder."""
    files: dict[str, str] = {}
    listed = list(extractors)
    supplied = [(*path.partition("/")[::2], text) for e in listed for path, text in e.supplied_files()]
    for kind, name, text in (*supplied, *_texts(listed, folder)):
        stem = f"given/{Path(kind).stem}/{Path(name).stem}"
        while files.setdefault(f"{stem}.toml", text) != text:
            stem += "_"
    return files


def _texts(extractors: Iterable[Extractor], folder: Path) -> Iterator[tuple[str, str, str]]:
    for extractor in extractors:
        if isinstance(extractor, TablesExtractor):
            rules = extractor.settings.rules
            for name in [rules] if isinstance(rules, str) else rules:
                yield "rules", name, rules_text(name, folder)
