"""`tables annotate`: what each table is about, from a knowledge base alone."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import GivenKb, open_kb
from factmill.matching.annotator import Annotation, annotate_table
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import KINDS, Table
from factmill.pipeline.streaming import write_records
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs
from factmill.store.files import Location

COLUMNS = ("document", "index", "class", "key_column", "properties", "entities", "turned", "confidence")


@command
def annotate_tables(
    inputs: Inputs, kb: GivenKb, output: Location | None = None, engine: Engine = OWN_ENGINE
) -> Summary:
    """Write one record for each data table, with no answers in it if the table is declined."""
    kb = open_kb(kb)
    function = partial(annotation_records, kb)
    return write_records(inputs, function, output, engine, kinds=KINDS, key=kb.fingerprint, columns=COLUMNS)


def annotation_records(kb: KnowledgeBase, document: Document, context: Context) -> Iterator[dict[str, Any]]:
    for table in read_tables(document, context):
        if table.is_data:
            annotation = annotate_table(table, kb, document.lang, document.title)
            context.count("tables.annotated" if annotation else "tables.declined")
            yield {"document": document.id, "index": table.index, **_answers(table, annotation)}


def _answers(table: Table, annotation: Annotation | None) -> dict[str, Any]:
    if annotation is None:
        return {"class": None, "key_column": None, "properties": [], "entities": []}
    key = annotation.key_column
    return {
        "class": annotation.class_iri,
        "key_column": key,
        "properties": [[position, iri] for position, iri in annotation.properties.items()],
        "entities": [
            [key, position, iri] if table.turned else [position, key, iri]
            for position, iri in annotation.entities.items()
        ],
        "turned": table.turned,
        "confidence": round(annotation.interpretation.probability, 3),
    }
