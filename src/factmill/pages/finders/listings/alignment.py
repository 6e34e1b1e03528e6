"""One template for the records of a list: which part of each record plays which role."""

import re
from collections import Counter

from factmill.pages.finders.listings.outline import Part, likeness

_LEAST_FIT = 0.35
_MOST_SLOTS = 60
"""Of one element. Further children of a record are left out."""
_DIGITS = re.compile(r"\d+")
_LETTERS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")


class Slot:
    """A place in the template, with the part that fills it in each record that has one."""

    def __init__(self, parent: "Slot | None", number: int, part: Part) -> None:
        self.parent = parent
        self.tag = part.tag
        self.parts = {number: part}
        self.first = part
        self._classes = frozenset(part.classes)
        self._form = _form(part)

    def fit(self, part: Part) -> float:
        if part.tag != self.tag:
            return 0.0
        classes = likeness(frozenset(part.classes), self._classes)
        within = likeness(part.marks, self.first.marks)
        return 0.1 + 0.45 * classes + 0.35 * within + 0.1 * (_form(part) == self._form)

    def children(self) -> list["Slot"]:
        """Each record's children are aligned with the slots so far, and those that fit none add theirs."""
        slots: list[Slot] = []
        for number, part in sorted(self.parts.items(), key=lambda item: -len(item[1].children)):
            children = part.children[:_MOST_SLOTS]
            if _is_in_step(slots, children):
                for slot, child in zip(slots, children, strict=True):
                    slot.parts[number] = child
            else:
                slots = self._merged(slots, number, children)
        return slots

    def _merged(self, slots: list["Slot"], number: int, children: list[Part]) -> list["Slot"]:
        # Other things being equal, the first child goes to the first slot.
        fits = [
            [slot.fit(child) - 0.001 * abs(i - j) for j, child in enumerate(children)]
            for i, slot in enumerate(slots)
        ]
        best = [[0.0] * (len(children) + 1) for _ in range(len(slots) + 1)]
        for i in reversed(range(len(slots))):
            for j in reversed(range(len(children))):
                paired = best[i + 1][j + 1] + fits[i][j] if fits[i][j] >= _LEAST_FIT else 0.0
                best[i][j] = max(paired, best[i + 1][j], best[i][j + 1])
        merged, i, j = [], 0, 0
        while j < len(children):
            if i < len(slots) and fits[i][j] >= _LEAST_FIT and best[i][j] == best[i + 1][j + 1] + fits[i][j]:
                slots[i].parts[number] = children[j]
                merged.append(slots[i])
                i, j = i + 1, j + 1
            elif i < len(slots) and best[i][j] == best[i + 1][j]:
                merged.append(slots[i])
                i += 1
            else:
                if len(merged) + len(slots) - i < 2 * _MOST_SLOTS:
                    merged.append(Slot(self, number, children[j]))
                j += 1
        return merged + slots[i:]

    def usual_classes(self) -> list[str]:
        seen = Counter(name for part in self.parts.values() for name in part.classes)
        return [name for name, times in seen.items() if times > 0.8 * len(self.parts)]


def template(records: list[Part]) -> Slot:
    root = Slot(None, 0, records[0])
    root.parts = dict(enumerate(records))
    return root


def _is_in_step(slots: list[Slot], children: list[Part]) -> bool:
    """The commonest case needs no search. Cells have their places, whatever is in them."""
    return len(slots) == len(children) and all(
        slot.tag == child.tag
        and (child.tag == "td" or (slot.first.classes, slot.first.marks) == (child.classes, child.marks))
        for slot, child in zip(slots, children, strict=True)
    )


def _form(part: Part) -> str:
    """The outline of its first text: `$9.9` for a price, `a 9, 9` for a date."""
    while part.children:
        part = part.children[0]
    return _LETTERS.sub("a", _DIGITS.sub("9", part.text[:40]))[:8]
