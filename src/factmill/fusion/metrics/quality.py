"""Quality scores: a policy's metrics applied to the provenance of claims."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from factmill.fusion.metrics.indicators import iso, moment, newest_plausible
from factmill.fusion.metrics.names import PROVENANCE_GRAPH, metric_iri, shorten
from factmill.fusion.metrics.paths import IndicatorPath, PathMove, parse_path
from factmill.fusion.metrics.provenance import (
    IMPORT_JOB,
    LAST_UPDATE,
    ClaimOrigin,
    Provenance,
    Traced,
    Trail,
    read_provenance,
)
from factmill.fusion.metrics.scoring import (
    Indicators,
    ScoredList,
    ScoringFunction,
    TimeCloseness,
    aggregate_function,
    scoring_function,
)
from factmill.fusion.policy.model import Metric
from factmill.model.claim import Fact
from factmill.model.errors import FactmillError, UsageError
from factmill.model.vocab import FM, PREFIXES, XSD_DOUBLE

if TYPE_CHECKING:
    from factmill.store.claims import ClaimStore

_UPDATES = (
    IndicatorPath((PathMove(LAST_UPDATE),)),
    IndicatorPath((PathMove(IMPORT_JOB), PathMove(LAST_UPDATE))),
)
_CACHED_SCORES = 200_000


@dataclass(frozen=True)
class _Scorer:
    function: ScoringFunction
    paths: Sequence[IndicatorPath]

    @property
    def lists_indicators(self) -> bool:
        """Sieve's lists ignore their inputs. Here they may rank what a run records, such as the extractor."""
        recorded = any(name.startswith(FM) for path in self.paths for name in path.predicates)
        return recorded and isinstance(self.function, ScoredList)


@dataclass(frozen=True)
class _Aggregate:
    combine: Callable[[Sequence[float]], float]
    parts: Sequence[str]


def check_metric(metric: Metric, prefixes: Mapping[str, str]) -> None:
    """Raises ValueError with the fix."""
    _compile(metric, prefixes)


def _compile(metric: Metric, prefixes: Mapping[str, str]) -> _Scorer | _Aggregate:
    if metric.parts:
        return _Aggregate(aggregate_function(metric.function), metric.parts)
    function = scoring_function(metric.function)(metric.params)
    if function.needs_input and not metric.inputs:
        raise ValueError(f"{metric.function} needs an input: add a path such as ?GRAPH/ldif:lastUpdate")
    return _Scorer(function, [parse_path(path, prefixes) for path in metric.inputs])


@dataclass
class Quality:
    """Scores claims. It can be pickled, to travel to the workers."""

    claims: "ClaimStore"
    scorers: Mapping[str, _Scorer | _Aggregate] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)
    reference: float | None = None
    """Now, in seconds since 1970."""
    horizon: float = math.inf
    """Dates after this are outliers, and count as missing."""
    warnings: list[str] = field(default_factory=list)
    _scores: dict[tuple[str, ClaimOrigin], float] = field(default_factory=dict)

    @property
    def now(self) -> str:
        return "" if self.reference is None else iso(self.reference)

    def score(self, metric: str, claim: Traced) -> float:
        return self._score(metric, ClaimOrigin.of(claim))

    def time(self, claim: Traced) -> float | None:
        """When the claim was last updated or read; failing that, the latest date stated of its graph."""
        trail = Trail(self.provenance, ClaimOrigin.of(claim))
        found = [[moment(text) for text in path.follow(claim.graph, trail)] for path in _UPDATES]
        for moments in (*found, [self.provenance.newest.get(claim.graph)]):
            if believed := [m for m in moments if m is not None and m <= self.horizon]:
                return max(believed)
        return None

    def facts(self) -> Iterator[Fact]:
        """Each graph's scores, as Sieve writes them. Where its claims differ, their mean."""
        graphs: dict[str, list[ClaimOrigin]] = {}
        for origin in dict.fromkeys(self.origins()):
            graphs.setdefault(origin.graph, []).append(origin)
        for graph in sorted(graphs):
            for metric in self.scorers:
                mean = math.fsum(self._score(metric, origin) for origin in graphs[graph]) / len(graphs[graph])
                yield Fact(graph, metric_iri(metric), f"{mean:.4f}", XSD_DOUBLE, graph=PROVENANCE_GRAPH)

    def origins(self) -> Iterator[ClaimOrigin]:
        """Of the claims that are not themselves provenance. One may come more than once."""
        for batch in self.claims.batches(ClaimOrigin._fields):
            rows = zip(*(batch[name].to_pylist() for name in ClaimOrigin._fields), strict=True)
            yield from (ClaimOrigin(*row) for row in dict.fromkeys(rows) if row[0] != PROVENANCE_GRAPH)

    def _score(self, metric: str, origin: ClaimOrigin) -> float:
        if (known := self._scores.get((metric, origin))) is not None:
            return known
        scorer = self.scorers[metric]
        if isinstance(scorer, _Aggregate):
            score = scorer.combine([self._score(part, origin) for part in scorer.parts])
        else:
            trail = Trail(self.provenance, origin)
            columns = [path.follow(origin.graph, trail) for path in scorer.paths]
            names = (
                [text for column in columns for text in column] if scorer.lists_indicators else trail.names
            )
            score = scorer.function.score(Indicators(names, columns, self.reference, self.horizon))
        if len(self._scores) >= _CACHED_SCORES:
            self._scores.clear()
        score = self._scores[metric, origin] = float(min(score, 1) if score > 0 else 0)
        return score


