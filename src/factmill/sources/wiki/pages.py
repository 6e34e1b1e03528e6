"""From titles to documents: the newest revision, its HTML, its links' redirects and its edit counts."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from msgspec import Struct

from factmill.model.errors import Reject
from factmill.model.iri import page_url
from factmill.pages.wiki_links import read_link
from factmill.sources.html import html_document
from factmill.sources.http import TryAgain
from factmill.sources.wiki.api import BATCH, Denied, QueryResult, Wiki, read_json
from factmill.sources.wiki.cache import Cache
from factmill.store.sorting import batched


class Version(Struct):
    """The newest revision of the page that a title leads to, or why there is none."""

    title: str = ""
    revision: int = 0
    date: str = ""
    url: str = ""
    lang: str = ""
    author: str = ""
    problem: str = ""


class FetchedPage(Struct, omit_defaults=True):
    """One line of the output, as `sources.jsonl` reads it."""

    id: str
    url: str
    title: str
    lang: str
    revision: int
    date: str
    html: str
    indicators: dict[str, int] = {}
    redirects: dict[str, str] = {}


class _Count(Struct):
    count: int


class Pages:
    def __init__(self, wiki: Wiki, cache: Cache, *, edits: bool) -> None:
        self.reused = 0
        """How many documents had their HTML in the cache."""
        self._wiki = wiki
        self._cache = cache
        self._edits = edits
        self._has_parsoid: bool | None = None
        self._targets: dict[str, str] = {}

    def cached_versions(self, titles: Sequence[str]) -> dict[str, Version]:
        found = {title: self._cache.get(self._key("version", title), Version) for title in titles}
        return {title: version for title, version in found.items() if version}

    def versions(self, titles: Sequence[str]) -> dict[str, Version]:
        """For up to `BATCH` titles. One that the wiki's answer passes over is left out."""
        versions = self.cached_versions(titles)
        if unknown := [title for title in titles if title not in versions]:
            answer = self._wiki.query(
                titles="|".join(unknown),
                prop="info|revisions",
                inprop="url",
                rvprop="ids|timestamp|user",
                redirects="1",
                converttitles="1",
            )
            for title in unknown:
                if version := _version(answer, title):
                    versions[title] = version
                    for name in {title, version.title or title}:
                        self._cache.put(self._key("version", name), version)
        return versions

    def document(self, version: Version) -> FetchedPage:
        """The HTML is asked for by revision, so it is that of the date even if the page was just edited."""
        key = self._key("html", version.revision)
        cached = self._cache.get(key, str, lasting=True)
        html = cached or self._html(version.revision)
        if not cached:
            self._cache.put(key, html)
        redirects = self._cache.remember(
            self._key("redirects", version.revision), dict[str, str], lambda: self._redirects(html)
        )
        indicators = self._indicators(version) if self._edits else {}
        self.reused += bool(cached)
        id, lang = version.title.replace(" ", "_"), version.lang or self._wiki.lang
        url = version.url or f"{self._wiki.name.removesuffix('api.php')}index.php?title={quote(id)}"
        return FetchedPage(
            id, url, version.title, lang, version.revision, version.date, html, indicators, redirects
        )

    def _key(self, kind: str, name: str | int) -> tuple[str, ...]:
        return self._wiki.name, kind, str(name)

    def _html(self, revision: int) -> str:
        """Parsoid's, which is what Wikimedia asks robots to read, else the classic parser's."""
        if self._has_parsoid is not False:
            with suppress(Denied):  # That concerns only this page.
                html = self._wiki.rest(f"revision/{revision}/html", _whole_page)
                self._has_parsoid = self._has_parsoid or bool(html)
                if html:
                    return html
        html = self._wiki.parse(revision)
        if not html.strip():
            raise Reject("the page is empty")
        return html

    def _redirects(self, html: str) -> dict[str, str]:
        lang = self._wiki.lang
        anchors = html_document("", html).tree.select("a.mw-redirect")
        links = filter(None, (read_link(anchor, "", lang) for anchor in anchors))
        titles = sorted({link.title for link in links if link.title and link.lang == lang})
        for batch in batched([title for title in titles if title not in self._targets], BATCH):
            answer = self._wiki.query(titles="|".join(batch), redirects="1")
            self._targets.update({title: _target(answer, title) for title in batch})
        return {title: self._targets[title] for title in titles if self._targets[title] != title}

    def _indicators(self, version: Version) -> dict[str, int]:
        remember = self._cache.remember
        page = remember(self._key("edits", version.revision), int, lambda: self._page_edits(version))
        if not version.author:
            return {"edits": page}
        key = self._key("author", version.author)
        return {"edits": page} | remember(key, dict[str, int], lambda: self._author_edits(version.author))

    def _page_edits(self, version: Version) -> int:
        path = f"page/{quote(version.title.replace(' ', '_'), safe='')}/history/counts/edits"
        with suppress(Denied):
            if counted := self._wiki.rest(path, lambda body: read_json(body, _Count)):
                return counted.count
        history = self._wiki.query(titles=version.title, prop="revisions", rvprop="ids", rvlimit="max")
        return sum(len(page.revisions) for page in history.pages)

    def _author_edits(self, name: str) -> dict[str, int]:
        """An author without an account has no count, which is not a count of nought."""
        users = self._wiki.query(list="users", ususers=name, usprop="editcount").users
        count = users[0].editcount if users else None
        return {} if count is None else {"author_edits": count}


def _version(answer: QueryResult, asked: str) -> Version | None:
    moves = answer.moves(asked)
    title = moves[-1].to if moves else asked
    if any(move.tointerwiki for move in moves) or any(page.title == title for page in answer.interwiki):
        return Version(problem="the title leads to another wiki")
    parts = [page for page in answer.pages if page.title == title]
    if any(page.missing or page.invalid or page.special for page in parts):
        return Version(problem="no such page: check the title and --lang")
    if not parts and any(move.source == title for move in moves):
        return Version(problem="its redirects lead in a circle")
    revision = next((revision for page in parts for revision in page.revisions), None)
    if revision is None:
        return None
    url = page_url(max(page.canonicalurl or page.fullurl for page in parts))
    lang = max(page.pagelanguagehtmlcode for page in parts)
    return Version(title, revision.revid, revision.timestamp, url, lang, revision.user)


def _target(answer: QueryResult, title: str) -> str:
    """A redirect to a section stays as it is: a song is not the album whose page tells of it."""
    moves = answer.moves(title)
    return title if not moves or any(m.tofragment or m.tointerwiki for m in moves) else moves[-1].to


def _whole_page(body: bytes) -> str:
    if b"</html>" not in body[-1000:].lower():
        raise TryAgain("the page is cut off")
    # A server without the REST API may answer every unknown path with the wiki's main page.
    return "" if b'<meta name="generator" content="MediaWiki' in body else body.decode(errors="replace")
