"""The run folder. Its manifest lists the files of the last run that succeeded, and is written last."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from factmill.model.claim import Fact
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError
from factmill.model.iri import page_url
from factmill.store.claims import PARTS, ClaimStore
from factmill.store.dependencies import Need, depends_on, one_command, project_files
from factmill.store.facts import FactStore
from factmill.store.files import MANIFEST as MANIFEST
from factmill.store.files import Location, is_local, locate
from factmill.store.files import is_run as is_run
from factmill.store.integrity import is_intact
from factmill.store.output import check_output
from factmill.store.parquet import matching_rows, to_structs
from factmill.store.run_layout import OWN_NAMES as OWN_NAMES
from factmill.store.run_layout import TABLES

FORMAT_VERSION = 2
"""Format 1 has no `evidence` and no `index`, fewer columns, and its mentions among its facts."""
_USUAL_PROJECT = "factmill.toml"
_READ_ON_OPENING = 256 << 20
"""A run's tables are checked in full if they are no larger than this. Otherwise only their ends are."""


class DamagedRun(FactmillError):
    """A file of a run is missing, or is not as it was written."""

    def __init__(self, file: object) -> None:
        super().__init__(f"{file} is damaged or missing: run the project again, which repairs it")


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

    def __init__(self, location: Location, *, leave_out_damaged: bool = False) -> None:
        """Raises `DamagedRun`, unless it is only tables that are damaged and those may be left out."""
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
            lacking: dict[str, list[str]] = {"evidence": [], "index": []} if version == 1 else {}
            listed = lacking | self.manifest.tables
            names = {table: [f"{table}/{name}" for name in listed[table]] for table in TABLES}
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError):
            raise DamagedRun(self.path / MANIFEST) from None
        self._parts = [name for table in TABLES for name in names[table]]
        self.damaged = self._damaged_parts(in_full=leave_out_damaged)
        if self.damaged and not leave_out_damaged:
            raise DamagedRun(self.path / self.damaged[0])
        lost = set(self.damaged)
        files = {table: [self.path / name for name in names[table] if name not in lost] for table in TABLES}
        self.claims = ClaimStore(*(files[part] for part in PARTS))
        self.facts = FactStore(files["facts"])
        self.index_files = files["index"]
        self._protect()

    def is_intact(self, name: str, *, read: bool = True) -> bool:
        """Whether a file is as it was committed. Format 1 has no checksums, so less can be told of it."""
        file, expected = self.path / name, self.manifest.checksums.get(name)
        if expected and not is_intact(file, expected, read=read):
            return False
        return _is_whole_parquet(file) if file.suffix == ".parquet" and is_local(file) else file.exists()

    def _damaged_parts(self, *, in_full: bool) -> list[str]:
        if not (in_full or is_local(self.path)):
            return []  # It would take a request for each, and a remote store keeps its files whole.
        size = sum(int(self.manifest.checksums.get(name, "0").partition("-")[0]) for name in self._parts)
        read = in_full or size <= _READ_ON_OPENING
        return [name for name in self._parts if not self.is_intact(name, read=read)]

    def before_export(self, output: Location | None) -> None:
        """Refuse an output that the run's project needs, and tables that are damaged anywhere."""
        with one_command():
            self._protect()
            check_output(output)
        if is_local(self.path) and (damaged := self._damaged_parts(in_full=True)):
            raise DamagedRun(self.path / damaged[0])

    def _protect(self) -> None:
        depends_on([self.kb_location, *project_files(self.project_file)], Need.PROJECT)

    @property
    def project_file(self) -> Path:
        """Where it was when the run was made. Format 1 does not say, so it is looked for beside the run."""
        if not is_local(self.path):
            return Path(self.manifest.project or _USUAL_PROJECT)
        return Path(os.path.normpath(self.path.resolve() / (self.manifest.project or f"../{_USUAL_PROJECT}")))

    @property
    def kb_address(self) -> str | None:
        """`kb_location` with the password that the project file has for it. Only to open it with."""
        for named in project_files(self.project_file) if "://" in self.manifest.kb else ():
            if page_url(named).rstrip("/") == page_url(self.manifest.kb).rstrip("/") != "":
                return named
        return self.kb_location

    @property
    def kb_location(self) -> str | None:
        kb = self.manifest.kb
        if not kb or "://" in kb or not is_local(self.path):
            return kb or None
        return os.path.normpath(self.path.resolve() / kb)

    def report(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode((self.path / "report.json").read_bytes())  # type: ignore[no-any-return]
        except (msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError):
            raise DamagedRun(self.path / "report.json") from None

    def facts_about(self, subjects: Collection[str]) -> list[Fact]:
        return list(self.facts.about(subjects))

    def documents(self, keys: Collection[str]) -> dict[str, DocumentInfo]:
        found = matching_rows(self.claims.document_files, "key", keys)
        infos = [info for rows in found for info in to_structs(rows, DocumentInfo)]
        return {info.key: info for info in sorted(infos, key=lambda info: (info.file, info.id), reverse=True)}


def _is_whole_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            stream.seek(-4, os.SEEK_END)
            return stream.read() == b"PAR1"
    except OSError as error:
        if isinstance(error, PermissionError):
            raise
        return False
