"""A page's blocks in the form in which they are learned from and read."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from factmill.extractors.records.file import KEY_VALUE, LIST, LISTING
from factmill.matching.subject import is_index
from factmill.model.document import Document
from factmill.pages.blocks import find_blocks
from factmill.pages.once import once_a_run
from factmill.pages.records import Block, Field, Record, Value
from factmill.pages.regions import page_regions
from factmill.pages.subject import page_subject
from factmill.pages.tables.table import Link

NAME = "(name)"
"""The column that holds the name of the page's subject."""
MOST_FIELDS = 500
MOST_ITEMS = 2000
MOST_RECORDS = 5000
"""Of one page. Beyond these it is no page that a person reads, and it is named in the rejects."""

_AFTER_NAME = re.compile(r", | [-–—] |: | \(|\n")
_BEFORE_NAME = re.compile(r"[\W\d]{0,16}")
"""A year, a number or a quotation mark may come before an item's name."""


class PageRecords(Struct):
    fields: Record | None
    """All the key-value blocks about the page's subject, with its name."""
    lists: Record | None
    """A field for each heading, with the name that leads each item under it."""
    only_read: str = ""
    """If the page is past a limit, what of it is read."""


@once_a_run
def page_records(document: Document) -> PageRecords:
    clues, only_read = page_subject(document), page_regions(document).only_read
    if is_index(document) or not clues.names:
        return PageRecords(None, None, only_read)
    fields = [field for b in find_blocks(document, KEY_VALUE) if b.about_page for field in b.fields()]
    links = (Link(clues.wiki[1], document.url, clues.wiki[1], clues.wiki[0]),) if clues.wiki else ()
    name = Field(NAME, (), [Value(clues.names[0], "xpath=/html/head/title", links)])
    record = Record([name, *fields[:MOST_FIELDS]], "", NAME, next(iter(clues.addresses), ""))
    items = list(islice(_items(document), MOST_ITEMS + 1))
    if len(fields) > MOST_FIELDS or len(items) > MOST_ITEMS:
        only_read = f"at most {MOST_FIELDS:,} of its fields and {MOST_ITEMS:,} items of its lists"
    return PageRecords(record, _lists(items[:MOST_ITEMS]), only_read)


def named_blocks(document: Document, kind: str) -> Iterator[tuple[Block, str]]:
    """Listings or markup, whose records name their own subjects, each as with `PageRecords.only_read`."""
    for block in find_blocks(document, kind):
        if block.table is None:
            kept = replace(block, records=block.records[:MOST_RECORDS])
            is_cut = len(block.records) > MOST_RECORDS
            yield _with_labels(kept), f"the first {MOST_RECORDS:,} records of a list" if is_cut else ""


def _with_labels(block: Block) -> Block:
    """A card's field seldom has a label, but the words of its class, such as `price`, may serve as one."""
    if block.kind != LISTING:
        return block
    records = [
        replace(
            record, fields=[replace(field, path=field.path or (field.column,)) for field in record.fields]
        )
        for record in block.records
    ]
    return replace(block, records=records)


def _lists(items: list[tuple[tuple[str, ...], Value]]) -> Record | None:
    """An item under "Notable people / Sport" counts under both, since either may be the one that tells."""
    fields: dict[str, Field] = {}
    for path, item in items:
        for heading in dict.fromkeys((path[0], path[-1])):
            fields.setdefault(heading, Field(heading, (heading,), [])).values.append(item)
    return Record(list(fields.values()), "") if fields else None


def _items(document: Document) -> Iterator[tuple[tuple[str, ...], Value]]:
    for block in find_blocks(document, LIST):
        for field in block.fields() if block.about_page else ():
            yield from ((field.path, _leading_name(value)) for value in field.values if field.path)


def _leading_name(item: Value) -> Value:
    lead = _BEFORE_NAME.match(item.text)
    named = (link for link in item.links if any(map(str.isalpha, link.text)))
    if (link := next(named, None)) and lead and 0 <= item.text.find(link.text) <= lead.end():
        return Value(link.text, item.locator, (link,), item.shown or item.text)
    return Value(
        _AFTER_NAME.split(item.text, maxsplit=1)[0].strip('"“” '), item.locator, (), item.shown or item.text
    )
