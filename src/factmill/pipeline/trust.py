"""The trust stage: claims take the knowledge base's terms, and their sources' trust sets their confidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from factmill.engine.heaps import remove_pieces
from factmill.extractors.base import Extractor
from factmill.fusion.core import FusionJob, Weighed, weigh
from factmill.fusion.partition import link_lookup, names_in
from factmill.fusion.policy.model import Policy
from factmill.fusion.trust.file import Trust, parse_trust, trust_text
from factmill.fusion.trust.groups import ClaimGroup, GroupNotation
from factmill.fusion.trust.passes import ClaimFiles, Conforming, Stamping
from factmill.fusion.trust.readings import ReadingCounts
from factmill.fusion.trust.reporting import trust_report
from factmill.pipeline.review.stage import ReviewStage
from factmill.pipeline.stage import Stage
from factmill.store.claims import ClaimStore

TRUST_FILE = "trust.toml"


class TrustStage:
    """Call `conform`, `weigh` and `stamp` in that order."""

    def __init__(self, stage: Stage, extractors: Sequence[Extractor]) -> None:
        self._stage = stage
        calibrated: set[str] = set()
        self._finished: set[tuple[str, str]] = set()
        for extractor in extractors:
            name, fitted = extractor.name, extractor.calibrated
            datasets = extractor.datasets if fitted is True else fitted or ()
            calibrated |= {name} if fitted is True else {f"{name}/{dataset}" for dataset in datasets}
            self._finished |= {(name, dataset) for dataset in (*datasets, *extractor.in_kb_terms)}
        self._calibrated = frozenset(calibrated)
        self._edited: Trust | None = None
        if stage.learned.edited(TRUST_FILE) is not None:
            self._edited = parse_trust(
                stage.learned.stored(TRUST_FILE) or "", str(stage.learned.folder / TRUST_FILE)
            )
        self._readings = self._edited.readings() if self._edited else {}

    def conform(self, claims: ClaimStore, links: Path | None) -> ClaimStore:
        """The current claims, with the datatypes, units and entities that the KB uses."""
        kb, engine = self._stage.kb, self._stage.engine
        if kb is None:
            return claims
        conforming = Conforming(kb, claims.superseded(), sorted(self._finished))
        merged = link_lookup(links, self._stage.work / "trust").shares(
            [[file] for file in claims.files], partial(names_in, ["subject"]), engine
        )
        shards = [
            shard._replace(links=merged.get(n, ()))
            for n, shard in enumerate(self._shards(claims, "conformed"))
        ]
        if not self._edited:
            counts: dict[ClaimGroup, ReadingCounts] = defaultdict(ReadingCounts)
            for found in engine.map(conforming.survey, shards, label="comparing values"):
                for group, counted in found.items():
                    counts[group].counts.update(counted.counts)
            self._readings = {
                group: how for group, c in counts.items() if (how := c.reading()) != GroupNotation()
            }
        files = list(
            engine.map(partial(conforming.conform, self._readings), shards, label="conforming values")
        )
        remove_pieces(merged)
        return replace(claims, files=files)

    def weigh(self, job: FusionJob, policy: Policy, review: ReviewStage) -> Weighed:
        weighed = weigh(job._replace(calibrated=self._calibrated), policy, self._edited)
        review.teach(weighed, job.links)
        trust, learned = weighed.model.trust, self._stage.learned
        if job.kb or any(entry.source for entry in trust.trust) or learned.stored(TRUST_FILE) is not None:
            learned.put(TRUST_FILE, trust_text(trust, self._readings))
        return weighed

    def stamp(self, claims: ClaimStore, weighed: Weighed) -> ClaimStore:
        """The current claims, each with the confidence that fusion used."""
        model = weighed.model
        stamping = Stamping(model.trust, model.grouping, weighed.survey.ontology.renamed, claims.superseded())
        files = self._stage.engine.map(stamping, self._shards(claims, "claims"), label="setting confidences")
        return replace(claims, files=list(files))

    def report(self, weighed: Weighed) -> dict[str, Any]:
        judged = self._stage.kb or weighed.references.gold
        return trust_report(weighed.model.trust, weighed.estimate) if judged else {}

    def _shards(self, claims: ClaimStore, name: str) -> list[ClaimFiles]:
        files = enumerate(zip_longest(claims.files, claims.document_files))
        return [ClaimFiles(*pair, self._stage.work / "trust" / f"{n}.{name}.parquet") for n, pair in files]
