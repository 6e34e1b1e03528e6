"""Words that are no name where they stand, whatever the graph calls by them."""

import re

from factmill.linking.longest_names import NameHit
from factmill.linking.tokens import Tokens

_MONTHS_AND_PEOPLE = ("april", "may", "june", "august")
_ADDRESS = re.compile(
    r"(?i)(?:https?|ftp)://|www\.|\w@\w[\w.-]*\.\w|\w\.(?:html?|php|aspx?|pdf|jpe?g|png|gif)\b"
)
INSIDE_AN_ADDRESS = frozenset({".", "/", "@", "://", "_", "-", "=", "?", "#", "&", "/~"})
_LONGEST_ADDRESS = 200


def is_never_a_name(tokens: Tokens, unit: NameHit) -> bool:
    """Only one that starts with a number or one of the `seldom_names`, or adjoins a gap of an address."""
    index, lexicon = unit.first, tokens.lexicon
    key, word = tokens.keys[index], tokens.words[index]
    is_glued = tokens.gaps[index] in INSIDE_AN_ADDRESS or tokens.gaps[unit.stop] in INSIDE_AN_ADDRESS
    if is_glued and _is_in_an_address(tokens, unit):
        return True
    if unit.stop - index > 1:
        return all(map(str.isdigit, set(tokens.keys[index : unit.stop]) - lexicon.calendar))
    if key in lexicon.calendar:
        return not (key in _MONTHS_AND_PEOPLE and _is_beside_a_name(tokens, index))
    if key in lexicon.boilerplate and not _is_beside_a_name(tokens, index):
        return not (word.isupper() and tokens.gaps[index] == " " and index and not tokens.capital[index - 1])
    if key in lexicon.honours:
        return not word.istitle() and _follows_a_full_name(tokens, index)
    if key not in lexicon.function:
        return False
    if len(word) == 1:
        return not tokens.gaps[index + 1].startswith(".")
    if not word.isupper():
        return not _is_a_particle(tokens, index)
    return key != "us" and index in tokens.headlines


def _follows_a_full_name(tokens: Tokens, index: int) -> bool:
    return index > 1 and tokens.gaps[index] in (" ", ", ") and all(tokens.capital[index - 2 : index])


def _is_a_particle(tokens: Tokens, index: int) -> bool:
    """`De` in `De Gasperi` has a capital within the sentence, which the preposition has not."""
    return (
        tokens.lexicon.language != "en"
        and tokens.keys[index] in tokens.lexicon.capital_particles
        and tokens.capital[index]
        and not tokens.starts_sentence(index)
        and index not in tokens.headlines
    )


def _is_beside_a_name(tokens: Tokens, index: int) -> bool:
    lexicon = tokens.lexicon
    return any(
        (key := tokens.key(other))
        and tokens.gaps[gap] == " "
        and tokens.capital[other]
        and not (key in lexicon.function or key in lexicon.calendar or key in lexicon.boilerplate)
        for other, gap in ((index - 1, index), (index + 1, index + 1))
    )


def _is_in_an_address(tokens: Tokens, unit: NameHit) -> bool:
    """Of a page, a file or a mailbox."""
    text, start = tokens.text, tokens.starts[unit.first]
    before = text[max(0, start - _LONGEST_ADDRESS) : start + 1].rsplit(maxsplit=1)[-1]
    whole = before[:-1] + text[start : start + _LONGEST_ADDRESS].split(maxsplit=1)[0]
    return ("." in whole or ":" in whole) and bool(_ADDRESS.search(whole))
