"""Which words of a language are ordinary, by simplemma's dictionaries and wordfreq's frequencies."""

import gzip
import math
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import filterfalse, islice, repeat, takewhile
from pathlib import Path

from babel import Locale
from babel.core import get_global
from babel.localedata import exists
from msgspec import msgpack

from factmill.linking.english_lemmas import EnglishLemmas, edition
from factmill.model.document import digest
from factmill.model.values.keys import name_key
from factmill.model.values.names import fold
from factmill.store.user_cache import is_writable, recall, remember

EVERYDAY, COMMON, KNOWN = 3, 2, 1
_EVERYDAY_SHARE, _COMMON_SHARE = 2.5e-5, 6e-6
"""The share of all running words from which a word has each level."""
_FUNCTION_SHARE = 8e-4
_UNLISTED_SHARE = 4e-4
"""A word that is this frequent is ordinary, even if the dictionary lacks it because it never inflects."""
_ABROAD = 30
"""A name is at most so many times as frequent at home as in English."""
_OVER_ITS_FORMS = 9
"""An ordinary word is at most so many times as frequent as its other forms. The rest is use as a name."""
_RAREST = 6.5
_MOST_FORMS = 40
_NO_COUNTRIES = ("001", "EU", "EZ", "UN", "XA", "XB", "ZZ")
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
_LAST_VOWEL = re.compile("(?:au|[aou])(?=[^aeiou]*$)")
_CACHED = 200_000
_DICTIONARY_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs", "sh": "hbs", "fil": "tl"}
_FREQUENCY_CODES = {"no": "nb", "nn": "nb", "bs": "sh", "hr": "sh", "sr": "sh", "tl": "fil"}


