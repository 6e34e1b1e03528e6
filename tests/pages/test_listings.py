"""Listing pages, and the `records` command."""

import csv
import json

import pytest
import turbohtml

from factmill.pages import regions
from factmill.pages.blocks import find_blocks
from factmill.sources.html import html_document

NAMES = [
    f"{wood} {thing}" for wood in ("Oak", "Elm", "Birch") for thing in ("table", "lamp", "chair", "desk")
]
MENU = "<nav><ul>" + "".join(f'<li><a href="/c/{n}">Room {n}</a>' for n in range(30)) + "</ul></nav>"


def card(n, price=None):
    price = price or f'<span class="amount">${n + 10}.50</span>'
    badge = '<span class="badge">New</span>' * (n % 5 == 0)
    return (
        f'<div class="card item-{n + 100}">{badge}<h3><a href="/p/{n}">{NAMES[n]}</a></h3>'
        f'<p class="sku">SKU: K{n}77</p><div class="price">{price}</div><button>Add</button></div>'
    )


def markup(body):
    return f"<html lang=en><title>Furniture</title>{MENU}<main><h1>Furniture</h1>{body}</main>"


def main_records(body):
    blocks = find_blocks(html_document("page", markup(body), url="https://shop.example/all"), "listing")
    return [record for block in blocks if block.main for record in block.records]


def column(records, name):
    return [field.text if (field := record.field(name)) else None for record in records]


def names(records):
    return column(records, records[0].name)


def test_cards_in_rows_and_sections_are_one_list_with_optional_fields_in_place():
    rows = ["<div class=row>" + "".join(map(card, range(n, n + 3))) + "</div>" for n in range(0, 12, 3)]
    records = main_records(
        f"<section><h2>Hall</h2>{''.join(rows[:2])}</section><section><h2>Den</h2>{''.join(rows[2:])}"
    )
    assert names(records) == NAMES
    assert column(records, "SKU") == [f"K{n}77" for n in range(12)]
    assert column(records, "badge") == ["New" if n % 5 == 0 else None for n in range(12)]
    assert (records[7].link, records[7].heading) == ("https://shop.example/p/7", "Den")


def test_records_may_span_siblings_and_share_a_text():
    body = "".join(
        f"<h2><a href=/p/{n}>{name}</a></h2><p>Made {1990 + n} | Lot {n}</p>" for n, name in enumerate(NAMES)
    )
    records = main_records(f"<p>Our stock.</p>{body}")
    assert names(records) == NAMES
    assert column(records, "p (part 2)") == [f"Lot {n}" for n in range(12)]


def test_a_price_is_whole_and_the_struck_out_one_is_no_value():
    def price(n):
        now = f"<span class=amount><span>$</span>{n + 10}<sup>.50</sup></span>"
        return now if n % 3 else f"<del>${n + 90}.00</del> <ins>{now}</ins>"

    records = main_records("".join(card(n, price(n)) for n in range(12)))
    assert column(records, "amount") == [f"${n + 10}.50" for n in range(12)]
    assert not any("9" in field.text and ".00" in field.text for record in records for field in record.fields)


def test_a_detail_page_with_related_products_has_no_main_list():
    about = "<p>" + "A sturdy table of oiled oak for six people. " * 30 + "</p>"
    specifications = "<dl><dt>Width<dd>2 m<dt>Depth<dd>1 m<dt>Weight<dd>40 kg</dl>"
    assert not main_records(
        f"{about}{specifications}<h2>Related</h2><div>{''.join(map(card, range(8)))}</div>"
    )


def test_an_article_is_not_a_list_of_paragraphs():
    assert not main_records("".join(f"<p>{'Wood moves with the seasons. ' * (n + 4)}</p>" for n in range(20)))


@pytest.mark.parametrize(
    "body", ["<div>" * 3000 + "a: b", "<ul>" + "<li><b>a:</b> b" * 5000, "<dl><dt><dd>", ""]
)
def test_odd_pages_are_read_within_bounds(body, monkeypatch):
    monkeypatch.setattr(regions, "MOST_ELEMENTS", 1000)
    blocks = find_blocks(html_document("page", body))
    assert sum(1 for block in blocks for _ in block.fields()) <= 2000


def test_the_command_gives_the_pages_of_a_site_the_same_columns(cli, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    (site / "1.html").write_text(markup("".join(map(card, range(6)))))
    (site / "2.html").write_text(markup("".join(map(card, (6, 7, 8, 9, 11)))).replace("Birch desk", "=1+1"))
    assert cli("records", site, "-o", tmp_path / "all.csv").code == 0
    with (tmp_path / "all.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["h3"] for row in rows] == [*NAMES[:10], "'=1+1"]
    assert len({row["group"] for row in rows}) == 1
    assert all(row["SKU"] and row["amount"] for row in rows)


def test_every_xpath_leads_to_its_value(cli, tmp_path):
    table = "<table><tr><th>Width<td>2 m<tr hidden><th>Old<td>x<tr><th>Depth<td>1 m</table>"
    (tmp_path / "a.html").write_text(html := markup("".join(map(card, range(12))) + table))
    records = [json.loads(line) for line in cli("records", tmp_path / "a.html").out.splitlines()]
    assert [record["main"] for record in records] == [True] * 12 + [False]
    tree = turbohtml.parse(html)
    for value in (value for record in records for own in record["values"].values() for value in own):
        (found,) = tree.xpath(value["xpath"])
        assert value["value"] in found.text
