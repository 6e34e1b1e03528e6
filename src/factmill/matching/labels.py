"""How far a field's label speaks for a property, or against it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import snowballstemmer

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import NOT_JUDGED
from factmill.kb.names import readable, words
from factmill.model import values
from factmill.model.iri import local_name
from factmill.model.vocab import OWL, WD, WDT

Stems = frozenset[str]

_FILLERS = frozenset("a an and at by for has in is name names no number of on or s the to total".split())  # noqa: SIM905
"""They tell no property from another: `Total area` is `area`, and `Directed by` is `director`."""
_SUPERLATIVES = frozenset(
    words(
        "largest biggest smallest highest lowest longest tallest oldest newest nearest closest most "
        "größte größter höchste höchster nächste plus più más"
    )
)
_PARTICIPLES = ("ed", "born", "made", "built", "held", "spoken", "written", "sold", "found")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_STEMMERS = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "tr": "turkish",
}
_EQUIVALENT = (OWL + "equivalentProperty", WDT + "P1628")
_SHORTEST = 3
_ALIAS = 0.9
"""An alias counts a little less than a label, since several properties may share it."""


@cache
def _stemmer(lang: str) -> Callable[[str], str]:
    stemmer = _STEMMERS.get(lang.partition("-")[0], "english")
    return lru_cache(maxsize=1 << 14)(lambda word: snowballstemmer.stemmer(stemmer).stemWord(word))


@lru_cache(maxsize=1 << 14)
def stems(text: str, lang: str = "") -> Stems:
    """Its telling words, cut so that `Released` meets `release`. Asides, years and units tell nothing."""
    own = [word for word in words(readable(_ASIDE.sub(" ", text))) if word not in _FILLERS]
    telling = [word for word in own if not word.isdigit() and not (len(word) < 4 and values.find_unit(word))]
    return frozenset(map(_stemmer(lang), telling))


@lru_cache(maxsize=1 << 14)
def covered(these: Stems, those: Stems) -> float:
    """The share of the first stems that the second have, if only cut short as in `Pop.` or `Dens.`."""
    found = [stem in those or any(_is_cut(stem, other) for other in those) for stem in these]
    return sum(found) / max(len(found), 1)


def singles_one_out(label: str) -> bool:
    """`Largest city` is chosen by a measure, so it is no property that is named otherwise."""
    return not _SUPERLATIVES.isdisjoint(words(label))


@lru_cache(maxsize=1 << 14)
def turns_around(label: str, name: str) -> bool:
    """Whether a label is a property's name said of its value, as `Capital of` is."""
    *own, last = words(label) or [""]
    if not own or last not in ("of", "in"):
        return False
    return own == words(readable(name)) and not own[-1].endswith(_PARTICIPLES)


def _is_cut(one: str, other: str) -> bool:
    shorter, longer = (one, other) if len(one) < len(other) else (other, one)
    return len(shorter) >= _SHORTEST and len(longer) - len(shorter) <= 3 and longer.startswith(shorter)


class LabelFit(NamedTuple):
    of_label: float = 0.0
    """The share of the label's words that the property's name has."""
    of_name: float = 0.0
    """The share of the name's words that the label or its headings have."""
    alias: bool = False
    declared: bool = False
    """The field is markup for a property that the KB declares to be this one."""

    @property
    def score(self) -> float:
        return (self.of_label + self.of_name) / 2 * (_ALIAS if self.alias else 1)


class PropertyNames:
    """The names of all of a KB's properties, as they are read in one language."""

    def __init__(self, kb: KnowledgeBase, lang: str) -> None:
        self._lang = lang
        self._names: dict[str, dict[Stems, bool]] = {}
        self._by_start: dict[str, set[str]] = {}
        self._fits: dict[tuple[Stems, Stems], dict[str, LabelFit]] = {}
        properties = {iri: info for iri, info in kb.properties().items() if iri not in NOT_JUDGED}
        # Wikidata names the property entity, and states facts with another IRI.
        aliases = kb.names({described for iri in properties for described in (iri, iri.replace(WDT, WD))})
        self._equivalents: dict[str, set[str]] = {}
        for iri, other in _equivalences(kb, properties):
            self._equivalents.setdefault(_without_scheme(other), set()).add(iri)
        for iri, info in properties.items():
            others = [*aliases.get(iri, ()), *aliases.get(iri.replace(WDT, WD), ()), local_name(iri)]
            names = {stems(name, lang): True for name in others} | {stems(info.label, lang): False}
            self._names[iri] = names
            for stem in frozenset().union(*names):
                self._by_start.setdefault(stem[:_SHORTEST], set()).add(iri)

    def equivalents(self, column: str) -> set[str]:
        """The properties that the KB declares to be the one that a column of markup ends in."""
        return self._equivalents.get(_without_scheme(column.rpartition(" / ")[2]), set())

    def telling(self, path: tuple[str, ...], common: Stems = frozenset()) -> Stems:
        """The innermost label with a telling word. `common` ones, such as the class's name, count last."""
        own = next(filter(None, (stems(label, self._lang) for label in reversed(path))), frozenset())
        return own - common or own

    def fits(self, path: tuple[str, ...], common: Stems = frozenset()) -> dict[str, LabelFit]:
        """The properties with a name that shares a word with a label or its headings."""
        if len(self._fits) > 1 << 14:
            self._fits = {}
        own, whole = self.telling(path, common), stems(" ".join(path), self._lang)
        if (found := self._fits.get((own, whole))) is None:
            near = sorted({iri for stem in whole for iri in self._by_start.get(stem[:_SHORTEST], ())})
            best = {iri: _best_fit(own, whole, self._names[iri].items()) for iri in near}
            found = self._fits[own, whole] = {iri: fit for iri, fit in best.items() if fit.of_name}
        return found


def _equivalences(kb: KnowledgeBase, properties: Collection[str]) -> Iterator[tuple[str, str]]:
    yield from ((iri, iri) for iri in properties)
    for predicate in _EQUIVALENT:
        for fact in kb.facts_with(predicate):
            ends = fact.subject.replace(WD, WDT), fact.object
            yield from (pair for pair in (ends, ends[::-1]) if pair[0] in properties)


def _without_scheme(iri: str) -> str:
    return iri.partition("://")[2]


def _best_fit(own: Stems, whole: Stems, names: Iterable[tuple[Stems, bool]]) -> LabelFit:
    fits = (LabelFit(covered(own, name), covered(name, whole), alias) for name, alias in names)
    return max(fits, key=lambda fit: fit.score)


@lru_cache(maxsize=16)
def property_names(kb: KnowledgeBase, lang: str) -> PropertyNames:
    return PropertyNames(kb, lang)
