"""Identity as a stage of a run, and as the links that `fuse` and `learn` go by."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from factmill.identity.settings import KEY_CLASS, IdentitySettings
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS
from factmill.pipeline.stage import Stage
from factmill.sources.rdf import read_rdf
from factmill.store.files import replacing

if TYPE_CHECKING:
    from factmill.identity.resolve import Resolution
    from factmill.store.claims import ClaimStore

MERGES_FILE = "merges.jsonl"
_LINKS_FILE = "links.parquet"


def identity_stage(
    claims: "ClaimStore", settings: IdentitySettings, stage: Stage
) -> tuple[Path | None, dict[str, Any]]:
    """The links (subject, canonical) as Parquet, if there are any, and the stage's section of the report."""
    from factmill.identity.resolve import resolve

    files = [name if "://" in name else str(stage.folder / name) for name in settings.links]
    earlier = stage.previous.facts.files if stage.previous else ()
    with resolve(claims, settings, link_statements(files), stage.kb, stage.base, earlier) as resolution:
        with replacing(stage.work / MERGES_FILE) as stream:
            stream.writelines(merge_lines(resolution))
        stage.attach(MERGES_FILE, stage.work / MERGES_FILE)
        return resolution.write_links(stage.work / _LINKS_FILE), resolution.report(MERGES_FILE)


def stated_links(
    claims: "ClaimStore", link_files: Sequence[str], folder: Path, warnings: list[str] | None = None
) -> Path | None:
    """Links as `identity_stage` gives them, by owl:sameAs and declared keys, but not by similarity.

    A line about the merges that were refused, if any were, is added to `warnings`.
    """
    if not link_files and not _states_links(claims):
        return None
    from factmill.identity.resolve import resolve

    with resolve(claims, IdentitySettings(match=False), link_statements(link_files)) as resolution:
        if warnings is not None:
            warnings += resolution.report()["warnings"]
        return resolution.write_links(folder / _LINKS_FILE)


def link_statements(files: Sequence[str]) -> Iterator[Claim]:
    return read_rdf(list(files)) if files else iter(())


def merge_lines(resolution: "Resolution") -> Iterator[bytes]:
    return (msgspec.json.encode(merge) + b"\n" for merge in resolution.merges())


def _states_links(claims: "ClaimStore") -> bool:
    import pyarrow.compute as pc

    telling = (pc.field("predicate") == OWL_SAME_AS) | (pc.field("object") == KEY_CLASS)
    return any(batch.filter(telling).num_rows for batch in claims.batches(["predicate", "object"]))
