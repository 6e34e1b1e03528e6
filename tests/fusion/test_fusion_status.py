"""Time, and each fact's status against the knowledge base."""

import pytest
from fusion.fusing import EX, facts, fuse, kept, says
from hypothesis import given, settings
from hypothesis import strategies as st

from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.kb.build import build_kb
from factmill.model.document import DocumentInfo
from factmill.model.vocab import RDF_TYPE, RDFS, RDFS_LABEL, XSD_DATE
from factmill.store.triples import is_past


def entity(source, name, subject="lake", predicate="warden", **fields):
    return says(source, EX + name, subject, predicate, datatype="", **fields)


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    gold = [
        says("kb", 8_336_817, predicate="volume"),
        says("kb", 121.111, predicate="haul"),
        says("kb", "Lake St Mary", predicate="nickname"),
        says("kb", "1999-03-04", predicate="dammed", datatype=XSD_DATE),
        says("kb", 700, predicate="boats", scope="2001"),
        says("kb", 1000, predicate="boats", scope="2011"),
        entity("kb", "Ann", scope="1990/2000"),
        entity("kb", "Tarn", predicate=RDF_TYPE),
        entity("kb", "Water", "Tarn", RDFS + "subClassOf"),
        entity("kb", "Water", "Reservoir", RDFS + "subClassOf"),
        entity("kb", "Place", "Water", RDFS + "subClassOf"),
        *(says("kb", size, f"lake{n}", "surface") for n in range(20) for size in (1234.5 + n, 1230 + n)),
        *(says("kb", 1000 + n, f"lake{n}") for n in range(20)),
    ]
    return build_kb(gold, tmp_path_factory.mktemp("kb") / "kb.sqlite")


def statuses(claims, kb, **settings):
    found = facts(claims, kb=kb, **settings)
    return sorted(
        (f.status, f.object.removeprefix(EX), [e.object.removeprefix(EX) for e in f.kb_values]) for f in found
    )


def test_claims_are_rivals_where_their_times_overlap():
    claims = [says("a", 50, scope="2011"), says("b", 999, scope="2011-10-09"), says("c", 50, scope="2011")]
    (fact,) = facts(claims)
    assert (fact.object, fact.scope, [(e.object, e.scope) for e in fact.rivals]) == (
        "50",
        "2011",
        [("999", "2011-10-09")],
    )


@pytest.mark.parametrize(("confidence", "scope"), [(0.4, ""), (0.8, "2011")])
def test_only_a_likely_claim_dates_an_undated_value(confidence, scope):
    (fact,) = facts([says("a", 50), says("b", 50, scope="2011", confidence=confidence)])
    assert (fact.scope, sorted(e.scope for e in fact.supporters)) == (scope, ["", "2011"])


def test_a_succession_is_no_conflict_and_an_undated_claim_is_no_rival_to_what_has_ended():
    terms = [entity("a", "Ann", scope="1990/1995"), entity("b", "Bo", scope="1995/2000"), entity("c", "Cy")]
    assert kept(terms) == [EX + "Ann", EX + "Bo", EX + "Cy"]


def test_a_long_time_does_not_make_rivals_of_two_short_ones_in_it():
    claims = [says("a", 5, scope="2011"), says("b", 4, scope="2011-02"), says("c", 5, scope="2011-11")]
    assert [(fact.object, fact.scope) for fact in facts(claims)] == [("4", "2011-02"), ("5", "2011-11")]


@pytest.mark.parametrize(
    ("claim", "known"),
    [
        (says("a", 8_300_000, predicate="volume"), "8336817"),
        (says("a", 121.10916279, predicate="haul"), "121.111"),
        (says("a", "lake Saint Mary", predicate="nickname"), "Lake St Mary"),
        (says("a", 700, predicate="boats"), "700"),
        (says("a", 1000, predicate="boats", scope="2011-10-09"), "1000"),
    ],
)
def test_another_rounding_or_spelling_is_known(kb, claim, known):
    assert statuses([claim], kb) == [("known", known, [])]


