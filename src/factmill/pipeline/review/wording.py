"""Decisions in words: for their file, for lists, and for a run's report."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from factmill.model.claim import Evidence
from factmill.model.decision import ON_FACTS, Decision
from factmill.model.iri import compact
from factmill.report.explanation import shown_time, shown_value
from factmill.store.applied_decisions import AppliedDecisions, Reader

_TOLD = 5


def iris_of(decision: Decision) -> set[str]:
    d = decision
    return {d.subject, d.property, d.entity, d.unit if d.datatype else d.object} - {""}


def matter(decision: Decision, names: Mapping[str, str]) -> str:
    """What it is about, without its kind."""
    d = decision
    subject, predicate, other, entity = (
        names.get(iri) or compact(iri) for iri in (d.subject, d.property, d.object, d.entity)
    )
    if d.kind in ON_FACTS:
        value = shown_value(Evidence(d.subject, d.object, d.datatype, d.language, d.unit), names)
        return f"{subject}: {predicate} = {value}{shown_time(d.scope)}"
    if d.kind in ("same", "different"):
        return (
            f"{subject} and {other}" if subject != other else f"{compact(d.subject)} and {compact(d.object)}"
        )
    meant = predicate or (entity and f"{entity} ({compact(d.entity)})") or "nothing"
    return f'"{d.name or d.field}"{f" in {d.source}" if d.source else ""} means {meant}'


def headline(decision: Decision) -> str:
    return f"{decision.kind} {decision.about or matter(decision, {})}"


def reader_name(reader: Reader, names: Mapping[str, str]) -> str:
    predicate = names.get(reader.property) or compact(reader.property)
    return f"{predicate} from {reader.source}" + (f" ({reader.rule})" if reader.rule else "")


def applied_section(record: AppliedDecisions) -> dict[str, Any]:
    lapsed = [one for one in record.applied if one.lapsed]
    kinds = Counter(one.decision.kind for one in record.applied)
    warnings = [
        f"decision {one.decision.id} ({headline(one.decision)}) no longer applies: {one.lapsed}"
        for one in lapsed[:_TOLD]
    ]
    if len(lapsed) > _TOLD:
        warnings.append(f"{len(lapsed) - _TOLD:,} more decisions no longer apply: see `factmill review list`")
    told = [
        f"Applied {len(record.applied):,} decision{'s' * (len(record.applied) > 1)}: "
        + ", ".join(f"{kind} {n:,}" for kind, n in sorted(kinds.items()))
    ]
    broken = sorted(record.broken, key=lambda one: -one.claims)
    told += [
        f"  left out {one.claims:,} more claims, since so many like them were rejected: "
        + reader_name(one.reader, {})
        for one in broken[:_TOLD]
    ]
    if len(broken) > _TOLD:
        told.append(
            f"  and {sum(one.claims for one in broken[_TOLD:]):,} of other columns, rules and phrases"
        )
    return {
        "summary": told,
        "no longer applying": [
            {"id": one.decision.id, "decision": headline(one.decision), "why": one.lapsed} for one in lapsed
        ],
        "left out": [{"read as": reader_name(one.reader, {}), "claims": one.claims} for one in broken],
        "warnings": warnings,
    }
