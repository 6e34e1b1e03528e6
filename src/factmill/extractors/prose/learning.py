"""Learning the model from a sample of pages and the knowledge base."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from factmill.extractors.prose.calibration import HeldOut, calibrate
from factmill.extractors.prose.candidates import find_candidates
from factmill.extractors.prose.learned import LearnedProperty, ProseModel
from factmill.extractors.prose.phrases import (
    Fitted,
    Lesson,
    cue_words,
    fit_properties,
    name_weights,
    shared_weights,
)
from factmill.extractors.prose.proposals import Proposer
from factmill.extractors.prose.quantities import settle_unit
from factmill.extractors.prose.sample import CONFIRMED, FOLDS, Sample
from factmill.extractors.prose.scoring import Kinds
from factmill.extractors.prose.selection import telling_subjects, thinned, without_copies
from factmill.extractors.prose.sentence import End, PageOutline
from factmill.extractors.prose.things import Things
from factmill.extractors.prose.vocabulary import ANY_QUANTITY, LEAST_SUBJECTS, names_of, teachable

_MOST_PROPERTIES = 150
_LEAST_FOUND = 2
"""So many of a property's known facts must be found again on held-out pages, with at least a fair chance."""
_IF_UNTRIED = 0.5
"""Entities that are mere names in the KB teach nothing, so the model is never tried on them."""
_BENEFIT, _DOUBT = 0.5, 1.2
"""In subjects. A property that was read right for fewer than three stays below the default threshold."""
_COINCIDENCE, _MOST_CROSSED = 0.25, 40
_PHRASES = 8


def learn_model(pages: Sequence[PageOutline], things: Things) -> ProseModel:
    """The pages should come in an order that favours none, since only the first may be used."""
    properties, reasons = teachable(things)
    model = ProseModel(not_learned=reasons)
    kinds, subjects = _kinds(properties.values(), pages), telling_subjects(pages, things)
    model.if_untried = 1.0 if subjects is None else _IF_UNTRIED
    teaching = (thinned(page, things) for page in without_copies(pages))
    sample = Sample((found for page in teaching for found in find_candidates(page, kinds, subjects)), things)
    verdicts = _choose(model, properties, sample, things)
    if verdicts:
        fitted = _fit(model, sample, verdicts, things)
        _calibrate(model, _held_out(model, sample, fitted, np.array(list(verdicts.values())), things))
    return model


def _kinds(properties: Iterable[LearnedProperty], pages: Sequence[PageOutline]) -> set[tuple[str, str]]:
    values = {end.kind for page in pages for s in page.sentences for end in s.ends if end.way == "value"}
    return {
        pair
        for wanted in properties
        for pair in product(wanted.subjects, values if ANY_QUANTITY in wanted.objects else wanted.objects)
    }


def _choose(
    model: ProseModel, properties: dict[str, LearnedProperty], sample: Sample, things: Things
) -> dict[str, Any]:
    """Put the properties that have examples into the model, and return the KB's verdicts for each."""
    verdicts = {}
    for iri, wanted in properties.items():
        settle_unit(wanted, ((value, known) for _, value, known in sample.judged(iri)))
        found, fitting = sample.verdicts(iri, wanted), sample.fitting(wanted)
        examples = [sample.ends[n] for n in fitting[found[fitting] == CONFIRMED]]
        wanted.examples = len({(subject.thing, value.thing) for subject, value in examples})
        if (subjects := len({subject.thing for subject, _ in examples})) < LEAST_SUBJECTS:
            model.not_learned[iri] = (
                f"sentences hold its facts for {subjects} of the subjects, and {LEAST_SUBJECTS} are needed"
            )
        elif _holds_anyway(iri, examples, things) * (1 - wanted.single) > _COINCIDENCE:
            model.not_learned[iri] = (
                "it holds between so many such things that any sentence seems to state it"
            )
        else:
            wanted.subjects, wanted.objects = (sorted({pair[n].kind for pair in examples}) for n in (0, 1))
            verdicts[iri] = found
    for iri in sorted(verdicts, key=lambda iri: -properties[iri].examples)[_MOST_PROPERTIES:]:
        model.not_learned[iri] = f"{_MOST_PROPERTIES} other properties have more examples"
        del verdicts[iri]
    model.properties = {iri: properties[iri] for iri in verdicts}
    return verdicts


def _holds_anyway(iri: str, examples: list[tuple[End, End]], things: Things) -> float:
    """How often one example's subject has another's object. Most countries have diplomatic relations."""
    pairs = sorted({(subject.thing, value.thing) for subject, value in examples})[:_MOST_CROSSED]
    crossed = [
        value in things.facts_of(subject)[iri].entities
        for subject, own in pairs
        for other, value in pairs
        if other != subject and value != own
    ]
    return sum(crossed) / (len(crossed) + 1)


def _fit(model: ProseModel, sample: Sample, verdicts: dict[str, Any], things: Things) -> list[Fitted]:
    """Give each property the weights of its wording."""
    is_known = np.logical_or.reduce([found == CONFIRMED for found in verdicts.values()])
    sample.shared = shared_weights(sample, is_known)
    lessons = [
        Lesson(sample.fitting(wanted), verdicts[iri], name_weights(sample, names_of(iri, things.kb)))
        for iri, wanted in model.properties.items()
    ]
    fitted = list(fit_properties(sample, lessons))
    sample.write(sample.shared, model.any_property)
    for wanted, (weights, _) in zip(model.properties.values(), fitted, strict=True):
        sample.write(weights, wanted)
        wanted.cues = cue_words(wanted)
    return fitted


def _held_out(
    model: ProseModel, sample: Sample, fitted: list[Fitted], verdicts: Any, things: Things
) -> HeldOut:
    """What weights that were fitted on other pages propose for each page."""
    proposer, kinds = Proposer(model.properties, things), Kinds(model.properties.values())
    firsts, found = np.cumsum([0, *(len(page.ends) for page in sample.pages)]), HeldOut(proposer)
    for fold in range(FOLDS):
        for n, scores in sample.fold_scores(fold, [one.without_fold[fold] for one in fitted]):
            page = sample.pages[n]
            if proposals := proposer.propose(page, scores + kinds.unfit(page)):
                candidates = firsts[n] + proposals.candidates
                found.add(
                    page, proposals, verdicts[proposals.properties, candidates], sample.weights[candidates]
                )
    return found


def _calibrate(model: ProseModel, held_out: HeldOut) -> None:
    """Also drops the properties that failed on held-out pages."""
    likely = calibrate(model, held_out)
    languages: Counter[str] = Counter()
    for iri, wanted in list(model.properties.items()):
        found = [one for one in likely[iri] if one.is_known]
        if len(found) < _LEAST_FOUND:
            model.not_learned[iri] = f"no wording tells its {wanted.examples} examples from other pairs"
            del model.properties[iri]
            continue
        judged = [one.is_known for one in likely[iri] if one.chance >= 0.5]
        wanted.judged, wanted.precision = len(judged), float(np.mean(judged)) if judged else 0.0
        shown = len({one.saying.subject.thing for one in found if one.chance >= 0.5})
        wanted.reliability = (shown + _BENEFIT) / (shown + _BENEFIT + _DOUBT)
        said = Counter(one.saying.wording() for one in found)
        wanted.phrases = sorted(said, key=lambda phrase: (-said[phrase], len(phrase), phrase))[:_PHRASES]
        languages.update(one.language for one in found)
    model.languages = sorted(tag for tag, n in languages.items() if n >= min(20, languages.total() / 10))
