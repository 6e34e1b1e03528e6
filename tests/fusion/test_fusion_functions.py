import pytest
from fusion.fusing import EX, facts, kept, says

from factmill.fusion.policy.model import Metric, Policy, PolicyRule
from factmill.fusion.voting.functions import fusion_function
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError
from factmill.model.vocab import XSD, XSD_DATE, XSD_TIME

RANKED = {"rank": Metric("ScoredPrefixList", {"list": "http://c http://b"})}


def stating(*stated, **fields):
    return [says("abcdefg"[n], value, **fields) for n, value in enumerate(stated)]


def ruled(function, *, by_graph=False, **settings):
    return Policy([PolicyRule(function, EX + "depth", **settings)], metrics=RANKED, by_graph=by_graph)


@pytest.mark.parametrize(
    ("function", "settings", "stated", "expected"),
    [
        ("Voting", {}, (3, 4, 4), ["4"]),
        ("Voting", {"tolerance": "5%"}, (100, 101, 102, 150, 150), ["100"]),
        ("WeightedVoting", {"metric": "rank"}, (3, 3, 4), ["4"]),
        ("KeepFirst", {"metric": "rank"}, (3, 4, 5), ["5"]),
        ("KeepLast", {"metric": "rank"}, (3, 4, 5), ["3"]),
        ("Maximum", {}, (-3, -4, "deep"), ["-3"]),
        ("Minimum", {}, (30, 9, 20), ["9"]),
        ("Median", {}, (30, 9, 20), ["20"]),
        ("Average", {}, (2, 3), ["2"]),
        ("Average", {}, (3, 4, "deep"), ["4"]),
        ("Average", {}, (2.0, 3.0), ["2.5"]),
        ("Average", {}, ("deep", "deep", "shallow"), ["deep"]),
        ("Average", {}, ("10", "20", "30", "9000000"), ["20"]),
        ("Longest", {}, ("J. Smith", "John Smith", "J. Smith"), ["John Smith"]),
        ("Union", {}, (3, 4, 4), ["3", "4"]),
        ("Support", {"support": 0.4}, (3, 3, 4, 4, 5), ["3", "4"]),
        ("Support", {"support": 0.9}, (3, 3, 4), ["3"]),
    ],
)
def test_each_function_keeps_what_it_promises(function, settings, stated, expected):
    assert kept(stating(*stated), ruled(function, **settings)) == expected


def test_values_within_the_tolerance_support_the_winner_even_across_midnight():
    claims = stating("23:58:00", "00:03:00", "00:03:00", "12:00:00", datatype=XSD_TIME)
    for function in ("Voting", "Truth"):
        (fact,) = facts(claims, ruled(function, tolerance="10min"))
        assert (fact.object, len(fact.supporters), len(fact.rivals)) == ("00:03:00", 3, 1)


def test_dates_have_a_minimum():
    assert kept(stating("2001-02-03", "1999-12-31", datatype=XSD_DATE), ruled("Minimum")) == ["1999-12-31"]


def test_a_mean_is_supported_by_the_values_that_it_was_made_from():
    (fact,) = facts(stating(5834, 5720, datatype=XSD + "int"), ruled("Average"))
    assert (fact.object, fact.datatype, fact.rule) == ("5777", XSD + "int", "Average")
    assert sorted(one.object for one in fact.supporters) == ["5720", "5834"]


def test_most_recent_goes_by_the_documents_dates():
    dates = {"a": "2020-01-01", "b": "2021-01-01", "c": ""}
    documents = [
        DocumentInfo(key, key, "html", key, f"http://{key}", key, date=d) for key, d in dates.items()
    ]
    assert kept(stating(3, 4, 3), ruled("MostRecent"), documents=documents) == ["4"]


def test_a_default_function_leaves_alone_what_has_several_values_or_one_source():
    claims = [*stating(3, 4), says("a", 1, "sea"), says("a/2", 2, "sea")]
    claims += [
        says(source, fish, predicate="fish") for source, fish in (("a", "eel"), ("a", "pike"), ("b", "eel"))
    ]
    assert sorted(fact.object for fact in facts(claims, Policy(default=PolicyRule("Maximum")))) == [
        "1",
        "2",
        "4",
        "eel",
        "pike",
    ]


def test_read_by_graph_each_graph_votes_and_values_stay_in_their_graphs():
    claims = [says("a/1", 3), says("a/2", 3), says("a/3", 3), says("b", 4), says("c", 4)]
    found = facts(claims, ruled("Voting", by_graph=True))
    assert [(fact.object, fact.graph) for fact in found] == [("3", f"http://a/{n}") for n in (1, 2, 3)]
    found = facts(
        [says("a", 3), says("c", 3), says("b", 4)], ruled("KeepFirst", metric="rank", by_graph=True)
    )
    assert [(fact.object, fact.graph, len(fact.supporters)) for fact in found] == [("3", "http://c", 2)]


def test_read_by_graph_no_value_is_wild():
    assert kept(stating(5, 5, 10**12), ruled("Maximum", by_graph=True)) == [str(10**12)]


def test_names_ignore_case_and_underscores_and_a_typo_gets_a_suggestion():
    assert fusion_function("most_recent").name == "MostRecent"
    with pytest.raises(ValueError, match="did you mean 'WeightedVoting'"):
        fusion_function("WeigthedVoting")


PLUGIN = """
from factmill.fusion.vote import Decision

def nearest(votes, rule):
    return Decision([min(votes, key=lambda vote: abs(vote.value.amount - rule.params["to"]))], "the nearest")
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "lake_fusion.py").write_text(PLUGIN)
    info = tmp_path / "lake_fusion-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lake-fusion\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[factmill.fusion]\nNearest = lake_fusion:nearest\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    fusion_function.cache_clear()


def test_a_plug_in_function_is_found_by_its_entry_point(plugin):
    (fact,) = facts(stating(10, 10, 14), ruled("Nearest", params={"to": 13}))
    assert (fact.object, fact.rule, fact.reason) == ("14", "Nearest", "the nearest")


def test_a_plug_in_that_fails_is_named_with_the_item(plugin):
    with pytest.raises(FactmillError, match=f"Nearest failed on {EX}lake {EX}depth"):
        facts(stating(10, 14), ruled("Nearest"))
