"""Short forms within a document: `Curie` after `Marie Curie`, and `UN` beside `United Nations`."""

from collections.abc import Iterator

from factmill.linking.cues import AFTER_A_TITLE, SPEAKING
from factmill.linking.dictionary import COMMON
from factmill.linking.options import GUESSES, NameEntry, Option
from factmill.linking.questions import Question, add_cues
from factmill.linking.tokens import Tokens

_MAX_INHERITED = 3
_MAX_LONGER = 3
_GENERATIONS = ("jr", "sr", "ii", "iii")
UNKNOWN_SURNAME = "absent: surname of an unknown name"


def corefer(tokens: Tokens, found: list[Question]) -> None:
    """Give each short form the options of its longer names, or the evidence that those have none.

    Whatever then has options also gets its cues.
    """
    longer_by_key: dict[str, list[tuple[str, NameEntry]]] = {_short_key(q.entry): [] for q in found}
    for entry in {question.entry.name: question.entry for question in found}.values():
        if " " in entry.key and not entry.name.islower():
            if entry.short_forms is None:
                entry.short_forms = list(_short_forms(entry))
            for how, short in entry.short_forms:
                if short in longer_by_key:
                    longer_by_key[short].append((how, entry))
    for question in found:
        entry = question.entry
        for how, longer in longer_by_key[_short_key(entry)][:_MAX_LONGER]:
            if (
                (how != "acronym" or _is_acronym(entry))
                and longer.key != entry.key
                and not entry.name.islower()
            ):
                question.short_for.append(how)
                _inherit(question, how, longer)
        if not question.options:
            continue
        add_cues(tokens, question)
        if _is_a_person(question):
            kept = [n for n, option in enumerate(question.options) if not option.profile.is_place]
            question.options = [question.options[n] for n in kept]
            question.evidence = [question.evidence[n] for n in kept]


def _is_acronym(entry: NameEntry) -> bool:
    return entry.name.isupper() and len(entry.name) < 9


def _short_key(entry: NameEntry) -> str:
    return entry.key.replace(" ", "") if _is_acronym(entry) else entry.key


def _is_a_person(question: Question) -> bool:
    """`Mr Jackson` is no town, however large the town. Nor is the `Jackson` who was `Ann Jackson` before."""
    if question.addressed:
        return True
    is_personal = (
        AFTER_A_TITLE in question.cues or SPEAKING in question.cues or "before a verb" in question.cues
    )
    return "surname" in question.short_for and is_personal and "after a place word" not in question.cues


def _short_forms(entry: NameEntry) -> Iterator[tuple[str, str]]:
    words = entry.key.split(" ")
    content = [word for word in words if word not in entry.lexicon.function]
    for initials in dict.fromkeys("".join([word[0] for word in some]) for some in (content, words)):
        yield "acronym", initials
    if words[-1] in _GENERATIONS:
        words.pop()
    if _is_personal(entry, words):
        yield "surname", words[-1]
        yield "first name", words[0]
        if len(words) > 2:
            yield "surname", " ".join(words[-2:])
        return
    for length in range(1, min(len(words), 4)):
        yield "start", " ".join(words[:length])
        yield "end", " ".join(words[-length:])


def _is_personal(entry: NameEntry, words: list[str]) -> bool:
    if entry.options and not entry.options[0].route and (kind := entry.options[0].profile.kind) != "thing":
        return kind == "person"
    if len(words) > 4 or words[0] in entry.lexicon.openers or "," in entry.name:
        return False
    return not any(word in entry.lexicon.heads or _is_no_personal_name(entry, word) for word in words)


def _is_no_personal_name(entry: NameEntry, word: str) -> bool:
    return (
        len(word) > 1 and entry.lexicon.commonness(word) >= COMMON and not entry.lexicon.is_also_a_name(word)
    )


def _inherit(question: Question, how: str, longer: NameEntry) -> None:
    likely = [option for option in longer.options if option.prior > 0.1 and option.route not in GUESSES]
    question.absent[f"absent: {how} of {'a known' if likely else 'an unknown'} name"] = 1.0
    places = {option.profile.iri: place for place, option in enumerate(question.options)}
    for option in likely[:_MAX_INHERITED]:
        profile = option.profile
        if profile.iri not in places:
            places[profile.iri] = len(question.options)
            features = {"route: a longer name": 1.0, "route: a longer name, by fame": profile.fame - 2}
            question.options.append(Option(profile, features, "a longer name", prior=option.prior / 2))
            question.evidence.append({})
        question.evidence[places[profile.iri]][f"longer name: {how}"] = option.prior
