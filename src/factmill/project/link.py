"""`factmill link` and `factmill kb train`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Environment
from factmill.extractors.text.extractor import TextExtractor, TextSettings
from factmill.kb.open import GivenKb, open_kb
from factmill.linking.mention import Mention
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import FactmillError
from factmill.model.lists import Names, as_list
from factmill.pipeline.streaming import write_claims, write_records
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs
from factmill.store.files import Location, check_replaceable, write_learned
from factmill.store.output import output_format
from factmill.store.rdf_out import SYNTAXES
from factmill.store.records_out import RECORD_FORMATS


class Trained(NamedTuple):
    documents: int
    mentions: int
    unknown: int
    """Mentions whose IRI the knowledge base lacks. They were learned as "not in this graph"."""


@command
def link_documents(
    inputs: Inputs,
    kb: GivenKb,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    settings: TextSettings | None = None,
    *,
    with_text: bool = False,
    explain: bool = False,
) -> Summary:
    """Write the mentions as JSON lines, as rows of document, surface form and IRI, or as NIF."""
    format = output_format(output, [*RECORD_FORMATS, *SYNTAXES])
    extractor = TextExtractor(settings, Environment(engine.options.base, open_kb(kb)))
    if format in SYNTAXES:
        return write_claims(inputs, [extractor], output, engine)
    records = (
        partial(_record, extractor, with_text, explain) if format == "jsonl" else partial(_rows, extractor)
    )
    key = digest(extractors_key([extractor]), f"{with_text} {explain}")
    return write_records(inputs, records, output, engine, kinds=extractor.accepts, key=key)


def train_linker(gold: Names, kb: GivenKb, output: Location, *, force: bool = False) -> Trained:
    """Refit the shipped weights to labelled documents. The fewer they are, the less the weights move."""
    from factmill.linking.gold import read_gold
    from factmill.linking.linker import Linker
    from factmill.linking.training import lesson, train

    check_replaceable(output, force=force)
    linker = Linker(open_kb(kb))
    lessons = []
    paths = [Path(name) for name in as_list(gold)]
    for path in paths:
        for document in read_gold(path):
            if document.mentions and not document.text:
                raise FactmillError(f'{path}: the document {document.id!r} has no "text": add it')
            lessons.append(lesson(linker, document))
    known = [
        bool(made.right[mention.start, mention.end])
        for made in lessons
        for mention in made.document.mentions
        if mention.iri
    ]
    if not any(known):
        raise FactmillError(
            f"{paths[0]}: no mention has an IRI of this knowledge base: check that they belong together"
        )
    write_learned(output, train(lessons, linker.weights).to_toml(), force=force)
    return Trained(len(lessons), sum(len(made.document.mentions) for made in lessons), known.count(False))


def _record(
    extractor: TextExtractor, with_text: bool, explain: bool, document: Document, context: Context
) -> Iterator[dict[str, Any]]:
    linked = extractor.read(document, context, explain=explain)
    about = {"url": document.url, "date": document.date, "text": linked.text if with_text else ""}
    yield {
        "document": document.id,
        **{name: value for name, value in about.items() if value},
        "mentions": list(map(_mention, linked.mentions)),
    }


def _mention(mention: Mention) -> dict[str, Any]:
    record: dict[str, Any] = {
        "start": mention.start,
        "end": mention.end,
        "text": mention.text,
        "iri": mention.iri,
        "score": mention.score,
    }
    if mention.slang:
        record["dataset"] = "slang"
    if mention.type:
        record["type"] = mention.type
    record["candidates"] = mention.candidates
    return record


def _rows(extractor: TextExtractor, document: Document, context: Context) -> Iterator[dict[str, str]]:
    for mention in extractor.read(document, context).mentions:
        if mention.iri:
            yield {"document": document.id, "text": " ".join(mention.text.split()), "iri": mention.iri}
