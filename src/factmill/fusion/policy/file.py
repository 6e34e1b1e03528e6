"""The native policy file: short TOML for the same model as Sieve XML."""

import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import tomli_w
from msgspec import Meta, Struct, field, structs

from factmill.fusion.metrics.names import SIEVE
from factmill.fusion.policy.model import Cardinality, KbRole, Metric, Parameter, Policy, PolicyRule
from factmill.fusion.voting.functions import TRUST_METRIC, fusion_function, tolerance_of
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import compact, expand
from factmill.model.vocab import PREFIXES
from factmill.store.text import read_text
from factmill.store.toml import parse_toml, place

T = TypeVar("T")

FORMAT_VERSION = 1

Share = Annotated[float, Meta(ge=0, le=1)]


class _Metric(Struct, forbid_unknown_fields=True):
    function: str
    params: dict[str, Parameter] = {}
    inputs: list[str] = []
    parts: list[str] = []


class _Default(Struct, forbid_unknown_fields=True, kw_only=True):
    function: str = "Truth"
    metric: str = ""
    values: Cardinality = "auto"
    tolerance: str = ""
    support: Share | None = None
    kb: KbRole | None = None
    params: dict[str, Parameter] = {}


class _Property(_Default, forbid_unknown_fields=True):
    name: str
    classes: list[str] = []
    trust: dict[str, Share] = {}


class _File(Struct, forbid_unknown_fields=True):
    format: int = FORMAT_VERSION
    kb: KbRole = "wins"
    by_graph: bool = False
    prefixes: dict[str, str] = {}
    equivalent: dict[str, str] = {}
    trust: dict[str, Share] = {}
    metric: dict[str, _Metric] = {}
    default: _Default = field(default_factory=_Default)
    property: list[_Property] = []


def read_policy(path: str | os.PathLike[str]) -> Policy:
    return parse_policy(read_text(path), str(path))


def parse_policy(text: str, name: str) -> Policy:
    """`name` is the file's, for errors."""
    return _Reader(parse_toml(text, _File, name, FORMAT_VERSION), text, name).policy()


class _Reader:
    def __init__(self, file: _File, text: str, name: str) -> None:
        self.file = file
        self.text = text
        self.name = name

    def policy(self) -> Policy:
        file = self.file
        metrics = {name: Metric(**structs.asdict(metric)) for name, metric in file.metric.items()}
        for name, metric in metrics.items():
            self.check_metric(name, metric)
        rules = [self.property_rule(section) for section in file.property]
        seen = set()
        for rule, section in zip(rules, file.property, strict=True):
            if (rule.property, ()) in seen or (rule.property, tuple(rule.classes)) in seen:
                raise self.error(section.name, f"an earlier rule hides one for {section.name}: keep just one")
            seen.add((rule.property, tuple(rule.classes)))
        return Policy(
            rules=rules,
            default=self.rule(file.default),
            metrics=metrics,
            prefixes=file.prefixes,
            equivalent={self.iri(old): self.iri(new) for old, new in file.equivalent.items()},
            trust=file.trust,
            kb=file.kb,
            by_graph=file.by_graph,
        )

    def check_metric(self, name: str, metric: Metric) -> None:
        from factmill.fusion.metrics.quality import check_metric

        self.checked(metric.function, lambda: check_metric(metric, {**PREFIXES, **self.file.prefixes}))
        for part in metric.parts:
            if part not in self.file.metric:
                others = self.file.metric.keys() - {name}
                raise self.error(part, f"the metric {part!r} is not defined: {suggest(part, others)}")

    def property_rule(self, section: _Property) -> PolicyRule:
        classes = [self.iri(name) for name in section.classes]
        rule = self.rule(section)
        return structs.replace(rule, property=self.iri(section.name), classes=classes, trust=section.trust)

    def rule(self, section: _Default) -> PolicyRule:
        function = self.checked(section.function, lambda: fusion_function(section.function))
        self.checked(section.tolerance, lambda: tolerance_of(section.tolerance))
        known = [*self.file.metric, TRUST_METRIC]
        if section.metric and section.metric not in known:
            hint = suggest(section.metric, known)
            raise self.error(section.metric, f"the metric {section.metric!r} is not defined: {hint}")
        if function.needs_metric and not section.metric:
            raise self.error(section.function, f'{function.name} needs a metric: add metric = "{known[0]}"')
        if function.single and section.values == "many":
            raise self.error(section.function, f"{function.name} keeps one value: use Support or Truth")
        settings = {name: getattr(section, name) for name in _Default.__struct_fields__}
        return structs.replace(PolicyRule(**settings), function=function.name)

    def iri(self, name: str) -> str:
        return self.checked(name, lambda: expand(name, {"sieve": SIEVE, **self.file.prefixes}))

    def checked(self, word: str, read: Callable[[], T]) -> T:
        try:
            return read()
        except ValueError as error:
            raise self.error(word, str(error)) from None

    def error(self, word: str, message: str) -> FactmillError:
        return FactmillError(f"{place(self.name, self.text, word)}: {message}")


def policy_text(policy: Policy, notes: Mapping[str, str] | None = None) -> str:
    """The policy as TOML. `notes` gives a comment for the rule of each property."""
    prefixes = {**policy.prefixes, **{p: ns for p, ns in PREFIXES.items() if p not in policy.prefixes}}
    head: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "kb": policy.kb if policy.kb != "wins" else None,
        "by_graph": policy.by_graph,
        "prefixes": policy.prefixes,
        "equivalent": {_typed(a, prefixes): _typed(b, prefixes) for a, b in policy.equivalent.items()},
        "trust": policy.trust,
        "metric": {name: _filled(structs.asdict(m)) for name, m in policy.metrics.items()},
        "default": _settings(policy.default),
    }
    parts = [tomli_w.dumps(_filled(head))]
    for rule in policy.rules:
        note = (notes or {}).get(rule.property)
        parts.append((f"# {note}\n" if note else "") + _rule_text(rule, prefixes))
    return "\n".join(parts)


def _typed(iri: str, prefixes: Mapping[str, str]) -> str:
    """An IRI such as `doi:10.1/x` goes in brackets, or it would be read back as a prefixed name."""
    return compact(iri, prefixes) if iri.partition(":")[2].startswith("//") else f"<{iri}>"


def _filled(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value}


def _settings(rule: PolicyRule) -> dict[str, Any]:
    """Those that differ from the defaults."""
    settings = {name: getattr(rule, name) for name in _Default.__struct_fields__}
    return {name: value for name, value in settings.items() if value != getattr(PolicyRule(), name)}


def _rule_text(rule: PolicyRule, prefixes: Mapping[str, str]) -> str:
    section: dict[str, Any] = {"name": _typed(rule.property, prefixes)}
    if rule.classes:
        section["classes"] = [_typed(name, prefixes) for name in rule.classes]
    section |= {"function": rule.function, **_settings(rule)}
    if rule.trust:
        section["trust"] = rule.trust
    # Dumped as a plain table, since the writer would put a short entry of an array on one line.
    return tomli_w.dumps({"property": section}).replace("[property]", "[[property]]", 1)
