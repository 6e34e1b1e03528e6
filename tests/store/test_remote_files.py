"""Remote file systems that are no object stores, through the class that serves hdfs://."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from fsspec.implementations.arrow import ArrowFSWrapper, HadoopFileSystem
from pyarrow.fs import LocalFileSystem

from factmill.model.errors import FactmillError
from factmill.store.files import locate, replacing
from factmill.store.lock import locked

TRIPLE = '<http://ex.example/a> <http://ex.example/p> "1" .\n'


@pytest.fixture
def hdfs(tmp_path, monkeypatch):
    monkeypatch.setattr(HadoopFileSystem, "cachable", False)
    monkeypatch.setattr(
        HadoopFileSystem, "__init__", lambda self, **_: ArrowFSWrapper.__init__(self, LocalFileSystem())
    )
    return f"hdfs://{tmp_path}"


def test_a_failed_write_keeps_the_old_file(hdfs, tmp_path):
    (tmp_path / "a.nt").write_text("old")
    with pytest.raises(KeyError), replacing(locate(f"{hdfs}/a.nt")) as stream:
        stream.write(b"new")
        raise KeyError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.nt", "old")]


def test_a_run_reads_and_writes_there(hdfs, tmp_path, cli):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.nt").write_text(TRIPLE)
    (tmp_path / "factmill.toml").write_text(f'inputs = "{hdfs}/in"\noutput = "{hdfs}/out"')
    for _ in range(2):
        done = cli("run", tmp_path)
        assert done.code == 0, done.err
        assert cli("export", f"{hdfs}/out", "-o", f"{hdfs}/new/g.nt").code == 0
    assert ("from an earlier run" in done.err, (tmp_path / "new/g.nt").read_text()) == (True, TRIPLE)
    assert cli("export", f"{hdfs}/out", "-o", f"{hdfs}/out/rejects.jsonl").code == 2


def test_a_lease_is_refused_while_its_holder_lives_and_taken_over_after(hdfs, tmp_path):
    def take():
        with locked(locate(f"{hdfs}/lock"), "out"):
            return [file.name for file in tmp_path.iterdir()]

    with locked(locate(f"{hdfs}/lock"), "out"), pytest.raises(FactmillError, match="another factmill"):
        ThreadPoolExecutor().submit(take).result()
    (tmp_path / "lock.4").write_text("elsewhere 1 0.0")
    assert (take(), list(tmp_path.iterdir())) == (["lock.5"], [])
