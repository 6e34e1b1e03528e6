"""Which spans of a text are names: the graph's own, and runs of capitalised words that it does not know.

A known name inside a longer run is a fragment, and only the run is spotted.
"""

import re
from collections.abc import Iterator
from itertools import compress

from msgspec import Struct

from factmill.kb.interface import KnowledgeBase
from factmill.linking.dictionary import COMMON
from factmill.linking.inflections import with_inflected_names
from factmill.linking.longest_names import MAX_WORDS, NameHit, known_names
from factmill.linking.non_names import is_never_a_name
from factmill.linking.numbered_names import with_numbers
from factmill.linking.tokens import Tokens, spelling

_JOINERS = frozenset({"-", "‐", "‑", "'", "’", "&", " & "})
_CLOSERS = frozenset(".!)")
_SIGNS = re.compile(r"\+\+?|#")


class Spot(Struct, gc=False):
    start: int
    end: int
    text: str
    name: str
    """What to look up: the text tidily spelled, and in its base form."""
    first: int
    stop: int
    """The range of its words."""
    given: bool = False
    """A person or a recogniser says that this is a name."""
    type: str = ""
    """The IRI of the class that a recogniser gave it."""
    cues: list[str] = []


def given_spot(tokens: Tokens, start: int, end: int, type: str = "") -> Spot:
    text = tokens.text[start:end]
    return Spot(start, end, text, spelling(text), *tokens.covering(start, end), True, type)


def spot(tokens: Tokens, kb: KnowledgeBase) -> list[Spot]:
    """In order, without overlaps."""
    runs = list(_runs(tokens, _units(tokens, known_names(tokens, kb))))
    if tokens.lexicon.inflects_names:
        runs = with_inflected_names(tokens, runs, kb)
    hits = [hit for run in runs for hit in _names(tokens, run)]
    return [
        _spot(tokens, hit, kb) for hit in with_numbers(tokens, hits, kb) if hit.stop - hit.first <= MAX_WORDS
    ]


def _spot(tokens: Tokens, hit: NameHit, kb: KnowledgeBase) -> Spot:
    first, stop = hit
    start, end = tokens.starts[first], tokens.ends[stop - 1]
    after = tokens.gaps[stop][:1]
    if after in _CLOSERS and _keeps(tokens, hit, after, kb):
        end += 1
    elif after in ("+", "#") and (signs := _SIGNS.match(tokens.gaps[stop])):
        name = tokens.text[start:end] + signs[0]
        end += len(signs[0]) if kb.candidates([name], exact=True) else 0
    text = tokens.text[start:end]
    return Spot(start, end, text, spelling(text), first, stop)


def _keeps(tokens: Tokens, hit: NameHit, closer: str, kb: KnowledgeBase) -> bool:
    """Whether the mark after a name belongs to it, as in `U.S.`, `Calif.` and `Yahoo!`."""
    surface, key = tokens.surface(*hit), " ".join(tokens.keys[hit.first : hit.stop])
    if closer == ")":
        return surface.count("(") > surface.count(")")
    if closer == "." and (
        (hit.stop - hit.first > 1 and tokens.gaps[hit.stop - 1] == "." and len(tokens.keys[hit.stop - 1]) < 3)
        or (key in tokens.lexicon.abbreviations and surface.istitle())
        or (len(surface) == 2 and surface.istitle() and tokens.gaps[hit.first] == ", ")
    ):
        return True
    name = kb.lookup([key]).get(key)
    spellings = name.candidates[0].spellings if name and name.candidates else {}
    return surface + closer in spellings and surface not in spellings


def _units(tokens: Tokens, hits: list[NameHit]) -> list[NameHit]:
    """The known names, and each capitalised word between them."""
    free = tokens.capital.copy()
    for first, stop in hits:
        free[first:stop] = [False] * (stop - first)
    words = [NameHit(n, n + 1) for n in compress(range(len(free)), free) if _is_cased(tokens, n)]
    return sorted(hits + words)


def _runs(tokens: Tokens, units: list[NameHit]) -> Iterator[list[NameHit]]:
    run: list[NameHit] = []
    for unit in units:
        if is_never_a_name(tokens, unit):
            continue
        if run and not _continues(tokens, run[-1], unit):
            yield run
            run = []
        run.append(unit)
    if run:
        yield run


def _continues(tokens: Tokens, left: NameHit, right: NameHit) -> bool:
    if right.first - left.stop > 2 or "\n" in tokens.gaps[right.first]:
        return False
    if not (_is_cased(tokens, left.stop - 1) and _is_cased(tokens, right.first)):
        return False
    if right.first > left.stop:
        return _is_bridged(tokens, left, right)
    gap = tokens.gaps[right.first]
    if tokens.lexicon.capitalises_nouns and _opens_a_noun_phrase(tokens, left, right):
        return False
    if gap in _JOINERS:
        return not (_is_demonym(tokens, left) and _is_demonym(tokens, right))
    # After "U.S." a new sentence is likelier than a surname.
    return gap == " " or (
        tokens.follows_abbreviation(right.first) and (left.stop - left.first == 1 or gap == ".")
    )


def _opens_a_noun_phrase(tokens: Tokens, left: NameHit, right: NameHit) -> bool:
    """As in `BP-Chef` and `Deutschlands Star`."""
    if tokens.gaps[right.first] in _JOINERS:
        return _is_a_noun(tokens, tokens.keys[right.first])
    key = tokens.keys[left.stop - 1]
    return key.endswith("s") and key[:-1] in tokens.lexicon.dictionary.countries


