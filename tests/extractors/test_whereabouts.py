"""The places around a value, and those that it is only near, are no values."""

import pytest
from extractors.villages import ENGLISH, FIRMS, PEOPLE, TOWNS, Country, E, iri
from lakeland import EX

from factmill.kb.build import build_kb
from factmill.matching.field_values import read_values
from factmill.matching.group import Group
from factmill.matching.mapping import FieldMapping
from factmill.matching.nearness import is_only_near
from factmill.matching.profiles import class_profile
from factmill.model.claim import Claim, literal
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL
from factmill.pages.records import Field, Record, Value
from factmill.pages.tables.table import Link

THINGS = {
    "Country": ["Norland", "Sudland", "Estland"],
    "Region": ["Upshire", "Downshire", "Freeport"],
    "SovereignState": ["Westland"],
    "City": ["Brindle", "Tarnby", "Orvale, Upshire", "Freeport"],
    "Stadium": ["Oak Park", "Elm Road"],
    "Club": ["Rovers"],
    "": ["Mossend", "Ash Lane"],
}
FACTS = {
    # As loose as a graph that was drawn from such cells.
    "ground": ["Oak Park", "Elm Road", "Brindle", "Upshire", "Norland"],
    "city": ["Brindle", "Tarnby", "Upshire", "Norland"],
    "nearestCity": ["Brindle"],
    "birthPlace": ["Brindle", "Upshire", "Norland"],
    "country": ["Norland", "Sudland", "Upshire", "Westland"],
    "rival": ["Norland", "Sudland", "Estland"],
}


def own(name):
    return EX + name.replace(" ", "_")


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    claims = [literal(own(name), RDFS_LABEL, name, "en") for names in THINGS.values() for name in names]
    claims += [Claim(own(n), RDF_TYPE, EX + kind) for kind, names in THINGS.items() for n in names if kind]
    claims += [Claim(own("Rovers"), EX + name, own(value)) for name, some in FACTS.items() for value in some]
    return build_kb(claims, tmp_path_factory.mktemp("places") / "kb.sqlite")


@pytest.mark.parametrize(
    ("property", "cell", "expected"),
    [
        ("city", "Orvale, Upshire", ["Orvale, Upshire"]),
        ("city", "Nowhere, Upshire", []),
        ("city", "Tarnby, Upshire, Norland", ["Tarnby"]),
        ("city", "12 Mill Street, Tarnby, Norland", ["Tarnby"]),
        ("city", "Brindle, Norland\nTarnby, Sudland", ["Brindle", "Tarnby"]),
        ("city", "Brindle, Tarnby", ["Brindle", "Tarnby"]),
        ("ground", "Oak Park, Brindle, Norland", ["Oak Park"]),
        ("ground", "Unheard Arena,\nMossend, Upshire,\nNorland", []),
        ("ground", "Ash Lane, Mossend", ["Ash Lane"]),
        ("ground", "Oak Park, Elm Road", ["Oak Park", "Elm Road"]),
        ("ground", "Oak Park and Ash Lane", ["Oak Park", "Ash Lane"]),
        ("birthPlace", "Brindle, Upshire, Norland", ["Brindle", "Upshire", "Norland"]),
        ("birthPlace", "Nowhere, Norland", ["Norland"]),
        ("country", "Nowhere, Norland", ["Norland"]),
        ("country", "Nowhere, Westland", ["Westland"]),
        ("country", "Nowhere, Freeport", []),
        ("city", "Nowhere, Freeport", ["Freeport"]),
        ("rival", "Nowhere, Sudland", ["Sudland"]),
    ],
)
def test_the_places_around_a_value_count_only_where_the_property_says_where(kb, property, cell, expected):
    assert entities_in(kb, property, Value(cell, "")) == list(map(own, expected))


def test_a_cell_that_says_near_gives_no_birthplace(kb):
    cell = Value("near Brindle, Norland", "", (Link("Brindle", own("Brindle")),))
    assert entities_in(kb, "birthPlace", cell) == [own("Norland")]
    assert entities_in(kb, "nearestCity", cell) == [own("Brindle")]


