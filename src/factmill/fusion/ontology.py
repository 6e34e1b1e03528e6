"""What the claims and the knowledge base say about properties: how many values, and which are the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import groupby, islice, zip_longest
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.fusion.metrics.provenance import LAST_UPDATE
from factmill.fusion.policy.model import Policy
from factmill.fusion.times import UPDATES, updates_table
from factmill.fusion.vocabulary import OPEN_ENDED, names_a_reading
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import NOT_JUDGED
from factmill.kb.records import PropertyInfo
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.vocab import OWL, RDF_TYPE
from factmill.store.claims import ClaimStore, current_batches
from factmill.store.parquet import read_table, write_table

EQUIVALENT = OWL + "equivalentProperty"
_FUNCTIONAL = OWL + "FunctionalProperty"
_ON_PROPERTY = OWL + "onProperty"
_AT_MOST = (OWL + "maxCardinality", OWL + "cardinality")
_AT_LEAST = OWL + "minCardinality"

AUTO, ONE, MANY, USUALLY_ONE = range(4)
"""How many values a property has. With `USUALLY_ONE`, values that one document states together all stay."""

_KB_SEVERAL_SHARE = 0.1
_KB_SEVERAL_NUMBERS = 1 / 3
"""Knowledge bases often hold a number twice, from two dates or sources, so it takes more to make a list."""
_KB_SUBJECTS = 10
_KB_SAMPLE = 300

Triple = tuple[str, str, str]


class Ontology(NamedTuple):
    single: frozenset[str] = frozenset()
    several: frozenset[str] = frozenset()
    renamed: Mapping[str, str] = {}
    """Each property that is read as an equivalent one."""
    in_kb: Mapping[str, int] = {}
    """How many values the knowledge base's facts show a property to have; AUTO if they are too few."""
    forms: Mapping[str, str] = {}
    """What the knowledge base's values of a property are: see `form_of`."""


class PropertySurvey(NamedTuple):
    ontology: Ontology
    sizes: list[int]
    """The number of current claims in each file."""
    spelled: frozenset[str]
    """The properties of the claims, before renaming."""
    updates: list[Path]
    """Files that say when graphs and documents were last updated."""


def survey(
    claims: ClaimStore,
    policy: Policy,
    kb: KnowledgeBase | None,
    engine: Engine,
    folder: Path,
    equivalent: Iterable[tuple[str, str]] = (),
) -> PropertySurvey:
    """Count the claims and gather the axioms among them. `equivalent` adds pairs of properties."""
    scan = partial(_scan, old=pa.array(claims.superseded(), pa.string()))
    targets = [folder / f"updates-{number:05}.parquet" for number in range(len(claims.files))]
    tasks = list(zip_longest(claims.files, claims.document_files[: len(targets)], targets))
    scans = list(engine.map(scan, tasks, label="Surveying"))
    usage: Counter[str] = Counter()
    for found in scans:
        usage.update(found.usage)
    axioms = sorted({axiom for found in scans for axiom in found.axioms})
    pairs = [*equivalent, *((a, b) for a, predicate, b in axioms if predicate == EQUIVALENT)]
    single, several = _cardinalities(axioms)
    known: Counter[str] = Counter()
    described: dict[str, PropertyInfo] = {}
    if kb:
        pairs += [(fact.subject, fact.object) for fact in kb.facts_with(EQUIVALENT)]
        described = kb.properties({*usage, *(name for pair in pairs for name in pair)})
        single |= {iri for iri, info in described.items() if info.functional}
        known.update({iri: info.facts for iri, info in described.items()})
    renamed = _renamings([] if policy.by_graph else pairs, policy, known, usage)
    single, several = ({renamed.get(p, p) for p in names} for names in (single, several))
    used = {iri: info for iri, info in described.items() if info.facts and iri not in OPEN_ENDED}
    in_kb = {iri: _shown_by(kb, info) for iri, info in used.items() if kb}
    forms = {iri: form_of(info.datatype) for iri, info in used.items() if iri not in NOT_JUDGED}
    ontology = Ontology(frozenset(single - several), frozenset(several), renamed, in_kb, forms)
    updates = [target for target, found in zip(targets, scans, strict=True) if found.dated]
    return PropertySurvey(ontology, [found.usage.total() for found in scans], frozenset(usage), updates)


def form_of(datatype: str) -> str:
    """`entity`, `text`, or the kind of a typed value, such as `number`."""
    return (values.kind_of(datatype) or "text") if datatype else "entity"


def _shown_by(kb: KnowledgeBase, info: PropertyInfo) -> int:
    measured = form_of(info.datatype) not in ("entity", "text")
    if measured and names_a_reading(info.iri, info.label):
        return ONE
    most = _KB_SEVERAL_NUMBERS if measured else _KB_SEVERAL_SHARE
    if 1 - info.single_share > most and (info.takes_entities or _several_share(kb, info.iri) > most):
        return MANY
    return ONE if measured else USUALLY_ONE if info.subjects >= _KB_SUBJECTS else AUTO


def _several_share(kb: KnowledgeBase, iri: str) -> float:
    """The share of subjects with values that are more than spellings or roundings of each other."""

    def differ(facts: list[Claim]) -> bool:
        alike = [
            values.value_of(f) for f in facts if (f.language, f.scope) == (facts[0].language, facts[0].scope)
        ]
        return not all(values.agree(value, alike[0], values.ROUGH, iri) for value in alike[1:])

    subjects = islice(groupby(kb.facts_with(iri), lambda fact: fact.subject), _KB_SAMPLE)
    return fmean([differ(list(facts)) for _, facts in subjects] or [0])


class _Scan(NamedTuple):
    usage: Counter[str]
    axioms: list[Triple]
    dated: bool


def _scan(task: tuple[Path, Path | None, Path], old: pa.Array) -> _Scan:
    """Also saves when the file's graphs and documents were last updated, if that is known of any."""
    file, documents, target = task
    usage: Counter[str] = Counter()
    axioms: list[Triple] = []
    updates = [UPDATES.empty_table()]
    wanted = pa.array([EQUIVALENT, _ON_PROPERTY, _AT_LEAST, *_AT_MOST])
    for batch in current_batches(file, old, ["subject", "predicate", "object"]):
        counts = pc.value_counts(batch["predicate"])
        usage.update(dict(zip(*(column.to_pylist() for column in counts.flatten()), strict=True)))
        found = batch.filter(
            pc.or_(pc.is_in(batch["predicate"], wanted), pc.equal(batch["object"], _FUNCTIONAL))
        )
        axioms += zip(*(found[name].to_pylist() for name in ("subject", "predicate", "object")), strict=True)
        if usage[LAST_UPDATE]:
            found = batch.filter(pc.equal(batch["predicate"], LAST_UPDATE))
            updates.append(updates_table(found["subject"], found["object"]))
    if documents:
        updates.append(updates_table(*read_table(documents, ["key", "date"]).columns))
    if dated := any(map(len, updates)):
        write_table(pa.concat_tables(updates), target)
    return _Scan(usage, axioms, dated)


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
