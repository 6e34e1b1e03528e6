"""Which claims and facts a decision is about. It goes by what they say, so it outlives their extraction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from msgspec import structs

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import entity_names
from factmill.model import values
from factmill.model.claim import Claim, Evidence, Fact
from factmill.model.decision import ON_FACTS, Decision, of_kind
from factmill.model.period import has_ended, is_scope, overlap, recency
from factmill.model.values import Date, Number, Resource, Text, Value

Slot = tuple[str, str]
"""A subject and a property."""
Said = Claim | Fact | Evidence


class Closeness(IntEnum):
    NONE = 0
    COARSER = 1
    """It is the decided value with fewer digits, or the year of the decided day."""
    FINER = 2
    SAME = 3


class Verdict(NamedTuple):
    decision: Decision
    right: bool
    fit: Closeness
    """NONE for a value that has to give way to one that was set."""


def value_of(said: Decision | Said) -> Value:
    return values.read(said.object, said.datatype, said.language, said.unit, said.precision)


def fit_of(value: Value, decided: Value, about: str, labels: Mapping[str, str]) -> Closeness:
    """`about` is the property. A text fits the entity that it names."""
    match value, decided:
        case (Text(text), Resource(iri)) | (Resource(iri), Text(text)):
            return (
                Closeness.SAME
                if values.name_key(text) in entity_names(iri, labels.get(iri, ""))
                else Closeness.NONE
            )
        case Text(), Text():
            return Closeness.SAME if values.same(value, decided) else Closeness.NONE
    value, decided = values.spelled(value), values.spelled(decided)
    if values.same(value, decided):
        if not isinstance(value, Date) and not isinstance(decided, Date):
            return Closeness.SAME
        more = _digits(value) - _digits(decided)
        return Closeness.FINER if more > 0 else Closeness.COARSER if more else Closeness.SAME
    if values.is_rounding(value, decided, about):
        return (
            Closeness.FINER
            if _digits(value, figures=True) > _digits(decided, figures=True)
            else Closeness.COARSER
        )
    return Closeness.NONE


def _digits(value: Value, *, figures: bool = False) -> int:
    if figures and isinstance(value, Number):
        return len(value.amount.normalize().as_tuple().digits)
    return value.precision if isinstance(value, Date) else Date(0).precision


def at_time_of(decision: Decision, said: Said) -> bool:
    return not is_scope(said.scope) or overlap(decision.scope, said.scope)


class FactDecisions:
    """The decisions on facts, by slot and oldest first. `labels` has those of the entities that they name."""

    def __init__(self, decisions: Iterable[Decision], labels: Mapping[str, str] | None = None) -> None:
        by_slot = defaultdict(list)
        for decision in decisions:
            if decision.kind in ON_FACTS:
                by_slot[decision.subject, decision.property].append(decision)
        self.by_slot: dict[Slot, list[Decision]] = dict(by_slot)
        self.subjects = sorted({subject for subject, _ in by_slot})
        self._labels = labels or {}

    def __bool__(self) -> bool:
        return bool(self.by_slot)

    def fit(self, decision: Decision, said: Said) -> Closeness:
        if not at_time_of(decision, said):
            return Closeness.NONE
        return fit_of(value_of(said), value_of(decision), decision.property, self._labels)

    def verdicts(self, slot: Slot, saids: Sequence[Said], *, exact: bool = False) -> list[Verdict | None]:
        """For all that is said in one slot. With `exact`, a rejection spares other roundings."""
        found: list[list[Verdict]] = [[] for _ in saids]
        for decision in reversed(self.by_slot.get(slot, ())):
            fits = [self.fit(decision, said) for said in saids]
            ousted = displaced(decision, saids) if decision.kind == "set" else [False] * len(saids)
            for own, said, fit, is_ousted in zip(found, saids, fits, ousted, strict=True):
                if decision.kind != "reject":
                    own += [Verdict(decision, bool(fit), fit)] if fit or is_ousted else []
                elif fit == Closeness.SAME or (not exact and _falls_too(said, fit, fits)):
                    own.append(Verdict(decision, False, fit))
        return [
            max(
                own,
                key=lambda v: (v.fit == Closeness.SAME, bool(v.fit), v.decision.scope == said.scope),
                default=None,
            )
            for own, said in zip(found, saids, strict=True)
        ]

    def verdict(self, said: Claim | Fact) -> Verdict | None:
        slot = said.subject, said.predicate
        return self.verdicts(slot, [said], exact=True)[0] if slot in self.by_slot else None

    def rejects(self, said: Claim | Fact) -> bool:
        verdict = self.verdict(said)
        return verdict is not None and verdict.decision.kind == "reject"


def fact_decisions(
    decisions: Sequence[Decision], kb: KnowledgeBase | None, renamed: Mapping[str, str] | None = None
) -> FactDecisions:
    """Under the IRIs that the run writes."""
    renamed = renamed or {}
    own = [
        structs.replace(
            d,
            subject=renamed.get(d.subject, d.subject),
            property=renamed.get(d.property, d.property),
            object=d.object if d.datatype else renamed.get(d.object, d.object),
        )
        for d in of_kind(decisions, *ON_FACTS)
    ]
    return FactDecisions(own, kb.labels(d.object for d in own if not d.datatype) if kb else {})


def _falls_too(said: Said, fit: Closeness, fits: Sequence[Closeness]) -> bool:
    """A rounding of a wrong number would only take its place, but the year of a wrong day may be right.

    A finer value is the one that was meant only if nothing says just what was rejected.
    """
    if fit == Closeness.COARSER:
        return values.kind_of(said.datatype) != "date"
    return fit == Closeness.FINER and Closeness.SAME not in fits


def displaced(decision: Decision, saids: Sequence[Said]) -> list[bool]:
    """Those in the place of a decided value. With no time, that is the present, and history stays."""
    spoken = [decision.language in ("", said.language) or not said.language for said in saids]
    scopes = [said.scope if is_scope(said.scope) else "" for said in saids]
    if decision.scope:
        timely = [bool(scope) and overlap(scope, decision.scope) for scope in scopes]
    else:
        latest = max((s for s in scopes if s and not has_ended(s)), key=recency, default="")
        timely = [not scope or bool(latest and overlap(scope, latest)) for scope in scopes]
    return [a and b for a, b in zip(spoken, timely, strict=True)]
