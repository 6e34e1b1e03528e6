"""One bucket's claims, grouped into items and values.

An item is a subject, property, language and scope: the claims that can be rivals. A value is the claims of
an item that say the same thing, however they spell it.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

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
)
from factmill.fusion.gold_agreement import agrees
from factmill.fusion.partition import aligned
from factmill.fusion.policy.model import Policy
from factmill.kb.interface import SOURCE, KnowledgeBase
from factmill.kb.records import ADDED
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.vocab import RDF_TYPE
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.parquet import to_structs, to_table

CLAIMED, KB_ADDED, KB_GOLD = 0, 1, 2
"""The `known` column: a source's claim, a fact that came through `kb add`, or a gold fact."""

_KB_GRAPH = "urn:factmill:kb"
KB_BATCH = 2_000
_TERM = ("object", "datatype", "language", "unit", "precision")
_LAST_RESORT = (
    "extractor",
    "rule",
    "locator",
    "found",
    "dataset",
    "scope",
    "own_subject",
    "own_object",
    "document",
)
_MOST_COMPARED = 100
"""Comparing loosely takes every pair of an item's values, so it stops at this many."""


class Bucket:
    """Rows are in an order that depends only on their content: by item, value, source and confidence."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table.combine_chunks()
        self.item: Array = run_ids(self.array("item"))
        self.value: Array = run_ids(self.array("value"))
        self.item_row = starts(self.item)
        self.value_row = starts(self.value)
        self.value_item: Array = self.item[self.value_row]
        self.items, self.values = len(self.item_row), len(self.value_row)
        self.known = self.array("known")
        self._numbered: dict[str, tuple[Array, pa.Array]] = {}

    def array(self, name: str) -> Array:
        """A column of numbers."""
        column: Array = self.table[name].to_numpy()
        return column

    def codes(self, name: str) -> Array:
        """A column of text, as positions in `names`."""
        return self._column(name)[0]

    def names(self, name: str) -> list[str]:
        names: list[str] = self._column(name)[1].to_pylist()
        return names

    def _column(self, name: str) -> tuple[Array, pa.Array]:
        if name not in self._numbered:
            self._numbered[name] = numbered(self.table[name])
        return self._numbered[name]

    @cached_property
    def item_predicate(self) -> Array:
        return self.codes("predicate")[self.item_row]

    @cached_property
    def item_values(self) -> Array:
        return np.bincount(self.value_item, minlength=self.items)

    @cached_property
    def item_sources(self) -> Array:
        """How many sources speak of each item, the knowledge base among them."""
        return distinct(self.item, self.codes("source"), self.items)

    @cached_property
    def value_known(self) -> Array:
        return maxima(self.value, self.known, self.values)

    @cached_property
    def statement(self) -> Array:
        """For each row, what one document says of one item."""
        return group_ids(self.item, self.codes("source"), self.codes("graph"))

    @cached_property
    def term(self) -> Array:
        return self.array("term")

    @cached_property
    def spokesman(self) -> Array:
        """The row whose spelling stands for each value: the KB's, else the most precise and commonest."""
        spelling = group_ids(self.value, self.term)
        order = order_by([self.value, -self.known, self.array("coarse"), -np.bincount(spelling)[spelling]])
        return order[self.value_row]

    def scopes(self, begin: Array) -> pa.Array:
        """The scope of each run of rows that starts at `begin`: dated if any of its claims is."""
        return self._column("scope")[1].take(np.maximum.reduceat(self.codes("scope"), begin))

    def claims(self, rows: Array) -> list[Claim]:
        return to_structs(self.table.select(CLAIM_SCHEMA.names).take(rows), Claim)

    def parsed(self, rows: Array) -> list[values.Value]:
        return _parsed(self.table, rows)


def _parsed(table: pa.Table, rows: Array) -> list[values.Value]:
    return list(map(values.read, *(table[name].take(rows).to_pylist() for name in _TERM)))


def build_bucket(pieces: Sequence[pa.Table], policy: Policy, kb: KnowledgeBase | None) -> Bucket:
    table = _marked(pa.concat_tables(pieces), [CLAIMED])
    if kb:
        table = pa.concat_tables([table, _known_facts(table, policy, kb)])
    return grouped(table.combine_chunks(), strict=policy.by_graph)


def _marked(claims: pa.Table, known: Sequence[int]) -> pa.Table:
    return claims.append_column("known", pa.array(np.broadcast_to(np.array(known, np.int8), len(claims))))


