import random
import re

import lakeland
import pytest
from lakeland import EX, LAKES, METRE, UNKNOWN, page

import factmill
from factmill.fusion.trust.estimate import learn_trust
from factmill.fusion.trust.file import parse_trust, trust_text
from factmill.fusion.trust.groups import Group, Verdict, Verdicts
from factmill.fusion.trust.reporting import calibration_table
from factmill.model.errors import FactmillError
from factmill.model.vocab import XSD


def learned(counts):
    verdicts = Verdicts()
    for group, (right, wrong) in counts.items():
        verdicts.update({Verdict(group, 100, True): right, Verdict(group, 100, False): wrong})
    return learn_trust(+verdicts, {})[0]


def column(source, rule):
    return Group("tables", False, source, EX + "depth", rule)


def test_a_column_with_few_claims_leans_on_its_source():
    counts = {column("good", str(n)): (30, 0) for n in range(5)} | {
        column("bad", str(n)): (6, 24) for n in range(5)
    }
    trust = learned(counts | {column("good", "small"): (1, 1), column("bad", "small"): (1, 1)})
    assert (
        trust.confidence(column("good", "small"), 1) > 0.7 > 0.5 > trust.confidence(column("bad", "small"), 1)
    )
    assert trust.confidence(column("bad", "0"), 1) == pytest.approx(0.2, abs=0.07)
    assert trust.confidence(Group("markup", False, "bad", EX + "depth"), 0.99) == 0.99


def test_one_huge_bad_source_does_not_condemn_an_unjudged_one():
    assert learned({column("bad", "0"): (3000, 7000)}).confidence(column("new", "0"), 1) > 0.7


def test_confidence_is_calibrated_whatever_an_extractor_says_of_itself():
    rng, verdicts, new = random.Random(2), Verdicts(), []
    for number in range(600):
        extractor, stated = rng.choice([("boaster", 100), ("doubter", 40)])
        group, accuracy = (
            Group(extractor, False, f"s{number % 30}", EX + "p", str(number)),
            rng.betavariate(2, 1),
        )
        verdicts.update(Verdict(group, stated, rng.random() < accuracy) for _ in range(rng.randint(2, 30)))
        new += [(group, stated / 100, rng.random() < accuracy) for _ in range(20)]
    trust = parse_trust(trust_text(learn_trust(verdicts, {})[0]), "trust.toml")
    table = calibration_table((trust.confidence(group, stated), right, 1) for group, stated, right in new)
    assert len(table) >= 8
    assert sum(row["claims"] * abs(row["confidence"] - row["right"]) for row in table) / len(new) < 0.03


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nnovel = 1", "newer format"),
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
    columns = {
        row["property"]: (row["right"], row["judged"])
        for row in done.report["sections"]["trust"]["columns and rules"]
    }
    assert columns == {EX + "depth": (40, 40), EX + "area": (20, 40)}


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
