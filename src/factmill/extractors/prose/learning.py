"""Learning the model from a sample of pages and the knowledge base."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from factmill.extractors.prose.calibration import calibrate
from factmill.extractors.prose.candidates import CandidateFacts, Saying, find_candidates
from factmill.extractors.prose.learned import LearnedProperty, ProseModel
from factmill.extractors.prose.phrases import fit_property, name_weights, shared_weights
from factmill.extractors.prose.proposals import LEAST_SCORE, Proposal, propose
from factmill.extractors.prose.quantities import settle_unit
from factmill.extractors.prose.sample import CONFIRMED, LACKING, Sample
from factmill.extractors.prose.sentence import PageOutline
from factmill.extractors.prose.things import Things
from factmill.extractors.prose.vocabulary import ANY_QUANTITY, LEAST_EXAMPLES, names_of, teachable

_MOST_PROPERTIES = 150
_LEAST_FOUND = 2
"""So many of a property's known facts must be found again on held-out pages, with at least a fair chance."""
_FAIR = 0.2
_LEAST_WEIGHT = 0.03
_IF_UNTRIED = 0.5
"""Entities that are mere names in the KB teach nothing, so the model is never tried on them."""
_PHRASES = 8


class _HeldOut(NamedTuple):
    proposal: Proposal
    page: CandidateFacts
    verdict: int
    weight: float


def learn_model(pages: Sequence[PageOutline], things: Things) -> ProseModel:
    """The pages should come in an order that favours none, since only the first may be used."""
    properties, reasons = teachable(things)
    model = ProseModel(not_learned=reasons)
    kinds, subjects = _kinds(properties.values(), pages), _telling_subjects(pages, things)
    model.if_untried = 1.0 if subjects is None else _IF_UNTRIED
    sample = Sample((find_candidates(page, kinds, subjects) for page in _without_copies(pages)), things)
    verdicts = _choose(model, properties, sample)
    if verdicts:
        _calibrate(model, list(_fit(model, sample, verdicts, things)))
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


def _fit(model: ProseModel, sample: Sample, verdicts: dict[str, Any], things: Things) -> Iterator[_HeldOut]:
    """Give each property its weights, and yield what weights fitted on other pages propose for each page."""
    shared = shared_weights(sample, np.logical_or.reduce([found == CONFIRMED for found in verdicts.values()]))
    places = [
        (p, n, s) for p, page in enumerate(sample.pages) for n, some in enumerate(page.sayings) for s in some
    ]
    scored: list[dict[tuple[int, str], list[tuple[float, Saying]]]] = [
        defaultdict(list) for _ in sample.pages
    ]
    for iri, wanted in model.properties.items():
        start = shared | name_weights(sample, [wanted.label, *names_of(iri, things.kb)])
        fitted = fit_property(sample, sample.fitting(wanted), verdicts[iri], start)
        for column, weight in zip(fitted.columns.tolist(), fitted.weights.tolist(), strict=True):
            role, name = sample.column_name(column)
            getattr(wanted, role)[name] = weight
        for row in np.flatnonzero(fitted.held_out > LEAST_SCORE).tolist():
            number, candidate, saying = places[row]
            scored[number][candidate, iri].append((float(fitted.held_out[row]), saying))
    first = 0
    for page, scores in zip(sample.pages, scored, strict=True):
        for proposal in propose(page, scores, model.properties, things):
            n = first + proposal.candidate
            yield _HeldOut(proposal, page, verdicts[proposal.property][n], sample.weights[n])
        first += len(page.sayings)


def _calibrate(model: ProseModel, held_out: list[_HeldOut]) -> None:
    """Also drops the properties that failed on held-out pages."""
    likely: dict[str, list[tuple[float, _HeldOut]]] = defaultdict(list)
    if held_out:
        verdicts, weights = np.array([h.verdict for h in held_out]), np.array([h.weight for h in held_out])
        calibrated = calibrate([h.proposal for h in held_out], verdicts, weights)
        model.calibration = calibrated.shared
        for iri, own in calibrated.own.items():
            wanted = model.properties[iri]
            wanted.context = {name: weight for name, weight in own.items() if abs(weight) >= _LEAST_WEIGHT}
            wanted.if_lacking, wanted.if_differing = calibrated.if_lacking[iri], calibrated.if_differing[iri]
        for chance, one in zip(calibrated.chances.tolist(), held_out, strict=True):
            if chance >= _FAIR and one.verdict != LACKING:
                likely[one.proposal.property].append((chance, one))
    languages: Counter[str] = Counter()
    for iri, wanted in list(model.properties.items()):
        found = [one for _, one in likely[iri] if one.verdict == CONFIRMED]
        if len(found) < _LEAST_FOUND:
            model.not_learned[iri] = f"no wording tells its {wanted.examples} examples from other pairs"
            del model.properties[iri]
            continue
        judged = [one.verdict == CONFIRMED for chance, one in likely[iri] if chance >= 0.5]
        wanted.judged, wanted.precision = len(judged), float(np.mean(judged)) if judged else 0.0
        said = Counter(one.page.wording_of(one.proposal.saying) for one in found)
        wanted.phrases = sorted(said, key=lambda phrase: (-said[phrase], len(phrase), phrase))[:_PHRASES]
        languages.update(one.page.page.language for one in found)
    model.languages = sorted(tag for tag, n in languages.items() if n >= min(20, languages.total() / 10))
