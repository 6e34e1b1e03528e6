"""With one knowledge base, a name means the same entity to every part."""

import json

import pytest

from factmill.kb.open import open_kb
from factmill.linking.linker import Linker
from factmill.linking.reconcile import reconcile

X = "http://x.example/"
MEANINGS = {"Paris": X + "paris", "St Louis": X + "louis", "Lyon, France": X + "lyon"}
PEOPLE = dict(zip(("Ada Quill", "Ben Orr", "Cy Vane"), MEANINGS, strict=True))
GRAPH = """
@prefix : <http://x.example/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix gn: <http://www.geonames.org/ontology#> .
:paris a :Town; rdfs:label "Paris"; gn:population 1000 .
:paris-tx a :Town; rdfs:label "Paris"; gn:population 10 .
:lyon a :Town; rdfs:label "Lyon" .
:louis a :Town; rdfs:label "Saint Louis" .
:dee a :Person; rdfs:label "Dee Marsh"; :born :paris-tx .
""" + "".join(f':{name[:2]} a :Person; rdfs:label "{name}" .' for name in PEOPLE)
RULES = f"""
[[column]]
header = "Name"
role = "subject"

[[column]]
header = "Born"
property = "{X}born"
datatype = "entity"
"""
WRAPPER = f"""
format = 1
[[site]]
name = "pages"
class = "{X}Person"
[[site.rule]]
attribute = "born"
property = "{X}born"
xpath = "//dd/text()"
"""


@pytest.fixture
def folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graph.ttl").write_text(GRAPH)
    assert cli("kb", "build", "graph.ttl", "-o", "kb.sqlite").code == 0
    return tmp_path


def birthplaces(triples):
    rows = [line.split(" ") for line in triples.splitlines()]
    return sorted(row[2].strip("<>") for row in rows if row[1] == f"<{X}born>")


def test_table_rules(cli, folder):
    rows = "".join(f"<tr><td>{name}<td>{town}" for name, town in PEOPLE.items())
    (folder / "page.html").write_text(f"<table><tr><th>Name<th>Born{rows}</table>")
    (folder / "rules.toml").write_text(RULES)
    cli("tables", "extract", "page.html", "--rules", "rules.toml", "--kb", "kb.sqlite", "-o", "out.nt")
    assert birthplaces((folder / "out.nt").read_text()) == sorted(MEANINGS.values())


def test_sites(cli, folder):
    (folder / "pages").mkdir()
    for name, town in PEOPLE.items():
        (folder / "pages" / f"{name[:2]}.html").write_text(f"<h1>{name}</h1><dl><dt>Born<dd>{town}</dl>")
    (folder / "wrapper.toml").write_text(WRAPPER)
    done = cli("sites", "extract", "pages", "--wrapper", "wrapper.toml", "--kb", "kb.sqlite", "-o", "out.nt")
    assert done.code == 0, done.err
    assert birthplaces((folder / "out.nt").read_text()) == sorted(MEANINGS.values())


def test_the_trust_stage(cli, folder):
    claims = "".join(f'<{X}{name[:2]}> <{X}born> "{town}" .\n' for name, town in PEOPLE.items())
    (folder / "claims.nt").write_text(claims)
    (folder / "factmill.toml").write_text(
        'kb = "kb.sqlite"\n[[source]]\ninputs = ["claims.nt"]\n[fusion]\nthreshold = 0\n'
    )
    done = cli("run")
    assert done.code == 0, done.err
    cli("export", "out", "-o", "out.jsonl")
    facts = map(json.loads, (folder / "out.jsonl").read_text().splitlines())
    assert sorted(f["object"] for f in facts if f["predicate"] == X + "born") == sorted(MEANINGS.values())


def test_reconciliation(folder):
    linker = Linker(open_kb("kb.sqlite"))
    assert {name: reconcile(linker, name)[0].iri for name in MEANINGS} == MEANINGS
