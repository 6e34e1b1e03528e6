"""Everything about each entity, brought together by one sort."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from msgspec import Struct, convert

from factmill.kb import roles
from factmill.kb.backend import Shape, Standing, StoredFact
from factmill.kb.building.workspace import Workspace

MAX_BACKLINKS = 1000
_REGION_DEPTH = 3
_SLICE = 50_000


class _Row(IntEnum):
    """Rows that are not facts. They take negative numbers in the place of a shape's."""

    ALIAS = -1
    BACKLINK = -2
    ANCHOR = -3
    POPULATION_OF_PARTS = -4
    HAS_MEMBERS = -5
    MORE_BACKLINKS = -6


class EntityRows(Struct, gc=False):
    iri: str
    facts: list[StoredFact] = []
    aliases: list[str] = []
    anchors: list[tuple[str, int]] = []
    backlinks: list[str] = []
    in_links: int = 0
    object_of: dict[str, int] = {}
    """The properties that point to it."""
    population_of_parts: float | None = None
    has_members: bool = False


def gather(workspace: Workspace) -> tuple[list[Shape], Iterator[pa.Table]]:
    """The shapes, and the sorted rows in slices that `entity_rows` reads."""
    workspace.save("resolved", _RESOLVED, identity=roles.IDENTITY, added=int(Standing.ADDED))
    if workspace.has_rows(f"FROM claim WHERE standing = {Standing.ADDED}"):
        workspace.save("resolved", _WITHOUT_KNOWN, gold=int(Standing.GOLD), added=int(Standing.ADDED))
    workspace.save("shape", _SHAPES)
    shapes = convert(list(workspace.rows("SELECT * EXCLUDE (id) FROM shape ORDER BY id")), list[Shape])
    _sum_populations(workspace, sorted({s.predicate for s in shapes if roles.is_population(s.predicate)}))
    workspace.save("link", _LINKS, not_links=roles.NOT_LINKS)
    workspace.save("to_hub", _TO_HUBS)
    return shapes, _whole_entities(workspace.batches(_ROWS, _SLICE, types=roles.TYPES))


