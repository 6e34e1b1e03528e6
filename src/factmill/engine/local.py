"""Workers on this machine."""

import os
from collections import deque
from typing import Any

from factmill.engine.shipping import pack
from factmill.engine.supervisor import Supervisor


class LocalWorkers:
    def __init__(self, count: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.slots = self.threads = count or cores or 1
        self._supervisors = [Supervisor() for _ in range(self.slots)]
        # The one used last is used next, so a small job starts no more processes than it keeps busy.
        self._idle = deque(self._supervisors)

    def pack(self, value: Any) -> bytes:
        return pack(value)

    def run(self, function: bytes, task: bytes) -> bytes:
        supervisor = self._idle.pop()
        try:
            return supervisor.run(function, task)
        finally:
            self._idle.append(supervisor)

    def interrupt(self) -> None:
        for supervisor in self._supervisors:
            supervisor.interrupt()

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.close()
