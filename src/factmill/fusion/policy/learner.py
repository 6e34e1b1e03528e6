"""Learning a policy from gold: each source's trust for each property, and the rule that does best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import structs

from factmill.fusion.arrays import Array, load_table
from factmill.fusion.bucket import Bucket
from factmill.fusion.core import Job, Weighed, unordered_versions, weigh
from factmill.fusion.gold import SAMPLE_CLAIMS, Sampler, save_gold
from factmill.fusion.gold_agreement import SEVERAL_GOLD
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.metrics.quality import assess
from factmill.fusion.ontology import EQUIVALENT, OPEN_ENDED, Ontology
from factmill.fusion.policy.candidates import Candidate, Traits, candidates, discover_metrics
from factmill.fusion.policy.cross_validation import FOLDS, Marks, Trial
from factmill.fusion.policy.model import Policy
from factmill.fusion.voting.by_function import Terms
from factmill.fusion.voting.functions import tolerance_of
from factmill.model.claim import Claim
from factmill.model.errors import FactmillError
from factmill.model.iri import compact

_ENOUGH_GOLD = 10
"""With fewer items than this, gold cannot show that a property has just one value."""
_AMPLE_GOLD = 30
_SLIPS = 0.05
"""The share of gold items that may have a second value although the property has one."""


class Gold(NamedTuple):
    name: str
    """Of its file, for errors."""
    facts: Sequence[Claim]
    same: Sequence[tuple[str, str]] = ()
    """Pairs of IRIs that are one thing, besides the links of the claims."""


class Learned(NamedTuple):
    policy: Policy
    notes: dict[str, str]
    """For each property, how its rule did."""
    report: dict[str, Any]


def learn_policy(job: Job, gold: Gold | None, tolerance: str = "") -> Learned | None:
    """Without `gold` the knowledge base is the gold, and None means that it overlaps no claim."""
    stated = [(f.subject, f.object) for f in gold.facts if f.predicate == EQUIVALENT] if gold else []
    job = job._replace(equivalent=[*job.equivalent, *stated])
    # The KB must not vote here: trust that had seen the answers would flatter every held-out figure.
    weighed = weigh(job, Policy(), blind=True)
    try:
        samples = _samples(job, weighed, gold)
    finally:
        weighed.discard()
    if not samples:
        if gold:
            raise FactmillError(_no_overlap(job, gold))
        return None
    metrics, dated = discover_metrics(job.claims, job.engine)
    ontology = weighed.survey.ontology
    merged = {old: new for old, new in ontology.renamed.items() if old in weighed.survey.spelled}
    policy = Policy(metrics=metrics, equivalent=dict(sorted(merged.items())))
    quality = assess(metrics, {}, job.claims, job.now, timed=dated)
    terms = Terms(policy, weighed.model, quality, versions=unordered_versions(job.claims))
    (learned,) = job.engine.map(
        _Chooser(terms, ontology, tolerance, dated, not gold), [samples], label="Trying rules"
    )
    if quality.now:
        learned.report["now"] = quality.now
    return learned


def _samples(job: Job, weighed: Weighed, gold: Gold | None) -> list[Path]:
    source = job.folder / "gold.arrow" if gold else job.kb
    if gold:
        save_gold(
            gold.facts, gold.same, job.links, weighed.survey.ontology.renamed, job.folder / "gold.arrow"
        )
    if not source or not weighed.buckets:
        return []
    sampler = Sampler(source, SAMPLE_CLAIMS // len(weighed.buckets) + 1)
    tasks = list(enumerate(stored.rows for stored in weighed.buckets))
    return [path for path in job.engine.map(sampler, tasks, label="Finding gold") if path]


def _no_overlap(job: Job, gold: Gold) -> str:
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
    candidate: Candidate
    held_out: int
    """Items right when each fold's rule is chosen, and its trust learned, on the other folds."""


