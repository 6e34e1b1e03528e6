"""From a list's template to its columns: which slots are one value, which are labels, and their names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

from turbohtml import Node, Text

from factmill.model.document import Document
from factmill.pages.finders.labels import COLONS, clean_label
from factmill.pages.finders.listings.alignment import Slot
from factmill.pages.finders.listings.outline import HEADINGS, Outline, Part
from factmill.pages.records import Value
from factmill.pages.regions import page_regions
from factmill.pages.split_numbers import is_split_number
from factmill.pages.styles import DEFAULT_BOXES, page_styles
from factmill.pages.tables.table import Link
from factmill.pages.text import page_text
from factmill.pages.wiki_links import edition, read_link

NAME_CLASS = re.compile(r"title|name|headline|heading", re.I)

_MOST_COLUMNS = 100
_EMPHASIS = frozenset(("b", "i", "em", "strong", "mark", "u", "sup", "sub", "wbr", "abbr", "code"))
_PRICE = re.compile(r"\D{0,12}(?:[$€£¥₹₩₽]\s?\d[\d.,\s]*|\d[\d.,\s]*\s?(?:[$€£¥₹₩₽]|kr|zł|[A-Z]{3}))\D{0,8}")
_FORMER_NAME = re.compile(
    r"(?i)(?:^|[-_])(?:old|was|compare|strike\w*|struck|crossed|line-through)(?:$|[-_])|(?:old|was)price"
)
_OWN_LABEL = re.compile(rf"([^\W\d_][^{COLONS}\d\n]{{0,24}})(?::\s|：)\s*(?=\S)")
_UTILITY = re.compile(
    r"-?(?:[mp][trblxyse]?|[wh]|col|row|text|font|flex|grid|gap|d|bg|items|justify|align|leading|inline|block|css|sc)"
    r"(?:-.*)?|.*[:\[/].*|.{1,2}"
)


@dataclass
class ListColumn:
    slot: Slot
    values: dict[int, list[Value]]
    """By the number of the record."""
    label: str = ""
    is_struck: bool = False
    name: str = ""
    steps: list[str] = field(default_factory=list)
    """The names of its slot and of those around it, from the inside."""

    def texts(self) -> list[str]:
        return [own[0].text or own[0].shown for own in self.values.values()]

    @cached_property
    def has_prices(self) -> bool:
        return sum(_PRICE.fullmatch(text) is not None for text in self.texts()) > 0.7 * len(self.values)

    @cached_property
    def cell(self) -> Slot | None:
        """The cell of the record's row that it lies in, if the record is a row."""
        slot = self.slot
        while slot.parent and slot.parent.parent:
            slot = slot.parent
        return slot if slot.tag in ("td", "th") else None

    @cached_property
    def is_heading(self) -> bool:
        slot: Slot | None = self.slot
        while slot and slot.tag not in HEADINGS:
            slot = slot.parent
        return slot is not None


