"""Looking things up in the index."""

import sqlite3
import threading
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec import json

from factmill.model.claim import Fact
from factmill.model.document import DocumentInfo
from factmill.model.values.names import words
from factmill.store.parquet import to_structs
from factmill.web.index.layout import BLOCK, key_of, unpack
from factmill.web.terms import value_id

MOST_COUNTED = 1_000
"""Links to an entity are counted up to here: a class may have millions."""
_SEARCHED = 500


class IndexedEntity(NamedTuple):
    """An entity of the run."""

    iri: str
    label: str | None
    facts: int
    node: bool
    document: str | None
    locator: str | None


class GridEntry(NamedTuple):
    document: str
    key: str
    title: str
    caption: str
    headers: list[tuple[str, bool]]
    """Each with whether it is mapped."""
    rows: int


_ENTRY = """SELECT iri, (SELECT text FROM name WHERE entity = e.key ORDER BY rank LIMIT 1),
    facts, node, document, locator"""


class Index:
    """Thread-safe."""

    def __init__(self, path: Path) -> None:
        self._uri = path.absolute().as_uri() + "?mode=ro&immutable=1"
        self._own = threading.local()

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        if not hasattr(self._own, "db"):
            self._own.db = sqlite3.connect(self._uri, uri=True)
        return self._own.db.execute(query, parameters).fetchall()  # type: ignore[no-any-return]

    def _column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(query, *parameters)]

    @cached_property
    def totals(self) -> dict[str, int]:
        return dict(self.rows("SELECT * FROM total"))

    @cached_property
    def properties(self) -> list[str]:
        return self._column("SELECT iri FROM property")

    # Facts

    def facts(self, numbers: Sequence[int]) -> list[Fact]:
        """In the order asked for."""
        if not numbers:
            return []
        ordered = sorted(numbers)
        query = f"SELECT * FROM block WHERE number IN {_LIST}"
        stored = self.rows(query, _json({number // BLOCK for number in numbers}))
        blocks = {number: unpack(size, data) for number, size, data in stored}
        # Slices of neighbouring facts cost far less than `take` does on so many nested columns.
        runs = [
            [n for _, n in run]
            for _, run in groupby(enumerate(ordered), lambda p: (p[1] - p[0], p[1] // BLOCK))
        ]
        parts = [blocks[run[0] // BLOCK].slice(run[0] % BLOCK, len(run)) for run in runs]
        found = dict(zip(ordered, to_structs(pa.concat_batches(parts), Fact), strict=True))
        return [found[number] for number in numbers]

    def properties_of(self, subject: str) -> dict[str, int]:
        """With the number of values of each."""
        query = """SELECT iri, count(*) FROM fact JOIN property ON key = predicate
            WHERE subject = ? GROUP BY predicate"""
        return dict(self.rows(query, key_of(subject)))

    def first_facts(self, subject: str, predicates: Iterable[str], limit: int, offset: int = 0) -> list[Fact]:
        """Up to `limit` values of each property."""
        query = """SELECT f.number FROM json_each(?) AS p JOIN fact AS f ON f.number IN (
            SELECT number FROM fact WHERE subject = ? AND predicate = p.value
            ORDER BY rank, number LIMIT ? OFFSET ?) ORDER BY f.rank, f.number"""
        return self.facts(self._column(query, _keys(predicates), key_of(subject), limit, offset))

    def pointing_to(self, iri: str, limit: int, offset: int = 0) -> tuple[list[Fact], int]:
        """Some of the facts that have it as their value, and how many there are."""
        query = "SELECT number FROM fact WHERE target = ? ORDER BY node, number LIMIT ? OFFSET ?"
        (count,) = self._column(f"SELECT count(*) FROM ({query})", key_of(iri), MOST_COUNTED + offset, 0)
        return self.facts(self._column(query, key_of(iri), limit, offset)), count

    def holders(self, iri: str, among: Sequence[str]) -> set[str]:
        """Those of the subjects that point to it."""
        query = f"SELECT subject FROM fact INDEXED BY fact_subject WHERE subject IN {_LIST} AND target = ?"
        keys = set(self._column(query, _keys(among), key_of(iri)))
        return {subject for subject in among if key_of(subject) in keys}

    def samples(self, rule: str) -> list[Fact]:
        """A few that this rule of a wrapper gave."""
        return self.facts(self._column("SELECT DISTINCT number FROM sample WHERE rule = ?", rule))

    def conflicts(self, with_kb: bool, predicate: str, limit: int, offset: int) -> list[Fact]:
        """One fact of each dispute, those that most need a look first."""
        query = """SELECT number FROM conflict WHERE with_kb = ? AND (? OR predicate = ?)
            ORDER BY doubt, support, number LIMIT ? OFFSET ?"""
        return self.facts(self._column(query, with_kb, not predicate, key_of(predicate), limit, offset))

    def contested_properties(self, with_kb: bool) -> dict[str, int]:
        query = """SELECT iri, count(*) FROM conflict JOIN property ON key = predicate
            WHERE with_kb = ? GROUP BY iri ORDER BY 2 DESC, 1"""
        return dict(self.rows(query, with_kb))

    def find(self, subject: str, predicate: str, value: str = "") -> Fact | None:
        """By its `value_id`. Without one, the first."""
        offset = 0
        while facts := self.first_facts(subject, [predicate], _SEARCHED, offset):
            if found := [fact for fact in facts if value in ("", value_id(fact))]:
                return found[0]
            offset += _SEARCHED
        return None

    # Entities

    def entries(self, iris: Iterable[str]) -> dict[str, IndexedEntity]:
        rows = self.rows(f"{_ENTRY} FROM entity AS e WHERE key IN {_LIST}", _keys(iris))
        return {row[0]: IndexedEntity(*row) for row in rows}

    def best_known(self, limit: int) -> list[IndexedEntity]:
        query = f"{_ENTRY} FROM entity AS e WHERE NOT node ORDER BY facts DESC LIMIT ?"
        return [IndexedEntity(*row) for row in self.rows(query, limit)]

    def search(self, text: str, limit: int) -> list[tuple[IndexedEntity, bool]]:
        """Those with a name that has all the words, the last of which may be unfinished.

        Each comes with whether the name is just those words. Such come first.
        """
        if not (wanted := words(text)[:16]):
            return []
        query = f"""{_ENTRY}, n.text
            FROM (SELECT rowid, rank AS score FROM word WHERE word MATCH ? ORDER BY rank LIMIT ?) AS w
            JOIN name AS n ON n.rowid = w.rowid JOIN entity AS e ON e.key = n.entity ORDER BY w.score"""
        rows = self.rows(query, " ".join(f'"{word}"' for word in wanted) + "*", _SEARCHED + 2 * limit)
        exact = {row[0] for row in rows if words(row[-1]) == wanted}
        found = list(dict.fromkeys(IndexedEntity(*row[:-1]) for row in rows))
        found.sort(key=lambda entry: (entry.node, entry.iri not in exact, -entry.facts))
        return [(entry, entry.iri in exact and not entry.node) for entry in found[:limit]]

    def canonical(self, iri: str) -> str | None:
        """The subject that this one was merged into."""
        query = "SELECT e.iri FROM alias AS a JOIN entity AS e ON e.key = a.entity WHERE a.key = ?"
        return next(iter(self._column(query, key_of(iri))), None)

    def aliases(self, iri: str, limit: int) -> list[str]:
        return self._column("SELECT iri FROM alias WHERE entity = ? ORDER BY iri LIMIT ?", key_of(iri), limit)

    def merges(self, iris: Iterable[str], limit: int) -> list[dict[str, Any]]:
        """The merges of any of them, made or refused."""
        keys = _keys(iris)
        query = f"SELECT record FROM merge WHERE subject IN {_LIST} OR other IN {_LIST} LIMIT ?"
        return [json.decode(record) for record in self._column(query, keys, keys, limit)]

    # Documents

    def documents(self, keys: Iterable[str]) -> dict[str, DocumentInfo]:
        rows = self.rows(f"SELECT * FROM document WHERE key IN {_LIST}", _json(keys))
        return {key: json.decode(record, type=DocumentInfo) for key, record in rows}

    def excerpt(self, document: str, key: str) -> dict[str, Any] | None:
        found = self._column("SELECT content FROM excerpt WHERE document = ? AND key = ?", document, key)
        return json.decode(zlib.decompress(found[0])) if found else None

    def grids(self, text: str, show: str, limit: int, offset: int) -> list[GridEntry]:
        """The tables with all the words in their title or headers. `show` is mapped, unmapped or empty."""
        where, wanted = _grids_with(text, show)
        query = f"""SELECT document, key, title, caption, headers, rows FROM grid
            WHERE {where} ORDER BY title, rowid LIMIT ? OFFSET ?"""
        rows = self.rows(query, *wanted, limit, offset)
        return [GridEntry._make((*row[:4], json.decode(row[4]), row[5])) for row in rows]

    def count_grids(self, text: str, show: str) -> int:
        where, wanted = _grids_with(text, show)
        return int(self._column(f"SELECT count(*) FROM grid WHERE {where}", *wanted)[0])


def _grids_with(text: str, show: str) -> tuple[str, Sequence[str]]:
    conditions = [{"mapped": "mapped > 0", "unmapped": "mapped = 0"}.get(show, "true")]
    conditions += ["instr(folded, ?)"] * len(wanted := words(text)[:16])
    return " AND ".join(conditions), wanted


_LIST = "(SELECT value FROM json_each(?))"


def _json(values: Iterable[object]) -> str:
    return json.encode(list(values)).decode()


def _keys(iris: Iterable[str]) -> str:
    return _json(map(key_of, iris))
