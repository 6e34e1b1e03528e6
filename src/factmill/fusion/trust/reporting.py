"""Trust in a run's report. Every figure is that of an entry of the trust file."""

from collections.abc import Iterable, Mapping
from typing import Any

from factmill.fusion.model import Model
from factmill.fusion.trust.estimate import Estimate
from factmill.fusion.trust.file import Trust, TrustEntry
from factmill.model.iri import compact

Row = dict[str, Any]

_BANDS = 10


def calibration_table(outcomes: Iterable[tuple[float, bool, int]]) -> list[Row]:
    """From triples of confidence, whether that was right, and how many times, one row for each tenth."""
    bands: dict[int, list[tuple[float, bool, int]]] = {}
    for outcome in outcomes:
        bands.setdefault(min(int(outcome[0] * _BANDS), _BANDS - 1), []).append(outcome)
    return [
        {
            "from": band / _BANDS,
            "to": (band + 1) / _BANDS,
            "claims": (claims := sum(count for _, _, count in inside)),
            "confidence": round(sum(confidence * count for confidence, _, count in inside) / claims, 3),
            "right": round(sum(right * count for _, right, count in inside) / claims, 3),
        }
        for band, inside in sorted(bands.items())
    ]


def trust_report(trust: Trust, estimate: Estimate) -> dict[str, Any]:
    """The section on what the knowledge base and gold made of the claims."""
    verdicts = estimate.verdicts
    entries = sorted(
        (entry for entry in trust.trust if entry.judged and not entry.misfit), key=lambda e: -e.judged
    )
    trials = estimate.trials() if len(verdicts.group) and not estimate.fixed else ((), (), ())
    tables = {
        "calibration": calibration_table(
            (float(c), bool(right), int(n)) for c, right, n in zip(*trials, strict=True)
        ),
        "extractors": [_judged(entry) for entry in entries if not entry.source],
        "sources": [_judged(entry) for entry in entries if entry.source and not entry.property],
        "columns and rules": [_judged(entry) for entry in entries if entry.rule],
    }
    return {
        "claims judged by the KB": int(verdicts.claims.sum()),
        "claims confirmed": int(verdicts.claims[verdicts.right].sum()),
        **{name: rows for name, rows in tables.items() if rows},
    }


def _judged(entry: TrustEntry) -> Row:
    return _names(entry, None) | {"trust": entry.trust, "right": entry.right, "judged": entry.judged}


def _names(entry: TrustEntry, prefixes: Mapping[str, str] | None) -> Row:
    name = compact(entry.property, prefixes) if prefixes else compact(entry.property)
    names = {"extractor": entry.extractor, "source": entry.source, "property": name, "rule": entry.rule}
    return {name: text for name, text in names.items() if text}


def trust_tables(model: Model, prefixes: Mapping[str, str]) -> dict[str, list[Row]]:
    """The trust in the sources, the busiest first, as wholes and by property."""
    tested = (
        e for e in model.trust.trust if e.source and not e.rule and not e.misfit and (e.votes or e.judged)
    )
    entries = sorted(tested, key=lambda entry: -max(entry.votes, entry.judged))
    copies: dict[str, list[str]] = {}
    for (source, other), strength in model.copying.items():
        if strength >= 0.5:
            copies.setdefault(source, []).append(other)
    by_property = sorted([e for e in entries if e.property], key=lambda e: (e.property, e.source))
    return {
        "trust": [
            _names(e, prefixes)
            | {"trust": e.trust, "votes": e.votes, "shares errors with": listed(copies.get(e.source, ()))}
            for e in entries
            if not e.property
        ],
        "trust by property": [
            _names(e, prefixes) | {"trust": e.trust, "votes": e.votes, "from": _basis(e)} for e in by_property
        ],
    }


def _basis(entry: TrustEntry) -> str:
    return "policy" if entry.given else "known values" if entry.judged else "agreement"


def listed(texts: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return "; ".join(distinct[:5]) + (f"; and {len(distinct) - 5} more" if len(distinct) > 5 else "")
