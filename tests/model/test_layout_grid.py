import gzip
import json
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.model.context import Context
from factmill.pages.tables.excerpt import excerpts, from_excerpt
from factmill.pages.tables.reader import read_tables, table_from_rows
from factmill.sources.html import html_document


def tables(markup, context=None, **fields):
    return list(read_tables(html_document("page", markup, **fields), context))


def places(rows):
    return [(c.row, c.col, c.rowspan, c.colspan) for c in tables(f"<table>{rows}</table>")[0].grid.cells]


def cell(content, before="", **fields):
    return tables(f"{before}<table><tr><td>{content}</table>", **fields)[0].grid.cells[0]


def test_a_cell_is_placed_after_those_that_reach_into_its_row():
    rows = "<tr><td rowspan=2 colspan=2>a<td>b<tr><td>c<tr><td>d"
    assert places(rows) == [(0, 0, 2, 2), (0, 2, 1, 1), (1, 2, 1, 1), (2, 0, 1, 1)]


@pytest.mark.parametrize(
    ("given", "span"), [("2 data-sort-value=", 2), ("2px", 2), (" +2", 2), ("x", 1), ("-2", 1), ("0", 1)]
)
def test_junk_spans_are_read_by_their_leading_digits(given, span):
    assert places(f'<tr><td colspan="{given}">a<td>b')[1] == (0, span, 1, 1)


def test_a_rowspan_ends_with_its_row_group():
    rows = "<tbody><tr><td rowspan=0>a<td rowspan=9>b<tr><td>c<tbody><tr><td>d"
    assert places(rows) == [(0, 0, 2, 1), (0, 1, 2, 1), (1, 2, 1, 1), (2, 0, 1, 1)]


def test_the_foot_is_drawn_last_and_hidden_cells_take_no_room():
    [table] = tables("<table><tfoot><tr><td>z<tbody><tr hidden><td>x<tr><td style='display:none'>y<td>a")
    assert [(c.row, c.col, c.text) for c in table.grid.cells] == [(0, 0, "a"), (1, 0, "z")]


def test_a_span_of_a_million_columns_is_clamped():
    assert places("<tr><td colspan=1000000>a<td>b")[1] == (0, 1000, 1, 1)


@pytest.mark.parametrize(
    ("huge", "reason"),
    [
        ("<table>" + f"<tr>{'<td colspan=1000>a' * 100}" * 100 + "</table>", "500,000 positions"),
        ("<table><tr><td>" * 18 + "a" + "</table>" * 18, "nested more than 16"),
    ],
)
def test_a_table_past_the_limits_is_rejected_and_the_next_is_read(huge, reason):
    context = Context()
    found = tables(huge + "<table><tr><th>A<th>B<tr><td>1<td>2</table>", context)
    assert found[0].kind == "rejected"
    assert found[-1].values(1) == ["2"]
    assert [(problem.place, reason in problem.reason) for problem in context.problems] == [("table 0", True)]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<span class="sortkey">0007</span>7', "7"),
        ('<span style="DISPLAY: none">Reyes, Ada</span>Ada Reyes', "Ada Reyes"),
        ('<span style="visibility:hidden">00<b style="visibility:visible">4</b></span>2', "42"),
        ('12<sup class="reference"><a href="#n">[1]</a></sup> km', "12 km"),
        ("a<br>b<ul><li>c<li>d</ul>e<p>f", "a\nb\nc\nd\ne\nf"),
        ("a\n  b&nbsp;c&shy;d<style>p{}</style><!-- x -->", "a b cd"),
        ("<pre>a\nb</pre>", "a\nb"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"),
        (
            '<span class="gone">x</span><span class="gone back">y</span><ul class="flat"><li>a <li>b</ul>',
            "y\na b",
        ),
        ("<span>" * 2000 + "deep", "deep"),
    ],
)
def test_only_displayed_text_is_read(content, text):
    sheet = ".gone.back{display:inline} .gone,p:unknown{} .gone{display:none} .flat li{display:inline}"
    assert cell(content, f"<style>{sheet}</style>").text == text


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("1,234<sup>2</sup>", "1,234"),
        ("12 km<sup>2</sup>", "12 km²"),
        ("10<sup>−3</sup>", "10⁻³"),
        ("1<sup>st</sup>", "1st"),
        ("<s>5</s> 6", "6"),
        ("<ul><li style=display:inline>Rock <li style=display:inline>Pop</ul>", "Rock\nPop"),
        ('<img alt="Yes">', "Yes"),
        ('<span class="flagicon"><img alt="Peru"></span>', ""),
    ],
)
def test_raised_marks_and_struck_text_are_no_part_of_a_value(content, value):
    assert cell(content).value == value


