"""`demo`, `init`, `extractors` and `run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factmill.cli.common import Spark, Workers, finish, say

if TYPE_CHECKING:
    from factmill.pipeline.results import Run

ProjectFile = Annotated[Path, typer.Argument(metavar="[factmill.toml]", show_default=False)]


def register(app: typer.Typer) -> None:
    for command in (demo, init, extractors, run):
        app.command()(command)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("factmill-demo"), workers: Workers = None
) -> None:
    """Write the example project, run it and show a result."""
    from factmill.pipeline import run as running
    from factmill.project.starters import demo_tour, write_demo
    from factmill.report.terminal import summary_lines

    done = running.run(write_demo(folder), workers=workers, progress=True)
    assert done.summary
    say(*summary_lines(done.summary), *_outcome(done))
    print("\n".join(demo_tour(done, folder)))


def init(file: ProjectFile = Path("factmill.toml")) -> None:
    """Write a starter factmill.toml."""
    from factmill.project.starters import write_starter

    say(f"Wrote {write_starter(file)}. Set its inputs, then: factmill run")


def extractors(project: ProjectFile = Path("factmill.toml")) -> None:
    """List the extractors, with their datasets and settings."""
    from factmill.project.starters import extractor_lines

    print("\n".join(extractor_lines(project)))


def run(
    project: ProjectFile = Path("factmill.toml"),
    workers: Workers = None,
    spark: Spark = None,
    relearn: Annotated[bool, typer.Option("--relearn", help="Learn the wrappers afresh.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Relearn even the learned files that were edited.")
    ] = False,
) -> None:
    """Read a project's sources and fuse them into one graph."""
    from factmill.pipeline import run as running

    done = running.run(project, workers=workers, spark=spark, relearn=relearn, force=force, progress=True)
    assert done.summary
    finish(done.summary, *_outcome(done))


def _outcome(done: "Run") -> list[str]:
    from factmill.report.outcome import outcome_lines

    return list(outcome_lines(done.report, str(done.folder.path)))
