"""Rows and records that the KB lacks become entities, and fields that it lacks can become properties."""

import json

import lakeland
import pytest
from lakeland import LAKES, article, infobox, new_facts, page, turtle

from factmill.extractors.records.file import PageTemplate
from factmill.extractors.records.templates import likeliest_class
from factmill.matching.places import lie_apart, locates
from factmill.pages.records import Field, Record, Value

KNOWN = LAKES[:24]
ROWS = [(f"Lake {lake.name}", lake.depth, lake.region) for lake in KNOWN]
HEADER = ["Lake", "Depth", "Region"]


def labels(found):
    return {subject: names for (subject, name), names in found.items() if name == "label"}


def test_a_row_that_the_kb_lacks_is_minted_once_whatever_its_spelling(tmp_path):
    pages = {
        "a": page(HEADER, [*ROWS, ("Lake Zumbrota", 77, "Norrow")]),
        "b": page(HEADER, [("ZUMBROTA LAKE", 77, "Norrow"), *ROWS[:12]]),
    }
    found = new_facts(tmp_path, turtle(KNOWN), pages)
    assert list(labels(found)) == ["entity/Lake/zumbrota"]
    facts = {name: found["entity/Lake/zumbrota", name] for name in ("type", "depth", "region")}
    assert facts == {"type": {"Lake"}, "depth": {"77"}, "region": {"Norrow"}}


def test_a_near_match_a_total_and_a_heading_are_not_new(tmp_path):
    lake = KNOWN[1]
    typo = (f"Lake {lake.name[:-1]}", lake.depth, lake.region)
    rows = [*ROWS[2:], typo, ("Smaller lakes", "", ""), ("Total", sum(row[1] for row in ROWS), "")]
    assert labels(new_facts(tmp_path, turtle(KNOWN), {"a": page(HEADER, rows)})) == {}


def test_nothing_is_minted_from_a_code_or_beside_names_that_link_elsewhere(tmp_path):
    teams = page(["Team", "Wins"], [*((row[0], n) for n, row in enumerate(ROWS[:12])), ("Zumbrota", 3)])
    for name, _, _ in ROWS[:12]:
        address = f"https://en.wikipedia.org/wiki/{name} Rowing Club".replace(" ", "_")
        teams = teams.replace(f">{name}<", f'><a href="{address}">{name}</a><')
    pages = {
        "teams": f"<title>Rowing on our lakes</title>{teams}",
        "codes": page(HEADER, [*ROWS, ("ZL", 77, "Norrow")]),
    }
    assert labels(new_facts(tmp_path, turtle(KNOWN), pages)) == {}


def test_a_wikipedia_link_gives_the_iri(tmp_path):
    link = '<a href="https://en.wikipedia.org/wiki/Zumbrota_(lake)">Zumbrota</a>'
    html = page(HEADER, [*ROWS, ("Zumbrota", 77, "Norrow")]).replace("Zumbrota", link)
    assert labels(new_facts(tmp_path, turtle(KNOWN), {"a": html})) == {
        "http://dbpedia.org/resource/Zumbrota_(lake)": {"Zumbrota"}
    }


def test_a_value_links_to_an_entity_that_another_page_mints(tmp_path):
    seats = {"Norrow": 11, "Estmark": 23, "Sudvale": 37, "Westering": 41, "Midhollow": 59}
    kb = turtle(KNOWN, " ".join(f":{region} :seats {count} ." for region, count in seats.items()))
    pages = {
        "lakes": page(HEADER, [(*ROWS[0][:2], "Yonderby"), (*ROWS[3][:2], "Nowhere"), *ROWS[4:]]),
        "regions": page(["Region", "Seats"], [*seats.items(), ("Yonderby", 17)]),
    }
    found = new_facts(tmp_path, kb, pages)
    assert found[f"Lake_{KNOWN[0].name}", "region"] == {"entity/Region/yonderby"}
    assert (f"Lake_{KNOWN[3].name}", "region") not in found


