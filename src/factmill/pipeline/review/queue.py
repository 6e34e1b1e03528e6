"""What to ask a person next: the facts whose verdicts are expected to remove the most wrong facts."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import Array, Columns, distinct, firsts, group_ids, logit, numbered, sigmoid
from factmill.fusion.decisions.claims import extents_of
from factmill.fusion.decisions.coverage import FactDecisions
from factmill.fusion.decisions.teaching import OWN, Answers, Judged, Key, Teaching, keys_of, lesson
from factmill.fusion.trust.groups import ClaimGroup
from factmill.kb import roles
from factmill.model.claim import KNOWN, Fact
from factmill.model.decision import REVIEW, Decision
from factmill.store.applied_decisions import Reader, read_applied
from factmill.store.facts import FactStore
from factmill.store.parquet import to_structs
from factmill.store.run import RunFolder
from factmill.store.selection import believed

_READER = ("extractor", "source", "rule")
_LOOK_AHEAD = 6
"""How many rejections in a row are imagined."""
_WEIGHED = 400
"""Only the groups with the most doubt in them are looked into."""
_LEAST_DOUBT = 0.05
_ROUNDING = 1e-3
_LEAST_BALANCE = 0.3
_TYPICAL = 0.2
"""The quantile of a group's confidences at which it is asked about."""


class QueuedFact(NamedTuple):
    fact: Fact
    reader: Reader
    """The column, wrapper rule or phrase that gave it."""
    alike: int
    """How many other open facts rest on that reader alone."""
    gain: float
    """How many wrong facts a decision here is expected to remove, with those that it teaches about."""


class FactGroup(NamedTuple):
    """The open facts that one reader gave."""

    reader: Reader
    facts: int
    confidence: float
    """Their mean."""
    accepted: int
    rejected: int


@dataclass
class _Open:
    """By fact: those of the run that the knowledge base lacks, and that no person has decided."""

    place: Array
    """Its position among all the run's facts."""
    reader: Array
    """A position in `groups`."""
    confidence: Array
    alone: Array
    """It has one source."""
    groups: list[ClaimGroup]


