"""A default run by the manual's recipe, on a Spark cluster whose hosts share nothing but an S3 server."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import seaweed
from extractors.villages import write_country
from hosts import DISK, Network, why_no_hosts
from identities import towns
from projects import visible_files

from factmill.pipeline.results import Run
from factmill.project.starters import DEMO

pytestmark = pytest.mark.services

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {
    "AWS_ENDPOINT_URL": "http://store:9006",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
    "SPARK_HOME": f"{DISK}/spark",
    "SPARK_CONF_DIR": DISK,
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # Six JVMs start sooner so.
    "LANG": "C.UTF-8",
}
EVENT_LOG = f"""
spark.eventLog.enabled true
spark.eventLog.dir {DISK}/events
spark.eventLog.compress false
spark.eventLog.rolling.enabled false
"""
COPY = """
import sys, fsspec
s3 = fsspec.filesystem("s3")
if sys.argv[1] == "up":
    s3.makedirs("my-bucket", exist_ok=True)
    s3.put("inputs/", "my-bucket/inputs/", recursive=True)
else:
    names = [name for name in s3.find("my-bucket/out") if "/.work/" not in name]
    s3.get(names, [name.removeprefix("my-bucket/") for name in names])
"""


def recipe():
    """The manual's commands that pack the environment, and those that submit the run."""
    blocks = re.findall(r"^```text\n(.*?)^```", (ROOT / "docs/scale.md").read_text(), re.M | re.S)
    return [next(block for block in blocks if word in block) for word in ("uv venv", "spark-submit")]


def write_inputs(folder):
    """Tables, infoboxes, a site, a crawl and prose, with enough files and subjects to spread every step."""
    for name in ("wiki", "site", "companion"):
        shutil.copytree(DEMO / name, folder / name)
    for name in ("crawl.warc", "towns.nq", "wikidata.json"):
        shutil.copy(DEMO / name, folder)
    write_country(folder)
    texts = (folder / "texts.jsonl").read_text().splitlines(keepends=True)
    (folder / "texts").mkdir()
    for number in range(70):
        (folder / f"texts/{number}.jsonl").write_text("".join(texts[number::70]))
    (folder / "registers.nq").write_text(
        "".join(
            f'<http://{host}/{n}> <http://vocab.example/{field}> "{town[field]}" <http://{host}/> .\n'
            for host in ("a.example", "b.example")
            for n, town in enumerate(towns(16_000, 1))
            for field in ("name", "mayor")
        )
    )


def project_text(inputs, output):
    """One of the KB's files lies only where the project file does."""
    text = f'output = "{output}"\nkb = ["{inputs}/wikidata.json", "inputs/kb.ttl"]\n'
    for names in (["wiki", "companion", "crawl.warc", "texts"], ["site"], ["towns.nq", "registers.nq"]):
        text += f"[[source]]\ninputs = {json.dumps([f'{inputs}/{name}' for name in names])}\n"
    return text


@contextmanager
def running_cluster(folder, weed, spark):
    path = f"{DISK}/spark/bin:{Path(shutil.which('java')).parent}:{os.defpath}:/usr/sbin:/sbin"
    names = ["store", "master", "worker1", "worker2", "driver"]
    with Network(names, folder, {"spark": spark, "weed": weed}, ENVIRONMENT | {"PATH": path}) as network:
        hosts, ports = network.hosts, {name: 9000 + n for n, name in enumerate(seaweed.PORTS)}
        seaweed.write_users(hosts["store"].folder)
        hosts["store"].start(*seaweed.command("weed/bin/weed", network.addresses["store"], ports), log="log")
        hosts["master"].start("spark-class", "org.apache.spark.deploy.master.Master", log="log")
        for name in ("worker1", "worker2"):
            worker = ["org.apache.spark.deploy.worker.Worker", "--cores", 1, "--work-dir", f"{DISK}/work"]
            hosts[name].start("spark-class", *worker, "spark://master:7077", log="log")
        yield hosts


def wait_until(condition, log):
    deadline = time.monotonic() + 400
    while not condition():
        assert time.monotonic() < deadline, log.read_text()[-3000:]
        time.sleep(0.5)


def wait_for_line(host, text):
    wait_until(lambda: text in (host.folder / "log").read_text(), host.folder / "log")


