"""Learning the wrappers of all the sites in some sources, each of which seeds the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any, NamedTuple

from msgspec.structs import replace

from factmill.extractors.sites import value_types
from factmill.extractors.sites.baseline import induce_base
from factmill.extractors.sites.induction import Induced, induce
from factmill.extractors.sites.knowledge import NAME, Taught, teach, vetted
from factmill.extractors.sites.likeness import Gazetteer
from factmill.extractors.sites.pages import Template
from factmill.extractors.sites.pool import SURE, Pool
from factmill.extractors.sites.sampling import PageObservation, TemplateSample, groups, site_samples
from factmill.extractors.sites.seeds import ExamplePage, Seed, example_seeds
from factmill.extractors.sites.wrapper import Rule, Site, Wrapper
from factmill.kb.interface import KnowledgeBase
from factmill.model.errors import FactmillError
from factmill.model.iri import compact, expand, host
from factmill.model.vocab import DEFAULT_BASE

THING = "schema:Thing"
_KEY_WITNESSES = 5
"""Where no site seeds another, so many are read, to see which codes they share."""


class Base(NamedTuple):
    """The settings of the base method."""

    paths: int = 1
    keep_boilerplate: bool = False


@dataclass
class SourceLesson:
    """One source's pages, and what it was told about them."""

    observations: Callable[[], Iterable[Any]]
    gazetteers: Mapping[str, Gazetteer] = field(default_factory=dict)
    examples: Sequence[ExamplePage] = ()
    kb: KnowledgeBase | None = None
    class_iri: str = ""
    properties: Mapping[str, str] = field(default_factory=dict)
    keys: Sequence[str] = ()
    base: str = DEFAULT_BASE
    method: Base | None = None

    @property
    def attributes(self) -> list[str]:
        return sorted({*self.gazetteers, *(name for example in self.examples for name in example.values)})

    @property
    def asked(self) -> bool:
        """Somebody said that these are entity pages, so finding nothing is worth a word."""
        return bool(self.attributes or self.class_iri)

    def groups(self) -> Iterator[TemplateSample]:
        for sample in site_samples(self.observations, pool=self.asked or not self.kb):
            yield from groups(sample)


def learn_wrapper(lessons: Sequence[SourceLesson], previous: Wrapper | None = None) -> Wrapper:
    """The sites of `previous` are kept as they are, and only templates that they lack are learned."""
    for lesson in lessons:
        _check_examples(lesson)
    kept = previous.sites if previous else []
    pool = Pool()
    learned: dict[tuple[int, int], Site] = {}
    for place, lesson, group in _each(lessons):
        site = next(filter(group.fits, kept), None)
        if site is None:
            site = learned[place] = _learn(lesson, group, None)
        if any(each.asked or not each.kb for each in lessons) or len(pool.sites) < _KEY_WITNESSES:
            pool.add(site, group.pages)
    unsure = {place for place, site in learned.items() if _could_gain(site, lessons[place[0]], pool)}
    for place, lesson, group in _each(lessons) if unsure else ():
        if place in unsure:
            again = _learn(lesson, group, pool.without(learned[place]))
            learned[place] = max(learned[place], again, key=_weight)
            pool.add(learned[place], group.pages)
    fresh = [site for (number, _), site in learned.items() if site.rules or lessons[number].asked]
    return Wrapper(sites=_merged(kept, [pool.with_keys(site) for site in fresh]))


def _check_examples(lesson: SourceLesson) -> None:
    seen = (PageObservation(*item) for item in lesson.observations()) if lesson.examples else ()
    ids = [each.id for each in seen if not each.unseeded]
    for example in lesson.examples:
        if not any(map(example.is_of, ids)):
            raise FactmillError(f"the example page {example.page!r} is not among the inputs: check its name")


def _each(lessons: Sequence[SourceLesson]) -> Iterator[tuple[tuple[int, int], SourceLesson, TemplateSample]]:
    """Pages are parsed anew on each pass, so that only one site's are in memory."""
    for number, lesson in enumerate(lessons):
        for position, group in enumerate(lesson.groups()):
            yield (number, position), lesson, group


def _could_gain(site: Site, lesson: SourceLesson, pool: Pool) -> bool:
    """Left to itself with a KB, the extractor takes only what the KB confirms."""
    if lesson.method or (lesson.kb and not lesson.asked):
        return False
    sure = {rule.attribute for rule in site.rules if rule.confidence >= SURE}
    offered = pool.without(site).attributes
    return bool(offered.intersection(lesson.attributes or offered) - sure)


