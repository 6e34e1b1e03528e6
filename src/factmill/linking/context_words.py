"""The evidence of the text itself: descriptions that share its words, and cues that suit a kind of thing."""

import math

from msgspec import Struct

from factmill.linking.cues import AFTER_A_NAME
from factmill.linking.profiles import EntityProfile
from factmill.linking.questions import Question
from factmill.linking.tokens import Tokens
from factmill.model.linear import Features

_BESIDE, _NEARBY, _AROUND = 2, 8, 12
_LOCATING = ("after from, to or at", "after of", AFTER_A_NAME)


def add_wording(tokens: Tokens, question: Question) -> None:
    entry, cues, absent = question.entry, question.cues, question.absent
    surroundings = _Surroundings(tokens, question)
    prefix = "type: demonym of a " if entry.is_demonym else "type: "
    sport = 0.0 if entry.is_demonym or "after a place word" in cues else tokens.sport
    for n, option in enumerate(question.options):
        profile, evidence = option.profile, question.evidence[n]
        if not profile.label_words <= entry.words:
            surroundings.weigh_label(profile, evidence)
        if profile.entity.description:
            surroundings.weigh_description(profile, evidence)
            if sport:
                surroundings.weigh_sport(profile, evidence)
        if option.is_surname:
            evidence["name: its surname, in a short text"] = tokens.shortness
        for cue in cues:
            evidence[f"{prefix}{profile.kind} {cue}"] = cues[cue]
        if entry.is_demonym:
            evidence[prefix + profile.kind] = 1.0
    for cue in cues:
        absent[f"absent: {cue}"] = cues[cue]
    absent["absent: short text"] = tokens.shortness


class _Surroundings(Struct, gc=False):
    tokens: Tokens
    question: Question
    windows: dict[int, list[str]] = {}
    as_a_side: Features = {}

    def window(self, reach: int) -> list[str]:
        """The words so far around the first few spots."""
        if reach not in self.windows:
            keys, window = self.tokens.keys, []
            for spot in self.question.spots[:5]:
                window += keys[spot.first - reach if spot.first > reach else 0 : spot.stop + reach]
            self.windows[reach] = window
        return self.windows[reach]

    def weigh_label(self, profile: EntityProfile, evidence: Features) -> None:
        tokens, own = self.tokens, self.question.entry.words
        if rest := profile.label_words - own - tokens.lexicon.team_words:
            if shared := rest & tokens.vocabulary:
                beside = len(shared.intersection(self.window(_BESIDE)))
                evidence["description: rest of its label in the text"] = (
                    len(shared) / len(rest) * tokens.rarity
                )
                evidence["description: rest of its label beside it"] = beside / len(rest)
            if missing := math.log1p(len(rest) - len(shared)):
                evidence["description: rest of its label is missing"] = missing
                evidence["description: rest of its label is missing, by fame"] = missing * _renown(profile)
        if (
            profile.qualifier
            and (qualifier := profile.qualifier - own)
            and (shared := qualifier & tokens.vocabulary)
        ):
            nearby = len(shared.intersection(self.window(_NEARBY)))
            evidence["description: qualifier in the text"] = len(shared) / len(qualifier)
            evidence["description: qualifier nearby"] = nearby / len(qualifier)

    def weigh_description(self, profile: EntityProfile, evidence: Features) -> None:
        tokens, renown = self.tokens, _renown(profile)
        shortness = tokens.shortness
        evidence["prior: fame, in a short text"] = profile.fame * shortness
        if shared := len(tokens.vocabulary.intersection(profile.proper_words) - self.question.entry.words):
            count, share = shared**0.5 * tokens.rarity, shared / (len(profile.proper_words) + 1)
            evidence["description: shared names"] = count
            evidence["description: shared names, by fame"] = count * renown
            evidence["description: share of its names"] = share
            evidence["description: share of its names, by fame"] = share * renown
            evidence["description: share of its names, in a short text"] = share * shortness
        if words := tokens.vocabulary.intersection(profile.common_words):
            share = len(words) / (len(profile.common_words) + 2) * tokens.rarity
            evidence["description: shared words"] = share
            evidence["description: shared words, by fame"] = share * renown
            evidence["description: shared words, in a short text"] = share * shortness
            if nearby := words.intersection(self.window(_NEARBY)):
                evidence["description: words nearby"] = len(nearby) ** 0.5
                evidence["description: word beside it"] = not nearby.isdisjoint(self.window(_BESIDE))

    def weigh_sport(self, profile: EntityProfile, evidence: Features) -> None:
        """In a match report `Wigan` is a team, unless the sentence puts something there."""
        tokens = self.tokens
        evidence[f"sport: {profile.kind}"] = tokens.sport
        side = "place" if profile.is_place else profile.kind
        if side not in {"place", "team"}:
            return
        self.as_a_side = self.as_a_side or self._as_a_side()
        for how, value in self.as_a_side.items():
            if value:
                evidence[f"sport: {side} {how}"] = value
        if side == "place":
            if "team" in [option.profile.kind for option in self.question.options]:
                evidence["sport: place with a team"] = tokens.sport
        elif games := tokens.lexicon.games.intersection((*profile.label_words, *profile.common_words)):
            is_played = not games.isdisjoint(tokens.vocabulary)
            evidence["sport: team of a game in the text" if is_played else "sport: team of another game"] = (
                1.0
            )

    def _as_a_side(self) -> Features:
        tokens, cues, around = self.tokens, self.question.cues, self.window(_AROUND)
        is_located = self.question.within is not None or not cues.keys().isdisjoint(_LOCATING)
        opposed = cues.get("after a rivalry word", 0.0) + cues.get("after for or with", 0.0)
        sporting = 8 * sum(map(tokens.lexicon.sport.__contains__, around)) / (len(around) + 5)
        return {
            "among its words": min(1.0, sporting) * ("before a noun of places" not in cues),
            "as a side": tokens.sport * opposed,
            "not located": tokens.sport * (not is_located),
            "in a text of rivals": tokens.rivalry * (not is_located),
        }


def _renown(profile: EntityProfile) -> float:
    """From -0.75 to about 1: an obscure entity needs the text's support more than a famous one."""
    return (profile.fame - 1.5) / 2
