"""Which lines at the top of a table are its title and its headers, however they are written."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from factmill.pages.tables.lines import CellRun, Line, is_figure, is_word, is_year
from factmill.pages.tables.table import Cell
from factmill.pages.tables.unit_rows import unit_cells
from factmill.pages.tables.words import HEADER

MAX_HEADER_LINES = 6
_SAMPLE = 30
_WORD = re.compile(r"[^\W\d_]+")


class ColumnProfile:
    """What the cells of each column are like, from a sample of lines."""

    def __init__(self, lines: Sequence[Line]) -> None:
        columns: defaultdict[int, list[Cell]] = defaultdict(list)
        for line in lines[:_SAMPLE]:
            for run in line.own:
                if run.size == 1:
                    columns[run.start].append(run.cell)
        self._texts = {n: {cell.value for cell in cells} for n, cells in columns.items()}
        self._linked = {n for n, cells in columns.items() if _most([bool(c.links) for c in cells])}
        self._years = {n for n, cells in columns.items() if _most([is_year(c) for c in cells])}
        self._figures = {
            n
            for n, cells in columns.items()
            if _most([is_figure(c.value) for c in cells if is_figure(c.value) or is_word(c.value)])
        }

    def has_figures(self, columns: Collection[int]) -> bool:
        return self._figures.issuperset(columns)

    def contrast(self, line: Line) -> float:
        """Above 0 if the line differs from the sample as a header does, below if it is one of them."""
        counted = _counts_up(line)
        score = 0.0
        for run in line.own:
            cell, column = run.cell, run.start
            if column in self._figures and is_figure(cell.value):
                score += 1 if cell.value in counted and column not in self._years else -1
            elif column in self._figures:
                score += is_word(cell.value) or cell.value in ("%", "#")
            elif run.size == 1 and cell.value in self._texts.get(column, ()):
                score -= 0.5
            elif column in self._linked:
                score += -0.5 if cell.links else 0.5
        return score


def _most(flags: Sequence[bool]) -> bool:
    return sum(flags) > 0.6 * len(flags)


def _counts_up(line: Line) -> set[str]:
    """The figures of a line that name columns: years in order, or 1, 2, 3."""
    figures = [run.cell for run in line.own if is_figure(run.cell.value)]
    texts = [cell.value for cell in figures]
    steps = {a < b for a, b in pairwise(texts) if a != b}
    years = len(steps) == 1 and all(map(is_year, figures))
    numbered = len(texts) > 2 and texts == [str(n) for n in range(1, len(texts) + 1)]
    return set(texts) if years or numbered else set()


def find_headers(lines: Sequence[Line], *, presumed: bool = False, known: bool = False) -> range:
    """The header lines. Those before them are the title; an empty range starts where the body does.

    A header is `presumed` in a file, where there is no other way to mark one, and `known` if rules name it.
    """
    start = _after_title(lines)
    if start + 1 >= len(lines):
        named = lines[-1].all_headers or (start == 0 and all(is_word(run.cell.value) for run in lines[0].own))
        return range(start, len(lines) if named else start)
    if not known and not _is_header(lines[start], lines[start + 1 :], presumed):
        return range(start, start)
    stop = start + 1
    while stop < min(start + MAX_HEADER_LINES, len(lines) - 1) and _continues(lines, stop):
        stop += 1
    return range(start, stop + (stop < len(lines) - 1 and _gives_units(lines, stop)))


def _gives_units(lines: Sequence[Line], number: int) -> bool:
    units = unit_cells(lines[number])
    return bool(units) and ColumnProfile(lines[number + 1 :]).has_figures(units)


def _after_title(lines: Sequence[Line]) -> int:
    sizes = sorted(len(line.filled) for line in lines[: _SAMPLE * 2] if line.own)
    usual = sizes[len(sizes) * 3 // 4] if sizes else 0
    for number, (line, following) in enumerate(pairwise(lines[:_SAMPLE])):
        if not line.own or (line.banner and not _heads_part(line, following)):
            continue
        if len(line.filled) == 1 < usual and not line.own[0].cell.header and _is_lone_title(line, usual):
            continue
        # A spreadsheet's preamble, such as "Exported, 3 May", is set off by an empty row.
        gap = next((n for n in range(number + 1, min(number + 6, len(lines))) if not lines[n].own), None)
        if gap and not line.marked and all(len(other.filled) < usual for other in lines[number:gap]):
            rest = [other for other in lines[gap : gap + _SAMPLE] if other.own]
            if len(rest) > 1 and len(line.filled) <= 2 and ColumnProfile(rest[1:]).contrast(rest[0]) >= 0:
                continue
        return number
    return min((line.banner is not None, n) for n, line in enumerate(lines) if line.own)[1]


def _heads_part(line: Line, following: Line) -> bool:
    """A wide cell beside an empty corner is the parent of the headers under it, not the table's title."""
    return line.own[0].start > 0 and line.all_headers and following.all_headers


