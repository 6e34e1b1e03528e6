"""`report.html`: a run's report as one file that needs nothing else.

Any section is shown, a plug-in's too: its numbers as figures, and its lists of flat objects as tables.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from factmill.report import charts

ROWS = 200
"""Of each table. `report.json` has them all."""

_SHARES = {
    *("trust", "agreement", "confidence", "rival confidence", "right", "error", "held out", "voting"),
    *("held-out accuracy", "voting accuracy", "copying"),
}
# The stages' own headings and tables, in the form in which extractors declare theirs.
_LAYOUT: dict[str, Mapping[str, Any]] = {
    "changes": {"title": "Since the last run"},
    "trust": {
        "title": "Checked against the knowledge base",
        "tables": {"sources": ("Trust by source", "How often the knowledge base confirms what each says.")},
    },
    "fusion": {
        "tables": {
            "closest conflicts": ("Closest conflicts", "The least certain decisions come first."),
            "disagreements": ("Disagreements with the knowledge base", "The surest rivals come first."),
        }
    },
}


class Listing(NamedTuple):
    title: str
    note: str
    featured: bool
    columns: list[str]
    rows: list[Mapping[str, Any]]
    total: int


class Section(NamedTuple):
    name: str
    title: str
    figures: dict[str, Any]
    listings: list[Listing]


def render_report(report: Mapping[str, Any]) -> str:
    from factmill.report.templating import template_environment

    parts = {
        name: part if isinstance(part, dict) else {name: part} for name, part in report["sections"].items()
    }
    layout = _LAYOUT | report.get("layout", {})
    order = sorted(parts, key=lambda name: name != "fusion")
    sections = [_section(name, parts[name], layout.get(name, {})) for name in order]
    template = template_environment().get_template("report.html")
    return template.render(
        report=report,
        parts=parts,
        labels=report.get("labels", {}),
        sections=[section for section in sections if section.figures or section.listings],
        warnings=[warning for part in parts.values() for warning in part.get("warnings", ())],
        rejects=listing("Rejected", report["rejects"], featured=True),
        charts=charts,
        is_share=_is_share,
    )


def _is_share(name: str, value: object) -> bool:
    return name in _SHARES and isinstance(value, float) and 0 <= value <= 1


def _section(name: str, content: Mapping[str, Any], layout: Mapping[str, Any]) -> Section:
    figures: dict[str, Any] = {}
    listings = []
    featured = {key: words for key, words in layout.get("tables", {}).items() if key in content}
    for key in dict.fromkeys([*featured, *content]):
        value = content[key]
        if isinstance(value, dict):
            figures |= {inner if key == "totals" else f"{key}: {inner}": v for inner, v in value.items()}
        elif not isinstance(value, list | tuple):
            figures[key] = value
        elif value and key not in ("warnings", "advice"):
            rows = [row if isinstance(row, dict) else {key: row} for row in value]
            title, note = featured.get(key, (_heading(key), ""))
            listings.append(listing(title, rows, note, featured=key in featured))
    return Section(name, layout.get("title") or _heading(name), figures, listings)


def listing(title: str, rows: list[Any], note: str = "", *, featured: bool = False) -> Listing:
    """Columns with nothing in them are left out."""
    first = rows[:ROWS]
    filled = {name for row in first for name, value in row.items() if value not in ("", None, [])}
    columns = [name for name in dict.fromkeys(name for row in first for name in row) if name in filled]
    return Listing(title, note, featured, columns, first, len(rows))


def _heading(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
