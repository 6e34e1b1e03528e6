"""A page's running text: what a reader reads, less scripts, styles and navigation. Mentions point into it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from turbohtml import Element, Node, Text

from factmill.model.document import Document
from factmill.pages.styles import DEFAULT_BOXES, Box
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
_HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_LEAST_ARTICLE = 120
_MENU_LINKS = 3
"""So many links with next to nothing between them are a menu, whatever their markup."""


@dataclass
class _Line:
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
    if document.kind != "html":
        return str(document.content)
    root = document.tree.root
    if root is None:
        return ""
    lines = _without_menus(_Reader(root, document.tree.main_content(), lenient=False).read())
    if not lines:
        # A page of nothing but links, or with misleading class names, still has its text.
        lines = _Reader(root, None, lenient=True).read()
    return "\n\n".join(tidy("".join(line.parts)) for line in lines) or document.title


class _Reader:
    """If `lenient`, class names and footers are not taken for navigation."""

    def __init__(self, root: Element, main: Element | None, *, lenient: bool) -> None:
        self.root = root
        self.main = main
        self.around_main = [main, *main.ancestors] if main else []
        self.lenient = lenient
        self.lines = [_Line()]

    def read(self) -> list[_Line]:
        # A stack and not recursion: pages nest deeper than Python does. None stands for the end of a block.
        stack: list[tuple[Node | None, bool, bool]] = [(self.root, False, False)]
        while stack:
            node, linked, sheltered = stack.pop()
            if node is None:
                self._end_line()
            elif isinstance(node, Text):
                self._add(node.data, linked, sheltered)
            elif isinstance(node, Element) and self._enter(node):
                if node.tag in _BLOCKS:
                    stack.append((None, False, False))
                linked = linked or (node.tag == "a" and "href" in node.attrs)
                sheltered = sheltered or node.tag in _RUNNING or node == self.main
                stack.extend((child, linked, sheltered) for child in reversed(node.children))
        return [line for line in self.lines if line.parts]

    def _enter(self, element: Element) -> bool:
        tag = element.tag
        if tag in _BLOCKS or tag == "nav":
            self._end_line()
        if tag in _UNSEEN:
            return False
        attrs = element.attrs
        if attrs and tag not in ("html", "body") and self._is_furniture(element):
            return element in self.around_main
        if tag == "footer" and not self.lenient:
            return element in self.around_main
        self.lines[-1].links += tag == "a" and "href" in attrs
        return True

    def _is_furniture(self, element: Element) -> bool:
        if element.attr("hidden") is not None or _HIDDEN.search(element.attr("style") or ""):
            return True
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

    def _add(self, text: str, linked: bool, sheltered: bool) -> None:
        line = self.lines[-1]
        if line.parts or text.strip():
            line.parts.append(text)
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
