"""Running the project again, in a process of its own."""

import threading
from pathlib import Path

import msgspec
from msgspec import Struct

from factmill.web.children import Child


class RunOrder(Struct):
    project: str


class Progress(Struct):
    step: str = ""
    share: float | None = None
    """Of this step. None where its length is not known."""
    running: bool = False
    problem: str = ""
    summary: list[str] = []
    """Of a run that has succeeded."""


class Rerun:
    """At most one at a time. It ends with the server, and a run that is cut short changes nothing."""

    def __init__(self) -> None:
        self.progress = Progress()
        self._child: Child | None = None
        self._lock = threading.Lock()

    def start(self, project: Path) -> None:
        """Whoever asks while it runs just watches that run."""
        with self._lock:
            if not self.progress.running:
                self.progress = Progress("starting", running=True)
                self._child = Child("factmill.web.editing.runner")
                self._child.send(RunOrder(str(project)))
                threading.Thread(target=self._follow, args=(self._child,), daemon=True).start()

    def stop(self) -> None:
        if self._child:
            self._child.process.kill()

    def _follow(self, child: Child) -> None:
        outcome = Progress(problem="the run was stopped, and the last one stands as it was")
        for line in child.replies:
            if (told := msgspec.json.decode(line, type=Progress)).running:
                self.progress = told
            else:
                outcome = told
        child.stop()
        self.progress = outcome
