"""Writing files so that a reader sees the old one or the new one, and never half of either."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.store.dependencies import why_needed
from factmill.store.integrity import sync
from factmill.store.text import decode

Location = str | os.PathLike[str]

MANIFEST = "manifest.json"
_BUFFER_BYTES = 1 << 18
_RUN_MARK = b'"factmill_run"'
_OBJECT_STORES = frozenset({"s3", "s3a", "gs", "gcs", "az", "abfs", "abfss"})
_written: ContextVar[list[Path] | None] = ContextVar("written", default=None)
_SEAL_START = "# Learned by factmill ("
_SEAL = re.compile(r"\A# Learned by factmill \((\w+)\)\..*\n")


@dataclass(frozen=True)
class Attachment:
    """A local file that workers need. On Spark, pickling one ships the file to the executors."""

    path: str

    def __fspath__(self) -> str:
        return self.path


def locate(location: Location) -> Path:
    """A local path, or for an fsspec URL an object with the same methods."""
    if isinstance(location, str) and "://" in location:
        return _from_url(location)
    return Path(location) if isinstance(location, str) else cast(Path, location)


def _from_url(url: str) -> Path:
    from upath import UPath

    scheme = url.partition("://")[0]
    try:
        # Other processes write to the same folders, so a remembered listing would be stale.
        path = UPath(url, use_listings_cache=False) if scheme.startswith("s3") else UPath(url)
        _ = path.fs
    except Exception as error:  # Each file system has exception classes of its own.
        fix = "install factmill[s3]" if scheme == "s3" and isinstance(error, ImportError) else "check the URL"
        raise FactmillError(f"{scheme}:// cannot be opened ({' '.join(str(error).split())}): {fix}") from None
    return Path(path.path) if path.protocol in ("file", "local") else cast(Path, path)


def is_run(location: Location) -> bool:
    """Whether it is the folder of a finished run, even one whose manifest was cut off or zeroed."""
    folder = locate(location)
    if not (folder / MANIFEST).is_file():
        return False
    start = b"".join((folder / MANIFEST).read_bytes().split()).strip(b"\0")
    return _RUN_MARK in start or ((b"{" + _RUN_MARK).startswith(start) and (folder / "inputs.json").exists())


def is_local(path: Path) -> bool:
    return isinstance(path, Path)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """An object store has no folders, and asking it for one would create the bucket."""
    if is_local(folder):
        folder.mkdir(mode=mode, parents=True, exist_ok=True)
    elif not _is_object(folder):
        folder.fs.makedirs(folder.path, exist_ok=True)  # type: ignore[attr-defined]


def _is_object(path: Path) -> bool:
    return getattr(path, "protocol", "") in _OBJECT_STORES


@contextmanager
def written_files() -> Iterator[list[Path]]:
    """Gives a list that collects every file which `replacing` finishes inside the block."""
    written: list[Path] = []
    token = _written.set(written)
    try:
        yield written
    finally:
        _written.reset(token)


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all. If `durable`, that holds after a power cut too."""
    make_folder(path.parent)
    with _uploading(path) if _is_object(path) else _renaming(path, durable) as stream:
        yield stream
    if (written := _written.get()) is not None:
        written.append(path)


@contextmanager
def _uploading(path: Any) -> Iterator[IO[bytes]]:
    with naming_the_store(path):
        remote = path.fs.open(path.path, "wb", autocommit=False)
    try:
        with remote:
            yield remote
            with naming_the_store(path):
                remote.close()
                remote.commit()
    except BaseException:
        with suppress(OSError):
            remote.discard()
        raise


@contextmanager
def _renaming(path: Any, durable: bool) -> Iterator[IO[bytes]]:
    # The leading dot hides it from readers of Parquet folders.
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with temporary.open("wb", _BUFFER_BYTES) if is_local(path) else temporary.open("wb") as stream:
            yield stream
        sync([temporary] if durable else [])
        if is_local(path):
            temporary.replace(path)
        else:
            path.fs.mv(temporary.path, path.path)
        sync([path.parent] if durable else [])
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def naming_the_store(path: Path) -> Iterator[None]:
    """A store's own errors do not say what they are about."""
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        if not _is_object(path):
            raise
        if isinstance(error, PermissionError):
            raise FactmillError(f"{path}: the store refuses ({error}); check the keys' rights") from None
        raise FactmillError(f"{path}: there is no such bucket; check its name, or create it") from None


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path, durable=True) as stream:
        stream.write(data)