def _weight(site: Site) -> float:
    return sum(rule.confidence for rule in site.rules)


def _merged(kept: Sequence[Site], fresh: Sequence[Site]) -> list[Site]:
    sites = {site.name: site for site in kept}
    for site in sorted(fresh, key=lambda site: (site.name, -site.pages, site.marks)):
        names = chain([site.name], (f"{site.name} ({number})" for number in count(2)))
        name = next(name for name in names if name not in sites)
        sites[name] = replace(site, name=name)
    return list(sites.values())


def _learn(lesson: SourceLesson, group: TemplateSample, pool: Pool | None) -> Site:
    template = Template(group.for_learning)
    taught = _taught(lesson, template)
    class_name = compact(taught.class_iri)
    properties = {name: compact(iri) for name, iri in {**taught.properties, **lesson.properties}.items()}
    seeds = taught.seeds
    if pool:
        seeds = pool.enrich(seeds, template, lesson.attributes, class_name)
        properties, class_name = pool.properties | properties, class_name or pool.class_name
    induced = _induce(lesson, template, seeds)
    if lesson.kb and taught.entities:
        induced = vetted(lesson.kb, taught, induced, group.lang)
    # One lucky match is not enough where nobody pointed to these pages.
    needs = 2 if lesson.kb and not lesson.asked else 1
    fewest = needs if taught.seeds else max(min(len(seeds), 2), len(seeds) // 2)
    if len(induced.rules) < fewest or not (lesson.asked or induced.subject):
        induced = Induced([], induced.abstained, "", {})
    if NAME in taught.properties and _only_mentions(induced):
        induced = Induced([], {NAME: "the pages mention entities of the class, but are about others"}, "", {})
    ruled = {rule.attribute for rule in induced.rules}
    abstained = dict.fromkeys(lesson.attributes, "no example gives it a value that these pages show")
    return Site(
        name=group.site,
        class_=class_name or THING,
        subject=induced.subject,
        pages=len(template.pages),
        needs=needs,
        own_domain_only=needs > 1 and bool(host(group.url)),
        marks=group.marks,
        abstained={
            name: why for name, why in sorted((abstained | induced.abstained).items()) if name not in ruled
        },
        rules=[_with_meaning(rule, induced, lesson, group, properties) for rule in induced.rules],
    )


def _only_mentions(induced: Induced) -> bool:
    """A name that is not the heading, and that pages share, is one of their values and not their subject."""
    names = [texts[0] for texts in induced.values.get(NAME, {}).values()]
    return induced.subject != NAME and len(set(names)) < 0.95 * len(names)


def _taught(lesson: SourceLesson, template: Template) -> Taught:
    if lesson.kb and not lesson.attributes:
        return teach(lesson.kb, template, lesson.class_iri) or Taught("", [], {})
    seeds = {name: Seed(name, gazetteer) for name, gazetteer in lesson.gazetteers.items()}
    for seed in example_seeds(lesson.examples, template.pages):
        listed = seeds[seed.name].gazetteer.values if seed.name in seeds else ()
        seed.gazetteer = Gazetteer([*listed, *seed.gazetteer.values])
        seeds[seed.name] = seed
    return Taught(lesson.class_iri, [seeds[name] for name in sorted(seeds)], {})


def _induce(lesson: SourceLesson, template: Template, seeds: Sequence[Seed]) -> Induced:
    return (
        induce_base(template, seeds, **lesson.method._asdict()) if lesson.method else induce(template, seeds)
    )


def _with_meaning(
    rule: Rule, induced: Induced, lesson: SourceLesson, group: TemplateSample, properties: Mapping[str, str]
) -> Rule:
    name = rule.attribute
    if texts := [text for found in induced.values.get(name, {}).values() for text in found]:
        iri = expand(properties[name]) if name in properties else ""
        known = lesson.kb.properties([iri]).get(iri) if lesson.kb else None
        rule = value_types.described(rule, texts, group.lang, group.url, known, name=name == induced.subject)
    predicate = properties.get(name) or value_types.default_property(name, rule.kind, lesson.base)
    return replace(rule, property=predicate, key=rule.key or name in lesson.keys)
