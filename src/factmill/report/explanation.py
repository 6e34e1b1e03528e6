"""Why facts are in the graph, as data and as text."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct, field

from factmill.model.claim import CONFLICT, KNOWN, NEW, Evidence, Fact
from factmill.model.decision import REVIEWER, Decision
from factmill.model.document import DocumentInfo
from factmill.model.iri import compact, local_name
from factmill.model.period import PLANNED, UNKNOWN_END, is_scope, period
from factmill.model.values.units import UNITS
from factmill.model.vocab import RDF_LANG_STRING, XSD_STRING
from factmill.store.selection import OVERRULED

_PLACE_NAMES = {"col": "column", "char": "characters", "xpath": "XPath"}


class Citation(Evidence):
    """A claim, with where it was read."""

    document: DocumentInfo | None = None  # type: ignore[assignment]
    predicate: str = ""
    id: str = ""
    place: dict[str, int | str] = field(default_factory=dict)
    """The parts of its locator."""
    sentence: str = ""
    """For a claim read from running text, with its subject and its value in [brackets]."""


class ExplainedFact(Fact):
    supporters: list[Citation] = field(default_factory=list)  # type: ignore[assignment]
    rivals: list[Citation] = field(default_factory=list)  # type: ignore[assignment]


class Explanation(Struct):
    """`print` shows it as the command does, and `explanation["facts"]` is its JSON."""

    subject: str
    facts: list[ExplainedFact]
    withheld: list[Citation]
    """The claims that gave no fact and lost to none."""
    merges: list[dict[str, Any]]
    """The lines of `merges.jsonl` that name the subject."""
    threshold: float | None = None
    """The confidence that a value needed."""
    names: dict[str, str] = {}
    """What the knowledge base calls the IRIs in it."""
    decisions: list[Decision] = []
    """A person's, that bear on the subject."""
    overruled: dict[str, str] = {}
    """How decisions kept a withheld claim out, by its id."""
    notice: str = ""
    """Set if there are decisions that the run has not seen."""

    def __getitem__(self, key: str) -> Any:
        return self.as_json()[key]

    def __str__(self) -> str:
        return "\n".join(explanation_lines(self))

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self)
        for plain, fact in zip(data["facts"], self.facts, strict=True):
            plain["id"] = fact.id
        return data


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    names = explanation.names
    yield _named(explanation.subject, names)
    if explanation.notice:
        yield f"  {explanation.notice}"
    for merge in explanation.merges:
        pair = f"{compact(merge['subject'])} and {compact(merge['other'])}"
        yield f"  {merge['outcome']}: {pair}, by {merge['by']}"
    for decision in explanation.decisions:
        when = f" of {decision.made.date()}" if decision.made else ""
        note = f' ("{" ".join(decision.note.split())}")' if decision.note else ""
        yield f"  decision {decision.id}{when}: {decision.kind} {decision.about}".rstrip() + note
    for fact in explanation.facts:
        yield ""
        yield f"  {_named(fact.predicate, names)} = {_value(fact, names)}{shown_time(fact.scope)}"
        reason = f": {fact.reason}" if fact.reason else ""
        status = {KNOWN: ", in the knowledge base", "": ""}.get(fact.status, f", {fact.status}")
        why = f"chosen by {fact.rule}{reason}" if fact.rule else fact.reason
        if (fact.status, fact.rule) == (CONFLICT, OVERRULED):
            why = f"not in the graph{reason}"
        yield f"    {why} (confidence {fact.confidence:.2f}{status})"
        for value in fact.kb_values:
            also = "also " if fact.status == NEW else ""
            yield f"    the knowledge base {also}has {_value(value, names)}{shown_time(value.scope)}"
        for role, claims in (("for  ", fact.supporters), ("rival", fact.rivals)):
            for claim in claims:
                yield from _claim_lines(role, claim, names) if claim.extractor != REVIEWER else ()
    for claim in explanation.withheld:
        below = explanation.threshold is not None and claim.confidence < explanation.threshold
        figure = f"confidence {claim.confidence:.2f}" + (
            f", and {explanation.threshold:g} is needed" if below else ""
        )
        figure = explanation.overruled.get(claim.id, figure)
        yield ""
        yield f"  {_named(claim.predicate, names)}: claimed, but not in the graph ({figure})"
        yield from _claim_lines("claim", claim, names)


def shown_time(scope: str) -> str:
    """As it follows a value."""
    if scope.startswith(PLANNED) and is_scope(scope):
        return f" (planned for {period(scope).point or period(scope).start})"
    if not scope or not is_scope(scope) or period(scope).point:
        return scope and f" (in {scope})"
    _, start, end = period(scope)
    end = "an unknown date" if scope.endswith(UNKNOWN_END) else end
    return f" ({start} to {end})" if start and end else f" (since {start})" if start else f" (until {end})"


def shown_value(said: Fact | Evidence, names: Mapping[str, str]) -> str:
    if not said.datatype:
        return names.get(said.object) or compact(said.object)
    unit = UNITS[said.unit].symbol if said.unit in UNITS else names.get(said.unit) or local_name(said.unit)
    return f"{' '.join(said.object.split())} {unit}".rstrip()


def _named(iri: str, names: Mapping[str, str]) -> str:
    name = names.get(iri, "")
    return compact(iri) + (
        f" ({name})" if name and name.replace(" ", "_").lower() != local_name(iri).lower() else ""
    )


def _value(said: Fact | Evidence, names: Mapping[str, str]) -> str:
    if said.datatype in (XSD_STRING, RDF_LANG_STRING):
        return f'"{" ".join(said.object.split())}"' + (f"@{said.language}" if said.language else "")
    return shown_value(said, names) if said.datatype else _named(said.object, names)


def _claim_lines(role: str, claim: Citation, names: Mapping[str, str]) -> Iterator[str]:
    trust = "" if claim.trust is None else f" (trust {claim.trust:.2f})"
    yield f"    {role} {_value(claim, names)}{shown_time(claim.scope)} from {claim.source}{trust}"
    if place := shown_place(claim):
        yield f"          {place}"
    if claim.sentence:
        yield f'          "{" ".join(claim.sentence.split())}"'


def shown_place(claim: Citation) -> str:
    document = claim.document
    where = [document.url or document.file if document and claim.graph == document.graph else claim.graph]
    if document and document.revision is not None:
        where.append(f"revision {document.revision}")
    where += [
        f"{_PLACE_NAMES.get(name, name)} {value}" for name, value in claim.place.items() if name != "subject"
    ]
    if claim.found and claim.found != claim.object and not claim.sentence:
        where.append(f'found as "{" ".join(claim.found.split())[:80]}"')
    return ", ".join(filter(None, where))
