"""OpenDocument spreadsheets, which store the text that each cell shows."""

from itertools import product
from typing import IO, Any

from odfdo import Document

from factmill.sources.spreadsheets.sheet import Sheet, SheetBuilder, SheetCell

_ROWS = "descendant::table:table-row"
_CELLS = "table:table-cell|table:covered-table-cell"


def ods_sheets(file: IO[bytes]) -> list[Sheet]:
    document: Any = Document(file)  # type: ignore[arg-type]
    hidden = {
        style.get_attribute_string("style:name")
        for style in document.content.get_elements("//style:style[*/@table:display='false']")
    }
    return [_sheet(table, table.style in hidden) for table in document.body.tables]


def _sheet(table: Any, hidden: bool) -> Sheet:
    builder = SheetBuilder(table.name, hidden=hidden)
    top = 0
    for row in table.get_elements(_ROWS):
        height, left = _count(row, "rows-repeated"), 0
        for element in row.get_elements(_CELLS):
            width = _count(element, "columns-repeated")
            if cell := _cell(element):
                for down, across in product(range(top, top + height), range(left, left + width)):
                    builder.put(down, across, cell)
                spans = _count(element, "rows-spanned"), _count(element, "columns-spanned")
                if spans != (1, 1):
                    builder.sheet.merged.append((range(top, top + spans[0]), range(left, left + spans[1])))
            left += width
        top += height
    return builder.sheet


def _count(element: Any, what: str) -> int:
    return int(element.get_attribute_string(f"table:number-{what}") or 1)


def _cell(element: Any) -> SheetCell | None:
    text = "\n".join(paragraph.inner_text for paragraph in element.get_elements("text:p"))
    value = text if element.type in (None, "string") else element.value
    if value == "":
        return None
    if element.get_attribute_string("calcext:value-type") == "error":
        value = None
    link = element.get_element("text:p//text:a")
    return SheetCell(value, text or str(value), link.url if link is not None else "")
