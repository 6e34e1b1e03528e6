"""What the linker knows of a language: the short lists in `data/languages/`, and its dictionary.

A language without a file has the dictionary's most frequent words as its function words.
"""

import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from babel import Locale
from babel.localedata import exists

from factmill.linking.dictionary import EVERYDAY, Dictionary, english
from factmill.model.values.names import words

_FOLDER = files("factmill.linking") / "data" / "languages"
_SHORTEST_STEM = 3


@cache
def lexicon_for(language: str) -> "Lexicon":
    """By primary language tag, such as `de`."""
    return Lexicon(language)


@cache
def _lists(language: str) -> dict[str, Any]:
    found = [path for path in _FOLDER.iterdir() if path.name == f"{language}.toml"]
    return tomllib.loads(found[0].read_text("utf-8")) if found else {}


class Lexicon:
    """All words are folded, as in name keys. `en.toml` says what each list is for."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._own = own = _lists(language)
        self.capitalises_nouns = "noun_endings" in own
        self.dictionary = english() if language == "en" else Dictionary(language, own.get("noun_endings", ()))
        self.function = self._words("function") or self.dictionary.most_frequent
        self.calendar = self._words("calendar") or _calendar(language)
        self.addresses = self._words("addresses", "en")
        self.honorifics = self.addresses | self._words("honorifics")
        self.honours = self._words("honours")
        self.offices = self._words("offices")
        self.office_words = self._words("office_words")
        self.titles = self.honorifics | self.offices | self.office_words
        self.transparent = self._words("transparent")
        self.of = {tuple(words(phrase)) for phrase in own.get("of", ())}
        self.particles = self._words("particles") or self._words("particles", "en") - self.function
        self.conjunctions = self._words("conjunctions")
        self.auxiliaries = self._words("auxiliaries")
        # English names, and the English words of web pages, turn up in every language.
        self.openers = self._words("openers", "en")
        self.heads = self._words("heads", "en")
        self.capital_particles = self._words("particles", "en")
        self.shortened = self._words("shortened", "en")
        self.boilerplate = self._words("boilerplate", "en")
        self.seldom_names = self.function | self.calendar | self.boilerplate | self.honours
        self.bridges = self.particles.union(phrase[0] for phrase in self.of)
        self.towns = self._words("towns", "en")
        self.kinds = _by_word(_lists("en")["kinds"]) | _by_word(own.get("kinds", {}))
        self.spellings: dict[str, str] = own.get("spellings", {})
        self.abbreviations: dict[str, str] = own.get("abbreviations", {})
        self.demonyms: dict[str, str] = own.get("demonyms", {})
        self.cues_before = _by_word(own.get("cues", {}))
        self.cues_after = _by_word(own.get("cues_after", {}))
        self.sport = self._words("sport")
        self.games = self._words("games")
        self.rivalry = self._words("rivalry")
        self.team_words = self._words("team_words")
        self._demonym_endings = tuple(own.get("endings", ()))
        self._also_names = self._words("also_names", "en")
        self._everyday = self.function | self._words("also_ordinary")

    def _words(self, name: str, also: str = "") -> frozenset[str]:
        return frozenset(words(f"{self._own.get(name, '')} {_lists(also).get(name, '')}"))

    def commonness(self, key: str) -> int:
        """From 0, for a word that is only a name or unknown, to `EVERYDAY`."""
        return EVERYDAY if key in self._everyday else self.dictionary.commonness(key)

    @cached_property
    def never_first(self) -> frozenset[str]:
        """The common words with which no name in lower case is expected to start."""
        return self.dictionary.frequent.union(self._everyday) - self.openers

    def is_also_a_name(self, key: str) -> bool:
        """Whether people or places are often called by this ordinary word, as by `bill`."""
        if key in self._also_names:
            return self.language == "en" or self.commonness(key) < EVERYDAY
        return self.dictionary.is_also_a_name(key)

    def places_of(self, key: str) -> list[str]:
        """The name keys of the places that this could be the demonym of, in the singular or plural."""
        singular = key.removesuffix("s")
        if place := self.demonyms.get(key) or self.demonyms.get(singular):
            return [place]
        if not singular.endswith(self._demonym_endings):
            return []
        return [
            singular.removesuffix(ending) + replacement
            for ending, replacements in self._own["endings"].items()
            if singular.endswith(ending) and len(singular) >= len(ending) + 4
            for replacement in replacements
        ]

    @cached_property
    def inflects_names(self) -> bool:
        return bool(self._own.get("inflections", True))

    def base_forms(self, word: str, *, last: bool) -> Iterator[str]:
        """What a word of a name may be an inflection of: `Merkels`, `Vereinigten`, `Warszawie`."""
        if "inflections" not in self._own:
            yield self.dictionary.base_form(word)
        for ending, bases in self._own.get("inflections", {}).get("last" if last else "other", {}).items():
            if word.endswith(ending) and len(word) >= len(ending) + _SHORTEST_STEM:
                yield from (word.removesuffix(ending) + base for base in bases)


def _by_word(section: dict[str, str]) -> dict[str, str]:
    return {word: name for name, listed in section.items() for word in words(listed)}


def _calendar(language: str) -> frozenset[str]:
    if not exists(language):
        return frozenset()
    locale = Locale.parse(language)
    tables = [
        names[use]["wide"] for names in (locale.months, locale.days) for use in ("format", "stand-alone")
    ]
    return frozenset(key[0] for table in tables for name in table.values() if len(key := words(name)) == 1)
