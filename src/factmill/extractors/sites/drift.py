"""Noticing, over a whole run, that a rule has stopped fitting its site."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from factmill.extractors.sites.reading import PageReading
from factmill.extractors.sites.wrapper import Rule, Site
from factmill.model.context import Context

DOUBTFUL_SHARE = 0.1
USUAL_SHARE = 0.8
"""A rule should find at least this much of what it found when it was learned."""


def note(record: PageReading, context: Context) -> None:
    """Keep what `summarise` needs of one page."""
    rules = {
        r.rule.attribute: (r.values[0].value[:40] if r.values else "", r.fell_back, r.doubt)
        for r in record.readings
    }
    context.note("page", site=record.site.name, fits=record.fits, rules=rules)
    context.count("sites.pages" if record.fits else "sites.pages that no longer fit")
    for reading in record.readings:
        context.count("sites.values", len(reading.values))
        if reading.doubt:
            context.count("sites.values flagged" if reading.values else "sites.values withheld")


def note_stranger(context: Context) -> None:
    """For a page that has none of the wrapper's templates."""
    context.note("page", site="", fits=False, rules={})
    context.count("sites.pages of no known site")


@dataclass
class _RuleTally:
    pages: int = 0
    found: int = 0
    fell_back: int = 0
    doubts: Counter[str] = field(default_factory=Counter)
    distinct: set[str] = field(default_factory=set)
    """Two are enough to know."""
    example: str = ""

    def add(self, document: str, value: str, fell_back: bool, doubt: str) -> None:
        self.pages += 1
        self.found += bool(value)
        self.fell_back += fell_back
        if doubt:
            self.doubts[f"{doubt} ({'flagged' if value else 'withheld'})"] += 1
            self.example = min(self.example or document, document)
        if value and len(self.distinct) < 2:
            self.distinct.add(value)


def summarise(sites: Sequence[Site], notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """A row for each rule that was applied, and a warning for each that is in trouble."""
    tallies: dict[tuple[str, str], _RuleTally] = defaultdict(_RuleTally)
    unfit: Counter[str] = Counter()
    for page in notes:
        unfit[page["site"]] += not page["fits"]
        for attribute, outcome in page["rules"].items():
            tallies[page["site"], attribute].add(page["document"], *outcome)
    rows = [
        _row(site, rule, tallies[site.name, rule.attribute])
        for site in sites
        for rule in site.rules
        if (site.name, rule.attribute) in tallies
    ]
    warnings = [
        f"{row['site']}: the rule for {row['attribute']} may no longer fit: {row['trouble']}"
        for row in rows
        if row["trouble"]
    ]
    warnings += _template_warnings(sites, unfit, {row["site"] for row in rows})
    return {"rules": rows, "warnings": warnings} if rows or warnings else {}


def _row(site: Site, rule: Rule, tally: _RuleTally) -> dict[str, Any]:
    names = {"site": site.name, "attribute": rule.attribute, "property": rule.property}
    names |= {"xpath": rule.xpath, "samples": " | ".join(rule.samples)}
    return {**names, "pages": tally.pages, "found": tally.found, "trouble": _trouble(site, rule, tally)}


def _template_warnings(sites: Sequence[Site], unfit: Counter[str], read: set[str]) -> Iterator[str]:
    for site in sites:
        # A site that was found by itself has other pages too, so only a total loss is news.
        if unfit[site.name] and (site.needs == 1 or site.name not in read):
            names = ", ".join(rule.attribute for rule in site.rules)
            yield (
                f"{site.name}: {unfit[site.name]:,} pages do not have its template, so the rules for {names} "
                "no longer fit and gave nothing there; if the site has changed, learn it again"
            )
    if unfit[""]:
        names = ", ".join(sorted({rule.attribute for site in sites for rule in site.rules}))
        yield f"{unfit['']:,} pages have none of the wrapper's templates, so no rule ({names}) fits them"


def _trouble(site: Site, rule: Rule, tally: _RuleTally) -> str:
    usual = rule.support / site.pages if site.pages and rule.support else 0.0
    of = f"of {tally.pages:,} pages"
    if tally.doubts.total() > DOUBTFUL_SHARE * tally.pages:
        doubt = max(sorted(tally.doubts), key=tally.doubts.__getitem__)
        return f"on {tally.doubts.total():,} {of}, such as {tally.example}, {doubt}"
    if _too_few(site, usual, tally):
        learned = f", against {usual:.0%} when it was learned" if usual else ""
        return f"it found a value on {tally.found:,} {of}{learned}"
    if tally.fell_back > max(tally.found * (1.2 - usual), 0) and usual:
        return f"only a fallback found the value on {tally.fell_back:,} {of}"
    if rule.varies and tally.found >= 5 and len(tally.distinct) == 1:
        return f"it now gives {min(tally.distinct)!r} on every page"
    return ""


def _too_few(site: Site, usual: float, tally: _RuleTally) -> bool:
    if not tally.found:
        return not usual or (1 - usual) ** tally.pages < 0.05
    chance = 2 * math.sqrt(tally.pages * usual * (1 - usual))
    return site.needs == 1 and tally.found < USUAL_SHARE * usual * tally.pages - chance
