"""The shortlist of columns that could be an attribute."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from heapq import nlargest
from itertools import islice
from statistics import fmean

from factmill.extractors.sites.agreement import plain, states
from factmill.extractors.sites.cleanup import Cleanup, clean, trim
from factmill.extractors.sites.columns import NodeColumn
from factmill.extractors.sites.cutting import best_cleanup
from factmill.extractors.sites.nodes import PageNode
from factmill.extractors.sites.pages import GLANCE, section
from factmill.extractors.sites.search import Search
from factmill.model.values import loose_key

SHORTLIST = 100
SAME_START = 5
LONGEST_VALUE = 500

_ASIDE = re.compile(r" [(|\-–#]|; ")


@dataclass(eq=False)
class ColumnOffer:
    column: NodeColumn
    cleanup: Cleanup
    agreement: float = 0.0
    score: float = 0.0

    @cached_property
    def values(self) -> dict[int, list[str]]:
        """By page, without the pages that have none."""
        found = {
            number: [value for node in nodes for value in clean(self.cleanup, node.text)]
            for number, nodes in self.column.cells.items()
        }
        return {number: list(dict.fromkeys(texts)) for number, texts in found.items() if texts}

    @cached_property
    def firsts(self) -> dict[int, str]:
        """The key of each page's first value."""
        return {number: loose_key(texts[0]) for number, texts in self.values.items()}

    def overlap(self, other: "ColumnOffer") -> float:
        return overlap(self.firsts, other.firsts)


def overlap(one: Mapping[int, str], other: Mapping[int, str]) -> float:
    """The share of their common pages on which both start with the same value."""
    shared = one.keys() & other.keys()
    return fmean(one[number] == other[number] for number in shared) if shared else 0.0


def shortlist(search: Search) -> list[ColumnOffer]:
    """The columns that show expected values, that look most promising, and that have a fitting label."""
    ranked = sorted(search.template.columns, key=partial(_promise, search), reverse=True)
    named = _varied(filter(partial(_is_named, search), ranked), SHORTLIST // 4)
    columns = dict.fromkeys([*_showing_expected(search), *_varied(ranked, SHORTLIST), *named])
    cleaned = ((column, best_cleanup(search, column)) for column in columns)
    found = (ColumnOffer(column, cleanup, search.agreement(column, cleanup)) for column, cleanup in cleaned)
    return [candidate for candidate in found if candidate.values]


def _is_named(search: Search, column: NodeColumn) -> bool:
    return max(search.named_by(plain(column.first.caption)), search.named_by(section(column.first))) > 0.6


def _promise(search: Search, column: NodeColumn) -> float:
    """A quick guess, to keep the full scoring to a shortlist."""
    texts = [nodes[0].text for nodes in islice(column.cells.values(), GLANCE // 2)]
    if min(map(len, texts)) > LONGEST_VALUE:
        return -100.0
    likeness = fmean(max(search.judge(part).overall for part in _openings(text)) for text in texts)
    place = 2 * search.named_by(plain(column.first.caption)) + (column.first in search.template.subjects)
    coverage = len(column.cells) / len(search.template.pages)
    return likeness + place + 2.5 * coverage - 0.5 * (len(set(texts)) == 1) - 0.1 * column.cost


def _showing_expected(search: Search) -> list[NodeColumn]:
    template, expected = search.template, search.seed.expected
    showing = {
        node
        for number, wanted in expected.items()
        for node in template.pages[number].nodes
        if any(states(node.text, value) for value in wanted)
    }

    def shown(column: NodeColumn) -> float:
        cells = (column.cells[number] for number in expected if number in column.cells)
        hits = sum(sum(node in showing for node in nodes) / len(nodes) for nodes in cells)
        return hits and hits + len(column.cells) / len(template.pages)

    return list(filter(shown, nlargest(SHORTLIST, template.columns, key=shown))) if showing else []


def _varied(columns: Iterable[NodeColumn], size: int) -> Iterator[NodeColumn]:
    """The first so many, but few that start at the same node, or one place would fill the shortlist."""
    starts: Counter[PageNode] = Counter()

    def is_fresh(column: NodeColumn) -> bool:
        starts[column.first] += 1
        return starts[column.first] <= SAME_START

    return islice(filter(is_fresh, columns), size)


@lru_cache(maxsize=1 << 15)
def _openings(text: str) -> tuple[str, ...]:
    """The text, and what it says before it goes on to something else."""
    text = trim(text)
    return tuple(dict.fromkeys((text, _ASIDE.split(text, maxsplit=1)[0])))
