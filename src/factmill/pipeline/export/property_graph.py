"""Nodes and edges as CSV with the headers of Neo4j's importer, which other graph databases load by position.

Current values are a node's properties. Any other value is a node of its own, so that its edge has its time.
"""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from factmill.kb import roles
from factmill.model import values
from factmill.model.claim import Fact
from factmill.model.errors import UsageError
from factmill.model.iri import local_name, mint
from factmill.model.values.units import UNITS
from factmill.model.vocab import XSD_BOOLEAN, XSD_INTEGER
from factmill.pipeline.export.content import Export
from factmill.pipeline.export.format import OutputFormat
from factmill.store.files import Location
from factmill.store.output import open_output
from factmill.store.sorting import batched, sorted_distinct
from factmill.store.triples import plain_form

_NODE_HEADER = ("id:ID", ":LABEL", "name", "value", "unit")
_EDGE_HEADER = (
    ":START_ID",
    ":END_ID",
    ":TYPE",
    "property",
    "time",
    "current:boolean",
    "confidence:double",
    "status",
    "sources",
)
_BREAK = re.compile(r"[\r\n]+")
_BATCH = 5_000


class _Column(NamedTuple):
    predicate: str
    language: str
    is_time: bool = False
    """It says when the value beside it held."""


class _Graph:
    def __init__(self, export: Export) -> None:
        if export.claims or export.changes:
            raise UsageError("nodes and edges are for facts to load: drop --claims and --changes")
        self._export = export

    def facts(self) -> Iterator[tuple[Fact, Fact | None, bool]]:
        """Each with the form that it has as a node's property or label, if any, and whether it is current."""
        for fact, current in self._export.dated_facts():
            inside = fact.datatype or (fact.predicate in roles.TYPES and not fact.scope)
            yield fact, plain_form(fact, self._export.units, current=current) if inside else None, current

    def target(self, fact: Fact) -> str:
        return mint(self._export.base, "fact", fact.id) if fact.datatype else fact.object

    def names(self, iris: Iterable[str]) -> dict[str, str]:
        """Of properties and classes: a word that needs no quoting in a query, different for each."""
        listed = sorted(iris)
        labels = self._export.kb.display_names(listed) if self._export.kb else {}
        words = {iri: _word(labels.get(iri) or local_name(iri)) for iri in listed}
        return dict(zip(listed, _distinct(words.values()), strict=True))


class NodesFormat(OutputFormat):
    endings = (".nodes.csv",)
    unit = "nodes"

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        graph = _Graph(export)
        kinds: dict[_Column, set[str]] = defaultdict(set)
        classes = set()
        for _, plain, _ in graph.facts():
            if plain and not plain.datatype:
                classes.add(plain.object)
            elif plain:
                kinds[_Column(plain.predicate, plain.language)].add(_kind(plain))
                if plain.scope:
                    kinds[_Column(plain.predicate, plain.language, True)].add("")
        # A column with several values anywhere is text, so the header needs a pass over the rows.
        for _, cells in groupby(sorted_distinct(_cells(graph)), itemgetter(0)):
            for column, count in Counter(
                _Column(*cell[2:5]) for cell in cells if cell[1] == "property"
            ).items():
                if count > 1:
                    kinds[column].add("")
        columns = sorted(kinds)
        header = [*_NODE_HEADER, *_headers(graph, export, columns, kinds)]
        return _write_csv(header, _nodes(graph, export, columns, graph.names(classes)), output)


class EdgesFormat(OutputFormat):
    endings = (".edges.csv",)
    unit = "edges"

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        graph = _Graph(export)
        names = graph.names({fact.predicate for fact in export.facts()})
        rows = (
            (
                *(
                    fact.subject,
                    graph.target(fact),
                    names[fact.predicate].upper(),
                    fact.predicate,
                    fact.scope,
                ),
                *(str(current).lower(), f"{fact.confidence:.4f}", fact.status),
                " | ".join(sorted({claim.source for claim in fact.supporters})),
            )
            for fact, plain, current in graph.facts()
            if not plain
        )
        return _write_csv(_EDGE_HEADER, sorted_distinct(rows), output)


_Cell = tuple[str, str, str, str, bool, str, str]
"""A node, what the cell is to it, the fields of a column, a key that orders its values, and its text."""


