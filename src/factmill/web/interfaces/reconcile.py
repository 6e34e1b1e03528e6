"""`/reconcile`: the Reconciliation API 0.2, against the knowledge base."""

from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import APIRouter, HTTPException, Request
from msgspec import Meta, Struct
from starlette.responses import JSONResponse, Response

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key
from factmill.kb.records import ClassInfo, PropertyInfo
from factmill.linking.linker import Linker
from factmill.linking.mention import Choice
from factmill.linking.reconcile import reconcile
from factmill.model.claim import Claim
from factmill.model.iri import compact
from factmill.model.values.terms import value_of
from factmill.model.values.types import Boolean, Date, Number
from factmill.model.values.units import convert
from factmill.model.vocab import RDF
from factmill.web.interfaces import reconcile_previews
from factmill.web.interfaces.describing import EXAMPLE_NAME, FormField, form_route
from factmill.web.interfaces.reconcile_previews import END_OF_ID, iri_or_name
from factmill.web.linking.pool import WithLinker
from factmill.web.naming import descriptions
from factmill.web.requests import Current, Fields

router = APIRouter(prefix="/reconcile", tags=["Reconciliation"])
router.include_router(reconcile_previews.router)

T = TypeVar("T")

BATCH = 50
_MOST_QUERIES = 500
_MOST_EXTENDED = 100_000
_LONGEST_NAME = 2000
"""A longer cell is no name. It matches nothing, and costs the rest of its batch nothing."""
_LARGEST_INT = 2**31
"""OpenRefine keeps only 32 bits of an `int`, so a larger number goes as a `float`."""
_SUGGESTED = 15
_SURE, _LIKELY = 0.9, 0.5
_FIELDS = [
    FormField("queries", "A batch of queries, as JSON.", f'{{"q0": {{"query": "{EXAMPLE_NAME}"}}}}'),
    FormField("extend", 'Properties to fetch, as JSON: `{"ids": [IRI], "properties": [{"id": IRI}]}`.'),
]


class Identified(Struct):
    id: str


Value = str | bool | int | float | Identified


class Constraint(Struct):
    pid: str
    v: Value | list[Value] | None = None


class ReconcileQuery(Struct):
    query: str | int | float | None = None
    type: str | Identified | list[str | Identified] | None = None
    limit: Annotated[int, Meta(ge=0)] | None = None
    type_strict: Literal["any", "should", "all"] | None = None
    properties: list[Constraint] | None = None


class Extension(Struct):
    ids: list[str]
    properties: list[Identified]


@form_route(router, "", _FIELDS)
def reconcile_names(request: Request, graph: Current, fields: Fields, timed: WithLinker) -> Response:
    """With no field, the service's manifest. Give this address to OpenRefine as a standard service."""
    kb = graph.require_kb()
    if fields.get("queries"):
        queries = _decode(fields, "queries", dict[str, ReconcileQuery])
        if len(queries) > _MOST_QUERIES:
            raise HTTPException(413, f"a batch may hold {_MOST_QUERIES} queries")
        return JSONResponse(timed(_batch, queries))
    if fields.get("extend"):
        return JSONResponse(_extend(kb, _decode(fields, "extend", Extension)))
    return JSONResponse(_manifest(kb, str(request.base_url).rstrip("/"), graph.base))


