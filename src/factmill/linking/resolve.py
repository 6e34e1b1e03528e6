"""Which entity a name means where it stands alone: in a cell, a field or a value. Everyone asks here."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar
from urllib.parse import unquote

from msgspec.structs import replace

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import short_name
from factmill.kb.records import Entity, NameKind
from factmill.linking import lookup, qualifiers
from factmill.linking.lookup import Bearer
from factmill.linking.property_use import PropertyUse
from factmill.model.iri import dbpedia_iri
from factmill.model.values import without_suffix
from factmill.model.values.keys import FIRST_PART, WHOLE, name_key, signs_differ

SURE = 0.75
"""The score from which `choose` takes a candidate: three times as likely as all else together."""

_BY_KIND = {NameKind.LABEL: 1.0, NameKind.SHORT: 0.25, NameKind.REDIRECT: 0.1, NameKind.ALIAS: 0.1}
_PRIOR_FACTS = 6
"""Popularity counts as much as this many facts in which the property takes one of the namesakes."""
_TOLD_APART = 300
"""The odds that a qualifier gives a namesake. A link to a neighbour gives their square root."""
_MOST_COMPARED = 8
_RESPELLED = 0.95
_UNTYPED = 0.9
_REDIRECT = 0.85
_SIMILAR = 0.7
"""Below `SURE`: a name that is only similar needs other evidence, which a caller may have."""
_LONGEST_CODE = 3


class Hyperlink(Protocol):
    """As `pages` reads them. `title` and `lang` are those of the wiki page that it leads to, if any."""

    @property
    def href(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def lang(self) -> str: ...


L = TypeVar("L", bound=Hyperlink)


class Query(NamedTuple):
    """A name, and what its source says around it."""

    text: str
    link: Hyperlink | None = None
    """The link on this name, not one on a flag or a note beside it."""
    keys: Sequence[tuple[str, str]] = ()
    """Pairs of an identifying property and its value, such as an ISBN."""
    neighbours: Collection[str] = ()
    """Entities of the same record, its subject above all."""
    context: Collection[str] = ()
    """The folded words of the same record, which may tell `Albany, Georgia` from its namesakes."""


class Resolved(NamedTuple):
    iri: str
    score: float
    """About the probability that it is meant. What a name's scores leave of 1 is "none of these"."""
    by: str
    """`link`, `key`, `name` or `similar name`."""


def choose(candidates: Sequence[Resolved]) -> Resolved | None:
    """The first of a name's candidates, unless there is real doubt. Then the text should stay text."""
    return candidates[0] if candidates and candidates[0].score >= SURE else None