def _whole_entities(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Each batch gives up its last entity's rows to the next, which may hold more of them."""
    pending = None
    for batch in batches:
        rows = pa.table(batch)
        if pending:
            subjects = pending.column(0)
            last = subjects.index(subjects[-1]).as_py()
            yield pending.slice(0, last)
            rows = pa.concat_tables([pending.slice(last), rows]).combine_chunks()
        pending = rows
    if pending:
        yield pending


def entity_rows(rows: pa.Table) -> Iterator[EntityRows]:
    """One for each IRI, in order. One that is only pointed to has no facts."""
    tuples = zip(*(column.to_pylist() for column in rows.columns), strict=True)
    return (_rows_of(iri, group) for iri, group in groupby(tuples, itemgetter(0)))


def _sum_populations(workspace: Workspace, predicates: list[str]) -> None:
    """Gazetteers often give a population to towns but none to the regions that hold them."""
    workspace.save("population", _POPULATIONS, of=[*predicates, ""])
    workspace.save("part", _PARTS, of=roles.PARENTS)
    workspace.save("summed", "FROM population LIMIT 0")
    for _ in range(_REGION_DEPTH):
        workspace.save("summed", _SUMMED)


def _rows_of(iri: str, rows: Iterable[Any]) -> EntityRows:
    said = EntityRows(iri)
    facts = said.facts
    previous = None
    for _, shape, value, scope, given, source in rows:
        repeated = previous == (previous := (shape, value, scope, given))
        if shape < 0:
            if not repeated:
                _note(said, shape, value, scope)
            continue
        if not repeated:
            facts.append(StoredFact(shape, value, scope, given and tuple(given.split(" ", 1))))
        if source and (pair := tuple(source.split(" ", 1))[::-1]) not in facts[-1].sources[-1:]:
            facts[-1].sources += (pair,)
    return said


def _note(said: EntityRows, kind: int, value: str, detail: str) -> None:
    if kind == _Row.BACKLINK:
        said.object_of[detail] = said.object_of.get(detail, 0) + 1
        if value not in said.backlinks[-1:]:
            said.in_links += 1
            said.backlinks.append(value)
    elif kind == _Row.MORE_BACKLINKS:
        said.object_of[detail] = said.object_of.get(detail, 0) + int(value)
        said.in_links += int(value)
    elif kind == _Row.ANCHOR:
        said.anchors.append((value, int(detail)))
    elif kind == _Row.ALIAS:
        said.aliases.append(value)
    elif kind == _Row.POPULATION_OF_PARTS:
        said.population_of_parts = float(value)
    else:
        said.has_members = True


_RESOLVED = """
    SELECT *, CASE WHEN subject <> old OR object <> old_object THEN old || ' ' || old_object END AS given
    FROM (
        SELECT coalesce(s.canonical, c.subject) AS subject, predicate,
            CASE WHEN predicate NOT IN $identity THEN coalesce(o.canonical, c.object)
                WHEN c.object = s.canonical THEN c.subject ELSE c.object END AS object,
            datatype, language, unit, coalesce(precision, -1) AS precision, node, standing, scope,
            coalesce(s.redirect, false) AS redirect, c.subject AS old, c.object AS old_object,
            CASE WHEN standing = $added THEN graph || ' ' || source END AS origin
        FROM claim c LEFT JOIN alias s ON s.iri = c.subject
        LEFT JOIN alias o ON o.iri = CASE WHEN datatype = '' THEN c.object END)"""
_WITHOUT_KNOWN = """
    FROM resolved WHERE standing <> $added
    UNION ALL FROM (FROM resolved WHERE standing = $added) ANTI JOIN (FROM resolved WHERE standing = $gold)
        USING (subject, predicate, object, datatype, language, scope)"""
_SHAPE = "predicate, datatype, language, unit, precision, node, standing, redirect"
_SHAPES = f"""
    SELECT *, (row_number() OVER (ORDER BY {_SHAPE}) - 1)::INTEGER AS id
    FROM (SELECT DISTINCT {_SHAPE} FROM resolved)"""
_POPULATIONS = """
    SELECT subject AS iri, max(try_cast(object AS BIGINT))::HUGEINT AS people FROM resolved
    WHERE predicate IN $of GROUP BY subject HAVING people > 0"""
_PARTS = """
    SELECT DISTINCT subject AS iri, object AS whole FROM resolved ANTI JOIN population ON object = iri
    WHERE predicate IN $of AND datatype = '' AND EXISTS (FROM population)"""
_SUMMED = """
    SELECT whole AS iri, sum(people::HUGEINT) AS people
    FROM part JOIN (FROM population UNION ALL FROM summed) USING (iri) GROUP BY whole"""
_LINKS = """
    SELECT object, subject, predicate FROM resolved
    WHERE datatype = '' AND predicate NOT IN $not_links AND NOT redirect AND subject <> object"""
# Millions of entities may point to one country. Past the limit they are only counted.
_TO_HUBS = f"""
    SELECT *, row_number() OVER (PARTITION BY object ORDER BY subject, predicate) <= {MAX_BACKLINKS} AS listed
    FROM (SELECT DISTINCT * FROM link
        WHERE object IN (SELECT object FROM link GROUP BY object HAVING count(*) > {MAX_BACKLINKS}))"""
_ROWS = f"""
    SELECT subject, id, object, scope, given, origin FROM resolved JOIN shape USING ({_SHAPE})
    UNION ALL SELECT object, {_Row.BACKLINK}, subject, predicate, NULL, NULL FROM (
        FROM link ANTI JOIN (SELECT DISTINCT object FROM to_hub) USING (object)
        UNION ALL SELECT object, subject, predicate FROM to_hub WHERE listed)
    UNION ALL SELECT object, {_Row.MORE_BACKLINKS}, count(*)::TEXT, predicate, NULL, NULL FROM to_hub
        WHERE NOT listed GROUP BY object, predicate
    UNION ALL SELECT canonical, {_Row.ALIAS}, iri, '', NULL, NULL FROM alias WHERE iri <> canonical
    UNION ALL SELECT coalesce(canonical, iri) AS target, {_Row.ANCHOR}, text, sum(count)::TEXT, NULL, NULL
        FROM anchor LEFT JOIN alias USING (iri) GROUP BY target, text
    UNION ALL SELECT iri, {_Row.POPULATION_OF_PARTS}, people::TEXT, '', NULL, NULL FROM summed
    UNION ALL SELECT DISTINCT object, {_Row.HAS_MEMBERS}, '', '', NULL, NULL FROM resolved
        WHERE predicate IN $types AND datatype = ''
    ORDER BY ALL"""
