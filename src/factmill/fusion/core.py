"""Fusion's passes in order. Each is a pure function mapped over buckets; only counts come back here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.engine.heaps import Piece, load_pieces, remove_pieces
from factmill.fusion.arrays import Array
from factmill.fusion.assemble import FactRows
from factmill.fusion.bucket import Bucket
from factmill.fusion.cardinality import Usage, count_usage, profiles
from factmill.fusion.gold import Gold, save_gold
from factmill.fusion.grouping import References, build_bucket
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.metrics.quality import Quality, assess
from factmill.fusion.model import Model
from factmill.fusion.ontology import EQUIVALENT, Ontology, PropertySurvey, survey
from factmill.fusion.partition import Partitioner, bucket_count
from factmill.fusion.policy.model import Policy
from factmill.fusion.statistics import Statistics, count_outcome, report, shown_facts
from factmill.fusion.trust.agreement import Agreement
from factmill.fusion.trust.copying import Voting, discounted
from factmill.fusion.trust.estimate import Estimate
from factmill.fusion.trust.file import Trust
from factmill.fusion.trust.groups import ClaimGroup, Grouping
from factmill.fusion.trust.reporting import listed
from factmill.fusion.trust.verdicts import GroupCounts, count_groups
from factmill.fusion.voting.assessment import assess_bucket
from factmill.fusion.voting.by_function import Grounds
from factmill.fusion.voting.contested import Contested, find_contested
from factmill.fusion.voting.decide import Outcome, decide
from factmill.fusion.voting.functions import MOST_RECENT
from factmill.kb.interface import KnowledgeBase
from factmill.model.iri import compact
from factmill.model.vocab import PREFIXES
from factmill.store.claims import ClaimStore
from factmill.store.facts import FactStore
from factmill.store.files import remove_file, write_bytes
from factmill.store.parquet import BATCH_ROWS, write_table
from factmill.store.scratch import load_table, save_table

THRESHOLD = 0.7
"""The least confidence of a fact, where there is a knowledge base to learn confidences from."""


class FusionJob(NamedTuple):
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
    gold: Gold | None = None
    calibrated: frozenset[str] = frozenset()
    """The extractors whose confidences are probabilities fitted on the KB."""


class Fused(NamedTuple):
    facts: FactStore
    report: dict[str, Any]
    quality: Quality
    disagreements: list[Path]
    """JSON lines: every item on which claims and knowledge base differ."""


@dataclass
class Weighed:
    """The claims in buckets, and what is learned of their sources and properties."""

    survey: PropertySurvey
    policy: Policy
    buckets: list[Path]
    references: References
    model: Model
    estimate: Estimate
    unaided: Array
    """The tally of agreement before any verdict was looked at."""

    def discard(self) -> None:
        for path in self.buckets:
            remove_file(path)
            remove_file(votes_file(path))


def engine_for(claims: ClaimStore, engine: Engine) -> Engine:
    """Claims that fit in one bucket cannot be shared out, so a worker would only add its start-up."""
    alone = not engine.options.spark and bucket_count(claims.count()) == 1
    return Engine(replace(engine.options, workers=0)) if alone else engine


def fuse_claims(job: FusionJob, policy: Policy, **options: Any) -> Fused:
    """Fuse claims into facts, with the options of `conclude`."""
    return conclude(job, weigh(job, policy), policy, **options)


def weigh(job: FusionJob, policy: Policy, trust: Trust | None = None) -> Weighed:
    """Group the claims and estimate the trust in their sources, unless `trust` gives it."""
    stated = [(f.subject, f.object) for f in job.gold.facts if f.predicate == EQUIVALENT] if job.gold else []
    found = survey(job.claims, policy, job.kb, job.engine, job.folder, [*job.equivalent, *stated])
    ontology = found.ontology
    gold = save_gold(job.gold, job.links, ontology.renamed, job.folder / "gold.arrow") if job.gold else None
    references, grouping = References(job.kb, gold), Grouping(ontology.forms, job.calibrated)

    count, old = bucket_count(sum(found.sizes)), job.claims.superseded()
    partitioner = Partitioner(job.folder, count, ontology.renamed, old, policy.by_graph)
    pieces = partitioner.run(job.claims.files, found.sizes, job.links, found.updates, job.engine)
    tasks = [(job.folder / f"bucket-{number:05}.arrow", parts) for number, parts in pieces.items()]
    prepare = partial(_prepare, policy=policy, ontology=ontology, references=references, grouping=grouping)
    buckets = _sharing_groups(job.engine.map(prepare, tasks, label="Grouping"))
    remove_pieces(pieces)

    model = Model(profiles([bucket.usage for bucket in buckets], job.kb), grouping)
    estimate = Estimate([bucket.groups for bucket in buckets], policy, trust)
    agreement = Agreement([bucket.voting for bucket in buckets], estimate, model, job.engine)
    agreement.learn_unaided()
    unaided = estimate.votes
    agreement.learn_from_verdicts()
    model.trust = estimate.trust(estimate.votes, estimate.verdicts)
    return Weighed(found, policy, [path for path, _ in tasks], references, model, estimate, unaided)


def conclude(
    job: FusionJob,
    weighed: Weighed,
    policy: Policy,
    *,
    threshold: float | None = None,
    ruled_only: bool = False,
    provenance_only: bool = False,
    evidence: bool = True,
) -> Fused:
    """Decide every item, by the policy that the claims were weighed with or by one learned from them.

    `threshold` is the least confidence of a fact. `ruled_only` drops what no property's rule covers, and
    with `provenance_only` metrics see only the statements in the provenance graph. Without `evidence`, the
    facts' files lack the columns of supporters and rivals.
    """
    timed = any(rule.function == MOST_RECENT and not rule.metric for rule in (*policy.rules, policy.default))
    quality = assess(
        policy.metrics, policy.prefixes, job.claims, job.now, timed=timed, provenance_only=provenance_only
    )
    threshold = threshold if threshold is not None else THRESHOLD if job.kb else 0.0
    grounds = Grounds(policy, weighed.model, quality, threshold, unordered_versions(job.claims))
    finish = _Finish(
        weighed.survey.ontology, grounds, ruled_only, evidence, same_votes=policy == weighed.policy
    )
    statistics = Statistics()
    for counted in job.engine.map(finish, weighed.buckets, label="Fusing"):
        statistics.add(counted)
    weighed.discard()
    notes = {
        "threshold": threshold,
        "now": quality.now,
        "warnings": [*quality.warnings, *_warnings(policy, weighed)],
        "documents with unordered versions": len(set(grounds.versions.values())),
    }
    summary = report(statistics, weighed.model, policy) | {name: note for name, note in notes.items() if note}
    files = [path.with_suffix(".parquet") for path in weighed.buckets]
    disputes = [file.with_suffix(".jsonl") for file in files] if statistics.disagreements else []
    return Fused(FactStore(files), summary, quality, [file for file in disputes if file.exists()])


def unordered_versions(claims: ClaimStore) -> dict[str, str]:
    """Each document that has another version, neither known to be the newer, with their identity."""
    identities = claims.unordered()
    if not identities:
        return {}
    documents = claims.documents(["key", "identity"])
    documents = documents.filter(pc.is_in(documents["identity"], pa.array(identities)))
    return dict(zip(documents["key"].to_pylist(), documents["identity"].to_pylist(), strict=True))


def decide_bucket(
    bucket: Bucket, ontology: Ontology, grounds: Grounds, votes: Contested | None = None
) -> Outcome:
    """`votes` saves finding them again."""
    rules, model = ItemRules(bucket, grounds.policy, ontology), grounds.model
    if votes is None:
        votes = find_contested(
            bucket, rules, np.zeros(len(bucket.item), int), model.grouping.untested(bucket)
        )
        votes = discounted(votes, bucket.names("source"), model.copying)
    return decide(assess_bucket(bucket, rules, votes, model), grounds)


class _Prepared(NamedTuple):
    """One bucket's counts."""

    voting: Voting
    groups: GroupCounts
    usage: dict[str, Usage]


