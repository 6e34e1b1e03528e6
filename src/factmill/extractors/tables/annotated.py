"""An annotated table as claims about the KB's own entities, in its own terms."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import words
from factmill.linking.agreement import Known
from factmill.linking.objects import object_linker
from factmill.linking.scales import as_property
from factmill.matching.annotator import annotate_table, chosen
from factmill.matching.candidates import Candidate
from factmill.matching.cells import split
from factmill.matching.interpretation import Study
from factmill.matching.properties import Match
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.document import Document
from factmill.model.values import Resource, Term, Text
from factmill.model.vocab import RDF_LANG_STRING, XSD_STRING
from factmill.pages.tables.table import Table

_PRIOR_ROWS = 2
"""How many compared rows the header and the look of a column are worth."""
_LEAST_ROWS = 3


class _Stated(NamedTuple):
    row: int
    term: Term
    share: float = 1.0
    """How sure it is that the text means this entity and no namesake."""


def annotated_claims(
    table: Table, document: Document, kb: KnowledgeBase, skip: Collection[int] = ()
) -> Iterator[Claim]:
    """Nothing for a table that is declined. `skip` has the positions of columns that rules already cover."""
    annotation = annotate_table(table, kb, document.lang, document.title)
    if annotation is None:
        return
    for match in _worth_stating(annotation.study):
        if match.column.position not in skip:
            yield from _column_claims(table, document, kb, annotation.study, match)


def _column_claims(
    table: Table, document: Document, kb: KnowledgeBase, study: Study, match: Match
) -> Iterator[Claim]:
    column, predicate = match.column, match.info.iri
    subjects = {
        row: best.entity.iri for row, best in study.links().items() if column.texts[row] and _fits(best)
    }
    known = {row: study.facts.get(iri, {}).get(predicate) for row, iri in subjects.items()}
    stated = list(_terms(kb, match, known, table, document.lang))
    agreement = _agreement(match, stated, known)
    certainty = {row: study.certainty(row, column.index) for row in subjects}
    usual = sum(certainty.values()) / max(len(certainty), 1)
    rule = f"{document.id}, table {table.index}, column {column.position} ({column.header[:60]})"
    for row, term, share in stated:
        if cell := column.cells[row]:
            # The column's agreement already counts the usual share of wrongly linked rows.
            confidence = agreement[not term.datatype] * min(certainty[row] / usual, 1) * share
            yield Claim(
                subjects[row],
                predicate,
                **term._asdict(),
                rule=rule.removesuffix(" ()"),
                locator=table.locator(cell),
                found=cell.text,
                confidence=round(confidence, 4),
            )


def _fits(candidate: Candidate) -> bool:
    """A lake's depth must not go to the town of the same name, unless the row's values point to it."""
    features = candidate.features
    return bool(features["in_class"] or features["no_class"] or sum(candidate.evidence.values()) > 0)


def _worth_stating(study: Study) -> list[Match]:
    """Each column's property, and any other that the KB gives the same values, such as a founding year."""
    matches: dict[tuple[str, int], Match] = {}
    for match in chosen(study) + [match for match in study.matches if match.confirmed]:
        # Two columns may each name a place that a lake lies in, but feet beside metres say one thing twice.
        matches.setdefault((match.info.iri, match.column.index if match.typed is None else -1), match)
    return sorted(matches.values(), key=lambda match: (match.column.index, match.info.iri))


def _terms(
    kb: KnowledgeBase, match: Match, known: dict[int, Known | None], table: Table, lang: str
) -> Iterator[_Stated]:
    info, texts = match.info, match.column.texts
    if match.typed is not None:
        for row in known:
            if (value := match.value(row)) and (term := as_property(value, info)):
                yield _Stated(row, term)
    elif info.takes_entities:
        yield from _entities(kb, match, known, table)
    else:
        language = lang if info.datatype == RDF_LANG_STRING else ""
        for row in known:
            for text in texts[row].split("\n") if info.single_share > 0.8 else split(texts[row]):
                yield _Stated(row, Term(text, RDF_LANG_STRING if language else XSD_STRING, language))


def _entities(
    kb: KnowledgeBase, match: Match, known: dict[int, Known | None], table: Table
) -> Iterator[_Stated]:
    column, linker = match.column, object_linker(kb, match.info.iri)
    meanings = _meanings(column.texts, known)
    for row, gold in known.items():
        if column.links[row]:
            yield from (_Stated(row, Term(iri)) for iri in column.links[row])
            continue
        text = column.texts[row]
        context = {word for cell in table.rows[row].cells if cell for word in words(cell.value)}
        for part in [text] if linker.link(text) or (gold and gold.match(Text(text))) else split(text):
            if gold and isinstance(own := gold.match(Text(part)), Resource):
                yield _Stated(row, Term(own.iri))
            elif found := linker.link(part, context):
                yield _Stated(row, Term(found.iri), found.share)
            else:
                yield _Stated(row, Term(meanings[part]) if part in meanings else Term(part, XSD_STRING))


def _meanings(texts: list[str], known: dict[int, Known | None]) -> dict[str, str]:
    """What a column's own short forms stand for: where it says `NES`, the KB always has one same entity."""
    rows, overall, beside = Counter[str](), Counter[str](), dict[str, Counter[str]]()
    for row, gold in known.items():
        if gold:
            iris = [value.iri for value in gold.values if isinstance(value, Resource)]
            rows[texts[row]] += 1
            overall.update(iris)
            beside.setdefault(texts[row], Counter()).update(iris)
    return {
        text: iri
        for text, counts in beside.items()
        for iri, count in reversed(counts.most_common(3))
        if count >= max(_LEAST_ROWS, 0.8 * rows[text], 0.5 * overall[iri])
    }


def _agreement(match: Match, stated: list[_Stated], known: dict[int, Known | None]) -> dict[bool, float]:
    """The share of values that the KB confirms, among entities (True) and among literals (False)."""
    right, judged = Counter[bool](), Counter[bool]()
    for row, term, _ in stated:
        if gold := known[row]:
            judged[not term.datatype] += 1
            right[not term.datatype] += gold.match(values.read(*term)) is not None
    prior = {
        True: 0.8 * match.probability,
        False: (0.2 if match.info.takes_entities else 0.8) * match.probability,
    }
    return {form: (right[form] + _PRIOR_ROWS * prior[form]) / (judged[form] + _PRIOR_ROWS) for form in prior}
