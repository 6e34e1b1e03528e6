"""Decisions on what a name means, applied to stored claims."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import Claim, locator_parts
from factmill.model.decision import Decision
from factmill.model.document import DocumentInfo
from factmill.model.mentions import MENTIONS
from factmill.model.values import name_key, without_suffix
from factmill.model.vocab import RDF_LANG_STRING, XSD_STRING
from factmill.store.claims import ClaimStore
from factmill.store.parquet import matching_rows, to_structs

_NAMING = (*roles.LABELS, *roles.TYPES)


class Names:
    """A claim keeps its value as it was found, but of its subject only the IRI.

    So a subject is taken to come from the name if it bears that name and the claim's evidence shows it.
    """

    def __init__(self, decisions: Sequence[Decision], claims: ClaimStore, kb: KnowledgeBase | None) -> None:
        self._kb, self._claims = kb, claims
        self._by_name: dict[str, list[Decision]] = defaultdict(list)
        for decision in sorted(decisions, key=lambda d: not d.source):
            self._by_name[_folded(decision.name)].append(decision)
        self._minted: dict[str, set[str]] = defaultdict(set)
        """The names of the new entities."""
        self._bearers: dict[str, set[str]] = defaultdict(set)
        if not decisions:
            return
        for iri, name in self._labelled():
            self._minted[iri].add(name)
        for iri in kb.resolve(self._minted) if kb else ():
            del self._minted[iri]
        for name, candidates in kb.candidates(self._by_name).items() if kb else ():
            for candidate in candidates:
                self._bearers[candidate.iri].add(name)
        self._known = set(kb.resolve(d.entity for d in decisions if d.entity)) if kb else set()

    def _labelled(self) -> Iterator[tuple[str, str]]:
        for batch in self._claims.batches(["subject", "predicate", "object", "locator"]):
            is_label = pc.is_in(batch["predicate"], pa.array(roles.LABELS))
            labels = batch.filter(pc.and_(is_label, pc.not_equal(batch["locator"], "")))
            for row in labels.filter(self._is_decided(labels["object"])).to_pylist():
                yield row["subject"], _folded(row["object"])

    def _is_decided(self, texts: pa.Array) -> pa.Array:
        return pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), pa.array(self._by_name, pa.string()))

    def concerned(self, batch: pa.RecordBatch) -> pa.Array:
        if not self._by_name:
            return pa.repeat(False, len(batch))
        entities = pa.array([*self._minted, *self._bearers], pa.string())
        named = pc.or_(self._is_decided(batch["found"]), self._is_decided(batch["object"]))
        return pc.or_(
            named, pc.or_(pc.is_in(batch["subject"], entities), pc.is_in(batch["object"], entities))
        )

    def apply(self, claims: Sequence[Claim]) -> Iterator[tuple[Decision, Claim, bool]]:
        """Changes the claims in place. Yields each that a decision covers, and whether it is to be kept."""
        evidence = _Evidence(self._claims, [c for c in claims if c.subject in self._bearers and c.locator])
        for claim in claims:
            if decision := self._of_value(claim):
                claim.found = claim.found or (claim.object if claim.datatype else "")
                claim.object, claim.datatype, claim.language = decision.entity, "", ""
                yield decision, claim, bool(decision.entity) or claim.predicate == MENTIONS
            if decision := self._of_subject(claim, evidence):
                is_spare = claim.subject in self._minted and claim.predicate in _NAMING
                claim.subject = decision.entity or claim.subject
                yield (
                    decision,
                    claim,
                    bool(decision.entity) and not (is_spare and claim.subject in self._known),
                )

    def _decision(self, names: Iterable[str], claim: Claim) -> Decision | None:
        found = (d for name in sorted(names) for d in self._by_name.get(name, ()))
        return next((d for d in found if d.source in ("", claim.source)), None)

    def _of_value(self, claim: Claim) -> Decision | None:
        if claim.predicate in _NAMING:
            return None
        if not claim.datatype:
            return self._decision({_folded(claim.found), *self._minted.get(claim.object, ())}, claim)
        is_text = claim.datatype in (XSD_STRING, RDF_LANG_STRING)
        decision = self._decision([_folded(claim.object)], claim) if is_text else None
        return decision if decision and self._takes_entities(claim.predicate) else None

    def _takes_entities(self, predicate: str) -> bool:
        info = self._kb.properties([predicate]).get(predicate) if self._kb else None
        return info.takes_entities if info else predicate not in (*roles.NAMES, *roles.DESCRIPTIONS)

    def _of_subject(self, claim: Claim, evidence: "_Evidence") -> Decision | None:
        if not claim.locator and claim.subject not in self._minted:
            return None
        shown = (name for name in self._bearers.get(claim.subject, ()) if evidence.shows(claim, name))
        return self._decision({*self._minted.get(claim.subject, ()), *shown}, claim)


def _folded(name: str) -> str:
    return pc.utf8_lower(pa.scalar(name.strip())).as_py()  # type: ignore[no-any-return]


class _Evidence:
    """The excerpts and titles behind some claims."""

    def __init__(self, store: ClaimStore, claims: Collection[Claim]) -> None:
        documents = {claim.document for claim in claims}
        wanted = {(claim.document, claim.excerpt) for claim in claims}
        self._titles = {
            info.key: info.title
            for rows in matching_rows(store.document_files, "key", documents)
            for info in to_structs(rows, DocumentInfo)
        }
        self._excerpts = {
            (row["document"], row["key"]): msgspec.json.decode(row["content"])
            for rows in matching_rows(store.excerpt_files, "document", documents)
            for row in rows.to_pylist()
            if (row["document"], row["key"]) in wanted
        }

    def shows(self, claim: Claim, name: str) -> bool:
        """Whether the claim's row, sentence or page calls its subject just so."""
        excerpt = self._excerpts.get((claim.document, claim.excerpt), {})
        texts = list(_beside(excerpt, locator_parts(claim.locator)))
        if not texts:
            title = self._titles.get(claim.document, "")
            texts = [title, *(title.partition(mark)[0] for mark in (" - ", " – ", " — ", " | "))]
        return name_key(name) in {
            name_key(text) for text in texts if text == without_suffix(text) or text == name
        }


def _beside(excerpt: Mapping[str, Any], place: Mapping[str, str]) -> Iterator[str]:
    """The cells of a claim's row, or the words for its subject."""
    if excerpt.get("kind") == "table" and (line := "col" if excerpt.get("turned") else "row") in place:
        number = int(place[line])
        for cell in excerpt["cells"]:
            if cell[line] <= number < cell[line] + cell.get(f"{line}span", 1):
                yield cell["text"]
    elif excerpt.get("kind") == "text" and "subject" in place:
        start, end = (int(offset) - excerpt["start"] for offset in place["subject"].split(","))
        if start >= 0:
            yield excerpt["text"][start:end]
