"""Fusion's passes in order. Each is a pure function mapped over buckets; only counts come back here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.fusion.arrays import load_table, save_table
from factmill.fusion.assemble import Facts
from factmill.fusion.bucket import Bucket, build_bucket
from factmill.fusion.cardinality import Census, profiles, take_census
from factmill.fusion.metrics.quality import Quality, assess
from factmill.fusion.model import Model
from factmill.fusion.ontology import Ontology, Survey, survey
from factmill.fusion.partition import Partitioner, bucket_count
from factmill.fusion.policy.item_rules import Ruling
from factmill.fusion.policy.model import Policy
from factmill.fusion.statistics import Accounts, report, take_accounts
from factmill.fusion.trust.agreement import estimate_trust
from factmill.fusion.voting.by_function import Terms
from factmill.fusion.voting.contested import Ballots, cast_ballots
from factmill.fusion.voting.decide import Outcome
from factmill.fusion.voting.functions import MOST_RECENT
from factmill.kb.interface import KnowledgeBase
from factmill.store.claims import ClaimStore
from factmill.store.facts import FactStore
from factmill.store.files import write_bytes
from factmill.store.parquet import BATCH_ROWS, write_table

WEAK = 0.7
"""With a knowledge base, claims' confidences are calibrated, and a value needs this much from them."""


class Job(NamedTuple):
    """What to fuse, and where."""

    claims: ClaimStore
    folder: Path
    """For the facts, and for scratch files until they have been read."""
    engine: Engine
    links: Path | None = None
    """A Parquet file of `subject` and `canonical`."""
    kb: KnowledgeBase | None = None
    now: str | None = None
    equivalent: Sequence[tuple[str, str]] = ()
    """Pairs of equivalent properties, besides those that the claims, the KB and the policy state."""


class Fused(NamedTuple):
    facts: FactStore
    report: dict[str, Any]
    quality: Quality
    disagreements: list[Path]
    """JSON lines: every item on which claims and knowledge base differ."""


class Stored(NamedTuple):
    """A bucket between passes."""

    rows: Path
    ballots: Path
    census: Census


@dataclass
class Weighed:
    """The claims in buckets, and what their votes say of the sources."""

    survey: Survey
    model: Model
    buckets: list[Stored] = field(default_factory=list)

    def discard(self) -> None:
        _remove(path for stored in self.buckets for path in (stored.rows, stored.ballots))


def fuse_claims(
    job: Job,
    policy: Policy,
    *,
    threshold: float | None = None,
    ruled_only: bool = False,
    provenance_only: bool = False,
) -> Fused:
    """Fuse claims into facts.

    `threshold` is the least confidence of a fact. `ruled_only` drops what no property's rule covers, and
    with `provenance_only` metrics see only the statements in the provenance graph.
    """
    timed = any(rule.function == MOST_RECENT and not rule.metric for rule in (*policy.rules, policy.default))
    quality = assess(
        policy.metrics, policy.prefixes, job.claims, job.now, timed=timed, provenance_only=provenance_only
    )
    weighed = weigh(job, policy)
    weak = threshold if threshold is not None else WEAK if job.kb else 0.0
    versions = unordered_versions(job.claims)
    terms = Terms(policy, weighed.model, quality, weak, threshold or 0.0, versions)
    conclude = partial(_conclude, ontology=weighed.survey.ontology, terms=terms, ruled_only=ruled_only)
    accounts = Accounts()
    for counted in job.engine.map(conclude, weighed.buckets, label="Fusing"):
        accounts.add(counted)
    weighed.discard()
    notes = {
        "now": quality.now,
        "warnings": [*quality.warnings, *_unused(policy, weighed)],
        "documents with unordered versions": len(set(versions.values())),
    }
    summary = report(accounts, weighed.model, policy) | {name: note for name, note in notes.items() if note}
    files = [stored.rows.with_suffix(".parquet") for stored in weighed.buckets]
    listed = [file.with_suffix(".jsonl") for file in files] if accounts.disagreements else []
    return Fused(FactStore(files), summary, quality, [file for file in listed if file.exists()])


def weigh(job: Job, policy: Policy, *, blind: bool = False) -> Weighed:
    """With `blind`, the knowledge base describes the properties but its values are not looked at."""
    found = survey(job.claims, policy, job.kb, job.engine, job.equivalent)
    count = bucket_count(sum(found.sizes))
    old = job.claims.superseded()
    partitioner = Partitioner(job.folder, count, job.links, found.ontology.renamed, old, policy.by_graph)
    pieces = partitioner.run(job.claims.files, found.sizes, job.engine)
    tasks = [
        (job.folder / f"bucket-{number:05}.arrow", paths) for number, paths in enumerate(pieces) if paths
    ]
    prepare = partial(_prepare, policy=policy, ontology=found.ontology, kb=None if blind else job.kb)
    buckets = list(job.engine.map(prepare, tasks, label="Grouping"))
    _remove(path for paths in pieces for path in paths)
    described = profiles([stored.census for stored in buckets], job.kb)
    model = estimate_trust(
        [(stored.ballots, stored.census) for stored in buckets], described, policy, job.engine
    )
    return Weighed(found, model, buckets)


def unordered_versions(claims: ClaimStore) -> dict[str, str]:
    """Each document that has another version, neither known to be the newer, with their identity."""
    identities = claims.unordered()
    if not identities:
        return {}
    documents = claims.documents(["key", "identity"])
    documents = documents.filter(pc.is_in(documents["identity"], pa.array(identities)))
    return dict(zip(documents["key"].to_pylist(), documents["identity"].to_pylist(), strict=True))


def _prepare(
    task: tuple[Path, list[Path]], policy: Policy, ontology: Ontology, kb: KnowledgeBase | None
) -> Stored:
    path, pieces = task
    bucket = build_bucket([load_table(piece) for piece in pieces], policy, kb)
    ballots, units = cast_ballots(bucket, Ruling(bucket, policy, ontology))
    save_table(bucket.table, path)
    ballots.save(path.with_suffix(".ballots"))
    return Stored(path, path.with_suffix(".ballots"), take_census(bucket, ballots, units))


def _conclude(stored: Stored, ontology: Ontology, terms: Terms, ruled_only: bool) -> Accounts:
    bucket = Bucket(load_table(stored.rows))
    ruling = Ruling(bucket, terms.policy, ontology)
    outcome = Outcome(bucket, ruling, Ballots.load(stored.ballots), stored.census.units, terms)
    facts = Facts(outcome, ~ruling.is_default if ruled_only else np.ones(bucket.items, bool))
    table = facts.table()
    write_table(table, stored.rows.with_suffix(".parquet"), BATCH_ROWS)
    accounts, disagreements = take_accounts(facts, table)
    if disagreements:
        write_bytes(stored.rows.with_suffix(".jsonl"), msgspec.json.Encoder().encode_lines(disagreements))
    return accounts


def _unused(policy: Policy, weighed: Weighed) -> Iterator[str]:
    """A mistyped name would otherwise change nothing, and say nothing."""
    used = {weighed.survey.ontology.renamed.get(name, name) for name in weighed.survey.spelled}
    for name in dict.fromkeys(rule.property for rule in policy.rules):
        if name not in used:
            yield f"the policy has a rule for {name}, which no claim uses"
    sources = {source for stored in weighed.buckets for source in stored.census.sources}
    for name in sorted(policy.trust.keys() - sources):
        yield f"the policy gives a trust for {name}, which is no claim's source"


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
