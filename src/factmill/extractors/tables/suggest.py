"""Properties that a column might stand for: from known facts, the rule packs and the names of properties."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz import fuzz, process

from factmill.extractors.tables.rule_choice import plan_table
from factmill.extractors.tables.rules import load_rules, pack_names
from factmill.kb.names import readable
from factmill.matching.annotator import annotate_table
from factmill.model import vocab
from factmill.model.claim import Claim
from factmill.model.iri import local_name
from factmill.model.values import normalise, without_suffix
from factmill.pages.tables.table import Column, Table

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase

SURE_FROM = 0.8
"""A draft takes a suggestion with this score, and only lists the others."""
MOST = 4

_LEAST_LIKENESS = 88
_AGREES = "agrees with known facts"


class Suggestion(NamedTuple):
    property: str
    score: float
    reason: str


SUBJECT = Suggestion(vocab.RDFS_LABEL, 1.0, "names the entities that the other columns describe")
_NAMES = Suggestion(vocab.RDFS_LABEL, 0.7, "names known entities")


def property_names(ontology: Iterable[Claim]) -> list[tuple[str, str]]:
    """Each name of each property in an ontology, in any language, with the property."""
    properties: dict[str, None] = {}
    labels = []
    for claim in ontology:
        if claim.predicate == vocab.RDFS_LABEL:
            labels.append((claim.object, claim.subject))
        elif claim.predicate == vocab.RDF_TYPE and claim.object.endswith("Property"):
            properties[claim.subject] = None
    own = [(readable(local_name(iri)), iri) for iri in properties]
    return own + [(label, iri) for label, iri in labels if iri in properties]


class Suggester:
    """Build it once: it reads the packs and all the properties' names."""

    def __init__(self, kb: "KnowledgeBase | None" = None, names: Iterable[tuple[str, str]] = ()) -> None:
        """`names` are more names and properties, as from `property_names`."""
        self._kb = kb
        self._packs = load_rules(pack_names())
        known = [(info.label, iri) for iri, info in kb.properties().items()] if kb else []
        self._named: dict[str, dict[str, None]] = {}
        for name, iri in [*known, *names]:
            self._named.setdefault(normalise(name), {})[iri] = None
        self._names = sorted(self._named)
        self._with_word: dict[str, list[str]] = {}
        for name in self._names:
            for word in name.split():
                if len(word) > 2:
                    self._with_word.setdefault(word, []).append(name)

    def suggest(self, table: Table, title: str = "", lang: str = "") -> list[list[Suggestion]]:
        """For each of `table.columns`, best first. `title` and `lang` are the page's."""
        found = [list(self._by_name(column)) for column in table.columns]
        plan = plan_table(self._packs, table, title, lang)
        for binding in plan.bindings:
            if binding.rule.property:
                reason = f"a pack's rule for {plan.rule.name}"
                found[binding.column].append(Suggestion(binding.rule.property, 0.85, reason))
        if self._kb and (annotation := annotate_table(table, self._kb, lang, title)):
            known = {n: Suggestion(iri, 1.0, _AGREES) for n, iri in annotation.properties.items()}
            known[annotation.key_column] = SUBJECT if known else _NAMES
            for column, own in zip(table.columns, found, strict=True):
                own += [known[column.position]] if column.position in known else []
        return [best_first(own) for own in found]

    def _by_name(self, column: Column) -> Iterator[Suggestion]:
        header = normalise(without_suffix(column.header))
        if not header:
            return
        words = set(header.split())
        near = process.extract(header, self._names, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS)
        likeness = {name: score / 100 for name, score, _ in near}
        for name in (name for word in sorted(words) for name in self._with_word.get(word, ())):
            own = set(name.split())
            if words <= own or own <= words:
                likeness.setdefault(name, len(words & own) / len(words | own))
        for name in nlargest(MOST, likeness, key=likeness.__getitem__):
            reason = "has the header's name" if name == header else f"is named {name!r}"
            score = SURE_FROM if name == header else likeness[name] * 0.75
            yield from (Suggestion(iri, round(score, 2), reason) for iri in self._named[name])


def best_first(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """The few best properties, each once. Among equals, the plainer IRI comes first."""
    best: dict[str, Suggestion] = {}
    for suggestion in sorted(suggestions, key=lambda s: (-s.score, len(s.property), s.property)):
        best.setdefault(suggestion.property, suggestion)
    return list(best.values())[:MOST]
