"""The pairs of ends on a page that could be facts, with their features."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator

import numpy as np
from msgspec import Struct

from factmill.extractors.prose.features import Phrasing
from factmill.extractors.prose.modality import unasserted
from factmill.extractors.prose.owners import Owners
from factmill.extractors.prose.sentence import End, PageOutline, Sentence
from factmill.extractors.prose.wording import wording

_REACH = 8
"""How many ends apart two may be, unless the first is unsaid or opens the sentence."""
_PASSAGE = 1500
"""A page with more candidates is weighed a passage at a time, since each is compared with all others."""
_SHOWN = 6


class Saying(Struct, gc=False):
    """One place where a page may state a fact."""

    subject: End
    object: End
    sentence: Sentence
    rows: tuple[int, int, int]
    """The rows of features of the subject, the object and the pair."""
    backward: bool
    """The object comes first."""
    enumerated: bool
    """Both are items of a list of three or more."""

    def wording(self) -> str:
        """For people to read: `S was born in O`."""
        first, last = sorted((self.subject.place, self.object.place))
        between = self.sentence.tokens[first + 1 : last]
        between = between if first >= 0 and len(between) <= _SHOWN else ["…", *between[-_SHOWN // 2 :]]
        return " ".join(("O", *between, "S") if self.backward else ("S", *between, "O"))


class CandidateFacts:
    """A candidate is a subject and an object in one passage, with all the places that have both."""

    def __init__(self, page: PageOutline, rows: list[list[str]], grouped: Collection[list[Saying]]) -> None:
        self.page = page
        self.rows = rows
        """The features of ends and of pairs."""
        self.sayings = [saying for group in grouped for saying in group]
        self.sizes = np.array(list(map(len, grouped)), np.int32)
        """How many of the `sayings` each candidate has."""
        self.ends = [(group[0].subject, group[0].object) for group in grouped]
        self.parts = np.array([(*s.rows, s.backward) for s in self.sayings], np.int32)


def find_candidates(
    page: PageOutline, kinds: Container[tuple[str, str]], subjects: Container[str] | None = None
) -> Iterator[CandidateFacts]:
    """Those of each passage that has any.

    `kinds` are the kinds of subject and object that some property joins. `subjects` may narrow them.
    """
    words = wording(page.language)
    rows: list[list[str]] = []
    grouped: dict[tuple[str, str, str], list[Saying]] = defaultdict(list)
    for sentence in page.sentences:
        ends, pairs = sentence.ends, list(_pairs(sentence.ends, kinds, subjects))
        if not pairs:
            continue
        hedged, phrasing = unasserted(sentence, words), Phrasing(sentence, words)
        owners = Owners(sentence, words)
        own: dict[int, int] = {}
        for first, second, forward, backward in pairs:
            left, right = ends[first], ends[second]
            if right.place in hedged or owners.part(left, right):
                continue
            for n in (first, second):
                if n not in own:
                    own[n] = len(rows)
                    rows.append(phrasing.of_end(ends[n]))
            listed = right.place in phrasing.enumerations.get(left.place, ())
            if forward:
                saying = Saying(left, right, sentence, (own[first], own[second], len(rows)), False, listed)
                grouped[left.thing, right.thing, right.unit].append(saying)
            if backward:
                saying = Saying(right, left, sentence, (own[second], own[first], len(rows)), True, listed)
                grouped[right.thing, left.thing, left.unit].append(saying)
            rows.append(phrasing.of_pair(left, right))
        if len(grouped) > _PASSAGE:
            yield CandidateFacts(page, rows, grouped.values())
            rows, grouped = [], defaultdict(list)
    if grouped:
        yield CandidateFacts(page, rows, grouped.values())


def _pairs(
    ends: list[End], kinds: Container[tuple[str, str]], subjects: Container[str] | None
) -> Iterator[tuple[int, int, bool, bool]]:
    """The numbers of two ends in order, and whether the first and whether the second could be the subject."""
    opener = next((n for n, end in enumerate(ends) if end.place >= 0 and end.is_entity), 0)
    may_lead = [end.is_entity and (subjects is None or end.thing in subjects) for end in ends]
    for second, right in enumerate(ends):
        for first, left in enumerate(ends[:second]):
            if second - first > _REACH and left.place >= 0 and first != opener:
                continue
            forward = may_lead[first] and (left.kind, right.kind) in kinds
            backward = may_lead[second] and (right.kind, left.kind) in kinds
            if (forward or backward) and left.thing != right.thing:
                yield first, second, forward, backward
