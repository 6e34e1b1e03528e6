"""The evidence of the text itself: descriptions that share its words, and cues that suit a kind of thing."""

import math
from functools import cached_property

from factmill.linking.cues import AFTER_A_NAME
from factmill.linking.options import present
from factmill.linking.profiles import EntityProfile
from factmill.linking.questions import Question
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

_LOCATING = ("after from, to or at", "after of", AFTER_A_NAME)


def add_wording(tokens: Tokens, question: Question) -> None:
    surroundings = _Surroundings(tokens, question)
    prefix = "type: demonym of a " if question.entry.is_demonym else "type: "
    for option, evidence in zip(question.options, question.evidence, strict=True):
        profile = option.profile
        surroundings.weigh_label(profile, evidence)
        if profile.entity.description:
            surroundings.weigh_description(profile, evidence)
            if surroundings.sport:
                evidence |= surroundings.in_sport(profile)
        if "name: its surname" in option.features:
            evidence["name: its surname, in a short text"] = tokens.shortness
        for cue, share in question.cues.items():
            evidence[f"{prefix}{profile.kind} {cue}"] = share
        if question.entry.is_demonym:
            evidence[prefix + profile.kind] = 1.0
    for cue, share in question.cues.items():
        question.absent[f"absent: {cue}"] = share
    question.absent["absent: short text"] = tokens.shortness


class _Surroundings:
    def __init__(self, tokens: Tokens, question: Question) -> None:
        self.tokens = tokens
        self.question = question
        self.own = question.entry.words
        self.beside = set(self._window(2))
        self.near = set(self._window(8))
        is_plain_place = question.entry.is_demonym or "after a place word" in question.cues
        self.sport = 0.0 if is_plain_place else tokens.sport

    def _window(self, reach: int) -> list[str]:
        keys, window = self.tokens.keys, []
        for spot in self.question.spots[:5]:
            window += keys[max(0, spot.first - reach) : spot.stop + reach]
        return window

    def weigh_label(self, profile: EntityProfile, evidence: Features) -> None:
        if profile.label_words <= self.own:
            return
        vocabulary = self.tokens.vocabulary
        if rest := profile.label_words - self.own - self.tokens.lexicon.team_words:
            shared = len(rest & vocabulary)
            if shared:
                evidence["description: rest of its label in the text"] = (
                    shared / len(rest) * self.tokens.rarity
                )
                evidence["description: rest of its label beside it"] = len(rest & self.beside) / len(rest)
            if missing := math.log1p(len(rest) - shared):
                evidence["description: rest of its label is missing"] = missing
                evidence["description: rest of its label is missing, by fame"] = missing * _renown(profile)
        if not profile.qualifier.isdisjoint(vocabulary) and (qualifier := profile.qualifier - self.own):
            evidence["description: qualifier in the text"] = len(qualifier & vocabulary) / len(qualifier)
            evidence["description: qualifier nearby"] = len(qualifier & self.near) / len(qualifier)

    def weigh_description(self, profile: EntityProfile, evidence: Features) -> None:
        tokens, renown = self.tokens, _renown(profile)
        evidence["prior: fame, in a short text"] = profile.fame * tokens.shortness
        if shared := len((profile.proper_words & tokens.vocabulary) - self.own):
            count, share = math.sqrt(shared) * tokens.rarity, shared / (len(profile.proper_words) + 1)
            evidence["description: shared names"] = count
            evidence["description: shared names, by fame"] = count * renown
            evidence["description: share of its names"] = share
            evidence["description: share of its names, by fame"] = share * renown
            evidence["description: share of its names, in a short text"] = share * tokens.shortness
        if words := profile.common_words & tokens.vocabulary:
            share = len(words) / (len(profile.common_words) + 2) * tokens.rarity
            evidence["description: shared words"] = share
            evidence["description: shared words, by fame"] = share * renown
            evidence["description: shared words, in a short text"] = share * tokens.shortness
            evidence["description: words nearby"] = math.sqrt(len(words & self.near))
            evidence["description: word beside it"] = not words.isdisjoint(self.beside)

    def in_sport(self, profile: EntityProfile) -> Features:
        """In a match report `Wigan` is a team, unless the sentence puts something there."""
        features = {f"sport: {profile.kind}": self.sport}
        side = "place" if profile.is_place else profile.kind
        if side in ("place", "team"):
            features |= {f"sport: {side} {how}": value for how, value in self._as_a_side.items()}
        if side == "place" and any(option.profile.kind == "team" for option in self.question.options):
            features["sport: place with a team"] = self.sport
        if side == "team" and (
            games := (profile.label_words | profile.common_words) & self.tokens.lexicon.games
        ):
            is_played = not games.isdisjoint(self.tokens.vocabulary)
            features["sport: team of a game in the text" if is_played else "sport: team of another game"] = (
                1.0
            )
        return features

    @cached_property
    def _as_a_side(self) -> Features:
        cues, around = self.question.cues, self._window(12)
        is_located = self.question.within is not None or any(cue in cues for cue in _LOCATING)
        opposed = cues.get("after a rivalry word", 0.0) + cues.get("after for or with", 0.0)
        sporting = 8 * sum(map(self.tokens.lexicon.sport.__contains__, around)) / (len(around) + 5)
        features = {
            "among its words": min(1.0, sporting) * ("before a noun of places" not in cues),
            "as a side": self.sport * opposed,
            "not located": self.sport * (not is_located),
            "in a text of rivals": self.tokens.rivalry * (not is_located),
        }
        return present(features)


def _renown(profile: EntityProfile) -> float:
    """From -0.75 to about 1: an obscure entity needs the text's support more than a famous one."""
    return (profile.fame - 1.5) / 2
