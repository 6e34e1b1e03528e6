"""Deciding all proposed merges, a batch of connected ones at a time so that memory stays bounded."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from msgspec import structs

from factmill.identity.survivor import Preference
from factmill.identity.tables import Tables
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
_MEMBERS = """
WITH member AS (SELECT iri FROM batched WHERE batch = ?)
SELECT iri, coalesce(sources, []), iri IN (SELECT iri FROM in_kb), coalesce(keys, []), coalesce(others, []),
       coalesce(names, [])
FROM member
LEFT JOIN (SELECT iri, list(source) AS sources FROM voice
           SEMI JOIN member USING (iri) GROUP BY iri) USING (iri)
LEFT JOIN (SELECT iri, list([property, value]) AS keys FROM key
           SEMI JOIN member USING (iri) GROUP BY iri) USING (iri)
LEFT JOIN (SELECT iri, list(other) AS others FROM (FROM different UNION SELECT other, iri FROM different)
           SEMI JOIN member USING (iri) GROUP BY iri) USING (iri)
LEFT JOIN (SELECT iri, list(name) AS names FROM linked_name
           SEMI JOIN member USING (iri) GROUP BY iri) USING (iri)
"""
_GIVEN = "SELECT iri FROM batched WHERE batch = ? AND iri IN (SELECT subject FROM earlier)"
_PROPOSALS = "FROM proposed WHERE subject IN (SELECT iri FROM batched WHERE batch = ?) ORDER BY ALL"


def settle(space: Tables, preference: Preference, max_cluster: int) -> None:
    """Fill the tables `link`, and `decided` with each proposal and its outcome."""
    space.connection.execute(_NUMBER)
    for batch in _batches(space):
        clusters = Clusters((Member(*row) for row in space.run(_MEMBERS, batch)), max_cluster)
        decided = clusters.decide(Merge(*row) for row in space.run(_PROPOSALS, batch))
        space.insert("decided", map(structs.astuple, decided))
        given = {iri for (iri,) in space.run(_GIVEN, batch)}
        space.insert("link", _links(clusters, preference, given))


def _links(clusters: Clusters, preference: Preference, given: set[str]) -> Iterator[tuple[str, str]]:
    for members in clusters.groups():
        survivor = preference.survivor(members, given)
        yield from ((member.iri, survivor) for member in members if member.iri != survivor)


def _batches(space: Tables) -> list[int]:
    """Put the IRIs into the table `batched`. A tangle too large for any batch is refused whole."""
    size = space.number("SELECT count(*) FROM numbered")
    batch = np.zeros(size, np.int64) if size <= _BATCH_IRIS else _batch_of_each(space, size)
    space.connection.register("batch_of", pa.table({"id": np.arange(size), "batch": batch}))
    space.run("CREATE OR REPLACE TABLE batched AS SELECT iri, batch FROM numbered JOIN batch_of USING (id)")
    space.run(f"INSERT INTO decided SELECT * REPLACE (? AS outcome) FROM ({_PROPOSALS})", TOO_LARGE, -1)
    return [int(number) for number in np.unique(batch[batch >= 0])]


def _batch_of_each(space: Tables, size: int) -> np.ndarray:
    edges = space.connection.execute(_EDGES).fetchnumpy()
    component = components(size, edges["one"], edges["other"])
    sizes = np.bincount(component)
    return np.asarray(np.where(sizes > _BATCH_IRIS, -1, np.cumsum(sizes) // _BATCH_IRIS)[component])
