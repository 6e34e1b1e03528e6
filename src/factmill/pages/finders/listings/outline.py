"""A page as a light tree of what it displays, with the sums by which its parts are compared."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turbohtml import Element, Node, Text

from factmill.model.document import Document
from factmill.pages.regions import page_regions
from factmill.pages.styles import DEFAULT_BOXES, page_styles
from factmill.pages.styles import Box as Display
from factmill.pages.text import tidy

DEEPEST = 120
"""What lies deeper in a page is not looked at."""
MOST_TEXTS = 400
"""A part of a page with more texts than this is no record."""
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))

_SKIPPED = frozenset(
    {tag for tag, display in DEFAULT_BOXES.items() if display is Display.NONE} | {"select", "svg"}
)
_KEPT_EMPTY = frozenset(("td", "th", "br", "hr"))
"""They have no text, but give other texts their place."""
_SERIAL = re.compile(r"[-_]?\d{2,}\w*$")
_STATE = re.compile(r"(?:.*[-_])?(?:odd|even|first|last|active|selected|alt|clearfix)\d?|(?:is|has|js)-.*")


class Part:
    """An element with text in it, a text, or a run of siblings that may be one record."""

    __slots__ = (
        "children",
        "classes",
        "end",
        "has_control",
        "has_image",
        "href",
        "marks",
        "node",
        "parent",
        "start",
        "tag",
        "text",
    )

    def __init__(self, node: Node, tag: str, parent: "Part | None", start: int) -> None:
        self.node = node
        self.tag = tag
        """Empty for a text, and `+` for a run of siblings."""
        self.parent = parent
        self.start = self.end = start
        """Its range in `Outline.texts`."""
        self.children: list[Part] = []
        self.classes: tuple[str, ...] = ()
        self.text = ""
        self.href: str = parent.href if parent else ""
        """Of the link that it is or lies in."""
        self.marks: frozenset[str] = frozenset()
        """The tags, classes and labels in it, by which like parts are told. None if it is too large."""
        self.has_image = self.has_control = False

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def element(self) -> Element:
        """Itself, the first of its run, or what holds its text."""
        node = self.node if isinstance(self.node, Element) else self.node.parent
        assert isinstance(node, Element)
        return node

    def ancestors(self) -> Iterator["Part"]:
        part = self.parent
        while part is not None:
            yield part
            part = part.parent

    def sum_up(self) -> None:
        if self.size <= MOST_TEXTS:
            own = [f"{self.tag}>{child.tag}" for child in self.children] + list(self.classes)
            self.marks = frozenset(own).union(*[child.marks for child in self.children])


def run_of(siblings: list[Part]) -> Part:
    first = siblings[0]
    run = Part(first.node, "+", first.parent, first.start)
    run.children, run.end = siblings, siblings[-1].end
    run.has_image = any(part.has_image for part in siblings)
    run.has_control = any(part.has_control for part in siblings)
    run.sum_up()
    return run


class Outline:
    def __init__(self, document: Document) -> None:
        self._styles = page_styles(document)
        self._regions = page_regions(document)
        self.texts: list[Part] = []
        """In the page's order."""
        self.titles: list[Part] = []
        """The `h1` elements."""
        self.by_path: dict[int, list[Part]] = {}
        """The elements that have the same tags above them and are of one tag."""
        self._paths: dict[tuple[int, str], int] = {}
        if (body := document.tree.select_one("body")) is not None:
            self._read(Part(body, "body", None, 0), body, -1, 0)

    def texts_of(self, part: Part) -> list[Part]:
        return self.texts[part.start : part.end]

    def _read(self, part: Part, element: Element, path: int, depth: int) -> None:
        for node in element:
            if type(node) is Text:
                if (data := node.data) and not data.isspace() and (text := tidy(data)):
                    part.children.append(self._text(node, text, part))
            elif type(node) is Element and depth < DEEPEST:
                if node not in self._regions.order:
                    break
                self._read_child(part, node, path, depth)
        part.end = len(self.texts)
        part.sum_up()

    def _text(self, node: Text, text: str, parent: Part) -> Part:
        part = Part(node, "", parent, len(self.texts))
        part.text, part.end = text, part.start + 1
        label, colon, _ = text.partition(":")
        if colon and len(label) < 25 and label.replace(" ", "").isalpha():
            part.marks = frozenset((label + colon,))
        self.texts.append(part)
        return part

    def _read_child(self, parent: Part, element: Element, path: int, depth: int) -> None:
        tag = element.tag
        if tag == "img":
            parent.has_image = True
        elif tag == "input":
            parent.has_control |= element.attr("type") in ("checkbox", "radio")
        elif tag not in _SKIPPED and not (element in self._styles.styled and self._styles.hides(element)):
            if tag == "nav" and self._regions.is_furniture(element):
                return
            part = Part(element, tag, parent, len(self.texts))
            part.classes = _classes(element.attr("class"), element.attr("itemprop"))
            if tag == "a":
                part.href = (element.attr("href") or "").strip()
            path = self._paths.setdefault((path, tag), len(self._paths))
            self._read(part, element, path, depth + 1)
            parent.has_image |= part.has_image
            parent.has_control |= part.has_control
            if part.size or tag in _KEPT_EMPTY:
                parent.children.append(part)
            if part.size and tag == "h1":
                self.titles.append(part)
            if part.size:
                self.by_path.setdefault(path, []).append(part)


@lru_cache(maxsize=4096)
def _classes(names: str | None, itemprop: str | None) -> tuple[str, ...]:
    """Without what tells one record of a list from the next: serial numbers, `odd`, `active`."""
    own = (_SERIAL.sub("", name) for name in f"{itemprop or ''} {names or ''}".split())
    return tuple(dict.fromkeys(name for name in own if name and not _STATE.fullmatch(name)))


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0
