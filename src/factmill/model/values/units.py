"""Units of measure and currencies: their IRIs, their spellings, and conversion between them."""

import re
from decimal import Context, Decimal
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import msgspec

from factmill.model.values.notation import UNKNOWN, Notation, cldr
from factmill.model.values.types import Number
from factmill.model.vocab import WD

DBPEDIA_DATATYPE = "http://dbpedia.org/datatype/"
PERCENT = WD + "Q11229"
YEAR = WD + "Q577"
SECOND = DBPEDIA_DATATYPE + "second"
MINUTE = DBPEDIA_DATATYPE + "minute"
METRE = DBPEDIA_DATATYPE + "metre"
_ONE = WD + "Q199"
_TWELVE_DIGITS = Context(prec=12)


class Unit(NamedTuple):
    iri: str
    dimension: str
    factor: Decimal
    """Its size in the dimension's base unit."""
    zero: Decimal
    """How far its zero lies above the base unit's, in its own degrees."""
    symbol: str


class _Entry(msgspec.Struct):
    """`units.toml` explains the fields of this and the next."""

    dbpedia: bool = True
    item: str = ""
    size: str = "1"
    zero: str = "0"
    cldr: str = ""
    symbols: list[str] = []
    names: list[str] = []


class _SharedSign(msgspec.Struct):
    spellings: list[str]
    default: str = ""
    languages: dict[str, str] = {}
    regions: dict[str, str] = {}
    unknown_in: list[str] = []


class _UnitsFile(msgspec.Struct):
    units: dict[str, dict[str, _Entry]]
    currencies: dict[str, _Entry]
    signs: list[_SharedSign]


def _unit(name: str, dimension: str, entry: _Entry) -> Unit:
    top, _, bottom = entry.size.partition("/")
    iri = DBPEDIA_DATATYPE + name if entry.dbpedia else WD + entry.item
    factor = Decimal(top) / Decimal(bottom or 1)
    return Unit(iri, dimension, factor, Decimal(entry.zero), [*entry.symbols, *entry.names][0])


def _in_any_case(text: str) -> str:
    return " ".join(text.lower().replace(".", " ").split())


_TABLE = msgspec.toml.decode((files(__package__) / "units.toml").read_bytes(), type=_UnitsFile)
_MONEY = [(_unit(name, name, entry), entry) for name, entry in _TABLE.currencies.items()]
_ALL = [(_unit(name, of, entry), entry) for of, own in _TABLE.units.items() for name, entry in own.items()]
_ALL += _MONEY

UNITS = {unit.iri: unit for unit, _ in _ALL} | {WD + entry.item: unit for unit, entry in _ALL if entry.item}
"""By each of their IRIs."""
_SYMBOLS = {symbol: unit.iri for unit, entry in _ALL for symbol in entry.symbols}
_NAMES = {_in_any_case(name): unit.iri for unit, entry in _ALL for name in entry.names}
_CURRENCIES = frozenset(iri for unit, entry in _MONEY for iri in (unit.iri, WD + entry.item))
_SHARED = {spelling: sign for sign in _TABLE.signs for spelling in sign.spellings}
_NOWHERE = Notation()


@lru_cache(maxsize=1 << 13)
def find_unit(spelling: str, notation: Notation = _NOWHERE) -> str:
    """The IRI of a unit as people write it (`km²`, `sq. mi`, `€`), or "".

    The notation adds the names of its language, and says which currency a sign such as `$` stands for.
    """
    text = spelling.replace("²", "2").replace("³", "3").replace("^", "").strip()
    if text in UNITS:
        return UNITS[text].iri
    if (sign := _SHARED.get(text)) and (currency := _currency(sign, notation)):
        return currency
    name = _in_any_case(text)
    symbol = _SYMBOLS.get(text) or _SYMBOLS.get(text.removesuffix("."))
    return symbol or _NAMES.get(name) or _local_names(notation.lang).get(name, "")


def _currency(sign: _SharedSign, notation: Notation) -> str:
    if notation.currency == UNKNOWN:
        return ""
    if notation.currency in UNITS and UNITS[notation.currency].symbol in sign.regions.values():
        return UNITS[notation.currency].iri
    language, *subtags = notation.lang.replace("_", "-").split("-")
    region = next((tag for tag in subtags if len(tag) == 2), notation.region).upper()
    code = sign.regions.get(region) or sign.languages.get(language.lower(), sign.default)
    return "" if region in sign.unknown_in else _SYMBOLS.get(code, "")


@lru_cache(maxsize=64)
def _local_names(lang: str) -> dict[str, str]:
    """The full names of the everyday units in a language, in each of its plural forms."""
    if (locale := cldr(lang)) is None:
        return {}
    from babel.units import format_unit  # Plain English is spared the import.

    counted = (
        (format_unit(count, entry.cldr, locale=locale), unit.iri)
        for unit, entry in _ALL
        if entry.cldr
        for count in (1, 3, 5, 25, 1.5)
    )
    names = {_in_any_case(re.sub(r"\d+(?:[.,]\d+)?", "", text)): iri for text, iri in counted}
    # Where CLDR has no name it gives the symbol, whose case matters.
    return {name: iri for name, iri in names.items() if len(name) > 2 or not name.isascii()}


@lru_cache(maxsize=64)
def first_words(lang: str) -> frozenset[str]:
    """The words with which a unit's spelling may start, in lower case."""
    spellings = (*_SYMBOLS, *_NAMES, *_SHARED, *_local_names(lang))
    return frozenset(_in_any_case(spelling).partition(" ")[0] for spelling in spellings)


def is_currency(unit: str) -> bool:
    return unit in _CURRENCIES


def dimension_of(unit: str) -> str:
    """Such as `length` or `time`, or "" for an unknown unit. Each currency is a dimension of its own."""
    return UNITS[unit].dimension if unit in UNITS else ""


def known_unit(iri: str) -> str:
    """One IRI for a unit that has several. An unknown one stays as it is."""
    return unit.iri if (unit := UNITS.get(iri)) else "" if iri == _ONE else iri


def in_base_unit(number: Number) -> tuple[Decimal, str]:
    """The amount in its dimension's base unit (metres, seconds, kilograms), and the dimension."""
    unit = UNITS.get(number.unit)
    if unit is None:
        return number.amount, number.unit
    if unit.factor == 1 and not unit.zero:
        return number.amount, unit.dimension
    return _TWELVE_DIGITS.multiply(number.amount + unit.zero, unit.factor), unit.dimension


def convert(number: Number, unit: str) -> Number | None:
    """The same quantity in another unit, or None. A bare number is taken to be in that unit already."""
    source, target = UNITS.get(number.unit), UNITS.get(unit)
    if not number.unit or number.unit == unit or (source and source is target):
        return Number(number.amount, unit)
    if not source or not target or source.dimension != target.dimension:
        return None
    amount = (number.amount + source.zero) * source.factor / target.factor - target.zero
    return Number(
        _TWELVE_DIGITS.normalize(round(amount, 12) if target.zero and amount.adjusted() < 9 else amount), unit
    )
