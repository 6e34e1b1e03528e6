"""The entities that a name can stand for: by the name itself, by its variants, and by search."""

import math
from collections.abc import Iterable, Iterator, Mapping

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key, short_name
from factmill.kb.records import Candidate, Name, NameKind
from factmill.linking.dictionary import EVERYDAY
from factmill.linking.lexicon import Lexicon
from factmill.linking.options import (
    END,
    START,
    WORDS,
    FoundCandidate,
    GraphTraits,
    NameEntry,
    Option,
    compare,
    option_for,
)
from factmill.linking.profiles import EntityProfile, Profiles

_CACHED = 50_000
_MAX_CANDIDATES = 40
_MAX_WITH_ANCHORS = 12
"""Anchor counts put the likely ones first, so fewer need a closer look."""
_MAX_INDIRECT = 4
_MAX_LONGER = 300
_MAX_SURNAMED = 20
_MAX_LIKELY = 4
_RARE_ENOUGH = 12
_LEAST_BESIDE_THE_BEST = 0.008
_AS_GOOD_AS_THE_NAME = ("abbreviation", "demonym")
_PEOPLED = ("country", "place", "thing")
_TRUST = {NameKind.LABEL: 1.0, NameKind.SHORT: 0.5, NameKind.REDIRECT: 0.5}


class Candidates:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.profiles = Profiles(kb)
        self.graph = GraphTraits.of(kb.info)
        self._entries: dict[tuple[str, bool, str], NameEntry] = {}

    def get(self, names: Iterable[str], lexicon: Lexicon, *, search: bool) -> dict[str, NameEntry]:
        """With `search`, also names that are only similar: worth the time where a span is surely a name."""
        if len(self._entries) > _CACHED:
            self._entries = {}
        entries, wanted, language = self._entries, dict.fromkeys(names), lexicon.language
        if missing := [name for name in wanted if (name, search, language) not in entries]:
            entries.update(
                {(entry.name, search, language): entry for entry in self._make(missing, lexicon, search)}
            )
        return {name: entries[name, search, language] for name in wanted}

    def completed(self, entry: NameEntry, vocabulary: frozenset[str]) -> list[Option]:
        """Entities with a longer name whose other words the text uses: `Somerset` in a text on cricket."""
        implied = entry.words | entry.lexicon.team_words | entry.lexicon.function
        keys = [
            key
            for key in entry.longer
            if (rest := set(key.split(" ")) - implied) <= vocabulary and (rest or key.startswith(entry.key))
        ]
        found = {one.candidate.iri: one for one in self._labelled(entry, keys[: 2 * _MAX_INDIRECT])}
        for option in entry.options:
            found.pop(option.profile.iri, None)
        profiles = self.profiles.get(list(found)[:_MAX_INDIRECT])
        options = [option_for(entry, found[iri], profile, self.graph) for iri, profile in profiles.items()]
        for option in options:
            option.features["route: completed by the text"] = 1.0
        return options

    def _make(self, names: list[str], lexicon: Lexicon, search: bool) -> list[NameEntry]:
        entries = [_entry(name, lexicon) for name in names]
        variants = [list(_variants(entry.name, entry.key, lexicon)) for entry in entries]
        known = self.kb.lookup([*(e.key for e in entries), *(key for some in variants for _, key in some)])
        found = [
            self._named(entry, known, some) if some or entry.key in known else []
            for entry, some in zip(entries, variants, strict=True)
        ]
        if search:
            self._search(entries, found)
        elif self.graph.anchors:
            found = [_likely(some) for some in found]
        elif self.graph.descriptions or self.profiles.has_a_class_of_people:
            self._add_surnames(entries, found)
        profiles = self.profiles.get(one.candidate.iri for some in found for one in some)
        for entry, some in zip(entries, found, strict=True):
            if entry.key in known and (counts := known[entry.key].link_counts.get(entry.name)):
                entry.link_probability = (counts[0] + 0.3) / (counts[1] + 1)
            if some:
                self._fill(entry, some, profiles)
        return entries

    def _named(
        self, entry: NameEntry, known: Mapping[str, Name], variants: list[tuple[str, str]]
    ) -> list[FoundCandidate]:
        limit = _MAX_WITH_ANCHORS if self.graph.anchors else _MAX_CANDIDATES
        own = known[entry.key].candidates if entry.key in known else ()
        if entry.name.endswith(("+", "#")):  # C, C++ and C# share a key.
            own = tuple(candidate for candidate in own if entry.name in candidate.spellings)
        labelled = [candidate for candidate in own[limit:200] if candidate.kind == NameKind.LABEL]
        found = [FoundCandidate("", candidate) for candidate in (*own[:limit], *labelled[:_MAX_INDIRECT])]
        entry.namesakes, entry.links = len(own), sum(one.candidate.count for one in found)
        for route, key in variants:
            others = known[key].candidates if key in known else ()
            if route == "demonym":
                found += [FoundCandidate(route, c) for c in others[:2] if c.kind <= NameKind.SHORT]
            else:
                found += [FoundCandidate(route, c) for c in others[: _MAX_INDIRECT if own else limit]]
        return found

    def _search(self, entries: list[NameEntry], found: list[list[FoundCandidate]]) -> None:
        self._find_longer(entries)
        unknown = [entry.name for entry, some in zip(entries, found, strict=True) if not some]
        similar = self.kb.fuzzy(unknown, limit=3, cutoff=0.8)
        for entry, some in zip(entries, found, strict=True):
            some += [
                FoundCandidate(
                    "similar", Candidate(match.iri, match.kind, 0, match.popularity, {}), match.score
                )
                for match in similar.get(entry.name, ())
            ]
            some += self._labelled(entry, entry.longer[: 3 * _MAX_INDIRECT])[:_MAX_INDIRECT]

    def _add_surnames(self, entries: list[NameEntry], found: list[list[FoundCandidate]]) -> None:
        """Without anchors, only this leads from `Obama` to the people whose name ends so."""
        single = [
            (entry, some)
            for entry, some in zip(entries, found, strict=True)
            if len(entry.words) == 1 and entry.name.istitle() and entry.ordinary < 1 and len(entry.key) > 3
        ]
        holding = self.kb.containing([entry.key for entry, _ in single], limit=_MAX_SURNAMED)
        for entry, _ in single:
            held = holding.get(entry.key, ())
            entry.longer = [key for key in held if key.endswith(" " + entry.key) and key.count(" ") < 3]
        self.kb.lookup(key for entry, _ in single for key in entry.longer[:_MAX_INDIRECT])
        longer = [self._labelled(entry, entry.longer[:_MAX_INDIRECT]) for entry, _ in single]
        profiles = self.profiles.get(one.candidate.iri for some in longer for one in some)
        people = {iri for iri, profile in profiles.items() if profile.kind == "person"}
        for (_, some), more in zip(single, longer, strict=True):
            some += [one for one in more if one.candidate.iri in people]

    def _find_longer(self, entries: list[NameEntry]) -> None:
        counts = self.kb.word_counts(
            word for entry in entries for word in entry.words - entry.lexicon.function
        )
        for entry in entries:
            if content := entry.words - entry.lexicon.function:
                rarest = min(content, key=lambda word: (counts.get(word, 0), word))
                holders = self.kb.containing([rarest], limit=_MAX_LONGER).get(rarest, ())
                entry.longer = [
                    key for key in holders if key != entry.key and content.issubset(key.split(" "))
                ]

    def _labelled(self, entry: NameEntry, longer: list[str]) -> list[FoundCandidate]:
        return [
            FoundCandidate(_part(entry.key, key), candidate)
            for key, name in self.kb.lookup(longer).items()
            for candidate in name.candidates[:1]
            if candidate.kind <= NameKind.SHORT
        ]

    def _fill(
        self, entry: NameEntry, found: list[FoundCandidate], profiles: Mapping[str, EntityProfile]
    ) -> None:
        options: dict[str, Option] = {}
        for one in found:
            profile = profiles.get(one.candidate.iri)
            if profile is None or (one.route == "demonym" and profile.kind not in _PEOPLED):
                continue
            if profile.iri in options and one.route not in _AS_GOOD_AS_THE_NAME:
                continue
            option = options.setdefault(profile.iri, option_for(entry, one, profile, self.graph))
            option.prior = max(option.prior, _weight(one))
            if one.route:
                option.features[f"route: {one.route}"] = 1.0
            entry.is_demonym |= one.route == "demonym" and profile.fame > 2
        if options:
            entry.options = list(options.values())
            compare(entry, self.graph)


