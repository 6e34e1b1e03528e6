"""A bounded sample of each site's pages, which does not depend on their order."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import turbohtml

from factmill.extractors.sites import templates
from factmill.extractors.sites.pages import SamplePage
from factmill.extractors.sites.reading import FITS, share_of_marks
from factmill.extractors.sites.wrapper import Site
from factmill.model.document import Document

SITE_PAGES = 200
TEMPLATE_PAGES = 40
TEMPLATE_TEXTS = 16_000
"""Long pages are learned from in smaller numbers."""
FEWEST_PAGES = 6
HELD_PAGES = 2000
"""How many compressed pages are in memory at once."""


class PageObservation(NamedTuple):
    """Observations sort into the order in which they are sampled."""

    unseeded: bool
    """False for an example page, or one about a known entity."""
    digest: str
    id: str
    site: str
    url: str
    title: str
    lang: str
    markup: bytes

    def parse(self) -> Document:
        tree = turbohtml.parse(zlib.decompress(self.markup).decode(), positions=False)
        return Document("html", self.id, tree, url=self.url, title=self.title, lang=self.lang)


def observation(document: Document, *, seeded: bool) -> PageObservation:
    markup = zlib.compress(document.tree.html.encode("utf-8", "replace"), 1)
    site = templates.site_of(document)
    return PageObservation(
        not seeded, document.digest, document.id, site, document.url, document.title, document.lang, markup
    )


class TemplateSample(NamedTuple):
    """The sample of one template."""

    site: str
    pages: list[SamplePage]
    marks: list[str]
    lang: str
    url: str

    @property
    def for_learning(self) -> list[SamplePage]:
        budget, kept = TEMPLATE_TEXTS, []
        for page in self.pages[:TEMPLATE_PAGES]:
            kept.append(page)
            if (budget := budget - len(page.nodes)) < 0 and len(kept) >= FEWEST_PAGES:
                break
        return kept

    def fits(self, site: Site) -> bool:
        """Whether a site that was learned before has this template."""
        sample = (templates.marks(page.tree) for page in self.pages[:FEWEST_PAGES])
        return site.domain == self.site and share_of_marks(site, templates.core(list(sample))) >= FITS


def site_samples(stream: Callable[[], Iterable[Any]], *, pool: bool) -> Iterator[list[PageObservation]]:
    """With `pool`, the pages that are alone in their folder or domain make one more sample together."""
    sizes = Counter(PageObservation(*item).site for item in stream())
    pooled = min((site for site, size in sizes.items() if size == 1), default="") if pool else ""
    sites = iter(sorted(site for site, size in sizes.items() if size > 1 or (pool and site == pooled)))
    while batch := _batch(sites, sizes):
        samples: dict[str, list[PageObservation]] = defaultdict(list)
        for seen in (PageObservation(*item) for item in stream()):
            if (site := pooled if pool and sizes[seen.site] == 1 else seen.site) in batch:
                samples[site].append(seen)
                if len(samples[site]) > 2 * SITE_PAGES:
                    samples[site] = _first(samples[site])
        yield from (_first(samples[site]) for site in sorted(samples))


def _batch(sites: Iterator[str], sizes: Counter[str]) -> set[str]:
    batch, held = set(), 0
    while held < HELD_PAGES and (site := next(sites, None)) is not None:
        batch.add(site)
        held += min(sizes[site], 2 * SITE_PAGES)
    return batch


def _first(seen: Sequence[PageObservation]) -> list[PageObservation]:
    """Copies of a page count once."""
    distinct = {each.digest: each for each in sorted(seen, reverse=True)}
    return heapq.nsmallest(SITE_PAGES, distinct.values())


def groups(sample: Sequence[PageObservation]) -> Iterator[TemplateSample]:
    """The templates that two pages or more of a site's sample share, the commonest first."""
    marks = [templates.marks(seen.parse().tree) for seen in sample]
    for members in islice(templates.clusters(marks), 20):
        others = [each for number, each in enumerate(marks) if number not in members]
        telling = templates.telling_marks([marks[number] for number in members], others)
        if len(members) > 1 and telling:
            first = sample[members[0]]
            pages = [SamplePage(sample[number].id, sample[number].parse) for number in members]
            yield TemplateSample(first.site, pages, telling, first.lang, first.url)
