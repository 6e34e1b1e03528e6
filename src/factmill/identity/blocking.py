"""Which pairs of records are worth comparing: those that share rare words or whole values."""

from functools import partial

from factmill.identity.fields import WORD_MACROS
from factmill.identity.partition import Partition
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

_PIECES = """
CREATE TABLE pieces AS SELECT DISTINCT hash(field, piece) AS token, id, owner FROM (
    SELECT id, owner, field, unnest({pieces}) AS piece FROM value WHERE list_contains(?, datatype)
) WHERE piece NOT IN ('', '=')
"""
_COMMON = (
    f"CREATE TABLE too_many AS SELECT token FROM pieces GROUP BY token HAVING count(*) > {_LARGEST_BLOCK}"
)
# Rarities are whole, so their sum has no order.
_TOKENS = f"""
WITH block AS (
    SELECT token, count(*)::INT AS size, min(owner) <> max(owner) AS crosses
    FROM piece ANTI JOIN common USING (token) GROUP BY token HAVING size BETWEEN 2 AND {_LARGEST_BLOCK}
)
SELECT id, owner, token, size, crosses, (1000 * ln(2 * {_LARGEST_BLOCK} / size))::INT AS rarity
FROM piece JOIN block USING (token)
"""
_POSTINGS = """
SELECT token, id, owner, length
FROM token JOIN (SELECT id, sum(rarity)::INT AS length FROM token GROUP BY id) USING (id)
"""
# Every pair is found from the side of its smaller owner, which has the lower number.
_PROBING = f"""
CREATE TABLE probes AS SELECT id, owner, token, rarity, decoy
FROM (SELECT *, false AS decoy FROM token WHERE crosses AND owner < ?
      UNION ALL SELECT *, true FROM token WHERE id <= ?::UBIGINT)
QUALIFY row_number() OVER (PARTITION BY id, decoy ORDER BY size, token) <= {_PROBES}
"""
_ASKED = (
    "SELECT token, here() AS asker, min(if(decoy, owner, owner + 1)) AS lowest FROM probes GROUP BY token"
)
_ANSWERED = "SELECT asker, posting.* FROM asked JOIN posting USING (token) WHERE owner >= lowest"
_PAIRS = f"""
WITH scored AS (
    SELECT a.id AS one, b.id AS other, a.owner AS one_owner, b.owner AS other_owner,
           sum(a.rarity) / sqrt(any_value(b.length)) AS score
    FROM probe a JOIN answered b USING (token)
    WHERE CASE WHEN decoy THEN a.owner = b.owner AND a.id <> b.id ELSE a.owner < b.owner END GROUP BY ALL
), best AS (
    SELECT *, first_value(other) OVER ranked AS favourite FROM scored
    WINDOW ranked AS (PARTITION BY one, other_owner ORDER BY score DESC, hash(one, other))
    QUALIFY row_number() OVER ranked <= {_PER_OWNER}
)
SELECT * EXCLUDE score FROM best
QUALIFY row_number() OVER (PARTITION BY one ORDER BY score DESC, hash(one, other)) <= {_PER_RECORD}
"""
_DECOY_SAMPLE = f"SELECT id, owner FROM {{}} ORDER BY id LIMIT {_DECOY_RECORDS}"
_DECOY_TRIALS = f"""
SELECT max(id), sum(size - 1), (SELECT max(number) FROM owner)
FROM ({_DECOY_SAMPLE.format("decoy_record")}) sample JOIN owner ON number = sample.owner
"""


def find_pairs(space: Tables, *, whole_values: bool) -> int:
    """Fill the table `pair` with candidates and decoys. Returns the number of pairs searched for decoys."""
    space.each(partial(_send_pieces, _WHOLE_VALUES if whole_values else _ALL_PIECES), reads="value record")
    space.send("token", _TOKENS, spends="piece common")
    ((last_decoy, trials, largest),) = space.run(_DECOY_TRIALS)
    space.each(partial(_probe, largest, last_decoy), spends="token")
    space.send("answered", _ANSWERED, spends="asked posting")
    space.send("pair", _PAIRS, spends="probe answered")
    return int(trials or 0)


def _send_pieces(pieces: str, here: Partition) -> None:
    """Of a token that is too common even here, only that is said, so that no partition is flooded."""
    here.run(WORD_MACROS)
    here.run(_PIECES.format(pieces=pieces), [XSD_STRING, RDF_LANG_STRING])
    here.run(_COMMON)
    here.send("piece", "FROM pieces ANTI JOIN too_many USING (token)")
    here.send("common", "FROM too_many")
    here.report("decoy_record", _DECOY_SAMPLE.format("record"))


def _probe(largest_owner: int, last_decoy: int, here: Partition) -> None:
    here.run(_PROBING, largest_owner, last_decoy)
    here.send("probe", "FROM probes")
    here.send("asked", _ASKED)
    here.send("posting", _POSTINGS)
