import json
import random

import pytest
from fusion.fusing import EX, nquads, says

from factmill.fusion.policy.file import read_policy
from factmill.fusion.trust.file import parse_trust
from factmill.fusion.trust.groups import ClaimGroup
from factmill.model.values import EXACT, parse_tolerance
from factmill.model.vocab import LDIF, OWL, OWL_SAME_AS, XSD_DATE
from factmill.report.score.facts import score


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lakes(tmp_path):
    """Only `sure` is right. The others mostly share one wrong value, now above the truth and now below."""
    chance = random.Random(3)
    claims = [says("sure", 1000 + n, f"lake{n}") for n in range(60)]
    for n in range(60):
        claims += [
            says(source, 1000 + n + chance.choice([70, 70, 70, -80]) * (-1) ** n, f"lake{n}")
            for source in "abcd"
        ]
    return nquads(tmp_path / "lakes.nq", claims)


def gold(path, *, subject="lake", predicate="depth", count=30):
    return nquads(path, [says("gold", 1000 + n, f"{subject}{n}", predicate) for n in range(count)])


def right(path):
    facts = [json.loads(line) for line in path.read_text().splitlines()]
    return sum(
        fact["subject"] == f"{EX}lake{int(fact['object']) - 1000}" for fact in facts if fact["datatype"]
    )


def test_fuse_writes_each_fact_once_sorted_and_in_one_graph(cli, tmp_path):
    claims = [says("b", 7, "sea"), says("a", 10), says("b", 10), says("c", 12)]
    outcome = cli("fuse", nquads(tmp_path / "in.nq", claims))
    integer = "^^<http://www.w3.org/2001/XMLSchema#integer> .\n"
    assert outcome.out == f'<{EX}lake> <{EX}depth> "10"{integer}<{EX}sea> <{EX}depth> "7"{integer}'
    assert (outcome.code, "conflicts 1" in outcome.err) == (0, True)


def test_a_broken_policy_leaves_the_previous_output_alone(cli, tmp_path, lakes):
    (tmp_path / "out.nt").write_text("before")
    (tmp_path / "policy.toml").write_text('[default]\nfunction = "Best"\n')
    outcome = cli("fuse", lakes, "--policy", "policy.toml", "-o", "out.nt")
    assert (outcome.code, (tmp_path / "out.nt").read_text()) == (1, "before")
    assert "policy.toml, line 2" in outcome.err


def test_learning_from_partial_gold_finds_the_source_that_voting_misses(cli, tmp_path, lakes):
    outcome = cli("learn", lakes, "--gold", gold(tmp_path / "gold.nq"), "-o", "policy.toml")
    assert "Held-out accuracy 1.000 on 30 gold items; plain voting 0.000" in outcome.err
    trust = read_policy("policy.toml").rules[0].trust
    assert trust["sure"] > 0.8 > 0.2 > trust["a"]
    cli("fuse", lakes, "--policy", "policy.toml", "-o", "facts.jsonl")
    assert right(tmp_path / "facts.jsonl") == 60


def test_gold_with_untyped_numbers_judges_typed_claims(cli, tmp_path, lakes):
    untyped = nquads(tmp_path / "gold.nq", [says("gold", str(1001 + n), f"lake{n}") for n in range(30)])
    assert "Held-out accuracy 1.000" in cli("learn", lakes, "--gold", untyped, "--tolerance", "1%").err


def test_a_source_with_one_judged_claim_is_trusted_less_than_one_with_many(cli, tmp_path, lakes):
    nquads(tmp_path / "more.nq", [says("rare", 1000, "lake0")])
    cli("learn", lakes, "more.nq", "--gold", gold(tmp_path / "gold.nq"), "-o", "policy.toml")
    trust = read_policy("policy.toml").rules[0].trust
    assert trust["a"] < trust["rare"] < trust["sure"]


def test_held_out_accuracy_is_not_flattered_by_sources_that_speak_once(cli, tmp_path):
    claims = [
        says(f"s{n}x{(k + n // 2) % 2}", 1000 + n + k * (-1) ** n, f"lake{n}")
        for n in range(60)
        for k in (0, 1)
    ]
    outcome = cli("learn", nquads(tmp_path / "in.nq", claims), "--gold", gold(tmp_path / "gold.nq", count=60))
    assert float(outcome.err.split("Held-out accuracy ")[1].split()[0]) < 0.7


def test_the_learner_builds_a_metric_from_the_provenance(cli, tmp_path):
    claims = []
    for n in range(40):
        for k, source in enumerate("abc"):
            newest = k == n % 3
            claims.append(says(f"{source}/{n}", 1000 + n + (0 if newest else 9 * (-1) ** n), f"lake{n}"))
            date = "2020-01-01" if newest else "2015-01-01"
            claims.append(
                says(
                    "p", date, f"http://{source}/{n}", "edited", datatype=XSD_DATE, graph=LDIF + "provenance"
                )
            )
            claims.append(says("p", 9 - k, f"http://{source}/{n}", "edits", graph=LDIF + "provenance"))
    nquads(tmp_path / "in.nq", claims)
    assert (
        "Now is 2020-01-01"
        in cli("learn", "in.nq", "--gold", gold(tmp_path / "gold.nq"), "-o", "policy.toml").err
    )
    cli("fuse", "in.nq", "--policy", "policy.toml", "-o", "facts.jsonl")
    assert right(tmp_path / "facts.jsonl") == 40


