"""A query process. It ends itself when a query takes too long or too much memory."""

import faulthandler
import os
import sys
from contextlib import suppress
from functools import lru_cache

import msgspec
import pyoxigraph as ox

from factmill.web.sparql.evaluating import QueryRefused, evaluate
from factmill.web.sparql.messages import QueryOrder, QueryReply

_MEMORY = 3 << 30


def main() -> None:
    _hold_back()
    with open(os.devnull, "w") as nowhere:
        for line in sys.stdin.buffer:
            order = msgspec.json.decode(line, type=QueryOrder)
            # This timer needs neither the interpreter's lock nor a server that is still alive.
            faulthandler.dump_traceback_later(order.seconds, exit=True, file=nowhere)
            status, kind, body = _answer(order)
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.buffer.writelines(
                [msgspec.json.encode(QueryReply(status, kind, len(body))), b"\n", body]
            )
            sys.stdout.buffer.flush()


def _hold_back() -> None:
    """So that a runaway query leaves the processor and the memory to the others."""
    if os.name == "posix":
        import resource

        os.nice(5)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))


@lru_cache(maxsize=4)
def _store(path: str) -> ox.Store:
    return ox.Store.read_only(path)


def _answer(order: QueryOrder) -> tuple[int, str, bytes]:
    try:
        return 200, *evaluate(_store(order.store), order.question, order.most_bytes)
    except QueryRefused as refusal:
        return refusal.status, "text/plain", str(refusal).encode()


if __name__ == "__main__":
    main()
