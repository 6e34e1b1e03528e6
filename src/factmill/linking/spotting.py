"""Which spans of a text are names: the graph's own, and runs of capitalised words that it does not know.

A known name inside a longer run is a fragment, and only the run is spotted.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from factmill.kb.interface import KnowledgeBase
from factmill.linking import lexicon
from factmill.linking.longest_names import MAX_WORDS, Hit, known_names
from factmill.linking.tokens import Tokens

_SPACES = frozenset({" ", "\u00a0"})
_JOINERS = frozenset({"-", "‐", "‑", "'", "’", "&", " & "})
_CLOSERS = ".!)"
_SIGNS = re.compile(r"\+\+?|#")


class Spot(Struct, gc=False):
    start: int
    end: int
    text: str
    first: int
    stop: int
    """The range of its words."""
    given: bool = False
    """A person or a recogniser says that this is a name."""
    type: str = ""
    """The IRI of the class that a recogniser gave it."""
    cues: list[str] = []


def given_spot(tokens: Tokens, start: int, end: int, type: str = "") -> Spot:
    return Spot(start, end, tokens.text[start:end], *tokens.covering(start, end), True, type)


def spot(tokens: Tokens, kb: KnowledgeBase) -> list[Spot]:
    """In order, without overlaps."""
    hits = [
        Hit(name[0].first, name[-1].stop)
        for run in _runs(tokens, _units(tokens, known_names(tokens, kb)))
        for name in _names(tokens, run)
    ]
    return [_spot(tokens, hit, kb) for hit in hits if hit.stop - hit.first <= MAX_WORDS]


def _spot(tokens: Tokens, hit: Hit, kb: KnowledgeBase) -> Spot:
    start, end = tokens.starts[hit.first], tokens.ends[hit.stop - 1]
    after = tokens.gaps[hit.stop][:1]
    if after and after in _CLOSERS and _keeps(tokens, hit, after, kb):
        end += 1
    elif signs := _SIGNS.match(tokens.gaps[hit.stop]):
        name = tokens.text[start:end] + signs[0]
        end += len(signs[0]) if kb.candidates([name], exact=True) else 0
    return Spot(start, end, tokens.text[start:end], *hit)


def _keeps(tokens: Tokens, hit: Hit, closer: str, kb: KnowledgeBase) -> bool:
    """Whether the mark after a name belongs to it, as in `U.S.`, `Calif.` and `Yahoo!`."""
    surface, key = tokens.surface(*hit), " ".join(tokens.keys[hit.first : hit.stop])
    if closer == ")":
        return surface.count("(") > surface.count(")")
    if closer == "." and (
        (hit.stop - hit.first > 1 and tokens.gaps[hit.stop - 1] == "." and len(tokens.keys[hit.stop - 1]) < 3)
        or (key in lexicon.ABBREVIATIONS and surface.istitle())
        or (len(surface) == 2 and surface.istitle() and tokens.gaps[hit.first] == ", ")
    ):
        return True
    name = kb.lookup([key]).get(key)
    spellings = name.candidates[0].spellings if name and name.candidates else {}
    return surface + closer in spellings and surface not in spellings


def _units(tokens: Tokens, hits: list[Hit]) -> Iterator[Hit]:
    """The known names, and each capitalised word between them."""
    position = 0
    for hit in [*hits, Hit(len(tokens), len(tokens))]:
        for index in range(position, hit.first):
            if tokens.capital[index] and tokens.words[index].lower() != tokens.words[index]:
                yield Hit(index, index + 1)
        if hit.stop > hit.first:
            yield hit
        position = hit.stop


def _runs(tokens: Tokens, units: Iterator[Hit]) -> Iterator[list[Hit]]:
    run: list[Hit] = []
    for unit in units:
        if _is_never_a_name(tokens, unit):
            continue
        if run and not _continues(tokens, run[-1], unit):
            yield run
            run = []
        run.append(unit)
    if run:
        yield run


def _is_never_a_name(tokens: Tokens, unit: Hit) -> bool:
    index = unit.first
    key, word = tokens.keys[index], tokens.words[index]
    if unit.stop - index > 1:
        return all(k in lexicon.CALENDAR or k.isdigit() for k in tokens.keys[index : unit.stop])
    if key in lexicon.CALENDAR:
        # April and May are people too.
        return not (key in ("april", "may", "june", "august") and _is_beside_a_name(tokens, index))
    if key not in lexicon.FUNCTION:
        return False
    if len(word) == 1:
        return not tokens.gaps[index + 1].startswith(".")
    return not word.isupper() or (key != "us" and index in tokens.headlines)


def _is_beside_a_name(tokens: Tokens, index: int) -> bool:
    return any(
        tokens.key(other) and tokens.gaps[gap] == " " and tokens.capital[other]
        for other, gap in ((index - 1, index), (index + 1, index + 1))
        if tokens.key(other) not in lexicon.FUNCTION and tokens.key(other) not in lexicon.CALENDAR
    )


def _continues(tokens: Tokens, left: Hit, right: Hit) -> bool:
    if not (_is_cased(tokens, left.stop - 1) and _is_cased(tokens, right.first)):
        return False
    if right.first > left.stop:
        return right.first - left.stop <= 2 and _is_bridged(tokens, left, right)
    gap = tokens.gaps[right.first]
    if gap in _JOINERS:
        return not (_is_demonym(tokens, left) and _is_demonym(tokens, right))
    # After "U.S." a new sentence is likelier than a surname.
    return gap in _SPACES or (
        tokens.follows_abbreviation(right.first) and (left.stop - left.first == 1 or gap == ".")
    )


def _is_cased(tokens: Tokens, index: int) -> bool:
    return tokens.words[index].lower() != tokens.words[index]


def _is_bridged(tokens: Tokens, left: Hit, right: Hit) -> bool:
    """`Ludwig van Beethoven` and `University of Pisa` are one name each."""
    if any(gap not in (" ", "-") for gap in tokens.gaps[left.stop : right.first + 1]):
        return False
    between, head = tokens.keys[left.stop : right.first], tokens.keys[left.stop - 1]
    if between in (["of"], ["of", "the"]):
        return head in lexicon.HEADS and head not in lexicon.TRANSPARENT
    return all(key in lexicon.PARTICLES for key in between) and head not in lexicon.COMMONNESS


def _is_demonym(tokens: Tokens, unit: Hit) -> bool:
    key = tokens.keys[unit.stop - 1]
    return key in lexicon.DEMONYMS or key.endswith(("ian", "ese", "can"))


def _names(tokens: Tokens, run: list[Hit]) -> Iterator[list[Hit]]:
    """A run less its titles and the words that have a capital only because of where they stand."""
    if len(run) == 1:
        if run[0].stop - run[0].first > 1 or not _is_mere_title(tokens, run[0].first):
            yield run
        return
    apart = _set_apart(tokens, run)
    name: list[Hit] = []
    for unit, is_apart in zip(run, apart, strict=True):
        if not is_apart:
            name.append(unit)
            continue
        if name:
            yield name
        name = []
        if unit.stop - unit.first > 1:
            yield [unit]
    if name:
        yield name


def _is_mere_title(tokens: Tokens, index: int) -> bool:
    if _SIGNS.match(tokens.gaps[index + 1]):
        return False
    key = tokens.keys[index]
    return (len(key) == 1 and key.isascii()) or (
        key in lexicon.SHORTENED and key not in lexicon.ABBREVIATIONS
    )


def _set_apart(tokens: Tokens, run: list[Hit]) -> list[bool]:
    keys = [tokens.keys[unit.stop - 1] for unit in run]
    single = [unit.stop - unit.first == 1 for unit in run]
    apart = [False] * len(run)
    for n in reversed(range(len(run))):
        key, is_last = keys[n], n == len(run) - 1
        before_title = not is_last and apart[n + 1] and _is_title(keys[n + 1])
        if key in lexicon.OFFICES or key == "chief":
            apart[n] = single[n] or (keys[n] != tokens.keys[run[n].first] and not is_last)
        elif single[n] and key in lexicon.HONORIFICS and not is_last:
            is_first = n == 0 or key in lexicon.SHORTENED or _is_demonym(tokens, run[n - 1])
            apart[n] = (is_first or _is_title(keys[n - 1])) and keys[-1] not in lexicon.HEADS
        apart[n] |= single[n] and before_title and key in lexicon.OFFICE_WORDS and key != "county"
    for n, unit in enumerate(run):
        apart[n] |= single[n] and _is_capital_by_position(tokens, unit.first, keys)
    return apart


def _is_title(key: str) -> bool:
    return key in lexicon.OFFICES or key in lexicon.HONORIFICS or key in lexicon.OFFICE_WORDS


def _is_capital_by_position(tokens: Tokens, index: int, run_keys: list[str]) -> bool:
    key = tokens.keys[index]
    # In English, `MIT` and `Nella` are names.
    is_foreign = key in lexicon.FOREIGN_FUNCTION and tokens.lower_case.isdisjoint(("the", "of", "and"))
    is_ordinary = key in lexicon.COMMONNESS or key in tokens.lower_case or is_foreign
    if not is_ordinary or key in lexicon.ALSO_NAMES or key in lexicon.OPENERS:
        return False
    if key in lexicon.HEADS:
        return False
    if index in tokens.headlines:
        return True
    return tokens.starts_sentence(index) and run_keys[1] not in lexicon.HEADS
