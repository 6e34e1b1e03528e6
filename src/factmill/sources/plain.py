"""Plain text files."""

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.sources.format import Format, Origin, RawRecord
from factmill.store.text import decode


class TextFormat(Format):
    name = "text"
    endings = (".txt", ".text")

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> list[Document]:
        return [Document("text", origin.name, decode(record.data), digest(record.data))]
