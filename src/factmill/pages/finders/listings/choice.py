"""Which sets of like parts are lists of records."""

import re
from collections import Counter
from functools import cached_property
from statistics import median

from factmill.model.document import Document
from factmill.pages.finders.listings.outline import HEADINGS, Outline, Part
from factmill.pages.regions import page_regions

_MOST_LISTS = 8
_CONTENDERS = 60
_SIDE_NAME = re.compile(r"filter|facet|refine|dropdown|modal|drawer|popup|widget|header|faq|accordion", re.I)


class Repeat:
    """A set of like parts, weighed as a list of records."""

    def __init__(self, parts: list[Part], outline: Outline) -> None:
        self.parts = parts
        texts = [outline.texts_of(part) for part in parts]
        seen = Counter(text for own in texts for text in {part.text for part in own})
        common = max(1, len(parts) // 2)
        self.telling = [[part for part in own if seen[part.text] <= common] for own in texts]
        """The texts of each record that most others do not have."""
        self.lengths = [sum(len(part.text) for part in own) for own in self.telling]
        self.fields = median(map(len, self.telling))
        self.score = sum(map(_worth, self.telling)) / len(parts) ** 0.25 if self.fields else 0.0

    @cached_property
    def places(self) -> set[int]:
        return {text.start for own in self.telling for text in own}

    @cached_property
    def linked(self) -> float:
        """The share of records that lead to a page of their own."""
        firsts = {next((t.href for t in own if _leads_away(t.href)), "") for own in self.telling}
        return len(firsts - {""}) / len(self.parts)

    @cached_property
    def titled(self) -> float:
        return sum(any(map(_is_in_heading, own[:6])) for own in self.telling) / len(self.parts)


def _worth(texts: list[Part]) -> float:
    """Several texts count for more than one as long as them all, and a long text for little more."""
    lengths = sorted((min(len(part.text), 100) for part in texts), reverse=True)[:6]
    return float(sum(length**0.5 for length in lengths) * min(1.0, len(lengths) / 3))


def _leads_away(href: str) -> bool:
    return bool(href) and not href.startswith(("#", "javascript:"))


def _is_in_heading(text: Part) -> bool:
    return any(part.tag in HEADINGS for part, _ in zip(text.ancestors(), range(3), strict=False))


class ListChooser:
    def __init__(self, document: Document, outline: Outline) -> None:
        self._outline = outline
        self._regions = page_regions(document)
        self._asides: dict[Part, bool] = {}

    def lists(self, repeats: list[list[Part]]) -> list[Repeat]:
        """The best first. No two have a text in common."""
        candidates = [Repeat(parts, self._outline) for parts in repeats]
        candidates = sorted((c for c in candidates if c.score), key=lambda c: -c.score)[: 5 * _CONTENDERS]
        for candidate in candidates:
            candidate.score *= self._standing(candidate)
        candidates = sorted((c for c in candidates if c.score), key=lambda c: -c.score)[:_CONTENDERS]
        chosen: list[Repeat] = []
        taken: set[int] = set()
        for candidate in candidates:
            if len(chosen) < _MOST_LISTS and taken.isdisjoint(candidate.places):
                finest = _finest(candidate, candidates)
                if taken.isdisjoint(finest.places):
                    chosen.append(finest)
                    taken |= candidate.places | finest.places
        return chosen

    def _standing(self, candidate: Repeat) -> float:
        """How far its look and its place speak for records, as a factor."""
        parts = candidate.parts
        sample = parts[:: len(parts) // 10 + 1]
        holders = [part.parent for part in sample if part.parent]
        content = sum(self._regions.is_content(holder.element) for holder in holders) / len(sample)
        pictured = sum(part.has_image for part in sample) / len(sample)
        ticked = sum(part.has_control and not part.has_image for part in sample) / len(sample)
        aside = sum(map(self._is_aside, holders)) / len(sample)
        look = 1 + candidate.linked + 0.5 * pictured + 0.5 * candidate.titled
        return look * (0.05 + 0.95 * content) * (1 - 0.7 * ticked) * (1 - 0.7 * aside) * _evenness(candidate)

    def _is_aside(self, holder: Part) -> bool:
        """What holds most of the page is a wrapper, whatever its name."""
        if holder not in self._asides:
            self._asides[holder] = 2 * holder.size < len(self._outline.texts) and (
                holder.tag in ("aside", "header")
                or any(map(_SIDE_NAME.search, holder.classes))
                or (holder.parent is not None and self._is_aside(holder.parent))
            )
        return self._asides[holder]


def _evenness(candidate: Repeat) -> float:
    """Records are of like size. The sections of a page are not."""
    sizes = [part.size for part in candidate.parts]
    return float(min(1.0, 1.3 * median(sizes) * len(sizes) / sum(sizes)))


def _finest(coarse: Repeat, candidates: list[Repeat]) -> Repeat:
    """Rows of cards and sections of a list are like each other too, but the cards are the records."""
    for fine in candidates:
        is_finer = len(fine.parts) >= 1.5 * len(coarse.parts) and fine.fields >= 2
        # The parts of a card lead to one page between them, where cards each have their own.
        if (
            is_finer
            and fine.linked >= 0.75 * coarse.linked
            and fine.parts[0].tag != "td"
            and len(fine.places & coarse.places) >= 0.7 * len(coarse.places)
        ):
            return _finest(fine, candidates)
    return coarse
