"""Learning a policy from gold: for each property, the rule that does best."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import structs

from factmill.fusion.arrays import Array
from factmill.fusion.bucket import Bucket
from factmill.fusion.core import FusionJob, Weighed, unordered_versions
from factmill.fusion.gold import Gold
from factmill.fusion.gold_agreement import SEVERAL_GOLD
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.metrics.quality import assess
from factmill.fusion.ontology import EQUIVALENT, MANY, Ontology
from factmill.fusion.policy.candidates import Traits, candidates, describe, discover_metrics
from factmill.fusion.policy.cross_validation import FOLDS, CrossValidation, Marks
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.fusion.policy.sample import SAMPLE_CLAIMS, Sampler
from factmill.fusion.trust.estimate import Estimate
from factmill.fusion.trust.file import Trust
from factmill.fusion.vocabulary import OPEN_ENDED
from factmill.fusion.voting.by_function import Grounds
from factmill.fusion.voting.functions import tolerance_of
from factmill.model.errors import FactmillError
from factmill.model.iri import compact
from factmill.store.scratch import load_table

_DISPUTES = 3
_ENOUGH_GOLD = 10
"""With fewer items than this, gold cannot show that a property has just one value."""
_AMPLE_GOLD = 30
_SLIPS = 0.05
"""The share of gold items that may have a second value although the property has one."""


class Learned(NamedTuple):
    policy: Policy
    notes: dict[str, str]
    """For each property, how its rule did."""
    report: dict[str, Any]


def learn_policy(job: FusionJob, weighed: Weighed, tolerance: str = "") -> Learned | None:
    """Without gold in the job the knowledge base is the gold, and None means that it judges no claim."""
    samples = _samples(job, weighed)
    if not samples:
        if job.gold:
            raise FactmillError(_no_overlap(job, job.gold))
        return None
    metrics, dated = discover_metrics(job.claims, job.engine)
    ontology = weighed.survey.ontology
    merged = {old: new for old, new in ontology.renamed.items() if old in weighed.survey.spelled}
    policy = Policy(metrics=metrics, equivalent=dict(sorted(merged.items())))
    quality = assess(metrics, {}, job.claims, job.now, timed=dated)
    # Trust that had seen the answers would flatter every held-out figure.
    estimate = weighed.estimate
    model = replace(weighed.model, trust=estimate.trust(weighed.unaided, estimate.verdicts.none()))
    grounds = Grounds(policy, model, quality, versions=unordered_versions(job.claims))
    chooser = _Chooser(grounds, ontology, estimate, weighed.unaided, tolerance, dated, not job.gold)
    (learned,) = job.engine.map(chooser, [samples], label="Trying rules")
    if quality.now:
        learned.report["now"] = quality.now
    return learned


def with_trust(policy: Policy, trust: Trust) -> Policy:
    """A policy that carries the trust in the sources, so that it needs no gold beside it."""
    by_property: dict[str, dict[str, float]] = {}
    for entry in trust.trust:
        if entry.judged and not entry.rule:
            by_property.setdefault(entry.property, {})[entry.source] = entry.trust
    rules = [structs.replace(rule, trust=by_property.get(rule.property, {})) for rule in policy.rules]
    return structs.replace(policy, rules=rules)


def _samples(job: FusionJob, weighed: Weighed) -> list[Path]:
    if not weighed.estimate.verdicts.claims.any():
        return []
    # A knowledge base's lists are seldom whole, so they cannot show which rule gives the whole list.
    lists = (
        [] if job.gold else [name for name, count in weighed.survey.ontology.in_kb.items() if count == MANY]
    )
    budget = SAMPLE_CLAIMS // len(weighed.buckets) + 1
    sampler = Sampler(weighed.references.gold, weighed.model.grouping, lists, budget)
    return [
        path
        for path in job.engine.map(sampler, list(enumerate(weighed.buckets)), label="Finding gold")
        if path
    ]


def _no_overlap(job: FusionJob, gold: Gold) -> str:
    def example(claims: Any) -> str:
        usable = (
            c for c in claims if c.predicate not in (*OPEN_ENDED, EQUIVALENT) and c.graph != PROVENANCE_GRAPH
        )
        return next((f"subject <{c.subject}> with property <{c.predicate}>" for c in usable), "no values")

    return (
        f"{gold.name}: the gold overlaps no claim. The gold has {example(gold.facts)}, the claims have "
        f"{example(job.claims.claims())}; join subjects by owl:sameAs (--links), and properties by "
        "owl:equivalentProperty or a table (--mapping)"
    )


class _Choice(NamedTuple):
    candidate: PolicyRule
    held_out: int
    """Items right when each fold's rule is chosen, and its trust learned, on the other folds."""


