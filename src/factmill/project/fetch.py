"""`factmill fetch`: choose the pages of a wiki, and save them as JSON lines of documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from xopen import xopen

from factmill.engine.progress import progress_bar
from factmill.engine.summary import Rejected, Summary
from factmill.model.errors import FactmillError, Reject, UsageError
from factmill.model.iri import page_url
from factmill.project.fetch_choice import Chooser, PageChoice
from factmill.sources.http import Forbidden, Manners, PoliteClient, Unavailable, is_contact
from factmill.sources.wiki.api import BATCH, Denied, Wiki
from factmill.sources.wiki.cache import Cache
from factmill.sources.wiki.pages import FetchedPage, Pages, Version
from factmill.sources.wiki.titles import clean_title
from factmill.store.files import Location, is_local, locate, remove_file
from factmill.store.output import check_output, is_stdout, open_output, output_format
from factmill.store.sorting import batched

WIKIPEDIA = "https://{lang}.wikipedia.org/w/api.php"
MANNERS = Manners(interval=0.35)
"""Under the 200 requests a minute that Wikimedia allows a client that names its operator."""

_CACHE = ".factmill-cache"
_FAILURES_IN_A_ROW = 5
_NOT_CACHED = "not in the cache: fetch it once without --offline, or name the right --cache"


@dataclass(frozen=True, kw_only=True)
class FetchOptions:
    lang: str
    contact: str = field(default="", repr=False)
    """How the wiki's staff can reach the person who runs this. It is sent, and never written."""
    wiki: str = WIKIPEDIA
    edits: bool = False
    list_only: bool = False
    limit: int | None = None
    cache: Location | None = None
    offline: bool = False
    refresh: bool = False
    manners: Manners = MANNERS
    progress: bool = False

    def __post_init__(self) -> None:
        # It becomes part of a host's name.
        if not re.fullmatch(r"[a-z]{2,12}(?:-[a-z]+)*", self.lang):
            raise UsageError(f"--lang {self.lang!r} is not an edition's code: write it like en, it or zh-yue")
        if not (is_contact(self.contact) or self.offline):
            raise UsageError("give --contact: an e-mail address or a URL at which the wiki's staff reach you")
        if self.offline and self.refresh:
            raise UsageError("--refresh asks the wiki and --offline forbids that: leave one out")


def fetch(choice: PageChoice, output: Location | None, options: FetchOptions) -> Summary:
    """Save the chosen pages, with their list in `OUTPUT.titles` and the failures in `OUTPUT.rejects.jsonl`.

    With `list_only`, only the list is saved: in `output` itself if that ends in .txt or is standard output.
    """
    format = output_format(output, ("txt", "jsonl") if options.list_only else ("jsonl",))
    check_output(output)
    cache = Cache(locate(options.cache) if options.cache else _default_cache(output), options.refresh)
    try:
        with PoliteClient(options.contact, offline=options.offline, manners=options.manners) as http:
            wiki = Wiki(options.wiki, options.lang, http)
            job = _Job(wiki, cache, options, output)
            chooser = Chooser(wiki, http, cache, job.summary)
            titles = job.distinct(chooser.titles(choice))
            if not titles:
                reasons = [*chooser.warnings, *map(str, job.rejects[:1]), "check the choice and --lang"]
                raise FactmillError(f"no page was found: {reasons[0]}")
            if not options.list_only:
                job.save_pages(titles)
            job.save_list(titles, _list_file(choice, output, format))
    except FactmillError as error:
        raise type(error)(_without(options.contact, str(error))) from None
    job.save_rejects()
    return job.summary


