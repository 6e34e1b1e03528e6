import shlex

import factmill


def test_the_demo_shows_every_kind_of_source_a_settled_conflict_and_commands_that_work(
    tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shown = cli("demo")
    assert shown.code == 0
    assert all(words in shown.out for words in ("= 12480", "rival 10980", 'found as "12.480"', "XPath"))
    run = factmill.Run("factmill-demo/out")
    assert set(run.claims()["extractor"].to_pylist()) == {"rdf", "records", "sites", "tables"}
    assert set(run.evidence()["dataset"].to_pylist()) == {"mentions", "slang"}
    assert run.report["counts"]["text.slang links"] == 2
    assert {"policy.toml", "sites.toml"} <= {path.name for path in (run.folder.path / "learned").iterdir()}
    commands = [shlex.split(line)[1:] for line in shown.out.partition("Try next:\n")[2].splitlines()]
    assert [cli(*command).code for command in commands if command[0] != "serve"] == [0, 0, 0]


def test_the_demo_does_not_write_into_another_project(tmp_path, cli):
    (tmp_path / "factmill.toml").write_text("mine")
    assert cli("demo", tmp_path).code == 1
    assert [path.name for path in tmp_path.iterdir()] == ["factmill.toml"]


def test_extractors_are_listed_with_their_datasets(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listing = cli("extractors").out
    assert all(f"{name}: " in listing for name in ("markup", "rdf", "sites", "tables", "text", "wikidata"))
    assert listing.count("datasets: ") == listing.count("reads: ") >= 6


def test_what_the_knowledge_base_overrules_is_a_change_and_no_fact(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "conflicts" in cli("demo", ".").err
    run = factmill.Run("out")
    changes = {row["object"]: row["kb_values"][0]["object"] for row in run.facts(changes=True).to_pylist()}
    assert changes["7320"] == "8315"
    assert "7320" not in cli("export", "out").out
    (fact,) = run.explain("Brindle", "population").facts
    assert {rival.object for rival in fact.rivals} == {"7320"}
    stored = {(c["source"], c["object"]): c["confidence"] for c in run.claims().to_pylist()}
    assert all(stored[rival.source, "7320"] == rival.confidence < 1 for rival in fact.rivals)
