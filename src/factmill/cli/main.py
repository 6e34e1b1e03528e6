"""The `factmill` command."""

import errno
import gc
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from factmill.cli import commands
from factmill.cli.common import say
from factmill.cli.plain_values import spare_plain_values
from factmill.engine.memory import suit_to_reading
from factmill.model.errors import FactmillError, UsageError
from factmill.store.dependencies import one_command

INTERRUPTED = 130
_RESUME = "The previous output is untouched; run the same command again to resume."


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"factmill {version('factmill')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Grow a knowledge graph from web tables, sites, crawls and Wikidata. Start with `factmill demo`."""


def build_app() -> typer.Typer:
    # Plain help spares the import of Rich, which would double the time that `--help` takes.
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. What a user can put right is told in one line."""
    try:
        with one_command():
            build_app()(list(arguments), prog_name="factmill")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            say(f"Interrupted. {_RESUME}")
        return int(ending.code or 0)
    except FactmillError as error:
        say(f"Error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error):
            say(f"Error: the disk is full (no space left on device); free some space. {_RESUME}")
        else:
            say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        return 1
    except MemoryError:
        say(f"Error: out of memory; try fewer --workers. {_RESUME}")
        return 1
    return 0


def main() -> None:
    # The work is spread over processes; NumPy's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    suit_to_reading()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    spare_plain_values()
    status = run(sys.argv[1:])
    gc.freeze()  # Or the interpreter would search all that is loaded for cycles as it ends.
    sys.exit(status)
