"""From a bucket's claims to its items and values, with the knowledge base's facts among them."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import (
    Array,
    distinct,
    firsts,
    group_ids,
    maxima,
    numbered,
    order_by,
    run_ids,
    starts,
    sums,
)
from factmill.fusion.bucket import (
    CLAIMED,
    KB_ADDED,
    KB_GOLD,
    TERM,
    UNJUDGED,
    UNOPPOSED,
    Bucket,
    parsed,
    plain_numbers,
)
from factmill.fusion.gold import Facts, GoldFile
from factmill.fusion.gold_agreement import agrees
from factmill.fusion.partition import aligned
from factmill.fusion.policy.model import Policy
from factmill.fusion.references import (
    Finding,
    ReferenceComparison,
    compare,
    covered_rows,
    gold_verdict,
    kb_facts,
    kb_findings,
)
from factmill.fusion.times import epochs
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import ADDED
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.vocab import RDF_TYPE
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.parquet import to_table

_LAST_RESORT = (
    *("extractor", "rule", "locator", "found", "dataset", "scope"),
    *("own_subject", "own_object", "document", "witness"),
)
_MOST_COMPARED = 100
"""Comparing loosely takes every pair of an item's values, so it stops at this many."""


class References(NamedTuple):
    """What claims are set against."""

    kb: KnowledgeBase | None = None
    gold: GoldFile | None = None


class _Keys(NamedTuple):
    """For each claim."""

    slot: Array
    """Its subject, property and language."""
    term: Array
    source: Array
    graph: Array


def build_bucket(claims: pa.Table, policy: Policy, references: References) -> Bucket:
    claims = claims.combine_chunks()
    code = {name: numbered(claims[name])[0] for name in ("subject", "predicate", "source", "graph", *TERM)}
    slot = group_ids(code["subject"], code["predicate"], code["language"], claims["node"].to_numpy())
    keys = _Keys(slot, group_ids(*(code[name] for name in TERM)), code["source"], code["graph"])

    types = [RDF_TYPE] if any(rule.classes for rule in policy.rules) else []
    facts = kb_facts(claims, references.kb, types) if references.kb else {}
    covered = covered_rows(claims, slot, facts)
    claims = _with_telling_dates(claims, keys, covered, facts)
    said = group_ids(slot, keys.term) if facts or references.gold else slot
    comparison = compare(claims, said, covered, facts, references.kb)
    findings = kb_findings(comparison.cases)

    item = group_ids(slot, epochs(slot, _times(claims, comparison, findings)))
    value, coarse = _values(claims, item, keys, strict=policy.by_graph)
    columns = {
        "known": np.full(len(claims), CLAIMED, np.int8),
        "standing": comparison.by_row([found.standing for found in findings], UNOPPOSED).astype(np.int8),
        "verdict": comparison.by_row([found.verdict for found in findings], UNJUDGED).astype(np.int8),
        "by_gold": np.zeros(len(claims), bool),
        "item": item,
        "value": value,
        "term": keys.term,
        "coarse": coarse,
    }
    if references.gold:
        verdict = _gold_verdicts(claims, slot, said, references.gold)
        columns["by_gold"] = verdict != UNJUDGED
        columns["verdict"] = np.where(columns["by_gold"], verdict, columns["verdict"]).astype(np.int8)
    columns["verdict"][_revised(claims, item, keys)] = UNJUDGED
    for name, column in columns.items():
        claims = claims.append_column(name, pa.array(column))
    if not facts:
        return _sorted(claims, keys.source, keys.graph)
    table = _with_facts(
        claims, comparison, findings, [f for key in sorted(facts) if key[1] in types for f in facts[key]]
    )
    return _sorted(table, numbered(table["source"])[0], numbered(table["graph"])[0])


def _with_telling_dates(claims: pa.Table, keys: _Keys, covered: Array, facts: Facts) -> pa.Table:
    """`updated` stays where it matters: a source may have revised its value, or be newer than the KB's."""
    updated = claims["updated"].to_numpy()
    if np.isnan(updated).all():
        return claims
    speaker, size = group_ids(keys.slot, keys.source), len(keys.slot)
    wanted = ((distinct(speaker, keys.term, size) > 1) & (distinct(speaker, keys.graph, size) > 1))[speaker]
    wanted[covered] |= any(fact.scope for found in facts.values() for fact in found)
    return claims.set_column(
        claims.column_names.index("updated"), "updated", [np.where(wanted, updated, np.nan)]
    )


