import shutil

import pytest
from towns import KNOWN, NAMES, XSD, E, exported, population, write_project

from factmill import Run
from factmill.project.review import Review
from factmill.project.starters import DEMO

NEW, OLD = NAMES[20], NAMES[0]


def test_a_rejected_fact_goes_alone_and_without_reading_again(towns, ok):
    before = exported("population", new=True)
    assert len(before) == len(NAMES) - KNOWN
    assert "factmill run" in ok("review", "reject", NEW, "population", "37,085", "--note", "a misprint")
    told = ok("run")
    assert "(1 from an earlier run)" in told
    assert "Applied 1 decision: reject 1" in told
    assert "0 added, 1 removed" in told
    del before[NEW]
    assert exported("population", new=True) == before
    explained = ok("explain", "out", NEW, "population")
    assert "a misprint" in explained
    assert "rejected by decision" in explained
    ok("review", "undo")
    ok("run")
    assert exported("population", new=True)[NEW] == "37085"


def test_an_export_obeys_decisions_that_its_run_has_not_seen(towns, ok):
    ok("review", "reject", NEW, "population", "37085")
    ok("review", "set", NAMES[21], "population", "5")
    for options in (["--new", "-o", "x.nt"], ["--table", "--class", "Town", "-o", "x.csv"], ["-o", "x.qs"]):
        assert "2 decisions were made after this run" in ok("export", "out", *options)
        text = (towns / options[-1]).read_text()
        assert "37085" not in text.replace(",", "")
        assert str(population(21)) not in text.replace(",", "")
    assert exported("population", new=True)[NAMES[21]] == "5"
    with pytest.warns(UserWarning, match="after this run"):
        assert "37085" not in Run("out").facts()["object"].to_pylist()
    assert "after this run" in ok("explain", "out", NEW)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ((E + NEW, E + "population", "37085"), "37085"),
        ((f"<{E}{NEW}>", "Population", "37,085"), "37085"),
        ((NEW.lower(), "popul", "37.085"), "37085"),
        ((NEW, "population", "37 085"), "37085"),
        ((NEW, "population", "37000"), "37085"),
        ((NEW, "population", "37.1 thousand"), "37085"),
        ((NEW, "population", '"37085"^^xsd:integer'), "37085"),
        ((NEW, "founded", "1423"), "1423"),
        ((NEW, "river", "avel"), E + "Avel"),
        ((NEW, "river", E + "Avel"), E + "Avel"),
        ((NEW, "name", NEW), NEW),
    ],
)
def test_a_fact_is_found_as_people_type_it(towns, typed, stored):
    (decision,) = Review().reject(*typed)
    assert (decision.subject, decision.object) == (E + NEW, stored)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reject", NEW, "population", "37086"], "it has 37085"),
        (["accept", NEW, "population", "1"], "review set"),
        (["reject", NEW + "e", "population", "1"], f"did you mean '{NEW}'"),
        (["reject", NEW, "pupulation", "1"], "did you mean 'population'"),
        (["set", NEW, "population", "many"], "not one clear number"),
        (["set", NAMES[21], "river", "Avel"], "names 2 things"),
        (["set", NEW, "population", "1", "--time", "soon"], "not a time"),
        (["set", NEW, "population", "12.480"], "whole number"),
        (["undo"], "no decision to undo"),
    ],
)
def test_what_is_unclear_is_refused_and_nothing_is_stored(towns, cli, arguments, message):
    outcome = cli("review", *arguments)
    assert outcome.code
    assert message in outcome.err
    assert not (towns / "factmill.decisions.toml").exists()


def test_a_set_value_wins_over_sources_the_kb_gold_and_the_threshold(towns, ok):
    (towns / "gold.nt").write_text(f'<{E}{NEW}> <{E}population> "37085" .\n')
    write_project(towns, '[fusion]\nthreshold = 1\ngold = "gold.nt"')
    ok("review", "set", NEW, "population", "-40")
    ok("review", "set", OLD, "population", "12,300")
    ok("review", "set", NEW, "voters", "9")
    ok("review", "set", "Corve", "founded", "3 May 1500")
    ok("review", "accept", NAMES[21], "population", population(21))
    ok("run")
    assert exported("population", new=True) == {NEW: "-40", NAMES[21]: str(population(21))}
    assert exported("population", changes=True) == {OLD: "12300"}
    assert exported("population")[OLD] == "12300"
    assert exported("voters", new=True) == {NEW: "9"}
    assert exported("founded", new=True) == {"Corve": "1500-05-03"}
    whole = ok("export", "out", "--with-kb")
    assert '"12300"' in whole
    assert '"12345"' not in whole
    ok("export", "out", "--table", "--class", "Town", "-o", "towns.csv")
    assert "12345" not in (towns / "towns.csv").read_text()


