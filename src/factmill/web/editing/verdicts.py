"""A project's decisions, as the pages show them beside a run."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from factmill.fusion.decisions.coverage import FactDecisions, fact_decisions
from factmill.model.claim import Fact
from factmill.model.decision import Decision
from factmill.model.errors import FactmillError
from factmill.pipeline.review.pending import Pending, pending_among
from factmill.store.decisions import DecisionsFile, decisions_path
from factmill.web.graph import Graph, file_signature


class FactVerdict(NamedTuple):
    """What a person said of a fact."""

    word: str
    decision: Decision


class ShownVerdicts(NamedTuple):
    standing: list[Decision]
    on_facts: FactDecisions
    pending: Pending
    problem: str = ""
    """Why the file cannot be read."""

    def of(self, fact: Fact) -> FactVerdict | None:
        if (verdict := self.on_facts.verdict(fact)) is None:
            return None
        is_replaced = verdict.decision.kind == "set" and not verdict.right
        return FactVerdict(
            "corrected" if is_replaced else "accepted" if verdict.right else "rejected", verdict.decision
        )

    def made_with(self, decision: Decision, name: str) -> list[str]:
        """The ids to undo it by. If `name` is an entity, all its facts were judged in one step."""
        if name != decision.subject:
            return [decision.id]
        return [d.id for d in self.standing if (d.subject, d.made) == (name, decision.made)]


def verdicts(graph: Graph) -> ShownVerdicts:
    """As the file has them now, whoever wrote it."""
    if not graph.project_file:
        return _nothing()
    path = decisions_path(graph.project_file)
    return _read(graph, path, file_signature(path))


@lru_cache(maxsize=1)
def _read(graph: Graph, path: Path, _signature: object) -> ShownVerdicts:
    try:
        standing = DecisionsFile(path).standing()
        return ShownVerdicts(standing, fact_decisions(standing, graph.kb), pending_among(standing, graph.run))
    except FactmillError as error:
        return _nothing(str(error))


def _nothing(problem: str = "") -> ShownVerdicts:
    return ShownVerdicts([], FactDecisions(()), Pending([], []), problem)
