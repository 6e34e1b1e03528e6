"""From what is typed in a box for a property to its IRI."""

from difflib import get_close_matches

from factmill.extractors.tables.mapping import header_property
from factmill.kb import roles
from factmill.model.errors import FactmillError
from factmill.model.iri import compact, local_name
from factmill.model.values import name_key, without_suffix
from factmill.pages.tables.table import Column
from factmill.web.graph import Graph

_TYPO = 0.85


def property_names(graph: Graph) -> dict[str, str]:
    """The knowledge base's properties and the run's."""
    used = graph.index.properties if graph.index else []
    return graph.labels([], [roles.LABELS[0], *used, *(graph.kb.properties() if graph.kb else ())])


def typed_property(graph: Graph, text: str) -> str:
    """An IRI or prefixed name stays as it is. A name that is like no property's makes a new property."""
    if ":" in text and " " not in text:
        return text
    names, key = property_names(graph), name_key(text)
    found = [
        iri
        for iri, name in names.items()
        if key in map(name_key, (name, without_suffix(name), local_name(iri)))
    ]
    found = [iri for iri in found if graph.kb and graph.kb.properties([iri])] or found
    if len(found) > 1:
        raise FactmillError(f"{text!r} names several properties; give one: {', '.join(map(compact, found))}")
    if found:
        return compact(found[0])
    own = header_property(Column(0, (text,)), graph.base)
    if near := get_close_matches(text.lower(), {name.lower() for name in names.values()}, 1, _TYPO):
        raise FactmillError(
            f"no property is called {text!r}: did you mean {near[0]!r}? For a new one, give {own}"
        )
    return own
