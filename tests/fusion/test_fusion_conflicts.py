import random

import pyarrow as pa
import pytest
from fusion.fusing import EX, facts, fuse, job, kept, says
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from factmill.engine import heaps
from factmill.fusion import lookup, partition
from factmill.fusion.core import fuse_claims
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.model.document import DocumentInfo
from factmill.model.vocab import LDIF, OWL, OWL_SAME_AS, RDF_LANG_STRING, RDF_TYPE, XSD_DATE, XSD_YEAR
from factmill.store.parquet import write_table

VOTING = Policy([PolicyRule("Voting", EX + "depth")])


def version(key, **fields):
    return DocumentInfo(key, key, "html", "http://a/page", f"http://{key}", "a", **fields)


def test_a_fact_records_its_supporters_rivals_and_rule():
    (fact,) = facts([says("a", 10), says("b", 10), says("c", 12, locator="table=0;row=1;col=2")])
    assert (fact.object, fact.rule, fact.graph) == ("10", "Truth", "")
    assert "2 of 3 sources" in fact.reason
    assert [one.source for one in fact.supporters] == ["a", "b"]
    assert [(one.source, one.object, one.locator) for one in fact.rivals] == [
        ("c", "12", "table=0;row=1;col=2")
    ]
    assert 0.5 < fact.confidence < 1


@pytest.mark.parametrize("policy", [None, VOTING])
def test_a_source_has_one_vote_however_many_pages_it_has(policy):
    claims = [*(says(f"a/{page}", 10) for page in range(5)), says("b", 12), says("c", 12)]
    assert kept(claims, policy) == ["12"]


def test_values_are_compared_by_value_and_keep_their_spelling():
    (fact,) = facts([says("a", 2.0), says("b", 2), says("c", 3)])
    assert {one.object for one in fact.supporters} == {"2", "2.0"}
    assert fact.object in ("2", "2.0")


def test_untyped_text_supports_the_number_that_it_spells_but_codes_stay_apart():
    assert kept([says("a", "12"), says("b", 12), says("c", 10)]) == ["12"]
    assert len(facts([says("a", "007"), says("b", "7"), says("c", "7")])[0].rivals) == 1


def test_a_year_supports_the_one_day_in_it_but_not_two():
    year, day, other = says("a", "1999", datatype=XSD_YEAR), "1999-03-04", "1999-07-01"
    (fact,) = facts([year, says("b", day, datatype=XSD_DATE), says("c", "2001-01-01", datatype=XSD_DATE)])
    assert (fact.object, len(fact.supporters)) == (day, 2)
    (fact,) = facts(
        [year, *(says(s, d, datatype=XSD_DATE) for s, d in zip("bcd", (day, day, other), strict=True))]
    )
    assert (fact.object, len(fact.supporters)) == (day, 2)


def test_text_in_another_case_agrees_unless_one_document_states_both():
    assert kept([says("a", "Garda"), says("b", "GARDA"), says("c", "Garda"), says("d", "Como")]) == ["Garda"]
    assert kept([says("a", "xY"), says("a", "Xy"), says("b", "xY")]) == ["Xy", "xY"]


def test_values_that_one_document_states_together_are_not_rivals():
    found = facts([says("a", "trout"), says("a", "pike"), says("b", "trout"), says("c", "trout")])
    assert sorted(fact.object for fact in found) == ["pike", "trout"]
    assert not any(fact.rivals for fact in found)


def test_they_stay_together_even_where_the_property_is_otherwise_single():
    usual = [says(source, n, f"other{n}") for n in range(50) for source in "ab"]
    assert kept([*usual, says("a", 1), says("a", 2), *(says(s, 1) for s in "bcd")]) == ["1", "2"]


def test_what_only_one_source_speaks_of_passes_through_whole():
    assert kept([says("a/1", 10), says("a/2", 12), says("a/3", 12)]) == ["10", "12"]


def test_unless_the_policy_or_the_ontology_says_that_there_is_one_value():
    claims = [says("a/1", 10), says("a/2", 12), says("a/3", 12)]
    assert kept(claims, Policy([PolicyRule(property=EX + "depth", values="one")])) == ["12"]
    assert kept([*claims, says("o", OWL + "FunctionalProperty", "depth", RDF_TYPE, datatype="")]) == ["12"]
    restriction = [
        says("o", EX + "depth", "r", OWL + "onProperty", datatype=""),
        says("o", 1, "r", OWL + "maxCardinality"),
    ]
    assert kept([*claims, *restriction]) == ["12"]


