"""The closed classes of words of a language, from `words.toml`, and how a text is cut into tokens."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from factmill.linking.lexicon import lexicon_for
from factmill.model.values.names import WORD, fold

_TOKEN = re.compile(rf"{WORD.pattern}|[^\w\s]")
_ASCII_TOKEN = re.compile(r"[a-z0-9]+|[^\w\s]")
_PLAIN = str.maketrans("’‘“”„«»–—−", '\'\'"""""---')
_STEM = 5
_SAME_WORDS = {"nb": "no", "nn": "no", "bs": "hr", "sh": "hr", "ms": "id"}


def tokens_of(text: str) -> list[str]:
    """Words in lower case, and each mark of punctuation."""
    text = text.lower()
    return _ASCII_TOKEN.findall(text) if text.isascii() else _TOKEN.findall(text.translate(_PLAIN))


def token_spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    return [match.span() for match in _TOKEN.finditer(text, start, end)]


def stem(word: str) -> str:
    """Its first letters, which `founded`, `founder` and `founding` share. That needs no grammar."""
    return word[:_STEM]


class Phrases:
    """Words and phrases to look for among tokens."""

    def __init__(self, listed: str) -> None:
        entries = listed.split()
        patterns = [re.escape(entry).replace(r"\*", ".*") for entry in entries if "*" in entry]
        self._fits = lru_cache(1 << 16)(re.compile("|".join(patterns)).fullmatch) if patterns else None
        self._phrases = [tokens_of(entry.replace("_", " ")) for entry in entries if "*" not in entry]
        self._phrases.sort(key=len, reverse=True)
        self._opened: dict[str, list[list[str]]] = {}
        for phrase in self._phrases:
            self._opened.setdefault(phrase[0], []).append(phrase)

    def places(self, tokens: list[str]) -> list[range]:
        """Where they stand."""
        found = []
        if self._fits and any(map(self._fits, tokens)):
            found += [range(n, n + 1) for n, token in enumerate(tokens) if self._fits(token)]
        for opener in self._opened.keys() & tokens:
            for n in (n for n, token in enumerate(tokens) if token == opener):
                found += [range(n, n + len(p)) for p in self._opened[opener] if tokens[n : n + len(p)] == p]
        return found

    def closing(self, tokens: Sequence[str]) -> int:
        """The length of the one that the tokens end with, or 0."""
        return next((len(phrase) for phrase in self._phrases if tokens[-len(phrase) :] == phrase), 0)


class Wording:
    """One table of `words.toml`, which says what each list is."""

    def __init__(self, language: str, table: dict[str, Any]) -> None:
        self.language, self._function_words = language, lexicon_for(language).function
        self.content = lru_cache(1 << 16)(self._content)
        kinds = ("personal", "neuter", "either", "speaker")
        self.pronouns = {word: kind for kind in kinds for word in table.get(kind, "").split()}
        self.conjunctions = frozenset(table.get("and", "").split())
        self.joiners = self.conjunctions | {*table.get("articles", "").split(), *',;/"、，'}
        self.definite = frozenset(table.get("definite", "").split())
        self.alternatives = frozenset(table.get("or", "").split())
        self.kin = frozenset(table.get("kin", "").split())
        self.possessives = frozenset(table.get("possessive", "").split())
        self.of = frozenset(table.get("of", "").split())
        self.places = frozenset(table.get("place", "").split())
        self.within = Phrases(table.get("within", ""))
        self.parents = Phrases(table.get("parents", ""))
        self.whole = frozenset(table.get("whole", "").split())
        self.copulas = frozenset(table.get("is", "").split())
        self.relative = frozenset(table.get("relative", "").split())
        self.inverted = frozenset(table.get("inverted", "").split())
        self.bound = Phrases(table.get("bound", ""))
        self.trailing: bool = table.get("trailing", False)
        self.hedges = Phrases(f"{table.get('negation', '')} {table.get('doubt', '')}")
        self.condition = Phrases(table.get("condition", ""))
        self.harmless = Phrases(table.get("harmless", ""))
        self.turn = Phrases(table.get("turn", "") + " ;")
        self.aside = Phrases(table.get("aside", ""))
        self.ever_since = Phrases(table.get("ever_since", ""))
        self.since = Phrases(table.get("since", ""))
        self.until = Phrases(table.get("until", ""))
        self.to = Phrases(table.get("to", "") + " -")
        self.at = Phrases(table.get("at", ""))

    def _content(self, token: str) -> str:
        """The stem of a word that has a meaning of its own, else ""."""
        return stem(token) if token[0].isalpha() and fold(token) not in self._function_words else ""


@cache
def _tables() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


@cache
def wording(language: str) -> Wording:
    return Wording(language, _tables().get(_SAME_WORDS.get(language, language), {}))
