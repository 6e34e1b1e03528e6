"""`factmill fuse` and `factmill learn`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from factmill.cli import common
from factmill.model.errors import UsageError
from factmill.model.vocab import DEFAULT_BASE

Links = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="RDF with owl:sameAs and owl:equivalentProperty.")
]
PropertyMapping = Annotated[
    str | None,
    typer.Option("--mapping", metavar="FILE", help="A table with two equivalent properties a line."),
]
Now = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="What ages are counted from. Default: the newest provenance date."),
]


def register(app: typer.Typer) -> None:
    app.command()(fuse)
    app.command()(learn)


def fuse(
    inputs: common.Inputs,
    policy: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="policy.toml or sieve.xml. Default: trust from agreement."),
    ] = None,
    links: Links = None,
    now: Now = None,
    output: common.Output = None,
    mapping: PropertyMapping = None,
    kb: Annotated[
        str | None, typer.Option("--kb", metavar="KB", help="Its values win over the inputs'.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="P", help="Leave out facts with less confidence.")
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add each graph's quality scores.")] = False,
    fused_only: Annotated[
        bool, typer.Option("--fused-only", help="Write only the properties that the policy has a rule for.")
    ] = False,
    provenance_only: Annotated[
        bool, typer.Option("--provenance-only", help="Read indicators only from the graph ldif:provenance.")
    ] = False,
    workers: common.Workers = None,
    spark: common.Spark = None,
    base: common.Base = DEFAULT_BASE,
) -> None:
    """Settle the conflicts among RDF sources, and write each fact once."""
    from factmill.kb.open import open_kb
    from factmill.project import fuse as fusing

    with common.engine(workers, spark, base=base) as engine:
        summary = fusing.fuse(
            inputs,
            output,
            engine,
            policy,
            links=links or (),
            mapping=mapping,
            kb=open_kb(kb) if kb else None,
            now=now,
            threshold=threshold,
            scores=scores,
            fused_only=fused_only,
            provenance_only=provenance_only,
        )
    common.finish(summary, *_now(summary.details["fusion"]))


def learn(
    inputs: common.Inputs,
    gold: Annotated[
        str | None, typer.Option(metavar="RDF", help="True values for some of the subjects.")
    ] = None,
    links: Links = None,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(metavar="5%|10min", help="When a number or a time counts as the gold one."),
    ] = None,
    now: Now = None,
    output: common.Output = None,
    mapping: PropertyMapping = None,
    force: common.Force = False,
    workers: common.Workers = None,
    spark: common.Spark = None,
    base: common.Base = DEFAULT_BASE,
) -> None:
    """Learn a fusion policy from gold values, or run a SieveFPL.xml."""
    from factmill.pipeline.fusion import is_xml
    from factmill.project import learn as learning

    with common.engine(workers, spark, base=base) as engine:
        if gold:
            summary = learning.learn(
                inputs,
                gold,
                output,
                engine,
                links=links or (),
                mapping=mapping,
                tolerance=tolerance or (),
                now=now,
                force=force,
            )
            report = summary.details["learning"]
            lines = [*_now(report), *learning.learning_lines(report)]
        elif len(inputs) > 1 or not is_xml(inputs[0]):
            raise UsageError("give the true values with --gold RDF, or name one SieveFPL.xml")
        elif output or links or tolerance or mapping:
            raise UsageError("a SieveFPL.xml names its own gold, threshold and outputs: give it only --now")
        else:
            from factmill.project.sieve import learn_fpl

            summary = learn_fpl(Path(inputs[0]), now, engine, force=force)
            lines = summary.details["sieve"]["lines"]
    common.finish(summary, *lines)


def _now(report: Mapping[str, Any]) -> list[str]:
    return [f"Now is {report['now']}"] if report.get("now") else []
