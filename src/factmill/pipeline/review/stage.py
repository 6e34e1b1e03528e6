"""The decisions in a run. Names and fields change the claims, pairs go to identity, and facts come last."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.fusion.core import Fused, Weighed, votes_file
from factmill.fusion.decisions.claims import Hearing, hear_claims, strike_claims
from factmill.fusion.decisions.coverage import FactDecisions, fact_decisions
from factmill.fusion.decisions.facts import Enforcer
from factmill.fusion.decisions.teaching import Teaching
from factmill.fusion.trust.groups import ClaimGroup
from factmill.identity.settings import IdentitySettings
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import Claim, claim_id
from factmill.model.decision import Decision, of_kind
from factmill.model.iri import mint
from factmill.pipeline.review.fields import Fields
from factmill.pipeline.review.names import Names
from factmill.pipeline.review.wording import applied_section, matter
from factmill.pipeline.stage import Stage
from factmill.store import applied_decisions
from factmill.store.applied_decisions import Applied, AppliedDecisions, BrokenReader, JudgedClaim, Reader
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore, claim_batches
from factmill.store.files import remove_file, write_bytes
from factmill.store.parquet import matching_rows, parquet_writer, to_structs, to_table

_NOTED_SUBJECTS = 1000
_LAPSED = {
    "accept": "no source states it any more; it stays a fact",
    "reject": "no source states it any more",
    "same": "the run has only one of the two, or neither",
    "different": "the run has only one of the two, or neither",
    "name": "no claim was read from that name",
    "field": "no claim was read from that field",
}


class ReviewStage:
    """Call `rewrite`, `identity`, `teach`, `strike`, `enforce` and `report` in that order."""

    def __init__(self, decisions: Sequence[Decision], stage: Stage) -> None:
        self._decisions, self._stage = decisions, stage
        self._applied = {
            d.id: Applied(structs.replace(d, about=d.about or matter(d, {})), [], 0, []) for d in decisions
        }
        self._subjects: dict[str, set[str]] = defaultdict(set)
        self._merged: dict[str, str] = {}
        self._on_facts = FactDecisions(())
        self._hearing = Hearing({}, [], {}, {})
        self._broken: list[ClaimGroup] = []
        self._left_out: Counter[ClaimGroup] = Counter()

    def rewrite(self, claims: ClaimStore) -> ClaimStore:
        """The claims with their fields and names as decided. The stored ones are left as they were read."""
        on_fields, on_names = (of_kind(self._decisions, kind) for kind in ("field", "name"))
        if not on_fields and not on_names:
            return claims
        languages = dict(zip(*claims.documents(["key", "lang"]).to_pydict().values(), strict=True))
        fields, names = Fields(on_fields, self._stage.kb, languages), Names(on_names, claims, self._stage.kb)
        folder = self._stage.work / "review"
        files = [
            self._rewritten(f, folder / f"{n}.claims.parquet", fields, names)
            for n, f in enumerate(claims.files)
        ]
        evidence = [
            self._rewritten(file, folder / f"{n}.evidence.parquet", names) if on_names else file
            for n, file in enumerate(claims.evidence_files)
        ]
        return replace(claims, files=files, evidence_files=evidence)

    def _rewritten(self, file: Path, target: Path, *steps: Fields | Names) -> Path:
        def concerned(batch: pa.RecordBatch) -> pa.Array:
            return pc.or_(steps[0].concerned(batch), steps[-1].concerned(batch))

        if not any(concerned(batch).true_count for batch in claim_batches(file)):
            return file
        with parquet_writer(target, CLAIM_SCHEMA) as writer:
            for batch in claim_batches(file):
                mask = concerned(batch)
                claims = to_structs(batch.filter(mask), Claim)
                for step in steps:
                    claims = self._kept(claims, step.apply(claims))
                writer.write_table(
                    pa.concat_tables(
                        [pa.table(batch.filter(pc.invert(mask))), to_table(claims, CLAIM_SCHEMA)]
                    )
                )
        return target

    def _kept(self, claims: list[Claim], covered: Iterator[tuple[Decision, Claim, bool]]) -> list[Claim]:
        dropped = set()
        for decision, claim, keep in covered:
            self._applied[decision.id].claims += 1
            if len(self._subjects[decision.id]) < _NOTED_SUBJECTS:
                self._subjects[decision.id].add(claim.subject)
            if not keep:
                dropped.add(id(claim))
        return [claim for claim in claims if id(claim) not in dropped]

    def identity(self, settings: IdentitySettings, claims: ClaimStore) -> IdentitySettings:
        """The project's settings, with the pairs. A decision outranks a setting on the same pair."""
        pairs = of_kind(self._decisions, "same", "different")
        if not pairs:
            return settings
        ends = {iri for decision in pairs for iri in (decision.subject, decision.object)}
        present = set(self._stage.kb.resolve(ends) if self._stage.kb else ())
        for batch in claims.batches(["subject", "object"]):
            for column in batch.columns:
                present.update(column.filter(pc.is_in(column, pa.array(ends))).unique().to_pylist())
        groups = {}
        for kind, opposite in (("same", "different"), ("different", "same")):
            denied = [{d.subject, d.object} for d in of_kind(pairs, opposite)]
            given = [group for group in getattr(settings, kind) if set(group) not in denied]
            decided = [
                [d.subject, d.object] for d in of_kind(pairs, kind) if present >= {d.subject, d.object}
            ]
            groups[kind] = [*given, *decided]
        for decision in pairs:
            self._subjects[decision.id] = {decision.subject, decision.object}
            self._applied[decision.id].claims = int(present >= self._subjects[decision.id])
        return structs.replace(settings, **groups)

    def teach(self, weighed: Weighed, links: Path | None) -> None:
        """Correct the estimate of trust by the decisions on facts."""
        self._merged = _merged(self._iris(), links, self._stage.kb, self._stage.base)
        renamed = weighed.survey.ontology.renamed
        self._on_facts = fact_decisions(self._decisions, self._stage.kb, {**self._merged, **renamed})
        if not self._on_facts:
            return
        self._hearing = hear_claims(weighed.buckets, self._on_facts, weighed.model, self._stage.engine)
        teaching = Teaching((judged for _, judged in self._hearing.judged), self._hearing.extents)
        self._broken = [group for group in self._hearing.extents if teaching.of_group(group).broken]
        estimate = weighed.estimate
        if estimate.tree.size:
            # Claims whose values lack the KB's form are a group apart there, and are not counted twice.
            twins = {
                g
                for g in estimate.tree.groups
                if g.misfit and g._replace(misfit=False) in estimate.tree.index
            }
            estimate.taught = np.array(
                [
                    (teaching.of_group(g).shift, *((0, 0) if g in twins else teaching.counts(g)))
                    for g in estimate.tree.groups
                ]
            ).T
            weighed.model.trust = estimate.trust(estimate.votes, estimate.verdicts)

    def _iris(self) -> set[str]:
        named = {iri for d in self._decisions for iri in (d.subject, "" if d.datatype else d.object)}
        return named.union(*self._subjects.values()) - {""}

    def strike(self, weighed: Weighed) -> None:
        """Take the rejected claims out, so that their rivals are weighed without them."""
        for struck in strike_claims(self._hearing.rows, self._broken, weighed.model, self._stage.engine):
            self._left_out.update(struck.by_group)
            remove_file(votes_file(struck.path))
            if not struck.left:
                weighed.buckets.remove(struck.path)

    def enforce(self, fused: Fused) -> Fused:
        if not self._on_facts:
            return fused
        stage = self._stage
        enforcer = Enforcer(self._on_facts, stage.kb, stage.base, self._hearing.heard)
        facts = enforcer.enforce(fused.facts, stage.work / "review")

        def is_open(row: Mapping[str, Any]) -> bool:
            return not of_kind(
                self._on_facts.by_slot.get((row["subject"], row["property"]), ()), "accept", "set"
            )

        for part in fused.disagreements:
            lines = part.read_bytes().splitlines(keepends=True)
            write_bytes(part, b"".join(line for line in lines if is_open(msgspec.json.decode(line))))
        tables = {
            name: list(filter(is_open, fused.report.get(name, ())))
            for name in ("closest conflicts", "disagreements")
        }
        report = {name: part for name, part in (fused.report | tables).items() if part != []}
        return fused._replace(facts=facts, report=report)

    def report(self) -> dict[str, Any]:
        """The section of the report. The run also keeps all that was applied, for `explain`."""
        if not self._decisions:
            return {}
        self._note_facts()
        for id, applied in self._applied.items():
            subjects = self._subjects[id]
            applied.subjects = sorted({*subjects, *(self._merged.get(iri, iri) for iri in subjects)})
            applied.lapsed = applied.lapsed or (
                "" if applied.claims else _LAPSED.get(applied.decision.kind, "")
            )
        record = AppliedDecisions(
            list(self._applied.values()),
            [
                JudgedClaim(id, reader_of(j.group), j.confidence, j.right)
                for id, j in sorted(self._hearing.judged)
            ],
            [BrokenReader(reader_of(group), claims) for group, claims in sorted(self._left_out.items())],
        )
        path = self._stage.work / "review" / applied_decisions.FILE
        write_bytes(path, msgspec.json.encode(record))
        self._stage.attach(applied_decisions.FILE, path)
        return applied_section(record)

    def _note_facts(self) -> None:
        for slot, heard in self._hearing.heard.items():
            for _, evidence, verdict in heard:
                if verdict:
                    applied = self._applied[verdict.decision.id]
                    applied.claims += verdict.right or verdict.decision.kind == "reject"
                    applied.rejected += [] if verdict.right else [claim_id(evidence, slot[1])]
        known = self._stage.kb.facts(self._on_facts.subjects, added=True) if self._stage.kb else {}
        for (subject, predicate), decisions in self._on_facts.by_slot.items():
            stated = [claim for claim in known.get(subject, ()) if claim.predicate == predicate]
            for decision in decisions:
                self._subjects[decision.id].add(subject)
                self._applied[decision.id].claims += sum(
                    bool(self._on_facts.fit(decision, c)) for c in stated
                )


