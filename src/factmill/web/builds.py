"""Building an index or an RDF store in the background, while the server goes on answering."""

import secrets
import threading
from pathlib import Path

from msgspec import Struct

from factmill.model.errors import FactmillError
from factmill.store.files import remove_tree
from factmill.web.children import Child

INDEX_FILE = "index.sqlite"


class BuildJob(Struct, frozen=True):
    run: str = ""
    kb: str = ""
    """A store holds its facts too. The index takes the classes of entities from it."""
    rdf: bool = False
    """An RDF store, and not the index."""
    provenance: bool = False
    mentions: bool = False


class BuildOrder(Struct):
    job: BuildJob
    scratch: str
    target: str
    """What `scratch` is renamed to when it is complete."""


class Build:
    """One folder of the cache. It is made when it is first asked for, and again if it has gone."""

    def __init__(self, job: BuildJob, folder: Path) -> None:
        self.folder = folder
        self._job = job
        self._scratch = folder.with_name(f".{folder.name}-{secrets.token_hex(4)}")
        self._child: Child | None = None
        self._lock = threading.Lock()

    def ready(self) -> bool:
        """Never waits. A failure is raised once, and the next call tries again."""
        with self._lock:
            has_ended = self._child and self._child.process.poll() is not None
            if self.folder.exists():
                self._clear()
                return True
            if self._child and has_ended:
                complaint = self._child.replies.read().decode()
                self._clear()
                raise FactmillError(f"the index could not be built: {complaint or 'its process died'}")
            if not self._child:
                self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._child = Child("factmill.web.builder")
                self._child.send(BuildOrder(self._job, str(self._scratch), str(self.folder)))
            return False

    def stop(self) -> None:
        with self._lock:
            self._clear()

    def _clear(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None
            remove_tree(self._scratch)
