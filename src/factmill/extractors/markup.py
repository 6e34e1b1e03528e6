"""JSON-LD, Microdata and OpenGraph as claims."""

import html
import re
from collections.abc import Iterator, Sequence

from factmill.extractors.base import Extractor
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.iri import language_tag, local_name, page_url
from factmill.model.vocab import (
    RDF,
    RDF_LANG_STRING,
    RDF_TYPE,
    SCHEMA,
    XSD,
    XSD_DATE_TIME,
    XSD_DECIMAL,
    XSD_INTEGER,
    XSD_STRING,
)
from factmill.pages import markup
from factmill.pages.markup import Triple

CONFIDENCE = 0.9

# What these say holds only for one page or seller, so it must never be voted on or merged.
_NODE_TYPES = re.compile(
    r".*(Offer|Rating|Review|Specification|Value|Action|Counter|List|ListItem|Details|Policy)"
    r"|Comment|ContactPoint|EntryPoint|Geo\w+|MonetaryAmount|NutritionInformation|PostalAddress|HowToStep"
)
_NODE_PROPERTIES = frozenset(
    ("offers", "aggregateRating", "review", "reviewRating", "address", "geo", "itemListElement")
)
_DATES = re.compile(r"date[A-Z]\w*|\w+(Date|_date|_time)|valid(From|Through|Until)|priceValidUntil")
_DECIMALS = re.compile(r"(low|high|min|max)?[pP]rice(:amount)?|latitude|longitude|ratingValue|\w+Rating")
_INTEGERS = re.compile(r"numberOf\w+|\w+Count|position|\w+:(width|height)")
_DURATIONS = re.compile(r"duration|(cook|prep|total)Time")
_LINKS = re.compile(r"(\w+:)?(secure_)?url|\w+Url|image|logo|sameAs|availability|itemCondition|bookFormat")
_PROSE = re.compile(r"name|title|headline|alternateName|description|text|articleBody|reviewBody")
_EXCERPT_LENGTH = 2000


class MarkupExtractor(Extractor):
    """What pages say of themselves in JSON-LD, Microdata and OpenGraph."""

    name = "markup"
    accepts = ("html",)
    datasets = ("json-ld", "microdata", "opengraph")

    def fingerprint(self) -> str:
        return ""

    def extract(self, document: Document, context: Context) -> Iterator[Claim]:
        tree, base = document.tree, self.environment.base
        page = document.url or document.mint(base, "page")
        syntaxes = (
            markup.json_ld(tree, page, context.reject),
            markup.microdata(tree, page),
            markup.opengraph(tree, page),
        )
        for dataset, found in zip(self.datasets, syntaxes, strict=True):
            triples = list(found)
            nodes = _nodes(triples)
            for triple in triples:
                if claim := self._claim(triple, document, page):
                    claim.dataset, claim.node = dataset, triple.subject in nodes
                    claim.rule = f"{dataset} {local_name(triple.predicate)}"
                    claim.locator = f"xpath={triple.element.xpath_path()}"
                    claim.excerpt = _excerpt(triple, claim, context)
                    context.count(f"markup.{dataset} claims")
                    yield claim

    def _claim(self, triple: Triple, document: Document, page: str) -> Claim | None:
        def named(term: str) -> str:
            item = term.startswith("_:")
            return document.mint(self.environment.base, "item", term[2:]) if item else page_url(term)

        term = _literal(triple, page, document.lang) if triple.datatype else values.Term(named(triple.object))
        if not term.object or not (subject := named(triple.subject)):
            return None
        found = triple.object if triple.datatype and triple.object != term.object else ""
        return Claim(
            subject,
            triple.predicate,
            term.object,
            term.datatype,
            term.language,
            found=found,
            confidence=CONFIDENCE,
        )


def _nodes(triples: Sequence[Triple]) -> set[str]:
    typed = {
        t.subject for t in triples if t.predicate == RDF_TYPE and _NODE_TYPES.fullmatch(local_name(t.object))
    }
    held = {t.object for t in triples if not t.datatype and local_name(t.predicate) in _NODE_PROPERTIES}
    return typed | held | {t.subject for t in triples if t.predicate == RDF + "first"}


def _literal(triple: Triple, page: str, lang: str) -> values.Term:
    """Markup gives nearly everything as text, so the property's name says what to read it as."""
    name = local_name(triple.predicate)
    text = html.unescape(triple.object).strip() if ";" in triple.object else triple.object.strip()
    stated = triple.datatype != XSD_STRING and not triple.datatype.startswith(SCHEMA)
    if stated and not _DECIMALS.fullmatch(name):
        return values.Term(text, triple.datatype)
    linked = _LINKS.fullmatch(name) and text.startswith(("http://", "https://", "/"))
    if linked and (link := page_url(markup.resolve(text, page) or "")):
        return values.Term(link)
    if typed := _typed(name, text, lang):
        return typed
    language = triple.language or (language_tag(lang) if _PROSE.fullmatch(name) else "")
    return values.Term(text, RDF_LANG_STRING if language else XSD_STRING, language)


def _typed(name: str, text: str, lang: str) -> values.Term | None:
    forms = ((_DATES, XSD_DATE_TIME), (_DECIMALS, XSD_DECIMAL), (_INTEGERS, XSD_INTEGER))
    for pattern, datatype in (*forms, (_DURATIONS, XSD + "duration")):
        if pattern.fullmatch(name):
            value: values.Value | None = values.read(text, datatype)
            if isinstance(value, values.Text) and datatype == XSD_DATE_TIME:
                value = values.parse(text, lang, "date")
            return values.write(value, datatype) if value else None
    return None


def _excerpt(triple: Triple, claim: Claim, context: Context) -> str:
    text = (triple.object if triple.datatype else claim.object)[:_EXCERPT_LENGTH]
    content = {"kind": "node", "before": f"{local_name(triple.predicate)}: ", "text": text, "after": ""}
    return context.excerpt(f"markup/{len(context.excerpts)}", content)
