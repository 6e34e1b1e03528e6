"""`factmill records`."""

import typer

from factmill.cli import common
from factmill.cli.common import Inputs, Lang, Output, Spark, Workers


def register(app: typer.Typer) -> None:
    app.command()(records)


def records(
    inputs: Inputs, output: Output = None, workers: Workers = None, spark: Spark = None, lang: Lang = ""
) -> None:
    """Write the records of pages: all as JSON lines, or those of their main lists as CSV or TSV."""
    from factmill.project.records import find_records

    with common.engine(workers, spark, lang=lang) as engine:
        summary = find_records(inputs, output, engine)
    counts = {
        name: summary.counts.get(f"records.{name}", 0) for name in ("main", "other", "pages with a main list")
    }
    said = f"{counts['main']:,} records in the main lists of {counts['pages with a main list']:,} pages"
    common.finish(summary, said + (f", and {counts['other']:,} others" if counts["other"] else ""))
