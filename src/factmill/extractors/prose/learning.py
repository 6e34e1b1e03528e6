"""Learning the model from a sample of pages and the knowledge base."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import Any

import numpy as np

from factmill.extractors.prose.calibration import HeldOut, calibrate
from factmill.extractors.prose.candidates import find_candidates
from factmill.extractors.prose.learned import LearnedProperty, ProseModel
from factmill.extractors.prose.phrases import Fitted, Lesson, fit_properties, name_weights, shared_weights
from factmill.extractors.prose.proposals import Proposer
from factmill.extractors.prose.quantities import settle_unit
from factmill.extractors.prose.sample import CONFIRMED, FOLDS, Sample
from factmill.extractors.prose.scoring import Kinds
from factmill.extractors.prose.sentence import PageOutline
from factmill.extractors.prose.things import Things
from factmill.extractors.prose.vocabulary import ANY_QUANTITY, LEAST_EXAMPLES, names_of, teachable

_MOST_PROPERTIES = 150
_LEAST_FOUND = 2
"""So many of a property's known facts must be found again on held-out pages, with at least a fair chance."""
_IF_UNTRIED = 0.5
"""Entities that are mere names in the KB teach nothing, so the model is never tried on them."""
_PHRASES = 8


def learn_model(pages: Sequence[PageOutline], things: Things) -> ProseModel:
    """The pages should come in an order that favours none, since only the first may be used."""
    properties, reasons = teachable(things)
    model = ProseModel(not_learned=reasons)
    kinds, subjects = _kinds(properties.values(), pages), _telling_subjects(pages, things)
    model.if_untried = 1.0 if subjects is None else _IF_UNTRIED
    passages = (found for page in _without_copies(pages) for found in find_candidates(page, kinds, subjects))
    sample = Sample(passages, things)
    verdicts = _choose(model, properties, sample)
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


def _telling_subjects(pages: Sequence[PageOutline], things: Things) -> set[str] | None:
    """The entities with facts, if the others are mere names on which the KB is silent. Else None."""
    sentences = [{end.thing for end in s.ends if end.is_entity} for page in pages for s in page.sentences]
    facts = things.facts({iri for named in sentences for iri in named})
    pairs, known = [1, 1], [0, 0]
    for named in sentences:
        for subject, value in permutations(sorted(named)[:12], 2):
            joining = sum(value in values.entities for values in facts[subject].values())
            has_others = len(facts[subject]) > joining
            pairs[has_others] += 1
            known[has_others] += joining > 0
    are_mere_names = known[False] / pairs[False] <= 0.2 * known[True] / pairs[True]
    return {iri for iri, own in facts.items() if own} if are_mere_names else None


def _without_copies(pages: Iterable[PageOutline]) -> Iterator[PageOutline]:
    """A copy on a page of another fold would let a sentence vouch for itself."""
    seen: set[tuple[str, ...]] = set()
    for page in pages:
        keyed = {(*s.tokens, *(end.thing for end in s.ends if end.place >= 0)): s for s in page.sentences}
        yield PageOutline(
            page.key, page.language, page.topic, [s for key, s in keyed.items() if key not in seen]
        )
        seen.update(keyed)


def _choose(model: ProseModel, properties: dict[str, LearnedProperty], sample: Sample) -> dict[str, Any]:
    """Put the properties that have examples into the model, and return the KB's verdicts for each."""
    verdicts = {}
    for iri, wanted in properties.items():
        settle_unit(wanted, ((value, known) for _, value, known in sample.judged(iri)))
        found, fitting = sample.verdicts(iri, wanted), sample.fitting(wanted)
        examples = [sample.ends[n] for n in fitting[found[fitting] == CONFIRMED]]
        wanted.examples = len({(subject.thing, value.thing) for subject, value in examples})
        if wanted.examples < LEAST_EXAMPLES:
            model.not_learned[iri] = (
                f"the sentences hold {wanted.examples} of its facts, and {LEAST_EXAMPLES} are needed"
            )
        else:
            wanted.subjects, wanted.objects = (sorted({pair[n].kind for pair in examples}) for n in (0, 1))
            verdicts[iri] = found
    for iri in sorted(verdicts, key=lambda iri: -properties[iri].examples)[_MOST_PROPERTIES:]:
        model.not_learned[iri] = f"{_MOST_PROPERTIES} other properties have more examples"
        del verdicts[iri]
    model.properties = {iri: properties[iri] for iri in verdicts}
    return verdicts


def _fit(model: ProseModel, sample: Sample, verdicts: dict[str, Any], things: Things) -> list[Fitted]:
    """Give each property the weights of its wording."""
    shared = shared_weights(sample, np.logical_or.reduce([found == CONFIRMED for found in verdicts.values()]))
    lessons = [
        Lesson(sample.fitting(wanted), verdicts[iri], shared | name_weights(sample, names_of(iri, things.kb)))
        for iri, wanted in model.properties.items()
    ]
    fitted = list(fit_properties(sample, lessons))
    for wanted, (weights, _) in zip(model.properties.values(), fitted, strict=True):
        for column, weight in zip(weights.columns.tolist(), weights.values.tolist(), strict=True):
            role, name = sample.column_name(column)
            getattr(wanted, role)[name] = weight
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
        said = Counter(one.saying.wording() for one in found)
        wanted.phrases = sorted(said, key=lambda phrase: (-said[phrase], len(phrase), phrase))[:_PHRASES]
        languages.update(one.language for one in found)
    model.languages = sorted(tag for tag, n in languages.items() if n >= min(20, languages.total() / 10))
