"""Sieve's scoring functions, and those that plug-ins add."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import ClassVar, TypeVar

from factmill.fusion.metrics.indicators import DAY, moment, number
from factmill.fusion.policy.model import Parameter
from factmill.model.errors import suggest

T = TypeVar("T")
PLUGIN_GROUP = "factmill.scoring"


@dataclass(frozen=True)
class Indicators:
    """What a scoring function knows of one claim."""

    names: Sequence[str]
    """Its graph's IRI and, for a claim read from a page, the page's URL and the source."""
    columns: Sequence[Sequence[str]]
    """For each input path, the texts that it leads to."""
    now: float | None
    """In seconds since 1970."""
    horizon: float = math.inf
    """Dates after this are outliers."""

    @property
    def values(self) -> list[str]:
        """Every text of every path, or none if some path leads nowhere."""
        return [text for column in self.columns for text in column] if all(self.columns) else []


class ScoringFunction:
    """Subclass this and register the class in the entry-point group `factmill.scoring`."""

    needs_input: ClassVar[bool] = True

    def __init__(self, params: Mapping[str, Parameter]) -> None:
        """Raise ValueError, with the fix, for parameters that will not do."""
        self.params = params

    def score(self, indicators: Indicators) -> float:
        """From 0 to 1. Anything outside is cut to that range."""
        raise NotImplementedError

    def text(self, name: str) -> str:
        """A parameter. Sieve takes a lone one whatever it is called."""
        if name not in self.params and len(self.params) != 1:
            raise ValueError(f"{type(self).__name__} needs the parameter {name!r}: add it")
        return str(self.params.get(name, next(iter(self.params.values()))))

    def number(self, name: str, *, above: float = -math.inf) -> float:
        value = number(self.text(name))
        if value is None or value <= above:
            wanted = "a number" if math.isinf(above) else f"a number above {above:g}"
            raise ValueError(f"{name} of {type(self).__name__} is {self.text(name)!r}: write {wanted}")
        return value


class TimeCloseness(ScoringFunction):
    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        self.span = self.number("timeSpan", above=0)

    def score(self, indicators: Indicators) -> float:
        moments = [m for m in map(moment, indicators.values) if m is not None and m <= indicators.horizon]
        if not moments or indicators.now is None:
            return 0.0
        return 1 - int((indicators.now - max(moments)) / DAY) / self.span


class NormalizedCount(ScoringFunction):
    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        self.most = self.number("maxCount", above=0)

    def score(self, indicators: Indicators) -> float:
        return max((number(text) or 0.0 for text in indicators.values), default=0.0) / self.most


class ScoredList(ScoringFunction):
    needs_input = False

    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        self.entries = self.text("list").split()
        if not self.entries:
            raise ValueError(f"the list of {type(self).__name__} is empty: name the best first")

    def score(self, indicators: Indicators) -> float:
        for position, entry in enumerate(self.entries):
            if any(self.fits(entry, name) for name in indicators.names):
                return 1 - position / len(self.entries)
        return 0.0

    def fits(self, entry: str, name: str) -> bool:
        return entry == name


class ScoredPrefixList(ScoredList):
    def fits(self, entry: str, name: str) -> bool:
        return name.startswith(entry)


class ScoredRegexList(ScoredList):
    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        try:
            self.patterns = {entry: re.compile(entry) for entry in self.entries}
        except re.error as error:
            raise ValueError(f"{error.pattern!r} is not a regular expression: {error.msg}") from None

    def fits(self, entry: str, name: str) -> bool:
        return self.patterns[entry].fullmatch(name) is not None


class _Range(ScoringFunction):
    low, high = -math.inf, math.inf

    def score(self, indicators: Indicators) -> float:
        numbers = [number(text) for text in indicators.values]
        return float(bool(numbers) and all(n is not None and self.low <= n <= self.high for n in numbers))


class Threshold(_Range):
    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        if "min" in params:
            self.low = self.number("min")
        elif "max" in params:
            self.high = self.number("max")
        else:
            raise ValueError("Threshold needs the parameter 'min' or 'max': add one")


class Interval(_Range):
    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        if "from" not in params or "to" not in params:
            raise ValueError("Interval needs the parameters 'from' and 'to': add both")
        self.low = self.number("from")
        self.high = self.number("to", above=self.low)


class SetMembership(ScoringFunction):
    def __init__(self, params: Mapping[str, Parameter]) -> None:
        super().__init__(params)
        self.members = frozenset(self.text("set").split())

    def score(self, indicators: Indicators) -> float:
        return float(bool(indicators.values) and self.members.issuperset(indicators.values))


BUILT_IN: dict[str, type[ScoringFunction]] = {
    kind.__name__: kind
    for kind in (
        TimeCloseness,
        NormalizedCount,
        ScoredList,
        ScoredPrefixList,
        ScoredRegexList,
        Threshold,
        Interval,
        SetMembership,
    )
}
AGGREGATES: dict[str, Callable[[Sequence[float]], float]] = {
    "Average": fmean,
    "Minimum": min,
    "Maximum": max,
    "Product": math.prod,
}


@cache
def scoring_function(name: str) -> type[ScoringFunction]:
    """By name, ignoring case and underscores. Raises ValueError with the fix."""
    if built_in := _named(name, BUILT_IN):
        return built_in
    from importlib.metadata import entry_points

    plugins = {entry.name: entry for entry in entry_points(group=PLUGIN_GROUP)}
    if plugin := _named(name, plugins):
        kind = plugin.load()
        if isinstance(kind, type) and issubclass(kind, ScoringFunction):
            return kind
        raise ValueError(f"the plug-in {name!r} must be a subclass of {__name__}.ScoringFunction")
    raise ValueError(f"unknown scoring function {name!r}: {suggest(name, [*BUILT_IN, *plugins])}")


def aggregate_function(name: str) -> Callable[[Sequence[float]], float]:
    if found := _named(name, AGGREGATES):
        return found
    raise ValueError(f"unknown aggregate {name!r}: {suggest(name, AGGREGATES)}")


def _named(name: str, known: Mapping[str, T]) -> T | None:
    wanted = name.replace("_", "").lower()
    return next((item for key, item in known.items() if key.replace("_", "").lower() == wanted), None)