def _revised(claims: pa.Table, item: Array, keys: _Keys) -> Array:
    """The rows that a later page of the same source replaces. They were of their time, and are not judged."""
    updated = claims["updated"].to_numpy()
    rows = np.flatnonzero(~np.isnan(updated))
    reader = (numbered(claims[name].take(rows))[0] for name in ("extractor", "rule"))
    speaker = group_ids(item[rows], keys.source[rows], *reader)
    since = updated[rows] - updated[rows].min(initial=0)
    return np.asarray(rows[since < maxima(speaker, since, len(rows))[speaker]])


def _times(claims: pa.Table, comparison: ReferenceComparison, findings: list[Finding]) -> pa.ChunkedArray:
    """An undated claim that repeats a dated fact of the KB is of that time, and no rival to a later one."""
    dates = [found.same.scope if found.same else "" for found in findings]
    if not any(dates):
        return claims["scope"]
    known = pa.array([*dates, ""]).take(comparison.case % (len(dates) + 1))
    return pc.if_else(pc.equal(claims["scope"], ""), known, claims["scope"])


def _gold_verdicts(claims: pa.Table, slot: Array, said: Array, gold: GoldFile) -> Array:
    facts = gold.facts(pc.unique(claims["subject"]))
    rows = covered_rows(claims, slot, facts)
    comparison = compare(claims, said, rows[~claims["node"].to_numpy()[rows]], facts, None)
    return comparison.by_row([gold_verdict(case, gold.tolerance) for case in comparison.cases], UNJUDGED)


def _with_facts(
    claims: pa.Table, comparison: ReferenceComparison, findings: list[Finding], types: list[Claim]
) -> pa.Table:
    """Each item gets the KB's facts that its claims repeat or contradict. A repeated one shares its value.

    `types` are for the policy's classes, and become items of their own.
    """
    item, value = claims["item"].to_numpy(), claims["value"].to_numpy().copy()
    rows = np.flatnonzero(comparison.case >= 0)
    pair = group_ids(item[rows], comparison.case[rows])
    first = rows[firsts(pair)]
    added: dict[tuple[int, int], tuple[int, Claim]] = {}
    """By item and the fact's identity: its number among the facts."""
    same = []
    for number, case in zip(item[first].tolist(), comparison.case[first].tolist(), strict=True):
        found, (_, scope, _, known) = findings[case], comparison.cases[case]
        for fact in [found.same] if found.same else (known.at(scope) or known.at("") or known).facts:
            added.setdefault((number, id(fact)), (len(added), fact))
        same.append(added[number, id(found.same)][0] if found.same else -1)
    facts = [*(fact for _, fact in added.values()), *types]
    table = aligned(to_table(facts, CLAIM_SCHEMA), None, {})
    items = np.array(
        [*(number for number, _ in added), *range(len(claims), len(claims) + len(types))], np.int64
    )
    term = len(claims) + group_ids(*(numbered(table[name])[0] for name in TERM))
    known_value = len(claims) + group_ids(items, term)
    repeats = np.array(same, np.int64)[pair]
    value[rows[repeats >= 0]] = known_value[repeats[repeats >= 0]]
    columns: dict[str, Any] = {
        "updated": np.nan,
        "known": np.array([KB_ADDED if fact.dataset == ADDED else KB_GOLD for fact in facts], np.int8),
        "standing": np.int8(UNOPPOSED),
        "verdict": np.int8(UNJUDGED),
        "by_gold": False,
        "item": items,
        "value": known_value,
        "term": term,
        "coarse": False,
    }
    for name, column in columns.items():
        table = table.append_column(name, pa.array(np.broadcast_to(column, len(facts))))
    both = pa.concat_tables([claims, table.cast(claims.schema)])
    renumbered = group_ids(both["item"].to_numpy(), np.concatenate([value, known_value]))
    return both.set_column(both.column_names.index("value"), "value", pa.array(renumbered))


def _sorted(table: pa.Table, source: Array, graph: Array) -> Bucket:
    value, confidence, term = (table[name].to_numpy() for name in ("value", "confidence", "term"))
    keys = [value, source, -confidence, graph, term]
    order = order_by(keys)
    if run_ids(*(key[order] for key in keys))[-1] + 1 < len(table):
        order = order_by([*keys, *(numbered(table[name])[0] for name in _LAST_RESORT)])
    return Bucket(table.take(order))