def test_types_never_compete_even_under_a_default_that_votes():
    claims = [
        says(s, EX + kind, predicate=RDF_TYPE, datatype="")
        for s, kind in zip("abc", ("A", "A", "B"), strict=True)
    ]
    assert kept(claims) == kept(claims, Policy(default=PolicyRule("Voting"))) == [EX + "A", EX + "B"]


def test_labels_in_different_languages_are_not_rivals():
    labels = [("a", "Lake", "en"), ("b", "Lago", "it"), ("c", "Lake", "en"), ("d", "Pond", "en")]
    claims = [says(s, text, datatype=RDF_LANG_STRING, language=language) for s, text, language in labels]
    assert kept(claims) == ["Lago", "Lake"]


def test_claims_compete_within_a_scope_and_the_undated_with_the_latest():
    claims = [says("a", 100, scope="2001"), says("b", 120, scope="2011"), says("c", 125), says("d", 120)]
    old, new = facts(claims)
    assert (old.object, old.scope, old.rivals) == ("100", "2001", [])
    assert (new.object, new.scope, [one.object for one in new.rivals]) == ("120", "2011", ["125"])


def test_nodes_are_never_voted_on():
    assert kept([says(s, n, node=True) for s, n in zip("abc", (1, 1, 2), strict=True)], VOTING) == ["1", "2"]


def test_an_older_revision_is_no_rival():
    documents = [version("a/1", revision=1), version("a/2", revision=2)]
    (fact,) = facts([says("a/1", 10), says("a/2", 12)], documents=documents)
    assert (fact.object, fact.rivals) == ("12", [])


@pytest.mark.parametrize("policy", [None, VOTING])
def test_versions_that_cannot_be_ordered_share_one_vote_and_are_reported(policy):
    claims = [says("a/1", 10), says("a/2", 11), says("b", 12)]
    (fact,), report = fuse(claims, policy, documents=[version("a/1"), version("a/2")])
    assert fact.object == "12"
    assert report["documents with unordered versions"] == 1


def test_statements_about_graphs_are_no_facts():
    assert facts([says("a", "x", graph=LDIF + "provenance")]) == []


def test_links_merge_subjects_and_objects_but_not_nodes_and_come_out_as_same_as(tmp_path):
    write_table(pa.table({"subject": [EX + "lago"], "canonical": [EX + "lake"]}), tmp_path / "links.parquet")
    claims = [
        says("a", 10),
        says("b", 10, "lago"),
        says("b", EX + "lago", "town", "on", datatype=""),
        says("b", 7, "lago", "votes", node=True),
        says("c", EX + "lake", "lago", OWL_SAME_AS, datatype=""),
    ]
    found = {(f.subject, f.predicate, f.object): f for f in facts(claims, links=tmp_path / "links.parquet")}
    assert set(found) == {
        (EX + "lake", EX + "depth", "10"),
        (EX + "town", EX + "on", EX + "lake"),
        (EX + "lago", EX + "votes", "7"),
        (EX + "lake", OWL_SAME_AS, EX + "lago"),
    }
    assert [one.subject for one in found[EX + "lake", EX + "depth", "10"].supporters] == [
        EX + "lake",
        EX + "lago",
    ]


def test_equivalent_properties_are_fused_as_the_most_used():
    axiom = says("o", EX + "depth", "tiefe", OWL + "equivalentProperty", datatype="")
    found = facts([axiom, says("a", 10), says("b", 12), says("c", 12, predicate="tiefe")])
    assert [(f.predicate, f.object) for f in found if f.subject == EX + "lake"] == [(EX + "depth", "12")]


def test_a_rule_for_a_class_holds_only_for_its_subjects():
    claims = [
        says(s, n, subject) for subject in ("lake", "sea") for s, n in zip("abc", (5, 5, 9), strict=True)
    ]
    claims.append(says("a", EX + "Lake", predicate=RDF_TYPE, datatype=""))
    found = facts(claims, Policy([PolicyRule("Maximum", EX + "depth", [EX + "Pond", EX + "Lake"])]))
    assert {f.subject: f.object for f in found if f.datatype} == {EX + "lake": "9", EX + "sea": "5"}


def test_a_rule_or_trust_that_fits_nothing_is_reported():
    _, report = fuse([says("a", 1)], Policy([PolicyRule("Voting", EX + "dpeth")], trust={"aa": 0.9}))
    assert [word in text for word, text in zip(("dpeth", "aa"), report["warnings"], strict=True)] == [
        True,
        True,
    ]


def test_no_claims_give_no_facts():
    assert facts([]) == []


