"""A page reduced to its nodes: each visible text and each value of embedded markup, in document order."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Text

from factmill.model.document import Document
from factmill.pages.split_numbers import is_split_number
from factmill.pages.styles import Styles, page_styles
from factmill.pages.text import page_text

LABEL_LENGTH = 48

_CONTROLS = frozenset({"select", "svg"})
_STATING = frozenset({"head", "title", "meta", "link"})
"""Not displayed, but they state what the page is about."""
_XML_SPACE = re.compile(r"[ \t\r\n]+")
_PLURAL = re.compile(r"(?<=[a-z]{3})s(?=\W*$)")
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9\-]*")
_HOOKS = ("id", "class", "itemprop", "property", "name", "data-testid", "rel")


def collapse(text: str) -> str:
    return " ".join(text.split())


def normalize_space(text: str) -> str:
    """As the XPath function of that name, which leaves a no-break space alone."""
    return _XML_SPACE.sub(" ", text).strip(" ")


def stem(label: str) -> str:
    """A label without its plural, which comes and goes with the number of values."""
    return _PLURAL.sub("", label)


class Label(NamedTuple):
    """An earlier sibling with little text, such as the `<th>` of a row."""

    tag: str
    text: str
    class_: str = ""


@dataclass(slots=True, eq=False)
class Branch:
    """An element above some node."""

    element: Element
    tag: str
    """As a step of an XPath."""
    position: int
    parent: "Branch | None"
    hooks: dict[str, str]
    """The attributes that can name it."""
    labels: tuple[Label, ...]
    family: tuple[str, ...]
    """The tags and classes just above: equal for the parts of repeated records, such as related items."""

    headers: tuple[Label, ...]
    """Earlier siblings with its tag and another class, which may head a run of rows."""

    def upwards(self) -> Iterator["Branch"]:
        branch: Branch | None = self
        while branch:
            yield branch
            branch = branch.parent


@dataclass(slots=True, eq=False)
class PageNode:
    text: str
    branch: Branch
    index: int
    """Its place among the page's nodes."""
    step: str
    """The last step of its full XPath: `text()[2]`, `@content`, or none for an element that is read whole."""
    rank: int = 1
    """Its place among its element's texts that are not blank."""
    labels: tuple[Label, ...] = ()
    caption: str = ""
    """The last text before it that has a letter or digit, if that is short."""
    distance: int = 0
    """How many texts that are not blank lie from the caption to it."""

    @property
    def is_attribute(self) -> bool:
        return self.step.startswith("@")

    @property
    def xpath(self) -> str:
        return f"{self.branch.element.xpath_path()}/{self.step}".rstrip("/")


def page_nodes(
    document: Document, most: int | None = None, whole: Collection[tuple[str, ...]] = ()
) -> list[PageNode]:
    """An element that holds a split number is one node, and so is each whose family is among `whole`."""
    walk, tree = _Walk(document, whole, most), document.tree
    if tree.root is not None:
        # A stack of generators instead of recursion: pages can nest deeper than Python may.
        stack = [walk.children(_Siblings().enter(tree.root, None))]
        while stack and not walk.is_full:
            if (branch := next(stack[-1], None)) is None:
                stack.pop()
            else:
                stack.append(walk.children(branch))
    return walk.nodes


