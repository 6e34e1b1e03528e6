"""Joining the entity that a page's title founded to the one that a site's wrapper found on the same page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from factmill.kb.interface import KnowledgeBase
from factmill.kb.roles import TYPES
from factmill.model.claim import Claim
from factmill.model.iri import mint
from factmill.model.values import name_words, without_suffix
from factmill.model.vocab import RDFS_LABEL
from factmill.pipeline.rewriting import rewrite_files, write_changed
from factmill.pipeline.stage import Stage
from factmill.store.claims import ClaimStore
from factmill.store.parquet import matching_rows, to_structs

_OF_THE_PAGE = "((name))"
"""How the rule ends with which `records` labels the subject of a whole page."""

Renamed = dict[tuple[str, str], str]
"""By subject and document. An empty document stands for all."""


def join_page_subjects(claims: ClaimStore, stage: Stage) -> ClaimStore:
    """`Memento (2000)` in the title is the `Memento` of the wrapper, which names it as the KB would."""
    if stage.kb is None or not (renamed := _renamed(stage.kb, claims.files, stage.base)):
        return claims
    rewrite = partial(with_renamed, renamed)
    return rewrite_files(claims, stage, rewrite, "subjects", "joining the subjects of pages")


def _renamed(kb: KnowledgeBase, files: Sequence[Path], base: str) -> Renamed:
    titled = {claim.document: claim for claim in _titles(files, base)}
    pages: dict[str, set[str]] = {}
    new_names: dict[str, str] = {}
    for table in matching_rows(files, "document", sorted(titled)):
        ours = pc.and_(pc.equal(table["extractor"], "sites"), pc.equal(table["dataset"], "values"))
        for claim in to_structs(table.filter(ours), Claim):
            pages.setdefault(claim.subject, set()).add(claim.document)
            if claim.predicate == RDFS_LABEL:
                new_names[claim.subject] = claim.object
    names, renamed = new_names | kb.labels(sorted(pages)), Renamed()
    # A title that the pages of several entities share is none of theirs.
    bearers = Counter(old for own in pages.values() for old in {titled[page].subject for page in own})
    for iri, own in pages.items():
        titles = [titled[page] for page in sorted(own) if _is_alike(titled[page].object, names.get(iri, ""))]
        if _are_namesakes(titles):
            renamed |= {(iri, title.document): title.subject for title in titles if iri in new_names}
        else:
            renamed |= {(t.subject, ""): iri for t in titles if t.subject != iri and bearers[t.subject] == 1}
    return renamed


def _is_alike(title: str, name: str) -> bool:
    shorter, longer = sorted((set(name_words(title)), set(name_words(name))), key=len)
    return bool(shorter) and shorter <= longer


def _are_namesakes(titles: Sequence[Claim]) -> bool:
    """`Titanic (1953)` and `Titanic (1997)` are two, although a wrapper calls both `Titanic`."""
    return len({title.subject for title in titles if without_suffix(title.object) != title.object}) > 1


def _titles(files: Sequence[Path], base: str) -> Iterator[Claim]:
    for table in matching_rows(files, "predicate", [RDFS_LABEL]):
        is_new = pc.starts_with(table["subject"], mint(base, "entity") + "/")
        yield from to_structs(table.filter(pc.and_(is_new, pc.ends_with(table["rule"], _OF_THE_PAGE))), Claim)


def with_renamed(renamed: Renamed, files: tuple[Path, Path]) -> Path:
    """The file itself if it has none of the entities."""
    source, target = files
    olds = sorted({iri for iri, _ in renamed})
    if all(next(matching_rows([source], column, olds), None) is None for column in ("subject", "object")):
        return source
    wanted = pa.array(olds)
    return write_changed(
        source,
        target,
        lambda batch: pc.or_(pc.is_in(batch["subject"], wanted), pc.is_in(batch["object"], wanted)),
        lambda claims: (claim for claim in claims if _rewrite(renamed, claim)),
    )


def _rewrite(renamed: Renamed, claim: Claim) -> bool:
    """In place. False for the label or type of an entity that is given up."""
    if not claim.datatype:
        claim.object = renamed.get((claim.object, ""), claim.object)
    subject = renamed.get((claim.subject, claim.document)) or renamed.get((claim.subject, ""))
    claim.subject = subject or claim.subject
    return not (subject and claim.predicate in (RDFS_LABEL, *TYPES))
