"""The run folder. Its manifest lists the files of the last run that succeeded, and is written last."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from factmill.model.claim import Claim, Fact
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError
from factmill.store.claims import PARTS, ClaimStore
from factmill.store.facts import FactStore
from factmill.store.files import MANIFEST as MANIFEST
from factmill.store.files import Location, is_local, link_or_copy, locate, write_bytes
from factmill.store.files import is_run as is_run
from factmill.store.parquet import matching_rows, to_structs

FORMAT_VERSION = 2
"""Format 1 has no `evidence` and no `index`, fewer columns, and its mentions among its facts."""
WORK = ".work"
"""Finished shards and scratch files. Deleting it costs only the time to read the inputs again."""
TABLES = (*PARTS, "facts", "index")
OWN_NAMES = (
    *(*TABLES, "given", "learned", MANIFEST, "inputs.json", "report.json", "report.html"),
    *("rejects.jsonl", "merges.jsonl", "disagreements.jsonl"),
)
"""What a run may write or delete in its folder."""


class _Versioned(Struct):
    factmill_run: int


class Manifest(Struct):
    factmill_run: int
    """The format version."""
    base: str
    tables: dict[str, list[str]]
    """The Parquet files of each folder in `TABLES`."""
    files: list[str] = []
    """The reports and whatever else the run wrote."""
    kb: str = ""
    """A URL, or a path relative to the run folder."""
    learned_from: dict[str, str] = {}
    """For each learned file, a digest of the settings that it was learned with."""
    checksums: dict[str, str] = {}
    """Of each committed file, by its path in the folder."""
    project: str = ""
    """The project file, relative to the run folder."""


class RunFolder:
    """A finished run, for reading."""

    def __init__(self, location: Location) -> None:
        self.path = locate(location)
        if not is_run(self.path):
            raise FactmillError(
                f"{location} is not a finished run: give the `output` folder of `factmill run`"
            )
        data = (self.path / MANIFEST).read_bytes()
        try:
            if (version := msgspec.json.decode(data, type=_Versioned).factmill_run) > FORMAT_VERSION:
                raise FactmillError(
                    f"{location} is a run of a newer format ({version}; "
                    f"this factmill reads {FORMAT_VERSION}): upgrade factmill"
                )
            self.manifest = msgspec.json.decode(data, type=Manifest)
            listed = ({"evidence": [], "index": []} if version == 1 else {}) | self.manifest.tables
            files = {table: [self.path / table / name for name in listed[table]] for table in TABLES}
        except (msgspec.DecodeError, KeyError) as error:
            raise FactmillError(
                f"{location}: its manifest is damaged ({error}); delete it and run again"
            ) from None
        self.claims = ClaimStore(*(files[part] for part in PARTS))
        self.facts = FactStore(files["facts"])
        self.index_files = files["index"]

    @property
    def kb_location(self) -> str | None:
        kb = self.manifest.kb
        if not kb or "://" in kb or not is_local(self.path):
            return kb or None
        return os.path.normpath(self.path.resolve() / kb)

    def report(self) -> dict[str, Any]:
        return msgspec.json.decode((self.path / "report.json").read_bytes())  # type: ignore[no-any-return]

    def facts_about(self, subjects: Collection[str]) -> list[Fact]:
        return [
            f for rows in matching_rows(self.facts.files, "subject", subjects) for f in to_structs(rows, Fact)
        ]

    def claims_about(self, subjects: Collection[str]) -> list[Claim]:
        """Of each document's newest version."""
        old = pa.array(self.claims.superseded(), pa.string())
        return [
            claim
            for rows in matching_rows(self.claims.files, "subject", subjects)
            for claim in to_structs(rows.filter(pc.invert(pc.is_in(rows["document"], old))), Claim)
        ]

    def documents(self, keys: Collection[str]) -> dict[str, DocumentInfo]:
        found = matching_rows(self.claims.document_files, "key", keys)
        infos = [info for rows in found for info in to_structs(rows, DocumentInfo)]
        return {info.key: info for info in sorted(infos, key=lambda info: (info.file, info.id), reverse=True)}

    def excerpts(self, documents: Collection[str]) -> dict[tuple[str, str], dict[str, Any]]:
        """By document key and excerpt key."""
        return {
            (row["document"], row["key"]): msgspec.json.decode(row["content"])
            for rows in matching_rows(self.claims.excerpt_files, "document", documents)
            for row in rows.to_pylist()
        }


def commit(folder: Path, manifest: Manifest, parts: Mapping[str, Path], files: Mapping[str, Path]) -> None:
    """Make a run the folder's current one. Both mappings go from a path in the folder to a finished file.

    Parts are named by their content, so adding them disturbs nothing. All else is already written, and only
    renamed here, so a full disk cannot leave half a run.
    """
    previous = RunFolder(folder).manifest.files if is_run(folder) else []
    staged = folder / WORK / MANIFEST
    write_bytes(staged, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    present = {f"{table}/{path.name}" for table in TABLES for path in _listing(folder / table)}
    try:
        for name in parts.keys() - present:
            link_or_copy(parts[name], folder / name)
    except BaseException:
        for name in parts.keys() - present:
            (folder / name).unlink(missing_ok=True)
        raise
    for name, file in {**files, MANIFEST: staged}.items():
        _move(file, folder / name)
    for name in (present - parts.keys()) | (set(previous) - files.keys()):
        (folder / name).unlink(missing_ok=True)


def _listing(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.exists() else []


def _move(source: Path, target: Path) -> None:
    if is_local(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
    else:
        link_or_copy(source, target)