def _cells(graph: _Graph) -> Iterator[_Cell]:
    for fact, plain, _ in graph.facts():
        if plain and plain.datatype:
            order = f"{plain.object} {plain.scope}"
            yield fact.subject, "property", fact.predicate, fact.language, False, order, _text(plain)
            if fact.scope:
                yield fact.subject, "property", fact.predicate, fact.language, True, order, fact.scope
        elif plain:
            yield fact.subject, "class", "", "", False, "", fact.object
        else:
            yield fact.subject, "", "", "", False, "", ""
            yield (
                graph.target(fact),
                "value" * bool(fact.datatype),
                "",
                "",
                False,
                fact.unit,
                fact.object * bool(fact.datatype),
            )


def _nodes(
    graph: _Graph, export: Export, columns: Sequence[_Column], classes: dict[str, str]
) -> Iterator[list[str]]:
    nodes = ((iri, list(cells)) for iri, cells in groupby(sorted_distinct(_cells(graph)), itemgetter(0)))
    for batch in batched(nodes, _BATCH):
        known = export.kb.labels([iri for iri, _ in batch]) if export.kb else {}
        for iri, cells in batch:
            texts: dict[_Column, list[str]] = defaultdict(list)
            labels, value, unit = ["Entity"], "", ""
            for _, role, predicate, language, is_time, order, text in cells:
                if role == "property":
                    texts[_Column(predicate, language, is_time)].append(text)
                elif role == "class":
                    labels.append(classes[text][:1].upper() + classes[text][1:])
                elif role == "value":
                    labels, value, unit = ["Value"], text, _symbol(order)
            own = sorted((c for c in texts if c.predicate in roles.LABELS and not c.is_time), key=_name_rank)
            name = known.get(iri) or (texts[own[0]][0] if own else "")
            yield [iri, ";".join(labels), name, value, unit, *(" | ".join(texts.get(c, ())) for c in columns)]


def _name_rank(column: _Column) -> tuple[int, bool, str]:
    return roles.LABELS.index(column.predicate), column.language not in ("", "en"), column.language


def _headers(
    graph: _Graph, export: Export, columns: Sequence[_Column], kinds: dict[_Column, set[str]]
) -> list[str]:
    names = graph.names({column.predicate for column in columns})
    units = {predicate: _symbol(unit) for predicate, unit in export.units.items()}
    ends = ["time" if c.is_time else units.get(c.predicate, "") for c in columns]
    words = [_word(f"{names[c.predicate]} {c.language} {end}") for c, end in zip(columns, ends, strict=True)]
    types = [
        ":double" if kinds[c] == {":long", ":double"} else "" if len(kinds[c]) > 1 else min(kinds[c])
        for c in columns
    ]
    taken = [name.partition(":")[0] for name in _NODE_HEADER]
    return [word + kind for word, kind in zip(_distinct(words, taken), types, strict=True)]


def _kind(fact: Fact) -> str:
    match values.value_of(fact):
        case values.Boolean():
            return ":boolean"
        case values.Number(amount, unit) if values.kind_of(fact.datatype) == "number" and (
            fact.unit or not unit
        ):
            return ":long" if re.fullmatch(r"[+\-]?\d+", fact.object) and abs(amount) < 2**63 else ":double"
    return ""


def _text(fact: Fact) -> str:
    """A number whose datatype is its unit takes that along."""
    if fact.datatype == XSD_BOOLEAN:
        return {"1": "true", "0": "false"}.get(fact.object, fact.object)
    if fact.datatype in UNITS:
        return f"{fact.object} {_symbol(fact.datatype)}"
    return fact.object.removeprefix("+") if fact.datatype == XSD_INTEGER else fact.object


def _symbol(unit: str) -> str:
    symbol = UNITS[unit].symbol if unit in UNITS else ""
    return symbol if symbol.isalnum() else local_name(UNITS[unit].iri if unit in UNITS else unit)


def _word(text: str) -> str:
    word = "_".join(re.findall(r"[^\W_]+", text))
    return word if word[:1].isalpha() else f"x{word}"


def _distinct(words: Iterable[str], taken: Iterable[str] = ()) -> Iterator[str]:
    used = set(taken)
    for word in words:
        unique, number = word, 1
        while unique.lower() in used:
            number += 1
            unique = f"{word}_{number}"
        used.add(unique.lower())
        yield unique


def _write_csv(header: Sequence[str], rows: Iterable[Sequence[str]], output: Location | None) -> int:
    """Importers refuse a line break inside a field unless they are told to expect one."""
    count = 0
    with open_output(output) as write:
        write(_lines([header]))
        for batch in batched(rows, _BATCH):
            write(_lines(batch))
            count += len(batch)
    return count


def _lines(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_BREAK.sub(" ", cell) for cell in row] for row in rows)
    return text.getvalue().encode()
