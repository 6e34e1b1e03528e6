"""The accounts of a pass over documents: read = used + skipped + rejected."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import Struct

N = TypeVar("N", int, float)

REJECTED_SHARE = 0.01
"""Above this, a command ends with status 3."""
_EXAMPLES = 20


class Rejected(Struct, omit_defaults=True):
    """One line of the rejects file."""

    file: str
    reason: str
    place: str = ""
    document: str = ""
    unit: str = ""
    number: int | None = None
    """Of the line or record, from 1."""

    def __str__(self) -> str:
        return f"{self.file}{f', {self.place}' if self.place else ''}: {self.reason}"


class Summary(Struct):
    used: int = 0
    skipped: dict[str, int] = {}
    """By reason."""
    rejected: int = 0
    damaged: list[str] = []
    """The files that were cut off or unreadable, each with what happened."""
    problems: int = 0
    """Lines in the rejects file. A broken part of a used document, such as one table, is one too."""
    rejects: list[Rejected] = []
    """The first few."""
    counts: dict[str, int] = {}
    reused: int = 0
    """How many of the records read were taken from the finished shards of an earlier run."""
    shards: int = 0
    shards_reused: int = 0
    rejects_file: str = ""
    details: dict[str, Any] = {}
    """Report sections, by name."""
    seconds: dict[str, float] = {}
    """What the workers spent on each activity. A shard of an earlier run adds nothing."""

    @property
    def read(self) -> int:
        return self.used + sum(self.skipped.values()) + self.rejected

    @property
    def exit_status(self) -> int:
        return 3 if self.damaged or self.rejected > REJECTED_SHARE * self.read else 0

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + count

    def add(self, other: "Summary") -> None:
        self.used += other.used
        self.rejected += other.rejected
        self.problems += other.problems
        self.reused += other.reused
        self.shards += other.shards
        self.shards_reused += other.shards_reused
        self.damaged += [file for file in other.damaged if file not in self.damaged]
        self.rejects += other.rejects[: _EXAMPLES - len(self.rejects)]
        self.rejects_file = self.rejects_file or other.rejects_file
        self.details.update(other.details)
        _add_counts(self.skipped, other.skipped)
        _add_counts(self.counts, other.counts)
        _add_counts(self.seconds, other.seconds)


def _add_counts(total: dict[str, N], more: Mapping[str, N]) -> None:
    for name, count in more.items():
        total[name] = total.get(name, 0) + count
