"""Wrappers written by hand, clean-up steps, XPaths, `sites nodes`, scoring, and floors on real sites."""

import json
import tarfile

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from factmill.extractors.sites.cleanup import Cleanup, clean
from factmill.extractors.sites.columns import quoted
from factmill.extractors.sites.nodes import page_nodes
from factmill.extractors.sites.reading import matches
from factmill.extractors.sites.wrapper import Path, Rule, Site, Wrapper, parse_wrapper, wrapper_text
from factmill.report.score.sites import answer, key, score
from factmill.sources.html import html_document

PAGE = "<title>Orvin</title><h1>Lake <b>Orvin</b></h1><p>Depth: 41 m</p><script>var x</script><p>=1+1</p>"
RULE = "[[site]]\n[[site.rule]]\nattribute = 'depth'\n"

texts = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1, max_size=12)
tags = st.sampled_from(["div", "p", "b", "td", "table", "li", "svg", "fb:like", "script", "a"])
markup = st.recursive(
    st.sampled_from(["one", " two ", "<br>", "<!--c-->", "&nbsp;", "<meta itemprop=n content=3>"]),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag}>", tags, st.lists(inner, max_size=4)
    ),
)


@pytest.fixture
def page(tmp_path):
    (tmp_path / "orvin.html").write_text(PAGE)
    return tmp_path / "orvin.html"


@pytest.mark.parametrize(
    ("cleanup", "text", "values"),
    [
        (Cleanup(), ": 9780306406157 |", ("9780306406157",)),
        (Cleanup(), "-5", ("-5",)),
        (Cleanup(), "n/a", ()),
        (Cleanup(prefix="Phone:"), "Phone:", ()),
        (Cleanup(before=("; ", " (")), "Heron Press (May 2, 2010)", ("Heron Press",)),
        (Cleanup(after=(" - ",)), "Lake Orvin", ()),
        (Cleanup(find="date"), "Heron Press; 2nd edition (May 2, 2010)", ("May 2, 2010",)),
        (Cleanup(find="price"), "only 1.299,00 € today", ("1.299,00 €",)),
        (Cleanup(find="phone"), "since 2001-02-03: (415) 555-0134", ("(415) 555-0134",)),
        (Cleanup(split=", "), "Perch (river, lake), Pike", ("Perch (river, lake)", "Pike")),
        (Cleanup(pattern=r"#(\d+)"), "Ada Falk #20 and #7", ("20", "7")),
    ],
)
def test_clean_up_steps(cleanup, text, values):
    assert clean(cleanup, text) == values


@settings(max_examples=60)
@given(markup)
def test_each_nodes_xpath_selects_it(html):
    page = html_document("page", html)
    for node in page_nodes(page):
        assert [text for text, _, _ in matches(node.xpath, page)] == [node.text]


@settings(max_examples=60)
@given(texts)
def test_any_text_survives_in_an_xpath_and_in_the_file(text):
    assert turbohtml.parse("").xpath(f"string({quoted(text)})") == text
    path = Path(
        xpath=f"//b[.={quoted(text)}]", clean=Cleanup(prefix=text, before=(text, "[\n    ")), samples=[text]
    )
    site = Site(name=text, abstained={text: text}, rules=[Rule(attribute=text, xpath="//a", fallback=[path])])
    assert parse_wrapper(wrapper_text(Wrapper(sites=[site])), "w") == Wrapper(sites=[site])


def test_nodes_lists_visible_text_with_xpaths(cli, page):
    records = [json.loads(line) for line in cli("sites", "nodes", page).out.splitlines()]
    assert [record["text"] for record in records] == ["Orvin", "Lake", "Orvin", "Depth: 41 m", "=1+1"]
    assert records[3] == {
        "document": "orvin.html",
        "xpath": "/html/body/p[1]/text()[1]",
        "text": "Depth: 41 m",
    }


def test_a_wrapper_written_by_hand_needs_only_attributes_and_xpaths(cli, page, tmp_path):
    rules = (
        RULE
        + "xpath = '//p[1]/text()'\nclean.prefix = 'Depth:'\n"
        + "[[site.rule]]\nattribute = 'name'\nxpath = '//h1'"
    )
    (tmp_path / "w.toml").write_bytes(rules.replace("\n", "\r\n").encode("utf-8-sig"))
    assert json.loads(cli("sites", "extract", page, "--wrapper", tmp_path / "w.toml").out)["values"] == {
        "depth": [{"value": "41 m", "text": "Depth: 41 m", "xpath": "/html/body/p[1]/text()[1]"}],
        "name": [{"value": "Lake Orvin", "text": "Lake Orvin", "xpath": "/html/body/h1"}],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nnovel = true", "newer format"),
        ("", "holds no [[site]]"),
        (RULE + "xpath = '//p['", "is not an XPath"),
        (RULE + "xpath = 'nosuch(1)'", "nosuch"),
        (RULE + "xpth = '//p'", "did you mean 'xpath'"),
        (RULE + "xpath = '//p'\nclean.find = 'dates'", "did you mean 'date'"),
        (RULE + "xpath = '//p'\nclean.pattern = '('", "not a regular expression"),
        (RULE + "xpath = '//p'\nproperty = 'dbx:depth'", "unknown prefix"),
    ],
)
def test_a_faulty_wrapper_gets_one_line(cli, page, tmp_path, text, message):
    (tmp_path / "w.toml").write_text(text)
    outcome = cli("sites", "extract", page, "--wrapper", tmp_path / "w.toml")
    assert outcome.code == 1
    assert message in outcome.err


