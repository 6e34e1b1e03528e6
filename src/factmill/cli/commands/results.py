"""`export`, `query` and `explain`."""

import sys
from typing import Annotated

import typer

from factmill.cli.common import Output, say

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="The output folder of `factmill run`.")]
WithKb = Annotated[bool, typer.Option("--with-kb", help="Add the knowledge base's own facts.")]


def register(app: typer.Typer) -> None:
    for command in (export, query, explain):
        app.command()(command)


def export(
    run: RunArgument,
    output: Output = None,
    new: Annotated[
        bool, typer.Option("--new", help="Only the facts and entities that the knowledge base lacks.")
    ] = False,
    changes: Annotated[
        bool, typer.Option("--changes", help="Updates and conflicts, each beside the knowledge base's value.")
    ] = False,
    table: Annotated[
        bool, typer.Option("--table", help="One row an entity: a spreadsheet comes back filled.")
    ] = False,
    class_: Annotated[
        str, typer.Option("--class", metavar="CLASS", help="For --table: an IRI, a label or a sheet's name.")
    ] = "",
    with_kb: WithKb = False,
    provenance: Annotated[
        bool, typer.Option("--provenance", help="Add each source's own value and where it was read.")
    ] = False,
    claims: Annotated[
        bool, typer.Option("--claims", help="The unfused claims, in their documents' graphs.")
    ] = False,
    dataset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this dataset; may repeat.")
    ] = None,
    graph: Annotated[str, typer.Option(metavar="IRI", help="Put the facts in this named graph.")] = "",
    plugin: Annotated[
        list[str] | None, typer.Option(metavar="FILE.py", help="A file that defines output formats.")
    ] = None,
) -> None:
    """Write a run's facts as RDF, records, Parquet, QuickStatements, or nodes and edges."""
    from factmill.pipeline.results import Run

    Run(run).export(
        output,
        new=new,
        changes=changes,
        with_kb=with_kb,
        provenance=provenance,
        claims=claims,
        datasets=dataset or (),
        graph=graph,
        table=table,
        class_=class_,
        plugins=plugin or (),
        tell=say,
    )


def query(
    run: RunArgument,
    sparql: Annotated[
        str, typer.Argument(metavar="SPARQL", help="A query, or a .rq or .sparql file with one.")
    ],
    output: Output = None,
    with_kb: WithKb = False,
) -> None:
    """Ask a run's facts and their provenance in SPARQL."""
    from factmill.pipeline.query import rows_of, write_answer
    from factmill.pipeline.results import Run
    from factmill.report.terminal import table_lines
    from factmill.store.text import read_text

    text = read_text(sparql) if sparql.endswith((".rq", ".sparql")) else sparql
    found = Run(run).answer(text, with_kb=with_kb)
    if output is None and sys.stdout.isatty():
        print("\n".join(table_lines(*rows_of(found))))
    else:
        write_answer(found, output)


def explain(
    run: RunArgument,
    subject: Annotated[str, typer.Argument(metavar="SUBJECT", help="An IRI, a prefixed name or a label.")],
    property: Annotated[str, typer.Argument(metavar="[PROPERTY]", help="An IRI, or part of its name.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show why facts are in the graph: the winner, its rivals and their sources."""
    import json

    from factmill.pipeline.results import Run
    from factmill.report.terminal import printable

    explanation = Run(run).explain(subject, property)
    if as_json:
        print(json.dumps(explanation.as_json(), indent=2, ensure_ascii=False))
    else:
        print(printable(str(explanation)))
