"""The passes over the claim files: find how values are written, conform them, and set confidences."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from factmill.engine.heaps import Piece, load_pieces
from factmill.fusion.arrays import Columns
from factmill.fusion.partition import aligned
from factmill.fusion.trust.conforming import Conformer
from factmill.fusion.trust.file import Trust
from factmill.fusion.trust.groups import ClaimGroup, Grouping, GroupNotation
from factmill.fusion.trust.readings import ReadingCounts
from factmill.fusion.vocabulary import OPEN_ENDED
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import NOT_JUDGED, Known, known_facts
from factmill.kb.records import PropertyInfo
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.values import Notation
from factmill.model.values.notation import language_notation
from factmill.store.claims import CLAIM_SCHEMA, current_batches
from factmill.store.parquet import parquet_writer, read_table, to_structs, to_table


class ClaimFiles(NamedTuple):
    claims: Path
    documents: Path | None
    target: Path
    links: Sequence[Piece] = ()
    """The identity links of its subjects."""


class _Case(NamedTuple):
    """A claim about a property of the KB's, with what it can be compared with."""

    claim: Claim
    known: Known | None
    notation: Notation


@dataclass(frozen=True)
class Conforming:
    kb: KnowledgeBase
    superseded: list[str]
    finished: Collection[tuple[str, str]] = ()
    """Pairs of an extractor and a dataset whose values are in the KB's terms already."""

    def survey(self, shard: ClaimFiles) -> dict[ClaimGroup, ReadingCounts]:
        """What the shard shows of how each group writes its numbers and dates."""
        counts: dict[ClaimGroup, ReadingCounts] = defaultdict(ReadingCounts)
        for batch in self._batches(shard):
            typed = {
                iri: info for iri, info in self._properties(batch).items() if values.kind_of(info.datatype)
            }
            for claim, gold, notation in self._cases(batch.filter(self._about(batch, typed)), shard):
                counts[ClaimGroup.of(claim)].add(claim, typed[claim.predicate], gold, notation)
        return counts

    def conform(self, readings: Mapping[ClaimGroup, GroupNotation], shard: ClaimFiles) -> Path:
        """Write the shard's claims in the KB's terms."""
        with parquet_writer(shard.target, CLAIM_SCHEMA) as writer:
            for batch in self._batches(shard):
                properties = self._properties(batch)
                conformer, wanted = Conformer(self.kb, properties), self._about(batch, properties)
                cases = self._cases(batch.filter(wanted), shard)
                for case in cases:
                    conformer.conform(*case, readings.get(ClaimGroup.of(case.claim), GroupNotation()))
                conformed = to_table([case.claim for case in cases], CLAIM_SCHEMA)
                writer.write_table(pa.concat_tables([conformed, pa.table(batch.filter(pc.invert(wanted)))]))
        return shard.target

    def _batches(self, shard: ClaimFiles) -> Iterator[pa.RecordBatch]:
        return current_batches(shard.claims, pa.array(self.superseded, pa.string()))

    def _properties(self, batch: pa.RecordBatch) -> dict[str, PropertyInfo]:
        found = self.kb.properties(set(pc.unique(batch["predicate"]).to_pylist()) - NOT_JUDGED - OPEN_ENDED)
        return {iri: info for iri, info in found.items() if info.facts or info.range}

    def _about(self, batch: pa.RecordBatch, properties: Mapping[str, PropertyInfo]) -> pa.Array:
        wanted = pc.and_not(pc.is_in(batch["predicate"], pa.array(properties, pa.string())), batch["node"])
        for extractor, dataset in self.finished:
            wanted = pc.and_not(
                wanted, pc.and_(pc.equal(batch["extractor"], extractor), pc.equal(batch["dataset"], dataset))
            )
        return wanted

    def _cases(self, batch: pa.RecordBatch, shard: ClaimFiles) -> list[_Case]:
        if not len(batch):
            return []
        merged = aligned(pa.table(batch), load_pieces(shard.links) if shard.links else None, {})[
            "subject"
        ].to_pylist()
        facts = known_facts(self.kb, set(merged))
        languages = _languages(shard.documents)
        cases = []
        for claim, subject in zip(to_structs(batch, Claim), merged, strict=True):
            known = facts.get(subject, {}).get(claim.predicate)
            known = known and known.in_language(claim.language)
            notation = language_notation(claim.language or languages.get(claim.document, ""))
            cases.append(_Case(claim, known and known.at(claim.scope), notation))
        return cases


def _languages(documents: Path | None) -> dict[str, str]:
    columns = read_table(documents, ["key", "lang"]).to_pydict().values() if documents else ((), ())
    return dict(zip(*columns, strict=True))


@dataclass(frozen=True)
class Stamping:
    """Writes a shard's current claims again, each with the confidence that fusion used."""

    trust: Trust
    grouping: Grouping
    renamed: Mapping[str, str]
    superseded: list[str]

    def __call__(self, shard: ClaimFiles) -> Path:
        with parquet_writer(shard.target, CLAIM_SCHEMA) as writer:
            for batch in current_batches(shard.claims, pa.array(self.superseded, pa.string())):
                if len(table := pa.table(batch)):
                    trusted = self.trust.apply(Columns(aligned(table, None, self.renamed)), self.grouping)
                    position = table.column_names.index("confidence")
                    writer.write_table(table.set_column(position, "confidence", [trusted.confidence]))
        return shard.target
