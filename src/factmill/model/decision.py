"""A person's decisions, and which of them stand."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from factmill.model.claim import Claim, Fact
from factmill.model.document import digest
from factmill.model.iri import mint

Kind = Literal["accept", "reject", "set", "same", "different", "name", "field", "undo"]

ON_FACTS = ("accept", "reject", "set")
REVIEW = "Review"
"""The `rule` of a fact that a person accepted or set."""
REVIEWER = "review"
"""The `source` and `extractor` of the evidence that stands for a decision."""

_SAID_BESIDE = ("id", "about", "note", "asked")


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Each kind uses a few of the fields. IRIs are written in full."""

    id: str = ""
    """Given when it is stored, as is `made`."""
    kind: Kind
    about: str = ""
    """What is decided, in words. Only people read it."""
    subject: str = ""
    property: str = ""
    """For a field: what it means, or empty if it means nothing."""
    object: str = ""
    """This and the next five mean the same as a fact's. For `same` and `different`, the other subject."""
    datatype: str = ""
    language: str = ""
    unit: str = ""
    precision: int | None = None
    scope: str = ""
    """A rejection with no time holds for all times."""
    name: str = ""
    entity: str = ""
    """What the name means, or empty if it names nothing."""
    field: str = ""
    """The label of a column or field, or a claim's whole `rule`."""
    source: str = ""
    """Confines a name or a field to one source."""
    adopt: bool = False
    """The field gave no claims, so the pages have to be read again for it."""
    undoes: str = ""
    asked: bool = False
    """The queue chose the fact. What people pick out themselves says less of the facts around it."""
    note: str = ""
    made: datetime | None = None

    @classmethod
    def on(cls, said: Fact | Claim, kind: Kind) -> "Decision":
        """To accept, reject or set just this value."""
        return cls(
            kind=kind,
            subject=said.subject,
            property=said.predicate,
            object=said.object,
            datatype=said.datatype,
            language=said.language,
            unit=said.unit,
            precision=said.precision,
            scope=said.scope,
        )

    def with_id(self) -> "Decision":
        parts = (str(value) for name, value in structs.asdict(self).items() if name not in _SAID_BESIDE)
        return self if self.id else structs.replace(self, id=digest(*parts)[:8])

    def content(self) -> "Decision":
        """Only what a run acts on."""
        return structs.replace(self, id="", about="", note="", made=None)


def decision_iri(decision: Decision, base: str) -> str:
    return mint(base, "decision", decision.id)


def standing(log: Sequence[Decision]) -> list[Decision]:
    """Those that were neither undone nor overtaken by a later one on the same matter, oldest first."""
    kept: list[Decision] = []
    settled: set[tuple[str, ...]] = set()
    for decision in reversed(not_undone(log)):
        if settled.isdisjoint(_depends_on(decision)):
            kept.append(decision)
        settled.update(_settles(decision))
    return kept[::-1]


def not_undone(log: Sequence[Decision]) -> list[Decision]:
    undone = {decision.undoes for decision in log if decision.kind == "undo"}
    return [decision for decision in log if decision.kind != "undo" and decision.id not in undone]


def of_kind(decisions: Iterable[Decision], *kinds: str) -> list[Decision]:
    return [decision for decision in decisions if decision.kind in kinds]


def _settles(d: Decision) -> Iterator[tuple[str, ...]]:
    value = (d.subject, d.property, d.object, d.datatype, d.language, d.unit)
    if d.kind in ON_FACTS:
        yield "value", *value, d.scope
        if d.kind == "reject":
            yield "rejected", *value, d.scope
        elif d.kind == "set":
            yield "set", d.subject, d.property, d.language, d.scope
    elif d.kind in ("same", "different"):
        yield "pair", *sorted((d.subject, d.object))
    else:
        yield d.kind, (d.name or d.field).casefold(), d.source


def _depends_on(d: Decision) -> Iterator[tuple[str, ...]]:
    """Accepting a value that was set changes nothing: it is still the only one."""
    if d.kind not in ("accept", "set"):
        yield from _settles(d)
        return
    value = (d.subject, d.property, d.object, d.datatype, d.language, d.unit)
    yield "value" if d.kind == "accept" else "rejected", *value, d.scope
    yield "rejected", *value, ""
    yield "set", d.subject, d.property, d.language, d.scope
