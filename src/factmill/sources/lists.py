"""Lists that people type or save: ids, titles, pairs of names, counts. One row is one entry."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from factmill.model.errors import FactmillError, Reject
from factmill.sources.separated import SEPARATORS, find_separator, split_rows
from factmill.sources.spreadsheets.read import is_workbook, parse_workbook
from factmill.store.text import decode, read_bytes

_TAB_CELL = re.compile(r'(?: *"((?:[^"]|"")*+)" *|([^\t]*))\t')
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


class ListRow(NamedTuple):
    number: int
    """Its line, or its row in a spreadsheet, from 1."""
    cells: list[str]
    """With single spaces and none around, and up to the last that is not empty."""


def read_list(
    path: str | os.PathLike[str], *, separator: str = "", words: bool = False, comments: bool = True
) -> Iterator[ListRow]:
    """The rows that hold anything, of a text file with any separator or of a workbook's first sheet.

    `separator` is for a list whose entries may hold any other. With `words`, no entry holds a space, so
    spaces separate too and each line may have its own separator. `comments` drops lines that start with #.
    """
    try:
        for number, row in enumerate(_rows(path, separator, words), 1):
            cells = [" ".join(cell.split()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (comments and cells[0].startswith("#")):
                yield ListRow(number, cells)
    except Reject as error:
        raise FactmillError(f"{path}, {error}") from None


def _rows(path: str | os.PathLike[str], separator: str, words: bool) -> Iterator[list[str]]:
    data = read_bytes(path)
    if is_workbook(os.fspath(path).lower(), data):
        shown = next((sheet for sheet in parse_workbook(data) if sheet.rows and not sheet.hidden), None)
        return ([cell.exact for cell in row] for row in (shown.rows if shown else ()))
    text = decode(data)
    if "\0" in text.rstrip("\0"):
        raise FactmillError(f"{path} is not text: save it as text, CSV or XLSX")
    text, found = find_separator(text)
    lines = (line[1] for line in _LINE.finditer(text))
    if words:
        return (_word_cells(line, found) for line in lines)
    return map(_tab_cells, lines) if (separator or found) == "\t" else split_rows(text, separator or found)


def _tab_cells(line: str) -> list[str]:
    """Quotes are text, as in `"Weird Al" Yankovic`, unless they enclose a cell as a spreadsheet's do."""
    if '"' not in line:
        return line.split("\t")
    cells = _TAB_CELL.finditer(line + "\t")
    return [cell[2] if cell[1] is None else cell[1].replace('""', '"') for cell in cells]


def _word_cells(line: str, usual: str) -> list[str]:
    separator = next((mark for mark in (usual, *SEPARATORS) if mark in line), "")
    if not separator:
        return _tab_cells("\t".join(line.split()))
    try:
        return next(split_rows(line, separator))
    except Reject:
        return line.split(separator)
