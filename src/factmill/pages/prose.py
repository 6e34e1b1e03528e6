"""A page's running text: what a reader reads, less scripts, styles and navigation. Mentions point into it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from turbohtml import Element, Node, Text

from factmill.model.document import Document
from factmill.pages.once import once_a_document
from factmill.pages.styles import DEFAULT_BOXES, Box, Styles, page_styles
from factmill.pages.text import tidy

_UNSEEN = frozenset(
    {tag for tag, box in DEFAULT_BOXES.items() if box is Box.NONE} | {"button", "nav", "rt", "select", "svg"}
)
_BLOCKS = frozenset(DEFAULT_BOXES) - _UNSEEN
_RUNNING = frozenset({"p", "h1", "blockquote", "figcaption", "caption"})
_NAVIGATION_ROLES = frozenset({"navigation", "menu", "menubar", "search", "contentinfo", "banner"})
_NAVIGATION_NAME = re.compile(
    r"(?i)(?:^|[\s_\-])(?:(?:top|main|side|sub|site|left|right)?(?:nav|navbar|navbox|navigation|menu)"
    r"|breadcrumbs?|footer|sidebar|pagination|pager|toc|catlinks|editsection|blogroll)(?:$|[\s_\-\d])"
)
_ROLES: dict[str, "Role"] = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    **dict.fromkeys(("td", "th"), "cell"),
    **dict.fromkeys(("li", "dt", "dd"), "item"),
    **dict.fromkeys(("caption", "figcaption"), "caption"),
    "p": "text",
}
_LEAST_ARTICLE = 120
_MENU_LINKS = 3
"""So many links with next to nothing between them are a menu, whatever their markup."""


Role = Literal["text", "heading", "cell", "item", "caption"]


class Paragraph(NamedTuple):
    """A stretch of a document's `prose`."""

    start: int
    end: int
    role: Role
    """By the nearest element around it that has one. A `<p>` is text wherever it stands."""


@dataclass
class _Line:
    role: Role = "text"
    parts: list[str] = field(default_factory=list)
    links: int = 0
    unlinked: int = 0
    """Letters and digits outside links."""
    sheltered: bool = False
    """In the main content or a paragraph, where links are part of what is said."""

    @property
    def is_only_links(self) -> bool:
        return not self.sheltered and self.links > 0 and self.unlinked <= 3 * self.links


def prose(document: Document) -> str:
    """One paragraph for each block of a page. A text document is returned as it is, so its offsets hold."""
    return _read(document)[0]


def paragraphs(document: Document) -> list[Paragraph]:
    """Where each block lies in `prose`, and what kind it is. A text document is one block."""
    return _read(document)[1]


@once_a_document
def _read(document: Document) -> tuple[str, list[Paragraph]]:
    if document.kind != "html":
        return (text := str(document.content)), [Paragraph(0, len(text), "text")]
    root, styles = document.tree.root, page_styles(document)
    if root is None:
        return "", []
    lines = _without_menus(_Reader(root, styles, document.tree.main_content(), lenient=False).read())
    # A page of nothing but links, or with misleading class names, still has its text.
    lines = lines or _Reader(root, styles, None, lenient=True).read() or [_Line("heading", [document.title])]
    texts = [tidy("".join(line.parts)) for line in lines]
    found, start = [], 0
    for line, text in zip(lines, texts, strict=True):
        found.append(Paragraph(start, start + len(text), line.role))
        start += len(text) + 2
    return "\n\n".join(texts), found


class _Reader:
    """If `lenient`, class names and footers are not taken for navigation."""

    def __init__(self, root: Element, styles: Styles, main: Element | None, *, lenient: bool) -> None:
        self.styles = styles
        self.root = root
        self.main = main
        self.around_main = [main, *main.ancestors] if main else []
        self.lenient = lenient
        self.lines = [_Line()]

    def read(self) -> list[_Line]:
        # A stack and not recursion: pages nest deeper than Python does. None stands for the end of a block.
        stack: list[tuple[Node | None, bool, bool, Role]] = [(self.root, False, False, "text")]
        while stack:
            node, linked, sheltered, role = stack.pop()
            if node is None:
                self._end_line()
            elif isinstance(node, Text):
                self._add(node.data, linked, sheltered, role)
            elif isinstance(node, Element) and self._enter(node):
                if node.tag in _BLOCKS:
                    stack.append((None, False, False, role))
                    role = _ROLES.get(node.tag, role)
                linked = linked or (node.tag == "a" and "href" in node.attrs)
                sheltered = sheltered or node.tag in _RUNNING or node == self.main
                stack.extend((child, linked, sheltered, role) for child in reversed(node.children))
        return [line for line in self.lines if line.parts]

    def _enter(self, element: Element) -> bool:
        tag = element.tag
        if tag in _BLOCKS or tag == "nav":
            self._end_line()
        if tag in _UNSEEN or (element in self.styles.styled and self.styles.hides(element)):
            return False
        attrs = element.attrs
        if attrs and tag not in ("html", "body") and self._is_furniture(element):
            return element in self.around_main
        if tag == "footer" and not self.lenient:
            return element in self.around_main
        self.lines[-1].links += tag == "a" and "href" in attrs
        return True

    def _is_furniture(self, element: Element) -> bool:
        if element.attr("role") in _NAVIGATION_ROLES:
            return True
        names = f"{element.attr('id') or ''} {element.attr('class') or ''}"
        if element.tag == "sup":
            return "reference" in names
        if self.lenient or not _NAVIGATION_NAME.search(names):
            return False
        # A wrapper such as `has-sidebar` is told by holding most of what the page says.
        own = _paragraph_length(element)
        return own < _LEAST_ARTICLE or 2 * own < self._page_length

    @cached_property
    def _page_length(self) -> int:
        return _paragraph_length(self.root)

    def _add(self, text: str, linked: bool, sheltered: bool, role: Role) -> None:
        line = self.lines[-1]
        if line.parts or text.strip():
            line.parts.append(text)
            line.role = role
            line.sheltered |= sheltered
            if not linked and not sheltered:
                line.unlinked += sum(map(str.isalnum, text))

    def _end_line(self) -> None:
        if self.lines[-1].parts:
            self.lines.append(_Line())


def _paragraph_length(element: Element) -> int:
    return sum(len(paragraph.text) for paragraph in element.iter_elements("p"))


def _without_menus(lines: list[_Line]) -> list[_Line]:
    kept: list[_Line] = []
    for only_links, group in groupby(lines, key=lambda line: line.is_only_links):
        run = list(group)
        if not only_links or sum(line.links for line in run) < _MENU_LINKS:
            kept += run
    return kept
