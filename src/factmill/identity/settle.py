"""Deciding all proposed merges, a batch of connected ones at a time so that memory stays bounded."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
from msgspec import structs

from factmill.identity.survivor import Preference
from factmill.identity.tables import Tables, as_rows, as_table
from factmill.kb.clusters import TOO_LARGE, Clusters, Member, Merge, components

_BATCH_IRIS = 50_000

_NUMBER = """
CREATE OR REPLACE TABLE proposed AS
SELECT DISTINCT * FROM merge
WHERE subject <> other AND subject NOT IN (SELECT iri FROM node) AND other NOT IN (SELECT iri FROM node);
CREATE OR REPLACE TABLE numbered AS
SELECT iri, (row_number() OVER (ORDER BY iri) - 1)::INT AS id
FROM (SELECT subject AS iri FROM proposed UNION SELECT other FROM proposed);
CREATE OR REPLACE TABLE decided AS FROM merge LIMIT 0;
DELETE FROM link;
"""
_EDGES = """
SELECT a.id AS one, b.id AS other FROM proposed p
JOIN numbered a ON a.iri = p.subject JOIN numbered b ON b.iri = p.other
"""
# A statement for each join and each sort, since DuckDB runs out of memory when several must spill at once.
# The tables are sorted by batch, so that fetching one batch does not read the others.
_BATCHED = """
CREATE TABLE unsorted AS SELECT batch, iri, 'member' AS kind, '' AS name, '' AS value FROM batched;
INSERT INTO unsorted SELECT batch, iri, 'source', '', source FROM voice JOIN batched USING (iri);
INSERT INTO unsorted SELECT batch, iri, 'in_kb', '', '' FROM batched SEMI JOIN in_kb USING (iri);
INSERT INTO unsorted SELECT batch, iri, 'key', property, value FROM key JOIN batched USING (iri);
INSERT INTO unsorted SELECT batch, iri, 'different', '', other
FROM (FROM different UNION ALL SELECT other, iri FROM different) JOIN batched USING (iri);
INSERT INTO unsorted SELECT batch, iri, 'name', '', name FROM linked_name JOIN batched USING (iri);
INSERT INTO unsorted SELECT batch, iri, 'given', '', '' FROM batched SEMI JOIN earlier ON subject = iri;
CREATE OR REPLACE TABLE trait AS FROM unsorted ORDER BY batch;
CREATE OR REPLACE TABLE unsorted AS SELECT batch, proposed.* FROM proposed JOIN batched ON iri = subject;
CREATE OR REPLACE TABLE proposal AS FROM unsorted ORDER BY batch;
DROP TABLE unsorted;
"""
_TRAITS = "SELECT * EXCLUDE batch FROM trait WHERE batch = ? ORDER BY ALL"
_PROPOSALS = "SELECT * EXCLUDE batch FROM proposal WHERE batch = ? ORDER BY ALL"
_TANGLED = -1


def settle(space: Tables, preference: Preference, max_cluster: int) -> None:
    """Fill the tables `link`, and `decided` with each proposal and its outcome."""
    space.connection.execute(_NUMBER)
    if not (size := space.number("SELECT count(*) FROM numbered")):
        return
    tasks = ((space.arrow(_TRAITS, n), space.arrow(_PROPOSALS, n)) for n in _batches(space, size))
    for decided, links in space.map(partial(_decide, preference, max_cluster), tasks, "merging subjects"):
        space.append("decided", decided)
        space.append("link", links)


def _decide(
    preference: Preference, max_cluster: int, batch: tuple[pa.Table, pa.Table]
) -> tuple[pa.Table, pa.Table]:
    traits, proposals = list(as_rows(batch[0])), as_rows(batch[1])
    clusters = Clusters((_member(iri, own) for iri, own in groupby(traits, itemgetter(0))), max_cluster)
    decided = [structs.astuple(merge) for merge in clusters.decide(Merge(*row) for row in proposals)]
    given = {iri for iri, kind, _, _ in traits if kind == "given"}
    return as_table(decided), as_table(list(_links(clusters, preference, given)))


def _member(iri: str, traits: Iterator[tuple[str, ...]]) -> Member:
    found: dict[str, list[tuple[str, str]]] = {}
    for _, kind, name, value in traits:
        found.setdefault(kind, []).append((name, value))
    sources, different, names = ([v for _, v in found.get(k, ())] for k in ("source", "different", "name"))
    return Member(iri, sources, "in_kb" in found, found.get("key", ()), different, names)


def _links(clusters: Clusters, preference: Preference, given: set[str]) -> Iterator[tuple[str, str]]:
    for members in clusters.groups():
        survivor = preference.survivor(members, given)
        yield from ((member.iri, survivor) for member in members if member.iri != survivor)


def _batches(space: Tables, size: int) -> list[int]:
    """Fill the tables `trait` and `proposal`. A tangle too large for any batch is refused whole."""
    batch = np.zeros(size, np.int64) if size <= _BATCH_IRIS else _batch_of_each(space, size)
    space.connection.register("batch_of", pa.table({"id": np.arange(size), "batch": batch}))
    space.run("CREATE OR REPLACE TABLE batched AS SELECT iri, batch FROM numbered JOIN batch_of USING (id)")
    space.connection.execute(_BATCHED)
    space.run(f"INSERT INTO decided SELECT * REPLACE (? AS outcome) FROM ({_PROPOSALS})", TOO_LARGE, _TANGLED)
    return [int(number) for number in np.unique(batch[batch != _TANGLED])]


def _batch_of_each(space: Tables, size: int) -> np.ndarray:
    edges = space.connection.execute(_EDGES).fetchnumpy()
    component = components(size, edges["one"], edges["other"])
    sizes = np.bincount(component)
    return np.asarray(np.where(sizes > _BATCH_IRIS, _TANGLED, np.cumsum(sizes) // _BATCH_IRIS)[component])
