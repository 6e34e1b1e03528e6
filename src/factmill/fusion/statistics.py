"""What fusion did, counted in each bucket and summed for the report."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from factmill.fusion.arrays import Array, sums
from factmill.fusion.assemble import Facts
from factmill.fusion.bucket import CLAIMED
from factmill.fusion.model import Model
from factmill.fusion.policy.model import Policy
from factmill.fusion.voting.decide import LEFT_OUT, RIVAL
from factmill.model.claim import Evidence, Fact
from factmill.model.iri import compact
from factmill.model.vocab import PREFIXES
from factmill.store.parquet import to_structs

Row = dict[str, Any]

_ROWS = 50
"""Of each table in the report."""
_BANDS = 10


@dataclass
class Accounts:
    totals: Counter[str] = field(default_factory=Counter)
    properties: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By property and what is counted."""
    rules: Counter[str] = field(default_factory=Counter)
    bands: Counter[int] = field(default_factory=Counter)
    conflicts: list[Row] = field(default_factory=list)
    disagreements: list[Row] = field(default_factory=list)

    def add(self, other: "Accounts") -> None:
        for name in ("totals", "properties", "rules", "bands"):
            getattr(self, name).update(getattr(other, name))
        self.conflicts = _first([*self.conflicts, *other.conflicts], 1)
        self.disagreements = _first([*self.disagreements, *other.disagreements], -1)


def _first(rows: list[Row], sign: int) -> list[Row]:
    """The closest calls come first among conflicts, and the surest rivals among disagreements."""
    measure = "confidence" if sign > 0 else "rival confidence"
    return sorted(rows, key=lambda row: (sign * row[measure], row["subject"], row["property"]))[:_ROWS]


def take_accounts(facts: Facts, table: pa.Table) -> tuple[Accounts, list[Row]]:
    """Also every disagreement with the knowledge base."""
    outcome, bucket = facts.outcome, facts.outcome.bucket
    claimed = bucket.known == CLAIMED
    rivalled = facts.rival_counts > 0
    conflict = sums(facts.item, rivalled, bucket.items) > 0
    kb_lost = sums(bucket.item, (outcome.lead == RIVAL) & ~claimed, bucket.items) > 0
    disputed = rivalled & (facts.in_kb | kb_lost[facts.item])
    has_fact = sums(facts.item, None, bucket.items) > 0
    unheard = claimed & ((outcome.lead == LEFT_OUT) | ((outcome.lead == RIVAL) & ~has_fact[bucket.item]))
    disagreements = _rows(table, np.flatnonzero(disputed))
    totals = {
        "claims": claimed.sum(),
        "facts": len(facts.row),
        "conflicts": conflict.sum(),
        "outvoted claims": (claimed & (outcome.lead == RIVAL) & has_fact[bucket.item]).sum(),
        "claims left out as weak": unheard.sum(),
        "facts in the KB": facts.in_kb.sum(),
        "KB disagreements": len(disagreements),
    }
    settled = np.flatnonzero(rivalled & ~disputed)
    closest = settled[np.argsort(facts.confidence[settled], kind="stable")[:_ROWS]]
    accounts = Accounts(
        Counter({name: int(count) for name, count in totals.items()}),
        _by_property(facts, conflict),
        Counter(outcome.rule[conflict].tolist()),
        Counter(
            dict(
                enumerate(np.bincount(np.minimum(facts.confidence * _BANDS, _BANDS - 1).astype(int)).tolist())
            )
        ),
        _rows(table, closest),
        _first(disagreements, -1),
    )
    return accounts, disagreements


def _by_property(facts: Facts, conflict: Array) -> Counter[tuple[str, str]]:
    outcome, bucket = facts.outcome, facts.outcome.bucket
    predicates = bucket.names("predicate")
    counted = {
        "facts": facts.item,
        "overlaps": outcome.weighed,
        "conflicts": conflict,
        "several": outcome.weighed & outcome.several,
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
    return {
        "subject": fact.subject,
        "property": fact.predicate,
        "kept": fact.object,
        "kept from": _listed([*(["knowledge base"] if fact.in_kb else []), *_sources(fact.supporters)]),
        "confidence": round(fact.confidence, 3),
        "rivals": _listed(rival.object for rival in fact.rivals),
        "rivals from": _listed(_sources(fact.rivals)),
        "rival confidence": round(max(rival.confidence for rival in fact.rivals), 3),
        "rule": fact.rule,
    }


def _sources(evidence: list[Evidence]) -> list[str]:
    return [one.source for one in evidence]


def _listed(texts: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return "; ".join(distinct[:5]) + (f"; and {len(distinct) - 5} more" if len(distinct) > 5 else "")


def report(accounts: Accounts, model: Model, policy: Policy) -> dict[str, Any]:
    """Plain JSON. Each list is a table, cut to its most telling rows."""
    prefixes = {**PREFIXES, **policy.prefixes}
    sections = {
        "properties": _properties(accounts, policy, prefixes),
        "functions": [{"function": name, "conflicts": n} for name, n in sorted(accounts.rules.items())],
        "trust": _source_trust(model, policy),
        "trust by property": _property_trust(model, policy, prefixes),
        "agreement": _agreement(model),
        "confidence": [
            {"from": band / _BANDS, "to": (band + 1) / _BANDS, "facts": accounts.bands[band]}
            for band in range(_BANDS)
        ],
        "closest conflicts": accounts.conflicts,
        "disagreements": accounts.disagreements,
    }
    return {**accounts.totals, **{name: rows for name, rows in sections.items() if rows}}


def _properties(accounts: Accounts, policy: Policy, prefixes: dict[str, str]) -> list[Row]:
    counts = accounts.properties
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


def _source_trust(model: Model, policy: Policy) -> list[Row]:
    votes: dict[str, float] = {}
    weighed: dict[str, float] = {}
    for (source, predicate), count in model.judged.items():
        if count:
            votes[source] = votes.get(source, 0) + count
            weighed[source] = weighed.get(source, 0) + count * (
                model.measured(source, predicate, policy) or 0
            )
    copies: dict[str, list[str]] = {}
    for (source, other), strength in model.copying.items():
        if strength >= 0.5:
            copies.setdefault(source, []).append(other)
    return [
        {
            "source": source,
            "trust": round(weighed[source] / votes[source], 3),
            "votes": round(votes[source]),
            "shares errors with": _listed(copies.get(source, ())),
        }
        for source in sorted(votes, key=lambda source: (-votes[source], source))[:_ROWS]
    ]


def _property_trust(model: Model, policy: Policy, prefixes: dict[str, str]) -> list[Row]:
    busiest = sorted(model.judged, key=lambda key: (-model.judged[key], key))[: 4 * _ROWS]
    return [
        {
            "property": compact(predicate, prefixes),
            "source": source,
            "trust": round(trust, 3),
            "votes": round(model.judged[source, predicate]),
            "from": "agreement" if policy.trust_in(source, predicate) is None else "policy",
        }
        for source, predicate in sorted(busiest, key=lambda key: key[::-1])
        if (trust := model.measured(source, predicate, policy)) is not None
    ]


def _agreement(model: Model) -> list[Row]:
    pairs = sorted(model.agreement, key=lambda pair: (-model.agreement[pair][0], pair))[: 4 * _ROWS]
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
