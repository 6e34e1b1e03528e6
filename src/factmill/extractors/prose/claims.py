"""A fact that was read, as a claim with its sentence and its time."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from factmill.extractors.prose.learned import LearnedProperty, ProseModel
from factmill.extractors.prose.quantities import as_term
from factmill.extractors.prose.reading import ReadFact
from factmill.extractors.prose.sentence import DATE, End, Sentence
from factmill.extractors.prose.times import stated_time
from factmill.extractors.prose.wording import token_spans, wording
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import digest
from factmill.model.values import kind_of
from factmill.model.values.names import words

_FOOTNOTE = re.compile(r"\[[^\[\]]{1,20}\]|[¹²³⁰⁴-⁹]+$")
_ALWAYS_ONE = 0.9
_LIKELY = 0.3


def claims_of(
    facts: list[ReadFact], model: ProseModel, text: str, language: str, context: Context
) -> Iterator[Claim]:
    events = {
        fact.sentence.start for fact in facts if fact.object.kind == DATE and fact.probability >= _LIKELY
    }
    claims = (
        claim_of(
            fact, model.properties[fact.property], text, language, context, fact.sentence.start in events
        )
        for fact in facts
    )
    return without_rival_numbers(filter(None, claims))


def claim_of(
    fact: ReadFact,
    learned: LearnedProperty,
    text: str,
    language: str,
    context: Context,
    is_event: bool = False,
) -> Claim | None:
    """None if the value does not fit the property's datatype, as 2.5 fits no count.

    The sentence `is_event` if one of its dates is read as a value, such as a date of birth.
    """
    subject, value, sentence = fact.subject, fact.object, fact.sentence
    term = as_term(value, learned)
    if term is None:
        return None
    said = text[sentence.start : sentence.end]
    excerpt = {"kind": "text", "start": sentence.start, "text": said}
    # "Born in Paris in 1950" dates an event. It does not say that the birthplace might be another later.
    points = bool(learned.datatype) or (learned.single < _ALWAYS_ONE and not is_event)
    marked = ";subject={},{}".format(*_span(subject, sentence, text)) if subject.place >= 0 else ""
    start, end = _span(value, sentence, text)
    return Claim(
        subject.thing,
        fact.property,
        term.object,
        term.datatype,
        unit=term.unit,
        precision=term.precision,
        scope=stated_time(sentence, subject, value, wording(language), points=points),
        rule=f"{learned.label} ({fact.phrase})" if fact.phrase else learned.label,
        locator=f"char={start},{end}{marked}",
        excerpt=context.excerpt(f"char={sentence.start},{sentence.end}", excerpt),
        found=text[start:end],
        confidence=round(fact.probability, 4),
        witness=_witness(said),
    )


@lru_cache(maxsize=256)
def _witness(sentence: str) -> str:
    return digest(" ".join(words(_FOOTNOTE.sub("", sentence))))[:16]


def without_rival_numbers(claims: Iterable[Claim]) -> Iterator[Claim]:
    """A sentence gives one figure for a property and a time. Its other figures are parts or comparisons."""
    seen = set()
    for claim in sorted(claims, key=lambda claim: -claim.confidence):
        item = (claim.subject, claim.predicate, claim.scope, claim.excerpt)
        if item not in seen or kind_of(claim.datatype) != "number":
            seen.add(item)
            yield claim


def _span(end: End, sentence: Sentence, text: str) -> tuple[int, int]:
    """Of a name or value, of the pronoun or noun that stands for it, or else of the whole sentence."""
    if end.way not in ("pronoun", "noun"):
        return end.start, end.end
    spelled = [other for other in sentence.ends if other.way in ("name", "value") and other.place < end.place]
    start, first = (spelled[-1].end, spelled[-1].place + 1) if spelled else (sentence.start, 0)
    spans = token_spans(text, start, sentence.end)
    return spans[min(end.place - first, len(spans) - 1)]
