"""A page's running text: what a reader reads, less scripts, styles and navigation. Mentions point into it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct
from turbohtml import Element, Node, Text

from factmill.model.document import Document
from factmill.pages.once import once_a_run
from factmill.pages.raised import raised_value
from factmill.pages.styles import DEFAULT_BOXES, Box, Styles, page_styles
from factmill.pages.text import tidy

_UNSEEN = frozenset(
    {tag for tag, box in DEFAULT_BOXES.items() if box is Box.NONE} | {"button", "nav", "rt", "select", "svg"}
)
_BLOCKS = frozenset(DEFAULT_BOXES) - _UNSEEN
_RUNNING = frozenset({"p", "h1", "blockquote", "figcaption", "caption"})
_NAVIGATION = ", ".join(
    [f"[role={role}]" for role in ("navigation", "menu", "menubar", "search", "contentinfo", "banner")]
    + ["sup[class*=reference]", "sup[id*=reference]"]
)
_MAY_BE_NAVIGATION = ", ".join(
    f"[{attribute}*={part} i]"
    for attribute in ("class", "id")
    for part in (
        "nav",
        "menu",
        "crumb",
        "footer",
        "sidebar",
        "pag",
        "toc",
        "catlinks",
        "editsection",
        "blogroll",
    )
)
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


def paragraphs(document: Document) -> list[Paragraph]:
    """Where each block lies in `prose`, and what kind it is. A text document is one block."""
    return _read(document)[1]


@once_a_run
def _read(document: Document) -> tuple[str, list[Paragraph]]:
    if document.kind != "html":
        return (text := str(document.content)), [Paragraph(0, len(text), "text")]
    root, styles = document.tree.root, page_styles(document)
    if root is None:
        return "", []
    lines = _without_menus(_lines(root, styles, document.tree.main_content(), lenient=False))
    # A page of nothing but links, or with misleading class names, still has its text.
    lines = lines or _lines(root, styles, None, lenient=True) or [_Line("heading", [document.title])]
    texts = [tidy("".join(line.parts)) for line in lines]
    found, start = [], 0
    for line, text in zip(lines, texts, strict=True):
        found.append(Paragraph(start, start + len(text), line.role))
        start += len(text) + 2
    return "\n\n".join(texts), found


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
    passed, styled = _passed_over(root, styles, main, lenient=lenient), styles.styled
    lines = [line := _Line()]
    stack: list[tuple[Iterator[Node], bool, bool, bool, Role]] = []
    nodes, linked, sheltered = iter(root), False, False
    role: Role = "text"
    while True:
        for node in nodes:
            if type(node) is Text:
                line.add(node.data, role, linked, sheltered)
            elif type(node) is Element:
                tag = node.tag
                is_block = tag in _BLOCKS
                if line.parts and (is_block or tag == "nav"):
                    lines.append(line := _Line())
                if tag in _UNSEEN or node in passed or (node in styled and styles.hides(node)):
                    continue
                if tag == "sup" and line.parts and line.parts[-1][-1:].isdigit():
                    # As plain digits, 10<sup>6</sup> would read 106.
                    line.add(
                        raised_value(node, tidy(node.text), line.parts[-1][-40:]), role, linked, sheltered
                    )
                    continue
                stack.append((nodes, is_block, linked, sheltered, role))
                if tag == "a" and node.attr("href") is not None:
                    linked, line.links = True, line.links + 1
                role = _ROLES.get(tag, role)
                nodes, sheltered = iter(node), sheltered or tag in _RUNNING or node == main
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
    kept: list[_Line] = []
    for only_links, group in groupby(lines, key=lambda line: line.is_only_links):
        run = list(group)
        if not only_links or sum(line.links for line in run) < _MENU_LINKS:
            kept += run
    return kept
