"""The features of one end in its sentence, and of what stands between two ends.

Their names are the phrases of the learned file. `_` is the end itself, and `<city>` another end.
"""

from itertools import pairwise

from factmill.extractors.prose.sentence import End, Sentence
from factmill.extractors.prose.wording import Wording

SHAPE = frozenset(
    (
        *("said by", "is the topic", "first in the sentence", "in brackets", "out of brackets", "one list"),
        *("tokens between", "tokens since the start", "ends between", "ends since the start"),
        *("another like the first between", "another like the second between", "one is said again between"),
    )
)
"""The families of features that have no words, and so mean much the same for every property."""

_OPENING, _CLOSING = "(（[", ")）]"
_DISTANCES = (0, 1, 2, 3, 4, 4, 6, 6, 6, 9, 9, 9, 9, 13, 13, 13, 13, 13, 13, 13, 20)
_LONGEST_PHRASE = 5
_FARTHEST = 14
"""Of more tokens than this between two ends, only the last tell anything."""


class Phrasing:
    """One sentence, with its lists and brackets worked out."""

    def __init__(self, sentence: Sentence, wording: Wording) -> None:
        self.tokens = tokens = sentence.tokens
        self.said = [end for end in sentence.ends if end.place >= 0]
        self.stems = list(map(wording.content, tokens))
        for end in self.said:
            if end.way == "noun":
                self.stems[end.place] = ""
        self.bracket = _brackets(tokens)
        self.heads = self._list_heads(wording)

    def _list_heads(self, wording: Wording) -> dict[int, int]:
        """For the place of each end, that of the first item of its list: A in "A, B (1950) and C"."""
        heads: dict[int, int] = {}
        last: dict[int, End] = {}
        for end in self.said:
            level = self.bracket[end.place]
            before, last[level] = last.get(level), end
            heads[end.place] = end.place
            if (
                before
                and before.way == end.way != "pronoun"
                and (end.way == "name" or before.kind == end.kind)
            ):
                gap = [self.tokens[n] for n in range(before.place + 1, end.place) if self.bracket[n] == level]
                alike = end.kind == before.kind or "name" in (end.kind, before.kind)
                if gap and alike and wording.joiners.issuperset(gap):
                    heads[end.place] = heads[before.place]
        return heads

    def of_end(self, end: End) -> list[str]:
        tokens, place = self.tokens, end.place
        found = [f"kind: {end.kind}", f"said by: {end.way}", *end.traits]
        if place < 0:
            opening = [" ".join(tokens[:n]) for n in (1, 2, 3)]
            return found + [f"unsaid, sentence opens: {words}" for words in opening]
        head = self.heads[place]
        before = ["^", "^", "^", *tokens[max(0, head - 3) : head]][-3:]
        after = [*tokens[place + 1 : place + 3], "$", "$"]
        found += (
            f"phrase: {before[2]} _",
            f"phrase: {before[1]} {before[2]} _",
            f"phrase: {before[0]} {before[1]} {before[2]} _",
            f"phrase: _ {after[0]}",
            f"phrase: _ {after[0]} {after[1]}",
            f"phrase: {tokens[place - 1] if place else '^'} _ {after[0]}",
        )
        earlier = [word for word in self.stems[max(0, head - 12) : head] if word]
        if earlier:
            found += (f"last word before: {earlier[-1]}", f"last word before: {earlier[-1]} … {before[2]} _")
            found += [f"word before: {word}" for word in earlier[-4:]]
        found += [f"word after: {word}" for word in self.stems[place + 1 : place + 5] if word]
        if head != place:
            found.append(f"in a list after: {tokens[place - 1]}")
        if end is self.said[0]:
            found.append("first in the sentence")
        if self.bracket[place]:
            found.append("in brackets")
        return found

    def of_pair(self, left: End, right: End) -> list[str]:
        tokens, bracket, heads = self.tokens, self.bracket, self.heads
        if left.place >= 0 and heads[right.place] == heads[left.place]:
            gap = " ".join(tokens[left.place + 1 : right.place][:4])
            return ["one list", f"one list, between: {gap}", f"one list of: {left.kind}"]
        levels = (0, bracket[right.place], bracket[left.place] if left.place >= 0 else 0)
        first = left.place + 1
        if left.place >= 0:
            first = max(place for place, head in heads.items() if head == heads[left.place]) + 1
            first = first if first <= heads[right.place] else left.place + 1
        places = [n for n in range(first, heads[right.place]) if bracket[n] in levels]
        others = [
            end
            for end in self.said
            if first <= end.place < heads[right.place] and bracket[end.place] in levels
        ]
        how = "between" if left.place >= 0 else "since the start"
        found = [
            f"kinds: {left.kind} {right.kind}",
            f"tokens {how}: {_DISTANCES[min(len(places), 20)]}",
            f"ends {how}: {min(len(others), 4)}",
        ]
        if any(end.kind == left.kind and end.thing != left.thing for end in others):
            found.append("another like the first between")
        if any(end.kind == right.kind for end in others):
            found.append("another like the second between")
        if any(end.thing in (left.thing, right.thing) for end in others):
            found.append("one is said again between")
        if left.place >= 0 and levels[2] and levels[2] != levels[1]:
            found.append("out of brackets")
        words = [tokens[n] for n in places]
        if len(words) <= _LONGEST_PHRASE:
            found.append(f"{how}: {' '.join(words)}")
        stems = [word for n in places if (word := self.stems[n])]
        if len(stems) <= 2:
            found.append(f"only words {how}: {' '.join(stems)}")
        found += [f"word between: {word}" for word in dict.fromkeys(stems[-8:])]
        near = words[-_FARTHEST:]
        found += [
            f"token between: {t}" for t in {tokens[n]: 0 for n in places[-_FARTHEST:] if not self.stems[n]}
        ]
        if len(words) <= _FARTHEST:
            found += [f"phrase between: {one} {two}" for one, two in pairwise(near)]
        return found


def _brackets(tokens: list[str]) -> list[int]:
    """For each token, a number for the innermost brackets that it stands in, or 0."""
    found, open_ones = [], [0]
    for place, token in enumerate(tokens, 1):
        if token in _OPENING:
            open_ones.append(place)
        found.append(open_ones[-1])
        if token in _CLOSING and len(open_ones) > 1:
            open_ones.pop()
    return found
