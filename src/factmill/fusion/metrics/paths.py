"""Sieve's path language: from a graph, over what is stated about it, to the indicators of its quality."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from factmill.fusion.metrics.indicators import moment, number
from factmill.fusion.metrics.names import resolve

_NAME = r"<[^<>\s]*>|[^\s/\\\[\]<>=!]+"
_VARIABLE = re.compile(r"\s*\?\w+")
_MOVE = re.compile(rf"\s*([/\\])\s*({_NAME})")
_FILTER = re.compile(rf"""\s*\[\s*({_NAME})\s*(!=|<=|>=|=|<|>)\s*("[^"]*"|'[^']*'|[^\s\]]+)\s*\]""")
_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_LANGUAGE = "@lang"


class Node(NamedTuple):
    text: str
    """An IRI, a blank node or a lexical form."""
    language: str = ""


class Statements(Protocol):
    def objects(self, subject: Node, predicate: str) -> Iterable[Node]: ...

    def subjects(self, predicate: str, value: Node) -> Iterable[Node]: ...


@dataclass(frozen=True)
class PathMove:
    predicate: str
    backward: bool = False

    def take(self, node: Node, statements: Statements) -> Iterable[Node]:
        if self.backward:
            return statements.subjects(self.predicate, node)
        return statements.objects(node, self.predicate)


@dataclass(frozen=True)
class PathFilter:
    predicate: str
    comparison: str
    spellings: tuple[str, ...]
    """The value as written, and the IRI if it can be read as a name."""

    def take(self, node: Node, statements: Statements) -> Iterable[Node]:
        if self.predicate == _LANGUAGE:
            texts = [node.language.lower()]
        else:
            texts = [value.text for value in statements.objects(node, self.predicate)]
        return [node] if any(map(self._holds, texts)) else []

    def _holds(self, text: str) -> bool:
        if self.comparison not in _ORDER:
            return (text in self.spellings) == (self.comparison == "=")
        compare, bound = _ORDER[self.comparison], self.spellings[0]
        for read in (number, moment):
            if (left := read(text)) is not None and (right := read(bound)) is not None:
                return compare(left, right)
        return number(bound) is None and moment(bound) is None and compare(text, bound)


@dataclass(frozen=True)
class IndicatorPath:
    steps: tuple[PathMove | PathFilter, ...]

    @property
    def predicates(self) -> set[str]:
        return {step.predicate for step in self.steps} - {_LANGUAGE}

    def follow(self, graph: str, statements: Statements) -> list[str]:
        """The distinct texts at the end of the path, sorted."""
        nodes = {Node(graph)}
        for step in self.steps:
            nodes = {reached for node in nodes for reached in step.take(node, statements)}
        return sorted({node.text for node in nodes})


def parse_path(text: str, prefixes: Mapping[str, str]) -> IndicatorPath:
    """Raises ValueError with the fix."""
    start = _VARIABLE.match(text)
    if not start:
        raise ValueError(f"the path {text!r} must start with a variable, as in ?GRAPH/ldif:lastUpdate")
    steps: list[PathMove | PathFilter] = []
    at = start.end()
    while text[at:].strip():
        if found := _MOVE.match(text, at):
            steps.append(PathMove(resolve(found[2], prefixes), backward=found[1] == "\\"))
        elif found := _FILTER.match(text, at):
            steps.append(_filter(found[1], found[2], found[3], prefixes))
        else:
            raise ValueError(f"cannot read {text[at:]!r} in a path: a step is /p, \\p or [p = value]")
        at = found.end()
    return IndicatorPath(tuple(steps))


def _filter(name: str, comparison: str, value: str, prefixes: Mapping[str, str]) -> PathFilter:
    quoted = value[0] in "\"'"
    value = value[1:-1] if quoted else value
    if name == _LANGUAGE:
        return PathFilter(name, comparison, (value.lower(),))
    try:
        spellings = (value,) if quoted else (value, resolve(value, prefixes))
    except ValueError:
        spellings = (value,)
    return PathFilter(resolve(name, prefixes), comparison, spellings)
