"""One slice of the sorted rows as finished records. Slices are independent, so workers share them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from msgspec import msgpack

from factmill.kb.backend import Shape, Standing
from factmill.kb.building.by_entity import EntityRows, entity_rows
from factmill.kb.building.describe import Describer, Description
from factmill.kb.building.name_index import NAME_ROWS, name_rows
from factmill.kb.building.schema import SchemaCounts
from factmill.kb.building.workspace import arrow_table, collector_paused
from factmill.kb.names import words


@dataclass
class SliceCounts:
    """What adds up over the slices."""

    schema: SchemaCounts = field(default_factory=SchemaCounts)
    counts: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    popularities: Counter[float] = field(default_factory=Counter)

    def add(self, other: "SliceCounts") -> None:
        self.schema.add(other.schema)
        self.counts.update(other.counts)
        self.languages.update(other.languages)
        self.popularities.update(other.popularities)


@dataclass
class BuiltSlice:
    records: dict[str, list[tuple[str, bytes]]]
    """By table."""
    texts: list[tuple[str, str, str, str]]
    """For `Writer.index`."""
    names: pa.Table
    tally: SliceCounts


class PieceMaker:
    def __init__(self, shapes: Sequence[Shape], lang: Sequence[str]) -> None:
        self._shapes = shapes
        self._describer = Describer(shapes, lang)

    def __call__(self, rows: pa.Table) -> BuiltSlice:
        with collector_paused():
            everything = list(entity_rows(rows))
            described = [(d, self._describer.describe(d)) for d in everything if d.facts]
            tally = SliceCounts(SchemaCounts.of(described, self._shapes), self._counts(everything))
            texts, names = self._index(described, tally)
            return BuiltSlice(_records(described), texts, names, tally)

    def _counts(self, everything: Sequence[EntityRows]) -> Counter[str]:
        by_shape = Counter([fact.shape for said in everything for fact in said.facts])
        counts: Counter[str] = Counter()
        for shape, count in by_shape.items():
            counts["added facts" if self._shapes[shape].standing == Standing.ADDED else "facts"] += count
        counts["anchors"] = sum(len(d.anchors) for d in everything if d.facts)
        counts["anchors without an entity"] = sum(len(d.anchors) for d in everything if not d.facts)
        counts["joined IRIs"] = sum(len(d.aliases) for d in everything if d.facts)
        return counts

    def _index(
        self, described: Sequence[tuple[EntityRows, Description]], tally: SliceCounts
    ) -> tuple[list[tuple[str, str, str, str]], pa.Table]:
        counted = [(said, description) for said, description in described if description.counted]
        tally.counts["entities"] = len(counted)
        tally.popularities.update([description.entity.popularity for _, description in counted])
        tally.languages.update(["" if tag == "mul" else tag for _, d in counted for tag in d.languages])
        texts, names = [], []
        for said, description in counted:
            entity = description.entity
            if rows := name_rows(entity, description.names, said.anchors):
                names += rows
                label, *others = [row[0] for row in rows]
                texts.append((entity.iri, label, " ".join(others), " ".join(words(entity.description))))
        tally.counts["descriptions"] = sum(bool(text[3]) for text in texts)
        return texts, arrow_table(names, NAME_ROWS)


def _records(described: Sequence[tuple[EntityRows, Description]]) -> dict[str, list[tuple[str, bytes]]]:
    encode = msgpack.Encoder().encode
    aliases = [(alias, encode(d.iri)) for d, _ in described for alias in d.aliases]
    return {
        "entity": [(d.iri, encode(description.entity)) for d, description in described] + aliases,
        "fact": [(d.iri, encode(d.facts)) for d, _ in described],
        "backlink": [(d.iri, encode(d.backlinks)) for d, _ in described if d.backlinks],
    }
