import pytest

from factmill.pages.tables.reader import read_tables, table_from_rows
from factmill.sources.html import html_document


def read(rows, attributes=""):
    return next(read_tables(html_document("page", f"<table {attributes}>{rows}</table>")))


def paths(table):
    return [column.path for column in table.columns]


def body(table):
    return [[cell.value if cell else "" for cell in row.cells] for row in table.rows]


def test_every_kind_of_row_gets_its_role():
    table = read("""
        <tr><th colspan=4>Council of Brindle
        <tr><th colspan=2 rowspan=2>Party<th colspan=2>Votes
        <tr><th>Number<th>%
        <tr><td colspan=4>North shore
        <tr><td bgcolor=red><td>Reed<td>120<td>60
        <tr><td colspan=4><hr>
        <tr><th colspan=2>Party<th>Number<th>%
        <tr><td colspan=4>South shore
        <tr><td colspan=2>Others<td>80<td>40
        <tr><td><td>Total<td>200<td>100
        <tr><td colspan=4>Source: the town clerk""")
    assert table.roles == [
        *("title", "header", "header", "group", "body", "divider", "repeated header", "group", "body"),
        *("total", "note"),
    ]
    assert table.title == "Council of Brindle"
    assert paths(table) == [("Party",), ("Votes", "Number"), ("Votes", "%")]
    assert body(table) == [["Reed", "120", "60"], ["Others", "80", "40"]]
    assert [row.group.text for row in table.rows] == ["North shore", "South shore"]


@pytest.mark.parametrize(
    "header", ["<td>Lake<td>Town", "<td><b>Lake</b><td><b>Town</b>", "<th>Lake<th>Town", "<td>Lake<th>Town"]
)
def test_headers_are_found_however_they_are_written(header):
    table = read(f"<tr>{header}<tr><td>Orvin<td>Brindle<tr><td>Tessel<td>Kestwick")
    assert paths(table) == [("Lake",), ("Town",)]
    assert len(table.rows) == 2


def test_headers_written_as_td_may_be_two_deep_and_repeat():
    header = "<tr><td rowspan=2>Lake<td colspan=2>Depth<tr><td>Mean<td>Most"
    table = read(f"{header}<tr><td>Orvin<td>5<td>9{header}<tr><td>Tessel<td>3<td>8")
    assert paths(table) == [("Lake",), ("Depth", "Mean"), ("Depth", "Most")]
    assert body(table) == [["Orvin", "5", "9"], ["Tessel", "3", "8"]]


def test_years_can_be_headers_but_a_row_of_values_is_not():
    assert paths(read("<tr><td>Town<td>2001<td>2011<tr><td>Brindle<td>800<td>950"))[2] == ("2011",)
    table = read("<tr><td>Orvin<td>412<tr><td>Tessel<td>251<tr><td>Myrrin<td>97")
    assert (paths(table), len(table.rows)) == ([(), ()], 3)


def test_row_headers_and_cells_that_span_rows_belong_to_each_record():
    table = read("<tr><th>Year<th>Film<tr><th rowspan=2>1999<td>Reeds<tr><td>Ferry")
    assert body(table) == [["1999", "Reeds"], ["1999", "Ferry"]]
    assert [column.row_header for column in table.columns] == [True, False]


def test_swatches_dividers_and_edit_links_are_no_part_of_the_columns():
    table = read("<tr><th>Party<div class=navbar>v t e</div><th><th><th>Votes<tr><td>■<td>Reed<td>|<td>9")
    assert (paths(table), body(table)) == ([("Party",), ("Votes",)], [["Reed", "9"]])


def test_a_title_or_company_with_the_word_total_is_a_record():
    rows = [["Name", "Country", "Sales"], ["Aral", "Germany", "5"], ["Total", "France", "9"]]
    rows += [[f"Firm {n}", "Peru", "1"] for n in range(5)] + [
        ["Total Recall", "Peru", "2"],
        ["Total", "", "21"],
    ]
    assert table_from_rows(rows).roles[1:] == ["body"] * 8 + ["total"]


def test_a_label_across_columns_is_a_value_of_none_of_them():
    table = read("<tr><th>Party<th>Name<th>Votes<tr><td>Reed<td>Ada<td>9<tr><td colspan=2>Turnout<td>12")
    assert body(table) == [["Reed", "Ada", "9"]]


def test_rows_under_a_changed_header_fill_another_column():
    table = read("<tr><th>Name<th>Goals<tr><td>Ada<td>9<tr><th>Name<th>Saves<tr><td>Ben<td>4")
    assert paths(table) == [("Name",), ("Goals",), ("Saves",)]
    assert body(table) == [["Ada", "9", ""], ["Ben", "", "4"]]


@pytest.mark.parametrize(
    "rows",
    [
        "<tr><th colspan=2>Lake Orvin<tr><th>Depth<td>412 m<tr><th>Town<td>Brindle",
        "<tr><td>Depth:<td>412 m<tr><td>Town:<td>Brindle",
        "<tr><th>Depth<td>412 m<th>Town<td>Brindle<tr><th>Area<td>9<th>Fish<td>Char",
    ],
)
def test_a_key_value_table_is_one_record(rows):
    table = read(rows)
    assert table.kind == "key-value"
    assert (paths(table)[:2], body(table)[0][:2]) == ([("Depth",), ("Town",)], ["412 m", "Brindle"])


