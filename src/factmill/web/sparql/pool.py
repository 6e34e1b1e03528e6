"""Handing queries to processes: each running query has its own."""

import time
from collections import deque

import msgspec
from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, Request

from factmill.pipeline.query import reads_graphs, reads_mentions
from factmill.web.builds import Build
from factmill.web.children import Child
from factmill.web.graph import Graph
from factmill.web.requests import wait_for
from factmill.web.settings import ServerSettings
from factmill.web.sparql.messages import QueryOrder, QueryReply, SparqlQuestion

_AT_ONCE = 16
_KEPT_IDLE = 4


class QueryPool:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._idle: deque[Child] = deque()
        self._busy: set[Child] = set()
        # Threads of its own, so that waiting queries take none from the pages.
        self._threads = CapacityLimiter(_AT_ONCE)

    async def answer(self, question: SparqlQuestion, store: Build) -> tuple[str, bytes]:
        order = QueryOrder(
            question, str(store.folder), self._settings.query_seconds, self._settings.answer_bytes
        )
        return await to_thread.run_sync(self._exchange, order, limiter=self._threads)

    def close(self) -> None:
        for child in list(self._busy):
            child.process.kill()
        while self._idle:
            self._idle.pop().stop()

    def _exchange(self, order: QueryOrder) -> tuple[str, bytes]:
        child, start = self._take(), time.monotonic()
        self._busy.add(child)
        child.send(order)
        header = child.replies.readline()
        reply = msgspec.json.decode(header, type=QueryReply) if header else None
        body = child.replies.read(reply.size) if reply else b""
        self._busy.discard(child)
        if reply is None or len(body) < reply.size:
            child.stop()
            raise HTTPException(500, _cause_of_death(order, time.monotonic() - start))
        if len(self._idle) < _KEPT_IDLE:
            self._idle.append(child)
        else:
            child.stop()
        if reply.status != 200:
            raise HTTPException(reply.status, body.decode())
        return reply.media_type, body

    def _take(self) -> Child:
        try:
            while (child := self._idle.pop()).process.poll() is not None:
                child.stop()
        except IndexError:
            return Child("factmill.web.sparql.worker")
        return child


def _cause_of_death(order: QueryOrder, elapsed: float) -> str:
    if elapsed >= order.seconds:
        return f"the query was stopped at the time limit of {order.seconds:g} s (see --query-timeout)"
    return "the query was stopped: it needs too much memory, or is nested too deeply"


async def ask(request: Request, question: SparqlQuestion, *, with_kb: bool) -> tuple[str, bytes]:
    """The media type and the answer. The time that its store takes to build does not count against it."""
    provenance = bool(question.default_graphs or question.named_graphs or reads_graphs(question.query))

    def built(graph: Graph) -> Build | None:
        store = graph.store(provenance=provenance, with_kb=with_kb, mentions=reads_mentions(question.query))
        return store if store.ready() else None

    pool: QueryPool = request.app.state.queries
    return await pool.answer(question, await wait_for(built, request))
