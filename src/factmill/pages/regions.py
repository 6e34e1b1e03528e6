"""Where an element stands: in the content or the furniture, under which headings, at what path."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.pages.once import once_a_document
from factmill.pages.styles import page_styles
from factmill.pages.text import page_text

MOST_ELEMENTS = 100_000
"""Records are looked for in a page's first so many elements, which bounds time and memory."""

_FURNITURE_TAGS = frozenset(("nav", "footer", "select", "svg", "button", "dialog"))
_FURNITURE_ROLES = frozenset(("navigation", "menu", "menubar", "search", "contentinfo", "banner", "dialog"))
_FURNITURE_NAME = re.compile(
    r"(?:^|[\s_\-])(?:(?:top|main|side|sub|site|left|right|mega)?(?:nav|navbar|navbox|navigation|menu)"
    r"|breadcrumbs?|footer|sidebar|pagination|pager|toc|catlinks|blogroll|reflist|references|refbegin"
    r"|hatnote|ambox|printfooter|cookies?|consent)(?:$|[\s_\-\d])",
    re.I,
)
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")


class _Heading(NamedTuple):
    text: str
    tag: str
    scope: Element
    """The element that holds it and what it heads."""
    outer: "_Heading | None"


class Regions:
    def __init__(self, document: Document) -> None:
        self._tree = document.tree
        self._styles = page_styles(document)
        self._shown = page_text(document).shown
        self.order = {e: n for n, e in enumerate(islice(self._tree.iter_elements(), MOST_ELEMENTS))}
        """The elements that are read, each with its place in the page."""
        self._content: dict[Element, bool] = {}
        self._paths: dict[Element, str] = {}
        self._steps: dict[Element, str] = {}

    @property
    def only_read(self) -> str:
        """If the page is past the limit, what of it is read."""
        is_cut = len(self.order) == MOST_ELEMENTS
        return f"its tables and its first {MOST_ELEMENTS:,} elements" if is_cut else ""

    def select(self, selector: str) -> list[Element]:
        """The elements of the content that match it."""
        return [element for element in self._tree.select(selector) if self.is_content(element)]

    def is_content(self, element: Element) -> bool:
        """Whether it is displayed, and lies in no menu, footer, list of references or the like."""
        if element not in self.order:
            return False
        unknown = []
        node: object = element
        while isinstance(node, Element) and node not in self._content:
            unknown.append(node)
            node = node.parent
        content = self._content[node] if isinstance(node, Element) else True
        for inner in reversed(unknown):
            content = content and not self._styles.hides(inner) and not self.is_furniture(inner)
            self._content[inner] = content
        return content

    def is_furniture(self, element: Element) -> bool:
        """By its own tag, role or names. A wrapper such as `has-sidebar` holds most of the page's text."""
        if element.tag in _FURNITURE_TAGS or element.attr("role") in _FURNITURE_ROLES:
            return element not in self._around_main
        if not _names_furniture(element.attr("class")) and not _names_furniture(element.attr("id")):
            return False
        return element not in self._around_main and 2 * _length(element) < self._page_length

    @cached_property
    def _around_main(self) -> set[object]:
        main = self._tree.select_one("main, [role=main]") or self._tree.select_one("body")
        return {main, *main.ancestors} if main else set()

    @cached_property
    def _page_length(self) -> int:
        return _length(body) if (body := self._tree.select_one("body")) else 0

    def section(self, element: Element) -> tuple[str, ...]:
        """The headings that it stands under, from the outermost."""
        places, headings = self._headings
        before = bisect_right(places, self.order[element] - 1)
        heading, around, texts = headings[before - 1] if before else None, set(element.ancestors), []
        while heading:
            if heading.scope in around:
                texts.append(heading.text)
            heading = heading.outer
        return tuple(reversed(texts))

    @cached_property
    def _headings(self) -> tuple[list[int], list[_Heading]]:
        places: list[int] = []
        headings: list[_Heading] = []
        for element in self._tree.iter_elements(_HEADINGS):
            text = self._shown(element).value.replace("\n", " ") if self.is_content(element) else ""
            # A small heading with a colon labels one value.
            if text and not (text.endswith(":") and element.tag > "h3"):
                outer = headings[-1] if headings else None
                while outer and outer.tag >= element.tag:
                    outer = outer.outer
                places.append(self.order[element])
                headings.append(_Heading(text, element.tag, _scope(element), outer))
        return places, headings

    def xpath(self, element: Element) -> str:
        """As `Element.xpath_path`, but the siblings of a long list are counted only once."""
        unknown = []
        node: object = element
        while isinstance(node, Element) and node not in self._paths:
            unknown.append(node)
            node = node.parent
        path = self._paths[node] if isinstance(node, Element) else ""
        for inner in reversed(unknown):
            path = self._paths[inner] = f"{path}/{self._step(inner)}"
        return path

    def _step(self, element: Element) -> str:
        if element not in self._steps:
            siblings = [node for node in element.parent or () if isinstance(node, Element)]
            total, seen = Counter(node.tag for node in siblings), Counter[str]()
            for node in siblings:
                seen[tag := node.tag] += 1
                name = tag if tag.replace("-", "").isalnum() else f"*[name()={tag!r}]"
                self._steps[node] = name if total[tag] == 1 else f"{name}[{seen[tag]}]"
        return self._steps[element]


@once_a_document
def page_regions(document: Document) -> Regions:
    return Regions(document)


@lru_cache(maxsize=4096)
def _names_furniture(names: str | None) -> bool:
    return bool(names and _FURNITURE_NAME.search(names) and "infobox" not in names)


def _length(element: Element) -> int:
    return len(element.text) - sum(len(code.text) for code in element.iter_elements(("script", "style")))


def _scope(heading: Element) -> Element:
    """A heading is often wrapped alone, or with a button or a link to edit it."""
    scope = heading
    while isinstance(parent := scope.parent, Element):
        if len(parent) > 5 or parent.select_one("ul, ol, dl, table, p, div ~ div") or scope != heading:
            return parent
        scope = parent
    return scope


def reject_unread(context: Context, only_read: str) -> None:
    if only_read:
        context.reject("page", f"only {only_read} were read: split it")
