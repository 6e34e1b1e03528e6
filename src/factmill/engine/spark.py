"""Workers on Spark. Each task is a job of its own, so that results stream back and finished shards stay done.

An executor runs the task in the same supervised process as a local run does, so a document that crashes
or hangs costs the same there.
"""

import glob
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from factmill.engine.shipping import pack, package_digest
from factmill.engine.supervisor import Supervisor
from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.store.files import Attachment, link_or_copy

_FILES = "FACTMILL_SPARK_FILES"
_JOB_GROUP = "factmill"
_JOBS_PER_CORE = 2
"""A job waits behind each running one, so that no core is idle while the next is scheduled."""


class SparkWorkers:
    def __init__(self, master: str) -> None:
        self._context, self._owned = _connect(master)
        self._broadcasts: dict[bytes, Any] = {}
        self.slots = _JOBS_PER_CORE * _cores(self._context)

    def pack(self, value: Any) -> bytes:
        return pack(value, self._attach, self._ship_package)

    def run(self, function: bytes, task: bytes) -> bytes:
        from py4j.protocol import Py4JError

        try:
            if function not in self._broadcasts:
                self._broadcasts[function] = self._context.broadcast(function)
            self._context.setJobGroup(_JOB_GROUP, "factmill shard", interruptOnCancel=True)
            job = self._context.parallelize([task], 1).map(partial(_on_executor, self._broadcasts[function]))
            return job.collect()[0]  # type: ignore[no-any-return]
        except Py4JError as error:
            raise FactmillError(f"Spark could not run a task: {_cause(error)}") from None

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


def _connect(master: str) -> tuple[Any, bool]:
    """A context, and whether it was made here."""
    try:
        import pyspark
    except ImportError:
        raise FactmillError("--spark needs PySpark: install factmill with its `spark` extra") from None
    if running := pyspark.SparkContext._active_spark_context:
        return running, False
    os.environ["SPARK_HOME"] = spark_home(master, os.path.dirname(pyspark.__file__), pyspark.__version__)
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise FactmillError("--spark needs Java 17 or later: install it, or set JAVA_HOME")
    try:
        pyspark.SparkContext._ensure_initialized()
        settings = pyspark.SparkConf().setMaster(master).setIfMissing("spark.app.name", "factmill")
        for key, value in (("spark.ui.showConsoleProgress", "false"), ("spark.log.level", "ERROR")):
            settings.setIfMissing(key, value)
        if master.startswith("local"):
            # Nothing on another machine needs to reach these, and the web UI has no password.
            settings.setIfMissing("spark.driver.host", "127.0.0.1").setIfMissing("spark.ui.enabled", "false")
        return pyspark.SparkContext(conf=settings), True
    except Exception as error:
        raise FactmillError(f"Spark did not start on {master}: {_cause(error)}") from None


def spark_home(master: str, own_home: str, own_version: str) -> str:
    """The Spark to start. One of another version than PySpark's fails in every task, and obscurely."""
    home = os.environ.get("SPARK_HOME") or own_home
    jar = next(Path(home, "jars").glob("spark-core_*-*.jar"), None)
    version = jar.stem.split("-")[2] if jar else own_version
    if version.split(".")[:2] == own_version.split(".")[:2]:
        return home
    if master.startswith("local"):
        return own_home
    raise FactmillError(
        f"SPARK_HOME ({home}) is Spark {version}, but PySpark is {own_version}: the two and the cluster"
        " must have one version; unset SPARK_HOME, or install the PySpark that matches it"
    )


def _cause(error: Exception) -> str:
    lines = [
        line.strip(": ") for line in str(error).splitlines() if line and not line.startswith(("\t", " "))
    ]
    return next((line for line in reversed(lines) if "Error" in line or "Exception" in line), str(error))[
        :300
    ]


def _cores(context: Any) -> int:
    """Executors register over time, so what was asked for counts as well as what is there."""
    settings = context.getConf()
    executors = settings.get("spark.dynamicAllocation.maxExecutors") or settings.get(
        "spark.executor.instances"
    )
    asked = int(executors or 0) * int(settings.get("spark.executor.cores") or 1)
    if context.master.startswith("local-cluster["):
        workers, cores, _ = context.master.partition("[")[2].split(",")
        asked = int(workers) * int(cores)
    return max(asked, int(settings.get("spark.cores.max") or 0), int(context.defaultParallelism))


def _attached(name: str) -> Attachment:
    return Attachment(os.path.join(os.environ[_FILES], name))


@cache
def _supervisor() -> Supervisor:
    return Supervisor()


def _on_executor(function: Any, task: bytes) -> bytes:
    from pyspark import SparkFiles

    root = os.environ[_FILES] = SparkFiles.getRootDirectory()
    new = [path for path in glob.glob(os.path.join(glob.escape(root), "*.package")) if path not in sys.path]
    if new:
        sys.path += new
        _supervisor().close()  # The next worker process starts with the longer path.
    return _supervisor().run(function.value, task)
