"""Every way to name the same place on all pages of a template.

Each node proposes routes to itself: from an ancestor's id or class, from a label, or from the root. The
nodes that share a route form a column. A route that finds several nodes on a page is narrowed by position.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from factmill.extractors.sites.nodes import Branch, Label, PageNode, stem

HOOK_DEPTH = 4
LABEL_DEPTH = 4
LONGEST_ROUTE = 40
LONGEST_LIST = 40
POSITION_COST = 1.0

_NOT_BLANK = "[normalize-space()]"
_OWN_LABEL = re.compile(r"[^\W\d][^:：\d]{0,30}[:：](?=\s*[^\s/])")
_HOOK_COSTS = {"itemprop": 0.0, "property": 0.1, "id": 0.2, "data-testid": 0.2, "class": 0.4}

Cells = dict[int, list[PageNode]]
"""The nodes of each page that has any, by the page's number."""


class Route(NamedTuple):
    start: str
    steps: tuple[str, ...]
    """The tags from `start` down to the node's element."""
    end: str
    cost: float
    """How likely it is to break on other pages. Only the order matters."""
    labelled: bool = False
    doubtful: bool = False
    """Its label is built like its value, so it may be a value too."""


class Spelling(NamedTuple):
    cost: float
    xpath: str
    labelled: bool
    positional: bool


@dataclass(eq=False)
class NodeColumn:
    cells: Cells
    spellings: list[Spelling] = field(default_factory=list)
    """The XPaths that select just these nodes, the sturdiest first."""

    @property
    def first(self) -> PageNode:
        return next(iter(self.cells.values()))[0]

    @property
    def cost(self) -> float:
        return self.spellings[0].cost


def find_columns(pages: Sequence[list[PageNode]], least: int) -> list[NodeColumn]:
    """The distinct columns that are on at least so many pages."""
    routes: dict[Route, Cells] = defaultdict(lambda: defaultdict(list))
    wordings = _Wordings(pages)
    for number, nodes in enumerate(pages):
        for node in nodes:
            for route in _routes(node, wordings):
                routes[route][number].append(node)
    columns: dict[tuple[PageNode, ...], NodeColumn] = {}
    for route, cells in routes.items():
        if len(cells) < least:
            continue
        if route.doubtful and (missing := 1 - len(cells) / len(pages)):
            route = route._replace(cost=route.cost + min(4 * missing, 1.5), labelled=missing < 0.25)
        for spelling, narrowed in _narrowings(route, cells):
            if len(narrowed) >= least and sum(map(len, narrowed.values())) <= LONGEST_LIST * len(narrowed):
                members = tuple(node for nodes in narrowed.values() for node in nodes)
                columns.setdefault(members, NodeColumn(dict(narrowed))).spellings.append(spelling)
    for column in columns.values():
        column.spellings.sort()
    return list(columns.values())


@lru_cache(maxsize=8192)
def quoted(text: str) -> str:
    """Any text as an XPath string."""
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + text.replace("'", "', \"'\", '") + "')"


class _Wordings(dict[str, str]):
    """The XPath test for each label. It takes in the label's other wordings: `Author:` and `Authors:`."""

    def __init__(self, pages: Sequence[list[PageNode]]) -> None:
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        for caption in {node.caption for nodes in pages for node in nodes}:
            self._by_stem[stem(caption)].add(caption)

    def __missing__(self, text: str) -> str:
        wordings = sorted({text, *self._by_stem.get(stem(text), ())})
        test = self[text] = " or ".join(f"normalize-space()={quoted(each)}" for each in wordings)
        return test

    def after(self, label: Label) -> str:
        step = f"{label.tag}[@class={quoted(label.class_)}]" if label.class_ else label.tag
        return f"[preceding-sibling::{step}[1][{self[label.text]}]]"


def _routes(node: PageNode, wordings: _Wordings) -> set[Route]:
    chain = list(islice(node.branch.upwards(), LONGEST_ROUTE))
    tags = tuple(branch.tag for branch in reversed(chain))
    end = "/@content" if node.is_attribute else "/text()" if node.step else ""
    routes = set(_hook_routes(chain, tags, end))
    if not node.is_attribute:
        routes.update(
            _label_routes(node, chain, tags, wordings)
            if node.step
            else _element_routes(chain, tags, wordings)
        )
        if chain[-1].parent is None:
            routes.add(Route("/html", tags[1:], end, 0.5 + 0.3 * (len(tags) - 1)))
    return routes


def _below(tags: tuple[str, ...], depth: int) -> tuple[str, ...]:
    return tags[len(tags) - depth :]


def _hook_routes(chain: list[Branch], tags: tuple[str, ...], end: str) -> Iterator[Route]:
    nearest: list[tuple[str, int, float]] = []
    ids = 0
    for depth, branch in enumerate(chain):
        if not branch.hooks:
            continue
        if depth < HOOK_DEPTH or not nearest or ("id" in branch.hooks and not ids):
            for step, cost in _hook_steps(branch.tag, tuple(branch.hooks.items())):
                yield Route("//" + step, _below(tags, depth), end, cost + 0.15 * depth)
        own = _hook_steps(branch.tag, tuple(branch.hooks.items()))[0]
        if nearest and (len(nearest) == 1 or ("id" in branch.hooks and ids < 2)):
            step, below, cost = nearest[0]
            yield Route(f"//{own[0]}//{step}", _below(tags, below), end, cost + 0.15 * below + 0.3)
        nearest.append((own[0], depth, own[1]))
        ids += "id" in branch.hooks


