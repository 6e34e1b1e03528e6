"""Starting Spark with the PySpark that fits it, and saying why Spark failed."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from factmill.model.errors import FactmillError

_DEFAULTS = {
    "spark.app.name": "factmill",
    "spark.log.level": "ERROR",
    "spark.rpc.message.maxSize": "1024",  # In MB. A task may carry its data with it.
}
# Nothing on another machine needs to reach these, and the web UI has no password.
_LOCAL_DEFAULTS = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
_GAVE_UP = ("stopped SparkContext", "running MetricsSystem")
"""What Spark says if it has given up on the master before it has finished starting."""
_SAME_PYTHON = "every node needs the driver's Python, at the same path"
_REMEDIES = {
    "Cannot run program": _SAME_PYTHON,
    "PYTHON_VERSION_MISMATCH": _SAME_PYTHON,
    "No module named": "send the executors the driver's environment, with --archives and PYSPARK_PYTHON",
}


def connect(master: str) -> tuple[Any, bool]:
    """A context, and whether it was made here."""
    if "pyspark" not in sys.modules:
        sys.path[:0] = bundled_pyspark(master, has_own=find_spec("pyspark") is not None)
    try:
        import pyspark
    except ImportError:
        raise FactmillError(
            "--spark needs Spark: set SPARK_HOME, or install factmill with its `spark` extra"
        ) from None
    if running := pyspark.SparkContext._active_spark_context:
        return running, False
    is_local = master.startswith("local")
    os.environ["SPARK_HOME"] = spark_home(master, os.path.dirname(pyspark.__file__), pyspark.__version__)
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    if is_local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise FactmillError("--spark needs Java 17 or later: install it, or set JAVA_HOME")
    try:
        pyspark.SparkContext._ensure_initialized()
        settings = pyspark.SparkConf().setMaster(master).set("spark.ui.showConsoleProgress", "false")
        for key, value in (_DEFAULTS | (_LOCAL_DEFAULTS if is_local else {})).items():
            settings.setIfMissing(key, value)
        context = pyspark.SparkContext(conf=settings)
        # A standalone master gives such an id. One of another version only stays silent.
        if not master.startswith("spark://") or context.applicationId.startswith("app-"):
            return context, True
        context.stop()
    except Exception as error:
        if not any(sign in str(error) for sign in _GAVE_UP):
            raise FactmillError(f"Spark did not start on {master}: {cause_of(error)}") from None
    raise FactmillError(
        f"no master of Spark {pyspark.__version__} answers at {master}: check the address,"
        " and set SPARK_HOME to a Spark of the cluster's version"
    )


def bundled_pyspark(master: str, *, has_own: bool) -> list[str]:
    """Where `SPARK_HOME` keeps its PySpark. A cluster's Spark works with that one, whatever is installed."""
    home = os.environ.get("SPARK_HOME")
    if not home or (has_own and master.startswith("local")):
        return []
    return sorted(map(str, Path(home, "python", "lib").glob("*.zip")))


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


def cause_of(error: Exception) -> str:
    """The one line of Spark's stack traces that matters, with the remedy if that is known."""
    lines = [line.strip(": ") for line in str(error).splitlines() if line and line[0] not in "\t "]
    for sign, remedy in _REMEDIES.items():
        if line := next((line for line in reversed(lines) if sign in line), None):
            return f"{line[line.index(sign) :][:200]}; {remedy}"
    cause = next((line for line in reversed(lines) if "Error" in line or "Exception" in line), str(error))
    return cause.removeprefix("factmill.model.errors.FactmillError: ")[:300]
