"""Putting a new run in the place of the last one, whatever state that is in."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from factmill.store.files import (
    MANIFEST,
    is_local,
    is_run,
    link_or_copy,
    make_folder,
    remove_file,
    write_bytes,
)
from factmill.store.integrity import checksum, is_intact, sync
from factmill.store.run import DamagedRun, Manifest, RunFolder
from factmill.store.run_layout import BUILT_KB, TABLES, WORK


def previous_run(folder: Path) -> tuple[RunFolder | None, list[str]]:
    """What is sound of the folder's last run, and the names of its files that are not.

    A damaged knowledge base that the run built is deleted, so that it is built again.
    """
    try:
        run = RunFolder(folder, leave_out_damaged=True) if is_run(folder) else None
    except DamagedRun:
        return None, [MANIFEST]
    if run is None:
        return None, []
    built = [n for n in run.manifest.checksums if n.startswith(f"{BUILT_KB}/") and (folder / n).exists()]
    broken = [name for name in built if not run.is_intact(name)]
    for name in broken:
        (folder / BUILT_KB / Path(name).name).unlink()
    return run, [*run.damaged, *broken]


def commit(
    folder: Path,
    manifest: Manifest,
    parts: Mapping[str, Path],
    files: Mapping[str, Path],
    previous: RunFolder | None,
) -> None:
    """Make a run the folder's current one. Both mappings go from a path in the folder to a finished file.

    Parts are named by their content, so adding them disturbs nothing. All else is already written, and only
    renamed here, so a full disk cannot leave half a run. The manifest follows once all is on the disk.
    """
    built = {manifest.kb: folder / manifest.kb} if manifest.kb.startswith(f"{BUILT_KB}/") else {}
    manifest.checksums = {name: checksum(file) for name, file in sorted({**parts, **files, **built}.items())}
    staged = folder / WORK / MANIFEST
    write_bytes(staged, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    present = {f"{table}/{path.name}" for table in TABLES for path in _listing(folder / table)}
    added = [n for n in parts if n not in present or not is_intact(folder / n, manifest.checksums[n])]
    try:
        for name in added:
            if name in present:
                remove_file(folder / name)
            link_or_copy(parts[name], folder / name)
        sync([*(folder / name for name in parts), *files.values()])
    except BaseException:
        for name in added:
            remove_file(folder / name)
        raise
    for name, file in files.items():
        _move(file, folder / name)
    sync({folder, *((folder / name).parent for name in manifest.checksums)})
    _move(staged, folder / MANIFEST)
    sync([folder])
    for name in (present - parts.keys()) | (set(previous.manifest.files if previous else ()) - files.keys()):
        remove_file(folder / name)


def _listing(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.exists() else []


def _move(source: Path, target: Path) -> None:
    if is_local(target):
        make_folder(target.parent)
        source.replace(target)
    else:
        link_or_copy(source, target)