def assess(
    metrics: Mapping[str, Metric],
    prefixes: Mapping[str, str],
    claims: "ClaimStore",
    now: str | None = None,
    *,
    timed: bool = False,
    provenance_only: bool = False,
) -> Quality:
    """Reads nothing if there are no metrics, unless `timed` says that `Quality.time` will be asked.

    With `provenance_only`, paths see only the statements in the graph ldif:provenance.
    """
    given = moment(now) if now else None
    if now and given is None:
        raise UsageError(f"now is {now!r}: write a date or time as 2014-01-01 or 2014-01-01T12:00:00Z")
    if not metrics and not timed:
        return Quality(claims, reference=given)
    _check_acyclic(metrics)
    scorers = {name: _compile(metric, {**PREFIXES, **prefixes}) for name, metric in metrics.items()}
    plain = [scorer for scorer in scorers.values() if isinstance(scorer, _Scorer)]
    steps = [
        step for path in (*_UPDATES, *(p for scorer in plain for p in scorer.paths)) for step in path.steps
    ]
    backward = {step.predicate for step in steps if isinstance(step, PathMove) and step.backward}
    forward = {step.predicate for step in steps if not (isinstance(step, PathMove) and step.backward)}
    provenance = read_provenance(claims, forward, backward, provenance_only=provenance_only)
    quality = Quality(claims, scorers, provenance)
    _set_now(quality, given, plain)
    for name in scorers:
        if not any(quality.score(name, origin) for origin in quality.origins()):  # type: ignore[arg-type]
            quality.warnings.append(_zero_warning(shorten(name, prefixes), scorers[name], quality))
    return quality


def _check_acyclic(metrics: Mapping[str, Metric]) -> None:
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter({name: metric.parts for name, metric in metrics.items()}).prepare()
    except CycleError as error:
        raise FactmillError(f"the metric {error.args[1][0]} is a part of itself: change its parts") from None


def _set_now(quality: Quality, given: float | None, scorers: Sequence[_Scorer]) -> None:
    timed = [
        path for scorer in scorers if isinstance(scorer.function, TimeCloseness) for path in scorer.paths
    ]
    ends = {LAST_UPDATE, *(step.predicate for path in timed for step in path.steps[-1:])}
    stated = (nodes for (_, predicate), nodes in quality.provenance.forward.items() if predicate in ends)
    texts = {node.text for nodes in stated for node in nodes}
    moments = {*quality.provenance.moments(), *(m for m in map(moment, texts) if m is not None)}
    newest = newest_plausible(moments)
    quality.reference = newest if given is None else given
    if newest is not None:
        quality.horizon = max(newest, given or newest)
    if outliers := sorted(m for m in moments if m > quality.horizon):
        quality.warnings.append(
            f"{len(outliers):,} provenance dates, from {iso(outliers[0])} on, lie far beyond the rest and "
            "count as missing; if they are right, set now to the latest of them"
        )


def _zero_warning(name: str, scorer: _Scorer | _Aggregate, quality: Quality) -> str:
    hint = "check its parameters and paths against the provenance"
    if isinstance(scorer, _Scorer) and isinstance(scorer.function, TimeCloseness) and quality.now:
        hint = f"no date on its path is within {scorer.function.span:g} days of {quality.now}"
    elif isinstance(scorer, _Scorer) and isinstance(scorer.function, ScoredList):
        hint = "no graph fits an entry of its list"
    return f"the metric {name} is zero everywhere: {hint}"
