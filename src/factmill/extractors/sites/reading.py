"""Applying a wrapper to a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from turbohtml import Element, Text, XPathString

from factmill.extractors.sites import kinds, templates
from factmill.extractors.sites.cleanup import clean
from factmill.extractors.sites.nodes import collapse, is_read
from factmill.extractors.sites.wrapper import Looks, Path, Rule, Site, compiled
from factmill.model.document import Document
from factmill.model.errors import FactmillError
from factmill.model.values.names import says_there_are_more
from factmill.pages.styles import page_styles
from factmill.pages.text import page_text

FITS = 0.6
"""A page with this share of a site's marks is one of its pages."""
MAY_FIT = 0.15
"""With this share, or on the same domain, it is one if most of the rules find their values."""
DOUBTED = 0.5
"""What a flag does to a value's confidence."""

_MOST_TRIED = 3
_UNREAD = ("script", "style")


class PageValue(NamedTuple):
    value: str
    text: str
    """The whole node."""
    xpath: str
    element: Element | None


@dataclass
class RuleReading:
    """What one rule made of one page."""

    rule: Rule
    values: list[PageValue] = field(default_factory=list)
    confidence: float = 0.0
    fell_back: bool = False
    doubt: str = ""
    """Why its values may be wrong. If there are none, why they were withheld."""


class PageReading(NamedTuple):
    site: Site
    readings: list[RuleReading]
    fits: bool
    """False for a page that seems to be of this site but no longer has its template."""

    @property
    def values(self) -> dict[str, list[PageValue]]:
        return {reading.rule.attribute: reading.values for reading in self.readings if reading.values}


def looks(text: str) -> Looks:
    digits, letters = any(map(str.isdigit, text)), any(map(str.isalpha, text))
    return "mixed" if digits and letters else "digits" if digits else "words"


class SiteIndex:
    """A wrapper's sites, so that a page is compared with few of them however many there are."""

    def __init__(self, sites: Sequence[Site]) -> None:
        self._count = len(sites)
        self._unbound = [site for site in sites if not site.own_domain_only]
        self._by_domain: dict[str, list[Site]] = {}
        by_marks: dict[tuple[str, ...], list[Site]] = {}
        for site in sites:
            self._by_domain.setdefault(site.domain, []).append(site)
            if not site.own_domain_only:
                by_marks.setdefault(tuple(site.marks), []).append(site)
        self._for_others = [site for alike in by_marks.values() for site in alike[:_MOST_TRIED]]

    def bearing_on(self, domain: str) -> list[Site]:
        """All that may read a page of this domain."""
        return [*(site for site in self._by_domain.get(domain, ()) if site.own_domain_only), *self._unbound]

    def read(self, document: Document) -> PageReading | None:
        """With the site whose template the page has, one of its own domain if it can be."""
        domain = templates.site_of(document)
        own = _ranked(self._by_domain.get(domain, ()), document)
        if record := _read_if_fitting(own, document):
            return record
        others = _ranked([site for site in self._for_others if site.domain != domain], document)
        if record := _read_if_fitting(others, document):
            return record
        near = [site for share, site in own if site.rules]
        near += [site for share, site in others if site.rules and share >= MAY_FIT]
        if not near:
            return None
        record = read_with(near[0], document)
        sound = [reading for reading in record.readings if reading.values and not reading.doubt]
        if len(sound) > max(len(near[0].rules) / 2, 1):
            return record
        return PageReading(near[0], [], fits=False) if near[0].domain == domain or self._count == 1 else None


def _ranked(sites: Sequence[Site], document: Document) -> list[tuple[float, Site]]:
    """Each with the share of its marks that the page has, the highest first."""
    page = templates.marks_among({mark for site in sites for mark in site.marks}, document.tree)
    return sorted(((share_of_marks(site, page), site) for site in sites), key=lambda pair: -pair[0])


