"""Why a fact is in the graph: its supporters, its rivals, the rule, and where each claim was read."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from factmill.model.claim import Claim, Evidence, Fact, locator_parts
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import compact, expand, local_name, normalise
from factmill.model.vocab import RDFS_LABEL, SCHEMA
from factmill.store.parquet import matching_rows

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase
    from factmill.pipeline.results import Run

Explanation = dict[str, Any]
"""`subject`, `facts` (each with `supporters` and `rivals`), `withheld` claims and `merges`, as plain JSON."""

_LISTED = 8
_NAMING = (RDFS_LABEL, SCHEMA + "name")


def explain(run: "Run", subject: str, property: str = "") -> Explanation:
    iri = _find_subject(run, subject)
    merges = _merges(run, iri)
    facts = run.folder.facts_about([iri])
    aliases = {iri, *(claim.subject for fact in facts for claim in fact.supporters)}
    decided = {fact.predicate for fact in facts}
    withheld = [claim for claim in run.folder.claims_about(aliases) if claim.predicate not in decided]
    if property:
        wanted = _find_properties(run, property, decided | {claim.predicate for claim in withheld}, iri)
        facts = [fact for fact in facts if fact.predicate in wanted]
        withheld = [claim for claim in withheld if claim.predicate in wanted]
    facts.sort(key=lambda fact: (fact.predicate, fact.scope, -fact.confidence, fact.language, fact.object))
    withheld.sort(key=lambda claim: (claim.predicate, claim.object, claim.graph, claim.locator))
    cited: list[Claim | Evidence] = [
        *withheld,
        *(c for fact in facts for c in (*fact.supporters, *fact.rivals)),
    ]
    documents = run.folder.documents({claim.document for claim in cited})
    return {
        "subject": iri,
        "facts": [_fact(fact, documents) for fact in facts],
        "withheld": [_claim(claim, documents) for claim in withheld],
        "merges": merges,
    }


def _fact(fact: Fact, documents: dict[str, DocumentInfo]) -> dict[str, Any]:
    return msgspec.structs.asdict(fact) | {
        "supporters": [_claim(claim, documents) for claim in fact.supporters],
        "rivals": [_claim(claim, documents) for claim in fact.rivals],
    }


def _claim(claim: Claim | Evidence, documents: dict[str, DocumentInfo]) -> dict[str, Any]:
    document = documents.get(claim.document)
    place = {k: int(v) if v.isdecimal() else v for k, v in locator_parts(claim.locator).items()}
    return msgspec.structs.asdict(claim) | {"document": msgspec.to_builtins(document), "place": place}


def _merge_records(run: "Run") -> Iterator[dict[str, Any]]:
    path = run.folder.path / "merges.jsonl"
    if path.exists():
        with path.open("rb") as lines:
            yield from map(msgspec.json.decode, lines)


def _merges(run: "Run", iri: str) -> list[dict[str, Any]]:
    return [merge for merge in _merge_records(run) if iri in (merge.get("subject"), merge.get("other"))]


def _find_subject(run: "Run", name: str) -> str:
    """An IRI, one that was merged into another, a label, or the last part of an IRI."""
    spellings = {name}
    with suppress(ValueError):
        spellings |= {expand(name), normalise(expand(name))}
    found = next(filter(None, _subject_searches(run, name, spellings)), None)
    if not found:
        raise FactmillError(f"this run says nothing about {name}: give an IRI, a prefixed name or a label")
    if len(found) > 1:
        shown = ", ".join(compact(iri) for iri in sorted(found)[:_LISTED])
        raise FactmillError(f"{name} names {len(found)} subjects; give one of them: {shown}")
    return found.pop()


def _subject_searches(run: "Run", name: str, spellings: set[str]) -> Iterator[set[str]]:
    facts, claims = run.folder.facts, run.folder.claims
    yield {
        s for rows in matching_rows(facts.files, "subject", spellings) for s in rows["subject"].to_pylist()
    }
    merged: set[str] = set()
    for batch in facts.batches(["subject", "supporters.list.element.subject"]):
        stated = pc.list_flatten(batch["supporters"]).field("subject")
        rows = pc.list_parent_indices(batch["supporters"]).filter(pc.is_in(stated, _array(spellings)))
        merged.update(batch["subject"].take(rows).to_pylist())
    yield merged
    yield {
        s for rows in matching_rows(claims.files, "subject", spellings) for s in rows["subject"].to_pylist()
    }
    by_ending: set[str] = set()
    by_label: set[str] = set()
    ending = name.replace(" ", "_")
    for batch in facts.batches(["subject", "predicate", "object"]):
        subjects = batch["subject"]
        ends = pc.or_(pc.ends_with(subjects, "/" + ending), pc.ends_with(subjects, "#" + ending))
        by_ending.update(subjects.filter(ends).to_pylist())
        named = pc.equal(pc.utf8_lower(batch["object"]), name.lower())
        by_label.update(
            subjects.filter(pc.and_(named, pc.is_in(batch["predicate"], _array(_NAMING)))).to_pylist()
        )
    yield by_ending
    yield by_label
    if kb := _kb(run):
        known = {candidate.iri for candidate in kb.candidates([name]).get(name, ())}
        yield {fact.subject for fact in run.folder.facts_about(known)}


def _array(values: Collection[str]) -> pa.Array:
    return pa.array(list(values), pa.string())


def _kb(run: "Run") -> "KnowledgeBase | None":
    """Explanations still work after the knowledge base has moved."""
    with suppress(FactmillError):
        return run.kb
    return None


def _find_properties(run: "Run", name: str, present: set[str], subject: str) -> set[str]:
    """An IRI or a prefixed name, else those whose own name is, or else holds, this word."""
    with suppress(ValueError):
        if expand(name) in present:
            return {expand(name)}
    labels = kb.display_names(present) if (kb := _kb(run)) else {}
    names = {iri: {local_name(iri).lower(), labels.get(iri, "").lower()} for iri in present}
    word = name.lower()
    found = {iri for iri in present if word in names[iri]}
    found = found or {iri for iri in present if any(word in known for known in names[iri])}
    if not found:
        raise FactmillError(f"{compact(subject)} has no {name}: {suggest(name, map(compact, present))}")
    return found
