"""The first tables of identity, from the claims.

- `node`: the subjects that are never merged
- `voice`: which sources describe which subject; `in_kb`: the IRIs that the KB writes
- `key`: normalised key values; `linked_name`: the names of what owl:sameAs joins
- `earlier`: the subjects of the last run
- `merge`: new proposals; `different`: pairs to keep apart
- `link`: each IRI that does not survive, the one that does, whether the KB has that one, and whether
  a source describes the first

The main process has `used` (the predicates), `ontology`, `alias` (properties to read as another),
`edge` (the two ends of each open proposal), `refused` (the other proposals), `decided` (all outcomes)
and `joined` (a copy of `link`).
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa

from factmill.engine.core import Engine
from factmill.engine.heaps import batches
from factmill.engine.options import Options
from factmill.identity.partition import Partition
from factmill.identity.settings import KEY_CLASS
from factmill.identity.shuffle import Shares, ShuffledTables
from factmill.identity.tables import TASK_ROWS, Tables
from factmill.kb import roles
from factmill.model.vocab import OWL, OWL_SAME_AS, RDF_TYPE
from factmill.store.claims import ClaimStore
from factmill.store.database import add_view, database
from factmill.store.files import scratch_folder
from factmill.store.parquet import count_rows

NOT_DESCRIBING = [*roles.TYPES, OWL_SAME_AS, roles.DIFFERENT_FROM]
"""Types and links often lie in a graph of their own, which is no source of the subject."""
EQUIVALENT_PROPERTY, EQUIVALENT_CLASS = OWL + "equivalentProperty", OWL + "equivalentClass"

_PARTITION_CLAIMS = 500_000

_MERGE = 'subject TEXT, other TEXT, "by" TEXT, score DOUBLE, evidence TEXT, outcome TEXT'
LINK_COLUMNS = "subject TEXT, canonical TEXT, in_kb BOOL, described BOOL"
_CUT = {
    "node": "iri TEXT",
    "in_kb": "iri TEXT",
    "earlier": "iri TEXT",
    "key": "iri TEXT, property TEXT, value TEXT",
    "linked": "iri TEXT",
    "linked_name": "iri TEXT, name TEXT",
    "different": "iri TEXT, other TEXT",
    "merge": _MERGE,
    "link": LINK_COLUMNS,
}
_WHOLE = f"""
CREATE TABLE used (predicate TEXT, claims BIGINT);
CREATE TABLE ontology (subject TEXT, predicate TEXT, object TEXT);
CREATE TABLE alias (predicate TEXT, property TEXT);
CREATE TABLE edge (one UBIGINT, other UBIGINT);
CREATE TABLE refused ({_MERGE});
CREATE TABLE decided ({_MERGE});
CREATE TABLE joined ({LINK_COLUMNS});
"""
_ONTOLOGY = f"""
SELECT DISTINCT subject, predicate, object FROM claim WHERE datatype = '' AND list_contains(?, predicate)
UNION SELECT subject, predicate, object FROM claim WHERE predicate = '{RDF_TYPE}' AND object = '{KEY_CLASS}'
"""
_SPEAKING = "SELECT DISTINCT subject AS iri, source FROM claim WHERE NOT list_contains(?, predicate)"


@contextmanager
def tables_of(
    claims: ClaimStore, engine: Engine | None, folder: Path | None, *, with_values: bool
) -> Iterator[Tables]:
    """A large job keeps its files in `folder`, which the workers must reach, or else in a temporary one.

    `with_values` says whether the claims' values will be compared, which puts far more into a partition.
    """
    sizes = [count_rows(file) for file in claims.files]
    share = _PARTITION_CLAIMS * (1 if with_values else 4)
    count = sum(sizes) // share + 1
    if engine and not engine.options.spark and engine.options.workers in (0, 1):
        engine = None
    with database() as connection, ExitStack() as stack:
        if count == 1:
            space = Tables(connection, engine)
            space.open_claims(claims.files, claims.superseded())
        else:
            shares = Shares(list(batches(claims.files, sizes, share)), claims.superseded())
            scratch = stack.enter_context(scratch_folder(folder))
            space = ShuffledTables(connection, engine or Engine(Options(workers=0)), shares, count, scratch)
        space.run(_WHOLE)
        for table, columns in _CUT.items():
            space.declare(table, columns)
        space.scan(_survey)
        space.each(_find_voices, spends="heard")
        space.collect("source", "SELECT DISTINCT source FROM speaker", spends="speaker")
        yield space


def load_earlier(space: Tables, files: Sequence[Path]) -> None:
    if files:
        space.spread(_read_earlier, batches(files, [count_rows(file) for file in files], 10 * TASK_ROWS))


def is_used(space: Tables, predicates: Sequence[str]) -> bool:
    return bool(space.number("SELECT count(*) FROM used WHERE list_contains(?, predicate)", predicates))


def stated_pairs(space: Tables, predicate: str) -> list[tuple[str, str]]:
    """The statements of one property of an ontology."""
    return space.run(
        "SELECT DISTINCT subject, object FROM ontology WHERE predicate = ? ORDER BY ALL", predicate
    )


def _survey(here: Partition) -> None:
    here.send("node", "SELECT DISTINCT subject FROM stored WHERE node")
    here.send("heard", _SPEAKING, NOT_DESCRIBING)
    here.report("used", "SELECT predicate, count(*) FROM claim GROUP BY predicate")
    here.report("ontology", _ONTOLOGY, [EQUIVALENT_PROPERTY, EQUIVALENT_CLASS, *roles.SUBCLASSES])


def _find_voices(here: Partition) -> None:
    here.send("voice", "SELECT DISTINCT iri, source FROM heard")
    here.send("speaker", "SELECT DISTINCT source FROM heard")
    here.report("subjects", "SELECT count(DISTINCT iri) AS subjects FROM heard")


def _read_earlier(here: Partition, files: Sequence[Path]) -> None:
    add_view(here.connection, "written", files, pa.schema([("subject", pa.string())]))
    here.send("earlier", "SELECT DISTINCT subject FROM written")
