"""Evidence, such as mentions and page furniture, in the shape of facts, for whoever asks for it by name."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from factmill.model.claim import Claim, Evidence, Fact
from factmill.model.mentions import as_nif
from factmill.store.claims import ClaimStore
from factmill.store.parquet import to_structs

_SAID = (
    "subject",
    "predicate",
    "object",
    "datatype",
    "language",
    "dataset",
    "node",
    "unit",
    "precision",
    "scope",
)
_CITED = [name for name in Evidence.__struct_fields__ if name in Claim.__struct_fields__]


def evidence_facts(claims: ClaimStore, datasets: Collection[str]) -> Iterator[Fact]:
    """Those of these datasets, with mentions spelled out."""
    wanted = pa.array(list(datasets), pa.string())
    for batch in claims.evidence().batches() if datasets else ():
        yield from map(as_fact, as_nif(to_structs(batch.filter(pc.is_in(batch["dataset"], wanted)), Claim)))


def as_fact(claim: Claim) -> Fact:
    """It has no status, since it says nothing that a knowledge base could have or lack."""
    return Fact(
        **{name: getattr(claim, name) for name in _SAID},
        confidence=claim.confidence,
        reason="evidence, which is never voted on",
        supporters=[Evidence(**{name: getattr(claim, name) for name in _CITED})],
        status="",
    )


def evidence_about(claims: ClaimStore, iri: str) -> list[Fact]:
    """A mention is stored under its text, whose IRI differs from its own only in the offsets."""
    stem = iri.rpartition("char=")[0] or iri
    batches = (batch.filter(pc.starts_with(batch["subject"], stem)) for batch in claims.evidence().batches())
    near = (claim for batch in batches for claim in to_structs(batch, Claim))
    return [as_fact(claim) for claim in as_nif(near) if claim.subject == iri]
