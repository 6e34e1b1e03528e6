"""Key-value blocks, lists under headings and the clues to a page's subject."""

import pytest

from factmill.pages.blocks import find_blocks
from factmill.pages.subject import page_subject
from factmill.sources.html import html_document

WIKI = "https://en.wikipedia.org/wiki/Tarnby"


def page(body, url=WIKI, head=""):
    return html_document("page", f"<html lang=en><head>{head}</head><body>{body}", url=url)


def fields(document, kind="key-value"):
    blocks = [block for block in find_blocks(document, kind) if block.about_page]
    return {field.column: field.text for block in blocks for field in block.fields()}


INFOBOX = """<table class="infobox"><tr><th colspan=2>Tarnby
<tr><td colspan=2><img src=a.png><br>The harbour in winter
<tr><td colspan=2><table><tr><td><img width=99><br>Flag<td><img width=99><br><b>Seal</b></table>
<tr><td colspan=2>Motto: Onward
<tr><th>Twin towns<td><a href="/wiki/Ely">Ely</a> (1990)<br>Nowhere<br><a href="/wiki/Hove">Hove</a>
<tr><th colspan=2>Area<tr><th>• Total<td>12 km<sup>2</sup><tr><th>• Land<td>10 km<sup>2</sup>
<tr><th>Elevation<td>31 m<sup class=reference>[1]</sup>
<tr><th>Population (2010)<td><tr><th>• Total<td>4,200
<tr><th colspan=2>Website<tr><td colspan=2>tarnby.example</table>"""


def test_an_infobox_has_its_headings_in_its_labels():
    assert fields(page(INFOBOX)) == {
        "Motto": "Onward",
        "Twin towns": "Ely (1990)\nNowhere\nHove",
        "Area / Total": "12 km²",
        "Area / Land": "10 km²",
        "Elevation": "31 m",
        "Population / Total": "4,200",
        "Website": "tarnby.example",
    }


def test_a_value_keeps_its_lines_links_year_and_place():
    (block,) = find_blocks(page(INFOBOX), "key-value")
    (record,) = block.records
    lines = record.field("Twin towns").lines()
    assert [[link.title for link in line.links] for line in lines] == [["Ely"], [], ["Hove"]]
    assert record.field("Population / Total").path == ("Population (2010)", "Total")
    assert lines[0].locator == "table=0;row=4;col=1"
    assert block.title == "Tarnby"


def test_a_later_infobox_about_something_else_is_not_about_the_page():
    station = '<table class="infobox"><caption>Quay Road station</caption><tr><th>Opened<td>1880</table>'
    assert "Opened" not in fields(page(f"{INFOBOX}<h2>Transport</h2>{station}"))


@pytest.mark.parametrize(
    "block",
    [
        "<dl><dt>Weight<dd>3 kg<dt>Colour<dd>Red</dl>",
        "<ul><li><b>Weight:</b> 3 kg<li><b>Colour</b>: Red</ul>",
        "<p>Weight: 3 kg<br>Colour: Red</p>",
        "<p><b>Weight:</b> 3 kg | <b>Colour:</b> Red</p>",
        "<div><div>Weight:</div><div>3 kg</div><div>Colour:</div><div>Red</div></div>",
        "<div><p><span class=spec-name>Weight</span><span>3 kg</span><p><b>Colour</b><span>Red</span></div>",
        "<table><tr><th>Weight<td>3 kg<tr><th>Colour<td>Red</table>",
    ],
)
def test_labels_and_values_are_found_in_any_markup(block):
    document = page(
        f"<h1>Lamp</h1>{block}<p>We say this: it is a fine lamp.</p>", "https://shop.example/lamp"
    )
    assert fields(document) == {"Weight": "3 kg", "Colour": "Red"}


def test_the_labels_of_reviews_and_menus_say_nothing_of_the_page():
    reviews = "".join(f"<div><p><b>By:</b> User {n}</p><p><b>Stars:</b> {n}</p></div>" for n in range(4))
    menu = "<footer><dl><dt>Phone<dd>555 0100</dl></footer>"
    assert fields(page(f"<h1>Lamp</h1>{reviews}{menu}", "https://shop.example/lamp")) == {}


def test_lists_have_their_headings_and_navigation_gives_nothing():
    item = '<li><a href="/wiki/{0}">{0}</a>'.format
    document = page(
        f"<nav><h2>Menu</h2><ul>{item('Home')}</ul></nav>"
        f"<h2>Tributaries</h2><h3>Left</h3><ul>{item('Ash')}<ul>{item('Beck')}</ul>{item('Cam')}</ul>"
        f"<h2>See also</h2><ul>{item('Rivers')}</ul>"
        f"<h2>Sources</h2><ol class=references>{item('Atlas')}</ol>"
        '<h2>Sites</h2><ul><li><a href="https://other.example/">Anglers</a></ul>'
    )
    assert fields(document, "list") == {"Tributaries / Left": "Ash\nCam", "Tributaries / Left / Ash": "Beck"}


def test_the_subject_is_named_without_the_site():
    head = '<title>Oak Lamp | Brightshop</title><link rel=canonical href="/p/7">'
    subject = page_subject(
        page("<h1>Brightshop</h1><h1>Oak Lamp</h1>", "https://brightshop.example/p/7?x=1", head)
    )
    assert subject.names == ("Oak Lamp",)
    assert subject.addresses == ("https://brightshop.example/p/7?x=1", "https://brightshop.example/p/7")
    assert not subject.is_index


@pytest.mark.parametrize(
    ("url", "body", "kind"),
    [
        (WIKI, "<table id=disambigbox></table>", "disambiguation"),
        ("https://de.wikipedia.org/wiki/Liste_der_Seen", "", "list"),
        ("https://shop.example/search?q=lamp", "", "search"),
        ("https://shop.example/lamp-7?q=lamp", "", "entity"),
        ("https://shop.example/", "", "home"),
    ],
)
def test_pages_without_one_subject_are_known(url, body, kind):
    assert page_subject(page(body, url)).kind == kind


@pytest.mark.parametrize("query", ["oldid=601797427", "curid=12"])
def test_a_permanent_link_without_a_title_is_about_the_article_that_the_page_names(query):
    head = "<title>Tarn Water - Wikipedia, the free encyclopedia</title>"
    document = page("", f"https://en.wikipedia.org/w/index.php?{query}", head)
    assert page_subject(document).wiki == ("en", "Tarn Water")
    assert page_subject(page("", f"{document.url}&action=history", head)).wiki is None
