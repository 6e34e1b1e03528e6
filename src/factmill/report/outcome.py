"""What a run made, in a few sentences, and why if it was little."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from factmill.model.claim import Fact
from factmill.model.iri import compact
from factmill.report.explanation import shown_time, shown_value

_FEW = 0.5
"""New facts for each document used, below which a run gave little."""
_MANY = 100


def outcome_lines(report: Mapping[str, Any], folder: str) -> Iterator[str]:
    if versions := report["versions"]["unordered"]:
        yield f"{versions:,} documents have versions that cannot be ordered; each shares one vote among them"
    parts = [f"{report['new_facts']:,} new"] if report["new_facts"] != report["facts"] else []
    for key, word in (("updates", "update"), ("conflicts", "conflict")):
        if count := report.get(key):
            parts.append(_counted(count, word))
    made = f"Fused {_counted(report['claims'], 'claim')} into {_counted(report['facts'], 'fact')}"
    yield ", ".join([made, *parts, f"{report['contested_facts']:,} with rivals"])
    yield from report["sections"].get("decisions", {}).get("summary", ())
    if entities := report.get("new_entities"):
        yield f"Entities that the knowledge base lacks: {entities:,}"
    if report.get("updates") or report.get("conflicts"):
        yield "To see the updates and conflicts beside the knowledge base's values, export with --changes"
    if evidence := report.get("evidence"):
        listed = ", ".join(f"{name} {count:,}" for name, count in evidence.items())
        yield f"Kept as evidence, which `export --dataset NAME` gives: {listed}"
    if reasons := report.get("advice"):
        yield f"Why there are {'so few' if report['new_facts'] else 'no'} new facts:"
        yield from (f"  {reason}" for reason in reasons)
    if changes := report["sections"].get("changes"):
        yield (
            "Since the last run: files {files_added:,} added, {files_changed:,} changed, "
            "{files_removed:,} removed; facts {facts_added:,} added, {facts_removed:,} removed"
        ).format_map(changes)
    yield f"The run is in {folder}, with its report in report.html"
    if report.get("from_spreadsheet"):
        yield f"For your spreadsheet, filled in: factmill export {shlex.quote(folder)} --table -o filled.xlsx"


def advice(
    report: Mapping[str, Any], *, has_kb: bool, only_names: bool, foreign: Mapping[str, int]
) -> list[str]:
    """Why a run gave few new facts, each with what to try. Empty if it gave plenty.

    `only_names` says that the knowledge base has no property to fill. `foreign` counts the documents in each
    language in which it has no names.
    """
    if report["new_facts"] >= max(1, min(_MANY, _FEW * report["documents"])):
        return []
    if not report["used"] and not foreign:
        reasons = sorted(report["skipped_by_reason"], key=report["skipped_by_reason"].get, reverse=True)
        why = f" ({reasons[0]})" if reasons else " (see rejects.jsonl)" if report["rejected"] else ""
        found = [f"No document could be used{why}. Check the project's `inputs` and `extractors`."]
    else:
        found = list(_causes(report, has_kb, only_names, foreign))
    if not has_kb and not report["claims"]:
        found.append("With no knowledge base, pages give only markup. Set `kb`, `rules` or `wrapper`.")
    for section in report["sections"].values():
        found += section.get("advice", ()) if isinstance(section, dict) else ()
    return found


def _causes(
    report: Mapping[str, Any], has_kb: bool, only_names: bool, foreign: Mapping[str, int]
) -> Iterator[str]:
    if foreign:
        listed = ", ".join(sorted(foreign, key=lambda language: -foreign[language])[:5])
        yield (
            f"The knowledge base has no names in the language of "
            f"{_counted(sum(foreign.values()), 'document')} ({listed}). Build it with such labels."
        )
    if not report["claims"] and has_kb:
        if report["counts"].get("text.links") and only_names:
            yield (
                "The knowledge base has names but no properties to fill, so it can only link. Add some facts "
                "of each kind that you want, or give `rules` or a `wrapper`."
            )
        elif report["counts"].get("text.links"):
            yield (
                "The documents name entities of the knowledge base, but no field, column or sentence matched "
                "one of its properties. What a field means is learned from values that the knowledge base "
                "has: add pages about entities whose values it knows, or give `rules` or a `wrapper`."
            )
        elif not foreign:
            yield (
                "No entity of the knowledge base was recognised in the documents. Check that it has their "
                "subjects, under the names that they use: `factmill kb search KB NAME`."
            )
    if known := report["known_facts"]:
        yield f"The knowledge base already has {known:,} of the facts found. Add pages on what it lacks."
    if changed := report["updates"] + report["conflicts"]:
        yield f"For {_counted(changed, 'fact')} the knowledge base has another value. Export with --changes."
    if report["claims"] > report["claims_used"]:
        yield (
            f"{_counted(report['claims'] - report['claims_used'], 'claim')} gave no fact, mostly for being "
            "too uncertain. `factmill explain RUN SUBJECT` shows them, and a lower `threshold` under "
            "[fusion] lets more in."
        )


def outcome_html(
    report: Mapping[str, Any], folder: str, facts: Sequence[Fact], names: Mapping[str, str]
) -> str:
    """For a notebook: the summary, and some of the new facts."""
    rows = [
        (
            *(names.get(iri) or compact(iri) for iri in (fact.subject, fact.predicate)),
            shown_value(fact, names) + shown_time(fact.scope),
            f"{fact.confidence:.2f}",
            ", ".join(sorted({claim.source for claim in fact.supporters})),
        )
        for fact in facts
    ]
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(cell[:200])}</td>" for cell in row) + "</tr>" for row in rows
    )
    head = "".join(f"<th>{name}</th>" for name in ("subject", "property", "value", "confidence", "sources"))
    table = f"<table><caption>Some of the new facts</caption><tr>{head}</tr>{body}</table>" if rows else ""
    return "<p>" + "<br>".join(map(escape, outcome_lines(report, folder))) + "</p>" + table


def _counted(count: int, word: str) -> str:
    return f"{count:,} {word}{'' if count == 1 else 's'}"
