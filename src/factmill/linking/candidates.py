"""The entities that a name can stand for: by the name itself, by its variants, and by search."""

from collections.abc import Mapping, Sequence
from itertools import filterfalse, repeat
from typing import Literal

from factmill.kb.names import name_key, short_name
from factmill.kb.records import Candidate, Name, NameKind
from factmill.linking.dictionary import COMMON, EVERYDAY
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
from factmill.model.linear import Features, Model

_CACHED = 50_000
_MAX_CANDIDATES = 40
_MAX_WITH_ANCHORS = 12
"""Anchor counts put the likely ones first, so fewer need a closer look."""
_MAX_INDIRECT = 4
_MAX_LONGER = 300
_MAX_SURNAMED = 20
_MAX_LIKELY = 4
_LEAST_BESIDE_THE_BEST = 0.008
_LEAST_FOR_A_VARIANT = 0.1
_MANY_ANCHORS = 10_000
_STRAY_LINKS = 2
"""So few links with a text, and nothing else, do not make an entity a rival for it."""
_LINKS_OF_A_WORD = 8
"""In a large graph with anchors, a common word is a name only of what it links to so often."""
_AS_GOOD_AS_THE_NAME = ("abbreviation", "demonym")
_DROPPED: Features = {}
_PEOPLED = ("country", "place", "thing")
_TRUST = (1.0, 0.5, 0.5, 0.1, 0.1)
"""By `NameKind`."""

Effort = Literal["likely", "all", "search"]
"""Which entities become a name's options: those that anchors leave a chance, all that bear it, or also those
with a similar name, which is worth the time where a span is surely a name."""


