"""A worker process: runs the tasks that arrive on standard input until that is closed."""

import gc
import mmap
import os
import pickle
import queue
import struct
import sys
import threading
import traceback
from collections.abc import Callable
from typing import IO, Any

from factmill.engine.guard import guard
from factmill.engine.memory import suit_to_reading

_LENGTH = struct.Struct("Q")


def send(stream: IO[bytes], *messages: bytes) -> None:
    for message in messages:
        stream.write(_LENGTH.pack(len(message)))
        stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or None if the other side is gone."""
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        return None
    message = stream.read(length := _LENGTH.unpack(header)[0])
    return message if len(message) == length else None


def _listen(stream: IO[bytes], inbox: "queue.SimpleQueue[bytes]") -> None:
    while (message := receive(stream)) is not None:
        inbox.put(message)
    # The supervisor has finished or was killed. Leaving at once, even in mid-task, leaves no orphan.
    os._exit(0)


def _failure(error: Exception) -> bytes:
    error.add_note(traceback.format_exc())
    try:
        reply = pickle.dumps((False, error))
        pickle.loads(reply)
    except Exception:
        reply = pickle.dumps((False, RuntimeError(traceback.format_exc())))
    return reply


def main(mark_file: str) -> None:
    suit_to_reading()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a plug-in prints or reads must not touch the two pipes.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with open(mark_file, "r+b") as file:
        guard.shared = mmap.mmap(file.fileno(), 0)
    if os.name == "posix":
        os.unlink(mark_file)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    packed = b""
    function: Callable[[Any], Any] | None = None
    while True:
        new_function, guard.doomed = pickle.loads(inbox.get())
        task = inbox.get()
        if new_function:
            packed, function = new_function, None
        try:
            function = function or pickle.loads(packed)
            reply = pickle.dumps((True, function(pickle.loads(task))))
        except Exception as error:
            reply = _failure(error)
        guard.leave()
        sys.stdout.flush()
        try:
            send(replies, reply)
        except OSError:
            os._exit(0)
        gc.collect(1)


if __name__ == "__main__":
    main(sys.argv[1])
