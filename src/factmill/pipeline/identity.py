"""Identity as a stage of a run, and as the links that `fuse` and `learn` go by."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from factmill.engine.core import Engine
from factmill.identity.settings import KEY_CLASS, IdentitySettings
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS
from factmill.pipeline.stage import Stage
from factmill.sources.rdf import read_rdf
from factmill.store.files import replacing

if TYPE_CHECKING:
    from factmill.identity.resolve import Resolution
    from factmill.store.claims import ClaimStore
    from factmill.store.facts import FactStore

MERGES_FILE = "merges.jsonl"
IRIS_FILE = "iris.parquet"
_LINKS_FILE = "links.parquet"


def identity_stage(
    claims: "ClaimStore", settings: IdentitySettings, stage: Stage
) -> tuple[Path | None, dict[str, Any]]:
    """The links (subject, canonical) as Parquet, if there are any, and the stage's section of the report."""
    from factmill.identity.resolve import resolve

    files = [name if "://" in name else str(stage.folder / name) for name in settings.links]
    stated, earlier = link_statements(files), _earlier_subjects(stage)
    with resolve(
        claims, settings, stated, stage.kb, stage.base, earlier, stage.engine, stage.work
    ) as resolution:
        with replacing(stage.work / MERGES_FILE) as stream:
            stream.writelines(merge_lines(resolution))
        stage.attach(MERGES_FILE, stage.work / MERGES_FILE)
        return resolution.write_links(stage.work / _LINKS_FILE), resolution.report(MERGES_FILE)


def keep_iris(facts: "FactStore", stage: Stage) -> None:
    """A second list of the facts' subjects, since the inputs cannot tell again which IRIs were chosen."""
    import pyarrow as pa

    from factmill.store.parquet import parquet_writer

    with parquet_writer(stage.work / IRIS_FILE, pa.schema([("subject", pa.string())])) as writer:
        for batch in facts.batches(["subject"]):
            writer.write_table(pa.table({"subject": batch["subject"].unique()}))
    stage.attach(IRIS_FILE, stage.work / IRIS_FILE)


def _earlier_subjects(stage: Stage) -> list[Path]:
    """The files that say which IRIs the last run wrote: its facts, or whatever is left that lists them."""
    previous = stage.previous
    if previous:
        has_list = previous.damaged and IRIS_FILE in previous.manifest.files and previous.is_intact(IRIS_FILE)
        return [previous.path / IRIS_FILE] if has_list else previous.facts.files
    # The checksums are lost with the manifest, so each file is tried.
    run = stage.learned.folder.parent
    facts = sorted((run / "facts").glob("*.parquet")) if (run / "facts").exists() else []
    return [file for file in (run / IRIS_FILE, *facts) if _lists_subjects(file)]


def _lists_subjects(file: Path) -> bool:
    if not file.exists():
        return False
    from pyarrow import ArrowException

    from factmill.store.parquet import read_batches

    try:
        for batch in read_batches(file, ["subject"]):
            batch["subject"].validate(full=True)
    except (ArrowException, OSError, KeyError):
        return False
    return True


def stated_links(
    claims: "ClaimStore",
    link_files: Sequence[str],
    folder: Path,
    warnings: list[str] | None = None,
    engine: Engine | None = None,
) -> Path | None:
    """Links as `identity_stage` gives them, by owl:sameAs and declared keys, but not by similarity.

    A line about the merges that were refused, if any were, is added to `warnings`.
    """
    if not link_files and not _states_links(claims):
        return None
    from factmill.identity.resolve import resolve

    settings = IdentitySettings(match=False)
    with resolve(claims, settings, link_statements(link_files), engine=engine, folder=folder) as resolution:
        if warnings is not None:
            warnings += resolution.report()["warnings"]
        return resolution.write_links(folder / _LINKS_FILE)


def link_statements(files: Sequence[str]) -> Iterator[Claim]:
    return read_rdf(list(files)) if files else iter(())


def merge_lines(resolution: "Resolution") -> Iterator[bytes]:
    return (msgspec.json.encode(merge) + b"\n" for merge in resolution.merges())


def _states_links(claims: "ClaimStore") -> bool:
    import pyarrow.compute as pc

    return any(
        pc.or_(pc.equal(batch["predicate"], OWL_SAME_AS), pc.equal(batch["object"], KEY_CLASS)).true_count
        for batch in claims.batches(["predicate", "object"])
    )
