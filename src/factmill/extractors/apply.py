"""Running extractors over a document, and stamping what they yield with its provenance."""

import datetime
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, cast

import msgspec

from factmill.engine.shard import describe
from factmill.engine.shipping import code_digest
from factmill.extractors.base import Extractor, Iri, Statement, Text
from factmill.model import vocab
from factmill.model.claim import Claim, literal
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import FactmillError, Reject, Skip
from factmill.model.iri import is_iri, is_resource, language_tag
from factmill.model.mentions import MENTIONS
from factmill.model.period import is_scope
from factmill.model.stopwatch import shard_time

# A bool is an int and a datetime is a date, so the narrower types come first.
_DATATYPES = (
    (bool, vocab.XSD_BOOLEAN),
    (int, vocab.XSD_INTEGER),
    (float, vocab.XSD_DOUBLE),
    (Decimal, vocab.XSD_DECIMAL),
    (datetime.datetime, vocab.XSD_DATE_TIME),
    (datetime.date, vocab.XSD_DATE),
    (datetime.time, vocab.XSD_TIME),
)


def extractors_key(extractors: Iterable[Extractor]) -> str:
    """Changes whenever these extractors could say something else about the same document."""
    return digest(
        *(
            part
            for e in extractors
            for part in (
                e.name,
                code_digest(type(e)),
                msgspec.json.encode(e.settings, order="deterministic", enc_hook=str),
                f"{e.environment.base} {e.environment.for_fusion}",
                e.fingerprint(),
            )
        )
    )


def claims_of(
    extractors: Sequence[Extractor], document: Document, context: Context, *, stamped: bool = True
) -> list[Claim]:
    """Raises `Skip` if every extractor that takes this kind of document does.

    An output of bare triples can do without the stamps.
    """
    claims: list[Claim] = []
    skips = []
    readers = [extractor for extractor in extractors if document.kind in extractor.accepts]
    for extractor in readers:
        first_note = len(context.notes)
        shard_time.switch(extractor.name)
        try:
            claims += _extracted(extractor, document, context, stamped)
        except Skip as skip:
            skips.append(skip)
        except FactmillError:
            raise
        except (Exception, SystemExit) as error:
            context.fail(f"{extractor.name}: {error if isinstance(error, Reject) else describe(error)}")
        for note in context.notes[first_note:]:
            note["extractor"] = extractor.name
    if skips and len(skips) == len(readers):
        raise skips[0]
    return claims


def _extracted(extractor: Extractor, document: Document, context: Context, stamped: bool) -> list[Claim]:
    statements = extractor.extract(document, context)
    if extractor.checked:
        claims = list(cast(Iterable[Claim], statements))
    else:
        claims = [_checked(statement) for statement in statements]
        if unknown := {claim.dataset for claim in claims}.difference(["", *extractor.datasets]):
            raise Reject(f"it yielded the dataset {min(unknown)!r}, which is not among its `datasets`")
    if stamped:
        _stamp(claims, extractor, document)
    context.count(f"claims.{extractor.name}", len(claims))
    return claims


def _stamp(claims: list[Claim], extractor: Extractor, document: Document) -> None:
    name, dataset, key = extractor.name, extractor.datasets[0], document.key
    source, graph = document.source, document.graph
    for claim in claims:
        claim.extractor = name
        claim.document = key
        claim.dataset = claim.dataset or dataset
        claim.source = claim.source or source
        claim.graph = claim.graph or graph


def _checked(statement: Statement) -> Claim:
    """A claim that any RDF syntax can hold."""
    if isinstance(statement, Claim):
        claim = statement
    elif isinstance(statement, tuple) and len(statement) in (3, 4):
        claim = _claim(str(statement[0]), str(statement[1]), statement[2])
        claim.dataset = statement[3] if len(statement) == 4 else ""
    else:
        raise Reject(f"it yielded {statement!r:.80}, not (subject, predicate, object)")
    if claim.language:
        tag = language_tag(claim.language)
        if not tag:
            raise Reject(f"{claim.language!r} is not a language tag")
        claim.language, claim.datatype = tag, vocab.RDF_LANG_STRING
    elif claim.datatype == vocab.RDF_LANG_STRING:
        claim.datatype = vocab.XSD_STRING
    for term in (
        claim.subject,
        *(() if claim.datatype or (claim.predicate == MENTIONS and not claim.object) else (claim.object,)),
    ):
        if not is_resource(term):
            raise Reject(f"{term!r:.200} is not an IRI")
    for term in (claim.predicate, *filter(None, (claim.datatype, claim.graph))):
        if not is_iri(term):
            raise Reject(f"{term!r:.200} is not an IRI")
    # Half a surrogate pair, or a number given as text, would otherwise fail the shard when it is written.
    (
        claim.object + claim.found + claim.locator + claim.rule + claim.scope + claim.unit + claim.witness
    ).encode()
    if not is_scope(claim.scope):
        raise Reject(f"the scope {claim.scope!r:.80} is not a time such as 2011, 2011-10-09 or 1990/1995")
    return claim


def _claim(subject: str, predicate: str, value: Any) -> Claim:
    if isinstance(value, Iri):
        return Claim(subject, predicate, str(value))
    if isinstance(value, Text):
        return literal(subject, predicate, *value)
    if isinstance(value, str):
        return literal(subject, predicate, str(value))
    for kind, datatype in _DATATYPES:
        if isinstance(value, kind):
            return Claim(subject, predicate, _lexical(value), datatype)
    raise Reject(f"an object cannot be a {type(value).__name__}: yield text, a number, a date or an Iri")


def _lexical(value: Any) -> str:
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        raise Reject(f"{value} is not a finite number")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return f"{value:f}" if isinstance(value, Decimal) else str(value).lower()