@pytest.mark.parametrize("aligned_by", ["--links", "--mapping", "gold"])
def test_gold_in_another_vocabulary_judges_the_claims(cli, tmp_path, lakes, aligned_by):
    foreign = gold(tmp_path / "gold.nq", subject="see", predicate="tiefe")
    links = "".join(f"<{EX}see{n}> <{OWL_SAME_AS}> <{EX}lake{n}> .\n" for n in range(30))
    axiom = f"<{EX}tiefe> <{OWL}equivalentProperty> <{EX}depth> .\n"
    (tmp_path / "links.nt").write_text(links + axiom * (aligned_by == "--links"))
    (tmp_path / "map.csv").write_text(f"{EX}tiefe,{EX}depth\n")
    options = ["--links", "links.nt", *(["--mapping", "map.csv"] if aligned_by == "--mapping" else [])]
    if aligned_by == "gold":
        options = []
        foreign.write_text(foreign.read_text() + links + axiom)
    assert "on 30 gold items" in cli("learn", lakes, "--gold", foreign, *options, "-o", "policy.toml").err
    assert [rule.property for rule in read_policy("policy.toml").rules] == [EX + "depth"]


def test_gold_that_overlaps_no_claim_is_an_error_showing_both_sides(cli, tmp_path, lakes):
    outcome = cli(
        "learn", lakes, "--gold", gold(tmp_path / "gold.nq", subject="see", predicate="tiefe"), "-o", "p.toml"
    )
    assert outcome.code == 1
    assert all(f"<{EX}{name}>" in outcome.err for name in ("see0", "tiefe", "lake0", "depth"))
    assert not (tmp_path / "p.toml").exists()


def test_an_edited_policy_is_not_overwritten_without_force(cli, tmp_path, lakes):
    command = ["learn", lakes, "--gold", gold(tmp_path / "gold.nq"), "-o", "policy.toml"]
    (tmp_path / "policy.toml").write_text("kb = 'votes'\n")
    assert cli(*command).code == 1
    assert cli(*command, "--force").code == 0


@pytest.mark.parametrize(
    "options", [[], ["--gold", "gold.nq", "--tolerance", "roughly"], ["--gold", "gold.nq", "-o", "p.xml"]]
)
def test_wrong_usage_of_learn_is_status_2(cli, lakes, options):
    assert cli("learn", lakes, *options).code == 2


def test_a_projects_gold_goes_through_identity(cli, tmp_path, lakes):
    codes = [says("sure", f"L-{n:04}", f"lake{n}", "code") for n in range(60)]
    nquads(tmp_path / "codes.nq", codes)
    answers = [
        says("gold", v, f"see{n}", p)
        for n in range(30)
        for v, p in ((1000 + n, "depth"), (f"L-{n:04}", "code"))
    ]
    nquads(tmp_path / "gold.nq", answers)
    (tmp_path / "factmill.toml").write_text(
        f'[[source]]\ninputs = ["lakes.nq", "codes.nq"]\n'
        f'[identity]\nkeys = ["{EX}code"]\n[fusion]\ngold = "gold.nq"\n'
    )
    assert cli("run").code == 0
    trust = parse_trust((tmp_path / "out/learned/trust.toml").read_text(), "")
    assert trust.in_source(ClaimGroup("rdf", False, "sure", EX + "depth")) > 0.8


@pytest.mark.parametrize(
    ("name", "floor"), [("flight-2011-12-09", 0.86), ("book", 0.85), ("population", 0.81)]
)
def test_accuracy_without_gold(cli, data, tmp_path, name, floor):
    cli("fuse", data / "fusion" / name / "data.nq.gz", "-o", "facts.nt")
    tolerance = parse_tolerance("10min") if name.startswith("flight") else EXACT
    assert score(tmp_path / "facts.nt", data / "fusion" / name / "gold.nt.gz", tolerance)[0].recall >= floor


def test_held_out_accuracy_on_a_flight_day(cli, data):
    folder = data / "fusion/flight-2011-12-08"
    outcome = cli("learn", folder / "data.nq.gz", "--gold", folder / "gold.nt.gz", "--tolerance", "10min")
    assert float(outcome.err.split("Held-out accuracy ")[1].split()[0]) >= 0.965


def test_gold_in_an_input_folder_is_no_source_and_is_never_written_over(cli, tmp_path):
    statement = '<http://e.example/s> <http://e.example/p> "{}"'
    (tmp_path / "data.nq").write_text(
        "".join(f"{statement.format(h)} <http://{h}.example/> .\n" for h in "ab")
    )
    gold = tmp_path / "gold.nt"
    gold.write_text(statement.format("b") + " .\n")
    learned = cli("learn", tmp_path, "--gold", gold)
    assert "Read 2 records" in learned.err
    assert tmp_path.name not in learned.out
    assert cli("learn", tmp_path, "--gold", gold, "-o", gold, "--force").code == 2