class Resolver:
    """Get one from `resolver(kb)`, so that all share what it has read."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.use = PropertyUse(kb)

    def linked(self, links: Iterable[L]) -> dict[L, str]:
        """The entity that each link leads to, where the knowledge base has it."""
        addresses = {link: dbpedia_iri(link.title, link.lang) if link.title else link.href for link in links}
        known = self.kb.resolve(addresses.values())
        return {link: known[address] for link, address in addresses.items() if address in known}

    def resolve(
        self, names: Iterable[str | Query], *, classes: Collection[str] = (), property: str = ""
    ) -> list[Resolved | None]:
        """The entity of each name, or None."""
        return list(map(choose, self.candidates(names, classes=classes, property=property)))

    def candidates(
        self,
        names: Iterable[str | Query],
        *,
        classes: Collection[str] = (),
        property: str = "",
        similar: bool = False,
    ) -> list[list[Resolved]]:
        """For each name its candidates, best first. A link or a key outranks every namesake.

        Namesakes that are known to be of none of `classes` are left out. `property` is the one whose values
        the names are: it suggests classes, and favours the entities that it already takes. With `similar`,
        a name that nothing bears also gets near misses.
        """
        queries = [Query(name) if isinstance(name, str) else name for name in names]
        links = self.linked(query.link for query in queries if query.link)
        stated = [self._stated(query, links) for query in queries]
        texts = [_name(query) for query in queries]
        wanted = dict.fromkeys(text for text, known in zip(texts, stated, strict=True) if not known)
        bearers = self._bearers(wanted, property, similar)
        entities = self.kb.entities(iri for found in bearers.values() for iri in found)
        fit = self._fit(entities, classes, property)
        return [
            known or self._ranked(query, bearers.get(text, {}), entities, fit, property)
            for query, text, known in zip(queries, texts, stated, strict=True)
        ]

    def _stated(self, query: Query, links: dict[Hyperlink, str]) -> list[Resolved]:
        if query.link and query.link in links:
            return [Resolved(links[query.link], 1.0, "link")]
        holders = sorted({iri for key in query.keys if (iri := self.use.holder(*key))})
        return [Resolved(iri, 1 / len(holders), "key") for iri in holders]

    def _bearers(self, texts: Collection[str], property: str, similar: bool) -> lookup.Bearers:
        found = lookup.exact(self.kb, texts)
        if property:
            for text, bearer in self._shortened(texts, property):
                own = found.get(text, {})
                if bearer.candidate.kind == NameKind.LABEL:
                    # Among languages, `English` is short for `English language` and no alias of England.
                    own = {iri: one for iri, one in own.items() if one.candidate.kind != NameKind.ALIAS}
                found[text] = own | {bearer.candidate.iri: own.get(bearer.candidate.iri, bearer)}
        return found | lookup.similar(self.kb, (t for t in texts if t not in found)) if similar else found

    def _shortened(self, texts: Collection[str], property: str) -> Iterable[tuple[str, Bearer]]:
        """Labels that run on into the property's usual ending, or a qualifier that only their IRI shows."""
        keys = {text: name_key(without_suffix(text)) for text in texts}
        extending = {key for key, name in self.kb.lookup(keys.values()).items() if name.extends}
        holding = self.kb.containing({key.rpartition(" ")[2] for key in extending})
        for text, key in keys.items():
            held = holding.get(key.rpartition(" ")[2], ()) if key in extending else ()
            names = self.kb.lookup(other for other in held if other.startswith(key + " "))
            for other, candidate in ((k, c) for k, name in names.items() for c in name.candidates[:3]):
                title = unquote(candidate.iri.rpartition("/")[2]).replace("_", " ")
                if all(signs_differ(text, name) for name in candidate.spellings):
                    continue
                if name_key(short_name(title)) == key:
                    yield text, Bearer(replace(candidate, kind=NameKind.SHORT), key)
                elif other[len(key) + 1 :] in self.use.usual_endings(property):
                    yield text, Bearer(candidate, key)

    def _fit(self, entities: dict[str, Entity], classes: Collection[str], property: str) -> dict[str, float]:
        """How far its classes allow each entity. Those that they rule out are missing."""
        wanted = frozenset(classes) or self.use.classes(property)
        if not wanted:
            return dict.fromkeys(entities, 1.0)
        above = self.kb.classes_of(entities)
        fit = {iri: 1.0 if own else _UNTYPED for iri, own in above.items() if not own or wanted & set(own)}
        if not classes:
            misfits = [iri for iri, entity in entities.items() if iri not in fit and entity.in_links]
            fit |= {iri: 1.0 for iri, times in self.use.times_taken(property, misfits).items() if times}
        return fit

    def _ranked(
        self,
        query: Query,
        bearers: dict[str, Bearer],
        entities: dict[str, Entity],
        fit: dict[str, float],
        property: str,
    ) -> list[Resolved]:
        """A score is the share among the namesakes, times the belief that the text names it at all."""
        usable = [b for iri, b in bearers.items() if iri in fit and b.part <= FIRST_PART]
        usable = [b for b in usable if b.part == WHOLE] or usable
        beliefs, odds = {}, {}
        for bearer in usable:
            entity = entities[bearer.candidate.iri]
            belief, told_apart = self._belief(query, bearer, entity)
            if belief:
                beliefs[entity.iri] = belief * fit[bearer.candidate.iri]
                odds[entity.iri] = told_apart * beliefs[entity.iri]
        shares = dict.fromkeys(beliefs, 1.0)
        if len(beliefs) > 1:
            priors = self._priors([bearers[iri] for iri in beliefs], property)
            shares = _shares({iri: prior * odds[iri] for iri, prior in priors.items()})
        found = [
            Resolved(iri, share * beliefs[iri], "name" if bearers[iri].likeness == 1 else "similar name")
            for iri, share in shares.items()
        ]
        return sorted(found, key=lambda one: (-one.score, one.iri))

    def _priors(self, bearers: list[Bearer], property: str) -> dict[str, float]:
        candidates = [bearer.candidate for bearer in bearers]
        shares = _shares(
            {c.iri: (_BY_KIND.get(c.kind, 0.0) + c.count) * (1 + max(c.popularity, 0)) for c in candidates}
        )
        likeliest = sorted(shares, key=lambda iri: -shares[iri])[:_MOST_COMPARED] if property else []
        taken = self.use.times_taken(property, likeliest)
        return {iri: _PRIOR_FACTS * share + taken.get(iri, 0.0) for iri, share in shares.items()}

    def _belief(self, query: Query, bearer: Bearer, entity: Entity) -> tuple[float, float]:
        """How surely the text is a name of the entity, and the odds that the record gives it over others."""
        text, candidate = _name(query), bearer.candidate
        belief = _name_belief(text, bearer)
        if query.link and query.link.title:
            belief *= _link_belief(query.link, bearer, entity)
        if not belief:
            return 0.0, 0.0
        odds = 1.0
        if bearer.key != name_key(text) and (bearer.part == FIRST_PART or without_suffix(text) != text):
            agreement = qualifiers.agreement(self.kb, entity, text)
            belief *= agreement
            odds = _TOLD_APART if agreement == qualifiers.CONFIRMED else 1.0
        elif query.context and candidate.kind == NameKind.SHORT:
            own = qualifiers.own_qualifier(entity)
            odds = _TOLD_APART if own and own.issubset(query.context) else 1.0
        if query.neighbours and self._is_beside(entity, query.neighbours):
            odds *= math.sqrt(_TOLD_APART)
        return belief, odds

    def _is_beside(self, entity: Entity, neighbours: Collection[str]) -> bool:
        return any(
            entity.iri in other.links or other.iri in entity.links
            for other in self.kb.entities(neighbours).values()
        )


