"""The document: one page, table file, entity or batch of RDF, parsed once for all its extractors."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, msgpack
from xxhash import xxh3_128

from factmill.model.iri import host, mint

if TYPE_CHECKING:
    import turbohtml

T = TypeVar("T")

KINDS = ("html", "text", "table", "rdf", "item", "property", "lexeme", "redirect")


def digest(*parts: str | bytes) -> str:
    """A stable name for some content. Each part's length is hashed too, so parts cannot run together."""
    hashed = xxh3_128()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        hashed.update(b"%d:" % len(data))
        hashed.update(data)
    return hashed.hexdigest()


class DocumentInfo(Struct, gc=False):
    """What is true of a whole document. A run stores it once, and claims point to it by `key`."""

    key: str
    id: str
    kind: str
    identity: str
    graph: str
    source: str
    url: str = ""
    title: str = ""
    lang: str = ""
    revision: int | None = None
    date: str = ""
    file: str = ""
    indicators: dict[str, float] = {}


@dataclass
class Document:
    """`content` depends on `kind`:

    - `html`: the parsed tree, also called `tree`
    - `text`: a string
    - `table`: the rows of a CSV or TSV file or of a sheet, as lists of strings
    - `rdf`: a list of claims, one batch of the file
    - `item`, `property`, `lexeme`, `redirect`: a Wikibase entity

    The input format of a plug-in may add kinds.
    """

    kind: str
    id: str
    content: Any
    digest: str = ""
    """Of the bytes it was read from, so that copies are recognised."""
    url: str = ""
    """A valid IRI without credentials (see `iri.page_url`), or empty."""
    title: str = ""
    lang: str = ""
    revision: int | None = None
    date: str = ""
    """ISO 8601 in UTC, so that dates sort as text. Never a file's modification time."""
    spans: list[tuple[int, int]] | None = None
    """The spans of a text that its author wants linked."""
    indicators: dict[str, float] = field(default_factory=dict)
    """Signs of quality that fusion can score, such as a page's edit count."""
    redirects: dict[str, str] = field(default_factory=dict)
    """Wiki titles known to redirect, each with its target."""
    identity: str = ""
    """What its versions have in common. A reader may set it; else the URL, else source name and id."""
    graph: str = ""
    """The IRI of this version. A reader may set it; else it is made from the URL, or minted."""
    source: str = ""
    file: str = ""
    """The file it was read from, from the input argument on."""

    to_carry: dict[str, bytes] | None = field(default=None, init=False, repr=False, compare=False)
    """While a run observes the document: what `carried` has worked out, by name."""
    brought: dict[str, bytes] = field(default_factory=dict, init=False, repr=False, compare=False)
    """The same, when the run comes back to extract from it."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def once(self, work: Callable[["Document"], T], key: Hashable = None) -> T:
        """What `work` makes of this document, computed once for all extractors. None may change it.

        Extractors share a result by naming the same function, or the same `key`.
        """
        key = work if key is None else key
        if key not in self._shared:
            self._shared[key] = work(self)
        return self._shared[key]  # type: ignore[no-any-return]

    def carried(self, name: str, kind: type[T], work: Callable[["Document"], T]) -> T:
        """Like `once`, but a run also keeps the result from observing the document to extracting from it.

        MessagePack must give it back whole as a `kind`, and `name` must cover the settings behind it.
        """
        if name not in self._shared:
            packed = self.brought.pop(name, None)
            self._shared[name] = work(self) if packed is None else msgpack.decode(packed, type=kind)
            if self.to_carry is not None:
                self.to_carry[name] = msgpack.encode(self._shared[name])
        return self._shared[name]  # type: ignore[no-any-return]

    def stamp(self, *, source: str, file: str, lang: str, base: str) -> None:
        """Fill in what the reader left open. The engine calls this before any extractor sees it."""
        self.source = host(self.url) or self.source or source
        self.file = file
        self.lang = lang if not self.lang or lang.startswith(self.lang + "-") else self.lang
        self.identity = self.identity or self.url or f"{source}/{self.id}"
        self.graph = self.graph or self._address() or self.mint(base, "doc", self.version)

    def _address(self) -> str:
        """The URL of this version. It keeps the host, so exported claims keep their source."""
        url = self.url.partition("#")[0]
        if url and self.revision is not None:
            return f"{url}{'&' if '?' in url else '?'}oldid={self.revision}"
        return f"{url}#{self.version}" if url and (self.date or self.identity != self.url) else self.url

    @property
    def tree(self) -> "turbohtml.Document":
        """The browser's tree of an `html` document. Extractors share it, so none may change it."""
        return self.content  # type: ignore[no-any-return]

    @property
    def version(self) -> str:
        """Its revision, else a mark of its content: two versions never share one."""
        return self.digest[:12] if self.revision is None else str(self.revision)

    @cached_property
    def key(self) -> str:
        return digest(self.source, self.identity, str(self.revision), self.date, self.digest)

    def mint(self, base: str, kind: str, *parts: str | int) -> str:
        """An IRI for something in this document: `mint(base, "row", document.version, table, row)`."""
        path = self.identity.partition("://")[2] or self.identity
        return mint(base, kind, *path.split("/"), *parts)

    def info(self) -> DocumentInfo:
        return DocumentInfo(
            self.key,
            self.id,
            self.kind,
            self.identity,
            self.graph,
            self.source,
            self.url,
            self.title,
            self.lang,
            self.revision,
            self.date,
            self.file,
            self.indicators,
        )
