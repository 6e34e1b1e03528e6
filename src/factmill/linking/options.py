"""An entity as a possible meaning of a name, with the evidence that needs no document."""

import math
from collections.abc import Sequence

from msgspec import Struct
from rapidfuzz.fuzz import ratio

from factmill.kb.records import Candidate, Info, NameKind
from factmill.linking.dictionary import EVERYDAY
from factmill.linking.lexicon import Lexicon
from factmill.linking.profiles import EntityProfile, fame_of
from factmill.model.linear import Features, Model, log_odds

START, END, WORDS = PARTS = ("start of its name", "end of its name", "words of its name")
GUESSES = ("similar", *PARTS)
_RARE_ENOUGH = 12
_KIND_NAMES = {
    NameKind.LABEL: "name: its label",
    NameKind.SHORT: "name: its label, shortened",
    NameKind.REDIRECT: "name: an alias",
    NameKind.ALIAS: "name: an alias",
    NameKind.ANCHOR: "name: only link text",
}


class FoundCandidate(Struct, gc=False):
    route: str
    """How the name leads to it, such as `demonym`. Empty if it bears the name itself."""
    candidate: Candidate
    similarity: float = 1.0


class Option(Struct, gc=False):
    profile: EntityProfile
    features: Features
    route: str
    by_label: bool = False
    prior: float = 0.0
    """Its share among the name's options, before any learned weight."""
    is_surname: bool = False
    is_demonym: bool = False
    anchors: int = 0
    """The links to it whose text is spelled like the name."""
    scored_by: Model | None = None
    log_odds: float = 0.0
    accepted_by: Model | None = None
    accepted: float = 0.0
    """The parts of its two scores that no document changes, each after the model that gave it."""

    def score(self, model: Model) -> None:
        self.log_odds, self.scored_by = log_odds(model, self.features), model


class NameEntry(Struct, gc=False):
    """All that is known of one spelling of a name."""

    name: str
    key: str
    lexicon: Lexicon
    words: frozenset[str] = frozenset()
    """This and the next two are set by `read_words`. Most names have no option, and never need them."""
    ordinary: float = 0.0
    """From 0 to 1: how ordinary its least ordinary word is."""
    rarity: float = 0.0
    """From 0 to 1: how unlikely its words are to come together by chance."""
    namesakes: int = 0
    """How many entities bear it."""
    links: int = 0
    """How often it is the text of a link."""
    link_probability: float | None = None
    is_demonym: bool = False
    longer: Sequence[str] = ()
    """The keys of longer names that hold it, most popular first. Only for a span that is surely a name."""
    is_personal: bool | None = None
    """Whether it reads as a person's name, once that was asked."""
    options: Sequence[Option] = ()
    passed_over: tuple[float, ...] = ()
    """The weights of the candidates that were too unlikely to become options. They still cast doubt."""
    is_only_a_word: bool = False
    """It has no options because it is a common word that is seldom a link."""
    is_borne: bool = False
    """Whether an option has the name itself, and not only a variant of it."""
    graph: "GraphTraits | None" = None
    """Set once it has options of its own."""
    scored_by: Model | None = None
    log_odds: float = 0.0
    """Of `absent`, after the model that gave it."""

    def absent(self) -> Features:
        """The evidence on whether it means something that the graph lacks."""
        return _absent(self, self.graph) if self.graph else {}

    def score(self, model: Model) -> None:
        self.log_odds, self.scored_by = log_odds(model, self.absent()), model

    def read_words(self) -> None:
        if self.words:
            return
        words, lexicon = frozenset(self.key.split(" ")), self.lexicon
        if len(words) == 1:
            (word,) = words
            rarity, level = lexicon.dictionary.rarity(word), lexicon.commonness(word)
        else:
            rarities = sorted(zip(map(lexicon.dictionary.rarity, words), words, strict=True), reverse=True)
            rarity, level = 0.0, EVERYDAY
            for more, word in rarities:
                rarity, level = rarity + more, level and min(level, lexicon.commonness(word))
        self.ordinary, self.rarity, self.words = level / EVERYDAY, min(rarity / _RARE_ENOUGH, 1.0), words


