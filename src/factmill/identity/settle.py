"""Deciding all proposed merges, a batch of connected ones at a time so that memory stays bounded."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
from msgspec import structs

from factmill.identity.loading import LINK_COLUMNS
from factmill.identity.partition import Partition, as_rows, as_table
from factmill.identity.survivor import Preference
from factmill.identity.tables import TASK_ROWS, Tables
from factmill.kb.clusters import TOO_LARGE, Clusters, Member, Merge, components

_BATCH_IRIS = 50_000
_TANGLED = -1

_FIELDS = '"by", score, evidence, outcome'
_OF_NO_NODE = (
    f"SELECT other, subject, {_FIELDS} FROM merge ANTI JOIN node ON iri = subject WHERE subject <> other"
)
_TRAITS = """
WITH trait AS (
    SELECT iri, 'source' AS kind, '' AS name, source AS value FROM voice
    UNION ALL SELECT iri, 'in_kb', '', '' FROM in_kb
    UNION ALL SELECT iri, 'key', property, value FROM key
    UNION ALL SELECT iri, 'different', '', other FROM different
    UNION ALL SELECT iri, 'name', '', name FROM linked_name
    UNION ALL SELECT iri, 'given', '', '' FROM earlier
)
SELECT DISTINCT batch, trait.* FROM trait JOIN batch_of ON id = hash(iri) WHERE batch >= 0
"""
_BATCHED = f"""
CREATE VIEW batched AS SELECT batch, subject, other, {_FIELDS}
FROM proposed JOIN batch_of ON id = hash(other)
"""
# They are sorted by batch, so that fetching one batch does not read the others.
_SORTED = f"""
CREATE TABLE traits AS
FROM trait UNION ALL SELECT DISTINCT batch, unnest([subject, other]), 'member', '', '' FROM proposal
ORDER BY batch;
CREATE TABLE proposals AS FROM proposal ORDER BY batch;
CREATE TABLE links ({LINK_COLUMNS});
CREATE TABLE outcomes AS SELECT * EXCLUDE batch FROM proposal LIMIT 0;
"""
_STILL_APART = """
INSERT INTO decided SELECT DISTINCT refused.* FROM refused
LEFT JOIN joined a ON a.subject = refused.subject LEFT JOIN joined b ON b.subject = other
WHERE coalesce(a.canonical, refused.subject) <> coalesce(b.canonical, other)
"""
_OF_BATCH = "SELECT * EXCLUDE batch FROM {} WHERE batch = ? ORDER BY ALL"


def settle(space: Tables, preference: Preference, max_cluster: int) -> None:
    """Add the table `merge` to the proposals so far, and fill `link`, `joined` and `decided` anew."""
    space.send("half_checked", _OF_NO_NODE, reads="node", spends="merge")
    space.each(_admit, reads="node", spends="half_checked")
    space.clear("link joined decided")
    if space.number("SELECT count(*) FROM edge"):
        space.spread(_send_batches, _batch_of_each(space).to_batches(TASK_ROWS))
        traits = "voice in_kb key different linked_name earlier"
        space.each(_sort_into_batches, reads=f"proposed {traits}", spends="batch_of")
        space.each(partial(_decide_batches, preference, max_cluster), spends="trait proposal")
    space.run(_STILL_APART)


def _admit(here: Partition) -> None:
    """Those that come already refused join nothing, so they must not tie others into a tangle."""
    here.run("CREATE TABLE admitted AS SELECT DISTINCT * FROM half_checked ANTI JOIN node ON iri = other")
    here.send("proposed", "FROM admitted WHERE outcome = ''")
    here.report("edge", "SELECT DISTINCT hash(subject), hash(other) FROM admitted WHERE outcome = ''")
    here.report("refused", f"SELECT subject, other, {_FIELDS} FROM admitted WHERE outcome <> ''")


def _batch_of_each(space: Tables) -> pa.Table:
    """By the hashes of the IRIs. Two that collide only bring their clusters into one batch."""
    edges = space.connection.execute("FROM edge").fetchnumpy()
    ids, ends = np.unique(np.concatenate([edges["one"], edges["other"]]), return_inverse=True)
    if len(ids) <= _BATCH_IRIS:
        return pa.table({"id": ids, "batch": np.zeros(len(ids), np.int64)})
    component = components(len(ids), *ends.reshape(2, -1))
    sizes = np.bincount(component)
    batch = np.where(sizes > _BATCH_IRIS, _TANGLED, np.cumsum(sizes) // _BATCH_IRIS)
    return pa.table({"id": ids, "batch": batch[component]})


def _send_batches(here: Partition, rows: pa.RecordBatch) -> None:
    here.connection.register("given", rows)
    here.send("batch_of", "FROM given")


def _sort_into_batches(here: Partition) -> None:
    """A tangle too large for any batch is refused whole."""
    here.run(_BATCHED)
    here.send("trait", _TRAITS)
    here.send("proposal", "FROM batched WHERE batch >= 0")
    refused = "SELECT * EXCLUDE batch REPLACE (? AS outcome) FROM batched WHERE batch = ?"
    here.report("decided", refused, TOO_LARGE, _TANGLED)


def _decide_batches(preference: Preference, max_cluster: int, here: Partition) -> None:
    here.run(_SORTED)
    tasks = (
        (here.arrow(_OF_BATCH.format("traits"), batch), here.arrow(_OF_BATCH.format("proposals"), batch))
        for (batch,) in here.run("SELECT DISTINCT batch FROM proposals")
    )
    for outcomes, links in here.map(partial(_decide, preference, max_cluster), tasks):
        here.append("outcomes", outcomes)
        here.append("links", links)
    here.send("link", "FROM links")
    here.report("joined", "FROM links")
    here.report("decided", "FROM outcomes")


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


def _links(
    clusters: Clusters, preference: Preference, given: set[str]
) -> Iterator[tuple[str, str, bool, bool]]:
    """Rows of the table `link`."""
    for members in clusters.groups():
        survivor, in_kb = preference.survivor(members, given), any(member.in_kb for member in members)
        yield from ((m.iri, survivor, in_kb, bool(m.sources)) for m in members if m.iri != survivor)
