"""Searching the run and the knowledge base at once."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from fastapi import APIRouter, Request
from starlette.responses import Response

from factmill.kb.names import name_key, typed_iri
from factmill.model.errors import UsageError
from factmill.model.iri import compact
from factmill.project.kb_views import search_kb
from factmill.web.editing.properties import property_names
from factmill.web.graph import Graph
from factmill.web.naming import descriptions
from factmill.web.rendering import render
from factmill.web.requests import Indexed, PageNumber, page_offset

router = APIRouter()

_FOUND = 40
_MOST = 400
"""On all pages together."""
_TABLES = 5
_LONGEST_QUERY = 2000


class SearchHit(NamedTuple):
    iri: str
    label: str
    description: str
    facts: int
    """In the run."""
    in_kb: bool


@router.get("/search")
def search(request: Request, graph: Indexed, q: str = "", page: PageNumber = 1) -> Response:
    query = q.strip()[:_LONGEST_QUERY]
    key = name_key(query)
    found = _find(graph, query) if query else []
    offset = page_offset(request, page, _FOUND, len(found))
    return render(
        "search.html",
        request,
        graph,
        query=query,
        hits=describe(graph, found[offset : offset + _FOUND]),
        total=len(found),
        is_cut=len(found) == _MOST,
        page=page,
        has_more=len(found) > page * _FOUND,
        senses=graph.kb.slang([key]).get(key, ()) if graph.kb else (),
        grids=graph.index.grids(query, "", _TABLES, 0)
        if graph.index and any(map(str.isalnum, query))
        else [],
    )


def _find(graph: Graph, query: str) -> list[str]:
    """An IRI first, then whole names, then parts of names, then whatever is like it."""
    own = graph.index.search(query, _MOST) if graph.index else []
    known = search_kb(graph.kb, query, limit=_MOST) if graph.kb else []
    started = graph.kb.suggest(query, limit=_MOST) if graph.kb else []
    found = [
        *_as_iri(graph, query),
        *(entry.iri for entry, is_exact in own if is_exact),
        *(record["iri"] for record in known if record["match"] in ("exact", "normalised")),
        *(entry.iri for entry, _ in own if not entry.node),
        *(match.iri for match in started),
        *(record["iri"] for record in known if record["match"] != "slang"),
        *(entry.iri for entry, _ in own),
    ]
    return list(dict.fromkeys(found))[:_MOST]


def _as_iri(graph: Graph, query: str) -> list[str]:
    with suppress(UsageError):
        return [iri] if (iri := graph.resolve(typed_iri(query))) else []
    return []


def describe(graph: Graph, iris: Sequence[str]) -> list[SearchHit]:
    entries = graph.index.entries(iris) if graph.index else {}
    about, labels = descriptions(graph.kb, iris) if graph.kb else {}, graph.labels(iris)
    return [
        SearchHit(
            iri, labels[iri], about.get(iri, ""), entries[iri].facts if iri in entries else 0, iri in about
        )
        for iri in iris
    ]


@router.get("/properties")
def properties(graph: Indexed, prefix: str = "") -> list[dict[str, str]]:
    """Completions for a box in which a property is typed: the knowledge base's and the run's."""
    names = property_names(graph)
    typed = prefix.strip().lower()
    found = [iri for iri, name in names.items() if typed in name.lower() or typed in compact(iri).lower()]
    found.sort(key=lambda iri: (not names[iri].lower().startswith(typed), len(names[iri]), iri))
    return [{"value": compact(iri), "label": names[iri]} for iri in found[:_FOUND]]
