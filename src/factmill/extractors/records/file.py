"""`learned/records.toml`: what the fields of each site's records mean."""

import msgspec
import tomli_w
from msgspec import Struct, field

from factmill.matching.mapping import GroupMapping
from factmill.model.errors import FactmillError
from factmill.model.iri import expand
from factmill.store.toml import parse_toml, place

FORMAT_VERSION = 1
KEY_VALUE, LIST, LISTING, MARKUP = KINDS = ("key-value", "list", "listing", "markup")

_PLAIN: list[object] = [[], {}, (), (0, 0), {"factor": 1.0}]
"""Defaults, which are left out."""
_PREFACE = """\
# What the fields of each site's records mean. Change a `property`, delete a [[site.group.field]],
# or add one with just `field` and `property`. `first` and `later` count the values that the
# knowledge base confirmed, and those that it could judge.
"""


class PageTemplate(Struct, kw_only=True, forbid_unknown_fields=True):
    """What the key-value blocks of a class's pages look like, by which a page on a new entity is known."""

    class_iri: str = field(name="class")
    pages: int
    likeness: float
    """That of a typical one of those pages."""
    fields: dict[str, float]
    """The usual ones, each with the share of the pages that have it."""


class LinkedPage(Struct, forbid_unknown_fields=True):
    entity: str
    class_iri: str = field(default="", name="class")


class SiteLesson(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    """The host of its pages, or else the name of their source."""
    learned_from: str = ""
    groups: list[GroupMapping] = field(default_factory=list, name="group")
    templates: list[PageTemplate] = field(default_factory=list, name="template")
    subjects: dict[str, LinkedPage] = {}
    """By address, the entities of pages that only a listing's link identifies."""


class RecordsFile(Struct, forbid_unknown_fields=True):
    format: int = FORMAT_VERSION
    sites: list[SiteLesson] = field(default_factory=list, name="site")


def records_text(sites: list[SiteLesson]) -> str:
    plain = msgspec.to_builtins(RecordsFile(sites=sites))
    return _PREFACE + "".join(_tables(plain, ()))


def _tables(table: dict[str, object], path: tuple[str, ...]) -> list[str]:
    """Each list of tables in the long form, and everything else on one line, so that entries stand apart."""
    keyed = {k: v for k, v in table.items() if k == "subjects" and isinstance(v, dict) and v}
    table = {key: value for key, value in table.items() if key not in keyed}
    nested = {k: v for k, v in table.items() if isinstance(v, list) and v and isinstance(v[0], dict)}
    parts = [
        f"{key} = {_inline(value)}\n"
        for key, value in table.items()
        if key not in nested and value not in _PLAIN
    ]
    for key, by_name in keyed.items():
        parts += [
            f"\n[{'.'.join((*path, key))}]\n",
            *(f"{_inline(k)} = {_inline(v)}\n" for k, v in by_name.items()),
        ]
    for key, entries in nested.items():
        for entry in entries:
            parts += [f"\n[[{'.'.join((*path, key))}]]\n", *_tables(entry, (*path, key))]
    return parts


def _inline(value: object) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if key.isascii() and key.isidentifier() else _inline(key)} = {_inline(inner)}"
            for key, inner in value.items()
        )
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def parse_records(text: str, name: str) -> list[SiteLesson]:
    """With prefixed names, which a person may write, as whole IRIs."""
    sites = parse_toml(text, RecordsFile, name, FORMAT_VERSION).sites

    def whole(written: str) -> str:
        try:
            return written and expand(written)
        except ValueError as error:
            raise FactmillError(f"{place(name, text, written)}: {error}") from None

    for group in (group for site in sites for group in site.groups):
        if group.kind not in KINDS:
            raise FactmillError(
                f"{place(name, text, group.kind)}: a group's kind is one of {', '.join(KINDS)}"
            )
        group.class_iri = whole(group.class_iri)
        group.fields = [mapping for mapping in group.fields if mapping.property]
        for mapping in group.fields:
            mapping.property = whole(mapping.property)
    return sites
