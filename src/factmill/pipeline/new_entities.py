"""The stage that joins values to the new entities that they name, wherever in the run those were found."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from factmill.kb.interface import KnowledgeBase
from factmill.kb.roles import TYPES
from factmill.linking.resolve import resolver
from factmill.matching.new_entities import core_name
from factmill.matching.profiles import class_profile
from factmill.matching.statements import UNKNOWN_NAME
from factmill.model.claim import Claim
from factmill.model.iri import dbpedia_title, local_name, mint
from factmill.model.vocab import RDFS_LABEL, XSD_STRING
from factmill.pipeline.namesakes import DATASETS, part_namesakes
from factmill.pipeline.page_subjects import Renamed, join_page_subjects, with_renamed
from factmill.pipeline.rewriting import rewrite_files, write_changed
from factmill.pipeline.stage import Stage
from factmill.store.claims import ClaimStore
from factmill.store.parquet import matching_rows, read_batches, to_structs

_SURE = 0.7


@dataclass
class _NewEntities:
    kb: KnowledgeBase
    named: dict[str, dict[str, dict[str, float]]]
    """By class and then by name: the entities, each with the probability that it is new."""

    def find(self, claim: Claim) -> tuple[str, float] | None:
        """The one new entity with this name, of a class that the property takes."""
        wanted = resolver(self.kb).use.classes(claim.predicate)
        found = {
            iri: probability
            for kind, above in self.kb.ancestors(self.named).items()
            if not wanted.isdisjoint(above)
            for iri, probability in self.named[kind]
            .get(core_name(class_profile(self.kb, kind), claim.object), {})
            .items()
        }
        return found.popitem() if len(found) == 1 and claim.subject not in found else None


def link_new_entities(claims: ClaimStore, stage: Stage) -> ClaimStore:
    claims = part_namesakes(join_page_subjects(claims, stage), stage)
    if stage.kb is None or not (new := _new_entities(stage.kb, claims.files)).named:
        return claims
    if doubles := _doubles(new, stage):
        claims = rewrite_files(
            claims, stage, partial(with_renamed, doubles), "doubles", "joining new entities"
        )
        new = _new_entities(stage.kb, claims.files)
    return rewrite_files(claims, stage, partial(_linked, new), "new-entities", "linking new entities")


def _doubles(new: _NewEntities, stage: Stage) -> Renamed:
    """One table links a name to Wikipedia and another does not. The article's IRI wins, or the last run's.

    An article with a qualifier, such as `Salem, Oregon`, has namesakes, and the other may be one of those.
    """
    articles = {}
    for kind, names in new.named.items():
        profile = class_profile(new.kb, kind)
        for name, bearers in names.items():
            minted = mint(stage.base, "entity", local_name(kind), name)
            if len(bearers) == 2 and minted in bearers:
                (other,) = bearers.keys() - {minted}
                title = dbpedia_title(other)
                if title and core_name(profile, title) == name:
                    articles[minted] = other
    last = stage.previous.claims.files if articles and stage.previous and not stage.previous.damaged else []
    tables = matching_rows(last, "subject", sorted({*articles, *articles.values()}))
    given = {iri for table in tables for iri in table["subject"].to_pylist()}
    pairs = ((b, a) if a in given and b not in given else (a, b) for a, b in articles.items())
    return {(old, ""): kept for old, kept in pairs}


def _new_entities(kb: KnowledgeBase, files: list[Path]) -> _NewEntities:
    labels, types = list[Claim](), dict[str, set[str]]()
    for table in matching_rows(files, "predicate", (RDFS_LABEL, *TYPES)):
        ours = pc.is_in(table["extractor"], pa.array(["tables", "records", "sites"]))
        for claim in to_structs(
            table.filter(pc.and_(ours, pc.greater_equal(table["confidence"], _SURE))), Claim
        ):
            if claim.predicate == RDFS_LABEL:
                labels.append(claim)
            else:
                types.setdefault(claim.subject, set()).add(claim.object)
    known, new = kb.entities(types), _NewEntities(kb, {})
    for claim in (claim for claim in labels if claim.subject not in known):
        for kind in kb.classes(sorted(types.get(claim.subject, ()))):
            bearers = new.named.setdefault(kind, {}).setdefault(
                core_name(class_profile(kb, kind), claim.object), {}
            )
            bearers[claim.subject] = max(bearers.get(claim.subject, 0.0), claim.confidence)
    return new


def _linked(new: _NewEntities, files: tuple[Path, Path]) -> Path:
    """The file itself if it has nothing to link."""
    source, target = files
    if not any(
        any(_link(new, claim) for claim in to_structs(batch.filter(_is_open(batch)), Claim))
        for batch in read_batches(source)
    ):
        return source

    def linked(claims: list[Claim]) -> list[Claim]:
        for claim in claims:
            _link(new, claim)
        return claims

    return write_changed(source, target, _is_open, linked)


def _is_open(batch: pa.RecordBatch) -> pa.Array:
    """Which claims may be names that the KB lacks."""
    is_text = pc.and_(
        pc.equal(batch["datatype"], XSD_STRING), pc.less_equal(batch["confidence"], UNKNOWN_NAME)
    )
    return pc.and_(is_text, pc.is_in(batch["dataset"], pa.array(DATASETS)))


def _link(new: _NewEntities, claim: Claim) -> bool:
    """Rewrites the claim in place. It gets no more confidence than the entity has."""
    takes_entities = any(info.takes_entities for info in new.kb.properties([claim.predicate]).values())
    if found := takes_entities and new.find(claim):
        claim.object, claim.datatype = found[0], ""
        claim.confidence = round(min(claim.confidence / UNKNOWN_NAME, found[1]), 4)
    return bool(found)
