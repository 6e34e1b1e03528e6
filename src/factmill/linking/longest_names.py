"""Finding the longest known name at each word of a text."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import Name, NameKind
from factmill.linking import lexicon
from factmill.linking.tokens import Tokens

T = TypeVar("T")

MAX_WORDS = 12
_INSIDE_A_NAME = re.compile(r"[ \t\u00a0]{0,4}(?:\r?\n[ \t]{0,16})?|[-‐‑–'’.·]| ?& ?|['’] ")
_EVERYDAY = {
    word for word, level in lexicon.COMMONNESS.items() if level == lexicon.EVERYDAY
} - lexicon.OPENERS
_USUAL_ANCHOR = 3
"""With so many links, a phrase such as `Miami, Florida` is a name although it is no label."""
_LINK_WORTHY = 0.3
"""The link probability from which a phrase in lower case counts as a name."""


class Hit(NamedTuple):
    first: int
    stop: int


def phrases(
    tokens: Tokens,
    firsts: Iterable[int],
    lookup: Callable[[Iterable[str]], Mapping[str, T]],
    extends: Callable[[T], bool],
) -> Iterator[tuple[Hit, T]]:
    """Every phrase from these words on that `lookup` knows, shortest first. One batch for each length."""
    keys = tokens.keys
    growing = [(first, keys[first]) for first in firsts]
    for length in range(1, MAX_WORDS + 1):
        found = lookup([key for _, key in growing]) if growing else {}
        known = [(first, key, found[key]) for first, key in growing if key in found]
        yield from ((Hit(first, first + length), entry) for first, _, entry in known)
        growing = [
            (first, f"{key} {keys[first + length]}")
            for first, key, entry in known
            if extends(entry) and first + length < len(keys)
        ]


def leftmost_longest(hits: Iterable[Hit]) -> list[Hit]:
    chosen: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.first, -hit.stop)):
        if not chosen or hit.first >= chosen[-1].stop:
            chosen.append(hit)
    return chosen


def is_unbroken(tokens: Tokens, hit: Hit) -> bool:
    """No comma, bracket or sentence end lies between its words."""
    return all(
        tokens.gaps[i] == " " or _INSIDE_A_NAME.fullmatch(tokens.gaps[i]) or tokens.follows_abbreviation(i)
        for i in range(hit.first + 1, hit.stop)
    )


def known_names(tokens: Tokens, kb: KnowledgeBase) -> list[Hit]:
    """The names of the graph in the text, in order and without overlaps."""
    # A graph with anchors has a name that starts with nearly any word, and looking them all up is slow.
    passed = _EVERYDAY if kb.info.counts.get("anchors") else lexicon.FUNCTION
    firsts = [index for index, key in enumerate(tokens.keys) if key not in passed or tokens.capital[index]]
    found = phrases(tokens, firsts, kb.lookup, lambda name: name.extends)
    return leftmost_longest(hit for hit, name in found if name.candidates and _is_name(tokens, hit, name))


def _is_name(tokens: Tokens, hit: Hit, name: Name) -> bool:
    first, last = hit.first, hit.stop - 1
    if not any(tokens.capital[first : hit.stop]):
        if tokens.words[first].isupper():  # Such as 3M.
            return _is_spelled(tokens, hit, name, NameKind.SHORT)
        return _is_lower_case_name(tokens, hit, name)
    if first == last or (tokens.keys[first].isdigit() and tokens.capital[last] and is_unbroken(tokens, hit)):
        return True
    if (
        tokens.keys[first] in lexicon.FUNCTION
        and len(tokens.keys[first]) > 1
        and tokens.words[first].istitle()
    ):
        # "In America" is a film, but hardly ever at the start of a sentence.
        opens = tokens.starts_sentence(first) and tokens.keys[first] != "the" and last - first == 1
        return not opens and _is_spelled(tokens, hit, name, NameKind.SHORT)
    if tokens.capital[first] and not tokens.words[last].islower() and is_unbroken(tokens, hit):
        return True
    if tokens.keys[first] in lexicon.FUNCTION or tokens.keys[last] in lexicon.FUNCTION:
        return _is_spelled(tokens, hit, name, NameKind.REDIRECT)
    return _is_spelled(tokens, hit, name, NameKind.REDIRECT, _USUAL_ANCHOR)


def _is_spelled(tokens: Tokens, hit: Hit, name: Name, trusted: NameKind, links: float = math.inf) -> bool:
    """Whether it is spelled just so, but for closing punctuation, in a trusted name or in so many links."""
    surface = tokens.surface(*hit).replace("’", "'")
    return any(
        (candidate.kind <= trusted or count >= links) and spelling.rstrip(".!?)") == surface
        for candidate in name.candidates
        for spelling, count in candidate.spellings.items()
    )


def _is_lower_case_name(tokens: Tokens, hit: Hit, name: Name) -> bool:
    """Such as `ibuprofen` in a graph of drugs, or `barack obama` from someone who types no capitals."""
    labelled = [candidate for candidate in name.candidates if candidate.kind == NameKind.LABEL]
    if not labelled and not name.link_counts:
        return False
    keys, surface = tokens.keys[hit.first : hit.stop], tokens.surface(*hit)
    if len(surface) < 4 or surface in _EVERYDAY or keys[-1] in lexicon.FUNCTION:
        return False
    if not any(map(str.isalpha, keys)) or not is_unbroken(tokens, hit):
        return False
    if counts := name.link_counts.get(surface):
        return counts[0] / (counts[1] + 2) >= _LINK_WORTHY
    if any(surface in candidate.spellings for candidate in labelled):
        return True
    return bool(labelled) and any(key.isalpha() and key not in lexicon.COMMONNESS for key in keys)
