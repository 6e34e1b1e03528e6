"""Labels and values outside tables: definition lists, rows of two elements, and "Label: value" lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Node, NodeFilter, NodeIterator, Text

from factmill.model.document import Document
from factmill.pages.finders.labels import COLONS, clean_label, is_label
from factmill.pages.records import Value
from factmill.pages.regions import page_regions
from factmill.pages.styles import DEFAULT_BOXES, Box
from factmill.pages.text import Shown, page_text, tidy

_MOST_PAIRS = 5000
_MOST_WORDS = 5
_LONGEST_VALUE = 1000
_LONGEST_PLAIN_VALUE = 150
"""After a label that no markup sets off, a longer text is a sentence with a colon in it."""
_PLAIN_LABEL = re.compile(rf"\s*([^\W\d_][^{COLONS}\n,;!?\"“]{{0,38}}?)\s?(?::\s|：)\s*")
_LABEL_LIKE = ", ".join(
    [f'[class*="{word}" i]' for word in ("label", "key", "name", "title", "term", "caption", "bold")]
    + ["b", "strong", "label", "h3", "h4", "h5", "h6"]
)
_NO_LABELS = "h1, h2, title, option, cite, code, pre, blockquote, figcaption, .thumbcaption, .citation"
_CONTROLS = "input, select, textarea"


class Pair(NamedTuple):
    label: str
    values: list[Value]
    element: Element
    """That holds the label, for the order of the pairs."""
    holder: Element
    """That holds it and its neighbours."""


class LabelLines:
    """`taken` are the elements whose labels were read in another way, such as infoboxes."""

    def __init__(self, document: Document, taken: set[Element]) -> None:
        self._tree = document.tree
        self._regions = page_regions(document)
        self._reader = page_text(document)
        self._taken = set(taken)
        self._holder = cache(_holder)

    def pairs(self) -> list[Pair]:
        found = [
            pair
            for kind in (self._definitions, self._after_colons, self._side_by_side)
            for pair in islice(kind(), _MOST_PAIRS)
            if pair.values and all(len(value.text) <= _LONGEST_VALUE for value in pair.values)
        ]
        return sorted(found, key=lambda pair: self._regions.order[pair.element])

    def _is_free(self, element: Element) -> bool:
        return (
            self._regions.is_content(element)
            and element not in self._taken
            and self._taken.isdisjoint(element.ancestors)
        )

    def _values(self, shown: Shown, place: Element, label_length: int = 0) -> list[Value]:
        text = shown.value[label_length:].lstrip(COLONS + " \n").rstrip("|·•;, \n")
        links = tuple(link for link in shown.links if not label_length or link.text in text)
        return [Value(text, self._regions.xpath(place), links)] if text else []

    def _definitions(self) -> Iterator[Pair]:
        for term in self._regions.select("dt:has(+ dd)"):
            label = clean_label(self._reader.shown(term).value)
            if not is_label(label) or not self._is_free(term) or not (holder := term.closest("dl") or term):
                continue
            values, details = [], _next_element(term)
            while details is not None and details.tag == "dd":
                if self._regions.is_content(details):
                    values += self._values(self._reader.shown(details), details)
                details = _next_element(details)
            self._taken.add(term)
            yield Pair(label, values, term, holder)

    def _after_colons(self) -> Iterator[Pair]:
        plain: list[Pair] = []
        for parent, node in self._colons():
            text = tidy(node.data)
            marked = text[:1] in COLONS or (text[-1:] in COLONS and len(text) < 60)
            if (
                (marked or _PLAIN_LABEL.match(text))
                and self._is_free(parent)
                and not parent.closest(_NO_LABELS)
            ):
                if marked:
                    yield from self._marked_pair(node, text)
                elif len(plain) < _MOST_PAIRS:
                    plain += self._plain_pair(node, parent)
        # One line with a colon may be a title or a sentence, but several side by side are a block.
        together = Counter(pair.holder for pair in plain)
        yield from (pair for pair in plain if together[pair.holder] > 1)

    def _colons(self) -> Iterator[tuple[Element, Text]]:
        """The texts with a colon, in the order of their elements."""
        texts: defaultdict[Element, list[Text]] = defaultdict(list)
        for node in NodeIterator(self._tree, NodeFilter.SHOW_TEXT):
            if type(node) is Text and (":" in (data := node.data) or "：" in data):
                parent = node.parent
                if type(parent) is Element and parent.tag != "body" and self._regions.is_content(parent):
                    texts[parent].append(node)
        for parent in sorted(texts, key=self._regions.order.__getitem__):
            yield from ((parent, node) for node in texts[parent][:_MOST_PAIRS])

    def _marked_pair(self, colon: Text, text: str) -> Iterator[Pair]:
        """The label is a node of its own, with the colon at its end or right behind it."""
        before = _neighbour(colon, "previous_sibling")
        stands_behind = text[0] in COLONS and isinstance(before, Element)
        last: Node = colon
        label = self._reader.shown_together([before]).value if before and stands_behind else text
        while not stands_behind and _is_alone(last) and isinstance(last.parent, Element):
            last = last.parent
        first = before if before and stands_behind else last
        label = clean_label(label)
        if not _is_short_label(label) or not isinstance(parent := last.parent, Element):
            return
        if not _starts_line(first) and not (_is_emphasised(first) and _follows_label(first)):
            return
        nodes = _value_nodes(last.next_sibling, [colon] if stands_behind else [])
        elements = [node for node in nodes if isinstance(node, Element)]
        if any(element.matches(_CONTROLS) or element.select_one(_CONTROLS) for element in elements):
            return
        shown = self._reader.shown_together(nodes)
        # Running text that leads up to a list is no label.
        if not _is_emphasised(first) and label.count(" ") > 2 and "\n" in shown.value:
            return
        place = (
            elements[0]
            if len(elements) == 1 and not any(map(_has_text, set(nodes) - {*elements}))
            else parent
        )
        own = first if isinstance(first, Element) else parent
        if own != parent:
            self._taken.add(own)
        yield Pair(label, self._values(shown, place), own, self._holder(parent))

    def _plain_pair(self, node: Text, parent: Element) -> Iterator[Pair]:
        if parent.closest("a, i, em") or not _starts_line(node):
            return
        shown = self._reader.shown_together(_value_nodes(node.next_sibling, [node]))
        match = _PLAIN_LABEL.match(shown.value)
        if match and _is_short_label(match[1]) and len(shown.value) - match.end() <= _LONGEST_PLAIN_VALUE:
            yield Pair(
                clean_label(match[1]), self._values(shown, parent, match.end()), parent, self._holder(parent)
            )

    def _side_by_side(self) -> Iterator[Pair]:
        """Rows of two elements, of which the first is named or set as a label."""
        found: list[Pair] = []
        for element in self._tree.select(f":is({_LABEL_LIKE}):first-child:nth-last-child(2):not(td, th, a)"):
            row, other = element.parent, _next_element(element)
            if (
                not isinstance(row, Element)
                or other is None
                or any(_has_text(n) for n in row if type(n) is Text)
            ):
                continue
            if len(found) >= _MOST_PAIRS or not self._is_free(element) or not self._regions.is_content(other):
                continue
            label = self._reader.shown(element)
            if (
                label.links
                or not _is_short_label(label.value)
                or row.select_one(_CONTROLS)
                or row.closest("a")
            ):
                continue
            if label.value[-1] not in COLONS and isinstance(holder := row.parent, Element):
                shown = self._reader.shown(other)
                if len(shown.value) <= _LONGEST_PLAIN_VALUE:
                    found.append(Pair(clean_label(label.value), self._values(shown, other), element, holder))
        together = Counter(pair.holder for pair in found)
        for pair in found:
            if together[pair.holder] > 1 or "label" in (pair.element.attr("class") or "").lower():
                yield pair


def _is_short_label(label: str) -> bool:
    return is_label(label) and label.count(" ") < _MOST_WORDS and "\n" not in label and not label[0].islower()


def _has_text(node: Node) -> bool:
    return (
        bool(node.data.strip())
        if isinstance(node, Text)
        else isinstance(node, Element) and bool(node.text.strip())
    )


def _breaks_line(node: Node) -> bool:
    return isinstance(node, Element) and DEFAULT_BOXES.get(node.tag) in (Box.BLOCK, Box.CELL)


def _neighbour(node: Node, side: str) -> Node | None:
    """The nearest sibling on one side that has text or breaks the line."""
    other: Node | None = getattr(node, side)
    while other is not None and not _breaks_line(other) and not _has_text(other):
        other = getattr(other, side)
    return other


def _next_element(node: Node) -> Element | None:
    return next((other for other in node.next_siblings if isinstance(other, Element)), None)


def _is_alone(node: Node) -> bool:
    """Whether its parent holds no other text."""
    if not isinstance(parent := node.parent, Element) or parent.tag == "body":
        return False
    return not any(other != node and _has_text(other) for other in parent)


def _starts_line(node: Node) -> bool:
    while not _breaks_line(node):
        if (before := _neighbour(node, "previous_sibling")) is not None:
            return _breaks_line(before)
        if not isinstance(parent := node.parent, Element):
            break
        node = parent
    return True


def _is_emphasised(node: Node) -> bool:
    return isinstance(node, Element) and node.tag not in ("a", "i", "em", "p", "li")


def _follows_label(node: Node) -> bool:
    """Whether an earlier label stands in its line, as in "Year: 1999 | Pages: 320"."""
    earlier = islice(node.previous_siblings, 12)
    return any(map(_looks_like_label, earlier)) or _neighbour(node, "previous_sibling") is None


def _looks_like_label(node: Node) -> bool:
    if not isinstance(node, Element) or node.tag == "a" or len(node) > 3:
        return False
    text, following = node.text.strip(), node.next_sibling
    colon = text[-1:] if not isinstance(following, Text) else following.data.strip()[:1] + text[-1:]
    return 0 < len(text) < 60 and any(mark in COLONS for mark in colon)


def _value_nodes(node: Node | None, nodes: list[Node]) -> Sequence[Node]:
    """The rest of the line, up to the next label. Where that is empty, the next line or block."""
    begun = any(isinstance(own, Text) and own.data.strip(COLONS + " \n\t\xa0") for own in nodes)
    while node is not None and len(nodes) < 200 and not _looks_like_label(node):
        if _breaks_line(node) and _has_text(node):
            return nodes if begun else [node]
        if _breaks_line(node) and begun:
            break
        nodes.append(node)
        begun = begun or _has_text(node)
        node = node.next_sibling
    return nodes


def _holder(line: Element) -> Element:
    """What holds a label's line and its neighbours: the element itself, if it has several lines."""
    while not _breaks_line(line) and not line.find("br") and isinstance(line.parent, Element):
        line = line.parent
    if line.find("br") or not isinstance(parent := line.parent, Element):
        return line
    return parent