@dataclass(frozen=True)
class _Chooser:
    grounds: Grounds
    ontology: Ontology
    estimate: Estimate
    unaided: Array
    tolerance: str
    dated: bool
    from_kb: bool

    def __call__(self, samples: list[Path]) -> Learned:
        sample = Bucket(pa.concat_tables(map(load_table, samples)))
        trial = CrossValidation(sample, self.grounds, self.ontology, tolerance_of(self.tolerance))
        metrics = self.grounds.policy.metrics
        pools = {
            name: candidates(self._traits(trial, name), self.tolerance, metrics, self.dated)
            for name in trial.items
        }
        tried = {describe(rule): rule for pool in pools.values() for rule in pool}
        trust = trial.held_out_trust(self.estimate, self.unaided)
        marks = {
            label: trial.run(rule, [name for name, pool in pools.items() if rule in pool], trust)
            for label, rule in tried.items()
        }
        choices = {name: _choose(pool, marks, trial.items[name], trial.fold) for name, pool in pools.items()}
        rules = [structs.replace(chosen, property=name) for name, (chosen, _) in choices.items()]
        used = {
            name: metric for name, metric in metrics.items() if any(rule.metric == name for rule in rules)
        }
        voting = trial.plain_voting().correct
        notes = {
            name: f"Held out, {held_out} of {len(items)} right; plain voting, {voting[items].sum()}."
            for (name, (_, held_out)), items in zip(choices.items(), trial.items.values(), strict=True)
        }
        report = _summary(trial, choices, voting) | {"functions": _errors(trial, pools, marks, choices)}
        return Learned(structs.replace(self.grounds.policy, rules=rules, metrics=used), notes, report)

    def _traits(self, trial: CrossValidation, name: str) -> Traits:
        items, share = trial.items[name], trial.several_share[name]
        declared = name in self.ontology.single
        many = not declared and (share > SEVERAL_GOLD or name in self.ontology.several)
        one = declared or (len(items) >= _ENOUGH_GOLD and share <= _SLIPS)
        # What the knowledge base shows of the number of values is known without a rule.
        always_one = len(items) >= _AMPLE_GOLD and share <= _SLIPS and not self.from_kb
        claimed_many = (
            not declared and not self.from_kb and self.grounds.model.profiles[name].cardinality == MANY
        )
        kinds = frozenset(type(value) for item in items for value in trial.gold[item])
        disputed = (trial.sample.item_values[items] > 1).sum() >= _DISPUTES
        return Traits(one, always_one, many and not self.from_kb, claimed_many, kinds, disputed)


def _choose(pool: list[PolicyRule], marks: dict[str, Marks], items: Array, folds: Array) -> _Choice:
    correct = np.array([marks[describe(candidate)].correct[items] for candidate in pool])
    fold = folds[items]
    held_out = sum(int(correct[_best(correct[:, fold != n]), fold == n].sum()) for n in range(FOLDS))
    return _Choice(pool[_best(correct)], held_out)


def _best(correct: Array) -> int:
    """Among many candidates one is ahead by luck, so the first stays unless beaten by a standard error."""
    lead = correct.sum(axis=1) - correct[0].sum()
    clear = lead > np.sqrt((correct != correct[0]).sum(axis=1))
    return int(np.argmax(lead * clear))


def _summary(trial: CrossValidation, choices: dict[str, _Choice], voting: Array) -> dict[str, Any]:
    return {
        "gold items": trial.sample.items,
        "held-out accuracy": round(
            sum(choice.held_out for choice in choices.values()) / trial.sample.items, 3
        ),
        "voting accuracy": round(float(voting.mean()), 3),
        "properties": [
            {
                "property": compact(name),
                "gold": len(items),
                "rule": describe(choices[name].candidate),
                "held out": round(choices[name].held_out / len(items), 3),
                "voting": round(float(voting[items].mean()), 3),
            }
            for name, items in trial.items.items()
        ],
    }


def _errors(
    trial: CrossValidation,
    pools: dict[str, list[PolicyRule]],
    marks: dict[str, Marks],
    choices: dict[str, _Choice],
) -> list[dict[str, Any]]:
    rows = []
    for name, items in trial.items.items():
        for candidate in pools[name]:
            correct, errors = (column[items] for column in marks[describe(candidate)])
            errors = errors[~np.isnan(errors)]
            rows.append(
                {
                    "property": compact(name),
                    "function": describe(candidate),
                    "error": round(1 - float(correct.mean()), 3),
                    "mean relative error": round(math.fsum(errors) / len(errors), 4) if len(errors) else None,
                    "chosen": candidate == choices[name].candidate,
                }
            )
    return rows
