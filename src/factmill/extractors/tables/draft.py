"""Writing rules: a draft for a set of pages, or one more rule for a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import msgspec
import tomli_w

from factmill.extractors.tables.columns import guess_datatype
from factmill.extractors.tables.patterns import fold
from factmill.extractors.tables.report import example_values
from factmill.extractors.tables.rules import FORMAT_VERSION, ColumnRule, parse_rules
from factmill.extractors.tables.suggest import SUBJECT, SURE_FROM, Suggester, Suggestion, best_first
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.iri import compact
from factmill.model.vocab import RDFS_LABEL
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import Column, Table

_EXAMPLES = 3
_HEAD = f"format = {FORMAT_VERSION}\n"
_ADVICE = """\
# Headers, the most frequent first. Check each property, and fill in those you want:
# a column whose property is "" is left unmapped.
"""


class Sighting(msgspec.Struct):
    """One column of one table."""

    path: tuple[str, ...]
    page: str
    datatype: str
    examples: list[str]
    suggestions: list[Suggestion]


def sightings(suggester: Suggester, document: Document, context: Context) -> Iterator[Sighting]:
    for table in read_tables(document, context):
        if not table.is_data:
            continue
        suggestions = suggester.suggest(table, document.title, document.lang)
        for index, column in enumerate(table.columns):
            examples = list(islice(dict.fromkeys(example_values(table, index)), _EXAMPLES))
            if examples and _as_pattern(column.header):
                datatype = column_datatype(table, index, document.lang)
                yield Sighting(column.path, document.id, datatype, examples, suggestions[index])


def column_datatype(table: Table, index: int, lang: str = "") -> str:
    """The datatype that `table.columns[index]` looks like, as a rule names it; "" if there is no telling."""
    cells = [cell for row in table.rows[:200] if (cell := row.cells[index])]
    return guess_datatype(cells, table.columns[index], lang)


def draft(seen: Iterable[Sighting]) -> str:
    """A rules file that works as it is, with the suggestions that are sure filled in."""
    groups: dict[tuple[str, ...], list[Sighting]] = {}
    for sighting in seen:
        groups.setdefault(tuple(map(fold, sighting.path[-2:])), []).append(sighting)
    ordered = sorted(groups.values(), key=len, reverse=True)
    return "\n".join([_ADVICE + _HEAD, *map(_drafted, ordered)])


def _drafted(group: Sequence[Sighting]) -> str:
    suggestions = best_first(suggestion for sighting in group for suggestion in sighting.suggestions)
    # A rule serves every table with this header, so what one of many suggests is not enough.
    votes = Counter(s.suggestions[0].property for s in group if s.suggestions and _is_sure(s.suggestions[0]))
    property = next((iri for iri, count in votes.most_common(1) if count >= len(group) / 2), "")
    datatypes = {sighting.datatype for sighting in group}
    datatype = datatypes.pop() if len(datatypes) == 1 and property != RDFS_LABEL else ""
    datatype = "decimal" if datatypes == {"integer", "decimal"} else datatype
    examples = islice(dict.fromkeys(text for sighting in group for text in sighting.examples), _EXAMPLES)
    pages = len({sighting.page for sighting in group})
    comments = [
        f"{_counted(len(group), 'column')} on {_counted(pages, 'page')}, such as {group[0].page}",
        f"Examples: {' | '.join(examples)}",
        *(f"Suggestion: {compact(s.property)} ({s.reason})" for s in suggestions),
    ]
    rule = column_rule(Column(0, group[0].path), property, datatype)
    if sum(SUBJECT in sighting.suggestions for sighting in group) > len(group) / 2:
        rule = ColumnRule(header=rule.header, parent=rule.parent, role="subject")
    return _toml(rule, comments)


def _is_sure(suggestion: Suggestion) -> bool:
    return suggestion.score >= SURE_FROM


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _as_pattern(header: str) -> str:
    """A star at the end of a header is a footnote mark, and must not become a wildcard."""
    return header.rstrip("* ")


def column_rule(column: Column, property: str, datatype: str = "") -> ColumnRule:
    """The rule that maps this column and its like. `property` is an IRI or a prefixed name."""
    parents = [_as_pattern(text) for text in column.path[-2:-1]]
    header = _as_pattern(column.header)
    return ColumnRule(
        header=header, parent="".join(parents) or [], property=compact(property), datatype=datatype
    )


def add_rule(text: str, rule: ColumnRule) -> str:
    """The text of a rules file, or "", with one more rule. Raises `FactmillError` if the rule is wrong."""
    added = f"{text.rstrip() or _HEAD.rstrip()}\n\n{_toml(rule)}"
    parse_rules(added)
    return added


def _toml(rule: ColumnRule, comments: Iterable[str] = ()) -> str:
    first = {"header": rule.header} | ({"property": rule.property} if rule.role == "value" else {})
    fields = first | msgspec.to_builtins(rule)
    # A page's own text must not be able to end the comment that quotes it.
    lines = ("".join(c if c.isprintable() else " " for c in comment) for comment in comments)
    body = tomli_w.dumps({"column": fields}).replace("[column]", "[[column]]", 1)
    return "".join(f"# {line}\n" for line in lines) + body
