"""Building a knowledge base. The old one stays in place, and in use, until the new one is complete."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from factmill.engine.core import Engine
from factmill.kb.backend import Standing, Writer
from factmill.kb.building.material import Anchor, KbSelection, LinkCount, Material
from factmill.kb.building.patch import Patch, can_patch
from factmill.kb.building.restore import restore
from factmill.kb.building.tables import settle_claims, write_tables
from factmill.kb.building.workspace import BATCH, Workspace
from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import is_server, local_path, open_kb
from factmill.kb.records import Sense
from factmill.kb.sqlite import is_kb_file, writing_sqlite
from factmill.model.claim import Claim
from factmill.model.errors import FactmillError
from factmill.store.database import database
from factmill.store.files import Location
from factmill.store.lock import locked

EVERYTHING = KbSelection()
_MOST_PATCHED = 500_000
"""Claims. A patch holds them in memory."""


def build_kb(
    claims: Iterable[Claim],
    location: Location,
    *,
    added: Iterable[Claim] = (),
    anchors: Iterable[Anchor] = (),
    link_counts: Iterable[LinkCount] = (),
    slang: Iterable[Sense] = (),
    selection: KbSelection = EVERYTHING,
) -> KnowledgeBase:
    """Build from streams in any order. `project.kb.build_knowledge_base` does so from files."""
    with building(location, selection) as material:
        material.add_claims(claims)
        material.add_claims(added, Standing.ADDED)
        material.add_anchors(anchors)
        material.add_link_counts(link_counts)
        material.senses += slang
    return open_kb(location)


@contextmanager
def building(location: Location, selection: KbSelection, engine: Engine | None = None) -> Iterator[Material]:
    """Give the material in the block; the knowledge base is written when the block ends.

    After a failure `Material.cache` is left as it was, for the same command to resume from.
    """
    name, scratch, writing = _destination(location)
    with _gathering(name, scratch) as material:
        yield material
        with writing(material.workspace.folder) as writer:
            write_tables(material, selection, writer, engine)


@contextmanager
def adding(location: Location, selection: KbSelection, engine: Engine | None = None) -> Iterator[Material]:
    """As `building`, but the knowledge base keeps all that it has. A few claims only patch a copy of it."""
    name, scratch, writing = _destination(location)
    with _gathering(name, scratch) as material:
        yield material
        # Opened under the lock, so that two additions at once cannot lose one.
        kb, workspace = open_kb(location), material.workspace
        settle_claims(material, selection)
        if not is_server(location) and material.claims <= _MOST_PATCHED:
            rows = workspace.batches("SELECT * EXCLUDE (standing) FROM claim ORDER BY ALL", BATCH)
            claims = [Claim(**row) for batch in rows for row in batch.to_pylist()]
            if can_patch(kb, claims):
                with writing_sqlite(local_path(location).resolve(), workspace.folder, copy=True) as writer:
                    Patch(kb, writer).apply(claims)
                return
        workspace.save("added", "FROM claim")
        whole = Material(workspace, material.cache)
        whole.add_batches(workspace.batches("SELECT * EXCLUDE (standing) FROM added", BATCH), Standing.ADDED)
        restore(kb, whole)
        with writing(workspace.folder) as rebuilt:
            write_tables(whole, selection, rebuilt, engine)


@contextmanager
def _gathering(name: str, scratch: Path) -> Iterator[Material]:
    sort = scratch / "sort"
    with locked(scratch / "lock", name):
        # A build that was killed has left its sort behind.
        shutil.rmtree(sort, ignore_errors=True)
        sort.mkdir()
        try:
            with database(folder=sort, ordered=False) as connection:
                yield Material(Workspace(sort, connection), scratch / "cache")
            shutil.rmtree(scratch / "cache", ignore_errors=True)
        finally:
            shutil.rmtree(sort if (scratch / "cache").exists() else scratch, ignore_errors=True)


def _destination(location: Location) -> tuple[str, Path, Callable[[Path], AbstractContextManager[Writer]]]:
    """Its name, its scratch folder, and how to write it. What is not a knowledge base is never replaced."""
    if is_server(location):
        from factmill.kb.opensearch import Server, writing_index

        server = Server(str(location))
        server.indexes()
        return server.location, Path(f".{server.name}.build").absolute(), lambda _: writing_index(server)
    path = local_path(location)
    if path.exists() and (not path.is_file() or (path.stat().st_size and not is_kb_file(path))):
        raise FactmillError(f"{path} exists and is not a knowledge base: choose another name for the output")
    target = path.resolve()
    return str(path), target.with_name(f".{target.name}.build"), partial(writing_sqlite, target)
