"""The `records` extractor: it learns what each site's fields mean, and then reads them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar

import msgspec

from factmill.extractors.base import Environment, Learner, Observed, Settings
from factmill.extractors.records.file import SiteLesson, parse_records, records_text
from factmill.extractors.records.learning import learn_sites
from factmill.extractors.records.observing import Observation, observations, promising_sites, site_samples
from factmill.extractors.records.reading import RECORDS, PageReader
from factmill.matching import unmatched
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import FactmillError
from factmill.model.iri import compact
from factmill.pages.markup.claims import DATASETS, FURNITURE

_LISTED = 200


class RecordsSettings(Settings, kw_only=True):
    adopt: unmatched.Adopted = ()
    """The labels of fields to keep as new properties of the KB's entities."""


class RecordsExtractor(Learner):
    """Infoboxes, lists under headings, listings and markup, in the terms of the knowledge base."""

    name = "records"
    accepts = ("html",)
    datasets = (RECORDS, *DATASETS)
    evidence = (FURNITURE,)
    calibrated = (RECORDS,)
    report_title = "Infoboxes, lists, listings and markup"
    report_tables: ClassVar = {
        "unmatched": unmatched.REPORT_TABLE,
        "fields": (
            "What the fields mean",
            "The best confirmed come first. To change one, edit learned/records.toml.",
        ),
    }
    settings_type = RecordsSettings
    settings: RecordsSettings

    def __init__(self, settings: Any = None, environment: Environment | None = None) -> None:
        super().__init__(settings, environment)
        self._adopted = unmatched.adopted_properties(self.settings.adopt, self.environment.base)
        self._sites: dict[str, SiteLesson] = {}

    def fits(self) -> bool:
        return self.environment.kb is not None

    def observe(self, document: Document, context: Context) -> Iterable[Observation]:
        return observations(document, self.environment.kb) if self.environment.kb else ()

    @classmethod
    def learn(cls, observed: Sequence[Observed], previous: str | None) -> str:
        environment = observed[0].extractor.environment
        if environment.kb is None:
            raise FactmillError('the records extractor needs a knowledge base: add kb = "…" to the project')

        def items() -> Iterator[Any]:
            return chain.from_iterable(each.observations() for each in observed)

        earlier = parse_records(previous, "the last run's records.toml") if previous else []
        samples = site_samples(items(), promising_sites(items()))
        return records_text(learn_sites(environment.kb, environment.base, samples, earlier))

    def use(self, learned: str, name: str) -> None:
        self._sites = {site.name: site for site in parse_records(learned, name)}

    def learned_for(self, source: str) -> str:
        site = self._sites.get(source)
        return repr(msgspec.structs.replace(site, learned_from="")) if site else ""

    def extract(self, document: Document, context: Context) -> Iterable[Claim]:
        kb, site = self.environment.kb, self._sites.get(document.source) or SiteLesson(document.source)
        return (
            PageReader(kb, self.environment.base, self._adopted, site, document, context).claims()
            if kb
            else ()
        )

    def summarise(self, notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        fields = unmatched.UnmatchedFields()
        for note in notes:
            fields.take(note)
        section: dict[str, Any] = {"unmatched": fields.commonest(), "fields": self._meanings()}
        if section["unmatched"] and not section["fields"]:
            labels = ", ".join(repr(entry["field"]) for entry in section["unmatched"][:3])
            section["advice"] = [
                f"Pages are about known entities, but no field ({labels}, …) matches a property: give the "
                'properties labels like those, or keep a field as it is with adopt = ["…"].'
            ]
        return {key: value for key, value in section.items() if value}

    def _meanings(self) -> list[dict[str, Any]]:
        entries = [
            (site, group, one)
            for site in self._sites.values()
            for group in site.groups
            for one in group.fields
        ]
        entries.sort(key=lambda entry: -entry[2].first[0])
        return [
            {
                "site": site.name,
                "kind": group.kind,
                "class": compact(group.class_iri),
                "field": one.field,
                "property": compact(one.property) + " (of each item)" * one.inverse,
                "probability": one.probability,
                "confirmed": one.first[0] + one.later[0],
                "judged": one.first[1] + one.later[1],
            }
            for site, group, one in entries[:_LISTED]
        ]