def _is_cased(tokens: Tokens, index: int) -> bool:
    return tokens.words[index].lower() != tokens.words[index]


def _is_bridged(tokens: Tokens, left: NameHit, right: NameHit) -> bool:
    """`Ludwig van Beethoven` and `University of Pisa` are one name each."""
    if any(gap not in (" ", "-") for gap in tokens.gaps[left.stop : right.first + 1]):
        return False
    between, head = tokens.keys[left.stop : right.first], tokens.keys[left.stop - 1]
    if tuple(between) in tokens.lexicon.of and head in tokens.lexicon.heads:
        return head not in tokens.lexicon.transparent
    lexicon = tokens.lexicon
    if lexicon.language != "en" and left.stop - left.first > 1:
        return False
    is_a_particle = between[0] in lexicon.particles and between[-1] in lexicon.capital_particles
    return is_a_particle and not lexicon.commonness(head)


def _is_demonym(tokens: Tokens, unit: NameHit) -> bool:
    key = tokens.keys[unit.stop - 1]
    return key in tokens.lexicon.demonyms or key.endswith(("ian", "ese", "can"))


def _names(tokens: Tokens, run: list[NameHit]) -> list[NameHit]:
    """A run less its titles and the words that have a capital only because of where they stand."""
    if len(run) == 1:
        return run if run[0].stop - run[0].first > 1 or not _is_mere_title(tokens, run[0].first) else []
    first, stop = run[0].first, run[-1].stop
    if not _may_fall_apart(tokens, first, stop):
        return [NameHit(first, stop)]
    names: list[NameHit] = []
    is_open = False
    for unit, is_apart in zip(run, _set_apart(tokens, run), strict=True):
        if is_open and not is_apart:
            names[-1] = NameHit(names[-1].first, unit.stop)
        elif not is_apart or unit.stop - unit.first > 1:
            names.append(unit)
        is_open = not is_apart
    return names


def _may_fall_apart(tokens: Tokens, first: int, stop: int) -> bool:
    """Most runs have no title, and no word with a capital by position."""
    lexicon, keys = tokens.lexicon, tokens.keys[first:stop]
    if lexicon.capitalises_nouns or first in tokens.headlines or not lexicon.titles.isdisjoint(keys):
        return True
    return first in tokens.openers and (keys[0] in tokens.lower_case or bool(lexicon.commonness(keys[0])))


def _is_mere_title(tokens: Tokens, index: int) -> bool:
    if _SIGNS.match(tokens.gaps[index + 1]):
        return False
    key = tokens.keys[index]
    return (len(key) == 1 and key.isascii()) or (
        key in tokens.lexicon.shortened and key not in tokens.lexicon.abbreviations
    )


def _set_apart(tokens: Tokens, run: list[NameHit]) -> list[bool]:
    keys = [tokens.keys[unit.stop - 1] for unit in run]
    single = [unit.stop - unit.first == 1 for unit in run]
    apart = [False] * len(run)
    for n in reversed(range(len(run))):
        key, is_last = keys[n], n == len(run) - 1
        before_title = not is_last and apart[n + 1] and _is_title(tokens, keys[n + 1])
        if key in tokens.lexicon.offices or key == "chief":
            apart[n] = single[n] or (keys[n] != tokens.keys[run[n].first] and not is_last)
        elif single[n] and key in tokens.lexicon.honorifics and not is_last:
            is_first = n == 0 or key in tokens.lexicon.shortened or _is_demonym(tokens, run[n - 1])
            apart[n] = (is_first or _is_title(tokens, keys[n - 1])) and keys[-1] not in tokens.lexicon.heads
        apart[n] |= single[n] and before_title and key in tokens.lexicon.office_words and key != "county"
    # Where every noun has a capital, one more capital is no reason to doubt a known name of several words.
    has_a_whole_name = tokens.lexicon.capitalises_nouns and not all(single)
    for n, unit in enumerate(run):
        apart[n] |= single[n] and (has_a_whole_name or _is_capital_by_position(tokens, unit.first, keys))
    return apart


def _is_title(tokens: Tokens, key: str) -> bool:
    return key in tokens.lexicon.titles


def _is_a_noun(tokens: Tokens, key: str) -> bool:
    """In a language that gives all nouns a capital. A compound is told by its last part."""
    lexicon = tokens.lexicon
    if lexicon.commonness(key):
        return not lexicon.is_also_a_name(key)
    parts = (key[start:] for start in range(2, len(key) - 4))
    return any(part in lexicon.titles or lexicon.commonness(part) >= COMMON for part in parts)


def _is_capital_by_position(tokens: Tokens, index: int, run_keys: list[str]) -> bool:
    key, lexicon = tokens.keys[index], tokens.lexicon
    if key in lexicon.openers:
        return False
    if lexicon.capitalises_nouns and _is_a_noun(tokens, key):
        return True
    if key in lexicon.heads:
        return False
    if index not in tokens.headlines and not (index in tokens.openers and run_keys[1] not in lexicon.heads):
        return False
    return (bool(lexicon.commonness(key)) or key in tokens.lower_case) and not lexicon.is_also_a_name(key)