class GraphTraits(Struct, frozen=True):
    """What a knowledge base has. Evidence weighs more where there is no better."""

    anchors: bool
    descriptions: bool
    popularity: bool
    smallness: float
    """From 0 to 1. In a small graph every entity ranks high, which makes none of them likelier."""
    lacking: str
    """What ends the names of the features that weigh differently without anchors."""

    @classmethod
    def of(cls, info: Info) -> "GraphTraits":
        counts, ranks = info.counts, info.popularity_ranks
        described = counts.get("descriptions", 0) * 5 > counts.get("entities", 0)
        is_uneven = bool(ranks) and ranks[min(6, len(ranks) // 3)] > 3 * ranks[-1]
        smallness = fame_of(2 * counts.get("entities", 0)) / fame_of(1)
        anchors = bool(counts.get("anchors"))
        return cls(anchors, described, is_uneven, smallness, "" if anchors else ", with no anchors")


def option_for(entry: NameEntry, found: FoundCandidate, profile: EntityProfile, graph: GraphTraits) -> Option:
    features = _prior(profile, graph, entry.lexicon)
    features["search: likeness to its label"] = ratio(entry.key, profile.key) / 100
    features |= _indirect(entry, found, profile) if found.route else _direct(entry, found, profile, graph)
    if entry.name.isupper() and len(entry.name) < 8:
        initials = "".join(word[0] for word in profile.key.split() if word not in entry.lexicon.function)
        features["name: its initials"] = entry.key.replace(" ", "") in initials
    if is_surname := profile.kind == "person" and profile.key.endswith(" " + entry.key):
        features["name: its surname"] = 1.0
        features["name: its surname, by fame"] = profile.fame - 1
        features["name: its surname, and rare"] = 1 / (1 + len(entry.longer)) if entry.longer else 0.0
    if graph.smallness:
        features[f"graph: small, {_closeness(found)}"] = graph.smallness
    if len(entry.words) > 1:
        unexplained = entry.words - profile.label_words
        if unexplained:
            unexplained = unexplained.difference(profile.proper_words) - entry.lexicon.function
        features["name: words it does not explain"] = len(unexplained) / len(entry.words)
    candidate = found.candidate
    option = Option(profile, features, found.route, candidate.kind <= NameKind.SHORT, 0.0, is_surname)
    if candidate.count and not found.route:
        option.anchors = candidate.spellings.get(entry.name, 0)
    return option


def _closeness(found: FoundCandidate) -> str:
    if found.route:
        return "by a guess" if found.route in GUESSES else "by a variant"
    return "by a label" if found.candidate.kind <= NameKind.SHORT else "by an alias"


def _prior(profile: EntityProfile, graph: GraphTraits, lexicon: Lexicon) -> Features:
    entity, lacking = profile.entity, graph.lacking
    features = {
        f"prior: fame{lacking}": profile.fame,
        f"prior: great fame{lacking}": max(0.0, profile.fame - 2),
        f"prior: in-links{lacking}": math.log10(1 + entity.in_links),
    }
    if profile.kind == "country":
        features["prior: a country, with no popularity"] = not graph.popularity
    if not graph.popularity and " " not in profile.key and not profile.qualifier:
        features["prior: a frequent name, with no popularity"] = _frequency(profile.key, lexicon)
    if graph.descriptions:
        features[f"prior: popularity is stated{lacking}"] = entity.stated
        features[f"prior: fame, where stated{lacking}"] = profile.fame * entity.stated
        features["prior: has a description"] = bool(entity.description)
        features["prior: a bare label"] = not entity.description and not entity.links
    return features


def _frequency(key: str, lexicon: Lexicon) -> float:
    """From 0 to about 2. A word that is frequent and not ordinary is the name of something famous."""
    return 0.0 if lexicon.commonness(key) else max(0.0, 6 - lexicon.dictionary.rarity(key))


def _direct(entry: NameEntry, found: FoundCandidate, profile: EntityProfile, graph: GraphTraits) -> Features:
    candidate = found.candidate
    features = {_KIND_NAMES[candidate.kind] + graph.lacking: 1.0, _spelling(entry.name, candidate): 1.0}
    if count := candidate.count:
        share = count / (entry.links + 1)
        features["prior: anchors"] = math.log1p(count)
        features["prior: any anchor"] = 1.0
        features["prior: several anchors"] = count > 1
        features["prior: many anchors"] = count > 6
        features["prior: share of anchors"] = share
        features["prior: nearly all anchors"] = share**3
        features["prior: anchors spelled so"] = math.log1p(candidate.spellings.get(entry.name, 0))
    if candidate.kind > NameKind.SHORT:
        features[f"name: not its label, by fame{graph.lacking}"] = profile.fame - 2
        features["name: part of its label"] = f" {entry.key} " in f" {profile.key} "
    elif candidate.kind == NameKind.LABEL:
        features["name: its label of several words"] = " " in profile.key
        features["name: its label, described"] = bool(profile.entity.description)
        # Two things seldom share a rare name by chance, unless they are places.
        side = "a place" if profile.is_place else "a thing"
        features[f"name: its label, by rarity, of {side}{graph.lacking}"] = entry.rarity
        features[f"name: its label of several words, of {side}{graph.lacking}"] = " " in profile.key
        features[f"name: its label and no other's, of {side}{graph.lacking}"] = entry.namesakes == 1
    return features


def _indirect(entry: NameEntry, found: FoundCandidate, profile: EntityProfile) -> Features:
    route = f"route: {found.route}"
    features = {
        route: 1.0,
        f"{route}, by fame": profile.fame - 2,
        "search: dissimilarity": (1 - found.similarity) * 10,
        "prior: anchors of a variant": math.log1p(found.candidate.count),
        "name: a variant of its label": found.candidate.kind == NameKind.LABEL,
    }
    if found.route in PARTS:
        features[f"{route}, of a {profile.kind if profile.kind in ('person', 'team') else 'thing'}"] = 1.0
        features["search: words left out"] = math.log1p(abs(profile.key.count(" ") - entry.key.count(" ")))
        features["search: a rare name"] = not any(entry.lexicon.commonness(word) for word in entry.words)
    return features


def _spelling(name: str, candidate: Candidate) -> str:
    if name in candidate.spellings:
        return "name: spelled so"
    if name.isupper() and len(name) > 4:
        return "name: in capitals"
    if any(name.isupper() != spelling.isupper() for spelling in candidate.spellings):
        return "name: acronym against word"
    return "name: spelled otherwise"


def compare(entry: NameEntry, graph: GraphTraits) -> None:
    """Add the evidence that comes from seeing a name's options side by side."""
    options = entry.options
    total, most, is_unknown = sum(entry.passed_over, 0.0), -math.inf, True
    for option in options:
        total += option.prior
        most = max(most, option.profile.entity.popularity)
        is_unknown = is_unknown and bool(option.route)
    is_first_holder = True
    for option in options:
        features, popularity = option.features, option.profile.entity.popularity
        option.prior = features["prior: share"] = option.prior / total
        features["prior: log share"] = math.log10(option.prior + 1e-4)
        if popularity != most:
            lag = features["prior: popularity beside the greatest"] = math.log10(
                (popularity + 1) / (most + 1)
            )
            features["prior: popularity beside the greatest, in a small graph"] = lag * graph.smallness
        if option.route in PARTS:
            features["search: names that hold it"] = math.log1p(len(entry.longer))
            features["search: the most popular that holds it"] = is_first_holder
            features["search: nothing closer"] = is_unknown
            features["search: holds several words"] = len(entry.words) > 1
            is_first_holder = False
    entry.graph, entry.is_borne = graph, not is_unknown


def _absent(entry: NameEntry, graph: GraphTraits) -> Features:
    namesakes = len(entry.options) + len(entry.passed_over)
    return {
        "absent: always": 1.0,
        "absent: with no anchors": not graph.anchors,
        "absent: with no descriptions": not graph.descriptions,
        "absent: with no popularity": not graph.popularity,
        "absent: several words": len(entry.words) > 1,
        "absent: three words or more": len(entry.words) > 2,
        "absent: acronym": entry.name.isupper() and len(entry.name) < 6,
        "absent: ordinary words": entry.ordinary,
        "absent: ordinary words, in a small graph": entry.ordinary * graph.smallness,
        "absent: a demonym": entry.is_demonym,
        "absent: namesakes": math.log(namesakes),
        "absent: no namesake": namesakes == 1,
        "absent: anchors": math.log1p(entry.links),
        "absent: any anchor": entry.links > 0,
        "absent: several anchors": entry.links > 3,
        "absent: no entity has the name": not entry.is_borne,
        "absent: link probability": entry.link_probability or 0.0,
        "absent: often seen": entry.link_probability is not None,
    }
