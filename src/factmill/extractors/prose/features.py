"""The features of one end in its sentence, and of what stands between two ends.

Their names are the phrases of the learned file. `_` is the end itself, and `<city>` another end.
"""

from bisect import bisect_left
from itertools import groupby, pairwise

from factmill.extractors.prose.sentence import UNKNOWN, End, Sentence
from factmill.extractors.prose.wording import Wording

WORDY = ("phrase", "word ", "last word", "between", "only words")
"""How the names start of the features that quote the sentence."""

_OPENING, _CLOSING = frozenset("(（["), frozenset(")）]")
_DISTANCES = (0, 1, 2, 3, 4, 4, 6, 6, 6, 9, 9, 9, 9, 13, 13, 13, 13, 13, 13, 13, 20)
_SENTENCES = ("first", "second", *["early"] * 4, *["later"] * 10, "late")
_LONGEST_PHRASE = 5
_FARTHEST = 14
"""Of more tokens than this between two ends, only the last tell anything."""


class Phrasing:
    """One sentence, with its lists and brackets worked out."""

    def __init__(self, sentence: Sentence, wording: Wording) -> None:
        self.tokens = sentence.tokens
        self.position = f"sentence: {_SENTENCES[min(sentence.number, len(_SENTENCES) - 1)]}"
        self.said = [end for end in sentence.ends if end.place >= 0]
        self.places = [end.place for end in self.said]
        self.stems = list(map(wording.content, self.tokens))
        self.bracket = _brackets(self.tokens)
        self.heads: dict[int, int] = {}
        """For the place of each end, that of the first item of its list: A in "A, B (1950) and C"."""
        self.tails: dict[int, int] = {}
        self.counted: set[int] = set()
        """The heads of the lists that have an "and", unlike "Lyon, France"."""
        self._find_lists(wording)
        self.enumerations = _enumerations(self.tokens, self.places, wording) if len(self.places) > 2 else {}

    def _find_lists(self, wording: Wording) -> None:
        last: dict[int, End] = {}
        for end in self.said:
            level, head = self.bracket[end.place], end.place
            before, last[level] = last.get(level), end
            if before and before.way == end.way != "pronoun":
                gap = [self.tokens[n] for n in range(before.place + 1, end.place) if self.bracket[n] == level]
                alike = end.kind == before.kind or UNKNOWN in (end.kind, before.kind)
                if gap and alike and wording.joiners.issuperset(gap):
                    head = self.heads[before.place]
                    if not wording.conjunctions.isdisjoint(gap):
                        self.counted.add(head)
            elif self.tokens[max(end.place - 2, 0) : end.place + 2] == [end.token, "(", end.token, ")"]:
                head = self.heads[end.place - 2]  # Another name, as in "Fulford Enterprises (FE)".
            self.heads[end.place], self.tails[head] = head, end.place

    def of_end(self, end: End) -> list[str]:
        tokens, place = self.tokens, end.place
        found = [f"kind: {end.kind}", f"said by: {end.way}", self.position, *end.traits]
        if place < 0:
            return found + [f"unsaid, sentence opens: {' '.join(tokens[:n])}" for n in (1, 2, 3)]
        head = self.heads[place]
        third, second, first = ["^", "^", "^", *tokens[max(0, head - 3) : head]][-3:]
        after = [*tokens[place + 1 : place + 3], "$", "$"]
        found += (
            f"phrase: {first} _",
            f"phrase: {second} {first} _",
            f"phrase: {third} {second} {first} _",
            f"phrase: _ {after[0]}",
            f"phrase: _ {after[0]} {after[1]}",
            f"phrase: {tokens[place - 1] if place else '^'} _ {after[0]}",
        )
        if earlier := list(filter(None, self.stems[max(0, head - 12) : head])):
            found += (f"last word before: {earlier[-1]}", f"last word before: {earlier[-1]} … {first} _")
            found += [f"word before: {word}" for word in earlier[-4:]]
        found += [f"word after: {word}" for word in self.stems[place + 1 : place + 5] if word]
        found += [f"word earlier: {word}" for word in self.stems[max(0, head - 25) : head] if word]
        found += [f"word near: {word}" for word in self.stems[max(0, head - 4) : place + 4] if word]
        found.append(f"kind after: {first} <{end.kind}>")
        if head != place:
            found.append(f"in a list after: {tokens[place - 1]}")
        if end is self.said[0]:
            found.append("first in the sentence")
        if tokens.index(tokens[place]) == place:
            found.append("first of its kind in the sentence")
        if self.bracket[place]:
            found.append("in brackets")
        return found

    def of_pair(self, left: End, right: End) -> list[str]:
        found = _likeness(left, right)
        tokens, bracket, stems, stop = self.tokens, self.bracket, self.stems, self.heads[right.place]
        first, how, levels = 0, "since the start", {0, bracket[right.place]}
        if left.place >= 0:
            if stop == self.heads[left.place]:
                return found + self._of_one_list(left, right)
            tail = self.tails[self.heads[left.place]]
            first, how = (tail if tail < stop else left.place) + 1, "between"
            if bracket[left.place] not in levels:
                levels.add(bracket[left.place])
                found.append("out of brackets")
        places = [n for n in range(first, stop) if bracket[n] in levels]
        others = self.said[bisect_left(self.places, first) : bisect_left(self.places, stop)]
        others = [end for end in others if bracket[end.place] in levels]
        found += (
            f"kinds: {left.kind} {right.kind}",
            f"tokens {how}: {_DISTANCES[min(len(places), 20)]}",
            f"ends {how}: {min(len(others), 4)}",
        )
        is_nearest = True
        for end in others:
            if end.thing in (left.thing, right.thing):
                found.append("one is said again between")
            elif end.kind == left.kind:
                found.append("another like the first between")
                is_nearest = False
            elif end.kind == right.kind:
                found.append("another like the second between")
                is_nearest = False
        near = [tokens[n] for n in places[-_FARTHEST:]]
        content = [stems[n] for n in places if stems[n]]
        if len(places) <= _LONGEST_PHRASE:
            found.append(f"{how}: {' '.join(near)}")
        if len(content) <= 2:
            found.append(f"only words {how}: {' '.join(content)}")
        found += [f"word between: {word}" for word in content[-8:]]
        if is_nearest:
            found += [f"word between the nearest: {word}" for word in content[-4:]]
        found += [f"token between: {tokens[n]}" for n in places[-_FARTHEST:] if not stems[n]]
        found += [f"name between: {end.head}" for end in others[-4:] if end.head]
        if content:
            found += (f"first word between: {content[0]}", f"last word between: {content[-1]}")
        if near:
            found.append(f"edges: {tokens[places[0]]} … {near[-1]}")
        found.append(f"words between: {min(len(content), 6)}")
        found.append(f"commas between: {min(near.count(','), 3)}")
        found.append(f"ways: {left.way} {right.way} {left is self.said[0]} {is_nearest}")
        if len(places) <= 10:
            found.append(
                "skeleton: " + " ".join(k for k, _ in groupby("…" if stems[n] else tokens[n] for n in places))
            )
        if len(places) <= _FARTHEST:
            found += [f"phrase between: {one} {two}" for one, two in pairwise(near)]
        return found

    def _of_one_list(self, left: End, right: End) -> list[str]:
        head, gap = self.heads[left.place], " ".join(self.tokens[left.place + 1 : right.place][:4])
        sort = "with a conjunction" if head in self.counted else "of commas"
        return [
            "one list",
            f"one list {sort}",
            f"one list {sort}, between: {gap}",
            f"one list {sort}, to its end: {self.tails[head] == right.place}",
            f"one list of: {left.kind}",
        ]


