"""What a run gives to each of its stages."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from factmill.engine.core import Engine
from factmill.model.stopwatch import Stopwatch
from factmill.store.files import is_lost, seal, unseal, was_edited, write_bytes
from factmill.store.run_layout import WORK
from factmill.store.text import decode

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase
    from factmill.store.run import RunFolder


class LearnedFiles:
    """The `learned` folder of a run. New texts reach it only when the whole run has succeeded."""

    def __init__(self, folder: Path, *, force: bool = False) -> None:
        self.folder = folder
        self._copies = folder.parent / WORK / "learned"
        self._force = force
        self.texts: dict[str, str] = {}
        self.kept: set[str] = set()
        """The files that were found edited."""

    def stored(self, name: str) -> str | None:
        """The file as the last run or a person left it, unless nothing is left of it."""
        text = self.read(name)
        return None if text is None or is_lost(text) or self._is_cut(name, text) else text

    def _is_cut(self, name: str, text: str) -> bool:
        """Whether it is the start of what was learned, and ends within a line, as no edit leaves it."""
        copy = self._copies / name
        whole = decode(copy.read_bytes()) if was_edited(text) and copy.exists() else ""
        return whole.startswith(text) and "\n" not in whole[len(text) - 1 : len(text) + 1]

    def read(self, name: str) -> str | None:
        path = self.folder / name
        return decode(path.read_bytes()).replace("\r\n", "\n") if path.exists() else None

    def edited(self, name: str) -> str | None:
        """The file's text if a person has changed it. Then it is to be used, and not learned again."""
        text = self.stored(name)
        if text is None or self._force or not was_edited(text):
            return None
        self.kept.add(name)
        return unseal(text)

    def put(self, name: str, text: str) -> None:
        if self.edited(name) is None:
            self.texts[name] = seal(text)
            write_bytes(self._copies / name, self.texts[name].encode())


@dataclass
class Stage:
    engine: Engine
    work: Path
    """An empty scratch folder that the workers can reach. It may be on an object store."""
    learned: LearnedFiles
    kb: "KnowledgeBase | None" = None
    folder: Path = field(default_factory=Path)
    """Paths in the settings are relative to this."""
    attachments: dict[str, Path] = field(default_factory=dict)
    previous: "RunFolder | None" = None
    """The last run that succeeded in this folder."""
    time: Stopwatch = field(default_factory=lambda: Stopwatch("opening the knowledge base"))

    @property
    def base(self) -> str:
        return self.engine.options.base

    def attach(self, name: str, path: Path) -> None:
        """Keep a file from `work` in the run folder under this name."""
        self.attachments[name] = path
