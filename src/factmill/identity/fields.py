"""The values by which records are compared. Each step is its own statement, so that DuckDB can spill."""

from collections.abc import Sequence

from factmill.identity.tables import Tables
from factmill.model.vocab import RDFS_LABEL, XSD_STRING

NAME = RDFS_LABEL
"""The field of every label and alias, whatever the vocabulary."""

_MOST_VALUES = 12
_LONGEST_TEXT = 300

_MACROS = r"""
CREATE MACRO words_of(text) AS regexp_extract_all(strip_accents(lower(text)), '[\pL\pN]+');
CREATE MACRO whole(text) AS coalesce(nullif(array_to_string(list_sort(words_of(text)), ''), ''), text);
CREATE MACRO wordy_end(iri) AS nullif(regexp_extract(iri, '[/#]([^/#\d?]+)$', 1), '');
"""
_SHARED = """
CREATE TABLE shared AS SELECT field FROM fielded WHERE NOT list_contains(?, field)
GROUP BY field HAVING min(owner) <> max(owner)
"""
_RAW = """
CREATE TABLE raw AS
SELECT id, r.owner, field, object, datatype, language, unit, precision, predicate = field AS main
FROM fielded f SEMI JOIN shared USING (field) JOIN record r ON r.iri = f.record WHERE trim(object) <> ''
"""
# An entity as a value is read by its name, since each source may have its own IRI for it.
_ENTITIES = f"""
CREATE TABLE entity AS SELECT object, coalesce(canonical, object) AS iri
FROM (SELECT object FROM raw WHERE datatype = '' EXCEPT FROM node) LEFT JOIN link ON subject = object;
CREATE TABLE named AS SELECT record AS iri, object AS name FROM fielded
WHERE field = '{NAME}' AND datatype <> '' AND record IN (SELECT iri FROM entity)
QUALIFY row_number()
    OVER (PARTITION BY iri ORDER BY language NOT IN ('', 'en'), predicate <> field, name) = 1;
CREATE TABLE worded AS SELECT object, iri, coalesce(name, wordy_end(iri)) AS words
FROM entity LEFT JOIN named USING (iri) WHERE words IS NOT NULL OR NOT starts_with(iri, '_:');
CREATE TABLE plain AS
SELECT * REPLACE (left(object, {_LONGEST_TEXT}) AS object) FROM raw WHERE datatype <> '';
INSERT INTO plain
SELECT raw.* REPLACE (coalesce(words, iri) AS object, if(words IS NULL, '', '{XSD_STRING}') AS datatype)
FROM raw JOIN worded USING (object) WHERE datatype = '';
DROP TABLE raw;
"""
# Of a name in hundreds of languages, keep the languages that other sources use too.
_THINNED = f"""
CREATE TABLE crowded AS SELECT id, field FROM plain GROUP BY ALL HAVING count(*) > {_MOST_VALUES};
CREATE TABLE spoken AS SELECT language, count(DISTINCT owner) AS owners FROM plain GROUP BY language;
CREATE TABLE ranked AS
SELECT plain.*, row_number() OVER (
    PARTITION BY id, field
    ORDER BY owners DESC, language NOT IN ('', 'en'), main DESC, object, datatype, language, unit, precision
) AS place FROM plain SEMI JOIN crowded USING (id, field) JOIN spoken USING (language);
DELETE FROM plain USING crowded WHERE plain.id = crowded.id AND plain.field = crowded.field;
INSERT INTO plain SELECT * EXCLUDE place FROM ranked WHERE place <= {_MOST_VALUES};
DROP TABLE ranked;
"""
# Once in each of a few sources is no repeat: that is what a match looks like.
_COUNTED = """
CREATE TABLE spelling AS SELECT object, whole(object) AS whole FROM (SELECT DISTINCT object FROM plain);
CREATE TABLE spelled AS SELECT plain.*, hash(field, whole) AS mark, whole
FROM plain JOIN spelling USING (object);
DROP TABLE plain;
CREATE TABLE repeated AS SELECT mark, sum(records)::BIGINT - least(count(*), 3) AS repeats
FROM (SELECT mark, count(*) AS records FROM (SELECT DISTINCT mark, owner, id FROM spelled)
      GROUP BY mark, owner)
GROUP BY mark;
CREATE TABLE value AS SELECT * EXCLUDE (mark, main) FROM spelled JOIN repeated USING (mark);
DROP TABLE spelled;
"""


def build_values(space: Tables, ignored: Sequence[str]) -> None:
    """Fill the table `value` from the view `fielded`, for the fields that two owners or more have."""
    space.run(_SHARED, ignored)
    for step in (_MACROS, _RAW, _ENTITIES, _THINNED, _COUNTED):
        space.run(step)
