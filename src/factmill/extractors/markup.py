"""JSON-LD, Microdata, RDFa Lite and OpenGraph as claims."""

from collections.abc import Iterator

from factmill.extractors.base import Extractor
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.pages.markup.claims import DATASETS, FURNITURE, markup_claims


class MarkupExtractor(Extractor):
    """What pages say in JSON-LD, Microdata, RDFa Lite and OpenGraph."""

    name = "markup"
    accepts = ("html",)
    datasets = DATASETS
    evidence = (FURNITURE,)

    def fits(self) -> bool:
        """With a knowledge base, `records` reads the markup and passes on what has no counterpart there."""
        return self.environment.kb is None

    def fingerprint(self) -> str:
        return ""

    def extract(self, document: Document, context: Context) -> Iterator[Claim]:
        return markup_claims(document, context, self.environment.base)
