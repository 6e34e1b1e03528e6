"""What the words next to a span say about the kind of thing it names."""

from factmill.linking.spotting import Spot
from factmill.linking.tokens import Tokens

AFTER_A_TITLE = "after a title"
AFTER_A_NAME = "after a name and a comma"
IN_A_LIST = "in a list"
SPEAKING = "before a verb of people"
_SILENT = frozenset({"\n\n", ", "})
"""The commonest gaps after which nothing is a cue."""


def cues(tokens: Tokens, spot: Spot) -> tuple[str, ...]:
    first, stop, keys, gaps = spot.first, spot.stop, tokens.keys, tokens.gaps
    if first >= stop:
        return ()
    before = _before(tokens, spot, gaps[first], keys[first - 1] if first else "")
    after = "" if gaps[stop] in _SILENT else _after(tokens, gaps[stop], stop)
    if before:
        return (before, after) if after else (before,)
    return (after,) if after else ()


def _before(tokens: Tokens, spot: Spot, gap: str, word: str) -> str:
    if gap in (" ", ". ") and (word in tokens.lexicon.honorifics or word in tokens.lexicon.offices):
        return AFTER_A_TITLE
    if gap in (" ", "'", "’") and word in tokens.lexicon.cues_before:
        return tokens.lexicon.cues_before[word]
    if gap == " " and word == "said":
        return SPEAKING
    if word in tokens.lexicon.conjunctions and spot.first > 1 and tokens.capital[spot.first - 2]:
        return IN_A_LIST
    if gap == ", " and word and tokens.capital[spot.first - 1]:
        return IN_A_LIST if _list_goes_on(tokens, spot) else AFTER_A_NAME
    if gap == " ":
        return "" if spot.first else "first in a sentence"
    if gap.endswith(('"', "“", "‘")) and any(quote in tokens.gaps[spot.stop] for quote in '"”’'):
        return "in quotes"
    return "first in a sentence" if spot.first in tokens.openers else ""


def _list_goes_on(tokens: Tokens, spot: Spot) -> bool:
    word = tokens.key(spot.stop)
    return word in tokens.lexicon.conjunctions or (
        bool(word) and tokens.gaps[spot.stop] == ", " and tokens.capital[spot.stop]
    )


def _after(tokens: Tokens, gap: str, stop: int) -> str:
    word = tokens.keys[stop] if stop < len(tokens.keys) else ""
    if gap.startswith(":"):
        return "before a colon"
    if word == "s" and gap in ("'", "’"):
        return "possessive"
    if not word or gap not in (" ", "-", ". "):
        return ""
    if word in tokens.lexicon.cues_after:
        return tokens.lexicon.cues_after[word]
    if word.isdigit():
        return "before a number"
    if gap == " " and tokens.capital[stop] and not tokens.lexicon.capitalises_nouns:
        return "before a capital"
    if gap == " " and (word.endswith("ed") or word in tokens.lexicon.auxiliaries):
        return "before a verb"
    # Only English puts a name before a noun, as in `the Paris police`.
    is_a_noun = tokens.lexicon.language == "en" and gap != ". " and word not in tokens.lexicon.function
    return "before a noun" if is_a_noun else ""
