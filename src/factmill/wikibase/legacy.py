"""The JSON in which Wikibase stored entities until 2014, rewritten in today's form."""

from collections.abc import Iterable
from typing import Any

_RANKS = ("deprecated", "normal", "preferred")


def modernise(old: dict[str, Any]) -> dict[str, Any]:
    kind, entity_id = _identify(old["entity"])
    claims: dict[str, list[Any]] = {}
    for claim in _listed(old.get("claims")):
        claims.setdefault(f"P{claim['m'][1]}", []).append(_statement(claim))
    return {
        "type": kind,
        "id": entity_id,
        "datatype": old.get("datatype", ""),
        "labels": {code: _term(code, text) for code, text in _pairs(old.get("label"))},
        "descriptions": {code: _term(code, text) for code, text in _pairs(old.get("description"))},
        "aliases": {
            code: [_term(code, text) for text in _listed(texts)] for code, texts in _pairs(old.get("aliases"))
        },
        "sitelinks": {site: _sitelink(link) for site, link in _pairs(old.get("links"))},
        "claims": claims,
    }


def _identify(entity: str | list[Any]) -> tuple[str, str]:
    """The oldest revisions write `q1`, later ones `["item", 1]`."""
    if isinstance(entity, str):
        return ("property" if entity.upper().startswith("P") else "item"), entity.upper()
    kind, number = entity
    return kind, f"{'P' if kind == 'property' else 'Q'}{number}"


def _pairs(mapping: dict[str, Any] | list[Any] | None) -> Iterable[tuple[str, Any]]:
    return mapping.items() if isinstance(mapping, dict) else ()


def _listed(items: dict[str, Any] | list[Any] | None) -> Iterable[Any]:
    """PHP writes a list with gaps as an object."""
    return items.values() if isinstance(items, dict) else items or ()


def _term(language: str, text: str) -> dict[str, str]:
    return {"language": language, "value": text}


def _sitelink(link: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(link, str):
        return {"title": link}
    return {"title": link["name"], "badges": [badge.upper() for badge in _listed(link.get("badges"))]}


def _statement(claim: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": claim.get("g") or "",
        "rank": _RANKS[claim.get("rank", 1)],
        "mainsnak": _snak(claim["m"]),
        "qualifiers": _by_property(claim.get("q")),
        "references": [{"snaks": _by_property(snaks)} for snaks in _listed(claim.get("refs"))],
    }


def _by_property(snaks: list[Any] | None) -> dict[str, list[Any]]:
    grouped: dict[str, list[Any]] = {}
    for snak in _listed(snaks):
        grouped.setdefault(f"P{snak[1]}", []).append(_snak(snak))
    return grouped


def _snak(snak: list[Any]) -> dict[str, Any]:
    if snak[0] != "value":
        return {"snaktype": snak[0]}
    return {"snaktype": "value", "datavalue": {"type": snak[2], "value": snak[3]}}
