"""Wikibase entities, typed.

Reading an entity only finds where its parts are. A part (the labels, the statements of one property,
the references of one statement) is decoded when it is first asked for, so what no extractor needs costs
next to nothing.
"""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct, field
from msgspec.json import Decoder

from factmill.model.errors import Reject
from factmill.model.vocab import WD
from factmill.wikibase.values import Coordinate, EntityId, MonolingualText, Quantity, Time, Value

T = TypeVar("T")

_EMPTY = Raw(b"{}")
_Id = Annotated[str, Meta(pattern=r"\A[A-Z][0-9]+(-[A-Z][0-9]+)?\Z")]


class _DataValue(Struct, gc=False, tag_field="type"):
    pass


class _String(_DataValue, tag="string"):
    value: str


class _EntityId(_DataValue, tag="wikibase-entityid"):
    value: EntityId


class _Text(_DataValue, tag="monolingualtext"):
    value: MonolingualText


class _Quantity(_DataValue, tag="quantity"):
    value: Quantity


class _Coordinate(_DataValue, tag="globecoordinate"):
    value: Coordinate


class _Time(_DataValue, tag="time"):
    value: Time


_VALUE_TYPES = {kind.__struct_config__.tag for kind in _DataValue.__subclasses__()}


class LanguageText(Struct, gc=False):
    """A label, description, alias, lemma, representation or gloss."""

    language: str
    value: str


class Sitelink(Struct, gc=False):
    title: str
    badges: list[_Id] = []


class Snak(Struct, gc=False):
    """A property with a value, with an unknown one (`somevalue`), or with none (`novalue`)."""

    snaktype: Literal["value", "somevalue", "novalue"]
    datavalue: _String | _EntityId | _Text | _Quantity | _Coordinate | _Time | None = None
    datatype: str = ""
    """Such as `url` or `external-id`. Empty in XML dumps."""

    @property
    def value(self) -> Value | None:
        """None for `somevalue` and `novalue`, and for a value of a type that Wikibase could not read."""
        return self.datavalue.value if self.datavalue else None


class Reference(Struct, gc=False):
    snaks: dict[str, list[Snak]] = {}
    hash: Annotated[str, Meta(pattern=r"\A[0-9a-f]*\Z")] = ""


class Statement(Struct, gc=False):
    mainsnak: Snak
    id: str = ""
    rank: Literal["preferred", "normal", "deprecated"] = "normal"
    _qualifiers: Raw = field(default=_EMPTY, name="qualifiers")
    _references: Raw = field(default=_EMPTY, name="references")

    @property
    def value(self) -> Value | None:
        return self.mainsnak.value

    def qualifiers(self) -> dict[str, list[Snak]]:
        """By property id. Each call decodes them anew."""
        return _part(self._qualifiers, _QUALIFIERS) or {}

    def references(self) -> list[Reference]:
        """Each call decodes them anew."""
        return _part(self._references, _REFERENCES) or []


def best_rank(statements: list[Statement]) -> str:
    """Of one property's statements: preferred if any is, else normal. Never deprecated."""
    for statement in statements:
        if statement.rank == "preferred":
            return "preferred"
    return "normal"


class StatementHolder(Struct, dict=True, kw_only=True):
    """Anything that has statements."""

    id: _Id
    _claims: dict[str, Raw] | tuple[()] = field(default=(), name="claims")

    @property
    def iri(self) -> str:
        return WD + self.id

    def statements(self, property_id: str) -> list[Statement]:
        """The statements of every rank for a property such as `P31`."""
        if self._claims and property_id in self._claims and property_id not in self._decoded:
            self._decoded[property_id] = _part(self._claims[property_id], _STATEMENTS) or []
        return self._decoded.get(property_id, [])

    @cached_property
    def claims(self) -> dict[str, list[Statement]]:
        """The statements of every rank for all its properties."""
        if self._claims and not self._decoded:
            # `statements` copes with the odd cases, at the price of two more calls for each property.
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                self._decoded.update({key: _STATEMENTS.decode(raw) for key, raw in self._claims.items()})
                return self._decoded
        return {key: self.statements(key) for key in self._claims}

    def best(self, property_id: str) -> list[Statement]:
        """The statements of the best rank, which Wikidata calls truthy."""
        statements = self.statements(property_id)
        rank = best_rank(statements)
        return [statement for statement in statements if statement.rank == rank]

    def values(self, property_id: str, kind: type[T]) -> Iterator[T]:
        """The values of one type among the best statements, as in `item.values("P569", Time)`."""
        return (s.value for s in self.best(property_id) if isinstance(s.value, kind))

    @cached_property
    def _decoded(self) -> dict[str, list[Statement]]:
        return {}


class WikibaseEntity(StatementHolder, kw_only=True, tag_field="type"):
    """What has a page of its own: an item, a property or a lexeme."""

    lastrevid: int | None = None
    modified: str = ""
    ns: int | None = None
    redirects: dict[str, _Id] = field(default_factory=dict)
    """In an API reply, `from` is the redirect that was asked for."""

    @property
    def subjects(self) -> list[StatementHolder]:
        """The entity itself, and a lexeme's forms and senses."""
        return [self]


