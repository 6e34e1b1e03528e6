"""Against the real server, which `.ci/conda` installs."""

import os
import pickle
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from kb.endpoints import serving
from kb.graphs import EX, iris, turtle

from factmill.kb.build import build_kb
from factmill.kb.open import open_kb
from factmill.model.claim import literal
from factmill.model.errors import FactmillError
from factmill.model.vocab import RDFS_LABEL

pytestmark = pytest.mark.services


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start(prefix, home, port):
    shutil.copytree(prefix / "libexec/opensearch/config", home / "config")
    # The packaged options write a log into the installation.
    (home / "config/jvm.options").write_text("-Xms512m\n-Xmx512m\n-XX:TieredStopAtLevel=1\n")
    agent = prefix / "libexec/opensearch/agent/opensearch-agent.jar"
    user = "nobody" if os.getuid() == 0 else None
    for path in (home, *home.rglob("*")) if user else ():
        shutil.chown(path, user)
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "path.data": home / "data",
        "path.logs": home / "logs",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    environment = {
        "PATH": os.defpath,
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
        "OPENSEARCH_PATH_CONF": str(home / "config"),
        "OPENSEARCH_TMPDIR": str(home),
        "OPENSEARCH_JAVA_OPTS": f"-javaagent:{agent}" if agent.exists() else "",
    }
    command = [prefix / "bin/opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
    with (home / "log").open("w") as log:
        return subprocess.Popen(command, env=environment, user=user, cwd=home, stdout=log, stderr=log)


class Running:
    def __init__(self, prefix, home):
        port = free_port()
        self.url, self.process = f"http://127.0.0.1:{port}", start(prefix, home, port)

    def wait(self):
        for _ in range(600):
            with suppress(httpx.RequestError):
                if self.process.poll() is not None or httpx.get(f"{self.url}/_cluster/health").is_success:
                    break
            time.sleep(0.5)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def server(conda):
    prefix = conda("opensearch")
    # It will not start without this folder, which the package leaves out because it is empty.
    (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        running = Running(prefix, Path(home))
        try:
            running.wait()
            assert running.process.poll() is None, (Path(home) / "log").read_text()
            yield running
        finally:
            running.stop()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_index_answers_as_the_file_does(server, build_world, world):
    shared = pickle.loads(pickle.dumps(build_world(f"{server.url}/world")))
    everyone = [fact.subject for fact in world.all_facts()]
    questions = [
        lambda kb: kb.info,
        lambda kb: kb.lookup(["harrowgate", "the", "absent", "!!!"]),
        lambda kb: kb.fuzzy(["Ada Quilfeather", "Nrothmark"]),
        lambda kb: kb.suggest("harr"),
        lambda kb: (kb.entities(everyone), kb.facts(everyone), kb.backlinks(everyone)),
        lambda kb: (list(kb.all_facts()), list(kb.all_slang()), list(kb.members(EX + "Place"))),
        lambda kb: (kb.classes(), kb.properties()),
        lambda kb: [iris(kb.search(query))[0] for query in ("harrowgate folk", '"NEAR" OR (not*)', "clock")],
    ]
    for ask in questions:
        assert ask(shared) == ask(world)


def test_long_scans_and_batches_are_paged(server):
    claims = [literal(f"{EX}{n}", RDFS_LABEL, f"Thing {n}") for n in range(5200)]
    kb = build_kb(claims, f"{server.url}/many")
    assert len(list(kb.all_facts())) == len(kb.candidates(claim.object for claim in claims)) == 5200


def test_workers_link_against_the_index_as_against_the_file(cli, server, build_world, world, tmp_path):
    build_world(f"{server.url}/linking")
    (tmp_path / "note.txt").write_text("Ada Quillfeather is the mayor of Saint-Véllin in Northmark.")
    for name, location in (("shared", f"{server.url}/linking"), ("file", world.backend.location)):
        assert cli("link", "note.txt", "--kb", location, "--workers", 2, "-o", f"{name}.jsonl").code == 0
    assert EX + "ada" in (tmp_path / "file.jsonl").read_text() == (tmp_path / "shared.jsonl").read_text()


def test_adding_replaces_the_index_whole_and_old_readers_fail(cli, server, build_world, tmp_path):
    old = build_world(f"{server.url}/grown")
    more = turtle(tmp_path / "more.ttl", ':new rdfs:label "Newhaven" .')
    assert cli("kb", "add", f"{server.url}/grown", more).code == 0
    assert len(open_kb(f"{server.url}/grown").candidates(["Newhaven", "Northmark"])) == 2
    assert len(httpx.get(f"{server.url}/grown-*").json()) == 1
    with pytest.raises(FactmillError, match="replaced"):
        old.candidates(["Northmark"])


def test_someone_elses_index_is_neither_read_nor_replaced(cli, server, world_files):
    httpx.put(f"{server.url}/theirs").raise_for_status()
    for command in (["info"], ["build", world_files / "world.ttl", "-o"]):
        assert "not a factmill knowledge base" in cli("kb", *command, f"{server.url}/theirs").err
    assert "no such knowledge base" in cli("kb", "info", f"{server.url}/absent").err


@pytest.fixture
def guarded(server, tmp_path):
    """The server behind TLS and a password. Its package lacks the security plug-in, so a proxy adds them."""
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")

    def forward(request):
        if request.headers["Authorization"] != "Basic " + b64encode(b"ada:p@ss/w#rd").decode():
            return 401, {}, b"Unauthorized"
        headers = {"Content-Type": request.headers["Content-Type"]}
        reply = httpx.request(
            request.command, server.url + request.path, content=request.body, headers=headers, timeout=120
        )
        return reply.status_code, {}, reply.content

    with serving(forward, tls) as url:
        yield url


def test_a_password_and_a_private_certificate_serve_a_whole_run(
    cli, guarded, world_files, tmp_path, monkeypatch
):
    url = guarded.replace("//", "//ada:p%40ss%2Fw%23rd@") + "/private"
    build = ("kb", "build", world_files / "world.ttl", "-o")
    assert "SSL_CERT_FILE" in cli(*build, url).err
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    refused = cli(*build, url.replace("ada:", "eve:"))
    assert ("refuses access" in refused.err, "p%40ss" in refused.err) == (True, False)
    assert cli(*build, url).code == 0
    (tmp_path / "note.txt").write_text("Ada Quillfeather is the mayor of Saint-Véllin in Northmark.")
    (tmp_path / "factmill.toml").write_text(f'kb = "{url}"\ninputs = "note.txt"')
    assert cli("run", "--workers", 1).code == 0
    assert "Northmark" in cli("export", "out", "--with-kb").out
    assert not [file for file in Path("out").rglob("*") if file.is_file() and b"p%40ss" in file.read_bytes()]


def test_last_a_server_that_is_down_fails_the_work(cli, server, build_world, tmp_path):
    kb = build_world(f"{server.url}/down")
    server.stop()
    with pytest.raises(FactmillError, match="cannot be reached"):
        kb.candidates(["Northmark"])
    (tmp_path / "note.txt").write_text("Northmark")
    assert cli("link", "note.txt", "--kb", f"{server.url}/down", "-o", "links.jsonl").code == 1
    assert not (tmp_path / "links.jsonl").exists()