class Candidates:
    """Given a `model`, an option keeps its score by that model and not its features, which are large."""

    def __init__(self, profiles: Profiles, model: Model | None = None) -> None:
        self.kb = kb = profiles.kb
        self.profiles = profiles
        self._model = model
        self.graph = GraphTraits.of(kb.info)
        anchors, entities = (kb.info.counts.get(name, 0) for name in ("anchors", "entities"))
        self._knows_links_well = anchors >= max(_MANY_ANCHORS, entities / 2)
        self._entries: dict[tuple[Effort, str], dict[str, NameEntry]] = {}

    def get(self, names: list[str], lexicon: Lexicon, effort: Effort) -> list[NameEntry]:
        if sum(map(len, list(self._entries.values()))) > _CACHED:
            self._entries = {}
        entries = self._entries.setdefault((effort, lexicon.language), {})
        if missing := list(dict.fromkeys(filterfalse(entries.__contains__, names))):
            entries.update(zip(missing, self._make(missing, lexicon, effort), strict=True))
        return list(map(entries.__getitem__, names))

    def completed(self, entry: NameEntry, vocabulary: set[str]) -> list[Option]:
        """Entities with a longer name whose other words the text uses: `Somerset` in a text on cricket."""
        implied = entry.words | entry.lexicon.team_words | entry.lexicon.function
        keys = [
            key
            for key in entry.longer
            if (rest := set(key.split(" ")) - implied) <= vocabulary and (rest or key.startswith(entry.key))
        ]
        found = {one.candidate.iri: one for one in self._with_labels(entry, keys[: 2 * _MAX_INDIRECT])}
        for option in entry.options:
            found.pop(option.profile.iri, None)
        profiles = self.profiles.get(list(found)[:_MAX_INDIRECT])
        options = [option_for(entry, found[iri], profile, self.graph) for iri, profile in profiles.items()]
        for option in options:
            option.features["route: completed by the text"] = 1.0
        return options

    def _make(self, names: list[str], lexicon: Lexicon, effort: Effort) -> list[NameEntry]:
        keys = list(map(name_key, names))
        entries = list(map(NameEntry, names, keys, repeat(lexicon)))
        variants = list(map(_variants, names, keys, repeat(lexicon)))
        known = self.kb.lookup(keys + [key for some in variants for _, key in some])
        found = [
            self._named(entry, known, some) if some or key in known else []
            for entry, key, some in zip(entries, keys, variants, strict=True)
        ]
        if effort == "search":
            self._search(entries, found)
        elif self.graph.anchors and effort == "likely":
            found = [some and self._likely(entry, some) for entry, some in zip(entries, found, strict=True)]
        elif not self.graph.anchors and (self.graph.descriptions or self.profiles.has_a_class_of_people):
            self._add_surnames(entries, found)
        profiles = self.profiles.get([one.candidate.iri for some in found for one in some])
        for entry, some in zip(entries, found, strict=True):
            if some:
                self._fill(entry, some, profiles)
        return entries

    def _named(
        self, entry: NameEntry, known: Mapping[str, Name], variants: list[tuple[str, str]]
    ) -> list[FoundCandidate]:
        limit = _MAX_WITH_ANCHORS if self.graph.anchors else _MAX_CANDIDATES
        found: list[FoundCandidate] = []
        if name := known.get(entry.key):
            own = name.candidates
            if counts := name.link_counts.get(entry.name):
                entry.link_probability = (counts[0] + 0.3) / (counts[1] + 1)
            if entry.name.endswith(("+", "#")):  # C, C++ and C# share a key.
                own = tuple(candidate for candidate in own if entry.name in candidate.spellings)
            entry.namesakes = len(own)
            if len(own) > limit:
                labelled = [candidate for candidate in own[limit:200] if candidate.kind == NameKind.LABEL]
                own = (*own[:limit], *labelled[:_MAX_INDIRECT])
            for candidate in own:
                found.append(FoundCandidate("", candidate))
                entry.links += candidate.count
        for route, key in variants:
            if key not in known:
                continue
            others = known[key].candidates
            if route == "demonym":
                found += [FoundCandidate(route, c) for c in others[:2] if c.kind <= NameKind.SHORT]
            else:
                found += [
                    FoundCandidate(route, c) for c in others[: _MAX_INDIRECT if entry.namesakes else limit]
                ]
        return found

    def _search(self, entries: list[NameEntry], found: list[list[FoundCandidate]]) -> None:
        for entry in entries:
            entry.read_words()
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
            some += self._with_labels(entry, entry.longer[: 3 * _MAX_INDIRECT])[:_MAX_INDIRECT]

    def _add_surnames(self, entries: list[NameEntry], found: list[list[FoundCandidate]]) -> None:
        """Without anchors, only this leads from `Obama` to the people whose name ends so."""
        holding = self.kb.containing(
            [e.key for e in entries if " " not in e.key and len(e.key) > 3 and e.name.istitle()],
            limit=_MAX_SURNAMED,
        )
        single = []
        for entry, some in zip(entries, found, strict=True):
            if entry.key in holding and entry.name.istitle():
                ending = " " + entry.key
                keys = [key for key in holding[entry.key] if key.endswith(ending) and key.count(" ") < 3]
                if keys and entry.lexicon.commonness(entry.key) < EVERYDAY:
                    entry.longer = keys
                    single.append((entry, some))
        names = self.kb.lookup([key for entry, _ in single for key in entry.longer[:_MAX_INDIRECT]])
        longer = [_labelled(entry, entry.longer[:_MAX_INDIRECT], names) for entry, _ in single]
        profiles = self.profiles.get([one.candidate.iri for some in longer for one in some])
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

    def _with_labels(self, entry: NameEntry, longer: Sequence[str]) -> list[FoundCandidate]:
        return _labelled(entry, longer, self.kb.lookup(longer))

    def _fill(
        self, entry: NameEntry, found: list[FoundCandidate], profiles: Mapping[str, EntityProfile]
    ) -> None:
        entry.read_words()
        options: dict[str, Option] = {}
        for one in found:
            profile = profiles.get(one.candidate.iri)
            if profile is None or (one.route == "demonym" and profile.kind not in _PEOPLED):
                continue
            if (option := options.get(profile.iri)) is None:
                option = options[profile.iri] = option_for(entry, one, profile, self.graph)
                option.prior = _weight(one)
            elif one.route in _AS_GOOD_AS_THE_NAME:
                option.prior = max(option.prior, _weight(one))
            else:
                continue
            if one.route:
                option.features[f"route: {one.route}"] = 1.0
                if one.route == "demonym":
                    option.is_demonym = True
                    entry.is_demonym |= profile.fame > 2
        if options:
            entry.options = list(options.values())
            compare(entry, self.graph)
            if self._model is not None:
                for option in entry.options:
                    option.score(self._model)
                    option.features = _DROPPED

    def _likely(self, entry: NameEntry, found: list[FoundCandidate]) -> list[FoundCandidate]:
        """For a name that was only spotted, a candidate that anchors put far behind could never be linked."""
        if self._knows_links_well and " " not in entry.key and _is_only_a_word(entry, found):
            entry.is_only_a_word = True
            return []
        if len(found) == 1:
            return found
        weights = list(map(_weight, found))
        best, *others = sorted(range(len(found)), key=weights.__getitem__, reverse=True)[:_MAX_LIKELY]
        kept = [found[best]]
        for n in others:
            one, share = found[n], weights[n] / weights[best]
            if share < _LEAST_BESIDE_THE_BEST:
                break
            is_stray = one.candidate.kind == NameKind.ANCHOR and one.candidate.count <= _STRAY_LINKS
            if share < _LEAST_FOR_A_VARIANT if one.route else is_stray and self._knows_links_well:
                entry.passed_over += (weights[n],)
            else:
                kept.append(one)
        return kept


