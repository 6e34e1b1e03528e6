"""The passes of a build, in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from factmill.engine.core import Engine
from factmill.kb.backend import Writer
from factmill.kb.building.by_entity import gather
from factmill.kb.building.entities import BuiltSlice, PieceMaker, SliceCounts
from factmill.kb.building.exports import fold_exports
from factmill.kb.building.join import join_identities
from factmill.kb.building.label_nodes import unfold_label_nodes
from factmill.kb.building.material import KbSelection, Material
from factmill.kb.building.name_index import NAME_ROWS, write_name_index
from factmill.kb.building.output import Output
from factmill.kb.building.select import keep_classes, keep_languages
from factmill.kb.building.workspace import Spool, Workspace, collector_paused
from factmill.kb.records import FORMAT_VERSION, Info
from factmill.kb.sheets.stored import pack
from factmill.kb.slang import slang_entries

_COUNTS = ("entities", "facts", "names", "classes", "properties")
"""These are reported even when they are 0."""


def settle_claims(material: Material, selection: KbSelection) -> None:
    """End the gathering, and leave in the view `claim` only what is to be stored."""
    material.close()
    fold_exports(material.workspace)
    unfold_label_nodes(material.workspace)
    if selection.lang:
        keep_languages(material.workspace, selection.lang)


def write_tables(material: Material, selection: KbSelection, writer: Writer, engine: Engine | None) -> None:
    settle_claims(material, selection)
    workspace, output = material.workspace, Output(writer)
    output.counts.update(dict.fromkeys(_COUNTS, 0))
    if selection.classes:
        keep_classes(workspace, selection.classes)
    material.refused = join_identities(workspace, selection.prefer)
    output.counts["refused links"] = len(material.refused)
    with collector_paused():
        tally = _write_graph(workspace, selection.lang, output, engine)
    slang = dict(slang_entries(material.senses))
    for piece in pack(material.workbooks):
        output.put_encoded("meta", [piece])
    output.put("slang", slang.items())
    output.counts["slang terms"] = sum(map(bool, slang.values()))
    output.counts["slang senses"] = sum(map(len, slang.values()))
    info = Info(
        FORMAT_VERSION,
        output.fingerprint(str(FORMAT_VERSION), *selection.lang),
        {name: count for name, count in output.counts.items() if count or name in _COUNTS},
        dict(tally.languages.most_common()),
        _ranks(tally.popularities),
        tuple(selection.lang),
        tuple(selection.prefer),
    )
    output.put("meta", [("info", info)])


def _write_graph(
    workspace: Workspace, lang: Sequence[str], output: Output, engine: Engine | None
) -> SliceCounts:
    shapes, slices = gather(workspace)
    names, tally = Spool(workspace, "name", NAME_ROWS), SliceCounts()
    for piece in _pieces(PieceMaker(shapes, lang), slices, engine):
        for table, rows in (piece.records | piece.tally.schema.lists).items():
            output.put_encoded(table, rows)
        output.writer.index(piece.texts)
        names.add_batch(piece.names)
        tally.add(piece.tally)
    classes, properties = tally.schema.classes(), tally.schema.properties(shapes)
    output.counts.update(tally.counts, classes=len(classes), properties=len(properties))
    output.put("meta", [("shapes", shapes)])
    output.put("class", ((info.iri, info) for info in classes))
    output.put("property", ((info.iri, info) for info in properties))
    write_name_index(workspace, names, output)
    return tally


def _pieces(maker: PieceMaker, slices: Iterator[pa.Table], engine: Engine | None) -> Iterator[BuiltSlice]:
    """Workers are not worth starting for one slice, nor a cluster for what this process must write anyway."""
    first = list(islice(slices, 2))
    if engine is None or engine.options.spark or len(first) < 2:
        return map(maker, chain(first, slices))
    return engine.map(maker, chain(first, slices), label="indexing")


def _ranks(popularities: Counter[float]) -> tuple[float, ...]:
    ranks: list[float] = []
    seen = 0
    for popularity in sorted(popularities, reverse=True):
        seen += popularities[popularity]
        ranks += [popularity] * (seen.bit_length() - len(ranks))
    return tuple(ranks)
