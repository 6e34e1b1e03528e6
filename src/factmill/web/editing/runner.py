"""The child process of a `Rerun`."""

import os
import sys
import threading

import msgspec

from factmill.engine.progress import listener
from factmill.model.errors import FactmillError
from factmill.pipeline.run import run
from factmill.report.outcome import outcome_lines
from factmill.web.editing.rerun import Progress, RunOrder


def main() -> None:
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=RunOrder)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    # What a plug-in prints must not pass for a reply.
    replies = os.dup(1)
    os.dup2(2, 1)

    def tell(progress: Progress) -> None:
        os.write(replies, msgspec.json.encode(progress) + b"\n")

    listener.set(lambda step, share: tell(Progress(step, share, running=True)))
    try:
        report = run(order.project).report
        tell(Progress(summary=[line for line in outcome_lines(report, "") if "report.html" not in line]))
    except (FactmillError, OSError) as error:
        tell(Progress(problem=str(error)))
    except Exception as error:
        tell(Progress(problem=f"{type(error).__name__}: {error}; the server's terminal shows where"))
        raise


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