def test_a_page_scores_by_its_first_value_or_that_values_whole_node(tmp_path):
    found = {
        "a": [("Falk", "Falk #20")],
        "b": [("Wrong", "Wrong"), ("Ada", "Ada")],
        "c": [],
        "d": [("x", "x")],
    }
    gold = {"a": ["FALK &#35;20"], "b": ["Ada", "Bo"], "c": ["Cy"], "d": []}
    records = [
        {
            "document": f"site/{page}",
            "values": {"n": [{"value": value, "text": text} for value, text in each]},
        }
        for page, each in found.items()
    ]
    (tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = (json.dumps({"page": page, "values": {"n": values}}) for page, values in gold.items())
    (tmp_path / "gold.jsonl").write_text("\n".join(lines))
    assert score(tmp_path / "out.jsonl", tmp_path / "gold.jsonl") == [("n", 1, 3, 3), ("n (values)", 2, 4, 4)]


@pytest.mark.parametrize("site", ["auto-aol", "restaurant-fodors", "job-monster"])
def test_real_sites_are_read_from_their_peers_values(cli, data, tmp_path, site):
    with tarfile.open(data / "sites" / "gazetteers.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    pages, lists = data / "sites" / "pages" / f"{site}.tar.xz", tmp_path / "peer" / site.partition("-")[0]
    cli("sites", "learn", pages, "--gazetteers", lists, "-o", tmp_path / "w.toml")
    cli("sites", "extract", pages, "--wrapper", tmp_path / "w.toml", "-o", tmp_path / "out.jsonl")
    scores = score(tmp_path / "out.jsonl", data / "sites" / "gold" / f"{site}.jsonl")
    assert min(each.f1 for each in scores if each.expected) >= 0.8
    assert not any(each.found for each in scores if not each.expected)


@pytest.mark.parametrize(
    ("value", "node", "gold"),
    [
        ("$1.50", "$1.50", "$150"),
        ("WRONG", "Ardenmoor", "Ardenmoor"),
        ("20", "Falk #20", "Falk #20"),
        ("$1", "$1.50", "$1.50"),
        ("C", "C", "C++"),
    ],
)
def test_the_scorer_takes_no_wrong_value_for_a_right_one(value, node, gold):
    assert key(gold) not in answer({"value": value, "text": node})


PRICES = {"Oak Lamp": (24, 95), "Elm Desk": (310, 50), "Ash Stool": (45, 25), "Fir Bench": (72, 75)}


def prices_read(cli, tmp_path, markup, example, ending="jsonl"):
    """What a wrapper from three examples makes of the fourth page."""
    (tmp_path / "shop").mkdir()
    lines = []
    for number, (name, price) in enumerate(PRICES.items()):
        page = (
            f"<html lang=en><title>{name}</title><div class=main><h1>{name}</h1><p class=price>{markup}</p>"
        )
        (tmp_path / "shop" / f"{number}.html").write_text(page.format(*price, number))
        lines.append(
            {"page": f"{number}.html", "values": {"name": [name], "price": [example.format(*price)]}}
        )
    (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, lines[:3])))
    wrapper, output = tmp_path / "shop.toml", tmp_path / f"out.{ending}"
    cli("sites", "learn", tmp_path / "shop", "--examples", tmp_path / "examples.jsonl", "-o", wrapper)
    cli("sites", "extract", tmp_path / "shop" / "3.html", "--wrapper", wrapper, "-o", output)
    return output.read_text()


@pytest.mark.parametrize(
    "markup",
    [
        "<span>$</span>{0}<sup>{1}</sup>",
        "<del><b>$99{2}.00</b></del> <ins><b>${0}.{1}</b></ins>",
        "<b style='display:none'>$00{2}.00</b><b>${0}.{1}</b>",
    ],
)
def test_a_price_is_read_as_it_is_shown(cli, tmp_path, markup):
    values = json.loads(prices_read(cli, tmp_path, markup, "${0}.{1}"))["values"]
    assert [found["value"] for found in values["price"]] == ["$72.75"]


def test_a_dash_for_cents_shows_which_mark_groups_digits(cli, tmp_path):
    assert '/price> "72750"' in prices_read(cli, tmp_path, "€ {0}.{1}0,-", "€ {0}.{1}0,-", "nt")


def test_an_element_is_read_as_displayed_and_an_older_rule_keeps_its_hidden_texts():
    page = html_document("page", "<dd><span hidden>1000</span>1402</dd>")
    assert [text for text, _, _ in matches("//dd", page)] == ["1402"]
    assert [text for text, _, _ in matches("//dd//text()", page)] == ["1000", "1402"]
    assert [text for text, _, _ in matches("//dd//text()", page, shown=True)] == ["1402"]
