import pytest

from factmill.engine import hashing
from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.engine.spark_session import bundled_pyspark, cause_of, spark_home
from factmill.model.errors import FactmillError
from factmill.sources.files import find_files


def test_workers_hash_many_inputs_to_the_same_digests(tmp_path, monkeypatch):
    for number in range(5):
        (tmp_path / f"{number}.txt").write_text(str(number))
    files = find_files(tmp_path)
    monkeypatch.setattr(hashing, "TASK_BYTES", 50_000)
    with Engine(Options(workers=1)) as engine:
        assert hashing.hash_files(files, engine) == {file.location: file.digest() for file in files}


def test_a_spark_home_of_another_version_is_passed_over_locally_and_named_for_a_cluster(
    tmp_path, monkeypatch
):
    (tmp_path / "jars").mkdir()
    (tmp_path / "jars/spark-core_2.12-3.5.1.jar").touch()
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    assert spark_home("yarn", "own", "3.5.4") == str(tmp_path)
    assert spark_home("local[2]", "own", "4.3.0") == "own"
    with pytest.raises(FactmillError, match=r"is Spark 3\.5\.1, but PySpark is 4\.3\.0"):
        spark_home("yarn", "own", "4.3.0")


def test_a_cluster_is_used_through_the_pyspark_of_spark_home(tmp_path, monkeypatch):
    (tmp_path / "python/lib").mkdir(parents=True)
    (bundled := tmp_path / "python/lib/pyspark.zip").touch()
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    assert bundled_pyspark("yarn", has_own=True) == bundled_pyspark("local", has_own=False) == [str(bundled)]
    assert bundled_pyspark("local", has_own=True) == []


def test_a_node_without_the_drivers_python_is_named_as_the_cause():
    trace = """An error occurred while calling z:org.apache.spark.api.python.PythonRDD.collectAndServe.
: org.apache.spark.SparkException: Job aborted: java.io.IOException: Cannot run program "./env/bin/python"
\tat java.base/java.lang.ProcessBuilder.start(ProcessBuilder.java:1143)
Caused by: java.io.IOException: error=2, No such file or directory"""
    assert cause_of(Exception(trace)).startswith('Cannot run program "./env/bin/python"; every node needs')


def test_a_command_hashes_a_file_once_unless_it_has_changed(tmp_path, monkeypatch):
    hashed, digest = [], hashing.readable_digest
    monkeypatch.setattr(hashing, "readable_digest", lambda file: hashed.append(file) or digest(file))
    engine, file = Engine(Options(workers=0)), tmp_path / "a.txt"
    file.write_text("one")
    first = hashing.hash_files(find_files(file), engine)
    assert (hashing.hash_files(find_files(file), engine), len(hashed)) == (first, 1)
    file.write_text("another")
    assert hashing.hash_files(find_files(file), engine) != first


def test_an_input_that_executors_cannot_see_is_refused(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("one")
    engine = Engine(Options(spark="spark://master:7077"))
    monkeypatch.setattr(engine, "map", lambda function, tasks: [[] for _ in tasks])
    with pytest.raises(FactmillError, match=r"the executors do not see .*a\.txt"):
        hashing.hash_files(find_files(tmp_path), engine)
