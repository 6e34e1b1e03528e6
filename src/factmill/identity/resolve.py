"""Identity from start to end: gather the proposed merges, decide them, and give the result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pyarrow as pa
from msgspec import structs

from factmill.engine.core import Engine
from factmill.identity.keys import propose_keys
from factmill.identity.loading import EQUIVALENT_PROPERTY, load_earlier, stated_pairs, tables_of
from factmill.identity.matching import propose_similar
from factmill.identity.nested import propose_nested
from factmill.identity.records import build_records
from factmill.identity.settings import IdentitySettings
from factmill.identity.settle import settle
from factmill.identity.stated import name_linked, propose_known, propose_stated
from factmill.identity.survivor import Preference
from factmill.identity.tables import Tables
from factmill.kb import roles
from factmill.kb.clusters import GROUNDS, MERGED, Merge
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import Claim
from factmill.model.errors import suggest
from factmill.model.iri import compact
from factmill.model.vocab import DEFAULT_BASE, SCHEMA
from factmill.store.claims import ClaimStore
from factmill.store.parquet import parquet_writer

LINK_SCHEMA = pa.schema([("subject", pa.string()), ("canonical", pa.string())])

_EXAMPLES = 50
_CLUSTERS = """
SELECT canonical, list(subject ORDER BY subject) FILTER (described),
       list(subject ORDER BY subject) FILTER (NOT described)
FROM joined GROUP BY canonical ORDER BY canonical
"""


@dataclass(frozen=True)
class Resolution:
    space: Tables
    warnings: list[str]

    def write_links(self, path: Path) -> Path | None:
        """As Parquet, a row for each IRI that does not survive. Nothing is written if there is none."""
        if not self.space.number("SELECT count(*) FROM joined"):
            return None
        with parquet_writer(path, LINK_SCHEMA) as writer:
            links = self.space.connection.sql("SELECT subject, canonical FROM joined ORDER BY subject")
            for batch in links.to_arrow_reader(100_000):
                writer.write_batch(batch.cast(LINK_SCHEMA))
        return path

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Every two described subjects of a cluster, and the survivor with each IRI only linked to."""
        for canonical, described, others in self.space.rows(_CLUSTERS):
            yield from combinations([canonical, *(described or ())], 2)
            yield from ((canonical, other) for other in others or ())

    def merges(self) -> Iterator[Merge]:
        """Each merge that was made or refused, with its reason."""
        return (Merge(*row) for row in self.space.rows("FROM decided ORDER BY ALL"))

    def report(self, listed_in: str = "") -> dict[str, Any]:
        """`listed_in` names the file that has `merges`, for the warning about refusals."""
        run = self.space.run
        made = dict(run('SELECT "by", count(*) FROM decided WHERE outcome = ? GROUP BY ALL', MERGED))
        refused = run(
            "SELECT outcome, count(*) FROM decided WHERE outcome <> ? GROUP BY ALL ORDER BY ALL", MERGED
        )
        examples = run(
            "FROM decided WHERE outcome <> ? ORDER BY row_number() OVER "
            "(PARTITION BY outcome ORDER BY score DESC, subject, other, evidence), outcome LIMIT ?",
            MERGED,
            _EXAMPLES,
        )
        reasons = ", ".join(f"{outcome} {count:,}" for outcome, count in refused)
        where = f"; see {listed_in}" if listed_in else ""
        return {
            "subjects": self.space.number("SELECT sum(subjects) FROM subjects"),
            "sources": self.space.number("SELECT count(*) FROM source"),
            "clusters": self.space.number("SELECT count(DISTINCT canonical) FROM joined"),
            "merged": {ground: made[ground] for ground in GROUNDS if ground in made},
            "refused": dict(refused),
            "refusals": [structs.asdict(Merge(*row)) for row in examples],
            "warnings": self.warnings + ([f"merges refused: {reasons}{where}"] if reasons else []),
        }


@contextmanager
def resolve(
    claims: ClaimStore,
    settings: IdentitySettings,
    links: Iterable[Claim] = (),
    kb: KnowledgeBase | None = None,
    base: str = DEFAULT_BASE,
    earlier: Sequence[Path] = (),
    engine: Engine | None = None,
    folder: Path | None = None,
) -> Iterator[Resolution]:
    """`links` are further owl:sameAs and owl:differentFrom statements. IRIs under `base` yield to others.

    `earlier` are Parquet files with the subjects of the last run, which keep their IRIs.
    A large job keeps scratch files in `folder`, which the `engine`'s workers must reach.
    """
    with tables_of(claims, engine, folder, with_values=settings.match) as space:
        preference = Preference(settings.prefer, base)
        unread = list(earlier)

        def settle_any() -> None:
            if space.size("merge"):
                load_earlier(space, unread)
                unread.clear()
                settle(space, preference, settings.max_cluster)

        _alias_equivalents(space)
        propose_stated(space, settings, links)
        name_linked(space, kb)
        if kb:
            propose_known(space, kb)
        unused = propose_keys(space, settings.keys, kb, settings.max_cluster)
        settle_any()
        if settings.match and build_records(space, kb, align=not settings.corroborate):
            propose_similar(space, settings, kb)
            settle_any()
        if settings.match:
            propose_nested(space, kb, base, settings.threshold)
            settle_any()
        warnings = [_unused_key(space, key) for key in unused] + _unknown_sources(space, settings.prefer)
        yield Resolution(space, warnings)


def _alias_equivalents(space: Tables) -> None:
    """Read equivalent properties as one, and schema.org's under either scheme."""
    secure = SCHEMA.replace("http:", "https:")
    written = space.run("SELECT DISTINCT predicate FROM used WHERE starts_with(predicate, ?)", secure)
    pairs = stated_pairs(space, EQUIVALENT_PROPERTY) + [(p, p.replace(secure, SCHEMA)) for (p,) in written]
    neighbours: dict[str, list[str]] = {}
    for one, other in pairs:
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    space.insert("alias", ((name, min(roles.reachable([name], neighbours))) for name in neighbours))


def _unused_key(space: Tables, key: str) -> str:
    commonest = "SELECT predicate FROM used GROUP BY ALL ORDER BY sum(claims) DESC, predicate LIMIT 30"
    known = [compact(predicate) for (predicate,) in space.run(commonest)]
    return f"no claim has the key {compact(key)}: {suggest(compact(key), known)}"


def _unknown_sources(space: Tables, preferred: Sequence[str]) -> list[str]:
    sources = [name for (name,) in space.run("FROM source ORDER BY ALL")] if preferred else []
    return [
        f"prefer: no source is called {s!r}: {suggest(s, sources)}" for s in preferred if s not in sources
    ]
