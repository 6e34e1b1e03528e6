"""`factmill serve`"""

from typing import Annotated

import typer

from factmill.cli.common import say


def serve(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="A run folder. Default: this folder's project's.")
    ] = None,
    kb: Annotated[
        str | None, typer.Option("--kb", metavar="KB", help="A knowledge base. Default: the run's own.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that it may be reached by.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may read the graph.")
    ] = None,
    query_timeout: Annotated[
        float,
        typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="When a query or linking is stopped."),
    ] = 30,
    max_request: Annotated[float, typer.Option(min=0.001, metavar="MB", help="The largest request.")] = 2,
    edits: Annotated[
        bool | None,
        typer.Option(
            "--edits/--read-only",
            help="Whether its pages may save into the project and run it. Default: only on loopback.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Open the workbench, with SPARQL, Spotlight, NIF and reconciliation endpoints."""
    from factmill.web import server
    from factmill.web.settings import ServerSettings

    hosts, origins = tuple(allow_host or ()), tuple(allow_origin or ())
    settings = ServerSettings(
        host, port, hosts, origins, query_timeout, round(max_request * 1e6), edits=edits
    )
    server.serve(run, kb, settings, say)


def register(app: typer.Typer) -> None:
    app.command()(serve)
