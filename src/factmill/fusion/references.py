"""A bucket's claims set against what is known to be true: the knowledge base, and gold.

The knowledge base gives a claim its standing and a verdict. Gold gives only a verdict, which comes first.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.fusion.arrays import Array, firsts, group_ids, numbered
from factmill.fusion.bucket import (
    DIFFERENT,
    EARLIER,
    LATER,
    RIGHT,
    UNDATED,
    UNJUDGED,
    UNOPPOSED,
    WRONG,
    parsed,
)
from factmill.fusion.gold import Facts, by_property
from factmill.fusion.gold_agreement import agrees
from factmill.fusion.metrics.indicators import iso
from factmill.fusion.vocabulary import OPEN_ENDED
from factmill.kb import roles
from factmill.kb.interface import SOURCE, KnowledgeBase
from factmill.kb.known import NOT_JUDGED, Known
from factmill.kb.records import ADDED
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.period import has_ended, is_later, overlap, recency
from factmill.model.values import Number, Resource, Tolerance, Value
from factmill.model.vocab import OWL, XSD_DOUBLE

KB_GRAPH = "urn:factmill:kb"
_THING = OWL + "Thing"
_KB_BATCH = 2_000
_DRIFT = Tolerance(relative=0.5)
"""How far a number may have moved since the KB's date. Further off, it is some other number."""


def kb_facts(claims: pa.Table, kb: KnowledgeBase, also: Collection[str] = ()) -> Facts:
    """What the KB has on the claims' subjects and properties, and on the properties in `also`."""
    found = list(_facts_on(claims, also, kb, node=False))
    # Rows are many, and a knowledge base has them only from `kb add`.
    if kb.info.counts.get("added facts"):
        found += _facts_on(claims, (), kb, node=True)
    return by_property(found)


def _facts_on(claims: pa.Table, also: Collection[str], kb: KnowledgeBase, *, node: bool) -> Iterator[Claim]:
    asked = claims.select(["subject", "predicate", "object"]).filter(pc.equal(claims["node"], node))
    typed: dict[str, set[tuple[str, str]]] = defaultdict(set)
    types = asked.filter(pc.is_in(asked["predicate"], pa.array(roles.TYPES)))
    for subject, predicate, name in zip(*types.to_pydict().values(), strict=True):
        typed[subject].add((predicate, name))
    asked = asked.group_by("subject", use_threads=False).aggregate([("predicate", "distinct")])
    for batch in asked.to_batches(_KB_BATCH):
        wanted = dict(zip(batch["subject"].to_pylist(), batch["predicate_distinct"].to_pylist(), strict=True))
        for subject, facts in kb.facts(wanted, added=True).items():
            predicates = {*wanted[subject], *also}
            if subject in typed:
                facts = [*facts, *_implied_types(facts, typed[subject], kb)]
            yield from (
                structs.replace(fact, subject=subject, source=SOURCE, graph=KB_GRAPH, node=node)
                for fact in facts
                if fact.predicate in predicates
            )


def _implied_types(
    facts: Sequence[Claim], claimed: Collection[tuple[str, str]], kb: KnowledgeBase
) -> Iterator[Claim]:
    """Those of the claimed pairs of a property and a class that follow from an entity's types in the KB."""
    stated = sorted((f for f in facts if f.predicate in roles.TYPES), key=lambda f: f.dataset == ADDED)
    missing = sorted(set(claimed) - {(fact.predicate, fact.object) for fact in stated})
    if not stated or not missing:
        return
    above, written = kb.ancestors(fact.object for fact in stated), kb.resolve(name for _, name in missing)
    for predicate, name in missing:
        wanted = written.get(name, name)
        if fact := next((f for f in stated if wanted in (*above[f.object], _THING)), None):
            yield structs.replace(fact, predicate=predicate, object=wanted)


class Case(NamedTuple):
    """What some claims say, and what is known on that subject and property in their language."""

    value: Value
    scope: str
    updated: float
    known: Known


class Finding(NamedTuple):
    standing: int = UNOPPOSED
    verdict: int = UNJUDGED
    same: Claim | None = None
    """The known fact that says the same."""


@dataclass
class ReferenceComparison:
    """Each distinct thing that the claims say is one case, and is looked at once."""

    cases: list[Case]
    case: Array
    """For each row, a position in `cases`, or -1 where nothing is known."""

    def by_row(self, numbers: Sequence[int], otherwise: int) -> Array:
        return np.array([*numbers, otherwise], np.int64)[self.case]


def covered_rows(claims: pa.Table, slot: Array, facts: Facts) -> Array:
    """The rows on whose subject and property there are facts."""
    if not facts:
        return slot[:0]
    first = firsts(slot)
    pairs = zip(*(claims[name].take(first).to_pylist() for name in ("subject", "predicate")), strict=True)
    return np.flatnonzero(np.array([pair in facts for pair in pairs])[slot])


