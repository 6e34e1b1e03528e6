"""A progress bar on standard error, where that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float | None], None] | None] = ContextVar("listener", default=None)
"""If set, it is told each step's label and the share that is done, in place of the bar."""


@contextmanager
def progress_bar(label: str, total: float | None, *, shown: bool) -> Iterator[Callable[[float], None]]:
    """Gives the function that advances the bar."""
    if label and (tell := listener.get()):
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            tell(label, min(done / total, 1.0) if total else None)

        advance(0)
        yield advance
        return
    if not (shown and label and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=300,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
