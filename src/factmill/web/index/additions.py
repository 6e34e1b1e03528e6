"""What the run added, as the index has it: new facts, new entities and changes, and ways to narrow them."""

from functools import lru_cache
from typing import Any, NamedTuple

from factmill.model.claim import NEW, Fact
from factmill.store.applied_decisions import Reader
from factmill.web.index.layout import key_of
from factmill.web.index.reading import Index

FACTS, ENTITIES, CHANGES = "facts", "entities", "changes"
# Labels and types come last, since they are better judged with their entity.
ORDERS = {
    "doubtful": "naming, confidence, number",
    "sure": "naming, confidence DESC, number",
    "subject": "subject, number",
}

_VIEWS = {
    FACTS: f"status = '{NEW}'",
    ENTITIES: f"status = '{NEW}' AND subject IN (SELECT entity FROM novel)",
    CHANGES: f"status <> '{NEW}'",
}
_CONDITIONS = {
    "class_iri": "subject IN (SELECT entity FROM member WHERE class = ?)",
    "property": "predicate = ?",
    "source": "number IN (SELECT number FROM stated WHERE source = ?)",
    "subject": "subject = ?",
}
_FACETS = {
    "class_iri": "JOIN member ON entity = subject JOIN term ON key = class",
    "property": "JOIN term ON key = predicate",
    "source": "JOIN stated USING (number) JOIN term ON key = source",
}
_OPTIONS = 200


class AdditionFilter(NamedTuple):
    """An empty field lets everything through."""

    view: str = FACTS
    class_iri: str = ""
    property: str = ""
    source: str = ""
    subject: str = ""
    group: int = 0
    """The key of a column, wrapper rule or phrase."""
    least: float = 0.0
    most: float = 1.0

    def where(self) -> tuple[str, list[Any]]:
        given = {sql: key_of(text) for name, sql in _CONDITIONS.items() if (text := getattr(self, name))}
        given |= {"reader = ?": self.group} if self.group else {}
        bounds = "confidence BETWEEN ? AND ?"
        return " AND ".join([_VIEWS[self.view], *given, bounds]), [*given.values(), self.least, self.most]

    def counted(self) -> str:
        return "count(DISTINCT subject)" if self.view == ENTITIES else "count(*)"


class ReadGroup(NamedTuple):
    """The facts whose first claim was read in one way."""

    key: int
    reader: Reader
    facts: int
    confidence: float


def group_key(extractor: str, source: str, predicate: str, rule: str) -> int:
    return key_of("\0".join((extractor, source, predicate, rule)))


class Additions:
    def __init__(self, index: Index) -> None:
        self._index = index
        # The index never changes, and counting a large run takes a pass over it.
        self._counted = lru_cache(maxsize=512)(index.rows)

    def count(self, chosen: AdditionFilter) -> int:
        """Of entities in their view, and otherwise of facts."""
        where, values = chosen.where()
        return int(self._counted(f"SELECT {chosen.counted()} FROM added WHERE {where}", *values)[0][0])

    def facts(
        self, chosen: AdditionFilter, limit: int, offset: int = 0, order: str = "doubtful"
    ) -> list[Fact]:
        where, values = chosen.where()
        query = f"SELECT number FROM added WHERE {where} ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
        return self._index.facts([number for (number,) in self._index.rows(query, *values, limit, offset)])

    def entities(
        self, chosen: AdditionFilter, limit: int, offset: int = 0, order: str = "doubtful"
    ) -> list[str]:
        where, values = chosen.where()
        query = f"""SELECT iri FROM (
                SELECT subject, max(confidence) AS confidence, min(number) AS number, 0 AS naming
                FROM added WHERE {where} GROUP BY subject
            ) JOIN entity ON key = subject ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"""
        return [iri for (iri,) in self._index.rows(query, *values, limit, offset)]

    def options(self, chosen: AdditionFilter, field: str) -> dict[str, int]:
        """The commonest values for one field of the filter, with what each would give."""
        where, values = chosen._replace(**{field: ""}).where()  # type: ignore[arg-type]
        query = f"""SELECT text, {chosen.counted()} FROM added {_FACETS[field]} WHERE {where}
            GROUP BY key ORDER BY 2 DESC, 1 LIMIT {_OPTIONS}"""
        return dict(self._counted(query, *values))

    def groups(self, chosen: AdditionFilter, limit: int, offset: int = 0) -> list[ReadGroup]:
        """Those with the most doubt in them first."""
        where, values = chosen.where()
        query = f"""SELECT r.*, facts, mean FROM (
                SELECT reader, count(*) AS facts, avg(confidence) AS mean FROM added
                WHERE {where} GROUP BY reader
            ) JOIN reader AS r ON key = reader ORDER BY facts * (1.05 - mean) DESC, key LIMIT ? OFFSET ?"""
        rows = self._counted(query, *values, limit, offset)
        return [ReadGroup(key, Reader(*reader), facts, mean) for key, *reader, facts, mean in rows]

    def count_groups(self, chosen: AdditionFilter) -> int:
        where, values = chosen.where()
        return int(self._counted(f"SELECT count(DISTINCT reader) FROM added WHERE {where}", *values)[0][0])