def test_a_page_like_those_of_a_class_is_about_a_new_member_and_another_page_is_not(tmp_path):
    pages = {
        name: article(name, infobox({"Depth": depth, "Region": region})) for name, depth, region in ROWS[:12]
    }
    pages["new"] = article("Lake Zumbrota", infobox({"Depth": 77, "Region": "Norrow"}))
    pages["other"] = article("Ferry Inn", infobox({"Beds": 12, "Landlord": "A. Marsh", "Region": "Norrow"}))
    found = new_facts(tmp_path, turtle(KNOWN), pages)
    assert labels(found) == {"entity/Lake/zumbrota": {"Lake Zumbrota"}}
    assert found["entity/Lake/zumbrota", "depth"] == {"77"}


def test_the_report_lists_unmatched_fields_and_one_line_adopts_one(tmp_path):
    pages = {"a": page([*HEADER, "Warden"], [(*row, f"Warden {n}") for n, row in enumerate(ROWS)])}
    pages["b"] = article(ROWS[1][0], infobox({"Depth": ROWS[1][1], "Ferries": 3}))
    assert not any(name in ("warden", "ferries") for _, name in new_facts(tmp_path, turtle(KNOWN), pages))
    report = (tmp_path / "out" / "report.json").read_text()
    wardens = {"field": "Warden", "entities": 24, "class": "lake", "samples": "Warden 0; Warden 1; Warden 2"}
    assert json.dumps(wardens) in json.dumps(json.loads(report))
    assert "Ferries" in (tmp_path / "out" / "report.html").read_text()

    found = new_facts(tmp_path, turtle(KNOWN), pages, 'adopt = ["warden", "Ferries"]')
    assert found[f"Lake_{KNOWN[1].name}", "warden"] == {"Warden 1"}
    assert found[f"Lake_{KNOWN[1].name}", "ferries"] == {"3"}


def test_namesakes_in_different_places_of_one_table_are_two_entities(tmp_path):
    rows = [*ROWS, ("Lake Zumbrota", 77, "Norrow"), ("Lake Zumbrota", 312, "Sudvale")]
    found = new_facts(tmp_path, turtle(KNOWN), {"a": page(HEADER, rows)})
    assert {iri: found[iri, "depth"] for iri in labels(found)} == {
        "entity/Lake/zumbrota/norrow": {"77"},
        "entity/Lake/zumbrota/sudvale": {"312"},
    }


def test_namesakes_on_different_pages_are_parted_and_the_first_keeps_its_iri(tmp_path):
    def depths(folder, *names):
        found = new_facts(folder, turtle(KNOWN), {name: page(HEADER, [*ROWS, own[name]]) for name in names})
        return {iri.removeprefix("entity/Lake/"): found[iri, "depth"] for iri in labels(found)}

    own = {"a": ("Lake Zumbrota", 77, "Norrow"), "b": ("Lake Zumbrota", 312, "Sudvale")}
    own["shore"] = ("Lake Zumbrota", 77, "Estmark")
    (fresh := tmp_path / "fresh").mkdir()
    assert depths(fresh, "a", "b") == {"zumbrota/norrow": {"77"}, "zumbrota/sudvale": {"312"}}
    assert depths(tmp_path, "a", "shore") == {"zumbrota": {"77"}}
    assert depths(tmp_path, "a", "shore", "b") == {"zumbrota": {"77"}, "zumbrota/sudvale": {"312"}}


def test_a_member_under_another_name_is_known_by_its_code(tmp_path):
    codes = {lake: f"{lake.name[:2].upper()}{n}X" for n, lake in enumerate(KNOWN)}
    kb = turtle(KNOWN, " ".join(f'<{lake.iri}> :code "{code}" .' for lake, code in codes.items()))
    rows = [(f"Lake {lake.name}", code, lake.depth) for lake, code in codes.items()]
    rows[0] = ("Queen's Water", *rows[0][1:])
    found = new_facts(tmp_path, kb, {"a": page(["Lake", "Code", "Depth"], rows)})
    assert labels(found) == {}
    assert found[f"Lake_{KNOWN[0].name}", "depth"] == {str(KNOWN[0].depth)}


