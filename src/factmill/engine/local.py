"""Workers on this machine."""

import math
import os
import threading
import time
from typing import Any

from factmill.engine.shipping import pack
from factmill.engine.supervisor import Supervisor

ALONE_SECONDS = 2.0
"""Unless the user chose their number, the first worker has no help for so long. Starting one and filling
its caches takes 0.15 to 1 s, so a short job would spend most of its CPU on one for every core."""
_DOUBLING_SECONDS = 0.25


class LocalWorkers:
    def __init__(self, count: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.slots = self.threads = count or cores or 1
        self._supervisors = [Supervisor() for _ in range(self.slots)]
        self._began = None if count else time.monotonic()
        self._used = 0
        self._idle: list[Supervisor] = []
        self._freed = threading.Condition()

    def pack(self, value: Any) -> bytes:
        return pack(value)

    def run(self, function: bytes, task: bytes) -> bytes:
        supervisor = self._take()
        try:
            return supervisor.run(function, task)
        finally:
            with self._freed:
                self._idle.append(supervisor)
                self._freed.notify()

    def _take(self) -> Supervisor:
        """The one that was used last or, if all are busy and another is due, a new one."""
        with self._freed:
            while not self._idle:
                if (wait := self._seconds_to_next()) <= 0:
                    self._used += 1
                    return self._supervisors[self._used - 1]
                self._freed.wait(wait)
            return self._idle.pop()

    def _seconds_to_next(self) -> float:
        if self._began is None or not self._used:
            return 0.0
        return self._began + ALONE_SECONDS + _DOUBLING_SECONDS * math.log2(self._used) - time.monotonic()

    def interrupt(self) -> None:
        for supervisor in self._supervisors:
            supervisor.interrupt()

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.close()
