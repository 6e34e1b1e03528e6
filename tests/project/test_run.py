import json
import random
import shutil

import pyoxigraph as ox
import pytest
from projects import E, disputed_texts, exported, visible_files, words_project, write_texts

import factmill

RULES = """
[[column]]
header = "Party"
property = "dbo:party"
[[column]]
header = "Votes"
property = "dbo:popularVote"
datatype = "integer"
"""


def page(revision, votes):
    rows = "".join(
        f'<tr><td><a href="/wiki/{p}">{p}</a><td>{n:,}' for p, n in zip(("Reds", "Blues"), votes, strict=True)
    )
    html = f'<table class="wikitable"><tr><th>Party<th>Votes{rows}</table>'
    return json.dumps(
        {"id": "vote", "url": "https://en.wikipedia.org/wiki/Vote", "revision": revision, "html": html}
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "pages.jsonl").write_text(f"{page(8, (1200, 3400))}\n{page(5, (1, 2))}\n")
    (folder / "rules.toml").write_text(RULES)
    quads = [
        f'<{E}Brindle> <{E}population> "{n}" <https://{host}.example/> .'
        for host, n in zip("abc", (80, 80, 99), strict=True)
    ]
    quads += [f"<{E}Brindle> <{E}twin> <{E}{twin}> <https://a.example/> ." for twin in ("X", "Y")]
    (folder / "towns.nq").write_text("\n".join(quads))
    (folder / "factmill.toml").write_text(
        '[[source]]\ninputs = ["pages.jsonl"]\nrules = "rules.toml"\n[[source]]\ninputs = ["towns.nq"]\n'
    )
    return factmill.run(folder, workers=0)


def test_facts_come_as_an_arrow_table_with_their_rivals(built):
    facts = [fact for fact in built.facts().to_pylist() if fact["subject"] == E + "Brindle"]
    assert sorted(fact["object"] for fact in facts) == ["80", E + "X", E + "Y"]
    (winner,) = (fact for fact in facts if fact["rivals"])
    assert [[c["source"] for c in winner[role]] for role in ("supporters", "rivals")] == [
        ["a.example", "b.example"],
        ["c.example"],
    ]


def test_a_query_sees_only_the_newest_revision(built, cli):
    query = "SELECT ?party ?votes { ?row dbo:party ?party ; dbo:popularVote ?votes } ORDER BY DESC(?votes)"
    assert built.query(query)["votes"].to_pylist() == [3400, 1200]
    assert (
        cli("query", built.folder.path, query).out.splitlines()[1]
        == "http://dbpedia.org/resource/Blues\t3400"
    )


def test_a_query_keeps_every_digit_and_gives_triples_as_records(built, cli, tmp_path):
    assert built.query("SELECT (123456789.123456789012 AS ?x) {}")["x"].to_pylist() == [
        "123456789.123456789012"
    ]
    cli("query", built.folder.path, f"CONSTRUCT WHERE {{ ?s <{E}population> ?o }}", "-o", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().split() == [
        "subject,predicate,object",
        f"{E}Brindle,{E}population,80",
    ]


def test_provenance_lies_in_named_graphs(built):
    query = (
        "SELECT ?n ?source { GRAPH ?g { ?s ?p ?n } GRAPH ?m { ?g fm:outcome 'rival' ; fm:source ?source } }"
    )
    assert built.query(query).to_pylist() == [{"n": "99", "source": "c.example"}]


def test_explain_shows_the_winner_its_rivals_and_a_cells_place(built, cli):
    town = cli("explain", built.folder.path, "Brindle", "population").out
    assert all(words in town for words in ('= "80"', '"80" from a.example', 'rival "99" from c.example'))
    row = built.query("SELECT ?row { ?row dbo:popularVote 3400 }")["row"][0].as_py()
    assert (
        "wiki/Vote, revision 8, table 0, row 2, column 1"
        in cli("explain", built.folder.path, row, "dbo:popularVote").out
    )
    (fact,) = json.loads(cli("explain", built.folder.path, row, "popularVote", "--json").out)["facts"]
    assert fact["supporters"][0]["place"] == {"table": 0, "row": 2, "col": 1}


@pytest.mark.parametrize(
    "options", [[], ["--provenance"], ["--claims"], ["--graph", E + "g"], ["--dataset", "rdf"]]
)
def test_exports_are_sorted_distinct_strict_and_hold_no_local_path(built, cli, options):
    text = cli("export", built.folder.path, *options).out
    assert text.splitlines() == sorted(set(text.splitlines()))
    assert len(list(ox.parse(text, ox.RdfFormat.N_QUADS))) >= 3
    assert ('"99"' in text) == (options in (["--provenance"], ["--claims"]))
    assert str(built.folder.path.parent) not in text + (built.folder.path / "report.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["export", "-o", "x.nt", "--provenance"], 2, "named graphs"),
        (["export", "-o", "x.rdf"], 2, "the ending picks the format"),
        (["export", "--dataset", "rfd"], 1, "did you mean 'rdf'"),
        (["export", "--with-kb"], 2, "no knowledge base"),
        (["query", "SELEKT"], 1, "not valid SPARQL"),
        (["query", "SELECT (fm:nothing(?o) AS ?x) { ?s ?p ?o }"], 1, "cannot be answered"),
        (["query", "CONSTRUCT { ?s ?p <<( ?s ?p ?o )>> } { ?s ?p ?o }"], 1, "triple terms"),
        (["explain", "Nowhere"], 1, "says nothing about Nowhere"),
        (["explain", "Brindle", "area"], 1, "has no area"),
    ],
)
def test_a_wrong_request_gets_one_line(built, cli, arguments, status, message):
    outcome = cli(arguments[0], built.folder.path, *arguments[1:])
    assert (outcome.code, message in outcome.err, outcome.err.count("\n")) == (status, True, 1)


