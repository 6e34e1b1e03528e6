"""Which spans of a text are names: the graph's own, and runs of capitalised words that it does not know.

A known name inside a longer run is a fragment, and only the run is spotted.
"""

from itertools import compress, count

from msgspec import Struct

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import Name
from factmill.linking.dictionary import COMMON
from factmill.linking.inflections import with_inflected_names
from factmill.linking.longest_names import MAX_WORDS, NameHit, known_names
from factmill.linking.non_names import INSIDE_AN_ADDRESS, is_never_a_name
from factmill.linking.numbered_names import with_numbers
from factmill.linking.tokens import Tokens, spelling

_JOINERS = frozenset({"-", "‐", "‑", "'", "’", "&", " & "})
_INNER_GAPS = _JOINERS | {" ", ". ", "."}
_CLOSERS = (".", "!", ")", "+", "#")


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
    cues: tuple[str, ...] = ()


def given_spot(tokens: Tokens, start: int, end: int, type: str = "") -> Spot:
    text = tokens.text[start:end]
    return Spot(start, end, text, spelling(text), *tokens.covering(start, end), True, type)


def spot(tokens: Tokens, kb: KnowledgeBase) -> list[Spot]:
    """In order, without overlaps."""
    runs = _runs(tokens, known_names(tokens, kb))
    if tokens.lexicon.inflects_names:
        runs = with_inflected_names(tokens, runs, kb)
    text, starts, ends = tokens.text, tokens.starts, tokens.ends
    spots = []
    for hit in with_numbers(tokens, _names(tokens, runs), kb):
        first, stop = hit.first, hit.stop
        if stop - first <= MAX_WORDS:
            start, end = starts[first], ends[stop - 1]
            written = text[start:end]
            name = written if stop - first == 1 and written.isascii() else spelling(written)
            spots.append(Spot(start, end, written, name, first, stop))
    _add_closers(tokens, spots, kb)
    return spots


def _add_closers(tokens: Tokens, spots: list[Spot], kb: KnowledgeBase) -> None:
    """Take in the mark after a name where it belongs to it, as in `U.S.`, `Calif.`, `Yahoo!` and `C++`."""
    gaps, closing = tokens.gaps, {gap for gap in tokens.distinct_gaps if gap.startswith(_CLOSERS)}
    closed = [one for one in spots if gaps[one.stop] in closing]
    keys = [" ".join(tokens.keys[one.first : one.stop]) for one in closed]
    names = kb.lookup(keys)
    for one, key in zip(closed, keys, strict=True):
        closer = gaps[one.stop][0]
        if closer in "+#":
            closer = "++" if gaps[one.stop].startswith("++") else closer
            is_kept = bool(kb.candidates([one.text + closer], exact=True))
        else:
            is_kept = _keeps(tokens, one, closer, key, names.get(key))
        if is_kept:
            one.end, one.text, one.name = one.end + len(closer), one.text + closer, one.name + closer


def _keeps(tokens: Tokens, one: Spot, closer: str, key: str, name: Name | None) -> bool:
    surface = one.name
    if closer == ")":
        return surface.count("(") > surface.count(")")
    if closer == "." and (
        (one.stop - one.first > 1 and tokens.gaps[one.stop - 1] == "." and len(tokens.keys[one.stop - 1]) < 3)
        or (key in tokens.lexicon.abbreviations and surface.istitle())
        or (len(surface) == 2 and surface.istitle() and tokens.gaps[one.first] == ", ")
    ):
        return True
    spellings = name.candidates[0].spellings if name and name.candidates else {}
    return surface + closer in spellings and surface not in spellings


def _runs(tokens: Tokens, stops: dict[int, int]) -> list[list[NameHit]]:
    """The known names and the capitalised words between them, grouped where they read as one name."""
    keys, gaps, capital, cased, lexicon = (
        tokens.keys,
        tokens.gaps,
        tokens.capital,
        tokens.cased,
        tokens.lexicon,
    )
    seldom_names, bridges, has_capital_nouns = (
        lexicon.seldom_names,
        lexicon.bridges,
        lexicon.capitalises_nouns,
    )
    opening = tokens.capitalised.copy()
    for first in stops:
        opening[first] = True
    runs: list[list[NameHit]] = []
    stop, run_stop = 0, -MAX_WORDS
    for first in compress(count(), opening):
        if first < stop:
            continue
        stop, gap = stops[first] if first in stops else first + 1, gaps[first]
        unit = NameHit(first, stop)
        if (
            keys[first] in seldom_names
            or gap in INSIDE_AN_ADDRESS
            or gaps[stop] in INSIDE_AN_ADDRESS
            or not capital[first]
        ) and is_never_a_name(tokens, unit):
            continue
        if gap not in _INNER_GAPS or first - run_stop > 2 or not (cased[first] and cased[run_stop - 1]):
            goes_on = False
        elif first > run_stop:
            goes_on = keys[run_stop] in bridges and _is_bridged(tokens, runs[-1][-1], unit)
        else:
            goes_on = (gap == " " and not has_capital_nouns) or _adjoins(tokens, runs[-1][-1], unit)
        if goes_on:
            runs[-1].append(unit)
        else:
            runs.append([unit])
        run_stop = stop
    return runs


def _adjoins(tokens: Tokens, left: NameHit, right: NameHit) -> bool:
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


def _names(tokens: Tokens, runs: list[list[NameHit]]) -> list[NameHit]:
    """The runs less their titles and the words that have a capital only because of where they stand."""
    keys, shortened = tokens.keys, tokens.lexicon.shortened
    names = []
    for run in runs:
        first, stop = run[0].first, run[-1].stop
        if len(run) == 1:
            may_be_a_title = stop - first == 1 and (len(keys[first]) == 1 or keys[first] in shortened)
            if not (may_be_a_title and _is_mere_title(tokens, first)):
                names.append(run[0])
        elif _may_fall_apart(tokens, first, stop):
            names += _pieces(tokens, run)
        else:
            names.append(NameHit(first, stop))
    return names


def _pieces(tokens: Tokens, run: list[NameHit]) -> list[NameHit]:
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
    if first not in tokens.openers or keys[0] in lexicon.openers:
        return False
    return (keys[0] in tokens.lower_case or bool(lexicon.commonness(keys[0]))) and not lexicon.is_also_a_name(
        keys[0]
    )


def _is_mere_title(tokens: Tokens, index: int) -> bool:
    if tokens.gaps[index + 1].startswith(("+", "#")):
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
