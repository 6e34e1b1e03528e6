"""Merges by shared keys, such as an ISBN."""

from collections.abc import Mapping, Sequence
from functools import partial

from factmill.identity.loading import is_used, stated_pairs
from factmill.identity.partition import Partition, Rows
from factmill.identity.tables import TASK_ROWS, Tables
from factmill.kb.clusters import KEY, TOO_LARGE, TWO_IN_KB
from factmill.kb.interface import KnowledgeBase
from factmill.model import values
from factmill.model.iri import compact
from factmill.model.vocab import RDF_TYPE
from factmill.store.sorting import batched

ISBN = "ISBN"
"""Stands for every property that holds ISBNs, so that one for ten digits meets one for thirteen."""

_FOUND = """
CREATE TABLE found AS
SELECT DISTINCT subject, coalesce(property, predicate) AS property, object, datatype
FROM claim LEFT JOIN alias USING (predicate) WHERE list_contains(?, predicate)
"""
_SAMPLE = "QUALIFY row_number() OVER (PARTITION BY property ORDER BY hash(object), object, subject) <= 200"
_SAMPLES = f"""
SELECT property, list(object) FROM (FROM (SELECT DISTINCT * FROM key_sample) {_SAMPLE}) GROUP BY property
"""
_HOLDERS = """
SELECT DISTINCT value, property, iri, iri IN (FROM in_kb) AS known, source
FROM key LEFT JOIN (SELECT iri, min(source) AS source FROM voice GROUP BY iri) USING (iri)
"""
# Each holder is joined to the first and to its neighbour, so that one refused member does not split the rest.
_PROPOSE = """
WITH shared AS (
    SELECT property, value, sum(known::INT) AS in_kb, count(source) - count(DISTINCT source) >= $4 AS crowded
    FROM holder GROUP BY property, value HAVING count(*) > 1
), placed AS (
    SELECT *, first(iri) OVER holders AS head, lag(iri) OVER holders AS neighbour
    FROM holder JOIN shared USING (property, value)
    WINDOW holders AS (PARTITION BY property, value ORDER BY known DESC, iri)
)
SELECT DISTINCT iri, unnest([head, neighbour]), $1, 1, property || ' ' || value,
       CASE WHEN crowded THEN $2 WHEN in_kb > 1 THEN $3 ELSE '' END
FROM placed WHERE iri <> head
"""


def key_value(lexical: str, datatype: str) -> str | None:
    """The form in which keys are compared, or None for a placeholder such as `n/a` or `0000000000`."""
    value = values.read(lexical, datatype)
    if isinstance(value, values.Resource):
        return None if lexical.startswith("_:") else values.identifier_key(lexical)
    if isinstance(value, values.Number) and not lexical.isdigit():
        lexical = f"{value.amount.normalize():f}"
    return values.identifier_key(lexical)


def propose_keys(space: Tables, keys: Sequence[str], kb: KnowledgeBase | None, max_cluster: int) -> list[str]:
    """Returns those of the given keys that no claim has."""
    aliases = dict(space.run("SELECT predicate, property FROM alias"))
    wanted = {aliases.get(key, key) for key in (*keys, *_declared(space, kb))}
    spellings = {name: name for name in wanted} | {name: to for name, to in aliases.items() if to in wanted}
    if not is_used(space, list(spellings)):
        return list(keys)
    space.scan(partial(_find, list(spellings)), reads="alias")
    samples = space.run(_SAMPLES)
    labels = {name: ISBN if _holds_isbns(sample) else compact(name) for name, sample in samples}
    space.each(partial(_add_found, labels), spends="found_key")
    if kb:
        held = (
            (fact.subject, name, fact.object, fact.datatype)
            for predicate, name in spellings.items()
            if name in labels
            for fact in kb.facts_with(predicate, added=True)
            if not fact.node
        )
        space.spread(partial(_add_known, labels), batched(held, TASK_ROWS // 5))
    space.send("holder", _HOLDERS, reads="key in_kb voice")
    space.send("merge", _PROPOSE, KEY, TOO_LARGE, TWO_IN_KB, max_cluster, spends="holder")
    return [key for key in keys if aliases.get(key, key) not in labels]


def _declared(space: Tables, kb: KnowledgeBase | None) -> list[str]:
    claimed = [name for name, _ in stated_pairs(space, RDF_TYPE)]
    return claimed + [iri for iri, info in (kb.properties() if kb else {}).items() if info.inverse_functional]


def _find(predicates: Sequence[str], here: Partition) -> None:
    here.run(_FOUND, predicates)
    here.send("found_key", "FROM found")
    here.report("key_sample", f"FROM found {_SAMPLE}")


def _holds_isbns(sample: Sequence[str]) -> bool:
    texts = [text for text in sample if not values.is_blank(text)]
    return 2 * sum(values.isbn_key(text) is not None for text in texts) >= max(len(texts), 1)


def _add_found(labels: Mapping[str, str], here: Partition) -> None:
    here.run("CREATE TABLE normalised (iri TEXT, property TEXT, value TEXT)")
    here.fill("normalised", partial(_normalised, labels), "FROM found_key")
    here.send("key", "FROM normalised")


def _add_known(labels: Mapping[str, str], here: Partition, held: Rows) -> None:
    here.run("CREATE TABLE found_key (subject TEXT, property TEXT, object TEXT, datatype TEXT)")
    here.insert("found_key", held)
    _add_found(labels, here)
    here.send("in_kb", "SELECT iri FROM normalised")


def _normalised(labels: Mapping[str, str], found: Rows) -> Rows:
    return [(iri, labels[name], key) for iri, name, text, kind in found if (key := key_value(text, kind))]
