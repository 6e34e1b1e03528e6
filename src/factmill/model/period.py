"""When a claim holds. A `scope` is a point or an interval in ISO 8601, as precise as its source is.

`2011`, `2011-10` and `2011-10-09` are points. `1990/1995-06` is an interval, `1990/..` one that has not ended
and `../1950` one whose start is unknown. An empty scope says nothing about time.

Two marks say that a value is not known to hold now. `1990/?` has ended, at an unknown time. `>2030/..` and
`>2030` still lay ahead when their source was written. `period` gives only the dates.
"""

import re
from functools import lru_cache
from typing import NamedTuple

OPEN = ".."
UNKNOWN_END, PLANNED = "/?", ">"
EARLIEST, LATEST = -(2**62), 2**62

_POINT = re.compile(r"(-?\d{4,12})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?", re.A)


class Period(NamedTuple):
    """A point has only `point`. An interval has `start`, `end` or both."""

    point: str = ""
    start: str = ""
    end: str = ""

    @property
    def scope(self) -> str:
        if self.start or self.end:
            return f"{self.start or OPEN}/{self.end or OPEN}"
        return self.point


@lru_cache(maxsize=8192)
def period(scope: str) -> Period:
    """Raises ValueError for a text that is no scope."""
    dates = scope.removeprefix(PLANNED)
    if dates.endswith(UNKNOWN_END):
        dates = f"{dates.removesuffix(UNKNOWN_END)}/{OPEN}"
    start, slash, end = dates.partition("/")
    found = Period("", *("" if p == OPEN else p for p in (start, end))) if slash else Period(dates)
    whole = (found.scope == dates and scope != PLANNED) or scope == OPEN + UNKNOWN_END
    well_formed = whole and all(_POINT.fullmatch(part) for part in found if part)
    if not well_formed or (found.start and found.end and _days(found.start)[0] > _days(found.end)[1]):
        raise ValueError(f"{scope!r} is not a time: write 2011, 2011-10-09, 1990/1995 or 1990/..")
    return found


def is_scope(text: str) -> bool:
    try:
        period(text)
    except ValueError:
        return False
    return True


def precision(point: str) -> int:
    """On Wikibase's scale: 9 year, 10 month, 11 day."""
    return 9 + point.lstrip("-").count("-")


@lru_cache(maxsize=8192)
def bounds(scope: str) -> tuple[int, int]:
    """The first and the last day that it may cover, as numbers that sort like days."""
    point, start, end = period(scope)
    if point:
        return _days(point)
    if scope.endswith(UNKNOWN_END):
        return _days(start) if start else (EARLIEST, EARLIEST)
    return _days(start)[0] if start else EARLIEST, _days(end)[1] if end else LATEST


def overlap(one: str, other: str) -> bool:
    """Whether they share a time. An empty scope overlaps all.

    `1990/1995` and `1995/2000` do not overlap: one takes over from the other in 1995.
    """
    (first, last), (other_first, other_last) = bounds(one), bounds(other)
    if last < other_first or other_last < first:
        return False
    return one == other or not (_hands_over(one, other) or _hands_over(other, one))


def is_later(one: str, other: str) -> bool:
    """Whether `one` begins after every date that `other` names, or takes over from it.

    False if either is empty or `one` is planned. `2020` is later than `2010/..`, although they overlap.
    """
    begin = period(one).point or period(one).start
    if not begin or not other or one == other or one.startswith(PLANNED):
        return False
    return _days(begin)[0] > _last_named(other)[1] or _hands_over(other, one)


def has_ended(scope: str) -> bool:
    """Or has not begun: either way, it says nothing of the present."""
    return bool(period(scope).end) or is_marked(scope)


def is_marked(scope: str) -> bool:
    """Whether it says more than its dates do."""
    return scope.startswith(PLANNED) or scope.endswith(UNKNOWN_END)


def recency(scope: str) -> tuple[bool, int]:
    """A sort key, oldest first: what has ended, then the rest by its last date, and the undated last."""
    return not has_ended(scope), _last_named(scope)[0] if scope else LATEST


def _last_named(scope: str) -> tuple[int, int]:
    point, start, end = period(scope)
    return _days(point or end or start) if point or end or start else bounds(scope)


def _hands_over(earlier: str, later: str) -> bool:
    end, start = period(earlier).end, period(later).start
    if not end or not start:
        return False
    (end_first, end_last), (start_first, start_last) = _days(end), _days(start)
    return end_first <= start_last and start_first <= end_last


def _days(point: str) -> tuple[int, int]:
    match = _POINT.fullmatch(point)
    assert match
    year, month, day = match.groups()
    number = int(year) * 10_000
    return number + int(month or 1) * 100 + int(day or 1), number + int(month or 12) * 100 + int(day or 31)
