"""Infoboxes, lists, listings and markup, read against the KB by a run."""

import json

import lakeland
import pytest
from lakeland import LAKES, UNKNOWN, article, infobox, new_facts, turtle

import factmill
from factmill.model.errors import FactmillError

SOME = LAKES[:15]
BLANK = [lake for lake in SOME if lake in UNKNOWN]
KETTLES = [(f"{lake.name} Kettle", f"KT-{7000 + 13 * n}", 20 + 7 * n) for n, lake in enumerate(SOME)]


def catalogue(more=""):
    """It has twelve kettles, and the price of the first eight."""
    rows = [
        f"{name},{sku},{price if n < 8 else ''}{',' * bool(more)}"
        for n, (name, sku, price) in enumerate(KETTLES[:12])
    ]
    return "\n".join([f"name,sku,price{more}", *rows])


def values_of(found, property):
    return sorted(value for (_, name), own in found.items() if name == property for value in own)


def german_pages():
    return {
        lake.name: article(
            f"Lake {lake.name}",
            infobox(
                {"Tiefe": f"{lake.depth} (1990)", "Lage": f"{lake.region}, am Meer", "Fähren": lake.area}
            ),
            "de",
        )
        for lake in SOME
    }


def test_a_label_that_is_a_propertys_name_works_from_one_page(tmp_path):
    lake = BLANK[0]
    html = article(f"Lake {lake.name}", infobox({"Depth": lake.depth, "Region": lake.region, "Ferries": 4}))
    found = new_facts(tmp_path, turtle(), {"a": html})
    assert found == {
        (f"Lake_{lake.name}", "depth"): {str(lake.depth)},
        (f"Lake_{lake.name}", "region"): {lake.region},
    }


def test_labels_in_any_language_are_learned_over_all_pages(tmp_path):
    found = new_facts(tmp_path, turtle(), german_pages())
    assert found == {
        (f"Lake_{lake.name}", name): {str(value)}
        for lake in BLANK
        for name, value in (("depth", lake.depth), ("region", lake.region))
    }
    run = factmill.Run(tmp_path / "out")
    claim = next(claim for claim in run.claims().to_pylist() if claim["rule"] == "key-value (Tiefe)")
    assert (claim["scope"], claim["found"][-6:]) == ("1990", "(1990)")
    assert claim["locator"]
    assert claim["excerpt"]


def test_a_person_can_edit_what_was_learned(tmp_path):
    new_facts(tmp_path, turtle(), german_pages())
    file = tmp_path / "out" / "learned" / "records.toml"
    text = file.read_text().replace('"http://lakeland.example/region"', '""')
    file.write_text(
        text.replace(
            "\n[[site.group.field]]",
            '\n[[site.group.field]]\nfield = "Fähren"\nproperty = "dbo:ferries"\n\n[[site.group.field]]',
            1,
        )
    )
    found = new_facts(tmp_path, turtle(), german_pages())
    assert {name for _, name in found} == {"depth", "ferries"}

    file.write_text(text.replace("property =", "proprety =", 1))
    with pytest.raises(FactmillError, match=r"records\.toml.*proprety"):
        new_facts(tmp_path, turtle(), german_pages())


def test_a_disambiguation_page_has_no_subject(tmp_path):
    body = '<div id="disambigbox"></div>' + infobox({"Depth": 33, "Region": "Norrow"})
    assert new_facts(tmp_path, turtle(), {"a": article(f"Lake {BLANK[0].name}", body)}) == {}


def listed(heading, names):
    return f"<h2>{heading}</h2><ul>{''.join(f'<li>{name}, worth a visit</li>' for name in names)}</ul>"


def test_known_members_show_that_a_lists_items_point_to_the_subject(tmp_path):
    own = [lake for lake in LAKES if lake.region == "Norrow"]
    others = [f"Lake {lake.name}" for lake in UNKNOWN if lake not in own]
    body = listed("Waters", [f"Lake {lake.name}" for lake in own]) + listed("See also", others)
    found = new_facts(tmp_path, turtle(), {"a": article("Norrow", body)})
    assert found == {(f"Lake_{lake.name}", "region"): {"Norrow"} for lake in own if lake in UNKNOWN}


