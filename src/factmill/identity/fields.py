"""The values by which records are compared."""

from factmill.identity.loading import NOT_DESCRIBING
from factmill.identity.partition import Partition
from factmill.identity.tables import Tables
from factmill.kb import roles
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, XSD_STRING

NAME = RDFS_LABEL
"""The field of every label and alias, whatever the vocabulary."""

FIELDED = """
CREATE VIEW fielded AS
SELECT statement.*, coalesce(property, predicate) AS field FROM statement LEFT JOIN alias USING (predicate)
"""
WORD_MACROS = r"""
CREATE MACRO words_of(text) AS regexp_extract_all(strip_accents(lower(text)), '[\pL\pN]+');
CREATE MACRO whole(text) AS coalesce(nullif(array_to_string(list_sort(words_of(text)), ''), ''), text);
"""

_IGNORED = [*NOT_DESCRIBING, *roles.IDENTITY]
_MOST_VALUES = 12

_TEXTS = """
SELECT lower(object) AS text, field, min(owner) AS owner, count(*) AS uses FROM fielded
WHERE datatype <> '' AND length(object) > 3 AND NOT list_contains(?, field) GROUP BY ALL
"""
_OVERLAP = """
WITH rare AS (SELECT text, field, min(owner) AS owner FROM text GROUP BY ALL HAVING sum(uses) <= 3)
SELECT a.field AS one, b.field AS other, count(*) AS texts
FROM rare a JOIN rare b ON a.text = b.text AND a.owner <> b.owner GROUP BY ALL
"""
# Two properties are one field if no owner uses both, and each shares more rare texts with the other than any.
_ALIGN = f"""
INSERT INTO alias
WITH use AS (SELECT field, list(DISTINCT owner) AS owners, sum(uses) AS size FROM field_use GROUP BY field
), best AS (
    SELECT one, other, sum(texts) AS shared FROM overlap GROUP BY one, other
    QUALIFY row_number() OVER (PARTITION BY one ORDER BY shared DESC, other) = 1
)
SELECT x.one, x.other FROM best x JOIN best y ON x.one = y.other AND x.other = y.one
JOIN use a ON a.field = x.one JOIN use b ON b.field = x.other
WHERE (x.other = '{NAME}' OR (x.one > x.other AND x.one <> '{NAME}')) AND NOT list_has_any(a.owners, b.owners)
  AND x.shared >= greatest(2, 0.02 * least(a.size, b.size))
"""
_SHARED = """
CREATE TABLE shared AS SELECT field FROM field_owners WHERE NOT list_contains(?, field)
GROUP BY field HAVING min(first) <> max(last)
"""
# A record's id is the hash of its IRI. Two that collide are left out, so that they cannot be mixed up.
_RECORDS = """
CREATE TABLE records AS
SELECT hash(record) AS id, record AS iri, number AS owner
FROM (SELECT DISTINCT record, owner AS name FROM statement) JOIN owner USING (name)
QUALIFY count(*) OVER (PARTITION BY id) = 1;
CREATE TABLE raw AS
SELECT id, r.owner, field, object, datatype, language, unit, precision, predicate = field AS main
FROM fielded SEMI JOIN shared USING (field) JOIN records r ON iri = record WHERE trim(object) <> '';
"""
_TYPES = f"""
CREATE TABLE types AS SELECT DISTINCT id, object AS class FROM fielded JOIN records ON iri = record
WHERE field = '{RDF_TYPE}' AND datatype = ''
"""
# An entity as a value is read by its name, since each source may have its own IRI for it.
_BEST_NAMES = f"""
SELECT record AS iri, arg_min(object, (language NOT IN ('', 'en'), predicate <> field, object)) AS name
FROM fielded WHERE field = '{NAME}' AND datatype <> '' GROUP BY record
"""
_CANONICAL = """
SELECT coalesce(canonical, object) AS iri, object, asker
FROM pointed_at ANTI JOIN node ON iri = object LEFT JOIN link ON subject = object
"""
_WORDED = r"""
SELECT asker, object, iri, coalesce(name, nullif(regexp_extract(iri, '[/#]([^/#\d?]+)$', 1), '')) AS words
FROM entity LEFT JOIN best_name USING (iri) WHERE words IS NOT NULL OR NOT starts_with(iri, '_:')
"""
_PLAIN = f"""
CREATE VIEW plain AS FROM literal UNION ALL
SELECT pointer.* REPLACE (coalesce(words, iri) AS object, if(words IS NULL, '', '{XSD_STRING}') AS datatype)
FROM pointer JOIN worded USING (object)
"""
_SPOKEN = "SELECT language, count(DISTINCT owner) AS owners FROM speaking GROUP BY language"
# Of a name in hundreds of languages, keep the languages that other sources use too.
_THINNED = f"""
CREATE TABLE crowded AS SELECT id, field FROM plain GROUP BY ALL HAVING count(*) > {_MOST_VALUES};
CREATE TABLE ranked AS
SELECT plain.*, row_number() OVER (
    PARTITION BY id, field
    ORDER BY owners DESC, language NOT IN ('', 'en'), main DESC, object, datatype, language, unit, precision
) AS place FROM plain SEMI JOIN crowded USING (id, field) JOIN spoken USING (language);
CREATE VIEW thinned AS FROM plain ANTI JOIN crowded USING (id, field)
UNION ALL SELECT * EXCLUDE place FROM ranked WHERE place <= {_MOST_VALUES};
CREATE TABLE spelling AS SELECT object, whole(object) AS whole FROM (SELECT DISTINCT object FROM thinned);
CREATE TABLE spelled AS
SELECT thinned.* EXCLUDE main, whole, hash(field, whole) AS mark FROM thinned JOIN spelling USING (object);
"""
_MARKS = (
    "SELECT mark, owner, count(DISTINCT id) AS records, here() AS asker FROM spelled GROUP BY mark, owner"
)
# Once in each of a few sources is no repeat: that is what a match looks like.
_REPEATED = """
WITH counted AS (
    SELECT mark, sum(records)::BIGINT - least(count(*), 3) AS repeats
    FROM (SELECT mark, sum(records) AS records FROM mark GROUP BY mark, owner)
    GROUP BY mark HAVING repeats > 0
)
SELECT DISTINCT asker, mark, repeats FROM mark JOIN counted USING (mark)
"""


