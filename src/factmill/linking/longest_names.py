"""Finding the longest known name at each word of a text."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress, count
from operator import and_, attrgetter, ne
from typing import TypeVar

from msgspec import Struct

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import Name, NameKind
from factmill.linking.dictionary import COMMON, EVERYDAY
from factmill.linking.tokens import Tokens

T = TypeVar("T")

MAX_WORDS = 12
_INSIDE_A_NAME = re.compile(r"[ \t\u00a0]{0,4}(?:\r?\n[ \t]{0,16})?|[-‐‑–'’.·]| ?& ?|['’] ")
_ENDS_ANY_NAME = re.compile(r"\n\n|[;|•]|\)[.,]|\.[”\")]")
_LONGEST_ABBREVIATION = 6
_SMALL_GRAPH = 10_000
"""So few entities were each put there on purpose, so their labels are wanted in any case."""
_TECHNICAL = 5.6
"""The rarity from which a word is a technical term, such as `aspirin`."""
_USUAL_ANCHOR = 3
"""With so many links, a phrase such as `Miami, Florida` is a name although it is no label."""
_LINK_WORTHY = 0.3
"""The link probability from which a phrase in lower case counts as a name."""


class NameHit(Struct, frozen=True, gc=False):
    first: int
    stop: int


def goes_on(tokens: Tokens) -> list[bool]:
    """For each word, whether a name may go on after it."""
    ending = set(filter(_ENDS_ANY_NAME.search, tokens.distinct_gaps))
    found = [
        gap == " "
        or not (
            gap in ending
            or (gap == ". " and len(word) > _LONGEST_ABBREVIATION)
            or (gap == ", " and following.islower())
        )
        for word, gap, following in zip(tokens.words, tokens.gaps[1:], tokens.words[1:], strict=False)
    ]
    return [*found, False]


def phrases(
    tokens: Tokens,
    firsts: list[int],
    open_ended: list[bool],
    lookup: Callable[[Iterable[str]], Mapping[str, T]],
    extends: Callable[[T], bool],
    leading: Sequence[int] = (),
) -> list[dict[int, T]]:
    """The phrases from these words on that `lookup` knows, by their first word: those of one word, of two, …

    It is asked once for each length. `open_ended` is what `goes_on` gave. The `leading` words start phrases
    too, but are not looked up alone.
    """
    keys = tokens.keys
    growing = {first: keys[first] for first in firsts}
    by_length: list[dict[int, T]] = []
    while (growing or leading) and (last := len(by_length)) < MAX_WORDS:
        found = lookup(growing.values())
        by_length.append(known := {first: found[key] for first, key in growing.items() if key in found})
        growing = {
            first: f"{growing[first]} {keys[first + last + 1]}"
            for first in compress(known, map(extends, known.values()))
            if open_ended[first + last]
        }
        if leading:
            growing |= {first: f"{keys[first]} {keys[first + 1]}" for first in leading}
            leading = ()
    return by_length


def leftmost_longest(hits: Iterable[NameHit]) -> list[NameHit]:
    chosen: list[NameHit] = []
    for hit in sorted(hits, key=lambda hit: (hit.first, -hit.stop)):
        if not chosen or hit.first >= chosen[-1].stop:
            chosen.append(hit)
    return chosen


def is_unbroken(tokens: Tokens, hit: NameHit) -> bool:
    """No comma, bracket or sentence end lies between its words."""
    gaps = tokens.gaps
    for i in range(hit.first + 1, hit.stop):
        if gaps[i] != " " and not _INSIDE_A_NAME.fullmatch(gaps[i]) and not tokens.follows_abbreviation(i):
            return False
    return True


def known_names(tokens: Tokens, kb: KnowledgeBase) -> dict[int, int]:
    """The names of the graph in the text, without overlaps: where each stops, by its first word.

    Those that are one capitalised word are left out, since such a word is spotted whether known or not.
    """
    open_ended = goes_on(tokens)
    firsts, leading = _firsts(tokens, open_ended, kb)
    by_length = phrases(tokens, firsts, open_ended, kb.lookup, attrgetter("extends"), leading)
    longest = {
        first: length
        for length, found in enumerate(by_length, 1)
        for first, name in found.items()
        if name.candidates
    }
    is_small = kb.info.counts.get("entities", 0) < _SMALL_GRAPH
    stops, stop = {}, 0
    refused: set[str] = set()
    for first in sorted(longest):
        length = longest[first] if first >= stop else 0
        while length > 1 or (length and tokens.words[first] not in refused):
            name = by_length[length - 1].get(first)
            if name and name.candidates and _is_name(tokens, NameHit(first, first + length), name, is_small):
                stop = stops[first] = first + length
                break
            length -= 1
            if not length:  # Whether one word is a name does not depend on where it stands.
                refused.add(tokens.words[first])
    return stops


def _firsts(tokens: Tokens, open_ended: list[bool], kb: KnowledgeBase) -> tuple[list[int], list[int]]:
    """The words that may be a name or start one, and those that matter only if they start one.

    A graph with anchors has a name that starts with nearly any word, and looking them all up is slow.
    """
    keys, gaps, capital = tokens.keys, tokens.gaps, tokens.capital
    passed = tokens.lexicon.never_first if kb.info.counts.get("anchors") else tokens.lexicon.function
    words = tokens.lower_case - passed
    if capital != tokens.capitalised:
        words = words.union(compress(keys, map(ne, capital, tokens.capitalised)))
    numbers = set(filter(str.isdigit, tokens.lower_case))
    known = kb.lookup(words - numbers)
    firsts = [n for n in compress(count(), map(known.__contains__, keys)) if not tokens.capitalised[n]]
    leading = list(compress(count(), map(and_, tokens.capitalised, open_ended)))
    for n in compress(count(), map(numbers.__contains__, keys)):
        if open_ended[n] and _leads_to_a_word(keys, gaps, n):
            leading.append(n)
    return firsts, leading


def _leads_to_a_word(keys: list[str], gaps: list[str], index: int) -> bool:
    """Whether a number may start a name, as in `1990–91 Serie A`."""
    if "\n" in gaps[index + 1]:
        return False
    if not keys[index + 1].isdigit():
        return True
    return index + 2 < len(keys) and "\n" not in gaps[index + 2] and not keys[index + 2].isdigit()


def _is_name(tokens: Tokens, hit: NameHit, name: Name, is_small: bool) -> bool:
    first, last = hit.first, hit.stop - 1
    if tokens.capital[first] and (
        first == last
        or (
            tokens.capital[last]
            and tokens.keys[first] not in tokens.lexicon.function
            and is_unbroken(tokens, hit)
        )
    ):
        return True
    if True not in tokens.capital[first : hit.stop]:
        if tokens.words[first].isupper():  # Such as 3M.
            return _is_spelled(tokens, hit, name, NameKind.SHORT)
        return _is_lower_case_name(tokens, hit, name, is_small)
    if tokens.keys[first].isdigit() and tokens.capital[last] and is_unbroken(tokens, hit):
        return True
    if (
        tokens.keys[first] in tokens.lexicon.function
        and len(tokens.keys[first]) > 1
        and tokens.words[first].istitle()
    ):
        # "In America" is a film, but hardly ever at the start of a sentence.
        opens = tokens.starts_sentence(first) and tokens.keys[first] != "the" and last - first == 1
        return not opens and _is_spelled(tokens, hit, name, NameKind.SHORT)
    if tokens.capital[first] and not tokens.words[last].islower() and is_unbroken(tokens, hit):
        return True
    if tokens.keys[first] in tokens.lexicon.function or tokens.keys[last] in tokens.lexicon.function:
        return _is_spelled(tokens, hit, name, NameKind.REDIRECT)
    if _is_spelled(tokens, hit, name, NameKind.REDIRECT, _USUAL_ANCHOR):
        return True
    # `Machine learning` for `Machine Learning`, `Democrazia cristiana` and `lac Léman`.
    if all(candidate.kind > NameKind.SHORT for candidate in name.candidates) or not is_unbroken(tokens, hit):
        return False
    if tokens.lexicon.language != "en":
        return True
    # English names have all their capitals: in a large graph, `Paris police` is two things.
    return tokens.capital[first] and (is_small or tokens.lexicon.commonness(tokens.keys[first]) >= COMMON)


def _is_spelled(tokens: Tokens, hit: NameHit, name: Name, trusted: NameKind, links: float = math.inf) -> bool:
    """Whether it is spelled just so, but for closing punctuation, in a trusted name or in so many links."""
    surface = tokens.surface(hit.first, hit.stop).replace("’", "'")
    return any(
        (candidate.kind <= trusted or count >= links) and spelling.rstrip(".!?)") == surface
        for candidate in name.candidates
        for spelling, count in candidate.spellings.items()
    )


def _is_lower_case_name(tokens: Tokens, hit: NameHit, name: Name, is_small: bool) -> bool:
    """Such as `ibuprofen` in a graph of drugs, or `barack obama` from someone who types no capitals."""
    surface = tokens.surface(hit.first, hit.stop)
    counts = name.link_counts.get(surface)
    if len(surface) < 4 or (counts and counts[0] / (counts[1] + 2) < _LINK_WORTHY):
        return False
    lexicon, keys = tokens.lexicon, tokens.keys[hit.first : hit.stop]
    labelled = [candidate for candidate in name.candidates if candidate.kind == NameKind.LABEL]
    if not (labelled or counts) or keys[-1] in lexicon.function or not any(map(str.isalpha, keys)):
        return False
    if (len(keys) == 1 and lexicon.commonness(keys[0]) == EVERYDAY) or not is_unbroken(tokens, hit):
        return False
    # A large graph has an entity for most nouns, and no weights tell which sense of one is meant.
    is_a_word = (
        len(keys) == 1 and lexicon.commonness(keys[0]) and lexicon.dictionary.rarity(keys[0]) < _TECHNICAL
    )
    if is_a_word and not (counts or is_small):
        return False
    if counts or any(surface in candidate.spellings for candidate in labelled):
        return True
    if is_small and len(keys) > 1:
        return True
    is_rare = any(key.isalpha() and not lexicon.commonness(key) for key in keys)
    return is_rare and (tokens.is_careless or (lexicon.language == "en" and (is_small or len(keys) > 1)))