def _is_lone_title(line: Line, usual: int) -> bool:
    """Beside an empty corner, the only header of a two-column table looks much like a title."""
    return line.own[0].start == 0 or usual > 2


def _is_header(line: Line, rest: Sequence[Line], presumed: bool) -> bool:
    if line.all_headers:
        return True
    texts = [run.cell.value for run in line.own]
    others = [other for other in rest[:_SAMPLE] if [run.cell.value for run in other.own] != texts]
    contrast = ColumnProfile(others).contrast(line)
    if line.marked:
        return contrast >= 0 or not any(is_figure(run.cell.value) for run in line.own)
    if line.own[0].cell.header and rest[0].own and rest[0].own[0].cell.header:
        return contrast > 0
    # With nothing else to tell by, short distinct words are headers: that is how most tables start.
    plain = len(set(texts)) == len(texts) and all(len(text) <= 60 and not is_figure(text) for text in texts)
    if contrast > 0 or contrast <= -1 or not plain or all(run.cell.links for run in line.own):
        return contrast > 0
    return not _reads_as_record(line, others, presumed)


def _reads_as_record(line: Line, rest: Sequence[Line], presumed: bool) -> bool:
    """For a first line of words: none is a header's noun, and each is written like those under it.

    Against a `presumed` header it takes more: a name of several words, or a word that recurs below.
    """
    has_name = False
    for run in line.own:
        text, below = run.cell.value, [cell.value for other in rest if (cell := other.slots[run.start])]
        words_below = {word for other in below if other != text for word in _WORD.findall(other.lower())}
        own = set(_WORD.findall(text.lower()))
        nouns = {word for word in own if word in HEADER or word.removesuffix("s") in HEADER}
        if (nouns and (len(own) == 1 or nouns - words_below)) or _shape(text) not in map(_shape, below):
            return False
        has_name = has_name or (len(own) > 1 and (text.istitle() or not own.isdisjoint(words_below)))
    return (
        len(line.own) > 1 and len(rest) > 1 and (has_name or not presumed) and all(map(_has_case, line.own))
    )


def _shape(text: str) -> tuple[bool, ...]:
    return text.isupper(), text.islower(), " " in text, text.endswith(":"), "_" in text, len(text) > 30


def _has_case(run: CellRun) -> bool:
    """In other scripts there is no telling how a word is written."""
    return run.cell.value.lower() != run.cell.value.upper()


def _continues(lines: Sequence[Line], number: int) -> bool:
    above, line = lines[number - 1], lines[number]
    if not line.own:
        return bool(line.filled)
    if line.banner and len(line.filled) == 1 and line.own[0].start == 0:
        return False
    if len(line.own) < len(line.filled):
        return line.marked or ColumnProfile(lines[number + 1 :]).contrast(line) >= 0
    starts = {run.start for run in line.own}
    divided = any(len(starts.intersection(range(r.start, r.start + r.size))) > 1 for r in above.filled)
    if not divided and len(line.own) < len(above.filled) and line.own[0].size > 1:
        return False
    if line.all_headers and not all(other.all_headers for other in lines[number + 1 : number + 4]):
        contrast = ColumnProfile(lines[number + 1 :]).contrast(line)
        return len(line.own) > 1 and (contrast >= 0 or (divided and not _has_amounts(line)))
    if divided or len(above.filled) < len(line.filled) - 1:
        contrast = ColumnProfile(lines[number + 1 :]).contrast(line)
        return contrast > 0.5 * len(line.own) or (line.marked and contrast > 0)
    return False


def _has_amounts(line: Line) -> bool:
    return any(is_figure(run.cell.value) and not is_year(run.cell) for run in line.own)


def header_path(headers: Sequence[Line], column: int) -> tuple[str, ...]:
    """The texts above a column, from the top down."""
    path: list[str] = []
    for above, line in zip([None, *headers], headers, strict=False):
        # A row of units adds no level, since each of its cells has a header to itself.
        if (
            above
            and not line.marked
            and all(run.size == 1 for run in above.filled)
            and (units := unit_cells(line))
        ):
            path[-1:] = [" ".join([*path[-1:], f"({units[column]})"])] if column in units else path[-1:]
            continue
        cell = line.slots[column]
        if cell and cell.value and [text := cell.value.replace("\n", " ")] != path[-1:]:
            path.append(text)
    return tuple(path)
