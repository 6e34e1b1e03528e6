"""A run's counters as `report.json`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.summary import Summary
from factmill.model.claim import CONFLICT, KNOWN, NEW, UPDATE
from factmill.model.iri import expand
from factmill.model.mentions import MENTIONS
from factmill.model.stopwatch import Stopwatch
from factmill.model.vocab import RDFS_LABEL
from factmill.report.disputes import ITEM, disputes
from factmill.report.outcome import advice
from factmill.store.claims import ClaimStore
from factmill.store.facts import FactStore
from factmill.store.parquet import count_rows
from factmill.store.selection import believed

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase

_EXAMPLES = 20
_NAMED_COLUMNS = ("subject", "property")


def run_report(
    summary: Summary,
    sources: Sequence[tuple[str, list[str], Summary]],
    claims: ClaimStore,
    facts: FactStore,
    kb: "KnowledgeBase | None" = None,
) -> dict[str, Any]:
    """`sources` holds each one's name, extractors and accounts. Each of `summary.details` is a section."""
    unordered = claims.unordered()
    report = {
        **_accounts(summary),
        "claims": claims.count(),
        "documents": sum(map(count_rows, claims.document_files)),
        **_fact_counts(facts, kb),
        "from_spreadsheet": bool(kb and any(kb.workbooks())),
        "evidence": _evidence_counts(claims),
        "sources": [{"name": name, "extractors": names, **_accounts(own)} for name, names, own in sources],
        "damaged": summary.damaged[:_EXAMPLES],
        "rejects": msgspec.to_builtins(summary.rejects),
        "versions": {
            "superseded": len(claims.superseded()),
            "unordered": len(unordered),
            "unordered_examples": unordered[:_EXAMPLES],
        },
        "sections": summary.details,
        "labels": _labels(summary.details, kb) if kb else {},
    }
    reasons = advice(
        report, has_kb=kb is not None, only_names=_has_only_names(kb), foreign=_foreign(claims, kb)
    )
    return report | {"advice": reasons}


def _has_only_names(kb: "KnowledgeBase | None") -> bool:
    if kb is None:
        return False
    from factmill.matching.vocabulary import can_grow

    return not can_grow(kb)


def time_spent(stages: Stopwatch, passes: Iterable[Summary]) -> dict[str, dict[str, float]]:
    """By the clock for the stages, and summed over all workers for what was done with the documents."""
    total = Summary()
    for summary in passes:
        total.add(summary)
    parts = {"stages": stages.seconds(), "documents": total.seconds}
    return {key: {name: round(seconds, 2) for name, seconds in part.items()} for key, part in parts.items()}


def _labels(sections: dict[str, Any], kb: "KnowledgeBase") -> dict[str, str]:
    """What the knowledge base calls the subjects and properties that the sections' tables name."""
    iris = {}
    for name in sorted(set(_named(sections))):
        with suppress(ValueError):
            iris[name] = expand(name)
    labels = {iri: info.label for iri, info in kb.properties(iris.values()).items()}
    labels |= kb.labels(iris.values())
    return {name: labels[iri] for name, iri in iris.items() if iri in labels}


def _named(part: object) -> Iterator[str]:
    if isinstance(part, dict):
        yield from (name for column in _NAMED_COLUMNS if isinstance(name := part.get(column), str))
        part = list(part.values())
    if isinstance(part, list):
        for inner in part:
            yield from _named(inner)


def _accounts(summary: Summary) -> dict[str, Any]:
    return {
        "read": summary.read,
        "used": summary.used,
        "skipped": sum(summary.skipped.values()),
        "rejected": summary.rejected,
        "reused": summary.reused,
        "shards": summary.shards,
        "shards_reused": summary.shards_reused,
        "claims": sum(count for name, count in summary.counts.items() if name.startswith("claims.")),
        "skipped_by_reason": dict(sorted(summary.skipped.items())),
        "counts": dict(sorted(summary.counts.items())),
    }


def _fact_counts(facts: FactStore, kb: "KnowledgeBase | None") -> dict[str, Any]:
    datasets: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    columns = ["subject", "predicate", "dataset", "status", "rule", "node", "scope", "language"]
    disputed = []
    for stored in facts.batches(
        [*columns, *(f"{role}.list.element.confidence" for role in ("supporters", "rivals"))]
    ):
        statuses.update(_tally(stored["status"]))
        batch = stored.filter(believed(stored))
        datasets.update(_tally(batch["dataset"]))
        is_new, rivals = pc.equal(batch["status"], NEW), pc.list_value_length(batch["rivals"])
        totals["new_facts_on_nodes"] += pc.and_(batch["node"], is_new).true_count
        totals["contested_facts"] += pc.greater(rivals, 0).true_count
        totals["claims_used"] += (
            pc.sum(pc.add(rivals, pc.list_value_length(batch["supporters"]))).as_py() or 0
        )
        totals["new_entities"] += len(new_entities(batch, kb)) if kb else 0
        disputed.append(disputes(stored))
    items = pa.concat_tables(disputed).group_by(ITEM).aggregate([])["with_kb"].to_pylist() if disputed else []
    return {
        "facts": datasets.total(),
        "new_facts": statuses[NEW],
        "known_facts": statuses[KNOWN],
        "updates": statuses[UPDATE],
        "conflicts": statuses[CONFLICT],
        **{
            name: totals[name]
            for name in ("new_entities", "new_facts_on_nodes", "contested_facts", "claims_used")
        },
        "disputes": items.count(False),
        "disagreements": items.count(True),
        "facts_by_dataset": dict(sorted(datasets.items())),
    }


def new_entities(facts: pa.RecordBatch, kb: "KnowledgeBase") -> list[str]:
    """The subjects that these facts name, and that the knowledge base lacks."""
    naming = pc.and_(pc.equal(facts["status"], NEW), pc.equal(facts["predicate"], RDFS_LABEL))
    named = facts["subject"].filter(pc.and_not(naming, facts["node"])).unique().to_pylist()
    known = kb.resolve(named)
    return [iri for iri in named if iri not in known]


def _tally(column: pa.Array) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in column.value_counts().to_pylist()}


def _evidence_counts(claims: ClaimStore) -> dict[str, int]:
    """A text and what is said of it only serve its mentions, and are not counted."""
    datasets: Counter[str] = Counter()
    for batch in claims.evidence().batches(["subject", "predicate", "dataset"]):
        of_text = pc.match_substring_regex(batch["subject"], r"[#/]char=0,\d+$")
        datasets.update(
            _tally(
                batch["dataset"].filter(pc.or_(pc.invert(of_text), pc.equal(batch["predicate"], MENTIONS)))
            )
        )
    return dict(sorted(datasets.items()))


def _foreign(claims: ClaimStore, kb: "KnowledgeBase | None") -> dict[str, int]:
    """How many documents are in each language in which the knowledge base has no names."""
    counts: Counter[str] = Counter()
    for tag, count in _tally(claims.documents(["lang"])["lang"]).items() if kb else ():
        if kb and len(language := tag.partition("-")[0]) == 2 and not kb.has_language(language):
            counts[language] += count
    return counts
