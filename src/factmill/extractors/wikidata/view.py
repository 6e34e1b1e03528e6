"""What every profile needs while it converts one entity: the filters, the datatypes and the counters."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from factmill.extractors.wikidata.objects import DATATYPES
from factmill.extractors.wikidata.wikis import WikiSite, site
from factmill.model.context import Context
from factmill.model.errors import Reject
from factmill.wikibase.entities import Item, LanguageText, Sitelink, Snak, Statement, StatementHolder
from factmill.wikibase.values import MonolingualText

UNSTATED = "wikidata.values of unknown datatype (none stated)"
_PROPERTY = re.compile("P[0-9]+")
_MOST_PROPERTIES = 1 << 15
_known_properties: set[str] = set()


class EntityView:
    """The parts of entities that the user asked for. An empty filter lets everything through."""

    def __init__(
        self,
        datasets: Collection[str],
        languages: Collection[str],
        properties: Collection[str],
        datatypes: Mapping[str, str],
        context: Context,
        written: str,
    ) -> None:
        self.written = written
        """The day of the entity's revision, or empty. It stands in for today, so that runs repeat."""
        self.datasets = datasets
        self.context = context
        self.languages = languages
        self._properties = properties
        self._datatypes = datatypes

    def terms(self, terms: Collection[LanguageText]) -> Collection[LanguageText]:
        return [t for t in terms if t.language in self.languages] if self.languages else terms

    def sitelinks(self, item: Item) -> Iterator[tuple[WikiSite, Sitelink]]:
        for site_id, link in item.sitelinks.items():
            wiki = site(site_id)
            if wiki is None:
                self.context.count("wikidata.sitelinks to unknown sites")
            elif not self.languages or wiki.code in self.languages or wiki.tag.lower() in self.languages:
                yield wiki, link

    def statements(self, subject: StatementHolder) -> Iterable[tuple[str, list[Statement]]]:
        """By property. Ranks are to be compared among all of them, so a profile asks `shows` afterwards."""
        if self._properties:
            return [(key, subject.statements(key)) for key in sorted(self._properties)]
        if not _are_properties(subject.claims):
            raise Reject("a key of its claims is not a property id")
        return subject.claims.items()

    def snaks(self, snaks: dict[str, list[Snak]]) -> list[tuple[str, Snak]]:
        """Of qualifiers or a reference, each with its property."""
        if not _are_properties(snaks):
            raise Reject("a key of a qualifier or reference is not a property id")
        pairs = [(key, snak) for key, group in snaks.items() for snak in group]
        return [pair for pair in pairs if self.shows(pair[1])] if self.languages else pairs

    def shows(self, snak: Snak) -> bool:
        """False for monolingual text in a language that was not asked for."""
        if not self.languages:
            return True
        return not isinstance(snak.value, MonolingualText) or snak.value.language in self.languages

    def count_identifiers(self, snaks: list[tuple[str, Snak]]) -> int:
        """How many are external ids.

        In JSON, only a deleted property lacks its datatype, and Wikibase does not count it. In XML all
        do, and 19 in 20 string properties are identifiers, so one that is not known is taken for one.
        """
        unknown = "" if any(snak.datatype for _, snak in snaks) else "external-id"
        datatypes = [
            snak.datatype or self._datatypes.get(key) or (unknown if isinstance(snak.value, str) else "")
            for key, snak in snaks
        ]
        return datatypes.count("external-id")

    def datatype(self, property_id: str, snak: Snak) -> str:
        """The datatype of a snak that is about to be written. One that is not known is counted."""
        datatype = snak.datatype or self._datatypes.get(property_id, "")
        if datatype not in DATATYPES:
            self.context.count(
                f"wikidata.values of unknown datatype {datatype[:40]}" if datatype else UNSTATED
            )
        return datatype


def _are_properties(keys: Collection[str]) -> bool:
    if _known_properties.issuperset(keys):
        return True
    if not all(map(_PROPERTY.fullmatch, keys)):
        return False
    if len(_known_properties) < _MOST_PROPERTIES:
        _known_properties.update(keys)
    return True
