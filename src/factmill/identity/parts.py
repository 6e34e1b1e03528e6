"""Dividing the candidate pairs into parts that are judged apart."""

from functools import partial
from math import ceil

from factmill.identity.partition import Partition
from factmill.identity.tables import Tables

DECOYS = -1
"""The part that every other part is judged with."""

_PART_PAIRS = 100_000
"""Enough to fit the model well, and few enough to do it in a worker's memory."""
_PART_SLOTS = 64
"""Pairs are hashed into this many slots for each part, and the slots packed into parts of even size."""

_GROUP_SHARES = """
SELECT hash(one_owner, other_owner), one_owner, other_owner, count(*) AS pairs FROM pair
WHERE one_owner <> other_owner GROUP BY ALL
"""
_GROUPS = """
CREATE TABLE groups AS SELECT one_owner, other_owner, sum(pairs)::BIGINT AS pairs
FROM group_share GROUP BY ALL
"""
# The pairs of two owners stay together, unless they are many. Then records with one favourite do.
_SLOTTED = """
SELECT one, other, one_owner, other_owner, pairs IS NOT NULL AS large,
       hash(one_owner, other_owner, hash(favourite) % ceil(2 * coalesce(pairs, 1) / $1)::UBIGINT)
       % $2::UBIGINT AS slot
FROM pair LEFT JOIN large_group USING (one_owner, other_owner)
"""
_SLOT_SHARES = """
SELECT slot, if(large, one_owner, NULL) AS one_owner, if(large, other_owner, NULL) AS other_owner,
       count(*) AS size
FROM ({}) WHERE one_owner <> other_owner GROUP BY ALL
"""
_SLOT_SIZES = "SELECT slot, one_owner, other_owner, sum(size)::BIGINT AS size FROM slot_share GROUP BY ALL"
_PACKED = """
CREATE TABLE packed AS SELECT slot, ((sum(size) OVER (ORDER BY slot) - size) * ? // ?)::INT AS part
FROM (SELECT slot, sum(size) AS size FROM slot_size GROUP BY slot)
"""
_PORTIONS = """
CREATE TABLE portion AS SELECT part, one_owner, other_owner, sum(size) / any_value(pairs) AS share
FROM slot_size JOIN packed USING (slot) JOIN large_group USING (one_owner, other_owner) GROUP BY ALL
"""
_PLACED = f"""
SELECT one, other, one_owner, other_owner, if(one_owner = other_owner, {DECOYS}, part) AS part
FROM ({{}}) LEFT JOIN packed USING (slot)
"""


def divide_pairs(space: Tables) -> bool:
    """Turn the table `pair` into `placed`. False if there are only decoys.

    The main process's table `portion` says what share of two owners' pairs a part has, if not all.
    """
    space.send("group_share", _GROUP_SHARES, reads="pair")
    if not (total := sum(space.each(partial(_find_large_groups, _PART_PAIRS // 2), spends="group_share"))):
        return False
    parts = ceil(total / _PART_PAIRS)
    sizes = _PART_PAIRS, parts * _PART_SLOTS
    space.send("slot_share", _SLOT_SHARES.format(_SLOTTED), *sizes, reads="pair large_group")
    space.collect("slot_size", _SLOT_SIZES, spends="slot_share")
    space.run(_PACKED, parts, total)
    space.run(_PORTIONS)
    space.send("placed", _PLACED.format(_SLOTTED), *sizes, reads="large_group packed", spends="pair")
    return True


def _find_large_groups(most: int, here: Partition) -> int:
    """Returns the number of pairs in all groups."""
    here.run(_GROUPS)
    here.report("large_group", "FROM groups WHERE pairs > ?", most)
    return here.number("SELECT sum(pairs) FROM groups")
