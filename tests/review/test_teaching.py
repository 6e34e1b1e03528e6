import io
import tomllib

import pytest
from towns import KNOWN, NAMES, XSD, exported, founded, population, write_project

from factmill.fusion.decisions.teaching import Extent, Judged, Teaching
from factmill.fusion.trust.groups import ClaimGroup
from factmill.project.review import Review

OPEN = len(NAMES) - KNOWN


def column(number=0, source="s"):
    return ClaimGroup(
        "tables", False, source, f"p{number}", f"page, table 0, column {number} (Header {number})"
    )


def taught(confidence, size, wrong, right=0, asked=False):
    judged = [Judged(column(), confidence, n >= wrong, asked) for n in range(wrong + right)]
    return Teaching(judged, dict.fromkeys((column(0), column(1)), Extent(size, confidence)))


@pytest.mark.parametrize("confidence", [0.3, 0.72, 0.85, 0.95, 0.999])
def test_eight_rejections_break_a_column_of_thirty_and_no_other(confidence):
    teaching = taught(confidence, 30, 8)
    assert teaching.of_group(column(0)).broken
    assert teaching.of_group(column(1)) == (0, False)
    assert taught(confidence, 30, 1).of_group(column()) == (0, False)
    assert confidence < 0.5 or not taught(confidence, 30, 3).of_group(column()).broken
    assert not taught(confidence, 30, 8, right=16).of_group(column()).broken


def test_errors_picked_out_of_a_long_column_say_little_but_a_fair_sample_says_much():
    picked, sampled = (taught(0.95, 3000, 20, asked=asked).of_group(column()) for asked in (False, True))
    assert not picked.broken
    assert picked.shift > -0.2
    assert sampled.broken


def test_decisions_on_many_columns_bear_on_their_source():
    sizes = {column(n, source): Extent(20, 0.6) for n in range(13) for source in "st"}
    for right in (False, True):
        teaching = Teaching([Judged(column(n), 0.6, right, True) for n in range(12)], sizes)
        lesson = teaching.of_group(column(12))
        assert (lesson.shift if right else -lesson.shift) > 0.25
        assert not lesson.broken
        assert teaching.of_group(column(12, "t")) == (0, False)


@pytest.mark.parametrize("threshold", [0, 0.7])
def test_eight_rejections_take_out_the_rest_of_a_column(towns, ok, threshold):
    write_project(towns, f"[fusion]\nthreshold = {threshold}")
    for n in range(20, 28):
        Review().reject(NAMES[n], "population", population(n))
    assert len(Review().queue()) == 2 * OPEN
    Review().accept(NAMES[30], "population", population(30))
    assert f"left out {OPEN - 9} more claims" in ok("run")
    assert list(exported("population", new=True)) == [NAMES[30]]
    assert len(exported("population")) == KNOWN + 1
    assert len(exported("founded", new=True)) == len(exported("river", new=True)) == OPEN
    assert "were rejected" in ok("explain", "out", NAMES[31], "population")
    entries = tomllib.loads((towns / "out" / "learned" / "trust.toml").read_text())["trust"]
    (entry,) = (e for e in entries if "Population" in e.get("rule", ""))
    assert (entry["accepted"], entry["rejected"]) == (1, 8)
    assert entry["trust"] < 0.9


def test_the_queue_follows_a_rejection_up_and_moves_on(towns, ok, monkeypatch):
    review = Review()
    (first,) = review.queue().questions(1)
    assert first.alike == OPEN - 1
    review.judge([first.fact], "reject", asked=True)
    asked = []
    while (question := review.queue().questions(1)[0]).reader == first.reader:
        asked += review.judge([question.fact], "reject", asked=True)
    assert 1 <= len(asked) <= 3
    assert first.reader not in [group.reader for group in review.queue().groups()]
    assert len(review.queue().facts_of(question.reader)) == OPEN
    monkeypatch.setattr("sys.stdin", io.StringIO("what?\ns\na\nq\n"))
    assert ok("review", "queue", "--ask").count("Decided: accept") == 1
    ok("run")
    assert not exported(first.reader.property.rpartition("/")[2], new=True)
    assert len(review.queue()) == 2 * OPEN - 1


def test_acceptances_lift_a_doubtful_column_over_the_threshold(towns, ok):
    (towns / "towns.html").unlink()
    (towns / "unsure.py").write_text(
        "from factmill import Claim, Extractor\n"
        "class Unsure(Extractor):\n"
        "    name, accepts, datasets, calibrated = 'unsure', ['text'], ['years'], True\n"
        "    def extract(self, document, context):\n"
        "        for name, year in map(str.split, document.content.splitlines()):\n"
        "            iris = ('http://e.example/' + end for end in (name, 'founded'))\n"
        f"            yield Claim(*iris, year, '{XSD}gYear', rule='r', confidence=0.6)\n"
    )
    (towns / "in.txt").write_text("\n".join(f"{NAMES[n]} {founded(n)}" for n in range(KNOWN, len(NAMES))))
    (towns / "factmill.toml").write_text(
        'kb = "kb.nt"\n[[source]]\ninputs = "in.txt"\nextractors = "unsure.py"'
    )
    ok("run")
    assert not exported("founded", new=True)
    for n in range(20, 25):
        Review().accept(NAMES[n], "founded", founded(n))
    ok("run")
    assert len(exported("founded", new=True)) == OPEN
