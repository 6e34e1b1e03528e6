"""Why a fact is there: the rule that decided, and each claim for and against it in the place it was read."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from factmill.web.graph import Missing
from factmill.web.pages.dispute import dispute_of
from factmill.web.pages.exhibits import exhibits
from factmill.web.rendering import render
from factmill.web.requests import Indexed, PageNumber, page_offset

router = APIRouter()

_PAGE = 12
"""Claims on each side."""


@router.get("/fact")
def evidence(
    request: Request, graph: Indexed, iri: str, property: str, value: str = "", page: PageNumber = 1
) -> Response:
    index = graph.require_index()
    if (fact := index.find(iri, property, value)) is None:
        raise Missing("the run has no such fact; if it was run again, the value may have changed")
    dispute = dispute_of(index, fact)
    # Excerpts say more than a bare statement does, so they come first.
    supporters = sorted(fact.supporters, key=lambda claim: not claim.excerpt)
    rivals = [claim for side in dispute.lost if side.fact != fact for claim in side.claims]
    longest = max(len(supporters), len(rivals))
    offset = page_offset(request, page, _PAGE, longest)
    sides = [side[offset : offset + _PAGE] for side in (supporters, rivals)]
    named = (claim.unit if claim.datatype else claim.object for side in sides for claim in side)
    return render(
        "fact.html",
        request,
        graph,
        fact=fact,
        dispute=dispute,
        supporting=exhibits(index, sides[0]),
        opposing=exhibits(index, sides[1]),
        opposed=len(rivals),
        labels=graph.labels_for([fact, *dispute.facts], *named),
        page=page,
        has_more=longest > page * _PAGE,
    )
