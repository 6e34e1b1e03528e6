"""The values of one column, as entities, typed values or text."""

from collections.abc import Sequence

from factmill.extractors.tables import pieces
from factmill.extractors.tables.entities import Entities
from factmill.extractors.tables.rules import ENTITY, RANGE, URL, ColumnRule
from factmill.extractors.tables.typed import CellReading, Readings, TypedColumn, text_reading
from factmill.kb import roles
from factmill.matching.scales import unit_of
from factmill.model import values, vocab
from factmill.model.iri import page_url
from factmill.model.values import Term
from factmill.pages.tables.table import Cell, Column

NAMED_CONFIDENCE = 0.9
"""The most for an entity that was found by its name alone."""


def read_column(cells: Sequence[Cell], column: Column, rule: ColumnRule, entities: Entities) -> Readings:
    datatype, lang, url = rule.datatype, entities.document.lang, entities.document.url
    if datatype == URL:
        return [_urls(cell, entities) for cell in cells]
    if datatype == ENTITY or rule.role == "subject":
        return _entities(cells, rule, entities)
    known = entities.property(rule.property)
    if datatype == RANGE or values.kind_of(datatype):
        return TypedColumn(cells, column, rule, lang, url).readings(unit_of(known) if known else "")
    if not datatype:
        typed = TypedColumn(cells, column, rule, lang, url)
        if typed.is_typed():
            return typed.readings(unit_of(known) if known else "")
        if rule.property not in roles.NAMES and (known is None or known.takes_entities):
            return _entities(cells, rule, entities)
    language = lang if datatype == vocab.RDF_LANG_STRING else ""
    return [[text_reading(line, language, datatype) for line in pieces.lines(cell)] for cell in cells]


def guess_datatype(cells: Sequence[Cell], column: Column, lang: str) -> str:
    """The name of the datatype that a rule for this column would give, or "" if it is plain text."""
    typed = TypedColumn(cells, column, ColumnRule(header=""), lang)
    if not typed.is_typed():
        return (
            ENTITY if sum(any(link.title for link in cell.links) for cell in cells) > len(cells) / 2 else ""
        )
    terms = [reading.term for readings in typed.readings() for reading in readings if reading.term]
    names = {vocab.XSD_INTEGER: "integer", vocab.XSD_DECIMAL: "decimal", vocab.XSD_YEAR: "year"}
    names |= {vocab.XSD_DATE: "date", vocab.XSD_YEAR_MONTH: "date", vocab.XSD_TIME: "time"}
    found = {"percent" if term.unit == values.PERCENT else names.get(term.datatype, "") for term in terms}
    return found.pop() if len(found) == 1 else ""


def _urls(cell: Cell, entities: Entities) -> list[CellReading]:
    urls = [entities.url(link) for link in cell.links] or [page_url(line) for line in pieces.lines(cell)]
    return [
        CellReading(Term(url)) if url.startswith("http") else CellReading(None, "not a URL") for url in urls
    ]


def _entities(cells: Sequence[Cell], rule: ColumnRule, entities: Entities) -> Readings:
    told = rule.datatype == ENTITY or rule.role == "subject"
    named = [pieces.names(cell, strict=not told) for cell in cells]
    every = [piece for own in named for piece in own]
    linked = entities.linked(every)
    unlinked = dict.fromkeys(piece.text for piece in every if piece not in linked)
    classes = [rule.entity_class] if rule.entity_class else []
    known = entities.named(unlinked, classes, "" if rule.role == "subject" else rule.property)

    def reading(piece: pieces.CellPiece) -> CellReading:
        if piece in linked:
            return CellReading(Term(linked[piece]))
        if entity := known.get(piece.text):
            return CellReading(Term(entity.iri), confidence=min(entity.score, NAMED_CONFIDENCE))
        url = entities.url(piece.link) if told and piece.link and not entities.on_wikipedia else ""
        return CellReading(Term(url)) if url else text_reading(piece.text)

    return [[reading(piece) for piece in own] for own in named]
