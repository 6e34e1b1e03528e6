"""Lists under headings, such as "Tributaries": the heading is the label, and each item is a value."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from turbohtml import Element

from factmill.model.document import Document
from factmill.model.iri import host
from factmill.pages.finders.labels import clean_label, is_label, labelled
from factmill.pages.records import Block, Field, Record, Value
from factmill.pages.regions import page_regions
from factmill.pages.subject import page_subject
from factmill.pages.tables.reader import read_tables
from factmill.pages.text import page_text

KIND = "list"

_DEEPEST = 4
_LONGEST_ITEM = 400
"""A list of longer items is prose."""
_NO_LISTS = 'li, aside, header, form, figure, .gallery, .portal, .noprint, [class*="infobox" i], .sinottico'
_ELSEWHERE = re.compile(
    r"see also|related\b.*|further reading|you m\w+ also.*|siehe auch|voir aussi|articles? connexes?"
    r"|voci correlate|véase también|ver também|zie ook|se även|zobacz też|см\. также|関連項目|参见|參見",
    re.I,
)
"""Such a list looks like any other, and its items are related to the subject in every way, so no
knowledge base could teach that it states nothing."""
_KNOWN_EDITIONS = frozenset(
    ("en", "simple", "de", "fr", "it", "es", "pt", "nl", "sv", "pl", "ru", "ja", "zh")
)


def find_lists(document: Document) -> Iterator[Block]:
    if document.kind != "html":
        return
    regions, reader = page_regions(document), _ListReader(document)
    about_page = not page_subject(document).is_index
    for section, lists in groupby(reader.lists(), key=regions.section):
        if not section or any(map(_ELSEWHERE.fullmatch, section)):
            continue
        elements = list(lists)
        fields: dict[tuple[str, ...], Field] = {}
        for element in elements:
            for path, value in reader.items(element, (*section, reader.caption(element))):
                fields.setdefault(path, labelled(path)).values.append(value)
        if reader.leads_elsewhere(section, elements[-1], [*fields.values()]):
            continue
        if kept := [field for field in fields.values() if not reader.is_reading_list(field)]:
            locator = regions.xpath(elements[0])
            yield Block(
                KIND, f"{KIND}:{document.source}", [Record(kept, locator)], locator, about_page, section
            )


class _ListReader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._regions = page_regions(document)
        self._reader = page_text(document)

    def lists(self) -> Iterator[Element]:
        """The outermost lists of the content. One in a table of data is a cell's value."""
        tables = self._document.tree.select("table")
        data = {tables[table.index] for table in read_tables(self._document) if table.is_data}
        for element in self._regions.select("ul, ol"):
            if not element.closest(_NO_LISTS) and element.closest("table") not in data:
                yield element

    def caption(self, element: Element) -> str:
        """A term or a line in bold just above a list heads it."""
        before = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
        if before is None or before.tag not in ("dl", "p", "b", "strong"):
            return ""
        shown = self._reader.shown(before)
        heads = shown.bold or before.tag in ("b", "strong") or (before.tag == "dl" and not before.find("dd"))
        return clean_label(shown.value) if heads and is_label(shown.value) else ""

    def items(self, element: Element, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Value]]:
        """The items of an inner list stand under their own item, and so do not pass for its equals."""
        for item in element:
            if not isinstance(item, Element) or not self._regions.is_content(item):
                continue
            inner = [node for node in item if isinstance(node, Element) and node.tag in ("ul", "ol")]
            shown = self._reader.shown_together(node for node in item if node not in inner)
            only_heads = inner and not shown.links
            if (
                0 < len(shown.value) <= _LONGEST_ITEM
                and not only_heads
                and not item.select_one("cite, .citation")
            ):
                yield path, Value(shown.value, self._regions.xpath(item), shown.links)
            if len(path) < _DEEPEST + 2:
                for sublist in inner:
                    yield from self.items(sublist, (*path, clean_label(shown.value)[:80]))

    def leads_elsewhere(self, section: tuple[str, ...], last: Element, fields: list[Field]) -> bool:
        """A wiki's "See also" in any other language: bare links in a section that no paragraph follows."""
        wiki = page_subject(self._document).wiki
        if not wiki or wiki[0] in _KNOWN_EDITIONS or len(section) > 1:
            return False
        items = [value for field in fields for value in field.values]
        bare = sum(len(item.links) == 1 and item.links[0].text == item.text for item in items)
        return 2 * bare > len(items) and self._last_paragraph < self._regions.order[last]

    @cached_property
    def _last_paragraph(self) -> int:
        paragraphs = (p for p in self._regions.select("p") if len(p.text) > _LONGEST_ITEM / 4)
        return max((self._regions.order[p] for p in paragraphs if not p.closest("table")), default=0)

    def is_reading_list(self, field: Field) -> bool:
        """Whether its items lead to other sites or are books cited by their ISBN."""
        own = host(self._document.url)
        leaving = sum(
            any(
                "BookSources" in link.href or (not link.title and host(link.href) not in ("", own))
                for link in value.links
            )
            for value in field.values
        )
        return page_subject(self._document).wiki is not None and 2 * leaving > len(field.values)
