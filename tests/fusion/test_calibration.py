import random
import re

import lakeland
import pytest
from fusion.fusing import facts, says
from lakeland import EX, LAKES, METRE, UNKNOWN, page

import factmill
from factmill.fusion.trust.file import parse_trust
from factmill.fusion.trust.reporting import calibration_table
from factmill.kb.build import build_kb
from factmill.model.errors import FactmillError
from factmill.model.vocab import XSD


def judged(columns, folder, *, stated=1.0):
    """The confidence of a new claim in each column, given how many of its others are right and wrong."""
    claims, gold = [], []
    for (source, rule), (right, wrong) in columns.items():
        for n in range(right + wrong):
            gold.append(says("kb", 10, f"{source}-{rule}-{n}"))
            claims.append(
                says(source, 10 if n < right else 20, f"{source}-{rule}-{n}", rule=rule, confidence=stated)
            )
        claims.append(says(source, 10, f"new-{source}-{rule}", rule=rule, confidence=stated))
    found = facts(claims, kb=build_kb(gold, folder / "kb.sqlite"), threshold=0)
    return {tuple(f.subject.split("-")[1:]): f.confidence for f in found if f.status == "new"}


def test_a_column_with_few_claims_leans_on_its_source(tmp_path):
    columns = {("good", str(n)): (30, 0) for n in range(5)} | {("bad", str(n)): (6, 24) for n in range(5)}
    confidence = judged(columns | {("good", "small"): (1, 1), ("bad", "small"): (1, 1)}, tmp_path)
    assert confidence["good", "small"] > 0.7 > 0.5 > confidence["bad", "small"]
    assert confidence["bad", "0"] == pytest.approx(0.2, abs=0.07)


def test_one_huge_bad_source_does_not_condemn_an_unjudged_one(tmp_path):
    assert judged({("bad", "0"): (300, 700), ("new", "0"): (0, 0)}, tmp_path)["new", "0"] > 0.7


@pytest.mark.parametrize("stated", [1.0, 0.4])
def test_confidence_is_calibrated_whatever_an_extractor_says_of_itself(tmp_path, stated):
    rng, columns, accuracy = random.Random(2), {}, {}
    for number in range(300):
        column, size = (f"s{number % 30}", str(number)), rng.randint(2, 30)
        accuracy[column] = rng.betavariate(2, 1)
        right = sum(rng.random() < accuracy[column] for _ in range(size))
        columns[column] = (right, size - right)
    confidence = judged(columns, tmp_path, stated=stated)
    table = calibration_table((confidence[column], accuracy[column], 1) for column in columns)
    assert len(table) >= 8
    assert sum(row["claims"] * abs(row["confidence"] - row["right"]) for row in table) / len(columns) < 0.04


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 3\nnovel = 1", "newer format"),
        ('[[trust]]\nextractor = "rdf"\ntrust = 90', "trust 1.*<= 1"),
    ],
)
def test_a_wrong_trust_file_gets_a_message(text, message):
    with pytest.raises(FactmillError, match=message):
        parse_trust(text, "trust.toml")


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    return lakeland.build(tmp_path_factory.mktemp("kb") / "kb.sqlite")


