"""Pairs of ends that a sentence does not join, since what it says of the second is about someone else."""

from factmill.extractors.prose.sentence import End, Sentence
from factmill.extractors.prose.wording import Wording

_POSSESSIVE = ["'", "s"]


class Owners:
    """The relatives and the relative clauses of one sentence."""

    def __init__(self, sentence: Sentence, wording: Wording) -> None:
        tokens = self._tokens = sentence.tokens
        self._places = wording.places
        self._possessors: set[int] = set()
        """The ends that only say whose relative is meant, as in "her father" and "the son of Ada"."""
        self._clauses: list[tuple[End, range]] = []
        """Each "…, who …" with the end that it is about."""
        if wording.kin.isdisjoint(tokens) and wording.relative.isdisjoint(tokens):
            return
        for end in (end for end in sentence.ends if end.place >= 0 and end.way != "value"):
            if _has_a_relative(end, tokens, wording):
                self._possessors.add(end.place)
            start = end.place + 1 + (tokens[end.place + 1 : end.place + 2] == [","])
            if end.person is not False and not wording.relative.isdisjoint(tokens[start : start + 1]):
                self._clauses.append((end, range(start, _clause_end(tokens, start, wording))))

    def part(self, left: End, right: End) -> bool:
        """Whether `right` is said of another than `left`. A relative's name is still joined to either."""
        if left.place in self._possessors and not self._may_be_a_person(right):
            return True
        return any(
            right.place in clause and left.place < about.place and left.thing != about.thing
            for about, clause in self._clauses
            if right.way != "pronoun"
        )

    def _may_be_a_person(self, end: End) -> bool:
        if end.person is None:
            return self._tokens[end.place - 1] not in self._places
        return end.person


def _has_a_relative(end: End, tokens: list[str], wording: Wording) -> bool:
    """One word such as "elder" may stand before the relative."""
    after = end.place + 1
    if end.way == "pronoun":
        return tokens[end.place] in wording.possessives and not wording.kin.isdisjoint(
            tokens[after : after + 2]
        )
    if tokens[after : after + 2] == _POSSESSIVE:
        return not wording.kin.isdisjoint(tokens[after + 2 : after + 4])
    # Later in a sentence, "the son of Ada" describes its subject, and what follows may well be about Ada.
    return 1 < end.place <= 4 and tokens[end.place - 2] in wording.kin and tokens[end.place - 1] in wording.of


def _clause_end(tokens: list[str], start: int, wording: Wording) -> int:
    """A bare comma may be that of "Lyon, France", so only ", and" or a semicolon goes back to the subject."""
    for n in range(start, len(tokens) - 1):
        if tokens[n] in ";)" or (tokens[n] == "," and tokens[n + 1] in wording.conjunctions):
            return n
    return len(tokens)