def prepare(hosts):
    driver, python = hosts["driver"], os.path.realpath(sys.executable)
    (driver.folder / "factmill").symlink_to(ROOT)
    # The hosts reach no package index, so this part of the recipe is run from outside, on the driver's disk.
    packing = recipe()[0].replace("/usr/bin/python3", python)
    subprocess.run(["bash", "-euc", packing], cwd=driver.folder, check=True, capture_output=True)
    (driver.folder / "factmill").unlink()
    write_inputs(driver.folder / "inputs")
    (driver.folder / "factmill.toml").write_text(project_text("s3://my-bucket/inputs", "s3://my-bucket/out"))
    (driver.folder / "spark-defaults.conf").write_text(EVENT_LOG)
    (driver.folder / "events").mkdir()
    wait_for_line(hosts["store"], "Start Seaweed S3 API Server")
    driver.run("env/bin/python", "-c", COPY, "up")
    for name in ("worker1", "worker2"):
        wait_for_line(hosts[name], "Successfully registered")


def events(driver, kind):
    lines = (line for log in (driver.folder / "events").glob("app-*") for line in log.open())
    return [json.loads(line) for line in lines if f'"SparkListener{kind}"' in line and line.endswith("\n")]


def kill_in_mid_task(worker, driver, submitted):
    """Freeze the worker's Python once it has finished some tasks, so that the kill must cost a task."""

    def tasks(kind):
        assert submitted.poll() is None, (driver.folder / "log").read_text()[-3000:]
        return sum(event["Task Info"]["Host"] == address for event in events(driver, kind))

    address = worker.run("hostname", "-i").strip()
    wait_until(lambda: tasks("TaskEnd") >= 3, driver.folder / "log")
    (python,) = worker.processes("factmill.engine.worker")
    os.kill(python, signal.SIGSTOP)
    # The run stands still as soon as it has given that process a task. Spark writes its log out when a job
    # starts or ends, so the start of that very task may be missing from it.
    progress, since = None, 0.0

    def stands_still():
        nonlocal progress, since
        has_a_task = tasks("TaskStart") > tasks("TaskEnd")
        started, ended = (len(events(driver, kind)) for kind in ("JobStart", "JobEnd"))
        if progress != (started, ended):
            progress, since = (started, ended), time.monotonic()
        return started > ended and time.monotonic() - since > (3 if has_a_task else 20)

    wait_until(stands_still, driver.folder / "log")
    worker.kill()


def test_a_default_run_gives_the_local_bytes_though_a_worker_is_killed(tmp_path, conda, cli):
    if reason := why_no_hosts() or (not shutil.which("uv") and "the recipe needs uv"):
        pytest.skip(reason)
    import pyspark

    with running_cluster(tmp_path, conda("seaweedfs"), Path(pyspark.__file__).parent) as hosts:
        driver = hosts["driver"]
        prepare(hosts)
        hosts["worker1"].run("sh", "-c", f"! ls {ROOT}/src && ! ls {driver.folder} && ! test -w /var")
        submitted = driver.start("bash", "-euc", recipe()[1], log="log")
        kill_in_mid_task(hosts["worker2"], driver, submitted)
        assert submitted.wait(600) == 0, (driver.folder / "log").read_text()[-3000:]
        driver.run("env/bin/python", "-c", COPY, "down")
    for large in (*tmp_path.glob("*/env*"), *tmp_path.glob("*/work"), *tmp_path.glob("*/tmp")):
        shutil.rmtree(large) if large.is_dir() else large.unlink()

    assert any(e["Task End Reason"]["Reason"] == "ExecutorLostFailure" for e in events(driver, "TaskEnd"))
    jobs = {event["Properties"]["spark.job.description"] for event in events(driver, "JobStart")}
    assert jobs >= {"hash", "ShardRunner", "as_written", "PairComparer"}

    (driver.folder / "local.toml").write_text(project_text("inputs", "local"))
    assert cli("run", driver.folder / "local.toml").code == 0
    local, remote = (
        {
            name: data
            for name, data in visible_files(driver.folder / output).items()
            if not name.startswith(("report.", "manifest.", "kb/"))  # Timings, and where the KB lies.
        }
        for output in ("local", "out")
    )
    assert sorted(remote) == sorted(local)
    assert [name for name in local if local[name] != remote[name]] == []
    extractors = set(Run(driver.folder / "local").claims()["extractor"].to_pylist())
    assert extractors >= {"tables", "records", "sites", "prose", "rdf"}
    assert local["merges.jsonl"].count(b'"merged"') > 15_000