def noisy_claims():
    chance = random.Random(5)
    return [
        says(
            f"{source}/{chance.randrange(2)}", chance.choice([n, n, n + 1, n * 1.001]), f"lake{n}", predicate
        )
        for n in range(1, 60)
        for predicate in ("depth", "area")
        for source in chance.choices("abcdef", k=chance.randint(1, 5))
    ]


def test_the_bytes_do_not_depend_on_workers_shards_or_order(tmp_path, monkeypatch):
    monkeypatch.setattr(partition, "BUCKET_CLAIMS", 100)
    monkeypatch.setattr(partition, "_TASK_CLAIMS", 150)

    def outcome(name, claims, **settings):
        work = job(claims, tmp_path / name, **settings)
        with work.engine:
            fused = fuse_claims(work, Policy())
        return [file.read_bytes() for file in fused.facts.files], fused.report

    first = outcome("one", noisy_claims())
    assert len(first[0]) > 2
    assert outcome("two", noisy_claims()[::-1], shards=7, workers=2) == first


def test_links_and_dates_that_are_dealt_out_give_what_whole_tables_do(tmp_path, monkeypatch):
    claims = [
        says(f"a/{n}-{visit}", 10 * n + visit, f"tarn{n}" if visit else f"lake{n}")
        for n in range(30)
        for visit in (0, 1)
    ]
    pages = [
        DocumentInfo(c.document, c.document, "html", c.graph, c.graph, "a", date=f"202{c.object[-1]}-01-01")
        for c in claims
    ]
    links = {
        name: [f"{EX}{kind}{n}" for n in range(30)]
        for name, kind in zip(partition.LINKS, ("tarn", "lake"), strict=True)
    }
    write_table(pa.table(links), tmp_path / "links.parquet", 8)
    monkeypatch.setattr(partition, "BUCKET_CLAIMS", 20)
    monkeypatch.setattr(partition, "_TASK_CLAIMS", 15)
    settings = {"documents": pages, "links": tmp_path / "links.parquet", "shards": 5}
    whole = facts(claims, **settings)
    assert sorted(int(f.object) for f in whole if f.datatype) == [10 * n + 1 for n in range(30)]
    assert len(whole) == 60
    monkeypatch.setattr(lookup, "_HELD_WHOLE", 0)
    monkeypatch.setattr(lookup, "_HEAP_ROWS", 7)
    assert facts(claims, **settings) == whole


def test_trust_summed_from_buckets_is_that_of_the_whole(monkeypatch):
    claims = [structs.replace(claim, rule="column") for claim in noisy_claims()]
    whole = facts(claims)
    monkeypatch.setattr(partition, "BUCKET_CLAIMS", 90)
    assert sorted(facts(claims), key=str) == sorted(whole, key=str)


CLAIMS = st.builds(
    says,
    st.sampled_from(["a/1", "a/2", "b", "c"]),
    st.sampled_from([0, 1, 1.0, 1.001, -5, 10**15, "x", "X"]),
    st.sampled_from(["lake", "sea"]),
    scope=st.sampled_from(["", "", "2001"]),
    confidence=st.sampled_from([1.0, 0.6, 0.0]),
)


@settings(max_examples=25)
@given(
    st.lists(CLAIMS, min_size=1, max_size=10),
    st.sampled_from(["Truth", "Voting", "Median", "Support", "Average"]),
)
def test_every_claim_is_a_supporter_or_a_rival(claims, function):
    found = facts(claims, Policy([PolicyRule(function, EX + "depth")]))
    evidence = {(e.subject, e.object, e.graph) for fact in found for e in (*fact.supporters, *fact.rivals)}
    assert evidence == {(claim.subject, claim.object, claim.graph) for claim in claims}
    assert all(fact.supporters and fact.reason and 0 <= fact.confidence <= 1 for fact in found)


def test_many_buckets_are_reached_in_rounds_with_one_file_a_task(tmp_path, monkeypatch):
    monkeypatch.setattr(partition, "BUCKET_CLAIMS", 20)
    monkeypatch.setattr(partition, "_TASK_CLAIMS", 60)
    claims, written, save = noisy_claims(), [], heaps.save_parts
    direct = facts(claims, shards=6)
    monkeypatch.setattr(heaps, "_FAN_OUT", 3)
    monkeypatch.setattr(heaps, "save_parts", lambda tables, file: written.append(file) or save(tables, file))
    assert facts(claims, shards=6) == direct
    assert 6 < len(written) < 3 * 2 * len(claims) / 60
