"""A page's running text: what a reader reads, less scripts, styles and navigation. Mentions point into it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct
from turbohtml import Element, Node, Text

from factmill.model.document import Document
from factmill.pages.once import once_a_document, once_a_run
from factmill.pages.raised import raised_value
from factmill.pages.styles import DEFAULT_BOXES, Box, Styles, page_styles, with_attribute
from factmill.pages.text import tidy

_UNSEEN = frozenset(
    {tag for tag, box in DEFAULT_BOXES.items() if box is Box.NONE} | {"button", "nav", "rt", "select", "svg"}
)
_BLOCKS = frozenset(DEFAULT_BOXES) - _UNSEEN
_RUNNING = frozenset({"p", "h1", "blockquote", "figcaption", "caption"})
_LANDMARKS = ("navigation", "menu", "menubar", "search", "contentinfo", "banner")
_NAME_PARTS = "nav menu crumb footer sidebar pag toc catlinks editsection blogroll"
_NAVIGATION = f"{with_attribute('role', '=', _LANDMARKS)}, sup:is([class*=reference], [id*=reference])"
_MAY_BE_NAVIGATION = ", ".join(with_attribute(name, "*=", _NAME_PARTS.split()) for name in ("class", "id"))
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
_GAP = "\n\n"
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


class _Line(Struct, gc=False):
    role: Role = "text"
    parts: list[str] = []
    links: int = 0
    unlinked: int = 0
    """Letters and digits outside links."""
    sheltered: bool = False
    """In the main content or a paragraph, where links are part of what is said."""

    def add(self, text: str, role: Role, linked: bool, sheltered: bool) -> None:
        if self.parts or text.strip():
            self.parts.append(text)
            self.role = role
            self.sheltered |= sheltered
            if not linked and not sheltered:
                self.unlinked += sum(map(str.isalnum, text))

    @property
    def is_only_links(self) -> bool:
        return not self.sheltered and self.links > 0 and self.unlinked <= 3 * self.links


def prose(document: Document) -> str:
    """One paragraph for each block of a page. A text document is returned as it is, so its offsets hold."""
    return _read(document)[0]


@once_a_document
def paragraphs(document: Document) -> list[Paragraph]:
    """Where each block lies in `prose`, and what kind it is. A text document is one block."""
    text, roles = _read(document)
    found, start = [], 0
    for block, role in zip(text.split(_GAP) if document.kind == "html" else [text], roles, strict=False):
        found.append(Paragraph(start, start + len(block), role))
        start += len(block) + len(_GAP)
    return found


@once_a_run
def _read(document: Document) -> tuple[str, list[Role]]:
    if document.kind != "html":
        return str(document.content), ["text"]
    root, styles = document.tree.root, page_styles(document)
    if root is None:
        return "", []
    lines = _without_menus(_lines(root, styles, document.tree.main_content(), lenient=False))
    # A page of nothing but links, or with misleading class names, still has its text.
    lines = lines or _lines(root, styles, None, lenient=True) or [_Line("heading", [document.title])]
    return _GAP.join([tidy("".join(line.parts)) for line in lines]), [line.role for line in lines]


def _passed_over(root: Element, styles: Styles, main: Element | None, *, lenient: bool) -> set[Element]:
    """What is hidden, struck out or navigation. If `lenient`, class names and footers do not tell that."""
    furniture = set(root.select(_NAVIGATION if lenient else f"{_NAVIGATION}, footer"))
    page_length = cache(lambda: _paragraph_length(root))
    for element in () if lenient else root.select(_MAY_BE_NAVIGATION):
        if _NAVIGATION_NAME.search(f"{element.attr('id') or ''} {element.attr('class') or ''}"):
            # A wrapper such as `has-sidebar` is told by holding most of what the page says.
            own = _paragraph_length(element)
            furniture |= {element} if own < _LEAST_ARTICLE or 2 * own < page_length() else set()
    furniture.difference_update([main, *main.ancestors] if main else (), root.select("body"))
    return furniture | styles.asides


def _lines(root: Element, styles: Styles, main: Element | None, *, lenient: bool) -> list[_Line]:
    """The hot loop of reading text. It has its own stack, since pages nest deeper than Python does."""
    passed = _passed_over(root, styles, main, lenient=lenient)
    unusual = passed.union(styles.styled, [main] if main else ())
    lines = [line := _Line()]
    stack: list[tuple[Iterator[Node], bool, bool, bool, Role]] = []
    nodes, linked, sheltered = iter(root), False, False
    role: Role = "text"
    while True:
        for node in nodes:
            if type(node) is Text:
                if line.sheltered and sheltered and line.role is role:
                    line.parts.append(node.data)
                elif line.parts or not node.data.isspace():
                    line.add(node.data, role, linked, sheltered)
            elif type(node) is Element:
                tag = node.tag
                is_block, is_main = tag in _BLOCKS, False
                if line.parts and (is_block or tag == "nav"):
                    lines.append(line := _Line())
                if tag in _UNSEEN:
                    continue
                if node in unusual:
                    if node in passed or (node in styles.styled and styles.hides(node)):
                        continue
                    is_main = node == main
                if tag == "sup" and line.parts and line.parts[-1][-1:].isdigit():
                    # As plain digits, 10<sup>6</sup> would read 106.
                    line.add(
                        raised_value(node, tidy(node.text), line.parts[-1][-40:]), role, linked, sheltered
                    )
                    continue
                if is_link := tag == "a" and node.attr("href") is not None:
                    line.links += 1
                shelters = sheltered or is_main or tag in _RUNNING
                if (size := len(node)) == 1 and type(only := node[0]) is Text:
                    # Most elements hold one text, and are spared the stack.
                    line.add(only.data, _ROLES.get(tag, role), linked or is_link, shelters)
                    if is_block and line.parts:
                        lines.append(line := _Line())
                elif size:
                    stack.append((nodes, is_block, linked, sheltered, role))
                    nodes, linked, sheltered = iter(node), linked or is_link, shelters
                    role = _ROLES.get(tag, role)
                    break
        else:
            if not stack:
                return [line for line in lines if line.parts]
            nodes, is_block, linked, sheltered, role = stack.pop()
            if is_block and line.parts:
                lines.append(line := _Line())


def _paragraph_length(element: Element) -> int:
    return sum(len(paragraph.text) for paragraph in element.iter_elements("p"))


def _without_menus(lines: list[_Line]) -> list[_Line]:
    if not any(line.links and not line.sheltered for line in lines):
        return lines
    kept: list[_Line] = []
    for only_links, group in groupby(lines, key=lambda line: line.is_only_links):
        run = list(group)
        if not only_links or sum(line.links for line in run) < _MENU_LINKS:
            kept += run
    return kept
