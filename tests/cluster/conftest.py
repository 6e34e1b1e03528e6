"""A real S3-compatible server and a Spark cluster with separate executors, both on loopback."""

import json
import os
import socket
import subprocess
import time

import pytest
from seaweed import PORTS, command, write_users


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listening.getsockname()[1] for listening in sockets]
    for listening in sockets:
        listening.close()
    return ports


@pytest.fixture(scope="session")
def s3(tmp_path_factory, conda):
    """The file system of a server with the bucket `data`. Processes started from here on find it too."""
    import fsspec.config
    import s3fs

    weed = conda("seaweedfs") / "bin/weed"
    folder = tmp_path_factory.mktemp("s3")
    rights = {
        "team": ["Read:data/team/*", "Write:data/team/*", "List:data"],
        "writer": ["Read", "Write", "List"],
    }
    ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
    write_users(folder, rights)
    settings = {"endpoint_url": f"http://127.0.0.1:{ports['s3.port']}", "key": "test", "secret": "test"}
    with (folder / "log").open("w") as log, pytest.MonkeyPatch.context() as patch:
        server = subprocess.Popen(command(weed, "127.0.0.1", ports), cwd=folder, stdout=log, stderr=log)
        try:
            patch.setenv("FSSPEC_S3", json.dumps(settings))
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            patch.setitem(fsspec.config.conf, "s3", settings)
            yield _ready(
                s3fs.S3FileSystem(use_listings_cache=False), server, ports["s3.port"], folder / "log"
            )
        finally:
            server.kill()
            server.wait()


def _ready(system, server, port, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            system.makedirs("data", exist_ok=True)
            system.pipe("data/ready", b"x")
            return system
        except OSError:
            time.sleep(0.5)
    pytest.fail(log.read_text()[-3000:])


@pytest.fixture(scope="module")
def spark(s3):
    """The master URL of a running cluster. It starts after the server, so that executors know of that."""
    from factmill.engine.spark import SparkWorkers

    master = "local-cluster[2,1,1024]"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    workers = SparkWorkers(master)
    yield master
    workers.close()
