from decimal import Decimal

import pytest

from factmill.model import values
from factmill.model.values import Date, Number, Point, Text


@pytest.mark.parametrize(
    "pair",
    [
        "Rocky II|Rocky 2", "Rocky V|rocky 5", "St Louis|Saint Louis", "Meyer, Stephenie|Stephenie Meyer",
        "Tom & Jerry|Tom and Jerry", "Spider Man|Spiderman", "1,000 Days|1000 days", "Zürich|ZURICH",
        "0-306-40615-2|9780306406157", "F♯ minor|F# Minor", "WH-1000XM4|WH1000XM4", "Web 2,0|Web 2.0",
    ],
)  # fmt: skip
def test_spellings_of_one_name_are_the_same(pair):
    assert values.same_name(*pair.split("|"))


@pytest.mark.parametrize(
    "pair",
    [
        "C++|C",
        "C++|C#",
        "1.5|15",
        "$1.50|$150",
        "2-1|1-2",
        "2-1|21",
        "A+|A-",
        "-5|5",
        "Mega Man X|Mega Man 10",
    ],
)
def test_signs_and_numbers_tell_names_apart(pair):
    assert not values.same_name(*pair.split("|"))


def test_a_look_up_is_checked_for_the_signs_that_its_key_forgets():
    assert values.name_key("C++") == values.name_key("C")
    assert values.signs_differ("C++", "C (programming language)")
    assert values.signs_differ("Learning C++", "Learning C#")
    assert not values.signs_differ("c++", "C++ (language)")
    assert not values.signs_differ("Paris - 1900", "Paris 1900")


def test_variants_are_keys_to_look_up():
    assert values.variants("St Louis")["saint louis"] == 0
    assert values.variants("Rocky 2")["rocky ii"] == 0
    assert values.variants("Lyon, France")["lyon"] == 1
    assert "15" not in values.variants("1.5")


def test_identifiers():
    key = values.identifier_key
    assert key("036000291452") == key("00036000291452")
    assert key("ISBN 0-306-40615-2") == key("978-0-306-40615-7")
    assert key("ab-123 x") == key("AB123X")
    assert key("https://doi.org/10.1000/AbC") == key("10.1000/abc")
    assert key("AB-1.5") != key("AB-15")
    assert key("q8Lm02xPa") != key("q8Lm02xPA")
    assert key("n/a") is key("0000000000") is None


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("8.3 million", "8,336,817", True), ("412 m", "1,352 ft", True), ("25.9 km2", "10 sq mi", True),
        ("8.4 million", "8,336,817", False), ("1990", "1994", False), ("120", "124", False),
        ("1", "1.4", False), ("12.7", "12.68", True), ("$5", "€5", False), ("10,000", "10,600", False),
    ],
)  # fmt: skip
def test_another_rounding(one, other, expected):
    one, other = values.parse(one, "en"), values.parse(other, "en")
    assert values.is_rounding(one, other) is values.is_rounding(other, one) is expected


def test_agreement():
    assert values.agree(Date(1990), Date(1990, 1, 2), values.ROUGH)
    assert not values.agree(Date(1990, 12, 30), Date(1990, 1, 2), values.ROUGH)
    near = Number(Decimal(1990)), Number(Decimal(1994))
    assert not values.agree(*near, values.ROUGH, "foundingYear")
    assert values.agree(*near, values.ROUGH, "population")
    assert values.agree(Text("12.0"), Number(Decimal(12)))
    assert values.agree(Point(50.01, 8), Point(50.03, 8), values.ROUGH)
    assert not values.agree(Number(Decimal(50)), Number(Decimal(51)), values.ROUGH, "geo:lat")
