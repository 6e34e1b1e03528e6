"""From a column to an XPath that is known to select it."""

import re
from collections.abc import Iterator

from factmill.extractors.sites.candidates import ColumnOffer
from factmill.extractors.sites.columns import NodeColumn, Spelling
from factmill.extractors.sites.pages import Template
from factmill.extractors.sites.reading import matches
from factmill.extractors.sites.wrapper import Path, compiled

SAMPLES = 3
_TRIES = 6
_LAST_POSITION = re.compile(r"(.*[\w*\])])\[(?:\d+|last\(\))\](?:/[^'\"]*)?")


def verified(template: Template, column: NodeColumn) -> Iterator[Spelling]:
    """Columns are put together without an XPath engine, which can also find nodes that they pass over."""
    for spelling in column.spellings[:_TRIES]:
        if all(
            [
                text
                for text, _, _ in matches(spelling.xpath, page.document, shown=True)
                if any(map(str.isalnum, text))
            ]
            == [node.text for node in column.cells.get(number, ())]
            for number, page in enumerate(template.pages)
        ):
            yield spelling


def sturdiest(template: Template, column: NodeColumn) -> Spelling | None:
    return next(verified(template, column), None)


def as_path(
    template: Template, candidate: ColumnOffer, confidence: float, spelling: Spelling | None = None
) -> Path:
    spelling = spelling or sturdiest(template, candidate.column) or candidate.column.spellings[0]
    samples = dict.fromkeys(texts[0] for texts in candidate.values.values())
    return Path(
        xpath=spelling.xpath,
        clean=candidate.cleanup,
        check=_check(template, candidate, spelling),
        confidence=round(confidence, 2),
        support=len(candidate.values),
        samples=[text[:100] for text in samples][:SAMPLES],
    )


def _check(template: Template, candidate: ColumnOffer, spelling: Spelling) -> str:
    """If the node was always one of so many, another number means that its position may have shifted."""
    match = _LAST_POSITION.fullmatch(spelling.xpath) if spelling.positional else None
    if not match:
        return ""
    count = f"count({match[1]})"
    seen = {compiled(count)(template.pages[number].tree) for number in candidate.values}
    return f"{count} = {seen.pop():g}" if len(seen) == 1 else ""