def _enumerations(tokens: list[str], places: list[int], wording: Wording) -> dict[int, range]:
    """For each item of a list such as "A, B and C", of whatever kinds, the places that the list takes up."""
    found: dict[int, range] = {}
    first = 0
    for n in range(1, len(places)):
        gap = tokens[places[n - 1] + 1 : places[n]]
        if not gap or not wording.joiners.issuperset(gap):
            first = n
        elif not wording.conjunctions.isdisjoint(gap):
            if n - first > 1:
                found |= dict.fromkeys(places[first:n], range(places[first], places[n] + 1))
            first = n
    return found


def _likeness(left: End, right: End) -> list[str]:
    """Families share a surname, and a town's name is in that of its university."""
    if not left.words or not right.words or left.words.isdisjoint(right.words):
        return []
    how = (
        "the first holds"
        if left.words > right.words
        else "the second holds"
        if left.words < right.words
        else "share"
    )
    return ["names share a word", f"names: {how}"]


def _brackets(tokens: list[str]) -> list[int]:
    """For each token, a number for the innermost brackets that it stands in, or 0."""
    if _OPENING.isdisjoint(tokens):
        return [0] * len(tokens)
    found, open_ones = [], [0]
    for place, token in enumerate(tokens, 1):
        if token in _OPENING:
            open_ones.append(place)
        found.append(open_ones[-1])
        if token in _CLOSING and len(open_ones) > 1:
            open_ones.pop()
    return found
