"""The names in a cell that are no values: the places that a value lies in, or only near."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import PropertyInfo
from factmill.matching import containers
from factmill.matching.nearness import is_only_near, speaks_of_nearness
from factmill.pages.records import Value

_ANOTHER_VALUE = re.compile(r"[;|/•·&]| and ")
_LONGEST_ADDRESS = 4


class Listed(NamedTuple):
    text: str
    iri: str
    """Empty if the KB has no such entity."""
    line: Value


def only_say_where(kb: KnowledgeBase, info: PropertyInfo, names: Sequence[Listed], lang: str) -> set[int]:
    """The positions of those among a cell's names."""
    if len(names) == 1 and names[0].line.text.startswith(names[0].text):
        return set()
    gaps = list(_gaps(names))
    near = {
        n for n, gap in enumerate(gaps) if is_only_near(gap, lang) and _must_be_in(kb, info, names[n].iri)
    }
    if containers.says_where(info):
        return near
    starts = [n for n, gap in enumerate(gaps) if not n or _ANOTHER_VALUE.search(gap)]
    around = {
        start + n
        for start, stop in pairwise([*starts, len(names)])
        if stop - start > 1
        for n in containers.positions(kb, [name.iri for name in names[start:stop]])
    }
    # Where the KB says nothing of `Lyon` in `Oak Park, Lyon`, the property's other values show the habit.
    if len(starts) == 1 < len(names) <= _LONGEST_ADDRESS and containers.is_mixed_with_places(kb, info):
        later = (n for n in range(1, len(names)) if "," in gaps[n] and n - 1 not in around)
        around |= {n for n in later if containers.has_no_class(kb, names[n].iri)}
    return near | {
        n for n in around if not (names[n].iri and containers.is_meant_for(kb, info, names[n].iri))
    }


def _must_be_in(kb: KnowledgeBase, info: PropertyInfo, iri: str) -> bool:
    """Whether being near this entity is not enough for the property."""
    is_a_place = containers.takes_places(info) or containers.level_of(kb, iri)
    return bool(is_a_place) and not speaks_of_nearness(info.label)


def _gaps(names: Sequence[Listed]) -> Iterator[str]:
    """The text between each name and the one before it."""
    line, position = None, 0
    for name in names:
        gap = ""
        if name.line is not line:
            gap = f"{line.text[position:]}\n" if line else ""
            line, position = name.line, 0
        if (start := name.line.text.find(name.text, position)) >= 0:
            # A whole line such as `Lyon, France` is followed by its own later parts.
            own = name.text.partition(", ")[0] if name.text == name.line.text else name.text
            gap, position = gap + name.line.text[position:start], start + len(own)
        yield gap
