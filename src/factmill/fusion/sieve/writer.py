"""A policy to Sieve XML, where Sieve can express it."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from factmill.fusion.metrics.names import PREDECLARED, SIEVE, metric_iri, shorten
from factmill.fusion.policy.model import Metric, Policy, PolicyRule
from factmill.fusion.voting.functions import TRUST_METRIC
from factmill.model.errors import FactmillError
from factmill.model.vocab import LDIF, PREFIXES

SIEVE_FUNCTIONS = (
    *("PassItOn", "KeepFirst", "KeepLast", "KeepAllValuesWithHighestScore"),
    *("Voting", "WeightedVoting", "Average", "Maximum"),
)
_SAID_AS = {"Union": "PassItOn"}
_PREFIX_IN_PATH = re.compile(r"[/\\\[\s]([\w.-]+):")


def write_sieve(policy: Policy, name: str = "") -> str:
    """Raises a `FactmillError` that names whatever Sieve has no way to say."""
    if obstacles := list(dict.fromkeys(_obstacles(policy))):
        raise FactmillError(f"Sieve XML cannot express {'; '.join(obstacles[:5])}: keep the policy as TOML")
    return sieve_text(policy, name)


def sieve_text(policy: Policy, name: str = "") -> str:
    """Unchecked: it may name functions that only factmill has."""
    prefixes = _prefixes(policy)
    root = Element("Sieve", xmlns=LDIF)
    declared = SubElement(root, "Prefixes")
    for prefix, namespace in prefixes.items():
        SubElement(declared, "Prefix", id=prefix, namespace=namespace)
    if policy.metrics:
        assessment = SubElement(root, "QualityAssessment")
        parts = {part for metric in policy.metrics.values() for part in metric.parts}
        assessment.extend(
            _metric(key, policy.metrics, prefixes) for key in policy.metrics if key not in parts
        )
    fusion = SubElement(root, "Fusion", {"name": name} if name else {})
    for classes, rules in groupby(policy.rules, lambda rule: rule.classes):
        owner = SubElement(fusion, "Class", name=" ".join(shorten(iri, prefixes) for iri in classes))
        for rule in rules:
            SubElement(owner, "Property", name=shorten(rule.property, prefixes)).append(
                _function(rule, prefixes)
            )
    indent(root, "    ")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_text(root)}\n'


def function_text(rule: PolicyRule, prefixes: Mapping[str, str]) -> str:
    return _text(_function(rule, prefixes))


def _text(element: Element) -> str:
    return tostring(element, encoding="unicode").replace('" />', '"/>')


def _obstacles(policy: Policy) -> Iterator[str]:
    # A default that the author left alone gives way to Sieve's, which is to pass every value on.
    if policy.default not in (PolicyRule(), PolicyRule("PassItOn"), PolicyRule("Union")):
        yield "a default rule"
    if policy.trust or any(rule.trust or rule.metric == TRUST_METRIC for rule in policy.rules):
        yield "trust in sources"
    if policy.equivalent:
        yield "equivalent properties"
    if policy.kb != "wins":
        yield "the setting kb"
    if any(policy.metrics[part].parts for metric in policy.metrics.values() for part in metric.parts):
        yield "an aggregate of aggregates"
    for rule in policy.rules:
        name = shorten(rule.property, {**PREFIXES, **policy.prefixes})
        if _SAID_AS.get(rule.function, rule.function) not in SIEVE_FUNCTIONS:
            yield f"the function {rule.function} of {name}"
        if not rule.classes:
            yield f"a rule with no classes ({name})"
        yield from (f"the {key} of {name}" for key in ("tolerance", "support", "kb") if getattr(rule, key))


def _prefixes(policy: Policy) -> dict[str, str]:
    """The policy's own, and one for every other namespace that it uses: Sieve wants prefixed names."""
    prefixes = dict(policy.prefixes)
    common = {**PREFIXES, "sieve": SIEVE}
    paths = " ".join(path for metric in policy.metrics.values() for path in metric.inputs)
    prefixes |= {p: common[p] for p in _PREFIX_IN_PATH.findall(paths) if p in common and p not in prefixes}
    iris = [iri for rule in policy.rules for iri in (*rule.classes, rule.property)]
    for iri in (*iris, *map(metric_iri, policy.metrics)):
        if shorten(iri, prefixes) == iri:
            namespace = iri[: max(map(iri.rfind, "/#:")) + 1]
            usual = [prefix for prefix, known in common.items() if known == namespace]
            free = (*usual, *(f"ns{number}" for number in range(1, len(prefixes) + 2)))
            prefixes[next(p for p in free if p not in prefixes and p not in PREDECLARED)] = namespace
    return prefixes


def _metric(key: str, metrics: Mapping[str, Metric], prefixes: Mapping[str, str]) -> Element:
    metric, name = metrics[key], shorten(metric_iri(key), prefixes)
    if metric.parts:
        aggregate = Element("AggregateMetric", {"id": name, "class": metric.function})
        aggregate.extend(_metric(part, metrics, prefixes) for part in metric.parts)
        return aggregate
    element = Element("AssessmentMetric", id=name)
    function = SubElement(element, "ScoringFunction", {"class": metric.function})
    function.extend(Element("Param", name=param, value=str(value)) for param, value in metric.params.items())
    function.extend(Element("Input", path=path) for path in metric.inputs)
    return element


def _function(rule: PolicyRule, prefixes: Mapping[str, str]) -> Element:
    element = Element("FusionFunction", {"class": _SAID_AS.get(rule.function, rule.function)})
    if rule.metric:
        element.set("metric", shorten(metric_iri(rule.metric), prefixes))
    element.extend(Element("Param", name=param, value=str(value)) for param, value in rule.params.items())
    return element
