"""The rejects of a run, counted by source and reason."""

import re
from collections.abc import Iterable
from typing import Any

from factmill.engine.summary import Rejected

_PARTICULARS = re.compile(r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|<[^>]*>|(?<![\w-])\d+(?:[.,:]\d+)*""")
_REASONS = 100
"""Told apart in one source. A plug-in may word every reject differently."""
_OTHER = "other reasons"


def count_rejects(sources: Iterable[tuple[str, Iterable[Rejected]]]) -> list[dict[str, Any]]:
    """The commonest first. Reasons that differ only in what they quote, or in a number, count as one."""
    rows: list[dict[str, Any]] = []
    for source, rejects in sources:
        own: dict[str, dict[str, Any]] = {}
        for reject in rejects:
            reason = _PARTICULARS.sub("…", reject.reason)
            reason = reason if reason in own or len(own) < _REASONS else _OTHER
            first = {"source": source, "reason": reason, "count": 0, "example": str(reject)}
            own.setdefault(reason, first)["count"] += 1
        rows += own.values()
    return sorted(rows, key=lambda row: -row["count"])