class _Siblings:
    """What the children of one element that were passed so far mean for the next."""

    def __init__(self) -> None:
        self.labels: tuple[Label, ...] = ()
        self._headers: dict[tuple[str, str], Label] = {}
        self._positions: dict[str, int] = defaultdict(int)

    def enter(self, element: Element, parent: Branch | None) -> Branch:
        tag = element.tag if _PLAIN_TAG.fullmatch(element.tag) else "*"
        self._positions[element.tag] += 1
        self._positions["*"] += 1
        hooks = {name: value for name in _HOOKS if (value := element.attr(name)) and value.strip()}
        class_ = hooks.get("class", "")
        family = (tag + class_, *(parent.family[:3] if parent else ()))
        recent = islice(reversed(self._headers.values()), 3)
        headers = tuple(header for header in recent if header.tag == tag and header.class_ != class_)
        return Branch(element, tag, self._positions[tag], parent, hooks, self.labels, family, headers)

    def leave(self, branch: Branch, nodes: int) -> None:
        """An element hides the last label with its tag, and with few nodes it is one itself."""
        tag, class_ = branch.tag, branch.hooks.get("class", "")
        self.labels = tuple(label for label in self.labels if label.tag != tag)
        self._headers.pop((tag, class_), None)
        text = normalize_space(branch.element.text) if 0 < nodes <= 3 and tag != "*" else ""
        if 0 < len(text) <= LABEL_LENGTH:
            self.labels = (Label(tag, text), *self.labels[:1])
            if class_:
                self._headers[tag, class_] = Label(tag, text, class_)


def is_read(element: Element, styles: Styles) -> bool:
    """Whether its texts are nodes, given that its parent's are: not if it is hidden or struck out."""
    if element.tag in _STATING:
        return True
    return element.tag not in _CONTROLS and not styles.hides(element) and element not in styles.asides


def _holds_data(branch: Branch) -> bool:
    """A `<meta>` with a plain name, such as `robots` or `keywords`, is for crawlers."""
    namespaced = any(mark in branch.hooks.get("name", "") for mark in ":._")
    return namespaced or "itemprop" in branch.hooks or "property" in branch.hooks


class _Walk:
    def __init__(self, document: Document, whole: Collection[tuple[str, ...]], most: int | None) -> None:
        self._styles, self._shown = page_styles(document), page_text(document).shown
        self._whole, self._most = whole, most
        self.nodes: list[PageNode] = []
        self.caption = ""
        self.distance = 0

    @property
    def is_full(self) -> bool:
        return self._most is not None and len(self.nodes) >= self._most

    def children(self, branch: Branch) -> Iterator[Branch]:
        """List the texts of one element, handing out each child element when its turn comes."""
        siblings = _Siblings()
        texts = rank = 0
        for child in branch.element:
            if self.is_full:
                return
            if isinstance(child, Text):
                texts += 1
                if spaced := normalize_space(child.data):
                    rank += 1
                    self._text(spaced, branch, f"text()[{texts}]", rank, siblings.labels)
            elif isinstance(child, Element):
                below, first = siblings.enter(child, branch), len(self.nodes)
                if _holds_data(below) and (content := collapse(child.attr("content") or "")):
                    self.nodes.append(PageNode(content, below, first, "@content"))
                if not is_read(child, self._styles):
                    self.caption = "" if child.text.strip() else self.caption
                    continue
                start = len(self.nodes)
                yield below
                if 0 < len(self.nodes) - start <= 3 and (
                    below.family in self._whole or self._is_split(child)
                ):
                    self._join(below, start)
                siblings.leave(below, len(self.nodes) - first)

    def _is_split(self, element: Element) -> bool:
        last = self.nodes[-1]
        if len(element) < 2 or not last.step or len(last.text) > 12 or not any(map(str.isdigit, last.text)):
            return False
        return is_split_number(list(element.stripped_strings)) and not self._styles.asides & {
            *element.iter_elements()
        }

    def _join(self, branch: Branch, start: int) -> None:
        if text := collapse(self._shown(branch.element).value):
            self.nodes[start:] = [PageNode(text, branch, start, "", caption=self.nodes[start].caption)]
            self.caption = ""

    def _text(self, spaced: str, branch: Branch, step: str, rank: int, labels: tuple[Label, ...]) -> None:
        self.distance += 1
        if any(map(str.isalnum, spaced)):
            node = PageNode(collapse(spaced), branch, len(self.nodes), step, rank, labels)
            node.caption, node.distance = self.caption, self.distance
            self.nodes.append(node)
            self.caption, self.distance = spaced if len(spaced) <= LABEL_LENGTH else "", 0
