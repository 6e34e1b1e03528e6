"""A knowledge base in one SQLite file, which any number of processes read at once."""

import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from factmill.kb.backend import TABLES
from factmill.model.errors import FactmillError
from factmill.store.files import Attachment

APPLICATION_ID = int.from_bytes(b"fmKB")
_ROW_BATCH = 500
_ROWS_A_STATEMENT = 100
_KEY_BATCH = 20_000
"""In bytes."""
_LAST = "\U0010ffff"


def is_kb_file(path: Path) -> bool:
    """By its header alone."""
    with path.open("rb") as stream:
        head = stream.read(72)
    return head.startswith(b"SQLite format 3\0") and int.from_bytes(head[68:]) == APPLICATION_ID


class SqliteBackend:
    def __init__(self, file: Attachment, location: str, info: bytes | None = None) -> None:
        self.file = file
        self.location = location
        self._info = info
        self._lock = threading.Lock()
        """Threads share the prepared statements, which must not run in two at once."""

    def __reduce__(self) -> tuple[Any, ...]:
        return SqliteBackend, (self.file, self.location, self.get("meta", ["info"])["info"])

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        # A knowledge base is replaced and never changed in place, so readers need no locks.
        uri = Path(os.fspath(self.file)).absolute().as_uri() + "?mode=ro&immutable=1"
        connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
        self._opened = os.stat(self.file)
        connection.execute("PRAGMA cache_size = -32000")
        info = connection.execute("SELECT value FROM meta WHERE key = 'info'").fetchone()
        if self._info is not None and info != (self._info,):
            raise FactmillError(f"{self.location} was replaced while it was in use: run the command again")
        return connection

    def _check_unchanged(self) -> None:
        """A file that is moved into its place does no harm, but one copied over it mixes two graphs."""
        with suppress(OSError):
            now, then = os.stat(self.file), self._opened
            differs = (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size)
            if differs and now.st_ino == then.st_ino:
                raise FactmillError(f"{self.location} changed while it was in use: run the command again")

    def _rows(self, query: str, *parameters: Any) -> Iterator[Any]:
        return chain.from_iterable(self._batches(query, parameters))

    def _batches(self, query: str, parameters: Sequence[Any]) -> Iterator[list[Any]]:
        try:
            with self._lock:
                cursor = self._connection.execute(query, parameters)
                rows = cursor.fetchmany(_ROW_BATCH)
            self._check_unchanged()
            yield rows
            while len(rows) == _ROW_BATCH:
                with self._lock:
                    rows = cursor.fetchmany(_ROW_BATCH)
                yield rows
        except sqlite3.Error as error:
            raise FactmillError(
                f"{self.location}: the knowledge base is damaged or cut off ({error}): build it again"
            ) from None

    def get(self, table: str, keys: Collection[str]) -> dict[str, bytes]:
        query = f'SELECT t.key, t.value FROM json_each(?) AS j CROSS JOIN "{table}" AS t ON t.key = j.value'
        return dict(self._rows(query, json.dumps(sorted(keys))))

    def scan(self, table: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        start = prefix.encode(errors="replace").decode()
        query = f'SELECT key, value FROM "{table}" WHERE key >= ? AND key < ? ORDER BY key'
        return self._rows(query, start, start + _LAST)

    def all_keys(self, table: str) -> Iterator[list[bytes]]:
        query = f'SELECT CAST(group_concat(key, char(10)) AS BLOB) FROM "{table}" WHERE key >= ? AND key < ?'
        for bounds in pairwise(["", *ascii_lowercase, "{", _LAST]):
            joined, start = next(self._rows(query, *bounds))[0] or b"", 0
            while start < len(joined):
                end = joined.find(b"\n", start + _KEY_BATCH) + 1 or len(joined)
                yield joined[start:end].split(b"\n")
                start = end

    def search(self, words: Sequence[str], limit: int, *, every: bool) -> dict[str, float]:
        quoted = ['"' + word.replace('"', '""') + '"' for word in words]
        query = """
            SELECT iri, score FROM (
                SELECT rowid AS id, -bm25(search, 5.0, 2.0, 1.0) AS score FROM search WHERE search MATCH ?
                ORDER BY score DESC, id LIMIT ?
            ) JOIN searched USING (id) ORDER BY score DESC, id"""
        return dict(self._rows(query, (" AND " if every else " OR ").join(quoted), limit))


class SqliteWriter:
    """Fills a new file, or changes a copy. Rows in the order of their keys keep the file compact."""

    def __init__(self, path: Path) -> None:
        is_new = not path.exists()
        self._connection = sqlite3.connect(path)
        self._connection.executescript("""
            PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            PRAGMA secure_delete = OFF; PRAGMA cache_size = -32000;""")
        if is_new:
            self._create()
        (self._searched,) = self._connection.execute(
            "SELECT coalesce(max(id) + 1, 0) FROM searched"
        ).fetchone()

    def _create(self) -> None:
        self._connection.executescript(f"""
            PRAGMA application_id = {APPLICATION_ID};
            CREATE VIRTUAL TABLE search USING fts5(label, names, description, content='', tokenize=ascii);
            INSERT INTO search (search, rank) VALUES ('hashsize', 16000000);
            CREATE TABLE searched (id INTEGER PRIMARY KEY, iri TEXT NOT NULL);""")
        for table in TABLES:
            self._connection.execute(
                f'CREATE TABLE "{table}" (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID'
            )

    def put(self, table: str, rows: Iterable[tuple[str, bytes]]) -> None:
        self._insert(table, list(chain.from_iterable(rows)))

    def _insert(self, table: str, pairs: list[Any]) -> None:
        """Many rows to a statement, which is much faster than one."""
        statement, size = f'INSERT OR REPLACE INTO "{table}" VALUES (?, ?)', 2 * _ROWS_A_STATEMENT
        whole = len(pairs) - len(pairs) % size
        many = (pairs[start : start + size] for start in range(0, whole, size))
        self._connection.executemany(statement + ", (?, ?)" * (_ROWS_A_STATEMENT - 1), many)
        self._connection.executemany(statement, zip(pairs[whole::2], pairs[whole + 1 :: 2], strict=True))

    def index(self, texts: Sequence[tuple[str, str, str, str]]) -> None:
        numbered = list(enumerate(texts, self._searched))
        self._searched += len(texts)
        self._insert("searched", [part for n, text in numbered for part in (n, text[0])])
        self._connection.executemany(
            "INSERT INTO search (rowid, label, names, description) VALUES (?, ?, ?, ?)",
            ((n, *text[1:]) for n, text in numbered),
        )

    def commit(self) -> None:
        self._connection.commit()

    def close(self) -> None:
        self._connection.close()


@contextmanager
def writing_sqlite(path: Path, scratch: Path, *, copy: bool = False) -> Iterator[SqliteWriter]:
    """Build in `scratch`, on the same disk, and take the place of `path` only when complete.

    With `copy`, the writer starts from what `path` holds.
    """
    unfinished = scratch / "kb.sqlite"
    if copy:
        shutil.copyfile(path, unfinished)
    try:
        with closing(SqliteWriter(unfinished)) as writer:
            yield writer
            writer.commit()
    except sqlite3.Error as error:
        raise FactmillError(f"{path} could not be written ({error}): check the space on its disk") from None
    with unfinished.open("rb+") as stream:
        os.fsync(stream.fileno())
    unfinished.replace(path)
