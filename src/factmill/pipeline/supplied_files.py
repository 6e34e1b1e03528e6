"""The rules and wrappers that a project gave to a run. The run keeps copies, for the workbench."""

from collections.abc import Iterable
from pathlib import Path

from factmill.extractors.base import Extractor


def given_files(extractors: Iterable[Extractor]) -> dict[str, str]:
    """Each file's text, by its path in the run folder."""
    files: dict[str, str] = {}
    for extractor in extractors:
        for path, text in extractor.supplied_files():
            kind, _, name = path.partition("/")
            stem = f"given/{Path(kind).stem}/{Path(name).stem}"
            while files.setdefault(f"{stem}.toml", text) != text:
                stem += "_"
    return files