def create_new(path: Any, data: bytes) -> bool:
    """Write a remote file unless it exists. An object store decides that in one step, for all who try."""
    make_folder(path.parent)
    try:
        with naming_the_store(path):
            path.fs.pipe_file(path.path, data, mode="create")
    except OSError:
        # Stores differ in the error that they give to the loser.
        if not path.exists():
            raise
        return False
    return True


def seal(text: str) -> str:
    """Learned TOML with a first line that lets `was_edited` notice a person's changes."""
    return f"# Learned by factmill ({digest(text)[:16]}). Edit freely: your changes are kept.\n{text}"


def unseal(text: str) -> str:
    return _SEAL.sub("", text)


def was_edited(text: str) -> bool:
    """True too for a file that a person wrote from scratch."""
    return seal(unseal(text)) != text and not is_lost(text)


def is_lost(text: str) -> bool:
    """Whether a learned file was emptied or zeroed, or has no more than the start of its first line."""
    first, _, rest = text.strip().partition("\n")
    is_stub = not rest and _SEAL_START.startswith(first[: len(_SEAL_START)]) and text != seal("")
    return is_stub or "\0" in text


def check_replaceable(path: Location, *, force: bool) -> None:
    """Refuse to go on if learning would overwrite a person's work."""
    if not (file := Path(path)).is_file():
        return
    # Rules, wrappers and weights may be read, improved and saved under the same name.
    if file.suffix != ".toml" and (need := why_needed(file)):
        raise FactmillError(f"{path} {need.value}: choose another name for the output")
    text = decode(file.read_bytes()).replace("\r\n", "\n")
    if not force and text.strip("\0") and (was_edited(text) or "\0" in text):
        raise FactmillError(f"{path} was written or edited by hand: choose another name, or pass --force")


def write_learned(path: Location, text: str, *, force: bool = False) -> None:
    """Save rules, a wrapper or a policy, but never over a file that a person edited, unless forced."""
    check_replaceable(path, force=force)
    write_bytes(Path(path), seal(text).encode())


def remove_file(path: Path) -> None:
    """Delete a file if it is there."""
    with suppress(FileNotFoundError):
        if _is_object(path):
            # `unlink` would ask for a bulk deletion, which some stores allow only on a whole bucket.
            path.fs.rm_file(path.path)  # type: ignore[attr-defined]
        else:
            path.unlink()


def remove_tree(folder: Path) -> None:
    """Delete a folder if it is there. Marks of finished shards go first, in case this is interrupted."""
    if not folder.exists():
        return
    if is_local(folder):
        for mark in folder.rglob("*.done"):
            mark.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
    else:
        system, root = folder.fs, folder.path  # type: ignore[attr-defined]
        files = sorted(system.find(root), key=lambda file: not file.endswith(".done"))
        try:
            for batch in filter(None, ([file for file in files if file.endswith(".done")], root)):
                with suppress(FileNotFoundError):
                    system.rm(batch, recursive=True)
        except PermissionError:
            for file in files:
                system.rm_file(file)


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """A temporary folder for the workers. A cluster's must share it, so `FACTMILL_SCRATCH` can say where."""
    parent = within or os.environ.get("FACTMILL_SCRATCH") or tempfile.gettempdir()
    folder = locate(parent) / f"factmill-{secrets.token_hex(8)}"
    make_folder(folder, 0o700)
    try:
        yield folder
    finally:
        remove_tree(folder)


def link_or_copy(source: Path, target: Path) -> None:
    """Give a finished file a second name, without a second copy where the file system can."""
    make_folder(target.parent)
    if is_local(source) and is_local(target):
        with suppress(OSError):
            os.link(source, target)
            return
    elif _is_object(source) and source.protocol == getattr(target, "protocol", ""):  # type: ignore[attr-defined]
        source.fs.cp_file(source.path, target.path)  # type: ignore[attr-defined]
        return
    with source.open("rb") as reading, replacing(target) as writing:
        shutil.copyfileobj(reading, writing)