def test_known_members_show_that_the_subject_points_to_a_lists_items(tmp_path):
    feeds = [
        f"<{LAKES[n].iri}> :inflow <{other.iri}> ." for n in (1, 2, 4) for other in LAKES[10 * n : 10 * n + 5]
    ]
    body = listed("Fed by", [f"Lake {lake.name}" for lake in LAKES[10:17]])
    found = new_facts(tmp_path, turtle(more="\n".join(feeds)), {"a": article(f"Lake {LAKES[1].name}", body)})
    assert found == {(f"Lake_{LAKES[1].name}", "inflow"): {f"Lake_{lake.name}" for lake in LAKES[15:17]}}


def listing(kettles):
    cards = "".join(
        f'<li class="card"><h3><a href="https://shop.example/p/{sku}">{name}</a></h3>'
        f'<span class="sku">{sku}</span> <span class="price">£{price}</span></li>'
        for name, sku, price in kettles
    )
    return shop_page("Kettles", f"<ul>{cards}</ul>", f"all/{kettles[0][1]}")


def shop_page(title, body, path):
    return article(title, f'<link rel="canonical" href="https://shop.example/{path}">{body}')


def test_listing_pages_fill_a_catalogue_and_add_to_it(tmp_path):
    found = new_facts(tmp_path, catalogue(), {f"list{n}": listing(KETTLES[n::3]) for n in range(3)})
    assert values_of(found, "price") == sorted(str(price) for _, _, price in KETTLES[8:])
    assert values_of(found, "label") == sorted(name for name, _, _ in KETTLES[12:])
    claims = factmill.Run(tmp_path / "out").claims().to_pylist()
    assert {claim["locator"][:7] for claim in claims} == {"xpath=/"}


def test_a_cards_link_joins_it_to_its_detail_page_which_fills_an_empty_column(tmp_path):
    pages = {"list": listing(KETTLES)}
    for n in (0, 1, 13):
        specifications = infobox({"Colour": f"shade {n}", "Delivery": "two days"})
        pages[f"p{n}"] = shop_page(f"Our model number {n}", specifications, f"p/{KETTLES[n][1]}")
    found = new_facts(tmp_path, catalogue(",colour"), pages)
    assert values_of(found, "colour") == ["shade 0", "shade 1", "shade 13"]
    (new,) = (subject for (subject, _), own in found.items() if own == {"shade 13"})
    assert found[new, "label"] == {KETTLES[13][0]}


def product(name, sku, price, **more):
    item = {"@context": "https://schema.org", "@type": "Product", "name": name, "sku": sku, **more}
    item["offers"] = {"@type": "Offer", "price": str(price), "priceCurrency": "GBP"}
    return article("Shop", f'<script type="application/ld+json">{json.dumps(item)}</script>')


def test_one_markup_item_is_joined_by_its_identifier_and_the_rest_keeps_its_terms(tmp_path):
    _, sku, price = KETTLES[9]
    found = new_facts(tmp_path, catalogue(), {"a": product("A fine kettle", sku, price, color="red")})
    assert len({subject for subject, _ in found}) == 1
    assert (values_of(found, "price"), values_of(found, "color")) == ([str(price)], ["red"])


def test_a_namesake_with_another_identifier_is_another_entity(tmp_path):
    pages = {str(n): product(*kettle) for n, kettle in enumerate(KETTLES[:8])}
    found = new_facts(tmp_path, catalogue(), pages | {"other": product(KETTLES[9][0], "KT-9999", 500)})
    (subject,) = (subject for (subject, name), own in found.items() if (name, own) == ("price", {"500"}))
    assert found[subject, "label"] == {KETTLES[9][0]}


def test_markup_is_mapped_by_a_declared_equivalent(tmp_path):
    kb = turtle(
        more=":depth <http://www.w3.org/2002/07/owl#equivalentProperty> <https://schema.org/height> ."
    )
    item = {"@context": "https://schema.org", "@type": "Lake", "name": f"Lake {BLANK[0].name}", "height": 70}
    html = article("Waters", f'<script type="application/ld+json">{json.dumps(item)}</script>')
    found = new_facts(tmp_path, kb, {"a": html})
    assert found[f"Lake_{BLANK[0].name}", "depth"] == {"70"}
    assert not values_of(found, "height")


