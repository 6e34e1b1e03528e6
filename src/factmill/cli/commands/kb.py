"""`factmill kb …`"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import typer

from factmill.cli.common import Base, Inputs, Output, Spark, Workers, engine, finish, say
from factmill.model.vocab import DEFAULT_BASE

kb_app = typer.Typer(no_args_is_help=True, help="Build, extend and inspect a knowledge base.")

_WHERE = "A file, or an OpenSearch or Elasticsearch index such as http://localhost:9200/kb."
Kb = Annotated[str, typer.Argument(metavar="KB", help=_WHERE)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON lines.")]
Several = list[str] | None


def _several(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{help} Repeatable.")


@kb_app.command()
def build(
    output: Annotated[str, typer.Option("--output", "-o", metavar="KB", help=_WHERE)],
    inputs: Annotated[
        Several,
        typer.Argument(
            metavar="INPUT...",
            help="RDF, spreadsheets, Wikidata dumps, runs, other knowledge bases, and Wikipedia HTML.",
        ),
    ] = None,
    id_column: Annotated[Several, _several("--id-column", "HEADER", "The column with a sheet's ids.")] = None,
    name_column: Annotated[
        Several, _several("--name-column", "HEADER", "The column with a sheet's names.")
    ] = None,
    anchors: Annotated[Several, _several("--anchors", "TSV", "Link text, IRI, count.")] = None,
    link_counts: Annotated[
        Several, _several("--link-counts", "TSV", "Name, pages that link it, pages that contain it.")
    ] = None,
    slang: Annotated[Several, _several("--slang", "CSV", "Urban Dictionary definitions.")] = None,
    slang_share: Annotated[
        float, typer.Option(metavar="SHARE", help="Keep only this share of slang words, the most popular.")
    ] = 1.0,
    classes: Annotated[Several, _several("--class", "IRI", "Keep this class, with its subclasses.")] = None,
    lang: Annotated[Several, _several("--lang", "L", "Keep text in this language.")] = None,
    prefer: Annotated[
        Several, _several("--prefer", "NAMESPACE", "Whose IRIs to write for entities joined by owl:sameAs.")
    ] = None,
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="Read each --class from this SPARQL endpoint.")
    ] = "",
    contact: Annotated[
        str, typer.Option(metavar="WHO", help="How the endpoint's operator can reach you.")
    ] = "",
    base: Base = DEFAULT_BASE,
    workers: Workers = None,
    spark: Spark = None,
) -> None:
    """Index graphs and spreadsheets as a knowledge base."""
    from factmill.pipeline.kb.build import KbOptions
    from factmill.project.kb import build_knowledge_base
    from factmill.project.kb_views import counts_line

    lists = anchors or (), link_counts or (), slang or ()
    options = KbOptions(
        *lists,
        slang_share,
        classes or (),
        lang or (),
        prefer or (),
        endpoint,
        contact,
        id_column or (),
        name_column or (),
    )
    with engine(workers, spark, base=base) as running:
        kb, summary = build_knowledge_base(inputs or [], output, running, options)
    finish(summary, f"Wrote {kb.backend.location}: {counts_line(kb)}")


@kb_app.command()
def add(
    kb: Kb, inputs: Inputs, base: Base = DEFAULT_BASE, workers: Workers = None, spark: Spark = None
) -> None:
    """Add an export, a run or any RDF. Added facts keep their sources and are never gold."""
    from factmill.project.kb import add_to_knowledge_base
    from factmill.project.kb_views import counts_line

    with engine(workers, spark, base=base) as running:
        grown, summary = add_to_knowledge_base(kb, inputs, running)
    finish(summary, f"Wrote {grown.backend.location}: {counts_line(grown)}")


@kb_app.command()
def search(
    kb: Kb,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A name or some words; only text.")],
    mode: Annotated[
        Literal["all", "exact", "normalised", "fuzzy", "bm25"], typer.Option(help="How to match.")
    ] = "all",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10_000, metavar="N")] = 10,
    as_json: Json = False,
) -> None:
    """Find entities by name or description."""
    from factmill.kb.open import open_kb
    from factmill.project.kb_views import search_kb, search_lines

    records = search_kb(open_kb(kb), " ".join(query), mode=mode, limit=limit)
    _show(records if as_json else search_lines(records))
    if not records:
        say("Nothing matches.")


@kb_app.command()
def info(
    kb: Kb,
    entity: Annotated[str, typer.Argument(metavar="[IRI]", help="Show this entity's facts instead.")] = "",
    as_json: Json = False,
) -> None:
    """Show what a knowledge base holds."""
    from factmill.kb.open import open_kb
    from factmill.project import kb_views

    opened = open_kb(kb)
    if entity:
        record = kb_views.entity_record(opened, entity)
        _show([record] if as_json else kb_views.entity_lines(record))
    else:
        _show([kb_views.overview(opened)] if as_json else kb_views.overview_lines(opened))


@kb_app.command()
def gazetteer(
    kb: Kb,
    of_class: Annotated[str, typer.Option("--class", metavar="IRI", help="With its subclasses.")],
    predicate: Annotated[
        str, typer.Option("--property", metavar="IRI", help="Whose values to list.")
    ] = "rdfs:label",
    keep_outliers: Annotated[bool, typer.Option("--keep-outliers", help="List every value.")] = False,
    output: Output = None,
) -> None:
    """List the values of a property for a class, one a line, without outliers."""
    from factmill.kb.open import open_kb
    from factmill.project.kb_views import write_gazetteer

    say(f"{write_gazetteer(open_kb(kb), of_class, predicate, output, keep_outliers=keep_outliers):,} values")


@kb_app.command()
def slang_graph(
    kb: Kb,
    word: Annotated[str, typer.Option(metavar="TERM", help="Keep only the part around this term.")] = "",
    depth: Annotated[int, typer.Option(min=0, metavar="N", help="How many links from --word.")] = 2,
    outputs: Annotated[
        Several,
        typer.Option(
            "--output", "-o", metavar="FILE", help=".svg, .graphml or RDF. Repeatable. Default: GraphML."
        ),
    ] = None,
) -> None:
    """Draw or write the graph from slang terms to the terms in their definitions."""
    from factmill.kb.open import open_kb
    from factmill.project.kb_views import write_slang_graph

    say(*write_slang_graph(open_kb(kb), outputs or ["-"], word=word, depth=depth))


def _show(items: Iterable[str | dict[str, Any]]) -> None:
    import json

    from factmill.report.terminal import printable

    for item in items:
        print(printable(item) if isinstance(item, str) else json.dumps(item))


def register(app: typer.Typer) -> None:
    app.add_typer(kb_app, name="kb")
