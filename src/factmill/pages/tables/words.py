"""The lists of `words.toml`."""

from importlib.resources import files

import msgspec

_LISTS = msgspec.toml.decode((files(__package__) / "words.toml").read_bytes())

TOTAL: list[str] = _LISTS["total"].split()
TOTAL_ALONE: list[str] = _LISTS["total_alone"]
HEADER = frozenset(_LISTS["header"].split())
