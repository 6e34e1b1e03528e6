"""`factmill learn`: claims and gold in, a fusion policy out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.fusion.core import weigh
from factmill.fusion.gold import Gold
from factmill.fusion.policy.file import policy_text
from factmill.fusion.policy.learner import learn_policy, with_trust
from factmill.fusion.policy.model import Policy
from factmill.fusion.voting.functions import tolerance_of
from factmill.model.errors import UsageError
from factmill.model.lists import Names, as_list
from factmill.pipeline.fusion import is_xml
from factmill.project.command import OWN_ENGINE, command
from factmill.project.fuse import rdf_job
from factmill.report.terminal import table_lines
from factmill.sources.files import Inputs, find_files
from factmill.sources.rdf import read_rdf
from factmill.store.files import Location, check_replaceable, write_learned
from factmill.store.output import check_not_input, is_stdout, open_output


@command
def learn(
    inputs: Inputs,
    gold: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    *,
    links: Names = (),
    mapping: Location | None = None,
    tolerance: str | Sequence[str] = (),
    now: str | None = None,
    force: bool = False,
) -> Summary:
    """Write the policy that does best on the gold. The summary's `details["learning"]` says how well."""
    tolerances = ", ".join(as_list(tolerance))
    try:
        tolerance_of(tolerances)
    except ValueError as error:
        raise UsageError(str(error)) from None
    target = None if is_stdout(output) else output
    if target and is_xml(target):
        raise UsageError(
            "Sieve XML cannot hold learned trust: write -o policy.toml, or learn from a SieveFPL.xml"
        )
    gold_files = [file.location for file in find_files(gold)]
    check_not_input(target, gold_files)
    if target:
        check_replaceable(target, force=force)
    answers = Gold(str(gold), list(read_rdf(gold)), tolerance=tolerance_of(tolerances))
    # Gold that lies in an input folder would otherwise vote, and be the source that is never wrong.
    files = find_files(inputs, exclude=[*gold_files, target] if target else gold_files)
    with rdf_job(files, output, engine, links, mapping) as (job, summary):
        job = job._replace(now=now, gold=answers)
        weighed = weigh(job, Policy())
        learned = learn_policy(job, weighed, tolerances)
    assert learned, "gold that overlaps no claim is an error"
    text = policy_text(with_trust(learned.policy, weighed.model.trust), learned.notes)
    if target:
        write_learned(target, text, force=force)
    else:
        with open_output(None) as write:
            write(text.encode())
    summary.details["learning"] = learned.report
    return summary


def learning_lines(report: Mapping[str, Any]) -> Iterator[str]:
    yield from table_lines(list(report["properties"][0]), report["properties"])
    yield (
        f"Held-out accuracy {report['held-out accuracy']:.3f} on {report['gold items']:,} gold items; "
        f"plain voting {report['voting accuracy']:.3f}"
    )
