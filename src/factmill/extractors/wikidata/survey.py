"""The first pass over a dump, for what no entity tells by itself: datatypes and subclasses."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from typing import ClassVar

from factmill.extractors.base import Learner
from factmill.extractors.wikidata.taxonomy import SUBCLASS_OF, Taxonomy
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.vocab import DEFAULT_BASE
from factmill.sources.files import InputFile
from factmill.sources.framing import Framed, Framer
from factmill.sources.mediawiki import MediaWikiXmlFormat
from factmill.sources.streams import plain_name
from factmill.wikibase.entities import Property
from factmill.wikibase.values import EntityId

_TELL_NOTHING = ("", ".tar", ".tgz", ".zip")

Finding = tuple[str, str, int]
"""A property and its datatype, or a class and its superclass; then the revision that says so."""


class Survey(Learner):
    name = "wikidata survey"
    accepts: ClassVar[Collection[str]] = ("item", "property")

    def observe(self, document: Document, context: Context) -> Iterator[Finding]:
        entity, revision = document.content, document.revision or 0
        if not isinstance(entity, Property):
            yield from ((entity.id, parent.id, revision) for parent in entity.values(SUBCLASS_OF, EntityId))
        elif entity.datatype:
            yield entity.id, entity.datatype, revision


class DatatypeSurvey(Survey):
    """Leaves out the class hierarchy, which is large."""

    name = "wikidata datatype survey"
    accepts = ("property",)


def gather(findings: Iterable[Finding]) -> tuple[dict[str, str], Taxonomy]:
    """The datatype in each property's newest revision, and the hierarchy, whatever the order."""
    newest: dict[str, tuple[int, str]] = {}
    taxonomy = Taxonomy()
    for entity_id, found, revision in findings:
        if entity_id.startswith("P"):
            newest[entity_id] = max(newest.get(entity_id, (0, "")), (revision, found))
        else:
            taxonomy.add(entity_id, found)
    return {property_id: datatype for property_id, (_, datatype) in newest.items()}, taxonomy


def is_xml_dump(file: InputFile) -> bool:
    """Going by its first record. Parts of a dump are named like `pages1.xml-p1p441397.bz2`."""
    name = plain_name("/".join((file.name, *file.members)))
    if ".xml" not in name and not (file.named and PurePosixPath(name).suffix in _TELL_NOTHING):
        return False
    events = Framer(file, "", DEFAULT_BASE).events()
    first = next((event for event in events if isinstance(event, Framed)), None)
    return first is not None and isinstance(first.format, MediaWikiXmlFormat)
