"""A document's blocks of records. A new kind of block needs a finder in `FINDERS`, and nothing else."""

from collections.abc import Callable, Iterable

from factmill.model.document import Document
from factmill.pages.finders.key_values import find_key_values
from factmill.pages.finders.listings.finder import find_listings
from factmill.pages.finders.lists import find_lists
from factmill.pages.finders.table_rows import find_table_rows
from factmill.pages.markup.records import find_markup_items
from factmill.pages.once import once_a_document
from factmill.pages.records import Block

Finder = Callable[[Document], Iterable[Block]]

FINDERS: dict[str, Finder] = {
    "table": find_table_rows,
    "key-value": find_key_values,
    "list": find_lists,
    "markup": find_markup_items,
    "listing": find_listings,
}


def find_blocks(document: Document, *kinds: str) -> list[Block]:
    """Those of some kinds, or of all. Each finder reads a document once, and only if it is asked for."""
    found = _found(document)
    for kind in kinds or FINDERS:
        if kind not in found:
            found[kind] = list(FINDERS[kind](document))
    return [block for kind in kinds or FINDERS for block in found[kind]]


@once_a_document
def _found(document: Document) -> dict[str, list[Block]]:
    return {}
