"""What a chosen column still lacks: the rest of a list, and the pages that put the value elsewhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from factmill.extractors.sites.candidates import ColumnOffer
from factmill.extractors.sites.columns import NodeColumn, Spelling
from factmill.extractors.sites.nodes import PageNode
from factmill.extractors.sites.pages import in_head
from factmill.extractors.sites.paths import as_path, sturdiest, verified
from factmill.extractors.sites.search import Search
from factmill.extractors.sites.wrapper import Path

FALLBACKS = 2
LESS_ALIKE = 1.0
"""How much less like the known values a list's later items, or a fallback's values, may be."""
FALLBACK_TRUST = 0.9


def widest(search: Search, best: ColumnOffer, ranked: Sequence[ColumnOffer]) -> ColumnOffer:
    """The column that has the chosen nodes, and the same attribute on the most other pages."""
    cells = best.column.cells
    wider = (
        other
        for other in sorted(ranked, key=lambda other: -len(other.values))
        if len(other.values) > len(best.values)
        and other.agreement >= best.agreement
        and all(other.column.cells.get(number) == nodes for number, nodes in cells.items())
        and _fills(search, best, other, other.values.keys() - best.values.keys())
    )
    return next((replace(other, score=best.score) for other in wider), best)


def as_list(search: Search, best: ColumnOffer) -> ColumnOffer:
    """The longest list that starts with the chosen values and goes on in the same way."""

    def shortness(other: ColumnOffer) -> tuple[float, int, Spelling]:
        return -round(other.agreement, 2), -sum(map(len, other.values.values())), other.column.spellings[0]

    starting = (
        ColumnOffer(column, best.cleanup, search.agreement(column, best.cleanup), best.score)
        for column in search.template.columns
        if _starts_alike(column, best.column)
    )
    sound = [c for c in starting if c.values and c.agreement >= best.agreement and _goes_on_alike(search, c)]
    return next((c for c in sorted(sound, key=shortness) if sturdiest(search.template, c.column)), best)


def _starts_alike(column: NodeColumn, chosen: NodeColumn) -> bool:
    shared = column.cells.keys() & chosen.cells.keys()
    same = sum(column.cells[number][0] is chosen.cells[number][0] for number in shared)
    return same >= 0.95 * len(chosen.cells) and len(column.cells) <= 1.1 * len(chosen.cells)


def _goes_on_alike(search: Search, candidate: ColumnOffer) -> bool:
    cells = candidate.column.cells.values()
    steps = [pair for nodes in cells for pair in pairwise(nodes)]
    if not steps:
        return True
    if search.seed.exact and any(len(wanted) > 1 for wanted in search.seed.expected.values()):
        return candidate.agreement > 0.9
    later = [text for texts in candidate.values.values() for text in texts[1:]]
    if not later or fmean(_follows(search, *step) for step in steps) < 0.95:
        return False
    known = fmean(search.judge(text).known for text in later)
    # Always the same number of nodes is a record of different fields, and the same text is a link or a label.
    repeated = Counter(later).most_common(1)[0][1] > max(len(later) / 2, 2)
    if known < 0.5 and (len({len(nodes) for nodes in cells}) == 1 or repeated):
        return False
    slack = LESS_ALIKE * (2 if candidate.column.spellings[0].labelled else 1)
    return _looks(search, later) >= _looks(search, [texts[0] for texts in candidate.values.values()]) - slack


def _follows(search: Search, item: PageNode, following: PageNode) -> bool:
    """Whether two nodes are built alike, with no more between them than an "and" or a remark."""
    apart, between = following.index - item.index, following.caption.rstrip()
    fixed = len(between) > 3 and between[0] != "(" and search.template.is_fixed(between)
    close = apart == 1 or (apart <= 3 and not fixed and not between.endswith(":"))
    return close and item.branch.family[0] == following.branch.family[0]


def _looks(search: Search, texts: Sequence[str]) -> float:
    return fmean((judged := search.judge(text)).overall - judged.known for text in texts)


def fallbacks(
    search: Search, best: ColumnOffer, ranked: Sequence[ColumnOffer], confidence: float
) -> list[Path]:
    template, trust = search.template, confidence * FALLBACK_TRUST
    found: list[Path] = []
    covered = set(best.values)
    for candidate in ranked:
        gaps = candidate.values.keys() - covered
        if len(found) < FALLBACKS and gaps and _fills(search, best, candidate, gaps):
            found.append(as_path(template, candidate, trust))
            covered |= gaps
    own, *others = list(verified(template, best.column))
    # A second route to the same nodes that rests on something else outlives a change to the first.
    spare = [s for s in others if s.labelled != own.labelled and not s.positional and s.cost <= 1.0]
    return found + [as_path(template, best, trust, spelling) for spelling in spare[:1]]


def _fills(search: Search, best: ColumnOffer, other: ColumnOffer, gaps: set[int]) -> bool:
    """Whether another column is the same attribute, on pages where the best has nothing."""
    template, expected = search.template, search.seed.expected
    if search.seed.exact and (asked := gaps & expected.keys()):
        fits = all(search.is_expected(number, other.values[number][0]) for number in asked)
        return fits and sturdiest(template, other.column) is not None
    if shared := other.values.keys() & best.values.keys():
        related = len(shared) > 1 and other.overlap(best) >= 0.9 and len({best.firsts[n] for n in shared}) > 1
    else:
        related = _same_place(search, best.column, other.column)
    filling = [other.values[number][0] for number in gaps]
    own = [texts[0] for texts in best.values.values()]
    return (
        related
        and not in_head(other.column.first)
        and not all(template.is_fixed(text) and text not in own for text in filling)
        and _looks(search, filling) >= _looks(search, own) - LESS_ALIKE * 0.7
        and not template.surroundings(other.column).mixed
        and (other.column.cost <= best.column.cost + 0.5 or _same_label(search, best, other))
        and sturdiest(template, other.column) is not None
    )


def _same_label(search: Search, one: ColumnOffer, other: ColumnOffer) -> bool:
    label, other_label = (search.template.surroundings(each.column).label for each in (one, other))
    return bool(label) and label == other_label


def _same_place(search: Search, one: NodeColumn, other: NodeColumn) -> bool:
    template = search.template
    label, other_label = template.surroundings(one).label, template.surroundings(other).label
    near = abs(template.layout(one).far_from_subject - template.layout(other).far_from_subject) < 0.15
    return near and (label == other_label or search.named_by(other_label) >= 0.5)
