"""The text that an element displays, as the browser's `innerText` has it."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from turbohtml import Element, Node, Text

from factmill.model.document import Document
from factmill.pages.once import once_a_document
from factmill.pages.raised import raised_value, small_value
from factmill.pages.styles import DEFAULT_BOXES, PLAIN, Box, Styles, page_styles
from factmill.pages.tables.table import Link
from factmill.pages.wiki_links import edition, read_link

# The parser never leaves this character in text, so it can stand for the edge of a line.
_BREAK = "\0"
_UNSEEN = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_BOLD_TAGS = frozenset(("b", "strong", "h1", "h2", "h3", "h4", "h5", "h6"))
_WATCHED_TAGS = frozenset(("a", "sup", "pre"))
_SMALL_TAGS = frozenset(("span", "small", "sub"))
_FALLING = ("decrease", "diminuzione", "abnahme", "en diminution", "decrecimiento")
_FILE_NAME = re.compile(r"\.(?:gif|jpe?g|png|svg)$", re.I)
_EDGES = {Box.INLINE: "", Box.BLOCK: _BREAK, Box.CELL: " ", Box.NONE: None}
"""What sets each kind of box off from the text around it."""
_TAG_EDGES = {tag: _EDGES[box] for tag, box in DEFAULT_BOXES.items()}


class Shown(Struct, gc=False):
    text: str
    value: str
    """See `Cell.value`."""
    bold: bool = False
    links: tuple[Link, ...] = ()


_EMPTY = Shown("", "")


def tidy(text: str) -> str:
    """One line, with its white space collapsed and without the marks that take up no room."""
    text = text.strip()
    if text.isprintable() and "  " not in text:
        return text
    return " ".join((text if text.isascii() else _UNSEEN.sub("", text)).split())


def _lines(raw: str) -> str:
    line = tidy(raw)
    return "\n".join(filter(None, map(str.strip, line.split(_BREAK)))) if _BREAK in line else line


class _Raw(Struct, gc=False):
    """An element's content before its white space is collapsed."""

    text: str
    value: str
    bold: bool
    links: list[Link]


class TextReader:
    """Reads the elements of one page. `edition` is the Wikipedia that its relative links lead into."""

    def __init__(self, styles: Styles, edition: str = "") -> None:
        self.styles = styles
        self._edition = edition
        self._inner: dict[Element, _Raw] = {}
        """Cells that were read as part of an outer cell, kept until their own table's turn."""

    def shown(self, element: Element) -> Shown:
        """What it holds. Whether it is itself hidden or struck out is for `Styles` to say."""
        size = len(element)
        if not size:
            return _EMPTY
        first = element[0]
        if size == 1 and type(first) is Text:
            text = tidy(first.text)
            return Shown(text, text)
        if size == 1 and type(first) is Element and (link := self._lone_link(first)):
            return Shown(link.text, link.text, False, (link,))
        raw = self._inner.pop(element, None) or self._walk(element)
        text = _lines(raw.text)
        if not text:
            return Shown("", _icon_words(element))
        return Shown(text, text if raw.value is raw.text else _lines(raw.value), raw.bold, tuple(raw.links))

    def shown_together(self, nodes: Iterable[Node]) -> Shown:
        """A run of siblings as one text. What is hidden or struck out counts as it does in a parent."""
        raw = self._walk(nodes)
        text = _lines(raw.text)
        value = text if raw.value is raw.text else _lines(raw.value)
        return Shown(text, value, raw.bold, tuple(raw.links)) if text else _EMPTY

    def _lone_link(self, node: Element) -> Link | None:
        """After plain text, the commonest content of a cell is one link, which needs no walk either."""
        if node.tag != "a" or len(node) != 1 or node in self.styles.styled:
            return None
        text = tidy(node.text) if type(node[0]) is Text else ""
        return read_link(node, text, self._edition) if text else None

    def _walk(self, root: Iterable[Node]) -> _Raw:
        """The hot loop of reading tables. It has its own stack, since pages can nest very deeply."""
        styled, asides, found = self.styles.styled, self.styles.asides, _Found(self._edition)
        parts = found.parts
        stack: list[tuple[Element, str, Iterator[Node], int, str, bool, bool]] = []
        nodes, visible, bold, all_bold = iter(root), True, False, True
        while True:
            for node in nodes:
                if type(node) is Text:
                    if visible:
                        parts.append(data := node.text)
                        all_bold = all_bold and (bold or data.isspace())
                elif type(node) is Element:
                    tag, style, size = node.tag, PLAIN, len(node)
                    if node in styled:
                        style = self.styles.of(node)
                    elif tag == "a" and size == 1 and type(node[0]) is Text:
                        # The commonest element in a cell is spared the stack.
                        if visible and found.add_link(node):
                            all_bold = all_bold and bold
                        continue
                    edge = (
                        _TAG_EDGES.get(tag, "") if style is PLAIN or style.box is None else _EDGES[style.box]
                    )
                    if edge is None:
                        continue
                    parts.append(_BREAK if tag == "br" else edge)
                    if not size:
                        if tag == "img" and visible:
                            found.add_image(node)
                        continue
                    if tag == "td" and visible and style.visible is not False:
                        raw = self._inner[node] = self._inner.get(node) or self._walk(node)
                        found.add(raw, edge)
                        all_bold = all_bold and (bold or raw.bold)
                        continue
                    if not edge and tag in ("li", "dd"):
                        found.rewrite_last(_BREAK)  # Items set in one line are still separate values.
                    stack.append((node, tag, nodes, len(parts), edge, visible, bold))
                    nodes, bold = iter(node), bold or tag in _BOLD_TAGS
                    if style is not PLAIN:
                        bold, visible = (
                            bold or style.bold,
                            visible if style.visible is None else style.visible,
                        )
                    break
            else:
                if not stack:
                    return found.raw(all_bold)
                element, tag, nodes, start, edge, visible, bold = stack.pop()
                if element in asides:
                    found.rewrites.append((start, len(parts), ""))
                elif tag in _WATCHED_TAGS:
                    found.close(element, tag, start)
                elif tag in _SMALL_TAGS and len(parts) == start + 1 and parts[start][:1].isdigit():
                    found.close_small(element, start)
                parts.append(edge)