def _values(table: pa.Table, item: Array, keys: _Keys, *, strict: bool) -> tuple[Array, Array]:
    """Each row's value, and whether the row only loosely agrees with it, as a year does with a day in it.

    With `strict`, only equal values agree.
    """
    size, term = len(table), keys.term
    # What one extractor read in one document is taken as it is spelled, so most claims are never parsed.
    speaker = group_ids(keys.source, keys.graph, numbered(table["extractor"])[0])
    datatype, names = numbered(table["datatype"])
    dated = np.array([values.kind_of(name) == "date" for name in names.to_pylist()])[datatype]
    compared = (distinct(item, term, size) > 1)[item] & ((distinct(item, speaker, size) > 1)[item] | dated)
    literal = pc.and_not(pc.not_equal(table["datatype"], ""), table["node"]).to_numpy()
    rows = np.flatnonzero(compared & literal)
    plain = plain_numbers(table, rows)
    by_amount = (sums(item[rows], np.isnan(plain), size) == 0)[item[rows]]
    key = np.zeros(size, np.int64)
    key[rows[by_amount]] = 1 + np.unique(plain[by_amount], return_inverse=True)[1]
    rows = rows[~by_amount]
    _, first, which = np.unique(term[rows], return_index=True, return_inverse=True)
    stated = parsed(table, rows[first])
    spelled = list(map(values.key, stated))
    key[rows] = 1 + _ranks(spelled)[which]
    value = group_ids(item, key, np.where(key, 0, term))
    coarse = np.zeros(size, bool)
    if strict:
        return value, coarse
    shapes, folded = _ranks(map(_shape, stated))[which], _ranks(map(_folded, stated, spelled))[which]
    options = distinct(item[rows], key[rows], size)
    loose = (distinct(item[rows], shapes, size) > 1) | (distinct(item[rows], folded, size) < options)
    doubtful = np.flatnonzero((loose & (options <= _MOST_COMPARED))[item[rows]])
    doubtful = doubtful[order_by([value[rows[doubtful]], term[rows[doubtful]]])]
    for positions in np.split(doubtful, starts(item[rows[doubtful]]))[1:]:
        group = rows[positions]
        rivals = {int(value[group[n]]): stated[which[positions[n]]] for n in firsts(value[group])}
        for absorbed, into in _absorptions(rivals, value[group], speaker[group]):
            moved = group[value[group] == absorbed]
            value[moved], coarse[moved] = into, _detail(rivals[absorbed]) < _detail(rivals[into])
    return value, coarse


def _ranks(texts: Iterable[str]) -> Array:
    return numbered(pa.chunked_array([list(texts)], pa.string()))[0]


def _shape(value: values.Value) -> str:
    """Values of one shape can agree only if their `_folded` forms are equal."""
    zoned = getattr(value, "offset", None) is not None
    return f"{type(value).__name__} {_detail(value)} {zoned}"


def _folded(value: values.Value, key: str) -> str:
    return "point" if isinstance(value, values.Point) else key.casefold()


def _detail(value: values.Value) -> int:
    if isinstance(value, values.Date):
        return value.precision
    if isinstance(value, values.Text):
        return -1
    return isinstance(value, values.Number) and bool(value.unit)


def _absorptions(options: dict[int, values.Value], value: Array, speaker: Array) -> list[tuple[int, int]]:
    """Pairs of a value and the more detailed one that it backs. A year that fits two days backs neither."""
    speakers = {option: set(speaker[value == option].tolist()) for option in options}
    finest_first = sorted(options, key=lambda option: (-_detail(options[option]), -len(speakers[option])))
    fits: dict[int, list[int]] = {option: [] for option in finest_first}
    for finer, other in combinations(finest_first, 2):
        if agrees(options[other], options[finer]) and _may_join(finer, other, options, speakers):
            fits[other].append(finer)
    moves: dict[int, int] = {}
    for option, finer_ones in fits.items():
        if len(targets := {moves.get(finer, finer) for finer in finer_ones}) == 1:
            moves[option] = targets.pop()
    return list(moves.items())


def _may_join(
    finer: int, other: int, options: dict[int, values.Value], speakers: dict[int, set[int]]
) -> bool:
    """A document that states both tells them apart, except for a date that it gives more and less exactly."""
    return isinstance(options[finer], values.Date) or not speakers[finer] & speakers[other]