def _decode(fields: Fields, name: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(fields[name], type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise HTTPException(400, f"`{name}` is not as the Reconciliation API has it: {error}") from None


def _manifest(kb: KnowledgeBase, root: str, base: str) -> dict[str, Any]:
    def service(path: str) -> dict[str, str]:
        return {"service_url": f"{root}/reconcile", "service_path": path}

    return {
        "versions": ["0.2"],
        "name": "factmill",
        "identifierSpace": base,
        "schemaSpace": RDF + "type",
        "defaultTypes": _listing(sorted(kb.classes().values(), key=_size, reverse=True)),
        "batchSize": BATCH,
        "view": {"url": root + "/reconcile/view?id={{id}}" + END_OF_ID},
        "preview": {"url": root + "/reconcile/preview?id={{id}}" + END_OF_ID, "width": 400, "height": 120},
        "suggest": {kind: service(f"/suggest/{kind}") for kind in ("entity", "type", "property")},
        "extend": {"propose_properties": service("/properties")},
    }


def _texts(values: Any) -> list[str]:
    listed = values if isinstance(values, list) else [values]
    return [v.id if isinstance(v, Identified) else str(v) for v in listed if v not in (None, "")]


def _batch(linker: Linker, queries: dict[str, ReconcileQuery]) -> dict[str, Any]:
    return {key: {"result": _results(linker, query)} for key, query in queries.items()}


def _results(linker: Linker, query: ReconcileQuery) -> list[dict[str, Any]]:
    kb, name, limit = linker.kb, "".join(_texts(query.query)), min(query.limit or 5, 100)
    if len(name) > _LONGEST_NAME:
        return []
    types = [iri_or_name(one) for one in _texts(query.type)]
    properties: dict[str, list[str]] = {}
    for constraint in query.properties or ():
        properties.setdefault(iri_or_name(constraint.pid), []).extend(_texts(constraint.v))
    choices = reconcile(linker, name, types=types, properties=properties, limit=100)
    if query.type_strict == "all":
        choices = [choice for choice in choices if _classes(kb, choice.iri).issuperset(types)]
    is_sure = _is_sure(kb, name, choices)
    if not choices and types and query.type_strict == "should":
        choices = reconcile(linker, name, properties=properties, limit=limit)
    entities = kb.entities(choice.iri for choice in choices[:limit])
    labels = kb.display_names({iri for e in entities.values() for iri in (e.iri, *e.types)})
    about = descriptions(kb, entities)
    return [
        {
            "id": choice.iri,
            "name": labels[choice.iri],
            "description": about[choice.iri],
            "type": [{"id": iri, "name": labels[iri]} for iri in entities[choice.iri].types],
            "score": round(100 * choice.score, 2),
            "match": is_sure and choice is choices[0],
            "features": [{"id": part, "value": value} for part, value in choice.parts.items()],
        }
        for choice in choices[:limit]
    ]


def _classes(kb: KnowledgeBase, iri: str) -> set[str]:
    return {above for line in kb.ancestors(kb.entities([iri])[iri].types).values() for above in line}


def _is_sure(kb: KnowledgeBase, name: str, choices: list[Choice]) -> bool:
    """OpenRefine takes a match unasked, so fame is not enough: namesakes must lose by type or value."""
    if not choices:
        return False
    best, *others = choices
    agreement = best.parts.get("properties", 0.0)
    bearers = _bearers(kb, name.strip())
    if best.iri not in bearers:
        runner_up = max((other.parts.get("properties", 0.0) for other in others), default=0.0)
        return agreement > max(runner_up, 0.0) and best.score >= _SURE
    namesakes = [other.parts.get("properties", 0.0) for other in others if other.iri in bearers]
    return agreement >= 0 and all(agreement > other for other in namesakes) and best.score >= _LIKELY


def _bearers(kb: KnowledgeBase, name: str) -> set[str]:
    """C, C++ and C# share a key in the knowledge base, but are not one name."""

    def signs(text: str) -> str:
        return text[len(text.rstrip("+#")) :]

    candidates = kb.candidates([name]).get(name, ())
    return {candidate.iri for candidate in candidates if signs(name) in map(signs, candidate.spellings)}


def _extend(kb: KnowledgeBase, wanted: Extension) -> dict[str, Any]:
    if len(wanted.ids) * len(wanted.properties) > _MOST_EXTENDED:
        raise HTTPException(413, f"one request may fetch {_MOST_EXTENDED:,} cells")
    properties = {named.id: iri_or_name(named.id) for named in wanted.properties}
    found = kb.facts(map(iri_or_name, wanted.ids), added=True)
    facts = {
        id: [f for f in found.get(iri_or_name(id), ()) if f.predicate in properties.values()]
        for id in wanted.ids
    }
    objects = {fact.object for own in facts.values() for fact in own if not fact.datatype}
    labels = kb.display_names({*objects, *properties.values()})

    units = {iri: info.unit for iri, info in kb.properties().items() if iri in properties.values()}

    def cells(own: list[Claim], predicate: str) -> list[dict[str, Any]]:
        distinct = {(fact.object, fact.unit): fact for fact in own if fact.predicate == predicate}.values()
        unit = units.get(predicate, "")
        return [
            _cell(f, unit) if f.datatype else {"id": f.object, "name": labels[f.object]} for f in distinct
        ]

    return {
        "meta": [{"id": name, "name": labels[iri]} for name, iri in properties.items()],
        "rows": {
            id: {name: cells(own, iri) for name, iri in properties.items()} for id, own in facts.items()
        },
    }


def _cell(fact: Claim, unit: str) -> dict[str, Any]:
    """A column has its property's usual unit. What a typed cell would distort, as a bare year, is text."""
    value = value_of(fact)
    if isinstance(value, Boolean):
        return {"bool": value.truth}
    if isinstance(value, Number) and value.amount.is_finite():
        if (number := convert(value, unit)) is None:
            return {"str": f"{fact.object} {compact(value.unit)}"}
        if number.amount == number.amount.to_integral_value() and abs(number.amount) < _LARGEST_INT:
            return {"int": int(number.amount)}
        if Decimal(repr(float(number.amount))) == number.amount or number.amount != value.amount:
            return {"float": float(number.amount)}
    if isinstance(value, Date) and value.month and value.day and 0 < value.year < 10_000:
        day = datetime(
            value.year, value.month, value.day, tzinfo=timezone(timedelta(minutes=value.offset or 0))
        )
        return {"date": (day + timedelta(seconds=value.seconds or 0)).isoformat()}
    return {"str": fact.object}


def _size(term: ClassInfo | PropertyInfo) -> int:
    return term.size if isinstance(term, ClassInfo) else term.facts


def _listing(terms: Iterable[ClassInfo | PropertyInfo], limit: int = _SUGGESTED) -> list[dict[str, str]]:
    return [{"id": term.iri, "name": term.label} for term in list(terms)[:limit]]


@router.get("/suggest/{kind}")
def suggest(
    graph: Current, kind: Literal["entity", "type", "property"], prefix: str = "", cursor: int = 0
) -> Any:
    """The entities, classes or properties with a name that starts so, or with that identifier."""
    kb, skipped = graph.require_kb(), min(max(cursor, 0), 1000)
    if kind == "entity":
        named = (match.iri for match in kb.suggest(prefix, limit=skipped + _SUGGESTED))
        found = list(dict.fromkeys([*kb.resolve([iri_or_name(prefix.strip())]).values(), *named]))
        about = descriptions(kb, found[skipped : skipped + _SUGGESTED])
        names = kb.display_names(about)
        return {"result": [{"id": iri, "name": names[iri], "description": about[iri]} for iri in about]}
    terms: list[ClassInfo | PropertyInfo] = [*(kb.classes() if kind == "type" else kb.properties()).values()]
    start, iri = " " + name_key(prefix), iri_or_name(prefix)
    fitting = [
        t for t in terms if start in " " + name_key(t.label) or t.iri == iri or compact(t.iri) == prefix
    ]
    return {"result": _listing(sorted(fitting, key=_size, reverse=True)[skipped:])}


@router.get("/properties")
def propose_properties(graph: Current, type: str = "", limit: int = 50) -> Any:
    """The properties that entities of a class have, the commonest first."""
    kb, wanted = graph.require_kb(), iri_or_name(type)
    known = sorted(kb.properties().values(), key=_size, reverse=True)
    above = kb.ancestors({iri for info in known for iri in info.subject_types})
    used = [info for info in known if not type or any(wanted in above[iri] for iri in info.subject_types)]
    return {"type": type, "properties": _listing(used, max(limit, 0))}
