"""The front page: what the run added, each thing beside its evidence, to be judged."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Request
from starlette.responses import Response

from factmill.model.claim import Fact
from factmill.model.vocab import RDFS_LABEL
from factmill.project.review import Review
from factmill.web.graph import Graph, Missing
from factmill.web.index.additions import CHANGES, ENTITIES, FACTS, ORDERS, AdditionFilter, group_key
from factmill.web.pages.dispute import Dispute, gathered
from factmill.web.pages.exhibits import Exhibit, best_claim, exhibits
from factmill.web.pages.overview import kb_overview
from factmill.web.rendering import render
from factmill.web.requests import Fields, Indexed, PageNumber, page_offset

router = APIRouter()

_PAGE = 25
_GROUPS = 50
_OF_AN_ENTITY = 8
_NAMES = {"class": "class_iri", "property": "property", "source": "source"}
"""A filter's fields, by their names in an address."""


class Card(NamedTuple):
    fact: Fact
    exhibit: Exhibit | None
    group: int
    alike: int
    """How many facts its group has."""
    others: Sequence[Fact] = ()
    """For a new entity, whose `fact` is its name: some of its other facts."""

    @property
    def dispute(self) -> Dispute:
        return gathered([self.fact])


def filter_of(fields: Mapping[str, str]) -> AdditionFilter:
    """Confidence is given in percent."""
    if (view := fields.get("view") or FACTS) not in (FACTS, ENTITIES, CHANGES):
        raise HTTPException(400, f"view is {FACTS}, {ENTITIES} or {CHANGES}")
    try:
        group = int(fields.get("group") or 0) % 2**63
        least, most = float(fields.get("least") or 0), float(fields.get("most") or 100)
    except ValueError:
        raise HTTPException(400, "least, most and group are numbers") from None
    named = {field: fields.get(name, "") for name, field in _NAMES.items()}
    return AdditionFilter(view, **named, group=group, least=least / 100, most=most / 100)


def _chosen(fields: Fields) -> AdditionFilter:
    return filter_of(fields)


Chosen = Annotated[AdditionFilter, Depends(_chosen)]


@router.get("/")
def additions(
    request: Request, graph: Indexed, chosen: Chosen, order: str = "", page: PageNumber = 1
) -> Response:
    if not graph.run:
        return kb_overview(request, graph)
    order = order or ("sure" if chosen.view == CHANGES else "doubtful")
    if order not in ORDERS:
        raise HTTPException(400, f"order is one of {', '.join(ORDERS)}")
    total = graph.additions.count(chosen)
    offset = page_offset(request, page, _PAGE, total)
    if chosen.view == ENTITIES:
        cards = _entity_cards(graph, graph.additions.entities(chosen, _PAGE, offset, order))
    else:
        cards = _cards(graph, graph.additions.facts(chosen, _PAGE, offset, order), chosen.view)
    group = graph.additions.groups(chosen, 1) if chosen.group else []
    frame = _frame(request, graph, chosen, _facts(cards))
    frame["labels"] |= graph.labels([], [one.reader.property for one in group])
    return render(
        "additions.html",
        request,
        graph,
        **frame,
        cards=cards,
        total=total,
        order=order,
        group=group[0] if group else None,
        page=page,
        has_more=total > page * _PAGE,
    )


@router.get("/groups")
def groups(request: Request, graph: Indexed, chosen: Chosen, page: PageNumber = 1) -> Response:
    total = graph.additions.count_groups(chosen)
    found = graph.additions.groups(chosen, _GROUPS, page_offset(request, page, _GROUPS, total))
    samples = {one.key: graph.additions.facts(chosen._replace(group=one.key), 3) for one in found}
    frame = _frame(request, graph, chosen, [fact for own in samples.values() for fact in own])
    has_more = total > page * _GROUPS
    return render(
        "groups.html", request, graph, **frame, groups=found, samples=samples, page=page, has_more=has_more
    )


@router.get("/queue")
def queue(request: Request, graph: Indexed) -> Response:
    if not graph.project_file:
        raise Missing("the queue needs the run's project file, which holds the decisions")
    facts = [question.fact for question in Review(graph.project_file).queue().questions(_PAGE)]
    cards = _cards(graph, facts, FACTS)
    return render("queue.html", request, graph, cards=cards, labels=graph.labels_for(facts))


def _frame(request: Request, graph: Graph, chosen: AdditionFilter, facts: Sequence[Fact]) -> dict[str, Any]:
    """What the filter's form needs, and labels for it and for the facts."""
    options = {name: graph.additions.options(chosen, field) for name, field in _NAMES.items()}
    for name, field in _NAMES.items():
        if value := getattr(chosen, field):
            options[name].setdefault(value, 0)
    kept = ("view", *_NAMES, "group", "least", "most", "order")
    return {
        "chosen": chosen,
        "options": options,
        "asked": {name: request.query_params[name] for name in kept if request.query_params.get(name)},
        "labels": graph.labels(options["class"], options["property"]) | graph.labels_for(facts),
    }


def _cards(graph: Graph, facts: Sequence[Fact], view: str) -> list[Card]:
    supported = [fact for fact in facts if fact.supporters]
    shown = iter(exhibits(graph.require_index(), list(map(best_claim, supported)), rows=1))
    cards = []
    for fact in facts:
        if not fact.supporters:
            cards.append(Card(fact, None, 0, 0))
            continue
        first = fact.supporters[0]
        key = group_key(first.extractor, first.source, fact.predicate, first.rule)
        cards.append(Card(fact, next(shown), key, graph.additions.count(AdditionFilter(view, group=key))))
    return cards


def _entity_cards(graph: Graph, iris: Sequence[str]) -> list[Card]:
    owned = [graph.additions.facts(AdditionFilter(subject=iri), _OF_AN_ENTITY, order="sure") for iri in iris]
    names = [graph.additions.facts(AdditionFilter(property=RDFS_LABEL, subject=iri), 1)[0] for iri in iris]
    return [
        card._replace(others=[fact for fact in own if fact != card.fact])
        for card, own in zip(_cards(graph, names, ENTITIES), owned, strict=True)
    ]


def _facts(cards: Sequence[Card]) -> list[Fact]:
    return [fact for card in cards for fact in (card.fact, *card.others)]
