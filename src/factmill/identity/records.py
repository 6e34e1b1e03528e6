"""Subjects as records to compare: each has an owner, which lists an entity once, and values in fields."""

from collections.abc import Collection
from functools import partial

from factmill.identity.fields import FIELDED, NAME, align_fields, build_values
from factmill.identity.partition import Partition, Rows
from factmill.identity.tables import Tables
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import NameKind
from factmill.model.vocab import RDF_TYPE

_KB_OWNER = " kb"
_MOST_NAMESAKES = 10
_LONGEST_TEXT = 300

_SUBJECTS = """
CREATE TABLE subjects AS
SELECT iri, min(source) AS source, count(*) > 1 AS shared, regexp_replace(iri, '[^/#:]*$', '') AS namespace
FROM voice ANTI JOIN node USING (iri) GROUP BY iri
"""
_NAMESPACES = """
SELECT namespace, here() AS asker, count(*) AS subjects, count(*) FILTER (shared) AS shared
FROM subjects GROUP BY namespace
"""
# Sources that mostly use the same IRIs share one register, in which two IRIs are two things.
_REGISTERS = """
SELECT asker, namespace FROM namespace WINDOW own AS (PARTITION BY namespace)
QUALIFY 2 * sum(shared) OVER own > sum(subjects) OVER own
"""
_MEMBERS = """
SELECT coalesce(canonical, iri) AS cluster, iri, known,
       CASE WHEN known THEN ? WHEN shared OR namespace IN (SELECT namespace FROM register) THEN namespace
            ELSE source END AS owner
FROM (SELECT *, coalesce(link.in_kb, iri IN (FROM in_kb)) AS known
      FROM described LEFT JOIN link ON link.subject = iri)
"""
_OWNED = (
    "SELECT iri, owner, if(known, cluster, min(iri) OVER (PARTITION BY cluster, owner)) AS record FROM member"
)
_SAID = f"""
SELECT subject, predicate, if(datatype = '', object, left(object, {_LONGEST_TEXT})) AS object,
       datatype, language, unit, precision FROM claim
"""
_STATEMENTS = """
SELECT record, owner, predicate, object, datatype, language, unit, precision
FROM said JOIN owned ON iri = subject
"""
_NAMES = f"""
SELECT DISTINCT object FROM said JOIN owned ON iri = subject
WHERE predicate IN (SELECT predicate FROM alias WHERE property = '{NAME}') AND owner <> ? AND datatype <> ''
"""
_KB_STATEMENTS = """
CREATE TABLE known (record TEXT, owner TEXT, predicate TEXT, object TEXT, datatype TEXT, language TEXT,
                    unit TEXT, precision BIGINT)
"""
_FIELD_OWNERS = "SELECT field, min(owner) AS first, max(owner) AS last FROM fielded GROUP BY field"
_OWNERS = """
CREATE TABLE owner AS
SELECT name, (row_number() OVER (ORDER BY size, name) - 1)::INT AS number, size FROM owner_size
"""


def build_records(space: Tables, kb: KnowledgeBase | None, *, align: bool) -> bool:
    """Fill the tables `record`, `value` and `typed`, and in the main process `owner`, numbered by size.

    False if there are not two owners to compare.
    """
    if len(_find_owners(space) | ({_KB_OWNER} if kb else set())) < 2:
        space.clear("owned")
        return False
    _alias_roles(space)
    space.extract("said", _SAID)
    space.each(partial(_send_statements, bool(kb)), reads="alias", spends="said owned")
    if kb:
        _add_namesakes(space, kb)
    if align:
        align_fields(space)
    space.each(_count_records, reads="statement alias")
    sizes = "SELECT owner AS name, sum(records)::BIGINT AS size FROM owner_share GROUP BY owner"
    space.collect("owner_size", sizes, spends="owner_share")
    space.run(_OWNERS)
    build_values(space)
    return True


def _find_owners(space: Tables) -> set[str]:
    """Fill the table `owned`. Returns two of the owners at least, if there are as many."""
    space.each(_find_namespaces, reads="voice node")
    space.send("register", _REGISTERS, spends="namespace")
    space.send("member", _MEMBERS, _KB_OWNER, reads="link in_kb", spends="described register")
    return {
        owner for owners in space.each(_send_owned, spends="member") for owner in owners if owner is not None
    }


def _find_namespaces(here: Partition) -> None:
    here.run(_SUBJECTS)
    here.send("described", "FROM subjects")
    here.send("namespace", _NAMESPACES)


def _send_owned(here: Partition) -> tuple[str | None, ...]:
    here.send("owned", _OWNED)
    return here.run("SELECT min(owner), max(owner) FROM member")[0]


def _alias_roles(space: Tables) -> None:
    roled = dict.fromkeys(roles.NAMES, NAME) | dict.fromkeys(roles.TYPES, RDF_TYPE)
    aliases = dict(space.run("SELECT predicate, property FROM alias"))
    space.run("DELETE FROM alias")
    leaders = {aliases[name]: role for name, role in roled.items() if name in aliases} | roled
    space.insert("alias", (leaders | {name: leaders.get(to, to) for name, to in aliases.items()}).items())


def _send_statements(with_names: bool, here: Partition) -> None:
    here.send("statement", _STATEMENTS)
    if with_names:
        here.send("sought", _NAMES, _KB_OWNER)


def _count_records(here: Partition) -> None:
    here.run(FIELDED)
    here.send("owner_share", "SELECT owner, count(DISTINCT record) AS records FROM statement GROUP BY owner")
    here.report("field_owners", _FIELD_OWNERS)


def _add_namesakes(space: Tables, kb: KnowledgeBase) -> None:
    """Make records of the KB's entities that bear the name of a subject which is not yet the KB's."""
    space.each(partial(_find_namesakes, kb), spends="sought")
    sql = "SELECT predicate FROM used UNION SELECT predicate FROM alias UNION SELECT property FROM alias"
    predicates = {predicate for (predicate,) in space.run(sql)}
    space.each(partial(_describe_namesakes, kb, predicates), spends="namesake")


def _find_namesakes(kb: KnowledgeBase, here: Partition) -> None:
    here.run("CREATE TABLE found (iri TEXT)")
    here.fill("found", partial(_namesakes, kb), "SELECT DISTINCT object FROM sought ORDER BY ALL")
    here.send("namesake", "SELECT DISTINCT iri FROM found")


def _describe_namesakes(kb: KnowledgeBase, predicates: Collection[str], here: Partition) -> None:
    here.run(_KB_STATEMENTS)
    here.fill(
        "known", partial(_kb_statements, kb, predicates), "SELECT DISTINCT iri FROM namesake ORDER BY iri"
    )
    here.send("statement", "FROM known")
    here.send("in_kb", "SELECT DISTINCT iri FROM namesake")


def _namesakes(kb: KnowledgeBase, names: Rows) -> Rows:
    found = kb.candidates(name for (name,) in names).values()
    named = ([(c.iri,) for c in candidates if c.kind != NameKind.ANCHOR] for candidates in found)
    return [row for rows in named for row in rows[:_MOST_NAMESAKES]]


def _kb_statements(kb: KnowledgeBase, predicates: Collection[str], iris: Rows) -> Rows:
    return [
        (f.subject, _KB_OWNER, f.predicate, text, f.datatype, f.language, f.unit, f.precision)
        for facts in kb.facts((iri for (iri,) in iris), added=True).values()
        for f in facts
        if f.predicate in predicates
        for text in [f.object[:_LONGEST_TEXT] if f.datatype else f.object]
    ]
