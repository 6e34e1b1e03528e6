import gzip
import json
import random

import lakeland
import pytest
from lakeland import EX, LAKES, METRE, TWIN, UNKNOWN, page

from factmill.kb.build import build_kb
from factmill.matching.annotator import annotate_table
from factmill.matching.claims import group_claims
from factmill.matching.vocabulary import can_grow
from factmill.model.claim import Claim, literal
from factmill.model.vocab import DBO, RDF_TYPE, RDFS_LABEL, XSD
from factmill.pages.tables.reader import read_tables, table_from_rows
from factmill.report.score.annotations import score
from factmill.sources.html import html_document


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    return lakeland.build(tmp_path_factory.mktemp("kb") / "kb.sqlite")


def annotate(kb, header, rows):
    return annotate_table(table_from_rows([header, *([str(text) for text in row] for row in rows)]), kb)


def claims_of(kb, header, rows, skip=()):
    document = html_document("lakes.html", page(header, rows))
    found = annotate_table(next(iter(read_tables(document))), kb)
    said = group_claims(found.interpretation.group, *found.reading(EX, skip)) if found else ()
    return {(claim.subject, claim.predicate.removeprefix(EX)): claim for _, _, claim in said}


def test_values_alone_name_the_properties_under_unit_conversion(kb):
    rows = [
        (n, lake.region, f"Lake {lake.name}", round(lake.depth / 0.3048), lake.area, lake.surveyed)
        for n, lake in enumerate(LAKES, 1)
    ]
    found = annotate(kb, ["Nr", "Gebiet", "See", "Tiefe", "Größe", "Vermessen"], rows)
    assert (found.class_iri, found.key_column) == (EX + "Lake", 2)
    assert found.properties == {1: EX + "region", 3: EX + "depth", 4: EX + "area", 5: EX + "surveyYear"}
    assert found.entities == {n: lake.iri for n, lake in enumerate(LAKES, 1)}


def test_a_header_names_a_property_whose_cells_the_kb_cannot_check(kb):
    rows = [
        (f"Lake {lake.name}", lake.depth if lake in UNKNOWN else "", n % 4) for n, lake in enumerate(LAKES)
    ]
    assert annotate(kb, ["Lake", "Depth", "Ferries"], rows).properties == {1: EX + "depth"}


def test_names_are_found_with_typos_and_without_the_class_word(kb):
    known = [lake for lake in LAKES[10:40] if lake not in UNKNOWN]
    forms = [lambda name: name, lambda name: f"{name} Lake", lambda name: f"Lake {name[:-2]}{name[-1]}"]
    found = annotate(
        kb, ["Name", "Depth"], [(forms[n % 3](lake.name), lake.depth) for n, lake in enumerate(known)]
    )
    assert found.entities == {n: lake.iri for n, lake in enumerate(known, 1)}


@pytest.mark.parametrize(("row", "expected"), [((7, "Farshore"), TWIN), (LAKES[1][1:4:2], LAKES[1].iri)])
def test_the_other_columns_tell_namesakes_apart(kb, row, expected):
    rows = [("Lake Orvock", *row), *((f"Lake {lake.name}", lake.depth, lake.region) for lake in LAKES[2:14])]
    assert annotate(kb, ["Lake", "Depth", "Region"], rows).entities[1] == expected


def test_a_table_about_other_things_is_declined(kb):
    dishes = ["Onion soup", "Lake trout", "Norrow", "Plum tart", "Barley bread", "Smoked eel", "Pea stew"]
    assert annotate(kb, ["Dish", "Price"], [(dish, n + 4) for n, dish in enumerate(dishes)]) is None


def test_new_values_take_the_kbs_unit_datatype_and_entity(kb):
    rows = [
        (f"Lake {lake.name}", f"{lake.depth / 1000} km", lake.area, lake.region, f"3 May {lake.surveyed}")
        for lake in LAKES
    ]
    claims, lake = claims_of(kb, ["Lake", "Depth", "Area", "Region", "Surveyed"], rows), UNKNOWN[2]
    terms = {name: (c.object, c.datatype, c.unit) for (iri, name), c in claims.items() if iri == lake.iri}
    assert terms == {
        "depth": (str(lake.depth), XSD + "integer", METRE),
        "area": (f"{lake.area}000000", XSD + "double", ""),
        "region": (EX + lake.region, "", ""),
        "surveyYear": (str(lake.surveyed), XSD + "gYear", ""),
    }
    assert claims[lake.iri, "area"].locator == "table=0;row=7;col=2"


def test_a_value_may_name_an_entity_in_another_language(kb):
    claims = claims_of(kb, ["Lago", "Zona"], [(f"Lake {lake.name}", lake.region[::-1]) for lake in LAKES])
    assert [claims[lake.iri, "region"].object for lake in UNKNOWN] == [EX + lake.region for lake in UNKNOWN]


def test_confidence_follows_the_columns_agreement(kb):
    rows = [(f"Lake {lake.name}", lake.depth, lake.area * (1 + n % 2)) for n, lake in enumerate(LAKES)]
    claims = claims_of(kb, ["Lake", "Depth", "Area"], rows)
    assert claims[UNKNOWN[1].iri, "depth"].confidence > 0.9
    assert 0.35 < claims[UNKNOWN[1].iri, "area"].confidence < 0.65
    assert {name for _, name in claims_of(kb, ["Lake", "Depth", "Area"], rows, skip=[1])} == {"area"}


