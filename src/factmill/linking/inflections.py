"""Names in their base form: `Deutschlands`, `den Vereinigten Staaten`, `w Warszawie`."""

from collections.abc import Iterator
from itertools import combinations, islice, product

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key
from factmill.kb.records import NameKind
from factmill.linking.lexicon import Lexicon
from factmill.linking.longest_names import NameHit, leftmost_longest
from factmill.linking.tokens import Tokens

_MOST_FORMS = 12
_MOST_WORDS = 4
_LONGEST_RUN = 8


def with_inflected_names(tokens: Tokens, runs: list[list[NameHit]], kb: KnowledgeBase) -> list[list[NameHit]]:
    """The runs, with neighbouring words joined where their base form is a name of the graph."""
    stretches = {
        NameHit(left.first, right.stop): tokens.surface(left.first, right.stop)
        for run in runs
        for left, right in combinations(run[:_LONGEST_RUN], 2)
        if right.stop - left.first <= _MOST_WORDS
    }
    bases = base_names(tokens, set(stretches.values()), kb)
    joined = {hit.first: hit for hit, name in stretches.items() if name in bases}
    return [leftmost_longest(joined.get(unit.first, unit) for unit in run) for run in runs]


def base_names(tokens: Tokens, names: set[str], kb: KnowledgeBase) -> dict[str, str]:
    """For each name that is no label, a base form that is one, or that the text has, if there is any."""
    forms = {name: list(islice(_forms(tokens.lexicon, name), _MOST_FORMS)) for name in names}
    forms = {name: some for name, some in forms.items() if some}
    found = kb.candidates([*forms, *(form for some in forms.values() for form in some)])
    labels = {name for name, candidates in found.items() if any(c.kind <= NameKind.SHORT for c in candidates)}
    bases = {}
    for name, some in forms.items():
        fitting = [form for form in some if form in labels]
        if name not in found:
            fitting += [form for form in some if form in found or name_key(form) in tokens.vocabulary]
        if fitting and name not in labels:
            bases[name] = fitting[0]
    return bases


def _forms(lexicon: Lexicon, name: str) -> Iterator[str]:
    words = name.split(" ")
    if len(words) <= _MOST_WORDS and not name.islower():
        choices = [
            dict.fromkeys([word, *lexicon.base_forms(word, last=place == len(words))])
            for place, word in enumerate(words, 1)
        ]
        yield from islice(map(" ".join, product(*choices)), 1, None)
