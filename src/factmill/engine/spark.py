"""Workers on Spark. Each task is a job of its own, so that results stream back and finished shards stay done.

An executor runs the task in the same supervised process as a local run does, so a document that crashes
or hangs costs the same there.
"""

import glob
import os
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from factmill.engine.shipping import pack, package_digest
from factmill.engine.spark_session import cause_of, connect
from factmill.engine.supervisor import Supervisor
from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.store.files import Attachment, link_or_copy

_FILES = "FACTMILL_SPARK_FILES"
_JOB_GROUP = "factmill"


class SparkWorkers:
    threads = 4096
    """Each waits for one job. Spark queues the jobs, so that no core is idle while the next is sent."""

    def __init__(self, master: str) -> None:
        self._context, self._owned = connect(master)
        self._broadcasts: dict[bytes, Any] = {}
        self._names: dict[bytes, str] = {}
        self._broadcasting = threading.Lock()
        self._cores_asked = _cores_asked(self._context)

    @property
    def slots(self) -> int:
        """Executors come and go, and a standalone cluster has given none yet when the run starts."""
        with _naming_the_cause():
            return max(self._cores_asked, int(self._context.defaultParallelism))

    def pack(self, value: Any) -> bytes:
        packed = pack(value, self._attach, self._ship_package)
        if callable(value):
            function = getattr(value, "func", value)
            self._names[packed] = getattr(function, "__name__", type(function).__name__).lstrip("_")
        return packed

    def run(self, function: bytes, task: bytes) -> bytes:
        with _naming_the_cause():
            with self._broadcasting:
                if function not in self._broadcasts:
                    self._broadcasts[function] = self._context.broadcast(function)
            self._context.setJobGroup(_JOB_GROUP, self._names[function], interruptOnCancel=True)
            work = partial(_on_executor, package_digest("factmill"), self._broadcasts[function])
            job = self._context.parallelize([task], 1).map(work)
            return job.collect()[0]  # type: ignore[no-any-return]

    def interrupt(self) -> None:
        from py4j.protocol import Py4JError

        try:
            self._context.cancelJobGroup(_JOB_GROUP)
        except (Py4JError, ConnectionError):
            self._owned = False  # Ctrl-C has already stopped the JVM.

    def close(self) -> None:
        if self._owned:
            self._context.stop()

    def _attach(self, attachment: Attachment) -> Any:
        # Spark names shipped files by their base name, and refuses a second content under one name.
        status = os.stat(attachment)
        name = f"{digest(attachment.path, str(status.st_size), str(status.st_mtime_ns))[:16]}.attachment"
        self._send(name, partial(link_or_copy, Path(attachment)))
        return _attached, (name,)

    def _ship_package(self, name: str) -> None:
        """Send an installed plug-in's code. Like factmill, its dependencies must be on the executors."""
        self._send(f"{name}-{package_digest(name)[:16]}.package", partial(_zip_package, name))

    def _send(self, name: str, write: Callable[[Path], None]) -> None:
        path = Path(_staging(self._context.applicationId).name, name)
        if not path.exists():
            write(path)
            self._context.addFile(str(path))


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    from py4j.protocol import Py4JError

    try:
        yield
    except Py4JError as error:
        raise FactmillError(f"Spark could not run a task: {cause_of(error)}") from None


@cache
def _staging(application: str) -> tempfile.TemporaryDirectory[str]:
    """Executors fetch shipped files for as long as the application lives, which may be longer than a run."""
    return tempfile.TemporaryDirectory(prefix="factmill-")


def _zip_package(name: str, archive: Path) -> None:
    module = sys.modules[name]
    folders = [Path(folder) for folder in getattr(module, "__path__", ())]
    files = {file: file.relative_to(folder.parent) for folder in folders for file in folder.rglob("*")}
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for file, inside in (files or {Path(str(module.__file__)): Path(f"{name}.py")}).items():
            if file.is_file() and "__pycache__" not in inside.parts:
                packed.write(file, inside)


def _cores_asked(context: Any) -> int:
    settings = context.getConf()
    executors = settings.get("spark.dynamicAllocation.maxExecutors") or settings.get(
        "spark.executor.instances"
    )
    asked = int(executors or 0) * int(settings.get("spark.executor.cores") or 1)
    if context.master.startswith("local-cluster["):
        workers, cores, _ = context.master.partition("[")[2].split(",")
        asked = int(workers) * int(cores)
    return max(asked, int(settings.get("spark.cores.max") or 0))


def _attached(name: str) -> Attachment:
    return Attachment(os.path.join(os.environ[_FILES], name))


@cache
def _supervisor() -> Supervisor:
    return Supervisor()


def _on_executor(drivers_code: str, function: Any, task: bytes) -> bytes:
    from pyspark import SparkFiles

    if drivers_code != package_digest("factmill"):
        raise FactmillError("the executors have another factmill than the driver: pack the environment again")
    root = os.environ[_FILES] = SparkFiles.getRootDirectory()
    new = [path for path in glob.glob(os.path.join(glob.escape(root), "*.package")) if path not in sys.path]
    if new:
        sys.path += new
        _supervisor().close()  # The next worker process starts with the longer path.
    return _supervisor().run(function.value, task)
