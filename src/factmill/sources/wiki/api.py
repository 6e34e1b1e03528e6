"""The Action and REST APIs of one MediaWiki. A reply is used only when it is whole."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec
from msgspec import Struct, field

from factmill.model.errors import UsageError
from factmill.model.iri import host, page_url
from factmill.sources.http import PoliteClient, Reply, TryAgain, Unavailable

T = TypeVar("T")

BATCH = 50
"""The most titles or users that one request may name."""
_LAG_SECONDS = 5
_LONGEST_GET = 4000
_NO_ROUTE = (404, 405, 410, 501)
_PASSING_ERRORS = ("ratelimited", "readonly", "internal_api_error", "concurrency-limit")


class Revision(Struct):
    revid: int
    timestamp: str = ""
    user: str = ""


class _LanguageLink(Struct):
    lang: str
    title: str


class WikiPage(Struct):
    title: str
    ns: int = 0
    missing: bool = False
    invalid: bool = False
    special: bool = False
    canonicalurl: str = ""
    fullurl: str = ""
    pagelanguagehtmlcode: str = ""
    revisions: list[Revision] = []
    langlinks: list[_LanguageLink] = []


class TitleMove(Struct):
    """From one spelling of a title to the normal one, or from a redirect to its target."""

    source: str = field(name="from")
    to: str = ""
    tofragment: str = ""
    tointerwiki: str = ""


class _User(Struct):
    name: str
    editcount: int | None = None


class _Namespace(Struct):
    id: int
    name: str = ""
    alias: str = ""
    content: bool = False


class QueryResult(Struct):
    pages: list[WikiPage] = []
    normalized: list[TitleMove] = []
    converted: list[TitleMove] = []
    redirects: list[TitleMove] = []
    interwiki: list[WikiPage] = []
    categorymembers: list[WikiPage] = []
    users: list[_User] = []
    namespaces: dict[str, _Namespace] = {}
    namespacealiases: list[_Namespace] = []

    def moves(self, title: str) -> list[TitleMove]:
        """The steps from a title as asked to the page that it stands for."""
        remaining = {move.source: move for move in (*self.normalized, *self.converted, *self.redirects)}
        steps = []
        while move := remaining.pop(title, None):
            steps.append(move)
            title = move.to
        return steps


class _Parsed(Struct):
    text: str


class _Error(Struct):
    code: str
    info: str = ""


class _Answer(Struct):
    query: QueryResult | None = None
    parse: _Parsed | None = None
    error: _Error | None = None
    batchcomplete: bool | None = None
    more: dict[str, str | int] = field(default_factory=dict, name="continue")


class Denied(Unavailable):
    """The wiki understood the request and will not answer it. Asking again cannot help."""


def api_address(wiki: str, lang: str) -> str:
    """The address of api.php, from that itself, its folder, or a bare host with Wikipedia's layout."""
    address = wiki.strip().replace("{lang}", lang).rstrip("/")
    if not (address.startswith(("http://", "https://")) and host(address) and page_url(address)):
        raise UsageError("--wiki must be a URL, such as https://wiki.example/w/api.php")
    if "?" in address or "#" in address:
        raise UsageError("--wiki must end with api.php: leave out what follows it")
    if address.endswith("/api.php"):
        return address
    return address + ("/api.php" if urlsplit(address).path else "/w/api.php")


class Wiki:
    def __init__(self, address: str, lang: str, http: PoliteClient) -> None:
        """`address` may hold `{lang}`, and then stands for a family of editions."""
        self.lang = lang
        self._family = address
        self._api = api_address(address, lang)
        self._http = http
        self.name = page_url(self._api)

    def edition(self, lang: str) -> "Wiki | None":
        """The same wiki in another language, if the address tells where that is."""
        return Wiki(self._family, lang, self._http) if "{lang}" in self._family else None

    def query(self, **parameters: str) -> QueryResult:
        """All the parts of an answer together. A page may be in several, each with some of its fields."""
        whole = QueryResult()
        for part in self._parts(parameters):
            whole.namespaces.update(part.namespaces)
            for name in QueryResult.__struct_fields__:
                if isinstance(items := getattr(whole, name), list):
                    items += getattr(part, name)
        return whole

    def parse(self, revision: int) -> str:
        """The HTML of a revision's content, from the parser that every MediaWiki has."""
        parameters = {"action": "parse", "oldid": str(revision), "prop": "text", "disablelimitreport": "1"}
        if parsed := self._ask(parameters).parse:
            return parsed.text
        raise Unavailable(f"{self.name} sent no HTML for revision {revision}")

    def rest(self, path: str, read: Callable[[bytes], T]) -> T | None:
        """None if the wiki has no such route. `read` raises `TryAgain` for a body that is not whole.

        Raises `Denied` if the route is there but refuses this one request, as for a page that is too large.
        """
        reply = self._http.request(
            f"{self._api.removesuffix('api.php')}rest.php/v1/{path}",
            check=lambda reply: reply.status == 200 and read(reply.body),
        )
        if reply.status == 200:
            return read(reply.body)
        if reply.status not in _NO_ROUTE or b"nonexistent" in reply.body:
            raise Denied(f"{self.name} answered {reply.status} ({reply.excerpt()})")
        return None

    def _parts(self, parameters: Mapping[str, str]) -> Iterator[QueryResult]:
        seen: set[str] = set()
        more: dict[str, str] = {}
        while True:
            answer = self._ask({"action": "query", **parameters, **more})
            yield answer.query or QueryResult()
            if not answer.more:
                return
            more = {name: str(value) for name, value in answer.more.items()}
            if str(more) in seen:
                raise Unavailable(f"{self.name} sends the same part of a list again: try again later")
            seen.add(str(more))

    def _ask(self, parameters: Mapping[str, str]) -> _Answer:
        fields = {**parameters, "format": "json", "formatversion": "2", "maxlag": str(_LAG_SECONDS)}
        reply = self._http.request(
            self._api,
            fields,
            method="GET" if len(urlencode(fields)) < _LONGEST_GET else "POST",
            accept="application/json",
            check=_check,
        )
        if reply.status != 200:
            raise Unavailable(f"{self.name} answered {reply.status}: give --wiki the address of api.php")
        answer = msgspec.json.decode(reply.body, type=_Answer)
        if answer.error:
            raise Denied(f"{self.name} answered {answer.error.code} ({' '.join(answer.error.info.split())})")
        return answer


def read_json(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise TryAgain("the reply is cut off, or is not from MediaWiki's API") from None


def _check(reply: Reply) -> None:
    """The Action API reports its errors with status 200."""
    if reply.status != 200:
        return
    answer = read_json(reply.body, _Answer)
    code = answer.error.code if answer.error else ""
    if code == "maxlag":
        raise TryAgain("the wiki's databases lag", wait=_LAG_SECONDS)
    if code.startswith(_PASSING_ERRORS):
        raise TryAgain(f"error {code}")
    if answer == _Answer():
        raise TryAgain("the reply is empty")
