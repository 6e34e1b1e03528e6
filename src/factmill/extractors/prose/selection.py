"""Which of the sample's sentences and subjects are worth learning from."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from msgspec.structs import replace

from factmill.extractors.prose.sentence import LEAD, PageOutline, Sentence
from factmill.extractors.prose.things import Things
from factmill.kb.known import Known
from factmill.model import values
from factmill.model.values import Date, Number, Value

_ONE_IN = 5
_STEPS = 200
"""Into how many steps a power of ten is cut, to tell roughly equal numbers."""


def telling_subjects(pages: Sequence[PageOutline], things: Things) -> set[str] | None:
    """The entities with facts, if the others are mere names on which the KB is silent. Else None."""
    sentences = [{end.thing for end in s.ends if end.is_entity} for page in pages for s in page.sentences]
    facts = things.facts({iri for named in sentences for iri in named})
    pairs, known = [1, 1], [0, 0]
    for named in sentences:
        for subject, value in permutations(sorted(named)[:12], 2):
            joining = sum(value in some.entities for some in facts[subject].values())
            has_others = len(facts[subject]) > joining
            pairs[has_others] += 1
            known[has_others] += joining > 0
    are_mere_names = known[False] / pairs[False] <= 0.2 * known[True] / pairs[True]
    return {iri for iri, own in facts.items() if own} if are_mere_names else None


def without_copies(pages: Iterable[PageOutline]) -> Iterator[PageOutline]:
    """A copy on a page of another fold would let a sentence vouch for itself."""
    seen: set[tuple[str, ...]] = set()
    for page in pages:
        keyed = {(*s.tokens, *(end.thing for end in s.ends if end.place >= 0)): s for s in page.sentences}
        yield PageOutline(
            page.key, page.language, page.topic, [s for key, s in keyed.items() if key not in seen]
        )
        seen.update(keyed)


def thinned(page: PageOutline, things: Things) -> PageOutline:
    """Most of a long page states no known fact, so a few of those sentences stand for all of them."""
    sentences, idle = [], 0
    marks: dict[str, set[object]] = {}
    for sentence in page.sentences:
        if sentence.number < LEAD or _may_hold_a_fact(sentence, things, marks):
            sentences.append(sentence)
        elif (idle := idle + 1) % _ONE_IN == _ONE_IN // 2:
            sentences.append(replace(sentence, stands_for=_ONE_IN))
    return replace(page, sentences=sentences)


def _may_hold_a_fact(sentence: Sentence, things: Things, marks: dict[str, set[object]]) -> bool:
    """`marks` keeps those of each subject's known values."""
    known: set[object] = set()
    for end in sentence.ends:
        if end.is_entity:
            if end.thing not in marks:
                marks[end.thing] = set(_known_marks(things.facts_of(end.thing).values()))
            known |= marks[end.thing]
    return bool(known) and any(
        (_mark(values.read(end.thing, end.datatype, unit=end.unit)) if end.way == "value" else end.thing)
        in known
        for end in sentence.ends
    )


def _known_marks(facts: Iterable[Known]) -> Iterator[object]:
    for known in facts:
        yield from known.entities
        for mark in filter(None, map(_mark, known.values)):
            yield from (mark - 1, mark, mark + 1) if mark < 0 else (mark,)


def _mark(value: Value | None) -> int:
    """A date's year; for a number, below zero, its first digits in any metric unit; else 0."""
    if isinstance(value, Date):
        return abs(value.year)
    size = abs(float(values.in_base_unit(value)[0])) if isinstance(value, Number) else 0
    return -2 - round(math.log10(size) * _STEPS) % _STEPS if 0 < size < math.inf else 0
