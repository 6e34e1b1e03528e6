"""Indicators are text. These read one as a number or a moment, and choose "now" among the moments."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

DAY = 86_400.0
_YEAR = 365.25 * DAY
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(Z|[+-]\d\d:\d\d)?")


def number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


def moment(text: str) -> float | None:
    """Seconds since 1970 of an ISO year, month, date or time. One with no zone is in UTC."""
    text = text.strip()
    if date := _DATE.fullmatch(text):
        text = f"{date[1]}-{date[2] or '01'}-{date[3] or '01'}T00:00{date[4] or ''}"
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        return None
    return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH).total_seconds()


def iso(seconds: float) -> str:
    return (_EPOCH + timedelta(seconds=seconds)).isoformat(timespec="seconds").replace("+00:00", "Z")


def newest_plausible(moments: Iterable[float]) -> float | None:
    """The newest moment, leaving out a few that lie far beyond all the others."""
    ordered = sorted(moments)
    # 1 January 1970 is what programs write for "unknown", and would make every real date look late.
    ordered = [m for m in ordered if m >= DAY] or ordered
    for kept in range((len(ordered) + 1) // 2, len(ordered)):
        if ordered[kept] - ordered[kept - 1] > _believable_gap(ordered, kept):
            return ordered[kept - 1]
    return ordered[-1] if ordered else None


def _believable_gap(ordered: list[float], kept: int) -> float:
    """The smaller the share of dates after a gap, the less it takes to doubt them."""
    later = 1 - kept / len(ordered)
    spread = ordered[kept * 3 // 4] - ordered[kept // 4]
    return max(spread, _YEAR * (2 if later <= 0.02 else 15 if later < 0.5 else 50))
