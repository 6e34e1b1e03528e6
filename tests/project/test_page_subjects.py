"""A page that two readers each found an entity on is about one."""

import lakeland

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.model.claim import literal
from factmill.model.iri import mint
from factmill.model.vocab import RDFS_LABEL
from factmill.pipeline.page_subjects import join_page_subjects
from factmill.pipeline.stage import LearnedFiles, Stage
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore
from factmill.store.parquet import to_table, write_table

DEPTH = lakeland.EX + "depth"


def test_the_entity_of_the_title_is_given_up_for_the_wrappers(tmp_path):
    with Engine(Options(workers=0)) as engine:
        stage = Stage(engine, tmp_path, LearnedFiles(tmp_path), lakeland.build(tmp_path / "kb.sqlite"))
        titled, wrapped = (mint(stage.base, "entity", "Lake", name) for name in ("yarrow-north", "yarrow"))
        claims = [
            literal(titled, RDFS_LABEL, "Yarrow (north)"),
            literal(titled, DEPTH, "7"),
            literal(wrapped, RDFS_LABEL, "Yarrow"),
        ]
        for claim in claims:
            claim.document = "page"
            reader = ("sites", "values") if claim.subject == wrapped else ("records", "records")
            claim.extractor, claim.dataset = reader
        claims[0].rule = "key-value ((name))"
        write_table(to_table(claims, CLAIM_SCHEMA), tmp_path / "claims.parquet")
        joined = join_page_subjects(ClaimStore([tmp_path / "claims.parquet"]), stage)
    found = {(claim.subject, claim.predicate, claim.object) for claim in joined.claims()}
    assert found == {(wrapped, RDFS_LABEL, "Yarrow"), (wrapped, DEPTH, "7")}
