"""The language of a text."""

from collections.abc import Collection
from functools import cache

from factmill.kb.records import Info

_SAMPLE = 1200
_EXPECTED_LEAD = 10.0
"""In log odds: what a language that the graph has is given ahead. It decides for a text of a few words."""


def languages_of(info: Info) -> list[str]:
    """Those in which a knowledge base has names, the main one first. English, if none is tagged."""
    tags = dict.fromkeys(tag.partition("-")[0] for tag in (*info.lang, *info.languages) if tag)
    return list(tags) or ["en"]


def language_of(text: str, stated: str, expected: Collection[str]) -> str:
    """The primary tag of the stated language, or else of the detected one."""
    if is_a_language(tag := stated.partition("-")[0].lower()):
        return tag
    import py3langid

    start = max(0, (len(text) - _SAMPLE) // 2)
    scores = dict(py3langid.rank(text[start : start + _SAMPLE].encode(errors="replace")))
    main = next(iter(expected))
    # One lead for having it, and another for being its main language.
    leads = {tag: _EXPECTED_LEAD * ((tag in expected) + (tag == main)) / 2 for tag in scores}
    return str(max(scores, key=lambda tag: scores[tag] + leads[tag]))


@cache
def is_a_language(tag: str) -> bool:
    """Pages also declare `english`, `eng`, `und` or `utf-8`."""
    from babel.localedata import exists

    return tag.isalpha() and len(tag) <= 3 and exists(tag)
