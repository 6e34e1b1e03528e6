"""Rows of separated text. The one place that finds out which separator a file uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from factmill.model.errors import Reject

# On a tie the comma loses: it also stands inside names and numbers.
SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.I)
_FENCE = re.compile(r"^```\w*", re.M)
_SAMPLE_ROWS = 200


def iter_rows(text: str) -> Iterator[list[str]]:
    """Every row, empty ones too, so that row numbers are a spreadsheet's less one. Raises `Reject`."""
    return split_rows(*find_separator(text))


def find_separator(text: str) -> tuple[str, str]:
    """The text without what only wraps its rows, and the separator that it declares or that fits best."""
    text = text.replace("\0", "").rstrip("\x1a")
    text = _FENCE.sub("", text) if text.startswith("```") else text
    if declared := _DECLARED.match(text):
        return text[declared.end() :], declared[1]
    return text, max(SEPARATORS, key=lambda mark: _regularity(text, mark))


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="").readlines()
    start = 0
    while start < len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        done = 0
        try:
            for row in reader:
                done = reader.line_num
                yield row
            return
        except csv.Error:
            start += done + 1
            yield _loose_row(lines[start - 1].rstrip("\r\n"), separator, start)


def _loose_row(line: str, separator: str, number: int) -> list[str]:
    """A line whose quotes are part of its text, as in `"Hunter" (remix)`."""
    if len(line) > csv.field_size_limit():
        raise Reject(f"line {number}: a value is longer than {csv.field_size_limit():,} characters")
    if separator == "\t":
        return line.split(separator)
    if line.count('"') % 2:
        raise Reject(
            f"line {number}: a quote is never closed: close it, or double it if it is part of the text"
        )
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of fields."""
    sample = io.StringIO(text[: csv.field_size_limit()], newline="")
    rows = islice(csv.reader(sample, delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
