"""The sure values that each site gave, as seeds for the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from factmill.extractors.sites import kinds
from factmill.extractors.sites.agreement import plain
from factmill.extractors.sites.entities import headlines
from factmill.extractors.sites.likeness import Gazetteer
from factmill.extractors.sites.pages import SamplePage, Template
from factmill.extractors.sites.reading import read_with
from factmill.extractors.sites.seeds import Seed
from factmill.extractors.sites.wrapper import Rule, Site
from factmill.model.values import Text, Value, loose_key, parse

SURE = 0.7
MOST_SITES = 50
"""Later sites are still seeded, but seed no others."""

Entry = dict[str, list[str]]


@dataclass
class Pool:
    sites: list[tuple[Site, list[Entry]]] = field(default_factory=list)

    def add(self, site: Site, pages: Sequence[SamplePage]) -> None:
        self.sites = self.without(site).sites
        sure = replace(
            site, rules=[r for r in site.rules if r.confidence >= SURE or r.attribute == site.subject]
        )
        if sure.rules and len(self.sites) < MOST_SITES:
            records = (read_with(sure, page.parse()).readings for page in pages)
            entries = [
                {r.rule.attribute: [f.value for f in r.values] for r in each if r.values and not r.doubt}
                for each in records
            ]
            self.sites.append((sure, entries))

    def without(self, site: Site) -> "Pool":
        return Pool([pair for pair in self.sites if (pair[0].name, pair[0].marks) != (site.name, site.marks)])

    @property
    def _rules(self) -> list[Rule]:
        return [rule for site, _ in self.sites for rule in site.rules]

    @property
    def attributes(self) -> set[str]:
        return {rule.attribute for rule in self._rules}

    @property
    def properties(self) -> dict[str, str]:
        return {rule.attribute: rule.property for rule in reversed(self._rules)}

    @property
    def class_name(self) -> str:
        classes = Counter(site.class_ for site, _ in self.sites)
        return max(sorted(classes), key=classes.__getitem__, default="")

    def enrich(
        self, seeds: list[Seed], template: Template, wanted: Sequence[str], class_name: str
    ) -> list[Seed]:
        """These seeds with the other sites' values, and new ones for the wanted attributes, or for all."""
        akin = Pool([pair for pair in self.sites if wanted or class_name in ("", pair[0].class_)])
        matched = {
            number: entry for number, page in enumerate(template.pages) if (entry := akin._same_entity(page))
        }
        enriched = {seed.name: seed for seed in seeds}
        for name in sorted(akin.attributes.intersection(wanted or akin.attributes)):
            seed = enriched.get(name) or Seed(name, Gazetteer(()))
            if not seed.exact and not seed.must_agree:
                texts = [
                    text for _, entries in akin.sites for entry in entries for text in entry.get(name, ())
                ]
                labels = sorted(
                    {plain(rule.label) for rule in akin._rules if rule.attribute == name and rule.label}
                )
                expected = {
                    n: tuple(map(_value, entry[name])) for n, entry in matched.items() if name in entry
                }
                enriched[name] = Seed(
                    name, Gazetteer([*seed.gazetteer.values, *texts]), (*seed.labels, *labels), expected
                )
        return list(enriched.values())

    @cached_property
    def _index(self) -> dict[str, Entry]:
        """Each entry under its name and its keys."""
        return {
            loose_key(entry[rule.attribute][0]): entry
            for site, entries in self.sites
            for rule in site.rules
            if rule.key or rule.attribute == site.subject
            for entry in entries
            if rule.attribute in entry
        }

    def _same_entity(self, page: SamplePage) -> Entry | None:
        codes = {loose_key(code) for node in page.nodes for code in kinds.find("isbn", node.text)}
        names = [*(codes if len(codes) == 1 else ()), *map(loose_key, headlines(page.document))]
        return next((self._index[name] for name in names if name in self._index), None)

    def with_keys(self, site: Site) -> Site:
        """A code that differs on each page, and that another site gives too, is a key."""
        return replace(site, rules=[replace(rule, key=rule.key or self._is_key(rule)) for rule in site.rules])

    def _is_key(self, rule: Rule) -> bool:
        columns = [
            [loose_key(e[rule.attribute][0]) for e in entries if rule.attribute in e]
            for _, entries in self.sites
        ]
        codes = [code for column in columns for code in column]
        return (
            not rule.kind
            and rule.datatype == "xsd:string"
            and not any(" " in sample for sample in rule.samples)
            and all(len(code) >= 8 and any(map(str.isdigit, code)) for code in codes)
            and all(len(set(column)) == len(column) for column in columns)
            and len(codes) - len(set(codes)) > 1
        )


def _value(text: str) -> Value:
    """A date as a date, since the next site will write it in another way."""
    date = parse(text, kind="date") if kinds.kind_of(text) == "date" else None
    return date or Text(text)
