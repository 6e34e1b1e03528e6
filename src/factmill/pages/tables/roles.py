"""What each line under a table's headers does: a record, a total, a group's name, a header again."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from factmill.pages.tables.headers import ColumnProfile
from factmill.pages.tables.lines import CellRun, Line, is_figure, is_marked, is_word
from factmill.pages.tables.sums import may_be_sum, must_be_sum
from factmill.pages.tables.table import Role
from factmill.pages.tables.words import TOTAL, TOTAL_ALONE

_TOTAL_WORDS = "|".join(TOTAL)
_ONLY_ALONE = "|".join(TOTAL_ALONE)
_ALSO_NAMES = frozenset(("total", "suma", "soma", "summa", "somma", "ensemble"))
_TOTAL = re.compile(rf"(?:sub-|grand |overall )?(?:{_TOTAL_WORDS}|{_ONLY_ALONE})\W*", re.I)
_NAMES_TOTAL = re.compile(rf"\b(?:{_TOTAL_WORDS})\b", re.I)
_HINT = re.compile(f"{_TOTAL_WORDS}|{_ONLY_ALONE}")
_REST = re.compile(
    r"(?:others?|independents?|write-ins?|altr[ie]|indipendenti|sonstige|autres|otros)\b", re.I
)
_NOTE = re.compile(r"[*†‡^]|(?:sources?|notes?|font[ei]|nota|quellen?|fuentes?|key|legend)\s*:", re.I)
_LONGEST_GROUP = 120
_SHORT = 5


def line_roles(lines: Sequence[Line], headers: range) -> list[Role]:
    roles: list[Role] = ["title" if line.own else "divider" for line in lines[: headers.start]]
    roles += ["header"] * len(headers)
    reader = _Body(lines, headers)
    roles += [reader.role(number) for number in range(headers.stop, len(lines))]
    _settle_groups(roles)
    return roles


def _settle_groups(roles: list[Role]) -> None:
    """A full-width row with no record under it is a note."""
    for number in reversed(range(len(roles))):
        if roles[number] == "body":
            return
        if roles[number] == "group":
            roles[number] = "note"


def _may_be_total(runs: Sequence[CellRun]) -> bool:
    """A quick look that rules out most lines."""
    text = " ".join([run.cell.value[:60] if run.size == 1 else "total" for run in runs]).lower()
    return _HINT.search(text) is not None


class _Body:
    def __init__(self, lines: Sequence[Line], headers: range) -> None:
        self.lines = lines
        self.first = headers.stop
        self.headers = lines[headers.start : headers.stop]
        self.names = {(run.start, run.cell.value.casefold()) for line in self.headers for run in line.own}
        self.texts = {text for _, text in self.names}
        body = [line for line in lines[headers.stop :] if line.own and not line.banner]
        self.plain = [line for line in body if not line.all_headers]
        self.headers_stand_out = len(self.plain) >= len(body) / 2
        self.marks_stand_out = sum(is_marked(line.own[0].cell) for line in body) <= len(body) / 2
        self.last = max((n for n, line in enumerate(lines) if len(line.own) > 1), default=0)

    @cached_property
    def profile(self) -> ColumnProfile:
        return ColumnProfile(self.plain)

    def role(self, number: int) -> Role:
        line = self.lines[number]
        if not line.own:
            return "divider"
        if len(line.own) == 1 and (role := self._lone(number, line)):
            return role
        if self._repeats(line):
            return "repeated header"
        if self._is_total(number, line):
            return "total"
        if line.all_headers and self.headers_stand_out and len(line.own) > 1:
            if self.profile.contrast(line) >= 0:
                # Under several lines of headers, a wide first cell names a group: a club's country, say.
                return "group" if line.own[0].size > 1 and len(self.headers) > 1 else "repeated header"
            if sum(is_word(run.cell.value) for run in line.own) <= 1:
                return "total"
        return "body"

    def _lone(self, number: int, line: Line) -> Role | None:
        cell = line.own[0].cell
        alone = len(line.filled) == 1 and len(line.slots) > 1
        if _NOTE.match(cell.value) and (line.banner or (alone and number > self.last)):
            return "note"
        if line.banner or (alone and len(line.slots) > 2 and is_marked(cell) and self.marks_stand_out):
            if not any(character.isalnum() for character in cell.value):
                return "divider"
            return "group" if alone and len(cell.value) <= _LONGEST_GROUP else "note"
        return None

    def _repeats(self, line: Line) -> bool:
        if line.own[-1].cell.value.casefold() not in self.texts and not is_marked(line.own[0].cell):
            return False
        same = [run for run in line.own if (run.start, run.cell.value.casefold()) in self.names]
        return len(same) > 0.6 * len(line.own) and any(is_word(run.cell.value) for run in same)

    def _is_total(self, number: int, line: Line) -> bool:
        first = line.filled[:3]
        if number != self.last and not _may_be_total(first):
            return False
        labels = [run for run in first if is_word(run.cell.value)][:2]
        if not labels:
            return number == self.last and line.filled[0].start > 0 and line.marked and self.marks_stand_out
        if not any(is_figure(r.cell.value) and r.start > labels[0].start for r in line.own):
            return len(line.filled) == 1 and _TOTAL.fullmatch(labels[0].cell.value) is not None
        words = sum(is_word(run.cell.value) for run in line.own)
        for run in labels:
            cell = run.cell
            if cell.links and not _TOTAL.fullmatch(cell.value):
                continue
            stands_out = run.size > 1 or line.marked or (is_marked(cell) and self.marks_stand_out)
            if _TOTAL.fullmatch(cell.value):
                if stands_out or (
                    run is labels[0] and not cell.links and self._acts_as_total(number, run, words)
                ):
                    return True
            elif _NAMES_TOTAL.search(cell.value) and words == 1 and self._sums_up(number, run, stands_out):
                return True
        if words > 1 or labels[0] is not line.filled[0]:
            return False
        is_last = number == self.last and not labels[0].cell.links
        return self._crosses_headers(labels[0]) or (is_last and must_be_sum(line, self._above(number)))

    def _above(self, number: int) -> list[Line]:
        return [line for line in self.lines[self.first : number] if len(line.own) > 1]

    def _acts_as_total(self, number: int, label: CellRun, words: int) -> bool:
        """Total is also an oil company, so a plain one must stand where totals do, or add up."""
        if label.cell.value.lower() not in _ALSO_NAMES:
            return words == 1 or number == self.first or number >= self.last - 3
        # After the total of a long table may come a few more lines, such as the turnout.
        at_end = number >= self.last - (3 if self.last - self.first > _SHORT else 0)
        recurs = self._first_texts[label.cell.value]
        if (words == 1 and (at_end or number == self.first or recurs > 1)) or recurs > 2:
            return True
        line, below = self.lines[number], self.lines[number + 1 :]
        return may_be_sum(line, self._above(number)) or may_be_sum(line, below)

    @cached_property
    def _first_texts(self) -> Counter[str]:
        return Counter(run.cell.value for line in self.plain for run in line.own[:3])

    def _sums_up(self, number: int, run: CellRun, stands_out: bool) -> bool:
        """A label such as "Total votes" or "Club total", and not a title such as "Total Recall"."""
        leads = run is self.lines[number].filled[0] or not self.lines[number].filled[0].own
        text = run.cell.value
        return stands_out or (leads and number >= self.last - 3 and text[1:] == text[1:].lower())

    def _crosses_headers(self, run: CellRun) -> bool:
        """A label that runs across the first columns, such as "Turnout", is a value of none of them.

        "Others" has no leader or running mate to put there, but its votes are a record like the rest.
        """
        if run.size == 1 or not self.headers or not run.own or _REST.match(run.cell.value):
            return False
        above = self.headers[-1].slots[run.start : run.start + run.size]
        return len({cell.value for cell in above if cell and cell.value}) > 1