def test_links_have_titles_unless_they_are_red_flags_or_foreign():
    content = """<span class="flagicon"><a href="/wiki/Peru"><img></a></span>
        <a href="/wiki/Lago_d%27Orta#Storia">Orta</a> <a rel="mw:WikiLink" href="./AC/DC"><i>AC/DC</i></a>
        <a class="new" href="/w/index.php?title=X&redlink=1">X</a> <a href="https://example.org/wiki/Y">Y</a>"""
    links = cell(content, url="https://it.wikipedia.org/wiki/Z").links
    assert [(link.title, link.lang) for link in links] == [("Lago d'Orta", "it"), ("AC/DC", "it"), ("", "")]
    assert cell('<a href="/wiki/Y">Y</a>', url="https://fans.example/wiki/Z").links[0].title == ""


@pytest.mark.parametrize(
    "heading",
    [
        '<h{0}><span class="mw-headline">{1}</span><span class="mw-editsection">[edit]</span></h{0}>',
        '<div class="mw-heading"><h{0}>{1}</h{0}><span class="mw-editsection">[edit]</span></div>',
        '<section data-mw-section-id="1"><h{0} id="x">{1}</h{0}>',
    ],
)
def test_the_section_path_is_the_same_under_each_heading_markup(heading):
    headings = "".join(heading.format(*h) for h in [(2, "Old"), (3, "Gone"), (2, "Results"), (4, "Senate")])
    [table] = tables(f"{headings}<table><caption>By party</caption><tr><td>a</table>")
    assert (table.grid.section, table.grid.caption) == (("Results", "Senate"), "By party")


def test_hidden_and_nested_tables_keep_their_place_in_the_numbering():
    found = tables("<div hidden><table></table></div><table><tr><td><table><tr><td>a</table></table>")
    assert [(table.index, table.grid.cells[0].text) for table in found] == [(1, "a"), (2, "a")]


def test_a_long_table_is_kept_in_excerpts_that_each_have_the_headers():
    table = table_from_rows([["Name", "Size"], *([f"lake {n}", str(n)] for n in range(1, 700))])
    kept = dict(excerpts(table, {1: "urn:size"}))
    second = from_excerpt(kept["table=0;from=500"])
    assert second.columns == table.columns
    assert second.rows == table.rows[499:]


CELLS = st.builds(
    "<{} rowspan={} colspan={}>{}".format,
    st.sampled_from(["td", "th"]),
    st.sampled_from([1, 1, 1, 2, 0]),
    st.sampled_from([1, 1, 1, 2, 4]),
    st.sampled_from(["", "7", "1999", "Total", "Name", "<b>Lake</b>", "<a href='/wiki/A'>A</a>", "—"]),
)


@given(st.lists(st.lists(CELLS, max_size=5), max_size=7))
def test_any_data_table_comes_back_from_its_excerpt(rows):
    [table] = tables("<table>" + "".join("<tr>" + "".join(row) for row in rows))
    assert all(len(row.cells) == len(table.columns) for row in table.rows)
    for _, excerpt in excerpts(table, {}) if table.is_data else ():
        again = from_excerpt(json.loads(json.dumps(excerpt)))
        assert (again.columns, again.rows) == (table.columns, table.rows)


def test_real_pages_are_read_as_the_browser_showed_them(data):
    with gzip.open(data / "tables/pages.jsonl.gz") as lines:
        pages = [json.loads(line) for line in islice(lines, 0, None, 10)]
    found = {(p["id"], t.index): t.grid for p in pages for t in tables(p["html"], url=p["url"] or "")}
    with gzip.open(data / "tables/grids.jsonl.gz") as lines:
        ids = {page["id"] for page in pages}
        grids = [grid for grid in map(json.loads, lines) if grid["page"] in ids]
    assert len(grids) > 100
    for gold in grids:
        grid = found[gold["page"], gold["index"]]
        assert list(grid.section) == gold["section"]
        assert [[c.row, c.col, c.rowspan, c.colspan, c.text] for c in grid.cells] == [
            [*c[:4], c[5]] for c in gold["cells"]
        ]
