"""Names that end in a number: `Apollo 13` is not `Apollo`, even where the graph has only that."""

import re

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import NameKind
from factmill.linking.longest_names import NameHit
from factmill.linking.tokens import Tokens

_NUMBER_GOES_ON = re.compile(r"[.,:/–-]\d|\s?%")
_STEPS = (-3, -2, -1, 1, 2, 3)
_YEAR_DIGITS = 4


def with_numbers(tokens: Tokens, hits: list[NameHit], kb: KnowledgeBase) -> list[NameHit]:
    """Each name with the number after it, if that reads as a part of it or the graph has such a series."""
    keys, gaps, last = tokens.keys, tokens.gaps, len(tokens)
    doubtful = [
        hit
        for hit, following in zip(hits, [*hits[1:], None], strict=False)
        if gaps[hit.stop] == " "
        and hit.stop < last
        and keys[hit.stop].isdecimal()
        and not (following and following.first == hit.stop)
        and _may_take_the_number(tokens, hit)
    ]
    if not doubtful:
        return hits
    series = {hit: _series(tokens, hit) for hit in doubtful}
    names = kb.lookup(key for keys in series.values() for key in keys)
    labelled = {key for key, name in names.items() if any(c.kind <= NameKind.SHORT for c in name.candidates)}
    numbered = {
        hit.first for hit in doubtful if not labelled.isdisjoint(series[hit]) or _is_a_model(tokens, hit)
    }
    return [NameHit(hit.first, hit.stop + 1) if hit.first in numbered else hit for hit in hits]


def _may_take_the_number(tokens: Tokens, hit: NameHit) -> bool:
    return (
        len(tokens.keys[hit.stop]) <= _YEAR_DIGITS
        and tokens.capital[hit.stop - 1]
        and not _NUMBER_GOES_ON.match(tokens.text, tokens.ends[hit.stop])
        and tokens.key(hit.stop + 1) not in tokens.lexicon.calendar
        and tokens.lexicon.cues_before.get(tokens.key(hit.first - 1)) != "after a place word"
    )


def _series(tokens: Tokens, hit: NameHit) -> list[str]:
    stem, number = " ".join(tokens.keys[hit.first : hit.stop]), int(tokens.keys[hit.stop])
    return [f"{stem} {number + step}" for step in _STEPS if number + step > 0]


def _is_a_model(tokens: Tokens, hit: NameHit) -> bool:
    """The number is no year, counts nothing, and stands in a sentence and not in a table of scores."""
    gap, after = tokens.gaps[hit.stop + 1], tokens.key(hit.stop + 1)
    if len(tokens.keys[hit.stop]) == _YEAR_DIGITS or tokens.key(hit.first - 1).isdigit():
        return False
    if gap == " " and after:
        is_a_verb = tokens.lexicon.language == "en" and after.endswith("ed")
        return after not in tokens.lexicon.conjunctions and (is_a_verb or after in tokens.lexicon.function)
    return gap.startswith((".", ",")) and tokens.key(hit.first - 1) in tokens.lexicon.function
