"""What OpenRefine sends and needs. tests/peers has the same against the program itself."""

import json
from urllib.parse import quote

import pytest

import factmill

EX = "http://e.example/"
FIRMS = {"AT&T": "AT&amp;T", "C++": "C++ Works", "100%25_Zoë": "Zoë", "firms#Lakes": "Lakes"}
CELLS = {
    "160700": {"int": 160700},
    "120741000000": {"float": 120741000000.0},
    "123456789012345678901": {"str": "123456789012345678901"},
    "17.25": {"float": 17.25},
    "true": {"bool": True},
    '"1983-10-05"^^xsd:date': {"date": "1983-10-05T00:00:00+00:00"},
    '"2005"^^xsd:gYear': {"str": "2005"},
    '"007"': {"str": "007"},
}


@pytest.fixture(scope="module")
def firms(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("firms")
    lines = ["@prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."]
    for name, label in FIRMS.items():
        lines.append(
            f'<{EX}{name}> <http://www.w3.org/2000/01/rdf-schema#label> "{label.replace("amp;", "")}" .'
        )
    lines += [f"<{EX}AT&T> <{EX}p{n}> {term} ." for n, term in enumerate(CELLS)]
    (folder / "kb.ttl").write_text("\n".join(lines))
    factmill.build_knowledge_base([folder / "kb.ttl"], folder / "kb.sqlite")
    with serving("--kb", folder / "kb.sqlite") as client:
        yield client


@pytest.mark.parametrize("safe", [";,/?:@&=+$!*'()", ""])
@pytest.mark.parametrize("page", ["preview", "view"])
def test_an_id_is_found_however_little_of_it_was_escaped(firms, page, safe):
    template = firms.get("/reconcile").json()[page]["url"]
    for name, label in FIRMS.items():
        shown = firms.get(template.replace("{{id}}", quote(EX + name, safe=safe)), follow_redirects=True)
        assert f"<title>{label}" in shown.text


def test_one_overlong_cell_costs_only_itself(firms):
    queries = {"q0": {"query": "word " * 600}, "q1": {"query": "Lakes"}}
    answer = firms.post("/reconcile", data={"queries": json.dumps(queries)}).json()
    assert (answer["q0"]["result"], answer["q1"]["result"][0]["name"]) == ([], "Lakes")


def test_extension_gives_typed_cells_where_they_lose_nothing(firms):
    wanted = {"ids": [EX + "AT&T"], "properties": [{"id": f"{EX}p{n}"} for n in range(len(CELLS))]}
    row = firms.post("/reconcile", data={"extend": json.dumps(wanted)}).json()["rows"][EX + "AT&T"]
    assert list(row.values()) == [[cell] for cell in CELLS.values()]
