"""The registry of input formats: built-in ones, installed ones and those of a project's plug-in files."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from itertools import chain
from types import ModuleType

from factmill.model.document import KINDS
from factmill.model.errors import CutOff, FactmillError
from factmill.sources.format import Format

GROUP = "factmill.formats"

# Formats that are told by their content come before those told by their name.
_BUILT_IN = (
    "warc.WarcFormat",
    "warc.PageIndexFormat",
    "spreadsheets.format.WorkbookFormat",
    "mediawiki.MediaWikiXmlFormat",
    "wikidata.WikidataJsonFormat",
    "wikidata.WikidataIndentedFormat",
    "jsonl.JsonLinesFormat",
    "rdf.RdfLinesFormat",
    "rdf.RdfFormat",
    "csv.CsvFormat",
    "html.HtmlFormat",
    "plain.TextFormat",
)


def detect_format(name: str, head: bytes, plugins: Sequence[Format] = ()) -> Format | None:
    """`name` is in lower case and has no compression ending. A plug-in can take a built-in format's files."""
    known = chain(plugins, map(_built_in, _BUILT_IN))
    format = next((f for f in known if head and f.matches(name, head)), None)
    if format and format.delimiter and head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise CutOff(f"it is saved as UTF-16, and {format.name} must be UTF-8; save it again as UTF-8")
    return format


@cache
def installed_formats() -> tuple[Format, ...]:
    from importlib.metadata import entry_points  # It is slow to load, and workers never ask.

    formats = []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            kind = entry.load()
        except Exception as error:
            raise FactmillError(f"the format {entry.name} ({entry.value}) does not load: {error}") from None
        formats.append(_validated(kind, entry.value))
    return tuple(formats)


def formats_in(module: ModuleType, where: str) -> list[Format]:
    """Those that a plug-in file defines."""
    return [
        _validated(kind, where)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Format)
        if kind.__module__ == module.__name__ and not kind.__subclasses__()
    ]


def document_kinds(formats: Iterable[Format] = ()) -> list[str]:
    """The kinds that an extractor can accept, given these formats beside the installed ones."""
    added = (kind for format in (*formats, *installed_formats()) for kind in format.kinds)
    return list(dict.fromkeys((*KINDS, *added)))


@cache
def _built_in(name: str) -> Format:
    module, _, attribute = name.rpartition(".")
    format: Format = getattr(import_module(f"factmill.sources.{module}"), attribute)()
    return format


def _validated(kind: type, where: str) -> Format:
    if not (isinstance(kind, type) and issubclass(kind, Format)):
        raise FactmillError(f"{where}: a format must subclass factmill.Format")
    told = kind.endings or kind.matches is not Format.matches
    for is_sound, line in (
        (getattr(kind, "name", ""), 'name = "mine"'),
        (told and isinstance(kind.endings, tuple), 'endings = (".mine",)'),
        (not isinstance(kind.kinds, str), 'kinds = ("text",)'),
    ):
        if not is_sound:
            raise FactmillError(f"{where}: {kind.__name__} needs a line like {line}")
    return kind()
