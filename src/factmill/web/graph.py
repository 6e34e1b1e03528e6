"""What is being served: a run, a knowledge base or both, followed as they change."""

import logging
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import is_server, open_kb
from factmill.model.claim import Claim, Evidence, Fact
from factmill.model.document import digest
from factmill.model.errors import FactmillError, UsageError
from factmill.model.vocab import DEFAULT_BASE
from factmill.pipeline.config import DEFAULT_NAME, Project
from factmill.store.files import is_local, is_run, locate, unseal
from factmill.store.integrity import content_digest
from factmill.store.run import MANIFEST, RunFolder
from factmill.store.text import decode
from factmill.web.builds import INDEX_FILE, Build, BuildJob
from factmill.web.cache import IndexCache
from factmill.web.index.additions import Additions
from factmill.web.index.layout import FORMAT_VERSION
from factmill.web.index.reading import Index
from factmill.web.naming import entity_labels, property_labels

if TYPE_CHECKING:
    from factmill.extractors.tables.suggest import Suggester

_log = logging.getLogger(__name__)


class Missing(FactmillError):
    """What was asked for is not in this graph, or needs a run or a knowledge base that is not open."""


class Graph:
    """One version of it. A request keeps to the one it started with."""

    def __init__(
        self, run: RunFolder | None, kb: KnowledgeBase | None, kb_location: str, cache: IndexCache
    ) -> None:
        self.run, self.kb = run, kb
        self._run_location = _absolute(run.path) if run else ""
        self._kb_location = kb_location
        self._kb_version = kb.fingerprint[:16] if kb else ""
        content = _run_version(run) if run else self._kb_version
        self._folder = cache.folder(digest(version("factmill"), str(FORMAT_VERSION), content))
        self._builds: dict[BuildJob, Build] = {}
        self._index_name = f"index-{self._kb_version}"
        self.index = Index(self._folder / self._index_name / INDEX_FILE) if run else None
        self.version = digest(content, self._kb_version)[:16]

    def is_indexed(self) -> bool:
        """Starts the build if need be. `index` can be used once this is true."""
        job = BuildJob(self._run_location, self._kb_location * bool(self.kb))
        return not self.run or self._build(job, self._index_name).ready()

    def store(self, *, provenance: bool, with_kb: bool, mentions: bool = False) -> Build:
        """For SPARQL. Provenance is ten times the size of the facts, so it is built only if it is read."""
        with_kb, provenance = with_kb or not self.run, provenance and bool(self.run)
        if with_kb:
            self.require_kb()
        name = (
            "facts" + "-provenance" * provenance + "-mentions" * mentions + f"-{self._kb_version}" * with_kb
        )
        return self._build(
            BuildJob(self._run_location, self._kb_location * with_kb, True, provenance, mentions), name
        )

    def _build(self, job: BuildJob, name: str) -> Build:
        if self.run and is_local(self.run.path) and not self.run.path.exists():
            raise Missing(f"{self.run.path} is gone: run the project again")
        return self._builds.get(job) or self._builds.setdefault(job, Build(job, self._folder / name))

    def close(self) -> None:
        for build in list(self._builds.values()):
            build.stop()

    def require_kb(self) -> KnowledgeBase:
        if not self.kb:
            raise Missing("this needs a knowledge base: serve with --kb KB")
        return self.kb

    def require_index(self) -> Index:
        if not self.index:
            raise Missing("this needs a run: serve the `output` folder of `factmill run`")
        return self.index

    @property
    def base(self) -> str:
        return self.run.manifest.base if self.run else DEFAULT_BASE

    @property
    def has_slang(self) -> bool:
        return bool(self.kb and self.kb.info.counts.get("slang terms"))

    @cached_property
    def additions(self) -> Additions:
        return Additions(self.require_index())

    @cached_property
    def report(self) -> dict[str, Any]:
        if not self.run:
            raise Missing("only a run has a report: serve the `output` folder of `factmill run`")
        return self.run.report()

    @cached_property
    def project_file(self) -> Path | None:
        """That of the project whose output the run is, if it is at hand."""
        if not self.run or not is_local(self.run.path) or not self.run.project_file.is_file():
            return None
        # A mistake that is being made in the file must not hide the decisions beside it.
        with suppress(FactmillError):
            if _absolute(Project.load(self.run.project_file).output) != self._run_location:
                return None
        return self.run.project_file

    @cached_property
    def suggester(self) -> "Suggester":
        from factmill.extractors.tables.suggest import Suggester

        return Suggester(self.kb)

    def kept_files(self, *patterns: str) -> dict[str, str]:
        """The text of the run folder's files that match, by their path in it."""
        if not self.run:
            return {}
        root = self.run.path
        paths = [path for pattern in patterns for path in sorted(root.glob(pattern))]
        texts = {"/".join(path.parts[len(root.parts) :]): decode(path.read_bytes()) for path in paths}
        return {name: unseal(text.replace("\r\n", "\n")) for name, text in texts.items()}

    def resolve(self, iri: str) -> str | None:
        """The IRI whose page tells of this one: itself, or what it was merged into. None if it is unknown."""
        entry = self.index.entries([iri]).get(iri) if self.index else None
        if entry and entry.facts:
            return iri
        merged = self.index.canonical(iri) if self.index else None
        known = self.kb.resolve([iri]).get(iri) if self.kb else None
        is_linked = entry or (self.kb and (self.kb.classes([iri]) or self.kb.backlinks([iri])))
        return merged or known or (iri if is_linked else None)

    def labels_for(self, statements: Sequence[Fact | Claim], *more: str) -> dict[str, str]:
        """For every IRI that showing these takes."""
        rivals = [one for s in statements if isinstance(s, Fact) for one in (*s.rivals, *s.kb_values)]
        stated: list[Fact | Claim | Evidence] = [*statements, *rivals]
        iris = {s.unit if s.datatype else s.object for s in stated} | {s.subject for s in statements}
        return self.labels({*iris, *more} - {""}, {s.predicate for s in statements})

    def labels(self, iris: Iterable[str], properties: Iterable[str] = ()) -> dict[str, str]:
        """Something to call each by."""
        labels = entity_labels(self.index, self.kb, set(iris))
        return labels | property_labels(self.index, self.kb, set(properties))


