"""Merges by similarity, with no labelled pairs: find candidates, compare them, and weigh them."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from factmill.identity.blocking import find_pairs
from factmill.identity.comparing import (
    VALUE_COLUMNS,
    FieldProfile,
    FieldSample,
    PairBatch,
    PairComparer,
    profile_fields,
)
from factmill.identity.judging import JUDGED_COLUMNS, Part, PartJudge
from factmill.identity.kinds import Kinds
from factmill.identity.partition import BATCH, Partition
from factmill.identity.parts import DECOYS, divide_pairs
from factmill.identity.settings import IdentitySettings
from factmill.identity.tables import Tables
from factmill.kb.clusters import ONE_SOURCE, SIMILARITY
from factmill.kb.interface import KnowledgeBase
from factmill.model.vocab import RDF_TYPE

UNCORROBORATED = "not corroborated"

_SAMPLED_VALUES = 60_000

_COUNTED = """
CREATE VIEW counted AS SELECT value.*, coalesce(repeats, 0) AS repeats
FROM value LEFT JOIN repeated USING (mark)
"""
_WANTED = "SELECT DISTINCT unnest([one, other]) AS id, here() AS asker FROM placed"
_FETCHED = f"""
SELECT asker, {VALUE_COLUMNS} FROM counted JOIN wanted USING (id)
UNION ALL BY NAME SELECT asker, id, '{RDF_TYPE}' AS field, class AS object FROM typed JOIN wanted USING (id)
"""
_FIELD_SHARES = (
    "SELECT hash(field, owner), field, owner, count(DISTINCT id) AS records FROM value GROUP BY ALL"
)
_COMPARED = f"""
CREATE TABLE comparable AS
WITH holder AS (SELECT DISTINCT id, field FROM fetched WHERE field <> '{RDF_TYPE}')
SELECT part, a.field, count(*) AS pairs FROM placed JOIN holder a ON a.id = one
JOIN holder b ON b.id = other AND a.field = b.field WHERE one_owner <> other_owner GROUP BY ALL
"""
_FIELD_SIZES = """
SELECT field, sum(size)::BIGINT AS records, sum(size * size)::BIGINT AS squares
FROM (SELECT field, sum(records) AS size FROM field_share GROUP BY field, owner) GROUP BY field
"""
_FIELDS = """
CREATE TABLE field AS
SELECT field, sum(records)::BIGINT AS records, (sum(records) ** 2 - sum(squares)) / 2 AS possible, pairs
FROM field_size JOIN (SELECT field, sum(pairs)::BIGINT AS pairs FROM field_pairs GROUP BY field) USING (field)
GROUP BY field, pairs
"""
# Ids are hashes, so the lowest are a random sample.
_SAMPLE = """
SELECT counted.field, counted.* EXCLUDE field
FROM counted JOIN field USING (field) WHERE id / 2 ** 64 <= ? / records
"""
# They are sorted by batch, so that fetching one does not read the others.
_BATCHES = f"""
CREATE TABLE numbered AS SELECT *, row_number() OVER (ORDER BY part, one, other) - 1 AS pair
FROM placed ORDER BY pair;
CREATE TABLE batch_value AS SELECT batch, {VALUE_COLUMNS}
FROM fetched
JOIN (SELECT DISTINCT pair // {{size}} AS batch, unnest([one, other]) AS id FROM numbered) USING (id)
WHERE field = '{RDF_TYPE}' OR field IN (SELECT field FROM field) ORDER BY batch;
CREATE TABLE likeness (pair BIGINT, field INT, level DOUBLE, chance DOUBLE, clash BOOL);
CREATE VIEW results AS SELECT part, * EXCLUDE (part, pair) FROM likeness JOIN numbered USING (pair);
"""
_BATCH_PAIRS = "SELECT pair, one, other FROM numbered WHERE pair >= ? AND pair < ?"
_BATCH_VALUES = f"SELECT {VALUE_COLUMNS} FROM batch_value WHERE batch = ? ORDER BY ALL"
_PART = """
SELECT found.*, a.size::DOUBLE AS one_size, b.size::DOUBLE AS other_size, coalesce(share, 1) AS share
FROM (FROM decoy_result UNION ALL FROM result WHERE part = ?) found
LEFT JOIN portion USING (part, one_owner, other_owner)
JOIN owner a ON a.number = one_owner JOIN owner b ON b.number = other_owner ORDER BY part, one, other, field
"""
_FIELD_PAIRS = """
SELECT possible * coalesce(own / pairs, 1) FROM field
LEFT JOIN (SELECT field, sum(pairs) AS own FROM compared WHERE part = ? GROUP BY field) USING (field)
ORDER BY field
"""
# A part knows only its own candidates for a record, so those of the other parts are set against them here.
_SCORED = """
WITH offer AS (SELECT DISTINCT other, owner, part, offered FROM judged
), contested AS (
    SELECT other, owner, sum(offered ORDER BY part) AS all_offered FROM offer
    SEMI JOIN (SELECT other, owner FROM offer GROUP BY ALL HAVING count(*) > 1) USING (other, owner)
    GROUP BY ALL
)
SELECT one, iri AS other, round(probability * coalesce((1 + offered) / (1 + all_offered), 1), 4) AS score,
       evidence, CASE WHEN score > $1 THEN if(supported, '', $2)
                      WHEN score < 0.95 * unrivalled THEN $3 ELSE $2 END AS outcome
FROM judged LEFT JOIN contested USING (other, owner) JOIN (SELECT id, iri FROM record) ON id = judged.other
WHERE evidence IS NOT NULL
"""
_PROPOSE = "SELECT iri, other, ?, score, evidence, outcome FROM scored JOIN record ON id = one"


def propose_similar(space: Tables, settings: IdentitySettings, kb: KnowledgeBase | None) -> None:
    """Needs the tables of `records.build_records`."""
    decoy_trials = find_pairs(space, whole_values=settings.corroborate)
    if not divide_pairs(space):
        return
    space.send("wanted", _WANTED, reads="placed")
    space.each(_fetch_values, reads="value repeated", spends="wanted typed")
    names, fields, random_levels = zip(*_profiles(space), strict=True)
    comparer = PairComparer(names, fields, Kinds(space, kb))
    space.each(partial(_compare, comparer), reads="field", spends="placed fetched")
    identifying = [field.identifying for field in fields]
    judge = PartJudge(names, identifying, np.array(random_levels), decoy_trials, settings)
    space.each(partial(_judge, judge), reads="decoy_result portion owner field", spends="result compared")
    outcomes = settings.threshold, UNCORROBORATED, ONE_SOURCE
    space.send("scored", _SCORED, *outcomes, reads="record", spends="judged")
    space.send("merge", _PROPOSE, SIMILARITY, spends="scored record")


def _fetch_values(here: Partition) -> None:
    here.run(_COUNTED)
    here.send("fetched", _FETCHED)
    here.send("field_share", _FIELD_SHARES)


def _profiles(space: Tables) -> list[FieldProfile]:
    """Of the fields that some pair has, in the order of their names. Fills the table `field`."""
    space.each(_count_fields, reads="placed fetched", spends="field_share")
    space.run(_FIELDS)
    sizes = dict(space.run("SELECT field, records FROM field"))
    most = min(3000, max(200, _SAMPLED_VALUES // len(sizes)))
    space.each(partial(_send_sample, most), reads="field", spends="value repeated")
    profiles = space.each(partial(_profile, sizes), spends="sample")
    return sorted(chain.from_iterable(profiles), key=itemgetter(0))


def _count_fields(here: Partition) -> None:
    here.run(_COMPARED)
    here.send("compared", "FROM comparable")
    here.report("field_pairs", "SELECT field, sum(pairs)::BIGINT AS pairs FROM comparable GROUP BY field")
    here.report("field_size", _FIELD_SIZES)


def _send_sample(records: int, here: Partition) -> None:
    here.run(_COUNTED)
    here.send("sample", _SAMPLE, records)


def _profile(sizes: Mapping[str, int], here: Partition) -> list[FieldProfile]:
    return list(chain.from_iterable(here.map(profile_fields, _samples(here, sizes))))


def _samples(here: Partition, sizes: Mapping[str, int]) -> Iterator[list[FieldSample]]:
    task: list[FieldSample] = []
    count = 0
    sample = here.rows(f"SELECT {VALUE_COLUMNS} FROM sample ORDER BY field, {VALUE_COLUMNS}")
    for name, rows in groupby(sample, itemgetter(1)):
        if count >= BATCH:
            yield task
            task, count = [], 0
        task.append(FieldSample(name, sizes[name], list(rows)))
        count += len(task[-1].rows)
    yield task


def _compare(comparer: PairComparer, here: Partition) -> None:
    here.run(_BATCHES.format(size=BATCH))
    tasks = (
        PairBatch(here.arrow(_BATCH_PAIRS, start, start + BATCH), here.arrow(_BATCH_VALUES, start // BATCH))
        for start in range(0, here.number("SELECT count(*) FROM numbered"), BATCH)
    )
    for found in here.map(comparer, tasks):
        here.append("likeness", pa.table(list(found.T), ["pair", "field", "level", "chance", "clash"]))
    here.send("result", "FROM results WHERE part <> ?", DECOYS)
    here.report("decoy_result", "FROM results WHERE part = ?", DECOYS)


def _judge(judge: PartJudge, here: Partition) -> None:
    here.run(f"CREATE TABLE verdicts ({JUDGED_COLUMNS})")
    parts = (
        Part(part, here.arrow(_PART, part), np.array(here.run(_FIELD_PAIRS, part), np.float64).ravel())
        for (part,) in here.run("SELECT DISTINCT part FROM result")
    )
    for verdicts in here.map(judge, parts):
        here.append("verdicts", verdicts)
    here.send("judged", "FROM verdicts")
