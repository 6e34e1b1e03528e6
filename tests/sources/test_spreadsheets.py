import zipfile
from datetime import date, datetime
from decimal import Decimal

import pytest
from openpyxl import Workbook

from factmill.model.errors import FactmillError
from factmill.model.values import parse
from factmill.pages.tables.reader import read_tables
from factmill.sources.read import read_documents
from factmill.sources.spreadsheets.read import read_sheets
from factmill.sources.spreadsheets.sheet import SheetCell

LAKES = [["Lake", "Town", "Depth"], ["Orvin", "Marlowe", 412], ["Myrrin", "Zürich", 97.5]]
COLUMNS = {"Lake": ["Orvin", "Myrrin"], "Town": ["Marlowe", "Zürich"], "Depth": ["412", "97.5"]}


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def write_ods(path, tables):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    hidden = '<style:style style:name="h"><style:table-properties table:display="false"/></style:style>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:automatic-styles>{hidden}</office:automatic-styles>"
            f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
            "</office:document-content>",
        )


def columns(document):
    [table] = read_tables(document)
    return {column.header: table.values(n) for n, column in enumerate(table.columns)}


@pytest.mark.parametrize("name", ["lakes.xlsx", "LAKES.XLSX", "renamed.csv"])
def test_each_shown_sheet_is_a_table(tmp_path, name):
    book = workbook(Lakes=LAKES, Empty=[], Titled=[["Lakes of Valmere"], [], *LAKES], Secret=LAKES)
    book["Secret"].sheet_state = "hidden"
    book["Titled"].merge_cells("A1:C1")
    book["Lakes"]["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / name)
    documents = list(read_documents(tmp_path / name))
    assert [d.id for d in documents] == [f"{name}#sheet=Lakes", f"{name}#sheet=Titled"]
    assert [columns(d) for d in documents] == [COLUMNS, COLUMNS]


def test_a_merged_cell_speaks_for_all_its_rows(tmp_path):
    book = workbook(Lakes=LAKES)
    book["Lakes"].merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    [document] = read_documents(tmp_path / "a.xlsx")
    assert columns(document)["Town"] == ["Marlowe", "Marlowe"]


@pytest.mark.parametrize(
    ("value", "format", "shown", "exact"),
    [
        (0.1 + 0.2, "General", "0.3", "0.3"),
        (9780306406157, "General", "9780306406157", "9780306406157"),
        (1234.567, "#,##0.00", "1,234.57", "1234.567"),
        (1.96, "0", "2", "1.96"),
        (0.125, "0%", "13%", "12.5%"),
        (501, "00000", "00501", "00501"),
        (12345678, "000-00-0000", "012-34-5678", "012-34-5678"),
        (19.9, '"$"#,##0.00', "$19.90", "$19.9"),
        (-5, "#,##0.00\\ [$€-407];[Red]\\(#,##0.00\\ [$€-407]\\)", "(5.00 €)", "-5 €"),
        (412, '0.0" m"', "412.0 m", "412 m"),
        (412, '0" m2"', "412 m2", "412 m2"),
        (12345, '0,"K"', "12K", "12345"),
        (0, '0;-0;"-"', "-", "0"),
        (12345.5, "0.00E+00", "12345.5", "12345.5"),
        (date(2024, 2, 1), "dd/mm/yyyy", "01/02/2024", "2024-02-01"),
        (date(2024, 2, 1), "mmm-yy", "Feb-24", "2024-02"),
        (date(2024, 2, 1), "d-mmm", "1-Feb", "2024-02-01"),
        (date(2024, 1, 1), "yyyy", "2024", "2024"),
        (datetime(2024, 2, 1, 15, 7), "m/d/yy h:mm AM/PM", "2/1/24 3:07 PM", "2024-02-01T15:07:00"),
        (True, "General", "TRUE", "true"),
        ("007", "@", "007", "007"),
        ("#N/A", "General", "#N/A", ""),
    ],
)
def test_a_cell_has_the_text_shown_and_one_that_loses_nothing(tmp_path, value, format, shown, exact):
    book = workbook(A=[[value]])
    book["A"]["A1"].number_format = format
    book.save(tmp_path / "a.xlsx")
    [[cell]] = read_sheets(tmp_path / "a.xlsx")[0].rows
    assert (cell.text, cell.exact) == (shown, exact)


@pytest.mark.parametrize("lang", ["en", "de"])
def test_a_typed_number_means_the_same_in_any_language(lang):
    assert parse(SheetCell(Decimal("1.234"), "1,234").exact, lang=lang).amount == Decimal("1.234")


def test_ods_repeats_are_expanded_only_where_they_hold_something(tmp_path):
    write_ods(
        tmp_path / "a.ods",
        '<table:table table:name="Prices"><table:table-row table:number-rows-repeated="2">'
        '<table:table-cell/><table:table-cell table:number-columns-repeated="2" office:value="1234.5" '
        'office:value-type="currency"><text:p>1.234,50 €</text:p></table:table-cell>'
        '<table:table-cell table:number-columns-repeated="16000"/></table:table-row>'
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
        '</table:table><table:table table:name="Secret" table:style-name="h"/>',
    )
    prices, secret = read_sheets(tmp_path / "a.ods")
    price = SheetCell(Decimal("1234.5"), "1.234,50 €")
    assert (prices.name, prices.rows, secret.hidden) == ("Prices", [[SheetCell(), price, price]] * 2, True)
    assert price.exact == "1234.5 €"


def test_csv_is_one_sheet_of_text(tmp_path):
    (tmp_path / "Books.csv").write_text("Title;ISBN\n;007\n")
    [sheet] = read_sheets(tmp_path / "Books.csv")
    assert (sheet.name, sheet.rows[1]) == ("Books", [SheetCell(), SheetCell("007", "007")])


@pytest.mark.parametrize(
    ("data", "cause"), [(b"\xd0\xcf\x11\xe0....", "password"), (b"PK\x03\x04cut off", "save it again")]
)
def test_a_workbook_that_cannot_be_read_says_why(tmp_path, data, cause):
    (tmp_path / "a.xlsx").write_bytes(data)
    for read in (read_sheets, lambda path: list(read_documents(path))):
        with pytest.raises(FactmillError, match=cause):
            read(tmp_path / "a.xlsx")