class Served:
    """Gives the current `Graph`, which is a new one after a new run or a rebuilt knowledge base."""

    def __init__(self, run: str | None, kb: str | None) -> None:
        if not run and not kb:
            if not Path(DEFAULT_NAME).exists():
                raise UsageError("nothing to serve: give a run folder, --kb KB or both")
            run = str(Project.load().output)
        self._run, self._kb = run, kb
        self._lock = threading.Lock()
        self._watched: dict[Path, object] = {}
        if run and not is_run(locate(run)):
            RunFolder(run)  # It says why, before a cache is made in what is no run.
        self._cache = IndexCache.of_run(locate(run)) if run else IndexCache.of_kb(_kb_name(kb or ""))
        self._graph = self._open()

    def current(self) -> Graph:
        with self._lock:
            if any(file_signature(path) != seen for path, seen in self._watched.items()):
                try:
                    self._graph.close()
                    self._graph = self._open()
                except (FactmillError, OSError) as error:
                    _log.warning("still serving the earlier version: %s", error)
            return self._graph

    def close(self) -> None:
        self._graph.close()
        self._cache.close()

    def _open(self) -> Graph:
        self._watched = {}
        run = None
        if self._run:
            self._watch(locate(self._run) / MANIFEST)
            run = RunFolder(self._run)
        location = self._kb or (run and run.kb_address) or ""
        if location and not is_server(location):
            self._watch(locate(location))
        return Graph(run, self._open_kb(location) if location else None, location, self._cache)

    def _open_kb(self, location: str) -> KnowledgeBase | None:
        try:
            return open_kb(location)
        except FactmillError as error:
            if self._kb:
                raise
            _log.warning("serving the run without its knowledge base (give it with --kb): %s", error)
            return None

    def _watch(self, path: Path) -> None:
        self._watched[path] = file_signature(path)


def file_signature(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime, status.st_size


def _absolute(path: Path) -> str:
    return str(path.resolve() if is_local(path) else path)


def _kb_name(location: str) -> str:
    return location if is_server(location) else _absolute(locate(location))


def _run_version(run: RunFolder) -> str:
    """Covers all that the index is built from. The tables' files are named by their content."""
    merges = run.path / "merges.jsonl"
    return repr((run.manifest.base, run.manifest.tables, merges.exists() and content_digest(merges)))
