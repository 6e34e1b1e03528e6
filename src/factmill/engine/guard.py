"""Inside a worker: say which record is being worked on, and until when it may take.

The mark lies in memory shared with the supervisor, which kills a worker that is late, even inside compiled
code, and reads the mark after a worker's death.
"""

import signal
import struct
import time
from collections.abc import Mapping
from mmap import mmap

MARK = struct.Struct("qd")
"""The record, and its deadline on the monotonic clock, which all processes of a machine share."""
IDLE = 0
"""Records are marked from 1."""


class Guard:
    def __init__(self) -> None:
        self.shared: mmap | None = None
        self.doomed: Mapping[int, str] = {}
        """The records that killed earlier workers on this task, each with the reason."""

    def enter(self, record: int, seconds: float) -> None:
        if self.shared is not None:
            MARK.pack_into(self.shared, 0, record, time.monotonic() + seconds)
            if hasattr(signal, "setitimer"):
                # More punctual, and it also ends a hung worker whose supervisor was killed.
                signal.setitimer(signal.ITIMER_REAL, seconds)

    def leave(self) -> None:
        self.enter(IDLE, 0)


guard = Guard()
"""This process's guard. It does nothing outside a worker."""
