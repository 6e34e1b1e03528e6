"""The few lines that end a command."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from factmill.engine.summary import Summary
from factmill.model.iri import compact

_SHOWN = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Crawled text may hold terminal escape codes; show them instead of obeying them."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def summary_lines(summary: Summary) -> Iterator[str]:
    skipped = sum(summary.skipped.values())
    if summary.shards or summary.read:
        reused = f" ({summary.reused:,} from an earlier run)" if summary.reused else ""
        yield (
            f"Read {summary.read:,} records{reused}: "
            f"{summary.used:,} used, {skipped:,} skipped, {summary.rejected:,} rejected"
        )
    for reason, count in sorted(summary.skipped.items(), key=lambda item: (-item[1], item[0])):
        yield f"  skipped {count:,}: {reason}"
    groups: dict[str, list[str]] = {}
    for name, count in sorted(summary.counts.items()):
        group, _, counter = name.partition(".")
        if count:
            groups.setdefault(group, []).append(f"{counter} {count:,}".strip())
    for group, counters in groups.items():
        yield from textwrap.wrap(
            f"{group}: {', '.join(counters)}", 110, initial_indent="  ", subsequent_indent="    "
        )
    for section in summary.details.values():
        for warning in section.get("warnings", ()) if isinstance(section, dict) else ():
            yield f"Warning: {warning}"
    yield from _problem_lines(summary)


def _problem_lines(summary: Summary) -> Iterator[str]:
    others = [reject for reject in map(str, summary.rejects) if reject not in summary.damaged]
    for damaged in summary.damaged[:_SHOWN]:
        yield f"Incomplete: {damaged}"
    for reject in others[:_SHOWN]:
        yield f"Rejected: {reject}"
    if summary.rejects_file:
        yield f"All rejects ({summary.problems:,}) are in {summary.rejects_file}"
    elif summary.problems > _SHOWN:
        yield f"There are {summary.problems:,} rejects in all; with -o they are saved to a file"


def table_lines(names: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Aligned columns, with IRIs as prefixed names."""
    cells = [
        ["" if row[n] is None else printable(" ".join(compact(str(row[n])).split())) for n in names]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
    for line in (names, ["-" * width for width in widths], *cells):
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