@lru_cache(maxsize=8192)
def _hook_steps(tag: str, hooks: tuple[tuple[str, str], ...]) -> list[tuple[str, float]]:
    """Steps that name an element by its attributes, the best first. Digits hint at a generated name."""
    steps = []
    for name, value in hooks:
        cost = _HOOK_COSTS.get(name, 0.5) + (0.8 if any(map(str.isdigit, value)) else 0.0)
        steps.append((f"{tag}[@{name}={quoted(value)}]", cost))
        if name == "class" and len(words := value.split()) > 1:
            steps += [
                (f"{tag}[contains(@class, {quoted(word)})]", 0.7) for word in words[:2] if word.isascii()
            ]
    return sorted(steps, key=lambda step: step[1])


def _label_routes(
    node: PageNode, chain: list[Branch], tags: tuple[str, ...], wordings: _Wordings
) -> Iterator[Route]:
    if own := _OWN_LABEL.match(node.text):
        test = f"[starts-with(normalize-space(), {quoted(own[0])})]"
        yield Route("/", tags[-1:], f"/text(){test}", 0.1, True)
    if node.caption:
        start = f"//text()[{wordings[node.caption]}]"
        end = f"/following::text(){_NOT_BLANK}[{node.distance}]"
        yield Route(start, (), end, _label_cost(node.caption) + 0.35, True, not _has_colon(node.caption))
    for label in node.labels:
        yield Route(f"//{tags[-1]}", (), f"/text(){wordings.after(label)}", _label_cost(label.text), True)
    for depth, branch in enumerate(chain[:LABEL_DEPTH]):
        for label in branch.labels:
            start, cost = f"//{branch.tag}{wordings.after(label)}", _label_cost(label.text)
            doubtful = label.tag == branch.tag and not _has_colon(label.text)
            yield Route(start, (), "//text()", cost + 0.1, True, doubtful)
            yield Route(start, _below(tags, depth), "/text()", cost + 0.15 * depth, True, doubtful)
        for header in branch.headers:
            start = f"//{branch.tag}[not(@class={quoted(header.class_)})]{wordings.after(header)}"
            cost = _label_cost(header.text) + 0.2 + 0.1 * depth
            yield Route(start, _below(tags, depth), "/text()", cost, True, not _has_colon(header.text))


def _element_routes(chain: list[Branch], tags: tuple[str, ...], wordings: _Wordings) -> Iterator[Route]:
    """From a label to an element that is read whole."""
    for depth, branch in enumerate(chain[:LABEL_DEPTH]):
        for label in branch.labels:
            start, cost = f"//{branch.tag}{wordings.after(label)}", _label_cost(label.text) + 0.15 * depth
            yield Route(
                start,
                _below(tags, depth),
                "",
                cost,
                True,
                label.tag == branch.tag and not _has_colon(label.text),
            )


def _has_colon(text: str) -> bool:
    return text.rstrip().endswith((":", "："))


@lru_cache(maxsize=8192)
def _label_cost(text: str) -> float:
    """A text with a colon is surely a label. Another may be a value that happens not to vary."""
    if _has_colon(text):
        return 0.05
    return 0.4 + 0.2 * max(len(stem(text).split()) - 2, 0) + (0.0 if text[0].isalpha() else 0.6)


def _narrowings(route: Route, cells: Cells) -> Iterator[tuple[Spelling, Cells]]:
    whole = _spell(route, {})
    yield whole, cells
    if all(len(nodes) == 1 for nodes in cells.values()):
        return
    # Punctuation between values is not a node, but XPath counts it.
    listed = whole.xpath + (_NOT_BLANK if whole.xpath.endswith("text()") else "")
    for place, index in (("1", 0), ("last()", -1)):
        # What comes first after a label stays first when others are added.
        steady = route.labelled and index == 0
        cost = whole.cost + (0.15 if steady else 0.6 if index == 0 else 1.2)
        one = {number: [nodes[index]] for number, nodes in cells.items()}
        yield Spelling(cost, f"({listed})[{place}]", route.labelled, not steady), one
    yield from _by_position(route, cells)


def _by_position(route: Route, cells: Cells) -> Iterator[tuple[Spelling, Cells]]:
    """Fix the position at every level where it varies, or at all but one, which leaves a list."""
    depth = len(route.steps)
    places = {node: _positions(node, depth) for nodes in cells.values() for node in nodes}
    levels = range(depth + (route.end == "/text()"))
    varying = [level for level in levels if len({place[level] for place in places.values()}) > 1]
    choices = [varying] + [[level for level in varying if level != free] for free in varying[-3:]]
    for fixed in filter(None, choices):
        groups: dict[tuple[int, ...], Cells] = defaultdict(lambda: defaultdict(list))
        for number, nodes in cells.items():
            for node in nodes:
                place = places[node]
                groups[tuple(place[level] for level in fixed)][number].append(node)
        for positions, group in groups.items():
            yield _spell(route, dict(zip(fixed, positions, strict=True))), group


def _positions(node: PageNode, depth: int) -> list[int]:
    return [node.rank, *(branch.position for branch in islice(node.branch.upwards(), depth))][::-1]


def _spell(route: Route, positions: dict[int, int]) -> Spelling:
    steps = (
        f"/{tag}[{positions[level]}]" if level in positions else f"/{tag}"
        for level, tag in enumerate(route.steps)
    )
    rank = positions.get(len(route.steps))
    xpath = route.start + "".join(steps) + route.end + (f"{_NOT_BLANK}[{rank}]" if rank else "")
    cost = route.cost + 0.5 * (route.labelled and bool(positions))
    cost += sum(POSITION_COST * (0.5 if place == 1 else 1) for place in positions.values())
    return Spelling(round(cost, 2), xpath, route.labelled and not positions, bool(positions))
