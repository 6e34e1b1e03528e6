"""Arguments and settings that take one thing or several."""

import os
from collections.abc import Iterable

Name = str | os.PathLike[str]
Names = Name | Iterable[Name] | None


def as_list(names: Names) -> list[str]:
    """One name or path, several, or none, as a list. Empty names are left out."""
    several = [names] if isinstance(names, str | os.PathLike) else names or ()
    return [str(name) for name in several if name]
