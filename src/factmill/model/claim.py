"""The claim, which joins every part of factmill, and the fact that fusion makes of claims."""

from msgspec import Struct

from factmill.model.document import digest
from factmill.model.vocab import RDF_LANG_STRING, XSD_STRING

KNOWN, NEW, UPDATE, CONFLICT = STATUSES = ("known", "new", "update", "conflict")


class Claim(Struct, gc=False):
    """What one document says. Extractors fill the fields down to `confidence`; the engine stamps the rest."""

    subject: str
    predicate: str
    object: str
    """A lexical form, or an IRI or blank node when `datatype` is empty."""
    datatype: str = ""
    language: str = ""
    """Set only with the datatype rdf:langString."""
    dataset: str = ""
    """One of the extractor's declared datasets; its first if left empty."""
    node: bool = False
    """The subject is a row, offer, statement, reference, value or mention node: never voted on or merged."""
    unit: str = ""
    """The IRI of the unit that a number is in."""
    precision: int | None = None
    """Of a date whose datatype does not show it, on Wikibase's scale: 9 year, 10 month, 11 day."""
    scope: str = ""
    """When the claim holds, as a point or an interval (see `period`). Rivals overlap in time."""
    rule: str = ""
    """What read it, such as a table's column or a wrapper's rule. Trust is learned for each."""
    locator: str = ""
    """Where in the document: `table=2;row=5;col=1`, `xpath=…`, `char=10,17` or `statement=…`."""
    excerpt: str = ""
    """The key of the document's excerpt that shows the locator (see `Context.excerpt`)."""
    found: str = ""
    """The text as it stood in the document."""
    confidence: float = 1.0
    graph: str = ""
    """The named graph that the input gave it, else the IRI of this version of its document."""
    extractor: str = ""
    source: str = ""
    """Who says so. A source has one vote for a value."""
    document: str = ""
    """The `key` of its document."""
    witness: str = ""
    """An extractor may name the words behind a claim, such as a digest of its sentence. Claims with the
    same witness count once, however many sources repeat them."""

    @property
    def id(self) -> str:
        """Depends only on what is said, by whom and where."""
        return claim_id(self, self.predicate)


class Evidence(Struct, gc=False):
    """A claim as a fact remembers it: the source's own subject and value, and where it said so."""

    subject: str
    object: str
    datatype: str = ""
    language: str = ""
    unit: str = ""
    source: str = ""
    document: str = ""
    graph: str = ""
    extractor: str = ""
    rule: str = ""
    locator: str = ""
    excerpt: str = ""
    found: str = ""
    confidence: float = 1.0
    """The claim's own, as fusion used it."""
    scope: str = ""
    precision: int | None = None
    witness: str = ""
    probability: float | None = None
    """That its value is true, as fusion judged in the end."""
    trust: float | None = None
    """Of its source, for this property."""


class Fact(Struct, gc=False):
    """A value that fusion kept. The fields shared with `Claim` mean the same."""

    subject: str
    predicate: str
    object: str
    datatype: str = ""
    language: str = ""
    dataset: str = ""
    node: bool = False
    unit: str = ""
    precision: int | None = None
    scope: str = ""
    confidence: float = 1.0
    rule: str = ""
    """The name of the fusion function that chose it."""
    reason: str = ""
    """Why it won, in a few words."""
    in_kb: bool = False
    """The knowledge base already has it. With rivals, that is a disagreement for the KB's owner."""
    graph: str = ""
    """Set only where a Sieve policy keeps values in their graphs."""
    supporters: list[Evidence] = []
    rivals: list[Evidence] = []
    status: str = NEW
    """Against the KB: `known`, `new`, an `update` (dated later than the KB's value) or a `conflict`."""
    kb_values: list[Evidence] = []
    """What the KB has instead, for an update or a conflict."""
    single: bool = False
    """Its property has one value at a time, so a later value replaces this one."""

    @property
    def id(self) -> str:
        return fact_id(self)


def fact_id(said: Fact | Claim) -> str:
    """Depends only on what is said: a claim has the id of the fact that it would make."""
    value = (said.object, said.datatype, said.language, said.unit)
    return digest(said.subject, said.predicate, *value, said.scope)


def claim_id(said: Claim | Evidence, predicate: str) -> str:
    value = (said.object, said.datatype, said.language, said.unit)
    place = (said.source, said.graph, said.extractor, said.locator)
    return digest(said.subject, predicate, *value, said.scope, *place)


def literal(subject: str, predicate: str, text: str, language: str = "") -> Claim:
    """A claim whose object is text, in a language or in none."""
    return Claim(subject, predicate, text, RDF_LANG_STRING if language else XSD_STRING, language)


def locator_parts(locator: str) -> dict[str, str]:
    """A locator's fields by name. An XPath is always the last field, since it can hold anything."""
    head, found, xpath = locator.partition("xpath=")
    parts = {name: value for name, _, value in (p.partition("=") for p in head.split(";") if p)}
    return {**parts, "xpath": xpath} if found else parts
