import shutil

import pytest
from identities import towns
from projects import PLUGIN, disputed_texts, exported, finish, start, words_project

from factmill.identity import loading
from factmill.project.starters import write_demo

pytestmark = pytest.mark.services

KILL_EXECUTOR = """
def kill_executor():
    pid = os.getpid()
    while b"CoarseGrainedExecutorBackend" not in open(f"/proc/{pid}/cmdline", "rb").read():
        pid = int(open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[1])
        assert pid > 1
    os.kill(pid, signal.SIGKILL)
"""


def test_the_demo_gives_the_same_bytes_on_spark_as_locally(tmp_path, cli, spark):
    for name, options in (("local", []), ("spark", ["--spark", spark])):
        outcome = cli("run", write_demo(tmp_path / name), *options)
        assert outcome.code == 0, outcome.err
    assert exported(tmp_path / "spark/out", tmp_path) == exported(tmp_path / "local/out", tmp_path)
    link = ["link", tmp_path / "local/crawl.warc", "--kb", next((tmp_path / "local/out/kb").glob("*.sqlite"))]
    assert cli(*link, "--spark", spark).out == cli(*link).out != ""


def test_a_killed_executor_and_a_crashing_document_cost_no_more_than_locally(tmp_path, cli, spark):
    project = words_project(
        tmp_path, [*disputed_texts(50), f"b 2 once {tmp_path}/killed", "c 3 crash"], 30_000
    )
    (tmp_path / "words.py").write_text(
        PLUGIN.replace("os.kill(os.getpid(), signal.SIGKILL)", "kill_executor()") + KILL_EXECUTOR
    )
    outcome = cli("run", project, "--spark", spark)
    assert (tmp_path / "killed").exists()
    assert (outcome.code, "1 rejected" in outcome.err) == (0, True), outcome.err
    on_spark = exported(tmp_path / "out", tmp_path)
    shutil.rmtree(tmp_path / "out")
    assert cli("run", project, "--workers", 2).code == 0
    assert exported(tmp_path / "out", tmp_path) == on_spark


@pytest.mark.parametrize("where", ["workers", "spark"])
def test_inputs_and_the_run_folder_can_lie_on_an_object_store(tmp_path, cli, s3, spark, where):
    project = words_project(tmp_path, disputed_texts(50), 30_000)
    assert cli("run", project).code == 0
    s3.put_file(tmp_path / "in/texts.jsonl", f"data/{where}/in/texts.jsonl")
    remote = f"s3://data/{where}"
    project.write_text(f'output = "{remote}/out"' + project.read_text().replace('"in"', f'"{remote}/in"'))
    options = ["--spark", spark] if where == "spark" else ["--workers", 2]
    first = cli("run", project, *options)
    assert first.code == 0, first.err
    assert "150 from an earlier run" in cli("run", project, *options).err
    assert exported(f"{remote}/out", tmp_path) == exported(tmp_path / "out", tmp_path)
    assert "rival" in cli("explain", f"{remote}/out", "s1").out + cli("explain", f"{remote}/out", "s2").out
    assert cli("export", f"{remote}/out", "-o", f"{remote}/facts.nt.gz").code == 0
    assert s3.size(f"data/{where}/facts.nt.gz") > 100


def test_the_demo_runs_on_an_object_store(tmp_path, cli, s3):
    project = write_demo(tmp_path)
    assert cli("run", project).code == 0
    project.write_text(project.read_text().replace('output = "out"', 'output = "s3://data/demo"'))
    outcome = cli("run", project)
    assert outcome.code == 0, outcome.err
    assert exported("s3://data/demo", tmp_path) == exported(tmp_path / "out", tmp_path)


def test_executors_merge_partitions_through_an_object_store(tmp_path, cli, s3, spark, monkeypatch):
    quads = "".join(
        f'<http://{host}/{n}> <http://vocab.example/{field}> "{town[field]}" <http://{host}/> .\n'
        for host in ("a.example", "b.example")
        for n, town in enumerate(towns(200, 1))
        for field in ("name", "mayor")
    )
    s3.pipe("data/registers.nq", quads.encode())
    for name, output in (("whole", "out"), ("cut", "s3://data/cut")):
        (tmp_path / f"{name}.toml").write_text(f'inputs = "s3://data/registers.nq"\noutput = "{output}"')
    assert cli("run", tmp_path / "whole.toml").code == 0
    monkeypatch.setattr(loading, "_PARTITION_CLAIMS", 500)
    outcome = cli("run", tmp_path / "cut.toml", "--spark", spark)
    assert outcome.code == 0, outcome.err
    merges = s3.cat("data/cut/merges.jsonl")
    assert (merges.count(b'"merged"'), merges) == (200, (tmp_path / "out/merges.jsonl").read_bytes())
    assert not [name for name in s3.find("data/cut") if name.endswith(".arrow")]


def test_a_streaming_command_starts_its_own_cluster_and_writes_to_the_store(tmp_path, cli, s3):
    pages = write_demo(tmp_path).parent / "wiki"
    command = ["tables", "show", pages, "-o", "s3://data/tables.jsonl", "--spark", "local-cluster[1,1,1024]"]
    status, err = finish(start(*command))
    assert status == 0, err
    assert s3.cat("data/tables.jsonl").decode() == cli("tables", "show", pages).out
