"""The folder for what the server builds. It holds copies of facts, which must not outlive their run."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from factmill.model.document import digest
from factmill.store.files import is_local, remove_tree
from factmill.store.run_layout import WORK
from factmill.store.user_cache import users_cache

_KEPT_SECONDS = 14 * 24 * 3600
_VERSIONS = f"{'?' * 16}-{'?' * 16}"


class IndexCache:
    """Holds a folder for each version of one run or knowledge base."""

    def __init__(self, root: Path | None, name: str = "") -> None:
        """Where `root` cannot be written, a temporary folder serves until the cache is closed."""
        self._name = digest(name)[:16]
        self._temporary = None
        if root is None or not _is_writable(root):
            self._temporary = tempfile.TemporaryDirectory(prefix="factmill-", ignore_cleanup_errors=True)
            root = Path(self._temporary.name)
        self._root = root

    @classmethod
    def of_run(cls, path: Path) -> "IndexCache":
        """It lies in the run, so that deleting the run deletes it."""
        _forget_runs()
        return cls(path.resolve() / WORK / "workbench" if is_local(path) else None)

    @classmethod
    def of_kb(cls, location: str) -> "IndexCache":
        _forget_runs()
        return cls((usual := users_cache()) and usual / "kb-stores", location)

    def folder(self, version: str) -> Path:
        """Older versions go, and so does whatever nobody has served for two weeks."""
        current = self._root / f"{self._name}-{version[:16]}"
        current.mkdir(mode=0o700, parents=True, exist_ok=True)
        current.touch()
        for other in self._root.glob(_VERSIONS):
            with suppress(OSError):
                is_unused = time.time() - other.stat().st_mtime > _KEPT_SECONDS
                if other != current and (other.name.startswith(self._name) or is_unused):
                    remove_tree(other)
        return current

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _forget_runs() -> None:
    """Earlier versions kept the indexes of runs among the user's caches."""
    with suppress(OSError):
        for folder in list((usual / "workbench").glob(_VERSIONS)) if (usual := users_cache()) else ():
            remove_tree(folder)
