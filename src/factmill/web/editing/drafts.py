"""A rules or wrapper file that is being edited. The draft travels in the form until it is saved."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import HTTPException

from factmill.model.errors import FactmillError
from factmill.store.files import unseal, write_bytes
from factmill.store.lock import locked
from factmill.store.run_layout import WORK
from factmill.store.text import read_text
from factmill.web.editing.merging import merge
from factmill.web.graph import Graph

_ONE_TAB = threading.Lock()


@dataclass
class Draft:
    name: str
    key: str
    """A browser keeps its draft of the file under this."""
    saved: str
    path: Path | None = None
    """None for a file that is not the project's own, and so can only be downloaded."""
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = self.saved

    def take(self, form: Mapping[str, str]) -> None:
        """The form's text, with whatever was saved over the file since the form was shown."""
        base, draft = (form.get(name, self.saved).replace("\r\n", "\n") for name in ("base", "rules"))
        self.text, clashed = merge(base, draft, self.saved)
        if clashed:
            raise FactmillError(
                f"{self.name} was changed elsewhere, in a part that you changed too. "
                "The other version is now a comment below yours: check it, and save again."
            )

    def save(self) -> None:
        if self.path is None:
            raise FactmillError(f"{self.name} lies outside the project's folder: download it instead")
        try:
            write_bytes(self.path, self.text.encode())
        except OSError as error:
            raise FactmillError(f"{self.name} cannot be saved: {error.strerror}") from None
        self.saved = self.text


def own_file(folder: Path, name: str) -> Path | None:
    """The file, if it lies in the project's folder even when links are followed."""
    path = (folder / name).resolve()
    return path if path.is_relative_to(folder.resolve()) and path.is_file() else None


def stored_text(path: Path) -> str:
    return unseal(read_text(path).replace("\r\n", "\n"))


@contextmanager
def saving(graph: Graph) -> Iterator[None]:
    """No run and no other tab may come between reading a file and writing it."""
    assert graph.run
    with _ONE_TAB, ExitStack() as stack:
        try:
            stack.enter_context(locked(graph.run.path / WORK / "lock", graph.run.path))
        except FactmillError:
            raise HTTPException(409, "the project is being run: save when it has finished") from None
        yield
