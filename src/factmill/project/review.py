"""`factmill review`: a person's decisions on a project, and the queue of facts to decide on."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from factmill.fusion.decisions.coverage import fact_decisions
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import Claim, Fact
from factmill.model.decision import Decision, Kind
from factmill.model.errors import FactmillError, UsageError, suggest
from factmill.pipeline.config import DEFAULT_NAME, Project
from factmill.pipeline.results import Run
from factmill.pipeline.review.lookup import Lookup
from factmill.pipeline.review.pending import Pending, pending_among
from factmill.pipeline.review.queue import Queue, QueuedFact
from factmill.pipeline.review.sheet import read_verdicts, unread_verdicts, write_sheet
from factmill.pipeline.review.showing import question_lines, question_records
from factmill.pipeline.review.typed_values import TypedFact
from factmill.pipeline.review.wording import iris_of, matter
from factmill.store.applied_decisions import read_applied
from factmill.store.decisions import DecisionsFile, decisions_path
from factmill.store.dependencies import one_command
from factmill.store.files import Location, is_run

APPLIED, PENDING = "applied", "not yet applied"


class Listed(NamedTuple):
    decision: Decision
    state: str
    """`applied`, `not yet applied`, or `no longer applies` and why."""


class Review:
    """The decisions of one project. They are stored at once, and the next run applies them.

    It keeps nothing between calls, so it stays right while others decide or run the project.
    """

    def __init__(self, project: Project | Location = DEFAULT_NAME) -> None:
        self.project = project if isinstance(project, Project) else Project.load(project)
        if not self.project.text:
            raise UsageError("decisions are kept beside a project file: write one with `factmill init`")
        self.file = DecisionsFile(decisions_path(self.project.name))

    def decisions(self) -> list[Listed]:
        """Those that stand, oldest first."""
        run = self._lookup().run
        lapsed = {one.decision.content(): one.lapsed for one in (read_applied(run).applied if run else ())}
        return [
            Listed(d, PENDING if why is None else f"no longer applies: {why}" if why else APPLIED)
            for d in self.file.standing()
            for why in [lapsed.get(d.content())]
        ]

    def pending(self) -> Pending:
        """What was decided or undone since the last run."""
        return pending_among(self.file.standing(), self._lookup().run)

    def add(self, decisions: Iterable[Decision], note: str = "") -> list[Decision]:
        """Store decisions as one step. Returns them with their ids, less those that stood already."""
        wanted = list(decisions)
        names = self.names({iri for decision in wanted for iri in iris_of(decision)})
        return self.file.add(
            structs.replace(d, about=d.about or matter(d, names), note=d.note or note) for d in wanted
        )

    def undo(self, *ids: str) -> list[Decision]:
        """Withdraw these decisions, or with no ids those of the last step. Returns them."""
        return self.file.undo(*ids)

    def judge(
        self, facts: Iterable[Fact | Claim], kind: Kind, *, note: str = "", asked: bool = False
    ) -> list[Decision]:
        """Accept or reject facts of a run. `asked` says that the queue chose them, and not the person."""
        if kind not in ("accept", "reject"):
            raise UsageError(f"a fact is judged with 'accept' or 'reject', not {kind!r}")
        return self.add((structs.replace(Decision.on(fact, kind), asked=asked) for fact in facts), note)

    def verdicts(self, facts: Sequence[Fact]) -> list[Decision | None]:
        """The decision on each fact, applied or not. That may be a `set` of another value."""
        on_facts = fact_decisions(self.file.standing(), self._lookup().kb)
        return [verdict.decision if verdict else None for verdict in map(on_facts.verdict, facts)]

    def accept(
        self,
        subject: str,
        property: str,
        value: object,
        *,
        time: str = "",
        note: str = "",
        anyway: bool = False,
    ) -> list[Decision]:
        """Make a stated value a fact. With `anyway`, also one that no source states."""
        return self.add([self._typed(subject, property, value, time).judged("accept", anyway=anyway)], note)

    def reject(
        self,
        subject: str,
        property: str,
        value: object,
        *,
        time: str = "",
        note: str = "",
        anyway: bool = False,
    ) -> list[Decision]:
        """Keep a stated value out of the graph. With `anyway`, also one that no source states yet."""
        return self.add([self._typed(subject, property, value, time).judged("reject", anyway=anyway)], note)

    def set(
        self, subject: str, property: str, value: object, *, time: str = "", note: str = ""
    ) -> list[Decision]:
        """Make this the subject's only value of the property, at that time or else now."""
        return self.add([self._typed(subject, property, value, time).given()], note)

    def same(self, one: str, other: str, *, note: str = "") -> list[Decision]:
        return self.add([self._pair("same", one, other)], note)

    def different(self, one: str, other: str, *, note: str = "") -> list[Decision]:
        return self.add([self._pair("different", one, other)], note)

    def name(self, name: str, entity: str | None, *, source: str = "", note: str = "") -> list[Decision]:
        """Say which entity a name means, or with None that it names nothing."""
        lookup = self._lookup()
        lookup.check_source(source)
        meant = "" if entity is None else lookup.entity(entity)
        return self.add([Decision(kind="name", name=_filled(name), entity=meant, source=source)], note)

    def field(self, label: str, property: str | None, *, source: str = "", note: str = "") -> list[Decision]:
        """Say which property a column or field means, or with None that it means nothing."""
        lookup, label = self._lookup(), _filled(label)
        lookup.check_source(source)
        meant = "" if property is None else lookup.only(property, lookup.properties(property, ()))
        earlier = [d for d in self.file.standing() if d.field.casefold() == label.casefold()]
        labels = [d.field for d in earlier] or lookup.fields(label, source)
        adopt = any(d.adopt for d in earlier)
        if not labels and lookup.run:
            unmatched = lookup.unmatched_fields()
            if not (meant and (labels := lookup.among(label, unmatched))):
                known = {
                    name.lower()
                    for name in (*lookup.all_fields(source), *unmatched)
                    if ", column " not in name
                }
                raise FactmillError(
                    f"no claim was read from a field {label!r}: {suggest(label, sorted(known)[:300])}"
                )
            if source:
                raise UsageError(
                    f"{label} gave no claims: leave out --source, or set `adopt` in that [[source]]"
                )
            adopt = True
        decision = Decision(kind="field", property=meant, source=source, adopt=adopt and bool(meant))
        return self.add(
            [structs.replace(decision, field=one) for one in dict.fromkeys(labels or [label])], note
        )

    def queue(self) -> Queue:
        """The facts that the run added and nobody has judged: as `questions()`, or in `groups()`."""
        lookup, decisions = self._lookup(), self.file.standing()
        if lookup.run is None:
            raise FactmillError(f"{self.project.output} holds no run yet: start one with `factmill run`")
        added = pending_among(decisions, lookup.run).added
        return Queue(lookup.run, decisions, fact_decisions(added, lookup.kb))

    def shown(self, questions: Sequence[QueuedFact]) -> list[list[str]]:
        """Each as lines of text: the fact, and where it was read."""
        return list(map(question_lines, question_records(questions, self._lookup())))

    @one_command()
    def write_sheet(self, output: Location, *, limit: int = 20) -> int:
        """Write the first questions as .csv, .tsv or .xlsx, with a column for verdicts. Returns how many."""
        if unread_verdicts(output, self.file.log(), self._lookup(), self.project.keys.lang):
            raise FactmillError(
                f"{output} has verdicts that were not imported: import it, or write another file"
            )
        records = list(question_records(self.queue().questions(limit), self._lookup()))
        write_sheet(records, output)
        return len(records)

    def read_sheet(self, sheet: Location, *, note: str = "") -> list[Decision]:
        """Store the verdicts of such a sheet, or of exported facts with a column called `verdict`."""
        return self.add(read_verdicts(sheet, self._lookup(), self.project.keys.lang), note)

    def names(self, iris: Iterable[str]) -> dict[str, str]:
        """Something to show for each IRI."""
        return self._lookup().names(iris)

    def _typed(self, subject: str, property: str, value: object, time: str) -> TypedFact:
        return TypedFact(self._lookup(), subject, property, str(value), str(time), self.project.keys.lang)

    def _pair(self, kind: Kind, one: str, other: str) -> Decision:
        lookup = self._lookup()
        first, second = lookup.end(one), lookup.end(other)
        if first == second:
            raise FactmillError(
                f"{one} and {other} are both {first}: give the two IRIs, which `factmill explain` shows"
            )
        return Decision(kind=kind, subject=first, object=second)

    def _lookup(self) -> Lookup:
        if not is_run(self.project.output):
            return Lookup(None, self._built_kb())
        run = Run(self.project.output)
        try:
            return Lookup(run.folder, run.kb)
        except FactmillError:
            return Lookup(run.folder, None)

    def _built_kb(self) -> KnowledgeBase | None:
        from factmill.kb.open import open_kb

        kb = self.project.keys.kb
        return open_kb(self.project.resolve(kb)) if isinstance(kb, str) and kb.endswith(".sqlite") else None


def _filled(text: str) -> str:
    if not text.strip():
        raise UsageError("the name is empty")
    return " ".join(unicodedata.normalize("NFC", text).split())
