"""Fit the weights that rank a site's columns, and check them on verticals that were left out of the fit."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import harness
from sites_data import NAMES, Case, foreign_lists, lacking, unpack

from factmill.extractors.sites.candidates import ColumnOffer, overlap, shortlist
from factmill.extractors.sites.cleanup import clean
from factmill.extractors.sites.features import features
from factmill.extractors.sites.induction import ALTERNATIVES, SAME_VALUES
from factmill.extractors.sites.likeness import Gazetteer, sample
from factmill.extractors.sites.pages import SamplePage, Template
from factmill.extractors.sites.ranking import RankingWeights, probabilities
from factmill.extractors.sites.search import Search
from factmill.extractors.sites.seeds import ExamplePage, Seed, example_seeds, read_gazetteers
from factmill.model.linear import FORMAT_VERSION, Example, Features, Model, fit, log_odds
from factmill.model.values import loose_key
from factmill.report.score.sites import answer, key
from factmill.sources.html import html_document
from factmill.store.toml import parse_toml

EXAMPLES = 3
PRIOR = Path(__file__).with_name("sites_prior.toml")
PULL = 3.0
INTERCEPTS = ("always", "no_attribute_is_named")
PREFACE = "Fitted by benchmarks/sites_weights.py. The features are explained in features.py and pages.py."


class Choice(NamedTuple):
    """One attribute's candidates on one site. The last row stands for abstaining."""

    case: str
    vertical: str
    attribute: str
    variant: str
    rows: list[Features]
    f1: list[float]
    weight: float
    firsts: list[dict[int, str]]
    """Each candidate's first value on each page."""


def _template(case: Case, names: Sequence[str]) -> Template:
    return Template(
        [SamplePage(name, partial(html_document, name, (case.pages / name).read_bytes())) for name in names]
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
        own = _searches(template, case.gazetteers["peer"])
        for path in foreign_lists(case):
            foreign = Search(template, Seed(path.stem, _gazetteers(path.parent)[path.stem]))
            yield _choice(case, path.stem, "foreign", own | {path.stem: foreign}, weight / 2)
        examples = [ExamplePage(name, case.gold[name]) for name in chosen[:EXAMPLES]]
        searches = {seed.name: Search(template, seed) for seed in example_seeds(examples, template.pages)}
        yield from (_choice(case, attribute, "examples", searches, weight) for attribute in searches)
    for attribute in sorted(case.gold[names[0]].keys() - {*NAMES, *case.absent}):
        without = lacking(case, attribute, names[:: len(names) // 10], scratch)
        template = _template(without, sorted(without.gold))
        for track, folder in case.gazetteers.items():
            searches = _searches(template, folder)
            if attribute in searches:
                yield _choice(without, attribute, f"{track}, taken out", searches, 1.0)


def _searches(template: Template, folder: Path) -> dict[str, Search]:
    return {name: Search(template, Seed(name, known)) for name, known in _gazetteers(folder).items()}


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
    golds = [case.gold[page.id] for page in search.template.pages]
    wanted = {a: [set(map(key, gold.get(a, ()))) for gold in golds] for a in searches}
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
    outcomes, firsts = [*f1, float(is_absent)], [candidate.firsts for candidate in candidates]
    return Choice(case.name, case.vertical, attribute, variant, [*rows, {}], outcomes, weight, firsts)


def _f1(candidate: ColumnOffer, wanted: list[set[str]]) -> float:
    hits = 0
    for number, texts in candidate.values.items():
        node = next(node for node in candidate.column.cells[number] if clean(candidate.cleanup, node.text))
        hits += not wanted[number].isdisjoint(answer({"value": texts[0], "text": node.text}))
    return 2 * hits / (len(candidate.values) + sum(map(bool, wanted)))


def fitted(training: Sequence[Choice], prior: Model) -> Model:
    """Make the best candidates likely under a softmax, without straying far from the prior."""
    examples = [
        Example(
            [
                {name: amount for name, amount in row.items() if amount and name in prior}
                for row in choice.rows
            ],
            [number for number, f1 in enumerate(choice.f1) if f1 >= max(choice.f1) - 0.05],
            choice.weight,
        )
        for choice in training
        if max(choice.f1) >= 0.6
    ]
    return fit(
        examples,
        penalty=lambda name: PULL / 10 if name in INTERCEPTS else PULL,
        start=prior,
        positive=[name for name, weight in prior.items() if weight > 0 and name != "always"],
        negative=[name for name, weight in prior.items() if weight < 0],
    )


def fit_all(training: Sequence[Choice]) -> RankingWeights:
    prior = parse_toml(PRIOR.read_text(), RankingWeights, PRIOR.name, FORMAT_VERSION)
    return RankingWeights(
        lists=fitted([choice for choice in training if choice.variant != "examples"], prior.lists),
        examples=fitted([choice for choice in training if choice.variant == "examples"], prior.examples),
    )


def best_f1(choice: Choice, weights: RankingWeights) -> float:
    """With examples, the ranking chooses among the columns that show them, and never abstains."""
    if choice.variant == "examples":
        model, rows = weights.examples, choice.rows[:-1] or choice.rows
    else:
        model, rows = weights.lists, choice.rows
    return choice.f1[max(range(len(rows)), key=lambda number: log_odds(model, rows[number]))]


def best_rule(choice: Choice, model: Model) -> tuple[float, float] | None:
    """The confidence of the rule that would be written, and its F1. None if there would be no rule."""
    scores = [log_odds(model, row) for row in choice.rows[:-1]]
    distinct: list[int] = []
    for number in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
        if all(overlap(choice.firsts[number], choice.firsts[other]) < SAME_VALUES for other in distinct):
            distinct.append(number)
        if len(distinct) > ALTERNATIVES:
            break
    if not distinct or scores[distinct[0]] <= 0:
        return None
    return probabilities([scores[number] for number in distinct])[0], choice.f1[distinct[0]]


def report(everything: Sequence[Choice], folds: Path | None) -> None:
    scores: dict[str, list[float]] = defaultdict(list)
    tenths: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for vertical in sorted({choice.vertical for choice in everything}):
        weights = fit_all([choice for choice in everything if choice.vertical != vertical])
        if folds:
            (folds / f"{vertical}.toml").write_text(weights.to_toml())
        for choice in (choice for choice in everything if choice.vertical == vertical):
            is_absent = choice.f1[-1] and choice.variant in ("peer", "kb", "short", "unnamed")
            scores["absent" if is_absent else choice.variant].append(best_f1(choice, weights))
            if choice.variant != "examples" and (rule := best_rule(choice, weights.lists)):
                tenths[int(10 * rule[0])].append(rule)
    rows = [(name, len(own), fmean(own)) for name, own in sorted(scores.items())]
    harness.print_table("Ranking alone, each vertical left out in turn", ("seeds", "cases", "F1"), rows)
    shares = [(n / 10, len(own), *map(fmean, zip(*own, strict=True))) for n, own in sorted(tenths.items())]
    harness.print_table("Confidence of those rules", ("from", "rules", "mean confidence", "F1"), shares)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("-o", "--output", type=Path, help="write the weights that all the sites give")
    parser.add_argument("--folds", type=Path, help="a folder for the weights without each vertical")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases = unpack(
            arguments.data, Path(folder), ["auto-aol", "restaurant-fodors"] if arguments.quick else None
        )
        everything = [
            choice for case in cases if case.size != "bulk" for choice in choices(case, Path(folder))
        ]
    report(everything, arguments.folds)
    if arguments.output:
        arguments.output.write_text(fit_all(everything).to_toml(PREFACE))


if __name__ == "__main__":
    main()
