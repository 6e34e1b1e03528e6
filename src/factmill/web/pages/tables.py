"""Tables as they were read, and mapping their headers."""

from collections import Counter
from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from factmill.model.errors import FactmillError
from factmill.model.vocab import RDFS_LABEL
from factmill.web.editing.access import require_editor
from factmill.web.editing.drafts import saving
from factmill.web.editing.trial import LOST
from factmill.web.graph import Graph, Missing
from factmill.web.pages.excerpts import whole_grid
from factmill.web.pages.mapping import DATATYPE_NAMES, TableMapping
from factmill.web.rendering import download, render
from factmill.web.requests import Edits, Indexed, PageNumber, page_offset

router = APIRouter()

_PAGE = 40
_TRIPLES = 200

Cell = Annotated[str, Query(pattern=r"^([0-9]{1,9},[0-9]{1,9})?$")]


@router.get("/tables")
def tables(request: Request, graph: Indexed, q: str = "", show: str = "", page: PageNumber = 1) -> Response:
    index = graph.require_index()
    total = index.count_grids(q, show)
    grids, has_more = (
        index.grids(q, show, _PAGE, page_offset(request, page, _PAGE, total)),
        total > page * _PAGE,
    )
    return render(
        "tables.html", request, graph, grids=grids, filter=q, show=show, page=page, has_more=has_more
    )


@router.api_route("/table", methods=["GET", "POST"])
def table(
    request: Request, graph: Indexed, fields: Edits, document: str, key: str, cell: Cell = ""
) -> Response:
    is_saving, problem = "save" in fields, ""
    if is_saving:
        require_editor(request, graph)
    with saving(graph) if is_saving else nullcontext():
        mapping = _open(graph, document, key)
        try:
            mapping.edit(fields)
            if is_saving:
                mapping.rules.save()
        except FactmillError as error:
            problem = str(error)
    if "download" in fields and not problem:
        return download(mapping.draft.name.rpartition("/")[2], mapping.draft.text)
    columns, claims, has_rules = mapping.preview()
    shown = sorted(claims, key=lambda pair: pair[0].predicate not in mapping.chosen)[:_TRIPLES]
    properties = {c.property for c in columns} | {s.property for c in columns for s in c.suggestions}
    named = {claim.subject: claim.object for claim, _ in claims if claim.predicate == RDFS_LABEL}
    row, _, col = cell.partition(",")
    return render(
        "table.html",
        request,
        graph,
        mapping=mapping,
        columns=columns,
        by_position={column.position: column for column in columns},
        grid=whole_grid(mapping.excerpt, (int(row), int(col)) if cell else None),
        triples=shown,
        fates=Counter(fate for _, fate in claims),
        lost=LOST,
        has_rules=has_rules,
        was_saved=is_saving and not problem,
        typed=fields if problem else {},
        labels=graph.labels([], properties - {""}) | graph.labels_for([claim for claim, _ in shown]) | named,
        datatypes=DATATYPE_NAMES,
        problem=problem,
    )


def _open(graph: Graph, document: str, key: str) -> TableMapping:
    index = graph.require_index()
    excerpt = index.excerpt(document, key)
    if not excerpt or "reading" not in excerpt:
        raise Missing("the run has no such table; if it was run again, its page may have changed")
    return TableMapping(graph, excerpt, index.documents([document])[document])
