"""Seeds from the knowledge base: which known entity each page is about, and the values it should show."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from factmill.extractors.sites.agreement import states
from factmill.extractors.sites.entities import Expected, bearers, expected_values, recognise
from factmill.extractors.sites.induction import Induced, induce
from factmill.extractors.sites.likeness import Gazetteer
from factmill.extractors.sites.pages import Template
from factmill.extractors.sites.search import Search
from factmill.extractors.sites.seeds import Seed
from factmill.kb.interface import KnowledgeBase
from factmill.matching.group import Group
from factmill.matching.meaning import MEANS_FROM, field_evidence
from factmill.model import values
from factmill.model.iri import local_name
from factmill.model.vocab import RDFS_LABEL
from factmill.pages.records import Field, Record, Value

FEWEST_ENTITIES = 3
"""To take pages for a templated site when nobody said that they are one."""
MEMBERS = 1000
MOST_PROPERTIES = 40
MOST_GUESSES = 15
"""Of the class's commonest properties, where no page is about a known entity."""
NAME = "name"


class Taught(NamedTuple):
    class_iri: str
    seeds: list[Seed]
    properties: dict[str, str]
    """By attribute."""
    entities: Mapping[int, str] = {}
    """The known entity that each page is about, by the page's number."""


def teach(kb: KnowledgeBase, template: Template, class_iri: str) -> Taught | None:
    """With no class given, None unless the pages are about known entities of one class."""
    classes = [class_iri] if class_iri else []
    found = {
        n: pair for n, page in enumerate(template.pages) if (pair := recognise(kb, page.document, classes))
    }
    if not class_iri:
        class_iri, found = _common_class(kb, found)
        if len({iri for _, iri in found.values()}) < FEWEST_ENTITIES:
            return None
    members = _members(kb, class_iri)
    names = Gazetteer([*members.names, *(name for name, _ in found.values())])
    expected = {number: (values.Text(name),) for number, (name, _) in found.items()}
    name = Seed(NAME, names, expected=expected, must_agree=len(found) > 1)
    entities = {number: iri for number, (_, iri) in found.items()}
    if classes and len(found) < FEWEST_ENTITIES:
        entities = _by_name_alone(kb, template, name, class_iri) | entities
    known = expected_values(kb, entities.values())
    pages = {number: known[iri] for number, iri in entities.items() if iri in known}
    return _taught(kb, template, Taught(class_iri, [name], {NAME: RDFS_LABEL}, entities), pages, members)


class _ClassSample:
    """A sample of a class, which every site about it learns from."""

    def __init__(self, kb: KnowledgeBase, class_iri: str) -> None:
        iris = list(islice(kb.members(class_iri), MEMBERS)) if class_iri else []
        self.names = list(kb.labels(iris).values())
        self._known = list(expected_values(kb, iris).values())
        self.properties = Counter(predicate for known in self._known for predicate in known)
        family = set(kb.ancestors([class_iri])[class_iri]) if class_iri else set()
        self.requested = [
            i for i, info in kb.properties().items() if not info.facts and family & {*info.domain}
        ]
        """The properties that are declared for the class and wait for their facts, as empty columns do."""
        self._gazetteers: dict[str, Gazetteer] = {}

    def gazetteer(self, predicate: str) -> Gazetteer:
        if predicate not in self._gazetteers:
            known = (value for own in self._known for value in own.get(predicate, ())[:3])
            self._gazetteers[predicate] = Gazetteer(map(_text, known))
        return self._gazetteers[predicate]


_members = lru_cache(maxsize=4)(_ClassSample)


def _common_class(
    kb: KnowledgeBase, found: dict[int, tuple[str, str]]
) -> tuple[str, dict[int, tuple[str, str]]]:
    """The narrowest class of nearly all the entities, and the pages that are about its members."""
    above = kb.classes_of(iri for _, iri in found.values())
    counts = Counter(each for classes in above.values() for each in classes)
    if not counts:
        return "", found
    infos = kb.classes(each for each, count in counts.items() if count >= 0.8 * len(above))
    depths = kb.ancestors(infos)
    best = min(infos, key=lambda iri: (infos[iri].size, -len(depths[iri]), iri), default="")
    return best, {number: pair for number, pair in found.items() if best in above[pair[1]]}


