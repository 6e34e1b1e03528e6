"""The folder for what factmill can always make again."""

import os
from contextlib import suppress
from pathlib import Path


def users_cache() -> Path | None:
    """None where the user has no home. It need not exist, or be writable."""
    if named := os.environ.get("FACTMILL_CACHE"):
        return Path(named).absolute()
    with suppress(RuntimeError):
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "factmill"
    return None
