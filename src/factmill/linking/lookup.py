"""The entities that may bear a name which stands alone, in three steps from cheap and sure to slow and loose.

Each step takes a batch of texts and leaves out those for which it finds nothing.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.process import extract

from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import Candidate
from factmill.model.values.keys import WHOLE, name_key, signs_differ, variants

_PIECES = re.compile(r"[\n/;()\[\]]|, | [-–] | or ")
_NAMESAKES = 60
_HOLDERS = 120
_LEAST_OVERLAP = 62


class Bearer(NamedTuple):
    candidate: Candidate
    key: str
    """The `name_key` that it was found under."""
    part: int = WHOLE
    """How much of the text that is; see `variants`."""
    likeness: float = 1.0


Bearers = dict[str, dict[str, Bearer]]
"""By text, then by IRI."""


def exact(kb: KnowledgeBase, texts: Iterable[str]) -> Bearers:
    """Those with one of the text's `variants` as a name. `C++` never finds `C`."""
    keys = {text: variants(text) for text in texts}
    names = kb.lookup(key for spelled in keys.values() for key in spelled)
    found: Bearers = {}
    for text, spelled in keys.items():
        for key, part in spelled.items():
            for candidate in names[key].candidates[:_NAMESAKES] if key in names else ():
                if _has_the_signs(text if part == WHOLE else _part(text, key), candidate):
                    found.setdefault(text, {}).setdefault(candidate.iri, Bearer(candidate, key, part))
    return found


def _part(text: str, key: str) -> str:
    return next((piece.strip() for piece in _PIECES.split(text) if name_key(piece) == key), key)


def _has_the_signs(text: str, candidate: Candidate) -> bool:
    return text in candidate.spellings or not all(signs_differ(text, name) for name in candidate.spellings)


def similar(kb: KnowledgeBase, texts: Iterable[str], *, limit: int = 6, cutoff: float = 0.75) -> Bearers:
    """Those whose name is a typo or another order of words away."""
    keys = {text: next(iter(variants(text))) for text in texts}
    matches = kb.fuzzy(set(keys.values()), limit=limit, cutoff=cutoff)
    return {
        text: {
            m.iri: Bearer(Candidate(m.iri, m.kind, 0, m.popularity, {}), name_key(m.name), WHOLE, m.score)
            for m in matches[key]
            if m.score < 1 or not signs_differ(text, m.name)
        }
        for text, key in keys.items()
        if key in matches
    }


def longer(kb: KnowledgeBase, texts: Iterable[str], generic: Collection[str] = ()) -> Bearers:
    """Those with the text's rarest words, which find `Albany International Airport` from `Albany`.

    `generic` words, such as `airport` among airports, are passed over.
    """
    split = {text: next(iter(variants(text))).split() for text in texts}
    cores = {text: [word for word in own if word not in generic] or own for text, own in split.items()}
    counts = kb.word_counts(word for core in cores.values() for word in core)
    rarest = {t: sorted(counts.keys() & core, key=lambda w: (counts[w], w))[:2] for t, core in cores.items()}
    holding = kb.containing({word for found in rarest.values() for word in found}, limit=_HOLDERS)
    closest = {}
    for text, core in cores.items():
        block = list(dict.fromkeys(key for word in rarest[text] for key in holding[word]))
        closest[text] = extract(
            " ".join(core), block, scorer=fuzz.token_set_ratio, score_cutoff=_LEAST_OVERLAP, limit=20
        )
    names = kb.lookup(key for found in closest.values() for key, _, _ in found)
    return {
        text: {
            candidate.iri: Bearer(candidate, key, WHOLE, overlap / 100)
            for key, overlap, _ in reversed(found)
            for candidate in names[key].candidates[:10]
        }
        for text, found in closest.items()
        if found
    }
