"""What to call entities and properties, and how to tell namesakes apart."""

from collections.abc import Iterable

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import readable
from factmill.model.iri import local_name
from factmill.model.vocab import ITSRDF, WD, WDT
from factmill.report.iri_names import iri_name
from factmill.web.index.reading import Index, IndexedEntity
from factmill.web.terms import place

_PLAIN_NAMES = {WDT + "P31": "instance of", WDT + "P279": "subclass of", ITSRDF + "taIdentRef": "mentions"}


def entity_labels(index: Index | None, kb: KnowledgeBase | None, iris: set[str]) -> dict[str, str]:
    """The knowledge base's label, else the run's, else the end of the IRI."""
    labels = {iri: iri_name(iri) for iri in iris}
    if index and iris:
        entries = index.entries(iris).values()
        labels |= {entry.iri: entry.label for entry in entries if entry.label}
        labels |= _node_labels(index, [entry for entry in entries if entry.node and not entry.label])
    return labels | (kb.labels(iris) if kb else {})


def _node_labels(index: Index, nodes: list[IndexedEntity]) -> dict[str, str]:
    """A row or a mention has no name, so it is called after where it stands."""
    documents = index.documents({node.document for node in nodes if node.document}) if nodes else {}
    return {
        node.iri: " · ".join(filter(None, (document.title or document.id, place(node.locator or ""))))
        for node in nodes
        if (document := documents.get(node.document or ""))
    }


def property_labels(index: Index | None, kb: KnowledgeBase | None, iris: set[str]) -> dict[str, str]:
    labels = {
        iri: local_name(iri) if iri.startswith(WDT) else readable(local_name(iri)) or iri for iri in iris
    }
    if index and iris:
        # Wikidata labels a property's item, and not the predicate that stands for it.
        items = {iri.replace(WDT, WD): iri for iri in iris}
        labels |= {items[e.iri]: e.label for e in index.entries(items).values() if e.label and e.facts}
    if kb:
        known = kb.properties(iris).items()
        labels |= {iri: info.label for iri, info in known if info.label not in ("", local_name(iri))}
    return labels | {iri: name for iri, name in _PLAIN_NAMES.items() if iri in iris}


def descriptions(kb: KnowledgeBase, iris: Iterable[str]) -> dict[str, str]:
    """Each known entity's own description, else its classes and what it lies in."""
    entities = kb.entities(iris)
    names = kb.display_names({iri for e in entities.values() for iri in (*e.types[:2], *e.parents[:2])})

    def listed(some: tuple[str, ...]) -> str:
        return ", ".join(names[iri] for iri in some[:2])

    return {
        iri: entity.description or " in ".join(filter(None, map(listed, (entity.types, entity.parents))))
        for iri, entity in entities.items()
    }