def _known_facts(claims: pa.Table, policy: Policy, kb: KnowledgeBase) -> pa.Table:
    """What the knowledge base has on the claims' items, and the types that the policy asks about."""
    also = [RDF_TYPE] if any(rule.classes for rule in policy.rules) else []
    found = list(_facts_on(claims, also, kb, node=False))
    # Rows and mentions are many, and a knowledge base has them only from `kb add`.
    if kb.info.counts.get("added facts"):
        found += _facts_on(claims, [], kb, node=True)
    known = [KB_ADDED if fact.dataset == ADDED else KB_GOLD for fact in found]
    return _marked(aligned(to_table(found, CLAIM_SCHEMA), None, {}), known)


def _facts_on(claims: pa.Table, also: list[str], kb: KnowledgeBase, *, node: bool) -> Iterator[Claim]:
    asked = claims.select(["subject", "predicate"]).filter(pc.equal(claims["node"], node))
    asked = asked.group_by("subject", use_threads=False).aggregate([("predicate", "distinct")])
    for batch in asked.to_batches(KB_BATCH):
        wanted = dict(zip(batch["subject"].to_pylist(), batch["predicate_distinct"].to_pylist(), strict=True))
        for subject, facts in kb.facts(wanted, added=True).items():
            predicates = {*wanted[subject], *also}
            yield from (
                structs.replace(fact, subject=subject, source=SOURCE, graph=_KB_GRAPH, node=node)
                for fact in facts
                if fact.predicate in predicates
            )


def grouped(table: pa.Table, *, strict: bool) -> Bucket:
    """With `strict`, only equal values agree; otherwise also a year with a day in it, and the like."""
    code = {name: numbered(table[name])[0] for name in ("subject", "predicate", "source", "graph", *_TERM)}
    node = table["node"].to_numpy()
    slot = group_ids(code["subject"], code["predicate"], code["language"], node)
    item = group_ids(slot, _effective_scopes(table, slot))
    term = group_ids(*(code[name] for name in _TERM))
    size = len(table)
    # What one document says is taken as it is spelled, so most claims are never parsed.
    speaker = group_ids(code["source"], code["graph"])
    compared = (distinct(item, term, size) > 1) & (distinct(item, speaker, size) > 1)
    value, coarse = _values(table, item, term, speaker, compared[item] & ~node, strict)
    keys = [value, code["source"], -table["confidence"].to_numpy(), code["graph"], term]
    order = order_by(keys)
    if run_ids(*(key[order] for key in keys))[-1] + 1 < size:
        order = order_by([*keys, *(numbered(table[name])[0] for name in _LAST_RESORT)])
    for name, column in (("item", item), ("value", value), ("term", term), ("coarse", coarse)):
        table = table.append_column(name, pa.array(column))
    return Bucket(table.take(order))


def _effective_scopes(table: pa.Table, slot: Array) -> Array:
    """A claim with no date competes with the latest."""
    scope, names = numbered(table["scope"])
    if names[0].as_py():
        return scope
    return np.where(scope == 0, maxima(slot, scope, len(table))[slot], scope)


def _values(
    table: pa.Table, item: Array, term: Array, speaker: Array, compared: Array, strict: bool
) -> tuple[Array, Array]:
    """Each row's value, and whether the row only loosely agrees with it."""
    rows = np.flatnonzero(compared & pc.not_equal(table["datatype"], "").to_numpy())
    _, first, which = np.unique(term[rows], return_index=True, return_inverse=True)
    parsed = _parsed(table, rows[first])
    key = np.zeros(len(table), np.int64)
    spelled = list(map(values.key, parsed))
    key[rows] = 1 + _ranks(spelled)[which]
    value = group_ids(item, key, np.where(key, 0, term))
    coarse = np.zeros(len(table), bool)
    if strict:
        return value, coarse
    shapes, folded = _ranks(map(_shape, parsed))[which], _ranks(map(_folded, parsed, spelled))[which]
    keys = distinct(item[rows], key[rows], len(table))
    loose = (distinct(item[rows], shapes, len(table)) > 1) | (distinct(item[rows], folded, len(table)) < keys)
    doubtful = np.flatnonzero((loose & (keys <= _MOST_COMPARED))[item[rows]])
    doubtful = doubtful[order_by([value[rows[doubtful]], term[rows[doubtful]]])]
    for positions in np.split(doubtful, starts(item[rows[doubtful]]))[1:]:
        group = rows[positions]
        options = {int(value[group[n]]): parsed[which[positions[n]]] for n in firsts(value[group])}
        for absorbed, into in _absorptions(options, value[group], speaker[group]):
            moved = group[value[group] == absorbed]
            value[moved], coarse[moved] = into, _detail(options[absorbed]) < _detail(options[into])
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
        if agrees(options[other], options[finer]) and not speakers[finer] & speakers[other]:
            fits[other].append(finer)
    moves: dict[int, int] = {}
    for option, finer_ones in fits.items():
        if len(targets := {moves.get(finer, finer) for finer in finer_ones}) == 1:
            moves[option] = targets.pop()
    return list(moves.items())
