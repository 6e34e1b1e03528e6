"""`report.html`: a run's report as one file that needs nothing else.

Any section is shown, a plug-in's too: its numbers as figures, and its lists of flat objects as tables.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from factmill.report import charts

ROWS = 200
"""Of each table. `report.json` has the rest."""

_SHARES = {
    *("trust", "agreement", "confidence", "rival confidence", "right", "error", "held out", "voting"),
    *("held-out accuracy", "voting accuracy", "copying"),
}
_LATER_KEYS = dict.fromkeys(
    ("new_entities", "updates", "conflicts", "disputes", "disagreements", "advice", "evidence", "seconds"), 0
)
"""Those that the report of an earlier version lacks."""
_TRUST = (
    "The chance that a source's claim is right. A claim is weighed with its source's trust for its property."
)
# The stages' own headings and tables, in the form in which extractors declare theirs.
_LAYOUT: dict[str, Mapping[str, Any]] = {
    "changes": {"title": "Since the last run"},
    "trust": {
        "title": "Checked against the knowledge base",
        "hidden": ("sources",),
    },
    "fusion": {
        # The head of the page counts these as the workbench does, and one table has each source's trust.
        "hidden": ("claims", "facts", "conflicts", "KB disagreements", "facts in the KB", "trust"),
        "tables": {
            "closest conflicts": ("Closest disputes", "The least certain decisions come first."),
            "disagreements": ("Disagreements with the knowledge base", "The surest rivals come first."),
        },
    },
}


class Listing(NamedTuple):
    title: str
    note: str
    featured: bool
    columns: list[str]
    rows: list[Mapping[str, Any]]
    total: int
    stored: int
    """How many of them `report.json` has."""


class Section(NamedTuple):
    name: str
    title: str
    figures: dict[str, Any]
    listings: list[Listing]


def render_report(report: Mapping[str, Any], *, served: bool = False) -> str:
    """As the workbench has it `served`, it links back there and to the evidence."""
    from factmill.report.templating import template_environment

    report = {**_LATER_KEYS, **report}
    parts = {
        name: part if isinstance(part, dict) else {name: part} for name, part in report["sections"].items()
    }
    layout = _LAYOUT | report.get("layout", {})
    order = sorted(parts, key=lambda name: name != "fusion")
    sections = [_section(name, parts[name], layout.get(name, {}), _totals(report, name)) for name in order]
    template = template_environment().get_template("report.html")
    return template.render(
        report=report,
        parts=parts,
        labels=report.get("labels", {}),
        sections=[section for section in sections if section.figures or section.listings],
        warnings=[warning for part in parts.values() for warning in part.get("warnings", ())],
        rejects=_rejects(report),
        served=served,
        trust=listing("Trust by source", charts.trust_rows(parts), _TRUST, featured=True),
        charts=charts,
        is_share=_is_share,
    )


def _rejects(report: Mapping[str, Any]) -> Listing:
    """A report of format 1 has only the first few."""
    note = "Every one is in rejects.jsonl. A broken part of a page that was used counts too."
    return listing("Rejected", report.get("rejects_by_reason") or report["rejects"], note, featured=True)


def _totals(report: Mapping[str, Any], section: str) -> dict[str, int]:
    """For the tables of which a section keeps only the first rows, how many there are in all."""
    keys = {"closest conflicts": "disputes", "disagreements": "disagreements"} if section == "fusion" else {}
    return {table: report[key] for table, key in keys.items()}


def _is_share(name: str, value: object) -> bool:
    return name in _SHARES and isinstance(value, float) and 0 <= value <= 1


def _section(
    name: str, content: Mapping[str, Any], layout: Mapping[str, Any], totals: Mapping[str, int]
) -> Section:
    figures: dict[str, Any] = {}
    listings = []
    featured = {key: words for key, words in layout.get("tables", {}).items() if key in content}
    for key in dict.fromkeys([*featured, *content]):
        value = content[key]
        if key in layout.get("hidden", ()):
            continue
        if isinstance(value, dict):
            figures |= {inner if key == "totals" else f"{key}: {inner}": v for inner, v in value.items()}
        elif not isinstance(value, list | tuple):
            figures[key] = value
        elif value and key not in ("warnings", "advice"):
            rows = [row if isinstance(row, dict) else {key: row} for row in value]
            title, note = featured.get(key, (_heading(key), ""))
            found = listing(title, rows, note, featured=key in featured)
            listings.append(found._replace(total=max(found.total, totals.get(key, 0))))
    return Section(name, layout.get("title") or _heading(name), figures, listings)


def listing(title: str, rows: list[Any], note: str = "", *, featured: bool = False) -> Listing:
    """Columns with nothing in them are left out."""
    first = rows[:ROWS]
    filled = {name for row in first for name, value in row.items() if value not in ("", None, [])}
    columns = [name for name in dict.fromkeys(name for row in first for name in row) if name in filled]
    # A kept value is shown with its unit.
    columns = [name for name in columns if name != "unit" or "kept" not in columns]
    return Listing(title, note, featured, columns, first, len(rows), len(rows))


def _heading(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
