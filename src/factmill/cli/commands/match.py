"""`factmill match`."""

from typing import Annotated

import typer

from factmill.cli import common
from factmill.model.vocab import DEFAULT_BASE


def register(app: typer.Typer) -> None:
    app.command()(match)


def match(
    inputs: common.Inputs,
    key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PROPERTY", help="Subjects with equal values of it merge; with different, never."
        ),
    ] = None,
    output: common.Output = None,
    links: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Known owl:sameAs and owl:differentFrom, as RDF.")
    ] = None,
    kb: Annotated[str | None, typer.Option("--kb", metavar="KB", help="Match against this KB too.")] = None,
    threshold: Annotated[
        float, typer.Option(min=0.5, max=1, metavar="P", help="The probability above which a pair is linked.")
    ] = 0.5,
    corroborate: Annotated[
        bool,
        typer.Option("--corroborate", help="As a run does, ask two properties to agree and none to clash."),
    ] = False,
    merges: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write each merge and refusal with its reason (.jsonl)."),
    ] = None,
    workers: common.Workers = None,
    spark: common.Spark = None,
    base: common.Base = DEFAULT_BASE,
) -> None:
    """Find the subjects that are one thing, with no labelled pairs, and write them as owl:sameAs."""
    from factmill.kb.open import open_kb
    from factmill.project import match as matching

    settings = matching.match_settings(
        key or (), links=links or [], threshold=threshold, corroborate=corroborate
    )
    with common.engine(workers, spark, base=base) as engine:
        summary = matching.match(
            inputs, output, engine, settings, kb=open_kb(kb) if kb else None, merges=merges
        )
    common.finish(summary)