def test_the_kb_settles_a_mark_that_column_and_language_leave_open(kb):
    rows = [(f"Lake {lake.name}", f"{lake.area},000") for lake in LAKES]
    claims = claims_of(kb, ["Lake", "Area (km²)"], rows)
    assert claims[UNKNOWN[0].iri, "area"].object == f"{UNKNOWN[0].area}000000"


def test_a_lakes_facts_do_not_go_to_a_town_of_its_name(kb):
    rows = [("Dunmarrow", 55), *((f"Lake {lake.name}", lake.depth) for lake in LAKES[2:20])]
    subjects = {subject for subject, _ in claims_of(kb, ["Lake", "Depth"], rows)}
    assert subjects == {lake.iri for lake in LAKES[2:20]}


def test_no_cell_makes_it_raise(kb):
    rng, annotated = random.Random(5), 0
    odd = [
        "",
        "()",
        "?",
        "!!!",
        "1e999",
        "-",
        "0",
        "Lake",
        "a, b",
        "/",
        "9" * 200,
        "1/2/03",
        "1999–",
        "湖",
        "0 °F",
        "(x)",
    ]
    for _ in range(60):
        rows = [
            [rng.choice(odd) if rng.random() < 0.3 else text for text in (f"Lake {lake.name}", *lake[1:])]
            for lake in rng.sample(LAKES, rng.randint(0, 15))
        ]
        annotated += bool(claims_of(kb, rng.choices(odd, k=5), rows))
    assert annotated > 20


def test_the_command_gives_html_and_csv_the_same_answers_and_scores_them(kb, cli, tmp_path):
    rows = [(f"Lake {lake.name}", lake.depth) for lake in LAKES[2:12]]
    (tmp_path / "a.html").write_text(page(["Lake", "Depth"], rows).replace("th>", "td>"))
    (tmp_path / "b.csv").write_text(
        "".join(f"{a};{b}\r\n" for a, b in [("Lake", "Depth"), *rows]), "utf-8-sig"
    )
    (tmp_path / "c.csv").write_text("Dish,Price\nSoup,4\nTart,5\n")
    files, output = [tmp_path / name for name in ("a.html", "b.csv", "c.csv")], tmp_path / "found.jsonl"
    assert cli("tables", "annotate", *files, "--kb", kb.backend.location, "-o", output).code == 0
    html, csv, declined = map(json.loads, output.read_text().splitlines())
    assert html["entities"] == csv["entities"] == [[n, 0, lake.iri] for n, lake in enumerate(LAKES[2:12], 1)]
    assert html["properties"] == csv["properties"] == [[1, EX + "depth"]]
    assert (declined["class"], declined["key_column"], declined["entities"]) == (None, None, [])

    entities = [[1, LAKES[2].iri, True], [2, EX + "Elsewhere", False], [3, EX + "Other", True]]
    answers = {"class": EX + "Lake", "key_column": 0, "properties": [[1, EX + "depth"]], "entities": entities}
    gold = [{"id": "a", "status": "matchable", **answers}, {"id": "b", "status": "out_of_kb", **answers}]
    (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, gold)))
    scores = {line.name: line[1:] for line in score(output, tmp_path / "gold.jsonl")}
    assert scores["entities, matchable tables"] == (1, 9, 2)
    assert scores["entities, all tables"] == (1, 19, 2)
    assert scores["classes, all tables"] == scores["properties, all tables"] == (1, 2, 1)


@pytest.fixture(scope="module")
def t2d(data):
    with gzip.open(data / "tables" / "t2d.jsonl.gz", "rt", encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def test_real_tables_of_mountains_are_annotated_and_others_declined(data, t2d, cli, tmp_path):
    """Against one class of the KB, since all of it takes too long to build."""
    with gzip.open(data / "tables" / "kb.nt.gz", "rt", encoding="utf-8", newline="\n") as stream:
        lines = stream.readlines()
    mountains = {line.partition(" ")[0] for line in lines if line.endswith("/ontology/Mountain> .\n")}
    (tmp_path / "kb.nt").write_text("".join(x for x in lines if x.partition(" ")[0] in mountains), "utf-8")
    tables = [t for t in t2d if str(t["class"]).endswith("/Mountain")] + [t for t in t2d if not t["class"]][
        :40
    ]
    documents = [{"id": t["id"], "html": page(t["rows"][0], t["rows"][1:])} for t in tables]
    for name, records in (("gold", tables), ("pages", documents)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    cli("kb", "build", tmp_path / "kb.nt", "-o", tmp_path / "kb.sqlite")
    cli(
        "tables",
        "annotate",
        tmp_path / "pages.jsonl",
        "--kb",
        tmp_path / "kb.sqlite",
        "-o",
        tmp_path / "found.jsonl",
    )
    f1 = {line.name: line.f1 for line in score(tmp_path / "found.jsonl", tmp_path / "gold.jsonl")}
    assert f1["entities, all tables"] > 0.88
    assert f1["classes, all tables"] > 0.9
    assert f1["properties, all tables"] > 0.6


def test_a_dictionary_of_names_and_links_is_not_worth_matching_against(kb, tmp_path):
    claims = [literal(lake.iri, RDFS_LABEL, lake.name, "en") for lake in LAKES]
    links = [Claim(lake.iri, DBO + "wikiPageWikiLink", LAKES[0].iri) for lake in LAKES]
    types = [Claim(lake.iri, RDF_TYPE, EX + "Lake") for lake in LAKES]
    assert not can_grow(build_kb([*claims, *links, *types[:5]], tmp_path / "names.sqlite"))
    assert can_grow(build_kb([*claims, *types], tmp_path / "register.sqlite"))
    assert can_grow(kb)