def _read_if_fitting(ranked: Sequence[tuple[float, Site]], document: Document) -> PageReading | None:
    """Of the sites whose marks fit equally well, the one that finds most."""
    best = [site for share, site in ranked[:_MOST_TRIED] if share == ranked[0][0] >= FITS]
    return max(
        (read_with(site, document) for site in best), key=lambda record: len(record.values), default=None
    )


def share_of_marks(site: Site, page: frozenset[str]) -> float:
    return len(page.intersection(site.marks)) / len(site.marks) if site.marks else 1.0


def read_with(site: Site, document: Document) -> PageReading:
    readings = [read_rule(rule, document) for rule in site.rules]
    if sum(bool(reading.values) for reading in readings) < site.needs:
        readings = [
            RuleReading(reading.rule, doubt="" if reading.values else reading.doubt) for reading in readings
        ]
    return PageReading(site, readings, fits=True)


def read_rule(rule: Rule, document: Document) -> RuleReading:
    withheld = ""
    paths: tuple[Rule | Path, ...] = (rule, *rule.fallback)
    for path in paths:
        found = select(path, document, shown=rule.shown)
        found = (_items(found) if rule.shown else found)[: None if rule.many else 1]
        fitting = [each for each in found if not rule.kind or kinds.find(rule.kind, each.value)]
        if found and not fitting:
            withheld = withheld or f"it found a value that is no {rule.kind}"
        if not fitting:
            continue
        odd = bool(rule.looks) and looks(fitting[0].value) != rule.looks
        moved = bool(path.check) and not compiled(path.check)(document.tree)
        if odd and (moved or path is not rule):
            withheld = withheld or "the layout has changed, and the value looks wrong"
            continue
        doubt = "the layout around it has changed" * moved or "the value looks unlike the samples" * odd
        return RuleReading(
            rule, fitting, path.confidence * (DOUBTED if doubt else 1), path is not rule, doubt
        )
    return RuleReading(rule, doubt=withheld)


def _items(found: list[PageValue]) -> list[PageValue]:
    """A link such as "and 2 more" ends a list, and is built like its items."""
    return found[:1] + [each for each in found[1:] if not says_there_are_more(each.value)]


def select(path: Path | Rule, document: Document, *, shown: bool) -> list[PageValue]:
    """The distinct values that one XPath and its clean-up give, in the page's order."""
    found: dict[str, PageValue] = {}
    for text, element, step in matches(path.xpath, document, shown=shown):
        for value in clean(path.clean, text):
            if value not in found:
                found[value] = PageValue(
                    value, text, element.xpath_path() + step if element else path.xpath, element
                )
    return list(found.values())


def matches(
    xpath: str, document: Document, *, shown: bool = False
) -> Iterator[tuple[str, Element | None, str]]:
    """Each match's text, its element, and the step from there to it."""
    try:
        result = compiled(xpath)(document.tree)
    except (ValueError, TypeError) as error:
        raise FactmillError(
            f"the wrapper's XPath {xpath!r} cannot be evaluated ({error}): correct it"
        ) from None
    for item in result if isinstance(result, list) else [result]:
        if isinstance(item, Element):
            if not shown or _is_shown(item, document):
                yield collapse(page_text(document).shown(item).value), item, ""
        elif not isinstance(item, XPathString):
            yield collapse(f"{item:g}" if isinstance(item, float) else str(item)), None, ""
        elif (text := collapse(item)) and (parent := item.getparent()).tag not in _UNREAD:
            is_wanted = not shown or item.attrname or _is_shown(parent, document)
            if is_wanted:
                yield text, parent, _step(parent, item, item.attrname)


def _is_shown(element: Element, document: Document) -> bool:
    styles = page_styles(document)
    return all(is_read(own, styles) for own in (element, *element.ancestors) if isinstance(own, Element))


def _step(element: Element, text: str, attribute: str | None) -> str:
    if attribute:
        return f"/@{attribute}"
    texts = [child.data for child in element.children if isinstance(child, Text)]
    return f"/text()[{texts.index(text) + 1}]"
