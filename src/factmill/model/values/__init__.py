"""The one notion of a value: parsed from text, read from and written to claims, and compared."""

from factmill.model.values.agreement import CLOSE, NEAR, ROUGH, agree, is_rounding, spelled
from factmill.model.values.column import IDENTIFIER, ColumnType, column_type
from factmill.model.values.compare import EXACT, Tolerance, key, magnitude, parse_tolerance, same
from factmill.model.values.keys import (
    identifier_key,
    loose_key,
    name_key,
    name_words,
    numerals,
    same_name,
    signs_differ,
    variants,
)
from factmill.model.values.labels import header_unit, label_time, scope_of
from factmill.model.values.names import is_blank, isbn_key, normalise, phone_key, without_suffix
from factmill.model.values.notation import Notation, column_notation
from factmill.model.values.parsing import KINDS, parse, parse_column, parse_with
from factmill.model.values.search import Found, find_values
from factmill.model.values.terms import Term, kind_of, read, value_of, well_formed, write
from factmill.model.values.types import Boolean, Date, Number, Point, Range, Resource, Text, Time, Value
from factmill.model.values.units import (
    PERCENT,
    SECOND,
    convert,
    dimension_of,
    find_unit,
    in_base_unit,
    is_currency,
)

__all__ = [
    "CLOSE",
    "EXACT",
    "IDENTIFIER",
    "KINDS",
    "NEAR",
    "PERCENT",
    "ROUGH",
    "SECOND",
    "Boolean",
    "ColumnType",
    "Date",
    "Found",
    "Notation",
    "Number",
    "Point",
    "Range",
    "Resource",
    "Term",
    "Text",
    "Time",
    "Tolerance",
    "Value",
    "agree",
    "column_notation",
    "column_type",
    "convert",
    "dimension_of",
    "find_unit",
    "find_values",
    "header_unit",
    "identifier_key",
    "in_base_unit",
    "is_blank",
    "is_currency",
    "is_rounding",
    "isbn_key",
    "key",
    "kind_of",
    "label_time",
    "loose_key",
    "magnitude",
    "name_key",
    "name_words",
    "normalise",
    "numerals",
    "parse",
    "parse_column",
    "parse_tolerance",
    "parse_with",
    "phone_key",
    "read",
    "same",
    "same_name",
    "scope_of",
    "signs_differ",
    "spelled",
    "value_of",
    "variants",
    "well_formed",
    "without_suffix",
    "write",
]