def run(folder, kb, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    project = folder / "factmill.toml"
    project.write_text(f"kb = {kb.backend.location!r}\n[[source]]\ninputs = {list(files)!r}\n")
    done = factmill.run(project, workers=0)
    facts = [
        fact for fact in done.facts().to_pylist() if not fact["in_kb"] and fact["subject"].startswith(EX)
    ]
    return done, {(fact["subject"], fact["predicate"].removeprefix(EX)): fact for fact in facts}


def quads(source, name, value):
    return "".join(
        f'<{lake.iri}> <{EX}{name}> "{value(lake)}" <http://{source}.example/> .\n' for lake in LAKES
    )


def test_a_project_of_defaults_adds_what_a_good_column_says_and_not_a_bad_one(kb, tmp_path):
    rows = [(f"Lake {lake.name}", lake.depth, lake.area * (1 + n % 2)) for n, lake in enumerate(LAKES)]
    done, new = run(tmp_path, kb, {"lakes.html": page(["Lake", "Depth", "Area"], rows)})
    assert {item: fact["object"] for item, fact in new.items()} == {
        (lake.iri, "depth"): str(lake.depth) for lake in UNKNOWN
    }
    assert done.claims()["predicate"].to_pylist().count(EX + "area") == len(LAKES)
    assert done.report["sections"]["trust"]["claims judged by the KB"] == 0


def test_text_from_any_extractor_takes_the_kbs_unit_datatype_and_entity(kb, tmp_path):
    text = quads("a", "depth", lambda lake: f"{lake.depth * 100} cm") + quads(
        "a", "region", lambda lake: lake.region
    )
    text += quads("a", "area", lambda lake: f"{lake.area}.000") + quads(
        "a", "surveyYear", lambda lake: f"May {lake.surveyed}"
    )
    _, new = run(tmp_path, kb, {"a.nq": text + quads("a", "nickname", lambda lake: "12 m")})
    lake = UNKNOWN[3]
    assert {
        name: (f["object"], f["datatype"], f["unit"]) for (iri, name), f in new.items() if iri == lake.iri
    } == {
        "depth": (str(lake.depth), XSD + "integer", METRE),
        "area": (f"{lake.area}000000", XSD + "double", ""),
        "region": (EX + lake.region, "", ""),
        "surveyYear": (str(lake.surveyed), XSD + "gYear", ""),
        "nickname": ("12 m", XSD + "string", ""),
    }
    assert new[lake.iri, "depth"]["supporters"][0]["found"] == f"{lake.depth * 100} cm"


def test_a_sources_clear_dates_settle_those_in_its_other_files(kb, tmp_path):
    def dated(lake, text):
        return f'<{lake.iri}> <{EX}frozeOn> "{text}" <http://a.example/> .\n'

    files = {"a.nq": dated(UNKNOWN[0], "13/02/1990"), "b.nq": dated(UNKNOWN[1], "01/02/1990")}
    assert run(tmp_path, kb, files)[1][UNKNOWN[1].iri, "frozeOn"]["object"] == "1990-02-01"


def test_the_source_that_the_kb_confirms_beats_two_that_it_refutes(kb, tmp_path):
    wrong = "".join(quads(source, "depth", lambda lake: lake.depth + 500) for source in "bc")
    _, new = run(tmp_path, kb, {"a.nq": quads("a", "depth", lambda lake: lake.depth) + wrong})
    assert [new[lake.iri, "depth"]["object"] for lake in UNKNOWN] == [str(lake.depth) for lake in UNKNOWN]


def test_an_edited_trust_is_kept_and_moves_all_under_it(kb, tmp_path):
    files = {"a.nq": quads("a", "depth", lambda lake: lake.depth)}
    assert len(run(tmp_path, kb, files)[1]) == len(UNKNOWN)
    path = tmp_path / "out" / "learned" / "trust.toml"
    edited = re.sub(r'(source = "a.example"\ntrust = )\S+', r"\g<1>0.05", path.read_text())
    path.write_text(edited)
    assert run(tmp_path, kb, files)[1] == {}
    assert path.read_text() == edited


def test_files_report_claims_and_evidence_all_show_one_trust(kb, tmp_path):
    text = quads("a", "depth", lambda lake: lake.depth + 500 * (lake.depth % 7 == 0))
    done, new = run(tmp_path, kb, {"a.nq": text + quads("b", "depth", lambda lake: lake.depth)})
    learned = tmp_path / "out" / "learned"
    entries = parse_trust((learned / "trust.toml").read_text(), "").trust
    (trust,) = {entry.trust for entry in entries if entry.source == "a.example"}
    sections = done.report["sections"]
    rows = [
        *sections["trust"]["sources"],
        *sections["fusion"]["trust"],
        *sections["fusion"]["trust by property"],
    ]
    cited = [e for fact in new.values() for e in fact["supporters"] + fact["rivals"]]
    claims = done.claims().to_pylist()
    shown = [row["trust"] for row in rows + cited if row["source"] == "a.example"]
    shown += [row["confidence"] for row in cited + claims if row["source"] == "a.example"]
    assert (set(shown), len(shown) > 60, 0.5 < trust < 0.95) == ({trust}, True, True)
    assert "a.example" not in (learned / "policy.toml").read_text()


def test_a_trust_file_of_format_1_is_applied_as_it_was(kb, tmp_path):
    (tmp_path / "out" / "learned").mkdir(parents=True)
    (tmp_path / "out" / ".work").mkdir()
    (tmp_path / "out" / "learned" / "trust.toml").write_text(
        "format = 1\n[calibration.rdf]\nslope = 1.0\noffset = 0.5\n"
        '[[trust]]\nextractor = "rdf"\ntrust = 0.8\n'
    )
    _, new = run(tmp_path, kb, {"a.nq": quads("a", "depth", lambda lake: lake.depth)})
    assert {fact["confidence"] for fact in new.values()} == {0.8683}
