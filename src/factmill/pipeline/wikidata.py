"""The first pass over a Wikidata dump, for what its entities cannot be read without."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from factmill.engine.core import Engine
from factmill.extractors.base import Extractor
from factmill.extractors.wikidata.extractor import WikidataExtractor
from factmill.extractors.wikidata.survey import DatatypeSurvey, Survey, gather
from factmill.model.vocab import DEFAULT_BASE
from factmill.pipeline.observations import observe
from factmill.sources.files import InputFile, Inputs, find_files
from factmill.sources.framing import Framed, Framer
from factmill.sources.mediawiki import MediaWikiXmlFormat
from factmill.sources.streams import plain_name
from factmill.store.files import scratch_folder

_TELL_NOTHING = ("", ".tar", ".tgz", ".zip")


def prepare(
    extractors: Iterable[Extractor], inputs: Inputs, engine: Engine, cache: Path | None = None
) -> None:
    """Give Wikidata extractors the datatypes and subclasses that they lack, by a first pass over the inputs.

    Nothing is read if none lacks any. With a `cache` folder, the pass resumes.
    """
    for extractor in extractors:
        if isinstance(extractor, WikidataExtractor) and _needs_survey(extractor, inputs):
            survey = Survey() if extractor.needs_taxonomy else DatatypeSurvey()
            with scratch_folder() as temporary:
                observed, _ = observe(inputs, survey, engine, cache or temporary)
                datatypes, taxonomy = gather(observed.observations())
            extractor.adopt(datatypes, taxonomy if extractor.needs_taxonomy else None)


def _needs_survey(extractor: WikidataExtractor, inputs: Inputs) -> bool:
    if extractor.needs_taxonomy:
        return True
    return not extractor.settings.property_types and any(map(_is_xml_dump, find_files(inputs)))


def _is_xml_dump(file: InputFile) -> bool:
    """Going by its first record. Parts of a dump are named like `pages1.xml-p1p441397.bz2`."""
    name = plain_name("/".join((file.name, *file.members)))
    if ".xml" not in name and not (file.named and PurePosixPath(name).suffix in _TELL_NOTHING):
        return False
    events = Framer(file, "", DEFAULT_BASE).events()
    first = next((event for event in events if isinstance(event, Framed)), None)
    return first is not None and isinstance(first.format, MediaWikiXmlFormat)
