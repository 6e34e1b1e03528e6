"""Merges by similarity, with no labelled pairs: block here, and have the workers compare and weigh."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter

import numpy as np

from factmill.identity.blocking import find_pairs
from factmill.identity.comparing import VALUE_COLUMNS, FieldSample, PairBatch, PairComparer, profile_fields
from factmill.identity.judging import JUDGED_COLUMNS, Part, PartJudge
from factmill.identity.kinds import Kinds
from factmill.identity.model import Floats
from factmill.identity.parts import DECOYS, divide_pairs
from factmill.identity.settings import IdentitySettings
from factmill.identity.tables import BATCH, Tables
from factmill.kb.clusters import ONE_SOURCE, SIMILARITY
from factmill.kb.interface import KnowledgeBase
from factmill.model.vocab import RDF_TYPE

UNCORROBORATED = "not corroborated"

_SAMPLED_VALUES = 60_000

_FIELDS = """
CREATE TABLE holder AS SELECT DISTINCT id, owner, field FROM value;
CREATE TABLE compared AS
SELECT part, a.field, count(*) AS pairs FROM placed JOIN holder a ON a.id = one
JOIN holder b ON b.id = other AND a.field = b.field WHERE one_owner <> other_owner GROUP BY ALL;
CREATE TABLE field AS
SELECT field, sum(size) AS records, (sum(size) * sum(size) - sum(size * size)) / 2 AS possible
FROM (SELECT field, owner, count(*) AS size FROM holder GROUP BY ALL)
SEMI JOIN compared USING (field) GROUP BY field;
DROP TABLE holder;
"""
_FIELD_PAIRS = """
SELECT possible * coalesce(share, 1) FROM field LEFT JOIN (
    SELECT field, sum(pairs) FILTER (part = ?) / sum(pairs) AS share FROM compared GROUP BY field
) USING (field) ORDER BY field
"""
_SAMPLE = f"""
SELECT {VALUE_COLUMNS} FROM value SEMI JOIN field USING (field)
QUALIFY dense_rank() OVER (PARTITION BY field ORDER BY hash(id), id) <= ?
ORDER BY field, hash(id), {VALUE_COLUMNS}
"""
# Sorted by batch, so that fetching one does not read the others. Each step is alone, so that it can spill.
_BATCH_VALUES = f"""
CREATE TABLE wanted AS SELECT batch, one AS id FROM placed UNION SELECT batch, other FROM placed;
CREATE TABLE fetched AS
SELECT batch, {VALUE_COLUMNS} FROM value SEMI JOIN field USING (field) JOIN wanted USING (id);
INSERT INTO fetched (batch, id, field, object)
SELECT batch, id, '{RDF_TYPE}', class FROM typed JOIN wanted USING (id);
CREATE TABLE batch_value AS FROM fetched ORDER BY batch;
DROP TABLE fetched;
"""
# A part knows only its own candidates for a record, so those of the other parts are set against them here.
_PROPOSE = """
INSERT INTO merge
WITH offer AS (SELECT DISTINCT other, owner, part, offered FROM judged
), contested AS (
    SELECT other, owner, sum(offered ORDER BY part) AS all_offered FROM offer
    SEMI JOIN (SELECT other, owner FROM offer GROUP BY ALL HAVING count(*) > 1) USING (other, owner)
    GROUP BY ALL
), scored AS (
    SELECT *, round(probability * coalesce((1 + offered) / (1 + all_offered), 1), 4) AS score
    FROM judged LEFT JOIN contested USING (other, owner) WHERE evidence IS NOT NULL
)
SELECT a.iri, b.iri, $1, score, evidence,
       CASE WHEN score > $2 THEN if(supported, '', $3) WHEN score < 0.95 * unrivalled THEN $4 ELSE $3 END
FROM scored JOIN record a ON a.id = one JOIN record b ON b.id = other
"""


def propose_similar(space: Tables, settings: IdentitySettings, kb: KnowledgeBase | None) -> None:
    """Needs the tables of `records.build_records`."""
    decoy_trials = find_pairs(space, whole_values=settings.corroborate)
    if not space.number("SELECT count(*) FROM pair WHERE one_owner <> other_owner"):
        return
    batches = divide_pairs(space)
    space.run(_FIELDS)
    sizes = dict(space.run("SELECT field, records FROM field ORDER BY field"))
    profiles = space.map(profile_fields, _samples(space, sizes), "sampling properties")
    fields, random_levels = zip(*chain.from_iterable(profiles), strict=True)
    comparer = PairComparer(list(sizes), fields, Kinds(space, kb))
    identifying = [field.identifying for field in fields]
    judge = PartJudge(list(sizes), identifying, np.array(random_levels), decoy_trials, settings)
    space.run(f"CREATE TABLE judged ({JUDGED_COLUMNS})")
    for judged in space.map(judge, _compared_parts(space, comparer, batches)):
        space.append("judged", judged)
    space.run(_PROPOSE, SIMILARITY, settings.threshold, UNCORROBORATED, ONE_SOURCE)


def _samples(space: Tables, sizes: Mapping[str, int]) -> Iterator[list[FieldSample]]:
    sample = space.rows(_SAMPLE, min(3000, max(200, _SAMPLED_VALUES // len(sizes))))
    task: list[FieldSample] = []
    count = 0
    for name, rows in groupby(sample, itemgetter(1)):
        if count >= BATCH:
            yield task
            task, count = [], 0
        task.append(FieldSample(name, sizes[name], list(rows)))
        count += len(task[-1].rows)
    yield task


def _compared_parts(
    space: Tables, comparer: PairComparer, batches: Mapping[int, Sequence[int]]
) -> Iterator[Part]:
    """Each part as soon as its pairs have been compared, so that only a few are ever in memory."""
    space.run(_BATCH_VALUES)
    tasks = (
        PairBatch(
            space.arrow("SELECT pair, one, other FROM placed WHERE batch = ? ORDER BY pair", batch),
            space.arrow(f"SELECT {VALUE_COLUMNS} FROM batch_value WHERE batch = ? ORDER BY ALL", batch),
        )
        for batch in chain.from_iterable(batches.values())
    )
    decoys: list[Floats] = []
    results = space.map(comparer, tasks, "comparing subjects")
    for part, own in batches.items():
        if part == DECOYS:
            decoys += islice(results, len(own))
            continue
        pairs = space.arrow("FROM placed WHERE part IN (?, ?) ORDER BY pair", DECOYS, part)
        field_pairs = np.array(space.run(_FIELD_PAIRS, part), np.float64).ravel()
        yield Part(part, pairs, np.concatenate([*decoys, *islice(results, len(own))]), field_pairs)
    next(results, None)  # The engine's pass ends, and with it the progress bar.