@lru_cache(maxsize=4)
def resolver(kb: KnowledgeBase) -> Resolver:
    return Resolver(kb)


def _name(query: Query) -> str:
    """The title of a wiki page says more than the text of the link to it."""
    return (query.link and query.link.title) or query.text.strip()


def _name_belief(text: str, bearer: Bearer) -> float:
    candidate = bearer.candidate
    if bearer.likeness < 1:
        return _SIMILAR * bearer.likeness
    is_code = len(text) <= _LONGEST_CODE or not any(map(str.isalpha, text))
    if is_code and (text not in candidate.spellings or text.isdigit()):
        return _SIMILAR if candidate.kind <= NameKind.SHORT else 0.0
    if candidate.kind == NameKind.ANCHOR:
        return candidate.count / (candidate.count + 2)
    return 1.0 if bearer.part != WHOLE or bearer.key == name_key(without_suffix(text)) else _RESPELLED


def _link_belief(link: Hyperlink, bearer: Bearer, entity: Entity) -> float:
    """The link leads to a page that the KB lacks. An entity with another page is meant only by a redirect."""
    namespace = dbpedia_iri("X", link.lang)[:-1]
    pages = [
        iri.removeprefix(namespace) for iri in (entity.iri, *entity.same_as) if iri.startswith(namespace)
    ]
    if not pages:
        return 1.0
    short = name_key(short_name(link.title))
    is_a_namesake = any(name_key(short_name(unquote(page).replace("_", " "))) == short for page in pages)
    is_its_name = link.title in bearer.candidate.spellings and bearer.candidate.kind != NameKind.SHORT
    return _REDIRECT if is_its_name and not is_a_namesake else 0.0


def _shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values()) or 1.0
    return {iri: weight / total for iri, weight in weights.items()}
