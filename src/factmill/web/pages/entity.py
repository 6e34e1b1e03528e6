"""An entity's page: its facts from the run and the knowledge base, what points to it, and its neighbours."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import typed_iri
from factmill.model import values
from factmill.model.claim import Claim, Fact
from factmill.model.errors import UsageError
from factmill.model.iri import compact
from factmill.model.vocab import OWL_SAME_AS
from factmill.web.graph import Graph, Missing
from factmill.web.index.reading import MOST_COUNTED
from factmill.web.pages.dispute import Dispute, gathered
from factmill.web.pages.neighbours import neighbours
from factmill.web.rendering import render
from factmill.web.requests import Indexed, PageNumber, page_offset
from factmill.web.terms import entity_address, is_overruled, is_readable

router = APIRouter()

_VALUES = 6
"""Of each property, until a person asks for all."""
_PROPERTIES = 60
_LINKS = 12
_PAGE = 100
_MERGES = 20
_MEMBERS = 1000
_FIRST = {predicate: n for n, predicate in enumerate((*roles.LABELS, *roles.TYPES, *roles.DESCRIPTIONS))}


class PropertyValues(NamedTuple):
    """The values of one property."""

    predicate: str
    facts: list[Fact]
    known: list[Claim]
    """Those that only the knowledge base has."""
    more: bool

    @property
    def dispute(self) -> Dispute:
        return gathered(self.facts)


@router.get("/entity")
def entity(request: Request, graph: Indexed, iri: str, page: PageNumber = 1) -> Response:
    if (found := _require(graph, iri)) != iri:
        return RedirectResponse(entity_address(found))
    known = _known(graph, iri)
    counts = graph.index.properties_of(iri) if graph.index else {}
    predicates = sorted({*counts, *known}, key=lambda p: (_FIRST.get(p, len(_FIRST)), p not in counts, p))
    shown = predicates[page_offset(request, page, _PROPERTIES, len(predicates)) :][:_PROPERTIES]
    groups = list(map(_brief, _groups(graph, iri, {p: counts.get(p, 0) for p in shown}, known, _VALUES)))
    links, count = _links(graph, iri, _LINKS, 0)
    stated = [value for group in groups for value in _values(group)]
    aliases = graph.index.aliases(iri, _MERGES) if graph.index else []
    labels = graph.labels_for([*stated, *links], iri)
    # Another IRI of the same thing has the same label, which would tell nothing.
    labels |= {s.object: compact(s.object) for s in stated if s.predicate == OWL_SAME_AS and s.object != iri}
    return render(
        "entity.html",
        request,
        graph,
        iri=iri,
        groups=groups,
        links=links,
        link_count=f"{count:,}{'+' * (count >= MOST_COUNTED)}" if count > len(links) else "",
        labels=labels,
        description=_description(graph, iri, stated),
        neighbours=neighbours(
            iri, [s for s in stated if not (isinstance(s, Fact) and is_overruled(s))], links
        ),
        aliases=aliases,
        merges=graph.index.merges([iri, *aliases], _MERGES) if graph.index else [],
        page=page,
        has_more=len(predicates) > page * _PROPERTIES,
    )


@router.get("/values")
def all_values(request: Request, graph: Indexed, iri: str, property: str, page: PageNumber = 1) -> Response:
    counts = graph.index.properties_of(iri) if graph.index else {}
    known = _known(graph, _require(graph, iri))
    count = counts.get(property, 0)
    offset = page_offset(request, page, _PAGE, max(count, len(known.get(property, ()))))
    (group,) = _groups(graph, iri, {property: count}, known, _PAGE, offset)
    labels = graph.labels([iri], [property]) | graph.labels_for(_values(group), iri)
    return render("values.html", request, graph, iri=iri, group=group, labels=labels, page=page)


@router.get("/links")
def all_links(request: Request, graph: Indexed, iri: str, page: PageNumber = 1) -> Response:
    links, count = _links(graph, _require(graph, iri), _PAGE, (page - 1) * _PAGE)
    page_offset(request, page, _PAGE, count)
    labels, has_more = graph.labels_for(links, iri), count > _PAGE * page
    return render(
        "links.html", request, graph, iri=iri, links=links, labels=labels, page=page, has_more=has_more
    )


def _require(graph: Graph, name: str) -> str:
    found = graph.resolve(name)
    with suppress(UsageError):
        found = found or graph.resolve(typed_iri(name))
    if not found:
        raise Missing(f"this graph says nothing about {name}")
    return found


def _known(graph: Graph, iri: str) -> dict[str, list[Claim]]:
    """The knowledge base's facts by property. One that was added from several sources is there once."""
    found = graph.kb.facts([iri], added=True).get(iri, []) if graph.kb else []
    distinct = {(c.predicate, c.object, c.language, c.scope): c for c in found}
    known: dict[str, list[Claim]] = {}
    for claim in sorted(distinct.values(), key=lambda claim: not is_readable(claim.language)):
        known.setdefault(claim.predicate, []).append(claim)
    return known


