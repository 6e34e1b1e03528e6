"""What to call something that has no label."""

import re
from urllib.parse import unquote

from factmill.model.iri import local_name


def iri_name(iri: str) -> str:
    """Its last part, and the one before if that is a mere number, such as a year."""
    last, parts = local_name(iri), _path_parts(iri)
    is_bare = len(parts) > 1 and not any(map(str.isalpha, last))
    return (f"{parts[-2]} {last}" if is_bare else last).replace("_", " ") or iri


def iri_words(iri: str) -> str:
    """All that it may be searched by."""
    return " ".join(_path_parts(iri)).replace("_", " ")


def _path_parts(iri: str) -> list[str]:
    path = iri.partition("://")[2].partition("/")[2] if "://" in iri else iri
    return [unquote(part) for part in re.split("[/#]" if "/" in iri else ":", path) if part]