@pytest.mark.parametrize(
    ("claim", "known"),
    [
        (says("a", 8_336_818, predicate="volume"), "8336817"),
        (says("a", "1999-03-05", predicate="dammed", datatype=XSD_DATE), "1999-03-04"),
        (says("a", 1300, predicate="boats", scope="2011-10-09"), "1000"),
        (says("a", 1300, predicate="boats"), "1000"),
    ],
)
def test_a_value_against_the_kbs_is_a_conflict(kb, claim, known):
    assert statuses([claim], kb) == [("conflict", claim.object, [known]), ("known", known, [])]


def test_a_dated_value_against_an_undated_one_is_not_new_and_costs_no_trust(kb):
    found, report = fuse([says("a", 5, predicate="volume", scope="1901")], kb=kb)
    assert [(fact.status, fact.confidence) for fact in found] == [("conflict", 0.95)]
    assert [(row["kept"], row["rivals"]) for row in report["disagreements"]] == [("8336817", "5")]


@pytest.mark.parametrize(
    ("volumes", "expected"),
    [
        ({"1901": 5, "1951": 70, "2011": 900}, ["new", "new", "conflict"]),
        ({"1901": 5, "2011": 8_336_817, "2021": 900}, ["new", "known", "update"]),
        ({"1901/1950": 5}, ["new"]),
    ],
)
def test_a_history_is_no_conflict_with_an_undated_value(kb, volumes, expected):
    found = facts([says("a", size, predicate="volume", scope=time) for time, size in volumes.items()], kb=kb)
    assert [fact.status for fact in sorted(found, key=lambda fact: fact.scope)] == expected
    assert all(is_past(fact) for fact in found if fact.status == "new")


def test_a_kb_that_only_votes_has_no_vote_on_earlier_times(kb):
    claims = [says("a", 90, predicate="boats", scope="1901", confidence=0.8)]
    assert statuses(claims, kb, policy=Policy(kb="votes")) == [("new", "90", ["1000"])]


def test_a_class_above_a_known_type_is_known(kb):
    claims = [entity("a", name, predicate=RDF_TYPE) for name in ("Place", "Water", "Tarn", "Reservoir")]
    assert [row[:2] for row in statuses(claims, kb)] == [
        ("known", "Place"),
        ("known", "Tarn"),
        ("known", "Water"),
        ("new", "Reservoir"),
    ]


def test_a_later_value_is_an_update_however_many_sources_repeat_the_old_one(kb):
    claims = [
        says("new", 1500, predicate="boats", scope="2021"),
        *(says(s, 1000, predicate="boats") for s in "abc"),
    ]
    assert statuses(claims, kb) == [("known", "1000", []), ("update", "1500", ["1000"])]
    assert min(fact.confidence for fact in facts(claims, kb=kb)) >= 0.95


def test_an_earlier_value_is_new_beside_the_kbs_latest(kb):
    assert statuses([says("a", 90, predicate="boats", scope="1901")], kb) == [("new", "90", ["1000"])]


def test_a_page_that_is_newer_than_the_kbs_value_is_not_marked_wrong(kb):
    def trust(date):
        page = DocumentInfo("a", "a", "html", "http://a", "http://a", "a", date=date)
        return facts([says("a", 1200, predicate="boats")], kb=kb, documents=[page])[0].supporters[0].trust

    assert trust("2024-01-01") == 0.95 > trust("2011-06-01")


def test_a_lasting_value_that_is_disputed_twice_is_written_once(kb):
    claims = [entity("a", "Bo", scope="1992"), entity("a", "Cy", scope="1998")]
    assert statuses(claims, kb) == [
        ("conflict", "Bo", ["Ann"]),
        ("conflict", "Cy", ["Ann"]),
        ("known", "Ann", []),
    ]


def test_two_roundings_in_the_kb_do_not_make_a_list(kb):
    assert statuses([says("a", 9000, "lake1", "surface")], kb)[0][:2] == ("conflict", "9000")


def test_a_doubtful_contradiction_is_only_a_rival(kb):
    (fact,) = facts([says("a", 5, predicate="volume", confidence=0.05)], kb=kb)
    assert (fact.status, fact.rivals[0].probability <= 0.05) == ("known", True)


