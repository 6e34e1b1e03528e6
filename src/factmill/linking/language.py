"""The language of a text."""

from collections.abc import Sequence
from functools import cache

from factmill.kb.records import Info

_SAMPLE = 1200
_MISTAKEN = {"pcm": "en"}
"""English headlines are taken for Nigerian Pidgin, and English word lists suit both."""
_LEAD = 15.0
"""In log odds: what the graph's main language is given ahead. It decides for a text of a few words."""


def languages_of(info: Info) -> list[str]:
    """Those in which a knowledge base has names, the main one first. English, if none is tagged."""
    tags = dict.fromkeys(tag.partition("-")[0] for tag in (*info.lang, *info.languages) if tag)
    return list(tags) or ["en"]


def language_of(text: str, stated: str, expected: Sequence[str]) -> str:
    """The primary tag of the stated language, or else of the detected one."""
    if is_a_language(tag := stated.partition("-")[0].lower()):
        return tag
    import py3langid

    start = max(0, (len(text) - _SAMPLE) // 2)
    sample = " ".join(text[start : start + _SAMPLE].split()).encode(errors="replace")
    ranked = py3langid.rank(sample)
    leads = dict.fromkeys(expected, _LEAD / 2) | {expected[0]: _LEAD}
    best = ranked[0][1]
    found = str(max(ranked, key=lambda pair: pair[1] - best + leads.get(pair[0], 0.0))[0])
    return _MISTAKEN.get(found, found)


@cache
def is_a_language(tag: str) -> bool:
    """Pages also declare `english`, `eng`, `und` or `utf-8`."""
    from babel.localedata import exists

    return tag.isalpha() and len(tag) <= 3 and exists(tag)
