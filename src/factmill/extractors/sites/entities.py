"""Recognising the knowledge base's entities on a page, to learn where its template shows their values."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from factmill.extractors.sites.agreement import states
from factmill.extractors.sites.cleanup import trim
from factmill.extractors.sites.nodes import collapse
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known, known_facts
from factmill.kb.names import short_name
from factmill.linking.resolve import resolver
from factmill.model import values
from factmill.model.document import Document
from factmill.pages.subject import page_subject

_MOST_NAMES = 4
_NAMESAKES = 5
_MOST_VALUES = 30
_MOST_TEXTS = 1500

Expected = dict[str, tuple[values.Value, ...]]
"""An entity's values by property, as a page could show them: an entity by its names."""

_PIECES = re.compile(r" [|\-–—·•»>/] |: | by ")


def headlines(document: Document) -> list[str]:
    """The texts that may name what a page is about, the likeliest first. Other pages will bear them out."""
    found = list(page_subject(document).names)
    for selector, most in (("h1", 3), ("[itemprop=name]:not([content])", 3), ("h2", 2), ("h3, caption", 1)):
        for element in document.tree.select(selector)[:most]:
            found += [collapse(text)[:300] for text in (element.text, *islice(element.stripped_strings, 2))]
    pieces = (trim(piece) for text in found for piece in (text, *_PIECES.split(text)))
    return list(
        dict.fromkeys(name for piece in pieces for name in (piece, values.without_suffix(piece)) if name)
    )


def bearers(kb: KnowledgeBase, names: Sequence[str], classes: Collection[str]) -> dict[str, list[str]]:
    """The entities that each name may mean, of one of these classes if any are given."""
    found = zip(names, resolver(kb).candidates(names, classes=classes), strict=True)
    return {name: [each.iri for each in own[:_NAMESAKES]] for name, own in found if own}


def expected_values(kb: KnowledgeBase, iris: Iterable[str]) -> dict[str, Expected]:
    facts = known_facts(kb, iris)
    objects = sorted({iri for own in facts.values() for known in own.values() for iri in known.entities})
    # An IRI that is no entity, such as a website, is shown as it is.
    labels = kb.display_names(kb.entities(objects))

    def shown(known: Known) -> Iterable[values.Value]:
        for value in known.values[:_MOST_VALUES]:
            if isinstance(value, values.Resource):
                label = labels.get(value.iri, value.iri)
                yield from map(values.Text, dict.fromkeys((label, short_name(label))))
            else:
                yield value

    return {
        iri: {predicate: tuple(shown(known)) for predicate, known in own.items()}
        for iri, own in facts.items()
    }


def recognise(kb: KnowledgeBase, document: Document, classes: Collection[str]) -> tuple[str, str] | None:
    """The name and the entity that a page is about, if it also shows one of that entity's values."""
    named = dict(islice(bearers(kb, headlines(document), classes).items(), _MOST_NAMES))
    if not named:
        return None
    strings = islice(document.tree.stripped_strings, _MOST_TEXTS)
    texts = [text for raw in strings if len(text := collapse(raw)) <= 150]
    expected = expected_values(kb, (iri for iris in named.values() for iri in iris))
    for name, iris in named.items():
        others = [text for text in texts if name not in text]
        shown = {iri: sum(_is_shown(own, others) for own in expected.get(iri, {}).values()) for iri in iris}
        if shown[best := max(shown, key=shown.__getitem__)]:
            label = values.loose_key(kb.display_names([best])[best])
            return next((other for other in named if values.loose_key(other) == label), name), best
    return None


def _is_shown(expected: Iterable[values.Value], texts: Sequence[str]) -> bool:
    return any(states(text, value) for value in expected for text in texts)
