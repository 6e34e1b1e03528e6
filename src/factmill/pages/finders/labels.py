"""What the finders of key-value blocks share: what a label looks like, and which column it names."""

import re

from factmill.pages.records import Field, Value, column_name

COLONS = ":："
_BULLETS = "•·∙-–—*►▸└├ "
_LONGEST_LABEL = 80
_DATING = re.compile(r"\s*[(（][^()（）]*\d[^()（）]*[)）]")
_LETTER = re.compile(r"[^\W\d_]")


def clean_label(text: str) -> str:
    return " ".join(text.split()).lstrip(_BULLETS).rstrip(COLONS + " *†")


def is_indented(text: str) -> bool:
    """Whether a bullet or a dash puts it under the label above."""
    return text[:1] in _BULLETS


def is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and ": " not in text and _LETTER.search(text) is not None


def labelled(path: tuple[str, ...], *values: Value) -> Field:
    """The year in "Population (2010)" stays in the path, but makes no column of its own."""
    path = tuple(filter(None, path))
    return Field(column_name(tuple(_DATING.sub("", label) or label for label in path)), path, list(values))
