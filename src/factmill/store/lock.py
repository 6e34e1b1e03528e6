"""One writer at a time for a run folder or an output file."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from factmill.model.errors import FactmillError
from factmill.store.files import create_new, is_local, remove_file, write_bytes

LEASE_SECONDS = 60


@contextmanager
def locked(lock: Path, what: object) -> Iterator[None]:
    """Refuse at once if another live process holds the lock. A dead one's lock does not count."""
    busy = FactmillError(f"{what}: another factmill is writing here; wait for it, or choose another output")
    with _system_lock(lock, busy) if is_local(lock) else _lease(lock, busy):
        yield


@contextmanager
def _system_lock(lock: Path, busy: FactmillError) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise busy from None
    with held:
        yield


@contextmanager
def _lease(lock: Path, busy: FactmillError) -> Iterator[None]:
    """An object store has no locks, so the holder keeps renewing an object that names it.

    Leases are numbered. Taking over a dead one's is creating the next, which the store lets only one do.
    """

    def keep_renewing() -> None:
        while not released.wait(LEASE_SECONDS / 4):
            with suppress(OSError):
                write_bytes(own, _lease_text())

    earlier = _leases(lock)
    own = lock.with_name(f"{lock.name}.{max(earlier, default=0) + 1}")
    if any(map(_is_alive, earlier.values())) or not create_new(own, _lease_text()):
        raise busy
    released = threading.Event()
    thread = threading.Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        # Another may have come, gone and let the numbers start again since the first look.
        others = [lease for lease in _leases(lock).values() if lease.name != own.name]
        if any(map(_is_alive, others)):
            raise busy
        for lease in others:
            remove_file(lease)
        yield
    finally:
        released.set()
        thread.join()
        remove_file(own)


def _lease_text() -> bytes:
    return f"{socket.gethostname()} {os.getpid()} {time.time()}".encode()


def _leases(lock: Path) -> dict[int, Path]:
    listing = lock.parent.iterdir() if lock.parent.exists() else ()
    return {int(p.suffix[1:]): p for p in listing if p.stem == lock.name and p.suffix[1:].isdigit()}


def _is_alive(lease: Path) -> bool:
    try:
        machine, pid, renewed = lease.read_text().split()
        if machine == socket.gethostname() and os.name == "posix":
            with suppress(PermissionError):
                os.kill(int(pid), 0)
        return time.time() - float(renewed) < LEASE_SECONDS
    except (FileNotFoundError, ProcessLookupError, ValueError):
        return False