def reader_of(group: ClaimGroup) -> Reader:
    return Reader(group.extractor, group.source, group.property, group.rule)


def _as_rows(iris: set[str], kb: KnowledgeBase, base: str) -> dict[str, str]:
    """The rows that new entities have become, where a filled spreadsheet is now the knowledge base."""
    if not any(iri.startswith(mint(base, "entity", "")) for iri in iris):
        return {}
    from factmill.matching.new_entities import entity_iri
    from factmill.matching.profiles import class_profile

    rows = defaultdict(set)
    for sheet in (sheet for book in kb.workbooks() for sheet in book.classes):
        profile = class_profile(kb, sheet.iri)
        for row, name in kb.labels(sheet.entities.values()).items():
            rows[entity_iri(base, profile, name)].add(row)
    return {iri: min(rows[iri]) for iri in iris if len(rows[iri]) == 1}


def _merged(iris: set[str], links: Path | None, kb: KnowledgeBase | None, base: str) -> dict[str, str]:
    """The IRI that each has become."""
    written = _as_rows(iris, kb, base) | kb.resolve(iris) if kb and iris else {}
    canonical: dict[str, str] = {}
    for rows in matching_rows([links] if links else [], "subject", {*iris, *written.values()}):
        canonical.update(zip(rows["subject"].to_pylist(), rows["canonical"].to_pylist(), strict=True))
    return {iri: canonical.get(to := written.get(iri, iri), canonical.get(iri, to)) for iri in iris}
