"""What fusion did, counted in each bucket and summed for the report."""

from collections import Counter
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from factmill.fusion.arrays import Array, starts, sums
from factmill.fusion.assemble import FactRows
from factmill.fusion.model import Model
from factmill.fusion.policy.model import Policy
from factmill.fusion.trust.reporting import listed, trust_tables
from factmill.fusion.voting.decide import CONFLICT, KNOWN, LEFT_OUT, RIVAL
from factmill.model.claim import Evidence, Fact
from factmill.model.iri import compact
from factmill.model.vocab import PREFIXES
from factmill.store.parquet import to_structs
from factmill.store.selection import OVERRULED

Row = dict[str, Any]

_ROWS = 50
"""Of each table in the report."""
_DISAGREEMENTS = 10_000
"""In the report. A file of their own has them all."""
_BANDS = 10


@dataclass
class Statistics:
    totals: Counter[str] = field(default_factory=Counter)
    properties: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By property and what is counted."""
    rules: Counter[str] = field(default_factory=Counter)
    bands: Counter[int] = field(default_factory=Counter)
    conflicts: list[Row] = field(default_factory=list)
    disagreements: list[Row] = field(default_factory=list)

    def add(self, other: "Statistics") -> None:
        for name in ("totals", "properties", "rules", "bands"):
            getattr(self, name).update(getattr(other, name))
        self.conflicts = _first([*self.conflicts, *other.conflicts], 1)
        self.disagreements = _first([*self.disagreements, *other.disagreements], -1)


def _first(rows: list[Row], sign: int) -> list[Row]:
    """The closest calls come first among conflicts, and the surest rivals among disagreements."""
    measure, most = ("confidence", _ROWS) if sign > 0 else ("rival confidence", _DISAGREEMENTS)
    return sorted(rows, key=lambda row: (sign * row[measure], row["subject"], row["property"]))[:most]


class Shown(NamedTuple):
    """The positions of the facts that are reported with their evidence."""

    disputed: Array
    """With the knowledge base."""
    closest: Array


def shown_facts(facts: FactRows) -> Shown:
    rivalled, known = facts.rivals.counts > 0, facts.status == KNOWN
    # Where the KB's value is not written, being undated, the claim against it stands for the case.
    unmet = (facts.status == CONFLICT) & (sums(facts.item, known, facts.bucket.items) == 0)[facts.item]
    disputed = (rivalled & known) | unmet
    settled = np.flatnonzero(rivalled & ~disputed)
    return Shown(
        np.flatnonzero(disputed), settled[np.argsort(facts.confidence[settled], kind="stable")[:_ROWS]]
    )


def count_outcome(facts: FactRows, table: pa.Table, shown: Shown) -> tuple[Statistics, list[Row]]:
    """Also every disagreement with the knowledge base."""
    outcome, bucket = facts.outcome, facts.bucket
    claimed, lost = bucket.claimed, outcome.lead == RIVAL
    rivalled = facts.rivals.counts > 0
    conflict = sums(facts.item, rivalled, bucket.items) > 0
    has_fact = sums(facts.item, None, bucket.items) > 0
    disagreements = _rows(table, shown.disputed)
    totals = {
        "claims": claimed.sum(),
        "facts": len(facts.row),
        "conflicts": conflict.sum(),
        "outvoted claims": (claimed & lost & has_fact[bucket.item]).sum(),
        "claims left out as weak": (
            claimed & ((outcome.lead == LEFT_OUT) | (lost & ~has_fact[bucket.item]))
        ).sum(),
        "facts in the KB": (facts.status == KNOWN).sum(),
        "KB disagreements": len(disagreements),
    }
    deciding = np.flatnonzero(rivalled)[starts(facts.item[rivalled])]
    statistics = Statistics(
        Counter({name: int(count) for name, count in totals.items()}),
        _by_property(facts, conflict),
        Counter(facts.rule[deciding].tolist()),
        Counter(
            dict(
                enumerate(np.bincount(np.minimum(facts.confidence * _BANDS, _BANDS - 1).astype(int)).tolist())
            )
        ),
        _rows(table, shown.closest),
        _first(disagreements, -1),
    )
    return statistics, disagreements


def _by_property(facts: FactRows, conflict: Array) -> Counter[tuple[str, str]]:
    seen, bucket = facts.outcome.seen, facts.bucket
    predicates = bucket.names("predicate")
    overlapping = seen.weighed & (bucket.item_sources > 1) | conflict
    counted = {
        "facts": facts.item,
        "overlaps": overlapping,
        "conflicts": conflict,
        "several": overlapping & seen.several,
    }
    return Counter(
        {
            (predicates[n], name): count
            for name, items in counted.items()
            for n, count in enumerate(np.bincount(bucket.item_predicate[items]).tolist())
            if count
        }
    )


def _rows(table: pa.Table, positions: Array) -> list[Row]:
    return [_row(fact) for fact in to_structs(table.take(positions), Fact)]


def _row(fact: Fact) -> Row:
    overruled = fact.kb_values and fact.rule == OVERRULED
    rivals = fact.supporters if overruled else fact.rivals or fact.kb_values
    kept_from = ["knowledge base"] * (fact.in_kb or bool(overruled)) + _sources(
        [] if overruled else fact.supporters
    )
    return {
        "subject": fact.subject,
        "property": fact.predicate,
        "kept": fact.kb_values[0].object if overruled else fact.object,
        "unit": fact.kb_values[0].unit if overruled else fact.unit,
        "kept from": listed(kept_from),
        "confidence": 1.0 if overruled else round(fact.confidence, 3),
        "rivals": listed(rival.object for rival in rivals),
        "rivals from": listed(_sources(rivals)),
        "rival confidence": round(max(rival.probability or 0 for rival in rivals), 3),
        "rule": fact.rule,
    }


def _sources(evidence: list[Evidence]) -> list[str]:
    return [one.source for one in evidence]


def report(statistics: Statistics, model: Model, policy: Policy) -> dict[str, Any]:
    """Plain JSON. Each list is a table, cut to its most telling rows."""
    prefixes = {**PREFIXES, **policy.prefixes}
    sections = {
        "properties": _properties(statistics, policy, prefixes),
        "functions": [{"function": name, "conflicts": n} for name, n in sorted(statistics.rules.items())],
        **trust_tables(model, prefixes),
        "agreement": _agreement(model),
        "confidence": [
            {"from": band / _BANDS, "to": (band + 1) / _BANDS, "facts": statistics.bands[band]}
            for band in range(_BANDS)
        ],
        "closest conflicts": statistics.conflicts,
        "disagreements": statistics.disagreements,
    }
    return {**statistics.totals, **{name: rows for name, rows in sections.items() if rows}}


def _properties(statistics: Statistics, policy: Policy, prefixes: dict[str, str]) -> list[Row]:
    counts = statistics.properties
    names = sorted(
        {n for n, kind in counts if kind == "overlaps"}, key=lambda n: (-counts[n, "conflicts"], n)
    )
    functions = {rule.property: rule.function for rule in reversed(policy.rules)}
    return [
        {
            "property": compact(name, prefixes),
            "function": functions.get(name, policy.default.function),
            "values": "many" if counts[name, "several"] else "one",
            **{kind: counts[name, kind] for kind in ("facts", "overlaps", "conflicts")},
        }
        for name in names[:_ROWS]
    ]


def _agreement(model: Model) -> list[Row]:
    pairs = nsmallest(4 * _ROWS, model.agreement, key=lambda pair: (-model.agreement[pair][0], pair))
    return [
        {
            "source": a,
            "other": b,
            "items": round(model.agreement[a, b][0]),
            "agreement": round(model.agreement[a, b][1], 3),
            "copying": round(model.copying.get((a, b), 0), 2),
        }
        for a, b in pairs
    ]