@once_a_document
def page_text(document: Document) -> TextReader:
    """The one reader of an HTML document's text."""
    return TextReader(page_styles(document), edition(document.url, document.lang))


class _Found:
    """What a walk has collected so far."""

    __slots__ = ("edition", "links", "parts", "rewrites")

    def __init__(self, edition: str) -> None:
        self.edition = edition
        self.parts: list[str] = []
        self.links: list[Link] = []
        self.rewrites: list[tuple[int, int, str]] = []
        """Runs of `parts` that read differently as a value."""

    def add(self, inner: _Raw, edge: str) -> None:
        if inner.value is not inner.text:
            self.rewrites.append((len(self.parts), len(self.parts) + 1, inner.value))
        self.parts += inner.text, edge
        self.links += inner.links

    def add_link(self, anchor: Element) -> bool:
        """Whether it shows any text."""
        self.parts += "", (data := anchor.text)
        if (text := tidy(data)) and (link := read_link(anchor, text, self.edition)):
            self.links.append(link)
        return bool(text)

    def add_image(self, image: Element) -> None:
        """An arrow beside a change is its sign."""
        if (image.attr("alt") or "").lower().startswith(_FALLING):
            self.rewrite_last(self.parts[-1] + "▼")

    def rewrite_last(self, value: str) -> None:
        self.rewrites.append((len(self.parts) - 1, len(self.parts), value))

    def close(self, element: Element, tag: str, start: int) -> None:
        parts = self.parts
        if tag == "pre":
            parts[start:] = [part.replace("\n", _BREAK) for part in parts[start:]]
        elif not (text := _lines("".join(parts[start:]))):
            return
        elif tag == "a":
            if link := read_link(element, text, self.edition):
                self.links.append(link)
        else:
            before = self._line_before(start)
            if (value := raised_value(element, text, before)) != text:
                self.rewrites.append((start, len(parts), value))

    def close_small(self, element: Element, start: int) -> None:
        text, before = self.parts[start], self._line_before(start)
        if before[-1:].isdigit() and (value := small_value(element, text, before)) != text:
            self.rewrites.append((start, start + 1, value))

    def _line_before(self, start: int) -> str:
        return "".join(self.parts[max(start - 12, 0) : start]).rpartition(_BREAK)[2][-40:]

    def raw(self, bold: bool) -> _Raw:
        text = "".join(self.parts)
        for start, end, replacement in self.rewrites:
            self.parts[start] = replacement
            if end > start + 1:
                self.parts[start + 1 : end] = [""] * (end - start - 1)
        return _Raw(text, "".join(self.parts) if self.rewrites else text, bold, self.links)


def _icon_words(cell: Element) -> str:
    """The words for a cell that shows only a picture, such as a tick or a medal. A flag is no value."""
    image = next(cell.iter_elements("img"), None)
    if image is None or image.closest(".flagicon"):
        return ""
    words = tidy(image.attr("alt") or "")
    return "" if _FILE_NAME.search(words) else words
