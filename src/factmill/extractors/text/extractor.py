"""The `text` extractor: the entities that a page or text mentions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from factmill.extractors.base import Environment, Extractor, Settings
from factmill.linking.language import is_a_language
from factmill.linking.mention import Mention, Span
from factmill.model.claim import Claim, literal
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import FactmillError, Skip
from factmill.model.mentions import TEXT, mention_claim, string_iri
from factmill.model.vocab import DCT, NIF, XSD_DATE, XSD_DATE_TIME, XSD_YEAR, XSD_YEAR_MONTH

if TYPE_CHECKING:
    from factmill.linking.linked_text import LinkedText

_DATE_TYPES = {4: XSD_YEAR, 7: XSD_YEAR_MONTH, 10: XSD_DATE}
_REACH = 300


class TextSettings(Settings):
    weights: str = ""
    """A file that `kb train` wrote."""
    recogniser: str = ""
    """`spacy` or `onnx`, optionally with `:MODEL`."""
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """The probability from which a link is made. By default, that of the weights."""


class TextExtractor(Extractor):
    """Names in running text, linked to the knowledge base, as NIF."""

    name = "text"
    accepts = ("html", "text")
    datasets = evidence = ("mentions", "slang")
    settings_type = TextSettings
    checked = True

    def __init__(self, settings: Any = None, environment: Environment | None = None) -> None:
        super().__init__(settings, environment)
        self.linker = None
        if kb := self.environment.kb:
            from factmill.linking.linker import Linker
            from factmill.linking.recognisers import recogniser
            from factmill.linking.weights import read_weights

            folder, settings = self.environment.folder, self.settings
            weights = read_weights(folder / settings.weights if settings.weights else None)
            names = recogniser(settings.recogniser, folder) if settings.recogniser else None
            self.linker = Linker(kb, weights, names, settings.threshold)

    def fits(self) -> bool:
        return self.linker is not None

    def fingerprint(self) -> str:
        return digest(super().fingerprint(), self.linker.weights.to_toml() if self.linker else "")

    def read(self, document: Document, context: Context, *, explain: bool = False) -> "LinkedText":
        """The document's running text and the mentions in it. Raises `Skip` if there is nothing to link."""
        if self.linker is None:
            raise FactmillError('the text extractor needs a knowledge base: add kb = "…" to the project file')
        language = document.lang.partition("-")[0]
        if document.spans is None and not self.linker.kb.has_language(language) and is_a_language(language):
            raise Skip(f"the knowledge base has no names in the language {language}")
        linked = self.linker.read(document, explain=explain)
        if not linked.text.strip():
            raise Skip("no text")
        slang = sum([mention.slang for mention in linked.mentions])
        unlinked = [mention.iri for mention in linked.mentions].count(None)
        counts = {
            "links": len(linked.mentions) - slang - unlinked,
            "slang links": slang,
            "names left unlinked": unlinked,
        }
        for outcome, count in counts.items():
            if count:
                context.count(f"text.{outcome}", count)
        return linked

    def extract(self, document: Document, context: Context) -> Iterator[Claim]:
        linked = self.read(document, context)
        text, mentions = linked.text, linked.mentions
        stem = document.mint(self.environment.base, "text", document.version)
        whole = string_iri(stem, 0, len(text))
        for claim in [literal(whole, TEXT, text), *_origin(whole, document)]:
            claim.node = True
            yield claim
        for mention in {(m.start, m.end): m for m in mentions if m.iri or m.type}.values():
            start, end = _around(linked, mention)
            excerpt = context.excerpt(f"char={start},{end}", _excerpt(start, text[start:end]))
            claim = stored_mention(whole, mention)
            claim.dataset, claim.excerpt = "slang" if mention.slang else "mentions", excerpt
            yield claim


def stored_mention(text_iri: str, mention: Mention) -> Claim:
    claim = mention_claim(
        text_iri, (mention.start, mention.end), mention.text, mention.iri or "", mention.score
    )
    claim.rule = mention.type
    return claim


def _origin(iri: str, document: Document) -> Iterator[Claim]:
    yield literal(iri, DCT + "identifier", document.id)
    if document.url:
        yield Claim(iri, NIF + "sourceUrl", document.url)
    if document.date:
        yield Claim(iri, DCT + "date", document.date, _DATE_TYPES.get(len(document.date), XSD_DATE_TIME))


def _excerpt(start: int, sentence: str) -> dict[str, Any]:
    return {"kind": "text", "start": start, "text": sentence}


def _around(linked: "LinkedText", mention: Mention) -> Span:
    """Its sentence, or of a very long one the part near it."""
    start, end = linked.sentence_of(mention)
    return max(start, mention.start - _REACH), min(end, mention.end + _REACH)
