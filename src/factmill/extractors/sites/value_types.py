"""What a rule's values are: their property, datatype and notation, and what they always look like."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from factmill.extractors.sites import kinds
from factmill.extractors.sites.reading import looks
from factmill.extractors.sites.wrapper import ENTITY, Rule
from factmill.kb.records import PropertyInfo
from factmill.model import values, vocab
from factmill.model.iri import compact, expand, mint

_NEARLY_ALL = 0.9
_PROPERTIES = {"isbn": "schema:isbn", "phone": "schema:telephone", "email": "schema:email"}


def default_property(attribute: str, kind: str, base: str) -> str:
    """The attribute itself if it is an IRI, else schema.org's for a kind that has one, else a minted one."""
    try:
        return compact(expand(attribute))
    except ValueError:
        return _PROPERTIES.get(kind) or mint(base, "property", attribute)


def described(rule: Rule, texts: Sequence[str], lang: str, known: PropertyInfo | None, *, name: bool) -> Rule:
    """With all that its values on the sample pages, and its property in the KB, say of it."""
    kind = "" if name else kinds.common_kind(texts, 0.97)
    forms = {looks(text) for text in texts}
    distinct = len(set(texts))
    rule = replace(
        rule,
        kind=kind,
        # Names are usually words, but "1984" is one too.
        looks=forms.pop() if len(forms) == 1 and not kind and not name else "",
        varies=distinct > max(2, 0.6 * len(texts)),
        key=(kind == "isbn" or bool(known and known.inverse_functional)) and distinct > 0.8 * len(texts),
    )
    if known and known.takes_entities:
        return replace(rule, datatype=ENTITY)
    notation = values.column_notation(texts, lang)
    datatype = known.datatype if known else vocab.XSD_STRING if name else _datatype(texts, lang, kind)
    unit = (known.unit if known else "") or _usual_unit(texts, lang) or values.header_unit(rule.label)
    number, date = (values.kind_of(datatype) == each for each in ("number", "date"))
    return replace(
        rule,
        datatype=compact(datatype),
        unit=compact(unit) if number else "",
        decimal={".": ".", ",": ","}.get(notation.decimal, "") if number else "",
        day_first=notation.day_first if date else None,
    )


def _datatype(texts: Sequence[str], lang: str, kind: str) -> str:
    if kind in ("isbn", "phone", "email", "url"):
        return vocab.XSD + "anyURI" if kind == "url" else vocab.XSD_STRING
    if kind == "date":
        return vocab.XSD_DATE
    parsed = values.parse_column(texts, lang)
    sort, count = Counter(map(type, parsed)).most_common(1)[0]
    if count < _NEARLY_ALL * len(texts) or any(map(_is_code, texts)):
        return vocab.XSD_STRING
    if sort is values.Number:
        whole = all(v.amount == int(v.amount) and not v.unit for v in parsed if isinstance(v, values.Number))
        return vocab.XSD_INTEGER if whole else vocab.XSD_DECIMAL
    sorts: dict[type, str] = {
        values.Date: vocab.XSD_DATE,
        values.Time: vocab.XSD_TIME,
        values.Point: vocab.GEO + "wktLiteral",
    }
    return sorts.get(sort, vocab.XSD_STRING)


def _usual_unit(texts: Sequence[str], lang: str) -> str:
    parsed = values.parse_column(texts, lang)
    units = Counter(value.unit for value in parsed if isinstance(value, values.Number))
    return max(sorted(units), key=units.__getitem__, default="")


def _is_code(text: str) -> bool:
    """A postcode or a bar code is made of digits and is no number."""
    return text.isdigit() and (len(text) > 11 or (len(text) > 1 and text[0] == "0"))
