"""The evidence on whether a span that was only spotted should be linked to its best candidate."""

import math

from factmill.linking.cues import AFTER_A_TITLE, SPEAKING
from factmill.linking.dictionary import COMMON, EVERYDAY
from factmill.linking.options import END, NameEntry, Option
from factmill.linking.questions import Question
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

NOUN_AFTER_AN_ARTICLE = "context: a town with the name of a noun, after an article"
_TELLING = (AFTER_A_TITLE, SPEAKING, "after a place word")

Setting = tuple[str, tuple[str, ...], bool, float | None]
"""Of a spot: its `_side`, its cues, whether it may be a noun that names a town and, if it has a capital
by position, how ordinary it is. Settings are few, so each is scored once."""


def is_a_mere_word(tokens: Tokens, question: Question) -> bool:
    """A common word that has a capital only where it opens a sentence, as in `Reading is fun`."""
    entry = question.entry
    if " " in entry.key or question.spots[0].first not in tokens.openers or not entry.name.istitle():
        return False
    level = tokens.lexicon.commonness(entry.key)
    return (
        level >= COMMON
        and tokens.openers.issuperset([spot.first for spot in question.spots])
        and (level == EVERYDAY or not tokens.lexicon.is_also_a_name(entry.key))
        and not any(
            "coherence: lies in the name after its comma" in evidence for evidence in question.evidence
        )
    )


def pair_evidence(entry: NameEntry, best: Option) -> Features:
    """What holds for this name and this entity in every text."""
    side, lexicon, graph = _side(best), entry.lexicon, entry.graph
    is_single, is_acronym = " " not in entry.key, _is_acronym(entry)
    last = entry.key.rpartition(" ")[2]
    is_a_country = best.profile.kind == "country"
    features = {
        "always": 1.0,
        f"graph: no anchors, of a {side}": graph is not None and not graph.anchors,
        f"graph: labels alone, of a {side}": graph is not None and not graph.popularity,
        "text: not in English": lexicon.language != "en",
        "entity: fame": best.profile.fame - 2,
        f"entity: {best.profile.kind}": 1.0,
        f"name: rarity, of a {side}": entry.rarity * 2 - 1,
        "name: a title": last in lexicon.offices or last in lexicon.honorifics,
        "name: one or two letters": len(entry.name) < 3,
        "name: a surname alone": best.route == END,
        "name: not its label": not best.by_label,
        "name: anchors": math.log1p(best.anchors),
        "name: the demonym of a country": is_a_country and best.is_demonym,
        "name: a demonym": entry.is_demonym,
        "name: link probability": 0.0 if entry.link_probability is None else entry.link_probability - 0.3,
    }
    if is_acronym:
        features[f"name: an acronym, of a {side}"] = 1.0
        features["name: two capitals"] = len(entry.name) == 2
    if is_single:
        features[f"name: an ordinary word, of a {side}"] = entry.ordinary * (not is_acronym)
        features["name: an ordinary noun, where nouns have capitals"] = (
            entry.ordinary * lexicon.capitalises_nouns
        )
    else:
        features["name: several words"] = features[f"name: several words, of a {side}"] = 1.0
        features["name: several ordinary words"] = entry.ordinary
    return features


def text_evidence(tokens: Tokens, question: Question, best: Option, probability: float) -> Features:
    """What holds for every spot of the name in this text."""
    entry, side = question.entry, _side(best)
    probability = 0.995 if probability > 0.995 else max(probability, 0.005)
    features = {
        "rank: log odds": math.log(probability / (1 - probability)),
        "rank: probability": probability,
        f"rank: probability, of a {side}": probability,
    }
    if len(question.spots) > 1:
        features["name: repeated"] = math.log(len(question.spots))
    if entry.key in tokens.lower_case and not _is_acronym(entry):
        features["name: in lower case elsewhere"] = 1.0
    for cue in question.cues:
        if cue in _TELLING:
            features[f"context: {side} somewhere {cue}"] = 1.0
    for how in question.short_for:
        features[f"context: {side} as {how} of a longer name"] = 1.0
    return features


def _is_acronym(entry: NameEntry) -> bool:
    return entry.name.isupper() and len(entry.name) < 6


def settings(tokens: Tokens, question: Question, best: Option) -> list[Setting]:
    """Of each spot."""
    side, ordinary, openers, headlines = (
        _side(best),
        question.entry.ordinary,
        tokens.openers,
        tokens.headlines,
    )
    is_a_noun = tokens.lexicon.capitalises_nouns and best.profile.is_town and ordinary > 0.5
    return [
        (side, spot.cues, is_a_noun, ordinary if spot.first in openers or spot.first in headlines else None)
        for spot in question.spots
    ]


def setting_evidence(setting: Setting) -> Features:
    side, cues, is_a_noun, ordinary = setting
    features = {f"context: {side} {cue}": 1.0 for cue in cues}
    if is_a_noun:
        features[NOUN_AFTER_AN_ARTICLE] = "after the" in cues or "after a" in cues
    if ordinary is not None:
        features["name: capital by position"] = 1.0
        features["name: ordinary, capital by position"] = ordinary
    return features


def _side(option: Option) -> str:
    return "place" if option.profile.is_place else "thing"
