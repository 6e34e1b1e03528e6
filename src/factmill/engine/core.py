"""The engine: one function mapped over tasks, in local processes or on Spark."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

from factmill.engine.options import Options
from factmill.engine.progress import progress_bar
from factmill.engine.supervisor import unpack_reply

T = TypeVar("T")
R = TypeVar("R")

_TASKS_AHEAD = 3
"""For each worker. It keeps them busy behind a slow task, and bounds what waits in memory."""


class Workers(Protocol):
    """Where tasks run. `run` is called from up to `threads` threads at once."""

    threads: int

    @property
    def slots(self) -> int:
        """How many tasks can run at this moment."""

    def pack(self, value: Any) -> bytes: ...
    def run(self, function: bytes, task: bytes) -> bytes: ...
    def interrupt(self) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Finished(Generic[R]):
    """In place of a task: its result, known from an earlier run."""

    result: R


class Engine:
    """Workers start on first use and serve every stage, until the `with` block ends."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options or Options()
        self._workers: Workers | None = None
        self._threads: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._workers and self._threads:
            self._workers.interrupt()
            self._threads.shutdown(cancel_futures=True)
            self._workers.close()
        self._workers = self._threads = None

    def map(
        self,
        function: Callable[[T], R],
        tasks: Iterable[T | Finished[R]],
        *,
        label: str = "",
        total: float | None = None,
        weigh: Callable[[R], float] = lambda result: 1,
    ) -> Iterator[R]:
        """The results, in the order of the tasks. A task can be run more than once, so must be repeatable.

        The function is unpickled once in each worker. An exception in it is raised here.
        `weigh` says how much of `total` a result is; by default each task counts the same.
        """
        total = len(tasks) if total is None and isinstance(tasks, Sized) else total
        with progress_bar(label, total, shown=self.options.progress) as advance:
            for result in self._results(function, tasks):
                advance(weigh(result))
                yield result

    def _results(self, function: Callable[[T], R], tasks: Iterable[T | Finished[R]]) -> Iterator[R]:
        if self.options.workers == 0 and not self.options.spark:
            yield from (task.result if isinstance(task, Finished) else function(task) for task in tasks)
            return
        packed = b""
        waiting: deque[Future[bytes] | Finished[R]] = deque()
        ahead = 0
        try:
            for task in tasks:
                if isinstance(task, Finished):
                    waiting.append(task)
                else:
                    workers, threads = self._start()
                    packed = packed or workers.pack(function)
                    waiting.append(threads.submit(workers.run, packed, workers.pack(task)))
                    ahead = workers.slots * _TASKS_AHEAD
                if len(waiting) > ahead:
                    yield _result(waiting.popleft())
            while waiting:
                yield _result(waiting.popleft())
        finally:
            if any(isinstance(future, Future) for future in waiting):
                # Tasks must not go on writing while the caller cleans up after a failure.
                self.close()

    def _start(self) -> tuple[Workers, ThreadPoolExecutor]:
        if not self._workers or not self._threads:
            if self.options.spark:
                from factmill.engine.spark import SparkWorkers

                self._workers = SparkWorkers(self.options.spark)
            else:
                from factmill.engine.local import LocalWorkers

                self._workers = LocalWorkers(self.options.workers)
            self._threads = ThreadPoolExecutor(self._workers.threads)
        return self._workers, self._threads


def _result(waiting: Future[bytes] | Finished[R]) -> R:
    return waiting.result if isinstance(waiting, Finished) else unpack_reply(waiting.result())
