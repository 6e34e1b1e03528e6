"""A spreadsheet as a knowledge base, and the same spreadsheet given back."""

import csv
import datetime
import random

import openpyxl
import pyarrow.parquet as pq
import pytest

import factmill
from factmill.model.errors import FactmillError
from factmill.model.values import find_unit
from factmill.model.vocab import DEFAULT_BASE, RDF_TYPE, RDFS_LABEL, XSD
from factmill.report.spreadsheet.export import export_table

LAKES = [
    ["Code", "Name", "Area (km²)", "Depth", "Surveyed", "Visitors (thousands)", "Wardens", "Height (m)"],
    ["LK-001", "Orvin", "1,204.50", "12 m", "23/04/2001", "12", "Ada | Bo", ""],
    ["LK-002", "Black Tarn", "3.20", "40 m", "05/11/1999", "7.5", "=Cy", ""],
    ["LK-003", "Mere", "", "", "", "", "", ""],
]
LAKE, P = DEFAULT_BASE + "lakes/", DEFAULT_BASE + "property/lakes/"


def save(path, rows, **dialect):
    with path.open("w", newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def build(path, **options):
    engine = factmill.Engine(factmill.Options(workers=0))
    return factmill.build_knowledge_base(
        path, path.with_name("kb.sqlite"), engine, factmill.KbOptions(**options)
    )


def facts(kb, iri):
    return {(f.predicate.rpartition("/")[2], f.object) for f in kb.facts([iri])[iri]}


def run_with(kb, *claims):
    """A run in which one source states these claims: subject, predicate, text, datatype and unit."""
    folder = kb.parent
    (folder / "page.txt").write_text("A page.")
    (folder / "said.py").write_text(
        "import factmill\n\nclass Said(factmill.Extractor):\n"
        "    name, accepts, datasets = 'said', ['text'], ['said']\n"
        "    def extract(self, document, context):\n"
        f"        return [factmill.Claim(*c[:4], unit=''.join(c[4:])) for c in {claims!r}]\n"
    )
    source = {"inputs": folder / "page.txt", "extractors": [str(folder / "said.py")]}
    return factmill.run(
        factmill.Project.from_settings(kb=kb, source=[source], output=folder / "out"), workers=0
    )


def table(run, name="back.csv", class_=""):
    path = run.folder.path.parent / name
    export_table(run.folder, run.kb, path, class_)
    return list(csv.reader(path.open(newline=""))) if name.endswith(".csv") else path


def test_rows_are_entities_and_columns_typed_properties(tmp_path):
    kb, summary = build(save(tmp_path / "lakes.csv", LAKES))
    assert facts(kb, LAKE + "LK-001") >= {
        ("rdf-schema#label", "Orvin"),
        ("area_km2", "1204.5"),
        ("surveyed", "2001-04-23"),
        ("visitors_thousands", "12000"),
        ("wardens", "Ada"),
        ("wardens", "Bo"),
    }
    infos = kb.properties()
    assert (infos[P + "area_km2"].label, infos[P + "area_km2"].unit) == ("Area", find_unit("km²"))
    assert (infos[P + "height_m"].facts, infos[P + "height_m"].unit) == (0, find_unit("m"))
    assert [iri for iri, info in infos.items() if info.inverse_functional] == [P + "code"]
    assert (summary.used, kb.info.counts["entities"]) == (3, 3)


@pytest.mark.parametrize("with_ids", [True, False])
def test_ids_stay_when_rows_are_added_and_sorted(tmp_path, with_ids):
    header, *rows = [row[not with_ids :] for row in [*LAKES, ["LK-004", "Mere", "9.10"]]]

    def areas(rows):
        kb, _ = build(save(tmp_path / "lakes.csv", [header, *rows]))
        return {fact.object: fact.subject for fact in kb.facts_with(P + "area_km2")}

    more = [*rows, ["", "Aldwater", "77.00"][not with_ids :]]
    assert areas(rows).items() < areas(random.Random(0).sample(more, len(more))).items()


def test_titles_totals_and_another_separator_change_nothing(tmp_path):
    rows = [["name", "depth"], ["Orvin", "12"], ["Mere", "30"], ["Tarn", "8"]]
    clean = build(save(tmp_path / "lakes.csv", rows))[0]
    expected = {(f.subject, f.predicate, f.object) for f in clean.all_facts()}
    messy = [["Lakes of Valmere"], [], *rows[:2], [], *rows[2:], ["Total", "50"]]
    kb, _ = build(save(tmp_path / "lakes.csv", messy, delimiter=";"))
    assert {(f.subject, f.predicate, f.object) for f in kb.all_facts()} == expected


def test_the_name_and_id_columns_can_be_chosen(tmp_path):
    path = save(
        tmp_path / "lakes.csv", [["shire", "water", "no"], ["North", "Orvin", "7"], ["South", "Mere", "9"]]
    )
    kb, _ = build(path, name_column="Water", id_column="no")
    assert kb.labels([LAKE + "7"]) == {LAKE + "7": "Orvin"}
    with pytest.raises(FactmillError, match=r"no sheet has a column called 'watter'.*water"):
        build(path, name_column="watter")


def test_a_column_that_reads_two_ways_is_named(tmp_path):
    _, summary = build(save(tmp_path / "lakes.csv", [["name", "seen"], ["Orvin", "01/02/2024"]]))
    assert "row 2: 01/02/2024 under seen can be read in two ways" in summary.details["kb"]["warnings"][0]


def test_a_column_that_names_another_sheets_rows_links_to_them(tmp_path):
    path = save_workbook(
        tmp_path / "book.xlsx",
        Lakes=[
            ["name", "shire", "boats"],
            ["Orvin", "Northmark", 1],
            ["Mere", "Southmark", 2],
            ["Tarn", None, 1],
        ],
        Shires=[["id", "name"], [1, "Northmark"], [2, "Southmark"]],
    )
    run = run_with(path, (LAKE + "Tarn", P + "shire", DEFAULT_BASE + "shires/2", ""))
    assert facts(run.kb, LAKE + "Orvin") >= {("shire", DEFAULT_BASE + "shires/1"), ("boats", "1")}
    assert table(run, class_="lakes")[3] == ["Tarn", "Southmark", "1", "filled"]
    with pytest.raises(FactmillError, match="holds one sheet"):
        table(run)


FOUND = (
    (LAKE + "LK-003", P + "area_km2", "2500", XSD + "integer", find_unit("km²")),
    (LAKE + "LK-003", P + "depth", "100", XSD + "integer", find_unit("ft")),
    (LAKE + "LK-003", P + "surveyed", "2010-02-03", XSD + "date"),
    (LAKE + "LK-003", P + "visitors_thousands", "3400", XSD + "integer"),
    (LAKE + "LK-003", P + "wardens", "=1+1", XSD + "string"),
    (LAKE + "LK-003", P + "height_m", "310", XSD + "integer", find_unit("m")),
    (LAKE + "LK-002", P + "depth", "95", XSD + "integer", find_unit("m")),
    ("https://new.example/ald", RDF_TYPE, DEFAULT_BASE + "class/lakes", ""),
    ("https://new.example/ald", RDFS_LABEL, "Aldwater", XSD + "string"),
)


def test_blanks_are_filled_in_each_columns_style_and_new_rows_follow(tmp_path):
    back = table(run_with(save(tmp_path / "lakes.csv", LAKES), *FOUND))
    assert back == [
        [*LAKES[0], "status"],
        [*LAKES[1], "known"],
        [*LAKES[2], "known"],
        ["LK-003", "Mere", "2,500.00", "30.48 m", "03/02/2010", "3.4", "'=1+1", "310", "filled"],
        ["", "Aldwater", *[""] * 6, "new"],
    ]


def test_a_table_that_was_given_back_can_be_the_next_knowledge_base(tmp_path):
    first = table(run_with(save(tmp_path / "lakes.csv", LAKES), *FOUND))
    again = table(run_with(save(tmp_path / "lakes.csv", first), *FOUND))
    assert [row[:-1] for row in again[:5]] == [row[:-1] for row in first]
    assert [row[-1] for row in again[:5]] == ["status", *["known"] * 4]


def test_a_sheets_own_status_column_is_kept(tmp_path):
    rows = [["name", "status"], ["Orvin", "new"], ["Mere", "drained"]]
    assert table(run_with(save(tmp_path / "lakes.csv", rows), FOUND[0]))[:2] == [
        ["name", "status", "factmill status"],
        ["Orvin", "new", "known"],
    ]


def test_a_workbook_keeps_its_formulas_and_marks_what_was_filled(tmp_path):
    rows = [
        ["Lakes of Valmere"],
        ["Code", "Name", "Depth", "Surveyed", "Wardens", "Double"],
        ["LK-002", "Black Tarn", 40, datetime.date(1999, 11, 5), "Cy", "=C3*2"],
        ["LK-003", "Mere", None, None, None, "=C4*2"],
    ]
    path = save_workbook(tmp_path / "book.xlsx", Lakes=rows)
    claims = [(LAKE + "LK-003", P + "depth", "7", XSD + "integer"), *FOUND[2:]]
    back = openpyxl.load_workbook(table(run_with(path, *claims), "back.xlsx"))
    sheet, changes = back["Lakes"], back["factmill changes"]
    assert [c.value for c in sheet[4]] == [
        "LK-003",
        "Mere",
        7,
        datetime.datetime(2010, 2, 3),
        "=1+1",
        "=C4*2",
        "filled",
    ]
    assert (sheet["A1"].value, sheet["E4"].data_type, sheet["F4"].data_type) == (rows[0][0], "s", "f")
    assert (sheet["B5"].value, sheet["G5"].value) == ("Aldwater", "new")
    assert [c.coordinate for row in sheet for c in row if c.fill.fill_type] == ["C4", "D4", "E4", "B5"]
    assert "page.txt" in sheet["C4"].comment.text
    listed = [(row[1], *row[4:7]) for row in changes.values]
    assert ("C4", "filled", "7", None) in listed
    assert ("C3", "conflict", "95", "40") in listed


def test_a_csv_file_comes_back_as_a_workbook_and_as_parquet(tmp_path):
    run = run_with(save(tmp_path / "lakes.csv", LAKES), *FOUND)
    sheet = openpyxl.load_workbook(table(run, "back.xlsx")).active
    assert [(c.value, c.data_type) for c in sheet[3][5:7]] == [(7.5, "n"), ("=Cy", "s")]
    assert pq.read_table(table(run, "back.parquet"))["Wardens"].to_pylist() == [
        "Ada | Bo",
        "=Cy",
        "=1+1",
        None,
    ]


def test_a_class_of_a_graph_gives_the_same_view(tmp_path):
    ex = "http://example.org/"
    (tmp_path / "kb.ttl").write_text(
        f'@prefix : <{ex}> . :a a :Lake ; <{RDFS_LABEL}> "Orvin" ; :depth 12 ; :near :t . '
        f':b a :Lake ; <{RDFS_LABEL}> "Mere" . :t a :Town ; <{RDFS_LABEL}> "Brindle" .'
    )
    run = run_with(tmp_path / "kb.ttl", (ex + "b", ex + "depth", "7", XSD + "integer"))
    assert table(run, class_="lake") == [
        ["iri", "name", "depth", "near", "status"],
        [ex + "b", "Mere", "7", "", "filled"],
        [ex + "a", "Orvin", "12", "Brindle", "known"],
    ]
    with pytest.raises(FactmillError, match="add --class"):
        table(run)


def test_a_year_in_a_column_of_dates_stays_a_year(tmp_path):
    rows = [["Name", "Surveyed"], ["Orvin", datetime.date(1999, 11, 5)], ["Mere", None]]
    path = save_workbook(tmp_path / "book.xlsx", Lakes=rows)
    run = run_with(path, (LAKE + "Mere", P + "surveyed", "2020", XSD + "gYear"))
    assert openpyxl.load_workbook(table(run, "back.xlsx"))["Lakes"]["B3"].value == 2020


MEASURED = [
    ["Name", "Area", "Depth", "Visitors", "Height"],
    ["Orvin", "1204.5", "12", "300", ""],
    ["Black Tarn", "3.2", "40", "75", ""],
    ["Mere", "8", "", "", ""],
]


def units_of(kb):
    return {info.label: info.unit for info in kb.properties().values() if info.unit}


@pytest.mark.parametrize(
    "units",
    [
        ["", "km²", "m", "", "m"],
        ["Unit", "km2", "m", "persons", "m"],
        ["(text)", "(km²)", "(m)", "", "(m)"],
        ["-", "[km²]", "(m)", "-", "[m]"],
    ],
)
def test_a_row_of_units_is_no_entity_and_gives_its_columns_their_units(tmp_path, units):
    kb, _ = build(save(tmp_path / "lakes.csv", [MEASURED[0], units, *MEASURED[1:]]))
    metre = find_unit("m")
    assert units_of(kb) == {"Area": find_unit("km²"), "Depth": metre, "Height": metre}
    assert len(list(kb.members(DEFAULT_BASE + "class/lakes"))) == 3
    run = run_with(
        tmp_path / "kb.sqlite", (LAKE + "Mere", P + "depth", "0.2", XSD + "decimal", find_unit("km"))
    )
    back = table(run)
    assert back[:2] == [[*MEASURED[0], "status"], [*units, ""]]
    assert back[-1] == ["Mere", "8", "200", "", "", "filled"]


def test_units_may_stand_beside_a_header_that_is_merged_down(tmp_path):
    path = save_workbook(tmp_path / "lakes.xlsx", lakes=[MEASURED[0], ["", "km²", "m"], *MEASURED[1:]])
    workbook = openpyxl.load_workbook(path)
    workbook.active.merge_cells("A1:A2")
    workbook.save(path)
    assert units_of(build(path)[0]) == {"Area": find_unit("km²"), "Depth": find_unit("m")}


@pytest.mark.parametrize("first", [["Kelvin", "", ""], ["Tee", "M", "small"], ["M", "", ""]])
def test_a_first_row_that_only_looks_like_units_stays(tmp_path, first):
    rows = [["Name", "Size", "Price"], first, ["Coat", "L", "40"], ["Cap", "XS", "9"]]
    kb, _ = build(save(tmp_path / "wares.csv", rows))
    assert len(list(kb.members(DEFAULT_BASE + "class/wares"))) == 3
