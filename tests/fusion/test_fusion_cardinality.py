"""How many values a property has, as time, nearness and its name show it."""

import random

import pytest
from fusion.fusing import EX, facts, kept, says

from factmill.fusion.gold import Gold
from factmill.model.vocab import LDIF, WDT, XSD_DATE_TIME


def updated(page, hour):
    time, fields = f"2024-05-01T{hour}:00:00", {"datatype": XSD_DATE_TIME, "graph": LDIF + "provenance"}
    return says("log", time, f"http://{page}", LDIF + "lastUpdate", **fields)


def gauges(*, dated=False, one_graph=False):
    """Gauge a to c first read lake n too low, and then 10 n + 2, as d does."""
    claims = []
    for n in range(12):
        for gauge in "abc":
            for hour in (10, 12):
                page = gauge if one_graph else f"{gauge}/{n}/{hour}"
                claims.append(says(page, 10 * n + hour - 10, f"lake{n}", "reading"))
                claims += [updated(page, hour)] * dated
        claims.append(says("d", 10 * n + 2, f"lake{n}", "reading"))
    return claims


@pytest.mark.parametrize("settings", [{"dated": True}, {}, {"one_graph": True}])
def test_a_source_that_revises_a_value_has_not_stated_two(settings):
    assert sorted(int(fact.object) for fact in facts(gauges(**settings))) == [10 * n + 2 for n in range(12)]


def test_a_lone_sources_later_reading_replaces_its_earlier_ones():
    claims = [says(f"a/{hour}", 5 if hour < 13 else 7) for hour in (10, 11, 12, 13)]
    (fact,) = facts([*claims, *(updated(f"a/{hour}", hour) for hour in (10, 11, 12, 13))])
    assert (fact.object, fact.reason, fact.confidence > 0.7) == ("7", "its source's latest value", True)


@pytest.mark.parametrize(("listing", "expected"), [("ab", ["1"]), ("abcde", ["1", "40"])])
def test_numbers_that_only_some_of_many_sources_list_are_revisions(listing, expected):
    claims = [says(source, n + 1, f"lake{n}", "haze") for n in range(12) for source in "abcdef"]
    claims += [says(source, n + 40, f"lake{n}", "haze") for n in range(12) for source in listing]
    assert kept(claims, subject="lake0") == expected


def test_numbers_far_apart_that_documents_list_are_several_values():
    chance = random.Random(1)
    drawn = {f"lake{n}": chance.sample(range(1900, 2020), 2) for n in range(20)}
    claims = [says(s, year, lake, "flood") for lake, years in drawn.items() for year in years for s in "ab"]
    assert len(facts(claims)) == 40


@pytest.mark.parametrize("predicate", ["child", "hasChildren", "http://schema.org/children", WDT + "P40"])
def test_two_sources_that_each_name_one_child_keep_both(predicate):
    claims = [says(s, EX + name, predicate=predicate, datatype="") for s, name in (("a", "Ann"), ("b", "Bo"))]
    assert [(fact.object, fact.confidence > 0.7) for fact in facts(claims)] == [
        (EX + "Ann", True),
        (EX + "Bo", True),
    ]


def test_a_count_of_children_is_still_one_value():
    assert kept([says(s, n, predicate="children") for s, n in zip("abc", (2, 2, 3), strict=True)]) == ["2"]


def test_entities_on_which_sources_hardly_ever_agree_are_several_values():
    claims = [says(s, f"{EX}{s}{n}", f"lake{n}", "p17", datatype="") for n in range(12) for s in "ab"]
    assert len(facts(claims)) == 24


def test_one_sources_pages_compete_once_other_items_show_that_there_is_one_value():
    usual = [says(source, n, f"other{n}") for n in range(12) for source in "bc"]
    assert kept([*usual, says("a/1", 10), says("a/2", 12), says("a/3", 12)]) == ["12"]


def test_gold_does_not_hold_a_revised_reading_against_its_source():
    gold = Gold("gold", [says("gold", 10 * n + 2, f"lake{n}", "reading") for n in range(12)])
    assert min(one.trust for fact in facts(gauges(dated=True), gold=gold) for one in fact.supporters) > 0.9
