"""What the benchmarks share: their arguments, measuring a command, and printing a table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

FACTMILL = (sys.executable, "-m", "factmill")


class Measured(NamedTuple):
    wall: float
    cpu: float
    """User and system seconds, of the process and all its workers."""
    peak_mb: float
    """The resident memory of the largest process."""
    status: int
    err: str


def parser(description: str | None) -> argparse.ArgumentParser:
    """With the arguments that all benchmarks take; one may add its own."""
    made = argparse.ArgumentParser(description=description)
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    made.add_argument(
        "--data", type=lambda text: Path(text).resolve(), default=default, help="the data folder"
    )
    made.add_argument("--quick", action="store_true", help="smaller inputs, to check that it runs")
    made.add_argument("--large", action="store_true", help="also the sizes that take many minutes")
    made.add_argument(
        "--kbs", type=lambda text: Path(text).resolve(), help="a folder that keeps built KBs between runs"
    )
    return made


# A child's peak memory starts at its parent's, so the command is started from a small process.
_LAUNCHER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
with open(sys.argv[1], "w") as file:
    print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=file)
"""


def measure(*command: object, cwd: Path | None = None, allowed: Sequence[int] = (0,)) -> Measured:
    """Run a command to its end, with its standard output thrown away."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, usage.name, *map(str, command)],
            cwd=cwd,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=True,
            env={key: value for key, value in os.environ.items() if key != "FACTMILL_WORKERS"},
        )
        wall = time.perf_counter() - start
        cpu, peak, status = usage.read().split()
    if int(status) not in allowed:
        raise SystemExit(f"{' '.join(map(str, command))} ended with status {status}:\n{done.stderr}")
    per_mb = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Measured(wall, float(cpu), int(peak) / per_mb, int(status), done.stderr)


def factmill(*arguments: object, cwd: Path | None = None, allowed: Sequence[int] = (0,)) -> Measured:
    return measure(*FACTMILL, *arguments, cwd=cwd, allowed=allowed)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |")
    sys.stdout.flush()