def entities_in(kb, property, value):
    group = Group(kb, [Record([Field("field", ("Field",), [value])], "")], "en")
    mapping, profile = FieldMapping("field", EX + property, 1.0), class_profile(kb, EX + "Club")
    reads = read_values(group.columns["field"], mapping, profile, {0: own("Rovers")}, group.records)
    return [read.term.object for read in reads if not read.term.datatype]


@pytest.mark.parametrize(
    ("lang", "near", "inside"),
    [
        ("en", "born to the north of ", "born in the north of "),
        ("en", "born 5 km south-west of the town of ", "born in the south-west of "),
        ("en", "born in the hills north of ", "born in the extreme north of "),
        ("en", "lies to the south and west of ", "lies in the south and west of "),
        ("en", "died off the west coast of ", "died on the west coast of "),
        ("de", "geboren in der Nähe von ", "geboren in "),
        ("de", "liegt nordöstlich von ", "liegt im Nordosten von "),
        ("fr", "née près d'", "née dans le nord de "),
        ("es", "nació al norte de ", "nació en el norte de "),
        ("it", "nata nei pressi di ", "nata a "),
        ("pt", "nasceu perto de ", "nasceu em "),
        ("nl", "geboren ten zuiden van ", "geboren in het zuiden van "),
        ("ru", "родился недалеко от ", "родился в "),
    ],
)
def test_near_is_told_from_inside(lang, near, inside):
    assert is_only_near(near, lang) and not is_only_near(inside, lang)


ANN, TOWN = PEOPLE[-1], TOWNS[-1]


@pytest.fixture(scope="module")
def country(tmp_path_factory):
    born = [
        "{p} was born in {t} in {year}.",
        "{p} was born in {t}, in {year}.",
        "{p} was born near {t} in {year}.",
    ]
    town = ["{t} is a town. Its total population is {n:,}. It rises {metres} m."]
    named = ':inhabitants rdfs:label "population" .'
    return Country(tmp_path_factory.mktemp("country"), ENGLISH | {"born": born, "town": town}, more=named)


def properties_read(country, text):
    return {fact[1].removeprefix(E) for fact in country.facts(text, 0.1)}


@pytest.mark.parametrize(
    "where",
    ["near", "just outside", "10 km north of", "off the coast of", "near the town of", "20 miles from"],
)
def test_who_was_born_near_a_town_was_not_born_in_it(country, where):
    assert properties_read(country, f"{ANN} was born in {TOWN} in 1950.") == {"birthPlace", "birthDate"}
    assert "birthPlace" not in properties_read(country, f"{ANN} was born {where} {TOWN} in 1950.")


def test_a_parent_with_the_name_of_a_town_is_no_birthplace(country):
    assert "birthPlace" not in properties_read(country, f"{ANN} was born to {TOWN} in 1950.")


@pytest.mark.parametrize("measure", ["total rural population", "total population density"])
def test_a_word_beside_a_measures_name_makes_it_another(country, measure):
    for same in ("total population", "estimated population"):
        assert properties_read(country, f"{TOWN} is a town. Its {same} is 9,310.") == {"inhabitants"}
    assert not properties_read(country, f"{TOWN} is a town. Its {measure} is 9,310.")


def test_the_town_that_a_value_lies_in_is_no_value_though_the_kb_has_such_facts(tmp_path):
    sayings = ENGLISH | {"born": ["{p} worked for {h} in {t}."], "noise": ["She sang."]}
    taught = Country(tmp_path, sayings)
    known = [
        f"<{iri(person)}> :employer <{iri(name)}> ."
        for person, text in zip(PEOPLE[:100], taught.texts, strict=False)
        for name in text.partition(".")[0].partition(" for ")[2].split(" in ")
    ]
    (folder := tmp_path / "loose").mkdir()
    country = Country(folder, sayings, more="\n".join(known))
    inside = country.facts(f"{ANN} worked for {FIRMS[0]} in the community of {TOWN}.", 0.1)
    assert (iri(ANN), E + "employer", iri(TOWN)) not in inside
    assert country.facts(f"{ANN} worked for {FIRMS[0]} in {TOWN}.", 0.1) == {
        (iri(ANN), E + "employer", iri(FIRMS[0])),
        (iri(ANN), E + "birthPlace", iri(TOWN)),
    }
