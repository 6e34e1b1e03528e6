"""A table of equivalent properties, as people type or save it: two names on each line."""

import os
import re

from factmill.model.errors import FactmillError
from factmill.model.iri import expand
from factmill.sources.lists import read_list

_NAME = re.compile(r"""<[^>\s]+>|[A-Za-z][\w+.-]*:[^\s,;|"]+""")


def read_mapping(path: str | os.PathLike[str]) -> list[tuple[str, str]]:
    """Any separator will do, and a title or a header may come first."""
    pairs: list[tuple[str, str]] = []
    for number, cells in read_list(path, words=True):
        names = [cell for cell in cells if _NAME.fullmatch(cell)]
        try:
            if len(names) == 2:
                pairs.append((expand(names[0]), expand(names[1])))
            elif names or (pairs and any(map(str.isalnum, "".join(cells)))):
                raise ValueError("write two properties on a line, as in gn:population, dbo:populationTotal")
        except ValueError as error:
            raise FactmillError(f"{path}, line {number}: {error}") from None
    if not pairs:
        raise FactmillError(f"{path}: no properties found; write two on a line, as IRIs or prefixed names")
    return pairs