def _labelled(entry: NameEntry, longer: Sequence[str], names: Mapping[str, Name]) -> list[FoundCandidate]:
    return [
        FoundCandidate(_part(entry.key, key), candidate)
        for key in longer
        if key in names
        for candidate in names[key].candidates[:1]
        if candidate.kind <= NameKind.SHORT
    ]


def _is_only_a_word(entry: NameEntry, found: list[FoundCandidate]) -> bool:
    """`Records` and `Year` head many a table, and `Hunter` and `Nice` are more than that."""
    if not (entry.name.istitle() and entry.name.isalpha()):
        return False
    for one in found:
        if one.candidate.count >= _LINKS_OF_A_WORD or one.route in _AS_GOOD_AS_THE_NAME:
            return False
    return entry.lexicon.commonness(entry.key) >= COMMON and not entry.lexicon.is_also_a_name(entry.key)


def _variants(name: str, key: str, lexicon: Lexicon) -> list[tuple[str, str]]:
    """Other keys under which the graph may know the name, each after the route to it."""
    first, _, rest = key.partition(" ")
    spaces, found = key.count(" "), []
    if key in lexicon.abbreviations and (name.endswith(".") or not lexicon.commonness(key)):
        found.append(("abbreviation", lexicon.abbreviations[key]))
    if rest:
        if len(key) == 2 * spaces + 1:
            found.append(("abbreviation", key.replace(" ", "")))
    elif name.isupper() and 2 <= len(key) <= 4:
        found.append(("respelled", " ".join(key)))
    if spaces < 3 and (places := lexicon.places_of(key)) and name[:1].isupper():
        found += [("demonym", place) for place in places]
    start, _, last = key.rpartition(" ")
    if rest:
        if first in lexicon.spellings:
            found.append(("respelled", f"{lexicon.spellings[first]} {rest}"))
        if first == "the" or first in lexicon.honorifics or first in lexicon.offices:
            found.append(("trimmed", rest))
        if last in {"s", "inc", "ltd", "corp"}:
            found.append(("trimmed", start))
        if ("," in name or "(" in name) and (short := short_name(name)) != name:
            found.append(("before the comma", name_key(short)))
    if len(last) > 3 and name[-1] == "s" and lexicon.language == "en":
        found.append(("plural", key[:-1]))
    return found


def _part(key: str, longer: str) -> str:
    if longer.startswith(key + " "):
        return START
    return END if longer.endswith(" " + key) else WORDS


def _weight(found: FoundCandidate) -> float:
    candidate = found.candidate
    trust = _TRUST[candidate.kind] + candidate.count
    discount = 0.05 if found.route and found.route not in _AS_GOOD_AS_THE_NAME else 1.0
    return trust * discount * ((1 + candidate.popularity) ** 0.5 if candidate.popularity > 0 else 1.0)
