"""A page's lists of records as blocks, each record with the column that names it and its own page."""

from collections import Counter

from factmill.model.document import Document
from factmill.pages.finders.listings.alignment import Slot, template
from factmill.pages.finders.listings.choice import ListChooser, Repeat
from factmill.pages.finders.listings.columns import (
    NAME_CLASS,
    ColumnReader,
    ListColumn,
    name_columns,
    slot_name,
)
from factmill.pages.finders.listings.main_list import is_main
from factmill.pages.finders.listings.outline import Outline, Part
from factmill.pages.finders.listings.pieces import pieces
from factmill.pages.finders.listings.repeats import find_repeats
from factmill.pages.markup import resolve
from factmill.pages.records import Block, Field, Record
from factmill.pages.regions import page_regions
from factmill.pages.subject import page_subject
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import Table

KIND = "listing"

_LEAST_SIDE_LIST = 3


def find_listings(document: Document) -> list[Block]:
    """The main list first, if there is one. Wikipedia's lists are all tables or lists under headings."""
    if document.kind != "html":
        return []
    subject = page_subject(document)
    if subject.wiki and (subject.kind != "list" or any(table.is_data for table in read_tables(document))):
        return []
    outline = Outline(document)
    reader = _BlockReader(document, outline)
    blocks = []
    for number, candidate in enumerate(ListChooser(document, outline).lists(find_repeats(outline))):
        if number == 0 or reader.is_worth_reading(candidate):
            root = template(candidate.parts)
            if columns := ColumnReader(document, outline).columns(root):
                main = number == 0 and is_main(document, outline, candidate, columns)
                if main or reader.is_worth_reading(candidate):
                    blocks.append(reader.block(root, columns, main=main))
    return blocks


class _BlockReader:
    def __init__(self, document: Document, outline: Outline) -> None:
        self._document = document
        self._outline = outline
        self._regions = page_regions(document)
        base = document.tree.select_one("base[href]")
        self._base = (base and resolve(base.attr("href") or "", document.url)) or document.url
        self._shapes: Counter[str] = Counter()

    def is_worth_reading(self, candidate: Repeat) -> bool:
        """Beside the main list, only cards of several fields in the page's content are records."""
        first = candidate.parts[0]
        return (
            len(candidate.parts) >= _LEAST_SIDE_LIST
            and 2 <= candidate.fields <= 25
            and candidate.linked > 0.7
            and self._regions.is_content(first.element)
            and any(
                not text.href or text.href == own[0].href for own in candidate.telling[:3] for text in own[1:]
            )
        )

    def block(self, root: Slot, columns: list[ListColumn], *, main: bool) -> Block:
        parts = list(root.parts.values())
        table = self._table(parts[0])
        if table is not None:
            _label_by_headers(columns, table)
        name_columns(columns)
        name = max(columns, key=lambda column: _naming(column, len(parts)))
        columns = [each for column in columns for each in (column, *pieces(column))]
        records: dict[tuple[str, ...], Record] = {}
        for number, part in root.parts.items():
            fields = [
                Field(c.name, (c.label,) * bool(c.label), c.values[number])
                for c in columns
                if number in c.values
            ]
            section = self._regions.section(part.element)
            record = Record(
                fields, self._regions.xpath(part.element), name.name, heading="".join(section[-1:])
            )
            record.link = self._link(record, part)
            # A carousel repeats its first cards, and a page may have one copy for each size of screen.
            if fields:
                records.setdefault((record.link, *(field.text for field in fields)), record)
        holder = parts[0].parent.element if parts[0].parent else parts[0].element
        section = self._regions.section(holder) if holder in self._regions.order else ()
        shape = self._shape(root)
        return Block(
            KIND, shape, [*records.values()], self._regions.xpath(holder), False, section, "", main, table
        )

    def _shape(self, root: Slot) -> str:
        """By the class of the records or of what holds them, which is the same on the site's other pages."""
        around = (slot_name(part.classes) for part in root.first.ancestors())
        name = slot_name(root.usual_classes()) or next(filter(None, around), "")
        shape = f"{KIND}:{self._document.source}:{root.first.element.tag}{'.' * bool(name)}{name}"
        self._shapes[shape] += 1
        return shape if self._shapes[shape] == 1 else f"{shape}:{self._shapes[shape]}"

    def _table(self, first: Part) -> Table | None:
        if first.element.tag != "tr" or (element := first.element.closest("table")) is None:
            return None
        index = self._document.tree.select("table").index(element)
        return next((t for t in read_tables(self._document) if t.index == index and t.is_data), None)

    def _link(self, record: Record, part: Part) -> str:
        """That of its name, else its commonest. A page with no address keeps its links as they are."""
        name = record.field(record.name)
        hrefs = [link.href for link in name.links] if name else []
        anchors = [part.element.closest("a[href]"), *part.element.select("a[href]")[:20]]
        others = Counter((anchor.attr("href") or "").strip() for anchor in anchors if anchor is not None)
        hrefs += [href for href, _ in others.most_common()]
        href = next((own for own in hrefs if own and not own.startswith(("#", "javascript:"))), "")
        return (resolve(href, self._base) or "") if self._base else href


def _label_by_headers(columns: list[ListColumn], table: Table) -> None:
    """A cell's first field gets the header above it."""
    headers = {column.position: column.header for column in table.columns} if not table.turned else {}
    for column in columns:
        if (cell := column.cell) and cell.first.parent:
            header = headers.pop(cell.first.parent.children.index(cell.first), "")
            column.label = column.label or header


def _naming(column: ListColumn, records: int) -> float:
    """How much it looks like the records' names: words that differ, as a heading or a link, and not long."""
    texts = column.texts()
    wordy = sum(2 * sum(map(str.isalpha, text)) > len(text) for text in texts) / len(texts)
    length = sum(map(len, texts)) / len(texts)
    linked = sum(bool(own[0].links) for own in column.values.values()) / len(texts)
    is_named = any(map(NAME_CLASS.search, [column.label, *column.steps[:2]]))
    look = 1 + 2 * column.is_heading + linked + is_named + min(length, 30) / 100
    varied = (len(set(texts)) / len(texts)) ** 0.5 * len(texts) / records
    return float(look * varied * (0.1 + wordy) * min(1.0, 150 / length) * (not column.is_struck))
