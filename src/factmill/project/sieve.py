"""`factmill learn SieveFPL.xml`, and converting policies between Sieve XML and TOML."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pyarrow.compute as pc
from msgspec import structs

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.fusion.core import FusionJob, fuse_claims
from factmill.fusion.metrics.names import shorten
from factmill.fusion.metrics.quality import assess
from factmill.fusion.ontology import EQUIVALENT
from factmill.fusion.policy.file import policy_text
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.fusion.sieve.fpl import Contest
from factmill.fusion.sieve.fpl_report import report_text
from factmill.fusion.sieve.fpl_spec import Spec, read_spec
from factmill.fusion.sieve.writer import function_text, sieve_text, write_sieve
from factmill.model.claim import Claim
from factmill.model.errors import FactmillError
from factmill.pipeline.fusion import is_xml, load_policy
from factmill.project.command import OWN_ENGINE, command
from factmill.project.fuse import rdf_job
from factmill.sources.rdf import read_rdf
from factmill.store.files import Location, seal, write_bytes
from factmill.store.output import check_not_input, open_output, output_format
from factmill.store.parquet import read_table
from factmill.store.text import read_text

_Values = dict[str, dict[str, dict[str, str]]]
"""By property and subject: each fused value with its graph."""


def convert_policy(policy: Location, output: Location | None = None) -> list[str]:
    """Write a policy in the form that `output` ends in; by default, the other form. Returns warnings."""
    check_not_input(output, [policy])
    read = load_policy(policy)
    as_xml = output_format(output, ("toml", "xml"), "toml" if is_xml(policy) else "xml") == "xml"
    text = write_sieve(read) if as_xml else policy_text(read)
    with open_output(output) as write:
        write(text.encode())
    if as_xml and not (read.by_graph and read.default.function == "PassItOn"):
        return ["in a Sieve file each graph votes, not each source, and properties with no rule pass unfused"]
    return []


@command
def learn_fpl(
    path: Location, now: str | None = None, engine: Engine = OWN_ENGINE, *, force: bool = False
) -> Summary:
    """Write the Sieve file and the report that a SieveFPL file asks for."""
    spec = read_spec(Path(path))
    learned = spec.sieve_file.path
    if not force and learned.exists() and _was_edited(read_text(learned)):
        raise FactmillError(f"{learned} was written or edited by hand: choose another name, or pass --force")
    gold = list(read_rdf([str(spec.gold.path)]))
    with rdf_job([str(spec.dumps.path)], spec.report_file.path, engine, [str(spec.gold.path)], None) as (
        job,
        summary,
    ):
        quality = assess(spec.policy.metrics, spec.policy.prefixes, job.claims, now)
        contests = list(_contests(spec, job._replace(now=now), _gold_values(gold, job, spec)))
        if not any(contest.judged for contest in contests):
            raise _no_overlap(spec, gold, contests)
    policy = structs.replace(spec.policy, rules=[contest.pool[contest.chosen] for contest in contests])
    write_bytes(learned, _sealed(sieve_text(policy, "Learnt by FPL")).encode())
    write_bytes(spec.report_file.path, report_text(spec, contests, quality.now).encode())
    unjudged = [shorten(c.pool[0].property, policy.prefixes) for c in contests if not c.judged]
    summary.details["sieve"] = {
        "now": quality.now,
        "warnings": quality.warnings
        + [f"no gold value judges {name}: its first function is kept" for name in unjudged],
        "lines": [
            *([f"Now is {quality.now}"] if quality.now else []),
            *(_outcome(contest, policy) for contest in contests if contest.judged),
            f"Wrote {learned} and {spec.report_file.path}",
        ],
    }
    return summary


def _contests(spec: Spec, job: FusionJob, gold: dict[str, dict[str, list[str]]]) -> Iterator[Contest]:
    """The properties of one class are fused together, once for each place in their pools."""
    for _, group in groupby(spec.pools, lambda pool: pool[0].classes):
        pools = list(group)
        places = range(max(map(len, pools)))
        rounds = [_fuse(job, spec.policy, [pool[n] for pool in pools if n < len(pool)]) for n in places]
        for pool in pools:
            name = pool[0].property
            fused = [values.get(name, {}) for values in rounds[: len(pool)]]
            yield Contest(pool, fused, gold.get(name, {}), spec.method, spec.threshold)


def _fuse(job: FusionJob, policy: Policy, rules: list[PolicyRule]) -> _Values:
    needed = policy.metrics if any(rule.metric for rule in rules) else {}
    facts = fuse_claims(job, structs.replace(policy, rules=rules, metrics=needed), ruled_only=True).facts
    columns = facts.table(["predicate", "subject", "graph", "object"]).to_pydict()
    values: _Values = {}
    for predicate, subject, graph, text in sorted(zip(*columns.values(), strict=True)):
        values.setdefault(predicate, {}).setdefault(subject, {}).setdefault(text, graph)
    return values


def _gold_values(gold: Sequence[Claim], job: FusionJob, spec: Spec) -> dict[str, dict[str, list[str]]]:
    """By property and subject, under the IRIs and properties that the fused data has."""
    canonical = dict(zip(*read_table(job.links).to_pydict().values(), strict=True)) if job.links else {}
    pooled = {pool[0].property for pool in spec.pools}
    stated = [(fact.subject, fact.object) for fact in gold if fact.predicate == EQUIVALENT]
    renamed = {a: b for pair in stated for a, b in (pair, pair[::-1]) if b in pooled and a not in pooled}
    values: dict[str, dict[str, list[str]]] = {}
    for fact in gold:
        by_subject = values.setdefault(renamed.get(fact.predicate, fact.predicate), {})
        texts = by_subject.setdefault(canonical.get(fact.subject, fact.subject), [])
        text = fact.object if fact.datatype else canonical.get(fact.object, fact.object)
        if text not in texts:
            texts.append(text)
    order = {
        name: [canonical.get(iri, iri) for iri in _subjects(job, name)] for name in pooled & values.keys()
    }
    return {
        name: {
            subject: values[name][subject] for subject in (*first, *values[name]) if subject in values[name]
        }
        for name, first in order.items()
    }


def _subjects(job: FusionJob, predicate: str) -> Iterator[str]:
    """In the order of the data."""
    for batch in job.claims.batches(["subject", "predicate"]):
        yield from batch.filter(pc.field("predicate") == predicate)["subject"].unique().to_pylist()


def _no_overlap(spec: Spec, gold: Sequence[Claim], contests: Sequence[Contest]) -> FactmillError:
    ours = [f"{c.subjects[0]} {c.pool[0].property}" for c in contests if c.subjects]
    if not ours:
        rule = spec.pools[0][0]
        return FactmillError(
            f"{spec.dumps.written}: no subject of a listed class, such as {rule.classes[0]}, has a listed "
            f"property, such as {rule.property}: check the names and the data's rdf:type statements"
        )
    theirs = f"{gold[0].subject} {gold[0].predicate}" if gold else "no statements"
    return FactmillError(
        f"{spec.gold.written}: the gold overlaps no claim. It has {theirs}, and the claims have {ours[0]}: "
        "add owl:sameAs or owl:equivalentProperty statements to the gold"
    )


def _outcome(contest: Contest, policy: Policy) -> str:
    rule, mark = contest.pool[contest.chosen], contest.marks[contest.chosen]
    return (
        f"{shorten(rule.property, policy.prefixes)}: {function_text(rule, policy.prefixes)} has "
        f"{mark.correct:,} of {mark.size:,} right ({contest.held_out():,} when chosen on held-out gold)"
    )


def _sealed(text: str) -> str:
    """With the mark of a learned file as a last comment, since XML must begin with its declaration."""
    return f"{text}<!-- {seal(text).splitlines()[0].removeprefix('# ')} -->\n"


def _was_edited(text: str) -> bool:
    return bool(text.strip()) and _sealed(text.rpartition("<!-- ")[0]) != text
