"""The `tables` commands: show, count, draft rules for and extract the tables of some documents.

Functions import their work, since the main process parses no page and `show --all` interprets no table.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.base import Environment
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, DocumentInfo
from factmill.model.errors import UsageError
from factmill.model.lists import Names, as_list
from factmill.model.vocab import DEFAULT_BASE
from factmill.pages.tables.table import KINDS, Grid, Link, Table
from factmill.pipeline.observations import collect
from factmill.pipeline.streaming import write_claims, write_records
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs
from factmill.store.files import Location, check_replaceable, write_learned
from factmill.store.output import check_output, open_output

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase
    from factmill.kb.open import GivenKb

SHOW_COLUMNS = ("document", "index", "section", "caption", "cells")
ROLE_COLUMNS = ("kind", "roles", "columns")
_COUNTED = ("pages", "pages with data tables", "tables", "data tables", "rows", "lists", "content lists")


class _ShownCell(msgspec.Struct, gc=False):
    row: int
    col: int
    rowspan: int
    colspan: int
    text: str
    links: Sequence[str]


@command
def show_tables(
    inputs: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    *,
    every: bool = False,
    roles: bool = False,
) -> Summary:
    """Write one record for each data table or, with `every`, for each table that is displayed.

    `roles` adds how it was understood: its kind, each line's role and each column's headers.
    """
    function = partial(table_records, every=every, roles=roles)
    columns = (*SHOW_COLUMNS, *(ROLE_COLUMNS if roles else ()))
    return write_records(
        inputs, function, output, engine, kinds=KINDS, key=f"show {every} {roles}", columns=columns
    )


def table_records(
    document: Document, context: Context, *, every: bool, roles: bool
) -> Iterator[dict[str, Any]]:
    from factmill.pages.tables.drawn import read_grids

    for grid in read_grids(document, context):
        table = _interpreted(grid) if roles or not every else None
        if grid.marked != "rejected" and (every or (table and table.is_data)):
            context.count("tables.shown")
            yield {"document": document.id, **_drawn(grid), **(_understood(table) if table and roles else {})}


def _interpreted(grid: Grid) -> Table:
    from factmill.pages.tables.interpret import interpret

    return interpret(grid)


def _drawn(grid: Grid) -> dict[str, Any]:
    cells = [
        _ShownCell(c.row, c.col, c.rowspan, c.colspan, c.text, _titles(c.links) if c.links else ())
        for c in grid.cells
    ]
    return {"index": grid.index, "section": grid.section, "caption": grid.caption or None, "cells": cells}


def _understood(table: Table) -> dict[str, Any]:
    columns = [{"col": column.position, "header": column.path} for column in table.columns]
    return {"kind": table.kind, "roles": table.roles, "columns": columns}


def _titles(links: Sequence[Link]) -> list[str]:
    return [link.title for link in links if link.title]


@command
def count_tables(inputs: Inputs, engine: Engine = OWN_ENGINE) -> tuple[dict[str, int], Summary]:
    """How many pages, tables and lists there are, and how many tables of each kind."""
    pages, summary = collect(inputs, _page_counts, engine, kinds=KINDS)
    totals = Counter(dict.fromkeys(_COUNTED, 0))
    for counts in pages:
        totals.update(counts)
    return {name: totals[name] for name in (*_COUNTED, *sorted(totals.keys() - set(_COUNTED)))}, summary


def _page_counts(document: Document, context: Context) -> Iterator[dict[str, int]]:
    from factmill.pages.tables.grid import count_lists
    from factmill.pages.tables.reader import read_tables

    counts = Counter(pages=1)
    for table in read_tables(document, context):
        counts.update({"tables": 1, "data tables": table.is_data, "rows": len(table.rows)})
        counts[f"{table.kind} tables"] += 1
    counts["pages with data tables"] = min(counts["data tables"], 1)
    if document.kind == "html":
        hidden = len(document.tree.select("table")) - counts["tables"]
        counts.update({"tables": hidden, "hidden tables": hidden})
        counts["lists"], counts["content lists"] = count_lists(document.tree)
    yield {name: int(count) for name, count in counts.items() if count}


@command
def draft_rules(
    inputs: Inputs,
    output: Location,
    engine: Engine = OWN_ENGINE,
    *,
    kb: "GivenKb | None" = None,
    ontology: Names = (),
    force: bool = False,
) -> Summary:
    """Write a rules file with every header of these documents. One that was edited needs `force`."""
    from factmill.extractors.tables.draft import Sighting, draft, sightings
    from factmill.extractors.tables.suggest import Suggester, property_names
    from factmill.kb.open import open_kb
    from factmill.sources.rdf import read_rdf

    check_replaceable(output, force=force)
    suggester = Suggester(
        open_kb(kb) if kb else None, property_names(read_rdf(as_list(ontology))) if ontology else ()
    )
    seen, summary = collect(inputs, partial(sightings, suggester), engine, kinds=KINDS)
    write_learned(output, draft(msgspec.convert(seen, list[Sighting])), force=force)
    summary.counts["tables.columns"] = len(seen)
    return summary


@command
def extract_tables(
    inputs: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    *,
    rules: Names = (),
    kb: "GivenKb | None" = None,
    keep_unmapped: bool | None = None,
    annotate: bool = True,
    report: Location | None = None,
) -> Summary:
    """Write the tables' claims. `rules` are files or packs; the report is `Summary.details["tables"]`."""
    from factmill.extractors.tables.extractor import TablesExtractor, TablesSettings
    from factmill.kb.open import open_kb

    settings = TablesSettings(rules=tuple(as_list(rules)), keep_unmapped=keep_unmapped, annotate=annotate)
    extractor = TablesExtractor(settings, Environment(engine.options.base, open_kb(kb) if kb else None))
    check_output(report)
    if report and output and os.path.realpath(str(report)) == os.path.realpath(str(output)):
        raise UsageError(f"{report} is also the output: choose another name for the report")
    summary = write_claims(inputs, [extractor], output, engine)
    if report is not None:
        with open_output(report) as write:
            write(msgspec.json.format(msgspec.json.encode(summary.details["tables"])) + b"\n")
    return summary


def preview_claims(
    excerpt: Mapping[str, Any],
    info: DocumentInfo,
    rules: str,
    kb: "KnowledgeBase | None" = None,
    base: str = DEFAULT_BASE,
) -> list[Claim]:
    """What the text of a rules file would make of a table that a run kept, without its page."""
    from factmill.extractors.tables.extractor import TablesExtractor, TablesSettings
    from factmill.extractors.tables.rules import parse_rules
    from factmill.pages.tables.excerpt import from_excerpt

    # The graph's IRI ends with the version, which row nodes are named by.
    version = info.graph.rpartition("/")[2]
    document = Document(
        "table", info.id, [], version, info.url, info.title, info.lang, info.revision, identity=info.identity
    )
    extractor = TablesExtractor(TablesSettings(annotate=False), Environment(base, kb), parse_rules(rules))
    return extractor.read(from_excerpt(excerpt), document).claims
