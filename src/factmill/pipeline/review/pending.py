"""The decisions that were made or undone since a run."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from factmill.fusion.decisions.coverage import fact_decisions
from factmill.kb.interface import KnowledgeBase
from factmill.model.decision import ON_FACTS, Decision, of_kind
from factmill.store.applied_decisions import read_applied
from factmill.store.decisions import DecisionsFile, decisions_path
from factmill.store.files import scratch_folder
from factmill.store.run import RunFolder


class Pending(NamedTuple):
    added: list[Decision]
    withdrawn: list[Decision]

    def __bool__(self) -> bool:
        return bool(self.added or self.withdrawn)

    def notice(self, *, exported: bool = False) -> str:
        count = len(self.added) + len(self.withdrawn)
        changed = f"{count:,} decisions were" if count > 1 else "1 decision was"
        obeyed = exported and of_kind(self.added, *ON_FACTS)
        return (
            f"{changed} {'made or undone' if self.withdrawn else 'made'} after this run. "
            + ("The export obeys those on single facts. " if obeyed else "")
            + f"`factmill run` applies {'them' if count > 1 else 'it'} in full."
        )


def pending_among(decisions: Sequence[Decision], run: RunFolder | None) -> Pending:
    applied = [one.decision for one in read_applied(run).applied] if run else []
    before, now = ({decision.content() for decision in group} for group in (applied, decisions))
    return Pending(
        [d for d in decisions if d.content() not in before], [d for d in applied if d.content() not in now]
    )


def standing_for(run: RunFolder) -> list[Decision] | None:
    """None for a run whose project is not at hand."""
    if (run.manifest.project or run.manifest.factmill_run == 1) and run.project_file.is_file():
        return DecisionsFile(decisions_path(run.project_file)).standing()
    return None


def pending_for(run: RunFolder) -> Pending:
    decisions = standing_for(run)
    return Pending([], []) if decisions is None else pending_among(decisions, run)


@contextmanager
def obeying(run: RunFolder, kb: KnowledgeBase | None, decisions: Sequence[Decision]) -> Iterator[RunFolder]:
    """The run with these further decisions on facts. Nothing is learned from them, and no rival moves up."""
    if not (on_facts := fact_decisions(decisions, kb)):
        yield run
        return
    from factmill.fusion.decisions.facts import Enforcer

    with scratch_folder() as folder:
        patched = copy.copy(run)
        patched.facts = Enforcer(on_facts, kb, run.manifest.base, {}).enforce(run.facts, folder)
        patched.index_files = []
        yield patched
