"""A page's `<table>` elements as grids, by the HTML standard's table model."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turbohtml import Document, Element

from factmill.model import document as model
from factmill.model.errors import Reject
from factmill.pages.styles import PLAIN, page_styles
from factmill.pages.tables.table import Cell, Grid, Kind, check_size
from factmill.pages.text import Shown, page_text

MAX_COLSPAN = 1000
MAX_ROWSPAN = 65534
MAX_DEPTH = 16
"""The most tables that one table may hold, one inside the other. Its cells repeat all their text."""

_SPAN = re.compile(r"[ \t\n\f\r]*\+?0*([0-9]{1,9})")
_LONG = 1000
"""With more rows than this, the cells are counted before any is read, so that a refusal is quick."""
_CELLS = ("td", "th")
_UNSEEN = Shown("", "")
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_MARKS: tuple[tuple[Kind, str], ...] = (
    (
        "navigation",
        "nav, [role=navigation], .navbox, .vertical-navbox, .navbox-inner, .sidebar, .toc, #toc, "
        ".succession-box, .navigation-not-searchable",
    ),
    ("notice", ".ambox, .cmbox, .fmbox, .imbox, .ombox, .tmbox, .mbox-small, .messagebox, .metadata"),
)


_NOT_CONTENT = f"ul, ol, dl, table, header, footer, aside, .reflist, .catlinks, {_MARKS[0][1]}"


class GridReader:
    """Reads the tables of one HTML page."""

    def __init__(self, document: model.Document) -> None:
        self._tree = tree = document.tree
        self._styles = page_styles(document)
        self._shown = page_text(document).shown
        self._spanning = set(tree.select("[colspan], [rowspan]"))
        self._unusual = self._spanning.union(self._styles.styled)

    def tables(self) -> Iterator[tuple[int, Element, tuple[str, ...]]]:
        """Each displayed table with its index and the headings that it stands under."""
        index = 0
        headings: list[tuple[str, str]] = []
        for element in self._tree.iter_elements(("table", *_HEADINGS)):
            if element.tag == "table":
                if self._styles.is_displayed(element):
                    yield index, element, tuple(text for _, text in headings)
                index += 1
            elif text := self._heading(element):
                headings = [*(h for h in headings if h[0] < element.tag), (element.tag, text)]

    def grid(self, index: int, table: Element, section: tuple[str, ...]) -> Grid:
        """Raises `Reject` for a table past the limits."""
        nests = table.find("table") is not None
        if nests and _depth(table) > MAX_DEPTH:
            raise Reject(f"the table holds tables nested more than {MAX_DEPTH} deep")
        groups = [(group.tag, self._children(group, ("tr",))) for group in self._row_groups(table)]
        if sum(len(rows) for _, rows in groups) > _LONG:
            check_size(1, sum(len(self._children(tr, _CELLS)) for _, rows in groups for tr in rows))
        cells: list[Cell] = []
        height = 0
        for tag, rows in groups:
            self._place(rows, height, tag == "thead", cells)
            height += len(rows)
        width = max([cell.col for cell in cells], default=-1) + 1
        check_size(height, width)
        for cell in cells:
            if cell.colspan > 1:
                cell.colspan = min(cell.colspan, width - cell.col)
        captions = self._children(table, ("caption",))
        caption = self._shown(captions[0]).text if captions else ""
        return Grid(index, cells, height, width, section, caption, marked_as(table), nests)

    def _heading(self, element: Element) -> str:
        if not self._styles.is_displayed(element) or element.closest("nav, #toc, .toc"):
            return ""
        return self._shown(element).text.replace("\n", " ")

    def _children(self, parent: Element, tags: tuple[str, ...]) -> list[Element]:
        styled, displays = self._styles.styled, self._styles.displays
        return [
            c for c in parent if type(c) is Element and c.tag in tags and (c not in styled or displays(c))
        ]

    def _row_groups(self, table: Element) -> list[Element]:
        """The first head is drawn on top and the first foot at the bottom, wherever they were written."""
        groups = self._children(table, ("thead", "tbody", "tfoot"))
        head = [group for group in groups if group.tag == "thead"][:1]
        foot = [group for group in groups if group.tag == "tfoot"][:1]
        return head + [group for group in groups if group not in head + foot] + foot

    def _place(self, rows: list[Element], top: int, in_head: bool, cells: list[Cell]) -> None:
        """Add the cells of one row group. No cell spans past the end of its group."""
        bottom, style_of, styled = top + len(rows), self._styles.of, self._styles.styled
        spanning, unusual, shown = self._spanning, self._unusual, self._shown
        free_from: list[int] = []  # For each column, the first row that no cell above reaches into.
        for row, tr in enumerate(rows, top):
            col = 0
            is_plain_row = tr not in styled
            bold_row, struck_row = not is_plain_row and style_of(tr).bold, tr in self._styles.asides
            for td in tr:
                if type(td) is not Element or (tag := td.tag) not in _CELLS:
                    continue
                while free_from and col < len(free_from) and free_from[col] > row:
                    col += 1
                header = in_head or tag == "th"
                if is_plain_row and td not in unusual:
                    seen = shown(td)
                    cells.append(Cell(row, col, seen.text, seen.value, 1, 1, header, seen.bold, seen.links))
                    col += 1
                    continue
                if not self._styles.displays(td):
                    continue
                rowspan, colspan = _spans(td, bottom - row) if td in spanning else (1, 1)
                if rowspan > 1:
                    check_size(bottom, col + 1)
                    free_from += [0] * (col + colspan - len(free_from))
                    for covered in range(col, col + colspan):
                        free_from[covered] = max(free_from[covered], row + rowspan)
                style = style_of(td) if td in styled else PLAIN
                seen = _UNSEEN if style.visible is False else self._shown(td)
                bold = seen.bold or bold_row or style.bold
                value = "" if td in self._styles.asides or struck_row else seen.value
                cells.append(Cell(row, col, seen.text, value, rowspan, colspan, header, bold, seen.links))
                col += colspan
            check_size(row + 1, cells[-1].col + 1 if cells else 0)


def marked_as(table: Element) -> Kind | None:
    """What the page's own markup says that a table is."""
    for kind, selector in _MARKS:
        if table.closest(selector) is not None and not table.has_class("infobox"):
            return kind
    if table.has_class("infobox") or table.has_class("sinottico"):
        return "key-value"
    return "layout" if table.attr("role") in ("presentation", "none") else None


