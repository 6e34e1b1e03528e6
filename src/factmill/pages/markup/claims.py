"""A page's markup as claims in its own vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.iri import local_name, mint, page_url
from factmill.model.vocab import RDF_TYPE
from factmill.pages.markup.items import SYNTAXES, Markup, MarkupStatement, read_markup
from factmill.pages.markup.records import described_things
from factmill.pages.markup.triples import PAGE
from factmill.pages.once import once_a_document

FURNITURE = "furniture"
DATASETS = (*SYNTAXES, FURNITURE)
CONFIDENCE = 0.9

_EXCERPT_LENGTH = 2000
_NAMING = ("name", "headline")
_NAME_LENGTH = 100


def markup_claims(
    document: Document,
    context: Context,
    base: str,
    joined: Mapping[str, str] | None = None,
    said: Collection[tuple[str, str]] = (),
) -> Iterator[Claim]:
    """All that the markup states, or what is left of it after its records were read against a KB.

    `joined` gives the entity that a record is, by the record's locator. `said` has the locator and the column
    of each field that was claimed in the KB's terms, and so is not to be claimed again.
    """
    markup = read_markup(document)
    for place, reason in markup.problems:
        context.reject(place, reason)
    things = described_things(document) if joined or said else []
    entities = {t.item: joined[t.record.locator] for t in things if joined and t.record.locator in joined}
    spent = {
        n for t in things for e in t.entries if (t.record.locator, e.column) in said for n in e.statements
    }

    def iri(item: str) -> str:
        return entities.get(item) or item_iri(item, document, base)

    for statement in _left(markup, spent):
        triple, term = statement.triple, statement.term
        dataset = FURNITURE if statement.is_furniture else statement.syntax
        claim = Claim(
            iri(triple.subject), triple.predicate, term.object, term.datatype, term.language, dataset
        )
        claim.object = term.object if term.datatype else iri(term.object)
        claim.unit, claim.node, claim.confidence = term.unit, triple.subject in markup.nodes, CONFIDENCE
        claim.found = triple.object if triple.datatype and triple.object != term.object else ""
        claim.rule = f"{statement.syntax} {local_name(triple.predicate)}"
        claim.locator = f"xpath={triple.element.xpath_path()}"
        if claim.subject:
            claim.excerpt = _excerpt(statement, claim, context)
            context.count(f"markup.{dataset} claims")
            yield claim


def item_iri(item: str, document: Document, base: str) -> str:
    """An item's own IRI, or else one minted from its page."""
    if item == PAGE:
        return document.mint(base, "page")
    if item.startswith("_:/"):
        return mint(base, "item", document.source, *item[3:].split("/"))
    if item.startswith("_:"):
        return document.mint(base, "item", _local_names(document).get(item, item[2:]))
    return page_url(item)


@once_a_document
def _local_names(document: Document) -> dict[str, str]:
    """An item with a name of its own goes by it and not by its place, which another item can take."""
    markup = read_markup(document)
    names: dict[str, str] = {}
    for statement in markup.statements:
        item, term = statement.triple.subject, statement.term
        if local_name(statement.triple.predicate) in _NAMING and term.datatype and item not in markup.nodes:
            names.setdefault(item, "_".join(term.object[:_NAME_LENGTH].split()))
    bearers = Counter(names.values())
    return {item: name for item, name in names.items() if name and bearers[name] == 1}


def _left(markup: Markup, spent: set[int]) -> list[MarkupStatement]:
    """Without the spent statements, and without the nodes that are then left with nothing but a class."""
    left = [statement for number, statement in enumerate(markup.statements) if number not in spent]
    touched = {markup.statements[number].triple.subject for number in spent} & markup.nodes
    while touched:
        speaking = {s.triple.subject for s in left if s.triple.predicate != RDF_TYPE}
        empty, holders = touched - speaking, defaultdict(set)
        for statement in left:
            holders["" if statement.term.datatype else statement.term.object].add(statement.triple.subject)
        left = [
            s
            for s in left
            if s.triple.subject not in empty and (s.term.datatype or s.term.object not in empty)
        ]
        touched = {holder for node in empty for holder in holders[node]} & markup.nodes
    return left


def _excerpt(statement: MarkupStatement, claim: Claim, context: Context) -> str:
    triple = statement.triple
    text = (triple.object if triple.datatype else claim.object)[:_EXCERPT_LENGTH]
    content = {"kind": "node", "before": f"{local_name(triple.predicate)}: ", "text": text, "after": ""}
    return context.excerpt(f"markup/{len(context.excerpts)}", content)
