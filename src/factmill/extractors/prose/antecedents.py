"""Whom a sentence speaks of without a name: by a pronoun, a noun such as "the album", or silently."""

from collections import Counter

from msgspec.structs import replace

from factmill.extractors.prose.sentence import End, PageOutline, Sentence, Way
from factmill.extractors.prose.wording import Wording, stem

_AS_SUBJECT, _ELSEWHERE, _AS_TOPIC = 1.0, 0.15, 0.2
"""The salience that a thing gets from opening a sentence, from any other mention, and for being the topic."""
_FADING = 0.5
"""What is left of it a sentence later."""
_FORGOTTEN = 0.02
_DEFINING_WORDS = 14
_MOST_TRAITS = 8


def follow(page: PageOutline, topic: End | None, wording: Wording) -> None:
    """Add the ends that are not named to the page's sentences."""
    nouns = _defining_words(page, wording) if topic else []
    if topic:
        traits = ("is the topic", *(f"described as: {stem(noun)}" for noun in nouns))
        for one in [topic, *(e for s in page.sentences for e in s.ends if e.thing == topic.thing)]:
            one.traits += traits if traits[0] not in one.traits else ()
    _describe(page, wording)
    salience: dict[str, float] = {}
    latest = {topic.thing: topic} if topic else {}
    for sentence in page.sentences:
        salience = {thing: old * _FADING for thing, old in salience.items() if old > _FORGOTTEN}
        named = {end.place: end for end in sentence.ends}
        said: list[End] = []
        subject: End | None = None
        for place, token in enumerate(sentence.tokens):
            end = named.get(place)
            if end is None and token in wording.pronouns:
                meant = _antecedent(wording.pronouns[token], salience, latest, topic)
                end = meant and _again(meant, "pronoun", sentence, place)
            elif end is None and topic and token in nouns and _is_definite(sentence, place, wording):
                end = _again(topic, "noun", sentence, place) if sentence.number else None
            if end is None:
                continue
            said.append(end)
            if end.way != "value":
                opens = subject is None and not _is_in_an_opening_phrase(sentence, place)
                subject = end if opens else subject
                salience[end.thing] = salience.get(end.thing, 0.0) + (_AS_SUBJECT if opens else _ELSEWHERE)
                latest[end.thing] = end if end.way == "name" else latest[end.thing]
        is_unsaid = topic and topic.is_entity and all(end.thing != topic.thing for end in said)
        if topic and is_unsaid and not _is_displaced(topic, subject):
            said.insert(0, _again(topic, "topic", sentence))
        sentence.ends = said


def _is_displaced(unsaid: End, subject: End | None) -> bool:
    """A sentence that opens with another person, perhaps after "Dr.", is about that one."""
    return bool(unsaid.person and subject and subject.place <= 2 and subject.person is not False)


def _again(meant: End, way: Way, sentence: Sentence, place: int = -1) -> End:
    return replace(meant, way=way, place=place, start=sentence.start, end=sentence.end)


def _antecedent(
    pronoun: str, salience: dict[str, float], latest: dict[str, End], topic: End | None
) -> End | None:
    if pronoun == "speaker":
        return topic if topic and topic.person else None
    unfit = {"personal": False, "neuter": True}.get(pronoun, "")
    scores = {**salience, topic.thing: salience.get(topic.thing, 0.0) + _AS_TOPIC} if topic else salience
    fitting = [thing for thing in scores if latest[thing].person is not unfit]
    return latest[max(fitting, key=scores.__getitem__)] if fitting else None


def _is_in_an_opening_phrase(sentence: Sentence, place: int) -> bool:
    """As Paris is in "Born in Paris, she …" and "In Paris, she …"."""
    tokens = sentence.tokens
    return 0 < place < 6 and tokens[place + 1 : place + 2] == [","] and "," not in tokens[:place]


def _is_definite(sentence: Sentence, place: int, wording: Wording) -> bool:
    tokens = sentence.tokens
    return place > 0 and tokens[place - 1] in wording.definite and (place == 1 or tokens[place - 2] == ",")


def _defining_words(page: PageOutline, wording: Wording) -> list[str]:
    """What the first sentence says after the topic's name, which mostly tells what it is."""
    for sentence in page.sentences[:1]:
        for end in sentence.ends:
            if end.thing == page.topic:
                after = [token for token in sentence.tokens[end.place + 1 :] if token.isalpha()]
                return [word for word in after[:_DEFINING_WORDS] if wording.content(word)]
    return []


def _describe(page: PageOutline, wording: Wording) -> None:
    """Give each name what the page says beside any mention of its entity, as in "Ferro, a steel maker"."""
    named = [(sentence, end) for sentence in page.sentences for end in sentence.ends if end.is_entity]
    traits: dict[str, dict[str, None]] = {}
    for sentence, end in named:
        own, tokens = traits.setdefault(end.thing, {}), sentence.tokens
        if len(own) >= _MOST_TRAITS:
            continue
        found = [f"somewhere after: {tokens[end.place - 1] if end.place else '^'}"]
        if not own:
            found += (f"first named in sentence: {min(sentence.number, 3)}", f"last letters: {end.head[-3:]}")
        after = tokens[end.place + 2 : end.place + 7]
        if after and after[0] in wording.joiners and after[0].isalpha():
            found += [f"somewhere called: {word}" for word in map(wording.content, after[1:]) if word]
        own.update(dict.fromkeys(found))
    times = Counter(end.thing for _, end in named)
    described = {thing: (*own, f"times named: {min(times[thing], 3)}") for thing, own in traits.items()}
    for _, end in named:
        end.traits += described[end.thing]