def test_a_run_of_a_newer_format_is_refused(built, cli, tmp_path):
    manifest = shutil.copytree(built.folder.path, tmp_path / "out") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"factmill_run": 2', '"factmill_run": 99'))
    assert "newer format" in cli("export", tmp_path / "out").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('outptu = "x"\ninputs = "in"', "line 1: unknown key 'outptu': did you mean 'output'?"),
        ('[[source]]\ninput = ["in"]', "line 2: unknown key 'input' in source 1: did you mean 'inputs'?"),
        (
            '[[source]]\ninputs = ["in"]\nrule = "x"',
            "line 3: unknown key 'rule' in [[source]]: did you mean 'rules'?",
        ),
        ('[[source]]\ninputs = ["in"]\nkb = "x"', "move it above the first [[source]]"),
        (
            '[[source]]\ninputs = ["in"]\nextractors = ["table"]',
            "line 3: unknown extractor 'table': did you mean",
        ),
        ('[[source]]\ninputs = ["nope"]', "nope: no such file"),
        ('[source]\ninputs = ["in"]', "double brackets"),
        ("[[source]]\ninputs = [in]", "line 2"),
        (
            'inputs = "in"\n[identity]\nkey = []',
            "line 3: in identity: unknown key 'key': did you mean 'keys'?",
        ),
        ('inputs = "in"\nbase = "data"', "line 2: the base 'data' is not an IRI"),
        ("", "nothing to read"),
    ],
)
def test_a_mistake_in_the_project_file_gets_one_line_with_place_and_fix(tmp_path, cli, text, message):
    words_project(tmp_path, ["a 1"]).write_text(text)
    outcome = cli("run", tmp_path)
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert "factmill.toml" in outcome.err
    assert message in outcome.err


def test_a_failed_run_leaves_the_previous_output_as_it_was(tmp_path, cli):
    project = words_project(tmp_path, ["a 1"])
    assert cli("run", project).code == 0
    before = visible_files(tmp_path / "out")
    write_texts(tmp_path / "in/more.jsonl", ["b 2"])
    project.write_text(project.read_text() + '[fusion]\npolicy = "missing.toml"\n')
    assert cli("run", project).code == 1
    assert visible_files(tmp_path / "out") == before


