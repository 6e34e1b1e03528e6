"""Building a knowledge base. The old one stays in place, and in use, until the new one is complete."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from factmill.engine.core import Engine
from factmill.kb.backend import Standing, Writer
from factmill.kb.building.material import Anchor, LinkCount, Material, Selection
from factmill.kb.building.tables import write_tables
from factmill.kb.building.workspace import Workspace
from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import is_server, local_path, open_kb
from factmill.kb.records import Sense
from factmill.kb.sqlite import is_kb_file, writing_sqlite
from factmill.model.claim import Claim
from factmill.model.errors import FactmillError
from factmill.store.database import database
from factmill.store.files import Location
from factmill.store.lock import locked

EVERYTHING = Selection()


def build_kb(
    claims: Iterable[Claim],
    location: Location,
    *,
    added: Iterable[Claim] = (),
    anchors: Iterable[Anchor] = (),
    link_counts: Iterable[LinkCount] = (),
    slang: Iterable[Sense] = (),
    selection: Selection = EVERYTHING,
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
def building(location: Location, selection: Selection, engine: Engine | None = None) -> Iterator[Material]:
    """Give the material in the block; the knowledge base is written when the block ends.

    After a failure `Material.cache` is left as it was, for the same command to resume from.
    """
    name, scratch, writing = _destination(location)
    sort = scratch / "sort"
    with locked(scratch / "lock", name):
        # A build that was killed has left its sort behind.
        shutil.rmtree(sort, ignore_errors=True)
        sort.mkdir()
        try:
            with database(folder=sort, ordered=False) as connection:
                material = Material(Workspace(sort, connection), scratch / "cache")
                yield material
                with writing(sort) as writer:
                    write_tables(material, selection, writer, engine)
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
