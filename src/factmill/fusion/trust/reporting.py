"""The trust stage's section of a run's report."""

from collections.abc import Iterable
from typing import Any

from factmill.fusion.trust.estimate import Trial
from factmill.fusion.trust.file import Entry, Trust
from factmill.fusion.trust.groups import Verdicts
from factmill.model.iri import compact

Row = dict[str, Any]

_BANDS = 10
_ROWS = 50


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


def trust_report(trust: Trust, verdicts: Verdicts, trials: list[Trial]) -> dict[str, Any]:
    entries = [entry for entry in trust.trust if not entry.misfit]
    busiest = sorted(entries, key=lambda entry: -entry.judged)
    outcomes = ((trust.calibration[t.extractor].apply(t.log_odds), t.right, t.claims) for t in trials)
    tables = {
        "calibration": calibration_table(outcomes),
        "extractors": [_row(entry) for entry in entries if not entry.source],
        "sources": [_row(entry) for entry in busiest if entry.source and not entry.property][:_ROWS],
        "columns and rules": [_row(entry) for entry in busiest if entry.rule][:_ROWS],
    }
    return {
        "claims judged by the KB": verdicts.total(),
        "claims confirmed": sum(count for verdict, count in verdicts.items() if verdict.right),
        **{name: rows for name, rows in tables.items() if rows},
    }


def _row(entry: Entry) -> Row:
    names = {
        "extractor": entry.extractor,
        "source": entry.source,
        "property": compact(entry.property),
        "rule": entry.rule,
    }
    figures = {"trust": entry.trust, "right": entry.right, "judged": entry.judged}
    return {name: text for name, text in names.items() if text} | figures
