"""The language of a text."""

from collections.abc import Sequence
from functools import cache

from factmill.kb.records import Info

_SAMPLE = 1200
_MISTAKEN = {"pcm": "en"}
"""English headlines are taken for Nigerian Pidgin, and English word lists suit both."""
_ENGLISH_WORDS = frozenset("the and of that with from this which were are it by has his they".split())  # noqa: SIM905
_ENGLISH_SHARE = 0.1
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
    start = max(0, (len(text) - _SAMPLE) // 2)
    sample = text[start : start + _SAMPLE].split()
    if _is_plainly_english(sample):
        return "en"
    import py3langid

    ranked = py3langid.rank(" ".join(sample).encode(errors="replace"))
    leads = dict.fromkeys(expected, _LEAD / 2) | {expected[0]: _LEAD}
    best = ranked[0][1]
    found = str(max(ranked, key=lambda pair: pair[1] - best + leads.get(pair[0], 0.0))[0])
    return _MISTAKEN.get(found, found)


def _is_plainly_english(sample: list[str]) -> bool:
    """This spares most workers the second that the detector takes to load."""
    found = list(filter(_ENGLISH_WORDS.__contains__, sample))
    return len(found) >= len(sample) * _ENGLISH_SHARE and len(set(found)) > 2


@cache
def is_a_language(tag: str) -> bool:
    """Pages also declare `english`, `eng`, `und` or `utf-8`."""
    from babel.localedata import exists

    return tag.isalpha() and len(tag) <= 3 and exists(tag)