def compare(
    claims: pa.Table, said: Array, rows: Array, facts: Facts, kb: KnowledgeBase | None
) -> ReferenceComparison:
    """`rows` are the covered ones, and `said` is equal for rows with the same slot and term."""
    case = np.full(len(claims), -1)
    if not len(rows):
        return ReferenceComparison([], case)
    updated = claims["updated"].to_numpy()
    ids = group_ids(said[rows], numbered(claims["scope"].take(rows))[0], np.nan_to_num(updated[rows]))
    first = rows[firsts(ids)]
    names = ("subject", "predicate", "language", "scope")
    places = list(zip(*(claims[name].take(first).to_pylist() for name in names), strict=True))
    stated = parsed(claims, first)
    labels: dict[str, str] = {}
    if kb:
        stated = _as_the_kb_writes(stated, kb)
        texts = (
            place[:2] for place, value in zip(places, stated, strict=True) if isinstance(value, values.Text)
        )
        labels = kb.labels({fact.object for key in texts for fact in facts[key] if not fact.datatype})
    knowns: dict[tuple[str, ...], Known | None] = {}
    cases: list[Case] = []
    numbers = []
    for place, value, time in zip(places, stated, updated[first].tolist(), strict=True):
        if place[:3] not in knowns:
            knowns[place[:3]] = Known(facts[place[:2]], labels).in_language(place[2])
        known = knowns[place[:3]]
        numbers.append(len(cases) if known else -1)
        cases += [Case(value, place[3], time, known)] if known else []
    case[rows] = np.array(numbers)[ids]
    return ReferenceComparison(cases, case)


def _as_the_kb_writes(stated: list[Value], kb: KnowledgeBase) -> list[Value]:
    written = kb.resolve({value.iri for value in stated if isinstance(value, Resource)})
    return [Resource(written.get(v.iri, v.iri)) if isinstance(v, Resource) else v for v in stated]


def kb_findings(cases: Sequence[Case]) -> list[Finding]:
    """Also sets dated claims against an undated value by what the other claims on their item say."""
    findings = list(map(kb_finding, cases))
    series = defaultdict(list)
    for number, case in enumerate(cases):
        if case.scope:
            series[id(case.known)].append(number)
    for numbers in series.values():
        times = {cases[n].scope for n in numbers}
        repeats = [cases[n].scope for n in numbers if (same := findings[n].same) and not same.scope]
        known_at = max(repeats, key=recency, default="")
        for n in numbers:
            if findings[n].standing == UNDATED:
                findings[n] = Finding(_place_in_time(cases[n].scope, times, known_at))
    return findings


def _place_in_time(scope: str, times: Collection[str], known_at: str) -> int:
    """An undated value is of the time at which a claim repeats it. Failing that, it is the current one."""
    if known_at:
        return UNDATED if overlap(scope, known_at) else LATER if is_later(scope, known_at) else EARLIER
    return EARLIER if has_ended(scope) or any(is_later(time, scope) for time in times) else UNDATED


def kb_finding(case: Case) -> Finding:
    value, scope, _, known = case
    rivals = known.at(scope)
    same = _same_fact(value, rivals) or (None if rivals is known else _same_fact(value, known))
    dates = [fact.scope for fact in known.facts if fact.scope]
    # A dated claim cannot be refuted by an undated value, so it must not be confirmed by one either.
    comparable = rivals is not None and (not scope or any(fact.scope for fact in rivals.facts))
    if same:
        return Finding(UNOPPOSED, _verdict(case, rivals, True) if comparable else UNJUDGED, same)
    if dates and all(is_later(scope, date) for date in dates):
        return Finding(LATER)
    if rivals is None:
        return Finding(EARLIER)
    return Finding(DIFFERENT, _verdict(case, rivals, False)) if comparable else Finding(UNDATED)


def _same_fact(value: Value, known: Known | None) -> Claim | None:
    """The fact of which the value is a spelling or a rounding.

    A measurement may have been rounded in another unit, so there a near miss will do. A count must be exact.
    """
    if known is None:
        return None
    match = known.match(value, values.EXACT)
    if match is None and isinstance(value, Number):
        measured = (
            value.unit
            or value.amount != value.amount.to_integral_value()
            or any(f.unit or f.datatype == XSD_DOUBLE for f in known.facts)
        )
        match = known.match(value, values.NEAR) if measured else None
    return None if match is None else known.facts[known.values.index(match)]


def _verdict(case: Case, rivals: Known | None, same: bool) -> int:
    """Facts that came through `kb add` judge nothing, or a source would confirm itself."""
    gold = rivals and rivals.only([fact for fact in rivals.facts if fact.dataset != ADDED])
    if not gold or (predicate := gold.facts[0].predicate) in NOT_JUDGED or predicate in OPEN_ENDED:
        return UNJUDGED
    if (same and gold is rivals) or gold.match(case.value) is not None:
        return RIGHT
    return UNJUDGED if _may_have_changed(case, gold) or _other_currency(case.value, gold) else WRONG


def _may_have_changed(case: Case, gold: Known) -> bool:
    """Whether an undated claim is from a document that is newer than the KB's dated value."""
    if case.scope or np.isnan(case.updated):
        return False
    newer = all(is_later(iso(case.updated)[:10], fact.scope) for fact in gold.facts)
    return newer and (not isinstance(case.value, Number) or gold.match(case.value, _DRIFT) is not None)


def _other_currency(value: Value, gold: Known) -> bool:
    """A sum in euros is not refuted by one in dollars."""
    return isinstance(value, Number) and values.is_currency(value.unit) and not gold.units & {value.unit, ""}


def gold_verdict(case: Case, tolerance: Tolerance) -> int:
    if (true := case.known.at(case.scope)) is None:
        return UNJUDGED
    value = case.value if tolerance == values.EXACT else values.spelled(case.value)
    return RIGHT if any(agrees(value, wanted, tolerance) for wanted in true.values) else WRONG
