"""The decisions file, and sheets of verdicts."""

import csv
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
from towns import NAMES, E, exported

from factmill import FactmillError
from factmill.model.decision import Decision
from factmill.project.review import Review
from factmill.store.decisions import DecisionsFile

STRING = "http://www.w3.org/2001/XMLSchema#string"
NEW = NAMES[20]


def said(kind, value, **more):
    return Decision(kind=kind, subject=E + "s", property=E + "p", object=value, datatype=STRING, **more)


@pytest.fixture
def file(tmp_path):
    return DecisionsFile(tmp_path / "factmill.decisions.toml")


def standing(file):
    return [f"{decision.kind} {decision.object}" for decision in file.standing()]


def test_writers_at_once_lose_nothing(file):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: DecisionsFile(file.path).add([said("reject", str(n))]), range(40)))
    assert sorted(standing(file)) == sorted(f"reject {n}" for n in range(40))


def test_any_text_survives_and_so_do_comments(file):
    text = 'a "quote" \\ \n[[decision]]\n\x1b é'
    (first,) = file.add([said("set", text, note=text)])
    file.path.write_text(file.path.read_text() + "# mine")
    file.add([said("reject", "b")])
    assert file.standing()[0] == first
    assert "# mine\n" in file.path.read_text()


def test_the_later_decision_holds_until_it_is_undone(file):
    file.add([said("set", "a")])
    assert not file.add([said("set", "a")])
    file.add([said("set", "b"), said("accept", "c")])
    (last,) = file.add([said("reject", "b")])
    assert standing(file) == ["accept c", "reject b"]
    assert file.undo() == [last]
    assert standing(file) == ["set b", "accept c"]
    assert len(file.undo()) == 2
    assert standing(file) == ["set a"]
    with pytest.raises(FactmillError, match="no standing decision"):
        file.undo(last.id)


def test_entries_may_be_typed_in(towns, ok):
    (towns / "factmill.decisions.toml").write_text(
        f'[[decision]]\nkind = "reject"\nsubject = "{E}{NEW}"\nproperty = "<{E}population>"\nvalue = 37085\n'
        f'[[decision]]\nkind = "reject"\nsubject = "{E}{NEW}"\nproperty = "{E}river"\nvalue = "Avel"\n'
        f'[[decision]]\nkind = "reject"\nsubject = "{E}{NEW}"\nproperty = "{E}founded"\nvalue = "1423"\n'
    )
    assert "0 added, 3 removed" in ok("run")
    ok("review", "undo")
    assert len(Review().decisions()) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "upgrade factmill"),
        ('[[decision]]\nkind = "rejct"', "did you mean 'reject'"),
        ('[[decision]]\nkind = "same"\nsubject = "wd:Q1"', "'other' is missing"),
        ('[[decision]]\nkind = "same"\nsubject = "wd:Q1"\nother = "Paris"', "not an IRI"),
        ('[[decision]]\nkind = "name"\nname = "a"\nentiti = "wd:Q1"', "did you mean 'entity'"),
    ],
)
def test_a_faulty_file_stops_the_run_and_is_never_overwritten(towns, cli, text, message):
    (towns / "factmill.decisions.toml").write_text(text)
    for command in (["run"], ["export", "out"], ["review", "reject", NEW, "founded", "1423"]):
        outcome = cli(*command)
        assert outcome.code == 1
        assert message in outcome.err
    assert (towns / "factmill.decisions.toml").read_text() == text


def marked(towns, ok, edits, delimiter=","):
    """Exported facts, with these further cells for some towns' populations."""
    ok("export", "out", "--new", "-o", "new.csv")
    with open("new.csv", newline="") as lines:
        rows = list(csv.DictReader(lines))
    for row in rows:
        row |= edits.get(row["subject"].removeprefix(E), {}) if row["predicate"] == E + "population" else {}
    with open("new.csv", "w", newline="") as lines:
        writer = csv.DictWriter(
            lines, [*dict.fromkeys(key for row in rows for key in row)], delimiter=delimiter
        )
        writer.writeheader()
        writer.writerows(rows)
    return "new.csv"


def test_verdicts_come_from_a_column_added_to_an_export(towns, ok):
    edits = {
        NEW: {"Verdict": " No", "object": "37.085", "note": "a misprint"},
        NAMES[21]: {"Verdict": "✓"},
        NAMES[22]: {"correction": "1,000"},
        NAMES[23]: {"Verdict": "wrong", "id": ""},
    }
    sheet = marked(towns, ok, edits, ";")
    ok("review", "import", sheet)
    assert "accept 1, reject 2, set 1" in ok("run")
    found = exported("population", new=True)
    assert (found.get(NEW), found.get(NAMES[23]), found[NAMES[22]]) == (None, None, "1000")
    assert "a misprint" in ok("review", "list")
    assert "Nothing new" in ok("review", "import", sheet)
    assert ok("review", "undo").count("Undone") == 4


@pytest.mark.parametrize(
    ("edit", "message"),
    [({"verdict": "x"}, "'x' is no verdict"), ({"verdict": "accept", "object": "12"}, "called correction")],
)
def test_one_unclear_row_stores_no_verdict(towns, ok, cli, edit, message):
    outcome = cli("review", "import", marked(towns, ok, {NEW: edit, NAMES[13]: {"verdict": "reject"}}))
    assert message in outcome.err
    assert ", row " in outcome.err
    assert not Review().decisions()


def test_the_queue_goes_through_a_workbook_and_keeps_its_verdicts(towns, ok, cli):
    ok("review", "queue", "-o", "queue.xlsx", "--limit", "5")
    book = openpyxl.load_workbook("queue.xlsx")
    assert book.active.max_row == 6
    book.active["A2"], book.active["A3"] = "reject", True
    book.save("queue.xlsx")
    assert "not imported" in cli("review", "queue", "-o", "queue.xlsx").err
    ok("review", "import", "queue.xlsx")
    assert [(d.kind, d.asked) for d, _ in Review().decisions()] == [("reject", True), ("accept", True)]
    ok("review", "queue", "-o", "queue.xlsx")