def test_only_another_place_parts_namesakes(tmp_path):
    kb = lakeland.build(tmp_path / "kb.sqlite")
    assert lie_apart(kb, ["Norrow"], ["Sudvale"])
    assert not lie_apart(kb, ["USA"], ["United States"])
    assert not lie_apart(kb, ["Kanada"], ["Canada"])
    assert not lie_apart(kb, [f"Lake {LAKES[1].name}"], [LAKES[1].region])
    assert locates(kb, lakeland.EX + "region")
    assert not locates(kb, lakeland.EX + "depth")


def test_a_name_that_the_kb_has_with_its_place_or_that_bears_a_tag_is_not_new(tmp_path):
    kb = turtle(KNOWN, ':Zumbrota rdfs:label "Lake Zumbrota Norrow"@en .')
    more = [
        ("Lake Zumbrota", 77, "Norrow"),
        ("Lake Ixworth, NW", 78, "Norrow"),
        ("Lake Yarrow", 79, "Norrow"),
    ]
    found = new_facts(tmp_path, kb, {"a": page(HEADER, [*ROWS, *more])})
    assert list(labels(found)) == ["entity/Lake/yarrow"]


def test_one_field_in_common_does_not_give_a_page_a_class():
    template = PageTemplate(class_iri="Lake", pages=9, likeness=0.5, fields={"Depth": 1.0, "Website": 1.0})

    def chance(*columns):
        record = Record([Field(column, (column,), [Value("1", "")]) for column in columns], "")
        return likeliest_class(record, [template])[1]

    assert chance("Website") == 0 and chance("Website", "Depth") > 0.9


def test_a_member_is_known_by_a_name_that_the_kb_has_as_a_value(tmp_path):
    more = f'<{KNOWN[0].iri}> :formerName "Queen\'s Water" . <{KNOWN[3].iri}> :ownerName "Lake Zumbrota" .'
    rows = [("Queen's Water", *ROWS[0][1:]), *ROWS[1:3], *ROWS[4:], ("Lake Zumbrota", 77, "Norrow")]
    found = new_facts(tmp_path, turtle(KNOWN, more), {"a": page(HEADER, rows)})
    assert list(labels(found)) == ["entity/Lake/zumbrota"]
    assert found[f"Lake_{KNOWN[0].name}", "depth"] == {str(KNOWN[0].depth)}


def test_a_renamed_member_is_known_by_two_rare_values_and_not_by_one(tmp_path):
    figures = {lake: (1013 + 417 * n, 20_011 + 3571 * n) for n, lake in enumerate(KNOWN)}
    more = " ".join(
        f"<{lake.iri}> :shore {shore} ; :volume {volume} ." for lake, (shore, volume) in figures.items()
    )
    rows = [(f"Lake {lake.name}", *own, lake.depth) for lake, own in figures.items()]
    rows[0] = ("Queen's Water", *rows[0][1:])
    rows[3] = ("Lake Zumbrota", rows[3][1], 15_500, 77)
    found = new_facts(tmp_path, turtle(KNOWN, more), {"a": page(["Lake", "Shore", "Volume", "Depth"], rows)})
    assert found[f"Lake_{KNOWN[0].name}", "depth"] == {str(KNOWN[0].depth)}
    assert (f"Lake_{KNOWN[3].name}", "depth") not in found
    assert {"Queen's Water"} not in labels(found).values()


def test_a_name_that_is_spaced_otherwise_is_not_new(tmp_path):
    more = ':Luan a :Lake ; rdfs:label "Lu\'an"@en . :Scafell a :Lake ; rdfs:label "Scafell"@en .'
    rows = [*ROWS, ("Luan", 77, "Norrow"), ("Sca Fell", 312, "Sudvale")]
    found = new_facts(tmp_path, turtle(KNOWN, more), {"a": page(HEADER, rows)})
    assert labels(found) == {}
    assert (found["Luan", "depth"], found["Scafell", "depth"]) == ({"77"}, {"312"})