class Queue:
    """It takes in the decisions made since the run, so it stays useful without running again."""

    def __init__(self, run: RunFolder, decisions: Sequence[Decision], pending: FactDecisions) -> None:
        self._store = run.facts
        self._threshold = run.report()["sections"].get("fusion", {}).get("threshold", 0)
        facts, decided = _open_facts(run.facts, pending)
        self._facts = facts
        asked = {decision.id: decision.asked for decision in decisions}
        applied = [
            (j.decision, Judged(_group(j.reader), j.confidence, j.right, asked.get(j.decision, False)))
            for j in read_applied(run).judged
        ]
        _, shift, _ = self._taught([judged for _, judged in applied], facts.confidence)
        self._untaught = sigmoid(logit(facts.confidence) - shift)
        """The confidences before any decision."""
        standing = [judged for id, judged in applied if id in asked] + [
            Judged(facts.groups[facts.reader[row]], float(self._untaught[row]), *verdict)
            for row, verdict in decided.items()
        ]
        self._teaching, shift, broken = self._taught(standing, self._untaught)
        self._confidence = sigmoid(logit(self._untaught) + shift)
        falls = self._confidence < np.minimum(self._threshold, facts.confidence) - _ROUNDING
        self._is_open = ~broken & ~falls
        self._is_open[list(decided)] = False

    def _taught(self, judged: list[Judged], confidence: Array) -> tuple[Teaching, Array, Array]:
        """Also each fact's shift, and whether it goes with its group. One with several sources stays."""
        facts = self._facts
        teaching = Teaching(judged, extents_of(facts.groups, facts.reader, confidence))
        corrections = [teaching.of_group(group) for group in facts.groups]
        shift = np.array([one.shift for one in corrections], float)[facts.reader]
        broken = np.array([one.broken for one in corrections], bool)[facts.reader]
        return teaching, shift * facts.alone, broken & facts.alone

    def __len__(self) -> int:
        return int(self._is_open.sum())

    def groups(self) -> list[FactGroup]:
        """Those with the most doubt in them first."""
        found = [
            FactGroup(
                _reader(group),
                len(rows),
                round(float(self._confidence[rows].mean()), 4),
                *self._teaching.counts(group),
            )
            for group, rows in self._by_group.items()
        ]
        return sorted(found, key=lambda one: -one.facts * max(1 - one.confidence, _LEAST_DOUBT))

    def facts_of(self, reader: Reader) -> list[Fact]:
        """The open facts of one group, the most doubtful first."""
        return self._load(self._by_group.get(_group(reader), np.zeros(0, int)).tolist())

    def questions(self, limit: int = 20) -> list[QueuedFact]:
        """The best first. A group comes up again as often as further verdicts on it may still pay."""
        facts, chosen = self._facts, list(self._plan(limit))
        return [
            QueuedFact(
                fact,
                _reader(group),
                int(facts.alone[self._by_group[group]].sum() - facts.alone[row]),
                round(gain, 2),
            )
            for (row, gain), fact in zip(chosen, self._load([row for row, _ in chosen]), strict=True)
            for group in [facts.groups[facts.reader[row]]]
        ]

    @cached_property
    def _by_group(self) -> dict[ClaimGroup, Array]:
        rows = np.flatnonzero(self._is_open)
        rows = rows[np.lexsort([rows, self._confidence[rows], self._facts.reader[rows]])]
        parts = np.split(rows, np.flatnonzero(np.diff(self._facts.reader[rows])) + 1) if len(rows) else []
        return {self._facts.groups[self._facts.reader[part[0]]]: part for part in parts}

    def _plan(self, limit: int) -> Iterator[tuple[int, float]]:
        doubt = np.maximum(1 - self._confidence, _LEAST_DOUBT)
        members: dict[Key, list[Array]] = defaultdict(list)
        for group, rows in self._by_group.items():
            for key in keys_of(group):
                members[key].append(rows[self._facts.alone[rows]])
        by_key = {
            key: np.concatenate(parts) for key, parts in members.items() if key[0] == OWN or len(parts) > 1
        }
        weighed = heapq.nlargest(max(_WEIGHED, limit), by_key, key=lambda key: doubt[by_key[key]].sum())
        rows = np.flatnonzero(self._is_open)
        offers = [
            (float(doubt[row]), int(row)) for row in rows[np.argsort(-doubt[rows], kind="stable")[:limit]]
        ]
        for key in weighed:
            offers += self._offers(key, by_key[key])
        best = {row: gain for gain, row in sorted(offers)}
        yield from sorted(best.items(), key=lambda offer: (-offer[1], offer[0]))[:limit]

    def _offers(self, key: Key, rows: Array) -> Iterator[tuple[float, int]]:
        """Questions on one group, each with the gain for each decision of rejecting one after another.

        A later one is of use only if the earlier ones were rejections.
        """
        confidence = self._confidence[rows]
        rows_in_turn = _in_turn(rows, confidence, self._facts.reader, apart=key[0] != OWN)
        answers, extent = self._teaching.answers(key), self._teaching.extents[key]
        before = self._teaching.of_key(key).shift
        reached, cost, gained, rates, chances = 1.0, 0.0, 0.0, [], []
        balance = max(self._threshold, _LEAST_BALANCE)
        shift, gone = 0.0, np.zeros(len(rows), bool)
        for row in rows_in_turn:
            chances.append(reached)
            cost += reached
            reached *= 1 - float(sigmoid(logit(np.minimum(self._confidence[row], 1 - _LEAST_DOUBT)) + shift))
            answers = answers.plus(Answers.one(float(self._untaught[row]), right=False, asked=True))
            learned = lesson(key[0], answers, extent)
            shift = learned.shift - before
            after = sigmoid(logit(confidence) + shift)
            gone |= rows == row
            falls = ~gone & ((after < self._threshold) | learned.broken)
            gone |= falls
            # Right facts fall with the wrong ones. At the threshold, the two just balance.
            gained += reached * (1 + float(np.maximum(1 - after[falls] / balance, 0).sum()))
            rates.append(gained / cost)
        for turn, row in enumerate(rows_in_turn[: int(np.argmax(rates)) + 1] if rates else ()):
            yield max(rates) * math.sqrt(chances[turn]), row

    def _load(self, rows: Sequence[int]) -> list[Fact]:
        places = self._facts.place[list(rows)]
        found: dict[int, Fact] = {}
        start = 0
        for batch in self._store.batches() if len(places) else ():
            inside = places[(places >= start) & (places < start + len(batch))]
            found.update(zip(inside.tolist(), to_structs(batch.take(inside - start), Fact), strict=True))
            start += len(batch)
        return [found[place] for place in places.tolist()]


