"""The trust stage: the knowledge base judges the claims that overlap it."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factmill.pipeline.stage import Stage
from factmill.store.claims import ClaimStore

if TYPE_CHECKING:
    from factmill.fusion.trust.groups import Group, Reading
    from factmill.fusion.trust.passes import Judge, Shard

TRUST_FILE = "trust.toml"


def trust_stage(claims: ClaimStore, links: Path | None, stage: Stage) -> tuple[ClaimStore, dict[str, Any]]:
    """The same claims in the KB's terms and with calibrated confidences, and the report's section."""
    if stage.kb is None or not claims.files:
        return claims, {}
    from factmill.fusion.trust.estimate import Trial, learn_trust
    from factmill.fusion.trust.file import parse_trust, trust_text
    from factmill.fusion.trust.groups import Verdicts
    from factmill.fusion.trust.passes import Judge, Shard, recalibrate
    from factmill.fusion.trust.reporting import trust_report

    folder, judge = stage.work / "trust", Judge(stage.kb, links, claims.superseded())
    files = enumerate(zip_longest(claims.files, claims.document_files))
    shards = [Shard(file, documents, folder / f"{n}.judged.parquet") for n, (file, documents) in files]
    trust = None
    if stage.learned.edited(TRUST_FILE) is not None:
        trust = parse_trust(stage.learned.stored(TRUST_FILE) or "", str(stage.learned.folder / TRUST_FILE))
    readings = trust.readings() if trust else _readings(judge, shards, stage)
    verdicts = Verdicts()
    for found in stage.engine.map(partial(judge.judge, readings), shards, label="judging claims"):
        verdicts.update(found)
    trials: list[Trial] = []
    if trust is None:
        trust, trials = learn_trust(verdicts, readings)
        stage.learned.put(TRUST_FILE, trust_text(trust))
    judged = [Shard(shard.target, None, folder / f"{n}.claims.parquet") for n, shard in enumerate(shards)]
    calibrated = list(stage.engine.map(partial(recalibrate, trust), judged, label="calibrating"))
    return replace(claims, files=calibrated), trust_report(trust, verdicts, trials)


def _readings(judge: "Judge", shards: list["Shard"], stage: Stage) -> dict["Group", "Reading"]:
    from factmill.fusion.trust.groups import Reading
    from factmill.fusion.trust.readings import Survey

    surveys: dict[Group, Survey] = defaultdict(Survey)
    for found in stage.engine.map(judge.survey, shards, label="comparing values"):
        for group, survey in found.items():
            surveys[group].counts.update(survey.counts)
    return {group: reading for group, survey in surveys.items() if (reading := survey.reading()) != Reading()}
