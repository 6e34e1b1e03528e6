"""The parts of a sentence that state no fact: what is denied, doubted, planned, supposed or only reported."""

from collections.abc import Iterator
from itertools import pairwise

from factmill.extractors.prose.sentence import Sentence
from factmill.extractors.prose.wording import Wording

_AFTERTHOUGHT = 6
"""The most tokens of a tag such as ", or so it is claimed", which casts doubt on all before it."""


def unasserted(sentence: Sentence, wording: Wording) -> set[int]:
    """The places of the tokens that are not asserted. A pair of ends is judged by the later one."""
    return _hedged(sentence, wording).union(_left_open(sentence, wording))


def _left_open(sentence: Sentence, wording: Wording) -> Iterator[int]:
    """Either of two alternatives, and a value that is only a bound, as in "before 1950"."""
    tokens, said = sentence.tokens, [end for end in sentence.ends if end.place >= 0]
    for one, other in pairwise(said) if not wording.alternatives.isdisjoint(tokens) else ():
        gap = tokens[one.place + 1 : other.place]
        is_choice = len(gap) == 1 and gap[0] in wording.alternatives
        if is_choice and one.kind == other.kind and one.thing != other.thing:
            yield from (one.place, other.place)
    if values := {end.place for end in said if end.way == "value"}:
        yield from values.intersection(phrase.stop for phrase in wording.bound.places(tokens))


def _hedged(sentence: Sentence, wording: Wording) -> set[int]:
    tokens = sentence.tokens
    everything = set(range(len(tokens)))
    if "?" in tokens[-2:] or "？" in tokens[-2:] or _is_inverted(sentence, wording):
        return everything
    conditions, cues = wording.condition.places(tokens), wording.hedges.places(tokens)
    if not conditions and not cues:
        return set()
    harmless = {place for phrase in wording.harmless.places(tokens) for place in phrase}
    if any(phrase[0] not in harmless for phrase in conditions):
        return everything
    turns = [phrase[0] for phrase in wording.turn.places(tokens)]
    asides = {phrase[0] for phrase in wording.aside.places(tokens)}
    last_end = max((end.place for end in sentence.ends if end.way != "pronoun"), default=-1)
    found: set[int] = set()
    for cue in (phrase[0] for phrase in cues if phrase[0] not in harmless):
        opening = max((n + 1 for n in range(cue) if tokens[n] in ",(;，"), default=0)
        stop = min((turn for turn in turns if turn > cue), default=len(tokens))
        is_aside = not asides.isdisjoint(range(opening, cue))
        if is_aside or tokens[opening - 1] == "(":
            stop = next((n for n in range(cue, stop) if tokens[n] in ",)，"), stop)
        elif opening > last_end and len(tokens) - opening <= _AFTERTHOUGHT and not turns:
            return everything
        found.update(range(opening if wording.trailing else cue, stop))
    return found


def _is_inverted(sentence: Sentence, wording: Wording) -> bool:
    """A condition with no "if": "Had she worked for Ferro, …"."""
    return any(end.place == 1 for end in sentence.ends) and sentence.tokens[0] in wording.inverted