class ColumnReader:
    def __init__(self, document: Document, outline: Outline) -> None:
        self._outline = outline
        self._text_steps: dict[Node, str] = {}
        self._regions = page_regions(document)
        self._asides = page_styles(document).asides
        self._reader = page_text(document)
        self._edition = edition(document.url, document.lang)

    def columns(self, root: Slot) -> list[ListColumn]:
        columns = [column for column in self._read(root, is_struck=False) if column.values]
        columns = _with_labels(columns, len(root.parts))
        columns = _joined(columns)
        kept = sorted(columns, key=lambda column: -len(column.values))[:_MOST_COLUMNS]
        return [column for column in columns if any(column is other for other in kept)]

    def _read(self, slot: Slot, *, is_struck: bool) -> Iterator[ListColumn]:
        is_struck = is_struck or self._is_struck(slot)
        if slot.tag == "button" and len({part.element.text for part in slot.parts.values()}) == 1:
            return
        is_one = not slot.tag or self._is_one_value(slot)
        # A title in several parts is a name as a whole, and its parts may be fields too.
        if is_one or (_is_title(slot) and any(1 < part.size <= 4 for part in slot.parts.values())):
            values = {n: [v] for n, part in sorted(slot.parts.items()) if (v := self._value(part, is_struck))}
            yield ListColumn(slot, values, is_struck=is_struck, steps=_steps(slot))
        if is_one:
            return
        for _, alike in groupby(slot.children(), key=_repeat_key):
            slots = list(alike)
            read = [list(self._read(child, is_struck=is_struck)) for child in slots]
            if _is_list_of_values(slots) and all(len(own) == 1 for own in read):
                for (other,) in read[1:]:
                    for number, further in other.values.items():
                        read[0][0].values.setdefault(number, []).extend(further)
                del read[1:]
            yield from (column for own in read for column in own)

    def _is_struck(self, slot: Slot) -> bool:
        """Most style sheets are not saved with a page, so a former price is also known by its class."""
        parts = slot.parts.values()
        if not slot.tag or not slot.parent:
            return False
        if all(part.node in self._asides for part in parts):
            return True
        return (
            any(map(_FORMER_NAME.search, slot.usual_classes()))
            and slot.first.size <= 4
            and bool(_PRICE.fullmatch("".join(text.text for text in self._outline.texts_of(slot.first))))
        )

    def _is_one_value(self, slot: Slot) -> bool:
        """A number that tags split, or running text with words set off in it."""
        parts = [part for part in slot.parts.values() if part.size > 1][:30]
        if not parts or slot.tag in ("+", "tr"):
            return False
        if 2 * sum(map(self._is_split_number, parts)) > len(parts):
            return True
        running = sum(_is_running_text(part) for part in parts)
        forms = {tuple(child.tag for child in part.children) for part in slot.parts.values()}
        return 2 * running > len(parts) and (len(forms) > 1 or slot.tag in HEADINGS or slot.tag == "a")

    def _is_split_number(self, part: Part) -> bool:
        return len(part.children) > 1 and is_split_number(
            [text.text for text in self._outline.texts_of(part)]
        )

    def _value(self, part: Part, is_struck: bool) -> Value | None:
        text = part.text
        links: tuple[Link, ...] = ()
        if part.tag:
            shown = self._reader.shown(part.element)
            text, links = shown.value or shown.text, shown.links
        text = text.strip("|·•, ")
        if not any(map(str.isalnum, text)):
            return None
        anchor = part.element.closest("a") if part.href and not links else None
        if anchor is not None and (link := read_link(anchor, text, self._edition)):
            links = (link,)
        locator = self._regions.xpath(part.element) + ("" if part.tag else self._text_step(part))
        return Value("", locator, links, text) if is_struck else Value(text, locator, links)

    def _text_step(self, text: Part) -> str:
        """From its element to a text. One element may hold the texts of thousands of records."""
        if text.node not in self._text_steps:
            nodes = list(text.element)
            for number, node in enumerate((node for node in nodes if isinstance(node, Text)), 1):
                self._text_steps[node] = f"/text()[{number}]" if len(nodes) > 1 else ""
        return self._text_steps[text.node]


def _is_title(slot: Slot) -> bool:
    """A heading, or a link that is named as a title."""
    return slot.tag in HEADINGS or (slot.tag == "a" and any(map(NAME_CLASS.search, slot.usual_classes())))


def _is_running_text(part: Part) -> bool:
    inner = [child for child in part.children if child.tag]
    if len(inner) == len(part.children) or any(
        child.tag in DEFAULT_BOXES and child.tag != "br" for child in inner
    ):
        return False
    if any(mark[-1] == ":" for child in inner for mark in child.marks):
        return False
    length = sum(len(child.text) for child in part.children)
    emphasised = all(child.tag in _EMPHASIS or "highlight" in "".join(child.classes) for child in inner)
    return emphasised or length > 150


def _repeat_key(slot: Slot) -> tuple[str, tuple[str, ...]]:
    return slot.tag, slot.first.classes


