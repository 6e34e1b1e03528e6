"""The rules that the learner tries, built from the kinds of value and the indicators that the claims have."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc
from msgspec import structs

from factmill.engine.core import Engine
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.policy.model import Metric, PolicyRule
from factmill.fusion.voting.functions import MOST_RECENT, TRUST_METRIC, TRUTH
from factmill.model import values
from factmill.model.iri import local_name
from factmill.model.vocab import FM, XSD_STRING
from factmill.store.claims import ClaimStore
from factmill.store.parquet import read_batches

_MOST_METRICS = 12
_SCALED = {values.Number, values.Date, values.Time}
_CENTURY = 36_500
_DATE = -1.0
"""In place of an indicator's largest number: it is a date."""


def describe(rule: PolicyRule) -> str:
    settings = [
        f"by {rule.metric}" if rule.metric else "",
        f"within {rule.tolerance}" if rule.tolerance else "",
        f"at support {rule.support}" if rule.support else "",
        f"({rule.values})" if rule.values != "auto" else "",
    ]
    return " ".join([rule.function, *filter(None, settings)])


class Traits(NamedTuple):
    """What decides which rules are worth trying on a property."""

    one: bool
    """The gold shows that it has one value, so rules may thin it."""
    always_one: bool
    """So much gold shows it that the usual rule says so."""
    many: bool
    claimed_many: bool
    kinds: frozenset[type]
    """Of its gold values."""
    disputed: bool
    """Sources differ on enough of its gold items for one rule to prove better than another."""


def candidates(
    traits: Traits, tolerance: str, metrics: Mapping[str, Metric], dated: bool
) -> list[PolicyRule]:
    """The first is used unless another is clearly better."""
    if traits.many or (traits.claimed_many and not traits.one):
        found = list(_for_several(PolicyRule(values="many")))
    else:
        usual = PolicyRule(values="one" if traits.always_one else "auto")
        tolerances = ["", tolerance] if tolerance and traits.kinds & _SCALED else [""]
        found = [structs.replace(usual, tolerance=text) for text in tolerances]
        found += _for_one(traits, tolerances, metrics, dated) if traits.one else ()
    return list({describe(rule): rule for rule in found}.values())[: None if traits.disputed else 1]


def _for_several(usual: PolicyRule) -> Iterator[PolicyRule]:
    yield usual
    yield from (structs.replace(usual, support=support) for support in (0.1, 0.15, 0.3, 0.4, 0.5))
    yield structs.replace(usual, function="KeepAllValuesWithHighestScore", metric=TRUST_METRIC)
    yield PolicyRule("Union")
    yield from (PolicyRule("Support", support=support) for support in (0.25, 0.5))


def _for_one(
    traits: Traits, tolerances: list[str], metrics: Mapping[str, Metric], dated: bool
) -> Iterator[PolicyRule]:
    yield PolicyRule(TRUTH, values="one")
    yield PolicyRule("KeepFirst", metric=TRUST_METRIC)
    for tolerance in tolerances:
        yield PolicyRule("WeightedVoting", metric=TRUST_METRIC, tolerance=tolerance)
        yield PolicyRule("Voting", tolerance=tolerance)
    functions = [MOST_RECENT] if dated else []
    if traits.kinds & _SCALED:
        functions += ["Median", "Maximum", "Minimum"]
    functions += ["Average"] * (values.Number in traits.kinds) + ["Longest"] * (values.Text in traits.kinds)
    yield from map(PolicyRule, functions)
    for name, metric in metrics.items():
        counted = ["WeightedVoting"] if metric.function == "NormalizedCount" else []
        yield from (PolicyRule(function, metric=name) for function in ("KeepFirst", "KeepLast", *counted))


def discover_metrics(claims: ClaimStore, engine: Engine) -> tuple[dict[str, Metric], bool]:
    """A metric for each date or count that describes graphs or documents, and whether anything is dated."""
    documents = claims.documents(["date", "indicators"])
    counts = documents["indicators"].combine_chunks()
    pairs = list(zip((FM + name for name in counts.keys.to_pylist()), counts.items.to_pylist(), strict=True))
    for found in engine.map(_indicators, claims.files, label="Finding indicators"):
        pairs += found
    largest = dict(sorted(pairs))
    metrics: dict[str, Metric] = {}
    for iri, most in [(iri, most) for iri, most in largest.items() if most > 0 or most == _DATE][
        :_MOST_METRICS
    ]:
        name = iri if local_name(iri) in (*metrics, TRUST_METRIC) else local_name(iri)
        if most == _DATE:
            metrics[name] = Metric("TimeCloseness", {"timeSpan": _CENTURY}, [f"?GRAPH/<{iri}>"])
        else:
            metrics[name] = Metric("NormalizedCount", {"maxCount": int(-(-most // 1))}, [f"?GRAPH/<{iri}>"])
    return metrics, _DATE in largest.values() or bool(pc.any(pc.not_equal(documents["date"], "")).as_py())


def _indicators(file: Path) -> list[tuple[str, float]]:
    found: dict[str, float] = {}
    wanted = (pc.field("graph") == PROVENANCE_GRAPH) & ~pc.field("datatype").isin(["", XSD_STRING])
    for batch in read_batches(file, ["predicate", "object", "datatype", "graph"]):
        columns = batch.filter(wanted).to_pydict()
        for predicate, text, datatype in {
            *zip(columns["predicate"], columns["object"], columns["datatype"], strict=True)
        }:
            value = values.read(text, datatype)
            if isinstance(value, values.Number | values.Date):
                size = _DATE if isinstance(value, values.Date) else min(max(float(value.amount), 0), 1e18)
                found[predicate] = max(size, found.get(predicate, size))
    return list(found.items())
