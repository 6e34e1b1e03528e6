"""Which pairs of records are worth comparing: those that share rare words or whole values."""

from factmill.identity.tables import Tables
from factmill.model.vocab import RDF_LANG_STRING, XSD_STRING

_LARGEST_BLOCK = 150
_PROBES = 16
_PER_OWNER = 5
_PER_RECORD = 24
_DECOY_RECORDS = 3000

_WHOLE_VALUES = r"""[
    '=' || whole,
    CASE WHEN ends_with(object, ')') THEN '=' || whole(regexp_replace(object, '\([^()]*\)$', '')) END
]"""
# Stems survive typing errors near the end of a word, and codes are read without their punctuation.
_ALL_PIECES = rf"""{_WHOLE_VALUES} || words_of(object)
    || [left(word, 4) || '-' FOR word IN words_of(object) IF length(word) > 5]
    || regexp_extract_all(regexp_replace(lower(object), '[^\pL\pN\s]', '', 'g'), '\S*\d\S*')"""

_TOKENS = """
CREATE TABLE token AS
WITH piece AS (
    SELECT DISTINCT id, owner, hash(field, piece) AS token FROM (
        SELECT id, owner, field, unnest({pieces}) AS piece FROM value WHERE list_contains($1, datatype)
    ) WHERE piece NOT IN ('', '=')
), block AS (
    SELECT token, count(*) AS size, min(owner) <> max(owner) AS crosses FROM piece
    GROUP BY token HAVING size BETWEEN 2 AND $2
)
SELECT *, (1000 * ln(2 * $2 / size))::INT AS rarity, sum(rarity) OVER (PARTITION BY id) AS length
FROM piece JOIN block USING (token)
"""
# Every pair is found from the side of its smaller owner. Rarities are whole, so their sum has no order.
_PAIRS = """
CREATE TABLE pair AS
WITH sized AS (
    SELECT owner, row_number() OVER (ORDER BY count(*), owner) AS place FROM record GROUP BY owner
), probe AS (
    FROM (SELECT *, false AS decoy FROM token JOIN sized USING (owner)
          WHERE crosses AND place < (SELECT max(place) FROM sized)
          UNION ALL SELECT *, true FROM token JOIN sized USING (owner) WHERE id IN (FROM decoy_record))
    QUALIFY row_number() OVER (PARTITION BY id, decoy ORDER BY size, token) <= $1
), scored AS (
    SELECT a.id AS one, b.id AS other, a.owner AS one_owner, b.owner AS other_owner,
           sum(a.rarity) / sqrt(any_value(b.length)) AS score
    FROM probe a JOIN (FROM token JOIN sized USING (owner)) b USING (token)
    WHERE CASE WHEN decoy THEN a.owner = b.owner AND a.id <> b.id ELSE a.place < b.place END GROUP BY ALL
), best AS (
    SELECT *, first_value(other) OVER ranked AS favourite FROM scored
    WINDOW ranked AS (PARTITION BY one, other_owner ORDER BY score DESC, hash(one, other))
    QUALIFY row_number() OVER ranked <= $2
)
SELECT * EXCLUDE score FROM best
QUALIFY row_number() OVER (PARTITION BY one ORDER BY score DESC, hash(one, other)) <= $3
"""
_DECOY_SAMPLE = "CREATE TABLE decoy_record AS SELECT id FROM record ORDER BY hash(iri), id LIMIT ?"
_DECOY_TRIALS = """
SELECT sum(size - 1) FROM (SELECT id, count(*) OVER (PARTITION BY owner) AS size FROM record)
WHERE id IN (FROM decoy_record)
"""


def find_pairs(space: Tables, *, whole_values: bool) -> int:
    """Fill the table `pair` with candidates and decoys. Returns the number of pairs searched for decoys."""
    pieces = _WHOLE_VALUES if whole_values else _ALL_PIECES
    space.run(_TOKENS.format(pieces=pieces), [XSD_STRING, RDF_LANG_STRING], _LARGEST_BLOCK)
    space.run(_DECOY_SAMPLE, _DECOY_RECORDS)
    space.run(_PAIRS, _PROBES, _PER_OWNER, _PER_RECORD)
    return space.number(_DECOY_TRIALS)
