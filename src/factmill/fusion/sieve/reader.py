"""Sieve XML to a policy."""

import os
from dataclasses import dataclass, field

from factmill.fusion.metrics.names import SIEVE, metric_iri, resolve, shorten
from factmill.fusion.metrics.paths import parse_path
from factmill.fusion.metrics.quality import check_metric
from factmill.fusion.metrics.scoring import aggregate_function
from factmill.fusion.policy.model import Metric, Parameter, Policy, PolicyRule
from factmill.fusion.sieve.xml import Element, read_xml
from factmill.fusion.vote import FusionFunction
from factmill.fusion.voting.functions import TRUST_METRIC, fusion_function
from factmill.model.errors import suggest

PASS_ON = PolicyRule("PassItOn")


def read_sieve(path: str | os.PathLike[str]) -> Policy:
    root = read_xml(path)
    if root.tag == "SieveFPL":
        raise root.error(f"this is a learner's file: run `factmill learn {path}`, and use the file it writes")
    return sieve_policy(root)[0]


def sieve_policy(root: Element, *, pooled: bool = False) -> tuple[Policy, list[list[PolicyRule]]]:
    """The policy, and each property's functions. Only if `pooled` may a property have more than one."""
    if root.tag != "Sieve":
        raise root.error(f"the outermost element is <{root.tag}>: a Sieve file has <Sieve> there")
    root.holds_only("Prefixes", "QualityAssessment", "Fusion")
    reader = _Reader()
    for prefix in (each for section in root.all("Prefixes") for each in section.holds_only("Prefix")):
        reader.prefixes[prefix.attribute("id")] = prefix.attribute("namespace")
    classes = [each for section in root.all("Fusion") for each in section.holds_only("Class")]
    properties = [(each, owner) for owner in classes for each in owner.holds_only("Property")]
    # A function that does not exist is the gravest fault, so it is the first to be reported.
    for function in (function for each, _ in properties for function in each.all("FusionFunction")):
        _function(function)
    pools = [reader.pool(each, owner, pooled) for each, owner in properties]
    for section in root.all("QualityAssessment"):
        for metric in section.holds_only("AssessmentMetric", "AggregateMetric"):
            reader.metric(metric)
    reader.check_references()
    pools = [pool for pool in pools if pool]
    rules = [pool[0] for pool in pools]
    return Policy(rules, PASS_ON, reader.metrics, reader.prefixes, by_graph=True), pools


@dataclass
class _Reader:
    prefixes: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)
    references: list[tuple[str, Element]] = field(default_factory=list)
    configured: dict[tuple[str, str], int] = field(default_factory=dict)

    def iri(self, name: str, element: Element) -> str:
        with element.blamed():
            return resolve(name, self.prefixes)

    def metric_name(self, name: str, element: Element) -> str:
        """Without Sieve's own namespace, so that it reads well in a native policy."""
        iri = self.iri(name, element) if ":" in name else SIEVE + name
        local = iri.removeprefix(SIEVE)
        return iri if local == TRUST_METRIC else local

    def pool(self, element: Element, owner: Element, pooled: bool) -> list[PolicyRule]:
        classes = [self.iri(name, owner) for name in owner.attribute("name").split()]
        predicate = self.iri(element.attribute("name"), element)
        for name in classes:
            if line := self.configured.get((name, predicate)):
                raise element.error(f"line {line} already fuses this property of this class: keep one")
        self.configured |= {(name, predicate): element.line for name in classes}
        functions = element.holds_only("FusionFunction")
        if len(functions) > 1 and not pooled:
            raise functions[1].error("a property takes one <FusionFunction>: pools belong in a SieveFPL file")
        return [self.rule(function, predicate, classes) for function in functions]

    def rule(self, element: Element, predicate: str, classes: list[str]) -> PolicyRule:
        function, metric = _function(element), ""
        if function.needs_metric or element.attributes.get("metric", "").strip():
            metric = self.metric_name(element.attribute("metric"), element)
            self.references.append((metric, element))
        return PolicyRule(
            function.name, predicate, classes, metric, params=_params(element.holds_only("Param"))
        )

    def metric(self, element: Element) -> str:
        name = self.metric_name(element.attribute("id"), element)
        if element.tag == "AggregateMetric":
            with element.blamed():
                aggregate_function(element.attribute("class"))
            parts = [self.metric(part) for part in element.holds_only("AssessmentMetric")]
            if not parts:
                raise element.error("an <AggregateMetric> needs parts: put an <AssessmentMetric> inside")
            metric = Metric(element.attribute("class"), parts=parts)
        else:
            element.holds_only("ScoringFunction")
            metric = self.scoring(element.one("ScoringFunction"))
        if self.metrics.setdefault(name, metric) != metric:
            raise element.error(f"the metric {element.attribute('id')} is defined twice: rename one")
        return name

    def scoring(self, element: Element) -> Metric:
        element.holds_only("Param", "Input")
        for each in element.all("Input"):
            with each.blamed():
                parse_path(each.attribute("path"), self.prefixes)
        inputs = [each.attribute("path") for each in element.all("Input")]
        metric = Metric(element.attribute("class"), _params(element.all("Param")), inputs)
        with element.blamed():
            check_metric(metric, self.prefixes)
        return metric

    def check_references(self) -> None:
        defined = [shorten(metric_iri(name), self.prefixes) for name in self.metrics]
        for name, element in self.references:
            if name not in self.metrics:
                written = element.attribute("metric")
                raise element.error(f"the metric {written} is not defined: {suggest(written, defined)}")


def _function(element: Element) -> FusionFunction:
    with element.blamed():
        return fusion_function(element.attribute("class"))


def _params(elements: list[Element]) -> dict[str, Parameter]:
    return {each.attributes.get("name", "value"): each.attribute("value") for each in elements}
