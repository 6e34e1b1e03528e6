"""What a rule's values are: their property, datatype and notation, and what they always look like."""

from collections.abc import Sequence

from msgspec.structs import replace

from factmill.extractors.sites import kinds
from factmill.extractors.sites.reading import looks
from factmill.extractors.sites.wrapper import ENTITY, Rule
from factmill.kb.records import PropertyInfo
from factmill.model import values, vocab
from factmill.model.iri import compact, expand, mint

_UNREAD = 0.1
"""If more than this share of its values cannot be parsed, a rule gives text."""
_PROPERTIES = {"isbn": "schema:isbn", "phone": "schema:telephone", "email": "schema:email"}


def default_property(attribute: str, kind: str, base: str) -> str:
    """The attribute itself if it is an IRI, else schema.org's for a kind that has one, else a minted one."""
    try:
        return compact(expand(attribute))
    except ValueError:
        return _PROPERTIES.get(kind) or mint(base, "property", attribute)


def described(
    rule: Rule, texts: Sequence[str], lang: str, url: str, known: PropertyInfo | None, *, name: bool
) -> Rule:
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
    if name:
        return replace(
            rule, datatype=compact(known.datatype if known and known.datatype else vocab.XSD_STRING)
        )
    expected = values.kind_of(known.datatype) if known else "date" if kind == "date" else ""
    column = values.column_type(
        texts, rule.label, lang, kind=expected, unit=known.unit if known else "", url=url
    )
    datatype = known.datatype if known else _datatype(column, texts)
    number, date = (values.kind_of(datatype) == each for each in ("number", "date"))
    return replace(
        rule,
        datatype=compact(datatype),
        unit=compact((known.unit if known else "") or column.usual_unit) if number else "",
        scale=column.scale if number else 1,
        time=column.scope if number else "",
        decimal={".": ".", ",": ","}.get(column.notation.decimal, "") if number else "",
        day_first=column.notation.day_first if date else None,
    )


def _datatype(column: values.ColumnType, texts: Sequence[str]) -> str:
    """A rule also reads pages that it has not seen, where a measure may well have a fraction."""
    if column.kind in ("number", "date") and sum(not column.read(text) for text in texts) > _UNREAD * len(
        texts
    ):
        return column.datatype if all(map(column.is_ambiguous, texts)) else vocab.XSD_STRING
    return vocab.XSD_DECIMAL if column.kind == "number" and column.usual_unit else column.datatype
