"""The parts of a sentence that state no fact: what is denied, doubted, planned, supposed or only reported."""

from factmill.extractors.prose.sentence import Sentence
from factmill.extractors.prose.wording import Wording

_AFTERTHOUGHT = 6
"""The most tokens of a tag such as ", or so it is claimed", which casts doubt on all before it."""


def unasserted(sentence: Sentence, wording: Wording) -> set[int]:
    """The places of the tokens that are not asserted. A pair of ends is judged by the later one."""
    tokens = sentence.tokens
    everything = set(range(len(tokens)))
    if "?" in tokens[-2:] or "？" in tokens[-2:]:
        return everything
    conditions, cues = wording.condition.places(tokens), wording.hedges.places(tokens)
    if not conditions and not cues:
        return set()
    harmless = {place for phrase in wording.harmless.places(tokens) for place in phrase}
    if any(phrase[0] not in harmless for phrase in conditions):
        return everything
    turns = [phrase[0] for phrase in wording.turn.places(tokens)]
    asides = {phrase[0] for phrase in wording.aside.places(tokens)}
    last_end = max((end.place for end in sentence.ends), default=-1)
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