def votes_file(bucket: Path) -> Path:
    """Whoever changes a bucket removes this, and its votes are found again."""
    return bucket.with_suffix(".votes")


def _prepare(
    task: tuple[Path, list[Piece]],
    policy: Policy,
    ontology: Ontology,
    references: References,
    grouping: Grouping,
) -> _Prepared:
    path, pieces = task
    bucket = build_bucket(load_pieces(pieces), policy, references)
    rules = ItemRules(bucket, policy, ontology)
    group, counts = count_groups(bucket, rules, grouping)
    contested = find_contested(bucket, rules, group, grouping.untested(bucket))
    save_table(bucket.table, path)
    contested.save(votes_file(path))
    sources = bucket.names("source")
    votes = np.bincount(contested.source[~contested.lone[contested.vote_item]], minlength=len(sources))
    voting = Voting(votes_file(path), sources, bucket.names("predicate"), votes)
    return _Prepared(voting, counts, count_usage(bucket, contested))


def _sharing_groups(buckets: Iterator[_Prepared]) -> list[_Prepared]:
    """Most buckets have the same groups, which are then held once."""
    seen: dict[ClaimGroup, ClaimGroup] = {}
    kept = []
    for bucket in buckets:
        bucket.groups.groups[:] = [seen.setdefault(group, group) for group in bucket.groups.groups]
        kept.append(bucket)
    return kept


@dataclass(frozen=True)
class _Finish:
    ontology: Ontology
    grounds: Grounds
    ruled_only: bool
    evidence: bool
    same_votes: bool

    def __call__(self, path: Path) -> Statistics:
        bucket = Bucket(load_table(path))
        votes = Contested.load(votes_file(path)) if self.same_votes and votes_file(path).exists() else None
        outcome = decide_bucket(bucket, self.ontology, self.grounds, votes)
        wanted = ~outcome.seen.rules.is_default if self.ruled_only else np.ones(bucket.items, bool)
        facts = FactRows(outcome, wanted, by_graph=self.grounds.policy.by_graph)
        shown = shown_facts(facts)
        table = facts.table(None if self.evidence else np.concatenate(shown))
        written = table if self.evidence else table.drop_columns(["supporters", "rivals"])
        write_table(written, path.with_suffix(".parquet"), BATCH_ROWS)
        statistics, disagreements = count_outcome(facts, table, shown)
        if disagreements:
            write_bytes(path.with_suffix(".jsonl"), msgspec.json.Encoder().encode_lines(disagreements))
        return statistics


def _warnings(policy: Policy, weighed: Weighed) -> Iterator[str]:
    if undecided := weighed.model.undecided:
        names = listed(compact(name, {**PREFIXES, **policy.prefixes}) for name in undecided)
        yield f"two camps of sources dispute {names}, so plain voting decides: gold would settle it"
    # A mistyped name would otherwise change nothing, and say nothing.
    used = {weighed.survey.ontology.renamed.get(name, name) for name in weighed.survey.spelled}
    for name in dict.fromkeys(rule.property for rule in policy.rules):
        if name not in used:
            yield f"the policy has a rule for {name}, which no claim uses"
    for name in sorted(policy.trust.keys() - {group.source for group in weighed.estimate.tree.groups}):
        yield f"the policy gives a trust for {name}, which is no claim's source"