def _by_name_alone(kb: KnowledgeBase, template: Template, name: Seed, class_iri: str) -> dict[int, str]:
    """For a site whose titles and headings say nothing: find the names by their likeness to the class's."""
    shown = induce(template, [name]).values.get(NAME, {})
    named = bearers(kb, [texts[0] for texts in shown.values()], [class_iri])
    return {number: named[texts[0]][0] for number, texts in shown.items() if texts[0] in named}


def _taught(
    kb: KnowledgeBase,
    template: Template,
    taught: Taught,
    pages: Mapping[int, Expected],
    members: _ClassSample,
) -> Taught:
    """A property is found by its values where the pages' entities have some, and else by its label."""
    held = Counter(predicate for known in pages.values() for predicate in known)
    shown = _commonest(_shown(template, pages), MOST_PROPERTIES)
    unchecked = Counter({p: count for p, count in members.properties.items() if held[p] < 2})
    wanted = [*_commonest(unchecked, MOST_GUESSES), *members.requested[:MOST_PROPERTIES]]
    labels = kb.display_names([*shown, *wanted])
    # Among known entities, a label on the pages must ask for it before any search is made.
    guessed = [
        p for p in wanted if len(pages) < 2 or Search(template, Seed(labels[p], Gazetteer(()))).is_labelled
    ]
    for predicate in sorted([*shown, *guessed]):
        attribute = "_".join(labels[predicate].lower().split())
        while attribute in taught.properties:
            attribute += f"_{local_name(predicate)}"
        expected = {number: known[predicate] for number, known in pages.items() if predicate in known}
        taught.properties[attribute] = predicate
        seed = Seed(attribute, members.gazetteer(predicate), (labels[predicate],), expected)
        seed.must_agree, seed.must_be_named = predicate in shown, predicate not in shown
        taught.seeds.append(seed)
    return taught


def vetted(kb: KnowledgeBase, taught: Taught, induced: Induced, lang: str) -> Induced:
    """Without the rules whose values agree with a property that they do not mean, such as a land area."""
    paired = {seed.name for seed in taught.seeds if seed.must_agree} - {NAME}
    rules = [rule for rule in induced.rules if rule.attribute in paired]
    if not rules:
        return induced
    records = [Record([], "") for _ in range(1 + max(n for own in induced.values.values() for n in own))]
    for rule in rules:
        for number, texts in induced.values[rule.attribute].items():
            path = (rule.label,) if rule.label else ()
            records[number].fields.append(Field(rule.attribute, path, [Value(text, "") for text in texts]))
    evidence = field_evidence(kb, Group(kb, records, lang).fields(), taught.entities, taught.class_iri)
    refuted = {
        meaning.cells.column
        for meaning in evidence.meanings()
        if meaning.info.iri == taught.properties[meaning.cells.column] and meaning.probability < MEANS_FROM
    }
    reason = "the place whose values are like its known ones means something else"
    return induced._replace(
        rules=[rule for rule in induced.rules if rule.attribute not in refuted],
        abstained=induced.abstained | dict.fromkeys(refuted, reason),
    )


def _commonest(counts: Counter[str], most: int) -> list[str]:
    return sorted(counts, key=lambda predicate: (-counts[predicate], predicate))[:most]


def _shown(template: Template, pages: Mapping[int, Expected]) -> Counter[str]:
    """The properties whose known values stand on two pages or more, and on a third of those that could."""
    held = Counter(predicate for known in pages.values() for predicate in known)
    shown: Counter[str] = Counter()
    for number, known in pages.items():
        texts = {node.text for node in template.pages[number].nodes if len(node.text) < 300}
        shown.update(p for p, each in known.items() if any(states(text, v) for v in each for text in texts))
    return Counter({p: count for p, count in shown.items() if count >= max(2, held[p] / 3)})


def _text(value: values.Value) -> str:
    term = None if isinstance(value, values.Text) else values.write(value)
    return value.text if isinstance(value, values.Text) else term.object if term else ""
