"""What an extractor is. Built-in ones and plug-ins subclass the same classes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from msgspec import Struct

from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.vocab import DEFAULT_BASE

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase
    from factmill.sources.files import InputFile


class Iri(str):
    """Marks the object of a `(subject, predicate, object)` tuple as an IRI. A bare `str` is text."""


class Text(NamedTuple):
    """Text in a language, as the object of a tuple."""

    text: str
    language: str


Statement = Claim | tuple[str, str, Any] | tuple[str, str, Any, str]
"""A claim, or subject, predicate, object and optionally dataset.

The object of a tuple is an `Iri`, `Text`, `str`, `bool`, `int`, `float`, `Decimal`, `date`, `time` or
`datetime`.
"""


class Settings(Struct, forbid_unknown_fields=True, kw_only=True):
    """Subclass this to declare the keys that an extractor takes in a `[[source]]`."""


@dataclass(frozen=True)
class Environment:
    """What a project gives to all its extractors."""

    base: str = DEFAULT_BASE
    kb: "KnowledgeBase | None" = None
    folder: Path = field(default_factory=Path)
    """Paths in the settings are relative to this."""
    for_fusion: bool = False
    """The claims feed a run or a KB, not a converted file, so values should keep their full meaning."""


class Extractor:
    """A generator from one parsed document to claims.

    It is built once, in the main process, where it may read the files that its settings name. Then it is
    pickled to the workers, where it does no I/O. Build what cannot be pickled in a `cached_property`.
    """

    name: ClassVar[str]
    accepts: ClassVar[Collection[str]]
    """The kinds of document it reads; see `Document`."""
    datasets: ClassVar[Sequence[str]]
    """The first is the default."""
    evidence: ClassVar[Collection[str]] = ()
    """Those of its datasets that hold no facts about entities: mentions, page text, page furniture.

    A run stores them apart, never fuses or counts them, and exports them only when they are named.
    """
    settings_type: ClassVar[type[Settings]] = Settings
    calibrated: ClassVar[bool | Collection[str]] = False
    """True, or those of its datasets, if the confidences were fitted on the KB and need no judging by it."""
    in_kb_terms: ClassVar[Collection[str]] = ()
    """Those of its datasets whose values it gives the KB's unit, datatype and entities itself.

    The trust stage neither rescales nor links them again.
    """
    report_title: ClassVar[str] = ""
    """The heading of its section of the report, if not its name."""
    report_tables: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """The lists from `summarise` to show open and first, each with a heading and a line on what it shows."""
    checked: ClassVar[bool] = False
    """It builds only valid IRIs and language tags, so the engine need not check each claim."""

    def __init__(self, settings: Any = None, environment: Environment | None = None) -> None:
        self.settings = self.settings_type() if settings is None else settings
        self.environment = environment or Environment()

    def fits(self) -> bool:
        """Whether a source that lists no extractors gets this one, given these settings and this KB."""
        return True

    def fingerprint(self) -> str:
        """A digest of what its claims depend on besides settings, base and code: files it read, the KB.

        Finished shards are reused for as long as this stays the same.
        """
        return self.environment.kb.fingerprint if self.environment.kb else ""

    def supplied_files(self) -> Iterable[tuple[str, str]]:
        """The files that its settings name, for the run to keep: a path such as `rules/mine`, and TOML."""
        return ()

    def survey(self, inputs: Sequence["InputFile"]) -> "Learner | None":
        """A learner that must observe all these inputs first. What it saw is then given to `surveyed`."""
        return None

    def surveyed(self, observations: Iterable[Any]) -> None:
        """Take in the observations that `survey` asked for. Let `fingerprint` cover them."""

    def extract(self, document: Document, context: Context) -> Iterable[Statement]:
        """Yield the document's claims. An exception costs this extractor's claims on this document."""
        raise NotImplementedError

    def summarise(self, notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        """Boil its `Context.note` records down to a section of the report.

        Each note also has `document`, the document's id. A list of flat objects is shown as a table.
        Sentences under `warnings` are always shown, and those under `advice` if the run gave little.
        """
        return {}


class Observed(NamedTuple):
    """What one learning extractor saw in one source."""

    extractor: "Learner"
    source: str
    observations: Callable[[], Iterator[Any]]
    """Each call streams them anew from disk, as plain lists, dicts, strings and numbers."""


class Learner(Extractor):
    """An extractor that looks at all the documents before it reads any of them."""

    sample_bytes: ClassVar[int | None] = None
    """About how much plain text it needs to observe. Of more, it is shown a repeatable sample."""

    def needs_learning(self) -> bool:
        """False when the settings already say all it would learn, such as a given wrapper."""
        return True

    def observe(self, document: Document, context: Context) -> Iterable[Any]:
        """Yield what `learn` needs to know of this document, in types that MessagePack can hold."""
        raise NotImplementedError

    @classmethod
    def learn(cls, observed: Sequence[Observed], previous: str | None) -> str:
        """Turn the observations of every source into one TOML text, whatever their order.

        `previous` is the last run's text, unless the user asked to relearn or a fingerprint changed.
        Keep what still holds in it: documents are read again if `learned_for` them changes.
        """
        raise NotImplementedError

    def use(self, learned: str, name: str) -> None:
        """Adopt the text from `learn`, which a person may have edited. `name` is its file, for errors."""
        raise NotImplementedError

    def learned_for(self, source: str) -> str | None:
        """The part of the adopted text that bears on documents with this `source`; None for all of it.

        Documents are read again only when their own part changes. A worker's unpickled copy must give the
        same text, which msgspec's encoders do not where they omit defaults.
        """
        return None
