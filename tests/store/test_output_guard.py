import pytest

import factmill
from factmill.model.errors import UsageError

TOWNS = "Town,Population\nAlpha,1\nBeta,2\nGamma,3\n"
TRIPLE = '<http://ex.example/k> <http://www.w3.org/2000/01/rdf-schema#label> "Known" .\n'


@pytest.fixture
def project(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name in ("kb.nt", "gold.nt", "in/a.nt", "in/b.nt"):
        (tmp_path / name).write_text(TRIPLE)
    (tmp_path / "in/t.csv").write_text(TOWNS)
    (tmp_path / "alias.nt").symlink_to("in/a.nt")
    (tmp_path / "factmill.toml").write_text('kb = ["kb.nt"]\ninputs = "in"\n[fusion]\ngold = "gold.nt"\n')
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_command_writes_over_what_it_or_its_project_needs(project, cli):
    assert (cli("run").code, cli("kb", "build", "kb.nt", "-o", "kb.sqlite").code) == (0, 0)
    before = contents(project)
    for command in [
        "export out --new -o kb.nt",
        "export out -o in/../gold.nt",
        "export out -o in/t.csv",
        "export out -o alias.nt",
        "export out -o out/rejects.jsonl",
        "export out -o out/facts/more.nt",
        "query out ASK{} -o out/manifest.json",
        "query out ASK{} -o in/t.csv",
        "tables extract in -o in/t.csv",
        "tables extract in/t.csv --report kb.sqlite",
        "fuse in/*.nt -o in/a.nt",
        "tables draft in -o in/a.nt --force",
    ]:
        refused = cli(*command.split())
        assert refused.code and "choose another name" in refused.err, (command, refused.err)
        assert contents(project) == before, command
    with pytest.raises(UsageError, match="the run's project"):
        factmill.Run("out").export("kb.nt")
    assert [cli("export", "out", "-o", "out/graph.nt").code for _ in range(2)] == [0, 0]


def test_a_command_may_replace_its_own_output_among_its_inputs_until_that_is_edited(project, cli):
    command = ("tables", "extract", "in", "-o", "in/all.csv")
    assert cli(*command).code == 0
    first = (project / "in/all.csv").read_text()
    assert (cli(*command).code, (project / "in/all.csv").read_text()) == (0, first)
    (project / "in/all.csv").write_text(first + "mine\n")
    assert cli(*command).code == 2


def test_an_export_can_be_repeated_where_the_project_reads_nothing(project, cli):
    (project / "factmill.toml").write_text('inputs = "."')
    assert cli("run").code == 0
    assert [cli("export", "out", "-o", "out/graph.nt").code for _ in range(2)] == [0, 0]
    (project / "factmill.toml").write_text('[[source]]\ninputs = "in"\nseparator = "/"')
    assert [cli("export", "out", "-o", "graph.nt").code for _ in range(2)] == [0, 0]