@dataclass(frozen=True)
class _Chooser:
    terms: Terms
    ontology: Ontology
    tolerance: str
    dated: bool
    from_kb: bool

    def __call__(self, samples: list[Path]) -> Learned:
        sample = Bucket(pa.concat_tables(map(load_table, samples)))
        trial = Trial(sample, self.terms, self.ontology, tolerance_of(self.tolerance))
        metrics = self.terms.policy.metrics
        pools = {
            name: candidates(self._traits(trial, name), self.tolerance, metrics, self.dated)
            for name in trial.items
        }
        tried = {str(candidate): candidate for pool in pools.values() for candidate in pool}
        marks = {
            label: trial.run(candidate, [name for name, pool in pools.items() if candidate in pool])
            for label, candidate in tried.items()
        }
        choices = {name: _choose(pool, marks, trial.items[name], trial.fold) for name, pool in pools.items()}
        trust = trial.trust(np.ones(sample.items, bool))
        rules = [
            structs.replace(chosen.rule, property=name, trust=trust[name] if chosen.trusts_gold else {})
            for name, (chosen, _) in choices.items()
        ]
        used = {
            name: metric for name, metric in metrics.items() if any(rule.metric == name for rule in rules)
        }
        voting = trial.plain_voting().correct
        notes = {
            name: f"Held out, {held_out} of {len(items)} right; plain voting, {voting[items].sum()}."
            for (name, (_, held_out)), items in zip(choices.items(), trial.items.values(), strict=True)
        }
        report = _summary(trial, choices, voting) | {"functions": _errors(trial, pools, marks, choices)}
        return Learned(structs.replace(self.terms.policy, rules=rules, metrics=used), notes, report)

    def _traits(self, trial: Trial, name: str) -> Traits:
        items, share = trial.items[name], trial.several_share[name]
        declared = name in self.ontology.single
        many = not declared and (share > SEVERAL_GOLD or name in self.ontology.several)
        one = declared or (len(items) >= _ENOUGH_GOLD and share <= _SLIPS)
        # Gold that was given may list alternatives. A knowledge base's second value is simply true.
        always_one = len(items) >= _AMPLE_GOLD and share <= (0 if self.from_kb else _SLIPS)
        kinds = frozenset(type(value) for item in items for value in trial.gold[item])
        return Traits(one, always_one, many, not declared and self.terms.model.profiles[name].several, kinds)


def _choose(pool: list[Candidate], marks: dict[str, Marks], items: Array, folds: Array) -> _Choice:
    correct = np.array([marks[str(candidate)].correct[items] for candidate in pool])
    fold = folds[items]
    held_out = sum(int(correct[_best(correct[:, fold != n]), fold == n].sum()) for n in range(FOLDS))
    return _Choice(pool[_best(correct)], held_out)


def _best(correct: Array) -> int:
    """Among many candidates one is ahead by luck, so the first stays unless beaten by a standard error."""
    lead = correct.sum(axis=1) - correct[0].sum()
    clear = lead > np.sqrt((correct != correct[0]).sum(axis=1))
    return int(np.argmax(lead * clear))


def _summary(trial: Trial, choices: dict[str, _Choice], voting: Array) -> dict[str, Any]:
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
                "rule": str(choices[name].candidate),
                "held out": round(choices[name].held_out / len(items), 3),
                "voting": round(float(voting[items].mean()), 3),
            }
            for name, items in trial.items.items()
        ],
    }


def _errors(
    trial: Trial, pools: dict[str, list[Candidate]], marks: dict[str, Marks], choices: dict[str, _Choice]
) -> list[dict[str, Any]]:
    rows = []
    for name, items in trial.items.items():
        for candidate in pools[name]:
            correct, errors = (column[items] for column in marks[str(candidate)])
            errors = errors[~np.isnan(errors)]
            rows.append(
                {
                    "property": compact(name),
                    "function": str(candidate),
                    "error": round(1 - float(correct.mean()), 3),
                    "mean relative error": round(math.fsum(errors) / len(errors), 4) if len(errors) else None,
                    "chosen": candidate == choices[name].candidate,
                }
            )
    return rows