def align_fields(space: Tables) -> None:
    """Add to the table `alias` the properties that different owners use for one thing."""
    space.each(_send_texts, reads="statement alias")
    space.collect("overlap", _OVERLAP, spends="text")
    space.run(_ALIGN)


def _send_texts(here: Partition) -> None:
    here.run(FIELDED)
    here.send("text", _TEXTS, _IGNORED)
    here.report("field_use", "SELECT field, owner, count(*) AS uses FROM fielded GROUP BY ALL")


def build_values(space: Tables) -> None:
    """Turn the table `statement` into `value`, for the fields that two owners or more have.

    The table `repeated` says of a value's `mark` how many other entities have it, if any do.
    """
    space.run(_SHARED, _IGNORED)
    space.each(_split_statements, reads="alias owner shared", spends="statement")
    space.send("entity", _CANONICAL, reads="node link", spends="pointed_at")
    space.send("worded", _WORDED, spends="entity best_name")
    space.collect("spoken", _SPOKEN, spends="speaking")
    space.each(_spell, reads="spoken", spends="literal pointer worded")
    space.send("repeated", _REPEATED, spends="mark")


def _split_statements(here: Partition) -> None:
    for sql in (FIELDED, _RECORDS, _TYPES, "CREATE VIEW pointers AS FROM raw WHERE datatype = ''"):
        here.run(sql)
    here.send("record", "FROM records")
    here.send("typed", "FROM types")
    here.report("class", "SELECT DISTINCT class FROM types")
    here.send("literal", "FROM raw WHERE datatype <> ''")
    here.send("pointer", "FROM pointers")
    here.send("pointed_at", "SELECT DISTINCT object, here() AS asker FROM pointers")
    here.send("best_name", _BEST_NAMES)
    here.send("speaking", "SELECT DISTINCT language, owner FROM raw")


def _spell(here: Partition) -> None:
    for sql in (WORD_MACROS, _PLAIN, _THINNED):
        here.run(sql)
    here.send("value", "FROM spelled")
    here.send("mark", _MARKS)
