"""Making, listing and undoing decisions. A script gets the new marks, and a plain form is sent back."""

from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from msgspec.structs import replace
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import JSONResponse, RedirectResponse, Response

from factmill.kb import roles
from factmill.model.claim import Fact
from factmill.model.decision import Decision, Kind
from factmill.model.errors import FactmillError
from factmill.model.values import Term
from factmill.pipeline.review.wording import iris_of, matter
from factmill.project.review import Review
from factmill.report.templating import counted
from factmill.store.applied_decisions import read_applied
from factmill.web.editing.access import ProjectFile
from factmill.web.editing.verdicts import verdicts
from factmill.web.graph import Graph
from factmill.web.index.additions import ENTITIES, AdditionFilter
from factmill.web.pages.additions import filter_of
from factmill.web.pages.dispute import dispute_of
from factmill.web.rendering import page_text, render
from factmill.web.requests import Edits, Indexed, PageNumber, negotiate, own_address, page_offset
from factmill.web.terms import value_key

router = APIRouter()

Form = ImmutableMultiDict[str, str]

_AT_ONCE = 5_000
_PAGE = 100
_RUN_AGAIN = "the project was run again since this page was shown: reload it"


@router.get("/decisions")
def listing(request: Request, graph: Indexed, page: PageNumber = 1) -> Response:
    graph.require_index()
    assert graph.run
    standing = verdicts(graph).standing[::-1]
    offset = page_offset(request, page, _PAGE, len(standing))
    return render(
        "decisions.html",
        request,
        graph,
        decisions=standing[offset : offset + _PAGE],
        lapsed={one.decision.content(): one.lapsed for one in read_applied(graph.run).applied},
        page=page,
        has_more=len(standing) > page * _PAGE,
    )


@router.post("/decide")
def decide(request: Request, project: ProjectFile, graph: Indexed, form: Edits) -> Response:
    """`fact` is a fact's reference, or the IRI of a new entity. Without one, the fields of a filter."""
    try:
        if "undo" in form:
            made, told = [], f"Undid {counted(_undo(project, graph, form.getlist('undo')), 'decision')}."
        else:
            made = _made(Review(project), graph, form)
            told = _told(made)
    except FactmillError as error:
        raise HTTPException(400, str(error)) from None
    if negotiate(request, ("text/html", "application/json")) == "text/html":
        return RedirectResponse(own_address(form.get("back", "")), 303)
    shown = {name: fact for name in form.getlist("shown") if (fact := _shown(graph, name))}
    marks = page_text("marks.html", request, graph, shown=shown, back=own_address(form.get("back", "")))
    return JSONResponse({"made": [decision.id for decision in made], "told": told, "marks": marks})


def _undo(project: Path, graph: Graph, named: Sequence[str]) -> int:
    """What another tab has undone or overruled meanwhile is passed over."""
    standing = {decision.id for decision in verdicts(graph).standing}
    ids = [id for text in named for id in text.split() if id in standing]
    return len(Review(project).undo(*ids)) if ids else 0


def _made(review: Review, graph: Graph, form: Form) -> list[Decision]:
    note, typed = form.get("note", "").strip(), form.get("typed", "").strip()
    match kind := form.get("kind"):
        case "accept" | "reject":
            facts = _named(graph, form["fact"]) if "fact" in form else _filtered(graph, form)
            facts = [_rival(graph, facts[0], form["rival"])] if "rival" in form and facts else facts
            judged: Kind = "accept" if kind == "accept" else "reject"
            wanted = [replace(Decision.on(fact, judged), asked="asked" in form) for fact in facts]
            names = graph.labels({iri for d in wanted for iri in iris_of(d)}, {d.property for d in wanted})
            return review.file.add(replace(d, about=matter(d, names), note=note) for d in wanted)
        case "set" if typed:
            fact = _named(graph, form.get("fact", ""))[0]
            return review.set(fact.subject, fact.predicate, typed, time=fact.scope, note=note)
        case "same" | "different" if typed:
            pair = review.same if kind == "same" else review.different
            return pair(form.get("fact", ""), typed, note=note)
        case "field" if typed or "nothing" in form:
            meant = None if "nothing" in form else typed
            return review.field(form.get("field", ""), meant, source=form.get("field-source", ""), note=note)
    raise HTTPException(400, "the box is empty" if kind else "say what to decide")


def _named(graph: Graph, name: str) -> list[Fact]:
    subject, *rest = name.split(" ", 2)
    if rest:
        found = list(filter(None, [graph.require_index().find(subject, *rest)]))
    else:
        found = graph.additions.facts(AdditionFilter(ENTITIES, subject=subject), _AT_ONCE) if subject else []
    if not found:
        raise HTTPException(409, _RUN_AGAIN)
    return found


def _rival(graph: Graph, fact: Fact, key: str) -> Fact:
    """A value that lost to the fact, as the fact that it would be."""
    for side in dispute_of(graph.require_index(), fact).lost:
        if value_key(side.said) == key:
            return replace(fact, **{name: getattr(side.said, name) for name in (*Term._fields, "scope")})
    raise HTTPException(409, _RUN_AGAIN)


def _shown(graph: Graph, name: str) -> Fact | None:
    """The fact whose mark stands for what is named. For an entity, that is its label."""
    subject, *rest = name.split(" ", 2)
    return graph.require_index().find(subject, *rest or roles.LABELS[:1])


def _filtered(graph: Graph, form: Form) -> list[Fact]:
    """Only those that nobody has judged, so that a sweep overrules no one's closer look."""
    if form.get("version") != graph.version:
        raise HTTPException(409, _RUN_AGAIN)
    chosen = filter_of(form)
    if chosen.view == ENTITIES:
        facts = [f for iri in graph.additions.entities(chosen, _AT_ONCE + 1) for f in _named(graph, iri)]
    else:
        facts = graph.additions.facts(chosen, _AT_ONCE + 1)
    if len(facts) > _AT_ONCE:
        raise HTTPException(
            413,
            f"at most {_AT_ONCE:,} facts are judged at once: narrow the filter, or say what the field means",
        )
    judged = verdicts(graph)
    return [fact for fact in facts if not judged.of(fact)]


def _told(made: Sequence[Decision]) -> str:
    if len(made) == 1:
        return f"Saved: {made[0].kind} {made[0].about}"
    return f"Saved: {made[0].kind} {len(made):,} facts" if made else "That was decided already."
