"""The server's child processes, which take their orders on standard input."""

import subprocess
import sys
from contextlib import suppress

import msgspec


class Child:
    def __init__(self, module: str) -> None:
        # Its own session keeps Ctrl-C from it. It ends when it is stopped, or when its input closes.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._orders, self.replies = self.process.stdin, self.process.stdout

    def send(self, order: msgspec.Struct) -> None:
        self.write(msgspec.json.encode(order) + b"\n")

    def write(self, data: bytes) -> None:
        """A child that has died shows as the end of its replies."""
        with suppress(BrokenPipeError):
            self._orders.write(data)
            self._orders.flush()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self._orders.close()
        self.replies.close()