def test_a_link_to_one_side_of_a_thing_is_not_its_iri(tmp_path):
    titles = {"Zumbrota": "Ecology_of_Zumbrota", "Quillon": "Lake_of_Quillon"}
    html = page(HEADER, [*ROWS, ("Zumbrota", 77, "Norrow"), ("Quillon", 41, "Sudvale")])
    for name, title in titles.items():
        html = html.replace(name, f'<a href="https://en.wikipedia.org/wiki/{title}">{name}</a>')
    assert set(labels(new_facts(tmp_path, turtle(KNOWN), {"a": html}))) == {
        "entity/Lake/zumbrota",
        "http://dbpedia.org/resource/Lake_of_Quillon",
    }


def linking_to(title):
    link = f'<a href="https://en.wikipedia.org/wiki/{title}">Lake Zumbrota</a>'
    return page(HEADER, [*ROWS, ("Lake Zumbrota", 77, "Norrow")]).replace("Lake Zumbrota", link)


UNLINKED = page(HEADER, [("Lake Zumbrota", 77, "Norrow"), *ROWS[:12]])


@pytest.mark.parametrize(
    ("title", "others"), [("Lake_Zumbrota", []), ("Lake_Zumbrota_(Ohio)", ["entity/Lake/zumbrota"])]
)
def test_a_name_with_and_without_a_link_is_one_entity_unless_it_has_namesakes(tmp_path, title, others):
    found = new_facts(tmp_path, turtle(KNOWN), {"a": UNLINKED, "b": linking_to(title)})
    assert sorted(labels(found)) == [*others, "http://dbpedia.org/resource/" + title]


def test_an_entity_keeps_its_iri_when_a_later_page_links_its_name(tmp_path):
    new_facts(tmp_path, turtle(KNOWN), {"a": UNLINKED})
    found = new_facts(tmp_path, turtle(KNOWN), {"b": linking_to("Lake_Zumbrota")})
    assert list(labels(found)) == ["entity/Lake/zumbrota"]


def test_a_word_that_stands_beside_many_known_values_is_short_for_none(tmp_path):
    clubs = "".join(f':club{n} a :Club ; rdfs:label "Club {n}"@en . ' for n in range(3))
    clubs += "".join(f"<{lake.iri}> :membership :club0, :club1, :club2 . " for lake in KNOWN[1:])
    html = page([*HEADER, "Membership"], [(*row, "Full") for row in ROWS])
    found = new_facts(tmp_path, turtle(KNOWN, clubs), {"a": html})
    assert {name for _, name in found} == {"depth", "region"}


def test_a_column_that_repeats_the_names_is_no_evidence(tmp_path):
    codes = {lake: lake.name[::-1].upper() for lake in KNOWN}
    alias = "<http://www.w3.org/2004/02/skos/core#altLabel>"
    short = "".join(f'<{lake.iri}> {alias} "{code}" . ' for lake, code in codes.items())
    short += "".join(f'<{lake.iri}> :shortName "{codes[lake]}" . ' for lake in KNOWN[2:])
    rows = [(code, lake.depth, lake.region, code.lower()) for lake, code in codes.items()]
    html = page([*HEADER, "Small"], rows)
    assert {name for _, name in new_facts(tmp_path, turtle(KNOWN, short), {"a": html})} == {"depth", "region"}


def test_a_relation_that_holds_of_nearly_all_pairs_needs_its_label(tmp_path):
    others = {lake: KNOWN[(n + 7) % 24] for n, lake in enumerate(KNOWN)}
    pairs = "".join(f"<{a.iri}> :partner <{b.iri}> . " for a in KNOWN[1:] for b in KNOWN if a != b)
    rows = [(*row, f"Lake {others[lake].name}") for row, lake in zip(ROWS, KNOWN, strict=True)]
    found = new_facts(tmp_path, turtle(KNOWN, pairs), {"a": page([*HEADER, "Silver"], rows)})
    assert {name for _, name in found} == {"depth", "region"}


def test_a_known_name_with_a_note_below_it_is_not_new(tmp_path):
    note = (f"{ROWS[1][0]}<br>managed by the Zumbrota Water Board", 77, "Norrow")
    html = page(HEADER, [*ROWS, note]).replace("&lt;br&gt;", "<br>")
    assert labels(new_facts(tmp_path, turtle(KNOWN), {"a": html})) == {}
