"""A markup value as a typed term. Nearly all come as text, so the property says how to read them."""

import html
import re

from factmill.model import values
from factmill.model.iri import language_tag, local_name, page_url
from factmill.model.values import Term
from factmill.model.values.notation import decimal_mark, language_notation
from factmill.model.vocab import (
    RDF_LANG_STRING,
    SCHEMA,
    XSD,
    XSD_BOOLEAN,
    XSD_DATE_TIME,
    XSD_DECIMAL,
    XSD_DOUBLE,
    XSD_INTEGER,
    XSD_STRING,
)
from factmill.pages.markup import vocabulary
from factmill.pages.markup.triples import Triple, resolve

_DATATYPES = {
    **dict.fromkeys(vocabulary.DATES, XSD_DATE_TIME),
    **dict.fromkeys(vocabulary.DECIMALS, XSD_DECIMAL),
    **dict.fromkeys(vocabulary.INTEGERS, XSD_INTEGER),
    **dict.fromkeys(vocabulary.DURATIONS, XSD + "duration"),
    **dict.fromkeys(vocabulary.BOOLEANS, XSD_BOOLEAN),
}
_OPENGRAPH_DATATYPES = {
    "_time": XSD_DATE_TIME,
    "_date": XSD_DATE_TIME,
    ":width": XSD_INTEGER,
    ":height": XSD_INTEGER,
}
_OPENGRAPH_LINK = re.compile(r"(?:\w+:)?(?:secure_)?url")
_CODES = re.compile(r"sku|mpn|isbn|issn|gtin\d*|productID|identifier|postalCode|telephone")
_PROSE = frozenset(
    ("name", "title", "headline", "alternateName", "description", "text", "articleBody", "reviewBody")
)
_ADDRESS = re.compile(r"https?://\S+")
_PATH = re.compile(
    r"(?:https?:)?/.*|[\w.\-%~]+(?:/\S*|\.(?:html?|php|jpe?g|png|gif|webp|svg|avif|pdf))", re.I
)
_TERM = re.compile(r"(?:schema:)?([A-Z][A-Za-z]+)")
_COMPACT_DATE = re.compile(r"(\d{4})(\d\d)(\d\d)(?:(T\d\d)(\d\d)(\d\d)?(Z)?)?", re.A)


def typed(triple: Triple, base: str, lang: str, url: str = "") -> Term:
    """What does not parse stays text. Links start from `base`; the country of `url` may settle a `$`."""
    name = local_name(triple.predicate)
    text = (html.unescape(triple.object) if ";" in triple.object else triple.object).strip()
    datatype = _DATATYPES.get(name) or next(
        (t for end, t in _OPENGRAPH_DATATYPES.items() if name.endswith(end)), ""
    )
    if triple.datatype != XSD_STRING and not triple.datatype.startswith(SCHEMA):
        return _as_stated(name, text, triple.datatype, datatype)
    if link := _link(name, text, base):
        return Term(link)
    if datatype and (value := _value(triple, text, datatype, lang, url)):
        is_fraction = datatype == XSD_INTEGER and isinstance(value, values.Number)
        if term := values.write(value, datatype) or (values.write(value) if is_fraction else None):
            return term
    language = triple.language or (language_tag(lang) if name in _PROSE else "")
    return Term(text, RDF_LANG_STRING if language else XSD_STRING, language)


def _as_stated(name: str, text: str, stated: str, expected: str) -> Term:
    """JSON's numbers and booleans, and values with a datatype of their own."""
    if stated == XSD_INTEGER and _CODES.fullmatch(name):
        return Term(text, XSD_STRING)
    value = values.read(text, stated)
    # A JSON number with a fraction comes as a double, though 4.5 was typed.
    datatype = expected or (XSD_DECIMAL if stated == XSD_DOUBLE else "")
    term = values.write(value, datatype) if datatype and isinstance(value, values.Number) else None
    return term or Term(*values.well_formed(text, stated))


def _link(name: str, text: str, base: str) -> str:
    if name in vocabulary.ENUMERATED and (term := _TERM.fullmatch(text)):
        return SCHEMA + term[1]
    if name in vocabulary.LINKS or _OPENGRAPH_LINK.fullmatch(name):
        # "example.org/about" has lost its scheme, and is no path on this site.
        is_link = _PATH.fullmatch(text) is not None and not re.match(r"[\w\-]+(?:\.[\w\-]+)+/", text)
    else:
        takes_links = name in vocabulary.LINKS_OR_TEXT or name in vocabulary.ENUMERATED
        is_link = takes_links and _ADDRESS.fullmatch(text) is not None
    return page_url(resolve(text, base) or "") if is_link else ""


def _value(triple: Triple, text: str, datatype: str, lang: str, url: str) -> values.Value | None:
    """First in the form that machines are to be given, then as people write it."""
    kind = values.kind_of(datatype)
    if kind == "date":
        return _date(text, lang)
    # schema.org's decimal mark is the point, but 1.299 as a price on a German page may well be 1299.
    is_open = kind == "number" and "." in text and decimal_mark(text) == ""
    is_price = local_name(triple.predicate) in vocabulary.PRICES
    if is_open and is_price and not triple.shown and language_notation(lang).decimal == ",":
        return None
    if not (is_open and triple.shown) and not isinstance(value := values.read(text, datatype), values.Text):
        return value
    return values.column_type([text], "", lang, kind=kind, url=url).read(text.removeprefix(SCHEMA))


def _date(text: str, lang: str) -> values.Value | None:
    if compact := _COMPACT_DATE.fullmatch(text):
        clock = f"{compact[4]}:{compact[5]}:{compact[6] or '00'}{compact[7] or ''}" if compact[4] else ""
        text = f"{compact[1]}-{compact[2]}-{compact[3]}{clock}"
    date = values.parse(text, lang, "date")
    # Year 1 and the start of 1970 are what programs write for no date.
    return None if text.startswith(("000", "1970-01-01T00:00:00")) else date