def test_rejecting_the_kbs_value_lets_the_sources_win(towns, ok):
    write_project(towns, "[fusion]\nthreshold = 0.3", lambda n: population(n) if n > 1 else 900 + n)
    ok("run")
    assert exported("population")[OLD] == "12345"
    ok("review", "reject", OLD, "population", "12345")
    ok("review", "accept", NAMES[1], "population", "901")
    ok("run")
    assert exported("population", changes=True) == {OLD: "900", NAMES[1]: "901"}
    whole = exported("population", with_kb=True)
    assert whole[OLD] == "900"
    assert '"13582"' not in ok("export", "out", "--with-kb")
    assert NAMES[1] not in (towns / "out" / "disagreements.jsonl").read_text()


def test_a_rejected_winner_gives_way_to_its_rival(tmp_path, monkeypatch, ok):
    monkeypatch.chdir(tmp_path)
    quads = (
        f'<{E}s{n}> <{E}height> "{7 if (n, host) == (0, "c") else 100 + n}"^^<{XSD}integer>'
        f" <http://{host}.example/> .\n"
        for n in range(20)
        for host in "abc"
    )
    (tmp_path / "in.nq").write_text("".join(quads))
    (tmp_path / "other.toml").write_text('inputs = ["in.nq"]')
    ok("run", "other.toml")
    assert exported("height")["s0"] == "100"
    assert "run other.toml" in ok("review", "reject", "s0", "height", "100", "--project", "other.toml")
    ok("run", "other.toml")
    assert exported("height")["s0"] == "7"
    assert (tmp_path / "other.decisions.toml").exists()


def test_decisions_outlive_the_run_folder_and_a_lapsed_one_is_reported(towns, ok):
    for n in (20, 21):
        ok("review", "reject", NAMES[n], "population", population(n))
    ok("review", "accept", NAMES[22], "population", population(22))
    shutil.rmtree("out")
    write_project(towns, population=lambda n: {20: 37_100, 21: 50, 22: 60}.get(n, population(n)))
    told = ok("run")
    found = exported("population", new=True)
    assert NEW not in found
    assert (found[NAMES[21]], found[NAMES[22]]) == ("50", str(population(22)))
    assert told.count("no longer applies") == 2
    assert [state.partition(":")[0] for _, state in Review().decisions()] == [
        "applied",
        *["no longer applies"] * 2,
    ]


def test_a_value_set_for_a_time_leaves_the_others(towns, ok):
    ok("review", "set", NEW, "population", "900", "--time", "1801")
    ok("run")
    assert exported("population", new=True)[NEW] == "37085 900"


def test_the_provenance_has_each_decision_and_states_no_rejected_value(towns, ok):
    ok("review", "reject", NEW, "population", "37085", "--note", "a misprint")
    ok("review", "set", NAMES[21], "population", "5", "--note", "counted")
    ok("run")
    run = Run("out")
    notes = run.query(
        "SELECT ?k ?n { GRAPH ?g { ?d fm:decision ?k ; rdfs:comment ?n ; prov:generatedAtTime ?t } }"
    )
    assert sorted(zip(*notes.to_pydict().values(), strict=True)) == [
        ("reject", "a misprint"),
        ("set", "counted"),
    ]
    reason = "GRAPH ?g { ?c prov:wasDerivedFrom/rdfs:comment ?n }"
    stated = run.query(f"SELECT ?n {{ GRAPH ?c {{ ?s <{E}population> 5 }} {reason} }}")
    assert stated["n"].to_pylist() == ["counted"]
    assert not len(run.query(f"SELECT ?g {{ GRAPH ?g {{ ?s <{E}population> 37085 }} }}"))


def test_everything_can_be_rejected(tmp_path, monkeypatch, ok):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.nt").write_text(f'<{E}a> <{E}says> "=hi" .\n')
    (tmp_path / "factmill.toml").write_text('inputs = ["in.nt"]')
    ok("review", "reject", E + "a", E + "says", "=hi")
    assert "into 0 facts" in ok("run")
    assert "Facts to review: 0" in ok("review", "queue")


def test_a_rejection_follows_a_new_entity_into_the_filled_spreadsheet(tmp_path, monkeypatch, ok):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEMO / "examples/my-towns.csv", "towns.csv")
    (tmp_path / "factmill.toml").write_text(f"kb = 'towns.csv'\ninputs = '{DEMO / 'site'}'\n")
    ok("run")
    ok("review", "reject", "Veldenhof", "Founded", "1459")
    for _ in range(2):
        ok("run")
        ok("export", "out", "--table", "-o", "back.csv")
        assert 'Veldenhof,"14,233",,Lake Velden' in (tmp_path / "back.csv").read_text()
        shutil.copy("back.csv", "towns.csv")
