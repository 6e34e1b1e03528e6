"""What release 1 stored opens whole. The archive's `expected` folder has what that release made of it."""

import json
import tarfile
from pathlib import Path

import pytest
from projects import served

import factmill
from factmill.model.vocab import WD

TOWN = WD + "Q900000021"


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def lines(path):
    found = Path(path).read_text().splitlines()
    assert found
    return found


def holds(new, before):
    """Whether later JSON has all that the earlier had."""
    if isinstance(before, dict):
        return all(holds(new[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(new) == len(before) and all(map(holds, new, before))
    return new == before


def test_a_run_exports_all_that_it_did_and_its_units(old, cli):
    assert cli("export", "out", "-o", "facts.nt").code == 0
    assert [line for line in lines("facts.nt") if "/unitCode>" not in line] == lines("expected/facts.nt")
    assert cli("export", "out", "--provenance", "-o", "facts.jsonl").code == 0
    assert holds(*([json.loads(line) for line in lines(f"{at}/facts.jsonl")] for at in (".", "expected")))


def test_its_mentions_are_not_new_facts_and_every_format_takes_it(old, cli):
    assert "nif-core" in cli("export", "out", "--dataset", "mentions").out
    new = cli("export", "out", "--new").out
    assert TOWN in new
    assert "nif-core" not in new
    for name in ("a.qs", "a.parquet", "a.nodes.csv", "a.edges.csv"):
        assert cli("export", "out", "--new", "-o", name).code == 0
    for options in (["--claims"], ["--with-kb"], ["--provenance"]):
        assert TOWN in cli("export", "out", *options).out


def test_it_is_explained_queried_and_opened_from_python(old, cli):
    told = cli("explain", "out", "Marlowe Quay", "population").out
    assert all(words in told for words in ("= 12480", "rival 10980", 'found as "12.480"'))
    assert cli("query", "out", f"ASK {{ <{TOWN}> wdt:P1082 12480.0 }}").out.split() == ["answer", "true"]
    run = factmill.Run("out")
    assert run.facts().num_rows == len(lines("expected/facts.jsonl"))
    assert run.claims().num_rows == run.report["claims"]
    assert "<td>Lake Orvin</td>" in run._repr_html_()


def test_it_is_served(old):
    with served("out", cache=old / "cache") as web:
        page = web.get("/entity", params={"iri": TOWN})
        assert page.status_code == 200
        assert "12,480" in page.text or "12480" in page.text
        assert web.get("/sparql", params={"query": f"ASK {{ <{TOWN}> ?p ?o }}"}).json()["boolean"]


def test_its_rules_wrapper_policy_and_weights_give_what_they_gave(old, cli):
    kb = "lakes.sqlite"
    assert cli("tables", "extract", "wiki", "--rules", "rules.toml", "-o", "rules.nt").code == 0
    assert set(lines("rules.nt")) == set(lines("expected/rules.nt"))
    assert cli("sites", "extract", "site", "--wrapper", "wrapper.toml", "-o", "wrapper.csv").code == 0
    assert lines("wrapper.csv") == lines("expected/wrapper.csv")
    assert cli("fuse", "towns.nq", "--policy", "policy.toml", "-o", "policy.nt").code == 0
    assert lines("policy.nt") == lines("expected/policy.nt")
    assert (
        cli(
            "link", "examples/labelled.jsonl", "--kb", kb, "--weights", "weights.toml", "-o", "weights.jsonl"
        ).code
        == 0
    )

    def links(path):
        return {
            (d["document"], m["start"], m["iri"]) for d in map(json.loads, lines(path)) for m in d["mentions"]
        }

    assert links("weights.jsonl") >= links("expected/weights.jsonl") != set()


@pytest.mark.parametrize("edited", [False, True])
def test_a_run_on_top_of_it_keeps_its_facts_and_its_edited_files(old, cli, edited):
    learned = list((old / "out/learned").iterdir())
    for path in learned if edited else ():
        path.write_text(path.read_text() + "\n# mine\n")
    done = cli("run")
    assert done.code == 0
    assert "Since the last run: files 0 added" in done.err
    assert all(path.read_text().endswith("# mine\n") for path in learned if edited)
    assert factmill.Run("out").folder.manifest.factmill_run == 2
    now = cli("export", "out").out + cli("export", "out", "--dataset", "mentions").out
    # A page's heading is not claimed as a label of an entity that the KB already names.
    about_entities = [
        line for line in lines("expected/facts.nt") if line.startswith("<" + WD) and "#label>" not in line
    ]
    assert [line for line in about_entities if line not in now] == []
    assert "nif-core#anchorOf" in now
