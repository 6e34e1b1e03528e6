"""The sets of like parts on a page, each of which may be the records of one list."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from factmill.pages.finders.listings.outline import MOST_TEXTS, Outline, Part, likeness, run_of

FEWEST = 2
_ALIKE = 0.6
_MOST_KINDS = 40
"""Parts with one path are compared with so many kinds of part, which keeps the work linear."""


def find_repeats(outline: Outline) -> list[list[Part]]:
    """Like parts need not be siblings, so a list may be set in rows or sections."""
    repeats = [kind for parts in outline.by_path.values() if len(parts) >= FEWEST for kind in _kinds(parts)]
    kind_of = {id(part): number for number, kind in enumerate(repeats) for part in kind}
    runs = [runs for kind in repeats if len(runs := list(_runs(kind, kind_of))) >= FEWEST]
    return repeats + runs


class _Kind:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.usual: frozenset[str] = frozenset()
        """The marks that half of its parts have."""

    def add(self, part: Part) -> None:
        self.parts.append(part)
        if (count := len(self.parts)) in (1, 3, 6, 12, 24):
            seen = Counter(mark for own in self.parts for mark in own.marks)
            self.usual = frozenset(mark for mark, times in seen.items() if 2 * times >= count)


def _kinds(parts: list[Part]) -> Iterator[list[Part]]:
    kinds: list[_Kind] = []
    for part in parts:
        if part.size > MOST_TEXTS or _is_header_row(part):
            continue
        best = max(kinds, key=lambda kind: _fit(part, kind), default=None)
        if best is None or _fit(part, best) < _ALIKE:
            if len(kinds) == _MOST_KINDS:
                kinds.remove(min(kinds, key=lambda kind: len(kind.parts)))
            kinds.append(best := _Kind())
        best.add(part)
    return (kind.parts for kind in kinds if len(kind.parts) >= FEWEST)


def _fit(part: Part, kind: _Kind) -> float:
    """A sibling with the same classes may differ more within. Rows must have as many cells."""
    last = kind.parts[-1]
    if part.tag == "tr" and abs(len(part.children) - len(last.children)) > len(last.children) // 4:
        return 0.0
    is_twin = part.parent is last.parent and part.classes == last.classes and bool(part.classes)
    return likeness(part.marks, kind.usual) + 0.2 * is_twin


def _is_header_row(part: Part) -> bool:
    return part.tag == "tr" and all(cell.tag == "th" or not cell.size for cell in part.children)


def _runs(starts: list[Part], kind_of: dict[int, int]) -> Iterator[Part]:
    """Records that span siblings, such as a heading and the paragraphs under it, each begun by a start."""
    own = kind_of[id(starts[0])]
    spans: list[list[Part]] = []
    for parent in {id(part.parent): part.parent for part in starts}.values():
        siblings = parent.children if parent else []
        places = [n for n, part in enumerate(siblings) if kind_of.get(id(part)) == own]
        if len(places) >= FEWEST and siblings[0].tag not in ("td", "th"):
            inner = [siblings[start:end] for start, end in pairwise(places)]
            # Nothing marks the end of the last record, so it takes what the others have.
            usual = {part.tag for span in inner for part in span[1:]}
            last = siblings[places[-1] : places[-1] + max(map(len, inner))]
            ends = (n for n, part in enumerate(last) if n and part.tag not in usual)
            spans += [*inner, last[: next(ends, None)]]
    if 2 * sum(span[-1].end > span[0].end for span in spans) > len(spans):
        yield from (run for span in spans if (run := run_of(span)).size <= MOST_TEXTS)
