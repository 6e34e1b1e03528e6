"""How an element is displayed, by the browser's defaults, the page's `<style>` elements and its own style."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element
from turbohtml.cssom import ComputedStyle, StyleDeclaration, StyleSheet, computed_style

from factmill.model import document as model
from factmill.pages.once import once_a_document


class Box(IntEnum):
    INLINE = 0
    BLOCK = 1
    CELL = 2
    NONE = 3


class Style(NamedTuple):
    """None stands for what is left to the tag's default, or inherited."""

    box: Box | None = None
    visible: bool | None = None
    bold: bool = False


def with_attribute(name: str, test: str, values: Iterable[str]) -> str:
    """A selector for any of the values. Asking first for the attribute spares most elements the rest."""
    return f"[{name}]:is({', '.join(f'[{name}{test}{value} i]' for value in values)})"


PLAIN = Style()

_BLOCKS = """
    address article aside blockquote br caption center dd details dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol optgroup option p pre
    section summary table tbody tfoot thead tr ul xmp
"""
_UNSEEN = """
    annotation annotation-xml audio canvas datalist desc head iframe link meta noembed noframes noscript rp
    script style template textarea title video
"""
DEFAULT_BOXES = {
    **dict.fromkeys(_BLOCKS.split(), Box.BLOCK),
    **dict.fromkeys(_UNSEEN.split(), Box.NONE),
    "td": Box.CELL,
    "th": Box.CELL,
}

# Wikipedia's site style sheets are not in a saved page, so its sort keys and marks are known by class.
_UNREAD_CLASSES = ".sortkey, .reference, .mw-ref, .Inline-Template, .mw-editsection"
_HIDDEN = f"[hidden], dialog:not([open]), [class]:is({_UNREAD_CLASSES})"
_PROPERTIES = ("display", "visibility", "float", "position")
_STYLED = with_attribute("style", "*=", (*_PROPERTIES, "font-weight"))
_HIDE = Style(Box.NONE)
_ASIDE = Style()
"""Looks like `PLAIN` and is not it, so that no short cut of a walk passes over an aside."""
_DECORATIONS = ("text-decoration", "text-decoration-line")
_STRUCK = "s, del, strike, [style*=line-through i]"
_ASIDES = "table .navbar, table .noprint:not(tr, td, th)"


class Styles:
    """The styles of one page. The cascade is costly, so it is run only where styles differ on an element."""

    def __init__(self, page: Document) -> None:
        self.styled: dict[Element, Style | None] = {}
        """The few elements that may not look as their tags do. None where the cascade must decide."""
        sheets = _sheets(page)
        for style, selector in _sheet_styles(sheets).items():
            for element in page.select(selector):
                self.styled[element] = None if element in self.styled else style
        for element in page.select(_STYLED):
            self.styled[element] = None if element in self.styled else _own_style(element.attr("style") or "")
        self.styled |= dict.fromkeys(page.select(_HIDDEN), _HIDE)
        # A page that hides itself whole is waiting for a script to show it.
        for root in _elements_in(page):
            for element in (root, *(child for child in _elements_in(root) if child.tag == "body")):
                self.styled.pop(element, None)
        self.asides = set(page.select(", ".join([_STRUCK, _ASIDES, *_struck_selectors(sheets)])))
        """Shown, but no part of any value: struck-out text, a wiki's "v t e" links, notes to editors."""
        self.styled = dict.fromkeys(self.asides, _ASIDE) | self.styled
        self._displayed: dict[Element, bool] = {}

    def of(self, element: Element) -> Style:
        style = self.styled.get(element, PLAIN)
        if style is None:
            try:
                style = _style(computed_style(element))
            except (ValueError, RecursionError):  # Selectors too costly to match count for nothing.
                style = _own_style(element.attr("style") or "")
            self.styled[element] = style
        return style

    def displays(self, element: Element) -> bool:
        """Whether it takes up room, given that its parent does."""
        box = self.of(element).box
        return (DEFAULT_BOXES.get(element.tag) if box is None else box) is not Box.NONE

    def is_displayed(self, element: Element) -> bool:
        """Whether it and all that it lies in take up room."""
        unknown = []
        node: object = element
        while isinstance(node, Element) and node not in self._displayed:
            unknown.append(node)
            node = node.parent
        displayed = self._displayed[node] if isinstance(node, Element) else True
        for ancestor in reversed(unknown):
            displayed = self._displayed[ancestor] = displayed and self.displays(ancestor)
        return displayed

    def hides(self, element: Element) -> bool:
        """Whether a walk down the page should pass over it, as taking up no room or as invisible."""
        return not self.displays(element) or self.of(element).visible is False

    def is_aside(self, element: Element) -> bool:
        """Whether it lies in one of `asides`."""
        return bool(self.asides) and not self.asides.isdisjoint((element, *element.ancestors))


