"""Dividing the candidate pairs: into parts that are judged apart, and those into batches to compare."""

from factmill.identity.tables import BATCH, Tables

DECOYS = -1
"""The part that every other part is judged with."""

_PART_PAIRS = 100_000
"""Enough to fit the model well, and few enough to do it in a worker's memory."""

# The pairs of two owners stay together, unless they are many. Then records with one favourite do.
_PLACED = """
CREATE TABLE placed AS
WITH grouped AS (
    SELECT *, count(*) OVER (PARTITION BY one_owner, other_owner) AS in_group,
           hash(favourite) % ceil(2 * in_group / $1)::UBIGINT AS piece
    FROM pair
), pieces AS (
    SELECT one_owner, other_owner, piece, count(*) AS size FROM grouped
    WHERE one_owner <> other_owner GROUP BY ALL
), packed AS (
    SELECT *, sum(size) OVER () AS total,
           sum(size) OVER (ORDER BY one_owner, other_owner, piece ROWS UNBOUNDED PRECEDING) - size AS start,
           (start * ceil(total / $1)::BIGINT // total)::BIGINT AS part
    FROM pieces
), shared AS (
    SELECT one_owner, other_owner, piece, part,
           sum(size) OVER (PARTITION BY one_owner, other_owner, part) AS in_part
    FROM packed
), sized AS (SELECT owner, count(*)::DOUBLE AS size FROM record GROUP BY owner
), numbered AS (
    SELECT coalesce(part, $2) AS part, row_number() OVER (ORDER BY coalesce(part, $2), one, other) AS pair,
           one, other, one_owner, other_owner, a.size AS one_size, b.size AS other_size,
           coalesce(in_part / in_group, 1) AS share
    FROM grouped LEFT JOIN shared USING (one_owner, other_owner, piece)
    JOIN sized a ON a.owner = one_owner JOIN sized b ON b.owner = other_owner
)
SELECT *, pair - (pair - min(pair) OVER (PARTITION BY part)) % $3 AS batch FROM numbered ORDER BY pair
"""


def divide_pairs(space: Tables) -> dict[int, list[int]]:
    """Fill the table `placed` from `pair`. Returns each part's batches."""
    space.run(_PLACED, _PART_PAIRS, DECOYS, BATCH)
    batches: dict[int, list[int]] = {DECOYS: []}
    for part, batch in space.run("SELECT DISTINCT part, batch FROM placed ORDER BY ALL"):
        batches.setdefault(part, []).append(batch)
    return batches
