"""Parting new entities that got one IRI from their name, but that their records put in different places."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from factmill.kb.interface import KnowledgeBase
from factmill.matching.places import lie_apart, locates, place_key
from factmill.model import values
from factmill.model.claim import Claim, locator_parts
from factmill.model.iri import mint
from factmill.model.values import Date, Number, Value
from factmill.model.vocab import RDFS_LABEL
from factmill.pipeline.rewriting import rewrite_files, write_changed
from factmill.pipeline.stage import Stage
from factmill.store.claims import ClaimStore
from factmill.store.parquet import matching_rows, to_structs

DATASETS = ("annotations", "records")
"""Those whose values `matching` has read."""
_MOST_BEARERS = 200
"""Of one name. Further places are each an entity, without being compared."""

Origin = tuple[str, str, str]
"""A subject, a document and a table in it, if any. Matching parts the namesakes within one."""


@dataclass
class _Bearer:
    """What some records say of an entity."""

    origins: list[Origin] = field(default_factory=list)
    places: dict[str, set[str]] = field(default_factory=dict)
    figures: dict[str, list[Value]] = field(default_factory=dict)

    def note(self, kb: KnowledgeBase, claim: Claim) -> None:
        if locates(kb, claim.predicate):
            self.places.setdefault(claim.predicate, set()).add(claim.found)
        elif claim.datatype and isinstance(value := values.value_of(claim), Number | Date):
            self.figures.setdefault(claim.predicate, []).append(value)

    @property
    def key(self) -> str:
        return place_key(text for texts in self.places.values() for text in texts)

    def is_not(self, kb: KnowledgeBase, other: "_Bearer") -> bool:
        """A peak on a border is put in either country, so a figure in common outweighs the place."""
        if any(
            values.agree(ours, theirs, values.NEAR)
            for iri, own in self.figures.items()
            for ours in own
            for theirs in other.figures.get(iri, ())
        ):
            return False
        shared = self.places.keys() & other.places.keys()
        return any(lie_apart(kb, self.places[iri], other.places[iri]) for iri in shared)


def part_namesakes(claims: ClaimStore, stage: Stage) -> ClaimStore:
    """Each gets its place at the end of its IRI, except one that the last run gave the IRI to."""
    if stage.kb is None:
        return claims
    minted = _minted(claims.files, stage.base)
    repeated = [iri for iri, count in minted.items() if count > 1]
    repeated += sorted({iri.rpartition("/")[0] for iri in minted} & minted.keys())
    families = _bearers(stage.kb, _claims_on(claims.files, repeated))
    keyed = {mint(iri, one.key) for iri, own in families.items() for one in own if one.places}
    last = stage.previous.claims.files if stage.previous and not stage.previous.damaged else []
    earlier = _bearers(stage.kb, _claims_on(last, [*families, *keyed]))
    renamed: dict[Origin, str] = {}
    for iri, bearers in families.items():
        entities = _entities(stage.kb, bearers)
        if len(entities) > 1 or any(mint(iri, one.key) in minted for own in entities for one in own):
            renamed |= _named(iri, entities, earlier)
    if not renamed:
        return claims
    return rewrite_files(claims, stage, partial(_rewritten, renamed), "namesakes", "parting namesakes")


def _minted(files: Sequence[Path], base: str) -> dict[str, int]:
    """With how many records name each."""
    counts: dict[str, int] = {}
    for table in matching_rows(files, "predicate", [RDFS_LABEL]):
        ours = pc.and_(
            pc.is_in(table["dataset"], pa.array(DATASETS)),
            pc.starts_with(table["subject"], mint(base, "entity") + "/"),
        )
        for iri in table["subject"].filter(ours).to_pylist():
            counts[iri] = counts.get(iri, 0) + 1
    return counts


def _claims_on(files: Sequence[Path], subjects: Sequence[str]) -> Iterator[Claim]:
    for table in matching_rows(files, "subject", subjects):
        yield from (claim for claim in to_structs(table, Claim) if claim.dataset in DATASETS)


def _origin(claim: Claim) -> Origin:
    table = locator_parts(claim.locator).get("table", "") if claim.dataset == DATASETS[0] else ""
    return claim.subject, claim.document, table


def _bearers(kb: KnowledgeBase, claims: Iterable[Claim]) -> dict[str, list[_Bearer]]:
    """By subject, one for each origin that gives a place."""
    found: dict[Origin, _Bearer] = {}
    for claim in claims:
        found.setdefault(origin := _origin(claim), _Bearer([origin])).note(kb, claim)
    by_subject: dict[str, list[_Bearer]] = {}
    for origin, bearer in sorted(found.items(), key=lambda item: (item[1].key, item[0])):
        if bearer.places:
            by_subject.setdefault(origin[0], []).append(bearer)
    return by_subject


def _entities(kb: KnowledgeBase, bearers: Sequence[_Bearer]) -> list[list[_Bearer]]:
    """The bearers of one name, in groups of which none lies apart from another."""
    by_place: dict[str, _Bearer] = {}
    for bearer in bearers:
        if (first := by_place.setdefault(bearer.key, bearer)) is not bearer:
            first.origins += bearer.origins
    entities: list[list[_Bearer]] = []
    for number, bearer in enumerate(by_place.values()):
        fitting = (own for own in entities if not any(bearer.is_not(kb, other) for other in own))
        if own := next(fitting, None) if number < _MOST_BEARERS else None:
            own.append(bearer)
        else:
            entities.append([bearer])
    return entities


def _named(iri: str, entities: list[list[_Bearer]], earlier: dict[str, list[_Bearer]]) -> dict[Origin, str]:
    renamed, keys = dict[Origin, str](), {one.key for one in earlier.get(iri, ())}
    for own in entities:
        names = [mint(iri, one.key) for one in own]
        name = next((name for name in names if name in earlier), names[0])
        if not keys.isdisjoint(one.key for one in own):
            name, keys = iri, set()
        renamed |= {origin: name for one in own for origin in one.origins if name != iri}
    return renamed


def _rewritten(renamed: dict[Origin, str], files: tuple[Path, Path]) -> Path:
    """The file itself if it has none of the subjects."""
    source, target = files
    subjects = sorted({subject for subject, _, _ in renamed})
    if next(matching_rows([source], "subject", subjects), None) is None:
        return source
    wanted = pa.array(subjects)

    def parted(claims: list[Claim]) -> list[Claim]:
        for claim in claims:
            claim.subject = renamed.get(_origin(claim), claim.subject)
        return claims

    return write_changed(source, target, lambda batch: pc.is_in(batch["subject"], wanted), parted)
