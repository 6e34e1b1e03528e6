"""The three passes over the claim files: find how values are written, conform and judge, recalibrate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.ontology import OPEN_ENDED
from factmill.fusion.partition import aligned
from factmill.fusion.trust.conforming import Conformer
from factmill.fusion.trust.file import Trust
from factmill.fusion.trust.groups import Group, Reading, Verdict, Verdicts
from factmill.fusion.trust.readings import Survey
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import PropertyInfo
from factmill.linking.agreement import NOT_JUDGED, Known, known_facts
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.values import Notation, Number, Resource, Value
from factmill.model.values.notation import language_notation
from factmill.store.claims import CLAIM_SCHEMA, current_batches
from factmill.store.parquet import parquet_writer, read_batches, read_table, to_structs, to_table

_MISFIT = pa.field("misfit", pa.bool_())
"""Null for a claim that the KB cannot judge even in principle."""
_SEVERAL = 0.8
"""A property has several true values if fewer of its subjects than this have just one."""


class Shard(NamedTuple):
    claims: Path
    documents: Path | None
    target: Path


class _Case(NamedTuple):
    """A claim about a property of the KB's, with what it can be compared with."""

    claim: Claim
    known: Known | None
    notation: Notation


@dataclass(frozen=True)
class Judge:
    kb: KnowledgeBase
    links: Path | None
    superseded: list[str]

    def survey(self, shard: Shard) -> dict[Group, Survey]:
        """What the shard shows of how each group writes its numbers and dates."""
        surveys: dict[Group, Survey] = defaultdict(Survey)
        for batch in self._batches(shard):
            typed = {
                iri: info for iri, info in self._properties(batch).items() if values.kind_of(info.datatype)
            }
            for claim, gold, notation in self._cases(batch.filter(_about(batch, typed)), shard):
                surveys[Group.of(claim)].add(claim, typed[claim.predicate], gold, notation)
        return surveys

    def judge(self, readings: Mapping[Group, Reading], shard: Shard) -> Verdicts:
        """Write the shard's claims in the KB's terms, and count those that it confirms and refutes."""
        verdicts = Verdicts()
        with parquet_writer(shard.target, CLAIM_SCHEMA.append(_MISFIT)) as writer:
            for batch in self._batches(shard):
                properties = self._properties(batch)
                conformer, wanted = Conformer(self.kb, properties), _about(batch, properties)
                cases = self._cases(batch.filter(wanted), shard)
                misfits = [
                    not conformer.conform(*case, readings.get(Group.of(case.claim), Reading()))
                    for case in cases
                ]
                verdicts.update(self._verdicts(cases, misfits, properties))
                conformed = to_table([case.claim for case in cases], CLAIM_SCHEMA)
                writer.write_table(conformed.append_column(_MISFIT, pa.array(misfits, pa.bool_())))
                others = pa.Table.from_batches([batch.filter(pc.invert(wanted))])
                writer.write_table(others.append_column(_MISFIT, pa.nulls(len(others), pa.bool_())))
        return verdicts

    def _batches(self, shard: Shard) -> Iterator[pa.RecordBatch]:
        return current_batches(shard.claims, pa.array(self.superseded, pa.string()))

    def _properties(self, batch: pa.RecordBatch) -> dict[str, PropertyInfo]:
        found = self.kb.properties(set(pc.unique(batch["predicate"]).to_pylist()) - NOT_JUDGED - OPEN_ENDED)
        return {iri: info for iri, info in found.items() if info.facts or info.range}

    def _cases(self, batch: pa.RecordBatch, shard: Shard) -> list[_Case]:
        if not len(batch):
            return []
        claims = to_structs(batch, Claim)
        merged = self._merged(batch)["subject"].to_pylist()
        facts = known_facts(self.kb, set(merged))
        languages = _languages(shard.documents)
        cases = []
        for claim, subject in zip(claims, merged, strict=True):
            gold = facts.get(subject, {}).get(claim.predicate)
            notation = language_notation(claim.language or languages.get(claim.document, ""))
            cases.append(_Case(claim, gold and gold.rivals_of(claim), notation))
        return cases

    def _merged(self, claims: pa.RecordBatch | pa.Table) -> pa.Table:
        return aligned(pa.table(claims), self._links, {})

    @cached_property
    def _links(self) -> pa.Table | None:
        return read_table(self.links) if self.links else None

    def _values(self, claims: list[Claim]) -> list[Value]:
        """With each entity under the IRI that the KB writes."""
        objects = self._merged(to_table(claims, CLAIM_SCHEMA))["object"].to_pylist()
        pairs = list(zip(claims, objects, strict=True))
        written = self.kb.resolve({iri for claim, iri in pairs if not claim.datatype})
        return [values.value_of(c) if c.datatype else Resource(written.get(iri, iri)) for c, iri in pairs]

    def _verdicts(
        self, cases: list[_Case], misfits: list[bool], properties: Mapping[str, PropertyInfo]
    ) -> Iterator[Verdict]:
        judged = [
            (claim, gold, misfit) for (claim, gold, _), misfit in zip(cases, misfits, strict=True) if gold
        ]
        found = self._values([claim for claim, _, _ in judged])
        matches = [gold.match(value) for (_, gold, _), value in zip(judged, found, strict=True)]
        confirmed: dict[tuple[str, str, str], set[Value | None]] = {}
        for (claim, _, _), match in zip(judged, matches, strict=True):
            confirmed.setdefault((claim.document, claim.subject, claim.predicate), set()).add(match)
        for (claim, gold, misfit), match in zip(judged, matches, strict=True):
            if not match and _other_currency(values.value_of(claim), gold):
                continue
            # A list that has all of the KB's values may well be fuller than the KB.
            fuller = confirmed[claim.document, claim.subject, claim.predicate].issuperset(gold.values)
            if match or not (fuller and properties[claim.predicate].single_share < _SEVERAL):
                yield Verdict(Group.of(claim, misfit), round(100 * claim.confidence), match is not None)


def _about(batch: pa.RecordBatch, properties: Mapping[str, PropertyInfo]) -> pa.Array:
    return pc.and_not(pc.is_in(batch["predicate"], pa.array(properties, pa.string())), batch["node"])


def _other_currency(value: Value, gold: Known) -> bool:
    """A sum in euros is not refuted by one in dollars."""
    return isinstance(value, Number) and values.is_currency(value.unit) and not gold.units & {value.unit, ""}


def _languages(documents: Path | None) -> dict[str, str]:
    columns = read_table(documents, ["key", "lang"]).to_pydict().values() if documents else ((), ())
    return dict(zip(*columns, strict=True))


def recalibrate(trust: Trust, shard: Shard) -> Path:
    """From the file that `Judge.judge` wrote to one with calibrated confidences."""
    names = [name.replace("property", "predicate") for name in Group._fields]
    with parquet_writer(shard.target, CLAIM_SCHEMA) as writer:
        for batch in read_batches(shard.claims):
            table = pa.table(batch)
            if batch["misfit"].null_count < len(batch):
                rows = zip(*batch.select([*names, "confidence"]).to_pydict().values(), strict=True)
                confidence = [
                    row[-1] if row[1] is None else trust.confidence(Group(*row[:-1]), row[-1]) for row in rows
                ]
                table = table.set_column(table.column_names.index("confidence"), "confidence", [confidence])
            writer.write_table(table.select(CLAIM_SCHEMA.names))
    return shard.target
