"""Whether a page exists to show its best list, or is about one thing and merely has a list on it."""

import math
import re
from functools import cache

from factmill.model.document import Document
from factmill.model.linear import Features, Model, WeightsFile, log_odds
from factmill.pages.finders.key_values import find_key_values
from factmill.pages.finders.listings.choice import Repeat
from factmill.pages.finders.listings.columns import ListColumn
from factmill.pages.finders.listings.outline import Outline, Part
from factmill.pages.regions import page_regions
from factmill.pages.subject import page_subject

_SECONDARY_NAME = re.compile(
    r"related|recommend|similar|upsell|cross-?sell|recently|review|comment|also\b", re.I
)
_ONE_THING = re.compile(
    r'(?:"@type"\s*:\s*"|schema\.org/)'
    r"(?:Product|\w*Article|BlogPosting|Recipe|JobPosting|Movie|Book|Event|Restaurant|Hotel)\b(?!\w)"
)
_PAGING = (
    'link[rel="next"], a[rel~="next"], [class*="pagination" i], [class*="pager" i], select[name*="sort" i]'
)
_LONG_TEXT = 80
_SHORT_LEAD = 500
"""Characters between a page's title and its list: an introduction, a count and some filters."""


class ListingWeights(WeightsFile, kw_only=True):
    main: Model


@cache
def _weights() -> Model:
    return ListingWeights.bundled(__package__).main


def is_main(document: Document, outline: Outline, candidate: Repeat, columns: list[ListColumn]) -> bool:
    return log_odds(_weights(), signs(document, outline, candidate, columns)) > 0


def signs(document: Document, outline: Outline, candidate: Repeat, columns: list[ListColumn]) -> Features:
    """Each is explained beside its weight, in `weights.toml`."""
    regions, parts = page_regions(document), candidate.parts
    inside = {place for part in parts for place in range(part.start, part.end)}
    titles = [title for title in outline.titles if regions.is_content(title.element)]
    title = next((title.start for title in reversed(titles) if title.start < parts[0].start), 0)
    others = [
        text
        for text in outline.texts
        if text.start not in inside and not text.href and regions.is_content(text.element)
    ]
    before = sum(len(text.text) for text in others if text.start < parts[0].start)
    lead = sum(len(text.text) for text in others if title <= text.start < parts[0].start)
    after = sum(len(text.text) for text in others) - before
    own = sum(candidate.lengths)
    filled = [len(column.values) for column in columns]
    return {
        "always": 1.0,
        "share of the text": own / (own + before + after / 2),
        "records": math.log(min(len(parts), 24) / 6),
        "regular": sum(count for count in filled if count >= 0.6 * len(parts)) / sum(filled),
        "linked": candidate.linked,
        "one field": candidate.fields < 2,
        "paragraphs": candidate.fields < 2 and candidate.linked < 0.5 and own > _LONG_TEXT * len(parts),
        "lead": math.log1p(lead / _SHORT_LEAD),
        "holds the title": len(titles) <= 2 and any(title.start in inside for title in titles),
        "secondary": _is_secondary(parts[0], outline, regions.section(parts[0].element)),
        "has specifications": _has_specifications(document, parts),
        "labelled by its rows": _is_specification(candidate, columns),
        "marked as one thing": _marked_things(document) == 1,
        "index": page_subject(document).is_index,
        "paged": document.tree.select_one(_PAGING) is not None,
    }


def _is_secondary(first: Part, outline: Outline, headings: tuple[str, ...]) -> bool:
    around = (part for part in (first, *first.ancestors()) if part.size < 0.8 * len(outline.texts))
    names = [name for part in around for name in (*part.classes, part.element.attr("id") or "")]
    return any(map(_SECONDARY_NAME.search, [*names, *headings]))


def _has_specifications(document: Document, parts: list[Part]) -> bool:
    """A block of labels and values beside the list describes something else."""
    paths = tuple(map(page_regions(document).xpath, (part.element for part in parts[:200])))
    return any(
        block.about_page and len(block.columns()) >= 3 and not block.locator.startswith(paths)
        for block in find_key_values(document)
    )


def _is_specification(candidate: Repeat, columns: list[ListColumn]) -> bool:
    """Rows of a label and a value are fields of one record."""
    firsts = [own[0].text for own in candidate.telling if own]
    with_colons = sum(text.endswith(":") for text in firsts) > len(firsts) / 2
    return with_colons or (
        len(columns) <= 2 and candidate.linked < 0.3 and candidate.parts[0].tag in ("tr", "+")
    )


def _marked_things(document: Document) -> int:
    marks = [script.text for script in document.tree.select('script[type^="application/ld+json" i]')]
    marks += [item.attr("itemtype") or "" for item in document.tree.select("[itemtype]")]
    return sum(len(_ONE_THING.findall(mark)) for mark in marks)
