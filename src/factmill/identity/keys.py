"""Merges by shared keys, such as an ISBN."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice

from factmill.identity.settings import KEY_CLASS
from factmill.identity.tables import BATCH, Rows, Tables
from factmill.kb.clusters import KEY, TOO_LARGE, TWO_IN_KB
from factmill.kb.interface import KnowledgeBase
from factmill.model import values
from factmill.model.iri import compact
from factmill.model.vocab import RDF_TYPE

ISBN = "ISBN"
"""Stands for every property that holds ISBNs, so that one for ten digits meets one for thirteen."""

_DECLARED = "SELECT DISTINCT subject FROM claim WHERE predicate = ? AND object = ?"
_FOUND = """
CREATE TABLE found_key AS
SELECT DISTINCT subject, coalesce(property, predicate) AS property, predicate, object, datatype
FROM claim LEFT JOIN alias USING (predicate) WHERE list_contains(?, coalesce(property, predicate))
"""
_VALUES = "SELECT subject, object, datatype FROM found_key WHERE property = ? ORDER BY hash(object), subject"
# Each holder is joined to the first and to its neighbour, so that one refused member does not split the rest.
_PROPOSE = """
INSERT INTO merge
WITH holder AS (
    SELECT DISTINCT iri, property, value, iri IN (SELECT iri FROM in_kb) AS known FROM key
), placed AS (
    SELECT *, first(iri) OVER holders AS head, lag(iri) OVER holders AS neighbour,
           sum(known::INT) OVER (PARTITION BY property, value) AS in_kb
    FROM holder WINDOW holders AS (PARTITION BY property, value ORDER BY known DESC, iri)
), crowded AS (
    SELECT property, value
    FROM holder JOIN (SELECT iri, min(source) AS source FROM voice GROUP BY iri) USING (iri)
    GROUP BY ALL HAVING count(*) - count(DISTINCT source) >= $4
)
SELECT DISTINCT iri, unnest([head, neighbour]), $1, 1, property || ' ' || value,
       CASE WHEN (property, value) IN (SELECT (property, value) FROM crowded) THEN $2
            WHEN in_kb > 1 THEN $3 ELSE '' END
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
    wanted = [*keys, *_declared(space, kb)]
    space.run(_FOUND, sorted({aliases.get(key, key) for key in wanted}))
    used = [name for (name,) in space.run("SELECT DISTINCT property FROM found_key ORDER BY ALL")]
    for name in used:
        isbn = _holds_isbns([text for _, text, _ in space.run(f"{_VALUES} LIMIT 200", name)])
        label = ISBN if isbn else compact(name)
        space.fill("key", partial(_normalised, label), _VALUES, name)
        if kb:
            spellings = [name, *(predicate for predicate, to in aliases.items() if to == name)]
            _add_kb_keys(space, kb, spellings, label)
    space.run(_PROPOSE, KEY, TOO_LARGE, TWO_IN_KB, max_cluster)
    return [key for key in keys if aliases.get(key, key) not in used]


def _declared(space: Tables, kb: KnowledgeBase | None) -> list[str]:
    claimed = [name for (name,) in space.run(_DECLARED, RDF_TYPE, KEY_CLASS)]
    return claimed + [iri for iri, info in (kb.properties() if kb else {}).items() if info.inverse_functional]


def _holds_isbns(sample: Sequence[str]) -> bool:
    texts = [text for text in sample if not values.is_blank(text)]
    return 2 * sum(values.isbn_key(text) is not None for text in texts) >= max(len(texts), 1)


def _normalised(label: str, found: Rows) -> Rows:
    return [(subject, label, key) for subject, text, datatype in found if (key := key_value(text, datatype))]


def _add_kb_keys(space: Tables, kb: KnowledgeBase, predicates: Iterable[str], label: str) -> None:
    space.run("CREATE OR REPLACE TABLE kb_key AS FROM key LIMIT 0")
    facts = (fact for predicate in predicates for fact in kb.facts_with(predicate, added=True))
    found = ((fact.subject, fact.object, fact.datatype) for fact in facts if not fact.node)
    batches = iter(lambda: list(islice(found, BATCH)), [])
    space.insert("kb_key", chain.from_iterable(space.map(partial(_normalised, label), batches)))
    space.run("INSERT INTO in_kb SELECT iri FROM kb_key")
    space.run("INSERT INTO key FROM kb_key")
