"""Linking a pasted text, and the slang graph."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request
from markupsafe import Markup
from starlette.responses import Response

from factmill.kb.slang_graph import MAX_DRAWN, slang_graph, to_svg
from factmill.linking.linker import Linker
from factmill.linking.mention import Mention
from factmill.model.errors import FactmillError
from factmill.web.graph import Missing
from factmill.web.linking.pool import WithLinker
from factmill.web.naming import descriptions
from factmill.web.rendering import render
from factmill.web.requests import Current, Fields, linkable
from factmill.web.terms import address

router = APIRouter()

_LISTED = 300


@router.api_route("/link", methods=["GET", "POST"])
def link(request: Request, graph: Current, fields: Fields, timed: WithLinker) -> Response:
    kb, text = graph.require_kb(), linkable(fields.get("text", "").replace("\r\n", "\n"))
    mentions = timed(Linker.link, text, explain=True) if text.strip() else []
    listed = mentions[:_LISTED]
    about = descriptions(kb, {choice.iri for mention in listed for choice in mention.candidates})
    pieces = list(_pieces(text, mentions))
    return render("link.html", request, graph, text=text, pieces=pieces, mentions=listed, about=about)


def _pieces(text: str, mentions: list[Mention]) -> Iterator[tuple[str, Mention | None]]:
    end = 0
    for mention in mentions:
        if mention.start >= end:
            yield text[end : mention.start], None
            yield mention.text, mention
            end = mention.end
    yield text[end:], None


@router.get("/slang")
def slang(
    request: Request, graph: Current, word: str = "", depth: Annotated[int, Query(ge=1, le=5)] = 2
) -> Response:
    if not graph.has_slang:
        raise Missing("the knowledge base holds no slang: build it with --slang CSV")
    try:
        terms, problem = slang_graph(graph.require_kb(), word.strip(), depth), ""
    except FactmillError as error:
        terms, problem = slang_graph(graph.require_kb()), str(error)
    return render(
        "slang.html",
        request,
        graph,
        word=word,
        depth=depth,
        # `to_svg` escapes every text that it draws.
        picture=Markup(to_svg(terms, lambda term: address("/slang", word=term, depth=depth))),
        senses=terms.terms.get(terms.centre, ()),
        left_out=max(0, len(terms.terms) - MAX_DRAWN),
        problem=problem,
    )