class _Job:
    def __init__(self, wiki: Wiki, cache: Cache, options: FetchOptions, output: Location | None) -> None:
        self.summary = Summary()
        self.rejects: list[Rejected] = []
        self._wiki = wiki
        self._pages = Pages(wiki, cache, edits=options.edits)
        self._options = options
        self._output = output
        self._saved: set[str] = set()
        self._failures_in_a_row = 0
        self._unfinished: set[str] = set()

    def distinct(self, chosen: Iterable[str]) -> list[str]:
        titles: dict[str, None] = {}
        for text in chosen:
            try:
                titles[clean_title(text, self._wiki.lang)] = None
            except Reject as error:
                self._reject(page_url(text) if "://" in text else text, str(error))
            if len(titles) == self._options.limit:
                break
        return list(titles)

    def save_list(self, titles: Sequence[str], path: str) -> None:
        if path:
            with open_output(path) as write:
                write("".join(f"{title}\n" for title in titles).encode())
        self.summary.details["fetch"] |= {"titles": len(titles), "list": "" if is_stdout(path) else path}
        if self._options.list_only:
            self.summary.used = len(titles)

    def save_pages(self, titles: Sequence[str]) -> None:
        bar = progress_bar("Fetching", len(titles), shown=self._options.progress)
        with open_output(self._output) as write, bar as advance:
            for title, version in self._versions(titles):
                if line := self._document(title, version):
                    write(msgspec.json.encode(line) + b"\n")
                    self.summary.used += 1
                advance(1)
            if not self.summary.used:
                last = self.rejects[-1]
                raise FactmillError(f"no page could be fetched: {last.document}: {last.reason}")
            for earlier in self._earlier_lines(self._unfinished - self._saved):
                write(earlier)
        self.summary.reused = self._pages.reused
        if self._unfinished:
            again = "without --offline" if self._options.offline else "again later"
            count = len(self._unfinished)
            self.summary.damaged.append(f"{count:,} of the pages did not come: run this {again}")

    def _earlier_lines(self, titles: set[str]) -> Iterator[bytes]:
        """These pages as the output had them, so that a passing fault loses none."""
        if not titles or self._output is None or is_stdout(self._output) or not locate(self._output).exists():
            return
        with locate(self._output).open("rb") as stream, xopen(stream, "rb", threads=0) as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):
                    if msgspec.json.decode(line, type=FetchedPage).title in titles:
                        yield line.rstrip() + b"\n"

    def save_rejects(self) -> None:
        self.summary.add(
            Summary(rejected=len(self.rejects), problems=len(self.rejects), rejects=self.rejects)
        )
        if is_stdout(self._output) or (self._options.list_only and not self.rejects):
            return
        path = f"{self._output}.rejects.jsonl"
        if self.rejects:
            with open_output(path) as write:
                write(msgspec.json.Encoder().encode_lines(self.rejects))
            self.summary.rejects_file = path
        else:
            remove_file(locate(path))

    def _versions(self, titles: Sequence[str]) -> Iterator[tuple[str, Version | None]]:
        look_up = self._pages.cached_versions if self._options.offline else self._pages.versions
        for batch in batched(titles, BATCH):
            versions = look_up(batch)
            yield from ((title, versions.get(title)) for title in batch)

    def _document(self, title: str, version: Version | None) -> FetchedPage | None:
        try:
            if version is None:
                raise Unavailable("the wiki's answer left it out")
            if version.problem:
                raise Reject(version.problem)
            if version.title in self._saved:
                self.summary.skip("the same page under another title")
                return None
            line = self._pages.document(version)
        except (Reject, Denied) as error:
            self._reject(title, str(error))
        except Forbidden as error:
            self._reject(title, "the wiki does not let us read it (403)")
            self._note_failure(title, error)
        except Unavailable as error:
            self._unfinished.add(version.title if version else title)
            self._reject(title, _NOT_CACHED if self._options.offline else str(error))
            self._note_failure(title, error)
        else:
            self._saved.add(version.title)
            self._failures_in_a_row = 0
            return line
        return None

    def _note_failure(self, title: str, error: FactmillError) -> None:
        """One failure may be the page's. Several in a row mean that the wiki is down, or has banned us."""
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW and not self._options.offline:
            raise FactmillError(
                f"stopped at {title!r}, after {_FAILURES_IN_A_ROW} failures in a row: {error}"
            )

    def _reject(self, title: str, reason: str) -> None:
        title = title.encode(errors="replace").decode()
        self.rejects.append(Rejected(self._wiki.name, _without(self._options.contact, reason), title, title))


def _list_file(choice: PageChoice, output: Location | None, format: str) -> str:
    """Where the list goes, or "". Never over the list that is being read, which a person may have edited."""
    if is_stdout(output):
        return "-" if format == "txt" else ""
    path = str(output) if format == "txt" else f"{output}.titles"
    return "" if choice.titles and Path(choice.titles).resolve() == Path(path).resolve() else path


def _default_cache(output: Location | None) -> Path:
    """Beside the output, so that it goes with its project, and hidden, so that no run reads it."""
    path = Path() if output is None or is_stdout(output) else locate(output).parent
    return (path if is_local(path) else Path()) / _CACHE


def _without(contact: str, message: str) -> str:
    """An error page may quote our User-Agent."""
    message = re.sub(r"factmill/\S+ \(.*?(?:\) httpx/[\w.]+|$)", "factmill", message)
    return message.replace(contact.strip(), "…") if re.search("[@:]", contact) else message