def _groups(
    graph: Graph, iri: str, counts: dict[str, int], known: dict[str, list[Claim]], limit: int, offset: int = 0
) -> list[PropertyValues]:
    facts: dict[str, list[Fact]] = {predicate: [] for predicate in counts}
    for fact in graph.index.first_facts(iri, counts, limit, offset) if graph.index else ():
        facts[fact.predicate].append(fact)
    groups = []
    for predicate, own in facts.items():
        rest = (claim for claim in known.get(predicate, ()) if not any(_covers(f, claim) for f in own))
        others = list(islice(rest, offset, offset + limit + 1))
        more = max(counts[predicate] - offset, len(others)) > limit
        groups.append(PropertyValues(predicate, own, others[:limit], more))
    return groups


def _brief(group: PropertyValues) -> PropertyValues:
    """Where there are too many values to show, translations are the first to go."""
    facts = [fact for fact in group.facts if fact.rivals or is_readable(fact.language)]
    known = [claim for claim in group.known if is_readable(claim.language)]
    is_shorter = 0 < len(facts) + len(known) < len(_values(group))
    return PropertyValues(group.predicate, facts, known, True) if is_shorter and group.more else group


def _covers(fact: Fact, claim: Claim) -> bool:
    """Whether the knowledge base's value is already on show, as this fact or as one of its rivals."""
    if fact.language != claim.language:
        return False
    if claim.object in (fact.object, *(rival.object for rival in fact.rivals)):
        return True
    return fact.in_kb and values.same(values.value_of(fact), values.value_of(claim))


def _values(group: PropertyValues) -> list[Fact | Claim]:
    return [*group.facts, *group.known]


def _links(graph: Graph, iri: str, limit: int, offset: int) -> tuple[list[Fact | Claim], int]:
    """What points to it: the run's facts, and after them the knowledge base's. Also how many there are."""
    facts, count = graph.index.pointing_to(iri, limit, offset) if graph.index else ([], 0)
    links: list[Fact | Claim] = [*facts]
    if graph.kb and count < MOST_COUNTED + offset:
        holders = graph.kb.backlinks([iri]).get(iri) or _members(graph.kb, iri)
        listed = graph.index.holders(iri, holders) if graph.index and count else set()
        holders = [holder for holder in holders if holder not in listed]
        start = max(0, offset - count)
        for claims in graph.kb.facts(holders[start : start + limit - len(facts)], added=True).values():
            links += [claim for claim in claims if claim.object == iri][:1]
        count += len(holders)
    return links, count


def _members(kb: KnowledgeBase, iri: str) -> list[str]:
    """Of a class. The knowledge base keeps no backlinks for types."""
    if iri not in kb.classes([iri]):
        return []
    entities = kb.entities(islice(kb.members(iri), _MEMBERS))
    return [member for member, entity in entities.items() if iri in entity.types]


def _description(graph: Graph, iri: str, stated: list[Fact | Claim]) -> str:
    known = graph.kb.entities([iri]).get(iri) if graph.kb else None
    described = (s.object for s in stated if s.predicate in roles.DESCRIPTIONS and is_readable(s.language))
    return (known and known.description) or next(described, "")
