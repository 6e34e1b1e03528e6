"""A column must mean its property: agreement alone does not show that."""

import pytest
from lakeland import EX, LAKES, UNKNOWN, page

from factmill.kb.build import build_kb
from factmill.matching.annotator import annotate_table
from factmill.matching.claims import group_claims
from factmill.matching.group import split
from factmill.model.claim import Claim, literal
from factmill.model.vocab import DBR, RDF_TYPE, RDFS_LABEL, XSD
from factmill.pages.tables.reader import read_tables
from factmill.sources.html import html_document

SOME = LAKES[:18]


def kb_with(path, facts, more=()):
    """`facts(lake)` gives a known lake's properties and values."""
    claims = list(more)
    for lake in SOME:
        claims += [literal(lake.iri, RDFS_LABEL, lake.name, "en"), Claim(lake.iri, RDF_TYPE, EX + "Lake")]
        for name, value in ({} if lake in UNKNOWN else {"depth": lake.depth} | facts(lake)).items():
            datatype = {int: XSD + "integer", float: XSD + "double"}.get(type(value), XSD + "string")
            claims.append(Claim(lake.iri, EX + name, str(value), "" if "://" in str(value) else datatype))
    return build_kb(claims, path / "kb.sqlite")


def sure_claims(kb, html):
    document = html_document("lakes.html", html)
    found = annotate_table(next(iter(read_tables(document))), kb, "en")
    said = group_claims(found.interpretation.group, *found.reading(EX))
    return [claim for _, _, claim in said if claim.confidence >= 0.7]


def properties_of(kb, columns):
    rows = [(lake.name, lake.depth, *(cell(lake) for cell in columns.values())) for lake in SOME]
    claims = sure_claims(kb, page(["Lake", "Depth", *columns], rows))
    return {(claim.predicate.removeprefix(EX), int(claim.locator.rpartition("=")[2])) for claim in claims}


def test_a_property_that_hardly_varies_is_not_fitted_to_an_index_by_a_factor(tmp_path):
    kb = kb_with(tmp_path, lambda lake: {"speedLimit": 30})
    assert properties_of(kb, {"Clarity": lambda lake: 0.297 + lake.depth % 7 / 1000}) == {("depth", 1)}


def test_a_name_is_no_identifier_though_the_identifier_spells_it(tmp_path):
    kb = kb_with(tmp_path, lambda lake: {"forumTopicId": lake.name})
    assert properties_of(kb, {"Local name": lambda lake: lake.name}) == {("depth", 1)}


def test_a_part_of_an_area_is_not_the_area(tmp_path):
    kb = kb_with(tmp_path, lambda lake: {"area": lake.area * 100.0})
    assert properties_of(kb, {"Open water area": lambda lake: lake.area * 98}) == {("depth", 1)}


def test_of_two_columns_that_fit_one_property_the_better_takes_it(tmp_path):
    kb = kb_with(tmp_path, lambda lake: {"area": lake.area * 100.0})
    columns = {
        "Summer": lambda lake: lake.area * (100 - lake.depth % 3),
        "Mean": lambda lake: lake.area * 100,
    }
    assert ("area", 2) not in properties_of(kb, columns)


@pytest.mark.parametrize("header", ["Area in km² (mi²)", "Area (km²)"])
def test_a_figure_is_read_in_the_unit_of_its_header_and_not_of_its_conversion(tmp_path, header):
    kb = kb_with(tmp_path, lambda lake: {"area": lake.area * 1e6})
    rows = [(lake.name, f"{lake.area} ({lake.area / 2.59:.1f})") for lake in SOME]
    found = {claim.subject: float(claim.object) for claim in sure_claims(kb, page(["Lake", header], rows))}
    assert found == {lake.iri: lake.area * 1e6 for lake in SOME}


