"""Why a fact is in the graph: its supporters, its rivals, the rule, and where each claim was read."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.model.claim import CONFLICT, Claim, Evidence, Fact, claim_id, locator_parts
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import compact, expand, is_iri, local_name, normalise
from factmill.report.explanation import Citation, ExplainedFact, Explanation
from factmill.store.applied_decisions import AppliedDecisions, read_applied
from factmill.store.evidence import evidence_about
from factmill.store.facts import FactStore
from factmill.store.index import NAMING, files_with, name_key
from factmill.store.parquet import matching_rows, to_structs
from factmill.store.run import RunFolder
from factmill.store.selection import OVERRULED

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase

_LISTED = 8


def explain(run: RunFolder, kb: "KnowledgeBase | None", subject: str, property: str = "") -> Explanation:
    iri = _find_subject(run, kb, subject) or subject.strip("<>")
    merges = _merges(run, iri)
    facts = _facts_about(run, [iri])
    withheld = _withheld(run, iri, facts)
    record = read_applied(run)
    decided = [one for one in record.applied if iri in one.subjects]
    if not (facts or withheld or decided) and not (
        is_iri(iri) and (facts := evidence_about(run.claims, iri))
    ):
        raise FactmillError(f"this run says nothing about {subject}: give an IRI, a prefixed name or a label")
    if property:
        present = {f.predicate for f in facts} | {c.predicate for c in withheld}
        wanted = _find_properties(kb, property, present | {d.decision.property for d in decided} - {""}, iri)
        decided = [one for one in decided if one.decision.property in ("", *wanted)]
        facts = [fact for fact in facts if fact.predicate in wanted]
        withheld = [claim for claim in withheld if claim.predicate in wanted]
    facts = [fact for fact in facts if not _is_shown_as_rival(fact, facts)]
    facts.sort(key=lambda fact: (fact.predicate, fact.scope, -fact.confidence, fact.language, fact.object))
    withheld.sort(key=lambda claim: (claim.predicate, claim.object, claim.graph, claim.locator))
    cited: list[Claim | Evidence] = [*withheld, *(c for f in facts for c in (*f.supporters, *f.rivals))]
    cite = Citer(run, cited)
    said: list[Claim | Fact | Evidence] = [
        *cited,
        *facts,
        *(value for fact in facts for value in fact.kb_values),
    ]
    iris = {
        iri,
        *(s.unit if s.datatype else s.object for s in said),
        *(getattr(s, "predicate", "") for s in said),
    }
    return Explanation(
        iri,
        [cite.fact(fact) for fact in facts],
        [cite.claim(claim, claim.predicate) for claim in withheld],
        merges,
        run.report()["sections"].get("fusion", {}).get("threshold"),
        kb.display_names(iris - {""}) if kb else {},
        [one.decision for one in decided],
        _overruled(withheld, record),
    )


def _overruled(withheld: Sequence[Claim], record: AppliedDecisions) -> dict[str, str]:
    """By the id of each claim that a person's decisions kept out: how."""
    rejected = {id: one.decision for one in record.applied for id in one.rejected}
    broken = {
        (r.extractor.partition("/")[0], r.source, r.property, r.rule)
        for r in (b.reader for b in record.broken)
    }
    found = {}
    for claim in withheld:
        if decision := rejected.get(claim.id):
            how = "rejected" if decision.kind == "reject" else "replaced"
            found[claim.id] = f"{how} by decision {decision.id}"
        elif (claim.extractor, claim.source, claim.predicate, claim.rule) in broken:
            found[claim.id] = "too many facts that were read this way were rejected"
    return found


def _is_shown_as_rival(fact: Fact, facts: list[Fact]) -> bool:
    """A conflict that the knowledge base won is most often among the rivals of its value."""
    if (fact.status, fact.rule) != (CONFLICT, OVERRULED):
        return False
    rivals = {claim_id(claim, other.predicate) for other in facts if other.in_kb for claim in other.rivals}
    return all(claim_id(claim, fact.predicate) in rivals for claim in fact.supporters)


def _rows(run: RunFolder, files: Sequence[Path], column: str, keys: Collection[str]) -> Iterator[pa.Table]:
    return matching_rows(files_with(run.index_files, files, keys), column, keys)


def _facts_about(run: RunFolder, subjects: Collection[str]) -> list[Fact]:
    return FactStore(files_with(run.index_files, run.facts.files, subjects)).about(subjects)


def _withheld(run: RunFolder, iri: str, facts: list[Fact]) -> list[Claim]:
    weighed = [(fact.predicate, claim) for fact in facts for claim in (*fact.supporters, *fact.rivals)]
    aliases = {iri, *(claim.subject for _, claim in weighed if claim.document)}
    places = {(predicate, c.document, c.graph, c.locator, c.object) for predicate, c in weighed}
    claims = [
        claim
        for rows in _rows(run, run.claims.files, "subject", aliases)
        for claim in to_structs(rows, Claim)
        if (claim.predicate, claim.document, claim.graph, claim.locator, claim.object) not in places
    ]
    if run.manifest.factmill_run == 1:
        # Its claims are as they were read, so they cannot be told from those that its facts cite.
        claims = [claim for claim in claims if claim.predicate not in {fact.predicate for fact in facts}]
    old = set(run.claims.superseded()) if claims and run.report()["versions"]["superseded"] else ()
    return [claim for claim in claims if claim.document not in old]