def test_only_what_changed_is_read_again_and_the_result_equals_a_clean_run(tmp_path):
    project = words_project(tmp_path, disputed_texts(5))

    def fresh():
        done = factmill.run(project, workers=0)
        return done.summary.read - done.summary.reused, done.report["sections"].get("changes")

    assert fresh() == (15, None)
    first = exported(tmp_path / "out", tmp_path)
    write_texts(tmp_path / "in/more.jsonl", ["new 1", "newer 2"])
    read, changes = fresh()
    assert (read, changes["files_added"], changes["facts_added"]) == (2, 1, 2)
    grown = exported(tmp_path / "out", tmp_path)
    project.write_text(project.read_text() + "[fusion]\nthreshold = 0.0\n")
    assert fresh()[0] == 0
    (tmp_path / "words.py").write_text((tmp_path / "words.py").read_text() + "# changed")
    assert fresh()[0] == 17
    assert exported(tmp_path / "out", tmp_path) == grown
    (tmp_path / "in/more.jsonl").unlink()
    assert fresh()[1]["facts_removed"] == 2
    assert exported(tmp_path / "out", tmp_path) == first
    assert len(list((tmp_path / "out/claims").iterdir())) == 1


def test_the_result_does_not_depend_on_input_order(tmp_path):
    project = words_project(tmp_path, disputed_texts(30))
    lines = (tmp_path / "in/texts.jsonl").read_text().splitlines(keepends=True)
    exports = set()
    for seed in range(3):
        random.Random(seed).shuffle(lines)
        (tmp_path / "in/texts.jsonl").write_text("".join(lines))
        exports.add(exported(factmill.run(project, workers=0).folder.path, tmp_path))
    assert len(exports) == 1


def test_a_source_with_nothing_but_inputs_keeps_its_tables_under_their_headers(tmp_path):
    (tmp_path / "towns.csv").write_text("Town,People\nBrindle,80\nKestwick,95\n")
    (tmp_path / "factmill.toml").write_text('[[source]]\ninputs = ["towns.csv"]\n')
    assert {"Brindle", "95"} <= set(factmill.run(tmp_path, workers=0).facts()["object"].to_pylist())


def test_a_run_folder_among_the_inputs_is_not_read(tmp_path):
    (tmp_path / "a.nt").write_text(f"<{E}s> <{E}p> <{E}o> .")
    project = factmill.Project.from_settings(inputs=[tmp_path], output=tmp_path / "out")
    assert [factmill.run(project, workers=0).summary.read for _ in range(2)] == [1, 1]


def test_a_run_in_the_folder_of_its_inputs_does_not_read_its_own_files(tmp_path):
    (tmp_path / "a.nt").write_text(f"<{E}s> <{E}p> <{E}o> .")
    project = factmill.Project.from_settings(inputs=[tmp_path], output=tmp_path)
    assert [factmill.run(project, workers=0).summary.read for _ in range(2)] == [1, 1]


def test_a_manifest_that_lacks_its_tables_gets_one_line(tmp_path, cli):
    (tmp_path / "manifest.json").write_text('{"factmill_run": 1, "base": "", "tables": {}}')
    assert "manifest.json is damaged" in cli("export", tmp_path).err


@pytest.mark.parametrize("named", [False, True])
def test_sources_whose_inputs_have_one_name_stay_apart(tmp_path, named):
    sources = []
    for name, value in zip("abc", (1, 2, 2), strict=True):
        (tmp_path / name).mkdir()
        (tmp_path / name / "data.nt").write_text(f'<{E}s> <{E}p> "{value}" .')
        sources.append({"inputs": tmp_path / name / "data.nt", "name": name * named})
    project = factmill.Project.from_settings(source=sources, output=tmp_path / "out")
    (fact,) = factmill.run(project, workers=0).facts().to_pylist()
    assert (fact["object"], len(fact["supporters"]), len(fact["rivals"])) == ("2", 2, 1)
    (tmp_path / "a" / "data.nt").write_text(f'<{E}s> <{E}p> "3" .')
    assert factmill.run(project, workers=0).report["sections"]["changes"]["files_changed"] == 1


def test_a_users_own_folder_is_not_taken_over(tmp_path, cli):
    project = words_project(tmp_path, ["a 1"], settings='output = "."')
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents/thesis.txt").write_text("mine")
    assert "choose another output folder" in cli("run", project).err
    assert (tmp_path / "documents/thesis.txt").exists()


def test_init_writes_a_project_that_runs_and_never_overwrites_one(tmp_path, cli):
    assert cli("init", tmp_path).code == 0
    write_texts(tmp_path / "pages/a.jsonl", ["text"])
    assert cli("run", tmp_path).code == 0
    assert "already exists" in cli("init", tmp_path).err