class Described(WikibaseEntity, kw_only=True):
    """An item or a property. Terms are keyed by language code."""

    _labels: Raw = field(default=_EMPTY, name="labels")
    _descriptions: Raw = field(default=_EMPTY, name="descriptions")
    _aliases: Raw = field(default=_EMPTY, name="aliases")

    @cached_property
    def labels(self) -> dict[str, LanguageText]:
        return _part(self._labels, _TERMS) or {}

    @cached_property
    def descriptions(self) -> dict[str, LanguageText]:
        return _part(self._descriptions, _TERMS) or {}

    @cached_property
    def aliases(self) -> dict[str, list[LanguageText]]:
        return _part(self._aliases, _ALIASES) or {}

    def alias_terms(self) -> list[LanguageText]:
        """The aliases of all languages."""
        return [term for terms in self.aliases.values() for term in terms]

    def label(self, language: str) -> str | None:
        """Its label in a language, or else its default label for all languages."""
        term = self.labels.get(language) or self.labels.get("mul")
        return term.value if term else None


class Item(Described, kw_only=True, tag="item"):
    _sitelinks: Raw = field(default=_EMPTY, name="sitelinks")

    @cached_property
    def sitelinks(self) -> dict[str, Sitelink]:
        """By site id, such as `enwiki`."""
        return _part(self._sitelinks, _SITELINKS) or {}


class Property(Described, kw_only=True, tag="property"):
    datatype: str = ""


class Form(StatementHolder, kw_only=True):
    representations: dict[str, LanguageText] = field(default_factory=dict)
    features: list[_Id] = field(default_factory=list, name="grammaticalFeatures")


class LexemeSense(StatementHolder, kw_only=True):
    glosses: dict[str, LanguageText] = field(default_factory=dict)


class Lexeme(WikibaseEntity, kw_only=True, tag="lexeme"):
    language: _Id
    """The id of the language's item."""
    category: _Id = field(name="lexicalCategory")
    lemmas: dict[str, LanguageText] = field(default_factory=dict)
    forms: list[Form] = field(default_factory=list)
    senses: list[LexemeSense] = field(default_factory=list)

    @property
    def subjects(self) -> list[StatementHolder]:
        return [self, *self.forms, *self.senses]


class Redirect(Struct):
    """An id that was merged into another."""

    id: _Id = field(name="entity")
    target: _Id = field(name="redirect")

    @property
    def iri(self) -> str:
        return WD + self.id


class _Whole(Struct, gc=False):
    type: Literal["item", "property"]
    id: _Id
    datatype: str = ""
    lastrevid: int | None = None
    modified: str = ""
    ns: int | None = None
    redirects: dict[str, _Id] = field(default_factory=dict)
    labels: dict[str, LanguageText] | tuple[()] = ()
    descriptions: dict[str, LanguageText] | tuple[()] = ()
    aliases: dict[str, list[LanguageText]] | tuple[()] = ()
    claims: dict[str, list[Statement]] | tuple[()] = ()
    sitelinks: Raw = _EMPTY


_WHOLE = Decoder(_Whole, strict=False)
_ENTITY = Decoder(Item | Property | Lexeme, strict=False)
_STATEMENTS = Decoder(list[Statement], strict=False)
_QUALIFIERS = Decoder(dict[str, list[Snak]], strict=False)
_REFERENCES = Decoder(list[Reference], strict=False)
_TERMS = Decoder(dict[str, LanguageText])
_ALIASES = Decoder(dict[str, list[LanguageText]])
_SITELINKS = Decoder(dict[str, Sitelink])


def decode_entity(data: bytes | Raw) -> Item | Property | Lexeme:
    """One entity in today's JSON. Raises `msgspec.DecodeError` if it is anything else."""
    try:
        entity: Item | Property | Lexeme = _ENTITY.decode(data)
    except msgspec.ValidationError:
        entity = _ENTITY.decode(_tidied(data))
    return entity


def decode_whole(data: bytes) -> Item | Property | Lexeme:
    """As `decode_entity`, for a reader that wants all terms and statements: one pass in place of two."""
    try:
        whole = _WHOLE.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return decode_entity(data)
    entity: Item | Property = (
        Item(id=whole.id, _sitelinks=whole.sitelinks)
        if whole.type == "item"
        else Property(id=whole.id, datatype=whole.datatype)
    )
    entity.lastrevid, entity.modified, entity.ns = whole.lastrevid, whole.modified, whole.ns
    entity.redirects = whole.redirects
    claims = whole.claims or {}
    vars(entity).update(
        labels=whole.labels or {},
        descriptions=whole.descriptions or {},
        aliases=whole.aliases or {},
        claims=claims,
        _decoded=claims,
    )
    return entity


def _part(raw: Raw, decoder: "Decoder[T]") -> T | None:
    """A part of an entity, or None if it is empty, which PHP writes as either `[]` or `{}`."""
    if len(raw) == 2:
        return None
    try:
        try:
            return decoder.decode(raw)
        except msgspec.ValidationError:
            tidied = _tidied(raw)
            return None if tidied == b"null" else decoder.decode(tidied)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Reject(f"not in Wikibase's format: {error}") from None


def _tidied(data: bytes | Raw) -> bytes:
    """JSON without the oddities that are too rare to be worth a place in the types."""
    return msgspec.json.encode(_tidy(msgspec.json.decode(data)) or None)


def _tidy(node: Any) -> Any:
    if isinstance(node, list):
        return [_tidy(child) for child in node]
    if not isinstance(node, dict):
        return node
    kept = {key: _tidy(child) for key, child in node.items() if child not in (None, [], {})}
    value = kept.get("datavalue")
    if isinstance(value, dict) and (value.get("type") not in _VALUE_TYPES or "error" in value):
        del kept["datavalue"]
    for key in ("amount", "upperBound", "lowerBound"):
        if isinstance(kept.get(key), int | float):
            kept[key] = f"{Decimal(str(kept[key])):+f}"
    return kept
