"""How an element is displayed, by the browser's defaults, the page's `<style>` elements and its own style."""

from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element
from turbohtml.cssom import ComputedStyle, StyleDeclaration, StyleSheet, computed_style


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
_HIDDEN = f"[hidden], dialog:not([open]), {_UNREAD_CLASSES}"
_PROPERTIES = ("display", "visibility", "float", "position")
_STYLED = ", ".join(f"[style*={name} i]" for name in (*_PROPERTIES, "font-weight"))
_HIDE = Style(Box.NONE)


class Styles:
    """The styles of one page. The cascade is costly, so it is run only where styles differ on an element."""

    def __init__(self, page: Document) -> None:
        self.styled: dict[Element, Style | None] = {}
        """The few elements that may not look as their tags do. None where the cascade must decide."""
        for style, selector in _sheet_styles(page).items():
            for element in page.select(selector):
                self.styled[element] = None if element in self.styled else style
        for element in page.select(_STYLED):
            self.styled[element] = None if element in self.styled else _own_style(element.attr("style") or "")
        self.styled |= dict.fromkeys(page.select(_HIDDEN), _HIDE)
        self.asides = set(page.select("table .navbar, table .noprint"))
        """Shown, but no part of any value: a wiki's "v t e" links and its notes to editors."""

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


def _sheet_styles(page: Document) -> dict[Style, str]:
    """Each style that the page's sheets give, with one selector for all that they give it to."""
    selectors: dict[Style, dict[str, None]] = {}
    for sheet in page.iter_elements("style"):
        if (sheet.attr("media") or "").strip().lower() != "print":
            for selector, style in _rules(sheet.text):
                selectors.setdefault(style, {})[selector] = None
    return {style: ", ".join(own) for style, own in selectors.items()}


@lru_cache(maxsize=256)
def _rules(sheet: str) -> list[tuple[str, Style]]:
    probe = Element("p")
    found = []
    for rule in StyleSheet(sheet).rules:
        if any(name in rule.style for name in _PROPERTIES):
            with suppress(ValueError, RecursionError):  # Browsers drop the rules they cannot parse.
                probe.matches(rule.selector_text)
                found.append((rule.selector_text, _style(rule.style)))
    return found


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
