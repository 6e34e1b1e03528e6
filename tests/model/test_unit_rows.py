"""A row of units under the header belongs to the header."""

import pytest

from factmill.pages.tables.reader import table_from_rows

HEADER = ["Name", "Depth", "Area", "Region"]
BODY = [["Ann", "12", "3.5", "Norrow"], ["Bob", "140", "13.5", "Sudvale"], ["Cy", "52", "0.5", "Norrow"]]


@pytest.mark.parametrize(
    ("row", "depth", "area"),
    [
        (["", "m", "km²", ""], "Depth (m)", "Area (km²)"),
        (["-", "[ft]", "(ha)", "-"], "Depth (ft)", "Area (ha)"),
        (["Unit", "m", "1000 km²", ""], "Depth (m)", "Area (1000 km²)"),
        (["", "mg/L", "%", ""], "Depth (mg/L)", "Area (%)"),
        (["", "m", "", ""], "Depth (m)", "Area"),
    ],
)
def test_units_join_their_headers(row, depth, area):
    table = table_from_rows([HEADER, row, *BODY])
    assert [column.path for column in table.columns] == [("Name",), (depth,), (area,), ("Region",)]
    assert len(table.rows) == len(BODY)


@pytest.mark.parametrize("row", [["Zed", "m", "", ""], ["", "5 m", "3 km²", ""], ["", "deep", "n/a", ""]])
def test_a_row_with_anything_else_is_data(row):
    assert len(table_from_rows([HEADER, row, *BODY]).rows) == len(BODY) + 1