class Citer:
    def __init__(self, run: RunFolder, cited: Sequence[Claim | Evidence]) -> None:
        found = _rows(run, run.claims.document_files, "key", {claim.document for claim in cited})
        infos = [info for rows in found for info in to_structs(rows, DocumentInfo)]
        self._documents = {
            i.key: i for i in sorted(infos, key=lambda info: (info.file, info.id), reverse=True)
        }
        texts = {(claim.document, claim.excerpt) for claim in cited if "char" in locator_parts(claim.locator)}
        self._sentences = {
            (row["document"], row["key"]): msgspec.json.decode(row["content"])
            for rows in _rows(run, run.claims.excerpt_files, "document", {document for document, _ in texts})
            for row in rows.to_pylist()
            if row["kind"] == "text" and (row["document"], row["key"]) in texts
        }

    def fact(self, fact: Fact) -> ExplainedFact:
        cited: dict[str, Any] = {
            n: [self.claim(c, fact.predicate) for c in getattr(fact, n)] for n in ("supporters", "rivals")
        }
        return ExplainedFact(**structs.asdict(fact) | cited)

    def claim(self, claim: Claim | Evidence, predicate: str) -> Citation:
        place = locator_parts(claim.locator)
        excerpt = self._sentences.get((claim.document, claim.excerpt))
        fields = {
            name: value for name, value in structs.asdict(claim).items() if name in Evidence.__struct_fields__
        }
        fields["document"] = self._documents.get(claim.document)
        return Citation(
            **fields,
            predicate=predicate,
            id=claim_id(claim, predicate),
            place={name: int(text) if text.isdecimal() else text for name, text in place.items()},
            sentence=_marked(excerpt, (place.get(end, "") for end in ("subject", "char"))) if excerpt else "",
        )


def _marked(excerpt: Mapping[str, Any], spans: Iterable[str]) -> str:
    """A subject may lie outside the sentence."""
    text: str = excerpt["text"]
    marks = set()
    for span in spans:
        with suppress(ValueError):
            start, end = (int(offset) - excerpt["start"] for offset in span.split(","))
            if 0 <= start < end <= len(text):
                marks |= {(start, 1, "["), (end, 0, "]")}
    for offset, _, mark in sorted(marks, reverse=True):
        text = text[:offset] + mark + text[offset:]
    return text


def _merges(run: RunFolder, iri: str) -> list[dict[str, Any]]:
    path, quoted = run.path / "merges.jsonl", msgspec.json.encode(iri)
    if not path.exists():
        return []
    with path.open("rb") as lines:
        merges = [msgspec.json.decode(line) for line in lines if quoted in line]
    return [merge for merge in merges if iri in (merge.get("subject"), merge.get("other"))]


def subjects_named(run: RunFolder, kb: "KnowledgeBase | None", name: str) -> set[str]:
    """By an IRI, one that was merged into another, a label, or the last part of an IRI."""
    spellings = {name}
    with suppress(ValueError):
        spellings |= {expand(name), normalise(expand(name))}
    return next(filter(None, _subject_searches(run, kb, name, spellings)), set())


def _find_subject(run: RunFolder, kb: "KnowledgeBase | None", name: str) -> str:
    """Empty for none."""
    if not (found := subjects_named(run, kb, name)):
        return ""
    if len(found) > 1:
        shown = ", ".join(compact(iri) for iri in sorted(found)[:_LISTED])
        raise FactmillError(f"{name} names {len(found)} subjects; give one of them: {shown}")
    return found.pop()


def _subject_searches(
    run: RunFolder, kb: "KnowledgeBase | None", name: str, spellings: set[str]
) -> Iterator[set[str]]:
    yield _subjects(run, run.facts.files, spellings)
    keys = {*spellings, name_key(name), name_key(name.rpartition("/")[2])}
    facts = FactStore(files_with(run.index_files, run.facts.files, keys))
    merged: set[str] = set()
    for batch in facts.batches(["subject", "supporters.list.element.subject"]):
        stated = pc.list_flatten(batch["supporters"]).field("subject")
        rows = pc.list_parent_indices(batch["supporters"]).filter(pc.is_in(stated, pa.array(list(spellings))))
        merged.update(batch["subject"].take(rows).to_pylist())
    yield merged
    yield _subjects(run, run.claims.files, spellings)
    by_ending: set[str] = set()
    by_label: set[str] = set()
    ending = name.replace(" ", "_")
    for batch in facts.batches(["subject", "predicate", "object"]):
        subjects = batch["subject"]
        ends = pc.or_(pc.ends_with(subjects, "/" + ending), pc.ends_with(subjects, "#" + ending))
        by_ending.update(subjects.filter(ends).to_pylist())
        named = pc.equal(pc.utf8_lower(batch["object"]), name.lower())
        by_label.update(
            subjects.filter(pc.and_(named, pc.is_in(batch["predicate"], pa.array(NAMING)))).to_pylist()
        )
    yield by_ending
    yield by_label
    if kb:
        known = {candidate.iri for candidate in kb.candidates([name]).get(name, ())}
        yield _subjects(run, run.facts.files, known)
        yield _subjects(run, run.claims.files, known)


def _subjects(run: RunFolder, files: Sequence[Path], iris: set[str]) -> set[str]:
    return {subject for rows in _rows(run, files, "subject", iris) for subject in rows["subject"].to_pylist()}


def _find_properties(kb: "KnowledgeBase | None", name: str, present: set[str], subject: str) -> set[str]:
    """An IRI or a prefixed name, else those whose own name is, or else holds, this word."""
    with suppress(ValueError):
        if expand(name) in present:
            return {expand(name)}
    labels = kb.display_names(present) if kb else {}
    names = {iri: {local_name(iri).lower(), labels.get(iri, "").lower()} for iri in present}
    word = name.lower()
    found = {iri for iri in present if word in names[iri]}
    found = found or {iri for iri in present if any(word in known for known in names[iri])}
    if not found:
        raise FactmillError(f"{compact(subject)} has no {name}: {suggest(name, map(compact, present))}")
    return found
