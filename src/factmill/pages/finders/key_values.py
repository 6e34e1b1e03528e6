"""Blocks of labels and values: infoboxes, specifications, definition lists and "Label: value" lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from turbohtml import Element

from factmill.model.document import Document
from factmill.model.values.keys import name_words
from factmill.pages.finders.label_lines import LabelLines
from factmill.pages.finders.label_tables import LabelTable
from factmill.pages.finders.labels import labelled
from factmill.pages.once import once_a_document
from factmill.pages.records import Block, Field, Record
from factmill.pages.regions import page_regions
from factmill.pages.subject import page_subject
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import Grid
from factmill.pages.text import page_text

KIND = "key-value"

_INFOBOX = '[class*="infobox" i], [class*="taxobox" i], [id^="Vorlage_Infobox"], .sinottico, .infocaseta'
_WIDEST_ICON = 50
_CARDS = 3
"""So many blocks with the same labels are the cards of a list, each with a subject of its own."""


@once_a_document
def find_key_values(document: Document) -> list[Block]:
    if document.kind != "html":
        return []
    finder = _Finder(document)
    blocks = [*finder.tables(), *finder.lines()]
    labels = [frozenset(field.label for field in block.fields()) for block in blocks]
    recurring = Counter(labels)
    for block, own in zip(blocks, labels, strict=True):
        block.about_page &= recurring[own] < _CARDS and not page_subject(document).is_index
    return blocks


class _Finder:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._regions = page_regions(document)
        self._subject = page_subject(document)
        self._taken: set[Element] = set()
        self._has_infobox = False

    def tables(self) -> Iterator[Block]:
        elements = self._document.tree.select("table")
        tables = {elements[table.index]: table for table in read_tables(self._document)}
        inner: defaultdict[int, list[Grid]] = defaultdict(list)
        for element, table in tables.items():
            outer = element.parent.closest("table") if isinstance(element.parent, Element) else None
            if outer in tables and table.kind not in ("navigation", "notice"):
                inner[tables[outer].index].append(table.grid)
        for element, table in tables.items():
            if not self._regions.is_content(element) or not self._taken.isdisjoint(element.ancestors):
                continue
            is_infobox = element.closest(_INFOBOX) is not None and table.kind not in ("navigation", "notice")
            if is_infobox or table.kind == KIND or (table.is_data and not table.grid.nests):
                self._taken.add(element)
            if is_infobox or table.kind == KIND:
                read = LabelTable(table.grid, lambda grid: inner[grid.index], self._captions(element))
                if read.fields:
                    locator = f"table={table.index}"
                    block = self._block(read.fields, locator, element, read.title, is_infobox=is_infobox)
                    block.table = table
                    yield block

    def _captions(self, table: Element) -> set[str]:
        """An icon beside a value, such as a flag, is too small to have a caption."""
        pictures = (image for image in table.select("td img[width]") if _width(image) > _WIDEST_ICON)
        cells = {cell for image in pictures if (cell := image.closest("td")) and not cell.select_one("th")}
        return {page_text(self._document).shown(cell).text for cell in cells}

    def lines(self) -> Iterator[Block]:
        pairs = LabelLines(self._document, self._taken).pairs()
        for holder, own in groupby(pairs, key=lambda pair: pair.holder):
            for _, run in groupby(own, key=lambda pair: self._regions.section(pair.element)):
                together = list(run)
                fields = [labelled((pair.label,), *pair.values) for pair in together]
                if all(map(_is_menu, fields)):
                    continue
                is_infobox = holder.closest(_INFOBOX) is not None
                locator = self._regions.xpath(holder)
                yield self._block(fields, locator, together[0].element, "", is_infobox=is_infobox)

    def _block(
        self, fields: list[Field], locator: str, start: Element, title: str, *, is_infobox: bool
    ) -> Block:
        section = self._regions.section(start)
        if is_infobox:
            # A later box in an article is about a part of its story: an album's single, a town's station.
            is_first = not section and not self._has_infobox
            about_page = is_first or (self._names_subject(title) if title else not section)
            self._has_infobox = True
        else:
            heading = title or (section[-1] if section else "")
            if heading and not self._names_subject(heading):
                fields = [labelled((heading, *field.path), *field.values) for field in fields]
            about_page = not _repeats_itself(fields)
        shape = f"{KIND}:{self._document.source}"
        return Block(KIND, shape, [Record(fields, locator)], locator, about_page, section, title)

    def _names_subject(self, title: str) -> bool:
        words = set(name_words(title))
        names = (set(name_words(name.partition(" (")[0])) for name in self._subject.names)
        return any(name and (name <= words or words <= name) for name in names)


def _width(image: Element) -> int:
    width = (image.attr("width") or "")[:5]
    return int(width) if width.isdecimal() else 0


def _is_menu(field: Field) -> bool:
    lines = field.lines()
    return len(lines) > 2 and sum(len(link.text) for link in field.links) > 0.8 * sum(
        len(v.text) for v in lines
    )


def _repeats_itself(fields: list[Field]) -> bool:
    """Whether its labels start over again and again, as in a run of reviews."""
    return len(fields) >= _CARDS * len({field.column for field in fields})
