"""A knowledge base in an OpenSearch or Elasticsearch index, shared by all workers.

Each record of each table is one document. A build fills a new index and then moves an alias to it, so
readers never see half of one. Only the REST calls that both servers have are used.
"""

import logging
import re
import time
import uuid
from base64 import b64decode
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import httpx
import msgspec

from factmill.model.document import digest
from factmill.model.errors import FactmillError, UsageError

_PAGE = 1000
_BULK_BYTES = 8 << 20
_PAUSES = (0.2, 1.0, 3.0)
"""For a server that cannot be reached."""
_BUSY_PAUSES = (*_PAUSES, 8.0, 15.0, *[30.0] * 19)
"""Ten minutes in all. A server that is merging or short of memory refuses writes for that long."""
_BUSY = (429, 502, 503, 504)
_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9_.\-]{0,180}")
_MARK = "-factmill-"
_TEXT = {"type": "text", "analyzer": "whitespace"}
_MAPPINGS = {
    "dynamic": "strict",
    "_source": {"includes": ["key", "value"]},
    "properties": {
        "key": {"type": "keyword"},
        "value": {"type": "binary"},
        "label": _TEXT,
        "names": _TEXT,
        "description": _TEXT,
    },
}


class Server:
    """The server and index name in a URL such as `https://user:password@host:9200/kb`."""

    def __init__(self, url: str) -> None:
        self._url = url
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            raise UsageError("the knowledge base's URL is malformed: write http://HOST:9200/INDEX") from None
        self.location = str(address.copy_with(userinfo=b"", query=None))
        folder, _, self.name = address.path.rstrip("/").rpartition("/")
        if not _INDEX_NAME.fullmatch(self.name):
            raise UsageError(f"{self.location}: end the URL with an index name in lower case, such as /kb")
        self._root = address.copy_with(path=folder + "/", query=None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Server, (self._url,)

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(base_url=self._root, timeout=httpx.Timeout(120, connect=5))

    def call(self, method: str, path: str, body: Any = None, *, optional: bool = False) -> Any:
        """The reply's JSON. With `optional`, what is not there is an empty dictionary."""
        response = self._send(method, path, body)
        if optional and response.status_code == 404:
            return {}
        if response.status_code in (401, 403):
            raise self.failure("it refuses access", "write the URL as https://USER:PASSWORD@HOST/INDEX")
        if not response.is_success:
            raise self.failure(f"it answered {response.status_code}: {' '.join(response.text[:200].split())}")
        try:
            return msgspec.json.decode(response.content, type=dict[str, Any])
        except msgspec.DecodeError:
            raise self.failure("it is not OpenSearch or Elasticsearch", "check the URL") from None

    def _send(self, method: str, path: str, body: Any) -> httpx.Response:
        lines = isinstance(body, bytes)
        content = body if lines or body is None else msgspec.json.encode(body)
        headers = {"Content-Type": "application/x-ndjson" if lines else "application/json"}
        unreachable, busy = iter(_PAUSES), iter(_BUSY_PAUSES)
        while True:
            try:
                response = self._client.request(method, path, content=content, headers=headers)
            except httpx.RequestError as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    fix = "set SSL_CERT_FILE to its authority's certificate, and check the host's name"
                    raise self.failure("its certificate is not trusted", fix) from None
                if isinstance(error, httpx.ReadTimeout) or (pause := next(unreachable, None)) is None:
                    fix = "start it, or check the URL and whether it needs https"
                    raise self.failure(f"it cannot be reached ({error})", fix) from None
            else:
                # A proxy answers 502 for a server that is down, which waiting will hardly cure.
                pauses = unreachable if response.status_code == 502 else busy
                if response.status_code not in _BUSY or (pause := next(pauses, None)) is None:
                    return response
                _tell_of_waiting(self.location, pause)
            time.sleep(pause)

    def failure(self, what: str, fix: str = "check its health, then run the command again") -> FactmillError:
        return FactmillError(f"{self.location}: the knowledge base's server failed: {what}: {fix}")

    def indexes(self) -> list[str]:
        """Those that the name stands for: none, or the one that the last build made."""
        found = list(self.call("GET", f"{self.name}/_alias", optional=True))
        if not all(index.startswith(self.name + _MARK) for index in found):
            raise FactmillError(f"{self.location} is not a factmill knowledge base: name another index")
        return found


def _key(table: str, key: str) -> str:
    return f"{table} {key}".encode(errors="replace").decode()


class OpenSearchBackend:
    """Tied to one build's index: if that is replaced, look-ups fail and do not mix two versions."""

    def __init__(self, server: Server, index: str) -> None:
        self.location = server.location
        self._server = server
        self._index = index

    def get(self, table: str, keys: Collection[str]) -> dict[str, bytes]:
        wanted = list(keys)
        found: dict[str, bytes] = {}
        for start in range(0, len(wanted), 5 * _PAGE):
            page = wanted[start : start + 5 * _PAGE]
            ids = [digest(_key(table, key)) for key in page]
            documents = self._server.call("POST", f"{self._index}/_mget", {"ids": ids}).get("docs", ())
            # A lost shard or index is reported for each document, inside a reply with status 200.
            if len(documents) != len(page) or not all("found" in document for document in documents):
                raise self._server.failure("a part of the index is missing, or it was replaced")
            found |= {
                k: b64decode(d["_source"]["value"])
                for k, d in zip(page, documents, strict=True)
                if d["found"]
            }
        return found

    def scan(self, table: str, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        start = _key(table, prefix)
        query = {"query": {"range": {"key": {"gte": start, "lt": start + "\U0010ffff"}}}, "sort": ["key"]}
        after: dict[str, Any] = {}
        while hits := self._hits({**query, **after, "size": _PAGE}):
            for hit in hits:
                yield hit["_source"]["key"][len(table) + 1 :], b64decode(hit["_source"]["value"])
            if len(hits) < _PAGE:
                return
            after = {"search_after": hits[-1]["sort"]}

    def all_keys(self, table: str) -> None:
        return None

    def search(self, words: Sequence[str], limit: int, *, every: bool) -> dict[str, float]:
        fields = ["label^5", "names^2", "description"]
        terms = [{"multi_match": {"query": word, "fields": fields, "type": "most_fields"}} for word in words]
        query = {
            "query": {"bool": {"must" if every else "should": terms}},
            "size": min(limit, 10_000),
            "sort": ["_score", "key"],
        }
        return {hit["_source"]["key"].partition(" ")[2]: hit["sort"][0] for hit in self._hits(query)}

    def _hits(self, query: dict[str, Any]) -> list[Any]:
        path = f"{self._index}/_search?allow_partial_search_results=false"
        reply = self._server.call("POST", path, {**query, "track_total_hits": False})
        if "hits" not in reply or reply.get("timed_out") or reply["_shards"]["failed"]:
            raise self._server.failure("it gave only a part of the results")
        return list(reply["hits"]["hits"])


class OpenSearchWriter:
    def __init__(self, server: Server, index: str) -> None:
        self.written = 0
        self._server = server
        self._index = index
        self._pending: list[bytes] = []
        self._size = 0

    def put(self, table: str, rows: Iterable[tuple[str, bytes]]) -> None:
        for key, value in rows:
            self._add(_key(table, key), value=value)

    def index(self, texts: Sequence[tuple[str, str, str, str]]) -> None:
        for iri, label, names, description in texts:
            self._add(_key("search", iri), label=label, names=names, description=description)

    def _add(self, key: str, **fields: str | bytes) -> None:
        action = b'{"index":{"_id":"%b"}}\n' % digest(key).encode()
        self._pending.append(action + msgspec.json.encode({"key": key, **fields}) + b"\n")
        self._size += len(self._pending[-1])
        self.written += 1
        if self._size > _BULK_BYTES:
            self.flush()

    def flush(self) -> None:
        path = f"{self._index}/_bulk?filter_path=errors,items.*.error,items.*.status"
        pauses = iter(_BUSY_PAUSES)
        while self._pending and (reply := self._server.call("POST", path, b"".join(self._pending)))["errors"]:
            items = [item["index"] for item in reply["items"]]
            failed = [item for item in items if "error" in item]
            lasting = [item for item in failed if item.get("status") not in _BUSY]
            if lasting or (pause := next(pauses, None)) is None:
                raise self._server.failure(
                    f"it refused a record ({(lasting or failed)[0]['error']['reason']})"
                )
            if len(items) == len(self._pending):
                self._pending = [
                    record for record, item in zip(self._pending, items, strict=True) if "error" in item
                ]
            _tell_of_waiting(self._server.location, pause)
            time.sleep(pause)
        self._pending, self._size = [], 0


def _tell_of_waiting(location: str, pause: float) -> None:
    if pause == _BUSY_PAUSES[len(_PAUSES)]:
        logging.getLogger("factmill").warning("%s is busy; waiting for up to ten minutes", location)


def open_index(url: str) -> OpenSearchBackend:
    server = Server(url)
    if not (indexes := server.indexes()):
        raise FactmillError(
            f"{server.location}: no such knowledge base; fill it with `factmill kb build -o URL`"
        )
    return OpenSearchBackend(server, indexes[0])


@contextmanager
def writing_index(server: Server) -> Iterator[OpenSearchWriter]:
    index = f"{server.name}{_MARK}{uuid.uuid4().hex[:12]}"
    settings = {"refresh_interval": "-1", "auto_expand_replicas": "0-1"}
    server.call("PUT", index, {"settings": settings, "mappings": _MAPPINGS})
    try:
        writer = OpenSearchWriter(server, index)
        yield writer
        writer.flush()
        server.call("POST", f"{index}/_refresh")
        if server.call("GET", f"{index}/_count")["count"] != writer.written:
            raise server.failure("it lost records during the build")
    except BaseException:
        with suppress(FactmillError):
            server.call("DELETE", index, optional=True)
        raise
    # This also clears away what killed builds have left.
    ours = re.compile(re.escape(server.name + _MARK) + "[0-9a-f]{12}")
    others = [
        i for i in server.call("GET", f"{server.name}{_MARK}*/_alias") if i != index and ours.fullmatch(i)
    ]
    actions = [
        {"add": {"index": index, "alias": server.name}},
        *({"remove_index": {"index": i}} for i in others),
    ]
    server.call("POST", "_aliases", {"actions": actions})
