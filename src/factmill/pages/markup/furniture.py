"""Which of a page's markup is about the page itself: breadcrumbs, search boxes, the sizes of images."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from factmill.model.iri import local_name
from factmill.model.vocab import RDF_TYPE, SCHEMA
from factmill.pages.markup.attributes import OGP
from factmill.pages.markup.triples import Triple
from factmill.pages.markup.vocabulary import FURNITURE_CLASSES

_VAGUE = frozenset(("Thing", "CreativeWork", "Item"))
_OLD_FURNITURE = frozenset(("Breadcrumb", "Image"))
"""Of data-vocabulary.org and FOAF."""
_PARTS = frozenset(
    ("ItemList", "ListItem", "EntryPoint", "PropertyValueSpecification", "SpeakableSpecification")
)
_CREDITS = frozenset(("author", "publisher", "creator", "copyrightHolder", "provider"))
_SUBJECTS = frozenset(("mainEntity", "about"))
_OF_THE_PAGE = frozenset(
    ("breadcrumb", "potentialAction", "mainEntityOfPage", "speakable", "primaryImageOfPage")
)
_ADDRESSES = (SCHEMA + "contentUrl", SCHEMA + "url")
_PAGE_TAGS = (f"{OGP}#", f"{OGP}/article#")

Types = Mapping[str, frozenset[str]]
"""The local names of each item's classes."""


def item_types(triples: Sequence[Triple]) -> Types:
    types: dict[str, frozenset[str]] = {triple.subject: frozenset() for triple in triples}
    for triple in triples:
        if triple.predicate == RDF_TYPE:
            types[triple.subject] |= {local_name(triple.object)}
    return types


def sort_out(triples: Sequence[Triple]) -> Iterator[tuple[Triple, bool]]:
    """Each triple, and whether it is furniture. A thing's picture becomes a link straight to the file."""
    types = item_types(triples)
    items = _furniture_items(triples, types)
    files = {t.subject: t for name in reversed(_ADDRESSES) for t in triples if t.predicate == name}
    for triple in triples:
        target = "" if triple.datatype else triple.object
        is_furniture = triple.subject in items or local_name(triple.predicate) in _OF_THE_PAGE
        if not is_furniture and target in items and "ImageObject" in types[target] and target in files:
            yield files[target]._replace(subject=triple.subject, predicate=triple.predicate), False
        # A breadcrumb or a WebPage often has the very address that is a thing's `url`.
        leads_there = target in items and local_name(triple.predicate) not in ("url", "sameAs")
        yield triple, is_furniture or leads_there


def sort_out_opengraph(triples: Sequence[Triple]) -> Iterator[tuple[Triple, bool]]:
    """Only tags such as `product:price:amount` describe a thing. Beside them, `og:title` is its name."""
    has_thing = any(not triple.predicate.startswith(_PAGE_TAGS) for triple in triples)
    for triple in triples:
        is_name = has_thing and triple.predicate == f"{OGP}#title"
        yield (
            triple,
            triple.predicate.startswith(_PAGE_TAGS) and not is_name and "price" not in triple.predicate,
        )


def _furniture_items(triples: Sequence[Triple], types: Types) -> set[str]:
    links: dict[str, list[tuple[str, str]]] = defaultdict(list)
    holders: dict[str, set[str]] = defaultdict(set)
    for triple in triples:
        if not triple.datatype and triple.object in types and triple.predicate != RDF_TYPE:
            links[triple.subject].append((local_name(triple.predicate), triple.object))
            holders[triple.object].add(triple.subject)
    about_another = {t.subject for t in triples if t.predicate == SCHEMA + "mainEntity"}
    found = {
        item
        for item, own in types.items()
        if (own - _VAGUE and own - _VAGUE <= FURNITURE_CLASSES | _OLD_FURNITURE)
        or (own == {"ImageObject"} and item in holders)
        or (own == {"Article"} and item in about_another)  # As each page of Wikipedia describes itself.
    }
    found |= {target for own in links.values() for name, target in own if name == "potentialAction"}
    pending = list(found)
    while pending:
        for name, target in links[pending.pop()]:
            is_part = types[target] <= _PARTS | _VAGUE or (name in _CREDITS and target.startswith("_:"))
            if is_part and name not in _SUBJECTS and target not in found and holders[target] <= found:
                found.add(target)
                pending.append(target)
    return found
