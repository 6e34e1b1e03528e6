"""Decisions against the buckets of claims: which claims they judge, and taking the rejected ones out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.engine.core import Engine
from factmill.fusion.arrays import Array, maxima
from factmill.fusion.bucket import CLAIMED, UNOPPOSED, Bucket
from factmill.fusion.decisions.coverage import Closeness, FactDecisions, Slot, Verdict
from factmill.fusion.decisions.teaching import Extent, Judged
from factmill.fusion.model import Model
from factmill.fusion.trust.groups import ClaimGroup
from factmill.kb import roles
from factmill.model.claim import Claim, Evidence
from factmill.store.scratch import load_table, save_table

NAMING = frozenset((*roles.LABELS, *roles.TYPES))


class Heard(NamedTuple):
    """A claim on a slot that a person has decided on."""

    claim: Claim
    """With the IRIs that identity chose."""
    evidence: Evidence
    verdict: Verdict | None


class Hearing(NamedTuple):
    """What the decisions found among the claims."""

    heard: dict[Slot, list[Heard]]
    """Also the names and types of the subjects."""
    judged: list[tuple[str, Judged]]
    """Each with the id of its decision."""
    extents: dict[ClaimGroup, Extent]
    rows: dict[Path, dict[int, bool]]
    """Of each bucket: the rows that were accepted (True) or rejected."""


def hear_claims(buckets: Collection[Path], decisions: FactDecisions, model: Model, engine: Engine) -> Hearing:
    whole = Hearing({}, [], {}, {})
    for part in engine.map(partial(_hear, decisions, model), list(buckets), label="Applying decisions"):
        whole.heard.update(part.heard)
        whole.judged.extend(part.judged)
        for group, extent in part.extents.items():
            whole.extents[group] = extent.plus(whole.extents.get(group, Extent()))
        whole.rows.update(part.rows)
    return whole


def extents_of(groups: Sequence[ClaimGroup], group: Array, confidence: Array) -> dict[ClaimGroup, Extent]:
    """`group` is a position in `groups`, where one may stand twice."""
    extents: dict[ClaimGroup, Extent] = {}
    counts, surest = np.bincount(group, minlength=len(groups)), maxima(group, confidence, len(groups))
    for one, claims, most in zip(groups, counts.tolist(), surest.tolist(), strict=True):
        extents[one] = Extent(claims, most).plus(extents.get(one, Extent()))
    return extents


def _groups(bucket: Bucket, model: Model) -> tuple[Array, list[ClaimGroup]]:
    group, groups = model.grouping.groups(bucket, model.trust.names_graphs(bucket))
    return group, [one._replace(misfit=False) for one in groups]


def _hear(decisions: FactDecisions, model: Model, path: Path) -> Hearing:
    bucket = Bucket(load_table(path))
    group, groups = _groups(bucket, model)
    hearing = Hearing({}, [], {}, {path: {}})
    trusted = model.trust.apply(bucket, model.grouping)
    unconfirmed = bucket.value_known[bucket.value] == CLAIMED
    hearing.extents.update(extents_of(groups, group[unconfirmed], trusted.confidence[unconfirmed]))
    judged: dict[tuple[str, ClaimGroup], Judged] = {}
    for slot, rows in _rows_by_slot(bucket, decisions).items():
        claimed = [row for row in rows if bucket.claimed[row]]
        hearing.rows[path] |= {r: False for r in rows if not bucket.claimed[r] and decisions.rejects(rows[r])}
        verdicts = decisions.verdicts(slot, [rows[row] for row in claimed])
        hearing.heard[slot] = []
        for row, verdict in zip(claimed, verdicts, strict=True):
            confidence = float(trusted.confidence[row])
            evidence = _evidence(bucket, row, rows[row], confidence, float(trusted.trust[row]))
            hearing.heard[slot].append(Heard(rows[row], evidence, verdict))
            if verdict and (verdict.right or verdict.decision.kind == "reject"):
                hearing.rows[path][row] = verdict.right
            if verdict and (verdict.right or verdict.fit != Closeness.COARSER):
                lesson = Judged(groups[group[row]], confidence, verdict.right, verdict.decision.asked)
                judged.setdefault((verdict.decision.id, lesson.group), lesson)
    hearing.judged.extend((id, lesson) for (id, _), lesson in judged.items())
    return hearing


def _rows_by_slot(bucket: Bucket, decisions: FactDecisions) -> dict[Slot, dict[int, Claim]]:
    about = pc.is_in(bucket.table["subject"], pa.array(decisions.subjects, pa.string()))
    rows = np.flatnonzero(about.to_numpy())
    found: dict[Slot, dict[int, Claim]] = defaultdict(dict)
    for row, claim in zip(rows.tolist(), bucket.claims(rows), strict=True):
        if (slot := (claim.subject, claim.predicate)) in decisions.by_slot or claim.predicate in NAMING:
            found[slot][row] = claim
    return found


def _evidence(bucket: Bucket, row: int, claim: Claim, confidence: float, trust: float) -> Evidence:
    fields = {
        name: value for name, value in structs.asdict(claim).items() if name in Evidence.__struct_fields__
    }
    for name in ("subject", "object"):
        fields[name] = bucket.table["own_" + name][row].as_py() or fields[name]
    return structs.replace(Evidence(**fields), confidence=confidence, trust=trust)


class Struck(NamedTuple):
    path: Path
    left: int
    """How many rows the bucket still has."""
    by_group: Counter[ClaimGroup]
    """The claims that went with their broken group."""


def strike_claims(
    decided: Mapping[Path, dict[int, bool]], broken: Collection[ClaimGroup], model: Model, engine: Engine
) -> Iterator[Struck]:
    """Write the buckets again without the rejected rows and the broken groups. Yields those that changed."""
    tasks = [(path, rows) for path, rows in decided.items() if broken or not all(rows.values())]
    strike = partial(_strike, frozenset(broken), model)
    return filter(None, engine.map(strike, tasks, label="Applying decisions"))


def _strike(
    broken: Collection[ClaimGroup], model: Model, task: tuple[Path, dict[int, bool]]
) -> Struck | None:
    path, rows = task
    bucket = Bucket(load_table(path))
    gone, accepted = np.zeros((2, len(bucket.item)), bool)
    for row, is_right in rows.items():
        (accepted if is_right else gone)[row] = True
    group, groups = _groups(bucket, model)
    confirmed = bucket.values_with(~bucket.claimed & ~gone)[bucket.value] | accepted
    fallen = np.array([one in broken for one in groups])[group] & bucket.claimed & ~confirmed & ~gone
    counts = Counter(groups[number] for number in group[fallen].tolist())
    if not (gone | fallen).any():
        return None
    # With the knowledge base's value rejected, nothing opposes the claims that differ from it.
    freed = bucket.items_with(gone & ~bucket.claimed) & ~bucket.items_with(~gone & ~bucket.claimed)
    standing = np.where(freed[bucket.item], UNOPPOSED, bucket.array("standing")).astype(np.int8)
    table = bucket.table.set_column(bucket.table.column_names.index("standing"), "standing", [standing])
    kept = ~gone & ~fallen
    kept &= (
        bucket.items_with(kept & bucket.claimed)[bucket.item]
        | ~bucket.items_with(bucket.claimed)[bucket.item]
    )
    save_table(table.filter(kept), path)
    return Struck(path, int(kept.sum()) if (kept & bucket.claimed).any() else 0, counts)