class Dictionary:
    """Loaded on first use. For a language that neither package has, no word is ordinary.

    `noun_endings` are for a language that writes its nouns with a capital: a noun takes one, a name none.
    """

    def __init__(self, language: str, noun_endings: Sequence[str] = ()) -> None:
        self.language = language
        self._noun_endings = noun_endings
        self._levels: dict[str, int] = {}

    def commonness(self, key: str) -> int:
        """How ordinary a folded word is: `reading` is EVERYDAY, `anchor` COMMON, and `paris` 0."""
        if (level := self._levels.get(key)) is None:
            if not self._levels or len(self._levels) > _CACHED:
                self._levels = self._kept_levels() if self.language == "en" else {}
            level = self._levels[key] = self._key_level(key)
        return level

    def _key_level(self, key: str) -> int:
        return max(map(self._level, self._spellings(key))) if key in self._accented else self._level(key)

    def _kept_levels(self) -> dict[str, int]:
        """Of all words with a frequency, worked out once for the user's cache."""
        if not edition() or not is_writable():
            return {}
        name = "levels-" + digest(
            edition(), Path(__file__).read_bytes(), " ".join([*sorted(self._places), *self._frequencies])
        )
        if kept := recall("dictionaries", name):
            return msgpack.decode(kept, type=dict[str, int])
        levels = {key: self._key_level(key) for key in self._frequencies}
        remember("dictionaries", name, msgpack.encode(levels))
        return levels

    def is_also_a_name(self, key: str) -> bool:
        """Whether people or places are often called by this ordinary word."""
        if self.language == "en":
            return self.commonness(key) < EVERYDAY and self._is_proper(key.title())
        return key in self._places or any(map(self._is_international, self._spellings(key)))

    def rarity(self, key: str) -> float:
        """Of a folded word: in how many running words it occurs once, as a power of ten."""
        share = self._frequencies.get(key) or sum(
            map(self._frequencies.__getitem__, self._accented.get(key, ()))
        )
        return -math.log10(share) if share else _RAREST

    def base_form(self, word: str) -> str:
        """Of an inflected name: `Warszawie` is `Warszawa`. Any other word is its own."""
        lemma = self._lemmas.get(word, "") or self._lemmas.get(word.lower(), word)
        return lemma[:1].upper() + lemma[1:] if word[:1].isupper() else lemma

    @cached_property
    def frequent(self) -> frozenset[str]:
        """The words in lower case that are as frequent as a common word."""
        return frozenset(
            w if w.isascii() else fold(w)
            for w in self._above(_COMMON_SHARE)
            if self._lemmas.get(w, "").islower()
        )

    @cached_property
    def most_frequent(self) -> frozenset[str]:
        """The words that are too frequent to be anything but articles, prepositions and their like."""
        keys = [fold(word) for word in self._above(_FUNCTION_SHARE) if word.isalpha()]
        return frozenset(key for key in keys if self.commonness(key) == EVERYDAY)

    def _above(self, share: float) -> list[str]:
        return list(
            islice(self._frequencies, sum(1 for _ in takewhile(share.__le__, self._frequencies.values())))
        )

    def _spellings(self, key: str) -> list[str]:
        return [key, *self._accented.get(key, ())]

    def _is_proper(self, word: str) -> bool:
        return self._lemmas.get(word, "")[:1].isupper()

    def _level(self, word: str) -> int:
        lemma = self._lemmas.get(word, "")
        share = self._frequencies.get(word, 0.0)
        if not (lemma or share or self._noun_endings):
            return 0
        level = self._noun_level(word.title(), share) if self._noun_endings else 0
        if not level and lemma.islower():
            level = self._word_level(word, lemma, share)
        elif not lemma and share >= _UNLISTED_SHARE and not self._is_proper(word.title()):
            level = EVERYDAY
        if level and (word if word.isascii() else fold(word)) in self._places:
            return 0
        return KNOWN if level > KNOWN and self._is_international(word) else level

    def _word_level(self, word: str, lemma: str, share: float) -> int:
        is_proper = not self._noun_endings and self._is_proper(word.title())
        if not is_proper and share < _COMMON_SHARE:
            return KNOWN
        # Forms beyond this share could not raise its level.
        enough = share * (3 if is_proper else 1) / _OVER_ITS_FORMS
        if forms := self._other_forms(word, lemma, enough):
            return _level_of(min(share, forms * _OVER_ITS_FORMS / (3 if is_proper else 1)))
        # Words with no other form are also `lol` and `ok`, which are no everyday words of written text.
        return 0 if is_proper else min(_level_of(share), EVERYDAY if share >= _UNLISTED_SHARE else COMMON)

    def _is_international(self, word: str) -> bool:
        """A word that is frequent in English text too, and is no English word, is a name."""
        if self.language == "en" or word not in self._frequencies:
            return False
        other = english()
        share = other._frequencies.get(key := fold(word), 0.0)
        is_english = other.commonness(key) and not other.is_also_a_name(key)
        return share * _ABROAD > self._frequencies[word] and not is_english

    def _noun_level(self, word: str, share: float) -> int:
        lemma = self._lemmas.get(word, "")
        if not lemma.istitle():
            return 0
        is_inflected = word not in (lemma, lemma + "s")
        with_umlaut = _LAST_VOWEL.sub(lambda vowel: _UMLAUTS[vowel[0]], lemma)
        forms = (stem + ending for stem in {lemma, with_umlaut} for ending in self._noun_endings)
        return _level_of(share) if is_inflected or any(self._lemmas.get(f, "") == lemma for f in forms) else 0

    def _other_forms(self, word: str, lemma: str, enough: float) -> float:
        """How frequent the other forms of its lemma are, counted until that is more than `enough`."""
        frequencies, stem, longest = self._frequencies, lemma[: max(3, len(lemma) - 2)], len(lemma) + 3
        likeliest = lemma + "s" if word == lemma else lemma
        if frequencies.get(likeliest, 0.0) > enough and (
            word != lemma or self._lemmas.get(likeliest, "") == lemma
        ):
            return frequencies[likeliest]
        first = bisect_left(self._sorted, stem)
        alike = self._sorted[first : min(first + 300, bisect_left(self._sorted, stem + "\U0010ffff", first))]
        total = 0.0
        for form in [w for w in alike if len(w) <= longest and w != word and "'" not in w][:_MOST_FORMS]:
            if form == lemma or self._lemmas.get(form, "") == lemma:
                total += frequencies[form]
                if total > enough:
                    break
        return total

    @cached_property
    def countries(self) -> frozenset[str]:
        """The name keys of the countries and continents, by CLDR."""
        names = Locale.parse(self.language).territories if exists(self.language) else {}
        return frozenset(name_key(name) for code, name in names.items() if code not in _NO_COUNTRIES)

    @cached_property
    def _places(self) -> frozenset[str]:
        """Countries and great cities, which dictionaries take for words: `roma`, `polen`."""
        if self.language == "en" or not exists(self.language):
            return self.countries
        cities = [zone.get("city", "") for zone in Locale.parse(self.language).time_zones.values()]
        cities += [zone.rpartition("/")[2] for zone in get_global("zone_territories") if "Europe/" in zone]
        return self.countries.union(map(name_key, cities))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._frequencies)

    @cached_property
    def _accented(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in filterfalse(str.isascii, self._frequencies):
            found.setdefault(fold(word), []).append(word)
        return found

    @cached_property
    def _frequencies(self) -> dict[str, float]:
        """The most frequent first."""
        return _read_frequencies(_FREQUENCY_CODES.get(self.language, self.language))

    @cached_property
    def _lemmas(self) -> Mapping[str, str] | EnglishLemmas:
        if self.language == "en":
            return EnglishLemmas()
        from simplemma.strategies.dictionaries import StreamDictionaryFactory
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

        code = _DICTIONARY_CODES.get(self.language, self.language)
        # These dictionaries take up to 500 MB unless they stay packed.
        return StreamDictionaryFactory().get_dictionary(code) if code in SUPPORTED_LANGUAGES else {}


@cache
def english() -> Dictionary:
    return Dictionary("en")


def _read_frequencies(code: str) -> dict[str, float]:
    """From wordfreq's file, since importing the package takes ten times as long as reading it.

    After its header, the file has a list of words for each frequency in centibels, from 0 down.
    """
    spec = find_spec("wordfreq")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'", name="wordfreq")
    path = Path(spec.origin).with_name("data") / f"small_{code}.msgpack.gz"
    frequencies: dict[str, float] = {}
    for centibels, listed in enumerate(
        msgpack.decode(gzip.decompress(path.read_bytes()))[1:] if path.is_file() else ()
    ):
        frequencies.update(zip(listed, repeat(10 ** (-centibels / 100))))
    return frequencies


def _level_of(share: float) -> int:
    return EVERYDAY if share >= _EVERYDAY_SHARE else COMMON if share >= _COMMON_SHARE else KNOWN