def _likely(found: list[FoundCandidate]) -> list[FoundCandidate]:
    """For a name that was only spotted, a candidate that anchors put far behind could never be linked."""
    if len(found) < 2:
        return found
    ranked = sorted(found, key=_weight, reverse=True)
    least = _weight(ranked[0]) * _LEAST_BESIDE_THE_BEST
    return [one for one in ranked[:_MAX_LIKELY] if _weight(one) >= least]


def _entry(name: str, lexicon: Lexicon) -> NameEntry:
    key = name_key(name)
    words = frozenset(key.split(" "))
    rarities = sorted(zip(map(lexicon.dictionary.rarity, words), words, strict=True), reverse=True)
    level = EVERYDAY
    for _, word in rarities:
        if not (level := min(level, lexicon.commonness(word))):
            break
    rarity = min(sum([rarity for rarity, _ in rarities]) / _RARE_ENOUGH, 1.0)
    return NameEntry(name, key, words, lexicon, level / EVERYDAY, rarity)


def _variants(name: str, key: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """Other keys under which the graph may know the name, each after the route to it."""
    words = key.split(" ")
    if key in lexicon.abbreviations and (name.endswith(".") or not lexicon.commonness(key)):
        yield "abbreviation", lexicon.abbreviations[key]
    if len(words) > 1 and len(key) == 2 * len(words) - 1:
        yield "abbreviation", "".join(words)
    elif len(words) == 1 and name.isupper() and 2 <= len(key) <= 4:
        yield "respelled", " ".join(key)
    if len(words) <= 3 and name[:1].isupper():
        yield from (("demonym", place) for place in lexicon.places_of(key))
    if len(words) > 1:
        if words[0] in lexicon.spellings:
            yield "respelled", " ".join([lexicon.spellings[words[0]], *words[1:]])
        if words[0] == "the" or words[0] in lexicon.honorifics or words[0] in lexicon.offices:
            yield "trimmed", " ".join(words[1:])
        if words[-1] in ("s", "inc", "ltd", "corp"):
            yield "trimmed", " ".join(words[:-1])
        if ("," in name or "(" in name) and (short := short_name(name)) != name:
            yield "before the comma", name_key(short)
    if len(words[-1]) > 3 and name.endswith("s") and lexicon.language == "en":
        yield "plural", key[:-1]


def _part(key: str, longer: str) -> str:
    if longer.startswith(key + " "):
        return START
    return END if longer.endswith(" " + key) else WORDS


def _weight(found: FoundCandidate) -> float:
    candidate = found.candidate
    trust = _TRUST.get(candidate.kind, 0.1) + candidate.count
    discount = 0.05 if found.route and found.route not in _AS_GOOD_AS_THE_NAME else 1.0
    return trust * discount * math.sqrt(1 + max(0.0, candidate.popularity))