@pytest.mark.parametrize("tag", ["th", "td"])
def test_a_transposed_table_has_a_record_in_each_column(tag):
    table = read(
        f"<tr><{tag}>Lake<td>Orvin<td>Tessel<tr><{tag}>Depth<td>412<td>251<tr><{tag}>Fish<td>Char<td>Eel"
    )
    assert table.kind == "transposed"
    assert body(table) == [["Orvin", "412", "Char"], ["Tessel", "251", "Eel"]]
    assert table.locator(table.rows[1].cells[1]) == "table=0;row=1;col=2"


LINK = "<a href='/wiki/{0}'>{0}</a>".format


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (f"<tr><td>{LINK('Home')}<td>{LINK('News')}<tr><td>{LINK('Shop')}<td>{LINK('Help')}", "navigation"),
        (f"<tr><th>Lakes<td>{' · '.join(map(LINK, ['Orvin', 'Tessel', 'Myrrin']))}" * 2, "navigation"),
        (f"<tr><td>Preceded by {LINK('Ada')}<td>Mayor<td>Succeeded by {LINK('Ben')}" * 2, "navigation"),
        (f"<tr><td>Menu<td>{'A long story. ' * 40}<tr><td>Credits<td>{'More of it. ' * 40}", "layout"),
        ("<tr><td><table><tr><th>A<th>B<tr><td>1<td>2</table><td>beside", "layout"),
        ("<tr><td><img><td>", "empty"),
    ],
)
def test_layout_and_navigation_are_not_data_even_as_wikitables(rows, kind):
    assert read(rows, "class=wikitable").kind == kind


def test_data_folded_into_a_navbox_is_data():
    assert read("<tr><th>Poll<th>Reed<th>Ferry<tr><td>May<td>41%<td>38%", "class=navbox").is_data


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("Firm,Seat,Staff|Reed,Norby,90|Total,Paris,1000|Moss,Sudby,320", "Reed Total Moss"),
        ("Firm,Seat,Staff|Reed,Norby,90|Moss,Sudby,320|Total,Paris,1000", "Reed Moss Total"),
        ("Firm,Staff|Reed,90|Total,1000|Moss,320", "Reed Total Moss"),
        ("Firm,Seat,Staff|Reed,Norby,90|Moss,Sudby,320|Total,All,410", "Reed Moss"),
        ("Firm,Staff|Reed,90|Moss,320|Total,5000", "Reed Moss"),
        ("Város,Lakos|Reed,90|Moss,320|Összesen,500", "Reed Moss"),
        ("Mji,Watu|Reed,90|Moss,320|Fern,17|Jumla,427", "Reed Moss Fern"),
        ("Town,Wards|Reed,1|Moss,2|Fern,3|Ash,6", "Reed Moss Fern Ash"),
    ],
)
def test_a_total_is_told_from_a_name_by_its_place_and_its_sum(rows, names):
    table = table_from_rows([row.split(",") for row in rows.split("|")])
    assert table.values(0) == names.split()


def test_a_table_of_words_with_no_header_keeps_its_first_row():
    assert len(read("<tr><td>Orvin<td>Norby<tr><td>Tessel<td>Kestwick<tr><td>Amsel<td>Sudby").rows) == 3
    people = [["Ana Torv", "Norby"], ["Ben Hale", "Sudby"], ["Cy Dunn", "Brindle"]]
    assert len(table_from_rows(people).rows) == 3
    assert paths(table_from_rows([["Full Name", "Birthplace"], *people])) == [("Full Name",), ("Birthplace",)]
    assert paths(table_from_rows([["Sculler", "Boathouse"], *people])) == [("Sculler",), ("Boathouse",)]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("$18<sup>75</sup>", "$18.75"),
        ("<sup>$</sup>18<sup>75</sup>", "$18.75"),
        ("1.018<sup>75</sup> €", "1.018,75 €"),
        ("18,<sup>75</sup>", "18,75"),
        ("<i>$</i><span>18</span><span>75</span>", "$18.75"),
        ("$18.<small>75</small>", "$18.75"),
        ("101<sub>2</sub>", "101₂"),
        ("10<sup>9</sup>", "10⁹"),
        ("2<sup>32</sup>", "2³²"),
        ("3<sup>3</sup>/<sub>4</sub>", "3 3/4"),
        ("<sup>14</sup>C", "¹⁴C"),
        ("Ca<sup>2+</sup>", "Ca²⁺"),
        ("4,120<sup>2</sup>", "4,120"),
        ("12<sup><a href=#n>3</a></sup>", "12"),
        ("Norby<sup>1</sup>", "Norby"),
        ("<span style='text-decoration: line-through'>$30</span> $20", "$20"),
        ("<style>.was{text-decoration:line-through}</style><a class=was href=/x>$30</a> $20", "$20"),
    ],
)
def test_raised_and_struck_text_reads_as_it_is_meant(content, value):
    assert read(f"<tr><th>Item<th>Value<tr><td>Reed<td>{content}").values(1) == [value]


def test_a_spreadsheets_merged_headers_reach_over_their_columns():
    rows = ["Town,People,,Area", ",2010,2020,km²", "Reed,90,95,7", "Moss,320,310,12"]
    table = table_from_rows([row.split(",") for row in rows])
    assert paths(table) == [("Town",), ("People", "2010"), ("People", "2020"), ("Area", "km²")]
    assert table.values(2) == ["95", "310"]
