"""From records to documents."""

from collections.abc import Iterator

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import FactmillError, Reject, Skip
from factmill.model.iri import from_url, language_tag, page_url
from factmill.model.vocab import DEFAULT_BASE
from factmill.sources.files import Inputs, find_files
from factmill.sources.framing import Framed, Framer, Mishap
from factmill.sources.sequels import with_sequels


def parse_record(framed: Framed, context: Context, lang: str) -> Iterator[Document]:
    """A record's documents, stamped. Raises `Skip` or `Reject`."""
    origin, source = framed.origin, framed.source
    if framed.record.error:
        raise Reject(framed.record.error)
    for document in framed.format.documents(framed.record, origin, context):
        document.id = public_id(document.id)
        if document.id == origin.name and not (document.identity or document.url):
            # Members of two archives can have the same name.
            within = (origin.path + "/").startswith(source + "/")
            document.identity = origin.path if within else f"{source}/{origin.path}"
        document.stamp(source=source, file=origin.path, lang=lang, base=origin.base)
        yield document


def public_id(id: str) -> str:
    """An id that is an address loses its credentials, as the document's URL does. Any other is kept."""
    if "://" not in id or not (public := page_url(id)):
        return id
    return public if public != from_url(id) or "@" in id.split("/")[2] else id


def read_documents(inputs: Inputs, lang: str = "", base: str = DEFAULT_BASE) -> Iterator[Document]:
    """Read in this process, with no rejects: a broken record or file is a `FactmillError`."""
    for file in with_sequels(find_files(inputs)):
        for event in Framer(file, file.digest(), base).events():
            if isinstance(event, Mishap):
                if event.damaged:
                    raise FactmillError(f"{event.file}: {event.reason}")
            elif event.record.count:
                yield from _strictly(event, language_tag(lang))


def _strictly(framed: Framed, lang: str) -> list[Document]:
    context = Context()
    try:
        documents = list(parse_record(framed, context, lang))
    except Skip:
        return []
    except Reject as error:
        context.fail(str(error))
    for problem in context.problems:
        place = f", {framed.format.unit} {framed.number + (problem.line or 0)}" if framed.format.unit else ""
        raise FactmillError(f"{framed.origin.path}{place}: {problem.reason}")
    return documents
