"""Debian's OpenRefine reconciles and extends a column, driven by the commands that its own pages send."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from urllib.parse import quote

import httpx
import pytest
from peer_servers import free_port, running

pytestmark = pytest.mark.peers

EX = "http://e.example/"
FIRMS = {"AT&T": "AT&T", "C++ Works": "C++", "Lakes": "firms#Lakes", "Zoë": "100%25_Zoë"}
VALUES = {
    "staff": ("160700", 160700),
    "worth": ("120741000000", 120741000000),
    "share": ("17.123456789", 17.123456789),
    "listed": ("true", True),
    "founded": ('"1983-10-05"^^xsd:date', "1983-10-05T00:00:00Z"),
    "renamed": ('"2005"^^xsd:gYear', "2005"),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("service"), free_port()
    lines = ["@prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."]
    for label, name in FIRMS.items():
        lines.append(
            f'<{EX}{name}> a <{EX}Firm> ; <http://www.w3.org/2000/01/rdf-schema#label> "{label}"@en .'
        )
    lines += [f"<{EX}AT&T> <{EX}{name}> {term} ." for name, (term, _) in VALUES.items()]
    (folder / "kb.ttl").write_text("\n".join(lines))
    factmill = [sys.executable, "-m", "factmill"]
    subprocess.run([*factmill, "kb", "build", "kb.ttl", "-o", "kb.sqlite"], cwd=folder, check=True)
    url, environment = f"http://127.0.0.1:{port}/reconcile", {**os.environ, "FACTMILL_CACHE": str(folder)}
    with running(
        [*factmill, "serve", "--kb", "kb.sqlite", "--port", str(port)], folder, url, env=environment
    ):
        yield url


@pytest.fixture(scope="module")
def refine(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("refine"), free_port()
    root = f"http://127.0.0.1:{port}/command/core/"
    command = ["openrefine", "-i", "127.0.0.1", "-p", str(port), "-d", folder, "-m", "512M"]
    environment = {**os.environ, "JAVA_OPTIONS": "-Drefine.headless=true", "HOME": str(folder)}
    with (
        running(command, folder, root + "get-version", env=environment),
        httpx.Client(base_url=root, timeout=120) as client,
    ):
        client.params = {"csrf_token": client.get("get-csrf-token").json()["token"]}
        yield client


def apply(refine, project, **operation):
    operation["engineConfig"] = {"facets": [], "mode": "row-based"}
    fields = {"project": project, "operations": json.dumps([operation])}
    assert refine.post("apply-operations", data=fields).json()["code"] in ("ok", "pending")
    for _ in range(600):
        if not refine.get("get-processes", params={"project": project}).json()["processes"]:
            break
        time.sleep(0.2)
    return [row["cells"] for row in refine.post("get-rows", data={"project": project}).json()["rows"]]


def test_a_column_is_reconciled_and_extended_with_typed_cells(service, refine):
    table = "\n".join(["Firm", *FIRMS, "word " * 600])
    fields = {"project-name": "firms", "format": "text/line-based/*sv", "options": '{"separator": ","}'}
    created = refine.post("create-project-from-upload", data=fields, files={"project-file": ("a.csv", table)})
    project = re.search(r"project=(\d+)", created.headers["location"])[1]
    spaces = {"identifierSpace": EX, "schemaSpace": EX}
    config = {
        "mode": "standard-service",
        "service": service,
        "autoMatch": True,
        "columnDetails": [],
        **spaces,
    }
    config["type"] = {"id": EX + "Firm", "name": "Firm"}
    rows = apply(refine, project, op="core/recon", columnName="Firm", config=config)
    matched = refine.post("get-rows", data={"project": project}).json()["pool"]["recons"]
    ids = [(matched[cells[0]["r"]].get("m") or {}).get("id") for cells in rows]
    assert ids == [*(EX + name for name in FIRMS.values()), None]
    wanted = {"properties": [{"id": EX + name, "name": name} for name in VALUES]}
    place = {"baseColumnName": "Firm", "columnInsertIndex": 1}
    rows = apply(
        refine,
        project,
        op="core/extend-reconciled-data",
        endpoint=service,
        extension=wanted,
        **place,
        **spaces,
    )
    assert [cell["v"] for cell in rows[0][1:]] == [shown for _, shown in VALUES.values()]
    assert rows[0][5]["t"] == "date"


@pytest.mark.parametrize("page", ["preview", "view"])
def test_a_browser_finds_each_entity_at_the_address_that_openrefine_makes(service, page, tmp_path):
    template = httpx.get(service).json()[page]["url"]
    browser = [shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-background-networking"]
    browser += ["--no-first-run", "--disable-component-update", "--disable-sync", "--disable-quic"]
    browser += [f"--user-data-dir={tmp_path}", *["--no-sandbox"] * (os.geteuid() == 0)]
    for label, name in FIRMS.items():
        address = quote(template.replace("{{id}}", EX + name), safe=";,/?:@&=+$!*'()#")  # encodeURI
        if "#" in address:
            command = [*browser, "--virtual-time-budget=5000", "--dump-dom", address]
            shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
        else:
            shown = httpx.get(address, follow_redirects=True, timeout=120).raise_for_status().text
        assert re.search(f"<title>{re.escape(label.replace('&', '&amp;'))}", shown), shown
