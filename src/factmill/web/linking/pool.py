"""Handing work with a linker to processes, so that it can be held to the time limit."""

import pickle
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from fastapi import Depends, HTTPException, Request

from factmill.kb.interface import KnowledgeBase
from factmill.web.children import Child
from factmill.web.requests import Current
from factmill.web.settings import ServerSettings

if TYPE_CHECKING:
    from factmill.linking.linker import Linker

P = ParamSpec("P")
T = TypeVar("T")

_AT_ONCE = 4


class Task(NamedTuple):
    kb: KnowledgeBase
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class LinkerPool:
    def __init__(self, settings: ServerSettings) -> None:
        self._seconds = settings.query_seconds
        self._idle: deque[Child] = deque()
        self._all: set[Child] = set()
        self._turns = threading.Semaphore(_AT_ONCE)

    def do(self, task: Task) -> Any:
        with self._turns:
            child, start = self._take(), time.monotonic()
            try:
                child.write(pickle.dumps((task, self._seconds)))
                outcome = pickle.load(child.replies)
            except (EOFError, pickle.UnpicklingError):
                self._discard(child)
                if time.monotonic() - start < self._seconds:
                    raise HTTPException(500, "linking failed: the server's terminal may say why") from None
                limit = f"the time limit of {self._seconds:g} s (see --query-timeout)"
                raise HTTPException(500, f"linking was stopped at {limit}: send less at a time") from None
            self._idle.append(child)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        for child in list(self._all):
            child.process.kill()
        while self._idle:
            self._discard(self._idle.pop())

    def _take(self) -> Child:
        try:
            while (child := self._idle.pop()).process.poll() is not None:
                self._discard(child)
        except IndexError:
            self._all.add(child := Child("factmill.web.linking.worker"))
        return child

    def _discard(self, child: Child) -> None:
        self._all.discard(child)
        child.stop()


class TimedLinking:
    """Calls a function with the linker of the knowledge base that is being served."""

    def __init__(self, request: Request, graph: Current) -> None:
        self._pool: LinkerPool = request.app.state.linkers
        self._kb = graph.require_kb()

    def __call__(
        self, function: Callable[Concatenate["Linker", P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        return self._pool.do(Task(self._kb, function, arguments, keywords))  # type: ignore[no-any-return]


WithLinker = Annotated[TimedLinking, Depends(TimedLinking)]
