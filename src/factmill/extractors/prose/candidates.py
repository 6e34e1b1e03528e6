"""The pairs of ends on a page that could be facts, with their features."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from factmill.extractors.prose.features import Phrasing
from factmill.extractors.prose.modality import unasserted
from factmill.extractors.prose.sentence import End, PageOutline, Sentence
from factmill.extractors.prose.wording import wording

_REACH = 8
"""How many ends apart two may be, unless the first is unsaid or opens the sentence."""
_SHOWN = 6


class Saying(NamedTuple):
    """One place where a page may state a fact. All but `sentence` and `backward` are rows of features."""

    subject: int
    object: int
    pair: int
    backward: bool
    """The object comes first."""
    sentence: Sentence


@dataclass
class CandidateFacts:
    page: PageOutline
    rows: list[list[str]] = field(default_factory=list)
    """The features of ends and of pairs."""
    ends: dict[int, End] = field(default_factory=dict)
    """By row."""
    sayings: list[list[Saying]] = field(default_factory=list)
    """For each subject and object, all the places that have both."""

    def things(self, candidate: int) -> tuple[End, End]:
        first = self.sayings[candidate][0]
        return self.ends[first.subject], self.ends[first.object]

    def wording_of(self, saying: Saying) -> str:
        """For people to read: `S was born in O`."""
        subject, value, tokens = self.ends[saying.subject], self.ends[saying.object], saying.sentence.tokens
        first, last = sorted((subject.place, value.place))
        between = tokens[first + 1 : last]
        between = between if first >= 0 and len(between) <= _SHOWN else ["…", *between[-_SHOWN // 2 :]]
        return " ".join(("O", *between, "S") if saying.backward else ("S", *between, "O"))


def find_candidates(
    page: PageOutline, kinds: Container[tuple[str, str]], subjects: Container[str] | None = None
) -> CandidateFacts:
    """`kinds` are the kinds of subject and object that some property joins. `subjects` may narrow them."""
    found, words = CandidateFacts(page), wording(page.language)
    grouped: dict[tuple[str, str, str], list[Saying]] = {}
    for sentence in page.sentences:
        ends = sentence.ends
        phrasing: Phrasing | None = None
        rows: dict[int, int] = {}
        hedged = unasserted(sentence, words) if len(ends) > 1 else ()
        opener = next((n for n, end in enumerate(ends) if end.place >= 0 and end.is_entity), 0)
        for second, right in enumerate(ends):
            if right.place < 0 or right.place in hedged:
                continue
            for first, left in enumerate(ends[:second]):
                forward, backward = (left.kind, right.kind) in kinds, (right.kind, left.kind) in kinds
                if subjects is not None:
                    forward, backward = (
                        forward and left.thing in subjects,
                        backward and right.thing in subjects,
                    )
                is_far = second - first > _REACH and left.place >= 0 and first != opener
                if not (forward or backward) or is_far or left.thing == right.thing:
                    continue
                phrasing = phrasing or Phrasing(sentence, words)
                for n in (first, second):
                    if n not in rows:
                        rows[n] = len(found.rows)
                        found.ends[rows[n]] = ends[n]
                        found.rows.append(phrasing.of_end(ends[n]))
                pair = len(found.rows)
                found.rows.append(phrasing.of_pair(left, right))
                if forward:
                    saying = Saying(rows[first], rows[second], pair, False, sentence)
                    grouped.setdefault((left.thing, right.thing, right.unit), []).append(saying)
                if backward:
                    saying = Saying(rows[second], rows[first], pair, True, sentence)
                    grouped.setdefault((right.thing, left.thing, left.unit), []).append(saying)
    found.sayings = list(grouped.values())
    return found
