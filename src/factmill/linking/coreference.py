"""Short forms within a document: `Curie` after `Marie Curie`, and `UN` beside `United Nations`."""

from collections.abc import Iterable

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
    entries = {question.entry.name: question.entry for question in found if not question.entry.name.islower()}
    acronyms = {
        name: e.key.replace(" ", "") for name, e in entries.items() if name.isupper() and len(name) < 9
    }
    keys = {entry.key for name, entry in entries.items() if name not in acronyms}.union(acronyms.values())
    longer_by_key = _longer_names(entries.values(), keys, set(acronyms.values()))
    for question in found:
        entry = question.entry
        if (key := acronyms.get(entry.name, entry.key)) in longer_by_key and entry.name in entries:
            for how, longer in longer_by_key[key][:_MAX_LONGER]:
                if (how != "acronym" or entry.name in acronyms) and longer.key != entry.key:
                    question.short_for += (how,)
                    _inherit(question, how, longer)
        if not question.options:
            continue
        add_cues(tokens, question)
        if (question.addressed or question.short_for) and _is_a_person(question):
            kept = [n for n, option in enumerate(question.options) if not option.profile.is_place]
            question.options = [question.options[n] for n in kept]
            question.evidence = [question.evidence[n] for n in kept]


def _longer_names(
    entries: Iterable[NameEntry], keys: set[str], acronyms: set[str]
) -> dict[str, list[tuple[str, NameEntry]]]:
    """For each of these keys, the names that it may be short for, and how."""
    found: dict[str, list[tuple[str, NameEntry]]] = {}
    initials = {acronym[:1] for acronym in acronyms}
    for entry in entries:
        if " " not in entry.key:
            continue
        words = entry.key.split(" ")
        if words[0][0] in initials or words[0] in entry.lexicon.function:
            for short in acronyms.intersection(_initials(words, entry.lexicon.function)):
                found.setdefault(short, []).append(("acronym", entry))
        if len(words) > 2 or words[0] in keys or words[1] in keys:
            for how, short in _short_forms(entry, words, keys):
                found.setdefault(short, []).append((how, entry))
    return found


def _is_a_person(question: Question) -> bool:
    """`Mr Jackson` is no town, however large the town. Nor is the `Jackson` who was `Ann Jackson` before."""
    if question.addressed:
        return True
    is_personal = (
        AFTER_A_TITLE in question.cues or SPEAKING in question.cues or "before a verb" in question.cues
    )
    return "surname" in question.short_for and is_personal and "after a place word" not in question.cues


def _initials(words: list[str], function: frozenset[str]) -> list[str]:
    every = "".join([word[0] for word in words])
    if function.isdisjoint(words):
        return [every]
    return [every, "".join([word[0] for word in words if word not in function])]


def _short_forms(entry: NameEntry, words: list[str], keys: set[str]) -> list[tuple[str, str]]:
    """Those that are among the keys, each after how it is short."""
    if words[-1] in _GENERATIONS:
        words = words[:-1]
    parts = [words[0], words[-1]]
    for length in range(2, min(len(words), 4)):
        parts += " ".join(words[:length]), " ".join(words[-length:])
    if keys.isdisjoint(parts):
        return []
    if entry.is_personal is None:
        entry.is_personal = _is_personal(entry, words)
    if entry.is_personal:
        forms = [("surname", words[-1]), ("first name", words[0]), *zip(["surname"], parts[3:], strict=False)]
    else:
        forms = list(zip(("start", "end") * 3, parts, strict=False)) if len(words) > 1 else []
    return [form for form in forms if form[1] in keys]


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
    if not likely:
        return
    question.entry.read_words()
    places = {option.profile.iri: place for place, option in enumerate(question.options)}
    for option in likely[:_MAX_INHERITED]:
        profile = option.profile
        if profile.iri not in places:
            places[profile.iri] = len(question.options)
            features = {"route: a longer name": 1.0, "route: a longer name, by fame": profile.fame - 2}
            question.options.append(Option(profile, features, "a longer name", prior=option.prior / 2))
            question.evidence.append({})
        question.evidence[places[profile.iri]][f"longer name: {how}"] = option.prior
