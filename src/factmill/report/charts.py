"""The numbers behind the report's charts. The templates draw them as plain HTML, so they fit any screen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Rows = Sequence[Mapping[str, Any]]

_MATRIX_SOURCES = 12
_ERROR_PROPERTIES = 12
_FUNCTIONS = 10
_TRUST_COLUMNS = {"extractor": "read by", "right": "confirmed", "judged": "checked"}


class Bar(NamedTuple):
    label: str
    value: float
    share: float
    """Its length, from 0 to 1."""
    marked: bool = False


class Matrix(NamedTuple):
    names: list[str]
    cells: list[list[Mapping[str, Any] | None]]


def count_bars(counts: Mapping[str, float]) -> list[Bar]:
    """The largest first."""
    most = max(counts.values(), default=0) or 1
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [Bar(name, count, count / most) for name, count in ordered]


def histogram(bands: Rows) -> list[Bar]:
    """Most facts are near certain, so on a straight scale the doubtful ones would not show."""
    most = max(band["facts"] for band in bands) or 1
    return [Bar(f"{band['from']:.1f}", band["facts"], (band["facts"] / most) ** 0.5) for band in bands]


def trust_rows(sections: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    """One for each source and way of reading it, with what fusion and the knowledge base know of it."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for row in (*sections.get("fusion", {}).get("trust", ()), *sections.get("trust", {}).get("sources", ())):
        own = rows.setdefault((row["source"], row.get("extractor", "")), {"source": row["source"]})
        own |= {_TRUST_COLUMNS.get(name, name): value for name, value in row.items()}
    return list(rows.values())


def agreement_matrix(pairs: Rows) -> Matrix:
    """Of the sources that overlap most with others."""
    overlap: Counter[str] = Counter()
    for pair in pairs:
        overlap.update({pair["source"]: pair["items"], pair["other"]: pair["items"]})
    names = sorted(overlap, key=lambda name: (-overlap[name], name))[:_MATRIX_SOURCES]
    by_pair = {frozenset((pair["source"], pair["other"])): pair for pair in pairs}
    return Matrix(names, [[by_pair.get(frozenset((a, b))) for b in names] for a in names])


def error_bars(trials: Rows) -> dict[str, list[Bar]]:
    """For the properties on which any function errs: the chosen one, and the others from the best on."""
    by_property: dict[str, list[Mapping[str, Any]]] = {}
    for trial in trials:
        by_property.setdefault(trial["property"], []).append(trial)
    telling = [name for name, own in by_property.items() if any(trial["error"] for trial in own)]
    return {
        name: [
            Bar(trial["function"], trial["error"], trial["error"], trial["chosen"])
            for trial in sorted(by_property[name], key=lambda t: (not t["chosen"], t["error"]))[:_FUNCTIONS]
        ]
        for name in telling[:_ERROR_PROPERTIES]
    }


def source_bars(sources: Rows) -> list[Bar]:
    claims: Counter[str] = Counter()
    for source in sources:
        claims[source["name"]] += source["claims"]
    return count_bars(claims)
