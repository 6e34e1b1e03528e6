"""Facts as the tab-separated commands of QuickStatements, the tool that edits Wikidata in batches."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from urllib.parse import unquote

from factmill.kb.records import PropertyInfo
from factmill.model import values
from factmill.model.claim import CONFLICT, NEW, Fact
from factmill.model.errors import UsageError
from factmill.model.iri import host
from factmill.model.period import UNKNOWN_END, is_scope, period
from factmill.model.values.units import UNITS
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, RDFS_SUBCLASS_OF, SCHEMA, SKOS, WD, WDT
from factmill.pipeline.export.content import Export
from factmill.pipeline.export.format import OutputFormat
from factmill.store.files import Location
from factmill.store.output import open_output
from factmill.store.sorting import batched, sorted_distinct

_ENTITY = re.compile(re.escape(WD) + r"([QPL]\d+(?:-[FS]\d+)?)")
_PROPERTY = re.compile(re.escape(WDT) + r"(P\d+)")
_ARTICLE = re.compile(r"http://(?:([a-z\-]+)\.)?dbpedia\.org/resource/(.+)")
_COMMONS_FILE = re.compile(r"https?://commons\.wikimedia\.org/wiki/Special:FilePath/(.+)")
_POINT = re.compile(r"(-?\d+)(?:-(\d\d))?(?:-(\d\d))?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_SAME_AS = {RDF_TYPE: "P31", RDFS_SUBCLASS_OF: "P279"}
_TERMS = {RDFS_LABEL: "L", SKOS + "altLabel": "A", SCHEMA + "description": "D"}
_TIME_QUALIFIERS = ("P585", "P580", "P582")
_NEW = "LAST"
_DAY = 11


class _Unwritable(Exception):
    """Its message is the reason, as it follows `Facts left out (12):`."""


class QuickStatementsFormat(OutputFormat):
    endings = (".qs",)
    unit = "commands"

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        if export.claims or export.with_kb:
            raise UsageError("QuickStatements are edits to make: drop --claims and --with-kb, and pass --new")
        count = 0
        with open_output(output) as write:
            for batch in batched(sorted_distinct(_Commands(export).ranked()), 10_000):
                write("".join(f"{command}\n" for _, _, command in batch).encode())
                count += len(batch)
        return count


class _Commands:
    def __init__(self, export: Export) -> None:
        self._export = export
        self._urls = {info.key: (info.url, info.graph, info.lang) for info in export.documents()}
        self._property = cache(self._look_up)
        said: dict[str, set[str]] = defaultdict(set)
        for fact in export.facts():
            if not _ENTITY.fullmatch(fact.subject):
                said[fact.subject].add(self._part_of_new_item(fact))
        self._subjects = set(said)
        self._created = {subject for subject, parts in said.items() if {"label", "type"} <= parts}

    def ranked(self) -> Iterator[tuple[str, int, str]]:
        """Sorted, all commands that say LAST follow the CREATE of their item."""
        for item in self._created:
            yield item, 0, "CREATE"
            if article := _ARTICLE.fullmatch(item):
                title = _quoted(unquote(article[2]).replace("_", " "))
                yield item, 2, f"{_NEW}\tS{(article[1] or 'en').replace('-', '_')}wiki\t{title}"
        for fact in self._export.facts():
            try:
                yield self._command(fact)
            except _Unwritable as reason:
                self._export.left_out[str(reason)] += 1

    def _part_of_new_item(self, fact: Fact) -> str:
        if fact.status != NEW or fact.node:
            return ""
        is_type = fact.predicate in (RDF_TYPE, WDT + "P31") and _ENTITY.fullmatch(fact.object)
        return "type" if is_type else "label" if fact.predicate == RDFS_LABEL else ""

    def _command(self, fact: Fact) -> tuple[str, int, str]:
        if fact.status == CONFLICT:
            raise _Unwritable("they contradict the knowledge base, which a person should settle")
        known = _ENTITY.fullmatch(fact.subject)
        if not known and fact.subject not in self._created:
            raise _Unwritable(
                "their subject is no Wikidata item, nor a new entity with a label and a Wikidata class"
            )
        subject, block = (known[1], "") if known else (_NEW, fact.subject)
        if fact.predicate in _TERMS and fact.datatype:
            key = _TERMS[fact.predicate] + self._language(fact)
            return block, 1, "\t".join((subject, key, _quoted(fact.object)))
        direct = _PROPERTY.fullmatch(fact.predicate)
        if not (name := direct[1] if direct else _SAME_AS.get(fact.predicate)):
            raise _Unwritable("their property is not one of Wikidata's")
        if not fact.datatype and fact.object in self._created:
            if block and block != fact.object:
                raise _Unwritable("they link two new items, and a command can name only the last one made")
            block, value = fact.object, _NEW
        else:
            value = self._value(fact, self._property(WDT + name))
        cells = (subject, name, value, *_qualifiers(fact.scope), *self._reference(fact))
        return block, 3 if subject == _NEW else 4, "\t".join(cells)

    def _look_up(self, iri: str) -> PropertyInfo | None:
        info = self._export.kb.properties([iri]).get(iri) if self._export.kb else None
        return info if info and info.facts else None

    def _language(self, fact: Fact) -> str:
        """Of a name: its own, its page's, that of the knowledge base's names, or else "many languages"."""
        pages = (self._urls[claim.document][2] for claim in fact.supporters if claim.document in self._urls)
        usual = self._property(RDFS_LABEL)
        return fact.language or next(pages, "").partition("-")[0] or (usual and usual.language) or "mul"

    def _value(self, fact: Fact, info: PropertyInfo | None) -> str:
        if info and fact.datatype and info.takes_entities:
            raise _Unwritable("their value is text or a number where the property takes an item")
        match values.value_of(fact):
            case values.Resource(iri):
                return self._resource(iri)
            case values.Number(amount, unit):
                return _plain(amount) + (_unit(unit) if unit else "")
            case values.Date() as date:
                return _time(date.year, date.month, date.day, fact.precision)
            case values.Point(latitude, longitude) if "<" not in fact.object:
                return f"@{_plain(Decimal(str(latitude)))}/{_plain(Decimal(str(longitude)))}"
            case values.Text(text, language) if not (info and values.kind_of(info.datatype)):
                if info:
                    language = info.language and (language or info.language)
                return f"{language}:{_quoted(text)}" if language else _quoted(text)
        raise _Unwritable("their value is not of a kind that the property takes")

    def _resource(self, iri: str) -> str:
        if entity := _ENTITY.fullmatch(iri):
            return entity[1]
        if file := _COMMONS_FILE.fullmatch(iri):
            return _quoted(unquote(file[1]))
        own = iri in self._subjects or iri.startswith((self._export.base, "_:")) or _ARTICLE.fullmatch(iri)
        if own:
            raise _Unwritable("their value is an entity that Wikidata does not have")
        return _quoted(iri)

    def _reference(self, fact: Fact) -> tuple[str, ...]:
        """The page of its best supporter that has an address."""
        for claim in fact.supporters:
            url, graph, _ = self._urls.get(claim.document, ("", "", ""))
            address = url if claim.graph == graph else claim.graph
            minted = not url and address.startswith(self._export.base)
            if address.startswith(("http://", "https://")) and host(address) != "wikidata.org" and not minted:
                return "S854", _quoted(address)
        return ()


def _qualifiers(scope: str) -> Iterator[str]:
    if not is_scope(scope):
        raise _Unwritable("their time is not a date")
    for name, time in zip(_TIME_QUALIFIERS, period(scope), strict=True):
        if point := _POINT.fullmatch(time):
            month, day = (int(part) if part else None for part in point.groups()[1:])
            yield from (name, _time(int(point[1]), month, day))
    if scope.endswith(UNKNOWN_END):
        yield from (_TIME_QUALIFIERS[-1], "somevalue")


def _time(year: int, month: int | None, day: int | None, precision: int | None = None) -> str:
    """Wikidata has no year 0: its -1 is 1 BC."""
    shown = min(9 + (month is not None) + (day is not None), _DAY if precision is None else precision)
    signed = f"+{year:04}" if year > 0 else f"-{1 - year:04}"
    return f"{signed}-{month or 0:02}-{day or 0:02}T00:00:00Z/{shown}"


def _plain(amount: Decimal) -> str:
    return f"{amount:f}"


@cache
def _unit(iri: str) -> str:
    spellings = [iri, *(name for name, unit in UNITS.items() if unit == UNITS.get(iri))]
    if item := next(filter(None, map(_ENTITY.fullmatch, spellings)), None):
        return "U" + item[1][1:]
    raise _Unwritable("their unit has no known Wikidata item")


def _quoted(text: str) -> str:
    """The format has no escapes. Inner quotes do no harm, but a tab or a line break would start a command."""
    return '"' + _CONTROL.sub(" ", text).strip() + '"'