def _spans(cell: Element, rows_left: int) -> tuple[int, int]:
    """A rowspan of 0 runs to the end of its group."""
    rowspan = _span(cell.attr("rowspan") or "", MAX_ROWSPAN) or rows_left
    return min(rowspan, rows_left), _span(cell.attr("colspan") or "", MAX_COLSPAN) or 1


@lru_cache(maxsize=256)
def _span(attribute: str, limit: int) -> int:
    """The leading digits, as browsers read them. Anything else is 1."""
    match = _SPAN.match(attribute)
    return min(int(match[1]), limit) if match else 1


def _depth(table: Element) -> int:
    depths = {table: 0}
    for inner in table.iter_elements("table"):
        outer = inner.parent.closest("table") if isinstance(inner.parent, Element) else None
        depths[inner] = depths.get(outer or table, 0) + 1
        if depths[inner] > MAX_DEPTH:
            break
    return max(depths.values())


def count_lists(tree: Document) -> tuple[int, int]:
    """A page's lists: all of them, and those of its content, without menus, references and inner lists."""
    lists = tree.select("ul, ol, dl")
    parents = (element.parent for element in lists if not element.has_class("references"))
    return len(lists), sum(isinstance(p, Element) and not p.closest(_NOT_CONTENT) for p in parents)