def test_a_cells_own_link_outranks_a_namesake(tmp_path):
    towns = {f"{DBR}{lake.name}ton": f"{lake.name}ton" for lake in SOME} | {
        DBR + "Quay,_Norrow": "Quay, Norrow"
    }
    more = [
        c
        for iri, name in towns.items()
        for c in (literal(iri, RDFS_LABEL, name), Claim(iri, RDF_TYPE, EX + "Town"))
    ]
    kb = kb_with(tmp_path, lambda lake: {"town": f"{DBR}{lake.name}ton"}, more)
    html = page(["Lake", "Town"], [(lake.name, f"{lake.name}ton") for lake in SOME])
    link = '<a href="https://en.wikipedia.org/wiki/Quay,_Estmark">Quay</a>'
    found = {c.subject: c.object for c in sure_claims(kb, html.replace(f"{SOME[0].name}ton", link))}
    assert found == {lake.iri: f"{DBR}{lake.name}ton" for lake in SOME[1:]}


def test_a_row_about_a_name_with_signs_is_not_about_the_bare_name(tmp_path):
    kb = kb_with(
        tmp_path,
        lambda lake: {},
        [literal(EX + "K", RDFS_LABEL, "K"), Claim(EX + "K", RDF_TYPE, EX + "Lake")],
    )
    claims = sure_claims(
        kb, page(["Lake", "Depth"], [("K++", 40), *((lake.name, lake.depth) for lake in SOME)])
    )
    assert EX + "K" not in {claim.subject for claim in claims} >= {lake.iri for lake in SOME}


def test_thousands_of_unknown_rows_do_not_hide_the_known_ones(tmp_path):
    names = [f"{one.name}{other.name.lower()}" for one in LAKES for other in LAKES][:1200]
    known = [
        c for n in names[::40] for c in (literal(EX + n, RDFS_LABEL, n), Claim(EX + n, RDF_TYPE, EX + "Lake"))
    ]
    kb = kb_with(tmp_path, lambda lake: {}, known)
    rows = [*((name, 50 + n) for n, name in enumerate(names)), *((lake.name, lake.depth) for lake in SOME)]
    depths = {
        c.subject for c in sure_claims(kb, page(["Lake", "Depth"], rows)) if c.predicate == EX + "depth"
    }
    assert depths >= {lake.iri for lake in SOME}


def test_a_cell_with_none_of_the_known_values_adds_none_to_them(tmp_path):
    """The anglers' catch is mostly one of a lake's own fish, and yet the column is no list of those."""
    fish = [f"{lake.name}fish" for lake in LAKES[20:40]]
    named = [literal(EX + name, RDFS_LABEL, name, "en") for name in fish]
    own = [
        Claim(lake.iri, EX + "fish", EX + fish[n + more]) for n, lake in enumerate(SOME) for more in (0, 1)
    ]
    kb = kb_with(tmp_path, lambda lake: {}, [*named, *own])
    cells = [fish[n] for n in range(len(SOME))]
    cells[4] = fish[15]
    rows = [(lake.name, lake.depth, cell) for lake, cell in zip(SOME, cells, strict=True)]
    document = html_document("lakes.html", page(["Lake", "Depth", "Fish"], rows))
    found = annotate_table(next(iter(read_tables(document))), kb, "en")
    said = group_claims(found.interpretation.group, *found.reading(EX))
    given = {(claim.subject, claim.object): claim.confidence for _, _, claim in said}
    assert given[SOME[4].iri, EX + fish[15]] < 0.7 < given[SOME[5].iri, EX + fish[5]]


def test_a_label_that_singles_one_out_is_no_property_of_another_name(tmp_path):
    towns = [literal(f"{EX}{lake.name}ton", RDFS_LABEL, f"{lake.name}ton", "en") for lake in SOME]
    kb = kb_with(tmp_path, lambda lake: {"port": f"{EX}{lake.name}ton"}, towns)
    assert ("port", 2) in properties_of(kb, {"Harbour": lambda lake: f"{lake.name}ton"})
    assert properties_of(kb, {"Largest town": lambda lake: f"{lake.name}ton"}) == {("depth", 1)}


def test_a_comma_before_and_leaves_no_and_in_the_last_value():
    assert split("Namibia, Zambia, and Zimbabwe") == ("Namibia", "Zambia", "Zimbabwe")
