import shutil
import socket
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import uvicorn
from projects import served

import factmill
from factmill.project.starters import write_demo
from factmill.web.app import create_app

MARKUP_PAGE = """<!DOCTYPE html><html lang="en">
<title>Inns &lt;script&gt;alert(1)&lt;/script&gt;</title>
<base href="https://inns.example/all">
<script>alert("the page's own script")</script>
<table><caption>&lt;b&gt;Inns&lt;/b&gt;</caption>
<tr><th>Town</th><th>Population</th><th>&lt;i onmouseover=alert(2)&gt;Motto</th></tr>
<tr><td>&lt;img src=x onerror=alert(3)&gt; Quay</td><td>120</td>
<td>&lt;/td&gt;&lt;/textarea&gt;"'&gt;</td></tr>
<tr><td>Gullhaven <img src="pixel.png"></td><td>340</td><td>{{ 7 * 7 }}</td></tr>
<tr><td>Reedmouth</td><td>560</td><td>Onward</td></tr>
</table>"""

TOWERS = [
    start + end
    for start in ("Ash", "Elm", "Oak", "Fir", "Yew", "Box")
    for end in ("keep", "watch", "spire", "hold")
]

NAMESAKES = """
@prefix : <http://e.example/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Town rdfs:label "town"@en . :Lake rdfs:label "lake"@en .
:AshbyNorth a :Town ; rdfs:label "Ashby"@en ; :population 9000 ; :lake :Mere .
:AshbySouth a :Town ; rdfs:label "Ashby"@en ; :population 120 .
:AshbyLake a :Lake ; rdfs:label "Ashby"@en .
:Sharp a :Lake ; rdfs:label "Tarn#"@en .
:Mere a :Lake ; rdfs:label "Zürimere"@en .
"""


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The demo after a run, with one more page, whose title and cells hold markup."""
    folder = tmp_path_factory.mktemp("project")
    file = write_demo(folder)
    (folder / "wiki" / "inns.html").write_text(MARKUP_PAGE)
    factmill.run(file, workers=0)
    return folder


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Starts the real command, and gives a client for it."""
    return partial(served, cache=tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def web(project, serving):
    with serving(project / "out", "--allow-origin", "https://Tools.example/") as client:
        yield client


@pytest.fixture(scope="session")
def namesakes(tmp_path_factory, serving):
    """A knowledge base served alone, with tight limits."""
    folder = tmp_path_factory.mktemp("namesakes")
    (folder / "kb.ttl").write_text(NAMESAKES, "utf-8")
    with factmill.Engine(factmill.Options(workers=0)) as engine:
        factmill.build_knowledge_base([str(folder / "kb.ttl")], folder / "kb.sqlite", engine)
    with serving("--kb", folder / "kb.sqlite", "--query-timeout", 4, "--max-request", 0.05) as client:
        yield client


def _towers_page(caption, numbers):
    """It has no title, and two columns called Gold. The year of the first tower is not the KB's."""
    headers = "".join(f"<th>{name}</th>" for name in ("Tower", "Height", "Built", "Gold", "Gold", "Motto"))
    rows = [(TOWERS[n], 40 + 7 * n, 1900 + 3 * n if n else 1850, 200 + n, 500 + n, "Onward") for n in numbers]
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<html lang="en"><table><caption>{caption}</caption><tr>{headers}</tr>{body}</table>'


@pytest.fixture(scope="session")
def towers_project(tmp_path_factory):
    """Two tables, and a knowledge base that lacks a third of their heights, and the last tower."""
    folder = tmp_path_factory.mktemp("towers")
    lines = [NAMESAKES.split(":Town")[0], ':Other :silverMedals 3 ; rdfs:label "Other"@en .']
    for n, name in enumerate(TOWERS[:-1]):
        height = f"; :height {40 + 7 * n}" * (n % 3 != 1)
        year = f'"{1900 + 3 * n}"^^<http://www.w3.org/2001/XMLSchema#gYear>'
        lines.append(f':{name} a :Tower ; rdfs:label "{name}"@en ; :built {year} {height} .')
    (folder / "kb.ttl").write_text("\n".join(lines))
    (folder / "pages").mkdir()
    (folder / "pages" / "north.html").write_text(_towers_page("Northern", [*range(11), 23]))
    (folder / "pages" / "south.html").write_text(_towers_page("Southern", range(11, 23)))
    (folder / "factmill.toml").write_text('# Towers\nkb = "kb.ttl"\ninputs = ["pages"]\n')
    factmill.run(folder, workers=0)
    return folder


@pytest.fixture(scope="session")
def towers(towers_project, serving):
    with serving(towers_project / "out") as client:
        client.get("/")
        yield client


@pytest.fixture
def editable(towers, towers_project, tmp_path):
    """A client and the folder, for a copy of that project with its index. A thread serves it."""
    folder = shutil.copytree(towers_project, tmp_path / "towers")
    server = uvicorn.Server(uvicorn.Config(create_app(str(folder / "out")), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        root = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=root, timeout=120, trust_env=False) as client:
            yield client, folder
        server.should_exit = True
        thread.join()


@pytest.fixture
def bystander():
    """A local server that nothing should call: its address, and the paths that were asked for."""
    calls = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", calls
        server.shutdown()
