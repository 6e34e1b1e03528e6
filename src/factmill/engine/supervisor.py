"""Runs tasks in a worker process, and goes on when the worker dies."""

import contextlib
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from typing import Any

from factmill.engine.guard import IDLE, MARK
from factmill.engine.worker import receive, send
from factmill.model.errors import FactmillError

MAX_UNEXPLAINED_DEATHS = 3
MAX_DOOMED_RECORDS = 50
"""In one task. More than this is a fault of the code and not of the documents."""

_WATCH_SECONDS = 0.1
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class _Process:
    def __init__(self) -> None:
        handle, self._mark_file = tempfile.mkstemp(prefix="factmill-")
        os.write(handle, MARK.pack(IDLE, 0))
        self._shared = mmap.mmap(handle, 0)
        os.close(handle)
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "factmill.engine.worker", self._mark_file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ENVIRONMENT, **os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            # Ctrl-C goes to the main process alone, which then stops the workers.
            start_new_session=True,
        )
        self._function = b""
        self.was_late = False
        self._ended = threading.Event()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def _keep_time(self) -> None:
        seen = None
        while not self._ended.wait(_WATCH_SECONDS):
            record, deadline = mark = MARK.unpack_from(self._shared)
            # A mark that is read while it is written may be torn, so it must be seen twice.
            if mark == seen and record != IDLE and time.monotonic() > deadline:
                self.was_late = True
                self.popen.kill()
                return
            seen = mark

    def ask(self, function: bytes, task: bytes, doomed: dict[int, str]) -> bytes | None:
        """The reply, or None if the process died."""
        assert self.popen.stdin and self.popen.stdout
        new_function = b"" if function == self._function else function
        self._function = function
        try:
            send(self.popen.stdin, pickle.dumps((new_function, doomed)), task)
            return receive(self.popen.stdout)
        except (OSError, ValueError):
            return None

    def end(self) -> tuple[int, int]:
        """Stop it, and return its exit status and the record that it was working on."""
        self._ended.set()
        self.popen.kill()
        status = self.popen.wait()
        for pipe in (self.popen.stdin, self.popen.stdout):
            with contextlib.suppress(OSError):
                pipe.close()  # type: ignore[union-attr]
        with contextlib.suppress(OSError):
            os.unlink(self._mark_file)
        return status, MARK.unpack_from(self._shared)[0]


class Supervisor:
    """Owns one worker process, which it starts on first use. One thread uses it at a time."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._closed = False

    def run(self, function: bytes, task: bytes) -> bytes:
        """The packed reply to a task; see `unpack_reply`.

        A worker that is killed from outside costs only a retry. A record is given up when it runs out of
        time, or when a second worker dies on it.
        """
        deaths: Counter[int] = Counter()
        doomed: dict[int, str] = {}
        while not self._closed:
            process = self._process = self._process or _Process()
            if (reply := process.ask(function, task, doomed)) is not None:
                return reply
            self._process = None
            status, record = process.end()
            deaths[record] += 1
            if record != IDLE and (process.was_late or status == -getattr(signal, "SIGALRM", 14)):
                doomed[record] = "it took longer than the time limit for one document"
            elif record != IDLE and deaths[record] > 1:
                doomed[record] = f"it crashed the worker twice ({_describe(status)})"
            if deaths[IDLE] >= MAX_UNEXPLAINED_DEATHS or len(deaths) > MAX_DOOMED_RECORDS:
                raise FactmillError(
                    f"workers keep dying ({_describe(status)}): check the memory and any plug-ins,"
                    " or try fewer --workers"
                )
        raise FactmillError("the work was stopped")

    def interrupt(self) -> None:
        """From any thread: make `run` return soon."""
        self._closed = True
        if process := self._process:
            process.popen.kill()

    def close(self) -> None:
        if self._process:
            self._process.end()
            self._process = None


def unpack_reply(reply: bytes) -> Any:
    """A task's result, or its exception raised again."""
    succeeded, value = pickle.loads(reply)
    if not succeeded:
        raise value
    return value


def _describe(status: int) -> str:
    return signal.strsignal(-status) or f"signal {-status}" if status < 0 else f"exit status {status}"
