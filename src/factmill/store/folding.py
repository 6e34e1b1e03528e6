"""Giving claims back the times and units that factmill's own RDF writes beside their triples.

Only its own statement nodes are folded. Other reification is left as it is.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from factmill.model.claim import CONFLICT, KNOWN
from factmill.model.period import OPEN
from factmill.model.vocab import FM, RDF, XSD_DECIMAL
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore
from factmill.store.database import add_view, database
from factmill.store.parquet import parquet_writer
from factmill.store.triples import DATE_PRECISION, STATUS, TIMES, UNIT, is_number

if TYPE_CHECKING:
    import duckdb

_MARKS = (UNIT, *TIMES, DATE_PRECISION, STATUS, FM + "scope")
_MARKED = "predicate IN ({})".format(", ".join(f"'{mark}'" for mark in _MARKS))


def object_of(predicate: str) -> str:
    """SQL for the object that a group of claims has for a predicate, or the empty text."""
    return f"coalesce(max(object) FILTER (predicate = '{predicate}'), '')"


_POINT, _START, _END, _SCOPE = map(object_of, (*TIMES, FM + "scope"))
_STATEMENTS = f"""
    SELECT subject AS iri, source AS sayer, {object_of(RDF + "subject")} AS about,
        {object_of(RDF + "predicate")} AS property, {object_of(RDF + "object")} AS value,
        {object_of(UNIT)} AS value_unit, {object_of(STATUS)} AS status,
        CASE WHEN {_SCOPE} <> '' THEN {_SCOPE} WHEN {_START} || {_END} = '' THEN {_POINT} ELSE
            coalesce(nullif({_START}, ''), '{OPEN}') || '/' || coalesce(nullif({_END}, ''), '{OPEN}')
        END AS held, try_cast({object_of(DATE_PRECISION)} AS INTEGER) AS value_precision
    FROM {{view}} WHERE subject IN (SELECT subject FROM {{view}} WHERE {_MARKED})
        AND regexp_matches(subject, 'fact/[0-9a-f]{{{{32}}}}$')
    GROUP BY subject, source HAVING about <> '' AND property <> ''"""
_MEASURED = f"""
    SELECT source, subject AS predicate, min(object) AS usual_unit FROM {{view}}
    WHERE predicate = '{UNIT}' AND datatype = '' AND subject IN (SELECT predicate FROM {{view}})
    GROUP BY ALL HAVING count(DISTINCT object) = 1"""
_FOLDED = f"""
    SELECT c.* REPLACE (
        if(unit = '' AND datatype IN (FROM number_type), coalesce(usual_unit, ''), unit) AS unit)
    FROM {{view}} c LEFT JOIN measured USING (source, predicate)
    ANTI JOIN statement ON (c.subject, c.predicate, c.object, c.source) = (about, property, value, sayer)
    WHERE c.subject NOT IN (SELECT iri FROM statement)
        AND NOT (c.predicate = '{UNIT}' AND c.subject IN (SELECT predicate FROM measured))
    UNION ALL
    SELECT c.* REPLACE (about AS subject, property AS predicate, value_unit AS unit, held AS scope,
        value_precision AS precision)
    FROM {{view}} c JOIN statement ON (c.subject, c.source) = (iri, sayer)
    WHERE c.predicate = '{RDF}object' AND status NOT IN ('{CONFLICT}', '{KNOWN}')"""


def find_statements(connection: "duckdb.DuckDBPyConnection", view: str) -> bool:
    """Make the tables that `folded` needs, from a view of all claims. False if there is nothing to fold."""
    if not connection.execute(f"FROM {view} WHERE {_MARKED} LIMIT 1").fetchall():
        return False
    connection.execute(f"CREATE OR REPLACE TABLE statement AS {_STATEMENTS.format(view=view)}")
    connection.execute(f"CREATE OR REPLACE TABLE measured AS {_MEASURED.format(view=view)}")
    datatypes = connection.execute(f"SELECT DISTINCT datatype FROM {view}").fetchall()
    numeric = [XSD_DECIMAL, *(name for (name,) in datatypes if is_number(name))]
    connection.execute("CREATE OR REPLACE TABLE number_type AS SELECT unnest(?)", [numeric])
    return bool(
        connection.execute("SELECT 1 FROM statement UNION ALL SELECT 1 FROM measured LIMIT 1").fetchall()
    )


def folded(view: str) -> str:
    """The query for some or all of those claims, with the same columns."""
    return _FOLDED.format(view=view)


def fold_claims(claims: ClaimStore, folder: Path) -> ClaimStore:
    """The same store if there is nothing to fold, and otherwise one with files in `folder`."""
    # The workers that read import this module, and need none of Arrow's functions.
    import pyarrow.compute as pc

    marks = pa.array(_MARKS)
    if not any(
        pc.any(pc.is_in(batch["predicate"], marks)).as_py() for batch in claims.batches(["predicate"])
    ):
        return claims
    with database() as connection:
        add_view(connection, "claim", claims.files, CLAIM_SCHEMA)
        if not find_statements(connection, "claim"):
            return claims
        files = [folder / f"{number}.folded.parquet" for number in range(len(claims.files))]
        for given, file in zip(claims.files, files, strict=True):
            add_view(connection, "part", [given], CLAIM_SCHEMA)
            with parquet_writer(file, CLAIM_SCHEMA) as writer:
                for batch in connection.sql(f"FROM ({folded('part')}) ORDER BY ALL").to_arrow_reader(100_000):
                    writer.write_batch(batch.cast(CLAIM_SCHEMA))
    return replace(claims, files=files)
