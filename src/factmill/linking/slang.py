"""Slang, for words that the main graph has no answer for and that do not read as a proper name."""

from collections.abc import Iterable

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key
from factmill.kb.records import Sense
from factmill.linking.dictionary import EVERYDAY
from factmill.linking.longest_names import NameHit, goes_on, is_unbroken, leftmost_longest, phrases
from factmill.linking.mention import Choice, Mention
from factmill.linking.tokens import Tokens


def with_slang(tokens: Tokens, mentions: list[Mention], kb: KnowledgeBase, *, spot: bool) -> list[Mention]:
    """The mentions with slang in place of unanswered ones and, with `spot`, between them."""
    spans = [(m.start, m.end) for m in mentions if m.iri is None and not m.type]
    if spot:
        spans = _spotted(tokens, mentions, kb)
    keys = {span: name_key(tokens.text[span[0] : span[1]]) for span in spans}
    senses = kb.slang(keys.values())
    names = kb.lookup(key for key in keys.values() if senses.get(key))
    found = {
        span: _mention(tokens, span, senses[key])
        for span, key in keys.items()
        if senses.get(key)
        and not _reads_as_a_name(tokens, NameHit(*tokens.covering(*span)), senses[key])
        and not (key in names and names[key].candidates and _is_only_a_name(tokens, key, senses[key]))
    }
    if not spot:
        return [found.get((m.start, m.end), m) for m in mentions]
    covered = {index for span in found for index in range(*tokens.covering(*span))}
    kept = [m for m in mentions if covered.isdisjoint(range(*tokens.covering(m.start, m.end)))]
    return sorted([*kept, *found.values()], key=lambda mention: mention.start)


def _spotted(tokens: Tokens, mentions: Iterable[Mention], kb: KnowledgeBase) -> list[tuple[int, int]]:
    taken = {i for m in mentions if m.iri or m.type for i in range(*tokens.covering(m.start, m.end))}
    by_length = enumerate(
        phrases(tokens, list(range(len(tokens))), goes_on(tokens), kb.slang, lambda _: True), 1
    )
    known = (NameHit(first, first + n) for n, found in by_length for first, senses in found.items() if senses)
    hits = (
        h
        for h in known
        if taken.isdisjoint(range(h.first, h.stop)) and is_unbroken(tokens, h) and _stands_out(tokens, h)
    )
    return [(tokens.starts[hit.first], tokens.ends[hit.stop - 1]) for hit in leftmost_longest(hits)]


def _stands_out(tokens: Tokens, hit: NameHit) -> bool:
    """Urban Dictionary defines `the`, `house` and `12` too."""
    keys = tokens.keys[hit.first : hit.stop]
    if all(key in tokens.lexicon.function or key.isdigit() for key in keys):
        return False
    return len(keys) > 1 or (len(keys[0]) > 1 and tokens.lexicon.commonness(keys[0]) != EVERYDAY)


def _reads_as_a_name(tokens: Tokens, hit: NameHit, senses: tuple[Sense, ...]) -> bool:
    words = tokens.words[hit.first : hit.stop]
    if all(word == word.lower() for word in words):
        return False
    if _is_beside_a_capital(tokens, hit):
        return True
    if all(word == word.upper() or word == word.lower() for word in words):
        # LOL is slang, but AARON in a line of capitals is still a name.
        return all(sense.word.istitle() for sense in senses)
    # A capital that only opens the sentence is no sign, unless the dictionary too writes the word with one.
    opens = tokens.starts_sentence(hit.first) and all(word == word.lower() for word in words[1:])
    after = tokens.key(hit.stop)
    return (
        not opens
        or _is_capital_elsewhere(tokens, hit.first)
        or any(sense.word.istitle() for sense in senses)
        or (
            len(words) == 1
            and not tokens.lexicon.commonness(tokens.keys[hit.first])
            and not _is_exclaimed(tokens, hit)
        )
        or after in tokens.lexicon.cues_after
    )


def _is_capital_elsewhere(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    return any(other == word and not tokens.starts_sentence(n) for n, other in enumerate(tokens.words))


def _is_exclaimed(tokens: Tokens, hit: NameHit) -> bool:
    return tokens.gaps[hit.stop].startswith(("!", ","))


def _is_beside_a_capital(tokens: Tokens, hit: NameHit) -> bool:
    return any(
        tokens.key(index) and tokens.gaps[gap] == " " and tokens.words[index].istitle()
        for index, gap in ((hit.first - 1, hit.first), (hit.stop, hit.stop))
        if tokens.key(index) not in tokens.lexicon.function and not tokens.starts_sentence(max(index, 0))
    )


def _is_only_a_name(tokens: Tokens, key: str, senses: tuple[Sense, ...]) -> bool:
    """`aaliyah`, typed without its capital, where both the graph and the dictionary have it as a name."""
    return not tokens.lexicon.commonness(key) and any(sense.word.istitle() for sense in senses)


def _mention(tokens: Tokens, span: tuple[int, int], senses: tuple[Sense, ...]) -> Mention:
    votes = sum(sense.up + sense.down + 2 for sense in senses)
    choices = [Choice(sense.iri, sense.definition, round((sense.up + 1) / votes, 4)) for sense in senses[:5]]
    start, end = span
    return Mention(start, end, tokens.text[start:end], choices[0].iri, choices[0].score, choices, slang=True)
