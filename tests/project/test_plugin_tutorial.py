"""Runs the code that docs/plugins.md shows."""

import json
import re
import shutil
from pathlib import Path

import pytest
from wikidata_samples import dump, item, quantity, triples

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "src" / "factmill" / "demo"
PAGE = (ROOT / "docs" / "plugins.md").read_text()
HECTARES, HEADINGS, DOUBTS = re.findall(r"```python\n(.*?)```", PAGE, re.S)
PROJECT = re.findall(r"```toml\n(.*?)```", PAGE, re.S)[0]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "examples").mkdir()
    shutil.copy(DEMO / "wikidata.json", tmp_path)
    (tmp_path / "examples" / "hectares.py").write_text(HECTARES)
    (tmp_path / "examples" / "hectares.toml").write_text(PROJECT)
    return tmp_path / "examples" / "hectares.toml"


def claims(cli, run):
    assert cli("export", run, "--claims", "-o", run.parent / "claims.nq").code == 0
    return (run.parent / "claims.nq").read_text()


def test_the_page_shows_the_files_that_ship_and_the_code_has_twenty_lines():
    assert (DEMO / "examples" / "hectares.py").read_text() == HECTARES
    assert (DEMO / "examples" / "hectares.toml").read_text() == PROJECT
    assert HECTARES.count("\n") <= 20


@pytest.mark.parametrize(
    "where",
    [("--workers", 1), pytest.param(("--spark", "local-cluster[1,1,1024]"), marks=pytest.mark.services)],
)
def test_it_runs_in_another_process_and_gets_its_provenance(cli, project, where):
    assert cli("run", project, *where).code == 0
    found = claims(cli, project.parent / "hectares-out")
    assert 'wd:Q900000001 https://valmere.example/hectares "14620.0"^^xsd:decimal' in triples(found)
    assert "<https://www.wikidata.org/wiki/Q900000001?oldid=1&ns=0>" in found


def test_an_error_costs_one_record_and_names_the_extractor(cli, project):
    entities = [item("Q1", P2046=quantity("many", "Q712226")), item("Q2", P2046=quantity("+2", "Q712226"))]
    (project.parents[1] / "wikidata.json").write_text(dump(*entities))
    assert cli("run", project).code == 3
    reject = json.loads((project.parent / "hectares-out" / "rejects.jsonl").read_text())
    assert (reject["document"], reject["reason"].partition(":")[0]) == ("Q1", "hectares")
    assert '"200"' in claims(cli, project.parent / "hectares-out")


def test_the_page_extractor_takes_its_setting(cli, tmp_path):
    shutil.copy(DEMO / "site" / "brindle.html", tmp_path)
    (tmp_path / "headings.py").write_text(HEADINGS)
    source = '[[source]]\ninputs = ["brindle.html"]\nextractors = ["headings.py"]\nselector = "h2"\n'
    (tmp_path / "factmill.toml").write_text(source)
    assert cli("run", tmp_path / "factmill.toml").code == 0
    assert triples(claims(cli, tmp_path / "out")) == {
        'https://guide.example/towns/brindle schema:headline "Also worth a visit"@en'
    }


def test_the_output_format_lists_facts(project, cli):
    (project.parent / "doubts.py").write_text(DOUBTS)
    assert cli("run", project, "--workers", 0).code == 0
    output = project.parent / "first.doubts.txt"
    cli("export", project.parent / "hectares-out", "--plugin", project.parent / "doubts.py", "-o", output)
    assert "https://valmere.example/hectares '14620" in output.read_text()
