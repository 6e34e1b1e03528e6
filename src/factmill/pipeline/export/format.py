"""What an output format is. Built-in ones and plug-ins subclass the same class."""

from typing import ClassVar

from factmill.pipeline.export.content import Export
from factmill.store.files import Location


class OutputFormat:
    """A way to write a run, which the ending of the output's name picks."""

    endings: ClassVar[tuple[str, ...]]
    """Such as `(".ttl",)`. The longest that fits wins, and a compression such as `.gz` may follow."""
    unit: ClassVar[str] = "facts"
    """What `write` counts."""

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        """Write through `open_output`, and return how many. The bytes should depend on the content alone."""
        raise NotImplementedError