def _in_turn(rows: Array, confidence: Array, reader: Array, *, apart: bool) -> list[int]:
    """Doubtful ones, but not the least sure: those have faults of their own, and tell little of the rest.

    With `apart`, each is from another reader, since a wider group hears each once.
    """
    if not len(rows):
        return []
    rows = rows[np.argsort(np.abs(confidence - np.quantile(confidence, _TYPICAL)), kind="stable")]
    if apart:
        rows = rows[np.sort(np.unique(reader[rows], return_index=True)[1])]
    return list(rows[:_LOOK_AHEAD].tolist())


def _group(reader: Reader) -> ClaimGroup:
    return ClaimGroup(reader.extractor, False, reader.source, reader.property, reader.rule)


def _reader(group: ClaimGroup) -> Reader:
    return Reader(group.extractor, group.source, group.property, group.rule)


def _open_facts(store: FactStore, pending: FactDecisions) -> tuple[_Open, dict[int, tuple[bool, bool]]]:
    """Also, for those that a pending decision covers: whether they are right, and whether that was asked."""
    parts, decided, start, count = [], {}, 0, 0
    for batch in store.batches():
        wanted = pc.and_(believed(batch), pc.not_equal(batch["status"], KNOWN))
        wanted = pc.and_(
            wanted,
            pc.and_(
                pc.not_equal(batch["rule"], REVIEW), pc.greater(pc.list_value_length(batch["supporters"]), 0)
            ),
        )
        wanted = pc.and_not(wanted, pc.is_in(batch["predicate"], pa.array(roles.IDENTITY)))
        chosen = batch.filter(wanted)
        parts.append(_by_best_claim(chosen, start + np.flatnonzero(wanted.to_numpy(zero_copy_only=False))))
        rows = np.flatnonzero(
            pc.is_in(chosen["subject"], pa.array(pending.subjects, pa.string())).to_numpy(
                zero_copy_only=False
            )
        )
        for row, fact in zip(rows.tolist(), to_structs(chosen.take(rows), Fact), strict=True):
            if verdict := pending.verdict(fact):
                decided[count + row] = verdict.right, verdict.decision.asked
        start, count = start + len(batch), count + len(chosen)
    if not count:
        return _Open(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0, bool), []), {}
    table = Columns(pa.concat_tables(parts))
    names = ("extractor", "source", "predicate", "rule")
    reader = group_ids(*map(table.codes, names))
    first = table.table.take(firsts(reader)).select(names).to_pydict().values()
    groups = [ClaimGroup(extractor, False, *rest) for extractor, *rest in zip(*first, strict=True)]
    return _Open(
        table.array("place"), reader, table.array("confidence"), table.array("alone"), groups
    ), decided


def _by_best_claim(facts: pa.RecordBatch, places: Array) -> pa.Table:
    claims = pc.list_flatten(facts["supporters"])
    fact = pc.list_parent_indices(facts["supporters"]).to_numpy()
    order = np.lexsort([-claims.field("confidence").to_numpy(), fact])
    best = order[np.flatnonzero(np.diff(fact[order], prepend=-1))]
    sources = numbered(pa.chunked_array([claims.field("source")]))[0]
    return pa.table(
        {
            "place": places,
            "predicate": facts["predicate"],
            "confidence": facts["confidence"],
            "alone": pa.array(distinct(fact, sources, len(facts)) == 1 if len(facts) else [], pa.bool_()),
            **{name: claims.field(name).take(best) for name in _READER},
        }
    )
