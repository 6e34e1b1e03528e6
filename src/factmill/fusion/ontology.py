"""What the claims and the knowledge base say about properties: how many values, and which are the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.fusion.policy.model import Policy
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.model.iri import expand
from factmill.model.vocab import OWL, RDF_TYPE
from factmill.store.claims import ClaimStore, current_batches

EQUIVALENT = OWL + "equivalentProperty"
_FUNCTIONAL = OWL + "FunctionalProperty"
_ON_PROPERTY = OWL + "onProperty"
_AT_MOST = (OWL + "maxCardinality", OWL + "cardinality")
_AT_LEAST = OWL + "minCardinality"

_LISTS = (
    "rdfs:seeAlso rdfs:subPropertyOf rdfs:domain rdfs:range rdfs:member owl:equivalentClass "
    "owl:equivalentProperty owl:differentFrom owl:disjointWith skos:exactMatch skos:closeMatch skos:broader "
    "skos:narrower skos:related dct:subject dct:references schema:sameAs schema:mentions foaf:knows "
    "foaf:page foaf:isPrimaryTopicOf dbo:wikiPageWikiLink dbo:wikiPageExternalLink prov:wasDerivedFrom"
)
OPEN_ENDED = frozenset(
    {*roles.TYPES, *roles.SUBCLASSES, *roles.IDENTITY, *roles.ALIASES, *map(expand, _LISTS.split())}
)
"""Properties of common vocabularies where one value never tells against another."""

Triple = tuple[str, str, str]


class Ontology(NamedTuple):
    single: frozenset[str] = frozenset()
    several: frozenset[str] = frozenset()
    renamed: Mapping[str, str] = {}
    """Each property that is read as an equivalent one."""


class Survey(NamedTuple):
    ontology: Ontology
    sizes: list[int]
    """The number of current claims in each file."""
    spelled: frozenset[str]
    """The properties of the claims, before renaming."""


def survey(
    claims: ClaimStore,
    policy: Policy,
    kb: KnowledgeBase | None,
    engine: Engine,
    equivalent: Iterable[tuple[str, str]] = (),
) -> Survey:
    """Count the claims and gather the axioms among them. `equivalent` adds pairs of properties."""
    scan = partial(_scan, old=pa.array(claims.superseded(), pa.string()))
    scans = list(engine.map(scan, claims.files, label="Surveying"))
    usage: Counter[str] = Counter()
    for counts, _ in scans:
        usage.update(counts)
    axioms = sorted({axiom for _, found in scans for axiom in found})
    pairs = [*equivalent, *((a, b) for a, predicate, b in axioms if predicate == EQUIVALENT)]
    single, several = _cardinalities(axioms)
    known: Counter[str] = Counter()
    if kb:
        pairs += [(fact.subject, fact.object) for fact in kb.facts_with(EQUIVALENT)]
        described = kb.properties({*usage, *(name for pair in pairs for name in pair)})
        single |= {iri for iri, info in described.items() if info.functional}
        known.update({iri: info.facts for iri, info in described.items()})
    renamed = _renamings([] if policy.by_graph else pairs, policy, known, usage)
    single, several = ({renamed.get(p, p) for p in names} for names in (single, several))
    ontology = Ontology(frozenset(single - several), frozenset(several), renamed)
    return Survey(ontology, [counts.total() for counts, _ in scans], frozenset(usage))


def _scan(file: Path, old: pa.Array) -> tuple[Counter[str], list[Triple]]:
    usage: Counter[str] = Counter()
    axioms: list[Triple] = []
    wanted = pa.array([EQUIVALENT, _ON_PROPERTY, _AT_LEAST, *_AT_MOST])
    for batch in current_batches(file, old, ["subject", "predicate", "object"]):
        counts = pc.value_counts(batch["predicate"])
        usage.update(dict(zip(*(column.to_pylist() for column in counts.flatten()), strict=True)))
        found = batch.filter(
            pc.or_(pc.is_in(batch["predicate"], wanted), pc.equal(batch["object"], _FUNCTIONAL))
        )
        axioms += zip(*(found[name].to_pylist() for name in ("subject", "predicate", "object")), strict=True)
    return usage, axioms


def _cardinalities(axioms: list[Triple]) -> tuple[set[str], set[str]]:
    """A restriction on any class is taken to hold for the property as a whole."""
    restricted = {node: iri for node, predicate, iri in axioms if predicate == _ON_PROPERTY}
    bounds = [(restricted[s], p, int(o)) for s, p, o in axioms if s in restricted and o.isdecimal()]
    single = {s for s, p, o in axioms if (p, o) == (RDF_TYPE, _FUNCTIONAL)}
    single |= {iri for iri, predicate, bound in bounds if predicate in _AT_MOST and bound == 1}
    return single, {iri for iri, _, bound in bounds if bound > 1}


def _renamings(
    pairs: list[tuple[str, str]], policy: Policy, known: Counter[str], usage: Counter[str]
) -> dict[str, str]:
    """Of equivalent properties, the policy's stays, else the knowledge base's, else the most used."""
    edges = defaultdict(list)
    for a, b in [*pairs, *policy.equivalent.items()]:
        edges[a].append(b)
        edges[b].append(a)
    targets = set(policy.equivalent.values()) - set(policy.equivalent)
    ruled = {rule.property for rule in policy.rules}
    chosen: dict[str, str] = {}
    for iri in sorted(edges):
        if iri not in chosen:
            group = roles.reachable([iri], edges)
            best = min(group, key=lambda p: (p not in targets, p not in ruled, -known[p], -usage[p], p))
            chosen |= dict.fromkeys(group, best)
    return {iri: best for iri, best in chosen.items() if iri != best}
