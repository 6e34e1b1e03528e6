"""One bucket's claims, grouped into items and values.

An item is a subject, property, language and time: the claims that can be rivals. A value is the claims of an
item that say the same thing, however they spell it.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import (
    Array,
    Columns,
    distinct,
    group_ids,
    maxima,
    order_by,
    run_ids,
    starts,
    sums,
)
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.vocab import XSD_DECIMAL, XSD_DOUBLE, XSD_INTEGER
from factmill.store.claims import CLAIM_SCHEMA
from factmill.store.parquet import to_structs

CLAIMED, KB_ADDED, KB_GOLD = 0, 1, 2
"""The `known` column: a source's claim, a fact that came through `kb add`, or a gold fact."""

UNOPPOSED, EARLIER, UNDATED, DIFFERENT, LATER = range(5)
"""The `standing` column, for a claim whose value the KB lacks. The KB has no value at all; or only for
later or other times; or only undated ones, where the claim has a date; or one for the same time; or only for
earlier times."""

UNJUDGED, WRONG, RIGHT = -1, 0, 1
"""The `verdict` column."""

TERM = ("object", "datatype", "language", "unit", "precision")
_SHORTEST = r"^(0|-?[1-9]\d{0,8}|-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9])$"


class Bucket(Columns):
    """Rows are in an order that depends only on their content: by item, value, source and confidence."""

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table)
        self.item: Array = run_ids(self.array("item"))
        self.value: Array = run_ids(self.array("value"))
        self.item_row = starts(self.item)
        self.value_row = starts(self.value)
        self.value_item: Array = self.item[self.value_row]
        self.items, self.values = len(self.item_row), len(self.value_row)
        self.known = self.array("known")
        self.claimed: Array = self.known == CLAIMED

    def items_with(self, rows: Array) -> Array:
        """From a mask of rows to a mask of the items that have any of them."""
        return sums(self.item, rows, self.items) > 0

    def values_with(self, rows: Array) -> Array:
        return sums(self.value, rows, self.values) > 0

    @cached_property
    def item_predicate(self) -> Array:
        return self.codes("predicate")[self.item_row]

    @cached_property
    def item_values(self) -> Array:
        return np.bincount(self.value_item, minlength=self.items)

    @cached_property
    def value_known(self) -> Array:
        return maxima(self.value, self.known, self.values)

    @cached_property
    def value_claimed(self) -> Array:
        return self.values_with(self.claimed)

    @cached_property
    def item_sources(self) -> Array:
        """How many sources make claims about each item."""
        return distinct(self.item[self.claimed], self.codes("source")[self.claimed], self.items)

    @cached_property
    def statement(self) -> Array:
        """For each row, what one extractor read of one item in one document."""
        return group_ids(self.item, self.codes("source"), self.codes("graph"), self.codes("extractor"))

    @cached_property
    def term(self) -> Array:
        return self.array("term")

    @cached_property
    def spokesman(self) -> Array:
        """The row whose spelling stands for each value: the KB's, else the most precise and commonest."""
        spelling = group_ids(self.value, self.term)
        order = order_by([self.value, -self.known, self.array("coarse"), -np.bincount(spelling)[spelling]])
        return order[self.value_row]

    @cached_property
    def value_scope(self) -> pa.Array:
        """When each value holds: the most precise time that its claims give, else the KB's.

        A claim that is more likely wrong than right does not date what a likelier one states.
        """
        scope, names = self.numbered("scope")
        if len(names) == 1:
            return names.take(scope[self.value_row])
        length = np.array([len(name) for name in names.to_pylist()])[scope]
        doubtful = self.array("confidence") < 0.5
        order = order_by([self.value, doubtful, length == 0, ~self.claimed, -length, -scope])
        return names.take(scope[order[self.value_row]])

    def claims(self, rows: Array) -> list[Claim]:
        return to_structs(self.table.select(CLAIM_SCHEMA.names).take(rows), Claim)

    def parsed(self, rows: Array) -> list[values.Value]:
        return parsed(self.table, rows)


def parsed(table: pa.Table, rows: Array) -> list[values.Value]:
    return list(map(values.read, *(table[name].take(rows).to_pylist() for name in TERM)))


def plain_numbers(table: pa.Table, rows: Array) -> Array:
    """The numbers with no unit that are written in their shortest form, and NaN for all other values.

    Two of them are equal only if they are spelled alike, so they can be compared without being parsed.
    """
    text, datatype, unit = (table[name].take(rows) for name in ("object", "datatype", "unit"))
    plain = pc.and_(pc.is_in(datatype, pa.array([XSD_INTEGER, XSD_DECIMAL, XSD_DOUBLE])), pc.equal(unit, ""))
    plain = pc.and_(plain, pc.match_substring_regex(text, _SHORTEST))
    return np.array(pc.if_else(plain, text, "nan").cast(pa.float64()).to_numpy())
