from itertools import pairwise

import pytest
from msgspec import structs

from factmill.model.claim import Claim, Fact, fact_id
from factmill.model.period import Period, is_later, is_scope, overlap, period, precision, recency


@pytest.mark.parametrize(
    "scope", ["", "2011", "2011-10", "-0044-03-15", "1990/1995-06", "1990/..", "../1950"]
)
def test_a_scope_is_written_as_it_was_read(scope):
    assert period(scope).scope == scope


@pytest.mark.parametrize(
    "text", ["11", "2011-13", "1995/1990", "../..", "1990/", "spring", "2011-10-09T10:00"]
)
def test_other_texts_are_no_scope(text):
    assert not is_scope(text)


def test_an_interval_has_ends_with_their_own_precision():
    assert period("-0044/1995-06") == Period(start="-0044", end="1995-06")
    assert [precision(point) for point in ("-0044", "1995-06", "2011-10-09")] == [9, 10, 11]


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("2011", "2011-10-09", True),
        ("2011", "2012", False),
        ("2011-09", "2011-10-09", False),
        ("", "1901", True),
        ("1990/1995", "1995", True),
        ("1990/1995", "1995/2000", False),
        ("1990/1995-03-01", "1995/..", False),
        ("1990/1996", "1995/2000", True),
        ("1995/1995", "1995/1995", True),
        ("../1950", "1990/..", False),
    ],
)
def test_overlap(one, other, shared):
    assert overlap(one, other) == overlap(other, one) == shared


def test_later():
    for one, other in [
        ("2012", "2011-12-31"),
        ("2020", "2010/.."),
        ("1995/..", "1990/1995"),
        ("0001", "-0044"),
    ]:
        assert is_later(one, other)
        assert not is_later(other, one)
    for one, other in [("2011-10-09", "2011"), ("2011", ""), ("", "2011"), ("1993", "1990/1995")]:
        assert not is_later(one, other)


def test_what_has_ended_is_older_than_what_has_not():
    scopes = ["../1950", "1990/2020", "-0044", "1901", "2005/..", "2011", "2011-10-09", ""]
    assert all(recency(a) < recency(b) for a, b in pairwise(scopes))


def test_ids_depend_on_content_alone():
    claim = Claim("a:s", "a:p", "5", "a:int", unit="a:m", scope="2011", source="one")
    fact = Fact("a:s", "a:p", "5", "a:int", unit="a:m", scope="2011", confidence=0.6, reason="any")
    assert fact.id == fact_id(claim)
    assert claim.id == structs.replace(claim, confidence=0.2, document="other").id
    assert claim.id != structs.replace(claim, source="two").id
    assert len({fact.id, structs.replace(fact, unit="a:ft").id, structs.replace(fact, scope="").id}) == 3
