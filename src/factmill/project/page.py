"""One page from Python: its tables, records, links and claims as objects, with no file and no workers."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import msgspec

from factmill.extractors.apply import claims_of
from factmill.extractors.base import Environment, Extractor, Learner, Observed
from factmill.extractors.registry import Registry
from factmill.kb.open import GivenKb, open_kb
from factmill.linking.linker import Linker
from factmill.linking.mention import Mention
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import FactmillError, Reject, Skip, UsageError, suggest
from factmill.model.lists import as_list
from factmill.model.vocab import DEFAULT_BASE
from factmill.pages.blocks import find_blocks
from factmill.pages.prose import prose
from factmill.pages.records import Block
from factmill.pages.tables.reader import read_tables
from factmill.pages.tables.table import KINDS, Table
from factmill.sources.html import html_document
from factmill.sources.read import read_documents
from factmill.store.files import Location
from factmill.store.toml import convert


class WebPage:
    """From HTML, or from any `Document` that `read_documents` yields."""

    def __init__(self, html: str | bytes | Document, url: str = "", lang: str = "") -> None:
        if isinstance(html, Document):
            self.document = html
            return
        try:
            self.document = html_document("page", html, url=url, lang=lang)
        except Reject as error:
            raise FactmillError(str(error)) from None
        self.document.stamp(source="page", file="", lang="", base=DEFAULT_BASE)

    @classmethod
    def open(cls, location: Location, lang: str = "") -> Self:
        """The first document of a file."""
        for document in read_documents(location, lang):
            return cls(document)
        raise FactmillError(f"{location} holds no page")

    def __repr__(self) -> str:
        return f"<WebPage {self.document.url or self.document.id}: {self.document.title!r}>"

    @property
    def text(self) -> str:
        """Its running text, which the offsets of `links` point into."""
        return prose(self.document)

    def tables(self) -> list[Table]:
        """Those that hold data."""
        found = read_tables(self.document) if self.document.kind in KINDS else ()
        return [table for table in found if table.is_data]

    def records(self) -> list[Block]:
        """Its records, in blocks of one shape: a table, an infobox, a list or a listing."""
        return find_blocks(self.document)

    def links(self, kb: GivenKb) -> list[Mention]:
        """The names in its text that lead to an entity."""
        return [mention for mention in Linker(open_kb(kb)).link(self.text) if mention.iri]

    def claims(
        self, kb: GivenKb | None = None, extractors: str | Sequence[str] = (), **settings: Any
    ) -> list[Claim]:
        """What it says about entities, before trust and fusion. `settings` are those of a `[[source]]`.

        Extractors that learn have only this page to learn from, so a run over many pages finds more.
        """
        environment = Environment(kb=open_kb(kb) if kb else None, for_fusion=True)
        readers = [
            e for e in _built(as_list(extractors), settings, environment) if self.document.kind in e.accepts
        ]
        context = Context()
        for reader in readers:
            if isinstance(reader, Learner) and reader.needs_learning():
                self._teach(reader)
        try:
            claims = claims_of(readers, self.document, context)
        except Skip:
            return []
        if context.failed:
            raise FactmillError(context.problems[-1].reason)
        evidence = {(reader.name, dataset) for reader in readers for dataset in reader.evidence}
        return [claim for claim in claims if (claim.extractor, claim.dataset) not in evidence]

    def _teach(self, learner: Learner) -> None:
        try:
            seen = msgspec.msgpack.encode(list(learner.observe(self.document, Context())))
        except Skip:
            seen = msgspec.msgpack.encode([])
        observed = Observed(learner, self.document.source, lambda: iter(msgspec.msgpack.decode(seen)))
        learner.use(learner.learn([observed], None), f"{learner.name}.toml")


def _built(names: Sequence[str], settings: dict[str, Any], environment: Environment) -> Iterator[Extractor]:
    registry = Registry()
    try:
        kinds = [registry.get(name) for name in names or registry.names()]
    except KeyError as error:
        raise UsageError(error.args[0]) from None
    keys = {kind: {f.encode_name for f in msgspec.structs.fields(kind.settings_type)} for kind in kinds}
    known = set().union(*keys.values())
    for key in settings.keys() - known:
        raise UsageError(f"unknown setting {key!r}: {suggest(key, known)}")
    for kind in kinds:
        own = {key: value for key, value in settings.items() if key in keys[kind]}
        extractor = kind(convert(own, kind.settings_type, "the settings"), environment)
        if names or extractor.fits():
            yield extractor
