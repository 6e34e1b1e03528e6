"""The rules that the learner tries, built from the kinds of value and the indicators that the claims have."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc
from msgspec import structs

from factmill.engine.core import Engine
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.policy.model import Metric, Rule
from factmill.fusion.voting.functions import MOST_RECENT, TRUST_METRIC, TRUTH
from factmill.model import values
from factmill.model.iri import local_name
from factmill.model.vocab import FM, XSD_STRING
from factmill.store.claims import ClaimStore
from factmill.store.parquet import read_batches

_MOST_METRICS = 12
_CENTURY = 36_500
_DATE = -1.0
"""In place of an indicator's largest number: it is a date."""


class Candidate(NamedTuple):
    rule: Rule
    trusts_gold: bool = False
    """It goes with the trust that is learned from gold."""

    def __str__(self) -> str:
        rule = self.rule
        settings = [
            f"by {rule.metric}" if rule.metric else "",
            "with learned trust" if self.trusts_gold and rule.metric != TRUST_METRIC else "",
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


def candidates(traits: Traits, tolerance: str, metrics: Mapping[str, Metric], dated: bool) -> list[Candidate]:
    """The first is used unless another is clearly better."""
    if traits.many or (traits.claimed_many and not traits.one):
        return list(_for_several(Rule(values="many")))
    scaled = bool(traits.kinds & {values.Number, values.Date, values.Time})
    usual = Rule(values="one" if traits.always_one and not traits.claimed_many else "auto")
    found = [Candidate(usual, True), Candidate(usual)]
    tolerances = ["", tolerance] if tolerance and scaled else [""]
    found += [Candidate(structs.replace(usual, tolerance=t), True) for t in tolerances[1:]]
    if traits.one:
        found += _for_one(traits, tolerances, metrics, dated)
    return list({str(candidate): candidate for candidate in found}.values())


def _for_several(usual: Rule) -> Iterator[Candidate]:
    yield Candidate(usual, True)
    yield Candidate(usual)
    for support in (0.1, 0.15, 0.3, 0.4, 0.5):
        yield Candidate(structs.replace(usual, support=support), True)
    yield Candidate(
        structs.replace(usual, function="KeepAllValuesWithHighestScore", metric=TRUST_METRIC), True
    )
    yield Candidate(Rule("Union"))
    yield from (Candidate(Rule("Support", support=support)) for support in (0.25, 0.5))


def _for_one(
    traits: Traits, tolerances: list[str], metrics: Mapping[str, Metric], dated: bool
) -> Iterator[Candidate]:
    yield Candidate(Rule(TRUTH, values="one"), True)
    yield Candidate(Rule("KeepFirst", metric=TRUST_METRIC), True)
    for tolerance in tolerances:
        yield Candidate(Rule("WeightedVoting", metric=TRUST_METRIC, tolerance=tolerance), True)
        yield Candidate(Rule("Voting", tolerance=tolerance))
    functions = [MOST_RECENT] if dated else []
    if traits.kinds & {values.Number, values.Date, values.Time}:
        functions += ["Median", "Maximum", "Minimum"]
    functions += ["Average"] * (values.Number in traits.kinds) + ["Longest"] * (values.Text in traits.kinds)
    yield from (Candidate(Rule(function)) for function in functions)
    for name, metric in metrics.items():
        counted = ["WeightedVoting"] if metric.function == "NormalizedCount" else []
        yield from (
            Candidate(Rule(function, metric=name)) for function in ("KeepFirst", "KeepLast", *counted)
        )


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
