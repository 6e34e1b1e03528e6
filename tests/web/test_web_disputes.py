"""Evidence, disputes and names, on a run of many sources that has no labels."""

import re

import pytest
from projects import E
from workbench_pages import link, parsed, texts

import factmill

XSD = "http://www.w3.org/2001/XMLSchema#"


def quads():
    for n in range(60):
        town, book = f"<{E}count/old_town_{n}/2005>", f"<{E}book/{n}>"
        for source in range(5):
            graph = f"<http://s{source}.example/{n}> .\n"
            yield f'{town} <{E}people> "{1000 + n + 700 * (source == 4)}"^^<{XSD}integer> {graph}'
            for name in ("junk",) if source == 4 else (f"first {n}", f"second {n}"):
                yield f'{book} <{E}author> "{name}" {graph}'
    yield f'<{E}land> <{E}product> "5.82E11"^^<http://dbpedia.org/datatype/usDollar> .\n'
    yield f'<{E}land> <{E}area> "3.57022e+11"^^<{XSD}double> .\n'


@pytest.fixture(scope="module")
def crowd(tmp_path_factory, serving):
    folder = tmp_path_factory.mktemp("crowd")
    (folder / "in.nq").write_text("".join(quads()))
    factmill.run(factmill.Project.from_settings(inputs=folder / "in.nq", output=folder / "out"), workers=0)
    with serving(folder / "out") as client:
        yield client


def shares(page, selector):
    return [float(re.search(r"[\d.]+(?=%)", text)[0]) for text in texts(page, selector)]


def test_evidence_has_each_values_probability_and_each_sources_trust(crowd):
    page = parsed(
        crowd.get(link(parsed(crowd.get("/conflicts", params={"property": E + "people"})), "Evidence"))
    )
    kept, lost = shares(page, "#values .meter")
    assert kept > 90 and lost < 10
    assert min(shares(page, "#supporters .trust")) > 50 > max(shares(page, "#rivals .trust"))
    assert "4 claims from 4 sources" in texts(page, "#supporters h2")[0]


def test_an_item_that_keeps_several_values_is_one_row_with_all_of_them(crowd):
    page = parsed(crowd.get("/conflicts", params={"property": E + "author"}))
    assert "author (60)" in texts(page, "option")
    row = page.select(".conflict:not(.heading)")[0]
    assert sorted(text.split()[0] for text in texts(row, ".kept bdi")) == ["first", "second"]
    assert texts(row, ".lost bdi") == ["junk"]


def test_the_report_and_the_workbench_count_disputes_alike(crowd, web):
    for client in (crowd, web):
        figures = parsed(client.get("/report")).select(".figures > div")
        named = [(texts(one, "dt")[0], texts(one, "dd")[0]) for one in figures]
        assert [name for name, _ in named].count("claims") == 1
        counts = [
            dict(named).get(name, "0") for name in ("disputes among sources", "disagreements with the KB")
        ]
        assert texts(parsed(client.get("/conflicts")), ".tabs .tag") == counts != ["0", "0"]


def test_a_value_against_the_kb_is_a_conflict_beside_the_kbs_value(towers):
    (row,) = parsed(towers.get("/disagreements")).select(".conflict:not(.heading)")
    assert texts(row, ".kept bdi") == ["1900"] and not row.select(".kept .meter")
    assert texts(row, ".lost bdi") == ["1850"] and shares(row, ".lost .meter")[0] < 100
    page = parsed(towers.get(row.select(".lost .why")[0].attrs["href"]))
    assert "Not in the graph" in texts(page, ".decision")[0] and texts(page, ".decision .tag") == ["conflict"]
    assert texts(page, ".known") == ["The knowledge base has 1900"]


def test_what_has_no_label_is_named_and_found_by_its_iri(crowd):
    page = parsed(crowd.get("/search?q=old+town+17"))
    assert texts(page, "#hits .name") == ["old town 17 2005"]


def test_search_says_how_many_there_are_and_has_pages(crowd):
    first = parsed(crowd.get("/search?q=town"))
    assert "60 entities" in texts(first, ".lead")[0]
    names = texts(first, "#hits .name") + texts(parsed(crowd.get(link(first, "Next"))), "#hits .name")
    assert len(set(names)) == 60


def test_numbers_have_separators_and_their_unit(crowd):
    assert sorted(texts(parsed(crowd.get("/entity", params={"iri": E + "land"})), "bdi")) == [
        "357,022,000,000",
        "582,000,000,000 USD",
    ]


@pytest.mark.parametrize("address", ["/conflicts?", "/?", "/groups?", "/search?q=town&"])
def test_a_page_past_the_end_leads_to_the_last(crowd, address):
    page = parsed(crowd.get(address + "page=999", follow_redirects=True))
    assert page.select(".why, #hits") and not page.select("[rel=next]")


def test_a_run_without_a_project_file_can_only_be_read(crowd):
    page = parsed(crowd.get("/"))
    assert page.select(".addition") and not page.select("main button[name=kind], footer")
