"""Subjects as records to compare: each has an owner, which lists an entity once, and values in fields."""

from functools import partial

from factmill.identity.fields import NAME, build_values
from factmill.identity.tables import NOT_DESCRIBING, Rows, Tables
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import NameKind
from factmill.model.vocab import RDF_TYPE

_KB_OWNER = " kb"
_MOST_NAMESAKES = 10

# Sources that mostly use the same IRIs share one register, in which two IRIs are two things.
_OWNERS = """
CREATE TABLE owned AS
WITH subject AS (
    SELECT iri, min(source) AS source, count(*) > 1 AS shared,
           regexp_replace(iri, '[^/#:]*$', '') AS namespace
    FROM voice ANTI JOIN node USING (iri) GROUP BY iri
), owner AS (
    SELECT iri, coalesce(canonical, iri) AS cluster,
           CASE WHEN cluster IN (SELECT iri FROM in_kb) THEN ?
                WHEN shared OR avg(shared::INT) OVER (PARTITION BY namespace) > 0.5 THEN namespace
                ELSE source END AS owner
    FROM subject LEFT JOIN link ON link.subject = iri
)
SELECT iri, owner, CASE WHEN cluster IN (SELECT iri FROM in_kb) THEN cluster
                        ELSE min(iri) OVER (PARTITION BY cluster, owner) END AS record FROM owner
"""
_STATEMENTS = """
CREATE TABLE statement AS
SELECT record, owner, predicate, object, datatype, language, unit, precision
FROM claim JOIN owned ON iri = subject
"""
_FIELDS = """
CREATE OR REPLACE VIEW fielded AS
SELECT statement.*, coalesce(property, predicate) AS field FROM statement LEFT JOIN alias USING (predicate)
"""
_RECORDS = """
CREATE TABLE record AS
SELECT row_number() OVER (ORDER BY owner, record) - 1 AS id, record AS iri,
       dense_rank() OVER (ORDER BY owner) - 1 AS owner
FROM (SELECT DISTINCT record, owner FROM statement)
"""
_TYPES = """
CREATE TABLE typed AS SELECT DISTINCT id, object AS class FROM fielded JOIN record ON iri = fielded.record
WHERE field = ? AND datatype = ''
"""
# Two properties are one field if no owner uses both, and each shares more rare texts with the other than any.
_ALIGN = """
INSERT INTO alias
WITH text AS (
    SELECT field, lower(object) AS text, min(owner) AS owner FROM fielded
    WHERE datatype <> '' AND length(object) > 3 AND NOT list_contains($1, field)
    GROUP BY ALL HAVING count(*) <= 3
), used AS (SELECT field, list(DISTINCT owner) AS owners, count(*) AS size FROM fielded GROUP BY field
), overlap AS (
    SELECT a.field AS one, b.field AS other, count(*) AS shared
    FROM text a JOIN text b ON a.text = b.text AND a.owner <> b.owner GROUP BY one, other
    QUALIFY row_number() OVER (PARTITION BY one ORDER BY shared DESC, other) = 1
)
SELECT x.one, x.other FROM overlap x JOIN overlap y ON x.one = y.other AND x.other = y.one
JOIN used a ON a.field = x.one JOIN used b ON b.field = x.other
WHERE (x.other = $2 OR (x.one > x.other AND x.one <> $2)) AND NOT list_has_any(a.owners, b.owners)
  AND x.shared >= greatest(2, 0.02 * least(a.size, b.size))
"""


def build_records(space: Tables, kb: KnowledgeBase | None, *, align: bool) -> bool:
    """Fill the tables `record`, `value` and `typed`. False if there are not two owners to compare."""
    space.run(_OWNERS, _KB_OWNER)
    owners = {owner for (owner,) in space.run("SELECT DISTINCT owner FROM owned")}
    if len(owners | ({_KB_OWNER} if kb else set())) < 2:
        return False
    space.run(_STATEMENTS)
    _alias_roles(space)
    space.run(_FIELDS)
    if kb:
        _add_namesakes(space, kb)
    ignored = [*NOT_DESCRIBING, *roles.IDENTITY]
    if align:
        space.run(_ALIGN, ignored, NAME)
    space.run(_RECORDS)
    space.run(_TYPES, RDF_TYPE)
    build_values(space, ignored)
    return True


def _alias_roles(space: Tables) -> None:
    roled = dict.fromkeys(roles.NAMES, NAME) | dict.fromkeys(roles.TYPES, RDF_TYPE)
    aliases = dict(space.run("SELECT predicate, property FROM alias"))
    space.run("DELETE FROM alias")
    leaders = {aliases[name]: role for name, role in roled.items() if name in aliases} | roled
    space.insert("alias", (leaders | {name: leaders.get(to, to) for name, to in aliases.items()}).items())


def _add_namesakes(space: Tables, kb: KnowledgeBase) -> None:
    """Make records of the KB's entities that bear the name of a subject which is not yet the KB's."""
    space.run("CREATE TABLE namesake (iri TEXT)")
    names = (
        "SELECT DISTINCT object FROM fielded WHERE field = ? AND owner <> ? AND datatype <> '' ORDER BY ALL"
    )
    space.fill("namesake", partial(_namesakes, kb), names, NAME, _KB_OWNER)
    space.run("INSERT INTO in_kb FROM namesake")
    sql = "SELECT predicate FROM statement UNION SELECT predicate FROM alias UNION SELECT property FROM alias"
    statements = partial(_kb_statements, kb, {predicate for (predicate,) in space.run(sql)})
    space.fill("statement", statements, "SELECT DISTINCT iri FROM namesake ORDER BY iri")


def _namesakes(kb: KnowledgeBase, names: Rows) -> Rows:
    found = kb.candidates(name for (name,) in names).values()
    named = ([(c.iri,) for c in candidates if c.kind != NameKind.ANCHOR] for candidates in found)
    return [row for rows in named for row in rows[:_MOST_NAMESAKES]]


def _kb_statements(kb: KnowledgeBase, predicates: set[str], iris: Rows) -> Rows:
    return [
        (f.subject, _KB_OWNER, f.predicate, f.object, f.datatype, f.language, f.unit, f.precision)
        for facts in kb.facts((iri for (iri,) in iris), added=True).values()
        for f in facts
        if f.predicate in predicates
    ]
