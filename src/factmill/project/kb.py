"""`factmill kb build` and `factmill kb add`."""

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.kb.backend import Standing
from factmill.kb.build import adding
from factmill.kb.building.material import KbSelection
from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import GivenKb, open_kb
from factmill.model.lists import Names, as_list
from factmill.pipeline.kb.build import KbOptions, build_from
from factmill.pipeline.kb.inputs import Gatherer
from factmill.project.command import OWN_ENGINE, command
from factmill.store.files import Location


@command
def build_knowledge_base(
    inputs: Names, output: Location, engine: Engine = OWN_ENGINE, options: KbOptions | None = None
) -> tuple[KnowledgeBase, Summary]:
    """From RDF, Wikidata dumps, runs, other knowledge bases, and Wikipedia pages for their links."""
    return build_from(inputs, output, engine, options or KbOptions())


@command
def add_to_knowledge_base(
    location: GivenKb, inputs: Names, engine: Engine = OWN_ENGINE
) -> tuple[KnowledgeBase, Summary]:
    """Take in exports, runs or any RDF. The new facts keep their sources and are never gold."""
    if isinstance(location, KnowledgeBase):
        location = location.backend.location
    info = open_kb(location).info
    selection = KbSelection(lang=info.lang, prefer=info.prefer)
    with adding(location, selection, engine) as material:
        gatherer = Gatherer(material, selection, location, engine, Standing.ADDED)
        gatherer.read_inputs(as_list(inputs))
        summary = gatherer.finish()
    return open_kb(location), summary
