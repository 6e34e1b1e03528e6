"""`factmill fuse`: RDF from several sources in, one fused graph out."""

from collections.abc import Iterator
from contextlib import contextmanager

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.base import Environment
from factmill.extractors.rdf import RdfExtractor
from factmill.fusion.core import FusionJob, engine_for, fuse_claims
from factmill.fusion.mapping import read_mapping
from factmill.fusion.ontology import EQUIVALENT
from factmill.fusion.policy.model import Policy
from factmill.kb.open import GivenKb, open_kb
from factmill.model.errors import FactmillError, UsageError
from factmill.model.lists import Names, as_list
from factmill.pipeline.extraction import extract_claims
from factmill.pipeline.fusion import load_policy
from factmill.pipeline.identity import stated_links
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs
from factmill.sources.rdf import read_rdf
from factmill.store.export import FORMATS, export_facts
from factmill.store.facts import FactStore, facts_table
from factmill.store.files import Location, scratch_folder
from factmill.store.output import check_not_input, output_format
from factmill.store.parquet import write_table
from factmill.store.rdf_out import SYNTAXES

_COUNTED = ("claims", "facts", "conflicts", "claims left out as weak", "KB disagreements")


@command
def fuse(
    inputs: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    policy: Policy | Location | None = None,
    *,
    links: Names = (),
    mapping: Location | None = None,
    kb: GivenKb | None = None,
    now: str | None = None,
    threshold: float | None = None,
    scores: bool = False,
    fused_only: bool = False,
    provenance_only: bool = False,
) -> Summary:
    """Write the fused facts, sorted and distinct. The summary's `details["fusion"]` is the report.

    `scores` adds each graph's quality scores, `fused_only` keeps just the properties that the policy has a
    rule for, and with `provenance_only` its metrics read only the graph ldif:provenance.
    """
    records = output_format(output, FORMATS, "nq") not in SYNTAXES
    policy = policy if isinstance(policy, Policy) else load_policy(policy) if policy else Policy()
    if scores and not policy.metrics:
        raise UsageError("--scores needs a policy that defines a metric")
    if fused_only and not policy.rules:
        raise UsageError("--fused-only needs a policy with a rule for some property")
    with rdf_job(inputs, output, engine, links, mapping) as (job, summary):
        job = job._replace(kb=open_kb(kb) if kb else None, now=now)
        fused = fuse_claims(
            job,
            policy,
            threshold=threshold,
            ruled_only=fused_only,
            provenance_only=provenance_only,
            evidence=records,
        )
        files = list(fused.facts.files)
        if scores:
            files.append(job.folder / "scores.parquet")
            write_table(facts_table(list(fused.quality.facts())), files[-1])
        export_facts(FactStore(files), output, base=engine.options.base)
    summary.details["fusion"] = fused.report
    summary.counts |= {f"fusion.{name}": fused.report.get(name, 0) for name in _COUNTED}
    return summary


@contextmanager
def rdf_job(
    inputs: Inputs, output: Location | None, engine: Engine, links: Names, mapping: Location | None
) -> Iterator[tuple[FusionJob, Summary]]:
    """The statements of RDF files, ready to fuse for as long as the block lasts."""
    links = as_list(links)
    check_not_input(output, [*links, mapping])
    equivalent = read_mapping(mapping) if mapping else []
    if links:
        equivalent += [(c.subject, c.object) for c in read_rdf(links) if c.predicate == EQUIVALENT]
    with scratch_folder() as folder:
        reader = RdfExtractor(environment=Environment(engine.options.base, for_fusion=True))
        claims, summary = extract_claims(inputs, [reader], folder / "claims", engine, output=output)
        if not claims.count():
            cause = f" ({summary.rejects[0]})" if summary.rejects else ""
            raise FactmillError(
                f"the inputs hold no RDF statements{cause}: give N-Quads, N-Triples or Turtle"
            )
        warnings: list[str] = []
        merged = stated_links(claims, links, folder, warnings, engine)
        summary.details["identity"] = {"warnings": warnings}
        yield (
            FusionJob(claims, folder / "fusion", engine_for(claims, engine), merged, equivalent=equivalent),
            summary,
        )