@once_a_document
def page_styles(document: model.Document) -> Styles:
    """The one rule for what an HTML document shows."""
    return Styles(document.tree)


def _elements_in(parent: Document | Element) -> list[Element]:
    return [child for child in parent.children if isinstance(child, Element)]


def _sheets(page: Document) -> list[str]:
    sheets = page.iter_elements("style")
    return [sheet.text for sheet in sheets if (sheet.attr("media") or "").strip().lower() != "print"]


def _struck_selectors(sheets: list[str]) -> list[str]:
    return [selector for sheet in sheets if "line-through" in sheet for selector in _striking(sheet)]


@lru_cache(maxsize=256)
def _striking(sheet: str) -> list[str]:
    return [
        rule.selector_text
        for rule in StyleSheet(sheet).rules
        if any("line-through" in (rule.style.get(name) or "") for name in _DECORATIONS)
        and _is_selector(rule.selector_text)
    ]


def _is_selector(text: str) -> bool:
    """Browsers drop the rules that they cannot parse."""
    try:
        Element("p").matches(text)
    except (ValueError, RecursionError):
        return False
    return True


def _sheet_styles(sheets: list[str]) -> dict[Style, str]:
    """Each style that the page's sheets give, with one selector for all that they give it to."""
    selectors: dict[Style, dict[str, None]] = {}
    for sheet in sheets:
        for selector, style in _rules(sheet):
            selectors.setdefault(style, {})[selector] = None
    return {style: ", ".join(own) for style, own in selectors.items()}


@lru_cache(maxsize=256)
def _rules(sheet: str) -> list[tuple[str, Style]]:
    return [
        (rule.selector_text, _style(rule.style))
        for rule in StyleSheet(sheet).rules
        if any(name in rule.style for name in _PROPERTIES) and _is_selector(rule.selector_text)
    ]


@lru_cache(maxsize=4096)
def _own_style(text: str) -> Style:
    return _style(StyleDeclaration.parse(text))


def _style(declared: StyleDeclaration | ComputedStyle) -> Style:
    return _from_values(*map(declared.get, (*_PROPERTIES, "font-weight")))


@lru_cache(maxsize=256)
def _from_values(*values: str | None) -> Style:
    display, visibility, floated, position, weight = ((value or "").lower() for value in values)
    box = None
    if display == "none":
        box = Box.NONE
    elif floated in ("left", "right") or position in ("absolute", "fixed"):
        box = Box.BLOCK
    elif display == "table-cell":
        box = Box.CELL
    elif display in (
        "block",
        "flex",
        "flow-root",
        "grid",
        "list-item",
        "table",
        "table-caption",
        "table-row",
    ):
        box = Box.BLOCK
    elif display.startswith("inline"):
        box = Box.INLINE
    visible = {"hidden": False, "collapse": False, "visible": True}.get(visibility)
    return Style(box, visible, weight in ("bold", "bolder", "600", "700", "800", "900"))
