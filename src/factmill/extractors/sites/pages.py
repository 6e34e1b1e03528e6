"""The sample pages of one template, and what can be said of a column without knowing any attribute."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

import turbohtml

from factmill.extractors.sites.agreement import plain
from factmill.extractors.sites.cleanup import trim
from factmill.extractors.sites.columns import NodeColumn, find_columns
from factmill.extractors.sites.likeness import SAMPLE, TextProfile, sample
from factmill.extractors.sites.nodes import Branch, Label, PageNode, collapse, page_nodes, stem
from factmill.kb.names import readable
from factmill.model.document import Document
from factmill.pages.markup import property_names

GLANCE = 12
"""How many of a column's pages are enough to describe it."""

MOST_NODES = 3000
"""What a page says of its subject, it says before this many texts."""

_TEASER_TEXTS = 4
_MOST_TWINS = 12
_HEADINGS = {"h1": 1.0, "h2": 0.5, "h3": 0.25, "h4": 0.15, "h5": 0.15, "caption": 0.25}


class SamplePage:
    """A sample page. Most are only glanced at, and `parse` leaves their trees free to go."""

    def __init__(self, id: str, parse: Callable[[], Document]) -> None:
        self.id = id
        self.parse = parse

    @cached_property
    def document(self) -> Document:
        return self.parse()

    @property
    def tree(self) -> turbohtml.Document:
        return self.document.tree

    @cached_property
    def nodes(self) -> list[PageNode]:
        return page_nodes(self.document, MOST_NODES)

    @cached_property
    def title(self) -> str:
        """Normalised, between spaces."""
        titles = [node.text for node in self.nodes if node.branch.tag == "title"]
        return f" {plain(titles[0])} " if titles else ""

    @cached_property
    def echoes(self) -> Counter[str]:
        return Counter(plain(node.text) for node in self.nodes)

    @cached_property
    def kin(self) -> dict[tuple[str, ...], list[PageNode]]:
        found = defaultdict(list)
        for node in self.nodes:
            found[node.branch.family].append(node)
        return found

    @cached_property
    def captioned(self) -> dict[str, list[PageNode]]:
        found = defaultdict(list)
        for node in self.nodes:
            found[node.caption].append(node)
        return found

    @cached_property
    def markup_names(self) -> dict[str, list[str]]:
        """The properties under which embedded markup states each text."""
        return {plain(text): names for text, names in property_names(self.tree).items()}

    def title_share(self, text: str) -> float:
        """How much of a text's start is in the page's title."""
        found = plain(text).split()[:8]
        for size in range(len(found), len(found) // 3, -1):
            if f" {' '.join(found[:size])} " in self.title:
                return size / len(found)
        return 0.0


def heading_level(node: PageNode) -> float:
    return max(_HEADINGS.get(branch.tag, 0.0) for branch in islice(node.branch.upwards(), 3))


def in_head(node: PageNode) -> bool:
    return node.is_attribute or node.branch.tag == "title"


class Placement(NamedTuple):
    """Where a column stands on its pages. Each field is a mean over them."""

    list_length: float
    on_other_pages: float
    """The share of the other pages that have the same text somewhere."""
    repeated_on_page: float
    one_of_many: float
    """How many nodes are built alike, unless a label tells this one apart."""
    in_title: float
    is_subject: float
    is_heading: float
    in_head: float
    is_link: float
    far_from_subject: float
    """From the node that names the page's subject."""
    above_subject: float
    brittle_path: float
    labelled_path: float
    looks_struck: float
    """By its class. What is known to be struck out is no node at all."""
    in_a_teaser: float
    """It stands in one of several like blocks that each link to something else, as related items do."""


class Surroundings(NamedTuple):
    """The words that may say what a column is."""

    label: str
    shown_label: str
    """As the page writes it."""
    section: str
    """The labels of the blocks around it."""
    markup: str
    mixed: float
    """The share of pages where it has another label: a sign that it has slipped to another row."""


class Template:
    """Pages that are built alike."""

    def __init__(self, pages: Sequence[SamplePage], least: int | None = None) -> None:
        self.pages = pages
        # An element that holds a split number on some pages is read whole on all, or they would not line up.
        if split := {node.branch.family for page in pages for node in page.nodes if not node.step}:
            for page in pages:
                page.nodes = page_nodes(page.document, MOST_NODES, split)
        self.least = least or min(len(pages), max(2, len(pages) // 8))
        self._layouts: dict[NodeColumn, Placement] = {}
        self._surroundings: dict[NodeColumn, Surroundings] = {}

    @cached_property
    def columns(self) -> list[NodeColumn]:
        return find_columns([page.nodes for page in self.pages], self.least)

    @cached_property
    def spread(self) -> Counter[str]:
        """On how many pages each normalised text stands."""
        return Counter(text for page in self.pages for text in page.echoes)

    @cached_property
    def background(self) -> TextProfile:
        return TextProfile(sample((trim(node.text) for page in self.pages for node in page.nodes), SAMPLE))

    def is_fixed(self, text: str) -> bool:
        return self.spread[plain(text)] >= max(2, 0.6 * len(self.pages))

    @cached_property
    def labels(self) -> set[str]:
        """The normalised texts that may label a value: short, not a link, and on most pages."""
        nodes = (node for page in self.pages[:3] for node in page.nodes if node.branch.tag != "a")
        texts = {
            node.text.partition(":")[0] for node in nodes if ":" in node.text or self.is_fixed(node.text)
        }
        return {plain(text) for text in texts if len(text.split()) <= 3}

    @cached_property
    def subjects(self) -> list[PageNode | None]:
        """On each page, the visible node most likely to name what the page is about."""
        weighed = [self._headline_weights(page) for page in self.pages]
        # The pages vote on how that node is built, which corrects those with a misleading title.
        votes: dict[tuple[str, ...], float] = defaultdict(float)
        for weights in weighed:
            best = {node.branch.family: weights[node] for node in sorted(weights, key=weights.__getitem__)}
            for family, weight in best.items():
                votes[family] += max(weight, 0.0) / len(weighed)
        return [
            max(each, key=lambda n: each[n] + 2 * votes[n.branch.family], default=None) for each in weighed
        ]

    def _headline_weights(self, page: SamplePage) -> dict[PageNode, float]:
        def weight(node: PageNode) -> float:
            length = min(len(node.text) / 12, 1.0) + 0.3 * min(len(node.text) / (len(page.title) + 1), 1.0)
            against = (
                self.is_fixed(node.text) + 0.3 * (node.branch.tag == "a") + 0.3 * node.index / len(page.nodes)
            )
            return page.title_share(node.text) * length + 0.7 * heading_level(node) - against

        return {node: weight(node) for node in page.nodes if not in_head(node) and len(node.text) < 250}

    def layout(self, column: NodeColumn) -> Placement:
        if column not in self._layouts:
            rows = [self._layout(column, *cell) for cell in islice(column.cells.items(), GLANCE)]
            self._layouts[column] = Placement(*map(fmean, zip(*rows, strict=True)))
        return self._layouts[column]

    def _layout(self, column: NodeColumn, number: int, nodes: list[PageNode]) -> Placement:
        page, node, best = self.pages[number], nodes[0], column.spellings[0]
        subject = self.subjects[number] or node
        text = plain(node.text)
        labelled = any(spelling.labelled and not spelling.positional for spelling in column.spellings)
        headed = any(label.text.endswith(":") for label in _labels_above(node)[:2])
        labelled = labelled and bool(self.surroundings(column).label)
        return Placement(
            list_length=math.log(len(nodes)),
            on_other_pages=(self.spread[text] - 1) / max(len(self.pages) - 1, 1),
            repeated_on_page=math.log(min(page.echoes[text], 5)),
            one_of_many=math.log(len(page.kin[node.branch.family]))
            * (0.3 if labelled or headed else 1.0)
            / 2,
            in_title=page.title_share(node.text),
            is_subject=node is subject,
            is_heading=heading_level(node),
            in_head=in_head(node),
            is_link=_is_link(node),
            far_from_subject=0.0 if in_head(node) else math.log(1 + abs(node.index - subject.index) / 4) / 2,
            above_subject=node.index < subject.index and not in_head(node),
            brittle_path=min(best.cost, 4.0) / (4 if headed or self.surroundings(column).label else 2),
            labelled_path=labelled,
            looks_struck=any(map(_is_struck, islice(node.branch.upwards(), 2))),
            in_a_teaser=self._in_a_teaser(page, node, subject),
        )

    def _in_a_teaser(self, page: SamplePage, node: PageNode, subject: PageNode) -> bool:
        """Another value with the same label is built like it, and a link before each names another thing."""
        label = self._label(node)
        # The first and the last block often have a class of their own, so a label is the better sign.
        kin = (
            page.captioned[node.caption] if label and label in node.caption else page.kin[node.branch.family]
        )
        twins = [twin for twin in kin[:_MOST_TWINS] if twin is not node and self._label(twin) == label]
        for name in _links_before(page, node) if twins else ():
            block = _common_branch(name, node)
            # A link that most pages have may be the value's label, unless it has another.
            if block in subject.branch.upwards() or (not label and self.is_fixed(name.text)):
                continue
            others = (n for twin in twins for n in _links_before(page, twin) if n.text != name.text)
            if any(_tags(n) == _tags(name) and block not in n.branch.upwards() for n in others):
                return True
        return False

    def surroundings(self, column: NodeColumn) -> Surroundings:
        if column not in self._surroundings:
            cells = list(islice(column.cells.items(), GLANCE))
            shown = [self._label(nodes[0]) for _, nodes in cells]
            labels = Counter(map(plain, shown))
            markup = Counter(_markup(self.pages[number], nodes[0]) for number, nodes in cells)
            label, count = labels.most_common(1)[0]
            stems = Counter(stem(text) for text in labels.elements() if text)
            label = label if 2 * count >= len(cells) else ""
            self._surroundings[column] = Surroundings(
                label,
                next((collapse(text).strip(" :：") for text in shown if label and plain(text) == label), ""),
                section(cells[0][1][0]),
                markup.most_common(1)[0][0],
                (stems.total() - max(stems.values(), default=0)) / len(cells),
            )
        return self._surroundings[column]

    def _label(self, node: PageNode) -> str:
        own, colon, rest = node.text.partition(":")
        if colon and rest.strip() and len(own.split()) in (1, 2, 3) and not rest.startswith("/"):
            return own
        if node.caption.startswith(("(", "[")):
            # A remark on what came before, as in "Ada Falk (author)".
            return ""
        if self.is_fixed(node.caption) or node.caption.endswith(":"):
            return node.caption
        beside = [label.text for branch in islice(node.branch.upwards(), 2) for label in branch.labels]
        above = [label.text for label in _labels_above(node)[:2] if label.text.endswith(":")]
        return _column_header(node) or next(chain(filter(self.is_fixed, beside), above), "")


def _is_link(node: PageNode) -> bool:
    return any(branch.tag == "a" for branch in islice(node.branch.upwards(), 2))


def _links_before(page: SamplePage, node: PageNode) -> list[PageNode]:
    """The near ones that could name another thing."""
    before = page.nodes[max(node.index - _TEASER_TEXTS, 0) : node.index]
    return [n for n in before if _is_link(n) and n.branch.family != node.branch.family and len(n.text) > 3]


def _tags(node: PageNode) -> list[str]:
    return [branch.tag for branch in node.branch.upwards()]


def _common_branch(one: PageNode, other: PageNode) -> Branch:
    above = set(one.branch.upwards())
    return next(branch for branch in other.branch.upwards() if branch in above)


def _column_header(node: PageNode) -> str:
    """The cell above, in a table whose first row holds the labels."""
    cell = next((branch for branch in islice(node.branch.upwards(), 3) if branch.tag == "td"), None)
    above = f"string((ancestor::table[1]//tr)[1][not(td)]/th[{cell.position}])" if cell else ""
    return str(cell.element.xpath(above)) if cell else ""


def _labels_above(node: PageNode) -> list[Label]:
    above = [node.labels, *(branch.labels for branch in islice(node.branch.upwards(), 6))]
    return [label for labels in above for label in labels[:1]]


def section(node: PageNode) -> str:
    return plain(" ".join(label.text for label in _labels_above(node)[:3]))


def _is_struck(branch: Branch) -> bool:
    looks = branch.hooks.get("class", "").lower()
    return "strike" in looks or "line-through" in looks


def _markup(page: SamplePage, node: PageNode) -> str:
    hooks = [value for branch in islice(node.branch.upwards(), 3) for value in branch.hooks.values()]
    return plain(readable(" ".join([*hooks, *page.markup_names.get(plain(node.text), ())])))
