"""Fit the weights that rank a site's columns, and check them on verticals that were left out of the fit."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from sites_data import NAMES, Case, lacking

from factmill.extractors.sites.candidates import Candidate, shortlist
from factmill.extractors.sites.cleanup import clean
from factmill.extractors.sites.features import features
from factmill.extractors.sites.likeness import Gazetteer, sample
from factmill.extractors.sites.pages import Page, Template
from factmill.extractors.sites.search import Search
from factmill.extractors.sites.seeds import Example as ExamplePage
from factmill.extractors.sites.seeds import Seed, example_seeds, read_gazetteers
from factmill.model.linear import Features
from factmill.model.values import loose_key
from factmill.report.score.sites import answer, key
from factmill.sources.html import html_document

EXAMPLES = 3


class Choice(NamedTuple):
    """One attribute's candidates on one site. The last row stands for abstaining."""

    case: str
    vertical: str
    attribute: str
    variant: str
    rows: list[Features]
    f1: list[float]
    weight: float


def _template(case: Case, names: Sequence[str]) -> Template:
    return Template(
        [Page(name, partial(html_document, name, (case.pages / name).read_bytes())) for name in names]
    )


def choices(case: Case, scratch: Path) -> Iterator[Choice]:
    names = sorted(case.gold)
    for chosen in [names] if len(names) <= 10 else [names[:10], names[:: len(names) // 20]]:
        template, weight = _template(case, chosen), 1.0 if len(names) <= 10 else 0.5
        gold = [case.gold[name] for name in chosen]
        for track, folder in case.gazetteers.items():
            for variant, seeds in _variants(track, _gazetteers(folder), gold):
                searches = {attribute: Search(template, seed) for attribute, seed in seeds.items()}
                for attribute in searches:
                    yield _choice(
                        case, attribute, variant, searches, weight * (1.0 if variant == track else 0.4)
                    )
        examples = [ExamplePage(name, case.gold[name]) for name in chosen[:EXAMPLES]]
        searches = {seed.name: Search(template, seed) for seed in example_seeds(examples, template.pages)}
        yield from (_choice(case, attribute, "examples", searches, weight) for attribute in searches)
    for attribute in sorted(case.gold[names[0]].keys() - {*NAMES, *case.absent}):
        without = lacking(case, attribute, names[:: len(names) // 10], scratch)
        template = _template(without, sorted(without.gold))
        for track, folder in case.gazetteers.items():
            searches = {
                name: Search(template, Seed(name, known)) for name, known in _gazetteers(folder).items()
            }
            if attribute in searches:
                yield _choice(without, attribute, f"{track}, taken out", searches, 1.0)


@cache
def _gazetteers(folder: Path) -> dict[str, Gazetteer]:
    return {name: Gazetteer(known) for name, known in read_gazetteers(folder).items()}


def _variants(
    track: str, lists: dict[str, Gazetteer], gold: list[dict]
) -> Iterator[tuple[str, dict[str, Seed]]]:
    """The lists as they are, with names that say nothing, and short with none of the site's values."""
    yield track, {name: Seed(name, known) for name, known in lists.items()}
    if track == "peer":
        yield "unnamed", {name: Seed("xq", known) for name, known in lists.items()}
        shown = {loose_key(text) for values in gold for texts in values.values() for text in texts}
        rest = {
            name: [t for t in sample(known.values, 80) if loose_key(t) not in shown]
            for name, known in lists.items()
        }
        yield "short", {name: Seed(name, Gazetteer(known[:40])) for name, known in rest.items()}


def _choice(case: Case, attribute: str, variant: str, searches: dict[str, Search], weight: float) -> Choice:
    search = searches[attribute]
    wanted = {a: [set(map(key, case.gold[page.id][a])) for page in search.template.pages] for a in searches}
    candidates, rivals = shortlist(search), [other for other in searches.values() if other is not search]
    is_absent = not any(wanted[attribute])
    if search.seed.exact:
        best = max((candidate.agreement for candidate in candidates), default=0.0)
        candidates, rivals = [candidate for candidate in candidates if candidate.agreement > best - 0.02], []
    elif is_absent:
        # Another attribute would have taken its own column first.
        candidates = [c for c in candidates if all(_f1(c, own) < 0.6 for own in wanted.values())]
    rows = [features(candidate, search, rivals) for candidate in candidates]
    f1 = [_f1(candidate, wanted[attribute]) for candidate in candidates]
    return Choice(case.name, case.vertical, attribute, variant, [*rows, {}], [*f1, float(is_absent)], weight)


def _f1(candidate: Candidate, wanted: list[set[str]]) -> float:
    hits = 0
    for number, texts in candidate.values.items():
        node = next(node for node in candidate.column.cells[number] if clean(candidate.cleanup, node.text))
        hits += not wanted[number].isdisjoint(answer({"value": texts[0], "text": node.text}))
    return 2 * hits / (len(candidate.values) + sum(map(bool, wanted)))