def test_a_huge_infobox_still_gives_its_first_fields(tmp_path):
    rows = {"Depth": 70} | {f"Remark {n}": "none to speak of" for n in range(900)}
    found = new_facts(tmp_path, turtle(), {"a": article(f"Lake {BLANK[0].name}", infobox(rows))})
    assert found == {(f"Lake_{BLANK[0].name}", "depth"): {"70"}}
    assert "at most 500 of its fields" in (tmp_path / "out/rejects.jsonl").read_text()


@pytest.mark.parametrize(
    ("limit", "most", "said"),
    [
        ("extractors.records.page_records.MOST_RECORDS", 10, "only the first 10 records of a list were read"),
        ("pages.regions.MOST_ELEMENTS", 60, "only its tables and its first 60 elements were read"),
    ],
)
def test_a_listing_that_is_cut_short_is_named_in_the_rejects(tmp_path, monkeypatch, limit, most, said):
    monkeypatch.setattr(f"factmill.{limit}", most)
    assert values_of(new_facts(tmp_path, catalogue(), {"all": listing(KETTLES)}), "price")
    assert said in (tmp_path / "out/rejects.jsonl").read_text()


@pytest.mark.parametrize("tail", [", and 2 more", "<br>3 more credits »", ' | <a href="/all">See all</a>'])
def test_a_sign_that_a_list_goes_on_is_no_value(tmp_path, tail):
    keepers = {lake.name: f"Ann {lake.name}by" for lake in SOME}
    rows = [f"Lake {name},{keeper * (n < 12)}" for n, (name, keeper) in enumerate(keepers.items())]
    (tmp_path / "lakes.csv").write_text("\n".join(["name,keeper", *rows]))
    for n, (name, keeper) in enumerate(keepers.items()):
        box = infobox({"Keeper": keeper + tail * (n == 14), "Ferries": n})
        (tmp_path / f"{n}.html").write_text(article(f"Lake {name}", box), "utf-8")
    (tmp_path / "factmill.toml").write_text(
        'kb = "lakes.csv"\n[[source]]\ninputs = "*.html"\nextractors = ["records"]\n'
    )
    claims = factmill.run(tmp_path / "factmill.toml", workers=0).claims().to_pylist()
    assert {c["object"] for c in claims if c["predicate"].endswith("keeper")} == set(keepers.values())


def test_a_number_with_the_propertys_unit_outranks_a_bare_one_before_it(tmp_path):
    kb = turtle([], f"@prefix dt: <{lakeland.METRE.removesuffix('metre')}> .")
    for lake in SOME:
        depth = "" if lake in UNKNOWN else f'; :depth "{lake.depth}"^^dt:metre'
        kb += f'\n<{lake.iri}> a :Lake; rdfs:label "Lake {lake.name}"@en{depth} .'
    boxes = {lake.name: infobox({"Depth": f"7 soundings, {lake.depth} m", "Ferries": 2}) for lake in SOME}
    found = new_facts(tmp_path, kb, {name: article(f"Lake {name}", box) for name, box in boxes.items()})
    assert values_of(found, "depth") == sorted(str(lake.depth) for lake in BLANK)


def test_a_period_that_goes_on_has_no_end_though_the_kb_gives_others_their_start(tmp_path):
    wrong = [
        f'<{lake.iri}> :surveyEndYear "{lake.surveyed}"^^xsd:gYear .' for lake in SOME if lake not in UNKNOWN
    ]
    kb = turtle(more="\n".join(["@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .", *wrong]))
    boxes = {lake.name: infobox({"Survey": f"{lake.surveyed}–present", "Depth": lake.depth}) for lake in SOME}
    found = new_facts(tmp_path, kb, {name: article(f"Lake {name}", box) for name, box in boxes.items()})
    assert values_of(found, "depth") and not values_of(found, "surveyEndYear")


