"""Building a knowledge base from files, runs and endpoints, and giving a project its own."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from factmill.engine.core import Engine
from factmill.engine.shipping import package_digest
from factmill.engine.summary import Summary
from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import is_server, open_kb
from factmill.kb.sqlite import is_kb_file
from factmill.model.document import digest
from factmill.model.errors import FactmillError, UsageError
from factmill.model.lists import Names, as_list
from factmill.sources.files import InputFile, find_files
from factmill.store.files import Location, locate

_KB_ENDINGS = (".sqlite", ".sqlite3", ".db", ".kb")
_NAMELESS = "no entity has a name, so no text can be linked: add a file with rdfs:label, or check --lang"


@dataclass(frozen=True)
class KbOptions:
    """The options of `kb build`; docs/knowledge-base.md describes each."""

    anchors: Names = ()
    link_counts: Names = ()
    slang: Names = ()
    slang_share: float = 1.0
    classes: str | Sequence[str] = ()
    lang: str | Sequence[str] = ()
    prefer: str | Sequence[str] = ()
    endpoint: str = ""
    contact: str = ""
    id_column: str | Sequence[str] = ()
    name_column: str | Sequence[str] = ()


def build_from(
    inputs: Names, output: Location, engine: Engine, options: KbOptions
) -> tuple[KnowledgeBase, Summary]:
    from factmill.kb.build import building
    from factmill.kb.sheets.graph import SheetSettings
    from factmill.pipeline.kb.inputs import Gatherer, selection_of

    selection = selection_of(as_list(options.classes), as_list(options.lang), as_list(options.prefer))
    if options.endpoint and not options.classes:
        raise UsageError("an endpoint is read by class: add --class, such as --class dbo:Lake")
    if not (inputs or options.endpoint or options.slang):
        raise UsageError("there is nothing to build from: give an input, --endpoint or --slang")
    if not 0 < options.slang_share <= 1:
        raise UsageError("--slang-share is a share above 0 and up to 1, such as 0.2")
    lang = next(iter(selection.lang), engine.options.lang)
    sheets = SheetSettings(
        engine.options.base, lang, as_list(options.id_column), as_list(options.name_column)
    )
    with building(output, selection, engine) as material:
        gatherer = Gatherer(material, selection, output, engine, sheets=sheets)
        gatherer.read_lists(as_list(options.anchors), as_list(options.link_counts))
        gatherer.read_slang(as_list(options.slang), options.slang_share)
        gatherer.read_inputs(as_list(inputs))
        if options.endpoint:
            gatherer.read_endpoint(options.endpoint, options.contact)
        summary = gatherer.finish()
    kb = open_kb(output)
    warnings = summary.details["kb"]["warnings"]
    if kb.info.counts["entities"] and not kb.info.counts["names"]:
        warnings.append(_NAMELESS)
    if material.refused:
        first = material.refused[0]
        warnings.append(
            f"{len(material.refused):,} owl:sameAs links of the knowledge base were not followed, "
            f"such as {first.subject} to {first.other} ({first.outcome})"
        )
    return kb, summary


def project_kb(
    spec: str | Sequence[str], folder: Path, cache: Path, engine: Engine, options: KbOptions | None = None
) -> KnowledgeBase:
    """The `kb` of a project file: a built one, or files from which one is built when they have changed.

    `cache` is a local folder.
    """
    inputs = [name if "://" in name else str(folder / os.path.expanduser(name)) for name in as_list(spec)]
    if len(inputs) == 1 and _is_built(inputs[0]):
        return open_kb(inputs[0])
    files = find_files(inputs)
    contents = (part for file in files for part in (file.name, file.digest()))
    settings = f"{engine.options.base} {engine.options.lang} {options}"
    path = cache / f"kb-{digest(package_digest('factmill'), settings, *contents)[:16]}.sqlite"
    if not path.exists():
        _build_whole(inputs, path, engine, options or KbOptions(), files)
    # The newest of the others may belong to the last good run, which stays in use until this one succeeds.
    others = sorted(set(cache.glob("kb-*.sqlite")) - {path}, key=lambda old: old.stat().st_mtime)
    for stale in others[:-1]:
        stale.unlink()
    return open_kb(path)


def _is_built(location: str) -> bool:
    if is_server(location) or location.lower().endswith(_KB_ENDINGS):
        return True
    path = locate(location)
    return path.is_file() and is_kb_file(path)


def _build_whole(
    inputs: Sequence[str], path: Path, engine: Engine, options: KbOptions, files: Sequence[InputFile]
) -> None:
    """Gold that is silently incomplete would turn known facts into new ones."""
    unchecked = path.with_suffix(".new")
    _, summary = build_from(inputs, unchecked, engine, options)
    first = next(iter([*summary.damaged, *summary.rejects]), None)
    if touched := next((file for file in files if file.was_touched()), None):
        unchecked.unlink()
        raise FactmillError(f"{touched.name} changed while it was read: run again")
    if summary.exit_status:
        unchecked.unlink()
        raise FactmillError(f"the knowledge base is incomplete: {first}")
    for warning in summary.details["kb"]["warnings"]:
        logging.getLogger("factmill").warning("Warning: %s", warning)
    if first:
        logging.getLogger("factmill").warning(
            "Warning: the knowledge base lacks %d broken records, such as %r", summary.rejected, str(first)
        )
    unchecked.replace(path)