def test_the_kb_does_not_judge_an_extractor_that_was_fitted_on_it(kb):
    claims = [says("a", 5, f"lake{n}", extractor="fitted", confidence=0.83) for n in range(21)]
    assert [f.confidence for f in facts(claims, kb=kb, calibrated={"fitted"}) if f.status == "new"] == [0.83]
    assert [f for f in facts(claims, kb=kb) if f.status == "new"] == []


def test_a_fitted_dataset_is_trusted_apart_from_its_extractors_others(kb):
    claims = [says("a", 5, f"lake{n}", extractor="x", dataset="ruled") for n in range(20)]
    claims.append(says("a", 5, "sea", extractor="x", dataset="fitted", confidence=0.98))
    assert [f.confidence for f in facts(claims, kb=kb, calibrated={"x/fitted"}) if f.status == "new"] == [
        0.98
    ]


def test_one_page_has_one_vote_and_its_doubtful_reading_does_not_lower_its_sure_one(kb):
    box, table, prose = (
        says("a", depth, "sea", extractor=name, confidence=sure)
        for name, depth, sure in (("records", 40, 0.9), ("tables", 40, 0.8), ("prose", 70, 0.3))
    )
    (fact,) = facts([box, table, prose], kb=kb)
    assert (fact.object, fact.confidence, len(fact.supporters), len(fact.rivals)) == ("40", 0.9, 2, 1)


def test_a_sentence_that_many_sites_repeat_is_one_witness():
    copies = [says(source, 10, confidence=0.8, witness="same words") for source in "abcde"]
    assert facts(copies, calibrated={""})[0].confidence == pytest.approx(0.8, abs=0.01)
    assert kept([*copies, *(says(s, 12, confidence=0.8) for s in "xy")]) == ["12"]


def new_entity(name_confidence):
    return [
        says("a", "Tarn", "tarn", RDFS_LABEL, confidence=name_confidence),
        entity("a", "Lake", "tarn", RDF_TYPE, confidence=name_confidence),
        says("a", 12, "tarn", rule="good"),
    ]


def test_a_new_entity_keeps_its_name_and_type_although_its_source_errs_elsewhere(kb):
    good = [says("a", 1000 + n, f"lake{n}", rule="good") for n in range(20)]
    bad = [says("a", 1, f"lake{n}", "surface", rule=f"bad{n % 4}") for n in range(20)]
    assert kept([*good, *bad, *new_entity(0.9)], kb=kb, subject="tarn") == ["12", "Tarn", EX + "Lake"]


def test_an_entity_whose_name_is_doubtful_is_left_out_whole(kb):
    assert facts(new_entity(0.4), kb=kb) == []


CLAIMS = st.builds(
    says,
    st.sampled_from(["a/1", "a/2", "b", "c"]),
    st.sampled_from([700, 1000, 1000.0, 1003, 1040, 8_300_000, 10**15, "1000", "x"]),
    predicate=st.sampled_from(["boats", "volume"]),
    scope=st.sampled_from(["", "", "2001", "2011-10", "2005/2015", "2021"]),
    confidence=st.sampled_from([1.0, 0.6]),
    extractor=st.sampled_from(["", "fitted"]),
)


@settings(max_examples=25, deadline=None)
@given(
    claims=st.lists(CLAIMS, min_size=1, max_size=7),
    function=st.sampled_from(["Truth", "Truth", "Voting", "Average"]),
    role=st.sampled_from(["wins", "wins", "votes"]),
)
def test_no_claim_is_lost_and_nothing_against_the_kb_passes_as_new(kb, claims, function, role):
    found = facts(
        claims, Policy(default=PolicyRule(function), kb=role), kb=kb, threshold=0, calibrated={"fitted"}
    )
    cited = {(e.object, e.graph, e.scope) for fact in found for e in (*fact.supporters, *fact.rivals)}
    assert cited >= {(claim.object, claim.graph, claim.scope) for claim in claims}
    assert all(fact.kb_values for fact in found if fact.status != "known")
    assert all(is_past(fact) for fact in found if fact.status == "new")
    assert all(0 <= fact.confidence <= 1 and fact.in_kb == (fact.status == "known") for fact in found)
    assert len({fact.id for fact in found}) == len(found)