def _is_list_of_values(slots: list[Slot]) -> bool:
    """Like siblings whose number varies, such as tags or authors. A fixed number of them are fields."""
    first = slots[0]
    if first.tag in ("", "td", "th") or not (first.first.classes or first.tag in ("a", "li")):
        return False
    is_labelled = any(mark[-1] == ":" for slot in slots for mark in slot.first.marks)
    return len({len(slot.parts) for slot in slots}) > (1 if first.tag == "a" else 2) and not is_labelled


def slot_name(classes: Iterable[str]) -> str:
    """The first that says what an element is, and not only how it looks."""
    return next((name for name in classes if not _UTILITY.fullmatch(name)), "")


def _steps(slot: Slot) -> list[str]:
    steps: list[str] = []
    own: Slot | None = slot
    while own and own.parent:
        if (name := slot_name(own.usual_classes())) or own.tag in HEADINGS or own.tag == "time":
            steps.append(name or own.tag)
        own = own.parent
    tagged = slot if slot.tag else slot.parent
    return steps or [tagged.tag if tagged and tagged.tag != "+" else "text"]


def _with_labels(columns: list[ListColumn], records: int) -> list[ListColumn]:
    """A text that is the same in every record, and ends in a colon or is a term, labels the next one."""
    labels = []
    for column, following in pairwise(columns):
        texts = set(column.texts())
        holder = column.slot.parent
        is_term = holder is not None and (
            holder.tag in ("dt", "th") or "label" in " ".join(holder.usual_classes())
        )
        is_term = is_term and column.values.keys() == following.values.keys()
        if len(texts) == 1 and ((text := texts.pop())[-1] in COLONS or (is_term and len(column.values) > 1)):
            following.label = clean_label(text)
            labels.append(id(column))
    for column in columns:
        found = [_OWN_LABEL.match(text) for text in column.texts()]
        names = Counter(match and match[1] for match in found)
        if len(names) == 1 and found[0] and not column.is_struck and len(found) >= min(records, 2):
            column.label = clean_label(found[0][1])
            for own in column.values.values():
                own[0].text = own[0].text[found[0].end() :]
    return [column for column in columns if id(column) not in labels]


def _joined(columns: list[ListColumn]) -> list[ListColumn]:
    """A field that is marked up in two ways, such as a price and a reduced price, is one column."""
    kept: list[ListColumn] = []
    for column in sorted(columns, key=lambda column: -len(column.values))[: 3 * _MOST_COLUMNS]:
        rivals = [other for other in kept if other.values.keys().isdisjoint(column.values)]
        likest = max(rivals, key=lambda other: _kinship(column, other), default=None)
        if likest is not None and _kinship(column, likest):
            likest.values |= column.values
        else:
            kept.append(column)
    own = set(map(id, kept))
    return [column for column in columns if id(column) in own]


def _kinship(one: ListColumn, other: ListColumn) -> int:
    if one.is_struck != other.is_struck or one.label != other.label:
        return 0
    are_prices = one.has_prices and other.has_prices
    are_namesakes = one.steps[0] == other.steps[0] and one.cell is other.cell
    are_headings = one.is_heading and other.is_heading
    return bool(one.label) + 2 * are_namesakes + are_prices * (one.cell is other.cell) + are_headings


def name_columns(columns: list[ListColumn]) -> None:
    """By labels and classes, which the site's other pages have too. Rare columns choose last."""
    taken: set[str] = set()
    most = max(len(column.values) for column in columns)
    for column in sorted(columns, key=lambda column: 2 * len(column.values) < most):
        steps = [column.label] if column.label else column.steps
        suffix = " (struck out)" * column.is_struck
        names = [" ".join(reversed(steps[:count])) + suffix for count in (1, 2)]
        names += [f"{names[0]} {number}" for number in range(2, len(columns) + 2)]
        column.name = next(name for name in names if name not in taken)
        taken.add(column.name)
