"""Trust and fusion as stages of a run: a given policy, else one learned from gold or the KB, else none."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct

from factmill.fusion.policy.model import Policy
from factmill.fusion.voting.functions import tolerance_of
from factmill.identity.settings import IdentitySettings
from factmill.model.errors import FactmillError
from factmill.model.lists import as_list
from factmill.pipeline.stage import Stage
from factmill.store.files import Location, replacing

if TYPE_CHECKING:
    from factmill.extractors.base import Extractor
    from factmill.fusion.core import FusionJob, Weighed
    from factmill.fusion.gold import Gold
    from factmill.model.claim import Claim
    from factmill.pipeline.review.stage import ReviewStage
    from factmill.store.claims import ClaimStore
    from factmill.store.facts import FactStore

POLICY_FILE = "policy.toml"
DISAGREEMENTS_FILE = "disagreements.jsonl"


class FusionSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """The `[fusion]` section of a project."""

    policy: str = ""
    """A native policy or a Sieve file. With one, nothing is learned."""
    gold: str | list[str] = ""
    """RDF to learn a policy from, in place of the knowledge base."""
    tolerance: str | list[str] = ""
    """When a value counts as the gold one, such as `5%` or `10min`."""
    mapping: str = ""
    """A table of equivalent properties."""
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """The least confidence of a fact."""
    now: str = ""

    def __post_init__(self) -> None:
        tolerance_of(", ".join(_listed(self.tolerance)))
        if self.policy and self.gold:
            raise ValueError("policy and gold are both given, but gold is for learning a policy: remove one")


def _listed(setting: str | list[str]) -> list[str]:
    return [entry for entry in as_list(setting) if entry]


def load_policy(path: Location) -> Policy:
    """A native TOML policy or a Sieve XML file, by its ending."""
    from factmill.fusion.policy.file import read_policy
    from factmill.fusion.sieve.reader import read_sieve

    return read_sieve(path) if is_xml(path) else read_policy(path)


def is_xml(path: Location) -> bool:
    return str(path).lower().endswith(".xml")


def fusion_stage(
    claims: "ClaimStore",
    links: Path | None,
    settings: FusionSettings,
    stage: Stage,
    identity: IdentitySettings | None = None,
    extractors: Sequence["Extractor"] = (),
    review: "ReviewStage | None" = None,
) -> tuple["ClaimStore", "FactStore", dict[str, dict[str, Any]]]:
    """The current claims as fusion used them, the facts, and the report's sections on trust and fusion.

    `identity` is how the claims' subjects were merged, and so how those of the gold are.
    """
    from factmill.fusion.core import FusionJob, conclude, engine_for
    from factmill.fusion.mapping import read_mapping
    from factmill.pipeline.review.stage import ReviewStage
    from factmill.pipeline.trust import TrustStage

    review = review or ReviewStage((), stage)
    trusting = TrustStage(stage, extractors)
    claims = trusting.conform(claims, links)
    equivalent = read_mapping(stage.folder / settings.mapping) if settings.mapping else []
    engine = engine_for(claims, stage.engine)
    job = FusionJob(claims, stage.work / "fusion", engine, links, stage.kb, settings.now or None, equivalent)
    if settings.gold:
        job = job._replace(gold=_gold(claims, settings, stage, identity))
    given, origin = _given_policy(settings, stage)
    weighed = trusting.weigh(job, given or Policy(), review)
    policy, origin = (given, origin) if given else _learned_policy(job, weighed, settings, stage)
    review.strike(weighed)
    fused = review.enforce(conclude(job, weighed, policy, threshold=settings.threshold))
    if stage.kb:
        with replacing(stage.work / DISAGREEMENTS_FILE) as stream:
            stream.writelines(part.read_bytes() for part in fused.disagreements)
        stage.attach(DISAGREEMENTS_FILE, stage.work / DISAGREEMENTS_FILE)
    sections = {"trust": trusting.report(weighed), "fusion": origin | fused.report}
    return trusting.stamp(claims, weighed), fused.facts, sections


def _given_policy(settings: FusionSettings, stage: Stage) -> tuple[Policy | None, dict[str, Any]]:
    from factmill.fusion.policy.file import parse_policy

    if settings.policy:
        return load_policy(stage.folder / settings.policy), {"policy": Path(settings.policy).name}
    if stage.learned.edited(POLICY_FILE) is not None:
        text = stage.learned.stored(POLICY_FILE) or ""
        return parse_policy(text, str(stage.learned.folder / POLICY_FILE)), {"policy": "learned, then edited"}
    return None, {}


def _learned_policy(
    job: "FusionJob", weighed: "Weighed", settings: FusionSettings, stage: Stage
) -> tuple[Policy, dict[str, Any]]:
    from factmill.fusion.policy.file import policy_text
    from factmill.fusion.policy.learner import learn_policy

    learned = learn_policy(job, weighed, ", ".join(_listed(settings.tolerance)))
    if not learned:
        if stage.learned.stored(POLICY_FILE) is not None:
            stage.learned.put(POLICY_FILE, policy_text(weighed.policy))
        return weighed.policy, {"policy": "trust from agreement, without gold"}
    stage.learned.put(POLICY_FILE, policy_text(learned.policy, learned.notes))
    report = dict(learned.report)
    report["learned rules"], report["errors of the functions"] = (
        report.pop("properties"),
        report.pop("functions"),
    )
    return learned.policy, {
        "policy": f"learned from {'gold' if job.gold else 'the knowledge base'}",
        **report,
    }


def _gold(
    claims: "ClaimStore", settings: FusionSettings, stage: Stage, identity: IdentitySettings | None
) -> "Gold":
    from factmill.fusion.gold import Gold
    from factmill.sources.rdf import read_rdf

    names = _listed(settings.gold)
    facts = list(read_rdf([name if "://" in name else str(stage.folder / name) for name in names]))
    if not facts:
        raise FactmillError(
            f"{names[0]}: the gold holds no statements; give N-Triples or Turtle with true values"
        )
    same = _gold_links(claims, facts, stage, identity) if identity else ()
    return Gold(names[0], facts, same, tolerance_of(", ".join(_listed(settings.tolerance))))


def _gold_links(
    claims: "ClaimStore", gold: Sequence["Claim"], stage: Stage, identity: IdentitySettings
) -> list[tuple[str, str]]:
    """Identity once more, with the gold as one more source. What it finds serves only to judge the claims."""
    from msgspec import structs

    from factmill.pipeline.identity import identity_stage
    from factmill.store.claims import CLAIM_SCHEMA
    from factmill.store.parquet import read_table, to_table, write_table

    aside = replace(stage, work=stage.work / "gold", attachments={})
    stamped = [structs.replace(fact, source="gold", graph="urn:factmill:gold") for fact in gold]
    write_table(to_table(stamped, CLAIM_SCHEMA), aside.work / "gold.parquet")
    links, _ = identity_stage(
        replace(claims, files=[*claims.files, aside.work / "gold.parquet"]), identity, aside
    )
    columns = read_table(links, ["subject", "canonical"]).to_pydict() if links else {}
    return list(zip(*columns.values(), strict=True))