def test_items_under_an_inner_heading_with_its_own_meaning_are_not_the_outer_ones(tmp_path):
    facts, pages, stated = [], {}, set()
    for n in (1, 2, 4):
        lake, inflows, former = LAKES[n], LAKES[10 * n : 10 * n + 7], LAKES[10 * n + 7 : 10 * n + 10]
        facts += [f"<{lake.iri}> :inflow <{other.iri}> ." for other in inflows[:6]]
        facts += [f"<{lake.iri}> :formerInflow <{other.iri}> ." for other in former]
        body = listed("Inflows", [f"Lake {one.name}" for one in inflows])
        body += listed("Former inflows", [f"Lake {one.name}" for one in former]).replace("h2", "h3")
        pages[lake.name] = article(f"Lake {lake.name}", body)
        stated |= {one.iri for one in inflows}
    new_facts(tmp_path, turtle(more="\n".join(facts)), pages)
    claims = factmill.Run(tmp_path / "out").claims().to_pylist()
    assert {claim["object"] for claim in claims if claim["predicate"].endswith("/inflow")} == stated


def read_boxes(folder, more, rows):
    """`rows` gives a lake's further rows, or another depth."""
    boxes = {lake.name: infobox({"Depth": lake.depth, "Region": lake.region} | rows(lake)) for lake in SOME}
    pages = {name: article(f"Lake {name}", box) for name, box in boxes.items()}
    return new_facts(folder, turtle(more=more), pages)


@pytest.mark.parametrize(
    ("later", "end"),
    [(", 2012-Present", []), ("<br>2001–2004<br>2005–2007<br>2009–present", []), ("<br>2011–2014", ["2014"])],
)
def test_of_several_periods_the_last_has_the_end(tmp_path, later, end):
    year = "<http://www.w3.org/2001/XMLSchema#gYear>"
    ends = [f'<{lake.iri}> :surveyEndYear "{lake.surveyed}"^^{year} .' for lake in SOME if lake not in BLANK]

    def rows(lake):
        return {"Survey": f"{lake.surveyed - 9}–{lake.surveyed}{later * (lake == BLANK[0])}"}

    found = read_boxes(tmp_path, "\n".join(ends), rows)
    assert values_of(found, "surveyEndYear") == sorted([*end, *(str(lake.surveyed) for lake in BLANK[1:])])


def test_the_figure_of_the_smallest_part_is_not_that_of_the_whole(tmp_path):
    found = read_boxes(
        tmp_path, "", lambda lake: {"Depth": "Lowest: East Bay, 31"} if lake == BLANK[0] else {}
    )
    assert values_of(found, "depth") == sorted(str(lake.depth) for lake in BLANK[1:])


def test_none_is_nobodys_code(tmp_path):
    codes = " ".join(f'<{lake.iri}> :code "{lake.name.lower()}" .' for lake in SOME if lake not in BLANK)
    found = read_boxes(
        tmp_path,
        codes,
        lambda lake: {"Code": "none<br>see the map" if lake == BLANK[0] else lake.name.lower()},
    )
    assert values_of(found, "code") == sorted(lake.name.lower() for lake in BLANK[1:])


@pytest.mark.parametrize(("label", "count"), [("Inflow", 1), ("Inflow&nbsp;of", 0)])
def test_a_label_that_turns_a_property_around_does_not_state_it(tmp_path, label, count):
    known = [lake for lake in SOME if lake not in BLANK]
    inflows = {lake: LAKES[20 + n] for n, lake in enumerate(known)}
    facts = " ".join(f"<{lake.iri}> :inflow <{other.iri}> ." for lake, other in inflows.items())

    def rows(lake):
        return {"Inflow": f"Lake {inflows[lake].name}"} if lake in inflows else {}

    odd = {label: f"Lake {LAKES[20].name}"}
    found = read_boxes(tmp_path, facts, lambda lake: odd if lake == BLANK[0] else rows(lake))
    assert len(values_of(found, "inflow")) == count


@pytest.mark.parametrize("html", ['<a href="{}">UTC</a>-6', '<a href="{}">UTC−6</a>'])
def test_a_link_that_explains_a_part_of_a_name_is_not_the_value(tmp_path, html):
    utc, address = (
        "http://dbpedia.org/resource/Universal_Time",
        "https://en.wikipedia.org/wiki/Universal_Time",
    )
    facts = [f"<{lake.iri}> :zone <{utc}> ." for lake in SOME if lake not in BLANK]
    facts.append(f'<{utc}> rdfs:label "Universal Time"@en .')

    def rows(lake):
        return {"Zone": (html if lake == BLANK[0] else '<a href="{}">UTC</a>').format(address)}

    assert values_of(read_boxes(tmp_path, "\n".join(facts), rows), "zone") == [utc] * (len(BLANK) - 1)
