import pytest

from factmill.engine import hashing
from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.engine.spark_session import spark_home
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
