import json

import pytest
from fusion.fusing import EX, facts, fuse, job, says

from factmill.fusion.policy.file import parse_policy
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.kb.build import build_kb
from factmill.model.vocab import RDF_TYPE, XSD_DATE, XSD_YEAR
from factmill.pipeline.fusion import FusionSettings, fusion_stage
from factmill.pipeline.stage import LearnedFiles, Stage


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    gold = [says("kb", 10), says("kb", "1999-03-04", predicate="dammed", datatype=XSD_DATE)]
    gold += [says("kb", fish, predicate="fish") for fish in ("trout", "pike")]
    gold += [says("kb", 1000 + n, f"lake{n}") for n in range(30)]
    gold.append(says("kb", EX + "Sea", "sea", RDF_TYPE, datatype=""))
    added = [says("liar", 5000 + n, f"pond{n}") for n in range(30)]
    return build_kb(gold, tmp_path_factory.mktemp("kb") / "kb.sqlite", added=added)


def test_what_the_kb_has_is_marked_and_only_what_claims_speak_of_is_written(kb):
    found = facts([says("a", 10.0), says("a", 7, "sea")], kb=kb)
    assert [(fact.object, fact.in_kb, fact.rivals) for fact in found] == [("10", True, []), ("7", False, [])]


def test_a_year_is_not_new_beside_the_kbs_day(kb):
    (fact,) = facts([says("a", "1999", predicate="dammed", datatype=XSD_YEAR)], kb=kb)
    assert (fact.object, fact.in_kb, fact.rivals) == ("1999-03-04", True, [])


@pytest.mark.parametrize("policy", [None, Policy([PolicyRule("Maximum", EX + "depth")])])
def test_the_kb_wins_and_the_disagreement_is_listed(kb, policy):
    (conflict, fact), report = fuse([says("a", 12), says("b", 12)], policy, kb=kb)
    assert (conflict.object, conflict.status, conflict.kb_values[0].object) == ("12", "conflict", "10")
    assert (fact.object, fact.in_kb, fact.rule) == ("10", True, "KnowledgeBase")
    assert [one.source for one in fact.rivals] == ["a", "b"]
    assert [(row["kept"], row["rivals"]) for row in report["disagreements"]] == [("10", "12")]


def test_a_policy_can_let_the_kb_be_outvoted_but_never_in_silence(kb):
    (fact,), report = fuse([says("a", 12), says("b", 12)], Policy(kb="votes"), kb=kb)
    assert (fact.object, fact.in_kb) == ("12", False)
    assert [(row["kept"], row["rivals from"]) for row in report["disagreements"]] == [
        ("12", "knowledge base")
    ]


def test_a_further_value_of_a_property_with_several_is_new_and_no_disagreement(kb):
    found, report = fuse([says("a", "eel", predicate="fish"), says("b", "pike", predicate="fish")], kb=kb)
    assert [(fact.object, fact.in_kb) for fact in found] == [("eel", False), ("pike", True)]
    assert report["KB disagreements"] == 0


def test_with_a_kb_weak_claims_stay_out_unless_others_confirm_them(kb):
    claims = [says("a", 1, "sea", confidence=0.55), *(says(s, 2, "bay", confidence=0.55) for s in "ab")]
    assert [fact.object for fact in facts(claims, kb=kb)] == ["2"]
    assert len(facts(claims, kb=kb, threshold=0)) == 2


def test_a_rule_for_a_class_sees_the_kbs_types(kb):
    claims = [says(source, value, "sea") for source, value in zip("abc", (5, 5, 9), strict=True)]
    assert [
        f.object for f in facts(claims, Policy([PolicyRule("Maximum", EX + "depth", [EX + "Sea"])]), kb=kb)
    ] == ["9"]


def test_added_facts_are_in_the_kb_but_confirm_no_source(kb):
    found, report = fuse([says("liar", 5000 + n, f"pond{n}") for n in range(30)], kb=kb)
    assert all(fact.in_kb and fact.confidence < 1 for fact in found)
    assert "trust" not in report


def run_stage(folder, kb):
    claims = [says("good", 1000 + n, f"lake{n}") for n in range(30)]
    claims += [says(source, 900 + n, f"lake{n}") for n in range(30) for source in ("bad", "worse")]
    claims += [says("good", 1100, "sea"), says("bad", 1200, "sea"), says("worse", 1200, "sea")]
    work = job(claims, folder)
    stage = Stage(work.engine, folder / "work", LearnedFiles(folder / "learned"), kb)
    _, store, report = fusion_stage(work.claims, None, FusionSettings(), stage)
    return next(fact for fact in store.facts() if fact.subject == EX + "sea"), report["fusion"], stage


def test_a_run_learns_its_policy_from_the_kb_and_lists_every_disagreement(kb, tmp_path):
    new, report, stage = run_stage(tmp_path, kb)
    assert new.object == "1100"
    assert (report["held-out accuracy"], report["voting accuracy"]) == (1, 0)
    assert parse_policy(stage.learned.texts["policy.toml"], "").rules[0].property == EX + "depth"
    listed = stage.attachments["disagreements.jsonl"].read_text().splitlines()
    assert len(listed) == report["KB disagreements"] == 30
    assert json.loads(listed[0])["rivals from"] == "bad; worse"


def test_a_learned_policy_that_was_edited_is_used_and_kept(kb, tmp_path):
    (tmp_path / "learned").mkdir()
    (tmp_path / "learned/policy.toml").write_text('[trust]\nbad = 0.9\n[default]\nfunction = "Maximum"\n')
    new, _, stage = run_stage(tmp_path, kb)
    assert (new.object, list(stage.learned.texts)) == ("1200", ["trust.toml"])
