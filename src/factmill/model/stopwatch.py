"""Where time goes. Nothing but the report may depend on it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    """Each moment counts for one activity: the one that was named last."""

    def __init__(self, activity: str = "") -> None:
        self.restart(activity)

    def restart(self, activity: str) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._activity, self._since = activity, perf_counter()

    def switch(self, activity: str) -> str:
        """Returns the activity that this one follows."""
        now, before = perf_counter(), self._activity
        self._seconds[before] += now - self._since
        self._activity, self._since = activity, now
        return before

    @contextmanager
    def during(self, activity: str) -> Iterator[None]:
        before = self.switch(activity)
        try:
            yield
        finally:
            self.switch(before)

    def seconds(self) -> dict[str, float]:
        """So far, in the order in which the activities began."""
        self.switch(self._activity)
        return dict(self._seconds)


shard_time = Stopwatch()
"""Of the shard that this process is working on."""
